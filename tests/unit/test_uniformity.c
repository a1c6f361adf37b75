/* Runs random programs on a model warp, and holds the analyses to what happens: nothing that they call
   uniform differs between threads that are together, and a pointer points where they say that it must. */
#include "model/generate.h"
#include "model/trial.h"
#include "model/warp.h"
#include "testing.h"

enum {
    TRIALS = 2500,
    RUNS_PER_TRIAL = 2,
    MOST_STEPS = 1000,
};

typedef struct {
    Reconvergence reconvergence;
    const Trial *trial;
    LaneMask entered;
    /* So that a test which has stopped trying anything hard does not pass. */
    uint64_t runs, finished_runs, branches, uniform_branches, split_branches;
    uint64_t generic_accesses, resolved_accesses;
} Watch;

static void check_space(Watch *watch, const AccessSite *site, const Event *event)
{
    watch->generic_accesses += site->space == SPACE_GENERIC;
    if (site->resolved_space == SPACE_GENERIC)
        return;
    watch->resolved_accesses += site->space == SPACE_GENERIC;
    LANE_EACH (lane, event->executing)
        trial_expect(watch->trial, event->step, "the resolved space", site->resolved_space,
                     event->spaces[lane]);
}

static void observe(const Machine *machine, const Event *event, void *context)
{
    Watch *watch = context;
    const Trial *trial = watch->trial;
    const ListedInstruction *listed = &trial->result.listing->instructions.items[event->step];
    watch->entered |= event->together;
    trial_check_uniform(trial, machine, event);
    if (event->together != watch->entered &&
        !trial->result.listing->blocks.items[trial->flow.blocks[event->step]].divergent)
        trial_fail(trial, event->step, "called convergent, but only lanes %08x are here", event->together);
    if (event->is_access)
        check_space(watch, listed->access, event);
    if (step_is_branch(&trial->program.steps.items[event->step])) {
        watch->branches++;
        watch->uniform_branches += !listed->divergent;
        watch->split_branches += event->split;
    }
}

static void run_warps(Trial *trial, void *context)
{
    Watch *watch = context;
    WarpRun run = {&trial->program, &trial->flow, watch->reconvergence, 0, MOST_STEPS, observe, watch};
    watch->trial = trial;
    for (int left = RUNS_PER_TRIAL; left > 0; left--) {
        run.warp = g_rand_int(trial->random) % warp_count(&trial->program);
        watch->entered = 0;
        watch->runs++;
        watch->finished_runs += warp_run(trial->arena, &run, trial->random);
    }
}

static void check_under(Reconvergence reconvergence)
{
    Watch watch = {.reconvergence = reconvergence};
    run_trials(TRIALS, generate_runnable, run_warps, &watch);
    print_message("of %.0f branches run, %.0f%% were called uniform and %.0f%% split; %.0f%% of runs ended\n",
                  (double)watch.branches, 100.0 * watch.uniform_branches / watch.branches,
                  100.0 * watch.split_branches / watch.branches, 100.0 * watch.finished_runs / watch.runs);
    assert_true(watch.uniform_branches > watch.branches / 3);
    assert_true(watch.split_branches > watch.branches / 100);
    assert_true(watch.finished_runs > watch.runs / 2);
    assert_true(watch.resolved_accesses > watch.generic_accesses / 3);
}

TEST(uniform_holds_when_threads_meet_at_post_dominators)
{
    check_under(MEET_AT_POST_DOMINATOR);
}

TEST(uniform_holds_when_threads_also_meet_at_joins)
{
    check_under(MEET_AT_JOINS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(uniform_holds_when_threads_meet_at_post_dominators),
        cmocka_unit_test(uniform_holds_when_threads_also_meet_at_joins),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
