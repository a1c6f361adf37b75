/* The rule slow-division. The hardware has no integer divider, and only a constant divisor becomes a
   multiply. */
#include "analyses/lint/lint.h"

/* Compilers put a 32-bit division beside each 64-bit one, for when both operands turn out to be small. */
static bool is_shortcut(const Function *function, const Instruction *division)
{
    for (uint32_t index = 1; index <= 2; index++) {
        const Instruction *writer = value_writer(function, source_value(function, division, index));
        if (writer && writer->block == division->block && writer->operation->opcode == OP_CVT &&
            type_bits(writer->operation->types[1]) == 64)
            return true;
    }
    return false;
}

/* Without an optimiser, any other divisor may be a constant that came through a call, a loop or the stack. */
static bool is_kernel_argument(const Function *function, const Operand *divisor)
{
    enum {
        MOST_MOVES = 4
    };
    const Instruction *writer = value_writer(function, operand_value(function, divisor));
    for (int moves = 0; writer && moves < MOST_MOVES &&
                        (writer->operation->opcode == OP_MOV || writer->operation->opcode == OP_CVT);
         moves++)
        writer = value_writer(function, source_value(function, writer, 1));
    return writer && loads_kernel_parameter(function, writer);
}

static void check_division(Lint *lint, const Instruction *division)
{
    const Function *function = lint->function;
    bool is_wide = type_bits(division->operation->types[0]) == 64;
    const Operand *divisor = operands_at(division->operands, 2);
    if ((!is_wide && is_shortcut(function, division)) || is_compile_time(lint, divisor) ||
        (is_unoptimised(lint) && !is_kernel_argument(function, divisor)))
        return;
    Subject subject = {RULE_SLOW_DIVISION, division, 0, !is_wide};
    if (is_wide)
        lint_report(lint, subject,
                    "%s by a run-time value takes about 90 instructions, or 30 where a test finds small "
                    "operands; use 32-bit indices, or "
                    "multiply by a reciprocal that the host computes",
                    mnemonic_of(division));
    else
        lint_report(lint, subject,
                    "%s by a run-time value takes up to 25 instructions%s; make the divisor a "
                    "constant, or multiply by a reciprocal that the host computes",
                    mnemonic_of(division), loop_depth(function, division->block) ? " in each iteration" : "");
}

void lint_divisions(Lint *lint)
{
    VECTOR_EACH (instruction, lint->function->instructions) {
        const Operation *operation = instruction->operation;
        if ((operation->opcode == OP_DIV || operation->opcode == OP_REM) &&
            type_is_integer(operation->types[0]) && is_reachable(lint->function, instruction->block))
            check_division(lint, instruction);
    }
}
