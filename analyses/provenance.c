/* Each value gets the set of origins that it may have. Arithmetic is applied to every pair of origins, so the
   sets only grow. An access is resolved if all that its address may be points into one space. */
#include "analyses/provenance.h"

#include "ir/dataflow.h"

/* A pointer into a space is 1 << its Space; into SPACE_GENERIC, it may point anywhere or be a number. */
enum {
    ANYTHING = 1 << SPACE_GENERIC,
    POINTERS = (1 << MEMORY_SPACE_COUNT) - 1 - ANYTHING,
    ARGUMENT = 1 << MEMORY_SPACE_COUNT, /* from a kernel's parameter: a global pointer, or else a number */
    NUMBER = ARGUMENT << 1,
    ZERO = ARGUMENT << 2, /* a number that, as a pointer, is never followed */
};

typedef uint16_t Origins;

struct Provenance {
    const Function *function;
    Origins *origins; /* by value */
};

static Origins add_one(Origins a, Origins b)
{
    if (a & (NUMBER | ZERO))
        return b == ZERO ? a : b;
    if (b & (NUMBER | ZERO))
        return a;
    /* Pointers are never added, so beside one, anything else is an offset. */
    if ((a | b) & POINTERS)
        return a & POINTERS && b & POINTERS ? ANYTHING : (a | b) & POINTERS;
    return a == b ? a : ANYTHING;
}

static Origins subtract_one(Origins a, Origins b)
{
    if (b & (NUMBER | ZERO))
        return a == ZERO ? b : a;
    if (b & POINTERS || a & (NUMBER | ZERO))
        return NUMBER;
    if (b == ARGUMENT)
        return a == 1 << SPACE_GLOBAL ? ARGUMENT : a;
    return ANYTHING;
}

static Origins combine(Origins left, Origins right, Origins (*one)(Origins, Origins))
{
    Origins result = 0;
    for (unsigned a = left; a; a &= a - 1)
        for (unsigned b = right; b; b &= b - 1)
            result |= one(a & -a, b & -b);
    return result;
}

static const FunctionVariable *variable_of(const Function *function, const Operand *operand)
{
    return operand && operand->kind == OPERAND_VARIABLE ? &function->variables.items[operand->id] : NULL;
}

static Origins pointer_into(Space space)
{
    return space <= SPACE_PARAM ? 1 << space : ANYTHING;
}

static Origins origins_of(const Provenance *provenance, const Operand *operand)
{
    const Function *function = provenance->function;
    if (operand && operand->kind == OPERAND_ELEMENT)
        operand++;
    ValueId value = operand_value(function, operand);
    if (value != NONE)
        return provenance->origins[value];
    /* Only a global variable's own address is also a generic one. */
    const FunctionVariable *variable = variable_of(function, operand);
    if (variable)
        return variable->declaration->space == SPACE_GLOBAL ? pointer_into(SPACE_GLOBAL) : NUMBER;
    if (operand && operand->kind == OPERAND_INTEGER)
        return operand->value ? NUMBER : ZERO;
    return operand && operand->kind == OPERAND_SPECIAL ? NUMBER : ANYTHING;
}

static Origins source(const Provenance *provenance, const Instruction *instruction, uint32_t index)
{
    return origins_of(provenance, operands_at(instruction->operands, index));
}

static Origins loaded(const Function *function, const Instruction *load)
{
    if (!loads_kernel_parameter(function, load))
        return ANYTHING;
    const FunctionVariable *variable = variable_of(function, instruction_address(load) + 1);
    if (!variable || !variable->declaration->is_pointer)
        return ARGUMENT;
    /* Such a pointer into another space holds an address within that space. */
    return variable->declaration->pointee <= SPACE_GLOBAL ? pointer_into(SPACE_GLOBAL) : ANYTHING;
}

/* A mask that keeps the high bits aligns a pointer, and one that clears them leaves a number. */
static Origins masked(const Provenance *provenance, const Instruction *instruction)
{
    int64_t mask;
    if (operand_constant(provenance->function, operands_at(instruction->operands, 2), &mask))
        return mask >> (type_bits(instruction->operation->types[0]) - 1) & 1
                   ? source(provenance, instruction, 1)
                   : NUMBER;
    Origins both = source(provenance, instruction, 1) | source(provenance, instruction, 2);
    return both & ~(NUMBER | ZERO) ? ANYTHING : NUMBER;
}

static Origins computed(const Provenance *provenance, const Instruction *instruction)
{
    const Operation *operation = instruction->operation;
    switch (operation->opcode) {
    case OP_CVTA:
        return has_modifier(operation, MOD_TO) && operation->space != SPACE_GLOBAL
                   ? NUMBER
                   : pointer_into(operation->space);
    case OP_MOV:
    case OP_CVT:
    case OP_MAPA:
    case OP_SHFL:
        return source(provenance, instruction, 1);
    case OP_SELP:
    case OP_SLCT:
    case OP_MIN:
    case OP_MAX:
        return source(provenance, instruction, 1) | source(provenance, instruction, 2);
    case OP_ADD:
    case OP_OR:
    case OP_XOR:
        return combine(source(provenance, instruction, 1), source(provenance, instruction, 2), add_one);
    case OP_SUB:
        return combine(source(provenance, instruction, 1), source(provenance, instruction, 2), subtract_one);
    case OP_MAD:
    case OP_MAD24:
        return combine(NUMBER, source(provenance, instruction, 3), add_one);
    case OP_AND:
        return masked(provenance, instruction);
    case OP_MUL:
    case OP_MUL24:
    case OP_SHL:
    case OP_SHR:
    case OP_DIV:
    case OP_REM:
    case OP_NEG:
    case OP_NOT:
    case OP_BFE:
        return NUMBER;
    case OP_LD:
    case OP_LDU:
        return loaded(provenance->function, instruction);
    default:
        return ANYTHING;
    }
}

static void grow(Dataflow *flow, ValueId value, Origins more)
{
    Provenance *provenance = flow->context;
    if (more & ~provenance->origins[value]) {
        provenance->origins[value] |= more;
        dataflow_changed(flow, value);
    }
}

static bool can_hold_pointer(const Function *function, ValueId value)
{
    return 32 * value_register(function, value)->width >= function->module->pointer_bits;
}

static void visit_instruction(Dataflow *flow, InstructionId id)
{
    const Provenance *provenance = flow->context;
    const Function *function = flow->function;
    const Instruction *instruction = &function->instructions.items[id];
    IdSpan inputs = instruction_inputs(function, instruction);
    for (uint32_t at = 0; at < instruction->value_count; at++) {
        ValueId value = instruction->first_value + at;
        Origins origins = NUMBER;
        if (can_hold_pointer(function, value))
            origins = instruction->operation->type_count ? computed(provenance, instruction) : ANYTHING;
        if (instruction->guard)
            origins |= provenance->origins[inputs.items[instruction_read_count(instruction) + at]];
        grow(flow, value, origins);
    }
}

static void visit_phi(Dataflow *flow, ValueId phi)
{
    const Provenance *provenance = flow->context;
    Origins origins = 0;
    VECTOR_EACH (input, phi_inputs(flow->function, phi))
        origins |= provenance->origins[*input];
    grow(flow, phi, origins);
}

static const Provenance *provenance_of(Analysis *analysis)
{
    if (analysis->provenance)
        return analysis->provenance;
    const Function *function = analysis->function;
    Provenance *provenance = ARENA_ARRAY(analysis->scratch, Provenance, 1);
    *provenance = (Provenance){function, ARENA_ZEROED(analysis->scratch, Origins, function->values.count)};
    for (ValueId id = UNDEFINED_VALUE + 1; id < function->values.count; id++) {
        const Value *value = &function->values.items[id];
        if (value->block == ENTRY_BLOCK || function->registers.items[value->reg].at_module_scope)
            provenance->origins[id] = can_hold_pointer(function, id) ? ANYTHING : NUMBER;
    }
    Dataflow flow = dataflow_new(analysis->scratch, function, visit_instruction, visit_phi, provenance);
    dataflow_solve(&flow);
    return analysis->provenance = provenance;
}

Space resolved_space(Analysis *analysis, const Instruction *instruction)
{
    if (instruction->operation->space != SPACE_GENERIC)
        return instruction->operation->space;
    const Operand *address = instruction_address(instruction);
    if (!address)
        return SPACE_GENERIC;
    const FunctionVariable *variable = variable_of(analysis->function, address + 1);
    Origins origins = variable ? pointer_into(variable->declaration->space)
                               : origins_of(provenance_of(analysis), address + 1) & ~ZERO;
    if (origins & ARGUMENT)
        origins = (origins & ~ARGUMENT) | pointer_into(SPACE_GLOBAL);
    bool is_one_space = origins & POINTERS && !(origins & (origins - 1));
    return is_one_space ? (Space)__builtin_ctz(origins) : SPACE_GENERIC;
}
