/* The file format: recognising our databases, and bringing them up to date. */
#pragma once

#include "base/embedded.h"
#include "store/database.h"

/* The files under schema/. The number of migrations is the format version. */
extern const EmbeddedFiles schema_migrations, schema_stand_ins, schema_views, schema_queries;

/* By its first 16 bytes. */
bool is_sqlite(Text bytes);
/* False for all but a regular file, so that no pipe is read from. */
bool is_sqlite_file(const char *path);

/* These refuse, and leave untouched, a file that is not our database or is of a newer format. A reader sees
   an older one as if it had been upgraded. */
bool schema_open_to_read(Database *database, const char *path, double wait_seconds);
/* For a file that this process has open already: only SQLite opens it, so the process keeps its locks. */
bool schema_reopen_to_read(Database *database, const char *path, double wait_seconds);
/* Creates the database if the file is missing or empty, and upgrades it. */
bool schema_open_to_write(Database *database, const char *path, double wait_seconds);

/* In one transaction: the migrations that the database has not had, the metrics that it lacks, the views. */
bool schema_upgrade(Database *database, EmbeddedFiles migrations);
