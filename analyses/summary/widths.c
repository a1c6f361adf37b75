/* Counts the instructions of machine code by their flow and width. */
#include "results/widths.h"
#include "analyses/memory.h"
#include "analyses/operations.h"
#include "analyses/summary/summary.h"

typedef struct {
    Flow flow; /* FLOW_COUNT if it is not counted */
    uint32_t bytes;
} FlowAndWidth;

static Flow flow_of_access(const Operation *operation)
{
    bool is_store = operation->effect == EFFECT_STORE;
    if (operation->effect == EFFECT_ATOMIC)
        return FLOW_COUNT;
    if (operation->effect == EFFECT_COPY || operation->space == SPACE_GLOBAL ||
        operation->space == SPACE_GENERIC)
        return is_store ? FLOW_GLOBAL_STORES : FLOW_GLOBAL_LOADS;
    return operation->space != SPACE_SHARED ? FLOW_COUNT : is_store ? FLOW_SHARED_STORES : FLOW_SHARED_LOADS;
}

static bool is_float_arithmetic(Text mnemonic)
{
    return text_is(mnemonic, "FFMA") || text_is(mnemonic, "FADD") || text_is(mnemonic, "FMUL") ||
           text_is(mnemonic, "FMNMX");
}

static FlowAndWidth classify(const Function *function, const Instruction *instruction)
{
    const Operation *operation = instruction->operation;
    if (is_access(instruction))
        return (FlowAndWidth){flow_of_access(operation), access_bytes(function, instruction)};
    if (converts(operation, TYPE_F64, TYPE_F32) || converts(operation, TYPE_F32, TYPE_F64))
        return (FlowAndWidth){FLOW_CONVERSIONS, type_bits(operation->types[0]) / 8};
    if (is_f64_op(operation))
        return (FlowAndWidth){FLOW_ARITHMETIC, sizeof(double)};
    if (operation->effect == EFFECT_MULTIPLY || is_float_arithmetic(operation->mnemonic))
        return (FlowAndWidth){FLOW_ARITHMETIC, sizeof(float)};
    return (FlowAndWidth){FLOW_COUNT, 0};
}

const Widths *summarise_widths(Analysis *analysis, Bitset slow, Bitset repeated)
{
    const Function *function = analysis->function;
    Widths *widths = ARENA_ZEROED(analysis->kept, Widths, 1);
    for (InstructionId id = 0; id < function->instructions.count; id++) {
        FlowAndWidth kind = classify(function, &function->instructions.items[id]);
        if (kind.flow == FLOW_COUNT || !kind.bytes ||
            (kind.flow >= ACCESS_FLOW_COUNT && bitset_has(slow, id)))
            continue;
        unsigned width = MIN(g_bit_storage(kind.bytes), WIDTH_COUNT) - 1;
        widths->counts[kind.flow][width]++;
        widths->counts[FLOWS_IN_LOOPS + kind.flow][width] += bitset_has(repeated, id);
    }
    return widths;
}
