/* The edges of a picture. Those that join the same two nodes are drawn as one. */
#include "render/graph/picture.h"

enum {
    FEWEST_TALL_ROWS = 6,
};

typedef struct {
    uint32_t from, to; /* nodes */
    uint32_t count;
    EdgeKind kind;
    bool is_back, is_divergent;
} EdgeBundle;

typedef VECTOR(EdgeBundle) EdgeBundles;

static void steer_edge(const Picture *picture, Agedge_t *edge, const EdgeBundle *bundle)
{
    const ListedBlock *block = &picture->listing->blocks.items[picture->nodes.items[bundle->from].block];
    if (bundle->to == bundle->from && block->end - block->begin < FEWEST_TALL_ROWS) {
        /* Left to itself, dot draws the self-loop of a flat block across its text. */
        set_attribute(edge, "tailport", "e");
        set_attribute(edge, "headport", "e");
    } else if (bundle->to != bundle->from && bundle->is_back) {
        /* This keeps a loop's header on top. */
        set_attribute(edge, "constraint", "false");
    } else if (bundle->to == bundle->from + 1 && bundle->kind != EDGE_CASE) {
        /* Falling through runs straight down, so that the picture reads like the text. */
        set_attribute(edge, "weight", "8");
    }
}

static const char *describe_bundle(Arena *arena, const EdgeBundle *bundle)
{
    static const char *const kinds[] = {[EDGE_ALWAYS] = "always",
                                        [EDGE_TAKEN] = "taken",
                                        [EDGE_NOT_TAKEN] = "not taken",
                                        [EDGE_CASE] = "a case of a jump table"};
    return arena_format(
        arena, "%s%s%s",
        bundle->count > 1 ? arena_format(arena, "%u edges", bundle->count) : kinds[bundle->kind],
        bundle->is_back ? ", back to the loop's header" : "", bundle->is_divergent ? ", divergent" : "");
}

static void draw_bundle(Picture *picture, const EdgeBundle *bundle)
{
    const PictureNode *nodes = picture->nodes.items;
    Agedge_t *edge = agedge(picture->graph, nodes[bundle->from].drawn, nodes[bundle->to].drawn, NULL, true);
    steer_edge(picture, edge, bundle);
    set_tooltip(edge, describe_bundle(&picture->arena, bundle));
    style_edge(edge, bundle->kind == EDGE_NOT_TAKEN, bundle->is_back);
    if (bundle->is_divergent) {
        set_attribute(edge, "color", DIVERGENT_INK);
        set_attribute(edge, "dir", "both");
        set_attribute(edge, "arrowtail", "diamond");
    }
}

/* `latest` holds, by target node, the last bundle that goes there. */
static void bundle_edges_of(Picture *picture, uint32_t block, EdgeBundles *bundles, uint32_t *latest)
{
    const ListedBlock *listed = &picture->listing->blocks.items[block];
    uint32_t from = picture->node_of[block];
    VECTOR_EACH (edge, listed->edges) {
        uint32_t to = edge->target == NONE ? NONE : picture->node_of[edge->target];
        if (to == NONE || (to == from && picture->nodes.items[from].region != NONE))
            continue;
        if (latest[to] >= bundles->count || bundles->items[latest[to]].from != from) {
            latest[to] = bundles->count;
            VECTOR_PUSH(&picture->arena, *bundles, (EdgeBundle){from, to, .kind = edge->kind});
        }
        EdgeBundle *bundle = &bundles->items[latest[to]];
        bundle->count++;
        bundle->kind = bundle->kind == edge->kind ? edge->kind : EDGE_ALWAYS;
        bundle->is_back |= edge->is_back;
        bundle->is_divergent |= ends_divergent(listed);
    }
}

void add_edges(Picture *picture)
{
    EdgeBundles bundles = {0};
    uint32_t *latest = ARENA_NONES(&picture->arena, picture->nodes.count);
    for (uint32_t position = 0; position < picture->view->tree.block_count; position++)
        bundle_edges_of(picture, picture->view->tree.order[position], &bundles, latest);
    VECTOR_EACH (bundle, bundles)
        draw_bundle(picture, bundle);
}
