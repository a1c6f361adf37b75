/* Says what changed in a function's machine code. */
#include "gate/mix.h"
#include "gate/reasons/reasons.h"
#include "results/figures.h"

enum {
    MOST_OPCODES = 4
};

static const char *list_widths(Arena *arena, const uint32_t *counts)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (unsigned width = WIDTH_COUNT; width-- > 0;)
        if (counts[width])
            append_listed(list, ", ", "%u × %u", counts[width], 1u << width);
    return arena_string(arena, list->str);
}

static void explain_widths(ReasonFinder *finder, Flow flow)
{
    const Verdict *verdict = finder->verdict;
    bool may_be_padding = flow_table[flow].memory == MEMORY_SHARED && !has_ptx(verdict->new);
    add_reason(finder, "narrower", "Its %s were %s bytes, and are now %s bytes.%s", flow_table[flow].name,
               list_widths(finder->arena, verdict->before->machine.widths[flow]),
               list_widths(finder->arena, verdict->after->machine.widths[flow]),
               may_be_padding ? " Only PTX can show whether that saves bank conflicts." : "");
}

static void explain_hot_loop(ReasonFinder *finder)
{
    Arena *arena = finder->arena;
    const HotLoop *old = &finder->verdict->old->machine.hot_loop;
    const HotLoop *new = &finder->verdict->new->machine.hot_loop;
    const char *mix = describe_opcode_changes(arena, compare_hot_loops(arena, old, new), MOST_OPCODES);
    if (!new->instructions)
        add_reason(finder, "hot_loop", "It no longer has a loop.");
    else if (!old->instructions)
        add_reason(finder, "hot_loop", "It now has a loop, of %u instructions.", new->instructions);
    else
        add_reason(finder, "hot_loop", "Its hot loop changed: instructions %s%s%s.",
                   format_step(arena, METRIC_SASS_INSTRUCTIONS, old->instructions, new->instructions),
                   *mix ? ", " : "", mix);
}

static void explain_breach(ReasonFinder *finder, const Change *change)
{
    if (change->metric == METRIC_SASS_F64_OPS_IN_LOOPS && finder->verdict->is_called_in_loop)
        add_reason(finder, "callee", "A loop calls it, so all of its code counts as in a loop.");
    if (change->breach == BREACH_NARROWER)
        explain_widths(finder, flow_of_metric(change->metric));
    else if (change->metric == METRIC_SASS_F64_OPS_IN_LOOPS && change->old == 0)
        add_reason(finder, "f64",
                   "A loop now computes in double precision. A literal such as 0.1, or a call such as exp(), "
                   "does that to floats.");
    else if (change->metric == METRIC_SASS_F64_OPS_IN_LOOPS &&
             has_new_conversions_in_loops(finder->verdict->before, finder->verdict->after))
        add_reason(finder, "f64",
                   "A loop now converts between floats and doubles. A literal such as 0.1, or a call such as "
                   "exp(), does that.");
    else if (change->metric == METRIC_SASS_LOCAL_ACCESSES_IN_LOOPS && change->old == 0)
        add_reason(finder, "local_traffic",
                   "A loop now reads or writes local memory: for a spill, an array that is indexed at run "
                   "time, or the arguments of a call.");
}

void explain_machine_code(ReasonFinder *finder)
{
    const Verdict *verdict = finder->verdict;
    bool is_wanted = !has_ptx(finder->new);
    VECTOR_EACH (change, verdict->changes) {
        if (!change->breach || change->metric == METRIC_COUNT || !is_sass_metric(change->metric))
            continue;
        explain_breach(finder, change);
        is_wanted = true;
    }
    if (is_wanted && has_other_hot_loop(verdict))
        explain_hot_loop(finder);
}
