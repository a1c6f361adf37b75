/* Where results go. A regular file is written beside its place and renamed, so it is never seen in part.
   Each function that can fail prints why. */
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

/* False if the file is one that the run has read (see input/files.h), a database or source code. */
bool output_may_replace(const char *path);

/* Opens -o, or else stdout. output_may_replace() is asked now, and again when the output is committed.
   Start from `g_auto(Output) x = {0}`. */
bool output_open(Output *output, const Invocation *invocation);

/* Opens a file that the command is meant to rewrite, such as its own input. */
bool output_open_path(Output *output, const char *path);

/* Puts the result in its place. False if any write failed, and then an earlier file is left as it was. */
bool output_commit(Output *output);

/* Drops an output that was not committed. */
void output_discard(Output *output);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Output, output_discard)

/* False if any write to stdout failed. main() calls it last. */
bool output_flush_stdout(void);

/* True if both exist and are one file. "-" as the input is stdin. */
bool is_same_file(const char *input, const char *output);
