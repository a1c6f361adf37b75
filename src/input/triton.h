/* The JSON and the IR that Triton keeps beside each compiled kernel. */
#pragma once

#include "input/input.h"

/* What the files of one stem say. A zeroed one has seen none. */
typedef struct {
    const char *words; /* of the variant, from Triton's JSON; or NULL */
    uint64_t dynamic_shared_bytes;
    const char *tiles;
    const char *fault; /* why the JSON gave nothing, or NULL */
    bool looks_like_tritons;
    bool has_ir;
} TritonFiles;

/* ".json", then those of the IR in order of preference. NULL ends the list. */
extern const char *const triton_extensions[];

bool is_triton_ir(const char *source);

/* Takes in a file, which has one of those extensions. */
void triton_add_file(TritonFiles *files, const char *source, Text content, Arena *arena);

/* Gives the unit its launch, or an error if the JSON is Triton's and is damaged. */
void triton_apply(const TritonFiles *files, InputUnit *unit);

/* The least JSON that gives this launch again. Its data is NULL if there is no launch. */
Text triton_json(TritonLaunch launch, Arena *arena);
