/* What an instruction writes: what its arithmetic gives or else, if it is uniform, just that. */
#include "analyses/lanes/transfer.h"

/* The proof leaves loads to the divergence analysis, which runs again on what is proved here. */
static bool depends_on_inputs_alone(Warp *warp, const Instruction *instruction)
{
    if (instruction->operation->variance == VARIES_WITH_MEMORY)
        return warp->use == WARP_AS_MODEL && !loads_private_memory(warp->analysis, instruction) &&
               !is_unsettled(warp->divergence, instruction->block);
    return instruction->operation->variance == VARIES_WITH_INPUTS;
}

static bool reads_uniform(Warp *warp, const Instruction *instruction)
{
    InputId end = instruction->first_input + instruction_read_count(instruction);
    for (InputId input = instruction->first_input + (instruction->guard != NULL); input < end; input++)
        if (!lanes_are_uniform(input_lanes(warp, input)))
            return false;
    for (const Operand *part = instruction->operands.begin;
         instruction->has_symbols && part < instruction->operands.end; part++)
        if (part->kind >= OPERAND_NAME && part->kind <= OPERAND_VARIABLE && part->kind != OPERAND_REGISTER &&
            !lanes_are_uniform(operand_lanes(warp, part, 64)))
            return false;
    return true;
}

bool follows_inputs(Warp *warp, ValueId value)
{
    const Function *function = warp->function;
    const Instruction *instruction = &function->instructions.items[function->values.items[value].instruction];
    return instruction->guard || has_transfer(instruction, value) ||
           (bitset_has(warp->divergence->values, value) &&
            (warp->use == WARP_AS_PROOF || depends_on_inputs_alone(warp, instruction)));
}

/* A narrow unsigned load leaves the top of its register clear. */
static uint64_t open_bits(const Operation *operation)
{
    Type type = operation->types[0];
    return operation->opcode == OP_LD && type_table[type].class == CLASS_UNSIGNED ? low_bits(type_bits(type))
                                                                                  : UINT64_MAX;
}

/* ptxas counts low zeros through these, and loses them in a difference or a right shift. */
static bool keeps_low_zeros(Opcode opcode)
{
    return opcode == OP_MOV || opcode == OP_CVT || opcode == OP_CVTA || opcode == OP_ADD ||
           opcode == OP_MUL || opcode == OP_MAD || opcode == OP_SHL || opcode == OP_AND || opcode == OP_OR ||
           opcode == OP_XOR || opcode == OP_SELP || opcode == OP_BFI;
}

LaneValue written_lanes(Warp *warp, const Instruction *instruction, ValueId value)
{
    unsigned bits = value_bits(warp->function, value);
    if (!bits)
        return lanes_unknown();
    LaneValue result = transfer_lanes(warp, instruction, value);
    if (warp->use == WARP_AS_ASSEMBLER && result.open && !keeps_low_zeros(instruction->operation->opcode))
        result = lanes_unknown();
    if ((lanes_are_known(result) || lanes_are_clamped(result)) && result.bits == bits)
        return result;
    bool is_uniform = !bitset_has(warp->divergence->values, value) ||
                      (depends_on_inputs_alone(warp, instruction) && reads_uniform(warp, instruction));
    return is_uniform ? lanes_uniform(open_bits(instruction->operation), bits) : lanes_unknown();
}
