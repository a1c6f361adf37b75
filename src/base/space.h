/* PTX's state spaces, which both the parser and the results name. */
#pragma once

typedef enum {
    SPACE_GENERIC,
    SPACE_GLOBAL,
    SPACE_SHARED,
    SPACE_LOCAL,
    SPACE_CONST,
    SPACE_PARAM,
    SPACE_TEXTURE,
    SPACE_REGISTER,
    SPACE_TENSOR, /* tensor memory, which no declaration names */
} Space;

/* The spaces that loads and stores can address come first. */
enum {
    MEMORY_SPACE_COUNT = SPACE_PARAM + 1
};

static inline const char *space_name(Space space)
{
    static const char *const names[] = {"generic", "global", "shared", "local", "const",
                                        "param",   "tex",    "reg",    "tensor"};
    return names[space];
}
