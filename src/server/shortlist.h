/* Picks the functions that carry their detail in a self-contained page: those with the most registers. */
#pragma once

#include "results/source_file.h"

typedef struct {
    char *block; /* the Kernel view's data, from document_block() */
    uint32_t id;
    Arena arena;
    const char *input;    /* its module's source */
    NamedSources sources; /* of which only the files are kept */
} Detail;

typedef struct Shortlist Shortlist;

Shortlist *shortlist_new(unsigned length);
void shortlist_free(Shortlist *list);

/* Takes over the module, which must have KERNEL_JSON_PARTS. Its functions' ids count up from `first_id`. */
void shortlist_add(Shortlist *list, ModuleResult *module, uint32_t first_id);

/* That of the function in this place, from 0 for the most registers; NULL past the end. */
const Detail *shortlist_detail(Shortlist *list, uint32_t place);
