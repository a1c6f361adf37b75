/* Collectives, barriers, groups of copies and mbarriers, as the PTX ISA describes them for sm_70 and later.
 */
#include "model/block/state.h"

static void resume(BlockThread *thread)
{
    thread->state = THREAD_READY;
    thread->step++;
}

static LaneMask live_lanes(const BlockThread *warp)
{
    LaneMask lanes = 0;
    for (uint32_t lane = 0; lane < WARP_SIZE; lane++)
        lanes |= (LaneMask)(warp[lane].state != THREAD_EXITED) << lane;
    return lanes;
}

/* It is the last operand. */
static LaneMask member_mask(const BlockThread *thread)
{
    const Step *step = step_of(thread);
    uint32_t count = 0;
    while (step->written_count + count < MOST_ARGUMENTS && step->arguments[step->written_count + count].kind)
        count++;
    return source_value(thread, count - 1);
}

static void exchange_values(ModelBlock *block, BlockThread *warp, LaneMask lanes)
{
    Event *event = &block->event;
    event->executing = lanes;
    event->misled = 0;
    LANE_EACH (lane, lanes)
        event->first_operands[lane] = source_value(&warp[lane], 0);
    LANE_EACH (lane, lanes)
        machine_execute_lane(warp[lane].registers, step_of(&warp[lane]), event, lane);
    LANE_EACH (lane, event->misled) {
        set_result(&warp[lane], 0, scramble(block->run->garbage, lane));
        note_offence(block, (Offence){OFFENCE_ABSENT_LANE, step_of(&warp[lane])->line, .is_harmless = true});
    }
}

static void synchronise_warp(BlockThread *warp, LaneMask lanes)
{
    Clock clock = {0};
    LANE_EACH (lane, lanes)
        release_to(&clock, &warp[lane]);
    LANE_EACH (lane, lanes)
        join_clock(&warp[lane].clock, &clock);
}

/* The lanes need the same operation and the same mask, but not the same step. */
static void meet_if_all_came(ModelBlock *block, BlockThread *thread)
{
    BlockThread *warp = thread - thread->lane;
    StepKind operation = step_of(thread)->operation;
    LaneMask mask = member_mask(thread), lanes = (mask & live_lanes(warp)) | 1U << thread->lane;
    LANE_EACH (lane, lanes)
        if (warp[lane].state != THREAD_AT_COLLECTIVE || step_of(&warp[lane])->operation != operation ||
            member_mask(&warp[lane]) != mask)
            return;
    if (operation == DO_SYNC_WARP)
        synchronise_warp(warp, lanes);
    else
        exchange_values(block, warp, lanes);
    LANE_EACH (lane, lanes)
        resume(&warp[lane]);
}

void perform_collective(ModelBlock *block, BlockThread *thread)
{
    if (!(member_mask(thread) >> thread->lane & 1)) {
        note_offence(block, (Offence){OFFENCE_MASK, .line = step_of(thread)->line});
        resume(thread);
        return;
    }
    thread->state = THREAD_AT_COLLECTIVE;
    meet_if_all_came(block, thread);
}

static ModelBarrier *barrier_of(ModelBlock *block, const BlockThread *thread)
{
    return &block->barriers[source_value(thread, 0) % BARRIER_COUNT];
}

static uint32_t count_live_warps(const ModelBlock *block)
{
    uint32_t count = 0;
    for (uint32_t first = 0; first < block->thread_count; first += WARP_SIZE)
        count += live_lanes(&block->threads[first]) != 0;
    return count;
}

/* A barrier with no count waits for each thread to come or to exit, and so follows those that have exited. */
static void complete_barrier_if_due(ModelBlock *block, ModelBarrier *barrier)
{
    uint32_t arrived = barrier->arrivals.count * WARP_SIZE;
    if (!arrived || arrived < (barrier->expected ? barrier->expected : count_live_warps(block) * WARP_SIZE))
        return;
    BlockThread *end = block->threads + block->thread_count;
    for (BlockThread *thread = block->threads; thread < end && !barrier->expected; thread++)
        if (thread->state == THREAD_EXITED)
            join_clock(&barrier->clock, &thread->clock);
    for (BlockThread *thread = block->threads; thread < end; thread++) {
        if (thread->state != THREAD_IN_BARRIER || barrier_of(block, thread) != barrier)
            continue;
        join_clock(&thread->clock, &barrier->clock);
        set_result(thread, 0, barrier->votes);
        resume(thread);
    }
    *barrier = (ModelBarrier){.last_round = barrier->arrivals};
}

/* Arrivals must agree on the count, and the lanes of a warp on an aligned instruction. An arrival that need
   not follow those of the last round could have taken the place of one of them. */
static bool is_proper_arrival(const ModelBlock *block, const ModelBarrier *barrier, const BlockThread *first,
                              uint32_t expected, const Clock *clock)
{
    const BlockThread *warp = first - first->lane;
    uint32_t all = (block->thread_count + WARP_SIZE - 1) / WARP_SIZE * WARP_SIZE;
    bool is_proper = expected % WARP_SIZE == 0 &&
                     (!barrier->arrivals.count ||
                      (expected ? expected : all) == (barrier->expected ? barrier->expected : all));
    LANE_EACH (lane, live_lanes(warp))
        is_proper &= step_of(&warp[lane]) == step_of(first) ||
                     step_of(&warp[lane])->operation == DO_SYNC_UNALIGNED ||
                     step_of(first)->operation == DO_SYNC_UNALIGNED;
    VECTOR_EACH (earlier, barrier->last_round)
        is_proper &= clock->times[earlier->thread] >= earlier->time;
    return is_proper;
}

/* A warp arrives as 32 threads, once each of its lanes has come or has exited. */
static void arrive_if_all_came(ModelBlock *block, BlockThread *warp)
{
    LaneMask lanes = live_lanes(warp);
    BlockThread *first = &warp[lanes ? __builtin_ctz(lanes) : 0];
    LANE_EACH (lane, lanes | 1U << first->lane)
        if (warp[lane].state != THREAD_AT_BARRIER ||
            barrier_of(block, &warp[lane]) != barrier_of(block, first))
            return;
    ModelBarrier *barrier = barrier_of(block, first);
    uint32_t expected = step_of(first)->operation >= DO_SYNC_SOME ? source_value(first, 1) : 0;
    Arrival arrival = {first->id, first->clock.times[first->id]};
    Clock clock = {0};
    for (uint32_t lane = 0; lane < WARP_SIZE; lane++)
        release_to(&clock, &warp[lane]);
    if (!is_proper_arrival(block, barrier, first, expected, &clock))
        note_offence(block, (Offence){OFFENCE_BARRIER, .line = step_of(first)->line});
    barrier->expected = barrier->arrivals.count ? barrier->expected : expected;
    join_clock(&barrier->clock, &clock);
    VECTOR_PUSH(block->arena, barrier->arrivals, arrival);
    LANE_EACH (lane, lanes) {
        StepKind operation = step_of(&warp[lane])->operation;
        barrier->votes += operation == DO_SYNC_AND_COUNT && source_value(&warp[lane], 1);
        warp[lane].state = THREAD_IN_BARRIER;
        if (operation == DO_ARRIVE)
            resume(&warp[lane]);
    }
    complete_barrier_if_due(block, barrier);
}

void perform_exit(ModelBlock *block, BlockThread *thread)
{
    BlockThread *warp = thread - thread->lane;
    thread->state = THREAD_EXITED;
    for (uint32_t lane = 0; lane < WARP_SIZE; lane++)
        if (warp[lane].state == THREAD_AT_COLLECTIVE)
            meet_if_all_came(block, &warp[lane]);
    arrive_if_all_came(block, warp);
    for (uint32_t number = 0; number < BARRIER_COUNT; number++)
        complete_barrier_if_due(block, &block->barriers[number]);
}

void note_poll(BlockThread *thread, bool has_succeeded)
{
    if (!has_succeeded && thread->failed_poll == step_of(thread))
        thread->state = THREAD_SPINNING;
    thread->failed_poll = has_succeeded ? NULL : step_of(thread);
}

void wake_spinning_threads(ModelBlock *block)
{
    for (BlockThread *thread = block->threads; thread < block->threads + block->thread_count; thread++)
        thread->state = thread->state == THREAD_SPINNING ? THREAD_READY : thread->state;
}

static void count_arrival(ModelBlock *block, Signal *mbarrier, const Clock *clock)
{
    join_clock(&mbarrier->gathered, clock);
    if (--mbarrier->pending)
        return;
    mbarrier->pending = mbarrier->expected;
    mbarrier->phase++;
    mbarrier->released = mbarrier->gathered;
    wake_spinning_threads(block);
}

bool make_late_arrival(ModelBlock *block)
{
    if (block->late_arrivals_made == block->late_arrivals.count)
        return false;
    const LateArrival *arrival = &block->late_arrivals.items[block->late_arrivals_made++];
    count_arrival(block, arrival->mbarrier, &arrival->clock);
    return true;
}

static void arrive_at_mbarrier(ModelBlock *block, BlockThread *thread, Signal *mbarrier)
{
    LateArrival arrival = {.mbarrier = mbarrier};
    release_to(&arrival.clock, thread);
    if (step_of(thread)->operation == DO_MBARRIER_ARRIVE) {
        count_arrival(block, mbarrier, &arrival.clock);
        return;
    }
    arrival.clock.times[MOST_THREADS + thread->id] = thread->copies;
    VECTOR_PUSH(block->arena, block->late_arrivals, arrival);
}

static void use_mbarrier(ModelBlock *block, BlockThread *thread, StepKind operation)
{
    Signal *mbarrier =
        touch_mbarrier(block, thread, operation == DO_MBARRIER_INIT ? ACCESS_WRITE : ACCESS_ATOMIC_READ);
    g_assert_nonnull(mbarrier);
    if (operation == DO_MBARRIER_INIT) {
        *mbarrier = (Signal){source_value(thread, 2), .pending = source_value(thread, 2)};
        wake_spinning_threads(block);
    } else if (operation == DO_MBARRIER_TEST) {
        bool is_over = mbarrier->expected && mbarrier->phase % 2 != source_value(thread, 2) % 2;
        if (is_over)
            join_clock(&thread->clock, &mbarrier->released);
        set_result(thread, 0, is_over);
        note_poll(thread, is_over);
    } else if (mbarrier->expected) {
        arrive_at_mbarrier(block, thread, mbarrier);
    }
}

static void wait_for_copies(BlockThread *thread, uint32_t pending_groups)
{
    uint32_t *done = &thread->clock.times[MOST_THREADS + thread->id];
    if (thread->groups.count > pending_groups)
        *done = MAX(*done, thread->groups.items[thread->groups.count - 1 - pending_groups]);
}

void perform_synchronisation(ModelBlock *block, BlockThread *thread)
{
    StepKind operation = step_of(thread)->operation;
    if (operation == DO_SYNC_WARP) {
        perform_collective(block, thread);
        return;
    }
    if (operation >= DO_SYNC && operation <= DO_ARRIVE) {
        thread->state = THREAD_AT_BARRIER;
        arrive_if_all_came(block, thread - thread->lane);
        return;
    }
    if (operation == DO_COMMIT_COPIES || operation == DO_WAIT_FOR_COPIES)
        VECTOR_PUSH(block->arena, thread->groups, thread->copies);
    if (operation == DO_WAIT_FOR_GROUPS || operation == DO_WAIT_FOR_COPIES)
        wait_for_copies(thread, source_value(thread, 0));
    if (operation >= DO_MBARRIER_INIT)
        use_mbarrier(block, thread, operation);
    thread->step++;
}
