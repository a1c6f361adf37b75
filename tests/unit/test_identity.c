/* Stable names, and pairing at scale. The names are as nvcc 11 to 13 and clang write them. */
#include "gate/pairing/pairing.h"
#include "results/identity.h"
#include "results/names.h"
#include "testing.h"

TEST(takes_out_what_depends_on_the_build)
{
    static const char *const cases[][2] = {
        {"_ZN36_GLOBAL__N__88bf299b_4_k_cu_851908784anonEPf", "_ZN16_GLOBAL__N__k_cu4anonEPf"},
        {"_ZN3ns241_GLOBAL__N__88bf299b_4_k_cu_85190878_12344anonEv", "_ZN3ns216_GLOBAL__N__k_cu4anonEv"},
        {"_ZN34_INTERNAL_88bf299b_4_k_cu_851908786helperEf", "_ZN14_INTERNAL_k_cu6helperEf"},
        {"__nv_static_25__88bf299b_4_k_cu_85190878__Z4statPf", "__nv_static_k_cu__Z4statPf"},
        {"_ZN3cub21CUB_300001_SM_800_9006detail1kEv", "_ZN3cub6CUB_NS6detail1kEv"},
        {"_ZN3cub21CUB_200101_750_800_NS1kEv", "_ZN3cub6CUB_NS1kEv"},
        {"_ZN6thrust23THRUST_300001_SM_800_NS1kEv", "_ZN6thrust9THRUST_NS1kEv"},
        {"_ZL1kv__intern__5f1d2c3b4a596877", "_ZL1kv"},
        {"_ZN12_GLOBAL__N_11kEv", "_ZN12_GLOBAL__N_11kEv"},
        {"_Z10CUB_kernelv", "_Z10CUB_kernelv"},
        {"_ZN99_GLOBAL__N__88bf299b_4000_k", "_ZN99_GLOBAL__N__88bf299b_4000_k"},
        {"__nv_static_99999999999999999999999__", "__nv_static_99999999999999999999999__"},
        {"_INTERNAL_", "_INTERNAL_"},
    };
    g_auto(Arena) arena = {0};
    for (size_t at = 0; at < G_N_ELEMENTS(cases); at++) {
        assert_string_equal(name_stable(&arena, cases[at][0]), cases[at][1]);
        bool is_mangled = name_demangle(&arena, cases[at][0]) != cases[at][0];
        assert_true(!is_mangled || name_demangle(&arena, cases[at][1]) != cases[at][1]);
    }
}

TEST(reads_lengths_of_three_digits)
{
    g_auto(Arena) arena = {0};
    g_autofree char *file = g_strnfill(92, 'f');
    const char *name = arena_format(&arena, "_ZN125_GLOBAL__N__88bf299b_92_%s_851908781kEv", file);
    assert_string_equal(name_stable(&arena, name), arena_format(&arena, "_ZN104_GLOBAL__N__%s1kEv", file));
}

TEST(orders_sibling_lambdas)
{
    static const char *const siblings[] = {"_Z1kIZ1fvEUlfE_EvT_", "_Z1kIZ1fvEUlfE0_EvT_",
                                           "_Z1kIZ1fvEUlfE10_EvT_"};
    g_auto(Arena) arena = {0};
    uint64_t orders[3];
    for (size_t at = 0; at < 3; at++)
        assert_string_equal(name_lambda_family(&arena, siblings[at], &orders[at]), siblings[0]);
    assert_true(orders[0] < orders[1] && orders[1] < orders[2]);
    assert_string_equal(name_lambda_family(&arena, "_Z1kIZ1fvE3$_9EvT_", NULL),
                        name_lambda_family(&arena, "_Z1kIZ1fvE4$_10EvT_", NULL));
    assert_null(name_lambda_family(&arena, "_Z1kPf", NULL));
}

TEST(strips_signatures_and_arguments)
{
    static const char *const cases[][3] = {
        {"plain", "plain", "plain"},
        {"void ns::k<a<int, 3>, (b)1>(float*, void (*)(int))", "ns::k<a<int, 3>, (b)1>", "ns::k"},
        {"unsigned int (anonymous namespace)::k(int)", "k", "k"},
        {"a<int>::operator()(int) const", "a<int>::operator()", "a::operator()"},
        {"std::enable_if<true, void>::type k<int>()", "k<int>", "k"},
    };
    g_auto(Arena) arena = {0};
    for (size_t at = 0; at < G_N_ELEMENTS(cases); at++) {
        assert_string_equal(name_without_signature(&arena, cases[at][0]), cases[at][1]);
        assert_string_equal(name_without_arguments(&arena, cases[at][0]), cases[at][2]);
    }
}

/* All are instances of one template, and all get a new parameter. */
TEST(pairs_thirty_thousand_renamed_kernels)
{
    g_auto(Snapshot) old = {0};
    g_auto(Snapshot) new = {0};
    for (unsigned at = 0; at < 30000; at++) {
        snapshot_add(&old, arena_format(&old.arena, "_Z1kILi%uEEvPf", at));
        snapshot_add(&new, arena_format(&new.arena, "_Z1kILi%uEEvPfi", at));
    }
    snapshot_finish(&old);
    snapshot_finish(&new);
    const uint32_t *partners = pair_records(&new.arena, old.records, new.records).partners;
    for (uint32_t at = 0; at < new.records.count; at++)
        assert_int_equal(partners[at], at);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(takes_out_what_depends_on_the_build),
        cmocka_unit_test(reads_lengths_of_three_digits),
        cmocka_unit_test(orders_sibling_lambdas),
        cmocka_unit_test(strips_signatures_and_arguments),
        cmocka_unit_test(pairs_thirty_thousand_renamed_kernels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
