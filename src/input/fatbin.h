/* Reads fatbins: NVIDIA's containers of one compiled file's code for several targets. */
#pragma once

#include "input/walk.h"

enum {
    SM_NUMBER_LIMIT = 256
};

/* Numbers the modules of one file across all its fatbins, and counts what was not read. */
typedef struct {
    Walk *walk;
    const Content *content;
    /* The caller sets these two for each section. */
    bool is_outside_usual_section;
    bool leaves_out_copies; /* of relocatable code that the usual section also holds, linked */
    /* Whether the device linker took each fatbin of relocatable code. Any beyond the end count as taken. */
    VECTOR(bool) is_linked;
    size_t object; /* the index there of the current fatbin */

    bool has_cubin[SM_NUMBER_LIMIT]; /* in the usual section */
    size_t modules;                  /* includes the copies, so that --all-sections changes no number */
    size_t copies;                   /* that were left out */
    size_t unreadable;               /* entries of LTO IR and of kinds that we do not know */
    size_t errors;
} FatbinReader;

bool is_fatbin(Text bytes);

/* Reads a part of the content that holds fatbins, padding and nothing else. */
void fatbin_read_run(FatbinReader *reader, Text run);

/* Finds and reads the fatbins among other data. */
void fatbin_search(FatbinReader *reader, Text haystack);

/* Reports what was not read. */
void fatbin_finish(const FatbinReader *reader);
