/* Finds dead code, and 64-bit arithmetic of which only the low word is used. Demand spreads backwards from
   the instructions that have an effect. */
#include "analyses/estimate/compilation.h"
#include "values/meaning.h"

typedef struct {
    const Function *function;
    Placement *values;
    uint8_t *demands;
    ValueId *pending; /* a value comes here each time that its demand rises */
    uint32_t pending_count;
} Propagation;

static Demand demand_on_inputs(const Instruction *instruction, Demand on_results)
{
    const Operation *operation = instruction->operation;
    if (operation->opcode == OP_CVT && type_is_integer(operation->types[0]) &&
        type_is_integer(operation->types[1]))
        return type_bits(operation->types[0]) < 64 ? DEMAND_LOW_WORD : on_results;
    if (on_results != DEMAND_LOW_WORD)
        return DEMAND_ALL;
    /* A mov may be of any type, but one that unpacks reads the high word. */
    bool needs_only_low_words =
        operation->opcode == OP_MOV ? instruction->value_count == 1 : carries_upwards(operation);
    return needs_only_low_words ? DEMAND_LOW_WORD : DEMAND_ALL;
}

static inline void demand_value(Propagation *propagation, ValueId value, Demand demand)
{
    if (propagation->values[value].demand < demand) {
        propagation->values[value].demand = demand;
        propagation->pending[propagation->pending_count++] = value;
    }
}

/* The input that holds an address in a space of at most 4 GB, or NONE. */
static InputId short_address(const Instruction *instruction)
{
    Space space = instruction->operation->space;
    const Operand *address =
        space > SPACE_GLOBAL && instruction->input_count ? instruction_address(instruction) : NULL;
    return address && address[1].kind == OPERAND_REGISTER ? address[1].id : NONE;
}

static inline void demand_instruction(Propagation *propagation, InstructionId id, Demand demand)
{
    if (propagation->demands[id] >= demand)
        return;
    propagation->demands[id] = demand;
    const Instruction *instruction = &propagation->function->instructions.items[id];
    Demand passed = demand_on_inputs(instruction, demand);
    InputId address = short_address(instruction);
    InputId end = instruction->first_input + instruction->input_count;
    for (InputId input = instruction->first_input; input < end; input++)
        demand_value(propagation, propagation->function->inputs.items[input],
                     input == address ? DEMAND_LOW_WORD : passed);
}

static inline void pass_on(Propagation *propagation, ValueId id)
{
    const Value *value = &propagation->function->values.items[id];
    Demand demand = propagation->values[id].demand;
    if (value->instruction != NONE) {
        demand_instruction(propagation, value->instruction, demand);
    } else if (value->first_input != NONE) {
        IdSpan merged = phi_inputs(propagation->function, id);
        VECTOR_EACH (input, merged)
            demand_value(propagation, *input, demand);
    }
}

void find_demands(Compilation *compilation)
{
    const Function *function = compilation->function;
    compilation->values = ARENA_ZEROED(compilation->arena, Placement, function->values.count);
    compilation->demands = ARENA_ZEROED(compilation->arena, uint8_t, function->instructions.count);
    compilation->values[UNDEFINED_VALUE].demand = DEMAND_ALL;
    Propagation propagation = {
        function, compilation->values, compilation->demands,
        .pending = ARENA_ARRAY(compilation->arena, ValueId, (size_t)2 * function->values.count)};
    for (InstructionId id = 0; id < function->instructions.count; id++) {
        const Instruction *instruction = &function->instructions.items[id];
        if (has_effect(instruction) && is_reachable(function, instruction->block))
            demand_instruction(&propagation, id, DEMAND_ALL);
    }
    while (propagation.pending_count)
        pass_on(&propagation, propagation.pending[--propagation.pending_count]);
}
