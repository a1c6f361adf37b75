/* The explanation as text: the answer first, and then the evidence. */
#include "render/explain/advice.h"
#include "render/explain/story.h"
#include "render/report/detail.h"
#include "render/report/lanes.h"
#include "render/report/resources.h"
#include "results/hot_loop.h"

enum {
    MOST_SPILLS = 6,
    MOST_FINDINGS = 8,
    NOTABLE_GAP = 8,
};

static void show_head(Story *story)
{
    const Builds *builds = &story->subject->builds;
    show_identity(&story->view);
    show_build(&story->view);
    show_launch(&story->view);
    if (builds->all.count > 1)
        page_line(story->page, STYLE_PLAIN, "One of %u builds; --target or --pick takes another",
                  builds->all.count);
    if (!story->listing)
        page_line(story->page, STYLE_WARNING,
                  "There is only machine code, so nothing says which values hold the registers. Build with "
                  "-lineinfo, which keeps the PTX in the cubin, or give the PTX itself.");
}

static const char *measured_remark(Story *story)
{
    const double *metrics = story->function->metrics;
    if (!is_known(metrics[METRIC_REGISTERS]))
        return "ptxas's count; --ptxas or a cubin gives it";
    g_autoptr(GString) remark = g_string_new("what ptxas allocated");
    if (metrics[METRIC_STACK_BYTES] > 0)
        g_string_append_printf(remark, ", with %.0f bytes of stack", metrics[METRIC_STACK_BYTES]);
    return arena_string(story->arena, remark->str);
}

static void show_spill_total(Story *story)
{
    const double *metrics = story->function->metrics;
    if (metrics[METRIC_SPILL_STORE_BYTES] > 0 || metrics[METRIC_SPILL_LOAD_BYTES] > 0)
        page_line(story->page, STYLE_BAD, "It spills: %.0f bytes of stores and %.0f of loads.",
                  metrics[METRIC_SPILL_STORE_BYTES], metrics[METRIC_SPILL_LOAD_BYTES]);
    else if (has_spills(story->function))
        page_line(story->page, STYLE_BAD, "It spills, in %s.",
                  format_count(story->arena, (size_t)metrics[METRIC_SPILL_INSTRUCTIONS], "instruction"));
    else if (warns_of_spills(story->function))
        page_line(story->page, STYLE_WARNING,
                  "By the estimate, it will spill at its limit of %.0f registers; --ptxas would tell.",
                  metrics[METRIC_REGISTER_CAP]);
}

/* The two counts often differ by a quarter, which would otherwise look like a fault. */
static void show_gap(Story *story)
{
    if (!story->explanation)
        return;
    uint32_t live = story->explanation->peak.live;
    uint32_t kept = peak_kept(&story->explanation->peak);
    if (live - kept >= NOTABLE_GAP)
        page_line(story->page, STYLE_DIM, "%u of those live need no register.", live - kept);
    if (story->function->uses_setmaxnreg || has_spills(story->function))
        return;
    double registers = story->function->metrics[METRIC_REGISTERS];
    if (registers - live >= NOTABLE_GAP)
        page_line(story->page, STYLE_DIM, "ptxas uses %.0f more than are live: it %s.", registers - live,
                  story->function->calls.count ? "counts those of the functions that this one calls"
                                               : "issues loads early, and needs some for its own sequences");
    else if (kept - registers >= NOTABLE_GAP)
        page_line(story->page, STYLE_DIM,
                  "ptxas makes do with fewer: it reorders, folds addresses and recomputes.");
}

static const char *estimate_remark(Story *story)
{
    const double *metrics = story->function->metrics;
    if (!is_known(metrics[METRIC_REGISTERS_ESTIMATED]))
        return "an estimate of that, for a kernel with PTX";
    if (metrics[METRIC_REGISTERS_ESTIMATED_LOW] == metrics[METRIC_REGISTERS_ESTIMATED_HIGH])
        return "an estimate of that";
    return arena_format(story->arena, "an estimate of that; 4 times in 5 it is %.0f to %.0f",
                        metrics[METRIC_REGISTERS_ESTIMATED_LOW], metrics[METRIC_REGISTERS_ESTIMATED_HIGH]);
}

static const char *live_remark(Story *story)
{
    uint32_t peak = story->explanation ? story->explanation->peak.instruction : NONE;
    if (peak == NONE)
        return "the most live in the PTX";
    const ListedInstruction *listed = &story->listing->instructions.items[peak];
    return arena_format(story->arena, "the most live in the PTX, at %s%s", place_of(story, peak),
                        listed->source ? arena_format(story->arena, ", PTX line %u", listed->line) : "");
}

static void add_figure(Story *story, Table *table, Metric metric, const char *remark)
{
    table_add(table, STYLE_PLAIN, metric_table[metric].name);
    table_add(table, STYLE_BOLD, format_function_metric(story->arena, story->function, metric));
    table_add(table, is_known(story->function->metrics[metric]) ? STYLE_PLAIN : STYLE_DIM, remark);
}

static void show_figures(Story *story)
{
    g_auto(Table) table = METRIC_TABLE;
    add_figure(story, &table, METRIC_REGISTERS, measured_remark(story));
    add_figure(story, &table, METRIC_REGISTERS_ESTIMATED, estimate_remark(story));
    add_figure(story, &table, METRIC_LIVE_PEAK, live_remark(story));
    view_section(&story->view, "Registers per thread", &table);
    show_spill_total(story);
    show_gap(story);
}

static int compare_spills(const void *left, const void *right)
{
    const SpillSite *a = *(const SpillSite *const *)left;
    const SpillSite *b = *(const SpillSite *const *)right;
    return a->count != b->count ? COMPARE(b->count, a->count) : COMPARE(a, b);
}

static void show_spills(Story *story)
{
    VECTOR(const void *) sites = {0};
    VECTOR_EACH (site, story->function->spills)
        VECTOR_PUSH(story->arena, sites, site);
    VECTOR_SORT(sites, compare_spills);
    uint32_t shown = rows_to_show(story, sites.count, MOST_SPILLS);
    g_auto(Table) table = TABLE_WITH(">instructions", "source", "");
    cut_only_last_column(&table);
    for (uint32_t at = 0; at < shown; at++) {
        const SpillSite *site = sites.items[at];
        const char *line = quote_line(story, location_own(site->source));
        table_add_number(&table, site->count);
        table_add(&table, STYLE_PLAIN, format_location(story->arena, site->source));
        table_add(&table, STYLE_PLAIN, line ? line : "");
    }
    view_section(&story->view, "Spills", &table);
    say_rows_left(story, sites.count, shown);
}

static void show_finding(Story *story, const Finding *finding)
{
    static const Style styles[] = {STYLE_PLAIN, STYLE_WARNING, STYLE_BAD};
    const char *place = finding->source ? short_place(story->arena, location_own(finding->source))
                        : finding->line ? arena_format(story->arena, "PTX line %u", finding->line)
                                        : story->subject->module->source;
    page_line(story->page, styles[finding->severity], "%s: %s: %s [%s]", place,
              severity_name(finding->severity), finding->message, finding->rule);
}

static void show_findings(Story *story)
{
    const Findings *findings = &story->function->findings;
    uint32_t room = rows_to_show(story, findings->count, MOST_FINDINGS);
    uint32_t shown = 0;
    if (findings->count)
        page_heading(story->page, "Findings");
    for (int severity = SEVERITY_ERROR; severity >= SEVERITY_NOTE; severity--)
        VECTOR_EACH (finding, *findings)
            if ((int)finding->severity == severity && shown < room) {
                show_finding(story, finding);
                shown++;
            }
    say_rows_left(story, findings->count, shown);
}

static void show_explanation(Story *story)
{
    View *view = &story->view;
    show_verdict(story);
    show_figures(story);
    show_chart(story);
    show_held(story);
    show_caveats(story);
    show_regions(story);
    show_caveats(story);
    show_changes(story);
    show_spills(story);
    show_caveats(story);
    show_inlined(story);
    show_occupancy(view);
    show_builds(view, &story->subject->builds, story->subject->detail);
    show_loops(story);
    show_divergent_branches(view);
    show_access_costs(view);
    show_tensor(view);
    show_calls(view);
    show_ptxas_notes(view);
    show_findings(story);
}

void explain_text(const Subject *subject, const Terminal *terminal)
{
    const FunctionResult *function = subject->function;
    Page page = {.terminal = *terminal};
    g_autoptr(GHashTable) files = g_hash_table_new(NULL, NULL);
    Story story = {{&page, subject->module, .function = function},
                   subject,
                   function,
                   function->listing,
                   function->explanation,
                   &page,
                   &story.view.arena,
                   function->listing ? hottest_loop(function->listing) : NONE,
                   .files = files};
    show_head(&story);
    if (subject->annotate && function->listing) {
        show_figures(&story);
        show_annotation(&story);
    } else {
        show_explanation(&story);
    }
    arena_free(story.arena);
}
