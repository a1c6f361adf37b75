/* Opens the stream that results go to. A regular file is written under a temporary name and then renamed, so
   it is never seen in part. Each function that fails prints why. */
#pragma once

#include "cli/command.h"
#include "render/terminal.h"

typedef struct {
    FILE *stream;
    Terminal terminal; /* the same stream, with its width and colour */
    bool spares_inputs;
    const char *path;
    char *destination, *temporary; /* NULL unless a regular file is being written */
} Output;

/* Opens the file of -o, or else stdout. It refuses what refusal_to_replace() does, both now and when the
   output is committed. Start from `g_auto(Output) x = {0}`. */
bool output_open(Output *output, const Invocation *invocation);

/* Opens a file that the command is meant to rewrite, such as its own input. */
bool output_open_path(Output *output, const char *path);

/* Puts the result in its place. If any write failed, it returns false and leaves an earlier file as it
   was. */
bool output_commit(Output *output);

/* Drops an output that was not committed. */
void output_discard(Output *output);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Output, output_discard)

/* False if any write to stdout failed. main() calls it last. */
bool output_flush_stdout(void);

/* True if both exist and are one file. "-" as the input is stdin. */
bool is_same_file(const char *input, const char *output);
