#include "analyses/repeated.h"

#include "analyses/memory.h"
#include "analyses/operations.h"
#include "analyses/reports.h"

/* The distances, in instructions, within the reduction of a huge float. */
enum {
    LONGEST_REDUCTION = 128, /* from the start of its loop to its conversion to a double */
    SHORTEST_SHIFTING = 12,  /* from the end of that loop to the conversion */
    LONGEST_SCALING = 32,    /* from the conversion to the one back to a float */
};

/* By instruction: the label of the subroutine that starts there, or NONE. */
static const uint32_t *find_starts(Arena *arena, const Function *function)
{
    uint32_t *starts = ARENA_NONES(arena, function->instructions.count + 1);
    VECTOR_EACH (label, function->subroutines)
        starts[function->labels.items[*label].instruction] = *label;
    return starts;
}

static bool is_slow_routine(Text name)
{
    return text_contains(name, "$__cuda_") || text_contains(name, "__internal_trig_reduction_slowpath");
}

static const Operand *called_label(const Instruction *instruction)
{
    const Operand *callee =
        instruction->operation->effect == EFFECT_CALL ? instruction_callee(instruction) : NULL;
    return callee && callee->kind == OPERAND_LABEL ? callee : NULL;
}

static void add_local_accesses(const Function *function, InstructionId begin, InstructionId end, Bitset slow)
{
    for (InstructionId id = begin; id < end; id++)
        if (is_local_access(function->instructions.items[id].operation) &&
            !function->instructions.items[id].is_spill)
            bitset_add(slow, id);
}

/* Some toolkits pass a routine's results through the stack, so the block of the call counts too. */
static void add_slow_routines(Arena *arena, const Function *function, Bitset slow)
{
    const uint32_t *starts = find_starts(arena, function);
    bool is_inside = false;
    InstructionId done = 0;
    for (InstructionId id = 0; id < function->instructions.count; id++) {
        const Instruction *instruction = &function->instructions.items[id];
        if (starts[id] != NONE)
            is_inside = is_slow_routine(function->labels.items[starts[id]].name);
        if (is_inside)
            bitset_add(slow, id);
        const Operand *callee = id >= done ? called_label(instruction) : NULL;
        if (callee && text_contains(function->labels.items[callee->id].name, "trig_reduction_slowpath")) {
            done = function->blocks.items[instruction->block].end;
            add_local_accesses(function, function->blocks.items[instruction->block].begin, done, slow);
        }
    }
}

/* A reduction ends by converting an integer to a double, scaling it, and converting that to a float. Returns
   the last of these, or NONE. */
static InstructionId find_scaling_end(const Function *function, InstructionId conversion)
{
    bool is_scaled = false;
    for (InstructionId id = conversion + 1;
         id < MIN(function->instructions.count, conversion + LONGEST_SCALING); id++) {
        const Operation *operation = function->instructions.items[id].operation;
        if (!is_f64_op(operation))
            continue;
        if (is_scaled || operation->opcode != OP_MUL)
            return is_scaled && text_is(operation->mnemonic, "F2F.F32.F64") ? id : NONE;
        is_scaled = true;
    }
    return NONE;
}

/* A reduction starts with a short loop over the bits of 2/pi, and has no double until its conversion. Returns
   the loop's first instruction, or NONE. */
static InstructionId find_reduction_loop(const Function *function, InstructionId conversion)
{
    const Instruction *instructions = function->instructions.items;
    InstructionId earliest = conversion - MIN(conversion, LONGEST_REDUCTION);
    InstructionId first = NONE;
    for (InstructionId id = conversion; id-- > earliest && !is_f64_op(instructions[id].operation);) {
        LoopId loop = function->loops.innermost[instructions[id].block];
        if (first == NONE && loop != NO_LOOP &&
            !loop_contains(&function->loops, loop, instructions[conversion].block)) {
            if (conversion - id < SHORTEST_SHIFTING)
                return NONE;
            first = function->blocks.items[function->loops.all.items[loop].header].begin;
        }
        if (id == first)
            return first;
    }
    return NONE;
}

/* Where the loop was unrolled, only the indexing of its array shows the reduction. */
static bool indexes_array(const Function *function, InstructionId begin, InstructionId end)
{
    for (const Instruction *each = function->instructions.items + begin;
         each < function->instructions.items + end; each++)
        if (is_local_access(each->operation) && each->has_computed_address && !each->is_spill)
            return true;
    return false;
}

static void add_reduction(const Function *function, InstructionId conversion, Bitset slow)
{
    InstructionId last = find_scaling_end(function, conversion);
    InstructionId first = last == NONE ? NONE : find_reduction_loop(function, conversion);
    InstructionId earliest = conversion - MIN(conversion, LONGEST_REDUCTION);
    if (last != NONE && first == NONE && indexes_array(function, earliest, conversion)) {
        add_local_accesses(function, earliest, conversion, slow);
        first = conversion;
    }
    for (InstructionId id = first; first != NONE && id <= last; id++)
        bitset_add(slow, id);
}

Bitset find_slow_paths(Arena *arena, const Function *function)
{
    Bitset slow = bitset_new(arena, function->instructions.count);
    for (InstructionId id = 0; id < function->instructions.count; id++) {
        const Operation *operation = function->instructions.items[id].operation;
        if (operation->opcode == OP_CVT && text_starts_with(operation->mnemonic, "I2F.F64"))
            add_reduction(function, id, slow);
    }
    if (function->subroutines.count)
        add_slow_routines(arena, function, slow);
    return slow;
}

typedef struct {
    Arena *arena;
    const Function *function;
    Bitset slow, repeated;
    Bitset is_queued; /* by label */
    IdVector queue;   /* the labels of the subroutines that are yet to be added */
} RepeatFinder;

static void add_repeated(RepeatFinder *finder, InstructionId id)
{
    const Instruction *instruction = &finder->function->instructions.items[id];
    if (bitset_has(finder->slow, id))
        return;
    bitset_add(finder->repeated, id);
    const Operand *callee = called_label(instruction);
    if (callee && bitset_add(finder->is_queued, callee->id))
        VECTOR_PUSH(finder->arena, finder->queue, callee->id);
}

Bitset find_repeated(Arena *arena, const Function *function, Bitset slow)
{
    uint32_t count = function->instructions.count;
    RepeatFinder finder = {arena, function, slow, bitset_new(arena, count),
                           .is_queued = bitset_new(arena, function->labels.count)};
    for (InstructionId id = 0; id < count; id++)
        if (repeating_depth(function, function->instructions.items[id].block))
            add_repeated(&finder, id);
    const uint32_t *starts = finder.queue.count ? find_starts(arena, function) : NULL;
    while (finder.queue.count) {
        InstructionId first = function->labels.items[VECTOR_POP(finder.queue)].instruction;
        for (InstructionId id = first; id < count && (id == first || starts[id] == NONE); id++)
            add_repeated(&finder, id);
    }
    return finder.repeated;
}

void report_repeated_costs(Analysis *analysis)
{
    const Function *function = analysis->function;
    const double *metrics = analysis->result->metrics;
    double costs = metrics[METRIC_F64_OPS] + metrics[METRIC_LOCAL_LOADS] + metrics[METRIC_LOCAL_STORES];
    uint32_t f64_ops = 0, local_accesses = 0;
    if (costs > 0 && metrics[METRIC_LOOPS] > 0) {
        Bitset repeated =
            find_repeated(analysis->scratch, function, find_slow_paths(analysis->scratch, function));
        for (InstructionId id = 0; id < function->instructions.count; id++) {
            const Operation *operation = function->instructions.items[id].operation;
            f64_ops += bitset_has(repeated, id) && is_f64_op(operation);
            local_accesses += bitset_has(repeated, id) && is_local_access(operation);
        }
    }
    set_metric(analysis, METRIC_SASS_F64_OPS_IN_LOOPS, f64_ops);
    set_metric(analysis, METRIC_SASS_LOCAL_ACCESSES_IN_LOOPS, local_accesses);
}
