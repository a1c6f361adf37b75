/* Values that must not be used, and what happens when they are. */
#include <inttypes.h>

#include "exec/checks/checks.h"

/* A warp keeps one taint for each site, so the story is that of the first time. */
uint32_t add_taint(Step *step, unsigned lane, Taint taint)
{
    Machine *machine = step->machine;
    taint.thread = thread_of(step, lane);
    taint.iterations = iterations_of(step->path);
    taint.condition = taint.condition ? taint.condition : condition_in(step, lane);
    taint.is_doubtful |= forking_of(step->path).is_in_forked_loop;
    uint64_t key = mix((uint64_t)taint.site << 32 | step->warp->first_thread,
                       taint.kind << 2 | taint.is_doubtful << 1 | (taint.condition == ALWAYS));
    uint32_t *id = id_map_at(&machine->taint_ids, &machine->arena, key);
    if (*id == NONE) {
        *id = machine->taints.count;
        VECTOR_PUSH(&machine->arena, machine->taints, taint);
    }
    return *id;
}

uint32_t weaken_taint(Machine *machine, uint32_t taint)
{
    Taint weaker = machine->taints.items[taint];
    if (weaker.is_doubtful)
        return taint;
    uint32_t *id = id_map_at(&machine->taint_ids, &machine->arena, taint);
    if (*id == NONE) {
        weaker.is_doubtful = true;
        *id = machine->taints.count;
        VECTOR_PUSH(&machine->arena, machine->taints, weaker);
    }
    return *id;
}

/* A loop that polls ends in every schedule, and what follows it is the same. */
static bool schedule_matters(const Step *step, TaintUse use)
{
    Routine *routine = step->path->frame->routine;
    if (use != USE_IN_BRANCH)
        return use == USE_IN_SYNC;
    if (!ends_block(step->operation))
        return routine->behaviours[step->site - routine->first_site] & (BEHAVIOUR_SHARES | BEHAVIOUR_SYNCS);
    const Function *function = routine->function;
    LoopId loop = function->loops.innermost[step->path->block];
    bool is_spin = loop != NO_LOOP &&
                   function->blocks.items[step->path->block].end -
                           function->blocks.items[function->loops.all.items[loop].header].begin <
                       16 &&
                   routine->loop_behaviours[loop] & BEHAVIOUR_POLLS;
    return !is_spin && region_behaviour(routine, step->path->block) & (BEHAVIOUR_SHARES | BEHAVIOUR_SYNCS);
}

static Fault fault_of_taint(Step *step, const Taint *taint, unsigned lane)
{
    Machine *machine = step->machine;
    Fault fault = {FAULT_UNWRITTEN,
                   {taint->site, taint->thread, taint->iterations, TOUCH_READS},
                   party_of(step, lane, 0),
                   taint->location,
                   taint->size,
                   .condition = both(&machine->unknowns, taint->condition, condition_in(step, lane))};
    if (taint->kind == TAINT_ABSENT_LANE) {
        fault.kind = FAULT_WARP_MASK;
        fault.detail = arena_format(
            machine->plan.checks->arena,
            "reads lane %" PRId64 ", which takes no part in it, and the value is used", taint->number);
        fault.remedy = "make every lane that is read run the shuffle, or leave out what the others return";
    } else if (taint->kind == TAINT_WRAPPED) {
        fault.kind = FAULT_WRAPPED;
        fault.detail = arena_format(machine->plan.checks->arena,
                                    "computes %" PRId64 " in 32 bits, which wraps to %" PRId64, taint->number,
                                    (int64_t)extended((uint64_t)taint->number, 32, taint->is_signed));
    }
    return fault;
}

void use_tainted(Step *step, const WarpValue *value, LaneMask lanes, TaintUse use)
{
    Machine *machine = step->machine;
    const Taint *taint = &machine->taints.items[value->taint];
    lanes &= value->tainted;
    if (!lanes || !machine->plan.checks)
        return;
    if (taint->kind == TAINT_SCHEDULE) {
        if (schedule_matters(step, use))
            add_doubt(
                machine, step->site, ALWAYS,
                "it depends on the order in which the threads' atomics run, and only one order was tried");
    } else if (taint->kind == TAINT_WRAPPED) {
        if (use == USE_AS_ADDRESS)
            report_fault(machine, fault_of_taint(step, taint, first_lane(lanes)));
    } else if (taint->is_doubtful) {
        add_doubt(machine, taint->site, taint->condition, "%s",
                  taint->kind == TAINT_UNWRITTEN ? "it may read shared memory that nothing wrote"
                                                 : "it may read a lane that takes no part in the shuffle");
    } else {
        unsigned own = taint->thread - step->warp->first_thread;
        report_fault(
            machine,
            fault_of_taint(step, taint, own < WARP_SIZE && has_lane(lanes, own) ? own : first_lane(lanes)));
    }
}
