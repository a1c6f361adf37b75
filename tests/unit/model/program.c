#include "model/program.h"

#define MODULE_HEADING ".version 8.5\n.target sm_90\n.address_size 64\n"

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
    static const char *const symbols[SYMBOL_COUNT] = {"tile",    "stage", "output", "input",  "results",
                                                      "signals", "frame", "first",  "second", "trips"};
    uint32_t number = argument.value % BANK_SIZE;
    if (argument.kind == ARGUMENT_LITERAL)
        g_string_append_printf(text, "%d", (int32_t)argument.value);
    else if (argument.kind == ARGUMENT_SPECIAL)
        g_string_append_printf(text, "%%%s", specials[argument.value]);
    else if (argument.kind == ARGUMENT_SYMBOL)
        g_string_append(text, symbols[argument.value]);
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
    g_string_append(text, MODULE_HEADING);
    g_string_append(text, program->is_kernel
                              ? ".visible .entry model("
                              : ".visible .func (.reg .b32 %r1) model(.reg .b32 %r0, .reg .b64 %d0, ");
    g_string_append(text, ".param .u64 pointer, .param .u32 number)\n");
    if (program->hint == SHAPE_REQUIRED)
        g_string_append_printf(text, ".reqntid %u, %u, %u\n", block.x, block.y, block.z);
    if (program->hint == SHAPE_BOUNDED)
        g_string_append_printf(text, ".maxntid %u, 1, 1\n", block.x * block.y * block.z);
}

/* A function that is not a kernel has some of them as its parameters. */
static void print_registers(GString *text, bool is_kernel)
{
    g_string_append_printf(text, ".reg .v4 .b32 %%v<%d>;", BANK_SIZE / 4);
    for (uint32_t bank = 0; bank < BANK_ELEMENT; bank++) {
        bool has_parameters = !is_kernel && (bank == BANK_32 || bank == BANK_64);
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
        else if (*form == '@')
            g_string_append_printf(text, "%s%s", step->space ? "." : "",
                                   step->space ? space_name(step->space) : "");
        else if (*form == '#')
            g_string_append_printf(text, "%u", 8 * step->bytes);
        else
            g_string_append_c(text, *form);
    }
    if (step->operation == DO_BRA)
        g_string_append_printf(text, "L%u", step->targets[0]);
    if (step->operation == DO_BRX)
        g_string_append_printf(text, "T%u", id);
    g_string_append(text, step->operation == DO_TAKE_RESULT ? "\n" : ";\n");
}

static uint32_t current_line(Printer *printer)
{
    for (; printer->counted < printer->text->len; printer->counted++)
        printer->line += printer->text->str[printer->counted] == '\n';
    return printer->line;
}

static void print_steps(Printer *printer, ModelProgram *program)
{
    GString *text = printer->text;
    for (uint32_t id = 0; id < program->steps.count; id++) {
        Step *step = &program->steps.items[id];
        print_labels(text, program, id);
        if (step->operation == DO_BRX)
            print_table(text, step, id);
        step->line = current_line(printer);
        print_step(text, step, id);
    }
    print_labels(text, program, program->steps.count);
    g_string_append(text, "}\n");
}

const char *program_print(Arena *arena, ModelProgram *program)
{
    g_autoptr(GString) text = g_string_new("");
    print_heading(text, program);
    g_string_append(text, "{\n.shared .align 128 .b8 tile[16384]; .local .align 16 .b8 frame[256];\n");
    print_registers(text, program->is_kernel);
    print_steps(&(Printer){text, 0, 1}, program);
    return arena_string(arena, text->str);
}

static void print_callee(Printer *printer, BlockProgram *program)
{
    g_string_append(printer->text,
                    program->passes_registers
                        ? ".func (.reg .b32 %r1) callee(.reg .b32 %r0, .reg .b64 %d0)\n{\n"
                        : ".func (.param .b32 result) callee(.param .b32 word, .param .b64 pointer)\n{\n");
    print_registers(printer->text, !program->passes_registers);
    print_steps(printer, &program->callee);
}

const char *block_program_print(Arena *arena, BlockProgram *program)
{
    g_autoptr(GString) text = g_string_new(MODULE_HEADING);
    Printer printer = {text, 0, 1};
    const uint32_t *bytes = program->variable_bytes;
    g_string_append_printf(text,
                           ".shared .align 16 .b8 tile[%u];\n.shared .align 16 .b8 stage[%u];\n"
                           ".shared .align 16 .b8 signals[%u];\n",
                           bytes[SYMBOL_TILE], bytes[SYMBOL_STAGE], bytes[SYMBOL_SIGNALS]);
    if (program->callee.steps.count)
        print_callee(&printer, program);
    g_string_append_printf(text,
                           ".visible .entry model(.param .u32 first, .param .u32 second, .param .u32 trips,\n"
                           "    .param .u64 input, .param .u64 output, .param .u64 results)\n{\n"
                           ".local .align 16 .b8 frame[%u];\n",
                           bytes[SYMBOL_FRAME]);
    print_registers(text, true);
    print_steps(&printer, &program->kernel);
    return arena_string(arena, text->str);
}

const char *register_name(Arena *arena, uint32_t reg)
{
    g_autoptr(GString) name = g_string_new(NULL);
    print_argument(name, (StepArgument){ARGUMENT_REGISTER, reg});
    return arena_string(arena, name->str);
}
