#include "input/tiles.h"

#include "base/interner.h"

enum {
    MOST_DIMENSIONS = 8,
    MOST_TILES = 8,
};

typedef struct {
    uint32_t sizes[MOST_DIMENSIONS]; /* 0 after the last */
} Tile;

typedef struct {
    Arena arena;
    Interner seen;
    VECTOR(Tile) tiles;
} Tiles;

/* Takes the next "tensor<64x32xf16" or "memdesc<64x32xf16" off the line; zeros if there is none. */
static Tile next_shape(const char **rest)
{
    Tile tile = {0};
    while (!tile.sizes[0] && (*rest = strchr(*rest, '<'))) {
        char *end;
        ++*rest;
        for (size_t at = 0; at < MOST_DIMENSIONS && g_ascii_isdigit(**rest); at++, *rest = end + 1) {
            uint64_t size = g_ascii_strtoull(*rest, &end, 10);
            if (*end != 'x')
                break;
            tile.sizes[at] = (uint32_t)size;
        }
    }
    return tile;
}

static uint32_t rank_of(const Tile *tile, uint32_t least_size)
{
    uint32_t rank = 0;
    for (size_t at = 0; at < MOST_DIMENSIONS; at++)
        rank += tile->sizes[at] >= least_size;
    return rank;
}

static void add_once(Tiles *list, Tile tile)
{
    if (interner_add_copy(&list->seen, &list->arena, BYTES_OF(tile)) == list->tiles.count)
        VECTOR_PUSH(&list->arena, list->tiles, tile);
}

/* A dot's types read "A * B -> D", where A is MxK and D is MxN, after any batch size. */
static void read_line(const char *line, Tiles *dots, Tiles *shapes)
{
    const char *rest = line;
    Tile first = next_shape(&rest);
    Tile last = first;
    for (Tile tile = first; tile.sizes[0]; tile = next_shape(&rest))
        add_once(shapes, last = tile);
    uint32_t rank = rank_of(&last, 1);
    if (strstr(line, "dot") && strstr(line, " * ") && rank >= 2 && rank < MOST_DIMENSIONS) {
        last.sizes[rank] = first.sizes[rank - 1];
        add_once(dots, last);
    }
}

/* True if one of its sizes, other than 1, was not there yet. */
static bool add_sizes(GHashTable *sizes, const Tile *tile)
{
    bool is_new = false;
    for (size_t at = 0; at < MOST_DIMENSIONS; at++)
        is_new |= tile->sizes[at] > 1 && g_hash_table_add(sizes, GUINT_TO_POINTER(tile->sizes[at]));
    return is_new;
}

/* The fullest shapes go first, so that the rows and columns that they are made from are left out. */
static void add_other_shapes(Tiles *listed, const Tiles *shapes)
{
    g_autoptr(GHashTable) sizes = g_hash_table_new(NULL, NULL);
    VECTOR_EACH (dot, listed->tiles)
        add_sizes(sizes, dot);
    for (uint32_t full = MOST_DIMENSIONS; full > 0; full--)
        for (uint32_t rank = MOST_DIMENSIONS; rank >= full; rank--)
            VECTOR_EACH (shape, shapes->tiles)
                if (rank_of(shape, 2) == full && rank_of(shape, 1) == rank && add_sizes(sizes, shape))
                    add_once(listed, *shape);
}

static const char *spell(const Tiles *listed, Arena *arena)
{
    g_autoptr(GString) word = g_string_new(NULL);
    for (uint32_t at = 0; at < MIN(listed->tiles.count, MOST_TILES); at++) {
        const Tile *tile = &listed->tiles.items[at];
        for (uint32_t size = 0; size < rank_of(tile, 1); size++)
            g_string_append_printf(word, "%s%u", size ? "x" : at ? "," : "", tile->sizes[size]);
    }
    return word->len ? arena_string(arena, word->str) : NULL;
}

const char *tiles_of(Text ir, Arena *arena)
{
    Tiles listed = {0};
    Tiles shapes = {0};
    for (size_t at = 0, end; at < ir.length; at = end + 1) {
        end = text_find(ir, at, '\n');
        g_autofree char *line = g_strndup(ir.data + at, end - at);
        /* Lines such as these define locations, whose paths might hold anything, and layouts. */
        if (line[0] != '#')
            read_line(line, &listed, &shapes);
    }
    add_other_shapes(&listed, &shapes);
    const char *word = spell(&listed, arena);
    arena_free(&listed.arena);
    arena_free(&shapes.arena);
    return word;
}
