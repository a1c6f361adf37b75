/* An index is killed, or finds the disk full, at a seeded one of SQLite's writes. What is left must be a
   valid database in which each file is whole, and a second run must give the rows of a clean one. */
#include <errno.h>
#include <glib/gstdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "store/indexer.h"
#include "store/schema.h"
#include "testing.h"

enum {
    FILES = 5,
    KILLS = 100,
    FULL_DISKS = 20,
};

typedef enum {
    FAULT_NONE,
    FAULT_KILL,
    FAULT_FULL_DISK,
} Fault;

static Fault fault;
static unsigned writes, writes_before_fault;
static char *folder, *first_directory;

/* A kill tears the write in two, as one can between pages. */
static ssize_t faulty_write(int file, const void *data, size_t size, off64_t offset)
{
    if (writes++ < writes_before_fault || fault == FAULT_NONE)
        return pwrite(file, data, size, offset);
    if (fault == FAULT_KILL && (offset == 0 || pwrite(file, data, size / 2, offset) >= 0))
        raise(SIGKILL);
    errno = ENOSPC;
    return -1;
}

static int set_up(G_GNUC_UNUSED void **state)
{
    sqlite3_vfs *system = sqlite3_vfs_find(NULL);
    system->xSetSystemCall(system, "pwrite", (sqlite3_syscall_ptr)faulty_write);
    system->xSetSystemCall(system, "pwrite64", (sqlite3_syscall_ptr)faulty_write);
    first_directory = g_get_current_dir();
    folder = g_dir_make_tmp("durability-XXXXXX", NULL);
    return !folder || g_chdir(folder) != 0;
}

static int tear_down(G_GNUC_UNUSED void **state)
{
    g_autoptr(GDir) directory = g_dir_open(".", 0, NULL);
    for (const char *name; (name = g_dir_read_name(directory));)
        g_remove(name);
    int failed = g_chdir(first_directory) || g_rmdir(folder);
    g_free(folder);
    g_free(first_directory);
    return failed;
}

static const char *const inputs[FILES + 1] = {"0.ptx", "1.ptx", "2.ptx", "3.ptx", "4.ptx", NULL};

/* Each file holds two modules. The first file never changes, and the last is a copy of another. */
static void write_inputs(unsigned version)
{
    for (unsigned file = 0; file < FILES; file++) {
        unsigned seed = file ? 10 * version + MIN(file, FILES - 2) : 0;
        g_autoptr(GString) text = g_string_new(NULL);
        for (unsigned kernel = 0; kernel < 6; kernel++) {
            if (kernel % 3 == 0)
                g_string_append(text, ".version 8.5\n.target sm_90\n.address_size 64\n");
            g_string_append_printf(text, ".entry k%u_%u() {\n.reg .b32 %%r; .reg .f64 %%d;\n", seed, kernel);
            for (unsigned block = 0; block < 5 + seed; block++)
                g_string_append_printf(text, "L%u: ld.global.u32 %%r, [%u]; bra L%u;\n", block, 4 * seed,
                                       block + 1);
            g_string_append_printf(text, "L%u: cvt.rn.f64.u32 %%d, %%r; ret;\n}\n", 5 + seed);
        }
        assert_true(g_file_set_contents_full(inputs[file], text->str, -1, 0, 0666, NULL));
    }
}

static Store *open_eager_store(const char *path)
{
    Store *store = store_open(path, 0);
    store->commit_interval = 0;
    return store;
}

static bool close_store(Store *store)
{
    g_autofree char *error = store_close(store);
    return !error;
}

static bool run_index(const char *path)
{
    static const sig_atomic_t never = 0;
    Store *store = open_eager_store(path);
    PipelineOptions options = {.input.paths = inputs, .jobs = 1};
    Indexer *indexer = indexer_new(store, (IndexOptions){.interrupted = &never}, &options);
    pipeline_run(&options, indexer_take, indexer);
    indexer_finish(indexer);
    return close_store(store);
}

static bool run_merge(const char *path)
{
    size_t changes[FILE_CHANGE_COUNT] = {0};
    Store *store = open_eager_store(path);
    store_merge(store, (const char *const[]){"new.db", NULL}, changes);
    bool has_problem = store->diagnostics.count;
    return close_store(store) && !has_problem;
}

static char *answer(Database *database, const char *sql, const char *argument)
{
    g_auto(Rows) row = DATABASE_ROWS(database, sql, sql_string(argument));
    char *text = g_strdup(row_next(&row) ? row_string(&row, 0) : NULL);
    assert_null(database->error);
    return text ? text : g_strdup("");
}

typedef struct {
    char *files[FILES];
    char *table_sizes;
} Contents;

static void contents_clear(Contents *contents)
{
    for (unsigned file = 0; file < FILES; file++)
        g_free(contents->files[file]);
    g_free(contents->table_sizes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Contents, contents_clear)

static Contents contents_of(const char *path)
{
    static const char rows_sql[] =
        "SELECT group_concat(printf('%s %d %s %s %s %s', name, live_peak,"
        " (SELECT group_concat(line) FROM blocks WHERE function_id = f.id),"
        " (SELECT group_concat(line) FROM accesses WHERE function_id = f.id),"
        " (SELECT group_concat(mnemonic || count) FROM opcodes WHERE function_id = f.id),"
        " (SELECT group_concat(rule) FROM findings WHERE function_id = f.id)))"
        " FROM (SELECT * FROM functions WHERE source = ? ORDER BY name) f";
    static const char sizes_sql[] =
        "SELECT printf(?, (SELECT count(*) FROM analysis), (SELECT count(*) FROM ptx),"
        " (SELECT count(*) FROM block), (SELECT count(*) FROM symbol))";
    Contents contents = {0};
    Database database = {0};
    assert_true(schema_open_to_read(&database, path, 0));
    assert_true(database_number(&database, "SELECT integrity_check = 'ok' FROM pragma_integrity_check"));
    for (unsigned file = 0; file < FILES; file++)
        contents.files[file] = answer(&database, rows_sql, inputs[file]);
    contents.table_sizes = answer(&database, sizes_sql, "%d %d %d %d");
    database_close(&database);
    return contents;
}

static void start_from_old(void)
{
    g_autofree char *bytes = NULL;
    size_t size;
    g_remove("test.db-wal");
    g_remove("test.db-shm");
    assert_true(g_file_get_contents("old.db", &bytes, &size, NULL));
    assert_true(g_file_set_contents_full("test.db", bytes, (gssize)size, 0, 0666, NULL));
}

typedef bool Writer(const char *path);

static void run_with_fault(Writer *write, Fault kind, unsigned after)
{
    pid_t child = fork();
    if (!child) {
        fault = kind;
        writes = 0;
        writes_before_fault = after;
        _exit(write("test.db") ? 0 : 2);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    /* A full disk goes unsaid only if it comes after the last commit. */
    assert_true(kind == FAULT_KILL ? WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL : WIFEXITED(status));
    if (kind == FAULT_FULL_DISK && WEXITSTATUS(status) == 0) {
        g_auto(Contents) left = contents_of("test.db");
        g_auto(Contents) clean = contents_of("new.db");
        assert_string_equal(left.files[FILES - 1], clean.files[FILES - 1]);
    }
}

/* Returns whether some files were old and some new. */
static bool check_whole_files(const Contents *old, const Contents *new)
{
    g_auto(Contents) left = contents_of("test.db");
    unsigned renewed = 0;
    for (unsigned file = 0; file < FILES; file++) {
        bool is_old = g_str_equal(left.files[file], old->files[file]);
        renewed += !is_old;
        if (!is_old)
            assert_string_equal(left.files[file], new->files[file]);
    }
    return renewed > 0 && renewed < FILES - 1;
}

static void check_faults(Writer *write, Fault kind, unsigned trials)
{
    g_auto(Contents) old = contents_of("old.db");
    g_auto(Contents) new = contents_of("new.db");
    start_from_old();
    writes = 0;
    assert_true(write("test.db"));
    int total_writes = (int)writes;
    assert_true(total_writes > KILLS);
    g_autoptr(GRand) random = g_rand_new_with_seed(kind);
    unsigned halfway = 0;
    for (unsigned trial = 0; trial < trials; trial++) {
        start_from_old();
        run_with_fault(write, kind, (unsigned)g_rand_int_range(random, 0, total_writes * 49 / 50));
        halfway += check_whole_files(&old, &new);
        assert_true(write("test.db"));
        g_auto(Contents) again = contents_of("test.db");
        for (unsigned file = 0; file < FILES; file++)
            assert_string_equal(again.files[file], new.files[file]);
        assert_string_equal(again.table_sizes, new.table_sizes);
    }
    assert_true(halfway > 0);
}

TEST(the_two_versions_are_indexed)
{
    write_inputs(1);
    assert_true(run_index("old.db"));
    write_inputs(2);
    assert_true(run_index("new.db"));
    g_auto(Contents) new = contents_of("new.db");
    assert_non_null(strstr(new.files[1], "k21_5"));
}

TEST(a_killed_index_is_completed_by_the_next)
{
    check_faults(run_index, FAULT_KILL, KILLS);
}

TEST(an_index_on_a_full_disk_is_completed_by_the_next)
{
    check_faults(run_index, FAULT_FULL_DISK, FULL_DISKS);
}

TEST(a_killed_merge_is_completed_by_the_next)
{
    check_faults(run_merge, FAULT_KILL, KILLS / 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_two_versions_are_indexed),
        cmocka_unit_test(a_killed_index_is_completed_by_the_next),
        cmocka_unit_test(an_index_on_a_full_disk_is_completed_by_the_next),
        cmocka_unit_test(a_killed_merge_is_completed_by_the_next),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
