/* One pass in reverse postorder is enough: a pointer that goes round a loop came into it from before. */
#include "analyses/lint/origins.h"

static Origin operand_origin(const Lint *lint, const Operand *operand)
{
    const Function *function = lint->function;
    if (operand && operand->kind == OPERAND_VARIABLE) {
        const FunctionVariable *variable = &function->variables.items[operand->id];
        Space space = variable->declaration->space;
        return (Origin){space == SPACE_LOCAL || space == SPACE_PARAM ? variable : NULL, false};
    }
    ValueId value = operand_value(function, operand);
    return value == NONE ? (Origin){0} : lint->origins[value];
}

/* One of the two is a pointer, and the other its offset. */
static Origin displaced(Lint *lint, const Operand *a, const Operand *b)
{
    Origin origin = operand_origin(lint, a);
    Origin other = operand_origin(lint, b);
    if (!origin.variable == !other.variable)
        return (Origin){0};
    const Operand *offset = origin.variable ? b : a;
    origin = origin.variable ? origin : other;
    origin.is_dynamic = origin.is_dynamic || !is_compile_time(lint, offset);
    return origin;
}

static Origin chosen(Origin a, Origin b)
{
    return (Origin){a.variable == b.variable ? a.variable : NULL, true};
}

static Origin written_origin(Lint *lint, const Instruction *instruction)
{
    const Operand *first = operands_at(instruction->operands, 1);
    const Operand *second = operands_at(instruction->operands, 2);
    switch (instruction->operation->opcode) {
    case OP_MOV:
    case OP_CVT:
    case OP_CVTA:
        return operand_origin(lint, first);
    case OP_ADD:
    case OP_OR:
    case OP_AND:
        return displaced(lint, first, second);
    case OP_SUB:
        return operand_origin(lint, first).variable ? displaced(lint, first, second) : (Origin){0};
    case OP_MAD: {
        Origin base = operand_origin(lint, operands_at(instruction->operands, 3));
        base.is_dynamic |= base.variable && !(is_compile_time(lint, first) && is_compile_time(lint, second));
        return base;
    }
    case OP_SELP:
        return chosen(operand_origin(lint, first), operand_origin(lint, second));
    default:
        return (Origin){0};
    }
}

static Origin merged_origin(const Lint *lint, ValueId phi)
{
    VECTOR_EACH (input, phi_inputs(lint->function, phi))
        if (lint->origins[*input].variable)
            return (Origin){lint->origins[*input].variable, true};
    return (Origin){0};
}

static void find_origins(Lint *lint)
{
    const Function *function = lint->function;
    Origin *origins = ARENA_ZEROED(lint->arena, Origin, function->values.count);
    lint->origins = origins;
    for (uint32_t rank = 0; rank < function->search.reached; rank++) {
        BlockId id = function->search.in_rank_order[rank];
        VECTOR_EACH (phi, lists_at(function->phis, id))
            origins[*phi] = merged_origin(lint, *phi);
        for (InstructionId at = function->blocks.items[id].begin; at < function->blocks.items[id].end; at++) {
            const Instruction *instruction = &function->instructions.items[at];
            if (instruction->value_count == 1 && type_is_integer(instruction->operation->types[0]))
                origins[instruction->first_value] = written_origin(lint, instruction);
        }
    }
}

Origin access_origin(Lint *lint, const Instruction *access)
{
    const Operand *address = instruction_address(access);
    if (!address || !address->nested)
        return (Origin){0};
    if (!lint->origins)
        find_origins(lint);
    if (address->kind == OPERAND_ELEMENT && address->nested == 2)
        return displaced(lint, address + 1, address + 2);
    return operand_origin(lint, address + 1);
}
