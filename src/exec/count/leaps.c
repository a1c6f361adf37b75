/* Skips the iterations of a loop that are like those before them.

   A warp watches three iterations. If each phi and each side of each comparison has moved by equal steps, it
   works out how many more can pass before some comparison changes. It runs a short *window* of those with a
   weight, so that the window counts for them all, and then moves the phis on.

   Where iterations differ all the same, as when an inner loop grows, it cuts them into stretches and runs a
   window in the middle of each. A value that keeps breaking its step, such as the stage of a pipeline, is
   left as it is, unless the loop's end rests on it.

   Where a comparison changes at regular times, as `i % 50 == 0` does, the warp watches whole periods as if
   each were one iteration. */
#include "exec/count/counter.h"

enum {
    WATCHED_ITERATIONS = 3,
    /* A value is erratic once it has broken its step so often with no leap between. */
    MOST_UPSETS = 3,
    LEAST_SAVED_STEPS = 64,
    /* A multiple of the short periods, so that each of their cases gets its share. */
    ERRATIC_WINDOW = 12,
    MOST_STRETCHES = 16,
    LEAST_STRETCHES = 3,
    STEPS_FOR_STRETCHES = 16000,
    /* It takes this many periods to watch them and to run a window. */
    LEAST_PERIODS = 12,
    FARTHEST = 1 << 30,
};

/* The two parts of a phi or an address, or the two sides of a comparison. */
typedef struct {
    uint64_t last[2][WARP_SIZE], steps[2][WARP_SIZE];
    uint32_t change_at,
        change_gap; /* of a comparison: the iteration of its next change, and how long after the last */
    uint8_t upsets;
    bool is_even;  /* its last two steps were equal */
    bool is_known; /* of a comparison */
} Track;

struct Leap {
    Track *tracks; /* by probe */
    LaneMask lanes;
    uint32_t watched;                     /* the strides since it started to watch */
    uint32_t resume_at;                   /* the iteration before which there is nothing to do */
    uint32_t stretch;                     /* 0 until the iterations have been cut into them */
    uint32_t stride;                      /* the iterations that are watched as one */
    uint64_t skipped;                     /* the strides after the window */
    CountedWarp before;                   /* the warp's totals at the last look */
    double fetched;                       /* the warp's at the start of the window */
    double last_work, last_units, effort; /* of the last stride; the effort is the steps that it took */
    bool is_steady, has_varied;
    bool has_shifting_lanes; /* they move apart, and that changes the cost of their requests */
};

/* One warp at the end of an iteration. */
typedef struct {
    Step step;
    Counter *counter;
    LoopState *state;
    Leap *leap;
    const LoopProbes *probes;
} Latch;

double weight_of(const Path *path)
{
    double weight = 1;
    BlockId block = path->block;
    for (const CallFrame *frame = path->frame; frame; frame = frame->caller) {
        const Loops *loops = &frame->routine->function->loops;
        for (LoopId loop = loops->innermost[block]; loop != NO_LOOP; loop = loops->all.items[loop].parent)
            weight *= MAX(frame->storage->loops[loop].weight, 1);
        if (frame->caller)
            block = calling_block(frame);
    }
    return weight;
}

static WarpValue *pending_phi(const Latch *latch, ValueId phi)
{
    const CallFrame *frame = latch->step.path->frame;
    return &frame->storage->values[frame->routine->pending_slots[phi]];
}

static void read_parts(const WarpValue *value, LaneMask lanes, uint64_t now[2][WARP_SIZE])
{
    EACH_LANE_OF (lane, lanes & value->held) {
        Scalar scalar = scalar_in(value, lane);
        now[0][lane] = scalar.number;
        now[1][lane] = scalar.unknown;
    }
}

/* False if the outcome rests on an Unknown. */
static bool read_sides(Step *step, const Instruction *comparison, uint64_t now[2][WARP_SIZE])
{
    Type type = comparison->operation->types[0];
    const WarpValue *sides[2];
    for (unsigned at = 0; at < 2; at++)
        sides[at] =
            read_operand(step, operands_at(comparison->operands, 1 + at), type, &step->machine->operands[at]);
    bool is_known = true;
    EACH_LANE_OF (lane, step->lanes & sides[0]->held & sides[1]->held) {
        is_known &= scalar_in(sides[0], lane).unknown == scalar_in(sides[1], lane).unknown;
        for (unsigned at = 0; at < 2; at++)
            now[at][lane] = number_in(sides[at], lane);
    }
    return is_known;
}

static const Instruction *probed_instruction(const Latch *latch, const Probe *probe)
{
    return &latch->step.path->frame->routine->function->instructions.items[probe->id];
}

static unsigned probed_bits(const Latch *latch, const Probe *probe)
{
    if (probe->kind == PROBE_PHI)
        return MAX(value_bits(latch->step.path->frame->routine->function, probe->id), 1);
    const Operation *operation = probed_instruction(latch, probe)->operation;
    if (probe->kind == PROBE_ADDRESS)
        return operation->space == SPACE_SHARED ? 32 : 64;
    return CLAMP(type_bits(operation->types[0]), 1, 64);
}

static void watch(Latch *latch, const Probe *probe, Track *track)
{
    Step *step = &latch->step;
    uint64_t now[2][WARP_SIZE] = {0};
    if (probe->kind == PROBE_COMPARISON) {
        track->is_known = read_sides(step, probed_instruction(latch, probe), now);
    } else {
        const WarpValue *value =
            probe->kind == PROBE_PHI
                ? pending_phi(latch, probe->id)
                : read_addresses(step, instruction_address(probed_instruction(latch, probe)), SPACE_GLOBAL,
                                 &step->machine->operands[0])
                      .value;
        read_parts(value, step->lanes, now);
        track->is_known = is_known_everywhere(value);
    }
    uint64_t differences = 0;
    for (unsigned part = 0; part < 2; part++) {
        unsigned bits = part && probe->kind != PROBE_COMPARISON ? 64 : probed_bits(latch, probe);
        EACH_LANE (lane) {
            uint64_t moved = (uint64_t)sign_extended(now[part][lane] - track->last[part][lane], bits);
            differences |= moved ^ track->steps[part][lane];
            track->steps[part][lane] = moved;
            track->last[part][lane] = now[part][lane];
        }
    }
    track->is_even = !differences;
    track->upsets += differences && latch->leap->watched >= WATCHED_ITERATIONS && track->upsets < MOST_UPSETS;
    step->machine->steps++;
}

/* The iterations that pass before a gap, which moves by that step, changes its sign. */
static uint64_t until_crossing(__int128 gap, __int128 step)
{
    if (!step || (gap && (gap < 0) == (step < 0)))
        return UINT64_MAX;
    gap = gap < 0 ? -gap : gap;
    return gap ? (uint64_t)((gap - 1) / (step < 0 ? -step : step)) : 0;
}

static uint64_t until_change(const Latch *latch, const Probe *probe, const Track *track, LaneMask lanes)
{
    unsigned bits = probed_bits(latch, probe);
    bool may_wrap = type_table[probed_instruction(latch, probe)->operation->types[0]].class == CLASS_UNSIGNED;
    uint64_t iterations = UINT64_MAX;
    EACH_LANE_OF (lane, lanes) {
        __int128 sides[2], steps[2];
        for (unsigned at = 0; at < 2; at++) {
            sides[at] = sign_extended(track->last[at][lane], bits);
            steps[at] = (int64_t)track->steps[at][lane];
            if (may_wrap)
                iterations = MIN(iterations, until_crossing(2 * sides[at] + 1, 2 * steps[at]));
            sides[at] += may_wrap && sides[at] < 0 ? (__int128)1 << bits : 0;
        }
        iterations = MIN(iterations, until_crossing(sides[0] - sides[1], steps[0] - steps[1]));
    }
    return iterations;
}

static bool moves(const Track *track)
{
    uint64_t steps = 0;
    EACH_LANE (lane)
        steps |= track->steps[0][lane] | track->steps[1][lane];
    return steps;
}

/* A lane that has not yet made the access has the address 0, and has not moved. */
static bool moves_lanes_apart(const Track *track, LaneMask lanes)
{
    EACH_LANE_OF (lane, lanes)
        lanes &= track->last[0][lane] == track->steps[0][lane] ? ~lane_bit(lane) : ALL_LANES;
    EACH_LANE_OF (lane, lanes)
        if (track->steps[0][lane] != track->steps[0][first_lane(lanes)])
            return true;
    return false;
}

static bool is_erratic(const Track *track)
{
    return track->upsets == MOST_UPSETS;
}

/* What the probes say of the iterations to come. */
typedef struct {
    uint64_t alike;  /* how many are like the last; UINT64_MAX if nothing is seen to end them */
    uint64_t left;   /* the same, by the tests that end the loop alone */
    uint32_t repeat; /* the iterations after which some comparison keeps changing, or 0 */
    uint32_t period; /* after which the addresses lie the same way in their sectors */
    bool is_ready;
    bool is_curved, has_erratic;
} Outlook;

/* Only one lane is asked, since the lanes of a warp may pass a fixed bound at regular times too. */
static void note_change(const Latch *latch, const Probe *probe, Track *track, Outlook *outlook)
{
    uint64_t alike = until_change(latch, probe, track, lane_bit(first_lane(latch->step.lanes)));
    if (alike < WATCHED_ITERATIONS || alike > FARTHEST || latch->state->iteration + alike == track->change_at)
        return;
    uint32_t gap = (uint32_t)(latch->state->iteration + alike - track->change_at);
    outlook->repeat = gap == track->change_gap ? gap : outlook->repeat;
    track->change_gap = track->change_at ? gap : 0;
    track->change_at += gap;
}

static void add_to_outlook(const Latch *latch, const Probe *probe, Track *track, Outlook *outlook)
{
    if (probe->is_inner) {
        if (track->is_known && track->is_even)
            outlook->alike = MIN(outlook->alike, until_change(latch, probe, track, latch->step.lanes));
        return;
    }
    if (probe->kind == PROBE_ADDRESS) {
        if (probed_instruction(latch, probe)->operation->space == SPACE_SHARED)
            return;
        uint64_t step = track->is_even ? track->steps[0][first_lane(latch->step.lanes)] : 0;
        outlook->period =
            MAX(outlook->period, (unsigned)SECTOR_BYTES >> __builtin_ctzll(step | SECTOR_BYTES));
        return;
    }
    if (!track->is_known && (probe->kind == PROBE_COMPARISON || !track->is_even))
        return;
    if (is_erratic(track) && !probe->decides_exit) {
        outlook->has_erratic = true;
        return;
    }
    outlook->is_ready &= track->is_even && !(probe->reads_memory && moves(track));
    if (probe->kind != PROBE_COMPARISON || !track->is_even)
        return;
    uint64_t alike = until_change(latch, probe, track, latch->step.lanes);
    outlook->alike = MIN(outlook->alike, alike);
    if (probe->decides_exit)
        outlook->left = MIN(outlook->left, alike);
    else if (latch->leap->stride == 1)
        note_change(latch, probe, track, outlook);
    outlook->is_curved |= probe->is_curved;
    latch->state->has_known_end |= probe->decides_exit && alike != UINT64_MAX;
}

static Outlook outlook_of(const Latch *latch)
{
    Outlook outlook = {UINT64_MAX, UINT64_MAX, .period = 1, .is_ready = true};
    for (uint32_t at = 0; at < latch->probes->all.count; at++)
        add_to_outlook(latch, &latch->probes->all.items[at], &latch->leap->tracks[at], &outlook);
    const LoopState *state = latch->state;
    if (state->guessed_trips && !(state->has_known_end && latch->counter->scenario == SCENARIO_MOST))
        outlook.alike =
            MIN(outlook.alike, (state->guessed_trips - MIN(state->guessed_trips, state->iteration + 2)) /
                                   latch->leap->stride);
    return outlook;
}

static void move_phis_on(Latch *latch, uint64_t strides)
{
    for (uint32_t at = 0; strides && at < latch->probes->all.count; at++) {
        const Probe *probe = &latch->probes->all.items[at];
        const Track *track = &latch->leap->tracks[at];
        if (probe->kind != PROBE_PHI || !track->is_even || (is_erratic(track) && !probe->decides_exit))
            continue;
        WarpValue *value = pending_phi(latch, probe->id);
        vary_lanes(&latch->step.machine->arena, value);
        EACH_LANE_OF (lane, latch->step.lanes) {
            value->numbers[lane] += strides * track->steps[0][lane];
            value->unknowns[lane] += strides * track->steps[1][lane];
        }
        gather_lanes(value, value->held);
    }
    latch->state->iteration += strides * latch->leap->stride;
}

/* There are fewer stretches where an iteration is costly, so that a nest of such loops stays affordable. */
static uint32_t stretch_of(const Leap *leap, uint64_t alike, uint32_t window)
{
    double stretches = STEPS_FOR_STRETCHES / (fmax(leap->effort, 1) * (WATCHED_ITERATIONS + window));
    return (uint32_t)(alike / (uint32_t)CLAMP(stretches, LEAST_STRETCHES, MOST_STRETCHES)) + window;
}

static void start_window(Latch *latch, Outlook outlook)
{
    Leap *leap = latch->leap;
    uint64_t span = MIN(outlook.alike, FARTHEST / leap->stride);
    bool is_erratic_in_cost = (outlook.is_curved && leap->stride == 1) || leap->has_shifting_lanes ||
                              (outlook.has_erratic && leap->has_varied);
    bool is_steady =
        leap->is_steady && !is_erratic_in_cost && !latch->probes->hides_changes && !outlook.is_curved;
    uint32_t window = is_erratic_in_cost ? MAX(outlook.period, ERRATIC_WINDOW) : outlook.period;
    /* Lanes that move apart come back to the same banks after so many steps. */
    window = leap->has_shifting_lanes ? BANK_COUNT : window;
    if (!is_steady) {
        leap->stretch = MAX(leap->stretch, stretch_of(leap, span, window));
        span = MIN(span, MAX(leap->stretch, 4 * window));
    }
    uint32_t weight = (uint32_t)(span / window);
    if (weight < 2 || (double)(weight - 1) * window * leap->effort < LEAST_SAVED_STEPS)
        return;
    /* An odd weight leaves as many iterations before the window as after it. */
    weight -= !is_steady && weight % 2 == 0;
    uint64_t skipped = (uint64_t)(weight - 1) * window, before = is_steady ? 0 : skipped / 2;
    move_phis_on(latch, before);
    latch->state->weight = weight;
    leap->skipped = skipped - before;
    leap->resume_at = latch->state->iteration + window * leap->stride;
    leap->fetched = counted_warp(latch->step.machine, latch->step.warp)->fetched;
}

/* The skipped iterations would have pushed as much out of L1 as the window did. */
static void end_window(Latch *latch)
{
    Leap *leap = latch->leap;
    CountedWarp *warp = counted_warp(latch->step.machine, latch->step.warp);
    double fetched = (warp->fetched - leap->fetched) * (latch->state->weight - 1);
    warp->fetched += fetched;
    latch->counter->clock += fetched;
    move_phis_on(latch, leap->skipped);
    for (uint32_t at = 0; at < latch->probes->all.count; at++)
        leap->tracks[at].upsets = is_erratic(&leap->tracks[at]) ? MOST_UPSETS : 0;
    latch->state->weight = 0;
    leap->watched = 0;
}

static void watch_iteration(Latch *latch)
{
    Leap *leap = latch->leap;
    CountedWarp *warp = counted_warp(latch->step.machine, latch->step.warp);
    leap->watched = leap->lanes == latch->step.lanes ? leap->watched + 1 : 1;
    leap->lanes = latch->step.lanes;
    double work = warp->work - leap->before.work, units = warp->units - leap->before.units;
    bool has_varied_in_units =
        leap->watched >= WATCHED_ITERATIONS && fabs(units - leap->last_units) > 1e-6 * units;
    for (uint32_t at = 0; at < latch->probes->all.count; at++) {
        const Probe *probe = &latch->probes->all.items[at];
        watch(latch, probe, &leap->tracks[at]);
        leap->has_shifting_lanes |= has_varied_in_units && probe->kind == PROBE_ADDRESS &&
                                    moves_lanes_apart(&leap->tracks[at], leap->lanes);
    }
    leap->is_steady = fabs(work - leap->last_work) <= 1e-6 * work;
    leap->has_varied |= leap->watched >= WATCHED_ITERATIONS && !leap->is_steady;
    leap->last_work = work;
    leap->last_units = units;
    leap->effort = (double)(warp->steps - leap->before.steps);
    leap->before = *warp;
    leap->resume_at = latch->state->iteration + leap->stride;
}

static void start_watching(Leap *leap, const LoopProbes *probes, uint32_t stride)
{
    *leap = (Leap){leap->tracks, .stride = stride};
    for (Track *track = leap->tracks; track < leap->tracks + probes->all.count; track++)
        track->upsets = track->change_at = track->change_gap = 0;
}

static Leap *leap_of(Machine *machine, const CallFrame *frame, LoopId loop, const LoopProbes *probes)
{
    Storage *storage = frame->storage;
    if (!storage->leaps)
        storage->leaps = ARENA_ZEROED(&machine->arena, Leap, frame->routine->function->loops.all.count);
    Leap *leap = &storage->leaps[loop];
    if (!leap->tracks)
        leap->tracks = ARENA_ZEROED(&machine->arena, Track, probes->all.count);
    if (!storage->loops[loop].iteration)
        start_watching(leap, probes, 1);
    return leap;
}

void leap_ahead(Machine *machine, RunningWarp *warp, Path *path, LoopId loop)
{
    Counter *counter = machine->plan.counter;
    const CallFrame *frame = path->frame;
    if (!counter->may_leap || frame->routine->function->loops.all.items[loop].within_irreducible)
        return;
    const LoopProbes *probes = probes_of(counter, frame, loop);
    Latch latch = {step_of_path(machine, warp, path), counter, &frame->storage->loops[loop],
                   leap_of(machine, frame, loop, probes), probes};
    if (latch.state->iteration < latch.leap->resume_at)
        return;
    if (latch.state->weight)
        end_window(&latch);
    else
        watch_iteration(&latch);
    Outlook outlook = latch.leap->watched >= WATCHED_ITERATIONS ? outlook_of(&latch) : (Outlook){0};
    if (outlook.repeat && outlook.left / outlook.repeat >= LEAST_PERIODS)
        start_watching(latch.leap, probes, outlook.repeat);
    else if (outlook.is_ready && outlook.alike != UINT64_MAX)
        start_window(&latch, outlook);
}
