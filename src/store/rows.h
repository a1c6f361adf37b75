/* Turns results into the rows of the private tables. Transactions are the caller's business. */
#pragma once

#include "base/interner.h"
#include "results/results.h"
#include "store/appender.h"

typedef struct {
    Database *database;
    Arena arena;
    const char *insert_result;
    Interner mnemonics;
    IdVector mnemonic_ids; /* the database's, by the interner's */
    Appender blocks, mnemonic_counts, accesses;
    bool renews_symbols; /* since another analyser may have demangled them */
} RowWriter;

/* Ends an INSERT INTO symbol. */
#define RENEW_SYMBOL_SQL \
    "ON CONFLICT DO UPDATE SET template = excluded.template, demangled = excluded.demangled"

/* Clear only once the database is closed. */
void rows_init(RowWriter *writer, Database *database);
void rows_clear(RowWriter *writer);

/* Before the first rows_add(). From then on nothing else may add or delete results. */
void rows_resume(RowWriter *writer);
/* Before each commit. */
void rows_flush(RowWriter *writer);

void rows_add(RowWriter *writer, int64_t analysis, const ModuleResult *module);

/* A row of the view `modules`, with no functions yet. NULL if there is no such row. */
ModuleResult *rows_read_module(Database *database, int64_t module_id);

/* Which functions of a module to read. Zeroed, it takes the names and metrics of all. */
typedef struct {
    const char *pattern; /* only those that name_matches() it */
    int64_t id;          /* only this row of the view `functions` */
    bool with_details;   /* also the launch bounds, the spills and ptxas's notes */
} FunctionChoice;

void rows_read_functions(Database *database, int64_t module_id, FunctionChoice choice, ModuleResult *module);

/* Reads what is needed to analyse the module again: its PTX, if it has any, and the ptxas options that its
   fatbin recorded or else its counts were made with. Returns the --block that it was analysed with. */
BlockShape rows_read_analysis(Database *database, int64_t module_id, ModuleResult *module,
                              const char **ptxas_options);
