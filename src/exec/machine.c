/* Sets up the blocks of a run, and takes turns among their warps. */
#include <stdarg.h>

#include "exec/checks/checks.h"

enum {
    /* A warp's turn ends after this many steps, so that the warps stay near each other. */
    TURN_STEPS = 20000,
    MOST_BYTES = 768 << 20,
    /* For mbarriers and for the queues that few threads use. */
    SPARE_AGENTS = 2048,
    /* Rounds in which waits time out or polls go round with nothing changing, before the run is stuck. */
    MOST_IDLE_ROUNDS = 40,
};

uint32_t threads_in_whole_warps(BlockShape block)
{
    return (uint32_t)(block_threads(block) + WARP_SIZE - 1) / WARP_SIZE * WARP_SIZE;
}

void split_index(uint32_t index, BlockShape shape, uint32_t parts[3])
{
    parts[0] = index % shape.x;
    parts[1] = index / shape.x % shape.y;
    parts[2] = index / shape.x / shape.y;
}

static void number_threads(Machine *machine, RunningWarp *warp)
{
    BlockShape shape = machine->plan.launch.block;
    for (unsigned axis = 0; axis < 3; axis++) {
        set_uniform(&warp->thread_ids[axis], known_scalar(0), 0);
        vary_numbers(&machine->arena, &warp->thread_ids[axis]);
    }
    EACH_LANE (lane) {
        uint32_t index = warp->index * WARP_SIZE + lane, parts[3];
        split_index(index, shape, parts);
        warp->live |= index < block_threads(shape) ? lane_bit(lane) : 0;
        for (unsigned axis = 0; axis < 3; axis++)
            warp->thread_ids[axis].numbers[lane] = parts[axis];
    }
    for (unsigned axis = 0; axis < 3; axis++)
        gather_lanes(&warp->thread_ids[axis], warp->live);
}

static void start_block(Machine *machine, uint32_t rank)
{
    const Launch *launch = &machine->plan.launch;
    ThreadBlock *block = &machine->blocks.items[rank];
    uint32_t warps = machine->thread_count / WARP_SIZE / machine->blocks.count;
    const uint32_t cluster[3] = {launch->cluster.x, launch->cluster.y, launch->cluster.z};
    *block = (ThreadBlock){rank, .warps = {ARENA_ZEROED(&machine->arena, RunningWarp, warps), warps},
                           .live_warps = warps};
    split_index(rank, launch->cluster, block->id_in_cluster);
    for (unsigned axis = 0; axis < 3; axis++)
        block->id[axis] = machine->plan.cluster_id[axis] * cluster[axis] + block->id_in_cluster[axis];
    machine->memory.shared[rank] =
        ARENA_ZEROED(&machine->arena, Line, machine->memory.shared_end / LINE_BYTES);
    for (uint32_t index = 0; index < warps; index++) {
        RunningWarp *warp = &block->warps.items[index];
        *warp = (RunningWarp){block, index, (rank * warps + index) * WARP_SIZE, .time = 1};
        number_threads(machine, warp);
        /* The first warp then ends the run. */
        if (warp->first_thread && arena_size(&machine->arena) > MOST_BYTES)
            continue;
        add_path(machine, warp, &(Path){enter_kernel(machine, warp), .block = ENTRY_BLOCK}, warp->live);
    }
}

static uint64_t end_of_shared(const Machine *machine)
{
    uint64_t end = 0;
    VECTOR_EACH (id, machine->program->shared_objects)
        end = MAX(end, object_end(machine, &machine->program->objects.items[*id]));
    return (MIN(end, FIRST_SHARED_ADDRESS + MOST_SHARED_BYTES) + LINE_BYTES - 1) / LINE_BYTES * LINE_BYTES;
}

void start_machine(Machine *machine, KernelCode *program, const RunPlan *plan)
{
    *machine = (Machine){*plan->room, program, .plan = *plan, .epoch = 1};
    Arena *arena = &machine->arena;
    uint32_t blocks = block_threads(plan->launch.cluster);
    machine->thread_count = blocks * threads_in_whole_warps(plan->launch.block);
    machine->agent_count = machine->thread_count << program_has(program, BEHAVIOUR_ASYNC_PROXY);
    machine->clocks =
        (ClockPool){arena, machine->agent_count + 2 * machine->thread_count + SPARE_AGENTS, NULL};
    unknowns_start(&machine->unknowns, arena);
    machine->memory = (MachineMemory){
        arena, &machine->unknowns, ARENA_ARRAY(arena, Line *, blocks), .shared_end = end_of_shared(machine),
        .last_blurred_stores = ARENA_ZEROED(arena, uint32_t, program->objects.count)};
    vary_lanes(arena, &machine->result);
    start_taints(machine);
    machine->blocks.items = ARENA_ARRAY(arena, ThreadBlock, blocks);
    machine->blocks.count = blocks;
    for (uint32_t rank = 0; rank < blocks; rank++)
        start_block(machine, rank);
    if (plan->checks)
        checks_start(plan->checks, machine);
}

void machine_free(Machine *machine)
{
    arena_reset(&machine->arena);
    *machine->plan.room = machine->arena;
}

RunningWarp *warp_of_thread(const Machine *machine, Agent thread)
{
    uint32_t warp = thread / WARP_SIZE, per_block = machine->blocks.items[0].warps.count;
    return &machine->blocks.items[warp / per_block].warps.items[warp % per_block];
}

void wake_paths(RunningWarp *warp, PathState state, uint32_t awaited)
{
    VECTOR_EACH (path, warp->paths)
        if ((*path)->state == state &&
            (awaited == NONE || (*path)->awaited == awaited || (*path)->awaited == NONE))
            (*path)->state = PATH_READY;
}

void stop_at(Step *step, Condition cause, const char *format, ...)
{
    Machine *machine = step->machine;
    if (machine->has_stopped)
        return;
    g_autofree char *reason = NULL;
    FORMAT_ARGUMENTS(reason, format);
    machine->has_stopped = true;
    machine->stop_site = step->site;
    machine->stop_cause = cause;
    machine->stop_reason = arena_string(&machine->arena, reason);
}

void fail_at(Step *step, const char *reason)
{
    step->machine->has_failed_assertion = true;
    stop_at(step, ALWAYS, "%s", reason);
}

bool is_guessing(const Machine *machine)
{
    return machine->decisions.count || (machine->plan.checks && machine->plan.checks->doubt.reason);
}

static void check_budgets(Machine *machine, RunningWarp *warp, Path *path)
{
    uint64_t steps = steps_taken(machine);
    if (!is_guessing(machine))
        machine->last_sure_step = steps;
    bool is_out_of_steps =
        steps > MIN(machine->plan.most_steps, machine->last_sure_step + machine->plan.most_guessed_steps);
    if (!is_out_of_steps && arena_size(&machine->arena) <= MOST_BYTES)
        return;
    Step step = step_of_path(machine, warp, path);
    machine->is_out_of_steps = is_out_of_steps;
    if (is_out_of_steps)
        stop_at(&step, ALWAYS, "the budget of steps ran out");
    else
        stop_at(&step, ALWAYS, "the budget of %d MiB of memory ran out", MOST_BYTES >> 20);
}

/* A run is of no more use once it has left its script, or must be repeated. A survey has to see every copy.
 */
static bool has_ended(const Machine *machine)
{
    return machine->has_stopped || machine->has_left_script ||
           (must_repeat(machine) && !machine->is_surveying);
}

/* False if the warp had nothing to run. */
static bool take_turn(Machine *machine, RunningWarp *warp)
{
    uint64_t start = machine->steps;
    for (Path *path; !has_ended(machine) && (path = next_path(machine, warp));) {
        /* Counted warps go round a loop together, so that they share L1 as they would on a GPU. */
        if (machine->steps - start > (machine->plan.counter && path->is_at_latch ? 0 : TURN_STEPS))
            break;
        check_budgets(machine, warp, path);
        machine->steps++;
        if (!machine->has_stopped)
            run_path(machine, warp, path);
    }
    return machine->steps != start;
}

/* Wakes the paths that only gave way to others, or else those whose wait may time out. */
static bool wake_idle_paths(Machine *machine, PathState state)
{
    bool has_woken = false;
    VECTOR_EACH (block, machine->blocks)
        VECTOR_EACH (warp, block->warps)
            VECTOR_EACH (path, warp->paths) {
                if ((*path)->state != state)
                    continue;
                (*path)->state = PATH_READY;
                (*path)->gives_up_waiting = state == PATH_WAITS_FOR_PHASE;
                has_woken = true;
            }
    return has_woken;
}

static bool is_finished(const Machine *machine)
{
    VECTOR_EACH (block, machine->blocks)
        VECTOR_EACH (warp, block->warps)
            if (warp->paths.count)
                return false;
    return true;
}

void run_machine(Machine *machine)
{
    uint64_t progress = 0;
    uint32_t idle_rounds = 0;
    while (!has_ended(machine) && !is_finished(machine)) {
        bool has_run = false;
        VECTOR_EACH (block, machine->blocks)
            VECTOR_EACH (warp, block->warps)
                has_run |= take_turn(machine, warp);
        if (wake_idle_paths(machine, PATH_POLLS) || has_run)
            continue;
        idle_rounds = machine->progress == progress ? idle_rounds + 1 : 0;
        progress = machine->progress;
        if (idle_rounds < MOST_IDLE_ROUNDS && wake_idle_paths(machine, PATH_WAITS_FOR_PHASE))
            continue;
        if (machine->plan.counter && open_barriers(machine))
            continue;
        machine->is_stalled = true;
        if (machine->plan.checks)
            report_stall(machine);
        return;
    }
    if (machine->plan.checks && is_finished(machine))
        check_endings(machine);
}
