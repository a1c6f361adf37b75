/* Models how ptxas unrolls loops. Once a loop is unrolled away, ptxas hoists those of its copies that are the
   same for each trip of the loop around it, and keeps in registers a local array that only its counter
   indexed. The limits on size were found by assembling loops of each size and number of trips. */
#include "analyses/estimate/compilation.h"
#include "analyses/operations.h"
#include "analyses/weights.h"

enum {
    /* A loop is unrolled away if that takes at most ALLOWANCE + BONUS / size instructions. */
    ALLOWANCE = 200,
    BONUS = 22000,
    /* Else a short one is unrolled up to a size if its trips are known, and a few times if they are not. */
    LONGEST_WITH_TRIPS = 56,
    PARTLY_UNROLLED_SIZE = 250,
    LONGEST_WITHOUT_TRIPS = 38,
    USUAL_COPIES = 4,
    MOST_COUNTED = 4096,
    DEEPEST = 8, /* loops that are nested deeper are taken to stay as they are */
};

/* Bit n is set if a value changes from trip to trip of the loop of depth n + 1 around it. */
typedef uint8_t Variation;

static Variation up_to_depth(uint32_t depth)
{
    return (Variation)((1 << MIN(depth, DEEPEST)) - 1);
}

static Variation at_depth(uint32_t depth)
{
    return (Variation)(1 << (MIN(depth, DEEPEST) - 1));
}

static bool prevents_unrolling(const Operation *operation)
{
    bool is_exact_float = !is_approximate(operation) && !type_is_integer(operation->types[0]);
    return operation->effect == EFFECT_CALL || operation->opcode == OP_SHFL ||
           (operation->traits & TRAIT_MAY_BE_CALL && is_exact_float);
}

static void survey_block(const Compilation *compilation, BlockId id, Unrolling *loop)
{
    const Function *function = compilation->function;
    for (InstructionId at = function->blocks.items[id].begin; at < function->blocks.items[id].end; at++) {
        const Operation *operation = function->instructions.items[at].operation;
        loop->is_kept |= prevents_unrolling(operation);
        loop->stores += operation->effect >= EFFECT_STORE && operation->effect <= EFFECT_BARRIER;
    }
    loop->blocks++;
    if (exits_by_counter(function, id)) {
        double trips = trips_by_exit(function, id);
        loop->is_counted = true;
        if (trips >= 1 && !bitset_has(compilation->divergence->branches, id))
            loop->trips = (uint32_t)MIN(trips, MOST_COUNTED);
    }
}

static bool is_made_in(const Function *function, ValueId value, LoopId loop)
{
    return value != UNDEFINED_VALUE &&
           loop_contains(&function->loops, loop, function->values.items[value].block);
}

/* True if `next` is the phi plus something that is the same for each trip. */
static bool is_step_of(const Compilation *compilation, ValueId next, ValueId phi, LoopId loop)
{
    const Function *function = compilation->function;
    const Instruction *writer = value_writer(function, function->originals[next]);
    if (!writer || writer->guard || writer->operation->opcode != OP_ADD ||
        !type_is_integer(writer->operation->types[0]))
        return false;
    bool reads_phi = false;
    VECTOR_EACH (input, instruction_inputs(function, writer)) {
        if (function->originals[*input] == phi)
            reads_phi = true;
        else if (compilation->values[*input].kind != KIND_CONSTANT && is_made_in(function, *input, loop))
            return false;
    }
    return reads_phi;
}

/* A counter or a stepping pointer varies with the loops around its own only as its start does. */
static Variation variation_of_phi(const Compilation *compilation, const Variation *variations, ValueId phi)
{
    const Function *function = compilation->function;
    BlockId block = function->values.items[phi].block;
    LoopId id = function->loops.innermost[block];
    const Loop *loop = &function->loops.all.items[id];
    Variation any = up_to_depth(loop->depth), variation = at_depth(loop->depth);
    if (block != loop->header || !compilation->values[phi].demand)
        return any;
    VECTOR_EACH (input, phi_inputs(function, phi)) {
        if (!is_made_in(function, *input, id))
            variation |= variations[compilation->values[*input].root] & any;
        else if (!is_step_of(compilation, *input, phi, id))
            return any;
    }
    return variation;
}

/* An element can be kept in a register only if every thread takes the same one. */
static void size_local_access(const Compilation *compilation, const Instruction *access,
                              const Variation *variations, Unrolling *loop)
{
    const Operand *address = instruction_address(access);
    ValueId base = address ? operand_value(compilation->function, address + 1) : NONE;
    if (base == NONE)
        return;
    Placement placed = compilation->values[base];
    Variation variation = placed.kind > KIND_SPLIT ? up_to_depth(DEEPEST) : variations[placed.root];
    loop->index_variation |= variation;
    if (variation)
        loop->array_words += access->operation->vector * element_words(access->operation);
}

/* True if unrolling leaves nothing of it, since it only steps an index or branches. */
static bool is_counting(const Compilation *compilation, const Instruction *instruction)
{
    return instruction->value_count ? compilation->values[instruction->first_value].kind <= KIND_CHEAP
                                    : instruction->operation->effect == EFFECT_JUMP;
}

/* Finds how each value varies. What does not is hoisted first, and so does not count towards the loop's size.
 */
static void size_block(const Compilation *compilation, BlockId block, Variation *variations)
{
    const Function *function = compilation->function;
    const Loop *loop = loop_of(&function->loops, block);
    Unrolling *sums = &compilation->unrollings[function->loops.innermost[block]];
    bool is_written = compilation->unrollings[loop->outermost].stores;
    Variation any = up_to_depth(loop->depth), own = at_depth(loop->depth);
    VECTOR_EACH (phi, lists_at(function->phis, block))
        variations[*phi] = variation_of_phi(compilation, variations, *phi);
    for (InstructionId at = function->blocks.items[block].begin; at < function->blocks.items[block].end;
         at++) {
        const Instruction *instruction = &function->instructions.items[at];
        const Operation *operation = instruction->operation;
        if (!compilation->demands[at])
            continue;
        bool is_pure = operation->effect == EFFECT_LOAD
                           ? !is_written || !has_latency(operation) || has_modifier(operation, MOD_NC)
                           : operation->variance == VARIES_WITH_INPUTS;
        Variation variation = is_pure ? 0 : any;
        VECTOR_EACH (input, instruction_inputs(function, instruction))
            variation |= variations[compilation->values[*input].root] & any;
        for (uint32_t result = 0; result < instruction->value_count; result++)
            variations[instruction->first_value + result] = variation;
        sums->has_invariants |= variation != any;
        sums->operations += (variation & own) != 0;
        sums->counting += variation & own && is_counting(compilation, instruction);
        if (operation->space == SPACE_LOCAL)
            size_local_access(compilation, instruction, variations, sums);
        else if (variation & own && has_latency(operation) && instruction->value_count)
            sums->loaded_words +=
                (instruction->value_count * compilation->values[instruction->first_value].halves + 1) / 2;
    }
}

static void choose_copies(Unrolling *loop)
{
    uint32_t size = MAX(loop->operations, 1);
    loop->copies = 1;
    if (loop->is_kept)
        return;
    loop->vanishes = loop->trips && loop->trips <= (ALLOWANCE + BONUS / size) / size;
    if (loop->vanishes)
        loop->copies = loop->trips;
    else if (loop->trips && size <= LONGEST_WITH_TRIPS && loop->blocks <= 2)
        loop->copies = PARTLY_UNROLLED_SIZE / size;
    else if (!loop->trips && size <= LONGEST_WITHOUT_TRIPS)
        loop->copies = USUAL_COPIES;
}

static void add_to_parent(const Unrolling *loop, Unrolling *parent)
{
    parent->is_kept |= !loop->vanishes;
    if (loop->vanishes) {
        parent->operations += loop->copies * (loop->operations - loop->counting);
        parent->loaded_words += loop->copies * loop->loaded_words;
        parent->array_words += loop->copies * loop->array_words;
        parent->index_variation |= loop->index_variation;
    }
}

/* `read` is a value that is made in the loop, and `reader` is the variation of what reads it. */
static void hoist(const Compilation *compilation, LoopId id, ValueId read, Variation own, Variation reader)
{
    const Function *function = compilation->function;
    const Loop *loops = function->loops.all.items;
    const Instruction *writer = value_writer(function, read);
    uint32_t copies = 1;
    for (; id != NO_LOOP && compilation->unrollings[id].vanishes; id = loops[id].parent)
        copies *= own & at_depth(loops[id].depth) ? compilation->unrollings[id].copies : 1;
    if (id == NO_LOOP || !writer || !(reader & ~own & at_depth(loops[id].depth)))
        return;
    /* ptxas computes an address again sooner than hold many. */
    bool is_data = has_latency(writer->operation) || type_is_float(writer->operation->types[0]);
    Unrolling *around = &compilation->unrollings[id];
    uint32_t *total = is_data ? &around->hoisted_data : &around->hoisted_indices;
    *total = MIN(*total + copies * own_halves(compilation->values[read]), MOST_COUNTED);
}

static void find_invariants(const Compilation *compilation, BlockId block, const Variation *variations,
                            Bitset counted)
{
    const Function *function = compilation->function;
    Variation any = up_to_depth(loop_depth(function, block));
    for (InstructionId at = function->blocks.items[block].begin; at < function->blocks.items[block].end;
         at++) {
        const Instruction *instruction = &function->instructions.items[at];
        if (!compilation->demands[at])
            continue;
        Variation variation = instruction->value_count ? variations[instruction->first_value] : any;
        VECTOR_EACH (input, instruction_inputs(function, instruction)) {
            ValueId root = compilation->values[*input].root;
            if (variations[root] != variation && function->values.items[root].block == block &&
                bitset_add(counted, root))
                hoist(compilation, function->loops.innermost[block], root, variations[root], variation);
        }
    }
}

static void survey_loops(const Compilation *compilation)
{
    const Function *function = compilation->function;
    const Loops *loops = &function->loops;
    Unrolling *all = compilation->unrollings;
    for (BlockId block = 0; block < function->blocks.count; block++)
        if (loops->innermost[block] != NO_LOOP)
            survey_block(compilation, block, &all[loops->innermost[block]]);
    for (LoopId id = loops->all.count - 1; id > NO_LOOP; id--) {
        const Loop *loop = &loops->all.items[id];
        const Instruction *first = &function->instructions.items[function->blocks.items[loop->header].begin];
        all[id].is_kept |= !all[id].is_counted || first->forbids_unrolling || loop->depth > DEEPEST;
        all[loop->outermost].may_change |= !all[id].is_kept;
        all[loop->parent].stores += all[id].stores;
    }
}

void unroll_loops(Compilation *compilation)
{
    const Function *function = compilation->function;
    const Loops *loops = &function->loops;
    Unrolling *all = compilation->unrollings = ARENA_ZEROED(compilation->arena, Unrolling, loops->all.count);
    if (loops->all.count <= NO_LOOP + 1)
        return;
    survey_loops(compilation);
    Variation *variations = ARENA_ZEROED(compilation->arena, Variation, function->values.count);
    for (uint32_t rank = 0; rank < function->search.reached; rank++) {
        BlockId block = function->search.in_rank_order[rank];
        if (loops->innermost[block] != NO_LOOP && all[loop_of(loops, block)->outermost].may_change)
            size_block(compilation, block, variations);
    }
    for (LoopId id = loops->all.count - 1; id > NO_LOOP; id--) {
        const Loop *loop = &loops->all.items[id];
        choose_copies(&all[id]);
        add_to_parent(&all[id], &all[loop->parent]);
        if (!all[id].vanishes && all[id].index_variation & up_to_depth(loop->depth))
            all[id].array_words = 0;
    }
    Bitset counted = bitset_new(compilation->arena, function->values.count);
    for (BlockId block = 0; block < function->blocks.count; block++)
        if (all[loops->innermost[block]].has_invariants)
            find_invariants(compilation, block, variations, counted);
}
