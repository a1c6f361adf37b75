/* Call totals against a plain search from every function, on random graphs. */
#include "analyses/calls/graph.h"
#include "testing.h"

static ModuleResult *module_of(uint32_t count)
{
    ModuleResult *module = module_result_new("test");
    for (uint32_t at = 0; at < count; at++) {
        const char *name = arena_format(&module->arena, "%u", at);
        FunctionResult function = function_result_of(name, name, at % 3 == 0);
        function.metrics[METRIC_INSTRUCTIONS] = at + 1;
        VECTOR_PUSH(&module->arena, module->functions, function);
    }
    return module;
}

/* A site's line holds its callee's index, for the search to follow. */
static void add_call(ModuleResult *module, uint32_t caller, uint32_t callee)
{
    FunctionResult *functions = module->functions.items;
    VECTOR_PUSH(&module->arena, functions[caller].calls,
                (CallSite){.callee = functions[callee].name, .line = callee, .count = 1});
}

/* Row by row, what each function reaches by one call or more. */
static bool *closure_of(const ModuleResult *module)
{
    size_t count = module->functions.count;
    bool *reaches = g_new0(bool, count *count);
    for (size_t from = 0; from < count; from++)
        VECTOR_EACH (call, module->functions.items[from].calls)
            reaches[from * count + call->line] = true;
    for (size_t via = 0; via < count; via++)
        for (size_t from = 0; from < count; from++)
            for (size_t to = 0; reaches[from * count + via] && to < count; to++)
                reaches[from * count + to] |= reaches[via * count + to];
    return reaches;
}

static void check_function(const ModuleResult *module, const bool *reaches, size_t from)
{
    size_t count = module->functions.count;
    const FunctionResult *function = &module->functions.items[from];
    double instructions = (double)from + 1, others = 0, depth = 0;
    bool recursive = false;
    for (size_t to = 0; to < count; to++) {
        bool is_other = to != from && reaches[from * count + to];
        instructions += is_other ? (double)to + 1 : 0;
        others += is_other;
        recursive |= reaches[from * count + to] && reaches[to * count + to];
    }
    VECTOR_EACH (call, function->calls) {
        assert_int_equal(call->is_recursive, reaches[call->line * count + from]);
        depth = fmax(depth, 1 + module->functions.items[call->line].metrics[METRIC_CALL_DEPTH]);
    }
    assert_true(function->metrics[METRIC_TOTAL_INSTRUCTIONS] == instructions);
    assert_true(function->metrics[METRIC_REACHABLE_FUNCTIONS] == others);
    assert_true(function->metrics[METRIC_RECURSIVE] == recursive);
    assert_true(recursive ? !is_known(function->metrics[METRIC_CALL_DEPTH])
                          : function->metrics[METRIC_CALL_DEPTH] == depth);
    assert_int_equal(function->callees.count, function->is_entry ? others : 0);
}

TEST(totals_equal_the_transitive_closure)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 120; round++) {
        int count = g_rand_int_range(random, 1, round % 6 ? 20 : 400);
        g_autoptr(ModuleResult) module = module_of(count);
        for (int calls = g_rand_int_range(random, 0, 4 * count); calls > 0; calls--) {
            int one = g_rand_int_range(random, 0, count);
            int other = g_rand_int_range(random, 0, count);
            bool may_go_back = g_rand_int_range(random, 0, 2 * count) < round % 5;
            if (one != other || may_go_back)
                add_call(module, may_go_back ? one : MIN(one, other), may_go_back ? other : MAX(one, other));
        }
        calls_total(module, PART_SITES);
        g_autofree bool *reaches = closure_of(module);
        for (int from = 0; from < count; from++)
            check_function(module, reaches, from);
    }
}

TEST(a_long_chain_needs_no_stack)
{
    enum {
        LENGTH = 100000
    };
    g_autoptr(ModuleResult) module = module_of(LENGTH);
    for (uint32_t at = 1; at < LENGTH; at++)
        add_call(module, at - 1, at);
    calls_total(module, 0);
    assert_true(module->functions.items[0].metrics[METRIC_CALL_DEPTH] == LENGTH - 1);
    assert_true(module->functions.items[0].metrics[METRIC_TOTAL_INSTRUCTIONS] == LENGTH * (LENGTH + 1.0) / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(totals_equal_the_transitive_closure),
        cmocka_unit_test(a_long_chain_needs_no_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
