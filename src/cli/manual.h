/* What the help and the man page say, from the tables of commands, options, metrics, rules and queries. */
#pragma once

#include "cli/command.h"
#include "render/document.h"

/* Something other than a command that `help` knows. */
typedef struct {
    const char *name;
    const char *summary;
    void (*write)(Document *document);
} Topic;

/* A row with no name ends it. */
extern const Topic topic_table[];

void manual_write_overview(Document *document);
void manual_write_command(Document *document, const Command *command);
