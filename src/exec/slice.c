/* Finds the instructions and the branches that a run needs, as aggressive dead-code elimination does. */
#include "exec/program.h"

enum {
    /* Past this, every branch is taken to matter. */
    MOST_CONTROL_DEPENDENCES = 2 << 20,
    MOST_SEARCHED_USES = 8,
};

typedef struct {
    Arena *arena;
    const KernelCode *program;
    const Routine *routine;
    const Function *function;
    SliceKind kind;
    Slice *slice;
    IdLists controllers; /* by block: the branches that decide whether it runs */
    Bitset useful_blocks, run;
    IdVector pending_values, pending_blocks;
    uint8_t loaded[MEMORY_SPACE_COUNT]; /* the most that is tracked of a load from each space */
} Slicer;

static void track(Slicer *slicer, ValueId value, Tracking tracking)
{
    if (value == UNDEFINED_VALUE || slicer->slice->tracking[value] >= tracking)
        return;
    slicer->slice->tracking[value] = tracking;
    VECTOR_PUSH(slicer->arena, slicer->pending_values, value);
}

static void track_operand(Slicer *slicer, const Operand *operand, Tracking tracking)
{
    for (const Operand *part = operand; part && part <= operand + operand->nested; part++)
        if (part->kind == OPERAND_REGISTER && !(part->flags & OPERAND_WRITTEN))
            for (uint32_t element = 0; element < part->registers; element++)
                track(slicer, slicer->function->inputs.items[part->id + element], tracking);
}

static void use_block(Slicer *slicer, BlockId block)
{
    if (bitset_add(slicer->useful_blocks, block))
        VECTOR_PUSH(slicer->arena, slicer->pending_blocks, block);
}

static void follow_branch(Slicer *slicer, BlockId block)
{
    if (block == ENTRY_BLOCK || block == exit_block(slicer->function) ||
        !bitset_add(slicer->slice->branches, block))
        return;
    use_block(slicer, block);
    const Instruction *last = last_instruction(slicer->function, block);
    if (!ends_block(last->operation))
        return;
    track_operand(slicer, last->guard, TRACK_DEFINITION);
    OPERAND_EACH (operand, last->operands)
        track_operand(slicer, operand, TRACK_DEFINITION);
}

/* The operand that holds what a store or an atomic writes follows the address. */
static bool is_stored_data(const Instruction *instruction, const Operand *operand)
{
    Effect effect = instruction->operation->effect;
    const Operand *address = instruction_address(instruction);
    if (effect != EFFECT_STORE && effect != EFFECT_ATOMIC)
        return false;
    bool is_next = address && operand == operand_children(address).end;
    return operand->kind != OPERAND_ADDRESS && !(instruction->operation->traits & TRAIT_SIZED) &&
           (is_next || effect == EFFECT_ATOMIC);
}

/* The matrices of a multiply, or of a store to tensor memory. */
static bool is_fragment(const Instruction *instruction, const Operand *operand)
{
    Opcode opcode = instruction->operation->opcode;
    return operand->kind == OPERAND_VECTOR && (opcode == OP_WGMMA_MMA_ASYNC || opcode == OP_TCGEN05_ST);
}

static Tracking operand_tracking(const Instruction *instruction, const Operand *operand)
{
    const Operation *operation = instruction->operation;
    if (is_stored_data(instruction, operand) || is_fragment(instruction, operand) ||
        (operation->opcode == OP_SHFL && operand == operands_at(instruction->operands, 1)))
        return TRACK_NOTHING;
    bool is_warp_data = operation->opcode == OP_VOTE_SYNC || operation->opcode == OP_REDUX ||
                        operation->opcode == OP_MATCH_ALL || operation->opcode == OP_MATCH_ANY;
    if (operation->opcode == OP_VOTE ||
        (is_warp_data && operand_children(operand).end != instruction->operands.end))
        return TRACK_NOTHING;
    bool is_global = operand == instruction_address(instruction)
                         ? operation->space == SPACE_GLOBAL
                         : operation->second_space == SPACE_GLOBAL && operand->kind == OPERAND_ADDRESS;
    return is_global ? TRACK_NAME : TRACK_DEFINITION;
}

/* A count does not depend on which mbarrier a warp waits at, nor on where a multiply's matrices lie. */
static bool needs_operands(const Slicer *slicer, const Instruction *instruction)
{
    const Operation *operation = instruction->operation;
    bool is_of_tensor_core = operation->opcode >= OP_WGMMA_MMA_ASYNC && operation->opcode <= OP_TCGEN05_WAIT;
    return slicer->kind != SLICE_BRANCHES || (operation->effect != EFFECT_WAIT && !is_of_tensor_core);
}

static void run_instruction_of(Slicer *slicer, InstructionId id)
{
    const Instruction *instruction = &slicer->function->instructions.items[id];
    if (!bitset_add(slicer->run, id))
        return;
    use_block(slicer, instruction->block);
    track_operand(slicer, instruction->guard, TRACK_DEFINITION);
    if (slicer->routine->behaviours[id] & ~BEHAVIOUR_USES_CLUSTER && needs_operands(slicer, instruction))
        OPERAND_EACH (operand, instruction->operands)
            track_operand(slicer, operand, operand_tracking(instruction, operand));
}

bool passes_integers(const Operation *operation)
{
    return operation->effect != EFFECT_MULTIPLY &&
           (!involves_floats(operation) || operation->traits & TRAIT_MOVES ||
            operation->variance != VARIES_WITH_INPUTS);
}

static void follow_instruction(Slicer *slicer, ValueId value, Tracking tracking)
{
    const Function *function = slicer->function;
    InstructionId id = function->values.items[value].instruction;
    const Instruction *instruction = &function->instructions.items[id];
    const Operation *operation = instruction->operation;
    run_instruction_of(slicer, id);
    IdSpan inputs = instruction_inputs(function, instruction);
    if (instruction->guard)
        track(slicer, inputs.items[instruction_read_count(instruction) + value - instruction->first_value],
              tracking);
    if (operation->effect == EFFECT_LOAD || operation->effect == EFFECT_ATOMIC) {
        if (!loads_kernel_parameter(function, instruction))
            slicer->loaded[operation->space] = MAX(slicer->loaded[operation->space], tracking);
        track_operand(slicer, instruction_address(instruction), MAX(tracking, TRACK_NAME));
    } else if (operation->opcode != OP_WGMMA_MMA_ASYNC && needs_operands(slicer, instruction) &&
               (tracking > TRACK_INTEGERS || passes_integers(operation))) {
        /* An unknown floating-point result is a root, so its sources need no definitions. */
        bool is_root = !passes_integers(operation);
        VECTOR_EACH (input, instruction_reads(function, instruction))
            track(slicer, *input, is_root ? TRACK_NAME : tracking);
    }
}

static void follow_value(Slicer *slicer, ValueId value)
{
    const Function *function = slicer->function;
    const Value *written = &function->values.items[value];
    Tracking tracking = slicer->slice->tracking[value];
    if (written->instruction != NONE) {
        follow_instruction(slicer, value, tracking);
    } else if (written->first_input != NONE) {
        VECTOR_EACH (input, phi_inputs(function, value))
            track(slicer, *input, tracking);
        VECTOR_EACH (from, lists_at(function->graph.predecessors, written->block))
            follow_branch(slicer, *from);
    }
}

static void propagate(Slicer *slicer)
{
    while (slicer->pending_values.count || slicer->pending_blocks.count) {
        if (slicer->pending_values.count) {
            follow_value(slicer, VECTOR_POP(slicer->pending_values));
            continue;
        }
        BlockId block = VECTOR_POP(slicer->pending_blocks);
        VECTOR_EACH (branch, lists_at(slicer->controllers, block))
            follow_branch(slicer, *branch);
    }
}

/* What is stored matters if a load that matters may read it. Other routines' loads are taken to. */
static Tracking stored_tracking(const Slicer *slicer, Space space)
{
    bool has_calls = slicer->program->routines.count > 1;
    Tracking loaded = MAX(slicer->loaded[space], slicer->loaded[SPACE_GENERIC]);
    for (Space other = 0; space == SPACE_GENERIC && other < (Space)MEMORY_SPACE_COUNT; other++)
        loaded = MAX(loaded, slicer->loaded[other]);
    Tracking least = slicer->kind == SLICE_DATA ? TRACK_NAME : TRACK_NOTHING;
    bool is_private = space == SPACE_LOCAL || space == SPACE_PARAM;
    if (is_private || (space == SPACE_GENERIC && slicer->program->module->is_debug)) {
        Tracking passed = slicer->program->callees_cooperate ? TRACK_DEFINITION : TRACK_INTEGERS;
        return MAX(MAX(least, loaded), has_calls ? passed : TRACK_NOTHING);
    }
    return MAX(least, loaded || has_calls ? TRACK_INTEGERS : TRACK_NOTHING);
}

static void track_stored_data(Slicer *slicer)
{
    VECTOR_EACH (instruction, slicer->function->instructions) {
        Effect effect = instruction->operation->effect;
        if ((effect != EFFECT_STORE && effect != EFFECT_ATOMIC) ||
            !is_reachable(slicer->function, instruction->block))
            continue;
        OPERAND_EACH (operand, instruction->operands)
            if (is_stored_data(instruction, operand))
                track_operand(slicer, operand, stored_tracking(slicer, instruction->operation->space));
    }
}

/* False if there are too many. */
static bool find_controllers(Slicer *slicer)
{
    const Function *function = slicer->function;
    const uint32_t *parents = function->post_dominators.parent;
    IdPairs pairs = {0};
    for (BlockId block = 0; block < function->blocks.count && pairs.count <= MOST_CONTROL_DEPENDENCES;
         block++) {
        IdSpan successors = lists_at(function->graph.successors, block);
        for (uint32_t at = 0; successors.count > 1 && at < successors.count; at++)
            for (BlockId below = successors.items[at];
                 below != parents[block] && below != NONE && pairs.count <= MOST_CONTROL_DEPENDENCES;
                 below = parents[below])
                VECTOR_PUSH(slicer->arena, pairs, (IdPair){below, block});
    }
    slicer->controllers = lists_from_pairs(slicer->arena, function->blocks.count, pairs);
    return pairs.count <= MOST_CONTROL_DEPENDENCES;
}

/* Adds an element of an accumulator to the set, with the copies that are made of it or of its parts. */
static void add_with_copies(Slicer *slicer, ValueId element, Bitset set, IdVector *pending)
{
    const Function *function = slicer->function;
    VECTOR_PUSH(slicer->arena, *pending, element);
    while (pending->count) {
        ValueId value = VECTOR_POP(*pending);
        if (!bitset_add(set, value))
            continue;
        VECTOR_EACH (use, lists_at(function->uses, value)) {
            uint32_t owner = function->input_owners.items[*use];
            if (*use >= function->first_phi_input) {
                VECTOR_PUSH(slicer->arena, *pending, owner);
                continue;
            }
            const Instruction *user = &function->instructions.items[owner];
            if (user->operation->opcode != OP_MOV)
                continue;
            bitset_add(slicer->slice->accumulator_readers, owner);
            for (uint32_t at = 0; at < user->value_count; at++)
                VECTOR_PUSH(slicer->arena, *pending, user->first_value + at);
        }
    }
}

/* False if the instruction reads none of the values. */
static bool watch_reads(Slicer *slicer, InstructionId id, Bitset values)
{
    bool reads_one = false;
    VECTOR_EACH (value, instruction_reads(slicer->function, &slicer->function->instructions.items[id])) {
        if (!bitset_has(values, *value))
            continue;
        track(slicer, *value, TRACK_INTEGERS);
        run_instruction_of(slicer, id);
        bitset_add(slicer->slice->accumulator_readers, id);
        reads_one = true;
    }
    return reads_one;
}

/* Accumulators are too large to follow whole. Each use of a first element is watched, and of the others, the
   first use in a block or after a wgmma instruction. */
static void follow_accumulators(Arena *arena, Slicer *slicer)
{
    const Function *function = slicer->function;
    if (slicer->kind == SLICE_BRANCHES || !uses_opcode(function, OP_WGMMA_MMA_ASYNC))
        return;
    Bitset firsts = bitset_new(slicer->arena, function->values.count),
           others = bitset_new(slicer->arena, function->values.count);
    IdVector pending = {0};
    slicer->slice->has_accumulators = true;
    slicer->slice->accumulator_readers = bitset_new(arena, function->instructions.count);
    VECTOR_EACH (multiply, function->instructions)
        for (uint32_t at = 0; multiply->operation->opcode == OP_WGMMA_MMA_ASYNC && at < multiply->value_count;
             at++)
            add_with_copies(slicer, multiply->first_value + at, at ? others : firsts, &pending);
    BlockId watched_block = NONE;
    for (InstructionId id = 0; id < function->instructions.count; id++) {
        const Instruction *instruction = &function->instructions.items[id];
        Opcode opcode = instruction->operation->opcode;
        if (opcode == OP_WGMMA_MMA_ASYNC || opcode == OP_WGMMA_WAIT_GROUP)
            watched_block = NONE;
        else if (opcode != OP_MOV &&
                 (watch_reads(slicer, id, firsts) ||
                  (instruction->block != watched_block && watch_reads(slicer, id, others))))
            watched_block = instruction->block;
    }
}

/* An address that is both read and written is followed far enough to ask whether two threads' can be equal.
 */
static void track_updated_address(Slicer *slicer, const Instruction *store)
{
    const Function *function = slicer->function;
    const Operand *address = store->operation->space == SPACE_GLOBAL ? instruction_address(store) : NULL;
    ValueId value = address && address->nested ? operand_value(function, address + 1) : NONE;
    if (value == NONE || value == UNDEFINED_VALUE || slicer->slice->tracking[value] == TRACK_DEFINITION)
        return;
    IdSpan uses = lists_at(function->uses, value);
    for (uint32_t at = 0; at < MIN(uses.count, MOST_SEARCHED_USES); at++) {
        const Instruction *user = input_reader(function, uses.items[at]);
        if (user && user->operation->effect == EFFECT_LOAD)
            track(slicer, value, TRACK_DEFINITION);
    }
}

static void start_from_effects(Slicer *slicer)
{
    const Function *function = slicer->function;
    bool follows_all = !find_controllers(slicer) || slicer->kind == SLICE_BRANCHES;
    for (InstructionId id = 0; id < function->instructions.count; id++) {
        const Instruction *instruction = &function->instructions.items[id];
        if (!is_reachable(function, instruction->block))
            continue;
        bool has_counted_guard =
            slicer->kind == SLICE_BRANCHES && instruction->guard && !passes_integers(instruction->operation);
        if (slicer->routine->behaviours[id] & ~BEHAVIOUR_USES_CLUSTER || has_counted_guard)
            run_instruction_of(slicer, id);
        if (instruction->operation->effect == EFFECT_STORE && slicer->kind != SLICE_BRANCHES)
            track_updated_address(slicer, instruction);
        bool returns_registers = instruction->operation->effect == EFFECT_RETURN && instruction->input_count;
        if (follows_all || returns_registers ||
            (slicer->routine->behaviours[id] && ends_block(instruction->operation)))
            follow_branch(slicer, instruction->block);
        for (uint32_t at = 0; returns_registers && at < instruction->input_count; at++)
            track(slicer, function->inputs.items[instruction->first_input + at], TRACK_DEFINITION);
    }
}

static void list_what_runs(Arena *arena, Slicer *slicer)
{
    const Function *function = slicer->function;
    IdPairs instructions = {0}, phis = {0};
    for (InstructionId id = 0; id < function->instructions.count; id++)
        if (bitset_has(slicer->run, id) && !ends_block(function->instructions.items[id].operation))
            VECTOR_PUSH(slicer->arena, instructions, (IdPair){function->instructions.items[id].block, id});
    for (ValueId value = UNDEFINED_VALUE + 1; value < function->values.count; value++)
        if (slicer->slice->tracking[value] && function->values.items[value].first_input != NONE)
            VECTOR_PUSH(slicer->arena, phis, (IdPair){function->values.items[value].block, value});
    slicer->slice->instructions = lists_from_pairs(arena, function->blocks.count, instructions);
    slicer->slice->phis = lists_from_pairs(arena, function->blocks.count, phis);
}

static Slicer start_slicer(Arena *scratch, Arena *kept, const Routine *routine)
{
    const Function *function = routine->function;
    Slice *slice = ARENA_ZEROED(kept, Slice, 1);
    slice->tracking = ARENA_ZEROED(kept, uint8_t, function->values.count);
    slice->branches = bitset_new(kept, function->blocks.count);
    return (Slicer){scratch,
                    .routine = routine,
                    function,
                    .slice = slice,
                    .useful_blocks = bitset_new(scratch, function->blocks.count),
                    .run = bitset_new(scratch, function->instructions.count)};
}

const Slice *slice_of(KernelCode *program, Routine *routine, SliceKind kind)
{
    if (routine->slices[kind])
        return routine->slices[kind];
    g_auto(Arena) scratch = {0};
    Slicer slicer = start_slicer(&scratch, program->arena, routine);
    slicer.program = program;
    slicer.kind = kind;
    start_from_effects(&slicer);
    follow_accumulators(program->arena, &slicer);
    do {
        propagate(&slicer);
        track_stored_data(&slicer);
    } while (slicer.pending_values.count);
    list_what_runs(program->arena, &slicer);
    for (Space space = 0; space < (Space)MEMORY_SPACE_COUNT; space++)
        slicer.slice->followed_spaces |= (stored_tracking(&slicer, space) != TRACK_NOTHING) << space;
    return routine->slices[kind] = slicer.slice;
}

static void track_data_of(Slicer *slicer, const Instruction *store)
{
    OPERAND_EACH (operand, store->operands)
        if (is_stored_data(store, operand))
            track_operand(slicer, operand, TRACK_NAME);
    propagate(slicer);
}

static void track_local_stores(Slicer *slicer)
{
    for (InstructionId id = 0; id < slicer->function->instructions.count; id++) {
        const Instruction *store = &slicer->function->instructions.items[id];
        if (store->operation->effect == EFFECT_STORE && store->operation->space == SPACE_LOCAL) {
            run_instruction_of(slicer, id);
            track_data_of(slicer, store);
        }
    }
}

static bool can_tell_threads_apart(const Routine *routine, InstructionId id)
{
    const Instruction *instruction = &routine->function->instructions.items[id];
    for (const Operand *operand = instruction->operands.begin; operand < instruction->operands.end; operand++)
        if (operand->kind == OPERAND_SPECIAL && special_table[operand->id].variance != VARIES_WITH_INPUTS)
            return true;
    const Operation *operation = instruction->operation;
    if (operation->effect != EFFECT_LOAD && operation->effect != EFFECT_STORE)
        return operation->variance != VARIES_WITH_INPUTS || routine->behaviours[id];
    return operation->space == SPACE_GENERIC ||
           routine->behaviours[id] & (BEHAVIOUR_POLLS | BEHAVIOUR_COLLECTIVE) ||
           (operation->space == SPACE_PARAM && !loads_kernel_parameter(routine->function, instruction));
}

unsigned stored_sources(Routine *routine, InstructionId store)
{
    if (routine->sources[store])
        return routine->sources[store];
    const Function *function = routine->function;
    g_auto(Arena) scratch = {0};
    Slicer slicer = start_slicer(&scratch, &scratch, routine);
    unsigned sources = SOURCES_ARE_KNOWN | (find_controllers(&slicer) && !routine->index ? 0 : SOURCE_THREAD);
    track_data_of(&slicer, &function->instructions.items[store]);
    if (slicer.loaded[SPACE_LOCAL])
        track_local_stores(&slicer);
    sources |= slicer.loaded[SPACE_LOCAL] || slicer.loaded[SPACE_GENERIC] ? SOURCE_LOCAL : 0;
    for (InstructionId id = 0; id < function->instructions.count; id++)
        if (bitset_has(slicer.run, id))
            sources |= (can_tell_threads_apart(routine, id) ? SOURCE_THREAD : 0) |
                       (loop_depth(function, function->instructions.items[id].block) ? SOURCE_LOOP : 0);
    return routine->sources[store] = sources;
}
