/* Says where a regression lies: in which callees, and at which source lines. */
#include "base/shorten.h"
#include "gate/reasons/reasons.h"
#include "gate/verdict/verdict.h"
#include "results/names.h"

enum {
    QUOTE_WIDTH = 90,
    MOST_CULPRITS = 5,
    MOST_CALLEES = 64, /* that are followed */
};

typedef VECTOR(const Verdict *) Callees;

static void add_callees(const Inquiry *inquiry, const Record *caller, Callees *callees)
{
    VECTOR_EACH (call, caller->body.callees) {
        const Verdict *callee =
            callees->count < MOST_CALLEES ? find_callee(inquiry->comparison, caller, call->name) : NULL;
        VECTOR_EACH (seen, *callees)
            callee = *seen == callee ? NULL : callee;
        if (callee && callee->new != inquiry->new)
            VECTOR_PUSH(inquiry->arena, *callees, callee);
    }
}

static Metric grown_metric(const Verdict *callee)
{
    static const Metric costs[] = {METRIC_REGISTERS, METRIC_STACK_BYTES, METRIC_LIVE_PEAK, METRIC_LOCAL_BYTES,
                                   METRIC_FRAME_BYTES};
    for (size_t at = 0; callee->old && at < G_N_ELEMENTS(costs); at++)
        if (grew(callee->old, callee->new, costs[at]))
            return costs[at];
    return METRIC_COUNT;
}

void blame_lines_of(Inquiry *inquiry, const Record *old, const Record *new)
{
    if (has_lines(old) && has_lines(new))
        find_culprits(inquiry->arena, old, new, &inquiry->culprits);
}

static void blame_callee(Inquiry *inquiry, const Verdict *callee)
{
    uint32_t first = inquiry->culprits.count;
    if (callee->old)
        blame_lines_of(inquiry, callee->old, callee->new);
    else
        find_costliest(inquiry->arena, callee->new, &inquiry->culprits);
    for (uint32_t at = first; at < inquiry->culprits.count; at++) {
        Culprit *culprit = &inquiry->culprits.items[at];
        culprit->text =
            arena_format(inquiry->arena, "(in %s) %s", label_of(inquiry->arena, callee->new), culprit->text);
    }
}

/* A caller is given as many registers as the neediest function that it can reach. */
bool explain_callees(Inquiry *inquiry)
{
    Callees callees = {0};
    unsigned grown = 0;
    add_callees(inquiry, inquiry->new, &callees);
    for (uint32_t at = 0; at < callees.count; at++) {
        const Verdict *callee = callees.items[at];
        Metric metric = grown_metric(callee);
        add_callees(inquiry, callee->new, &callees);
        if (metric != METRIC_COUNT || !callee->old)
            blame_callee(inquiry, callee);
        if (metric != METRIC_COUNT && grown++ < MOST_NAMED)
            GIVE(inquiry, "callee", "Its callee %s grew: %s %s.", label_of(inquiry->arena, callee->new),
                 metric_table[metric].name, step_of(inquiry->arena, callee->old, callee->new, metric));
    }
    return grown;
}

void explain_calls(Inquiry *inquiry)
{
    unsigned named = 0;
    VECTOR_EACH (call, inquiry->new->body.callees) {
        const Verdict *callee = find_callee(inquiry->comparison, inquiry->new, call->name);
        const char *old_name = callee && callee->old ? callee->old->name : call->name;
        if (named_counts_find(inquiry->old->body.callees, old_name) || named++ >= MOST_NAMED)
            continue;
        if (strcmp(call->name, INDIRECT_CALLEE) == 0)
            GIVE(inquiry, "call", "There is a new call through a pointer.");
        else
            GIVE(inquiry, "call", "There is a new call to %s.",
                 shorten_name(inquiry->arena, name_demangle(inquiry->arena, call->name), LABEL_WIDTH));
    }
}

/* What is doubtful about a file is said once, in a note. */
static void quote_line(Inquiry *inquiry, Reason *reason)
{
    Arena *arena = inquiry->arena;
    const ProfileLine *line = reason->line;
    const SourceFile *file =
        source_reader_find(inquiry->sources, inquiry->new->source, &(SourceLocation){.file = line->path});
    const char *text = source_file_line(arena, file, line->line);
    const char *caveat = source_file_caveat(arena, file);
    if (text && *text)
        reason->excerpt = elide(arena, printable(arena, text), QUOTE_WIDTH, ELIDE_END);
    if (text && !g_path_is_absolute(file->path))
        reason->place = arena_format(arena, "%s:%u", file->path, line->line);
    if (caveat && g_hash_table_add(inquiry->caveats_given, (SourceFile *)file))
        VECTOR_PUSH(arena, inquiry->comparison->notes, caveat);
}

static Reason reason_of_culprit(Inquiry *inquiry, const Culprit *culprit)
{
    Arena *arena = inquiry->arena;
    const ProfileLine *line = culprit->line;
    Reason reason = {"line", line->name, culprit->text, .line = line};
    if (line->line)
        reason.place = arena_format(arena, "%s:%u", line->name, line->line);
    if (inquiry->sources && line->path && line->line)
        quote_line(inquiry, &reason);
    if (line->context)
        reason.text = arena_format(arena, "(%s %s) %s", line->line ? "inlined at" : "inlined from",
                                   line->context, culprit->text);
    return reason;
}

void explain_lines(Inquiry *inquiry, uint32_t position)
{
    Reasons *reasons = &inquiry->verdict->reasons;
    const Culprit *culprits = inquiry->culprits.items;
    if (!culprits)
        return;
    sort_culprits(&inquiry->culprits);
    for (uint32_t at = 0; at < MIN(inquiry->culprits.count, MOST_CULPRITS); at++, position++) {
        /* A register that moved from one line to another is noise beside a real cause. */
        if (at && culprits[at].score < fmin(culprits[0].score / 8, 4))
            break;
        VECTOR_PUSH(inquiry->arena, *reasons, (Reason){0});
        memmove(reasons->items + position + 1, reasons->items + position,
                (reasons->count - position - 1) * sizeof(Reason));
        reasons->items[position] = reason_of_culprit(inquiry, &culprits[at]);
    }
}

void explain_missing_lines(Inquiry *inquiry)
{
    const Record *new = inquiry->new;
    if (has_lines(new) && inquiry->old && !has_lines(inquiry->old))
        GIVE(inquiry, "no_line_information",
             "The baseline has no line information, so these are the costliest lines, changed or not; update "
             "it.");
    else if (has_profile(new) && !has_lines(new))
        GIVE(inquiry, "no_line_information",
             "To see which source lines are the cause, build with -lineinfo (clang: -gline-tables-only), and "
             "update the baseline.");
}
