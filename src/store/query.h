/* Runs a user's SQL, which may only read, and holds the ready-made queries of schema/queries.

   Any SQL may declare its parameters in a header comment:

     -- What the query answers, in one line
     -- :top=25 A number, since its default is one
     -- :target=NULL Text that may be left out
     -- :old Text that must be given

   A ready-made query may end in the column link_id, the id of the function that a row is about. That column
   is left out of its answer. Any other SQL, even an edited copy, gives all of its columns.
 */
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
/* No useful SQL is a single word, so a single word names a ready-made query, whose SQL is returned. Any other
   text is returned as it is. If no query has the name, this returns NULL and sets `problem`. */
const char *query_resolve(Arena *arena, const char *text, const char **problem);

typedef struct {
    Database *database;
    sqlite3_stmt *statement;
    Arena arena;
    bool is_ready_made; /* or an edited copy of one, which still has its first line */
    bool has_link;      /* the last column is a hidden link_id */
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

/* The current row's link_id, which is NULL if the query has none. */
SqlValue query_link(const Query *query);

/* What the answer of an open query leaves out, because the database lacks it. The query owns the texts. */
StringVector query_warnings(Query *query);

/* SQLite's last error about `sql`. If it names an unknown view or column, the likely right ones follow. */
const char *query_error_with_advice(Arena *arena, sqlite3 *handle, const char *sql);
