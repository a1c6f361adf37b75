/* ptxas orders a block to need few registers, and then spends what it can afford on hiding latency. Two
   orders bound what it does:

   - The frugal order puts off each instruction that would raise the level, until something needs its result.
     So work that the text does for all of a thread's elements at once is done for one after another.
   - The eager order issues everything as soon as its inputs are ready. */
#include "analyses/estimate/compilation.h"

enum {
    LOAD_STEPS = 4,
    INPUTS_COMPARED = 4,
};

/* Of a root, within the present block. */
typedef struct {
    uint32_t reads;         /* those not yet issued in the frugal order */
    BlockId dies_in;        /* the latest block that was found to end its life */
    InstructionId deferred; /* its writer plus one, while that is put off */
    uint32_t ready, used;   /* times in the eager order */
} Life;

typedef struct {
    InstructionId instruction;
    uint32_t next_input;
} Frame;

struct Orderer {
    const Compilation *compilation;
    Life *lives;
    Frame *stack;
    BlockId block;
    uint32_t *peaks;

    uint32_t level, offset_level, data_level;
    /* Each of these is for other memory and for shared memory. */
    uint32_t deferred_halves[2];
    IdVector deferred_loads[2]; /* those that a store would have to wait for */

    uint32_t *changes; /* of the level, by eager time since the block's start */
    uint32_t start, floor, latest, last_time, store_times[2];
};

static inline const Instruction *instruction_at(const Orderer *orderer, InstructionId id)
{
    return &orderer->compilation->function->instructions.items[id];
}

static inline uint32_t halves_made(const Orderer *orderer, const Instruction *instruction)
{
    uint32_t halves = 0;
    for (uint32_t at = 0; at < instruction->value_count; at++)
        halves += own_halves(orderer->compilation->values[instruction->first_value + at]);
    return halves;
}

static inline bool is_deferred(const Orderer *orderer, InstructionId id)
{
    const Instruction *instruction = instruction_at(orderer, id);
    return instruction->value_count && orderer->lives[instruction->first_value].deferred == id + 1;
}

static inline void set_deferred(Orderer *orderer, const Instruction *instruction, InstructionId mark)
{
    for (uint32_t at = 0; at < instruction->value_count; at++)
        orderer->lives[instruction->first_value + at].deferred = mark;
    if (has_latency(instruction->operation)) {
        uint32_t halves = halves_made(orderer, instruction);
        orderer->deferred_halves[instruction->operation->space == SPACE_SHARED] += mark ? halves : -halves;
    }
}

static inline void change_level(Orderer *orderer, Placement placed, uint32_t halves)
{
    orderer->level += halves;
    orderer->offset_level += placed.is_offset ? halves : 0;
    orderer->data_level += placed.kind == KIND_DATA ? halves : 0;
}

/* Its inputs must have been issued. */
static inline void issue(Orderer *orderer, const Instruction *instruction)
{
    const Compilation *compilation = orderer->compilation;
    const Placement *values = compilation->values;
    IdSpan inputs = instruction_inputs(compilation->function, instruction);
    for (uint32_t at = 0; at < inputs.count; at++) {
        ValueId root = values[inputs.items[at]].root;
        Life *life = &orderer->lives[root];
        if (--life->reads == 0 && life->dies_in == orderer->block)
            change_level(orderer, values[root], -own_halves(values[root]));
    }
    for (ValueId id = instruction->first_value, end = id + instruction->value_count; id < end; id++)
        if (compilation->reads.latest[id] != NONE)
            change_level(orderer, values[id], own_halves(values[id]));
    uint32_t with_global = orderer->level + orderer->deferred_halves[0];
    raise_to(&orderer->peaks[ORDER_FRUGAL], orderer->level);
    raise_to(&orderer->peaks[ORDER_FRUGAL_BASES], orderer->level - orderer->offset_level);
    raise_to(&orderer->peaks[ORDER_FRUGAL_DATA], orderer->data_level);
    raise_to(&orderer->peaks[ORDER_FRUGAL_GLOBAL], with_global);
    raise_to(&orderer->peaks[ORDER_FRUGAL_LOADS], with_global + orderer->deferred_halves[1]);
}

/* The deferred writer of an input, plus one; 0 if there is none. Of the next few, it is that of the deepest,
   so that nothing is held while a long chain is worked through. */
static inline InstructionId next_needed(const Orderer *orderer, const Instruction *instruction, Frame *frame)
{
    IdSpan inputs = instruction_inputs(orderer->compilation->function, instruction);
    for (; frame->next_input < inputs.count; frame->next_input += INPUTS_COMPARED) {
        const Life *deepest = NULL;
        for (uint32_t at = frame->next_input; at < MIN(inputs.count, frame->next_input + INPUTS_COMPARED);
             at++) {
            const Life *life = &orderer->lives[orderer->compilation->values[inputs.items[at]].root];
            if (life->deferred && (!deepest || life->ready > deepest->ready))
                deepest = life;
        }
        if (deepest)
            return deepest->deferred;
    }
    return 0;
}

/* Issues an instruction after all that it needs, depth first. */
static void demand(Orderer *orderer, InstructionId id)
{
    Frame *top = orderer->stack;
    for (*top = (Frame){id, 0};;) {
        const Instruction *instruction = instruction_at(orderer, top->instruction);
        InstructionId needed = next_needed(orderer, instruction, top);
        if (needed) {
            *++top = (Frame){needed - 1, 0};
            continue;
        }
        if (is_deferred(orderer, top->instruction))
            set_deferred(orderer, instruction, 0);
        issue(orderer, instruction);
        if (top-- == orderer->stack)
            return;
    }
}

static void issue_loads(Orderer *orderer, bool is_shared)
{
    VECTOR_EACH (load, orderer->deferred_loads[is_shared])
        if (is_deferred(orderer, *load))
            demand(orderer, *load);
    orderer->deferred_loads[is_shared].count = 0;
}

static inline bool is_movable(const Instruction *instruction)
{
    return instruction->value_count && !has_effect(instruction);
}

static inline bool is_fence(const Operation *operation)
{
    return operation->effect == EFFECT_BARRIER || operation->effect == EFFECT_CALL ||
           operation->effect == EFFECT_FENCE;
}

static inline bool is_write(const Operation *operation)
{
    return operation->effect >= EFFECT_STORE && operation->effect <= EFFECT_COPY;
}

/* `freed` is the halves of the inputs that it would be the last to read. */
static inline void order_frugally(Orderer *orderer, InstructionId id, uint32_t made, uint32_t freed)
{
    const Instruction *instruction = instruction_at(orderer, id);
    const Operation *operation = instruction->operation;
    bool is_shared = operation->space == SPACE_SHARED;
    if (is_movable(instruction) && (!freed || made > freed)) {
        set_deferred(orderer, instruction, id + 1);
        if (has_latency(operation) && !has_modifier(operation, MOD_NC))
            VECTOR_PUSH(orderer->compilation->arena, orderer->deferred_loads[is_shared], id);
        return;
    }
    demand(orderer, id);
    if (is_fence(operation) || is_write(operation))
        issue_loads(orderer, is_shared);
    if (is_fence(operation))
        issue_loads(orderer, !is_shared);
}

static inline uint32_t eager_time(Orderer *orderer, const Operation *operation, uint32_t time)
{
    uint32_t *stored = &orderer->store_times[operation->space == SPACE_SHARED];
    if (is_fence(operation))
        time = orderer->floor = orderer->latest;
    else if (is_write(operation))
        time = *stored = MAX(time, *stored);
    else if (has_latency(operation) && !has_modifier(operation, MOD_NC))
        time = MAX(time, *stored);
    time = MIN(time, orderer->last_time);
    raise_to(&orderer->latest, time);
    return time;
}

static inline void order_instruction(Orderer *orderer, InstructionId id)
{
    const Compilation *compilation = orderer->compilation;
    const Instruction *instruction = instruction_at(orderer, id);
    const Placement *values = compilation->values;
    IdSpan inputs = instruction_inputs(compilation->function, instruction);
    uint32_t time = orderer->floor, freed = 0, made = 0;
    for (uint32_t at = 0; at < inputs.count; at++) {
        ValueId root = values[inputs.items[at]].root;
        const Life *life = &orderer->lives[root];
        raise_to(&time, life->ready);
        if (life->reads == 1 && life->dies_in == orderer->block && !life->deferred)
            freed += own_halves(values[root]);
    }
    time = eager_time(orderer, instruction->operation, time);
    for (uint32_t at = 0; at < inputs.count; at++) {
        ValueId root = values[inputs.items[at]].root;
        Life *life = &orderer->lives[root];
        raise_to(&life->used, time);
        if (bitset_has(compilation->final_reads, instruction->first_input + at))
            orderer->changes[life->used - orderer->start] -= own_halves(values[root]);
    }
    uint32_t steps = has_latency(instruction->operation) ? LOAD_STEPS : 1;
    for (ValueId value = instruction->first_value, end = value + instruction->value_count; value < end;
         value++) {
        orderer->lives[value].ready = time + (values[value].kind > KIND_SPLIT ? steps : 0);
        made += compilation->reads.latest[value] != NONE ? own_halves(values[value]) : 0;
    }
    orderer->changes[time - orderer->start] += made;
    order_frugally(orderer, id, made, freed);
}

static void count_reads(Orderer *orderer, Block code)
{
    const Compilation *compilation = orderer->compilation;
    for (InstructionId id = code.begin; id < code.end; id++) {
        if (!compilation->demands[id])
            continue;
        const Instruction *instruction = instruction_at(orderer, id);
        for (InputId input = instruction->first_input, end = input + instruction->input_count; input < end;
             input++) {
            Life *life =
                &orderer->lives[compilation->values[compilation->function->inputs.items[input]].root];
            life->reads++;
            if (bitset_has(compilation->final_reads, input))
                life->dies_in = orderer->block;
        }
    }
}

void reorder_block(Orderer *orderer, BlockId block, uint32_t *peaks)
{
    const Compilation *compilation = orderer->compilation;
    Block code = compilation->function->blocks.items[block];
    const uint32_t *live = compilation->levels[compilation->liveness->layout.blocks[block].first];
    orderer->block = block;
    orderer->peaks = peaks;
    uint32_t level = orderer->level = thread_level(live);
    for (Order at = 0; at < ORDER_COUNT; at++)
        orderer->peaks[at] = level;
    orderer->offset_level = live[LEVEL_OFFSETS];
    orderer->peaks[ORDER_FRUGAL_BASES] -= orderer->offset_level;
    orderer->peaks[ORDER_FRUGAL_DATA] = orderer->data_level = live[LEVEL_DATA];
    orderer->start = orderer->floor = orderer->latest += LOAD_STEPS;
    orderer->last_time = orderer->start + LOAD_STEPS * (code.end - code.begin);
    count_reads(orderer, code);
    for (InstructionId id = code.begin; id < code.end; id++)
        if (compilation->demands[id])
            order_instruction(orderer, id);
    /* Of what is left, the results that nothing in the block reads lead to all the rest. */
    for (InstructionId id = code.begin; id < code.end; id++)
        if (is_deferred(orderer, id) && !orderer->lives[instruction_at(orderer, id)->first_value].reads)
            demand(orderer, id);
    orderer->deferred_loads[0].count = orderer->deferred_loads[1].count = 0;
    for (uint32_t time = 0; time <= orderer->latest - orderer->start; time++) {
        raise_to(&orderer->peaks[ORDER_EAGER], level += orderer->changes[time]);
        orderer->changes[time] = 0;
    }
}

Orderer *orderer_new(const Compilation *compilation)
{
    const Function *function = compilation->function;
    uint32_t longest = 0;
    VECTOR_EACH (block, function->blocks)
        raise_to(&longest, block->end - block->begin);
    Orderer *orderer = ARENA_ZEROED(compilation->arena, Orderer, 1);
    orderer->compilation = compilation;
    orderer->lives = ARENA_ZEROED(compilation->arena, Life, function->values.count);
    orderer->stack = ARENA_ARRAY(compilation->arena, Frame, longest + 1);
    orderer->changes = ARENA_ZEROED(compilation->arena, uint32_t, (size_t)LOAD_STEPS * longest + 1);
    return orderer;
}
