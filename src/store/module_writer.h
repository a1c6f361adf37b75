/* What the files that write a module's rows share. */
#pragma once

#include "results/results.h"
#include "store/row_buffer.h"
#include "store/store.h"

typedef struct {
    int64_t count, count_without_ptx;
    uint32_t in_function; /* that is being written */
} OpcodeTotal;

typedef struct {
    Store *store;
    Database *database;
    int64_t id; /* in analysed_module */
    RowBuffer blocks, mnemonic_counts, accesses, sass_counts, sass_traffic;
    Arena arena;
    /* These two are indexed by the ids of the store's interner. */
    IdVector mnemonic_totals;
    VECTOR(OpcodeTotal) opcode_totals;
    IdVector function_opcodes; /* the ids of those that the function being written has */
} ModuleWriter;

/* write_rows.c */

/* Returns the mnemonic's id in the store's interner. */
uint32_t intern_mnemonic(Store *store, Text text);

/* Writes a chain of inlined places, to a table that is like spill_place. */
void add_places(Database *database, const char *insert_sql, SqlValue id, SqlValue position,
                const SourceLocation *place);

/* write_machine_code.c */

void machine_code_start(ModuleWriter *module, const ModuleResult *result);
/* `id` is that of the function's row in `result`. */
void machine_code_add(ModuleWriter *module, SqlValue id, const FunctionResult *function);
void machine_code_finish(ModuleWriter *module, int64_t analysis);
