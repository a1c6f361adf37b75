/* The sections on what holds the registers: at the peak, under each setmaxnreg, and by inlined function. */
#include "base/shorten.h"
#include "render/explain/advice.h"
#include "render/explain/story.h"
#include "results/names.h"

enum {
    MOST_GROUPS = 7,
    MOST_REGION_GROUPS = 3,
    MOST_INLINED = 5,
    NAME_WIDTH = 48,
    WIDEST_PTX = 60,
};

static const char *const role_words[ROLE_COUNT] = {
    [ROLE_THROUGH] = "only passes", [ROLE_INVARIANT] = "only read", [ROLE_TEMPORARY] = "temporary",
    [ROLE_OUTSIDE] = "outside",     [ROLE_CARRIED] = "carried",     [ROLE_FIXED] = "-",
    [ROLE_OVERWRITTEN] = "-",
};

static const char *widths_of(Story *story, const HeldGroup *group)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (uint32_t bits = 8; bits <= 128; bits *= 2) {
        uint32_t count = 0;
        VECTOR_EACH (value, group->values)
            count += value->bits <= bits && (value->bits > bits / 2 || bits == 8);
        if (count)
            g_string_append_printf(list, "%s%u×%ub", list->len ? " " : "", count, bits);
    }
    return arena_string(story->arena, list->str);
}

/* Where the first of them is next used, and a mark if others are used elsewhere. */
static const char *next_use_of(Story *story, const HeldGroup *group)
{
    uint32_t use = group->values.items[0].next_use;
    const char *first = place_of(story, use);
    const SourceLocation *source = use == NONE ? NULL : story->explanation->places[use];
    bool is_near = source && group->source && source->file == group->source->file;
    const char *shown = is_near ? arena_format(story->arena, "line %u", source->line) : first;
    VECTOR_EACH (value, group->values)
        if (!g_str_equal(place_of(story, value->next_use), first))
            return arena_format(story->arena, "%s" ELLIPSIS, shown);
    return shown;
}

static const char *code_of(Story *story, const HeldGroup *group)
{
    if (!role_is_kept(group->role))
        return group->role == ROLE_FIXED ? "(free: parameters and literals)"
                                         : "(free: a wgmma overwrites them)";
    const char *line = quote_line(story, group->source);
    if (line || !group->mnemonic)
        return line ? line : ".reg parameters";
    const char *text = story->listing->instructions.items[group->values.items[0].maker].text;
    return elide(story->arena, printable(story->arena, text), WIDEST_PTX, ELIDE_END);
}

static void add_values(Story *story, Table *table, const HeldGroup *group, bool has_loop)
{
    VECTOR_EACH (value, group->values) {
        const ListedInstruction *instructions = story->listing->instructions.items;
        const ListedInstruction *maker = value->maker == NONE ? NULL : &instructions[value->maker];
        table_add(table, STYLE_PLAIN, "");
        table_add_format(table, STYLE_DIM, "  %s .%s", value->name, value->type);
        table_add(table, STYLE_DIM, maker ? arena_format(story->arena, "  PTX line %u", maker->line) : "");
        if (has_loop)
            table_add(table, STYLE_DIM, "");
        table_add(table, STYLE_DIM, place_of(story, value->next_use));
        table_add(
            table, STYLE_DIM,
            elide(story->arena, printable(story->arena, maker ? maker->text : ""), WIDEST_PTX, ELIDE_END));
    }
}

static void add_group(Story *story, Table *table, const HeldGroup *group, bool has_loop)
{
    Style style = role_is_kept(group->role) ? STYLE_PLAIN : STYLE_DIM;
    table_add_format(table, role_is_kept(group->role) ? STYLE_BOLD : STYLE_DIM, "%u", group->registers);
    table_add(table, style, widths_of(story, group));
    table_add(table, style, place_of_group(story, group));
    if (has_loop)
        table_add(table, group->role == ROLE_THROUGH ? STYLE_WARNING : style, role_words[group->role]);
    table_add(table, style, role_is_kept(group->role) ? next_use_of(story, group) : "-");
    table_add(table, style, code_of(story, group));
    if (story->subject->detail)
        add_values(story, table, group, has_loop);
}

static void show_groups(Story *story, const Peak *peak, uint32_t most)
{
    if (!peak->groups.count)
        return;
    bool has_loop = peak->hot_loop != NONE;

    g_auto(Table) table = has_loop ? TABLE_WITH(">regs", "values", "made at", "in loop", "next use", "code")
                                   : TABLE_WITH(">regs", "values", "made at", "next use", "code");
    cut_only_last_column(&table);
    uint32_t count = 0;
    VECTOR_EACH (group, peak->groups)
        count += role_is_kept(group->role);
    uint32_t shown = rows_to_show(story, count, most);
    uint32_t rest = 0;
    for (uint32_t at = 0; at < peak->groups.count; at++) {
        if (at < shown || at >= count)
            add_group(story, &table, &peak->groups.items[at], has_loop);
        else
            rest += peak->groups.items[at].registers;
    }
    page_table(story->page, &table);
    if (rest)
        page_line(story->page, STYLE_DIM, "and %u registers in %u smaller groups; --detail lists every value",
                  rest, count - shown);
}

static const char *loop_remark(Story *story, const Peak *peak)
{
    if (peak->hot_loop == NONE)
        return "";
    return arena_format(story->arena,
                        peak->hot_loop == story->hot_loop ? "; the hot loop is at %s" : "; its loop is at %s",
                        place_of_loop(story, peak->hot_loop));
}

void show_held(Story *story)
{
    const Peak *peak = story->explanation ? &story->explanation->peak : NULL;
    if (!peak || !peak->groups.count)
        return;
    page_heading(story->page, arena_format(story->arena, "Live at the peak%s", loop_remark(story, peak)));
    show_groups(story, peak, MOST_GROUPS);
    if (!has_line_information(story->listing))
        page_line(story->page, STYLE_DIM,
                  "For source lines, build with nvcc -lineinfo or clang -gline-tables-only.");
}

static const char *role_clause(Story *story, const Peak *peak, HeldRole role)
{
    static const char *const verbs[ROLE_COUNT] = {[ROLE_THROUGH] = "only passing through",
                                                  [ROLE_INVARIANT] = "kept to be read in",
                                                  [ROLE_TEMPORARY] = "as temporaries of",
                                                  [ROLE_CARRIED] = "carried round"};
    if (!verbs[role])
        return "";
    return arena_format(story->arena, ", %s the loop at %s", verbs[role],
                        place_of_loop(story, peak->hot_loop));
}

static const char *inlined_name(Story *story, const InlinedCost *cost)
{
    size_t room = story->page->terminal.width ? story->page->terminal.width / 2 : NAME_WIDTH;
    return shorten_name(story->arena, name_demangle(story->arena, cost->name), MIN(room, NAME_WIDTH));
}

/* One that is most of the function and only calls others, as a template kernel's body does, says little. */
static bool is_whole_body(const Story *story, const InlinedCost *cost)
{
    return cost->instructions >= 0.9 * story->listing->instructions.count &&
           cost != &VECTOR_LAST(story->explanation->inlined) && cost[1].held >= 0.5 * cost->held;
}

static const InlinedCost *first_inlined(const Story *story)
{
    VECTOR_EACH (cost, story->explanation->inlined)
        if (!is_whole_body(story, cost))
            return cost;
    return NULL;
}

static bool stands_out(const Peak *peak, uint32_t registers)
{
    return registers > 2 && registers >= 0.2 * peak_kept(peak);
}

void show_verdict(Story *story)
{
    const Peak *peak = story->explanation ? &story->explanation->peak : NULL;
    if (!peak || !peak->groups.count || !peak_kept(peak))
        return;
    const HeldGroup *largest = &peak->groups.items[0];
    const InlinedCost *inlined = first_inlined(story);
    page_break(story->page);
    if (inlined && inlined->held > 1.5 * largest->registers && stands_out(peak, inlined->held))
        page_line(story->page, STYLE_BOLD, "%u of the %u live registers come from %s, first inlined at %s.",
                  inlined->held, peak->live, inlined_name(story, inlined),
                  inlined->call ? short_place(story->arena, inlined->call) : "?");
    else
        page_line(story->page, STYLE_BOLD, "%s%u of the %u live registers come%s from %s%s.",
                  stands_out(peak, largest->registers) ? "" : "No one place stands out: ", largest->registers,
                  peak->live, largest->registers == 1 ? "s" : "", place_of_group(story, largest),
                  role_clause(story, peak, largest->role));
}

static void add_region(Story *story, Table *table, const BudgetRegion *region)
{
    double headroom = region_headroom(story->function, region);
    table_add(table, STYLE_PLAIN,
              region->start == NONE ? "the entry"
                                    : arena_format(story->arena, "PTX line %u",
                                                   story->listing->instructions.items[region->start].line));
    table_add_number(table, region_budget(story->function, region));
    table_add_number(table, peak_kept(&region->peak));
    table_add(table, headroom < 0 ? STYLE_BAD : STYLE_BOLD,
              is_known(headroom) ? arena_format(story->arena, "%.0f", headroom) : "-");
    table_add(table, STYLE_PLAIN, place_of(story, region->peak.instruction));
    const HeldGroup *largest = region->peak.groups.items;
    table_add(table, STYLE_PLAIN,
              peak_kept(&region->peak) ? arena_format(story->arena, "%u from %s", largest->registers,
                                                      place_of_group(story, largest))
                                       : "-");
}

static bool was_shown(const Explanation *explanation, const BudgetRegion *region)
{
    for (const BudgetRegion *earlier = explanation->regions.items; earlier < region; earlier++)
        if (earlier->peak.instruction == region->peak.instruction && earlier->budget <= region->budget)
            return true;
    return region->peak.instruction == explanation->peak.instruction;
}

/* No peak is shown twice, and a region with room to spare needs no more than its row. */
static void show_tight_region(Story *story, const BudgetRegion *region)
{
    const Peak *peak = &region->peak;
    bool is_tight = peak_kept(peak) >= 0.75 * region_budget(story->function, region);
    if (!peak->groups.count || was_shown(story->explanation, region) || !(is_tight || story->subject->detail))
        return;
    page_heading(story->page, arena_format(story->arena, "Live at %s%s", place_of(story, peak->instruction),
                                           loop_remark(story, peak)));
    show_groups(story, peak, MOST_REGION_GROUPS);
}

void show_regions(Story *story)
{
    if (!story->explanation || !story->explanation->regions.count)
        return;
    g_auto(Table) table = TABLE_WITH("from", ">budget", ">needs", ">headroom", "peak at", "largest group");
    cut_only_last_column(&table);
    VECTOR_EACH (region, story->explanation->regions)
        add_region(story, &table, region);
    view_section(&story->view, "Under each setmaxnreg", &table);
    if (story->explanation->regions_left_out)
        page_line(story->page, STYLE_WARNING, "and %u more, which were not analysed",
                  story->explanation->regions_left_out);
    VECTOR_EACH (region, story->explanation->regions)
        show_tight_region(story, region);
}

void show_inlined(Story *story)
{
    if (!story->explanation)
        return;
    g_auto(Table) table = TABLE_WITH(">regs", ">size", ">live", "function", "first inlined at");
    cut_only_last_column(&table);
    uint32_t count = 0;
    uint32_t shown = 0;
    VECTOR_EACH (cost, story->explanation->inlined) {
        count++;
        if (!story->subject->detail && (shown == MOST_INLINED || !cost->held || is_whole_body(story, cost)))
            continue;
        shown++;
        table_add_format(&table, STYLE_BOLD, "%u", cost->held);
        table_add_number(&table, cost->instructions);
        table_add_number(&table, cost->live_peak);
        table_add(&table, STYLE_PLAIN, inlined_name(story, cost));
        table_add(&table, STYLE_PLAIN, cost->call ? short_place(story->arena, cost->call) : "-");
    }
    view_section(&story->view, "Inlined functions, by the registers that they hold at the peak", &table);
    if (shown)
        say_rows_left(story, count, shown);
}
