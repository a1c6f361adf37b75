/* The fuller view of one function: a list of sections, each of which is silent if it has nothing to say. */
#include "render/report/detail.h"

#include "base/shorten.h"
#include "render/report/lanes.h"
#include "render/report/resources.h"
#include "results/figures.h"

enum {
    TITLE_WIDTH = 200,
};

static void add_item(GString *list, const char *item)
{
    g_string_append_printf(list, "%s%s", list->len ? ", " : "", item);
}

static void add_shape(View *view, GString *list, const char *name, BlockShape shape)
{
    if (block_threads(shape))
        add_item(list, arena_format(&view->arena, "%s %u,%u,%u", name, shape.x, shape.y, shape.z));
}

void show_identity(View *view)
{
    const FunctionResult *function = view->function;
    const ModuleResult *module = view->module;
    const char *title = shorten_name(&view->arena, function->demangled, TITLE_WIDTH);
    page_title(view->page, title);
    if (strcmp(title, function->name) != 0)
        page_line(view->page, STYLE_DIM, "%s", function->name);
    g_autoptr(GString) place = g_string_new(module->source);
    if (function->line)
        g_string_append_printf(place, ":%u", function->line);
    if (module->target)
        add_item(place, module->target);
    if (module->ptx_version)
        g_string_append_printf(place, ", PTX %s", module->ptx_version);
    page_line(view->page, STYLE_PLAIN, "%s in %s", function->is_entry ? "Kernel" : "Device function",
              place->str);
    if (function->damaged)
        page_line(view->page, STYLE_BAD,
                  "This function is damaged: its PTX has an error, so it was not analysed.");
}

void show_build(View *view)
{
    const ModuleResult *module = view->module;
    if (module->variant)
        page_line(view->page, STYLE_PLAIN, "Variant: %s", module->variant);
    if (module->toolchain.version)
        page_line(view->page, STYLE_PLAIN, "Assembled by ptxas %s%s%s", module->toolchain.version,
                  module->toolchain.options ? " with " : "",
                  module->toolchain.options ? module->toolchain.options : "");
    if (view->function->linkage == LINKAGE_PENDING)
        page_line(view->page, STYLE_WARNING,
                  "Not linked: its callees are yet to be added in, so the counts marked ≥ are lower bounds.");
}

void show_launch(View *view)
{
    const LaunchBounds *bounds = &view->function->bounds;
    g_autoptr(GString) list = g_string_new(NULL);
    add_shape(view, list, block_threads(bounds->required) ? ".reqntid" : "--block", view->function->block);
    add_shape(view, list, ".maxntid", bounds->maximum);
    if (bounds->min_blocks)
        add_item(list, arena_format(&view->arena, ".minnctapersm %u", bounds->min_blocks));
    if (bounds->max_registers)
        add_item(list, arena_format(&view->arena, ".maxnreg %u", bounds->max_registers));
    if (view->function->uses_setmaxnreg)
        add_item(list, "setmaxnreg");
    if (view->function->uses_dynamic_shared)
        add_item(list, "dynamic shared memory");
    if (list->len)
        page_line(view->page, STYLE_PLAIN, "Launch: %s", list->str);
}

static const char *widths_at_peak(View *view)
{
    const LiveCounts *live = &view->function->peak_live;
    const uint32_t counts[] = {live->narrow, live->words, live->pairs, live->quads};
    static const char *const widths[] = {"8/16", "32", "64", "128"};
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        if (counts[i])
            add_item(list, arena_format(&view->arena, "%u × %s-bit", counts[i], widths[i]));
    return arena_string(&view->arena, list->str);
}

static const char *estimate_note(View *view)
{
    double low = view_take(view, METRIC_REGISTERS_ESTIMATED_LOW);
    double high = view_take(view, METRIC_REGISTERS_ESTIMATED_HIGH);
    view_take(view, METRIC_SPILL_PREDICTED);
    return arena_format(&view->arena, "an estimate; 4 times in 5 the count is from %.0f to %.0f%s", low, high,
                        warns_of_spills(view->function) ? "; likely to spill" : "");
}

static void show_registers(View *view)
{
    g_auto(Table) table = METRIC_TABLE;
    view_add_metric(view, &table, METRIC_REGISTERS, NULL);
    view_add_metric(view, &table, METRIC_REGISTERS_ESTIMATED, estimate_note(view));
    if (view_take(view, METRIC_REGISTER_CAP) < MOST_THREAD_REGISTERS)
        view_add_metric(view, &table, METRIC_REGISTER_CAP, "");
    view_add_metric(view, &table, METRIC_LIVE_PEAK, widths_at_peak(view));
    view_add_metric(view, &table, METRIC_LIVE_PEAK_LINE,
                    format_location(&view->arena, view->function->peak_source));
    view_add_metric(view, &table, METRIC_PREDICATE_PEAK, "");
    view_add_metric(view, &table, METRIC_STACK_BYTES, NULL);
    view_add_metric(view, &table, METRIC_SPILL_STORE_BYTES, NULL);
    view_add_metric(view, &table, METRIC_SPILL_LOAD_BYTES, NULL);
    view_add_metric(view, &table, METRIC_SPILL_INSTRUCTIONS, NULL);
    view_section(view, "Registers", &table);
}

static void show_spills(View *view)
{
    g_auto(Table) table = TABLE_WITH(">instructions", "source");
    VECTOR_EACH (site, view->function->spills) {
        table_add_number(&table, site->count);
        table_add(&table, STYLE_PLAIN, format_location(&view->arena, site->source));
    }
    view_section(view, "Spills", &table);
}

static void show_control(View *view)
{
    if (!is_known(view->function->metrics[METRIC_INSTRUCTIONS]))
        return;
    page_heading(view->page, "Control flow");
    double depth = view_take(view, METRIC_LOOP_DEPTH);
    page_line(view->page, STYLE_PLAIN, "%s in %s; %s%s",
              view_take_count(view, METRIC_INSTRUCTIONS, "instruction"),
              view_take_count(view, METRIC_BLOCKS, "block"), view_take_count(view, METRIC_LOOPS, "loop"),
              depth > 1 ? arena_format(&view->arena, ", nested %.0f deep", depth) : "");
    double branches = view_take(view, METRIC_BRANCHES);
    double divergent = view_take(view, METRIC_DIVERGENT_BRANCHES);
    if (branches > 0)
        page_line(view->page, STYLE_PLAIN, "%.0f of %.0f branches may diverge", divergent, branches);
}

static void show_memory(View *view)
{
    g_auto(Table) table = METRIC_TABLE;
    view_add_nonzero(view, &table, METRIC_SHARED_BYTES, NULL);
    view_add_nonzero(view, &table, METRIC_STATIC_SHARED_BYTES, NULL);
    view_add_nonzero(view, &table, METRIC_DYNAMIC_SHARED_BYTES, NULL);
    view_add_nonzero(view, &table, METRIC_CONSTANT_BYTES, NULL);
    view_add_nonzero(view, &table, METRIC_LOCAL_BYTES, NULL);
    view_add_nonzero(view, &table, METRIC_ATOMICS, NULL);
    view_add_nonzero(view, &table, METRIC_ASYNC_COPIES, NULL);
    view_add_nonzero(view, &table, METRIC_BARRIERS, NULL);
    view_section(view, "Memory", &table);
}

static void add_traffic(View *view, Table *table, Space space, AccessKind kind)
{
    g_autoptr(GString) widths = g_string_new(NULL);
    double count = 0, bytes = 0;
    VECTOR_EACH (traffic, view->function->traffic) {
        if (traffic->space != space || traffic->kind != kind)
            continue;
        count += traffic->count;
        bytes += traffic->bytes ? (double)traffic->count * traffic->bytes : UNKNOWN;
        add_item(widths, arena_format(&view->arena, traffic->bytes ? "%u × %u B" : "%u × ?", traffic->count,
                                      traffic->bytes));
        if (traffic->vector > 1)
            g_string_append_printf(widths, " (v%u)", traffic->vector);
    }
    if (count == 0)
        return;
    table_add_format(table, space == SPACE_LOCAL ? STYLE_WARNING : STYLE_PLAIN, "%s %s", space_name(space),
                     access_kind_name(kind));
    table_add_number(table, count);
    table_add_number(table, bytes);
    table_add(table, STYLE_PLAIN, widths->str);
}

static void show_traffic(View *view)
{
    g_auto(Table) table = TABLE_WITH("access", ">count", ">bytes", "widths");
    for (Space space = 0; space < (Space)MEMORY_SPACE_COUNT; space++) {
        view->shown[metric_loads(space)] = view->shown[metric_stores(space)] = true;
        for (AccessKind kind = ACCESS_LOAD; kind <= ACCESS_COPY; kind++)
            add_traffic(view, &table, space, kind);
    }
    view_section(view, "Traffic per thread, each instruction counted once", &table);
}

static void show_generic_accesses(View *view)
{
    g_auto(Table) table = TABLE_WITH("points into", ">count", ">first PTX line", "source");
    for (Space space = 0; space < (Space)MEMORY_SPACE_COUNT; space++) {
        const AccessSite *first = NULL;
        size_t count = 0;
        VECTOR_EACH (access, view->function->accesses)
            if (access->space == SPACE_GENERIC && access->resolved_space == space && count++ == 0)
                first = access;
        if (!first)
            continue;
        table_add(&table, STYLE_PLAIN, space == SPACE_GENERIC ? "not known" : space_name(space));
        table_add_number(&table, (double)count);
        table_add_number(&table, first->line);
        table_add(&table, STYLE_PLAIN, first->source ? format_location(&view->arena, first->source) : "-");
    }
    view_section(view, "Generic accesses", &table);
}

void show_tensor(View *view)
{
    g_auto(Table) table = TABLE_WITH("family", "shape", "types", ">count", ">FLOPs", ">loop depth");
    VECTOR_EACH (use, view->function->tensor) {
        table_add_format(&table, STYLE_PLAIN, "%s%s", or_unknown(use->family), use->sparse ? " sparse" : "");
        table_add(&table, STYLE_PLAIN, or_unknown(use->shape));
        table_add_format(&table, STYLE_PLAIN, "%s × %s → %s", or_unknown(use->a), or_unknown(use->b),
                         or_unknown(use->accumulator));
        table_add_number(&table, use->count);
        table_add_number(&table, use->flops);
        table_add_number(&table, use->loop_depth);
    }
    view->shown[METRIC_TENSOR_OPS] = view->shown[METRIC_TENSOR_FLOPS] = true;
    view_section(view, "Tensor cores", &table);
}

static void show_tensor_feed(View *view)
{
    if (!view->function->tensor.count)
        return;
    g_auto(Table) table = METRIC_TABLE;
    view_add_nonzero(view, &table, METRIC_MATRIX_LOADS, NULL);
    view_add_nonzero(view, &table, METRIC_MATRIX_STORES, NULL);
    view_add_nonzero(view, &table, METRIC_TMA_COPIES, NULL);
    view_section(view, "Feeding the tensor cores", &table);
}

static void show_other_metrics(View *view)
{
    g_auto(Table) table = METRIC_TABLE;
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        if (!view->shown[metric])
            view_add_nonzero(view, &table, metric, NULL);
    view_section(view, "Other figures", &table);
}

static void (*const sections[])(View *) = {
    /* clang-format off */
    show_identity,
    show_build,
    show_launch,
    show_registers,
    show_spills,
    show_occupancy,
    show_ptxas_notes,
    show_control,
    show_divergent_branches,
    show_memory,
    show_traffic,
    show_access_costs,
    show_generic_accesses,
    show_tensor,
    show_tensor_feed,
    show_calls,
    show_call_totals,
    show_other_metrics,
    /* clang-format on */
};

void write_detail(Page *page, const Row *row)
{
    View view = {page, row->module, .function = row->function};
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++)
        sections[i](&view);
    arena_free(&view.arena);
}
