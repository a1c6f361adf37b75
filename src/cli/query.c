/* ptxstat query: runs SQL, or a ready-made query, on a database. */
#include <errno.h>

#include "cli/messages.h"
#include "cli/output.h"
#include "input/ptx_text.h"
#include "render/query.h"
#include "store/schema.h"

enum {
    WAIT_SECONDS = 10
};

typedef struct {
    const char *database;
    const char **parameters; /* each NAME=VALUE */
    bool list, show;
} Settings;

static bool option_parameter(const OptionValue *value, void *field)
{
    const char *equals = strchr(value->text, '=');
    return equals && equals != value->text ? option_append(value, field) : option_refuse(value, "NAME=VALUE");
}

/* Prints the SQL or, if it is NULL, the list of the ready-made queries. */
static Status show(const Invocation *invocation, const char *sql)
{
    g_auto(Output) output = {0};
    if (!output_open(&output, invocation))
        return STATUS_ERROR;
    if (sql)
        fputs(sql, output.stream);
    else
        write_query_list(invocation->format, &output.terminal);
    return output_commit(&output) ? STATUS_DONE : STATUS_ERROR;
}

static const char *read_sql(Arena *arena)
{
    g_auto(Blob) sql = text_file_open("-");
    if (!sql.owner || text_find(sql.bytes, 0, '\0') < sql.bytes.length) {
        print_error("cannot read SQL from standard input: %s",
                    sql.owner ? "it holds a NUL byte" : g_strerror(errno));
        return NULL;
    }
    return arena_text(arena, sql.bytes);
}

/* Returns NULL after an error. */
static const char *resolve_sql(Arena *arena, const char *operand)
{
    if (g_str_equal(operand, "-"))
        return read_sql(arena);
    const char *problem;
    const char *sql = query_resolve(arena, operand, &problem);
    if (!sql) {
        print_error("%s", problem);
        print_note("'ptxstat query --list' lists them");
    }
    return sql;
}

static bool bind_parameters(Query *query, const char *const *parameters)
{
    for (; parameters && *parameters; parameters++) {
        const char *name = *parameters + strspn(*parameters, ":@$");
        g_auto(GStrv) parts = g_strsplit(name, "=", 2);
        if (!query_bind(query, parts[0], parts[1]))
            return false;
    }
    return true;
}

static Status answer(const Invocation *invocation, Database *database, const char *sql)
{
    const Settings *settings = invocation->settings;
    g_auto(Query) query = {0};
    g_auto(Output) output = {0};
    if (query_open(&query, database, sql) && bind_parameters(&query, settings->parameters) &&
        output_open(&output, invocation)) {
        StringVector warnings = query_warnings(&query);
        VECTOR_EACH (warning, warnings)
            print_warning("%s: %s", settings->database, *warning);
        write_query_rows(&query, invocation->format, &output.terminal);
    }
    print_diagnostics("query", &query.diagnostics);
    return output.stream && !query.diagnostics.count && output_commit(&output) ? STATUS_DONE : STATUS_ERROR;
}

static Status run(Invocation *invocation)
{
    const Settings *settings = invocation->settings;
    if (settings->list)
        return show(invocation, NULL);
    if (!settings->database && !settings->show)
        return usage_error(invocation, "--db is needed");
    if (!invocation->operand_count)
        return usage_error(invocation, "SQL or the name of a query is needed");
    const char *sql = resolve_sql(&invocation->arena, invocation->operands[0]);
    if (!sql)
        return STATUS_ERROR;
    if (settings->show)
        return show(invocation, sql);

    Database database = {0};
    Status status = schema_open_to_read(&database, settings->database, WAIT_SECONDS)
                        ? answer(invocation, &database, sql)
                        : STATUS_ERROR;
    database_close(&database);
    if (database.error)
        print_error("%s: %s", settings->database, database.error);
    g_free(database.error);
    return status;
}

const Command query_command = {
    .name = "query",
    .summary = "Run SQL or a ready-made query on a database",
    .usage = "--db FILE SQL|NAME|-",
    .description =
        "Runs one SQL statement, or a ready-made query, on a database that 'ptxstat index' wrote. The "
        "database is only read. '-' takes the SQL from standard input. The views are modules, functions, "
        "blocks, opcodes, module_opcodes, tensor_ops, traffic, accesses, "
        "spills, calls, ptxas_notes, findings, verdicts, sass_opcodes, module_sass_opcodes, sass_tensor_ops, "
        "sass_traffic, errors, warnings, files and metrics.",
    .examples =
        STRINGS("ptxstat query --db kernels.db pressure --param target=sm_90 --param top=10",
                "ptxstat query --show pressure",
                "ptxstat query --db kernels.db 'SELECT name, f64_ops FROM functions WHERE f64_ops > 0'",
                "ptxstat query --db kernels.db 'PRAGMA table_info(blocks)'"),
    .most_operands = 1,
    .formats = STRINGS("text", "json", "csv"),
    .shared = OPTIONS_OUTPUT,
    .options =
        (const Option[]){
            {"db", "FILE", option_string, offsetof(Settings, database), .help = "The database to read"},
            {"param", "NAME=VALUE", option_parameter, offsetof(Settings, parameters),
             .help = "Give the query's parameter :NAME a value"},
            {"list", NULL, option_flag, offsetof(Settings, list),
             .help = "List the ready-made queries and their parameters"},
            {"show", NULL, option_flag, offsetof(Settings, show),
             .help = "Print the SQL of the ready-made query, and run nothing"},
            {0},
        },
    .settings_size = sizeof(Settings),
    .run = run,
};
