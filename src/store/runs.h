/* Records that an `index` has begun, so that the database of one that never ended is known to be incomplete.
 */
#pragma once

#include "store/store.h"

typedef struct {
    const char *label;
    const char *const *inputs; /* NULL ends the list */
    Digest scope;              /* of its filters and its shard */
    bool is_unlimited;         /* it has neither */
    bool prunes;
} IndexRun;

/* Commits. */
void runs_begin(Store *store, const IndexRun *run);

/* Also ends the earlier runs whose work this one has done, or whose input it has pruned. */
void runs_finish(Store *store, const IndexRun *run);

/* Takes from the attached database `other` the later records of finished runs, or of unfinished ones. */
void runs_merge(Store *store, bool finished);
