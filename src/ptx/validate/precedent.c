#include "ptx/validate/validator.h"

#include "ptx/forms/match.h"

static bool limits_integers(const Operation *operation)
{
    VECTOR_EACH (candidate, operation_forms(operation)->candidates)
        VECTOR_EACH (pattern, candidate->operands)
            if (pattern->range_count || (pattern->alternative && pattern->alternative->range_count))
                return true;
    return false;
}

void precedents_add(Precedents *precedents, const Instruction *instruction)
{
    Precedent *slot = &precedents->slots[instruction->operation->id % PRECEDENT_SLOTS];
    if (instruction->has_symbols)
        return;
    if (!slot->instruction || slot->instruction->operation != instruction->operation)
        slot->limits_integers = limits_integers(instruction->operation);
    slot->instruction = instruction;
}

static bool are_alike(const Function *function, const Operand *a, const Operand *b, bool limits_integers)
{
    if (a->kind != b->kind || a->flags != b->flags || a->selector || b->selector ||
        a->registers != b->registers || a->nested != b->nested)
        return false;
    if (a->kind != OPERAND_REGISTER)
        return !limits_integers || a->value == b->value;
    return function->registers.items[a->reg].type == function->registers.items[b->reg].type &&
           !a->value == !b->value;
}

bool precedents_cover(const Precedents *precedents, const Function *function, const Instruction *instruction)
{
    Precedent precedent = precedents->slots[instruction->operation->id % PRECEDENT_SLOTS];
    if (instruction->has_symbols || !precedent.instruction ||
        precedent.instruction->operation != instruction->operation ||
        !precedent.instruction->guard != !instruction->guard)
        return false;
    Operands own = operands_with_guard(instruction);
    Operands other = operands_with_guard(precedent.instruction);
    if (own.end - own.begin != other.end - other.begin)
        return false;
    for (; own.begin < own.end; own.begin++, other.begin++)
        if (!are_alike(function, own.begin, other.begin, precedent.limits_integers))
            return false;
    return true;
}
