/* Lists the strings and small numbers in a Python pickle, without building or running anything. */
#pragma once

#include "base/vector.h"

typedef struct {
    Text rest;         /* from the next opcode on */
    Text last;         /* the string just read, for the memo */
    VECTOR(Text) memo; /* NULL data for what is no string */
    Arena *arena;
} Pickle;

typedef enum {
    PICKLE_STRING, /* a str, bytes or bytearray, or a reference to an earlier one */
    PICKLE_BYTE,   /* an integer under 256, as its one byte */
    PICKLE_END,
    PICKLE_CORRUPT,
} PickleItem;

/* Of protocol 4 or later, as Python has written by default since 3.8. */
bool is_pickle(Text bytes);

/* Sets `value` for the first two kinds. */
PickleItem pickle_next(Pickle *pickle, Text *value);
