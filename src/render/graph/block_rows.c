/* The rows of a block: its instructions with their live registers, and source lines, findings and changes. */
#include "render/graph/picture.h"

enum {
    LONGEST_WHOLE_BLOCK = 16,
    ROWS_AT_EACH_END = 3,
    MOST_NOTABLE_ROWS = 4, /* of each kind */
    MOST_MARKED_ROWS = 12, /* in focus, or changed */
    ROWS_AROUND_FOCUS = 3,
    MOST_QUOTES = 6,
    WIDEST_QUOTE = 52, /* in characters */
    WIDEST_PLACE = 28,
    LONGEST_BAR = 36, /* in points */
};

#define GAP "&#160;"

typedef struct {
    Arena *arena;
    GString *table;
    const CfgView *view;
    const ListedInstruction *instructions;
    const ListedBlock *block;
    Findings findings;         /* those still to come */
    const BlockChange *change; /* or NULL */
    uint32_t removals_done;
    struct {
        uint32_t instructions, accesses, tensor_ops, findings;
    } hidden; /* since the last row */
    const SourceLocation *last_source;
    VECTOR(const SourceLocation *) quoted;
} BlockRows;

static bool is_added(const BlockRows *rows, uint32_t at)
{
    return rows->change && rows->change->kind == BLOCK_CHANGED && rows->view->changes->is_added[at];
}

static bool is_focused(const BlockRows *rows, uint32_t at)
{
    return rows->view->focused && rows->view->focused[at];
}

/* True for an access to any memory but parameters. */
static bool is_traffic(const ListedInstruction *instruction)
{
    return instruction->access && instruction->access->resolved_space < SPACE_PARAM;
}

/* True for the instructions that the shading is about. */
static bool is_shaded(const CfgView *view, const ListedInstruction *instruction)
{
    return view->color_by == COLOR_BY_MEMORY ? is_traffic(instruction)
                                             : view->color_by == COLOR_BY_TENSOR && instruction->is_tensor_op;
}

static uint32_t busiest_instruction(const BlockRows *rows)
{
    uint32_t busiest = rows->block->begin;
    for (uint32_t at = busiest; at < rows->block->end; at++)
        if (rows->instructions[at].live.units > rows->instructions[busiest].live.units)
            busiest = at;
    return busiest;
}

static void show_findings(const BlockRows *rows, bool *shown)
{
    uint32_t at = rows->block->begin;
    for (uint32_t i = 0; i < MIN(rows->findings.count, MOST_NOTABLE_ROWS); i++) {
        while (at + 1 < rows->block->end && rows->instructions[at].position < rows->findings.items[i].line)
            at++;
        shown[at - rows->block->begin] = true;
    }
}

static void show_marked(const BlockRows *rows, bool *shown)
{
    uint32_t begin = rows->block->begin;
    uint32_t count = rows->block->end - begin;
    for (uint32_t i = 0, marked = 0; i < count && marked < MOST_MARKED_ROWS; i++) {
        if (!is_focused(rows, begin + i) && !is_added(rows, begin + i))
            continue;
        uint32_t around = !marked++ && is_focused(rows, begin + i) ? ROWS_AROUND_FOCUS : 0;
        for (uint32_t near = i - MIN(i, around); near < MIN(count, i + around + 1); near++)
            shown[near] = true;
    }
}

/* A long block keeps its two ends, its own peak and the function's, and a few rows of each notable kind. */
static bool *choose_rows(const BlockRows *rows)
{
    uint32_t begin = rows->block->begin;
    uint32_t count = rows->block->end - begin;
    bool whole = rows->view->all_instructions || count <= LONGEST_WHOLE_BLOCK;
    bool *shown = ARENA_ARRAY(rows->arena, bool, count);
    uint32_t busiest = busiest_instruction(rows);
    unsigned notable = 0;
    for (uint32_t i = 0; i < count; i++) {
        const ListedInstruction *instruction = &rows->instructions[begin + i];
        bool is_notable =
            instruction->is_tensor_op || instruction->is_spill || is_shaded(rows->view, instruction);
        shown[i] = whole || i < ROWS_AT_EACH_END || i >= count - ROWS_AT_EACH_END || begin + i == busiest ||
                   begin + i == rows->view->function->listing->peak_instruction ||
                   (is_notable && notable++ < MOST_NOTABLE_ROWS);
    }
    show_findings(rows, shown);
    show_marked(rows, shown);
    /* Hiding a single row would save nothing. */
    for (uint32_t i = 1; i + 1 < count; i++)
        shown[i] |= shown[i - 1] && shown[i + 1];
    return shown;
}

/* Adds a row with nothing in the margin. */
static void add_aside(BlockRows *rows, const char *fill, const char *markup)
{
    g_string_append_printf(
        rows->table, "<tr><td colspan=\"3\"></td><td align=\"left\" colspan=\"2\"%s>" GAP "%s</td></tr>\n",
        fill ? arena_format(rows->arena, " bgcolor=\"%s\"", fill) : "", markup);
}

/* Returns the text of a source line the first time that the block shows it, and else NULL. */
static const char *take_quote(BlockRows *rows, const SourceLocation *source)
{
    const SourceFinder *finder = &rows->view->sources;
    if (!source->file || !finder->reader || rows->quoted.count == MOST_QUOTES)
        return NULL;
    VECTOR_EACH (quoted, rows->quoted)
        if (location_same_line(*quoted, source))
            return NULL;
    const char *text = source_file_line(rows->arena, source_finder_find(finder, source), source->line);
    if (!text)
        return NULL;
    VECTOR_PUSH(rows->arena, rows->quoted, source);
    return fit_text(rows->arena, text, WIDEST_QUOTE, ELIDE_END);
}

SourceFiles cfg_source_files(Arena *arena, const CfgView *view)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    SourceFiles files = {0};
    VECTOR_EACH (instruction, view->function->listing->instructions) {
        const SourceLocation *source = location_shown(instruction->source);
        if (view->sources.reader && source && source->file && g_hash_table_add(names, (void *)source->file))
            VECTOR_PUSH(arena, files, source_finder_find(&view->sources, source));
    }
    return files;
}

/* If the source line has changed, this quotes it in a row. Where it cannot, it returns the
   line's place as markup. Otherwise it returns "". */
static const char *add_source(BlockRows *rows, const ListedInstruction *instruction)
{
    const SourceLocation *source = location_shown(instruction->source);
    const SourceLocation *last = rows->last_source;
    if (!source || location_same_line(source, last))
        return "";
    rows->last_source = source;
    const char *place = last && g_strcmp0(last->file, source->file) == 0
                            ? arena_format(rows->arena, ":%u", source->line)
                            : printable(rows->arena, format_frame(rows->arena, source));
    place = markup_colored(rows->arena, FAINT_INK, elide(rows->arena, place, WIDEST_PLACE, ELIDE_START));
    const char *quote = take_quote(rows, source);
    if (!quote)
        return place;
    g_string_append_printf(
        rows->table,
        "<tr><td colspan=\"3\"></td><td align=\"left\" bgcolor=\"" QUOTE_FILL "\">" GAP "<i>%s</i></td>"
        "<td align=\"right\" bgcolor=\"" QUOTE_FILL "\">%s</td></tr>\n",
        markup_colored(rows->arena, FAINT_INK, arena_format(rows->arena, "%s ", quote)), place);
    return "";
}

/* The bar's length is its share of the function's peak, so that the bars of different blocks can be
   compared. */
static const char *pressure_bar(const BlockRows *rows, uint32_t live)
{
    uint64_t peak = rows->view->tree.regions.items[0].totals.live_peak;
    if (!live || !rows->block->reachable)
        return "<td></td>";
    return arena_format(rows->arena,
                        "<td fixedsize=\"true\" cellpadding=\"0\" align=\"left\" width=\"%u\" height=\"8\" "
                        "bgcolor=\"%s\"></td>",
                        (unsigned)MAX(1, (uint64_t)live * LONGEST_BAR / peak),
                        live == peak ? LOOP_INK : BAR_FILL);
}

static void add_instruction(BlockRows *rows, uint32_t at)
{
    Arena *arena = rows->arena;
    const ListedInstruction *instruction = &rows->instructions[at];
    bool is_peak = at == rows->view->function->listing->peak_instruction;
    const char *place = add_source(rows, instruction);
    const char *fill = is_focused(rows, at) ? " bgcolor=\"" FOCUS_FILL "\""
                       : is_added(rows, at) ? " bgcolor=\"" CHANGE_FILL "\""
                                            : "";
    const char *mark = is_focused(rows, at) ? FOCUS_MARK " " : is_added(rows, at) ? "+ " : "";
    const char *text =
        instruction_markup(arena, shorten_instruction(arena, instruction->text, rows->view->function->name));
    if (instruction->is_spill)
        text = arena_format(arena, "%s<i>%s</i>", text, markup_colored(arena, DIVERGENT_INK, "spill "));
    if (is_peak || is_shaded(rows->view, instruction))
        text = arena_format(arena, "<b>%s</b>", text);
    const char *live = !has_live_registers(rows->view->function) ? ""
                       : rows->block->reachable ? arena_format(arena, "%u", instruction->live.units)
                                                : "-";
    g_string_append_printf(rows->table,
                           "<tr><td align=\"right\"%s><font color=\"" FAINT_INK "\">%s%s </font></td>"
                           "<td align=\"right\"><font color=\"" LOOP_INK "\">%s%s </font></td>%s"
                           "<td align=\"left\"%s>" GAP "%s</td><td align=\"right\"%s>%s</td></tr>\n",
                           fill, mark, format_position(arena, rows->view->function, instruction->position),
                           is_peak ? PEAK_MARK : "", live, pressure_bar(rows, instruction->live.units), fill,
                           text, fill, place);
}

/* Takes the findings up to a line, and returns their number. If `is_shown`, each of their rules gets a
   badge. */
static uint32_t take_findings(BlockRows *rows, uint32_t line, bool is_shown)
{
    uint32_t taken = 0;
    for (const char *rule = ""; rows->findings.count && rows->findings.items->line <= line; taken++) {
        const Finding *finding = rows->findings.items++;
        rows->findings.count--;
        if (is_shown && !g_str_equal(rule, finding->rule))
            add_aside(
                rows, FINDING_FILL,
                arena_format(rows->arena, FINDING_MARK " %s%s", finding->rule,
                             finding->copies > 1 ? arena_format(rows->arena, " ×%u", finding->copies) : ""));
        rule = finding->rule;
    }
    return taken;
}

static void add_hidden(BlockRows *rows)
{
    if (!rows->hidden.instructions)
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, ELLIPSIS " %u more", rows->hidden.instructions);
    if (rows->hidden.accesses)
        g_string_append_printf(text, " · %u memory", rows->hidden.accesses);
    if (rows->hidden.tensor_ops)
        g_string_append_printf(text, " · %u tensor", rows->hidden.tensor_ops);
    if (rows->hidden.findings)
        g_string_append_printf(text, " · " FINDING_MARK " %u", rows->hidden.findings);
    add_aside(rows, NULL,
              arena_format(rows->arena, "<i>%s</i>", markup_colored(rows->arena, FAINT_INK, text->str)));
    memset(&rows->hidden, 0, sizeof rows->hidden);
}

/* Adds the removed instructions that stood before this one in the old build. */
static void add_removals(BlockRows *rows, uint32_t at)
{
    for (; rows->change && rows->removals_done < rows->change->removed.count; rows->removals_done++) {
        const RemovedInstruction *removal = &rows->change->removed.items[rows->removals_done];
        if (removal->before > at ||
            (rows->removals_done == MOST_MARKED_ROWS && !rows->view->all_instructions))
            return;
        add_hidden(rows);
        const char *text = shorten_instruction(rows->arena, removal->text, rows->view->changes->old->name);
        g_string_append_printf(rows->table,
                               "<tr><td align=\"left\" colspan=\"3\">−</td>"
                               "<td align=\"left\" colspan=\"2\">" GAP "<s>%s</s></td></tr>\n",
                               markup_colored(rows->arena, CHANGE_INK, text));
    }
}

void add_block_rows(Arena *arena, GString *table, const Picture *picture, uint32_t block)
{
    const CfgView *view = picture->view;
    BlockRows rows = {arena,
                      table,
                      view,
                      picture->listing->instructions.items,
                      &picture->listing->blocks.items[block],
                      picture->findings[block],
                      .change = view->changes ? &view->changes->blocks[block] : NULL};
    const bool *shown = choose_rows(&rows);
    for (uint32_t at = rows.block->begin; at < rows.block->end; at++) {
        uint32_t line = at + 1 == rows.block->end ? UINT32_MAX : rows.instructions[at].position;
        add_removals(&rows, at);
        if (shown[at - rows.block->begin]) {
            add_hidden(&rows);
            add_instruction(&rows, at);
            take_findings(&rows, line, true);
        } else {
            rows.hidden.instructions++;
            rows.hidden.accesses += is_traffic(&rows.instructions[at]);
            rows.hidden.tensor_ops += rows.instructions[at].is_tensor_op;
            rows.hidden.findings += take_findings(&rows, line, false);
        }
    }
    add_removals(&rows, rows.block->end);
}
