/* Holds each operation's exact result and its result on lane values, which share no arithmetic, to each
   other. test_lanes.c holds the lane values to an interpreter. */
#include "testing.h"

#include <inttypes.h>

#include "ptx/words.h"
#include "values/meaning.h"

typedef struct {
    const char *mnemonic;
    unsigned source_count, result_bits, result, result_count;
} Form;

static const Form forms[] = {
    {"mov.b32", 1, 32, 0, 1},        {"mov.b64", 2, 64, 0, 1},    {"mov.b64", 4, 64, 0, 1},
    {"mov.b64", 1, 32, 1, 2},        {"mov.b64", 1, 16, 2, 4},    {"cvt.s64.s32", 1, 64, 0, 1},
    {"cvt.u64.s16", 1, 64, 0, 1},    {"cvt.s8.u32", 1, 32, 0, 1}, {"cvt.u16.u64", 1, 16, 0, 1},
    {"selp.b32", 3, 32, 0, 1},       {"add.s16", 2, 16, 0, 1},    {"sub.u64", 2, 64, 0, 1},
    {"neg.s32", 1, 32, 0, 1},        {"mul.lo.s32", 2, 32, 0, 1}, {"mul.wide.s16", 2, 32, 0, 1},
    {"mad.wide.u32", 3, 64, 0, 1},   {"div.s32", 2, 32, 0, 1},    {"div.u64", 2, 64, 0, 1},
    {"rem.s32", 2, 32, 0, 1},        {"rem.u16", 2, 16, 0, 1},    {"and.pred", 2, 1, 0, 1},
    {"or.b32", 2, 32, 0, 1},         {"xor.b64", 2, 64, 0, 1},    {"not.b16", 1, 16, 0, 1},
    {"lop3.b32", 4, 32, 0, 1},       {"setp.eq.b32", 2, 1, 0, 1}, {"setp.ne.s64", 2, 1, 1, 2},
    {"setp.le.s16", 2, 1, 0, 1},     {"setp.hi.u32", 2, 1, 0, 1}, {"setp.ge.and.s32", 3, 1, 1, 2},
    {"setp.lt.xor.u64", 3, 1, 0, 2}, {"shl.b16", 2, 16, 0, 1},    {"shr.s32", 2, 32, 0, 1},
    {"shr.u64", 2, 64, 0, 1},        {"bfe.s32", 3, 32, 0, 1},    {"bfe.u64", 3, 64, 0, 1},
    {"bfi.b32", 4, 32, 0, 1},        {"prmt.b32", 3, 32, 0, 1},
};

static uint64_t draw(GRand *random)
{
    uint64_t any = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
    uint64_t power = UINT64_C(1) << any % 64;
    const uint64_t choices[] = {any, any % 40, power, power - 1, -(any % 3)};
    return choices[g_rand_int(random) % G_N_ELEMENTS(choices)];
}

/* Hides a run of bits in some sources. What is then known of the result must allow the exact one. */
static void check_case(Arena *arena, const Computation *computation, GRand *random)
{
    uint64_t numbers[MOST_SOURCES] = {0};
    LaneValue sources[MOST_SOURCES];
    uint64_t any_hidden = 0;
    for (unsigned at = 0; at < computation->source_count; at++) {
        unsigned bits = source_bits(computation, at);
        uint64_t run = low_bits(g_rand_int(random) % 64) << g_rand_int(random) % bits;
        numbers[at] = draw(random) & low_bits(bits);
        sources[at] = lanes_uniform(g_rand_int(random) % 3 ? 0 : run, bits);
        sources[at].base = numbers[at] & ~sources[at].open;
        any_hidden |= sources[at].open;
    }
    uint64_t exact;
    if (!compute_number(computation, numbers, &exact))
        return;
    LaneValue result = compute_lanes(arena, computation, sources, 0);
    bool allows = !((exact - result.base) & low_bits(result.bits) & ~result.open);
    if (any_hidden ? lanes_are_known(result) && !allows : !lanes_are_constant(result) || result.base != exact)
        fail_msg("%s of %" PRIx64 ", %" PRIx64 ", %" PRIx64 " is %" PRIx64 ", but the lanes say %" PRIx64,
                 computation->operation->mnemonic.data, numbers[0], numbers[1], numbers[2], exact,
                 result.base);
}

TEST(known_bits_allow_the_exact_result)
{
    MnemonicTable table = {0};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (const Form *form = forms; form < forms + G_N_ELEMENTS(forms); form++) {
        Computation computation = {.operation = &mnemonic_decode(&table, text_of(form->mnemonic))->operation,
                                   .source_count = form->source_count,
                                   .result = form->result,
                                   .result_count = form->result_count,
                                   .result_bits = form->result_bits};
        assert_true(has_meaning(computation.operation));
        for (int trial = 0; trial < 5000; trial++)
            check_case(&table.arena, &computation, random);
    }
    arena_free(&table.arena);
}

TEST(a_lane_is_known_only_if_it_has_its_sources_and_is_defined)
{
    MnemonicTable table = {0};
    Computation divide = {.operation = &mnemonic_decode(&table, text_of("div.u32"))->operation,
                          .source_count = 2,
                          .result_count = 1,
                          .result_bits = 32};
    const LaneNumbers sources[] = {{{12, 12, 12, 12}, 0xD}, {{4, 4, 0, 5}, 0xF}};
    LaneNumbers result = {.known = ALL_LANES};
    compute_numbers(&divide, sources, &result);
    assert_int_equal(result.known, 0x9);
    assert_int_equal(result.numbers[0], 3);
    assert_int_equal(result.numbers[3], 2);
    arena_free(&table.arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_bits_allow_the_exact_result),
        cmocka_unit_test(a_lane_is_known_only_if_it_has_its_sources_and_is_defined),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
