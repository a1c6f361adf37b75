/* Findings in the form of a compiler's diagnostics, which editors can jump to. The worst comes first. */
#include "input/source_place.h"
#include "render/lint/ranking.h"
#include "results/figures.h"

enum {
    LONGEST_NAME = 80
};

static const Style severity_styles[] = {STYLE_ACCENT, STYLE_WARNING, STYLE_BAD};

static void print_aside(const Terminal *terminal, Arena *arena, const char *text)
{
    terminal_print(terminal, STYLE_DIM, "    %s", printable(arena, text));
    fputc('\n', terminal->stream);
}

/* A line of PTX is worth giving beside the source only where an editor can open it. */
static const char *describe_function(Arena *arena, const LintItem *item)
{
    const ModuleResult *module = item->module;
    const Finding *finding = item->finding;
    const char *function = arena_format(arena, "in %s %s", item->function->is_entry ? "kernel" : "function",
                                        shorten_name(arena, item->function->demangled, LONGEST_NAME));
    if (module->target)
        function = arena_format(arena, "%s (%s)", function, module->target);
    if (!finding_source(item->function, finding))
        return function;
    uint32_t line = module_is_ptx_text(module) ? finding->line : 0;
    return arena_format(arena, "%s of %s", function, format_ptx_place(arena, module, line, finding->column));
}

void print_headline(const Terminal *terminal, Arena *arena, const SourceFinder *sources, const LintItem *item,
                    const char *message)
{
    const Finding *finding = item->finding;
    terminal_print(terminal, STYLE_BOLD, "%s: ",
                   printable(arena, finding_place(arena, sources, item->module, item->function, finding)));
    terminal_print(terminal, severity_styles[finding->severity], "%s: ", severity_name(finding->severity));
    terminal_print(terminal, STYLE_PLAIN, "%s ", printable(arena, message));
    terminal_print(terminal, STYLE_DIM, "[%s]", finding->rule);
    fputc('\n', terminal->stream);
}

static void print_finding(const Terminal *terminal, Arena *arena, const SourceFinder *sources,
                          const LintItem *item)
{
    const Finding *finding = item->finding;
    print_headline(terminal, arena, sources, item, finding->message);
    const SourceLocation *call = location_shown(finding->source);
    if (call && call->file && call != location_own(finding->source))
        print_aside(terminal, arena,
                    arena_format(arena, "inlined at %s", source_place(arena, sources, call)));
    print_aside(terminal, arena, describe_function(arena, item));
    if (finding->is_counted)
        print_aside(terminal, arena,
                    format_executions(arena, finding->executions, item->function->visits.are_exact));
}

static void print_group(const Terminal *terminal, const RankedGroup *group)
{
    static const char *const nouns[SPREAD_COUNT] = {"functions", "targets", "variants"};
    fputs(group->text, terminal->stream);
    if (group->count == 1)
        return;
    g_auto(Arena) arena = {0};
    g_autoptr(GString) spreads = g_string_new(NULL);
    for (Spread spread = 0; spread < SPREAD_COUNT; spread++) {
        guint count = group->seen[spread]->len;
        if (count > 1)
            append_listed(spreads, " and ", "%s%u %s", count == MOST_TOLD_APART ? "at least " : "", count,
                          nouns[spread]);
    }
    print_aside(terminal, &arena,
                arena_format(&arena, "the worst of %zu on this line%s%s", group->count,
                             spreads->len ? ", in " : "", spreads->str));
}

/* Prints the first `most` groups, and empties the ranking. */
static void print_ranking(LintWriter *writer, unsigned most)
{
    Ranking *ranking = writer->ranking;
    ranking_cut(ranking, most);
    for (guint at = 0; at < ranking->groups->len; at++)
        print_group(writer->terminal, ranking->groups->pdata[at]);
    if (ranking->left_out)
        fprintf(writer->terminal->stream, "and %zu more; --detail lists them all\n", ranking->left_out);
    ranking_free(ranking);
    writer->ranking = ranking_new();
}

/* A note that says what was not checked is not about speed, so it is never cold. */
static bool is_cold_note(const Finding *finding)
{
    return finding->severity == SEVERITY_NOTE && rule_find(finding->rule) != RULE_UNCHECKED_INSTRUCTION &&
           (!finding->loop_depth || (finding->is_counted && finding->executions == 0));
}

static void rank(LintWriter *writer, const LintItem *item)
{
    g_auto(Arena) arena = {0};
    const Finding *finding = item->finding;
    SourceFinder sources = {writer->sources, item->module->source};
    /* Invalid instructions differ from one another, whatever line they come from. */
    const SourceLocation *source = finding->column ? NULL : finding_source(item->function, finding);
    const char *key = source ? arena_format(&arena, "%s %u %s", finding->rule, source->line,
                                            source_path(&arena, &sources, source))
                             : NULL;
    RankedGroup *group = ranking_add(writer->ranking, key, item);
    if (!group)
        return;
    size_t length;
    Terminal memory = {open_memory(&group->text, &length), .color = writer->terminal->color};
    print_finding(&memory, &arena, &sources, item);
    close_memory(memory.stream);
}

static void begin(LintWriter *writer)
{
    writer->ranking = ranking_new();
}

static void add(LintWriter *writer, const LintItem *item)
{
    const Finding *finding = item->finding;
    if (finding->is_accepted)
        return;
    if (!writer->detail && is_cold_note(finding))
        writer->cold_notes[rule_find(finding->rule)]++;
    else
        rank(writer, item);
    if (writer->ranking->groups->len < 2 * MOST_RANKED)
        return;
    if (writer->detail)
        print_ranking(writer, UINT_MAX);
    else
        ranking_cut(writer->ranking, MOST_RANKED);
}

static void print_cold_notes(LintWriter *writer)
{
    g_autoptr(GString) rules = g_string_new(NULL);
    size_t count = 0;
    for (Rule rule = 0; rule < RULE_COUNT; rule++) {
        count += writer->cold_notes[rule];
        if (writer->cold_notes[rule])
            append_listed(rules, ", ", "%zu %s", writer->cold_notes[rule], rule_table[rule].name);
    }
    if (count)
        fprintf(writer->terminal->stream, "%s outside loops or never run (%s); --detail lists %s\n",
                format_count(&writer->arena, count, "note"), rules->str, count > 1 ? "them" : "it");
}

static void end(LintWriter *writer)
{
    print_ranking(writer, writer->detail ? UINT_MAX : MOST_RANKED);
    print_cold_notes(writer);
    g_autoptr(GString) counts = g_string_new(lint_count(writer) ? "" : "No findings");
    for (int severity = SEVERITY_ERROR; severity >= SEVERITY_NOTE; severity--)
        if (writer->by_severity[severity])
            append_listed(
                counts, ", ", "%s",
                format_count(&writer->arena, writer->by_severity[severity], severity_name(severity)));
    fprintf(writer->terminal->stream, "%s in %s%s%s\n", counts->str,
            format_count(&writer->arena, writer->functions, "function"),
            lint_has_gap(writer) ? ", but not every rule could be checked" : "", describe_accepted(writer));
}

void print_rules(const Terminal *terminal, RuleSet rules)
{
    enum {
        NAME_WIDTH = 26,
        SEVERITY_WIDTH = 9,
    };
    RULE_EACH (rule, rules) {
        terminal_print(terminal, STYLE_BOLD, "%-*s", NAME_WIDTH, rule->name);
        terminal_print(terminal, severity_styles[rule->severity], "%-*s", SEVERITY_WIDTH,
                       severity_name(rule->severity));
        terminal_wrap(terminal, STYLE_PLAIN, NAME_WIDTH + SEVERITY_WIDTH, rule->summary);
    }
}

const LintFormat lint_text = {begin, add, end, .list_rules = print_rules};
