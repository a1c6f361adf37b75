/* Solves for the Pointer of each value that an address is made from. Each starts as no value at all, and is
   joined with what its writer gives until nothing changes. */
#include "analyses/pointers.h"

#include "analyses/lanes/model.h"
#include "analyses/memory.h"
#include "ir/dataflow.h"

typedef struct {
    Pointer *of_value;
    Bitset needed; /* by value */
    Warp *warp;    /* it knows more constants; NULL if only the spaces of generic addresses are wanted */
} PointerSolver;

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
    if (value != NONE) {
        /* A displacement leaves the kinds alone: a null pointer to a field is not followed either. */
        Pointer pointer = pointers[value];
        pointer.offset = (int64_t)((uint64_t)pointer.offset + (uint64_t)operand->value);
        return pointer;
    }
    if (operand->kind == OPERAND_INTEGER)
        return number(operand->value);
    const FunctionVariable *variable = named_variable(function, operand);
    if (!variable)
        return (Pointer){.kinds = operand->kind == OPERAND_SPECIAL ? MAY_BE_NUMBER : MAY_BE_ANYTHING};
    /* Only a global variable's own address is also a generic one. */
    Space space = variable->declaration->space;
    return (Pointer){variable, operand->value, space == SPACE_GLOBAL ? pointer_into(space) : MAY_BE_NUMBER,
                     space == SPACE_LOCAL || space == SPACE_PARAM ? BASE_PRIVATE : BASE_VARIABLE, true};
}

static Pointer operand_pointer(const Function *function, const Pointer *pointers, const Operand *operand)
{
    if (!operand)
        return (Pointer){.kinds = MAY_BE_ANYTHING};
    if (operand->kind != OPERAND_ADDRESS && operand->kind != OPERAND_ELEMENT)
        return scalar_pointer(function, pointers, operand);
    Pointer start = scalar_pointer(function, pointers, operand + 1);
    const FunctionVariable *array = named_variable(function, operand + 1);
    if (operand->kind == OPERAND_ADDRESS || operand->nested != 2 || !array)
        return start;
    Pointer index = scalar_pointer(function, pointers, operand + 2);
    uint64_t bytes =
        (uint64_t)index.offset * array->declaration->vector * type_bits(array->declaration->type) / 8;
    return pointer_add(start, (Pointer){.offset = (int64_t)bytes,
                                        .kinds = MAY_BE_NUMBER,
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
        argument.kinds =
            parameter->declaration->pointee <= SPACE_GLOBAL ? pointer_into(SPACE_GLOBAL) : MAY_BE_ANYTHING;
    return argument;
}

static bool can_be_generic(const Function *function, ValueId value)
{
    return 32 * value_register(function, value)->width >= function->module->pointer_bits;
}

static Pointer written_pointer(const Function *function, const Pointer *pointers,
                               const Instruction *instruction, ValueId value)
{
    const Operation *operation = instruction->operation;
    bool is_wide = can_be_generic(function, value);
    if (operation->effect == EFFECT_LOAD || !operation->type_count || !value_register(function, value)->width)
        return is_wide ? loaded_pointer(function, instruction) : (Pointer){.kinds = MAY_BE_NUMBER};
    Pointer sources[MOST_SOURCES] = {number(0), number(0), number(0), number(0)};
    unsigned count = 0;
    OPERAND_EACH (operand, instruction->operands)
        if (operand != instruction->operands.begin && count < MOST_SOURCES)
            sources[count++] = operand_pointer(function, pointers, operand);
    Pointer result = compute_pointer(function, value, sources);
    result.kinds = is_wide ? result.kinds : MAY_BE_NUMBER;
    return result;
}

static void visit_instruction(Dataflow *flow, InstructionId id)
{
    const PointerSolver *solver = flow->context;
    Pointer *pointers = solver->of_value;
    const Function *function = flow->function;
    const Instruction *instruction = &function->instructions.items[id];
    InputId first_old = instruction->first_input + instruction_read_count(instruction);
    for (uint32_t at = 0; at < instruction->value_count; at++) {
        ValueId value = instruction->first_value + at;
        if (!bitset_has(solver->needed, value))
            continue;
        Pointer written = written_pointer(function, pointers, instruction, value);
        if (instruction->guard)
            pointer_join(&written, &pointers[function->inputs.items[first_old + at]]);
        if (solver->warp && !written.base_kind && lanes_are_constant(warp_value(solver->warp, value)))
            written =
                number(sign_extended(warp_value(solver->warp, value).base, value_bits(function, value)));
        if (pointer_join(&pointers[value], &written))
            dataflow_changed(flow, value);
    }
}

static void visit_phi(Dataflow *flow, ValueId phi)
{
    const PointerSolver *solver = flow->context;
    if (bitset_has(solver->needed, phi))
        VECTOR_EACH (input, phi_inputs(flow->function, phi))
            if (pointer_join(&solver->of_value[phi], &solver->of_value[*input]))
                dataflow_changed(flow, phi);
}

static Bitset find_needed(Arena *arena, const Function *function, bool has_every_space)
{
    IdVector work = {0};
    VECTOR_EACH (instruction, function->instructions) {
        bool may_be_asked =
            is_access(instruction) && (has_every_space || instruction->operation->space == SPACE_GENERIC);
        const Operand *address = may_be_asked ? instruction_address(instruction) : NULL;
        for (uint32_t at = 1; address && at <= address->nested; at++)
            VECTOR_PUSH(arena, work, operand_value(function, address + at));
    }
    Bitset needed = bitset_new(arena, function->values.count);
    while (work.count) {
        ValueId value = VECTOR_POP(work);
        if (value == NONE || !bitset_add(needed, value))
            continue;
        const Instruction *writer = value_writer(function, value);
        IdSpan inputs = {0};
        if (function->values.items[value].first_input != NONE)
            inputs = phi_inputs(function, value);
        else if (writer && (writer->guard || writer->operation->effect != EFFECT_LOAD))
            inputs = instruction_inputs(function, writer);
        VECTOR_EACH (input, inputs)
            VECTOR_PUSH(arena, work, *input);
    }
    return needed;
}

static const Pointer *solve(Arena *arena, const Function *function, Warp *warp)
{
    PointerSolver solver = {ARENA_ZEROED(arena, Pointer, function->values.count),
                            find_needed(arena, function, warp != NULL), warp};
    for (ValueId id = UNDEFINED_VALUE;
         (id = bitset_next(solver.needed, id + 1, function->values.count)) < function->values.count;)
        if (function->values.items[id].block == ENTRY_BLOCK || value_register(function, id)->at_module_scope)
            solver.of_value[id].kinds = can_be_generic(function, id) ? MAY_BE_ANYTHING : MAY_BE_NUMBER;
    Dataflow flow = dataflow_new(arena, function, visit_instruction, visit_phi, &solver);
    dataflow_solve(&flow);
    return solver.of_value;
}

Pointer address_of(Analysis *analysis, const Instruction *access)
{
    if (!analysis->pointers)
        analysis->pointers = solve(analysis->scratch, analysis->function, model_warp(analysis));
    return operand_pointer(analysis->function, analysis->pointers, instruction_address(access));
}

Space resolved_space(Analysis *analysis, const Instruction *access)
{
    if (access->operation->space != SPACE_GENERIC)
        return access->operation->space;
    const Operand *address = instruction_address(access);
    if (!address)
        return SPACE_GENERIC;
    const FunctionVariable *variable = named_variable(analysis->function, address + 1);
    if (variable)
        return pointer_space((Pointer){.kinds = pointer_into(variable->declaration->space)});
    if (!analysis->generic_pointers)
        analysis->generic_pointers = solve(analysis->scratch, analysis->function, NULL);
    return pointer_space(operand_pointer(analysis->function, analysis->generic_pointers, address));
}
