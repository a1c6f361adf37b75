/* NVIDIA's container of one compiled file's code for several targets. */
#pragma once

#include "input/device_link.h"
#include "input/walk.h"

enum {
    SM_NUMBER_LIMIT = 256
};

/* Numbers the modules of one file through all its fatbins, and sums up what was not read. */
typedef struct {
    Walk *walk;
    const Content *content;
    /* The caller sets these two for each section. */
    bool is_outside_usual_section;
    const DeviceLink *link; /* if the section's linked objects are to be left out; or NULL */

    size_t objects;                  /* fatbins that were looked up in `link` */
    bool has_cubin[SM_NUMBER_LIMIT]; /* in the usual section */
    size_t modules;                  /* with the copies, so that --all-sections changes no number */
    size_t copies;                   /* relocatable modules that were left out */
    size_t unreadable;               /* entries of LTO IR and of kinds that we do not know */
    size_t errors;
} FatbinReader;

bool is_fatbin(Text bytes);

/* Reads a part of the content that holds fatbins, padding and nothing else. */
void fatbin_read_run(FatbinReader *reader, Text run);

/* Finds and reads the fatbins among other data. */
void fatbin_search(FatbinReader *reader, Text haystack);

/* Says what was not read. */
void fatbin_finish(const FatbinReader *reader);

void fatbin_read_file(Walk *walk, const Content *content);
