/* The order of the threads, and their way through the code. */
#include "model/block/state.h"

enum {
    /* Every loop of a block program ends, unless it polls. */
    MOST_TURNS = 20 * 1000 * 1000
};

void note_offence(ModelBlock *block, Offence offence)
{
    VECTOR_EACH (known, block->outcome.offences)
        if (known->kind == offence.kind && known->line == offence.line &&
            known->other_line == offence.other_line && known->space == offence.space) {
            known->is_harmless &= offence.is_harmless;
            return;
        }
    VECTOR_PUSH(block->arena, block->outcome.offences, offence);
}

static void enter_code(ModelBlock *block, BlockThread *thread, bool is_callee, uint32_t step)
{
    thread->code = is_callee ? &block->run->program->callee : &block->run->program->kernel;
    thread->registers = block->registers[thread->id / WARP_SIZE][is_callee];
    thread->step = step;
}

static void enter_callee(ModelBlock *block, BlockThread *thread)
{
    Machine *callee = block->registers[thread->id / WARP_SIZE][true];
    if (block->run->program->passes_registers) {
        callee->registers[WORD_PARAMETER][thread->lane] = source_value(thread, 0);
        callee->registers[WIDE_PARAMETER][thread->lane] = source_value(thread, 1);
    }
    thread->calling_step = thread->step;
    enter_code(block, thread, true, 0);
}

static void leave_callee(ModelBlock *block, BlockThread *thread)
{
    uint64_t result = thread->registers->registers[WORD_RESULT][thread->lane];
    enter_code(block, thread, false, thread->calling_step);
    set_result(thread, 0, result);
    thread->step++;
}

/* False if the step does not move the thread. */
static bool transfer_control(ModelBlock *block, BlockThread *thread, const Step *step)
{
    StepKind operation = step->operation;
    if (step->target_count)
        thread->step =
            thread->code->labels.items[step->targets[operation == DO_BRX ? source_value(thread, 0) : 0]];
    else if (operation == DO_CALL || operation == DO_CALL_WITH_REGISTERS)
        enter_callee(block, thread);
    else if (operation == DO_RET && !thread->code->is_kernel)
        leave_callee(block, thread);
    else if (step_ends_block(step))
        perform_exit(block, thread);
    else
        return false;
    return true;
}

static void pass_parameter(BlockThread *thread, const Step *step)
{
    StepKind operation = step->operation;
    uint64_t *parameter = operation == DO_PASS_WORD || operation == DO_TAKE_WORD         ? &thread->word
                          : operation == DO_PASS_POINTER || operation == DO_TAKE_POINTER ? &thread->pointer
                                                                                         : &thread->result;
    if (step->written_count)
        set_result(thread, 0, *parameter);
    else
        *parameter = source_value(thread, 0);
}

/* True if other threads can tell that the step has run. */
static bool perform_step(ModelBlock *block, BlockThread *thread, const Step *step)
{
    StepKind operation = step->operation;
    if (operation >= DO_BALLOT && operation <= DO_SHFL_XOR) {
        perform_collective(block, thread);
        return true;
    }
    if (operation >= DO_COMMIT_COPIES && operation <= DO_MBARRIER_TEST) {
        perform_synchronisation(block, thread);
        return true;
    }
    bool is_access = operation >= DO_LOAD && operation <= DO_COPY;
    if (is_access) {
        perform_access(block, thread);
    } else if (operation >= DO_PASS_WORD) {
        pass_parameter(thread, step);
    } else {
        block->event.first_operands[thread->lane] = source_value(thread, 0);
        machine_execute_lane(thread->registers, step, &block->event, thread->lane);
    }
    thread->step++;
    return is_access;
}

/* A turn ends at the first step that others can see, so arithmetic has no effect on the order. */
static void take_turn(ModelBlock *block, BlockThread *thread)
{
    for (bool is_over = false; !is_over && thread->state == THREAD_READY;) {
        const Step *step = step_of(thread);
        if (!guard_holds(thread->registers, step, thread->lane))
            thread->step++;
        else if (!transfer_control(block, thread, step))
            is_over = perform_step(block, thread, step);
    }
}

/* The first that is ready among `count` threads, from `start` on and round again. */
static BlockThread *find_ready(ModelBlock *block, uint32_t first, uint32_t count, uint32_t start)
{
    for (uint32_t at = 0; at < count; at++) {
        BlockThread *thread = &block->threads[first + (start + at) % count];
        if (thread->state == THREAD_READY)
            return thread;
    }
    return NULL;
}

/* NULL if none is ready. */
static BlockThread *next_thread(ModelBlock *block, BlockThread *last, uint32_t turn)
{
    ThreadOrder order = block->run->order;
    if (order == ORDER_ONE_THREAD && turn && last->state == THREAD_READY)
        return last;
    if (order >= ORDER_ONE_THREAD)
        return find_ready(block, 0, block->thread_count,
                          scramble(block->run->order_seed, turn) % block->thread_count);
    BlockThread *next = turn ? find_ready(block, last->id - last->lane, WARP_SIZE, last->lane + 1) : NULL;
    for (uint32_t at = 0; !next && at < MOST_WARPS; at++)
        next = find_ready(block, (order == ORDER_FIRST_WARP ? at : MOST_WARPS - 1 - at) * WARP_SIZE,
                          WARP_SIZE, 0);
    return next;
}

static void start_threads(ModelBlock *block)
{
    const BlockProgram *program = block->run->program;
    g_autoptr(GRand) random = g_rand_new_with_seed(block->run->data);
    for (uint32_t warp = 0; warp * WARP_SIZE < block->thread_count; warp++)
        for (uint32_t is_callee = 0; is_callee <= (program->callee.steps.count > 0); is_callee++) {
            Machine *machine = block->registers[warp][is_callee] = ARENA_ARRAY(block->arena, Machine, 1);
            machine_start(machine, &program->kernel, warp, random);
            machine->block_id = block->run->block_id;
            machine->symbols = block->symbols;
        }
    for (uint32_t id = 0; id < MOST_THREADS; id++) {
        BlockThread *thread = &block->threads[id];
        thread->id = id;
        thread->lane = id % WARP_SIZE;
        thread->state = id < block->thread_count ? THREAD_READY : THREAD_EXITED;
        thread->clock.times[id] = 1;
        enter_code(block, thread, false, 0);
    }
}

/* Copies end either at once, or only when every thread waits. */
static void run_threads(ModelBlock *block)
{
    bool are_copies_slow = scramble(block->run->order_seed, 0) % 2;
    BlockThread *last = block->threads;
    for (uint32_t turn = 0; turn < MOST_TURNS; turn++) {
        BlockThread *next = next_thread(block, last, turn);
        if (next)
            take_turn(block, last = next);
        if ((!next || !are_copies_slow) && !make_late_arrival(block) && !next)
            return;
    }
    g_assert_not_reached();
}

BlockOutcome block_run(Arena *arena, const BlockRun *run)
{
    ModelBlock *block = ARENA_ZEROED(arena, ModelBlock, 1);
    block->arena = arena;
    block->run = run;
    block->thread_count = block_threads(run->program->kernel.block);
    start_memory(block);
    start_threads(block);
    run_threads(block);
    for (BlockThread *thread = block->threads; thread < block->threads + block->thread_count; thread++)
        if (thread->state != THREAD_EXITED)
            note_offence(block, (Offence){OFFENCE_DEADLOCK, .line = step_of(thread)->line});
    return block->outcome;
}
