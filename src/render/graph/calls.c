#include "render/graph/calls.h"

#include "base/interner.h"
#include "render/graph/canvas.h"
#include "results/names.h"

enum {
    WIDEST_NAME = 44, /* in characters */
};

/* No function can have this name. */
#define THROUGH_POINTER "(through a pointer)"

typedef struct {
    const char *name;
    const FunctionResult *function; /* NULL if the module has no body for it */
    uint32_t place;                 /* among those reached; NONE until it is */
} Callee;

typedef struct {
    Arena arena;
    Interner names;
    VECTOR(Callee) callees; /* by name */
    IdVector reached;
    Agraph_t *graph;
    SPAN(Agnode_t *) nodes; /* for the first of those reached */
} CallPicture;

static uint32_t callee_named(CallPicture *picture, const char *name, const FunctionResult *function)
{
    name = name ? name : THROUGH_POINTER;
    uint32_t id = interner_add(&picture->names, &picture->arena, text_of(name));
    if (id == picture->callees.count)
        VECTOR_PUSH(&picture->arena, picture->callees, (Callee){name, function, NONE});
    return id;
}

static void reach(CallPicture *picture, const char *name)
{
    uint32_t id = callee_named(picture, name, NULL);
    if (picture->callees.items[id].place != NONE)
        return;
    picture->callees.items[id].place = picture->reached.count;
    VECTOR_PUSH(&picture->arena, picture->reached, id);
}

static const Callee *callee_at(const CallPicture *picture, uint32_t place)
{
    return &picture->callees.items[picture->reached.items[place]];
}

/* Finishes one root before the next, so that the budget cuts off whole kernels and not every kernel's
   callees. */
static void reach_all(CallPicture *picture, const CallView *view)
{
    VECTOR_EACH (function, view->module->functions)
        if (function->line)
            callee_named(picture, function->name, function);
    uint32_t done = 0;
    VECTOR_EACH (root, view->roots) {
        reach(picture, view->module->functions.items[*root].name);
        for (; done < picture->reached.count; done++)
            if (callee_at(picture, done)->function)
                VECTOR_EACH (call, callee_at(picture, done)->function->calls)
                    reach(picture, call->callee);
    }
}

static void add_figure(Arena *arena, GString *line, const FunctionResult *function, Metric metric,
                       const char *unit)
{
    if (is_known(function->metrics[metric]) && function->metrics[metric] > 0)
        append_listed(line, " · ", "%s %s", format_function_metric(arena, function, metric), unit);
}

static void end_line(GString *table, GString *line)
{
    if (line->len)
        markup_add_line(table, line->str);
    g_string_truncate(line, 0);
}

static void add_figures(Arena *arena, GString *table, const FunctionResult *function)
{
    g_autoptr(GString) line = g_string_new(function->is_entry ? "kernel" : "");
    add_figure(arena, line, function, METRIC_INSTRUCTIONS, "instr.");
    if (function->metrics[METRIC_TOTAL_INSTRUCTIONS] > function->metrics[METRIC_INSTRUCTIONS])
        add_figure(arena, line, function, METRIC_TOTAL_INSTRUCTIONS, "with callees");
    add_figure(arena, line, function, METRIC_LIVE_PEAK, "live");
    end_line(table, line);
    if (is_known(function->metrics[METRIC_REGISTERS]))
        add_figure(arena, line, function, METRIC_REGISTERS, "registers");
    else if (function->is_entry)
        add_figure(arena, line, function, METRIC_REGISTERS_ESTIMATED, "registers");
    add_figure(arena, line, function, METRIC_STACK_BYTES, "B stack");
    add_figure(arena, line, function, METRIC_LOCAL_BYTES, "B local");
    add_figure(arena, line, function, METRIC_SPILL_STORE_BYTES, "B spilled");
    end_line(table, line);
    if (function->damaged)
        markup_add_band(table, 1, FINDING_FILL, FINDING_MARK " its PTX has an error");
}

static void add_node(CallPicture *picture, uint32_t place, const char *short_name, const char *demangled)
{
    Arena *arena = &picture->arena;
    const Callee *callee = callee_at(picture, place);
    Agnode_t *node = picture->nodes.items[place] =
        agnode(picture->graph, arena_format(arena, "f%u", place), true);
    g_autoptr(GString) table = g_string_new(BARE_TABLE " cellpadding=\"2\">\n");
    markup_add_line(table, arena_format(arena, "<b>%s</b>", markup_text(arena, short_name)));
    if (callee->function)
        add_figures(arena, table, callee->function);
    else if (!g_str_equal(callee->name, THROUGH_POINTER))
        markup_add_line(table, markup_colored(arena, FAINT_INK, "no body in this module"));
    uint32_t hidden = 0;
    for (uint32_t at = 0; callee->function && at < callee->function->calls.count; at++) {
        uint32_t id = callee_named(picture, callee->function->calls.items[at].callee, NULL);
        hidden += picture->callees.items[id].place >= picture->nodes.count;
    }
    if (hidden)
        markup_add_band(table, 1, QUOTE_FILL,
                        arena_format(arena, "%s not drawn", format_count(arena, hidden, "callee")));
    bool is_kernel = callee->function && callee->function->is_entry;
    set_label(node, arena_format(arena, "%s</table>", table->str));
    set_tooltip(node, g_str_equal(demangled, callee->name)
                          ? demangled
                          : arena_format(arena, "%s\n%s", demangled, callee->name));
    set_attribute(node, "style",
                  is_kernel          ? "filled"
                  : callee->function ? "filled,rounded"
                                     : "filled,rounded,dashed");
    set_attribute(node, "fillcolor", is_kernel ? "#e0edf7" : "white");
    set_attribute(node, "penwidth", is_kernel ? "2" : "1");
}

static void add_nodes(CallPicture *picture)
{
    uint32_t count = picture->nodes.count;
    const char **demangled = ARENA_ARRAY(&picture->arena, const char *, count);
    for (uint32_t place = 0; place < count; place++)
        demangled[place] = name_demangle(&picture->arena, callee_at(picture, place)->name);
    const char **short_names = arena_copy(&picture->arena, demangled, sizeof *demangled * count);
    shorten_names(&picture->arena, short_names, count, WIDEST_NAME);
    /* In a graph that is drawn from left to right, the node that is made last comes out on top. */
    for (uint32_t place = count; place-- > 0;)
        add_node(picture, place, short_names[place], demangled[place]);
}

static void add_call(CallPicture *picture, uint32_t from, const CallSite *call)
{
    Arena *arena = &picture->arena;
    uint32_t to = picture->callees.items[callee_named(picture, call->callee, NULL)].place;
    if (to >= picture->nodes.count)
        return;
    Agedge_t *edge = agedge(picture->graph, picture->nodes.items[from], picture->nodes.items[to], NULL, true);
    set_tooltip(edge, arena_format(arena, "%s, the first at line %u",
                                   format_count(arena, call->count, "call"), call->line));
    if (call->count > 1)
        set_attribute(edge, "label", arena_format(arena, "×%u", call->count));
    style_edge(edge, !call->callee, call->is_recursive);
}

static const char *caption_of(CallPicture *picture, const CallView *view)
{
    Arena *arena = &picture->arena;
    GString *caption = caption_begin(arena, "Call graph", view->module, 0);
    if (picture->nodes.count < picture->reached.count)
        markup_add_line(caption, arena_format(arena, "Only %u of %u functions are drawn",
                                              picture->nodes.count, picture->reached.count));
    markup_add_line(caption, KEY(INK, "──▶", "calls") KEY(INK, "×2", "from two places")
                                 KEY(INK, "╌╌▷", "through a pointer") KEY(LOOP_INK, "━▶▶", "recursion")
                                     KEY(INK, "~", "estimate"));
    return caption_end(arena, caption);
}

char *calls_dot(const CallView *view, uint32_t *left_out)
{
    CallPicture picture = {.graph = canvas_new("calls")};
    set_attribute(picture.graph, "rankdir", "LR");
    set_attribute(picture.graph, "nodesep", "0.2");
    agattr(picture.graph, AGNODE, "fontname", PROSE_FONT);
    agattr(picture.graph, AGNODE, "margin", "0.08,0.04");
    reach_all(&picture, view);
    picture.nodes.count = MIN(picture.reached.count, view->budget);
    picture.nodes.items = ARENA_ARRAY(&picture.arena, Agnode_t *, picture.nodes.count);
    add_nodes(&picture);
    for (uint32_t place = 0; place < picture.nodes.count; place++)
        if (callee_at(&picture, place)->function)
            VECTOR_EACH (call, callee_at(&picture, place)->function->calls)
                add_call(&picture, place, call);
    set_label(picture.graph, caption_of(&picture, view));
    *left_out = picture.reached.count - picture.nodes.count;
    arena_free(&picture.arena);
    return canvas_finish(picture.graph);
}
