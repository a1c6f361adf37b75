/* The file format: recognising our databases, opening them, and bringing them up to date. */
#pragma once

#include "base/embedded.h"
#include "store/database.h"

/* The files under schema/. The number of migrations is the format version. */
extern const EmbeddedFiles schema_tables, schema_migrations, schema_compatibility, schema_views,
    schema_queries;

enum {
    APPLICATION_ID = 0x50545853 /* "PTXS" */
};

/* Looks only at the first 16 bytes. */
bool is_sqlite(Text bytes);
/* False for anything but a regular file, so that no pipe is read from. */
bool is_sqlite_file(const char *path);

/* The three calls that open a database refuse a file that is not ours or has a newer format, and leave it
   untouched. A reader sees an older database as if it had been upgraded. */
bool schema_open_to_read(Database *database, const char *path, double wait_seconds);
/* For a file that this process has open already. Only SQLite opens it, so the process keeps its locks. */
bool schema_reopen_to_read(Database *database, const char *path, double wait_seconds);
/* Creates the database if the file is missing or empty, and upgrades it. */
bool schema_open_to_write(Database *database, const char *path, double wait_seconds);

/* Makes a new database appear under its name all at once, so that no reader, kill or full disk ever leaves an
   empty file. Does nothing if the file exists or the file system has no unnamed files. */
bool schema_create_if_missing(Database *database, const char *path);

/* The format version of an open database, or 0 for an empty one. Fails if it is later than `newest`. */
uint32_t schema_version(Database *database, uint32_t newest);

/* Creates the tables or runs the missing migrations, and updates the metrics and views, atomically. */
bool schema_upgrade(Database *database, EmbeddedFiles migrations);

/* Gives a reader today's tables, metrics and views as temporary ones, where the database lacks any. */
bool schema_emulate_upgrade(Database *database, uint32_t version);
