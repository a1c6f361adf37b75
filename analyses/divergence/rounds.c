/* Takes turns at spreading divergence and at proving more values uniform; divergence.h says why. */
#include "analyses/divergence/solver.h"
#include "analyses/lanes/warp.h"

enum {
    MOST_ROUNDS = 4
};

static void keep_uniform(const Divergence *divergence, Warp *warp, IdVector *values)
{
    uint32_t kept = 0;
    VECTOR_EACH (value, *values)
        if (bitset_has(divergence->values, *value) && lanes_are_uniform(warp_value(warp, *value)))
            values->items[kept++] = *value;
    values->count = kept;
}

/* Takes the values that the divergent branches depend on, and proves those that are uniform in every warp. */
static bool prove_by_lanes(Analysis *analysis, const Divergence *divergence, Bitset proven)
{
    uint32_t warp_count = block_warp_count(analysis);
    if (!warp_count)
        return false;
    Warp *warp = warp_new(analysis, divergence, WARP_AS_PROOF);
    for (BlockId block = 0; block < analysis->function->blocks.count; block++)
        if (bitset_has(divergence->branches, block))
            VECTOR_EACH (input,
                         instruction_inputs(analysis->function, last_instruction(analysis->function, block)))
                warp_value(warp, *input);
    IdVector values = warp_computed_values(warp);
    keep_uniform(divergence, warp, &values);
    for (uint32_t index = 1; index < warp_count && values.count; index++) {
        warp_move_to(warp, index);
        keep_uniform(divergence, warp, &values);
    }
    VECTOR_EACH (value, values)
        bitset_add(proven, *value);
    return values.count;
}

const Divergence *divergence_of(Analysis *analysis)
{
    if (analysis->divergence)
        return analysis->divergence;
    /* Machine code is not judged, and its result does not claim that anything is uniform. */
    if (analysis->function->is_machine_code)
        return analysis->divergence = divergence_new(analysis->scratch, analysis->function);
    Bitset proven = bitset_new(analysis->scratch, analysis->function->values.count);
    prove_by_callers(analysis, proven);
    const Divergence *divergence = spread_divergence(analysis, proven, NULL);
    for (unsigned round = 0; round < MOST_ROUNDS; round++) {
        bool gained = prove_by_cancellation(analysis->function, divergence, proven);
        if (!prove_by_lanes(analysis, divergence, proven) && !gained)
            break;
        divergence = spread_divergence(analysis, proven, divergence);
    }
    return analysis->divergence = divergence;
}

static bool copies_row_id(const Instruction *instruction)
{
    if (!instruction->has_symbols || instruction->guard || instruction->value_count != 1 ||
        (instruction->operation->opcode != OP_MOV && instruction->operation->opcode != OP_CVT))
        return false;
    const Operand *source = operands_at(instruction->operands, 1);
    return source && source->kind == OPERAND_SPECIAL && source->id == SPECIAL_TID &&
           (source->selector == SELECTOR_Y || source->selector == SELECTOR_Z);
}

const Divergence *divergence_along_x(Analysis *analysis)
{
    const Function *function = analysis->function;
    const Divergence *divergence = divergence_of(analysis);
    Bitset given = bitset_new(analysis->scratch, function->values.count);
    bool any = false;
    VECTOR_EACH (instruction, function->instructions)
        if (copies_row_id(instruction))
            any |= bitset_add(given, instruction->first_value);
    for (ValueId value = 0; any && value < function->values.count; value++)
        if (!bitset_has(divergence->values, value))
            bitset_add(given, value);
    return any ? spread_divergence(analysis, given, divergence) : divergence;
}
