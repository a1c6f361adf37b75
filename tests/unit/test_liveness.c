/* Liveness on random graphs equals a search of the paths, register by register: a register is live where some
   path from the entry has written it and some path on reads it before an unguarded write. */
#include "model/generate.h"
#include "model/trial.h"
#include "testing.h"

typedef struct {
    LiveCounts *before, *after; /* by step */
} Oracle;

static bool names(StepArgument argument, uint32_t reg)
{
    return (argument.kind == ARGUMENT_REGISTER && argument.value == reg) ||
           (argument.kind == ARGUMENT_VECTOR && argument.value / 4 == reg / 4);
}

static bool names_any(const Step *step, uint32_t begin, uint32_t end, uint32_t reg)
{
    for (uint32_t at = begin; at < end; at++)
        if (names(step->arguments[at], reg))
            return true;
    return false;
}

static bool writes(const Step *step, uint32_t reg)
{
    return names_any(step, 0, step->written_count, reg);
}

static bool reads(const ModelProgram *program, const Step *step, uint32_t reg)
{
    return names(step->guard, reg) || names_any(step, step->written_count, MOST_ARGUMENTS, reg) ||
           (step->operation == DO_RET && !program->is_kernel && reg == WORD_RESULT);
}

static void add_reached(const Trial *trial, bool *set, const IdVector *edges, uint32_t start,
                        const bool *barred)
{
    const bool *reached = set[start] ? set : flow_reach(trial->arena, &trial->flow, edges, start, barred);
    for (uint32_t node = 0; node <= trial->flow.exit; node++)
        set[node] |= reached[node];
}

/* The steps before which some path from the entry has written the register. */
static const bool *find_written(const Trial *trial, uint32_t reg)
{
    const Flow *flow = &trial->flow;
    bool *written = ARENA_ZEROED(trial->arena, bool, flow->exit + 1);
    if (!trial->program.is_kernel && (reg == WORD_PARAMETER || reg == WIDE_PARAMETER))
        return flow->reachable;
    for (uint32_t id = 0; id < flow->exit; id++)
        if (flow->reachable[id] && writes(&trial->program.steps.items[id], reg))
            VECTOR_EACH (next, flow->successors[id])
                add_reached(trial, written, flow->successors, *next, NULL);
    return written;
}

/* The steps before which some path on reads it. */
static const bool *find_needed(const Trial *trial, uint32_t reg)
{
    const Flow *flow = &trial->flow;
    bool *needed = ARENA_ZEROED(trial->arena, bool, flow->exit + 1);
    bool *kills = ARENA_ZEROED(trial->arena, bool, flow->exit + 1);
    for (uint32_t id = 0; id < flow->exit; id++) {
        const Step *step = &trial->program.steps.items[id];
        kills[id] = writes(step, reg) && !step_is_guarded(step) && !reads(&trial->program, step, reg);
    }
    for (uint32_t id = 0; id < flow->exit; id++)
        if (reads(&trial->program, &trial->program.steps.items[id], reg))
            add_reached(trial, needed, flow->predecessors, id, kills);
    return needed;
}

static void count(LiveCounts *counts, uint32_t reg)
{
    uint32_t bits = register_bits(reg);
    counts->units += bits == 1 ? 0 : (bits + 31) / 32;
    counts->predicates += bits == 1;
    counts->narrow += bits == 8 || bits == 16;
    counts->words += bits == 32;
    counts->pairs += bits == 64;
    counts->quads += bits == 128;
}

static bool lists(IdVector steps, uint32_t id)
{
    VECTOR_EACH (step, steps)
        if (*step == id)
            return true;
    return false;
}

static bool covers(const ListedRegister *reg, uint32_t id)
{
    VECTOR_EACH (stretch, reg->live)
        if (stretch->first <= id && id <= stretch->last)
            return true;
    return false;
}

static void check_register(const Trial *trial, uint32_t reg, const bool *written, const bool *needed)
{
    const char *name = register_name(trial->arena, reg);
    ListedRegister found = {0};
    VECTOR_EACH (candidate, trial->result.listing->registers)
        if (g_str_equal(candidate->name, name))
            found = *candidate;
    for (uint32_t id = 0; id < trial->flow.exit; id++) {
        const Step *step = &trial->program.steps.items[id];
        bool is_read = reads(&trial->program, step, reg);
        if (covers(&found, id) != (written[id] && needed[id]))
            trial_fail(trial, id, "the range of %s is wrong here", name);
        if (lists(found.writes, id) != writes(step, reg))
            trial_fail(trial, id, "the writes of %s are wrong here", name);
        if (lists(found.reads, id) != is_read && (written[id] || step->operation != DO_RET))
            trial_fail(trial, id, "the reads of %s are wrong here", name);
    }
}

static void add_register(const Trial *trial, Oracle *oracle, uint32_t reg)
{
    const Flow *flow = &trial->flow;
    const bool *written = find_written(trial, reg);
    const bool *needed = find_needed(trial, reg);
    check_register(trial, reg, written, needed);
    for (uint32_t id = 0; id < flow->exit; id++) {
        bool needed_after = false;
        VECTOR_EACH (next, flow->successors[id])
            needed_after |= needed[*next];
        if (written[id] && needed[id])
            count(&oracle->before[id], reg);
        if (flow->reachable[id] && needed_after &&
            (written[id] || writes(&trial->program.steps.items[id], reg)))
            count(&oracle->after[id], reg);
    }
}

static LiveCounts most(const LiveCounts *counts, uint32_t begin, uint32_t end)
{
    LiveCounts peak = {0};
    for (uint32_t id = begin; id < end; id++) {
        peak.units = MAX(peak.units, counts[id].units);
        peak.predicates = MAX(peak.predicates, counts[id].predicates);
    }
    return peak;
}

static uint32_t first_line_with(const Trial *trial, const LiveCounts *counts, uint32_t units)
{
    for (uint32_t id = 0; id < trial->flow.exit; id++)
        if (trial->flow.reachable[id] && counts[id].units == units)
            return trial->program.steps.items[id].line;
    return 0;
}

static void check_instruction(const Trial *trial, uint32_t id, LiveCounts expected)
{
    LiveCounts live = trial->result.listing->instructions.items[id].live;
    trial_expect(trial, id, "the live registers", live.units, expected.units);
    trial_expect(trial, id, "the live predicates", live.predicates, expected.predicates);
    trial_expect(trial, id, "the narrow registers", live.narrow, expected.narrow);
    trial_expect(trial, id, "the 32-bit registers", live.words, expected.words);
    trial_expect(trial, id, "the 64-bit registers", live.pairs, expected.pairs);
    trial_expect(trial, id, "the 128-bit registers", live.quads, expected.quads);
}

static void check_peaks(const Trial *trial, const Oracle *oracle)
{
    const FunctionResult *result = &trial->result;
    LiveCounts peak = most(oracle->before, 0, trial->flow.exit);
    uint32_t line = first_line_with(trial, oracle->after, peak.units);
    trial_expect(trial, NONE, "live_peak", result->metrics[METRIC_LIVE_PEAK], peak.units);
    trial_expect(trial, NONE, "predicate_peak", result->metrics[METRIC_PREDICATE_PEAK], peak.predicates);
    trial_expect(trial, NONE, "live_peak_line", result->metrics[METRIC_LIVE_PEAK_LINE],
                 line ? line : first_line_with(trial, oracle->before, peak.units));
    for (uint32_t id = 0; id < result->listing->blocks.count; id++) {
        const ListedBlock *block = &result->listing->blocks.items[id];
        trial_expect(trial, block->begin, "the block's peak", result->listing->blocks.items[id].live_peak,
                     most(oracle->before, block->begin, block->end).units);
    }
}

static void check_liveness(Trial *trial, G_GNUC_UNUSED void *context)
{
    uint32_t step_count = trial->flow.exit;
    Oracle oracle = {ARENA_ZEROED(trial->arena, LiveCounts, step_count),
                     ARENA_ZEROED(trial->arena, LiveCounts, step_count)};
    for (uint32_t reg = 0; reg < REGISTER_COUNT; reg++)
        add_register(trial, &oracle, reg);
    for (uint32_t id = 0; id < step_count; id++)
        check_instruction(trial, id, oracle.before[id]);
    check_peaks(trial, &oracle);
}

TEST(liveness_of_any_graph_equals_brute_force)
{
    run_trials(2000, generate_graph, check_liveness, NULL);
}

TEST(liveness_of_nested_code_equals_brute_force)
{
    run_trials(300, generate_runnable, check_liveness, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(liveness_of_any_graph_equals_brute_force),
        cmocka_unit_test(liveness_of_nested_code_equals_brute_force),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
