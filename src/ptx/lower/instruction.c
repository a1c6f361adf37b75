/* Lowers an instruction that the grammar has read: resolves its names, and lists what it reads and writes. */
#include "ptx/lower/lowering.h"

void reserve_operands(Lowering *lowering, uint32_t count)
{
    enum {
        LEAST_ROOM = 512
    };
    if (lowering->room.begin && lowering->room.end - lowering->room.begin >= count)
        return;
    count = MAX(count, LEAST_ROOM);
    lowering->room.begin = ARENA_ARRAY(lowering->arena, Operand, count);
    lowering->room.end = lowering->room.begin + count;
}

void resolve_name(Lowering *lowering, Operand *operand)
{
    Referent referent = scopes_resolve(&lowering->scopes, operand->name);
    if (referent.kind != OPERAND_NAME)
        scopes_state(&lowering->scopes, operand->name)->last_resolved = operand->offset;
    operand->kind = referent.kind;
    operand->id = referent.id;
    if (referent.kind != OPERAND_REGISTER)
        return;
    uint32_t elements = lowering->function->registers.items[referent.id].declaration->vector;
    bool is_element =
        elements > 1 && operand->selector >= SELECTOR_X && operand->selector <= MIN(elements, SELECTOR_W);
    operand->reg = referent.id + (is_element ? operand->selector - SELECTOR_X : 0);
    operand->registers = is_element ? 1 : elements;
}

static RegisterId carry_flag(Lowering *lowering)
{
    if (lowering->carry == NONE) {
        lowering->carry = lowering->function->registers.count;
        VECTOR_PUSH(lowering->arena, lowering->function->registers, (Register){.name = text_of("")});
    }
    return lowering->carry;
}

void add_implicit_operands(Lowering *lowering, const Instruction *instruction)
{
    const Function *function = lowering->function;
    const Operation *operation = instruction->operation;
    if (operation->traits & TRAIT_READS_CARRY)
        add_input(lowering, carry_flag(lowering));
    if (has_modifier(operation, MOD_CC))
        add_value(lowering, carry_flag(lowering), function->instructions.count);
    if (operation->effect == EFFECT_RETURN)
        VECTOR_EACH (result, lowering->results)
            add_input(lowering, *result);
    if (instruction->guard)
        for (ValueId value = instruction->first_value; value < function->values.count; value++)
            add_input(lowering, function->values.items[value].reg);
}

void lower_name(Lowering *lowering, Instruction *instruction, Operand *operand, unsigned role)
{
    resolve_name(lowering, operand);
    if (operand->kind == OPERAND_REGISTER)
        use_register(lowering, operand, role);
    instruction->has_symbols |= operand->kind != OPERAND_REGISTER ||
                                lowering->function->registers.items[operand->reg].at_module_scope;
}

void note_early_uses(Lowering *lowering, const Instruction *instruction)
{
    for (Operand *part = operands_with_guard(instruction).begin; part < instruction->operands.end; part++)
        if (part->kind == OPERAND_NAME)
            note_early_use(lowering, part);
}

static void lower_operands(Lowering *lowering, Instruction *instruction, Writes writes)
{
    unsigned role = ROLE_WRITE;
    uint32_t index = 0;
    OPERAND_EACH (operand, instruction->operands) {
        role = role == ROLE_READ ? role : role_of(operand->kind, writes, index++);
        for (Operand *part = operand; part <= operand + operand->nested; part++)
            if (part->kind == OPERAND_NAME)
                lower_name(lowering, instruction, part, role);
    }
}

void lower_instruction(Lowering *lowering, const Statement *statement, Mnemonic *mnemonic)
{
    reserve_operands(lowering, statement->count);
    Instruction *instruction = start_instruction(lowering, (Place){statement->offset, statement->line});
    instruction->end = statement->end;
    instruction->operands.end =
        mempcpy(instruction->operands.begin, statement_operands(&lowering->body->tree, statement).begin,
                statement->count * sizeof(Operand));
    if (statement->guarded) {
        Operand *guard = instruction->operands.begin++;
        instruction->guard = guard;
        lower_name(lowering, instruction, guard, ROLE_READ);
    }
    lower_operands(lowering, instruction, mnemonic->operation.writes);
    finish_instruction(lowering, instruction, mnemonic);
}
