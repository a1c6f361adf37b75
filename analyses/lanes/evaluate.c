/* The lane values that one instruction reads and writes. Its operands start from literals, thread ids and the
   addresses of variables. Its result is what its meaning gives or else, if it is uniform, just that. */
#include "analyses/lanes/private.h"

static uint64_t thread_id(const Warp *warp, unsigned selector, unsigned lane)
{
    BlockShape shape = warp->shape;
    uint32_t thread = warp->index * WARP_SIZE + lane;
    if (!shape.x)
        return selector == SELECTOR_X ? thread : 0;
    if (selector == SELECTOR_X)
        return thread % shape.x;
    return selector == SELECTOR_Y ? thread / shape.x % shape.y : thread / shape.x / shape.y;
}

static uint64_t lane_special(const Warp *warp, const Operand *special, unsigned lane)
{
    uint64_t own = UINT64_C(1) << lane;
    const uint64_t numbers[] = {[SPECIAL_LANEID] = lane,
                                [SPECIAL_LANEMASK_EQ] = own,
                                [SPECIAL_LANEMASK_LT] = own - 1,
                                [SPECIAL_LANEMASK_GE] = -own,
                                [SPECIAL_LANEMASK_LE] = 2 * own - 1,
                                [SPECIAL_LANEMASK_GT] = -(2 * own)};
    return special->id == SPECIAL_TID ? thread_id(warp, special->selector, lane) : numbers[special->id];
}

static LaneValue special_lanes(Warp *warp, const Operand *special, unsigned bits)
{
    const SpecialInfo *info = &special_table[special->id];
    const uint32_t sizes[] = {warp->shape.x, warp->shape.y, warp->shape.z};
    if (info->vector && (special->selector < SELECTOR_X || special->selector > SELECTOR_Z))
        return lanes_unknown();
    if (info->vector && special->id == SPECIAL_NTID && warp->shape.x)
        return lanes_constant(sizes[special->selector - SELECTOR_X], bits);
    if (info->variance == VARIES_WITH_INPUTS)
        return lanes_uniform(UINT64_MAX, bits);
    if (!names_thread(special->id) || is_one_thread(warp))
        return lanes_unknown();
    uint64_t numbers[WARP_SIZE];
    EACH_LANE (lane)
        numbers[lane] = lane_special(warp, special, lane < warp->lane_count ? lane : 0);
    return lanes_from(warp->arena, numbers, WARP_SIZE, 0, bits);
}

static LaneValue variable_lanes(const Warp *warp, const Operand *operand, unsigned bits)
{
    const Variable *variable = warp->function->variables.items[operand->id].declaration;
    if (address_is_divergent(warp->function, variable))
        return lanes_unknown();
    if (warp->variables)
        return lanes_truncate(warp->arena, warp->variables[operand->id], bits);
    return lanes_uniform(and_above(MAX(1, variable_alignment(variable))), bits);
}

inline LaneValue operand_lanes(Warp *warp, const Operand *operand, unsigned bits)
{
    if (operand->kind == OPERAND_REGISTER && operand->registers == 1 && !operand->flags && !operand->selector)
        return input_lanes(warp, operand->id);
    operand += operand->kind == OPERAND_VECTOR && operand->nested == 1;
    LaneValue value = lanes_unknown();
    if (operand_value(warp->function, operand) != NONE && operand->selector != SELECTOR_OTHER)
        value = input_lanes(warp, operand->id);
    else if (operand->kind == OPERAND_INTEGER)
        return lanes_constant(bits == 1 ? operand->value != 0 : (uint64_t)operand->value, bits);
    else if (operand->kind == OPERAND_FLOAT)
        return lanes_uniform(UINT64_MAX, bits);
    else if (operand->kind == OPERAND_SPECIAL)
        value = special_lanes(warp, operand, bits);
    else if (operand->kind == OPERAND_VARIABLE)
        value = variable_lanes(warp, operand, bits);
    if (!operand->flags || !lanes_are_known(value))
        return value;
    bool is_negated = operand->flags & OPERAND_NEGATED;
    value.base = (value.base + (uint64_t)operand->value + is_negated) & low_bits(value.bits);
    return is_negated && value.bits != 1 ? lanes_unknown() : value;
}

/* A proof leaves loads to the divergence analysis, which runs again on what the proof finds. */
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
        if (is_data_symbol(part) && !lanes_are_uniform(operand_lanes(warp, part, 64)))
            return false;
    return true;
}

bool needs_inputs(Warp *warp, const Instruction *instruction, ValueId value)
{
    /* A shuffle's meaning covers its data, and not its predicate. */
    Computation computation;
    bool has_own_meaning = instruction->operation->variance == VARIES_AS_SHUFFLE
                               ? computation_of(warp->function, value, &computation)
                               : has_meaning(instruction->operation);
    return has_own_meaning || instruction->guard ||
           (bitset_has(warp->divergence->values, value) &&
            (warp->use == WARP_AS_PROOF || depends_on_inputs_alone(warp, instruction)));
}

static LaneValue computed_lanes(Warp *warp, const Computation *computation)
{
    static const unsigned assumptions[] = {[WARP_AS_MODEL] = ASSUME_NO_OVERFLOW | ASSUME_ALL_ACTIVE |
                                                             ASSUME_ALIGNED_WINDOWS,
                                           [WARP_AS_ASSEMBLER] = ASSUME_ALIGNED_WINDOWS};
    LaneValue sources[MOST_SOURCES];
    for (unsigned at = 0; at < computation->source_count; at++) {
        unsigned bits = source_bits(computation, at);
        sources[at] = operand_lanes(warp, computation->sources[at], bits);
        if (sources[at].bits != bits)
            sources[at] =
                sources[at].bits < bits ? lanes_unknown() : lanes_truncate(warp->arena, sources[at], bits);
    }
    if (may_be_remainder(warp->function, computation, sources))
        return lanes_unknown();
    LaneValue result = compute_lanes(warp->arena, computation, sources, assumptions[warp->use]);
    if (warp->use == WARP_AS_MODEL && result.state == LANES_UNKNOWN)
        return guess_lanes(warp->arena, warp->function, computation, sources);
    if (warp->use == WARP_AS_ASSEMBLER && result.open &&
        !(computation->operation->traits & TRAIT_KEEPS_ALIGNMENT))
        return lanes_unknown();
    return result;
}

LaneValue written_lanes(Warp *warp, const Instruction *instruction, ValueId value)
{
    Computation computation;
    if (computation_of(warp->function, value, &computation)) {
        LaneValue result = computed_lanes(warp, &computation);
        if (result.state != LANES_UNKNOWN && result.bits == computation.result_bits)
            return result;
    }
    unsigned bits = value_bits(warp->function, value);
    if (!bits || (bitset_has(warp->divergence->values, value) &&
                  !(depends_on_inputs_alone(warp, instruction) && reads_uniform(warp, instruction))))
        return lanes_unknown();
    /* A narrow unsigned load leaves the top of its register clear. */
    Type type = instruction->operation->types[0];
    bool clears_top = instruction->operation->opcode == OP_LD && type_table[type].class == CLASS_UNSIGNED;
    return lanes_uniform(clears_top ? low_bits(type_bits(type)) : UINT64_MAX, bits);
}
