/* Counts what each loop holds, with the loops inside it. */
#include "analyses/explain/explainer.h"
#include "analyses/operations.h"

static void tally_access(uint32_t *tallies, const AccessSite *access)
{
    bool is_copy = access->kind == ACCESS_COPY;
    tallies[LOOP_GLOBAL] += !is_copy && access->resolved_space == SPACE_GLOBAL;
    tallies[LOOP_SHARED] += !is_copy && access->resolved_space == SPACE_SHARED;
    tallies[LOOP_LOCAL] += !is_copy && access->resolved_space == SPACE_LOCAL;
    tallies[LOOP_GENERIC] += !is_copy && access->resolved_space == SPACE_GENERIC;
    tallies[LOOP_UNCOALESCED] += access->is_uncoalesced;
    tallies[LOOP_CONFLICTING] += access->is_conflicting;
}

/* ptxas uses HFMA2.MMA to load a constant. */
static bool is_float_multiply(const Function *function, const Operation *operation)
{
    if (function->is_machine_code)
        return text_any(operation->mnemonic, text_starts_with,
                        STRINGS("FFMA", "FMUL", "DFMA", "DMUL", "HFMA2", "HMUL2")) &&
               !text_starts_with(operation->mnemonic, "HFMA2.MMA");
    return (operation->opcode == OP_FMA || operation->opcode == OP_MAD || operation->opcode == OP_MUL) &&
           type_is_float(operation->types[0]);
}

static void extend_lines(LoopCost *cost, const SourceLocation *place)
{
    const SourceLocation *frame = cost->source ? frame_beside(place, cost->source) : NULL;
    cost->last_line = MAX(cost->last_line, frame ? frame->line : 0);
}

static void tally_instruction(const Explainer *explainer, LoopCost *cost, InstructionId id)
{
    const Instruction *instruction = &explainer->function->instructions.items[id];
    const ListedInstruction *listed = &explainer->listing->instructions.items[id];
    Effect effect = instruction->operation->effect;
    uint32_t *tallies = cost->tallies;
    cost->first = MIN(cost->first, id);
    cost->last = MAX(cost->last, id);
    cost->live_peak = MAX(cost->live_peak, listed->live.units);
    cost->float_multiplies += is_float_multiply(explainer->function, instruction->operation);
    extend_lines(cost, listed->source);
    tallies[LOOP_INSTRUCTIONS]++;
    tallies[LOOP_BRANCHES] += is_branch(instruction);
    tallies[LOOP_DIVERGENT] += is_branch(instruction) && listed->divergent;
    tallies[LOOP_COPIES] += effect == EFFECT_COPY;
    tallies[LOOP_BARRIERS] += effect == EFFECT_BARRIER;
    tallies[LOOP_TENSOR] += listed->is_tensor_op;
    tallies[LOOP_F64] += is_f64_op(instruction->operation);
    tallies[LOOP_SPILLS] += instruction->is_spill;
    tallies[LOOP_STALLS] += instruction->control.stall;
    if (listed->access)
        tally_access(tallies, listed->access);
}

static void add_inner(LoopCost *outer, const LoopCost *inner)
{
    outer->first = MIN(outer->first, inner->first);
    outer->last = MAX(outer->last, inner->last);
    outer->live_peak = MAX(outer->live_peak, inner->live_peak);
    if (inner->source) {
        SourceLocation end = *inner->source;
        end.line = inner->last_line;
        extend_lines(outer, &end);
    }
    for (LoopTally tally = 0; tally < LOOP_TALLY_COUNT; tally++)
        outer->tallies[tally] += inner->tallies[tally];
}

/* Compilers put the last branch back on the line of the loop itself. */
static const SourceLocation *source_of_loop(const Explainer *explainer, LoopId loop)
{
    const Function *function = explainer->function;
    BlockId latch = ENTRY_BLOCK;
    VECTOR_EACH (from, lists_at(function->graph.predecessors, function->loops.all.items[loop].header))
        if (loop_contains(&function->loops, loop, *from))
            latch = MAX(latch, *from);
    return explainer->explanation->places[function->blocks.items[latch].end - 1];
}

void explain_loops(const Explainer *explainer)
{
    const Function *function = explainer->function;
    const Loops *loops = &function->loops;
    for (LoopId loop = NO_LOOP + 1; loop < loops->all.count; loop++)
        VECTOR_PUSH(
            explainer->analysis->kept, explainer->explanation->loops,
            (LoopCost){.first = NONE, .source = source_of_loop(explainer, loop), .remainder_of = NONE});
    LoopCost *costs = explainer->explanation->loops.items;
    for (InstructionId id = 0; id < function->instructions.count; id++) {
        LoopId loop = loops->innermost[function->instructions.items[id].block];
        if (loop != NO_LOOP)
            tally_instruction(explainer, &costs[loop - 1], id);
    }
    for (LoopId loop = loops->all.count; loop-- > NO_LOOP + 1;)
        if (loops->all.items[loop].parent != NO_LOOP)
            add_inner(&costs[loops->all.items[loop].parent - 1], &costs[loop - 1]);
}
