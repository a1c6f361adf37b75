/* The parts of the store that the command line cannot reach: migrations, and results that no input gives. */
#include <glib/gstdio.h>

#include "store/readings.h"
#include "store/rows.h"
#include "store/schema.h"
#include "testing.h"

static char *path;

static int make_path(G_GNUC_UNUSED void **state)
{
    return !g_close(g_file_open_tmp("store-XXXXXX", &path, NULL), NULL);
}

static int remove_path(G_GNUC_UNUSED void **state)
{
    int failed = g_remove(path);
    g_free(path);
    return failed;
}

static int64_t number(const char *sql)
{
    Database database = {0};
    assert_true(database_open(&database, path, SQLITE_OPEN_READONLY, 0));
    int64_t value = database_number(&database, sql);
    assert_null(database.error);
    database_close(&database);
    return value;
}

/* Upgrades as a release with two more migrations would. */
static bool upgrade(const char *first, const char *second)
{
    g_auto(Arena) arena = {0};
    VECTOR(EmbeddedFile) migrations = {0};
    VECTOR_EACH (migration, schema_migrations)
        VECTOR_PUSH(&arena, migrations, *migration);
    VECTOR_PUSH(&arena, migrations, (EmbeddedFile){"first", text_of(first)});
    VECTOR_PUSH(&arena, migrations, (EmbeddedFile){"second", text_of(second)});
    Database database = {0};
    assert_true(database_open(&database, path, SQLITE_OPEN_READWRITE, 0));
    bool upgraded = schema_upgrade(&database, (EmbeddedFiles){migrations.items, migrations.count});
    database_close(&database);
    g_free(database.error);
    return upgraded;
}

TEST(migrations_run_once_and_in_order)
{
    assert_null(store_close(store_open(path, 0)));
    for (int run = 0; run < 2; run++)
        assert_true(upgrade("CREATE TABLE added (x)", "INSERT INTO added VALUES (1)"));
    assert_int_equal(number("SELECT count(*) FROM added"), 1);
    assert_int_equal(number("PRAGMA user_version"), schema_migrations.count + 2);
}

TEST(a_failed_migration_undoes_the_ones_before_it)
{
    assert_null(store_close(store_open(path, 0)));
    assert_false(upgrade("CREATE TABLE added (x)", "INSERT INTO missing VALUES (1)"));
    assert_int_equal(number("SELECT count(*) FROM sqlite_schema WHERE name = 'added'"), 0);
    assert_int_equal(number("PRAGMA user_version"), schema_migrations.count);
}

enum {
    DISTINCT_LISTS = 25
};

/* A function with n blocks has them all on line n, so every row says whose it may be. */
static void add_module(Store *store, const char *file, uint32_t functions)
{
    g_autoptr(ModuleResult) module = module_result_new(file);
    Arena *arena = &module->arena;
    module->is_module = true;
    for (uint32_t i = 0; i < functions; i++) {
        const char *name = arena_format(arena, "f%u", i);
        FunctionResult function = function_result_of(name, name, true);
        function.line = 1;
        uint32_t blocks = i % DISTINCT_LISTS;
        function.metrics[METRIC_BLOCKS] = blocks;
        function.listing = ARENA_ZEROED(arena, Listing, 1);
        for (uint32_t block = 0; block < blocks; block++)
            VECTOR_PUSH(arena, function.listing->blocks, (ListedBlock){.position = blocks});
        VECTOR_PUSH(arena, function.findings,
                    (Finding){"rule", SEVERITY_WARNING, i + 1, .message = "bad \xff"});
        VECTOR_PUSH(arena, module->functions, function);
    }
    int64_t analysis =
        DATABASE_INSERT(&store->database, "INSERT INTO analysis (analyser) VALUES (?)", sql_string("test"));
    rows_add_module(store, analysis, module);
    Reading stored = {.label = "", .path = file, .version = digest_of(text_of(file)), .units = 1};
    VECTOR_PUSH(arena, stored.placements, (Placement){0, file, .analysis = analysis});
    readings_add(store, &stored, false);
}

TEST(rows_stay_with_their_functions_through_any_replacements)
{
    static const char *const files[] = {"a", "b", "c", "d"};
    uint32_t sizes[G_N_ELEMENTS(files)] = {0};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 20; round++) {
        Store *store = store_open(path, 0);
        int64_t functions = 0;
        int64_t blocks = 0, stored_blocks = 0;
        for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
            if (g_rand_boolean(random))
                add_module(store, files[i], sizes[i] = g_rand_int_range(random, 0, 40));
            functions += sizes[i];
            for (uint32_t function = 0; function < sizes[i]; function++) {
                blocks += function % DISTINCT_LISTS;
                stored_blocks += function < DISTINCT_LISTS ? function : 0;
            }
        }
        store_delete_unused(store);
        assert_null(store_close(store));
        assert_int_equal(number("SELECT count(*) FROM functions"), functions);
        assert_int_equal(number("SELECT count(*) FROM findings WHERE message = 'bad ' || char(65533)"),
                         functions);
        assert_int_equal(number("SELECT count(*) FROM block"), stored_blocks);
        assert_int_equal(number("SELECT count(*) FROM blocks b JOIN functions f ON f.id = b.function_id AND "
                                "f.blocks = b.line"),
                         blocks);
        assert_int_equal(number("SELECT count(*) FROM symbol"),
                         number("SELECT count(DISTINCT name) FROM functions"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(migrations_run_once_and_in_order, make_path, remove_path),
        cmocka_unit_test_setup_teardown(a_failed_migration_undoes_the_ones_before_it, make_path, remove_path),
        cmocka_unit_test_setup_teardown(rows_stay_with_their_functions_through_any_replacements, make_path,
                                        remove_path),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
