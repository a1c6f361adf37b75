/* Both ends of a uniform argument: the caller's stores to .param, and the callee's loads from it. */
#include "analyses/divergence/solver.h"

enum {
    MOST_PARAMETERS = 8 * sizeof(ParameterSet)
};

/* The .param variable that the instruction, a `ld` or a `st` as `opcode` says, names as its address. */
static const Operand *accessed_parameter(const Instruction *instruction, Opcode opcode)
{
    if (instruction->operation->opcode != opcode || instruction->operation->space != SPACE_PARAM)
        return NULL;
    const Operand *address = instruction_address(instruction);
    return address && address->nested == 1 && address[1].kind == OPERAND_VARIABLE ? address + 1 : NULL;
}

/* The variables that are used other than in such accesses and in calls, and so may be changed unseen. */
static Bitset find_escaped(const Analysis *analysis, Opcode opcode)
{
    const Function *function = analysis->function;
    Bitset escaped = bitset_new(analysis->scratch, function->variables.count);
    VECTOR_EACH (instruction, function->instructions) {
        if (!instruction->has_symbols)
            continue;
        const Operand *accessed = accessed_parameter(instruction, opcode);
        const Operand *end = instruction->operands.end;
        if (instruction->operation->effect == EFFECT_CALL && instruction_callee(instruction))
            end = instruction_callee(instruction);
        for (const Operand *part = instruction->operands.begin; part < end; part++)
            if (part->kind == OPERAND_VARIABLE && part != accessed)
                bitset_add(escaped, part->id);
    }
    return escaped;
}

static ParameterSet uniform_parameters(const Analysis *analysis)
{
    return call_facts_of(analysis, function_index(analysis->function)).uniform_parameters;
}

static bool is_uniform_parameter(const Analysis *analysis, const Variable *variable)
{
    const FunctionHeader *header = analysis->function->header;
    const Variable *first =
        analysis->function->module->variables.items + header->first_variable + header->result_count;
    /* ISA 1.x also declares parameters in the body, and those lie elsewhere. */
    uintptr_t index = ((uintptr_t)variable - (uintptr_t)first) / sizeof *first;
    return index < MOST_PARAMETERS && uniform_parameters(analysis) >> index & 1;
}

void prove_by_callers(const Analysis *analysis, Bitset proven)
{
    const Function *function = analysis->function;
    if (!uniform_parameters(analysis))
        return;
    for (ValueId id = UNDEFINED_VALUE + 1;
         id < function->values.count && function->values.items[id].block == ENTRY_BLOCK; id++)
        if (is_uniform_parameter(analysis, value_register(function, id)->declaration))
            bitset_add(proven, id);
    Bitset escaped = find_escaped(analysis, OP_LD);
    VECTOR_EACH (load, function->instructions) {
        const Operand *parameter = accessed_parameter(load, OP_LD);
        if (!parameter || load->guard || bitset_has(escaped, parameter->id))
            continue;
        const FunctionVariable *variable = &function->variables.items[parameter->id];
        if (variable->where != DECLARED_AS_PARAMETER ||
            !is_uniform_parameter(analysis, variable->declaration))
            continue;
        for (uint32_t at = 0; at < load->value_count; at++)
            bitset_add(proven, load->first_value + at);
    }
}

typedef struct {
    const Function *function;
    const Divergence *divergence;
    Bitset divergent;   /* by variable: it may hold something that is not uniform */
    BlockId *stored_in; /* by variable: the block of its stores, or NONE */
} Arguments;

static bool operand_is_uniform(const Arguments *arguments, const Operand *operand)
{
    const Function *function = arguments->function;
    for (const Operand *part = operand; operand && part <= operand + operand->nested; part++) {
        if (is_data_symbol(part))
            return false;
        for (uint32_t at = 0; part->kind == OPERAND_REGISTER && at < part->registers; at++)
            if (input_is_divergent(function, arguments->divergence, part->id + at) ||
                value_register(function, function->inputs.items[part->id + at])->at_module_scope)
                return false;
    }
    return operand;
}

/* Compilers fill an argument just before its call. Stores in several blocks could meet at a join. */
static void note_store(Arguments *arguments, const Instruction *store)
{
    const Operand *variable = accessed_parameter(store, OP_ST);
    if (!variable)
        return;
    BlockId *block = &arguments->stored_in[variable->id];
    if (store->guard || (*block != NONE && *block != store->block) ||
        !operand_is_uniform(arguments, operands_at(store->operands, 1)))
        bitset_add(arguments->divergent, variable->id);
    *block = store->block;
}

static CallArguments describe_call(const Arguments *arguments, const Instruction *call, const Operand *callee)
{
    CallArguments described = {.callee = callee,
                               .is_apart = bitset_has(arguments->divergence->blocks, call->block) ||
                                           (call->guard && !operand_is_uniform(arguments, call->guard))};
    const Operand *list = callee + 1;
    if (list == call->operands.end || is_unsettled(arguments->divergence, call->block))
        return described;
    /* A lone literal in parentheses is parsed as an expression. */
    if (list->kind != OPERAND_LIST) {
        described.uniform = list->kind == OPERAND_INTEGER || list->kind == OPERAND_FLOAT;
        return described;
    }
    unsigned at = 0;
    OPERAND_EACH (argument, operand_children(list)) {
        bool is_uniform = argument->kind == OPERAND_VARIABLE
                              ? arguments->stored_in[argument->id] == call->block &&
                                    !bitset_has(arguments->divergent, argument->id)
                              : operand_is_uniform(arguments, argument);
        if (at < MOST_PARAMETERS)
            described.uniform |= (ParameterSet)is_uniform << at++;
    }
    return described;
}

Calls describe_calls(Analysis *analysis)
{
    const Function *function = analysis->function;
    Arguments arguments = {function, divergence_of(analysis), find_escaped(analysis, OP_ST),
                           ARENA_NONES(analysis->scratch, function->variables.count)};
    VECTOR_EACH (instruction, function->instructions)
        note_store(&arguments, instruction);
    Calls calls = {0};
    VECTOR_EACH (call, function->instructions) {
        const Operand *callee = call->operation->effect == EFFECT_CALL ? instruction_callee(call) : NULL;
        if (callee && callee->kind == OPERAND_FUNCTION)
            VECTOR_PUSH(analysis->scratch, calls, describe_call(&arguments, call, callee));
    }
    return calls;
}
