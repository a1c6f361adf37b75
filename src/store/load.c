#include "store/load.h"

#include "exec/verify/verify.h"
#include "results/figures.h"
#include "store/rows.h"
#include "store/schema.h"

enum {
    WAIT_SECONDS = 60,
    MOST_GPUS = 1000,
};

/* What a comparison uses of machine code, besides its metrics. */
#define COMPARED_PARTS (PART_MNEMONICS | PART_TENSOR | PART_TRAFFIC | PART_SUMMARY)

typedef struct {
    Database database;
    const PipelineOptions *options;
    ModuleSink *sink;
    void *context;
    /* The PTX text that was last analysed as if it were a file, and its label. That gave all of the text's
       modules, which follow each other in the database. */
    Digest last_text;
    const char *last_label;
    bool lacks_listing; /* the command would have shown one of machine code */
} Loader;

/* What reanalyse() needs of the functions that the options ask for. */
static FunctionChoice choice_of(const PipelineOptions *options)
{
    return (FunctionChoice){options->kernel, .with_details = true,
                            .machine_parts = machine_parts_of(options, true),
                            .parts_without_ptx = machine_parts_of(options, false)};
}

ModuleResult *load_module(Database *database, int64_t module_id)
{
    ModuleResult *module = rows_read_module(database, module_id);
    FunctionChoice choice = {.with_details = true,
                             .with_verdicts = true,
                             .machine_parts = COMPARED_PARTS,
                             .parts_without_ptx = COMPARED_PARTS};
    if (module)
        rows_read_functions(database, module_id, choice, module);
    return module;
}

static void reanalyse(Database *database, int64_t module_id, PipelineOptions options, ModuleResult *module)
{
    BlockShape block = rows_read_analysis(database, module_id, module, &options.recorded_options);
    reanalyse_stored(&options, block, module);
}

static int64_t module_of(Database *database, int64_t function_id)
{
    return DATABASE_RUN(database, "SELECT module_id FROM function WHERE id = ?", sql_integer(function_id));
}

static ModuleResult *read_one(Database *database, int64_t module_id, FunctionChoice choice)
{
    g_autoptr(ModuleResult) module = rows_read_module(database, module_id);
    if (module)
        rows_read_functions(database, module_id, choice, module);
    return module && module->functions.count ? g_steal_pointer(&module) : NULL;
}

/* A stored finding has no story, so a kernel that has any is run again, for as long as it was before. */
static void plan_verification(Database *database, int64_t function_id, const FunctionResult *stored,
                              PipelineOptions *options)
{
    if (!stored->findings.count)
        return;
    int64_t steps =
        DATABASE_RUN(database, "SELECT steps FROM verdicts WHERE function_id = ?", sql_integer(function_id));
    options->parts |= PART_VERIFICATION;
    options->million_steps = steps > DEFAULT_STEPS ? (unsigned)(steps / 1000000) : 0;
}

static void note_other_time(ModuleResult *module, FunctionResult *kernel, double stored_us)
{
    if (has_timing(kernel->prediction) && fabs(kernel->prediction->timing.us / stored_us - 1) > 0.005)
        VECTOR_PUSH(
            &module->arena, kernel->prediction->notes,
            arena_format(&module->arena,
                         "The database has ~%s. That rested on machine code, on --trips or on a version "
                         "of ptxstat that is not at hand now.",
                         format_microseconds(&module->arena, stored_us)));
}

ModuleResult *load_function(Database *database, int64_t function_id, PipelineOptions options)
{
    int64_t module_id = module_of(database, function_id);
    FunctionChoice choice = choice_of(&options);
    choice.id = function_id;
    choice.with_verdicts = true;
    ModuleResult *module = read_one(database, module_id, choice);
    if (!module)
        return NULL;
    FunctionResult *function = module->functions.items, stored = *function;
    options.kernel = function->name;
    options.gpu = module->gpu;
    plan_verification(database, function_id, &stored, &options);
    BlockShape block = rows_read_analysis(database, module_id, module, &options.recorded_options);
    if (options.keeps_cubins && function->machine_code)
        recover_machine_code(database, module_id, &options, module, function);
    options.ptxas = NULL;
    reanalyse_stored(&options, block, module);
    function->verification = function->verification ? function->verification : stored.verification;
    note_other_time(module, function, stored.metrics[METRIC_TIME_US]);
    return module;
}

ModuleResult *load_function_and_callees(Database *database, int64_t function_id, ResultParts parts)
{
    int64_t module_id = module_of(database, function_id);
    PipelineOptions options = {.jobs = 1, .parts = parts, .keeps_callees = true};
    ModuleResult *module = read_one(database, module_id, choice_of(&options));
    if (!module)
        return NULL;
    VECTOR_EACH (function, module->functions)
        if (function->id == function_id)
            options.kernel = function->name;
    reanalyse(database, module_id, options, module);
    return module;
}

Gpus load_gpus(Database *database, Arena *arena)
{
    Gpus gpus = {0};
    g_auto(Rows) row = DATABASE_ROWS(database,
                                     "SELECT DISTINCT gpu_figures FROM analysed_module WHERE gpu NOT NULL "
                                     "AND id IN (SELECT analysed_id FROM module) ORDER BY gpu LIMIT ?",
                                     sql_integer(MOST_GPUS));
    while (row_next(&row)) {
        const Gpu *gpu = stored_gpu(row_string(&row, 0), arena);
        if (gpu)
            VECTOR_PUSH(arena, gpus, *gpu);
    }
    return gpus;
}

static bool deliver_with_label(ModuleResult *module, void *context)
{
    const Loader *loader = context;
    module->label = arena_string(&module->arena, loader->last_label);
    return loader->sink(module, loader->context);
}

/* Analyses the module's PTX as if it were a file, and uses none of the stored figures. */
static bool deliver_from_ptx(Loader *loader, int64_t id, ModuleResult *module)
{
    PipelineOptions options = *loader->options;
    rows_read_analysis(&loader->database, id, module, &options.recorded_options);
    if (!module->ptx)
        return true;
    Digest text = module->ptx->digest;
    digest_add_string(&text, module->source);
    digest_add_string(&text, module->label ? module->label : "");
    if (digest_equal(text, loader->last_text))
        return true;
    loader->last_text = text;
    loader->last_label = module->label;
    return pipeline_run_on_stored_ptx(&options, module, deliver_with_label, loader);
}

static bool has_measured_counts(const ModuleResult *module)
{
    VECTOR_EACH (function, module->functions)
        if (is_known(function->metrics[METRIC_REGISTERS]))
            return true;
    return false;
}

static void settle_machine_code(Loader *loader, FunctionResult *function)
{
    loader->lacks_listing |=
        function->machine_code && machine_parts_of(loader->options, function->line) & PART_LISTING;
    if (loader->options->measured_only)
        METRIC_EACH_IN (metric, GROUP_SASS)
            function->metrics[metric] = UNKNOWN;
}

/* What was stored of running a kernel holds only while its launch is the same. */
static void restore_runs(Database *database, PipelineOptions options, ModuleResult *module,
                         FunctionResult *kernel, const FunctionResult *stored)
{
    g_auto(Arena) scratch = {0};
    if (g_strcmp0(describe_launch(&scratch, &kernel->launch), describe_launch(&scratch, &stored->launch)) !=
        0)
        return;
    if (!options.gpu && is_known(stored->metrics[METRIC_WARP_INSTRUCTIONS])) {
        note_other_time(module, kernel, stored->metrics[METRIC_TIME_US]);
        METRIC_EACH_IN (metric, GROUP_EXECUTED)
            kernel->metrics[metric] = stored->metrics[metric];
    }
    if (kernel->verification || !stored->verification)
        return;
    FunctionResult predicted = *kernel;
    plan_verification(database, stored->id, stored, &options);
    if (options.parts & PART_VERIFICATION)
        verify_function(&options, module, kernel);
    kernel->prediction = predicted.prediction;
    kernel->workload = predicted.workload;
    if (!kernel->verification) {
        kernel->verification = stored->verification;
        kernel->run_hash = stored->run_hash;
    }
}

/* A page that is made of a database has its verdicts and times, as when it is served. */
static void reanalyse_for_page(Loader *loader, int64_t id, ModuleResult *module)
{
    g_autoptr(GHashTable) by_id = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    PipelineOptions options = *loader->options;
    VECTOR_EACH (function, module->functions) {
        if (!function->is_entry || !function->line)
            continue;
        FunctionResult *stored = g_memdup2(function, sizeof *function);
        g_hash_table_insert(by_id, &stored->id, stored);
        options.keeps_ptx |= stored->findings.count > 0;
    }
    options.gpu = options.gpu ? options.gpu : module->gpu;
    reanalyse(&loader->database, id, options, module);
    VECTOR_EACH (kernel, module->functions) {
        const FunctionResult *stored = g_hash_table_lookup(by_id, &kernel->id);
        if (stored)
            restore_runs(&loader->database, *loader->options, module, kernel, stored);
    }
}

static bool deliver_reanalysed(Loader *loader, int64_t id)
{
    const PipelineOptions *options = loader->options;
    g_autoptr(ModuleResult) module = rows_read_module(&loader->database, id);
    if (!module || !input_source_matches(options->source, module->source) ||
        !input_target_matches(options->arches ? NULL : options->target, module->target))
        return true;
    bool is_for_page = options->parts & PART_INSPECTION && !options->measured_only;
    FunctionChoice choice = choice_of(options);
    choice.with_verdicts = is_for_page;
    rows_read_functions(&loader->database, id, choice, module);
    bool is_wanted = module->functions.count || !options->kernel;
    bool replaces_counts = options->arches || options->ptxas || options->log;
    if (is_wanted && replaces_counts && module->ptx_bytes)
        return deliver_from_ptx(loader, id, module);
    if (!input_target_matches(options->target, module->target) ||
        (options->measured_only && !has_measured_counts(module)))
        return true;
    VECTOR_EACH (function, module->functions)
        settle_machine_code(loader, function);
    if (is_wanted && is_for_page)
        reanalyse_for_page(loader, id, module);
    else if (is_wanted)
        reanalyse(&loader->database, id, *options, module);
    return loader->sink(g_steal_pointer(&module), loader->context);
}

static bool deliver_as_stored(Loader *loader, int64_t id)
{
    ModuleResult *module = load_module(&loader->database, id);
    return !module || loader->sink(module, loader->context);
}

static bool deliver_modules(Loader *loader, const char *label)
{
    g_auto(Rows) row =
        DATABASE_ROWS(&loader->database,
                      "SELECT m.id FROM file CROSS JOIN placement p ON p.file_id = file.id "
                      "CROSS JOIN module m ON m.placement_id = p.id WHERE ?1 IS NULL OR file.label = ?1 "
                      "ORDER BY file.position, file.path, p.ordinal, m.analysed_id",
                      sql_string(label));
    while (row_next(&row))
        if (!(loader->options ? deliver_reanalysed : deliver_as_stored)(loader, row_integer(&row, 0)))
            return false;
    return true;
}

/* A verdict needs the whole database. Other commands fail only on stored errors, as they would have failed on
   the inputs themselves. */
static Severity severity_of_gaps(Loader *loader, const char *label)
{
    const PipelineOptions *options = loader->options;
    if (!options || options->parts & (PART_SUMMARY | PART_VERIFICATION) || options->shows_findings)
        return SEVERITY_ERROR;
    g_autofree char *errors = options->kernel ? NULL : describe_gap(&loader->database, label, GAP_ERRORS);
    return errors ? SEVERITY_ERROR : SEVERITY_WARNING;
}

static void diagnose_database(Loader *loader, const char *label, ModuleResult *report)
{
    Database *database = &loader->database;
    if (!label && database_number(database, "SELECT min(label) != max(label) FROM file WHERE units"))
        diagnose(&report->diagnostics, &report->arena, SEVERITY_WARNING,
                 "all of its labels are taken together; %s@LABEL takes one", report->source);
    if (loader->lacks_listing)
        diagnose(&report->diagnostics, &report->arena, SEVERITY_NOTE,
                 "a database keeps the figures of machine code, and not the code; for its graph and its "
                 "loops, give the binary itself");
    g_autofree char *gaps = describe_all_gaps(database, label);
    if (gaps)
        diagnose(&report->diagnostics, &report->arena, severity_of_gaps(loader, label), "%s", gaps);
    if (database->error)
        diagnose(&report->diagnostics, &report->arena, SEVERITY_ERROR, "%s", database->error);
}

bool load_database(const char *path, const char *label, const PipelineOptions *options, ModuleSink *sink,
                   void *context)
{
    Loader loader = {.options = options, .sink = sink, .context = context};
    Database *database = &loader.database;
    /* One transaction keeps a writer's commits out of sight until the end. */
    if (schema_open_to_read(database, path, WAIT_SECONDS))
        database_script(database, "BEGIN");
    g_autofree char *missing_label = describe_missing_label(database, label);
    if (missing_label)
        database_fail(database, "%s", missing_label);
    bool goes_on = deliver_modules(&loader, label);
    g_autoptr(ModuleResult) report = module_result_new(path);
    if (goes_on)
        diagnose_database(&loader, label, report);
    database_close(database);
    g_free(database->error);
    return goes_on && (!report->diagnostics.count || sink(g_steal_pointer(&report), context));
}
