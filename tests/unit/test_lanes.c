/* Runs random index programs on a model warp, and holds every figure and every "uniform" to what happens. */
#include "model/generate.h"
#include "model/trial.h"
#include "model/warp.h"
#include "testing.h"

enum {
    TRIALS = 4000,
    LAUNCHES = 3,
    MOST_STEPS = 1000,
    SECTOR_BYTES = 32,
};

typedef struct {
    const Trial *trial;
    bool is_closed;
    LaneMask lanes;   /* that the warp has */
    bool models_warp; /* the figures are about this run */
    uint64_t accesses, figures, costly_figures;
    uint64_t branches, uniform_branches, split_branches;
} Watch;

/* Byte by byte: how many distinct units the lanes touch among those whose number is `bank` modulo `banks`. */
static uint32_t count_units(const Event *event, LaneMask lanes, uint64_t shift, uint32_t unit, uint32_t banks,
                            uint32_t bank)
{
    uint64_t seen[WARP_SIZE * 16];
    uint32_t count = 0;
    LANE_EACH (lane, lanes) {
        for (uint32_t byte = 0; byte < event->bytes; byte++) {
            uint64_t number = (event->addresses[lane] + shift + byte) / unit;
            bool is_new = number % banks == bank;
            for (uint32_t at = count; is_new && at-- > 0;)
                is_new = seen[at] != number;
            if (is_new)
                seen[count++] = number;
        }
    }
    return count;
}

static bool pairs_up(const Event *event, uint32_t bit)
{
    LANE_EACH (lane, event->executing)
        if (event->executing >> (lane ^ bit) & 1 && event->addresses[lane] != event->addresses[lane ^ bit])
            return false;
    return true;
}

/* Sectors or ways, and the sectors or wavefronts that are wasted. */
typedef struct {
    uint32_t figure, waste;
} Cost;

static Cost true_shared_cost(const Step *step, const Event *event, uint64_t shift)
{
    LaneMask lanes = event->executing & (step->operation == DO_STORE_MATRICES_2 ? 0xFFFF : ~0U);
    uint32_t phase = event->bytes <= 4 ? 32 : event->bytes == 8 ? 16 : 8;
    if ((step->operation == DO_LOAD_SHARED_8 || step->operation == DO_LOAD_SHARED_16) &&
        (pairs_up(event, 1) || pairs_up(event, 2)))
        phase *= 2;
    Cost cost = {0};
    for (uint32_t first = 0; first < WARP_SIZE; first += phase) {
        uint32_t ways = 1;
        for (uint32_t bank = 0; bank < 32; bank++) {
            uint32_t words = count_units(event, lanes & (LaneMask)(((UINT64_C(1) << phase) - 1) << first),
                                         shift, 4, 32, bank);
            ways = MAX(ways, words);
        }
        cost = (Cost){MAX(cost.figure, ways), cost.waste + ways - 1};
    }
    return cost;
}

static Cost true_cost(const Step *step, const Event *event, uint64_t shift)
{
    if (event->spaces[0] != SPACE_GLOBAL)
        return true_shared_cost(step, event, shift);
    uint32_t sectors = count_units(event, event->executing, shift, SECTOR_BYTES, 1, 0);
    uint32_t needed = (count_units(event, event->executing, 0, 1, 1, 0) + SECTOR_BYTES - 1) / SECTOR_BYTES;
    return (Cost){sectors, sectors >= 2 * needed && sectors >= needed + 2 ? sectors - needed : 0};
}

/* Within a row, the lanes lie as far apart as they did in this run. */
static void check_pattern(const Trial *trial, const Event *event)
{
    const Listing *listing = trial->result.listing;
    const ListedInstruction *listed = &listing->instructions.items[event->step];
    uint32_t id = event->spaces[0] == SPACE_GLOBAL ? listed->global_pattern : listed->shared_pattern;
    assert_int_not_equal(id, NONE);
    const LanePattern *pattern = &listing->patterns.items[id];
    LANE_EACH (lane, pattern->swizzles ? 0 : pattern->lanes)
        trial_expect(trial, event->step, "a lane's offset",
                     (int32_t)(pattern->offsets[lane] - pattern->offsets[pattern->rows[lane]]),
                     (int32_t)(event->addresses[lane] - event->addresses[pattern->rows[lane]]));
}

/* The model takes the address's unknown part as 0, and in this run it was something else. So the figure must
   be the true one for the same addresses moved by less than a sector, or a word; and where that part was 0,
   as they stand. */
static void check_figure(Watch *watch, const Event *event)
{
    const Trial *trial = watch->trial;
    const Step *step = &trial->program.steps.items[event->step];
    const AccessSite *site = trial->result.listing->instructions.items[event->step].access;
    bool is_global = event->spaces[0] == SPACE_GLOBAL;
    uint32_t figure = is_global ? site->sectors : site->conflict_ways;
    watch->accesses++;
    /* Only ptxas can say what it merges: see bench/merging.py. */
    if (!figure || site->merged_bytes)
        return;
    watch->figures++;
    check_pattern(trial, event);
    watch->costly_figures += site->is_conflicting || site->is_uncoalesced;
    trial_expect(trial, event->step, "the request's bytes",
                 is_global ? site->global_request_bytes : site->shared_request_bytes, event->bytes);
    uint32_t waste = is_global ? site->wasted_sectors : site->wasted_wavefronts;
    uint32_t shifts = watch->is_closed ? 1 : is_global ? SECTOR_BYTES : 4;
    for (uint32_t shift = 0; shift < shifts; shift += event->bytes) {
        Cost cost = true_cost(step, event, shift);
        if (cost.figure == figure && cost.waste == waste)
            return;
    }
    Cost cost = true_cost(step, event, 0);
    trial_expect(trial, event->step, is_global ? "sectors" : "conflict_ways", figure, cost.figure);
    trial_expect(trial, event->step, "the waste", waste, cost.waste);
}

/* The model takes it that an index which is widened, shifted down or divided has not overflowed. */
static bool overflows(const Step *step, const Event *event)
{
    static const StepKind sensitive[] = {
        DO_SHR,   DO_SHR_SIGNED,   DO_DIV,      DO_DIV_SIGNED, DO_REM_SIGNED,      DO_BFE,   DO_BFE_SIGNED,
        DO_WIDEN, DO_WIDEN_SIGNED, DO_MUL_WIDE, DO_POINT_ON,   DO_POINT_ON_SIGNED, DO_SHR_64};
    uint64_t any = 0;
    LANE_EACH (lane, event->executing)
        any |= event->first_operands[lane];
    for (size_t at = 0; at < G_N_ELEMENTS(sensitive); at++)
        if (step->operation == sensitive[at])
            return any >> 30;
    return false;
}

/* That gives any number, so there is an unknown part after all. The model warp gives all ones. */
static bool may_divide_by_zero(const Step *step, const Event *event)
{
    bool any = false;
    LANE_EACH (lane, event->executing)
        any |= (uint32_t)event->results[lane] == UINT32_MAX;
    return any && (step->operation == DO_DIV || step->operation == DO_REM ||
                   step->operation == DO_DIV_SIGNED || step->operation == DO_REM_SIGNED);
}

static void observe(const Machine *machine, const Event *event, void *context)
{
    Watch *watch = context;
    const Step *step = &watch->trial->program.steps.items[event->step];
    trial_check_uniform(watch->trial, machine, event);
    watch->models_warp &= watch->is_closed ? !may_divide_by_zero(step, event) : !overflows(step, event);
    if (event->is_access && watch->models_warp && event->executing == watch->lanes)
        check_figure(watch, event);
    if (step_is_branch(step)) {
        watch->branches++;
        watch->uniform_branches += !watch->trial->result.listing->instructions.items[event->step].divergent;
        watch->split_branches += event->split;
    }
}

static void run_warps(Trial *trial, void *context)
{
    Watch *watch = context;
    const ModelProgram *program = &trial->program;
    WarpRun run = {program, &trial->flow, MEET_AT_POST_DOMINATOR, 0, MOST_STEPS, observe, watch};
    watch->trial = trial;
    watch->lanes = (LaneMask)((UINT64_C(1) << MIN(block_threads(program->block), WARP_SIZE)) - 1);
    for (uint32_t launch = 0; launch < 2 * LAUNCHES; launch++) {
        bool is_first = launch < (watch->is_closed ? 1 : LAUNCHES);
        run.warp = is_first ? 0 : g_rand_int(trial->random) % warp_count(program);
        watch->models_warp = is_first && (program->hint != SHAPE_HIDDEN || program->block.x >= WARP_SIZE);
        warp_run(trial->arena, &run, trial->random);
    }
}

static void check_programs(ProgramGenerator *generate, Watch watch, unsigned least_percent)
{
    run_trials(TRIALS, generate, run_warps, &watch);
    print_message("of %.0f accesses, %.0f%% had a figure; of %.0f branches, %.0f%% were called uniform and "
                  "%.0f%% split\n",
                  (double)watch.accesses, 100.0 * watch.figures / watch.accesses, (double)watch.branches,
                  100.0 * watch.uniform_branches / watch.branches,
                  100.0 * watch.split_branches / watch.branches);
    assert_true(watch.figures > watch.accesses * least_percent / 100);
    assert_true(watch.costly_figures > watch.figures / 10);
    assert_true(watch.uniform_branches > watch.branches / 3);
    assert_true(watch.split_branches > watch.branches / 20);
}

TEST(figures_of_thread_ids_and_constants_are_exact)
{
    check_programs(generate_closed_indices, (Watch){.is_closed = true}, 95);
}

TEST(figures_and_uniform_hold_whatever_the_launch)
{
    check_programs(generate_indices, (Watch){0}, 75);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(figures_of_thread_ids_and_constants_are_exact),
        cmocka_unit_test(figures_and_uniform_hold_whatever_the_launch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
