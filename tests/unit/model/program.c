#include "model/program.h"

static const struct {
    char letter;
    uint32_t bits;
    const char *type;
} banks[BANK_COUNT] = {{'p', 1, "pred"}, {'b', 8, "b8"},     {'h', 16, "b16"}, {'r', 32, "b32"},
                       {'d', 64, "b64"}, {'q', 128, "b128"}, {'a', 64, "b64"}, {'e', 32, "b32"}};

const char *operation_form(StepKind operation)
{
    static const char *const forms[] = {
#define OPERATION(id, form, result) form,
#include "model/operations.def"
#undef OPERATION
    };
    return forms[operation];
}

Bank bank_of_letter(char letter)
{
    for (Bank bank = 0; bank < BANK_COUNT; bank++)
        if (banks[bank].letter == g_ascii_tolower(letter))
            return bank;
    return g_ascii_tolower(letter) == 'v' ? BANK_ELEMENT : BANK_32;
}

uint32_t register_bits(uint32_t reg)
{
    return banks[reg / BANK_SIZE].bits;
}

typedef struct {
    GString *text;
    size_t counted; /* the bytes whose newlines are in `line` */
    uint32_t line;
} Printer;

static void print_argument(GString *text, StepArgument argument)
{
    static const char *const specials[SREG_COUNT] = {"tid.x",  "tid.y",  "tid.z",   "laneid", "lanemask_lt",
                                                     "ntid.x", "ntid.y", "ctaid.x", "smid"};
    uint32_t number = argument.value % BANK_SIZE;
    if (argument.kind == ARGUMENT_LITERAL)
        g_string_append_printf(text, "%d", (int32_t)argument.value);
    else if (argument.kind == ARGUMENT_SPECIAL)
        g_string_append_printf(text, "%%%s", specials[argument.value]);
    else if (argument.kind == ARGUMENT_VECTOR)
        g_string_append_printf(text, "%%v%u", number / 4);
    else if (argument.value / BANK_SIZE == BANK_ELEMENT)
        g_string_append_printf(text, "%%v%u.%c", number / 4, "xyzw"[number % 4]);
    else
        g_string_append_printf(text, "%%%c%u", banks[argument.value / BANK_SIZE].letter, number);
}

static void print_heading(GString *text, const ModelProgram *program)
{
    BlockShape block = program->block;
    g_string_append(text, ".version 8.5\n.target sm_90\n.address_size 64\n");
    g_string_append(text, program->is_kernel
                              ? ".visible .entry model("
                              : ".visible .func (.reg .b32 %r1) model(.reg .b32 %r0, .reg .b64 %d0, ");
    g_string_append(text, ".param .u64 pointer, .param .u32 number)\n");
    if (program->hint == SHAPE_REQUIRED)
        g_string_append_printf(text, ".reqntid %u, %u, %u\n", block.x, block.y, block.z);
    if (program->hint == SHAPE_BOUNDED)
        g_string_append_printf(text, ".maxntid %u, 1, 1\n", block.x * block.y * block.z);
}

static void print_declarations(GString *text, const ModelProgram *program)
{
    g_string_append(text, ".shared .align 128 .b8 tile[16384]; .local .align 16 .b8 frame[256];\n");
    g_string_append_printf(text, ".reg .v4 .b32 %%v<%d>;", BANK_SIZE / 4);
    for (uint32_t bank = 0; bank < BANK_ELEMENT; bank++) {
        bool has_parameters = !program->is_kernel && (bank == BANK_32 || bank == BANK_64);
        uint32_t first = bank == BANK_32 ? 2 : 1;
        if (!has_parameters)
            g_string_append_printf(text, " .reg .%s %%%c<%d>;", banks[bank].type, banks[bank].letter,
                                   BANK_SIZE);
        for (uint32_t number = first; has_parameters && number < BANK_SIZE; number++)
            g_string_append_printf(text, " .reg .%s %%%c%u;", banks[bank].type, banks[bank].letter, number);
    }
    g_string_append_c(text, '\n');
}

static void print_labels(GString *text, const ModelProgram *program, uint32_t step)
{
    for (uint32_t label = 0; label < program->labels.count; label++)
        if (program->labels.items[label] == step)
            g_string_append_printf(text, "L%u:\n", label);
}

static void print_table(GString *text, const Step *step, uint32_t id)
{
    g_string_append_printf(text, "T%u: .branchtargets", id);
    for (uint32_t at = 0; at < step->target_count; at++)
        g_string_append_printf(text, "%s L%u", at ? "," : "", step->targets[at]);
    g_string_append(text, ";\n");
}

static void print_step(GString *text, const Step *step, uint32_t id)
{
    g_string_append(text, "    ");
    if (step_is_guarded(step)) {
        g_string_append(text, step->guard_negated ? "@!" : "@");
        print_argument(text, step->guard);
        g_string_append_c(text, ' ');
    }
    const StepArgument *argument = step->arguments;
    for (const char *form = operation_form(step->operation); *form; form++) {
        if (*form == '$' && *++form)
            print_argument(text, *argument++);
        else
            g_string_append_c(text, *form);
    }
    if (step->operation == DO_BRA)
        g_string_append_printf(text, "L%u", step->targets[0]);
    if (step->operation == DO_BRX)
        g_string_append_printf(text, "T%u", id);
    g_string_append(text, ";\n");
}

static uint32_t current_line(Printer *printer)
{
    for (; printer->counted < printer->text->len; printer->counted++)
        printer->line += printer->text->str[printer->counted] == '\n';
    return printer->line;
}

const char *program_print(Arena *arena, ModelProgram *program)
{
    g_autoptr(GString) text = g_string_new("");
    Printer printer = {text, 0, 1};
    print_heading(text, program);
    g_string_append(text, "{\n");
    print_declarations(text, program);
    for (uint32_t id = 0; id < program->steps.count; id++) {
        Step *step = &program->steps.items[id];
        print_labels(text, program, id);
        if (step->operation == DO_BRX)
            print_table(text, step, id);
        step->line = current_line(&printer);
        print_step(text, step, id);
    }
    print_labels(text, program, program->steps.count);
    g_string_append(text, "}\n");
    return arena_string(arena, text->str);
}

const char *register_name(Arena *arena, uint32_t reg)
{
    g_autoptr(GString) name = g_string_new(NULL);
    print_argument(name, (StepArgument){ARGUMENT_REGISTER, reg});
    return arena_string(arena, name->str);
}
