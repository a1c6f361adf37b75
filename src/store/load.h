/* Reads stored modules back as results: the metrics, and what was measured. */
#pragma once

#include "results/results.h"
#include "store/database.h"

/* Opens it to read, and holds its state still. Fails, with the labels that it has, if it lacks this one. */
bool load_open(Database *database, const char *path, const char *label);

/* NULL if the database has the label, or that is NULL. Else a message, to be freed, with those that it has.
 */
char *load_label_problem(Database *database, const char *label);

/* The ids of the label's modules, or of all for NULL, in order. */
typedef VECTOR(int64_t) ModuleIds;
ModuleIds load_module_ids(Database *database, Arena *arena, const char *label);

/* With no functions yet; NULL if there is none of that id. */
ModuleResult *load_module(Database *database, int64_t module_id);

/* Adds those that name_matches() the pattern, or all for NULL. */
void load_functions(Database *database, int64_t module_id, const char *pattern, ModuleResult *module);

/* The module of one row of `functions`, with only that function; NULL if there is no such row. */
ModuleResult *load_function(Database *database, int64_t function_id, int64_t *module_id);

/* Gives the module its packed PTX, if it has any, and returns the --block that it was analysed with. */
BlockShape load_ptx(Database *database, int64_t module_id, ModuleResult *module);

/* The ptxas options that its fatbin recorded, or else those that its counts were made with; or NULL. */
const char *load_recorded_options(Database *database, int64_t module_id, Arena *arena);

/* The ways in which a database can be incomplete. */
typedef enum {
    GAP_UNFINISHED_RUN,
    GAP_MISSING_SHARD,
    GAP_STALE_ROWS,
    GAP_ERRORS,
    GAP_COUNT
} Gap;

/* NULL if the label, or all for NULL, has no such gap. Else a clause that names it, to be freed. */
char *load_gap(Database *database, const char *label, Gap gap);

/* The same for every gap, as one sentence. */
char *load_incompleteness(Database *database, const char *label);

/* Fails the database with that sentence. */
void load_check_whole(Database *database, const char *label);

/* Warns if no label was chosen where there are several, since each function may then be there many times. */
void load_warn_of_labels(Database *database, const char *path, const char *label, Diagnostics *diagnostics,
                         Arena *arena);
