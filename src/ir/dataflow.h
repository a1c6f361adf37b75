/* The solver for forward analyses over SSA. The client keeps a fact for each value, starting from the most
   hopeful, and its visitors may only ever lower one. Only reachable code is visited. */
#pragma once

#include "base/bitset.h"
#include "ir/function.h"

typedef struct {
    ValueId begin, end;
} ValueRange;

/* The values that are computed from an input: its phi, or its instruction's results. */
static inline ValueRange input_results(const Function *function, InputId input)
{
    uint32_t owner = function->input_owners.items[input];
    if (input >= function->first_phi_input)
        return (ValueRange){owner, owner + 1};
    const Instruction *reader = &function->instructions.items[owner];
    return (ValueRange){reader->first_value, reader->first_value + reader->value_count};
}

typedef struct Dataflow Dataflow;

/* Recomputes the facts of an instruction's values, or of a phi, and reports each that moved. */
typedef void DataflowVisitor(Dataflow *flow, uint32_t id);

struct Dataflow {
    const Function *function;
    DataflowVisitor *visit_instruction, *visit_phi;
    void *context;
    /* Nodes are the instructions and then the values. Each waits at most once, so a ring holds them. */
    Bitset waiting;
    uint32_t *ring;
    uint32_t capacity, head, length;
    bool started;
};

Dataflow dataflow_new(Arena *arena, const Function *function, DataflowVisitor *visit_instruction,
                      DataflowVisitor *visit_phi, void *context);

/* Visits until nothing moves: at first everything, in reverse postorder; later what was asked for since. */
void dataflow_solve(Dataflow *flow);

/* The value's fact has moved, so its readers are to be visited again. */
void dataflow_changed(Dataflow *flow, ValueId value);

/* These are for facts that move for reasons outside the SSA graph. */
void dataflow_revisit_input(Dataflow *flow, InputId input);
void dataflow_revisit(Dataflow *flow, uint32_t node);
void dataflow_revisit_phis(Dataflow *flow, BlockId block);
