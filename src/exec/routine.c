/* The order in which a routine's blocks run, and the slots in which its values are kept. */
#include "exec/program.h"

enum {
    /* No repetition or dimension of a valid instruction is larger. */
    MOST_DIMENSION = 256,
};

static void sum_loop_behaviours(Arena *arena, Routine *routine)
{
    const Function *function = routine->function;
    routine->loop_behaviours = ARENA_ZEROED(arena, unsigned, function->loops.all.count);
    for (InstructionId id = 0; id < function->instructions.count; id++)
        routine->loop_behaviours[function->loops.innermost[function->instructions.items[id].block]] |=
            routine->behaviours[id];
    for (LoopId loop = function->loops.all.count - 1; loop > NO_LOOP; loop--)
        routine->loop_behaviours[function->loops.all.items[loop].parent] |= routine->loop_behaviours[loop];
}

static void find_fatal_blocks(Arena *arena, Routine *routine)
{
    const Function *function = routine->function;
    routine->fatal = bitset_new(arena, function->blocks.count);
    VECTOR_EACH (instruction, function->instructions)
        if (!instruction->guard && is_failed_assertion(function, instruction))
            bitset_add(routine->fatal, instruction->block);
    for (uint32_t rank = function->search.reached; rank-- > 0;) {
        BlockId block = function->search.in_rank_order[rank];
        IdSpan successors = lists_at(function->graph.successors, block);
        bool is_fatal = successors.count;
        VECTOR_EACH (next, successors)
            is_fatal &= bitset_has(routine->fatal, *next);
        if (is_fatal)
            bitset_add(routine->fatal, block);
    }
}

static bool is_power_of_two(uint32_t number, uint32_t least, uint32_t most)
{
    return number >= least && number <= most && !(number & (number - 1));
}

/* The executor reads a missing or odd operand as an unknown value. It relies only on the sizes that an
   instruction's name gives, and on an access having an address. */
static bool is_malformed(const Instruction *instruction)
{
    const Operation *operation = instruction->operation;
    Shape shape = operation->shape;
    if (MAX(MAX(shape.m, shape.n), MAX(shape.k, operation->repeat)) > MOST_DIMENSION || !operation->repeat)
        return true;
    if (operation->effect < EFFECT_LOAD || operation->effect > EFFECT_ATOMIC)
        return false;
    bool has_own_size = operation->traits & (TRAIT_MATRIX_LOAD | TRAIT_MATRIX_STORE | TRAIT_SIZED);
    return !instruction_address(instruction) ||
           (!has_own_size && (!is_power_of_two(type_bits(operation->types[0]), 8, 128) ||
                              !is_power_of_two(operation->vector, 1, MOST_VECTOR_ELEMENTS)));
}

static void find_malformed(Arena *arena, Routine *routine)
{
    const Function *function = routine->function;
    routine->malformed = bitset_new(arena, function->instructions.count);
    for (InstructionId id = 0; id < function->instructions.count; id++)
        if (is_malformed(&function->instructions.items[id]))
            bitset_add(routine->malformed, id);
}

/* The slot that holds a value after it has left each of its loops that does not hold `user`. */
static Slot slot_seen_from(Arena *arena, Routine *routine, IdMap *copies, IdPairs *escapes, ValueId value,
                           BlockId user)
{
    const Loops *loops = &routine->function->loops;
    Slot slot = value;
    LoopId loop =
        value == UNDEFINED_VALUE ? NO_LOOP : loops->innermost[routine->function->values.items[value].block];
    for (; !loop_contains(loops, loop, user); loop = loops->all.items[loop].parent) {
        uint32_t *copy = id_map_at(copies, arena, (uint64_t)loop << 32 | value);
        if (*copy == NONE) {
            *copy = routine->slot_count++;
            VECTOR_PUSH(arena, *escapes, (IdPair){loop, routine->escapes.count});
            VECTOR_PUSH(arena, routine->escapes, (Escape){value, slot, *copy});
        }
        slot = *copy;
    }
    return slot;
}

/* A phi reads its input at the end of a predecessor. */
static BlockId reading_block(const Function *function, InputId input)
{
    BlockId block = input_block(function, input);
    if (input < function->first_phi_input)
        return block;
    InputId first = function->values.items[function->input_owners.items[input]].first_input;
    return lists_at(function->graph.predecessors, block).items[input - first];
}

static void assign_slots(Arena *arena, Routine *routine)
{
    const Function *function = routine->function;
    IdMap copies = {0};
    IdPairs escapes = {0};
    routine->slot_count = function->values.count;
    routine->slots = ARENA_ARRAY(arena, Slot, function->inputs.count);
    for (InputId input = 0; input < function->inputs.count; input++)
        routine->slots[input] = slot_seen_from(arena, routine, &copies, &escapes,
                                               function->inputs.items[input], reading_block(function, input));
    routine->loop_escapes = lists_from_pairs(arena, function->loops.all.count, escapes);
    for (uint32_t at = 0; at < function->header->result_count; at++) {
        const Variable *result = &function->module->variables.items[function->header->first_variable + at];
        routine->result_count += result->space == SPACE_REGISTER ? result->vector : 0;
    }
    routine->first_result_slot = routine->slot_count;
    routine->slot_count += routine->result_count;
    routine->pending_slots = ARENA_NONES(arena, function->values.count);
    for (LoopId loop = NO_LOOP + 1; loop < function->loops.all.count; loop++)
        VECTOR_EACH (phi, lists_at(function->phis, function->loops.all.items[loop].header))
            routine->pending_slots[*phi] = routine->slot_count++;
}

void arrange_routine(Arena *arena, Routine *routine)
{
    routine->order = order_by_loops(arena, routine->function);
    sum_loop_behaviours(arena, routine);
    find_fatal_blocks(arena, routine);
    find_malformed(arena, routine);
    assign_slots(arena, routine);
}
