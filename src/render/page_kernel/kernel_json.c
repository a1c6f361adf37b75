/* What the Kernel view shows of any function: its names, figures and findings. */
#include "base/shorten.h"
#include "render/page_kernel/parts.h"
#include "results/figures.h"
#include "results/names.h"

enum {
    TITLE_WIDTH = 90
};

/* The known ones, each as a number and as it is shown, with the marks of an estimate or a bound. */
static json_t *json_of_figures(Arena *arena, const FunctionResult *function)
{
    json_t *figures = json_object();
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        if (is_known(function->metrics[metric]))
            json_object_set_new(figures, metric_table[metric].name,
                                json_pack("[os]", json_of_number(function->metrics[metric]),
                                          format_function_metric(arena, function, metric)));
    return figures;
}

static json_t *json_of_findings(const FunctionResult *function, Frames *frames)
{
    json_t *list = json_array();
    VECTOR_EACH (finding, function->findings)
        json_array_append_new(list, json_pack("{ss ss so so so}", "rule", finding->rule, "severity",
                                              severity_name(finding->severity), "line",
                                              json_of_nonzero(finding->line), "frame",
                                              frames_number(frames, finding->source), "message",
                                              json_of_string(finding->message)));
    return list;
}

static json_t *json_of_spills(const FunctionResult *function, Frames *frames)
{
    json_t *list = json_array();
    VECTOR_EACH (site, function->spills)
        json_array_append_new(list, json_pack("{so sI}", "frame", frames_number(frames, site->source),
                                              "count", (json_int_t)site->count));
    return list;
}

static json_t *json_of_multiplies(const FunctionResult *function)
{
    json_t *list = json_array();
    VECTOR_EACH (use, function->tensor)
        json_array_append_new(
            list, json_pack("{so so so so sI}", "family", json_of_string(use->family), "shape",
                            json_of_string(use->shape), "a", json_of_string(use->a), "accumulator",
                            json_of_string(use->accumulator), "count", (json_int_t)use->count));
    return list;
}

static json_t *json_of_callees(Arena *arena, const FunctionResult *function)
{
    json_t *list = json_array();
    VECTOR_EACH (call, function->calls) {
        const char *name = call->callee ? name_demangle(arena, call->callee) : NULL;
        json_array_append_new(list, json_pack("{so sI sI}", "callee", json_of_string(name), "line",
                                              (json_int_t)call->line, "count", (json_int_t)call->count));
    }
    return list;
}

/* The first error at or after the header of a damaged function. */
static json_t *json_of_damage(const ModuleResult *module, const FunctionResult *function)
{
    if (!function->damaged)
        return json_null();
    const Diagnostic *first = NULL;
    VECTOR_EACH (error, module->diagnostics)
        if (error->severity == SEVERITY_ERROR && error->line >= function->line &&
            (!first || error->line < first->line))
            first = error;
    const Diagnostic error = first ? *first : (Diagnostic){.message = "its text has an error"};
    return json_pack("{so so so}", "line", json_of_nonzero(error.line), "message",
                     json_of_string(error.message), "excerpt", json_of_string(error.excerpt));
}

static void add_names(Arena *arena, json_t *data, const ModuleResult *module, const FunctionResult *function)
{
    json_object_set_new(data, "name", json_of_string(function->name));
    json_object_set_new(data, "demangled", json_of_string(function->demangled));
    json_object_set_new(data, "title", json_of_string(shorten_name(arena, function->demangled, TITLE_WIDTH)));
    json_object_set_new(data, "kind", json_string(function_kind_name(function)));
    json_object_set_new(data, "source", json_of_string(module->source));
    json_object_set_new(data, "target", json_of_string(module->target));
    json_object_set_new(data, "variant", json_of_string(module->variant));
    json_object_set_new(data, "ptxas", json_of_string(module->toolchain.version));
}

static void add_frames(json_t *data, const Frames *frames)
{
    json_t *files = json_array();
    VECTOR_EACH (path, frames->paths.texts)
        json_array_append_new(files, json_of_string(path->data));
    json_object_set_new(data, "files", files);
    json_object_set(data, "frames", frames->list);
}

json_t *kernel_json(const ModuleResult *module, const FunctionResult *function)
{
    g_auto(Arena) arena = {0};
    g_auto(Frames) frames = frames_new();
    json_t *data = json_object();
    add_names(&arena, data, module, function);
    json_object_set_new(data, "figures", json_of_figures(&arena, function));
    json_object_set_new(data, "lacks_dynamic_shared", json_boolean(lacks_dynamic_shared_size(function)));
    json_object_set_new(data, "damage", json_of_damage(module, function));
    json_object_set_new(data, "code", function->inspection ? json_of_code(function, &frames) : json_null());
    json_object_set_new(data, "findings", json_of_findings(function, &frames));
    json_object_set_new(data, "spills", json_of_spills(function, &frames));
    json_object_set_new(data, "multiplies", json_of_multiplies(function));
    json_object_set_new(data, "calls", json_of_callees(&arena, function));
    add_frames(data, &frames);
    return data;
}
