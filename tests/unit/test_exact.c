/* Holds the exact results to the table that scripts/measure-results writes, and checks which have none. */
#include "testing.h"

#include "parsing.h"
#include "ptx/lower.h"
#include "values/meaning.h"

/* These, and pick(), are the script's. */
enum {
    CASES = 4096,
    POOL = 256,
    EDGES = 48
};
#define UNDEFINED UINT64_C(0xDEADDEADDEADDEAD)

static unsigned pick(unsigned at, unsigned position)
{
    uint32_t mixed = (4 * at + position + 1) * 0x9E3779B1;
    mixed = (mixed ^ mixed >> 15) * 0x85EBCA6B >> 16;
    return at >= EDGES * EDGES ? mixed % POOL
                               : (position == 0   ? at
                                  : position == 1 ? at / EDGES
                                                  : mixed) %
                                     EDGES;
}

/* By the two letters of a register's name, its number in each case. */
static uint64_t columns['z' - 'a'][MOST_SOURCES][CASES];

static void read_pool(const char *line)
{
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    assert_int_equal(g_strv_length(words), 3 + POOL);
    for (unsigned position = 0; position < MOST_SOURCES; position++)
        for (unsigned at = 0; at < CASES; at++)
            columns[words[1][0] - 'a'][position][at] = strtoull(words[3 + pick(at, position)], NULL, 16);
}

static const Function *lowered(Parsing *parsing, const char *body)
{
    static const char *const declarations[] = {".pred p", ".b8 b",  ".b16 h", ".b32 r",
                                               ".b32 n",  ".b64 l", ".f32 f", ".f64 d"};
    g_autoptr(GString) text = g_string_new(".version 9.4\n.target sm_120\n.entry k() {\n");
    for (unsigned at = 0; at < G_N_ELEMENTS(declarations); at++)
        for (const char *role = "abcdwxyz"; *role; role++)
            g_string_append_printf(text, ".reg %s%c;\n", declarations[at], *role);
    char *kernel = arena_format(&parsing->arena, "%s%s;\n}\n", text->str, body);
    Modules modules = parse_modules(&parsing->parser, &parsing->arena, text_of(kernel));
    LoweredModule *module = ARENA_ARRAY(&parsing->arena, LoweredModule, 1);
    *module = lower_module(&parsing->arena, modules.items);
    Function *function =
        lower_body(&parsing->parser, &parsing->arena, module, module->ir.functions.items).function;
    assert_non_null(function);
    assert_null(function_connect(&parsing->arena, function));
    return function;
}

static uint64_t number_of(const Function *function, const Operand *source, unsigned at)
{
    if (source && source->kind == OPERAND_INTEGER)
        return (uint64_t)source->value;
    const char *name = source ? operand_name(function, source).data : "pd";
    return columns[name[0] - 'a'][name[1] - 'a'][at];
}

/* Computes the cases from `first` on as one warp, and each again by itself. */
static void compute_warp(const Function *function, const Computation *computation, unsigned first,
                         uint64_t results[WARP_SIZE])
{
    LaneNumbers sources[MOST_SOURCES];
    uint64_t alone[WARP_SIZE][MOST_SOURCES] = {0};
    for (unsigned at = 0; at < computation->source_count; at++) {
        sources[at].known = ALL_LANES;
        uint64_t kept = low_bits(source_bits(computation, at));
        EACH_LANE (lane)
            sources[at].numbers[lane] = alone[lane][at] =
                number_of(function, computation->sources[at], first + lane) & kept;
    }
    LaneNumbers together = {.known = ALL_LANES};
    compute_numbers(computation, sources, &together);
    EACH_LANE (lane) {
        if (!compute_number(computation, alone[lane], &results[lane]))
            results[lane] = UNDEFINED;
        if (results[lane] != (together.known >> lane & 1 ? together.numbers[lane] : UNDEFINED))
            fail_msg("%s differs in a warp, in case %u", computation->operation->mnemonic.data, first + lane);
    }
}

/* The script shuffles each lane's own number. */
static void shuffle(const Function *function, bool is_predicate, uint64_t results[CASES])
{
    const Instruction *instruction = function->instructions.items;
    for (unsigned at = 0; at < CASES; at++) {
        uint32_t from = shuffled_lane(instruction->operation, at % WARP_SIZE,
                                      number_of(function, operands_at(instruction->operands, 2), at),
                                      number_of(function, operands_at(instruction->operands, 3), at));
        results[at] = is_predicate ? from != NONE : from == NONE ? at % WARP_SIZE : from;
    }
}

static bool has_digest(const char *form, const char *digest, size_t length)
{
    static uint64_t results[CASES];
    g_auto(Parsing) parsing = {0};
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
    const Function *function = lowered(&parsing, form);
    const Instruction *instruction = function->instructions.items;
    for (unsigned index = 0; index < instruction->value_count; index++) {
        Computation computation;
        if (instruction->operation->opcode == OP_SHFL)
            shuffle(function, index, results);
        else if (!exact_computation_of(function, instruction->first_value + index, &computation))
            return false;
        else
            for (unsigned first = 0; first < CASES; first += WARP_SIZE)
                compute_warp(function, &computation, first, results + first);
        g_checksum_update(checksum, (const guchar *)results, sizeof results);
    }
    return !strncmp(g_checksum_get_string(checksum), digest, length);
}

TEST(every_form_gives_the_results_in_the_table)
{
    g_autofree char *text = NULL;
    assert_true(g_file_get_contents(SOURCE_DIR "/tests/fixtures/exact-results.txt", &text, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    unsigned right = 0, wrong = 0;
    for (char **line = lines; *line; line++) {
        size_t length = strcspn(*line, " ");
        if (g_str_has_prefix(*line, "pool "))
            read_pool(*line);
        else if (length <= 1)
            continue;
        else if (has_digest(*line + length + strlen(" = "), *line, length))
            right++;
        else
            wrong++, print_error("wrong: %s\n", *line);
    }
    assert_int_equal(wrong, 0);
    assert_true(right > 1000);
}

/* Of the first instruction's first result. */
static bool is_computed(Parsing *parsing, const char *body, Computation *computation)
{
    const Function *function = lowered(parsing, body);
    return exact_computation_of(function, function->instructions.items->first_value, computation);
}

TEST(what_is_not_exact_or_not_valid_has_no_computation)
{
    static const char *const forms[] = {
        "div.approx.f32 fx, fa, fb",   "div.full.f32 fx, fa, fb",
        "rcp.approx.ftz.f64 dx, da",   "rcp.rn.ftz.f64 dx, da",
        "sqrt.approx.f32 fx, fa",      "ex2.approx.f32 fx, fa",
        "mad.f32 fx, fa, fb, fc",      "add.rn.f16 hx, ha, hb",
        "add.rn.f32.f16 fx, ha, fb",   "cvt.rn.f16.f32 hx, fa",
        "cvt.f32.bf16 fx, ha",         "cvt.rna.tf32.f32 rx, fa",
        "set.lt.u32.f16 rx, ha, hb",   "add.rn.f32x2.f16x2.f32x2 lx, ra, lb",
        "vadd.u32.u32.u32 rx, ra, rb", "cvta.to.global.u64 lx, la",
        "ld.global.u32 rx, [la]",      "shfl.sync.idx.b32 rx, ra, rb, rc, -1",
        "mov.b128 {lx, ly}, la",       "add.u32 rx, ra",
        "addc.u32 rx, ra, rb, rc, rd", "add rx, ra, rb",
        "mov.v2.u32 {rx, ry}, ra",
    };
    g_auto(Parsing) parsing = {0};
    Computation computation;
    for (unsigned at = 0; at < G_N_ELEMENTS(forms); at++)
        if (is_computed(&parsing, forms[at], &computation))
            fail_msg("%s is computed", forms[at]);
}

TEST(a_guard_is_ignored_and_a_carry_is_the_last_source)
{
    g_auto(Parsing) parsing = {0};
    Computation computation;
    uint64_t sum;
    assert_true(is_computed(&parsing, "@!pa madc.lo.cc.u32 rx, ra, rb, rc", &computation));
    assert_int_equal(computation.source_count, 4);
    assert_null(computation.sources[3]);
    assert_int_equal(source_bits(&computation, 3), 1);
    assert_true(compute_number(&computation, (const uint64_t[]){6, 7, 100, 1}, &sum));
    assert_int_equal(sum, 143);
}

TEST(a_literal_takes_the_type_of_its_own_source)
{
    g_auto(Parsing) parsing = {0};
    Computation computation;
    assert_true(is_computed(&parsing, "slct.f64.f32 dx, 1.0, db, 1.0", &computation));
    assert_int_equal(literal_bits(computation.sources[0], source_type(&computation, 0)), 0x3FF0000000000000);
    assert_int_equal(literal_bits(computation.sources[2], source_type(&computation, 2)), 0x3F800000);
}

TEST(a_product_that_may_be_fused_is_defined_only_if_it_is_exact)
{
    static const struct {
        const char *body;
        bool may_be_fused;
    } kernels[] = {
        {"mul.f32 fx, fa, fb; add.f32 fy, fx, fc", true},
        {"mul.f32 fx, fa, fb; neg.f32 fy, fx; mov.f32 fz, fy; sub.f32 fw, fc, fz", true},
        {"mul.f32 fx, fa, fb; @pa bra L; mov.f32 fx, fc; L: add.f32 fy, fx, fc", true},
        {"mul.f32 fx, fa, fb; @pa rcp.rn.f32 fx, fc; add.f32 fy, fx, fc", true},
        {"mul.f32 fx, fa, fb; st.local.f32 [la], fx", true},
        {"mul.rn.f32 fx, fa, fb; add.f32 fy, fx, fc", false},
        {"mul.f32 fx, fa, fb; add.rn.f32 fy, fx, fc", false},
        {"mul.f32 fx, fa, fb; cvt.rpi.f32.f32 fy, fx; add.f32 fz, fy, fc", false},
    };
    const uint64_t thousand = 0x447A0000, a_third = 0x3EAAAAAB, a_256th = 0x3B800000;
    g_auto(Parsing) parsing = {0};
    for (unsigned at = 0; at < G_N_ELEMENTS(kernels); at++) {
        Computation computation;
        uint64_t product;
        assert_true(is_computed(&parsing, kernels[at].body, &computation));
        assert_true(compute_number(&computation, (const uint64_t[]){thousand, a_256th, 0, 0}, &product));
        assert_int_equal(product, 0x407A0000);
        if (compute_number(&computation, (const uint64_t[]){thousand, a_third, 0, 0}, &product) ==
            kernels[at].may_be_fused)
            fail_msg("wrong for %s", kernels[at].body);
    }
}

/* Invalid PTX is lowered too. Under the sanitizers, this also finds any shift or division that C forbids. */
TEST(no_opcode_with_any_types_gives_more_bits_than_its_register_has)
{
    static const char *const types[] = {
        "",       ".pred",      ".s2",          ".s64",         ".b128",        ".s8x4",        ".f32x2",
        ".f64",   ".cc.hi.s64", ".sat.s64.s64", ".rn.pred.f64", ".pack.u64.s8", ".rz.f64.pred", ".f16.s64",
        ".v2.b64"};
    static const char *const operands[] = {"hx", "hx, la", "hx, la, lb", "hx|py, la, lb, lc",
                                           "hx, la, lb, lc, ld"};
    const uint64_t numbers[] = {0, 1, UINT64_MAX, UINT64_C(1) << 63};
    g_auto(Parsing) parsing = {0};
    for (Opcode opcode = OP_ADD; opcode <= OP_CVT; opcode++) {
        g_autoptr(GString) body = g_string_new("");
        for (unsigned at = 0; at < G_N_ELEMENTS(types) * G_N_ELEMENTS(operands); at++)
            g_string_append_printf(body, "%s%s %s;", opcode_table[opcode].mnemonic.data,
                                   types[at / G_N_ELEMENTS(operands)], operands[at % G_N_ELEMENTS(operands)]);
        const Function *function = lowered(&parsing, g_string_append(body, "ret")->str);
        for (ValueId value = 1; value < function->values.count; value++) {
            Computation computation;
            for (unsigned choice = 0; choice < 256 && exact_computation_of(function, value, &computation);
                 choice++) {
                uint64_t sources[MOST_SOURCES] = {0};
                uint64_t result;
                for (unsigned at = 0; at < computation.source_count; at++)
                    sources[at] = numbers[choice >> 2 * at & 3] & low_bits(source_bits(&computation, at));
                assert_false(compute_number(&computation, sources, &result) &&
                             result > low_bits(computation.result_bits));
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_gives_the_results_in_the_table),
        cmocka_unit_test(what_is_not_exact_or_not_valid_has_no_computation),
        cmocka_unit_test(a_guard_is_ignored_and_a_carry_is_the_last_source),
        cmocka_unit_test(a_literal_takes_the_type_of_its_own_source),
        cmocka_unit_test(a_product_that_may_be_fused_is_defined_only_if_it_is_exact),
        cmocka_unit_test(no_opcode_with_any_types_gives_more_bits_than_its_register_has),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
