/* Picks the functions that carry their detail in a self-contained page: those with the most registers. */
#pragma once

#include "results/source_file.h"

typedef struct {
    char *block; /* the Kernel view's data, from page_block() */
    uint32_t id;
    Arena arena;
    const char *input;    /* the source of its module */
    NamedSources sources; /* only their files are set */
} KernelDetail;

typedef struct Shortlist Shortlist;

Shortlist *shortlist_new(unsigned length);
void shortlist_free(Shortlist *list);

/* Takes over the module, which must have KERNEL_VIEW_PARTS. Its functions' ids count up from `first_id`. */
void shortlist_add(Shortlist *list, ModuleResult *module, uint32_t first_id);

/* Place 0 is the function with the most registers. Returns NULL past the end. */
const KernelDetail *shortlist_detail(Shortlist *list, uint32_t place);
