/* Says why no path can go on. Most threads then wait only because another does, so one cause is picked. */
#include <inttypes.h>

#include "exec/checks/checks.h"
#include "exec/tensor/tensor.h"

/* How likely a wait is to be the cause, from least to most. */
typedef enum {
    WAITS_FOR_CLUSTER,
    WAITS_AT_FULL_BARRIER,
    WAITS_FOR_IDLE_PHASE,
    WAITS_AT_COUNTED_BARRIER,
    WAITS_FOR_BEGUN_PHASE,
    WAITS_FOR_WARP,
    WAITS_FOR_MASK,
    WAITS_FOR_BYTES,
} Wait;

static const Mbarrier *awaited_mbarrier(const Machine *machine, const Path *path)
{
    return path->awaited == NONE ? NULL : machine->mbarriers.items[path->awaited];
}

static Wait classify_wait(const Step *step)
{
    const Path *path = step->path;
    const Mbarrier *mbarrier;
    switch (path->state) {
    case PATH_WAITS_FOR_LANES:
        return step->operation->effect == EFFECT_BARRIER ? WAITS_FOR_WARP : WAITS_FOR_MASK;
    case PATH_WAITS_FOR_WARPGROUP:
        return WAITS_FOR_IDLE_PHASE;
    case PATH_WAITS_AT_BARRIER:
        return step->warp->block->barriers[path->awaited].expected ? WAITS_AT_COUNTED_BARRIER
                                                                   : WAITS_AT_FULL_BARRIER;
    case PATH_WAITS_FOR_PHASE:
        mbarrier = awaited_mbarrier(step->machine, path);
        if (!mbarrier || mbarrier->expected_bytes != mbarrier->arrived_bytes)
            return WAITS_FOR_BYTES;
        return mbarrier->pending != mbarrier->expected ? WAITS_FOR_BEGUN_PHASE : WAITS_FOR_IDLE_PHASE;
    default:
        return WAITS_FOR_CLUSTER;
    }
}

/* A path among those warps that waits for something else, and has some of those lanes. */
static Party find_absentee(const Step *step, RunningWarp *warps, uint32_t count, LaneMask lanes)
{
    for (RunningWarp *warp = warps; warp < warps + count; warp++)
        VECTOR_EACH (path, warp->paths) {
            Step other = step_of_path(step->machine, warp, *path);
            bool is_same_wait = (*path)->state == step->path->state &&
                                (*path)->awaited == step->path->awaited &&
                                ((*path)->state != PATH_WAITS_FOR_LANES || other.site == step->site);
            if (!is_same_wait && (*path)->lanes & lanes)
                return party_of(&other, first_lane((*path)->lanes & lanes), 0);
        }
    return NO_PARTY;
}

static void describe_lanes(const Step *step, Fault *fault)
{
    Arena *arena = step->machine->plan.checks->arena;
    bool has_mask = step->operation->effect != EFFECT_BARRIER && !has_modifier(step->operation, MOD_ALIGNED);
    fault->other = find_absentee(step, step->warp, 1, step->path->awaited);
    fault->kind = has_mask ? FAULT_WARP_MASK : FAULT_DEADLOCK;
    fault->detail = has_mask ? arena_format(arena, "has the mask 0x%08x, but some of those lanes never come",
                                            step->path->awaited)
                             : "waits for the rest of its warp, which never comes";
    fault->remedy = has_mask ? "name only the lanes that come, or move the instruction out of the branch"
                             : "move the instruction out of the branch";
}

static void describe_barrier(const Step *step, Fault *fault)
{
    const ThreadBlock *block = step->warp->block;
    const Barrier *barrier = &block->barriers[step->path->awaited];
    fault->detail =
        arena_format(step->machine->plan.checks->arena,
                     "waits at barrier %u for %u threads, of which only %u come", step->path->awaited,
                     barrier->expected ? barrier->expected : block->live_warps * WARP_SIZE, barrier->arrived);
    fault->remedy = "make every thread that is counted reach the barrier";
}

static bool has_guessed_box(const Machine *machine)
{
    VECTOR_EACH (box, machine->plan.boxes->all)
        if (box->size.is_guessed)
            return true;
    return false;
}

static void describe_phase(const Step *step, Fault *fault)
{
    Arena *arena = step->machine->plan.checks->arena;
    const Mbarrier *mbarrier = awaited_mbarrier(step->machine, step->path);
    if (!mbarrier) {
        fault->detail = "uses an mbarrier that nothing initialises";
        fault->remedy = "initialise it first, with a barrier between";
        return;
    }
    uint32_t phase = mbarrier->phase - mbarrier->first_phase;
    fault->location = mbarrier->location;
    if (mbarrier->expected_bytes != mbarrier->arrived_bytes) {
        fault->detail = arena_format(
            arena, "waits for phase %u of an mbarrier that expects %" PRId64 " bytes and gets %" PRId64,
            phase, mbarrier->expected_bytes, mbarrier->arrived_bytes);
        fault->guess = has_guessed_box(step->machine) ? GUESSED_BOX : NULL;
        fault->remedy = "expect as many bytes as the copies of one phase move";
        fault->other = (Party){mbarrier->last_bytes_site != NONE ? mbarrier->last_bytes_site
                                                                 : mbarrier->last_arrival_site,
                               .thread = NONE};
        return;
    }
    fault->detail = arena_format(
        arena, "waits for phase %u of an mbarrier, which gets %" PRId64 " of its %" PRId64 " arrivals", phase,
        mbarrier->expected - mbarrier->pending, mbarrier->expected);
    fault->remedy =
        "make as many threads arrive as mbarrier.init counts, and check the parity that is waited for";
    fault->other = fault->other.site == NONE ? (Party){mbarrier->init_site, .thread = NONE} : fault->other;
}

static void describe_warpgroup(Fault *fault)
{
    fault->detail = "waits for a wgmma that another warp of its warpgroup never runs";
    fault->remedy = "make all four warps run each wgmma instruction";
}

void report_stall(Machine *machine)
{
    Step cause = {0};
    VECTOR_EACH (block, machine->blocks)
        VECTOR_EACH (warp, block->warps)
            VECTOR_EACH (path, warp->paths) {
                Step step = step_of_path(machine, warp, *path);
                if (!cause.path || classify_wait(&step) > classify_wait(&cause))
                    cause = step;
            }
    if (!cause.path)
        return;
    unsigned lane = first_lane(cause.lanes);
    ThreadBlock *block = cause.warp->block;
    Fault fault = {FAULT_DEADLOCK,
                   party_of(&cause, lane, 0),
                   find_absentee(&cause, block->warps.items, block->warps.count, ALL_LANES),
                   .condition = condition_in(&cause, lane),
                   .detail = "waits at the cluster's barrier, which some threads never reach",
                   .remedy = "make every thread of the cluster arrive"};
    if (cause.path->state == PATH_WAITS_FOR_LANES)
        describe_lanes(&cause, &fault);
    else if (cause.path->state == PATH_WAITS_AT_BARRIER)
        describe_barrier(&cause, &fault);
    else if (cause.path->state == PATH_WAITS_FOR_PHASE)
        describe_phase(&cause, &fault);
    else if (cause.path->state == PATH_WAITS_FOR_WARPGROUP)
        describe_warpgroup(&fault);
    report_fault(machine, fault);
    add_doubt(machine, cause.site, ALWAYS, "the threads wait for ever, so what follows was not run");
}
