#include "store/reanalysis.h"

#include "input/filter.h"
#include "pipeline/revive.h"
#include "store/load.h"

ModuleResult *reanalyse_function(Database *database, int64_t function_id, ResultParts parts)
{
    int64_t module_id;
    g_autoptr(ModuleResult) module = load_function(database, function_id, &module_id);
    if (!module || !module->functions.count)
        return NULL;
    PipelineOptions options = {.jobs = 1,
                               .parts = parts,
                               .kernel = module->functions.items[0].name,
                               .recorded_options =
                                   load_recorded_options(database, module_id, &module->arena)};
    pipeline_revive(&options, load_ptx(database, module_id, module), module);
    return g_steal_pointer(&module);
}

static bool has_measured_counts(const ModuleResult *module)
{
    VECTOR_EACH (function, module->functions)
        if (is_known(function->metrics[METRIC_REGISTERS]))
            return true;
    return false;
}

typedef struct {
    Database *database;
    const PipelineOptions *options;
    ModuleSink *sink;
    void *context;
    Digest last_rerun; /* the modules of one text follow each other, and a rerun makes them all */
    const char *label; /* of the module that is being run again */
} Recall;

static bool relabel(ModuleResult *module, void *context)
{
    const Recall *recall = context;
    module->label = arena_string(&module->arena, recall->label);
    return recall->sink(module, recall->context);
}

static bool rerun(Recall *recall, const PipelineOptions *options, int64_t id, ModuleResult *module)
{
    load_ptx(recall->database, id, module);
    Digest text = module->ptx.digest;
    digest_add_string(&text, module->source);
    digest_add_string(&text, module->label ? module->label : "");
    if (!module->ptx.frame.data || digest_equal(text, recall->last_rerun))
        return true;
    recall->last_rerun = text;
    recall->label = module->label;
    return pipeline_rerun(options, module, relabel, recall);
}

static bool recall_module(Recall *recall, int64_t id)
{
    PipelineOptions options = *recall->options;
    bool reruns = options.arches || options.ptxas || options.log;
    g_autoptr(ModuleResult) module = load_module(recall->database, id);
    if (!module || !input_source_matches(options.source, module->source) ||
        !input_target_matches(options.arches ? NULL : options.target, module->target))
        return true;
    load_functions(recall->database, id, options.kernel, module);
    options.recorded_options = load_recorded_options(recall->database, id, &module->arena);
    bool is_wanted = module->functions.count || !options.kernel;
    if (is_wanted && reruns && module->ptx_bytes)
        return rerun(recall, &options, id, module);
    if (!input_target_matches(options.target, module->target) ||
        (options.measured_only && !has_measured_counts(module)))
        return true;
    if (is_wanted)
        pipeline_revive(&options, load_ptx(recall->database, id, module), module);
    return recall->sink(g_steal_pointer(&module), recall->context);
}

bool reanalyse_database(Database *database, const char *label, const PipelineOptions *options,
                        ModuleSink *sink, void *context)
{
    g_auto(Arena) arena = {0};
    Recall recall = {database, options, sink, .context = context};
    ModuleIds ids = load_module_ids(database, &arena, label);
    VECTOR_EACH (id, ids)
        if (!recall_module(&recall, *id))
            return false;
    return true;
}
