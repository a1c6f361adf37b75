/* Opens and creates database files. */
#include "store/schema.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* See "The Database Header" in SQLite's description of its file format. */
#define SQLITE_MAGIC "SQLite format 3"
enum {
    HEADER_BYTES = 100,
    FILE_VERSIONS_OFFSET = 18, /* two bytes, for writing and for reading */
    WRITE_AHEAD_VERSION = 2,
    USER_VERSION_OFFSET = 60,
    APPLICATION_ID_OFFSET = 68,
};

bool is_sqlite(Text bytes)
{
    return bytes.length >= sizeof SQLITE_MAGIC && !memcmp(bytes.data, SQLITE_MAGIC, sizeof SQLITE_MAGIC);
}

/* Pads a short file with zeros. */
static bool read_header(const char *path, char header[HEADER_BYTES])
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    size_t count = fread(header, 1, HEADER_BYTES, file);
    memset(header + count, 0, HEADER_BYTES - count);
    fclose(file);
    return true;
}

bool is_sqlite_file(const char *path)
{
    char header[HEADER_BYTES];
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) && read_header(path, header) &&
           is_sqlite((Text){header, sizeof header});
}

static int32_t header_field(const char *header, size_t offset)
{
    int32_t field;
    memcpy(&field, header + offset, sizeof field);
    return GINT32_FROM_BE(field);
}

static bool check_format(Database *database, int64_t application_id, int64_t version, uint32_t newest)
{
    if (application_id != APPLICATION_ID || version < 1)
        return database_fail(database, "not a ptxstat database");
    if (version > newest)
        return database_fail(database,
                             "the database has format version %" G_GINT64_FORMAT
                             ", which needs a newer ptxstat: this one reads up to version %u",
                             version, newest);
    return !database->error;
}

/* Reads the header without SQLite, which would replay the journal of a database that is not ours. */
static bool check_file(Database *database, const char *path, bool may_create)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return (may_create && errno == ENOENT) ||
               database_fail(database, "cannot open the database: %s", g_strerror(errno));
    if (!S_ISREG(status.st_mode))
        return database_fail(database, "not a ptxstat database, nor a regular file");
    if (status.st_size == 0)
        return may_create || database_fail(database, "not a ptxstat database: the file is empty");
    char header[HEADER_BYTES];
    if (!read_header(path, header))
        return database_fail(database, "cannot open the database: %s", g_strerror(errno));
    if (!is_sqlite((Text){header, sizeof header}))
        return database_fail(database, "not a ptxstat database");
    return check_format(database, header_field(header, APPLICATION_ID_OFFSET),
                        header_field(header, USER_VERSION_OFFSET), schema_migrations.count);
}

/* The header may lag behind a write-ahead log, so the format is checked again through SQLite. */
uint32_t schema_version(Database *database, uint32_t newest)
{
    if (!database_number(database, "SELECT 1 FROM sqlite_schema"))
        return 0;
    int64_t version = database_number(database, "PRAGMA user_version");
    int64_t application_id = database_number(database, "PRAGMA application_id");
    return check_format(database, application_id, version, newest) ? (uint32_t)version : 0;
}

/* A writer that is killed as it starts or ends leaves a journal, which a reader cannot replay. */
static void replay_journal(const char *path, double wait_seconds)
{
    g_autofree char *real = realpath(path, NULL);
    g_autofree char *journal = g_strconcat(real ? real : path, "-journal", NULL);
    Database database = {0};
    if (g_file_test(journal, G_FILE_TEST_EXISTS) &&
        database_open(&database, path, SQLITE_OPEN_READWRITE, wait_seconds))
        database_number(&database, "PRAGMA user_version");
    database_close(&database);
    g_free(database.error);
}

bool schema_reopen_to_read(Database *database, const char *path, double wait_seconds)
{
    if (!database_open(database, path, SQLITE_OPEN_READONLY, wait_seconds))
        return false;
    uint32_t version = schema_version(database, schema_migrations.count);
    return version ? schema_emulate_upgrade(database, version)
                   : database_fail(database, "not a ptxstat database");
}

bool schema_open_to_read(Database *database, const char *path, double wait_seconds)
{
    if (!check_file(database, path, false))
        return false;
    replay_journal(path, wait_seconds);
    return schema_reopen_to_read(database, path, wait_seconds);
}

bool schema_open_to_write(Database *database, const char *path, double wait_seconds)
{
    if (!check_file(database, path, true) ||
        !database_open(database, path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, wait_seconds))
        return false;
    /* An empty file gets its tables before it gets a log, so that its header identifies it from the start. */
    if (!schema_version(database, schema_migrations.count))
        return schema_upgrade(database, schema_migrations) && database_enter_write_ahead(database);
    /* Without the log, a writer that waits for one reader would shut out all other readers. */
    return database_enter_write_ahead(database) && schema_upgrade(database, schema_migrations);
}

/* A log or journal may be left from a deleted database. SQLite discards it only if the new file is empty. */
static bool has_any_file(const char *path)
{
    for (const char *const *end = (const char *const[]){"", "-wal", "-journal", NULL}; *end; end++) {
        g_autofree char *file = g_strconcat(path, *end, NULL);
        if (access(file, F_OK) == 0)
            return true;
    }
    return false;
}

static bool write_empty_database(Database *database, FILE *file)
{
    Database memory = {0};
    sqlite3_int64 size = 0;
    unsigned char *bytes = NULL;
    if (database_open(&memory, "new", SQLITE_OPEN_READWRITE | SQLITE_OPEN_MEMORY, 0) &&
        schema_upgrade(&memory, schema_migrations))
        bytes = sqlite3_serialize(memory.handle, "main", &size, 0);
    database_close(&memory);
    /* It starts in write-ahead mode, since changing to that would wait for the disk four times. */
    if (bytes)
        memset(bytes + FILE_VERSIONS_OFFSET, WRITE_AHEAD_VERSION, 2);
    g_autofree char *error = memory.error;
    bool written =
        bytes && fwrite(bytes, (size_t)size, 1, file) == 1 && fflush(file) == 0 && fsync(fileno(file)) == 0;
    if (!written)
        database_fail(database, "cannot write the database: %s", error ? error : g_strerror(errno));
    sqlite3_free(bytes);
    return written;
}

bool schema_create_if_missing(Database *database, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    int descriptor = has_any_file(path) ? -1 : open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (!file)
        return true;
    bool written = write_empty_database(database, file);
    g_autofree char *unnamed = g_strdup_printf("/proc/self/fd/%d", descriptor);
    /* If linking fails, either another writer was first or SQLite will create the file in place. */
    G_GNUC_UNUSED bool linked = written && linkat(AT_FDCWD, unnamed, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
    fclose(file);
    return written;
}
