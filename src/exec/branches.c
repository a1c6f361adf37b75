/* Ends a block: sends each lane to its successor, or forks or decides where that is not known. */
#include "exec/checks/checks.h"
#include "exec/count/counter.h"

enum {
    /* The iterations of a loop whose end is decided. One that may be a pipeline gets one more for each
       mbarrier. */
    PIPELINE_ITERATIONS = 9,
    OTHER_ITERATIONS = 2,
    MOST_STAGES = 40,
};

LaneMask test_predicate(Step *step, const Operand *predicate, Condition conditions[WARP_SIZE], bool *is_known)
{
    Unknowns *unknowns = &step->machine->unknowns;
    const WarpValue *value = read_operand(step, predicate, TYPE_PRED, &step->machine->operands[0]);
    if (value->tainted & step->lanes)
        use_tainted(step, value, step->lanes, USE_IN_BRANCH);
    *is_known = true;
    if (is_uniform(value) && !value->common.unknown)
        return value->common.number & 1 ? step->lanes : 0;
    LaneMask lanes = 0;
    Scalar last = {0};
    Condition condition = NEVER;
    EACH_LANE_OF (lane, step->lanes) {
        Scalar scalar = scalar_in(value, lane);
        if (!scalars_equal(scalar, last, 1))
            condition = settle(unknowns, when_true(unknowns, last = scalar));
        conditions[lane] = condition;
        lanes |= condition == NEVER ? 0 : lane_bit(lane);
        *is_known &= condition <= ALWAYS;
    }
    if (*is_known || !step->machine->plan.counter)
        return lanes;
    *is_known = true;
    return guess_outcomes(step, conditions);
}

static void send(Step *step, BlockId to, LaneMask lanes)
{
    if (lanes)
        take_edge(step->machine, step->warp, step->path, to, lanes, step->conditions);
}

static void fork_to(Step *step, BlockId to, LaneMask lanes, const Condition tests[WARP_SIZE], bool holds)
{
    Unknowns *unknowns = &step->machine->unknowns;
    Condition conditions[WARP_SIZE];
    EACH_LANE_OF (lane, lanes) {
        conditions[lane] = select_condition(unknowns, tests[lane], holds ? condition_in(step, lane) : NEVER,
                                            holds ? NEVER : condition_in(step, lane));
        lanes &= settle(unknowns, conditions[lane]) == NEVER ? ~lane_bit(lane) : ALL_LANES;
    }
    if (lanes)
        take_edge(step->machine, step->warp, step->path, to, lanes, conditions);
}

bool is_same_in_warp(const RunningWarp *warp, LaneMask lanes, const Condition tests[WARP_SIZE])
{
    bool is_same = !(warp->live & ~lanes);
    EACH_LANE_OF (lane, lanes)
        is_same &= tests[lane] == tests[first_lane(lanes)];
    return is_same;
}

static bool must_decide(Step *step, const Condition tests[WARP_SIZE])
{
    Routine *routine = step->path->frame->routine;
    unsigned behaviour = region_behaviour(routine, step->path->block);
    bool is_same = is_same_in_warp(step->warp, step->lanes, tests);
    return step->machine->plan.counter || behaviour & (BEHAVIOUR_SYNCS | BEHAVIOUR_SYNCS_WARP) ||
           (behaviour & BEHAVIOUR_COLLECTIVE && !is_same) ||
           loop_of(&routine->function->loops, step->path->block)->within_irreducible;
}

static bool stays_in_loop(const Step *step, LoopId loop)
{
    const CallFrame *frame = step->path->frame;
    const Loops *loops = &frame->routine->function->loops;
    for (LoopId outer = loops->all.items[loop].parent;
         outer != NO_LOOP && frame->routine->loop_behaviours[loop] & BEHAVIOUR_SYNCS;
         outer = loops->all.items[outer].parent)
        frame->storage->loops[outer].has_decided_inside = true;
    const LoopState *state = &frame->storage->loops[loop];
    bool may_be_pipeline =
        frame->routine->loop_behaviours[loop] & BEHAVIOUR_SYNCS && !state->has_decided_inside;
    return state->iteration + 1 <
           (may_be_pipeline ? PIPELINE_ITERATIONS + MIN(step->machine->mbarriers.count, MOST_STAGES)
                            : OTHER_ITERATIONS);
}

/* The first run stays in each loop for a while, and else goes where more of the code is. */
static bool prefers_taken(const Step *step, BlockId taken, BlockId other)
{
    const Function *function = step->path->frame->routine->function;
    BlockId block = step->path->block, join = function->post_dominators.parent[block];
    LoopId loop = function->loops.innermost[block];
    bool taken_stays = loop_contains(&function->loops, loop, taken);
    if (taken_stays != loop_contains(&function->loops, loop, other))
        return taken_stays == stays_in_loop(step, loop);
    if (taken == join || other == join)
        return other == join;
    unsigned taken_size = function->dominators.parent[taken] == block ? function->dominators.size[taken] : 0;
    return taken_size > function->dominators.size[other] ||
           lists_at(function->graph.predecessors, other).count > 1;
}

static void branch_on_unknown(Step *step, BlockId taken, BlockId other, const Condition tests[WARP_SIZE])
{
    const Routine *routine = step->path->frame->routine;
    LaneMask lanes = 0;
    if (bitset_has(routine->fatal, taken) != bitset_has(routine->fatal, other)) {
        /* The inputs are taken to pass the kernel's own assertions. */
        EACH_LANE_OF (lane, step->lanes)
            lanes |= tests[lane] == ALWAYS || (tests[lane] != NEVER && bitset_has(routine->fatal, other))
                         ? lane_bit(lane)
                         : 0;
    } else if (must_decide(step, tests)) {
        lanes = decide_lanes(step, step->lanes, tests, prefers_taken(step, taken, other));
    } else {
        fork_to(step, taken, step->lanes, tests, true);
        fork_to(step, other, step->lanes, tests, false);
        return;
    }
    send(step, taken, lanes);
    send(step, other, step->lanes & ~lanes);
}

BlockId block_of_label(const Function *function, uint32_t label)
{
    InstructionId target = function->labels.items[label].instruction;
    return target == function->instructions.count ? exit_block(function)
                                                  : function->instructions.items[target].block;
}

/* An unknown index is tested against each entry in turn. Returns the lanes that go to one of the blocks. */
static LaneMask jump_through_table(Step *step, IdVector table)
{
    Unknowns *unknowns = &step->machine->unknowns;
    const Function *function = step->path->frame->routine->function;
    const WarpValue *index = read_operand(step, operand_at(step, 0), TYPE_U32, &step->machine->operands[1]);
    if (step->machine->plan.counter && !is_known_everywhere(index) && table.count) {
        copy_lanes(&step->machine->arena, &step->machine->operands[1], index, step->lanes, 0);
        guess_entries(step, &step->machine->operands[1], table);
        index = &step->machine->operands[1];
    }
    LaneMask rest = step->lanes, together = 0;
    BlockId first_target = NONE;
    Condition tests[WARP_SIZE], remaining[WARP_SIZE];
    EACH_LANE_OF (lane, rest)
        remaining[lane] = condition_in(step, lane);
    for (uint32_t entry = 0; rest && entry < table.count; entry++) {
        Step part = *step;
        bool is_known = true;
        LaneMask lanes = 0;
        EACH_LANE_OF (lane, rest) {
            Scalar scalar = scalar_in(index, lane);
            tests[lane] = scalar.unknown && entry + 1 == table.count
                              ? ALWAYS
                              : settle(unknowns, when_equal(unknowns, scalar, known_scalar(entry), 32));
            is_known &= tests[lane] <= ALWAYS;
            lanes |= tests[lane] == ALWAYS ? lane_bit(lane) : 0;
        }
        part.lanes = rest;
        part.conditions = remaining;
        BlockId target = block_of_label(function, table.items[entry]);
        if (!is_known && must_decide(&part, tests)) {
            lanes = decide_lanes(&part, rest, tests, true);
            EACH_LANE_OF (lane, rest)
                tests[lane] = has_lane(lanes, lane);
        }
        fork_to(&part, target, rest, tests, true);
        EACH_LANE_OF (lane, rest)
            remaining[lane] = select_condition(unknowns, tests[lane], NEVER, remaining[lane]);
        rest &= ~lanes;
        first_target = together ? first_target : target;
        together |= target == first_target ? lanes : 0;
        step->machine->steps++;
    }
    if (rest)
        stop_at(step, ALWAYS, "the index of a jump lies outside its table");
    return together;
}

static void run_table_jump(Step *step, BlockId other)
{
    const Function *function = step->path->frame->routine->function;
    const Operand *label = operand_at(step, 1);
    LaneMask together = 0;
    if (step->instruction->guard) {
        Condition tests[WARP_SIZE];
        bool is_known;
        LaneMask lanes = test_predicate(step, step->instruction->guard, tests, &is_known);
        lanes = is_known ? lanes : decide_lanes(step, step->lanes, tests, true);
        send(step, other, step->lanes & ~lanes);
        step->lanes = lanes;
    }
    if (step->operation->effect == EFFECT_TABLE_JUMP && label && label->kind == OPERAND_LABEL)
        together = jump_through_table(step, function->labels.items[label->id].targets);
    else
        stop_at(step, ALWAYS, "the target of a jump is not known");
    if (step->machine->plan.counter)
        count_jump(step, together);
}

/* In a function, exit leaves the callers too. */
static bool ends_thread(Step *step, LaneMask lanes)
{
    if (!lanes || step->operation->effect != EFFECT_EXIT)
        return false;
    if (step->operation->opcode == OP_TRAP && !step->path->is_forked)
        fail_at(step, "a thread reaches a trap");
    if (step->operation->opcode == OP_TRAP || !step->path->frame->caller)
        return false;
    retire_lanes(step->machine, step->warp, lanes);
    return true;
}

static void run_jump(Step *step, BlockId taken, BlockId other)
{
    Condition tests[WARP_SIZE];
    bool is_known = true;
    LaneMask lanes = step->instruction->guard
                         ? test_predicate(step, step->instruction->guard, tests, &is_known)
                         : step->lanes;
    if (!is_known && step->operation->effect == EFFECT_EXIT &&
        (step->operation->opcode == OP_TRAP || step->path->frame->caller)) {
        lanes = step->operation->opcode == OP_TRAP ? 0 : decide_lanes(step, step->lanes, tests, false);
    } else if (!is_known) {
        branch_on_unknown(step, taken, other, tests);
        return;
    }
    if (step->machine->plan.counter)
        count_jump(step, lanes);
    if (!ends_thread(step, lanes))
        send(step, taken, lanes);
    send(step, other, step->lanes & ~lanes);
}

void run_branch(Step *step)
{
    Path *path = step->path;
    const Function *function = path->frame->routine->function;
    IdSpan successors = lists_at(function->graph.successors, path->block);
    bool is_jump = path->block != ENTRY_BLOCK && ends_block(step->operation);
    bool is_followed = bitset_has(path->frame->slice->branches, path->block);
    if (is_jump && step->operation->effect == EFFECT_RETURN)
        keep_results(step, step->lanes);
    bool is_skipped = !is_followed && step->instruction && step->instruction->guard;
    if (!is_jump || (successors.count == 1 && (step->operation->effect != EFFECT_EXIT || is_skipped)))
        send(step, successors.items[0], step->lanes);
    else if (!is_followed && successors.count > 1)
        send(step, function->post_dominators.parent[path->block], step->lanes);
    else if (step->operation->effect == EFFECT_TABLE_JUMP || successors.count > 2)
        run_table_jump(step, path->block + 1);
    else
        run_jump(step, successors.items[0], path->block + 1);
    remove_path(step->machine, step->warp, path);
}
