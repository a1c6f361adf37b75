/* The parser's trees, the highlighter, and constant expressions against ptxas. */
#include <elf.h>
#include <glib/gstdio.h>

#include "parsing.h"
#include "ptx/highlight.h"
#include "testing.h"

/* A backquote stands for a NUL. */
static SyntaxTree parse(Parsing *parsing, const char *statements)
{
    char *source = arena_format(&parsing->arena, ".entry k() {%s}", statements);
    Text text = text_of(source);
    g_strdelimit(source, "`", '\0');
    Modules modules = parse_modules(&parsing->parser, &parsing->arena, text);
    return parse_body(&parsing->parser, &parsing->arena, text, modules.items[0].tree.functions.items);
}

static Operands first_operands(SyntaxTree body)
{
    return statement_operands(&body, &body.statements.items[1]);
}

static const Operand *folded(Parsing *parsing, const char *expression)
{
    SyntaxTree body = parse(parsing, arena_format(&parsing->arena, "mov %s;", expression));
    return diagnostics_have_error(&body.diagnostics) ? NULL : first_operands(body).begin;
}

TEST(operands_nest)
{
    g_auto(Parsing) parsing = {0};
    Operands operands =
        first_operands(parse(&parsing, "@ ! p tex .2d {a, _}|q, [t, {x.y, 1}], [r+-4], (b);"));
    static const OperandKind kinds[] = {OPERAND_NAME, OPERAND_PAIR, OPERAND_ADDRESS, OPERAND_ADDRESS,
                                        OPERAND_LIST};
    assert_int_equal(operands_count(operands), G_N_ELEMENTS(kinds));
    for (uint32_t at = 0; at < G_N_ELEMENTS(kinds); at++)
        assert_int_equal(operands_at(operands, at)->kind, kinds[at]);
    assert_true(operands.begin->flags & OPERAND_NEGATED);
    assert_int_equal(operands_at(operands, 2)[3].selector, SELECTOR_Y);
    assert_int_equal(operands_at(operands, 3)[1].value, -4);
}

TEST(only_the_first_word_is_a_mnemonic)
{
    g_auto(Parsing) parsing = {0};
    assert_int_equal(operands_at(first_operands(parse(&parsing, "op.x a, v.x -1;")), 1)->value, -1);
    assert_int_equal(operands_at(first_operands(parse(&parsing, "op.x a, bra [b];")), 1)->kind,
                     OPERAND_ELEMENT);
    SyntaxTree body = parse(&parsing, "ret op.x a, b;");
    assert_true(g_str_has_prefix(body.diagnostics.items[0].message, "unexpected 'a'"));
}

TEST(all_after_the_sign_is_the_offset)
{
    g_auto(Parsing) parsing = {0};
    assert_int_equal(folded(&parsing, "a+1<<2|1")->value, 5);
    assert_null(folded(&parsing, "a<<2"));
}

TEST(declarations_share_their_type)
{
    g_auto(Parsing) parsing = {0};
    SyntaxTree body = parse(&parsing, ".local .align 8 .v2.f32 a[3][WARP_SZ], b<4>;");
    const Variable *variables = body.variables.items;
    assert_int_equal(variable_size(&variables[0]), 3 * 32 * 8);
    assert_int_equal(variables[1].range, 4);
    assert_int_equal(variables[1].align, 8);
}

TEST(a_table_of_numbers_hides_no_name_and_no_error)
{
    g_auto(Parsing) parsing = {0};
    SyntaxTree body = parse(&parsing, ".global .u64 t[] = {1, 2, 30,4, 0, f, 5, 6, g, 8,\n9, 10};");
    assert_int_equal(body.diagnostics.count, 0);
    assert_int_equal(body.initializer_names.count, 2);
    body = parse(&parsing, ".global .u8 t[] = {1, 2, 3, 4,\n5, 6, 09, 7, 8};");
    assert_int_equal(body.diagnostics.items[0].line, 2);
    assert_int_equal(body.diagnostics.items[0].column, 7);
}

/* The text has no byte after its last, so a sanitizer sees any read past it. */
TEST(a_table_of_numbers_may_be_cut_anywhere)
{
    static const char whole[] = ".global .u32 t[] = {1, 20,300, 0, 4000, 5}";
    g_auto(Parsing) parsing = {0};
    for (size_t length = strcspn(whole, "{"); length < sizeof whole; length++) {
        g_autofree char *cut = memcpy(g_malloc(length), whole, length);
        Modules modules = parse_modules(&parsing.parser, &parsing.arena, (Text){cut, length});
        assert_true(diagnostics_have_error(&modules.items[0].tree.diagnostics));
    }
}

TEST(what_ptxas_refuses_to_fold_is_an_error)
{
    static const char *const refused[] = {"1+1.0",   "!1.0",  "(.u32)1", "(.s64)1.0", "1.0&&1.0",
                                          "0?1/0:1", "1 % 0", "1.0/0.0", "1?1.0:2.0"};
    g_auto(Parsing) parsing = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        assert_null(folded(&parsing, refused[i]));
}

#define PICK(random, choices) (choices)[g_rand_int_range(random, 0, G_N_ELEMENTS(choices))]

/* Operators are applied in turn to the last expression, with and without parentheses. */
static char *random_expression(Arena *arena, GRand *random)
{
    static const char *const atoms[] = {"0",
                                        "1",
                                        "2",
                                        "3U",
                                        "7",
                                        "63",
                                        "64",
                                        "65",
                                        "-1",
                                        "-7",
                                        "-64",
                                        "0x1F",
                                        "017",
                                        "0b101",
                                        "WARP_SZ",
                                        "4294967297",
                                        "0x8000000000000000",
                                        "9223372036854775807",
                                        "18446744073709551615",
                                        "(1.5<2e0)",
                                        "(0.1+0.2==0.3)"};
    static const char *const unary[] = {"", "", "", "-", "+", "~", "!", "(.s64)", "(.u64)"};
    static const char *const binary[] = {"*",  "/",  "%",  "+", "-", "<<", ">>", "<",  ">",      "<=",
                                         ">=", "==", "!=", "&", "^", "|",  "&&", "||", "? -2 :", "? 5U :"};
    char *text = arena_string(arena, PICK(random, atoms));
    for (int steps = g_rand_int_range(random, 1, 5); steps > 0; steps--) {
        const char *sign = PICK(random, binary);
        const char *atom = PICK(random, atoms);
        const char *prefix = PICK(random, unary);
        text = g_rand_boolean(random) ? arena_format(arena, "%s %s %s", text, sign, atom)
                                      : arena_format(arena, "%s %s %s", atom, sign, text);
        text = g_rand_boolean(random) ? arena_format(arena, "%s(%s)", prefix, text) : text;
    }
    return text;
}

/* The bytes that ptxas gives a module's initialised global variables. */
static const char *assemble_data(Arena *arena, const char *ptx)
{
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    char *source = arena_format(arena, "%s/a.ptx", folder);
    char *cubin = arena_format(arena, "%s/a.cubin", folder);
    char *command[] = {"ptxas", source, "-o", cubin, NULL};
    g_autofree char *bytes = NULL;
    assert_true(g_file_set_contents(source, ptx, -1, NULL));
    assert_true(g_spawn_sync(NULL, command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, NULL, NULL));
    assert_true(g_file_get_contents(cubin, &bytes, NULL, NULL));
    assert_int_equal(g_remove(source) | g_remove(cubin) | g_rmdir(folder), 0);
    const Elf64_Ehdr *header = (const void *)bytes;
    const Elf64_Shdr *section = (const void *)(bytes + header->e_shoff);
    const char *names = bytes + section[header->e_shstrndx].sh_offset;
    while (!g_str_equal(names + section->sh_name, ".nv.global.init"))
        section++;
    return arena_copy(arena, bytes + section->sh_offset, section->sh_size);
}

TEST(constant_expressions_agree_with_ptxas)
{
    enum {
        COUNT = 6000
    };
    g_autofree char *ptxas = g_find_program_in_path("ptxas");
    if (!ptxas) {
        print_message("needs ptxas\n");
        skip();
    }
    g_auto(Parsing) parsing = {0};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) ptx =
        g_string_new(".version 7.0\n.target sm_75\n.address_size 64\n.global .u64 v[] = {");
    VECTOR(char *) texts = {0};
    VECTOR(int64_t) values = {0};
    while (texts.count < COUNT) {
        char *text = random_expression(&parsing.arena, random);
        /* Every other one shows its type, by whether it can be below zero. */
        text = texts.count % 2 ? text : arena_format(&parsing.arena, "(%s) * 0 - 1 < 0", text);
        const Operand *operand = folded(&parsing, text);
        if (!operand)
            continue;
        g_string_append_printf(ptx, "%s,\n", text);
        VECTOR_PUSH(&parsing.arena, texts, text);
        VECTOR_PUSH(&parsing.arena, values, operand->value);
    }
    const int64_t *expected = (const void *)assemble_data(&parsing.arena, g_string_append(ptx, "1};\n")->str);
    unsigned wrong = 0;
    for (uint32_t at = 0; at < COUNT; at++)
        if (values.items[at] != expected[at] && wrong++ < 20)
            print_message("%s is %" G_GINT64_FORMAT ", not %" G_GINT64_FORMAT "\n", texts.items[at],
                          expected[at], values.items[at]);
    assert_int_equal(wrong, 0);
}

static void note_class(Text piece, Highlight highlight, void *letters)
{
    for (size_t at = 0; at < piece.length; at++)
        g_string_append_c(letters, " omtdrSlnsc"[highlight]);
}

TEST(highlights_follow_the_statement)
{
    static const char *const cases[][2] = {
        {"L: @!p ld.global.u32 %r, [v+4]; // x", "l    r oommmmmmmtttt rr     n   cccc"},
        {".reg .b32 a<2>; mov.u32 a1, %tid.x; bra add;", "dddd tttt r n   oootttt rr  SSSSSS  ooo lll "},
        {".file 1 \"a\"\nret;", "ddddd n sss ooo "},
        {".entry add() {ret;}", "dddddd        ooo  "},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) letters = g_string_new(NULL);
        highlight_text(text_of(cases[i][0]), note_class, letters);
        assert_string_equal(letters->str, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operands_nest),
        cmocka_unit_test(only_the_first_word_is_a_mnemonic),
        cmocka_unit_test(all_after_the_sign_is_the_offset),
        cmocka_unit_test(declarations_share_their_type),
        cmocka_unit_test(a_table_of_numbers_hides_no_name_and_no_error),
        cmocka_unit_test(a_table_of_numbers_may_be_cut_anywhere),
        cmocka_unit_test(what_ptxas_refuses_to_fold_is_an_error),
        cmocka_unit_test(constant_expressions_agree_with_ptxas),
        cmocka_unit_test(highlights_follow_the_statement),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
