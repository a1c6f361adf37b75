#include "analyses/weights.h"

enum {
    LONGEST_CHAIN = 8
};

/* A phi plus a constant. */
typedef struct {
    ValueId phi; /* NONE if the value is not of that form */
    double offset;
} Counter;

static Counter as_counter(const Function *function, ValueId value)
{
    Counter counter = {NONE, 0};
    for (unsigned step = 0; step < LONGEST_CHAIN && value != NONE && value != UNDEFINED_VALUE; step++) {
        const Instruction *writer = value_writer(function, value);
        int64_t added = 0;
        if (!writer) {
            counter.phi = function->values.items[value].first_input == NONE ? NONE : value;
            break;
        }
        bool adds = writer->operation->opcode == OP_ADD &&
                    operand_constant(function, operands_at(writer->operands, 2), &added);
        if (writer->guard || (!adds && writer->operation->opcode != OP_MOV))
            break;
        counter.offset += (double)added;
        value = operand_value(function, operands_at(writer->operands, 1));
    }
    return counter;
}

static bool literal_of(const Function *function, ValueId value, int64_t *literal)
{
    const Instruction *writer = value_writer(function, value);
    return writer && writer->operation->opcode == OP_MOV && !writer->guard &&
           operand_constant(function, operands_at(writer->operands, 1), literal);
}

static bool is_thread_index(const Function *function, ValueId value)
{
    const Instruction *writer = value_writer(function, value);
    for (unsigned step = 0; step < LONGEST_CHAIN && writer && writer->operation->opcode == OP_MOV; step++) {
        const Operand *source = operands_at(writer->operands, 1);
        if (source && source->kind == OPERAND_SPECIAL)
            return text_starts_with(operand_name(function, source), "%tid");
        writer = value_writer(function, operand_value(function, source));
    }
    return false;
}

/* Under 1 or not known, unless the counter runs towards the bound by a constant step. It must start at a
   literal or at the thread's index, which is taken as 0. */
static double trips_to(const Function *function, LoopId loop, Counter counter, double bound)
{
    BlockId header = function->loops.all.items[loop].header;
    if (counter.phi == NONE || function->values.items[counter.phi].block != header)
        return 0;
    IdSpan sources = lists_at(function->graph.predecessors, header);
    IdSpan inputs = phi_inputs(function, counter.phi);
    double start = 0;
    double step = 0;
    for (uint32_t at = 0; at < inputs.count; at++) {
        int64_t literal;
        bool is_literal = literal_of(function, inputs.items[at], &literal);
        if (!loop_contains(&function->loops, loop, sources.items[at])) {
            start = is_literal ? (double)literal : is_thread_index(function, inputs.items[at]) ? 0 : UNKNOWN;
            continue;
        }
        /* A compiler counts two trips with a literal for each. */
        if (is_literal)
            return 2;
        Counter next = as_counter(function, inputs.items[at]);
        if (next.phi != counter.phi || next.offset == 0)
            return 0;
        step = next.offset;
    }
    return step == 0 || bound == start ? 0 : ceil((bound - start - counter.offset) / step) + 1;
}

/* The trips after which this block's branch leaves its loop; under 1 if that is not known. */
static double trips_by_exit(const Function *function, BlockId block)
{
    LoopId loop = function->loops.innermost[block];
    const Instruction *branch = last_instruction(function, block);
    bool leaves = false;
    IdSpan successors = lists_at(function->graph.successors, block);
    VECTOR_EACH (successor, successors)
        leaves |= !loop_contains(&function->loops, loop, *successor);
    const Instruction *test =
        leaves && branch->guard ? value_writer(function, operand_value(function, branch->guard)) : NULL;
    int64_t bound;
    if (!test || test->operation->opcode != OP_SETP ||
        !operand_constant(function, operands_at(test->operands, 2), &bound))
        return 0;
    ValueId counted = operand_value(function, operands_at(test->operands, 1));
    return trips_to(function, loop, as_counter(function, counted), (double)bound);
}

static const double *weigh_loops(Analysis *analysis)
{
    const Function *function = analysis->function;
    const Loops *loops = &function->loops;
    double *weights = ARENA_ARRAY(analysis->scratch, double, loops->all.count);
    for (LoopId loop = 0; loop < loops->all.count; loop++)
        weights[loop] = loop == NO_LOOP ? 1 : USUAL_TRIPS;
    for (BlockId block = 0; block < function->blocks.count; block++) {
        LoopId loop = loops->innermost[block];
        double trips = loop == NO_LOOP ? 0 : trips_by_exit(function, block);
        if (trips >= 1)
            weights[loop] = fmin(weights[loop], trips);
    }
    for (LoopId loop = NO_LOOP + 1; loop < loops->all.count; loop++)
        weights[loop] = fmin(weights[loop] * weights[loops->all.items[loop].parent], MOST_WEIGHT);
    return weights;
}

double block_weight(Analysis *analysis, BlockId block)
{
    LoopId loop = analysis->function->loops.innermost[block];
    if (loop == NO_LOOP)
        return 1;
    if (!analysis->loop_weights)
        analysis->loop_weights = weigh_loops(analysis);
    return analysis->loop_weights[loop];
}
