/* Makes one finding of all the faults that one change would mend. */
#include "exec/verify/trial.h"

static Rule rule_of(const Fault *fault)
{
    static const Rule rules[] = {
        [FAULT_RACE] = RULE_SHARED_RACE,
        [FAULT_ASYNC] = RULE_ASYNC_HAZARD,
        [FAULT_UNFENCED] = RULE_ASYNC_HAZARD,
        [FAULT_BOUNDS] = RULE_OUT_OF_BOUNDS,
        [FAULT_MISALIGNED] = RULE_MISALIGNED_ACCESS,
        [FAULT_UNDERALIGNED] = RULE_MISALIGNED_ACCESS,
        [FAULT_ODD_SIZE] = RULE_MISALIGNED_ACCESS,
        [FAULT_UNWRITTEN] = RULE_UNINITIALIZED_SHARED,
        [FAULT_WARP_MASK] = RULE_WARP_MASK,
        [FAULT_DEADLOCK] = RULE_DEADLOCK,
        [FAULT_WRAPPED] = RULE_INDEX_OVERFLOW,
        [FAULT_ABANDONED] = RULE_ASYNC_HAZARD,
        [FAULT_OUTLIVED] = RULE_SHARED_RACE,
    };
    return fault->kind == FAULT_RACE && fault->location.space == SPACE_GLOBAL ? RULE_GLOBAL_RACE
                                                                              : rules[fault->kind];
}

uint32_t iteration_at(uint64_t iterations, uint32_t depth)
{
    return iterations >> depth * ITERATION_BITS & low_bits(ITERATION_BITS);
}

uint32_t named_loop_count(const KernelCode *program, Site site)
{
    return MIN(loop_depth(routine_at(program, site)->function, instruction_at(program, site)->block),
               NAMED_LOOPS);
}

/* The innermost loop around both; NO_LOOP if they are in different routines. */
static LoopId common_loop(const KernelCode *program, Site a, Site b)
{
    const Loops *loops = &routine_at(program, a)->function->loops;
    if (routine_at(program, a) != routine_at(program, b))
        return NO_LOOP;
    LoopId loop = loops->innermost[instruction_at(program, a)->block];
    while (!loop_contains(loops, loop, instruction_at(program, b)->block))
        loop = loops->all.items[loop].parent;
    return loop;
}

static uint64_t position_of(const KernelCode *program, Site site)
{
    const Routine *routine = routine_at(program, site);
    return (uint64_t)(routine->first_site + routine->order.positions[instruction_at(program, site)->block])
               << 32 |
           site;
}

/* The order in which the threads happened to run says nothing of the order that the author meant. */
static bool precedes(const KernelCode *program, Party a, Party b)
{
    const Loops *loops = &routine_at(program, a.site)->function->loops;
    uint32_t depth = MIN(loops->all.items[common_loop(program, a.site, b.site)].depth, NAMED_LOOPS);
    for (uint32_t at = 0; at < depth; at++)
        if (iteration_at(a.iterations, at) != iteration_at(b.iterations, at))
            return iteration_at(a.iterations, at) < iteration_at(b.iterations, at);
    return position_of(program, a.site) < position_of(program, b.site);
}

static Bug bug_of(const KernelCode *program, Fault fault)
{
    if (is_conflict(&fault) && !(fault.other.touch & TOUCH_ASYNC) && fault.kind != FAULT_UNFENCED &&
        precedes(program, fault.party, fault.other)) {
        Fault swapped = fault;
        swapped.party = fault.other;
        swapped.other = fault.party;
        memcpy(swapped.block_ids[0], fault.block_ids[1], sizeof fault.block_ids[1]);
        memcpy(swapped.block_ids[1], fault.block_ids[0], sizeof fault.block_ids[0]);
        swapped.histories[0] = fault.histories[1];
        swapped.histories[1] = fault.histories[0];
        fault = swapped;
    }
    return (Bug){fault, rule_of(&fault), 1, .gap_begin = fault.other.site, .gap_end = fault.party.site};
}

/* Without source lines, the copies that unrolling makes are known by their mnemonic. */
static bool are_copies(const KernelCode *program, Site a, Site b)
{
    if (a == b || a == NONE || b == NONE)
        return a == b;
    const SourceLocation *first = location_own(source_at(program, a)),
                         *second = location_own(source_at(program, b));
    if (first && second)
        return first->line == second->line && g_strcmp0(first->file, second->file) == 0;
    const Operation *one = instruction_at(program, a)->operation,
                    *other = instruction_at(program, b)->operation;
    return one->opcode == other->opcode && one->space == other->space;
}

/* Narrows the bug's gap to the part that it shares with the other's. A gap that ends before it begins runs
   round the end of a loop. */
static bool share_gap(const KernelCode *program, Bug *bug, const Bug *other)
{
    if (bug->gap_begin == bug->gap_end || other->gap_begin == other->gap_end)
        return false;
    bool wraps = position_of(program, bug->gap_end) < position_of(program, bug->gap_begin);
    if (wraps != (position_of(program, other->gap_end) < position_of(program, other->gap_begin)))
        return false;
    Site begin = position_of(program, bug->gap_begin) > position_of(program, other->gap_begin)
                     ? bug->gap_begin
                     : other->gap_begin;
    Site end = position_of(program, bug->gap_end) < position_of(program, other->gap_end) ? bug->gap_end
                                                                                         : other->gap_end;
    if (wraps ? common_loop(program, bug->gap_begin, bug->gap_end) !=
                    common_loop(program, other->gap_begin, other->gap_end)
              : position_of(program, begin) >= position_of(program, end))
        return false;
    bug->gap_begin = begin;
    bug->gap_end = end;
    return true;
}

bool exceeds_launch(const KernelCode *program, const Fault *fault)
{
    const MemoryObject *object = &program->objects.items[fault->location.object];
    return fault->kind == FAULT_BOUNDS && object->is_dynamic && object->space == SPACE_SHARED &&
           (int64_t)fault->location.address.number >= (int64_t)object->base;
}

static bool repeats(const KernelCode *program, const Fault *a, const Fault *b)
{
    if (exceeds_launch(program, a) && exceeds_launch(program, b))
        return true;
    if (a->location.object != b->location.object)
        return false;
    if (a->kind == FAULT_UNDERALIGNED || a->kind == FAULT_BOUNDS || a->kind == FAULT_MISALIGNED)
        return a->kind == FAULT_UNDERALIGNED || are_copies(program, a->party.site, b->party.site);
    if (!is_conflict(a))
        return are_copies(program, a->party.site, b->party.site);
    /* One wait or one fence serves every access that needs it. */
    if (a->kind != FAULT_RACE && a->other.touch & b->other.touch & TOUCH_ASYNC)
        return are_copies(program, a->other.site, b->other.site);
    return (are_copies(program, a->party.site, b->party.site) &&
            are_copies(program, a->other.site, b->other.site)) ||
           (are_copies(program, a->party.site, b->other.site) &&
            are_copies(program, a->other.site, b->party.site));
}

static void absorb(Arena *arena, Bug *bug, const Bug *other)
{
    bool is_listed = other->fault.location.object == bug->fault.location.object;
    VECTOR_EACH (object, bug->other_objects)
        is_listed |= *object == other->fault.location.object;
    if (!is_listed && other->fault.location.object)
        VECTOR_PUSH(arena, bug->other_objects, other->fault.location.object);
    /* A story in which the threads are of different warps shows that __syncwarp() is not enough. */
    if (bug->fault.is_within_warp && !other->fault.is_within_warp &&
        other->fault.location.object == bug->fault.location.object &&
        !bug->fault.guess == !other->fault.guess)
        bug->fault = other->fault;
    bug->fault.is_within_warp &= other->fault.is_within_warp;
    bug->copies++;
}

/* A read that races with the write that was meant for it, or that comes after one that was refused, finds
   nothing. */
static bool follows_from_another(const Trial *trial, const Fault *fault)
{
    VECTOR_EACH (other, trial->checks.faults) {
        bool is_refused_write = (other->kind == FAULT_BOUNDS || other->kind == FAULT_MISALIGNED) &&
                                other->party.touch & TOUCH_WRITES;
        if (other->location.object == fault->location.object && (!other->guess || fault->guess) &&
            (is_refused_write || (is_conflict(other) && (other->party.site == fault->party.site ||
                                                         other->other.site == fault->party.site))))
            return true;
    }
    return false;
}

/* `homes` gives the bug of each earlier fault, since a later copy may repeat any of them. */
static uint32_t find_home(const Trial *trial, Bugs bugs, Bugs singles, const uint32_t *homes,
                          const Bug *single)
{
    for (uint32_t at = 0; at < bugs.count; at++)
        if (bugs.items[at].fault.kind == single->fault.kind && bugs.items[at].rule == single->rule &&
            is_conflict(&single->fault) && share_gap(trial->program, &bugs.items[at], single))
            return at;
    for (uint32_t at = 0; at < singles.count; at++)
        if (singles.items[at].fault.kind == single->fault.kind &&
            repeats(trial->program, &singles.items[at].fault, &single->fault))
            return homes[at];
    return NONE;
}

static int compare_bugs(const void *left, const void *right)
{
    const Bug *a = left, *b = right;
    if (a->fault.party.site != b->fault.party.site)
        return COMPARE(a->fault.party.site, b->fault.party.site);
    return a->rule != b->rule ? COMPARE(a->rule, b->rule) : COMPARE(a->fault.other.site, b->fault.other.site);
}

/* The definite faults go first, so that each bug's story is one of theirs if it can be. */
Bugs merge_faults(const Trial *trial)
{
    Arena *arena = trial->program->arena;
    Bugs bugs = {0}, singles = {0};
    uint32_t *homes = ARENA_ARRAY(arena, uint32_t, trial->checks.faults.count + 1);
    for (unsigned is_guessed = 0; is_guessed < 2; is_guessed++)
        VECTOR_EACH (fault, trial->checks.faults) {
            if ((fault->guess != NULL) != is_guessed ||
                (fault->kind == FAULT_UNWRITTEN && follows_from_another(trial, fault)))
                continue;
            Bug single = bug_of(trial->program, *fault);
            uint32_t home = find_home(trial, bugs, singles, homes, &single);
            homes[singles.count] = home == NONE ? bugs.count : home;
            VECTOR_PUSH(arena, singles, single);
            if (home == NONE)
                VECTOR_PUSH(arena, bugs, single);
            else
                absorb(arena, &bugs.items[home], &single);
        }
    VECTOR_SORT(bugs, compare_bugs);
    return bugs;
}
