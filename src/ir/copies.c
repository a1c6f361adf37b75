/* Looks through copies. A copy is a mov of one scalar with no guard; packing and unpacking are not copies. */
#include "ir/stages.h"

enum {
    MOST_PASSED = 16 /* by one search, which keeps the time linear */
};

/* The operand that the instruction copies, or NULL. */
static const Operand *copied_operand(const Instruction *instruction)
{
    bool is_copy = instruction->operation->opcode == OP_MOV && !instruction->guard &&
                   instruction->value_count == 1 && !instruction->operands.begin->nested;
    return is_copy ? operands_at(instruction->operands, 1) : NULL;
}

/* The value that the operand reads, or NONE if it is not a register or is negated or displaced. */
static ValueId unchanged_value(const Function *function, const Operand *operand)
{
    return operand && !operand->flags ? operand_value(function, operand) : NONE;
}

static void follow_copies_in(Function *function, BlockId id)
{
    Block block = function->blocks.items[id];
    for (InstructionId at = block.begin; at < block.end; at++) {
        const Instruction *instruction = &function->instructions.items[at];
        ValueId source = unchanged_value(function, copied_operand(instruction));
        if (source != NONE)
            function->originals[instruction->first_value] = function->originals[source];
    }
}

/* In reverse postorder a copy comes after its source, so one pass shortens every chain to one step. */
void follow_copies(Arena *arena, Function *function)
{
    function->originals = ARENA_ARRAY(arena, ValueId, function->values.count);
    for (ValueId value = 0; value < function->values.count; value++)
        function->originals[value] = value;
    for (uint32_t rank = 0; rank < function->search.reached; rank++)
        follow_copies_in(function, function->search.in_rank_order[rank]);
    for (BlockId block = 0; block < function->blocks.count; block++)
        if (!is_reachable(function, block))
            follow_copies_in(function, block);
}

ValueId original_value(const Function *function, const Operand *operand)
{
    ValueId value = unchanged_value(function, operand);
    return value == NONE ? NONE : function->originals[value];
}

const Operand *value_copied_from(const Function *function, ValueId value)
{
    const Instruction *writer = value == NONE ? NULL : value_writer(function, function->originals[value]);
    return writer ? copied_operand(writer) : NULL;
}

const Operand *original_operand(const Function *function, const Operand *operand)
{
    const Operand *copied = value_copied_from(function, unchanged_value(function, operand));
    return copied ? copied : operand;
}

const Instruction *original_writer(const Function *function, ValueId value,
                                   bool (*passes_on)(const Function *, const Instruction *))
{
    for (unsigned passed = 0; value != NONE && passed <= MOST_PASSED; passed++) {
        const Instruction *writer = value_writer(function, function->originals[value]);
        uint32_t guards = writer && writer->guard;
        if (!writer || instruction_read_count(writer) == guards || !passes_on(function, writer))
            return writer;
        value = function->inputs.items[writer->first_input + guards];
    }
    return NULL;
}

bool operand_constant(const Function *function, const Operand *operand, int64_t *constant)
{
    operand = original_operand(function, operand);
    if (!operand || operand->kind != OPERAND_INTEGER)
        return false;
    *constant = operand->value;
    return true;
}
