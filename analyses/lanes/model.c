#include "analyses/lanes/private.h"

enum {
    MOST_CONDITIONS = 8
};

static ShapeGuess find_guess(const Function *function)
{
    ShapeGuess guess = GUESS_NONE;
    VECTOR_EACH (instruction, function->instructions)
        for (const Operand *part = instruction->operands.begin;
             instruction->has_symbols && part < instruction->operands.end; part++)
            if (part->kind == OPERAND_SPECIAL && part->id == SPECIAL_TID)
                guess = MAX(guess, part->selector == SELECTOR_X ? GUESS_LIKELY : GUESS_DOUBTFUL);
    return guess;
}

LaneModel *model_of(Analysis *analysis)
{
    if (analysis->lane_model)
        return analysis->lane_model;
    const Function *function = analysis->function;
    uint32_t warp_count = block_warp_count(analysis);
    LaneModel *model = ARENA_ZEROED(analysis->scratch, LaneModel, 1);
    model->guess = warp_count ? GUESS_NONE : find_guess(function);
    model->warps = ARENA_ZEROED(analysis->scratch, Warp *, MAX(1, warp_count));
    model->warps[0] = warp_new(
        analysis, model->guess == GUESS_DOUBTFUL ? divergence_along_x(analysis) : divergence_of(analysis),
        WARP_AS_MODEL);
    if (model->guess == GUESS_LIKELY && call_facts_of(analysis, function_index(function)).reads_tid_y_z)
        model->guess = GUESS_DOUBTFUL;
    return analysis->lane_model = model;
}

static Warp *nth_warp(Analysis *analysis, uint32_t index)
{
    Warp **warps = model_of(analysis)->warps;
    if (!warps[index]) {
        warps[index] = warp_new(analysis, warps[0]->divergence, WARP_AS_MODEL);
        warp_move_to(warps[index], index);
    }
    return warps[index];
}

Warp *model_warp(Analysis *analysis)
{
    return model_of(analysis)->warps[0];
}

ShapeGuess shape_guess(Analysis *analysis)
{
    return model_of(analysis)->guess;
}

/* A predicate, or its negation. */
typedef struct {
    const Operand *operand;
    bool holds;
} Condition;

typedef struct {
    Condition items[MOST_CONDITIONS];
    unsigned count;
} Conditions;

/* The condition, and the first few that follow from it: both sides of an `and` that holds, or of an `or` that
   fails. With `every_side`, the sides of the other cases and of an `xor` too. */
static Conditions conditions_of(const Function *function, Condition condition, bool every_side)
{
    Conditions conditions = {{condition}, 1};
    for (unsigned at = 0; at < conditions.count && conditions.count + 2 <= MOST_CONDITIONS; at++) {
        const Instruction *writer = sole_writer(function, conditions.items[at].operand);
        if (!writer)
            continue;
        bool holds =
            conditions.items[at].holds != (bool)(conditions.items[at].operand->flags & OPERAND_NEGATED);
        Opcode opcode = writer->operation->opcode;
        if (opcode == OP_NOT)
            conditions.items[conditions.count++] = (Condition){operands_at(writer->operands, 1), !holds};
        if ((opcode == OP_AND && (holds || every_side)) || (opcode == OP_OR && (!holds || every_side)) ||
            (opcode == OP_XOR && every_side))
            for (unsigned side = 1; side <= 2; side++)
                conditions.items[conditions.count++] =
                    (Condition){operands_at(writer->operands, side), holds};
    }
    return conditions;
}

/* The lanes in which the guard may be as `holds` says. */
static LaneMask possible_lanes(Warp *warp, const Operand *guard, bool holds)
{
    Conditions conditions = conditions_of(warp->function, (Condition){guard, holds}, false);
    LaneMask possible = ALL_LANES;
    for (unsigned at = 0; at < conditions.count; at++) {
        LaneValue predicate = warp_operand(warp, conditions.items[at].operand, 1);
        if (lanes_are_exact(predicate))
            possible &= conditions.items[at].holds ? lanes_where(predicate) : ~lanes_where(predicate);
    }
    return possible;
}

static LaneMask edge_lanes(Warp *warp, BlockId from, BlockId to)
{
    const Function *function = warp->function;
    IdSpan successors = lists_at(function->graph.successors, from);
    if (successors.count != 2)
        return ALL_LANES;
    const Instruction *branch = last_instruction(function, from);
    if (!branch->guard || branch->operation->effect == EFFECT_TABLE_JUMP ||
        (!warp->shape.x && !bitset_has(warp->divergence->branches, from)))
        return ALL_LANES;
    return possible_lanes(warp, branch->guard, to == successors.items[0]);
}

uint32_t guessed_width(const Analysis *analysis)
{
    BlockShape most = analysis->function->bounds.maximum;
    double threads = (double)most.x * most.y * most.z;
    return threads > 0 && threads < WARP_SIZE ? (uint32_t)threads : WARP_SIZE;
}

/* An exact predicate is the same on every trip, so a natural loop's back edges bring no new lanes. */
LaneMask lanes_reaching(Analysis *analysis, uint32_t index, BlockId asked)
{
    Warp *warp = nth_warp(analysis, index);
    if (warp->reaching)
        return warp->reaching[asked];
    const Function *function = warp->function;
    LaneMask *reaching = ARENA_ZEROED(warp->arena, LaneMask, function->blocks.count);
    LaneMask all = (LaneMask)low_bits(warp->shape.x ? warp->lane_count : guessed_width(warp->analysis));
    for (uint32_t rank = 0; rank < function->search.reached; rank++) {
        BlockId block = function->search.in_rank_order[rank];
        if (block == ENTRY_BLOCK || loop_of(&function->loops, block)->within_irreducible)
            reaching[block] = all;
        VECTOR_EACH (from, lists_at(function->graph.predecessors, block))
            if (reaching[*from] & ~reaching[block])
                reaching[block] |= reaching[*from] & edge_lanes(warp, *from, block);
    }
    warp->reaching = reaching;
    return reaching[asked];
}

LaneMask active_lanes(Analysis *analysis, const Instruction *instruction)
{
    Warp *warp = model_warp(analysis);
    LaneMask active = lanes_reaching(analysis, 0, instruction->block);
    if (instruction->guard)
        active &= possible_lanes(warp, instruction->guard, true);
    return active ? active : ALL_LANES;
}

/* A modulus other than 0 compares remainders. Whether those differ does not depend on the unknown part. */
static bool differs_among(LaneValue value, LaneMask lanes, uint64_t modulus)
{
    for (LaneMask rest = lanes; lanes_are_known(value) && rest; rest &= rest - 1) {
        uint64_t own = lane_at(value, __builtin_ctz(rest));
        uint64_t first = lane_at(value, __builtin_ctz(lanes));
        if (modulus ? own % modulus != first % modulus : own != first)
            return true;
    }
    return false;
}

/* A remainder by a constant is a `rem`, or an `and` with low bits. */
static bool is_remainder_of_index(Warp *warp, const Operand *operand, LaneMask lanes)
{
    const Instruction *writer = sole_writer(warp->function, operand);
    int64_t constant;
    if (!writer || !operand_constant(warp->function, operands_at(writer->operands, 2), &constant) ||
        constant <= 0)
        return false;
    uint64_t number = constant;
    bool is_mask = writer->operation->opcode == OP_AND && !(number & (number + 1));
    if (!is_mask && writer->operation->opcode != OP_REM)
        return false;
    LaneValue index = warp_operand(warp, operands_at(writer->operands, 1), 64);
    return !index.rows && differs_among(index, lanes, number + is_mask);
}

static bool tests_thread_id(Warp *warp, const Operand *predicate, LaneMask lanes)
{
    const Instruction *test = sole_writer(warp->function, predicate);
    if (!test || test->operation->opcode != OP_SETP || !type_is_integer(test->operation->types[0]))
        return false;
    LaneValue outcome = warp_operand(warp, predicate, 1);
    if (lanes_are_known(outcome))
        return differs_among(outcome, lanes, 0);
    unsigned bits = MIN(type_bits(test->operation->types[0]), 64);
    LaneValue a = warp_operand(warp, operands_at(test->operands, 1), bits);
    LaneValue b = warp_operand(warp, operands_at(test->operands, 2), bits);
    if (!lanes_are_known(a) && lanes_are_uniform(b))
        return is_remainder_of_index(warp, operands_at(test->operands, 1), lanes);
    return a.bits == b.bits && differs_among(lanes_subtract(warp->arena, a, b), lanes, 0);
}

static bool splits_at_a_bound(Warp *warp, const Instruction *instruction)
{
    if (lanes_are_known(warp_operand(warp, instruction->guard, 1)))
        return false;
    Conditions conditions = conditions_of(warp->function, (Condition){instruction->guard, true}, true);
    for (unsigned at = 0; at < conditions.count; at++)
        if (tests_thread_id(warp, conditions.items[at].operand,
                            lanes_reaching(warp->analysis, warp->index, instruction->block)))
            return true;
    return false;
}

GuardVariation guard_variation(Analysis *analysis, const Instruction *instruction)
{
    if (!instruction->guard || !is_reachable(analysis->function, instruction->block))
        return (GuardVariation){0};
    bool some_hold = false;
    bool some_fail = false;
    for (uint32_t index = 0; index < MAX(1, block_warp_count(analysis)); index++) {
        Warp *warp = nth_warp(analysis, index);
        LaneValue guard = warp_operand(warp, instruction->guard, 1);
        if (!lanes_are_exact(guard))
            break;
        LaneMask reaching = lanes_reaching(warp->analysis, warp->index, instruction->block);
        LaneMask holding = reaching & lanes_where(guard);
        if (holding && holding != reaching)
            return (GuardVariation){VARIATION_WITHIN_WARP, index, holding};
        some_hold |= holding != 0;
        some_fail |= holding != reaching;
    }
    if (some_hold && some_fail)
        return (GuardVariation){.variation = VARIATION_BETWEEN_WARPS};
    return (GuardVariation){.variation = splits_at_a_bound(model_warp(analysis), instruction)
                                             ? VARIATION_AT_A_BOUND
                                             : VARIATION_NOT_KNOWN};
}
