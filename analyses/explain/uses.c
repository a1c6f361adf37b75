/* Names values by what they are used for. The source often cannot: in a library's GEMM, every value comes
   from the same few wrappers. */
#include "analyses/explain/explainer.h"

typedef struct {
    Arena *arena;
    const Function *function;
    HeldUse *uses; /* by value */
    IdVector work;
} UseFinder;

static void mark(UseFinder *finder, ValueId value, HeldUse use)
{
    if (value == UNDEFINED_VALUE || finder->uses[value] <= use)
        return;
    finder->uses[value] = use;
    VECTOR_PUSH(finder->arena, finder->work, value);
}

static void mark_operand(UseFinder *finder, const Operand *operand, HeldUse use)
{
    for (const Operand *part = operand; part && part <= operand + operand->nested; part++)
        for (uint32_t at = 0; part->kind == OPERAND_REGISTER && at < part->registers; at++)
            mark(finder, finder->function->inputs.items[part->id + at], use);
}

/* A wgmma takes B, and often A, from shared memory. Their operands are then descriptors. */
static void mark_matrices(UseFinder *finder, const Instruction *multiply)
{
    const Operand *a = operands_at(multiply->operands, 1);
    if (multiply->operation->writes == WRITES_FIRST) {
        mark_operand(finder, a, USE_A_FRAGMENT);
        mark_operand(finder, operands_at(multiply->operands, 2), USE_B_FRAGMENT);
        mark_operand(finder, operands_at(multiply->operands, 3), USE_ACCUMULATOR);
    } else if (multiply->operation->writes == WRITES_UPDATED) {
        mark_operand(finder, operands_at(multiply->operands, 0), USE_ACCUMULATOR);
        if (a && (a->nested || a->registers > 1))
            mark_operand(finder, a, USE_A_FRAGMENT);
    }
}

static void mark_addresses(UseFinder *finder, InstructionId id)
{
    const Function *function = finder->function;
    VECTOR_EACH (value, instruction_reads(function, &function->instructions.items[id]))
        if (*value != UNDEFINED_VALUE &&
            register_set_has(&function->addressing[id], function->values.items[*value].reg))
            mark(finder, *value, USE_ADDRESS);
}

/* A matrix is the same one through phis and moves. An address takes in all that it is computed from. */
static void mark_sources(UseFinder *finder, ValueId value)
{
    const Function *function = finder->function;
    const Instruction *writer = value_writer(function, value);
    HeldUse use = finder->uses[value];
    IdSpan sources = {0};
    if (!writer && function->values.items[value].block != ENTRY_BLOCK)
        sources = phi_inputs(function, value);
    else if (writer &&
             (moves_registers(writer) || (use == USE_ADDRESS && writer->operation->effect == EFFECT_NONE)))
        sources = instruction_reads(function, writer);
    VECTOR_EACH (source, sources)
        mark(finder, *source, use);
}

static HeldUse use_by_maker(const Function *function, const Instruction *maker)
{
    const Operation *operation = maker->operation;
    if (operation->effect == EFFECT_MULTIPLY || operation->opcode == OP_TCGEN05_LD)
        return USE_ACCUMULATOR;
    bool is_loaded = operation->effect == EFFECT_LOAD && operation->space != SPACE_CONST;
    return function->is_machine_code && is_loaded ? USE_LOADED : USE_OTHER;
}

const HeldUse *find_uses(Arena *arena, const Function *function, const InstructionId *definitions)
{
    UseFinder finder = {arena, function, .uses = ARENA_ARRAY(arena, HeldUse, function->values.count)};
    for (ValueId value = 0; value < function->values.count; value++)
        finder.uses[value] = definitions[value] == NONE
                                 ? USE_OTHER
                                 : use_by_maker(function, &function->instructions.items[definitions[value]]);
    for (InstructionId id = 0; id < function->instructions.count; id++) {
        if (function->instructions.items[id].operation->effect == EFFECT_MULTIPLY)
            mark_matrices(&finder, &function->instructions.items[id]);
        else if (function->addressing)
            mark_addresses(&finder, id);
    }
    while (finder.work.count)
        mark_sources(&finder, VECTOR_POP(finder.work));
    return finder.uses;
}
