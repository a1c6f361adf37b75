/* Lowering: the grammar's shortcut against the grammar, the scopes of labels, and the verifier. */
#include <glob.h>

#include "both_lowerings.h"
#include "model/generate.h"
#include "parsing.h"
#include "testing.h"

/* The shortcut leaves the last bytes of a text to the grammar, so a comment follows the kernel. */
static char *kernel_of(Arena *arena, const char *body)
{
    return arena_format(
        arena,
        ".version 8.0\n.target sm_80\n.address_size 64\n.global .b32 g;\n.entry k(.param .u64 a) {\n"
        ".reg .pred %%p<4>; .reg .b32 %%r<20>; .reg .b64 %%rd<4>; .reg .v2 .b32 %%v<2>; .reg .b32 x;\n"
        "%s\nret;\n}\n// %64s\n",
        body, "");
}

static Function *lowered(Parsing *parsing, const char *body)
{
    Modules modules =
        parse_modules(&parsing->parser, &parsing->arena, text_of(kernel_of(&parsing->arena, body)));
    LoweredModule *module = ARENA_ARRAY(&parsing->arena, LoweredModule, 1);
    *module = lower_module(&parsing->arena, modules.items);
    Function *function =
        lower_body(&parsing->parser, &parsing->arena, module, module->ir.functions.items).function;
    assert_non_null(function);
    assert_null(function_connect(&parsing->arena, function));
    return function;
}

static void assert_lowers_alike(Parsing *parsing, Text text)
{
    const char *fault = check_both_lowerings(&parsing->parser, &parsing->arena, text);
    if (fault)
        fail_msg("%s in\n%.*s", fault, TEXT_ARGS(text));
    arena_reset(&parsing->arena);
}

TEST(the_corpus_lowers_alike)
{
    g_auto(Parsing) parsing = {0};
    glob_t found;
    assert_int_equal(glob(SOURCE_DIR "/corpus/ptx/*/*.ptx", 0, NULL, &found), 0);
    assert_int_equal(glob(SOURCE_DIR "/tests/cases/*.ptx", GLOB_APPEND, NULL, &found), 0);
    for (size_t at = 0; at < found.gl_pathc; at++) {
        g_autofree char *text = NULL;
        size_t length;
        assert_true(g_file_get_contents(found.gl_pathv[at], &text, &length, NULL));
        assert_lowers_alike(&parsing, (Text){text, length});
    }
    globfree(&found);
}

TEST(random_graphs_verify)
{
    g_auto(Parsing) parsing = {0};
    for (uint32_t seed = 0; seed < 500; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        ModelProgram program = generate_graph(&parsing.arena, random);
        assert_lowers_alike(&parsing, text_of(program_print(&parsing.arena, &program)));
    }
}

#define PICK(random, choices) (choices)[g_rand_int_range(random, 0, G_N_ELEMENTS(choices))]

/* Ordinary operands, and their nearest neighbours that are not. A backquote stands for a NUL. */
static void append_operand(GString *line, GRand *random)
{
    static const char *const usual[] = {"%r1", "%r19",      "%rd2",       "%p1", "7",
                                        "-3",  "[%rd1+-8]", "{%r2, %r3}", "$L1", "g"};
    static const char *const rare[] = {"%r20",
                                       "%r01",
                                       "%r12345678",
                                       "%r1x",
                                       "%r",
                                       "%rdx1",
                                       "%R1",
                                       "%v1",
                                       "%v1.y",
                                       "%tid.x",
                                       "%tid.xy",
                                       "%tid.w",
                                       "[%v1.x+4]",
                                       "%r1.z",
                                       "%laneid",
                                       "%",
                                       "x",
                                       "_",
                                       "_x",
                                       "WARP_SZ",
                                       "$L2",
                                       "0",
                                       "-0",
                                       "- 1",
                                       "--1",
                                       "010",
                                       "09",
                                       "1U",
                                       "1.5",
                                       "1e3",
                                       "0x",
                                       "0x1F",
                                       "0xFFFFFFFFFFFFFFFFF",
                                       "0x1U",
                                       "-0x1",
                                       "0b1",
                                       "0f3F800000",
                                       "0F3F800000",
                                       "0f3F80000",
                                       "0f3F8000000",
                                       "0d4000000000000000",
                                       "18446744073709551615",
                                       "-9223372036854775808",
                                       "18446744073709551616",
                                       "[a]",
                                       "[ %rd1 + 0 ]",
                                       "[a+ -8]",
                                       "[a+- 8]",
                                       "[a+010]",
                                       "[a+0x10]",
                                       "[8]",
                                       "[g+4+4]",
                                       "[a",
                                       "g[1]",
                                       "g [1]",
                                       "%r1+1",
                                       "%r1 +1",
                                       "!%p1",
                                       "%r1|%p1",
                                       "{ %r1,%r2 }",
                                       "{%r1}",
                                       "{%r1, 0, _}",
                                       "{}",
                                       "{%r1,}",
                                       "{%r1, {%r2}}",
                                       "(%r1)",
                                       "%r1 .x",
                                       "%r1`",
                                       "[`a`]",
                                       "%r1/**/",
                                       ""};
    g_string_append(line, g_rand_int_range(random, 0, 12) ? PICK(random, usual) : PICK(random, rare));
}

static void append_statement(GString *body, GRand *random)
{
    static const char *const guards[] = {"", "", "", "", "", "@%p1 ", "@!%p2\t", "@ %p1 ", "@x ", "@x.y "};
    static const char *const mnemonics[] = {"mov.b32 ",
                                            "st.global.u32\t",
                                            "add.cc.u32  ",
                                            "addc.u32 ",
                                            "bra ",
                                            "ld .global.u32 ",
                                            "novel.op ",
                                            "ld.global.nc.L1::no_allocate.v2.u32 ",
                                            "wgmma.mma_async.sync.aligned ",
                                            "mbarrier.arrive.b64 ",
                                            "call ",
                                            "mov.b32\n"};
    static const char *const others[] = {"$L1:",
                                         "$L2 :",
                                         "%r1:",
                                         "g:",
                                         "{ $L1: bra $L2; }",
                                         "{ .reg .b32 %r<2>; mov.b32 %r1, %r2; }",
                                         "{ .reg .b32 %r2; mov.b32 %r1, %r2; }",
                                         ".loc 1 2 3",
                                         ".pragma \"nounroll\";",
                                         "exit;",
                                         ";",
                                         "// }",
                                         "/* ; */"};
    static const char *const commas[] = {", ", ", ", ", ", ",", ",\t", " ,", ",\n"};
    static const char *const gaps[] = {"\n\t", "\n\t", "\r\n\t", " ", "\n\n", " // a;\n", "\f"};
    if (g_rand_int_range(random, 0, 4) == 0) {
        g_string_append(body, PICK(random, others));
    } else {
        g_string_append(g_string_append(body, PICK(random, guards)), PICK(random, mnemonics));
        for (int left = g_rand_int_range(random, 1, 4); left-- > 0;) {
            append_operand(body, random);
            g_string_append(body, left ? PICK(random, commas) : ";");
        }
    }
    g_string_append(body, PICK(random, gaps));
}

TEST(nearly_ordinary_statements_lower_alike)
{
    g_auto(Parsing) parsing = {0};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 20000; trial++) {
        g_autoptr(GString) body = g_string_new(NULL);
        for (int count = 0; count < 6; count++)
            append_statement(body, random);
        char *kernel = kernel_of(&parsing.arena, body->str);
        Text text = text_of(kernel);
        g_strdelimit(kernel, "`", '\0');
        assert_lowers_alike(&parsing, text);
    }
}

TEST(a_text_cut_anywhere_lowers_alike)
{
    g_auto(Parsing) parsing = {0};
    g_auto(Arena) arena = {0};
    const char *kernel =
        kernel_of(&arena, "mov.b32 %r1, 1;\n$L: { .loc 1 2 3\n@%p1 mov.b32 %r2, %r1; }\nmov.b32 %r3, %r2;");
    const char *text = arena_format(&arena, "// A comment\n%s", kernel);
    /* Each copy has its own allocation, so that a sanitizer sees a read past its end. */
    for (size_t length = 1; length < strlen(text); length++) {
        g_autofree char *cut = g_memdup2(text, length);
        assert_lowers_alike(&parsing, (Text){cut, length});
    }
}

TEST(the_shortcut_interns_no_register_of_a_family)
{
    g_auto(Parsing) parsing = {0};
    const Function *function =
        lowered(&parsing, "mov.b32 %r1, 1;\n@%p1 mov.b32 %r2, %r1;\nmov.b32 %r3, %r2;");
    assert_int_equal(function->registers.count, 4);
    assert_int_equal(interner_find(&function->names, text_of("%r2")), NONE);
    assert_text_equal(operand_name(function, function->instructions.items[2].operands.begin), "%r3");
}

TEST(synchronisation_has_its_effect)
{
    g_auto(Parsing) parsing = {0};
    const Function *function =
        lowered(&parsing, "cp.async.commit_group; cp.async.bulk.wait_group.read 0; fence.proxy.async;"
                          "mbarrier.arrive.expect_tx.shared.b64 _, [%r1], 4; tcgen05.wait::ld.sync.aligned;");
    static const Effect effects[] = {EFFECT_COMMIT, EFFECT_WAIT, EFFECT_FENCE, EFFECT_ARRIVE, EFFECT_WAIT};
    for (size_t at = 0; at < G_N_ELEMENTS(effects); at++)
        assert_int_equal(function->instructions.items[at].operation->effect, effects[at]);
}

/* The instruction that the first one jumps to, or NONE. */
static InstructionId first_target(const char *body)
{
    g_auto(Parsing) parsing = {0};
    const Function *function = lowered(&parsing, body);
    const Operand *target = function->instructions.items[0].operands.begin;
    return target->kind == OPERAND_LABEL ? function->labels.items[target->id].instruction : NONE;
}

TEST(a_label_holds_throughout_its_scope)
{
    assert_int_equal(first_target("{ { bra L; } exit; L: exit; }"), 2);
    assert_int_equal(first_target("bra L; { L: exit; }"), NONE);
    assert_int_equal(first_target("{ bra L; } { L: exit; }"), NONE);
    assert_int_equal(first_target("{ bra L; { L: exit; } } L: exit;"), 2);
}

TEST(a_later_label_hides_an_outer_name)
{
    assert_int_equal(first_target("L: { bra L; exit; L: exit; }"), 2);
    assert_int_equal(first_target("{ bra x; exit; x: exit; }"), 2);
    assert_int_equal(first_target("{ bra %r1; exit; %r1: exit; }"), 2);
    g_auto(Parsing) parsing = {0};
    assert_int_equal(lowered(&parsing, "bra g; g: exit;")->variables.count, 1); /* the parameter */
}

TEST(a_huge_range_costs_only_what_is_used)
{
    g_auto(Parsing) parsing = {0};
    const Function *function =
        lowered(&parsing, ".reg .b32 %h<999999999>; mov.b32 %h99999999, 1; mov.b32 %h1, %h099999999;");
    assert_int_equal(function->registers.count, 2);
    assert_int_equal(function->values.items[function->inputs.items[0]].instruction, 0);
}

/* Blocks 1 to 4: a test, one arm, a loop with a phi for %r1, and the ret. */
static const char *const sound_body =
    "mov.b32 %r1, 0; @%p1 bra L; mov.b32 %r1, 1; L: add.u32 %r1, %r1, 1; @%p1 bra L;";

#define ASSERT_CAUGHT(damage)                                       \
    do {                                                            \
        g_auto(Parsing) parsing = {0};                              \
        Function *function = lowered(&parsing, sound_body);         \
        assert_null(function_verify(&parsing.arena, function));     \
        damage;                                                     \
        assert_non_null(function_verify(&parsing.arena, function)); \
    } while (0)

TEST(the_verifier_catches_damaged_instructions)
{
    ASSERT_CAUGHT(function->instructions.items[2].block = 1);
    ASSERT_CAUGHT(function->instructions.items[3].input_count = 0);
    ASSERT_CAUGHT(function->instructions.items[1].operands.begin->id = 7);
    ASSERT_CAUGHT(function->instructions.items[3].operands.begin->reg++);
    ASSERT_CAUGHT(function->instructions.items[0].operands.begin->nested = 1);
    ASSERT_CAUGHT(function->tallies.items[0].count++);
}

TEST(the_verifier_catches_a_damaged_graph)
{
    ASSERT_CAUGHT(function->blocks.items[2].end++);
    ASSERT_CAUGHT(function->graph.predecessors.ids[0] = 2);
    ASSERT_CAUGHT(function->dominators.parent[3] = 2);
    ASSERT_CAUGHT(function->loops.innermost[3] = NO_LOOP);
}

TEST(the_verifier_catches_damaged_values)
{
    ASSERT_CAUGHT(function->inputs.items[function->instructions.items[3].first_input] =
                      function->instructions.items[2].first_value);
    ASSERT_CAUGHT(function->inputs.items[function->first_phi_input] =
                      function->instructions.items[3].first_value);
    ASSERT_CAUGHT(VECTOR_LAST(function->values).block = 4);
    ASSERT_CAUGHT(function->uses.ids[0] = function->first_phi_input);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_corpus_lowers_alike),
        cmocka_unit_test(random_graphs_verify),
        cmocka_unit_test(nearly_ordinary_statements_lower_alike),
        cmocka_unit_test(a_text_cut_anywhere_lowers_alike),
        cmocka_unit_test(the_shortcut_interns_no_register_of_a_family),
        cmocka_unit_test(synchronisation_has_its_effect),
        cmocka_unit_test(a_label_holds_throughout_its_scope),
        cmocka_unit_test(a_later_label_hides_an_outer_name),
        cmocka_unit_test(a_huge_range_costs_only_what_is_used),
        cmocka_unit_test(the_verifier_catches_damaged_instructions),
        cmocka_unit_test(the_verifier_catches_a_damaged_graph),
        cmocka_unit_test(the_verifier_catches_damaged_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
