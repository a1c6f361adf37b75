/* The readings of each indexed file, and which analyses they hold. The shards of one run each bring some
   units of a reading, and add up as long as they saw the same content. */
#pragma once

#include "store/selection.h"
#include "store/store.h"

/* The ordinal of the error about a file that cannot be read now. It leaves the file's readings alone. */
#define ORDINAL_UNREADABLE (-1)

typedef struct {
    int64_t ordinal;
    const char *source;
    int64_t analysis; /* 0 if the filters kept nothing */
    int64_t indexed_at;
} Placement;

/* One reading. The table `file` in the schema says what these mean. */
typedef struct {
    const char *label;
    const char *path;
    Digest stamp, version, selection, content;
    Selection filters;
    const char *shard;
    int64_t units;
    int64_t indexed_at;
    VECTOR(Placement) placements;
} StoredFile;

typedef enum {
    PUT_ALWAYS,
    PUT_IF_LATER, /* so that the order of merging makes no difference */
} PutRule;

typedef enum {
    FILE_UNCHANGED,
    FILE_ADDED, /* or more of it */
    FILE_REPLACED,
    FILE_DROPPED,  /* it held code, and none is left */
    FILE_OUTDATED, /* a later reading of all of this is there, and stays */
    FILE_CHANGE_COUNT
} FileChange;

/* What the database has of a file; zeros if nothing. */
typedef struct {
    int64_t readings;
    bool holds_code;       /* in any reading */
    bool has_changed;      /* between its readings */
    Digest stamp, content; /* of the latest, as are the rest */
    int64_t units, indexed_at;
} KnownFile;

KnownFile files_find(Store *store, const char *label, const char *path);

FileChange files_put(Store *store, const StoredFile *file, PutRule rule);

/* Puts a reading that found nothing. It drops the rows that the filters take and makes the others stale, here
   and in any database that this one is merged into. */
FileChange files_put_absence(Store *store, const char *label, const char *path, const Selection *filters);

/* Format 1 has no digests of content. Its readings get this one if they are later than `changed_at`. */
void files_confirm_content(Store *store, const StoredFile *file, int64_t changed_at);

/* Gives the readings of a file another path, where they join any that are there. */
void files_move(Store *store, const char *label, const char *from, const char *to);

typedef struct {
    const char *label, *path;
    const char *spelling; /* of the path, when it was indexed; NULL if that is not known */
} ListedFile;
typedef VECTOR(ListedFile) ListedFiles;

/* Those not known to be absent, under a label or NULL for any, and at or below an absolute path or NULL. */
ListedFiles files_list(Store *store, Arena *arena, const char *label, const char *under);

/* Returns how many of its files held code. */
size_t files_drop_label(Store *store, const char *label);
