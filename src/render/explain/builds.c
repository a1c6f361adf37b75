#include "render/explain/builds.h"

#include "results/figures.h"

enum {
    MOST_LISTED = 16
};

static const Metric compared[] = {METRIC_REGISTERS, METRIC_REGISTERS_ESTIMATED, METRIC_LIVE_PEAK,
                                  METRIC_STACK_BYTES, METRIC_OCCUPANCY};

void builds_add(Builds *builds, Arena *arena, unsigned position, const ModuleResult *module,
                const FunctionResult *function)
{
    Build build = {
        position,
        arena_string(arena, module->source),
        arena_string(arena, module->target),
        arena_string(arena, module->variant),
        {.name = arena_string(arena, function->name), .line = function->line, .linkage = function->linkage}};
    memcpy(build.figures.metrics, function->metrics, sizeof function->metrics);
    VECTOR_PUSH(arena, builds->all, build);
}

void builds_keep_named(Builds *builds, const char *name)
{
    uint32_t kept = 0;
    VECTOR_EACH (build, builds->all)
        if (g_str_equal(build->figures.name, name))
            builds->all.items[kept++] = *build;
    builds->all.count = kept;
}

static void add_row(View *view, Table *table, const Build *build, bool is_shown)
{
    Style style = is_shown ? STYLE_BOLD : STYLE_PLAIN;
    table_add_format(table, style, "%s%u", is_shown ? "▸ " : "", build->position);
    table_add(table, style, build->target ? build->target : "-");
    for (size_t at = 0; at < G_N_ELEMENTS(compared); at++)
        table_add(table, style, format_function_metric(&view->arena, &build->figures, compared[at]));
    table_add(table, style, build->variant ? build->variant : build->source);
}

void show_builds(View *view, const Builds *builds, bool lists_all)
{
    if (builds->all.count < 2)
        return;
    g_auto(Table) table =
        TABLE_WITH(">--pick", "target", ">registers", ">estimate", ">live", ">stack", ">occupancy");
    table_add_column(&table, "build", ALIGN_LEFT, ELIDE_START);
    uint32_t left_out = 0;
    VECTOR_EACH (build, builds->all) {
        if (lists_all || build - builds->all.items < MOST_LISTED || build->position == builds->shown)
            add_row(view, &table, build, build->position == builds->shown);
        else
            left_out++;
    }
    view_section(view, "Its builds", &table);
    if (left_out)
        page_line(view->page, STYLE_DIM, "and %u more; --detail lists them all", left_out);
}

json_t *json_of_builds(const Builds *builds)
{
    json_t *list = json_array();
    VECTOR_EACH (build, builds->all) {
        json_t *object =
            json_pack("{sI sb so so so}", "pick", (json_int_t)build->position, "explained",
                      build->position == builds->shown, "source", json_of_string(build->source), "target",
                      json_of_string(build->target), "variant", json_of_string(build->variant));
        for (size_t at = 0; at < G_N_ELEMENTS(compared); at++)
            json_object_set_new(object, metric_table[compared[at]].name,
                                json_of_number(build->figures.metrics[compared[at]]));
        json_array_append_new(list, object);
    }
    return list;
}
