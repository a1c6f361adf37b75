/* What a database knows of the files that it was made from. This header is private to the store.

   A reading is one file, read under one label with one selection of filters. It lists the file's units and
   the analysis of each. A file that was indexed under several selections has several readings. The shards of
   a run each bring some units of a reading, and these add up if the shards saw the same content. */
#pragma once

#include "pipeline/pipeline.h"
#include "store/store.h"

/* selection.c: the filters under which a file is read. */

/* Databases hold these values, so they never change. */
enum {
    SELECT_ALL_SECTIONS = 1 << 0,
    SELECT_EXACT_KERNEL = 1 << 1, /* some function had exactly the name in `kernel` */
    SELECT_MEASURED_ONLY = 1 << 2,
    SELECT_NO_NEW_FIGURES = 1 << 3, /* --measured-only, with no option that could change a figure */
};

/* A zeroed selection keeps everything. */
typedef struct {
    const char *kernel, *target, *source;
    const char *arches; /* joined by spaces */
    unsigned switches;
} Selection;

Selection selection_of(const PipelineOptions *options, Arena *arena);
/* For the filters that format 1 knew, this equals the digest that format 1 stored. */
Digest selection_digest(const Selection *selection);
bool selection_is_filtered(const Selection *selection);
/* True if a reading under the selection would have the module, if the file held it. Ignores --kernel. */
bool selection_takes_module(const Selection *selection, const char *source, const char *target);
bool selection_takes_function(const Selection *selection, const char *name, const char *demangled);

/* readings.c: finding, storing and dropping readings. */

/* The ordinal of the error about a file that cannot be read now. The file's other readings stay. */
#define ORDINAL_UNREADABLE (-1)

/* One unit of a reading. */
typedef struct {
    int64_t ordinal;
    const char *source;
    int64_t analysis; /* 0 if the filters kept nothing of the unit */
    int64_t indexed_at;
} Placement;

/* A row of the table `file`, whose columns schema/tables.sql explains. */
typedef struct {
    int64_t id; /* 0 unless it was read from a database */
    const char *label, *path;
    Digest stamp, version, selection, content;
    Selection filters;
    const char *shard;
    int64_t units, indexed_at;
    VECTOR(Placement) placements;
} Reading;

/* A summary of the readings of one file. It is all zeros if there are none. */
typedef struct {
    int64_t readings;
    bool holds_code;       /* in any reading */
    bool has_changed;      /* its readings may have seen different contents */
    bool lacks_content;    /* some reading has no digest of the content */
    Digest stamp, content; /* these and the rest are from the latest reading */
    int64_t units, indexed_at;
} KnownFile;

KnownFile readings_find(Store *store, const char *label, const char *path);

/* Reads a row of `SELECT * FROM file`, without its stamp and placements. */
Reading reading_of_row(Arena *arena, const Rows *row);

/* A reading that was just made becomes the file's latest. One from another database replaces only earlier
   rows, so the order of merging makes no difference. */
FileChange readings_add(Store *store, Reading *reading, bool is_merged);
/* Stores a reading that found no file. That drops the rows that the filters take, and makes the others stale,
   both here and in any database that this one is merged into. */
FileChange readings_add_absence(Store *store, const char *label, const char *path, const Selection *filters);

/* Gives a file's readings another path, where they join any readings that are there. */
void readings_move(Store *store, const char *label, const char *from, const char *to);
/* Returns how many of the label's files held code. */
size_t readings_drop_label(Store *store, const char *label);

/* The paths of the label's files that are not known to be absent. If `folder` is not NULL, only those at or
   below that absolute path. */
StringVector readings_list(Store *store, Arena *arena, const char *label, const char *folder);
/* The path of a file as the user spelt it when it was indexed, or NULL if that is not known. */
char *readings_spelling(Store *store, const char *label, const char *path);

/* visibility.c: deletes the readings of a file that later ones replace in full, and decides which rows of the
   others the views show. `had_several` says whether some rows may be hidden already. */
void update_visibility(Database *database, const char *label, const char *path, bool had_several);

/* moves.c: keeps a file's rows when its path changes. */

/* Records the working directory, the folders of the database and the inputs, and all folders above them. If a
   recorded folder is gone but is found under another path, its files move there. NULL ends `inputs`. */
void follow_moved_folders(Store *store, const char *const *inputs);
/* Joins a reading that is about to be stored with the rows that its file has under another path. Those rows
   move to the reading's path or, if it is that path which is gone, the reading takes theirs. */
void follow_moved_file(Store *store, Reading *reading);

/* runs.c: records each run of `index`, so that an unfinished one is known to have left the database
   incomplete. `scope` is a digest of the run's filters and shard, and NULL ends `inputs`. */

void run_begin(Store *store, const char *label, const char *const *inputs, Digest scope);
/* Also finishes the earlier runs that this one made up for: those of the same scope, or of any scope if it is
   NULL, whose input this run has read or pruned. */
void run_finish(Store *store, const char *label, const char *const *inputs, const Digest *scope, bool prunes);

/* paths.c: the paths by which a database knows its files. */

/* Gives one result for all spellings of a path. It does not follow links, so a link that now leads to a newer
   file is still the same input. */
char *path_absolute(const Store *store, const char *path);
/* False for standard input, and for a path that cannot be examined. */
bool path_is_gone(const char *path);
/* True if the set has the path, or a folder above it. */
bool path_is_within(GHashTable *paths, const char *path);
/* The length of the start of a module's source that spells its file's path, or 0 if it cannot be found. The
   rest of the source is the module's place in the file, such as "!lib.so#3". */
size_t path_length_in_source(const char *path, const char *source);
