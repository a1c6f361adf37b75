/* The label of a folded region: what it is, its totals, and its pressure in small. Also its tooltip. */
#include "render/graph/markup.h"
#include "render/graph/picture.h"
#include "render/terminal.h"
#include "results/figures.h"

enum {
    SPARK_COLUMNS = 20,
    WIDEST_PLACE = 36, /* in characters */
};

typedef struct {
    Arena *arena;
    const Picture *picture;
    const Region *region;
} Folded;

static const ListedBlock *block_at(const Folded *folded, uint32_t position)
{
    return &folded->picture->listing->blocks.items[folded->picture->view->tree.order[position]];
}

/* Live registers along the region, against the function's peak. */
static const char *sparkline(const Folded *folded)
{
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    uint64_t peak = MAX(1, folded->picture->view->tree.regions.items[0].totals.live_peak);
    uint64_t total = folded->region->totals.instructions;
    uint64_t columns = MIN(total, SPARK_COLUMNS);
    uint32_t most[SPARK_COLUMNS] = {0};
    uint64_t done = 0;
    for (uint32_t position = folded->region->begin; position < folded->region->end; position++)
        for (uint32_t at = block_at(folded, position)->begin; at < block_at(folded, position)->end; at++) {
            uint32_t *column = &most[done++ * columns / total];
            *column = MAX(*column, folded->picture->listing->instructions.items[at].live.units);
        }
    const char *line = "";
    for (uint32_t column = 0; column < columns; column++)
        line = arena_format(folded->arena, "%s%s", line,
                            bars[MIN(most[column], peak) * (G_N_ELEMENTS(bars) - 1) / peak]);
    return line;
}

/* "gemm.cu:40–58": the lines that it has of its first source file. NULL if it has none. */
static const char *source_range(const Folded *folded)
{
    const SourceLocation *first = NULL;
    uint32_t last = 0;
    for (uint32_t position = folded->region->begin; position < folded->region->end; position++)
        for (uint32_t at = block_at(folded, position)->begin; at < block_at(folded, position)->end; at++) {
            const SourceLocation *source =
                location_outermost(folded->picture->listing->instructions.items[at].source);
            if (!source || (first && g_strcmp0(source->file, first->file) != 0))
                continue;
            first = first && first->line <= source->line ? first : source;
            last = MAX(last, source->line);
        }
    if (!first)
        return NULL;
    const char *place = printable(folded->arena, format_location(folded->arena, first));
    return elide(folded->arena,
                 last > first->line ? arena_format(folded->arena, "%s–%u", place, last) : place, WIDEST_PLACE,
                 ELIDE_START);
}

static void add_phrase(GString *line, const char *phrase)
{
    g_string_append_printf(line, "%s%s", line->len ? " · " : "", phrase);
}

static void add_contents(const Folded *folded, GString *table, const char *note)
{
    Arena *arena = folded->arena;
    const RegionTotals *totals = &folded->region->totals;
    g_autoptr(GString) line = g_string_new(NULL);
    uint32_t inner_loops = totals->loops - (folded->region->kind == REGION_LOOP);
    if (inner_loops)
        add_phrase(line, format_count(arena, inner_loops,
                                      folded->region->kind == REGION_LOOP ? "inner loop" : "loop"));
    if (totals->tensor_ops)
        add_phrase(line, arena_format(arena, "%u tensor", totals->tensor_ops));
    if (describe_accesses(arena, totals))
        add_phrase(line, describe_accesses(arena, totals));
    if (note && !strstr(line->str, note))
        add_phrase(line, note);
    if (line->len)
        markup_add_line(table, line->str);
}

static void add_bands(const Folded *folded, GString *table)
{
    Arena *arena = folded->arena;
    const CfgView *view = folded->picture->view;
    const RegionTotals *totals = &folded->region->totals;
    uint32_t changed = 0;
    for (uint32_t position = folded->region->begin; view->changes && position < folded->region->end;
         position++)
        changed += view->changes->blocks[view->tree.order[position]].kind != BLOCK_SAME;
    if (changed)
        markup_add_band(table, 1, CHANGE_INK,
                        arena_format(arena, "<b><font color=\"white\">%s changed or new</font></b>",
                                     format_count(arena, changed, "block")));
    if (totals->findings)
        markup_add_band(
            table, 1, FINDING_FILL,
            arena_format(arena, FINDING_MARK " %s", format_count(arena, totals->findings, "finding")));
    if (totals->divergent_branches)
        markup_add_band(table, 1, DIVERGENT_FILL,
                        markup_colored(arena, DIVERGENT_INK,
                                       arena_format(arena, DIVERGENT_MARK " %u divergent branch%s",
                                                    totals->divergent_branches,
                                                    totals->divergent_branches > 1 ? "es" : "")));
}

const char *region_label(Arena *arena, const Picture *picture, uint32_t index, const char *note)
{
    const RegionTree *tree = &picture->view->tree;
    const Region *region = &tree->regions.items[index];
    const RegionTotals *totals = &region->totals;
    Folded folded = {arena, picture, region};
    const char *source = source_range(&folded);
    bool has_peak = tree->peak_block != NONE && region_holds(tree, index, tree->peak_block);
    g_autoptr(GString) table = g_string_new(BARE_TABLE " cellpadding=\"1\">\n");
    markup_add_line(
        table,
        arena_format(arena, "<b>%s </b><font color=\"" FAINT_INK "\">· r%u · %s</font>", region->title, index,
                     source ? markup_text(arena, source)
                            : arena_format(arena, "lines %u–%u", totals->first_line, totals->last_line)));
    markup_add_line(table, arena_format(arena, "%s · %s", format_count(arena, totals->blocks, "block"),
                                        format_count(arena, totals->instructions, "instruction")));
    add_contents(&folded, table, note);
    markup_add_line(table, arena_format(arena,
                                        "<font face=\"" CODE_FONT "\" point-size=\"10\" color=\"" LOOP_INK
                                        "\">%s %s%u live</font>",
                                        sparkline(&folded), has_peak ? PEAK_MARK : "", totals->live_peak));
    add_bands(&folded, table);
    return arena_format(arena, "%s</table>", table->str);
}

const char *region_tooltip(Arena *arena, const Picture *picture, uint32_t index)
{
    const Region *region = &picture->view->tree.regions.items[index];
    return arena_format(
        arena, "%s: %s within PTX lines %u–%u%s", region->title,
        format_count(arena, region->totals.blocks, "block"), region->totals.first_line,
        region->totals.last_line,
        picture->view->open[index] ? "" : arena_format(arena, "\nOpen it with --expand r%u", index));
}
