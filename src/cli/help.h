/* What the program says about itself: its help, and the completions of a command line. */
#pragma once

#include "cli/command.h"

#define COMPLETE_ARGUMENT "--complete-words"

/* Something other than a command that `help` describes. */
typedef struct {
    const char *name;
    const char *summary;
    void (*write)(Document *document);
} Topic;

/* A row with no name ends it. */
extern const Topic topic_table[];

void help_print_overview(FILE *stream);
Status help_print_command(const Command *command);

/* `words` follow the program's name, and the last is the one being typed. It prints a line for each word that
   could stand there, with a tab and the word's meaning. A last line says what else could: "files", "folders"
   or "nothing". */
Status complete_words(int count, char **words);
