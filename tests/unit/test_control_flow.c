/* Blocks, dominators, post-dominators and loops of random graphs equal those found by brute force. */
#include "model/generate.h"
#include "model/trial.h"
#include "testing.h"

enum {
    TRIALS = 4000
};

static uint32_t block_of(const uint32_t *blocks, uint32_t node)
{
    return node == NONE ? NONE : blocks[node];
}

static void check_blocks(Trial *trial, G_GNUC_UNUSED void *context)
{
    const Flow *flow = &trial->flow;
    const uint32_t *blocks = flow->blocks;
    uint32_t count = blocks[flow->exit - 1] + 1;
    trial_expect(trial, NONE, "blocks", trial->result.metrics[METRIC_BLOCKS], count);
    for (uint32_t id = 0; id < count; id++) {
        const ListedBlock *block = &trial->result.listing->blocks.items[id];
        uint32_t first = block->begin;
        uint32_t last = block->end - 1;
        trial_expect(trial, first, "the block", id, blocks[first]);
        trial_expect(trial, last, "the block", id, blocks[last]);
        trial_expect(trial, first, "reachable", trial->result.listing->blocks.items[id].reachable,
                     flow->reachable[first]);
        trial_expect(trial, first, "the dominator", block->dominator,
                     block_of(blocks, flow->dominator[first]));
        trial_expect(trial, last, "the post-dominator", block->post_dominator,
                     block_of(blocks, flow->post_dominator[last]));
    }
}

TEST(blocks_and_their_dominators_equal_brute_force)
{
    run_trials(TRIALS, generate_graph, check_blocks, NULL);
}

/* How many graphs had each of the hard shapes. */
typedef struct {
    uint32_t irreducible, endless, unreachable, looping_at_once;
} Variety;

static void check_depths(const Trial *trial)
{
    for (uint32_t id = 0; id < trial->result.listing->blocks.count; id++) {
        uint32_t first = trial->result.listing->blocks.items[id].begin;
        uint32_t depth = 0;
        VECTOR_EACH (cycle, trial->flow.cycles)
            depth += cycle->members[first];
        trial_expect(trial, first, "the loop depth", trial->result.listing->blocks.items[id].loop_depth,
                     depth);
    }
}

static void check_loops(Trial *trial, void *context)
{
    Variety *variety = context;
    const Flow *flow = &trial->flow;
    uint32_t natural = 0;
    uint32_t irreducible = 0;
    uint32_t branches = 0;
    VECTOR_EACH (cycle, flow->cycles) {
        natural += cycle->is_natural;
        irreducible += cycle->has_side_entry;
    }
    VECTOR_EACH (step, trial->program.steps)
        branches += step_is_branch(step);
    trial_expect(trial, NONE, "loops", trial->result.metrics[METRIC_LOOPS], natural + irreducible);
    trial_expect(trial, NONE, "branches", trial->result.metrics[METRIC_BRANCHES], branches);
    check_depths(trial);
    variety->irreducible += irreducible > 0;
    variety->endless += !flow->reachable[flow->exit];
    variety->unreachable += memchr(flow->reachable, false, flow->exit) != NULL;
    variety->looping_at_once += flow->predecessors[0].count > 0;
}

TEST(loops_equal_brute_force)
{
    Variety variety = {0};
    run_trials(TRIALS, generate_graph, check_loops, &variety);
    assert_true(variety.irreducible > TRIALS / 20);
    assert_true(variety.endless > TRIALS / 20);
    assert_true(variety.unreachable > TRIALS / 20);
    assert_true(variety.looping_at_once > TRIALS / 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_and_their_dominators_equal_brute_force),
        cmocka_unit_test(loops_equal_brute_force),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
