/* Finds dead code, and 64-bit arithmetic of which only the low word is used. Demand spreads backwards from
   the instructions that have an effect, in one pass up the text, with a work list for phis. */
#include "analyses/estimate/compilation.h"

typedef struct {
    const Compilation *compilation;
    uint8_t *demands; /* by instruction: the Demand on its results */
    ValueId passed;   /* the pass has gone by the writers of values from this one on; phis come last */
    ValueId *pending; /* such a value comes here each time that its demand rises */
    uint32_t pending_count;
} Propagation;

static bool has_effect(const Instruction *instruction)
{
    const Operation *operation = instruction->operation;
    if (operation->effect == EFFECT_LOAD)
        return has_modifier(operation, MOD_VOLATILE);
    return !instruction->value_count || operation->variance != VARIES_WITH_INPUTS;
}

static inline void demand_value(Propagation *propagation, Placement *values, ValueId id, Demand demand)
{
    Demand old = values[id].demand;
    propagation->pending[propagation->pending_count] = id;
    propagation->pending_count += (old < demand) & (id >= propagation->passed);
    values[id].demand = MAX(old, demand);
}

/* The input that holds an address in a space of at most 4 GB, or NONE. */
static InputId short_address(const Instruction *instruction)
{
    Space space = instruction->operation->space;
    const Operand *address =
        space > SPACE_GLOBAL && instruction->input_count ? instruction_address(instruction) : NULL;
    return address && address->nested && address[1].kind == OPERAND_REGISTER ? address[1].id : NONE;
}

static inline void demand_instruction(Propagation *propagation, InstructionId id, Demand demand)
{
    const Compilation *compilation = propagation->compilation;
    if (propagation->demands[id] >= demand)
        return;
    const Instruction *instruction = &compilation->function->instructions.items[id];
    bool unpacks = instruction->value_count > 1 && instruction->operation->opcode == OP_MOV;
    const OperationClass *class = class_of(compilation, instruction);
    Demand on_inputs = unpacks ? DEMAND_ALL : class->input_demand[demand];
    InputId address = short_address(instruction);
    const ValueId *inputs = compilation->function->inputs.items;
    Placement *values = compilation->values;
    for (InputId input = instruction->first_input, end = input + instruction->input_count; input < end;
         input++)
        demand_value(propagation, values, inputs[input], input == address ? DEMAND_LOW_WORD : on_inputs);
    propagation->demands[id] = demand;
    compilation->work[id] = class->work;
}

/* The demand that the instruction is known to have when the pass comes to it. */
static inline Demand demand_on(const Compilation *compilation, const Instruction *instruction)
{
    if (has_effect(instruction))
        return is_reachable(compilation->function, instruction->block) ? DEMAND_ALL : DEMAND_NONE;
    Demand demand = DEMAND_NONE;
    for (uint32_t at = 0; at < instruction->value_count; at++)
        demand = MAX(demand, compilation->values[instruction->first_value + at].demand);
    return demand;
}

void find_demands(Compilation *compilation)
{
    const Function *function = compilation->function;
    Placement *values = ARENA_ZEROED(compilation->arena, Placement, function->values.count);
    compilation->values = values;
    compilation->work = ARENA_ZEROED(compilation->arena, uint8_t, function->instructions.count);
    values[UNDEFINED_VALUE].demand = DEMAND_ALL;
    Propagation propagation = {
        compilation, ARENA_ZEROED(compilation->arena, uint8_t, function->instructions.count),
        .pending = ARENA_ARRAY(compilation->arena, ValueId, (size_t)2 * function->values.count)};
    for (InstructionId next = function->instructions.count; next > 0 || propagation.pending_count;) {
        if (!propagation.pending_count) {
            const Instruction *instruction = &function->instructions.items[--next];
            propagation.passed = instruction->first_value;
            demand_instruction(&propagation, next, demand_on(compilation, instruction));
            continue;
        }
        ValueId id = propagation.pending[--propagation.pending_count];
        const Value *value = &function->values.items[id];
        if (value->instruction != NONE)
            demand_instruction(&propagation, value->instruction, values[id].demand);
        else
            VECTOR_EACH (input, phi_inputs(function, id))
                demand_value(&propagation, values, *input, values[id].demand);
    }
}
