/* Sorts the registers that are free at the peak of machine code by why ptxas still counts them. */
#include "analyses/explain/explainer.h"

enum {
    FIRST_WGMMA_REGISTER = 24 /* ptxas puts no operand of a wgmma below it */
};

typedef struct {
    RegisterSet by_kernel, by_callees;
    RegisterSet alone; /* some instruction of the kernel writes it and no other */
    bool has_wgmma, has_outside_call;
} RegisterUsage;

static InstructionId first_subroutine(const Function *function)
{
    InstructionId first = function->instructions.count;
    VECTOR_EACH (label, function->subroutines)
        first = MIN(first, function->labels.items[*label].instruction);
    return first;
}

static RegisterUsage find_usage(const Explainer *explainer)
{
    const Function *function = explainer->function;
    const RegisterSet *held = pressure_of(explainer->analysis)->held;
    InstructionId callees = first_subroutine(function);
    RegisterUsage usage = {0};
    for (InstructionId id = 0; id < function->instructions.count; id++) {
        const Instruction *instruction = &function->instructions.items[id];
        RegisterSet *used = id < callees ? &usage.by_kernel : &usage.by_callees;
        *used = register_set_union(*used, held[id]);
        if (id < callees && instruction->value_count == 1)
            register_set_add(&usage.alone, function->values.items[instruction->first_value].reg);
        usage.has_wgmma |= instruction->operation->opcode == OP_WGMMA_MMA_ASYNC;
        usage.has_outside_call |= instruction->operation->effect == EFFECT_CALL && !instruction->has_symbols;
    }
    return usage;
}

static AllocationCause cause_of(const RegisterUsage *usage, uint32_t reg)
{
    if (register_set_has(&usage->by_kernel, reg))
        return register_set_has(&usage->alone, reg) ? CAUSE_SCATTERED : CAUSE_ALIGNMENT;
    if (register_set_has(&usage->by_callees, reg) || usage->has_outside_call)
        return CAUSE_CALLEES;
    return usage->has_wgmma && reg < FIRST_WGMMA_REGISTER ? CAUSE_WGMMA : CAUSE_ALIGNMENT;
}

void explain_allocation(const Explainer *explainer)
{
    const Pressure *pressure = pressure_of(explainer->analysis);
    if (!pressure->held || pressure->peak_instruction == NONE)
        return;
    RegisterUsage usage = find_usage(explainer);
    RegisterSet used = register_set_union(usage.by_kernel, usage.by_callees);
    const RegisterSet *live = &pressure->held[pressure->peak_instruction];
    Allocation *allocation = &explainer->explanation->allocation;
    for (uint32_t reg = 0; register_set_next(&used, reg) < MACHINE_REGISTERS; reg++)
        allocation->registers[register_set_has(live, reg) ? CAUSE_LIVE : cause_of(&usage, reg)]++;
    allocation->has_outside_call = usage.has_outside_call;
}
