/* The one writer of a database.

   Analyses are stored as they arrive, but stay out of the views until the reading of their file is stored.
   That happens in one transaction. So a reader, or the next run after a crash, sees either all the old rows
   of a file or all the new ones. */
#pragma once

#include "base/diagnostic.h"
#include "base/interner.h"
#include "store/database.h"

typedef struct {
    Database database; /* always in a transaction */
    Arena arena;
    const char *path, *working_directory;
    Diagnostics diagnostics; /* for the user; a failure of the database itself is not among them */
    Interner mnemonics;
    IdVector mnemonic_ids;   /* the database's id for each id of the interner */
    bool renews_symbols;     /* set if another analyser may have demangled the stored names differently */
    bool keeps_verdicts;     /* the kernels that are added have been through verify */
    GHashTable *known_files; /* moves.c's table, or NULL until that needs it */
    int lock;                /* a file descriptor, or -1 */
    gint64 transaction_began, commit_interval; /* in microseconds */
} Store;

/* What storing a reading did to a file's rows. */
typedef enum {
    FILE_UNCHANGED,
    FILE_ADDED, /* the file, or more of it */
    FILE_REPLACED,
    FILE_DROPPED,  /* the file held code, and none is left */
    FILE_OUTDATED, /* the database keeps a later reading that covers this one */
    FILE_CHANGE_COUNT
} FileChange;

/* Waits for another writer for `wait_seconds`, or 30 seconds if that is 0. Never returns NULL: once anything
   has failed, store_failed() is true and the other calls do nothing. */
Store *store_open(const char *path, double wait_seconds);
/* Commits, and frees the store. Returns NULL, or an error message that the caller frees. */
char *store_close(Store *store);

static inline bool store_failed(const Store *store)
{
    return store->database.error;
}

/* The files that make up the database, in a list that ends in NULL. Nothing else in this process may open
   them while the store is open, since closing a file drops all of the process's locks on it. */
const char *const *store_files(Store *store);

void store_commit(Store *store);
void store_commit_if_due(Store *store);

/* Deletes the analyses and folders that no file needs. An interrupted run must not call this, since the next
   run can reuse its analyses. */
void store_delete_unused(Store *store);

/* Adds the readings of other databases, and counts them by what they changed. A database that cannot be read
   is an error among the diagnostics, and the others are still merged. NULL ends `paths`. */
void store_merge(Store *store, const char *const *paths, size_t changes[FILE_CHANGE_COUNT]);
