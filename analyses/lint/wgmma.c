/* The rule wgmma-serialized. A wgmma.mma_async owns its registers from the fence before it to the wait that
   retires its group. If another instruction uses them meanwhile, ptxas makes every multiply in the function
   wait for the one before. Register-to-register moves are let through, as ptxas coalesces them. */
#include "analyses/lint/lint.h"
#include "base/bitset.h"

enum {
    OLDEST = 8, /* no wait leaves more groups pending than this, in practice */
    RETIRED = OLDEST + 1,
};

/* Each array holds the multiply for which it was last set, so none needs clearing. */
typedef struct {
    Lint *lint;
    const Function *function;
    InstructionId multiply;
    InstructionId *accumulates, *feeds; /* by register */
    InstructionId *copies;              /* by value: a mov made it from an accumulator in flight */
    InstructionId *visitor;             /* by block */
    uint8_t *ages;                      /* by block: the fewest commits on a path from the multiply */
    IdVector work;
    Bitset reported; /* by instruction */
} Flight;

static RegisterId register_of(const Function *function, ValueId value)
{
    return function->values.items[value].reg;
}

static void report(Flight *flight, const Instruction *instruction, const char *act, const char *fix)
{
    const Instruction *multiply = &flight->function->instructions.items[flight->multiply];
    if (bitset_add(flight->reported, instruction - flight->function->instructions.items))
        lint_report(flight->lint, (Subject){RULE_WGMMA_SERIALIZED, instruction, flight->multiply, false},
                    "%s %s of the wgmma on line %u, so the multiplies cannot overlap; %s",
                    mnemonic_of(instruction), act, multiply->place.line, fix);
}

static bool reads_accumulator(const Flight *flight, const Instruction *instruction)
{
    VECTOR_EACH (value, instruction_reads(flight->function, instruction))
        if (*value != UNDEFINED_VALUE &&
            (flight->copies[*value] == flight->multiply ||
             flight->accumulates[register_of(flight->function, *value)] == flight->multiply))
            return true;
    return false;
}

static bool writes_any(const Flight *flight, const Instruction *instruction, const InstructionId *owners)
{
    for (uint32_t at = 0; at < instruction->value_count; at++)
        if (owners[register_of(flight->function, instruction->first_value + at)] == flight->multiply)
            return true;
    return false;
}

static bool is_register_move(const Instruction *instruction)
{
    return instruction->operation->opcode == OP_MOV && instruction_read_count(instruction) > 0 &&
           !instruction->guard;
}

static void check_touch(Flight *flight, const Instruction *instruction, bool before_any_wait)
{
    static const char *const fix = "move it after the wgmma.wait_group that covers that multiply";
    if (is_register_move(instruction)) {
        for (uint32_t at = 0; at < instruction->value_count && reads_accumulator(flight, instruction); at++)
            flight->copies[instruction->first_value + at] = flight->multiply;
    } else if (reads_accumulator(flight, instruction)) {
        report(flight, instruction, "reads an accumulator that is still in the hands", fix);
    } else if (writes_any(flight, instruction, flight->accumulates)) {
        report(flight, instruction, "writes an accumulator that is still in the hands", fix);
    } else if (before_any_wait && writes_any(flight, instruction, flight->feeds)) {
        report(flight, instruction, "writes an input that is still in the hands", fix);
    }
}

static bool wait_retires(const Function *function, const Instruction *wait, unsigned age)
{
    int64_t pending = 0;
    operand_constant(function, operands_at(wait->operands, 0), &pending);
    return pending == 0 || age > pending;
}

/* Follows the multiply from `begin` to the end of that block, and returns its age there. */
static unsigned fly_through(Flight *flight, InstructionId begin, InstructionId end, unsigned age,
                            bool is_first)
{
    for (InstructionId id = begin; id < end && lint_spend(flight->lint, RULE_WGMMA_SERIALIZED, 1); id++) {
        const Instruction *instruction = &flight->function->instructions.items[id];
        Opcode opcode = instruction->operation->opcode;
        is_first &= opcode != OP_WGMMA_WAIT_GROUP;
        if (opcode == OP_WGMMA_COMMIT_GROUP)
            age = MIN(age + 1, OLDEST);
        else if ((opcode == OP_WGMMA_WAIT_GROUP && wait_retires(flight->function, instruction, age)) ||
                 (opcode == OP_WGMMA_MMA_ASYNC && !is_first &&
                  writes_any(flight, instruction, flight->accumulates)))
            return RETIRED;
        else if (opcode != OP_WGMMA_MMA_ASYNC)
            check_touch(flight, instruction, is_first);
    }
    return age;
}

static void fly_on(Flight *flight, BlockId from, unsigned age)
{
    VECTOR_EACH (next, lists_at(flight->function->graph.successors, from)) {
        if (age == RETIRED || (flight->visitor[*next] == flight->multiply && flight->ages[*next] <= age))
            continue;
        flight->visitor[*next] = flight->multiply;
        flight->ages[*next] = age;
        VECTOR_PUSH(flight->lint->arena, flight->work, *next);
    }
}

static void claim_registers(Flight *flight, const Instruction *multiply)
{
    const Function *function = flight->function;
    const Operand *a = operands_at(multiply->operands, 1);
    for (uint32_t at = 0; at < multiply->value_count; at++)
        flight->accumulates[register_of(function, multiply->first_value + at)] = flight->multiply;
    for (uint32_t at = 1; a && a->kind == OPERAND_VECTOR && at <= a->nested; at++) {
        ValueId value = operand_value(function, a + at);
        if (value != NONE && value != UNDEFINED_VALUE)
            flight->feeds[register_of(function, value)] = flight->multiply;
    }
}

/* ptxas meets a write after the fence with a fence of its own, but not a read. */
static void check_since_fence(Flight *flight, const Instruction *multiply)
{
    const Instruction *first =
        &flight->function->instructions.items[flight->function->blocks.items[multiply->block].begin];
    const Instruction *reader = NULL;
    for (const Instruction *at = multiply;
         at > first && lint_spend(flight->lint, RULE_WGMMA_SERIALIZED, 1);) {
        Opcode opcode = (--at)->operation->opcode;
        if (opcode == OP_WGMMA_FENCE && reader)
            report(flight, reader, "reads an accumulator after the fence", "move it before the wgmma.fence");
        if (opcode == OP_WGMMA_FENCE || opcode == OP_WGMMA_WAIT_GROUP ||
            writes_any(flight, at, flight->accumulates))
            return;
        if (opcode != OP_MOV && opcode != OP_WGMMA_MMA_ASYNC && reads_accumulator(flight, at))
            reader = at;
    }
}

static void check_multiply(Flight *flight, InstructionId id)
{
    const Function *function = flight->function;
    const Instruction *multiply = &function->instructions.items[id];
    flight->multiply = id;
    claim_registers(flight, multiply);
    check_since_fence(flight, multiply);
    fly_on(flight, multiply->block,
           fly_through(flight, id + 1, function->blocks.items[multiply->block].end, 0, true));
    while (flight->work.count && lint_spend(flight->lint, RULE_WGMMA_SERIALIZED, 1)) {
        BlockId next = VECTOR_POP(flight->work);
        const Block *block = &function->blocks.items[next];
        fly_on(flight, next, fly_through(flight, block->begin, block->end, flight->ages[next], false));
    }
}

static bool uses_wgmma(const Lint *lint)
{
    if (lint_metric(lint, METRIC_TENSOR_OPS) > 0)
        VECTOR_EACH (instruction, lint->function->instructions)
            if (instruction->operation->opcode == OP_WGMMA_MMA_ASYNC)
                return true;
    return false;
}

/* ptxas inlines the functions that it has, and cannot know what any other does to the registers. */
static void check_call(Lint *lint, const Instruction *call)
{
    const Operand *callee = instruction_callee(call);
    if (!callee || callee->kind != OPERAND_FUNCTION || callee->id == NONE ||
        lint->function->module->functions.items[callee->id].is_defined)
        return;
    lint_report(
        lint, (Subject){RULE_WGMMA_SERIALIZED, call, callee->name, false},
        "the call to %.*s, which is not in this module, keeps the multiplies from overlapping; remove it, "
        "or define the function here",
        TEXT_ARGS(operand_name(lint->function, callee)));
}

void lint_wgmma(Lint *lint)
{
    const Function *function = lint->function;
    if (!uses_wgmma(lint))
        return;
    Flight flight = {.lint = lint,
                     .function = function,
                     .accumulates = ARENA_NONES(lint->arena, function->registers.count),
                     .feeds = ARENA_NONES(lint->arena, function->registers.count),
                     .copies = ARENA_NONES(lint->arena, function->values.count),
                     .visitor = ARENA_NONES(lint->arena, function->blocks.count),
                     .ages = ARENA_ARRAY(lint->arena, uint8_t, function->blocks.count),
                     .reported = bitset_new(lint->arena, function->instructions.count)};
    for (InstructionId id = 0; id < function->instructions.count; id++) {
        const Instruction *instruction = &function->instructions.items[id];
        if (!is_reachable(function, instruction->block))
            continue;
        if (instruction->operation->opcode == OP_WGMMA_MMA_ASYNC)
            check_multiply(&flight, id);
        else if (instruction->operation->effect == EFFECT_CALL)
            check_call(lint, instruction);
    }
}
