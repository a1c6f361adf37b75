/* The one writer of a database. Analyses are stored as they come, and stay out of the views until their file
   is put in place. That happens in one transaction, so readers, and whoever comes after a crash, see the old
   rows of a file or the new ones, whole. */
#pragma once

#include "store/rows.h"

/* What the store keeps beyond the metrics. */
#define STORE_PARTS \
    (PART_ACCESSES | PART_BLOCKS | PART_MNEMONICS | PART_FINDINGS | PART_BODY_HASH | PART_PACKED_PTX)

typedef struct {
    Database database; /* always in a transaction */
    RowWriter rows;
    int lock;                                  /* a descriptor, or -1 */
    gint64 transaction_began, commit_interval; /* in microseconds */
} Store;

/* Never NULL. It waits for another writer as long as it is told or, for 0, 30 s. Once anything has failed,
 * store_failed() is true and the other calls do nothing. */
Store *store_open(const char *path, double wait_seconds);

static inline bool store_failed(const Store *store)
{
    return store->database.error;
}

/* The files of the database at `path`, in a list that ends in NULL. Nothing else in this process may open
   them while the store is open, since closing a file drops all of the process's locks on it. */
const char *const *store_files(Arena *arena, const char *path);

/* The id of the analysis that was ended with this key, or 0. */
int64_t store_find_analysis(Store *store, Digest key, const char *analyser);

/* Between these two, rows_add() gives it its modules. With no key, it is never found. */
int64_t store_begin_analysis(Store *store, const char *analyser, BlockShape block,
                             const char *recorded_options);
void store_end_analysis(Store *store, int64_t analysis, Digest key);

void store_commit(Store *store);
/* Commits, if the last commit was a while ago. */
void store_pause(Store *store);

/* Deletes the analyses that no file holds. Only for the end of a whole run: until then they may be wanted. */
void store_sweep(Store *store);

/* Commits and frees. Returns NULL, or what went wrong, to be freed. */
char *store_close(Store *store);
