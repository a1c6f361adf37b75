#include "render/graph/canvas.h"

#include "render/terminal.h"

enum {
    MOST_EDGES_LAID_OUT_WELL = 300,
    MOST_CURVED_EDGES = 1000,
};

/* cgraph orders subgraphs by id, and uses the address of a name as its id, so the order would vary between
   runs. A loop's cluster gets an id made from its number instead. The id is odd, since cgraph frees even ids
   as strings. */
static long map_id(void *state, int kind, char *name, IDTYPE *id, int creates)
{
    if (kind != AGRAPH || !name || !g_str_has_prefix(name, LOOP_CLUSTER))
        return AgIdDisc.map(state, kind, name, id, creates);
    *id = 2 * (IDTYPE)strtoul(name + strlen(LOOP_CLUSTER), NULL, 10) + 1;
    return true;
}

/* A thread draws one graph at a time. */
static _Thread_local Agraph_t *drawn;

/* The name must be one of the graph's own strings: cgraph reads a header that lies before those. */
static char *print_id(void *state, int kind, IDTYPE id)
{
    if (kind != AGRAPH || id % 2 == 0)
        return AgIdDisc.print(state, kind, id);
    g_autofree char *name = g_strdup_printf(LOOP_CLUSTER "%u", (unsigned)(id / 2));
    return agstrdup(drawn, name);
}

static Agdisc_t *discipline(void)
{
    static _Thread_local Agiddisc_t ids;
    static _Thread_local Agdisc_t whole;
    ids = AgIdDisc;
    ids.map = map_id;
    ids.print = print_id;
    whole = AgDefaultDisc;
    whole.id = &ids;
    return &whole;
}

Agraph_t *canvas_new(const char *name)
{
    Agraph_t *graph = drawn = agopen((char *)name, Agdirected, discipline());
    static const struct {
        int kind;
        const char *name, *value;
    } defaults[] = {
        {AGRAPH, "fontname", PROSE_FONT}, {AGRAPH, "fontsize", "11"},       {AGRAPH, "fontcolor", INK},
        {AGRAPH, "labelloc", "t"},        {AGRAPH, "labeljust", "l"},       {AGRAPH, "ranksep", "0.4"},
        {AGRAPH, "nodesep", "0.35"},      {AGRAPH, "pad", "0.2"},           {AGRAPH, "newrank", "true"},
        {AGNODE, "shape", "box"},         {AGNODE, "style", "filled"},      {AGNODE, "margin", "0.06,0.05"},
        {AGNODE, "color", FAINT_INK},     {AGNODE, "fontname", CODE_FONT},  {AGNODE, "fontsize", "10"},
        {AGNODE, "fontcolor", INK},       {AGEDGE, "color", INK},           {AGEDGE, "arrowsize", "0.8"},
        {AGEDGE, "penwidth", "1.1"},      {AGEDGE, "fontname", PROSE_FONT}, {AGEDGE, "fontsize", "10"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++)
        agattr(graph, defaults[i].kind, (char *)defaults[i].name, (char *)defaults[i].value);
    return graph;
}

/* Untangling, placing and routing all take more than linear time, so a large graph gets less of each. */
static void limit_effort(Agraph_t *graph)
{
    int edges = agnedges(graph);
    if (edges > MOST_EDGES_LAID_OUT_WELL) {
        set_attribute(graph, "mclimit", "0.2");
        set_attribute(graph, "nslimit", "2");
    }
    if (edges > MOST_CURVED_EDGES)
        set_attribute(graph, "splines", "line");
}

char *canvas_finish(Agraph_t *graph)
{
    limit_effort(graph);
    char *dot = NULL;
    size_t length;
    FILE *stream = open_memory(&dot, &length);
    agwrite(graph, stream);
    close_memory(stream);
    agclose(graph);
    drawn = NULL;
    return dot;
}

/* cgraph copies strings, but its older releases do not declare them const. */
void set_attribute(void *object, const char *name, const char *value)
{
    agsafeset(object, (char *)name, (char *)value, "");
}

void set_label(void *object, const char *markup)
{
    set_attribute(object, "label", agstrdup_html(agraphof(object), (char *)markup));
}

/* Graphviz decodes a tooltip's entities once, and its backslashes twice. */
void set_tooltip(void *object, const char *text)
{
    g_auto(Arena) arena = {0};
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autoptr(GString) tooltip = g_string_new(NULL);
    for (char **line = lines; *line; line++)
        g_string_append_printf(tooltip, "%s%s", line == lines ? "" : "&#10;", markup_text(&arena, *line));
    g_string_replace(tooltip, "\\", "\\\\", 0);
    set_attribute(object, "tooltip", tooltip->str);
}

void style_edge(Agedge_t *edge, bool is_dashed, bool closes_cycle)
{
    if (is_dashed) {
        set_attribute(edge, "style", "dashed");
        set_attribute(edge, "arrowhead", "empty");
    }
    if (closes_cycle) {
        set_attribute(edge, "color", LOOP_INK);
        set_attribute(edge, "penwidth", "2");
        set_attribute(edge, "arrowhead", is_dashed ? "emptyempty" : "normalnormal");
    }
}
