/* Solves for a value by a depth-first search of what it is made from. A cycle starts optimistically, with its
   back edge pending, and is computed again until nothing changes. */
#include "analyses/lanes/private.h"
#include "analyses/occupancy/multiprocessor.h"
#include "ir/dataflow.h"

enum {
    CHANGES_BEFORE_WIDENING = 2,
    /* A value that changes more often is given up, which keeps the time linear. */
    MOST_CHANGES = 40,
};

typedef struct LaneVisit {
    ValueId value;
    InputId next, end;
    bool is_strict; /* one unknown input makes the value unknown */
} LaneVisit;

static bool is_ignored(const Warp *warp, InputId input)
{
    return warp->use == WARP_AS_MODEL && warp->function->inputs.items[input] == UNDEFINED_VALUE;
}

static LaneValue instruction_lanes(Warp *warp, ValueId value)
{
    const Function *function = warp->function;
    const Instruction *instruction = value_writer(function, value);
    if (fact_of(warp, value)->may_wait)
        VECTOR_EACH (input, instruction_inputs(function, instruction))
            if (fact_of(warp, *input)->lanes.state == LANES_PENDING)
                return (LaneValue){.state = LANES_PENDING};
    if (!instruction->guard)
        return written_lanes(warp, instruction, value);
    LaneValue written = written_lanes(warp, instruction, value);
    InputId old =
        instruction->first_input + instruction_read_count(instruction) + value - instruction->first_value;
    if (is_ignored(warp, old))
        return written;
    return lanes_select(warp->arena, operand_lanes(warp, instruction->guard, 1), written,
                        input_lanes(warp, old));
}

static bool has_a_row_for_each_lane(LaneValue value)
{
    EACH_LANE (lane)
        if (!lanes_are_known(value) || !value.rows || value.rows[lane] != lane)
            return false;
    return true;
}

/* Where split threads meet, a value is still known if it is exact and the same on every edge. It also
   survives if all that is known is that each lane is in a row of its own. That happens after the 32-bit
   shortcut that compilers put beside a 64-bit division. */
static LaneValue merge(Warp *warp, LaneValue merged, LaneValue next, bool is_split, bool is_back)
{
    if (merged.state == LANES_PENDING)
        return next;
    if (is_split && !(has_a_row_for_each_lane(merged) && has_a_row_for_each_lane(next)))
        return lanes_are_exact(next) && lanes_equal(merged, next) ? merged : lanes_unknown();
    return lanes_either(warp->arena, merged, next, is_back);
}

/* Forward edges come first, so that a loop's variable has the base of its first iteration. */
static LaneValue phi_lanes(Warp *warp, ValueId phi)
{
    const Function *function = warp->function;
    const Value *value = &function->values.items[phi];
    IdSpan predecessors = lists_at(function->graph.predecessors, value->block);
    bool is_split = phi_is_split(function, warp->divergence, phi);
    LaneValue merged = {0};
    for (int back = 0; back < 2; back++) {
        for (uint32_t at = 0; at < predecessors.count; at++) {
            InputId input = value->first_input + at;
            if (is_back_edge(function, predecessors.items[at], value->block) != back ||
                is_ignored(warp, input))
                continue;
            LaneValue next = input_lanes(warp, input);
            if (next.state != LANES_PENDING)
                merged = merge(warp, merged, next, is_split, back);
        }
    }
    merged.symbol = 0;
    return is_split && merged.open && !has_a_row_for_each_lane(merged) ? lanes_unknown() : merged;
}

/* A counter would otherwise open one more bit on each trip. */
static LaneValue widened(const LaneFact *fact, LaneValue lanes)
{
    uint64_t before = fact->lanes.open;
    if (!lanes_are_known(lanes) || fact->changes < CHANGES_BEFORE_WIDENING || !before)
        return lanes;
    if (lanes.open & ~before)
        lanes.open |= lanes.open & ~and_above(before) && fact->changes > 2 * CHANGES_BEFORE_WIDENING
                          ? UINT64_MAX
                          : and_above(lanes.open);
    lanes.open = (lanes.open | before) & low_bits(lanes.bits);
    return lanes;
}

static LaneValue compute(Warp *warp, ValueId id)
{
    const Function *function = warp->function;
    const Value *value = &function->values.items[id];
    const LaneFact *fact = fact_of(warp, id);
    if (id == UNDEFINED_VALUE || value_register(function, id)->at_module_scope)
        return lanes_unknown();
    LaneValue lanes = lanes_unknown();
    if (fact->changes < MOST_CHANGES && value->instruction != NONE)
        lanes = instruction_lanes(warp, id);
    else if (fact->changes < MOST_CHANGES && value->first_input != NONE)
        lanes = is_loop_header(&function->loops, value->block) ? widened(fact, phi_lanes(warp, id))
                                                               : phi_lanes(warp, id);
    bool is_vague = lanes.state == LANES_UNKNOWN || lanes.rows || (lanes.offsets && lanes.open);
    if (is_vague && (is_one_thread(warp) || !bitset_has(warp->divergence->values, id)) &&
        value_bits(function, id))
        lanes = lanes_uniform(UINT64_MAX, value_bits(function, id));
    if (warp->use == WARP_AS_ASSEMBLER && lanes.open)
        lanes = lanes_uniform(and_above(lanes.base | lanes.open), lanes.bits);
    lanes.symbol = !lanes.open ? 0 : lanes.symbol ? lanes.symbol : id;
    return lanes;
}

static void mark_readers_stale(Warp *warp, ValueId value)
{
    VECTOR_EACH (input, lists_at(warp->function->uses, value)) {
        ValueRange results = input_results(warp->function, *input);
        for (ValueId reader = results.begin; reader < results.end; reader++) {
            LaneFact *fact = fact_of(warp, reader);
            if (fact->is_computed && !fact->is_stale)
                VECTOR_PUSH(warp->arena, warp->stale, reader);
            fact->is_stale |= fact->is_computed;
        }
    }
}

static void update(Warp *warp, ValueId value, bool may_have_readers)
{
    LaneValue lanes = compute(warp, value);
    LaneFact *fact = fact_of(warp, value);
    fact->is_computed = true;
    fact->is_stale = false;
    if (lanes.state == fact->lanes.state && lanes_equal(lanes, fact->lanes))
        return;
    fact->lanes = lanes;
    fact->changes = MIN(fact->changes + 1, MOST_CHANGES);
    if (may_have_readers)
        mark_readers_stale(warp, value);
}

/* Only a value that closes a cycle can have been read already. The search marked it stale then. */
static void leave(Warp *warp, ValueId value)
{
    bool closes_cycle = fact_of(warp, value)->is_stale;
    warp->open_cycles -= closes_cycle;
    update(warp, value, closes_cycle);
    for (uint32_t at = 0; at < warp->stale.count; at++)
        update(warp, warp->stale.items[at], true);
    warp->stale.count = 0;
}

static void enter(Warp *warp, ValueId id)
{
    const Function *function = warp->function;
    const Value *value = &function->values.items[id];
    const Instruction *instruction = value_writer(function, id);
    LaneVisit visit = {id, 0, 0, false};
    if (value->first_input != NONE)
        visit =
            (LaneVisit){id, value->first_input, value->first_input + phi_inputs(function, id).count, true};
    else if (instruction && needs_inputs(warp, instruction, id))
        visit = (LaneVisit){id, instruction->first_input, instruction->first_input + instruction->input_count,
                            !instruction->guard && !(instruction->operation->traits & TRAIT_SELECTS)};
    warp->slots[id] = warp->facts.count;
    VECTOR_PUSH(warp->arena, warp->facts, (LaneFact){.value = id});
    VECTOR_PUSH(warp->arena, warp->path, visit);
}

/* Takes note of an input that the search has been to. Outside a cycle an unknown one stays so, and the other
   inputs need not be computed at all. */
static void pass_input(Warp *warp, LaneVisit *visit, LaneFact *input)
{
    visit->next++;
    if (input->lanes.state == LANES_PENDING) {
        fact_of(warp, visit->value)->may_wait = true;
        warp->open_cycles += !input->is_computed && !input->is_stale;
        input->is_stale |= !input->is_computed;
    } else if (input->lanes.state == LANES_UNKNOWN && visit->is_strict && !warp->open_cycles &&
               warp->stops_early && input->value != UNDEFINED_VALUE) {
        fact_of(warp, visit->value)->changes = MOST_CHANGES;
        visit->next = visit->end;
    }
}

LaneValue warp_value(Warp *warp, ValueId value)
{
    if (!warp->slots[value])
        enter(warp, value);
    while (warp->path.count) {
        LaneVisit *visit = &VECTOR_LAST(warp->path);
        ValueId input = visit->next == visit->end ? NONE : warp->function->inputs.items[visit->next];
        if (input == NONE)
            leave(warp, VECTOR_POP(warp->path).value);
        else if (warp->slots[input])
            pass_input(warp, visit, fact_of(warp, input));
        else
            enter(warp, input);
    }
    const LaneValue *lanes = &fact_of(warp, value)->lanes;
    return lanes->state == LANES_PENDING ? lanes_unknown() : *lanes;
}

LaneValue warp_operand(Warp *warp, const Operand *operand, unsigned bits)
{
    ValueId value = operand_value(warp->function, operand);
    if (!operand || (value != NONE && !lanes_are_known(warp_value(warp, value))))
        return lanes_unknown();
    return operand_lanes(warp, operand, bits);
}

IdVector warp_computed_values(const Warp *warp)
{
    IdVector values = {0};
    for (uint32_t slot = 1; slot < warp->facts.count; slot++)
        VECTOR_PUSH(warp->arena, values, warp->facts.items[slot].value);
    return values;
}

uint32_t block_warp_count(const Analysis *analysis)
{
    BlockShape shape = analysis->launch.block;
    if (MAX(shape.x, MAX(shape.y, shape.z)) > MOST_THREADS_PER_BLOCK ||
        block_threads(shape) > MOST_THREADS_PER_BLOCK)
        return 0;
    return (block_threads(shape) + WARP_SIZE - 1) / WARP_SIZE;
}

void warp_move_to(Warp *warp, uint32_t index)
{
    VECTOR_EACH (fact, warp->facts)
        warp->slots[fact->value] = 0;
    warp->facts.count = 0;
    /* Slot 0 stands for every value that has not been asked for. */
    VECTOR_PUSH(warp->arena, warp->facts, (LaneFact){.lanes = lanes_unknown()});
    warp->index = index;
    warp->lane_count =
        warp->shape.x ? MIN(block_threads(warp->shape) - index * WARP_SIZE, WARP_SIZE) : WARP_SIZE;
    warp->reaching = NULL;
}

/* In the model, a cycle that starts from an undefined value may stay pending for good. What is computed from
   it then does too, even if another input is unknown. */
static bool may_stay_pending(const Function *function)
{
    VECTOR_EACH (input, lists_at(function->uses, UNDEFINED_VALUE))
        if (*input >= function->first_phi_input &&
            is_loop_header(&function->loops, input_block(function, *input)))
            return true;
    return function->loops.any_irreducible;
}

Warp *warp_new(Analysis *analysis, const Divergence *divergence, WarpUse use)
{
    Warp *warp = ARENA_ARRAY(analysis->scratch, Warp, 1);
    bool has_shape = use != WARP_AS_ASSEMBLER && block_warp_count(analysis);
    *warp = (Warp){.analysis = analysis,
                   .function = analysis->function,
                   .divergence = divergence,
                   .arena = analysis->scratch,
                   .use = use,
                   .stops_early = use == WARP_AS_MODEL && !may_stay_pending(analysis->function),
                   .shape = has_shape ? analysis->launch.block : (BlockShape){0},
                   .slots = ARENA_ZEROED(analysis->scratch, uint32_t, analysis->function->values.count)};
    warp_move_to(warp, 0);
    return warp;
}
