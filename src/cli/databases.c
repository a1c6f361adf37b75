#include "cli/databases.h"

#include "cli/messages.h"
#include "store/load.h"
#include "store/reanalysis.h"
#include "store/schema.h"

DatabaseInput database_input(Invocation *invocation, const char *operand)
{
    if (g_file_test(operand, G_FILE_TEST_EXISTS) || g_str_equal(operand, "-"))
        return (DatabaseInput){is_sqlite_file(operand) ? operand : NULL, invocation->label};
    for (const char *at = strchr(operand, '@'); at; at = strchr(at + 1, '@')) {
        const char *path = arena_text(&invocation->arena, (Text){operand, (size_t)(at - operand)});
        if (is_sqlite_file(path))
            return (DatabaseInput){path, at + 1};
    }
    return (DatabaseInput){0};
}

/* A verdict needs all of the database. Other commands fail, as they would on its inputs, for errors in those.
 */
static bool needs_whole(Database *database, const char *label, const PipelineOptions *options)
{
    bool gives_verdict = options->parts & PART_PROFILE || options->shows_findings;
    g_autofree char *errors = options->kernel ? NULL : load_gap(database, label, GAP_ERRORS);
    return gives_verdict || errors;
}

void warn_if_incomplete(Database *database, const char *path)
{
    g_autofree char *problem = load_incompleteness(database, NULL);
    if (problem)
        print_warning("%s: %s", path, problem);
}

bool database_input_read(DatabaseInput input, const PipelineOptions *options, ModuleSink *sink, void *context)
{
    Database database = {0};
    g_autoptr(ModuleResult) said = module_result_new(input.path);
    bool goes_on = true;
    if (load_open(&database, input.path, input.label))
        goes_on = reanalyse_database(&database, input.label, options, sink, context);
    load_warn_of_labels(&database, input.path, input.label, &said->diagnostics, &said->arena);
    g_autofree char *incomplete = goes_on ? load_incompleteness(&database, input.label) : NULL;
    if (incomplete)
        diagnose(&said->diagnostics, &said->arena,
                 needs_whole(&database, input.label, options) ? SEVERITY_ERROR : SEVERITY_WARNING, "%s",
                 incomplete);
    database_close(&database);
    g_autofree char *error = database.error;
    if (error)
        diagnose(&said->diagnostics, &said->arena, SEVERITY_ERROR, "%s", error);
    return goes_on && (!said->diagnostics.count || sink(g_steal_pointer(&said), context));
}
