/* Instructions that the lanes of a warp run together. From sm_70 on, the lanes may reach different copies of
   one. */
#include "exec/checks/checks.h"

/* The lanes that have come together, and what they bring. */
typedef struct {
    Step steps[WARP_SIZE];
    uint32_t count;
    LaneMask lanes;
    LaneMask masks[WARP_SIZE];
} Meeting;

/* Lanes that wait under another mask wait for other lanes, and may come later. */
static bool can_meet(const Step *step, LaneMask wanted, const Step *other)
{
    const Operation *a = step->operation, *b = other->operation;
    if (a->effect == EFFECT_BARRIER)
        return b->effect == EFFECT_BARRIER && !has_modifier(b, MOD_CLUSTER);
    return a->opcode == b->opcode && a->modifiers == b->modifiers &&
           !((other->path->awaited ^ wanted) & step->warp->live);
}

uint32_t gather_steps(Step *step, LaneMask wanted, Step steps[WARP_SIZE])
{
    LaneMask missing = wanted & step->warp->live & ~step->lanes;
    uint32_t count = 0;
    steps[count++] = *step;
    VECTOR_EACH (path, step->warp->paths) {
        if (!missing)
            break;
        if ((*path)->state != PATH_WAITS_FOR_LANES || !((*path)->lanes & missing))
            continue;
        Step other = step_of_path(step->machine, step->warp, *path);
        if (can_meet(step, wanted, &other)) {
            steps[count++] = other;
            missing &= ~other.lanes;
        }
    }
    return missing ? 0 : count;
}

bool gather_whole_warp(Step *step)
{
    if (!(step->warp->live & ~step->lanes))
        return true;
    LaneMask waiting = step->lanes;
    VECTOR_EACH (path, step->warp->paths)
        if ((*path)->state == PATH_WAITS_FOR_LANES && (*path)->frame == step->path->frame &&
            (*path)->block == step->path->block && (*path)->next == step->path->next)
            waiting |= (*path)->lanes;
    suspend(step, step->lanes, PATH_WAITS_FOR_LANES, ALL_LANES);
    if (!(step->warp->live & ~waiting))
        wake_paths(step->warp, PATH_WAITS_FOR_LANES, NONE);
    return false;
}

void resume_steps(Step steps[], uint32_t count)
{
    for (uint32_t at = 1; at < count; at++) {
        steps[at].path->state = PATH_READY;
        steps[at].path->next++;
    }
}

static const Operand *mask_operand(const Step *step)
{
    bool has_mask = step->operation->opcode != OP_ACTIVEMASK && has_modifier(step->operation, MOD_SYNC);
    return has_mask ? operand_at(step, operands_count(step->instruction->operands) - 1) : NULL;
}

static void read_masks(Step *step, LaneMask masks[WARP_SIZE])
{
    const Operand *operand = mask_operand(step);
    const WarpValue *value =
        operand ? read_operand(step, operand, TYPE_B32, &step->machine->operands[0]) : NULL;
    EACH_LANE_OF (lane, step->lanes) {
        Scalar mask = value ? scalar_in(value, lane) : known_scalar(step->lanes);
        masks[lane] = mask.unknown ? step->lanes : (LaneMask)mask.number;
    }
    if (value && !is_known_everywhere(value) && step->machine->plan.checks)
        add_doubt(step->machine, step->site, ALWAYS, "the mask of %s is not known",
                  step->operation->mnemonic.data);
}

static Fault wrong_mask(const Step *step, unsigned lane, const char *remedy, const char *guess)
{
    return (Fault){FAULT_WARP_MASK,  party_of(step, lane, 0), NO_PARTY, .condition = condition_in(step, lane),
                   .remedy = remedy, .guess = guess};
}

/* Lanes that the mask leaves out are then taken to be in it, so that one fault is reported once. */
static void check_own_lanes(Step *step, LaneMask masks[WARP_SIZE])
{
    EACH_LANE_OF (lane, step->lanes) {
        if (has_lane(masks[lane], lane))
            continue;
        report_detailed(
            step->machine,
            wrong_mask(
                step, lane,
                "give each lane a mask that names it, and the other lanes that run the instruction with it",
                NULL),
            "has the mask 0x%08x, which leaves out its own lane %u", masks[lane], lane);
        EACH_LANE_OF (each, step->lanes)
            masks[each] = step->lanes;
    }
}

static void check_other_lanes(Meeting *meeting)
{
    Step *step = &meeting->steps[0];
    LaneMask checked = 0;
    EACH_LANE_OF (lane, step->lanes) {
        LaneMask mask = meeting->masks[lane], absent = mask & ~meeting->lanes & step->warp->bypassing;
        if (absent)
            report_detailed(
                step->machine,
                wrong_mask(step, lane,
                           "name only the lanes that come, as __ballot_sync() of the condition gives them",
                           "those lanes were meant to come, and have not just exited early"),
                "has the mask 0x%08x, but lane %u goes past it and never comes", mask, first_lane(absent));
        EACH_LANE_OF (other, has_lane(checked, lane) ? 0 : mask & meeting->lanes) {
            if (meeting->masks[other] != mask) {
                report_detailed(
                    step->machine,
                    wrong_mask(step, lane, "give all the lanes that a mask names that same mask", NULL),
                    "has the mask 0x%08x, but lane %u comes with 0x%08x", mask, other, meeting->masks[other]);
                return;
            }
        }
        checked |= mask;
    }
}

/* The second operand of each step, as one value. */
static const WarpValue *gather_sources(Meeting *meeting)
{
    Machine *machine = meeting->steps[0].machine;
    WarpValue *all = &machine->operands[MOST_SOURCES];
    all->held = 0;
    for (Step *step = meeting->steps; step < meeting->steps + meeting->count; step++) {
        const WarpValue *source =
            read_operand(step, operand_at(step, 1), step->operation->types[0], &machine->operands[0]);
        if (meeting->count == 1)
            return source;
        copy_lanes(&machine->arena, all, source, step->lanes, ALL_LANES);
    }
    return all;
}

static Unknown name_of_lanes(const WarpValue *value, LaneMask lanes, uint64_t salt)
{
    EACH_LANE_OF (lane, lanes)
        salt = mix(salt + scalar_in(value, lane).unknown, (uint32_t)number_in(value, lane));
    return unknown_named(salt, lanes);
}

static void read_absent_lane(Step *step, WarpValue *result, unsigned lane, uint32_t from)
{
    Checks *checks = step->machine->plan.checks;
    set_lane(result, lane, (Scalar){0, fresh_unknown(&step->machine->unknowns)}, UINT32_MAX);
    if (!checks)
        return;
    checks->needs_data = true;
    taint_lanes(result, lane_bit(lane),
                add_taint(step, lane, (Taint){TAINT_ABSENT_LANE, step->site, .number = from}));
}

/* The lanes that a shuffle may read where its index or its control is not known. */
static LaneMask reachable_lanes(const Step *step, const WarpValue *index, const WarpValue *control,
                                unsigned lane)
{
    uint64_t open = scalar_in(index, lane).unknown ? index->open : 0;
    LaneMask lanes = scalar_in(control, lane).unknown ? ALL_LANES : 0;
    EACH_LANE (added) {
        uint32_t from = shuffled_lane(step->operation, lane, number_in(index, lane) + (added & open),
                                      number_in(control, lane));
        lanes |= lane_bit(from == NONE ? lane : from);
    }
    return lanes;
}

/* Any of those lanes may be read, so what is wrong with one of them is a doubt. */
static void doubt_sources(Step *step, const WarpValue *source, LaneMask reached, LaneMask present,
                          unsigned lane)
{
    Machine *machine = step->machine;
    if (source && source->tainted & reached)
        taint_lanes(&machine->result, lane_bit(lane), weaken_taint(machine, source->taint));
    if (!(reached & ~present) || !machine->plan.checks)
        return;
    machine->plan.checks->needs_data = true;
    taint_lanes(&machine->result, lane_bit(lane),
                add_taint(step, lane, (Taint){TAINT_ABSENT_LANE, step->site, .is_doubtful = true}));
}

static void run_shuffle(Meeting *meeting, Step *step)
{
    Machine *machine = step->machine;
    ValueId target = written_element(step, operand_at(step, 0), 0),
            in_range = written_element(step, operand_at(step, 0), 1);
    const WarpValue *source = tracking_of(step, target) ? gather_sources(meeting) : NULL;
    const WarpValue *index = read_operand(step, operand_at(step, 2), TYPE_B32, &machine->operands[1]);
    const WarpValue *control = read_operand(step, operand_at(step, 3), TYPE_B32, &machine->operands[2]);
    WarpValue *result = start_from_zeros(&machine->arena, &machine->result);
    WarpValue *flags = start_from_zeros(&machine->arena, &machine->operands[3]);
    EACH_LANE_OF (lane, step->lanes) {
        Unknown unknown = scalar_in(index, lane).unknown + 3 * scalar_in(control, lane).unknown;
        uint32_t from =
            shuffled_lane(step->operation, lane, number_in(index, lane), number_in(control, lane));
        set_lane(flags, lane, (Scalar){from != NONE, unknown ? unknown_named(unknown, lane) : 0}, 1);
        from = from == NONE || unknown ? lane : from;
        LaneMask present = meeting->lanes & meeting->masks[lane];
        if (unknown && (present != ALL_LANES || (source && source->tainted)))
            doubt_sources(step, source, reachable_lanes(step, index, control, lane), present, lane);
        if (!has_lane(present, from)) {
            read_absent_lane(step, result, lane, from);
        } else if (source && unknown && !is_uniform(source)) {
            uint64_t reader =
                has_modifier(step->operation, MOD_IDX) && !(number_in(control, lane) >> 8) ? 0 : lane + 1;
            set_lane(result, lane,
                     (Scalar){0, name_of_lanes(source, meeting->lanes,
                                               mix(unknown + reader, number_in(index, lane)))},
                     UINT32_MAX);
        } else if (source) {
            set_lane(result, lane, scalar_in(source, from), source->open);
            taint_lanes(result, lane_bit(lane), datum_in(source, from).taint);
        }
    }
    result->object = source ? source->object : NO_OBJECT;
    gather_lanes(result, step->lanes);
    gather_lanes(flags, step->lanes);
    write_value(step, target, result);
    write_value(step, in_range, flags);
}

static Scalar vote(Step *step, const WarpValue *source, LaneMask lanes)
{
    Unknowns *unknowns = &step->machine->unknowns;
    Condition all = ALWAYS, any = NEVER;
    LaneMask ballot = 0;
    uint64_t name = 0;
    EACH_LANE_OF (lane, lanes) {
        Condition condition = settle(unknowns, when_true(unknowns, scalar_in(source, lane)));
        all = both(unknowns, all, condition);
        any = either(unknowns, any, condition);
        ballot |= condition == ALWAYS ? lane_bit(lane) : 0;
        name = condition > ALWAYS ? unknown_named(name + lane, condition) : name;
    }
    if (has_modifier(step->operation, MOD_BALLOT))
        return choose_scalar(unknowns, any, all == any ? known_scalar(lanes) : (Scalar){ballot, name},
                             known_scalar(0), 32);
    Condition holds = has_modifier(step->operation, MOD_ALL) ? all
                      : has_modifier(step->operation, MOD_ANY)
                          ? any
                          : either(unknowns, all, negation(unknowns, any));
    return choose_scalar(unknowns, holds, known_scalar(1), known_scalar(0), 1);
}

static Scalar reduce(const Step *step, const WarpValue *source, LaneMask lanes)
{
    Scalar total = scalar_in(source, first_lane(lanes));
    EACH_LANE_OF (lane, lanes & (lanes - 1))
        total = combine_scalars(step->operation, total, scalar_in(source, lane), known_scalar(0));
    return total;
}

static Scalar match(const Step *step, const WarpValue *source, LaneMask lanes, unsigned lane,
                    bool wants_predicate)
{
    LaneMask same = 0;
    bool is_known = true;
    EACH_LANE_OF (other, lanes) {
        is_known &= scalar_in(source, other).unknown == scalar_in(source, lane).unknown;
        same |= scalars_equal(scalar_in(source, other), scalar_in(source, lane),
                              type_bits(step->operation->types[0]))
                    ? lane_bit(other)
                    : 0;
    }
    bool is_all = step->operation->opcode == OP_MATCH_ALL;
    if (!is_known)
        return (Scalar){0, name_of_lanes(source, lanes, is_all ? wants_predicate : same)};
    return known_scalar(!is_all ? same : same != lanes ? 0 : wants_predicate ? 1 : lanes);
}

static Scalar lane_result(Meeting *meeting, Step *step, const WarpValue *source, unsigned lane,
                          unsigned element)
{
    LaneMask lanes = meeting->masks[lane] & meeting->lanes;
    switch (step->operation->opcode) {
    case OP_ACTIVEMASK:
        return known_scalar(lanes);
    case OP_ELECT:
        return known_scalar(element ? lane == first_lane(lanes) : first_lane(lanes));
    case OP_REDUX:
        return reduce(step, source, lanes);
    case OP_VOTE:
    case OP_VOTE_SYNC:
        return vote(step, source, lanes);
    default:
        return match(step, source, lanes, lane, element);
    }
}

static void run_exchange(Meeting *meeting, Step *step)
{
    Opcode opcode = step->operation->opcode;
    WarpValue *result = &step->machine->result;
    for (unsigned element = 0; element < 2; element++) {
        ValueId target = written_element(step, operand_at(step, 0), element);
        if (!tracking_of(step, target))
            continue;
        const WarpValue *source =
            opcode == OP_ACTIVEMASK || opcode == OP_ELECT ? NULL : gather_sources(meeting);
        start_from_zeros(&step->machine->arena, result);
        Scalar scalar = {0};
        LaneMask last_mask = 0;
        EACH_LANE_OF (lane, step->lanes) {
            if (meeting->masks[lane] != last_mask || opcode == OP_ELECT || opcode == OP_MATCH_ANY)
                scalar = lane_result(meeting, step, source, lane, element);
            last_mask = meeting->masks[lane];
            set_lane(result, lane, scalar, UINT32_MAX);
        }
        gather_lanes(result, step->lanes);
        if (source && source->tainted & meeting->lanes) {
            result->tainted = step->lanes;
            result->taint = opcode == OP_REDUX ? source->taint : weaken_taint(step->machine, source->taint);
        }
        write_value(step, target, result);
    }
}

static void synchronise_groups(Meeting *meeting)
{
    for (LaneMask rest = meeting->lanes, group; rest; rest &= ~group) {
        group = (meeting->masks[first_lane(rest)] & rest) | (rest & -rest);
        synchronise_lanes(meeting->steps[0].machine, meeting->steps[0].warp, group);
    }
}

/* The lanes of the step that the first one's mask names, with all those that their masks name in turn. */
static LaneMask first_group(const Step *step, const LaneMask masks[WARP_SIZE], LaneMask *wanted)
{
    LaneMask group = lane_bit(first_lane(step->lanes));
    *wanted = 0;
    for (LaneMask before = 0; group != before;) {
        before = group;
        EACH_LANE_OF (lane, step->lanes)
            if (masks[lane] & group) {
                group |= lane_bit(lane) | (masks[lane] & step->lanes);
                *wanted |= masks[lane];
            }
    }
    return group;
}

StepResult run_collective(Step *step)
{
    Meeting meeting;
    RunningWarp *warp = step->warp;
    read_masks(step, meeting.masks);
    check_own_lanes(step, meeting.masks);
    LaneMask wanted = 0;
    EACH_LANE_OF (lane, step->lanes)
        wanted |= meeting.masks[lane];
    /* Groups with separate masks do not wait for each other. */
    LaneMask others =
        wanted & warp->live & ~step->lanes ? step->lanes & ~first_group(step, meeting.masks, &wanted) : 0;
    split_off(step, others);
    meeting.count = gather_steps(step, wanted, meeting.steps);
    if (!meeting.count)
        return suspend(step, step->lanes, PATH_WAITS_FOR_LANES, wanted);
    meeting.lanes = step->lanes;
    for (Step *other = meeting.steps + 1; other < meeting.steps + meeting.count; other++) {
        read_masks(other, meeting.masks);
        check_own_lanes(other, meeting.masks);
        meeting.lanes |= other->lanes;
    }
    check_other_lanes(&meeting);
    warp->bypassing &= ~wanted;
    if (step->operation->opcode == OP_BAR_WARP)
        synchronise_groups(&meeting);
    for (Step *each = meeting.steps;
         step->operation->opcode != OP_BAR_WARP && each < meeting.steps + meeting.count; each++)
        (step->operation->opcode == OP_SHFL ? run_shuffle : run_exchange)(&meeting, each);
    EACH_LANE_OF (lane, step->operation->opcode == OP_ACTIVEMASK ? 0 : meeting.lanes)
        warp->met_at[lane] = warp->time;
    warp->time++;
    step->machine->steps += 2;
    resume_steps(meeting.steps, meeting.count);
    return STEP_DONE;
}

void note_bypassing_lanes(const Step *step)
{
    const CallFrame *frame = step->path->frame;
    VECTOR_EACH (each, step->warp->paths) {
        const Path *waiting = *each;
        if (waiting->state == PATH_WAITS_FOR_LANES && waiting->frame == frame &&
            dominates(&frame->routine->function->post_dominators, step->path->block, waiting->block))
            step->warp->bypassing |= step->lanes & waiting->awaited;
    }
}
