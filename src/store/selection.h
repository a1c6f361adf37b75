/* The filters under which a file is read. */
#pragma once

#include "base/arena.h"
#include "store/database.h"

/* Databases hold these values. */
enum {
    SELECT_ALL_SECTIONS = 1 << 0,
    SELECT_EXACT_KERNEL = 1 << 1, /* some function had just the name that `kernel` gives */
    SELECT_MEASURED_ONLY = 1 << 2,
    SELECT_NO_NEW_FIGURES = 1 << 3, /* --measured-only, with no option that could change a figure */
};

/* Zeroed, it keeps everything. */
typedef struct {
    const char *kernel, *target, *source;
    const char *arches; /* joined by spaces */
    unsigned switches;
} Selection;

/* From five columns in the order of the fields. */
Selection selection_of_row(Arena *arena, const Rows *row, int first_column);

/* For the filters that format 1 knew, this is the digest that it has. */
Digest selection_digest(const Selection *selection);

bool selection_is_filtered(const Selection *selection);

/* True if a reading under the selection would have this module, were it in the file; --kernel aside. */
bool selection_takes_module(const Selection *selection, const char *source, const char *target);
bool selection_takes_function(const Selection *selection, const char *name, const char *demangled);
