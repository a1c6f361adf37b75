/* The region tree of any graph is a bounded nest of ranges whose totals add up, checked by brute force. */
#include "model/generate.h"
#include "model/trial.h"
#include "render/graph/regions.h"
#include "testing.h"

enum {
    DEFAULT_NODE_BUDGET = 40
};

enum {
    TRIALS = 3000,
    HUGE = 14000,
    DEEPEST_TREE = 32,
};

static uint32_t depth_of(const RegionTree *tree, uint32_t region)
{
    uint32_t depth = 0;
    for (; region; region = tree->regions.items[region].parent)
        depth++;
    return depth;
}

static void check_order(const FunctionResult *function, const RegionTree *tree)
{
    for (uint32_t block = 0; block < tree->block_count; block++) {
        assert_int_equal(tree->order[tree->position[block]], block);
        VECTOR_EACH (edge, function->listing->blocks.items[block].edges)
            if (edge->target != NONE && function->listing->blocks.items[block].reachable)
                assert_int_equal(tree->position[edge->target] <= tree->position[block], edge->is_back);
    }
}

static void check_nesting(Arena *arena, const RegionTree *tree)
{
    uint32_t *parts = ARENA_ZEROED(arena, uint32_t, tree->regions.count);
    for (uint32_t block = 0; block < tree->block_count; block++) {
        assert_true(region_holds(tree, tree->region_of[block], block));
        parts[tree->region_of[block]]++;
    }
    for (uint32_t index = tree->regions.count; index-- > 0;) {
        const Region *region = &tree->regions.items[index];
        assert_int_equal(region->parts, parts[index]);
        assert_in_range(region->parts, 1, MOST_PARTS);
        assert_in_range(depth_of(tree, index), 0, DEEPEST_TREE);
        if (index) {
            const Region *parent = &tree->regions.items[region->parent];
            assert_true(region->parent < index && parent->begin <= region->begin &&
                        region->end <= parent->end);
            parts[region->parent]++;
        }
    }
}

static void check_totals(const FunctionResult *function, const RegionTree *tree)
{
    VECTOR_EACH (region, tree->regions) {
        uint32_t instructions = 0;
        uint32_t peak = 0;
        for (uint32_t position = region->begin; position < region->end; position++) {
            instructions += function->listing->blocks.items[tree->order[position]].end -
                            function->listing->blocks.items[tree->order[position]].begin;
            peak = MAX(peak, function->listing->blocks.items[tree->order[position]].live_peak);
        }
        assert_int_equal(region->totals.blocks, region->end - region->begin);
        assert_int_equal(region->totals.instructions, instructions);
        assert_int_equal(region->totals.live_peak, peak);
    }
    const RegionTotals *all = &tree->regions.items[0].totals;
    assert_int_equal(all->instructions, function->metrics[METRIC_INSTRUCTIONS]);
    assert_int_equal(all->loops, function->listing->loops.count);
    assert_int_equal(all->live_peak, function->metrics[METRIC_LIVE_PEAK]);
}

static bool is_in_loop(const Listing *listing, uint32_t block, uint32_t loop)
{
    uint32_t around = listing->blocks.items[block].loop;
    while (around != NONE && around != loop)
        around = listing->loops.items[around].parent;
    return around == loop;
}

/* A loop's region is that loop, and a branch is entered only at its first block. */
static void check_meaning(const FunctionResult *function, const RegionTree *tree, uint32_t index)
{
    const Region *region = &tree->regions.items[index];
    for (uint32_t block = 0; block < tree->block_count; block++) {
        bool is_inside = region_holds(tree, index, block);
        if (region->kind == REGION_LOOP)
            assert_int_equal(is_inside, is_in_loop(function->listing, block, region->loop));
        if (region->kind != REGION_BRANCH || is_inside || !function->listing->blocks.items[block].reachable)
            continue;
        VECTOR_EACH (edge, function->listing->blocks.items[block].edges)
            if (edge->target != NONE && region_holds(tree, index, edge->target))
                assert_int_equal(tree->position[edge->target], region->begin);
    }
}

/* Each block is in one node: itself if all around it is open, else the outermost closed region. */
static void check_view(Arena *arena, const RegionTree *tree, const bool *open)
{
    const uint32_t *folded = regions_folded_into(arena, tree, open);
    bool *seen = ARENA_ZEROED(arena, bool, tree->regions.count);
    uint32_t nodes = 0;
    for (uint32_t block = 0; block < tree->block_count; block++) {
        uint32_t expected = NONE;
        for (uint32_t region = tree->region_of[block]; region; region = tree->regions.items[region].parent)
            expected = open[region] ? expected : region;
        assert_int_equal(folded[block], expected);
        nodes += expected == NONE || !seen[expected];
        seen[expected == NONE ? 0 : expected] = true;
    }
    assert_int_equal(regions_node_count(tree, open), nodes);
}

/* Returns the nodes of the default view. */
static uint32_t check_tree(Arena *arena, const FunctionResult *function, const RegionTree *tree)
{
    check_order(function, tree);
    check_nesting(arena, tree);
    check_totals(function, tree);
    const bool *open = regions_open_by_default(arena, tree, DEFAULT_NODE_BUDGET);
    check_view(arena, tree, open);
    if (tree->peak_block != NONE)
        assert_int_equal(regions_folded_into(arena, tree, open)[tree->peak_block], NONE);
    assert_true(tree->hottest_loop == NONE || open[tree->hottest_loop]);
    return regions_node_count(tree, open);
}

static void check_trial(Trial *trial, void *context)
{
    uint32_t *kinds_seen = context;
    RegionTree tree = region_tree(trial->arena, &trial->result);
    check_tree(trial->arena, &trial->result, &tree);
    bool *open = ARENA_ARRAY(trial->arena, bool, tree.regions.count);
    for (uint32_t region = 0; region < tree.regions.count; region++) {
        check_meaning(&trial->result, &tree, region);
        open[region] = !region || g_rand_int_range(trial->random, 0, 4);
        kinds_seen[tree.regions.items[region].kind]++;
    }
    check_view(trial->arena, &tree, open);
}

TEST(random_graphs_fold_soundly)
{
    uint32_t kinds_seen[REGION_UNREACHABLE + 1] = {0};
    run_trials(TRIALS, generate_graph, check_trial, kinds_seen);
    run_trials(TRIALS / 10, generate_runnable, check_trial, kinds_seen);
    for (RegionKind kind = 0; kind <= REGION_UNREACHABLE; kind++)
        assert_true(kinds_seen[kind] > 0);
}

static FunctionResult analyse_body(Arena *arena, const char *body)
{
    const char *text = arena_format(arena,
                                    ".version 8.0\n.target sm_80\n.address_size 64\n.entry k() {\n"
                                    ".reg .pred %%p; .reg .b32 %%r<4>;\nmov.u32 %%r0, %%tid.x;\n"
                                    "setp.eq.u32 %%p, %%r0, 0;\n%sret;\n}\n",
                                    body);
    g_autoptr(ModuleResult) module = analyse_text(text, PART_LISTING, (BlockShape){0});
    assert_int_equal(module->diagnostics.count, 0);
    arena_adopt(arena, &module->arena);
    return module->functions.items[0];
}

static void assert_folds_small(const GString *body)
{
    g_auto(Arena) arena = {0};
    FunctionResult function = analyse_body(&arena, body->str);
    RegionTree tree = region_tree(&arena, &function);
    assert_in_range(check_tree(&arena, &function, &tree), 2, 2 * DEFAULT_NODE_BUDGET);
}

TEST(a_ladder_of_early_exits_folds)
{
    g_autoptr(GString) body = g_string_new(NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (uint32_t rung = 0; rung < 2 * HUGE; rung++)
        g_string_append_printf(body, "%s.b32 %%r0, %%r0, 1; @%%p bra END;\n",
                               g_rand_boolean(random) ? "xor" : "or");
    assert_folds_small(g_string_append(body, "END:\n"));
}

TEST(a_deep_nest_folds)
{
    g_autoptr(GString) body = g_string_new(NULL);
    for (uint32_t depth = 0; depth < HUGE; depth++)
        g_string_append_printf(body, "L%u: add.u32 %%r0, %%r0, 1;\n", depth);
    for (uint32_t depth = HUGE; depth-- > 0;)
        g_string_append_printf(body, "@%%p bra L%u;\n", depth);
    assert_folds_small(body);
}

TEST(a_wide_switch_folds)
{
    g_autoptr(GString) body = g_string_new("T: .branchtargets C0");
    for (uint32_t way = 1; way < HUGE; way++)
        g_string_append_printf(body, ", C%u", way);
    g_string_append(body, ";\nbrx.idx %r0, T;\n");
    for (uint32_t way = 0; way < HUGE; way++)
        g_string_append_printf(body, "C%u: bra END;\n", way);
    assert_folds_small(g_string_append(body, "END:\n"));
}

TEST(an_irreducible_tangle_folds)
{
    g_autoptr(GString) body = g_string_new(NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    const int count = 1500;
    for (int block = 0; block < count; block++)
        g_string_append_printf(body, "L%d: @%%p bra L%d;\n", block, g_rand_int_range(random, 0, count));
    assert_folds_small(body);
}

TEST(unrolled_copies_become_one_region)
{
    g_autoptr(GString) body =
        g_string_new("mov.u32 %r2, 2; mov.u32 %r3, 3; mad.lo.u32 %r0, %r0, %r2, %r3; bra.uni S0;\n");
    for (uint32_t copy = 0; copy < 50; copy++)
        g_string_append_printf(body, "S%u: add.u32 %%r1, %%r0, %u; @%%p bra S%u; mul.lo.u32 %%r0, %%r1, 3;\n",
                               copy, copy, copy + 1);
    g_auto(Arena) arena = {0};
    FunctionResult function = analyse_body(&arena, g_string_append(body, "S50:\n")->str);
    RegionTree tree = region_tree(&arena, &function);
    assert_int_equal(tree.regions.items[0].parts, 3);
    assert_int_equal(tree.regions.items[1].kind, REGION_REPEAT);
    assert_int_equal(tree.regions.items[1].copies, 50);
    assert_int_equal(tree.regions.items[1].totals.blocks, 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_graphs_fold_soundly),  cmocka_unit_test(a_ladder_of_early_exits_folds),
        cmocka_unit_test(a_deep_nest_folds),           cmocka_unit_test(a_wide_switch_folds),
        cmocka_unit_test(an_irreducible_tangle_folds), cmocka_unit_test(unrolled_copies_become_one_region),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
