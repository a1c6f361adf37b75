/* Runs one of NVIDIA's programs on a file, or finds the outcome in the cache. It is safe on any thread. */
#pragma once

#include "base/process.h"
#include "base/vector.h"

typedef struct {
    const char *program;  /* a path, or a name to find on PATH */
    const char **options; /* the user's; the list ends in NULL, or is NULL */
    double seconds;       /* for each run; 0 for the default */
    bool skips_cache;
    /* tool_open() sets the rest, and makes `program` a path. */
    const char *version;  /* NULL if it does not say */
    const char *identity; /* changes whenever the same input could give another output */
    const char *cache;    /* the folder, or NULL */
} Tool;

/* `name` is what the toolkit calls the program. Returns NULL, or why it cannot be used. */
const char *tool_open(Tool *tool, const char *name, Arena *arena);

typedef struct {
    StringVector arguments; /* without the program and its files */
    Text input;
    const char *input_name;  /* of the file that holds the input, in a folder of its own */
    const char *output_name; /* of the file to give to -o; NULL if the product is the standard output */
} ToolRun;

/* The process's `output` is the tool's product, and its `errors` are all else that the tool printed. */
Process tool_run(const Tool *tool, const ToolRun *run);
