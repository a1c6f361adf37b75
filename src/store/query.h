/* Runs a user's SQL, which may only read, and holds the ready-made queries of schema/queries.

   Any SQL may declare its parameters in a header comment:

     -- What the query answers, in one line
     -- :top=25 A number, since its default is one
     -- :target=NULL Text that may be left out
     -- :old Text that must be given */
#pragma once

#include "base/diagnostic.h"
#include "store/database.h"

typedef struct {
    const char *name; /* without the colon */
    const char *help;
    const char *fallback; /* the default as text, or NULL */
    bool is_required;
} QueryParameter;

typedef VECTOR(QueryParameter) QueryParameters;

/* The parameters that the header of the SQL declares. */
QueryParameters query_parameters(Arena *arena, const char *sql);
/* The same in one line, with brackets around the optional ones: "old [target] [top=25]". */
const char *query_synopsis(Arena *arena, const char *sql);

typedef struct {
    const char *name;
    Text summary;
    const char *sql; /* with its header */
} NamedQuery;

unsigned named_query_count(void);
NamedQuery named_query_at(unsigned index);
/* The SQL of the ready-made query with this name, or NULL. */
const char *named_query_sql(const char *name);

typedef struct {
    Database *database;
    sqlite3_stmt *statement;
    Arena arena;
    bool is_ready_made;
    QueryParameters declared;
    bool *is_bound;          /* for each of the statement's parameters, counted from 1 */
    Diagnostics diagnostics; /* about the SQL */
} Query;

/* Prepares one statement and binds the defaults that it declares. Close the query even if this fails. */
bool query_open(Query *query, Database *database, const char *sql);
void query_close(Query *query);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Query, query_close)

/* Gives :name, @name or $name a value, before the first row is read. A declared parameter has the type of its
   default. Any other parameter is a number if the value looks like one; single quotes make it text. */
bool query_bind(Query *query, const char *name, const char *value);

/* Moves to the next row. Returns false at the end, and after an error, which is added to the diagnostics. A
   parameter that has no value is an error. */
bool query_next(Query *query);

unsigned query_column_count(const Query *query);
const char *query_column_name(const Query *query, unsigned column);
/* The value is valid until the next row. */
SqlValue query_value(const Query *query, unsigned column);

/* SQLite's last error about `sql`. If it names an unknown view or column, the likely right ones follow. */
const char *query_error_with_advice(Arena *arena, sqlite3 *handle, const char *sql);
