#include "ir/dataflow.h"

Dataflow dataflow_new(Arena *arena, const Function *function, DataflowVisitor *visit_instruction,
                      DataflowVisitor *visit_phi, void *context)
{
    uint32_t node_count = function->instructions.count + function->values.count;
    /* Everything waits for the first pass, so code that it never reaches stays out of the ring. */
    return (Dataflow){.function = function,
                      .visit_instruction = visit_instruction,
                      .visit_phi = visit_phi,
                      .context = context,
                      .waiting = {arena_fill(arena, (node_count / 64 + 1) * sizeof(uint64_t), 0xFF)},
                      .ring = ARENA_ARRAY(arena, uint32_t, node_count),
                      .capacity = node_count};
}

void dataflow_revisit(Dataflow *flow, uint32_t node)
{
    if (!bitset_add(flow->waiting, node))
        return;
    uint32_t at = flow->head + flow->length++;
    flow->ring[at < flow->capacity ? at : at - flow->capacity] = node;
}

static void visit(Dataflow *flow, uint32_t node)
{
    uint32_t instruction_count = flow->function->instructions.count;
    bitset_remove(flow->waiting, node);
    if (node < instruction_count)
        flow->visit_instruction(flow, node);
    else
        flow->visit_phi(flow, node - instruction_count);
}

static void visit_block(Dataflow *flow, BlockId id)
{
    const Function *function = flow->function;
    const Block *block = &function->blocks.items[id];
    VECTOR_EACH (phi, lists_at(function->phis, id))
        visit(flow, function->instructions.count + *phi);
    for (InstructionId instruction = block->begin; instruction < block->end; instruction++)
        visit(flow, instruction);
    /* In the first pass, only a phi with a back edge can be visited before something that it reads. */
    if (is_loop_header(&function->loops, id) || function->loops.any_irreducible)
        dataflow_revisit_phis(flow, id);
}

void dataflow_solve(Dataflow *flow)
{
    const Search *search = &flow->function->search;
    for (uint32_t rank = 0; !flow->started && rank < search->reached; rank++)
        visit_block(flow, search->in_rank_order[rank]);
    flow->started = true;
    while (flow->length) {
        uint32_t node = flow->ring[flow->head];
        flow->head = flow->head + 1 < flow->capacity ? flow->head + 1 : 0;
        flow->length--;
        visit(flow, node);
    }
}

void dataflow_revisit_input(Dataflow *flow, InputId input)
{
    const Function *function = flow->function;
    uint32_t owner = function->input_owners.items[input];
    dataflow_revisit(flow, input < function->first_phi_input ? owner : function->instructions.count + owner);
}

void dataflow_changed(Dataflow *flow, ValueId value)
{
    if (flow->started)
        VECTOR_EACH (input, lists_at(flow->function->uses, value))
            dataflow_revisit_input(flow, *input);
}

void dataflow_revisit_phis(Dataflow *flow, BlockId block)
{
    VECTOR_EACH (phi, lists_at(flow->function->phis, block))
        dataflow_revisit(flow, flow->function->instructions.count + *phi);
}
