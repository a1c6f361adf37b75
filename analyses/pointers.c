/* Solves for the Pointer of every value. Each starts as no value at all, and takes in what its writer gives. */
#include "analyses/pointers.h"

#include "ir/dataflow.h"

static const FunctionVariable *named_variable(const Function *function, const Operand *operand)
{
    return operand->kind == OPERAND_VARIABLE ? &function->variables.items[operand->id] : NULL;
}

static Pointer number(int64_t value)
{
    return (Pointer){.offset = value, .kinds = value ? MAY_BE_NUMBER : MAY_BE_ZERO, .has_offset = true};
}

static Pointer scalar_pointer(const Function *function, const Pointer *pointers, const Operand *operand)
{
    ValueId value = operand_value(function, operand);
    if (value != NONE)
        return operand->value ? pointer_add(pointers[value], number(operand->value)) : pointers[value];
    if (operand->kind == OPERAND_INTEGER)
        return number(operand->value);
    const FunctionVariable *variable = named_variable(function, operand);
    if (!variable)
        return (Pointer){.kinds = operand->kind == OPERAND_SPECIAL ? MAY_BE_NUMBER : MAY_BE_ANYTHING};
    /* Only a global variable's own address is also a generic one. */
    bool is_global = variable->declaration->space == SPACE_GLOBAL;
    return (Pointer){variable, operand->value, is_global ? pointer_into(SPACE_GLOBAL) : MAY_BE_NUMBER,
                     BASE_VARIABLE, true};
}

static Pointer operand_pointer(const Function *function, const Pointer *pointers, const Operand *operand)
{
    if (!operand || (operand->kind == OPERAND_ADDRESS && !operand->nested))
        return (Pointer){.kinds = MAY_BE_ANYTHING};
    if (operand->kind != OPERAND_ADDRESS && operand->kind != OPERAND_ELEMENT)
        return scalar_pointer(function, pointers, operand);
    Pointer start = scalar_pointer(function, pointers, operand + 1);
    const FunctionVariable *array = named_variable(function, operand + 1);
    if (operand->kind == OPERAND_ADDRESS || operand->nested != 2 || !array)
        return start;
    Pointer index = scalar_pointer(function, pointers, operand + 2);
    uint64_t bytes = (uint64_t)index.offset * array->declaration->vector * type_bits(array->declaration->type) / 8;
    return pointer_add(start, (Pointer){.offset = (int64_t)bytes, .kinds = MAY_BE_NUMBER,
                                        .has_offset = index.has_offset && !index.base_kind});
}

static Pointer loaded_pointer(const Function *function, const Instruction *load)
{
    if (!loads_kernel_parameter(function, load))
        return (Pointer){.kinds = MAY_BE_ANYTHING};
    const FunctionVariable *parameter = named_variable(function, instruction_address(load) + 1);
    Pointer argument = {.kinds = MAY_BE_ARGUMENT};
    /* A structure may hold several pointers. */
    if (parameter && !parameter->declaration->is_array)
        argument = (Pointer){parameter, 0, MAY_BE_ARGUMENT, BASE_ARGUMENT, true};
    /* A parameter that points into another space holds an address within that space. */
    if (parameter && parameter->declaration->is_pointer)
        argument.kinds = parameter->declaration->pointee <= SPACE_GLOBAL ? pointer_into(SPACE_GLOBAL) : MAY_BE_ANYTHING;
    return argument;
}

static bool can_be_generic(const Function *function, ValueId value)
{
    return 32 * value_register(function, value)->width >= function->module->pointer_bits;
}

/* A quick test that spares most instructions the work of finding that their result is just some number. */
static bool may_pass_on_anything(const Function *function, const Pointer *pointers, const Instruction *instruction)
{
    bool has_base = instruction->has_symbols;
    bool is_constant = true;
    VECTOR_EACH (input, instruction_reads(function, instruction)) {
        has_base |= pointers[*input].base_kind == BASE_VARIABLE;
        is_constant &= pointers[*input].has_offset;
    }
    return (has_base || is_constant) && has_meaning(instruction->operation);
}

static Pointer written_pointer(const Function *function, const Pointer *pointers, const Instruction *instruction,
                               ValueId value)
{
    const Operation *operation = instruction->operation;
    bool is_wide = can_be_generic(function, value);
    if (!is_wide && !(instruction->value_count == 1 && may_pass_on_anything(function, pointers, instruction)))
        return (Pointer){.kinds = MAY_BE_NUMBER};
    if (operation->effect == EFFECT_LOAD || !operation->type_count)
        return loaded_pointer(function, instruction);
    Pointer sources[3];
    for (unsigned at = 0; at < 3; at++)
        sources[at] = operand_pointer(function, pointers, operands_at(instruction->operands, at + 1));
    Computation computation;
    bool is_computed = computation_of(function, value, &computation);
    Pointer result = compute_pointer(operation, is_computed ? &computation : NULL, sources);
    result.kinds = is_wide ? result.kinds : MAY_BE_NUMBER;
    return result;
}

static void take_in(Dataflow *flow, ValueId value, Pointer more)
{
    Pointer *known = (Pointer *)flow->context + value;
    Pointer either = known->kinds ? pointer_either(*known, more) : more;
    if (!either.kinds || (either.kinds == known->kinds && either.base == known->base &&
                          either.base_kind == known->base_kind && either.has_offset == known->has_offset))
        return;
    *known = either;
    dataflow_changed(flow, value);
}

static void visit_instruction(Dataflow *flow, InstructionId id)
{
    const Pointer *pointers = flow->context;
    const Function *function = flow->function;
    const Instruction *instruction = &function->instructions.items[id];
    const ValueId *old = instruction_inputs(function, instruction).items + instruction_read_count(instruction);
    for (uint32_t at = 0; at < instruction->value_count; at++) {
        Pointer written = written_pointer(function, pointers, instruction, instruction->first_value + at);
        take_in(flow, instruction->first_value + at,
                instruction->guard ? pointer_either(written, pointers[old[at]]) : written);
    }
}

static void visit_phi(Dataflow *flow, ValueId phi)
{
    const Pointer *pointers = flow->context;
    Pointer merged = {0};
    VECTOR_EACH (input, phi_inputs(flow->function, phi))
        merged = pointer_either(merged, pointers[*input]);
    take_in(flow, phi, merged);
}

static const Pointer *pointers_of(Analysis *analysis)
{
    if (analysis->pointers)
        return analysis->pointers;
    const Function *function = analysis->function;
    Pointer *pointers = ARENA_ZEROED(analysis->scratch, Pointer, function->values.count);
    for (ValueId id = UNDEFINED_VALUE + 1; id < function->values.count; id++)
        if (function->values.items[id].block == ENTRY_BLOCK || value_register(function, id)->at_module_scope)
            pointers[id].kinds = can_be_generic(function, id) ? MAY_BE_ANYTHING : MAY_BE_NUMBER;
    Dataflow flow = dataflow_new(analysis->scratch, function, visit_instruction, visit_phi, pointers);
    dataflow_solve(&flow);
    return analysis->pointers = pointers;
}

Pointer address_of(Analysis *analysis, const Instruction *access)
{
    return operand_pointer(analysis->function, pointers_of(analysis), instruction_address(access));
}

Space resolved_space(Analysis *analysis, const Instruction *access)
{
    if (access->operation->space != SPACE_GENERIC)
        return access->operation->space;
    const Operand *address = instruction_address(access);
    if (!address || !address->nested)
        return SPACE_GENERIC;
    const FunctionVariable *variable = named_variable(analysis->function, address + 1);
    return pointer_space(variable ? (Pointer){.kinds = pointer_into(variable->declaration->space)}
                                  : address_of(analysis, access));
}
