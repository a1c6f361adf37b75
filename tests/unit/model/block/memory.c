/* Loads, stores, atomics and copies. Each is compared with every earlier access to its bytes. */
#include "model/block/state.h"

enum {
    /* The variables lie far apart, and an address belongs to the nearest. */
    VARIABLE_BITS = 26,
    MOST_TRIPS = 12,
};

/* The seed also picks a range, so that comparisons come out both ways and indices both meet and differ. */
static uint32_t draw_data(uint32_t seed, uint64_t place)
{
    static const uint32_t masks[] = {0, 1, 7, 63, 255, UINT32_MAX, 3, UINT32_MAX};
    bool is_constant = seed % G_N_ELEMENTS(masks) >= 6;
    return scramble(seed + 1, is_constant ? 0 : place) & masks[seed % G_N_ELEMENTS(masks)];
}

static void start_variable(ModelBlock *block, ModelSymbol id)
{
    Space space = id == SYMBOL_FRAME                            ? SPACE_LOCAL
                  : id >= SYMBOL_OUTPUT && id <= SYMBOL_RESULTS ? SPACE_GLOBAL
                                                                : SPACE_SHARED;
    uint32_t size = block->run->program->variable_bytes[id];
    uint32_t total = space == SPACE_LOCAL ? size * block->thread_count : size;
    ModelVariable *variable = &block->variables[id];
    *variable = (ModelVariable){space, size, ARENA_ARRAY(block->arena, uint8_t, total + sizeof(uint32_t)),
                                ARENA_ZEROED(block->arena, bool, total),
                                ARENA_ZEROED(block->arena, Chunk, size / CHUNK_BYTES + 1)};
    block->symbols[id] = ((id + UINT64_C(1)) << VARIABLE_BITS) + (space == SPACE_GLOBAL ? window(space) : 0);
    for (uint32_t at = 0; at < total; at += sizeof(uint32_t)) {
        uint64_t place = block->symbols[id] + at;
        uint32_t word = draw_data(space == SPACE_SHARED ? block->run->garbage : block->run->data, place);
        memcpy(variable->contents + at, &word, sizeof word);
    }
}

void start_memory(ModelBlock *block)
{
    const BlockProgram *program = block->run->program;
    for (ModelSymbol id = 0; id < VARIABLE_COUNT; id++)
        start_variable(block, id);
    for (uint32_t at = 0; at < NUMBER_COUNT; at++) {
        uint32_t seed = block->run->data, drawn = draw_data(seed ? scramble(seed, at) : 0, at);
        block->symbols[SYMBOL_FIRST + at] = program->is_given[at]               ? program->numbers[at]
                                            : SYMBOL_FIRST + at == SYMBOL_TRIPS ? drawn % MOST_TRIPS
                                                                                : drawn;
    }
}

typedef struct {
    ModelVariable *variable; /* NULL if the access is refused */
    uint32_t offset, size;
    uint8_t *contents;
} Target;

static Target find_target(ModelBlock *block, BlockThread *thread, Space space, uint64_t address,
                          uint32_t size)
{
    uint32_t line = step_of(thread)->line;
    block->outcome.digest += scramble(scramble(thread->id, line), address);
    if (space == SPACE_GENERIC)
        space = (address + (UINT64_C(1) << (WINDOW_BITS - 1))) >> WINDOW_BITS;
    address &= window(SPACE_GLOBAL) - 1;
    uint64_t id = (address >> VARIABLE_BITS) - 1, offset = address & ((1U << VARIABLE_BITS) - 1);
    ModelVariable *variable = id < VARIABLE_COUNT ? &block->variables[id] : NULL;
    bool is_inside = variable && variable->space == space && offset + size <= variable->size;
    if (!is_inside)
        note_offence(block, (Offence){OFFENCE_BOUNDS, line, .space = space});
    if (address % size)
        note_offence(block, (Offence){OFFENCE_MISALIGNED, line, .space = space});
    if (!is_inside || address % size)
        return (Target){0};
    uint32_t own = space == SPACE_LOCAL ? thread->id * variable->size : 0;
    return (Target){variable, offset, size, variable->contents + own + offset};
}

static bool do_conflict(AccessKind a, AccessKind b)
{
    return MAX(a, b) == ACCESS_WRITE || (MAX(a, b) == ACCESS_ATOMIC && MIN(a, b) == ACCESS_READ);
}

static void compare_accesses(ModelBlock *block, const BlockThread *thread, Space space, const PastAccess *new,
                             const PastAccess *old, bool are_stores)
{
    uint32_t begin = MAX(new->offset, old->offset),
             end = MIN(new->offset + new->size, old->offset + old->size);
    if (begin >= end || thread->clock.times[old->agent] >= old->time)
        return;
    bool is_same = are_stores && memcmp(new->written + begin - new->offset,
                                        old->written + begin - old->offset, end - begin) == 0;
    note_offence(block, (Offence){MAX(new->agent, old->agent) >= MOST_THREADS ? OFFENCE_ASYNC : OFFENCE_RACE,
                                  new->line, old->line, space, is_same});
}

/* A write is recorded after it has been made. */
static void record_access(ModelBlock *block, BlockThread *thread, Target target, AccessKind kind)
{
    ModelVariable *variable = target.variable;
    const Step *step = step_of(thread);
    if (variable->space == SPACE_LOCAL)
        return;
    PastAccess new = {thread->id, thread->clock.times[thread->id], step->line, target.offset,
                      .size = target.size};
    if (step->operation == DO_COPY) {
        new.agent += MOST_THREADS;
        new.time = ++thread->copies;
    }
    memcpy(new.written, target.contents, target.size);
    Chunk *chunk = &variable->chunks[target.offset / CHUNK_BYTES];
    for (AccessKind other = 0; other < ACCESS_KIND_COUNT; other++)
        for (uint32_t at = 0; do_conflict(kind, other) && at < chunk->lists[other].count; at++)
            compare_accesses(block, thread, variable->space, &new, &chunk->lists[other].items[at],
                             kind == ACCESS_WRITE && other == ACCESS_WRITE);
    VECTOR_PUSH(block->arena, chunk->lists[kind], new);
    if (kind >= ACCESS_ATOMIC)
        memset(variable->is_written + target.offset, true, target.size);
    for (uint32_t at = 0; kind >= ACCESS_ATOMIC && variable->space == SPACE_GLOBAL && at < target.size; at++)
        block->outcome.digest += scramble(scramble(thread->id, step->line), at << 8 | target.contents[at]);
}

static uint32_t read_element(ModelBlock *block, BlockThread *thread, Target target, uint32_t element)
{
    const Step *step = step_of(thread);
    uint32_t value = 0;
    if (!target.variable)
        return value;
    if (target.variable->space == SPACE_SHARED &&
        memchr(target.variable->is_written + target.offset, false, target.size))
        note_offence(block,
                     (Offence){OFFENCE_UNWRITTEN, step->line, .space = SPACE_SHARED, .is_harmless = true});
    memcpy(&value, target.contents + element * step->bytes, step->bytes);
    uint32_t spare = step->operation == DO_LOAD_SIGNED ? 32 - 8 * step->bytes : 0;
    return (int32_t)(value << spare) >> spare;
}

static Signal *signal_at(ModelBlock *block, Target target)
{
    return target.variable == &block->variables[SYMBOL_SIGNALS]
               ? &block->signals[target.offset / MBARRIER_BYTES]
               : NULL;
}

static Target target_of_step(ModelBlock *block, BlockThread *thread, Space space, uint32_t size)
{
    uint64_t address = source_value(thread, 0) + (int32_t)source_value(thread, 1);
    return find_target(block, thread, space, address, size);
}

static void perform_load(ModelBlock *block, BlockThread *thread, const Step *step)
{
    bool is_strong = step->operation >= DO_LOAD_RELAXED;
    Target target = target_of_step(block, thread, step->space, step->bytes * step->written_count);
    for (uint32_t element = 0; element < step->written_count; element++)
        set_result(thread, element, read_element(block, thread, target, element));
    if (target.variable)
        record_access(block, thread, target, is_strong ? ACCESS_ATOMIC_READ : ACCESS_READ);
    if (!signal_at(block, target))
        return;
    if (step->operation == DO_LOAD_ACQUIRE)
        join_clock(&thread->clock, &signal_at(block, target)->released);
    note_poll(thread, read_element(block, thread, target, 0));
}

static void perform_store(ModelBlock *block, BlockThread *thread, const Step *step)
{
    uint32_t count = step->operation == DO_STORE_4 ? 4 : step->operation == DO_STORE_2 ? 2 : 1;
    Target target = target_of_step(block, thread, step->space, step->bytes * count);
    if (!target.variable)
        return;
    for (uint32_t element = 0; element < count; element++) {
        uint64_t value = source_value(thread, 2 + element);
        memcpy(target.contents + element * step->bytes, &value, step->bytes);
    }
    record_access(block, thread, target, step->operation >= DO_STORE_RELAXED ? ACCESS_ATOMIC : ACCESS_WRITE);
    Signal *signal = signal_at(block, target);
    if (!signal)
        return;
    signal->released = (Clock){0};
    if (step->operation == DO_STORE_RELEASE)
        release_to(&signal->released, thread);
    wake_spinning_threads(block);
}

static void perform_atomic(ModelBlock *block, BlockThread *thread, const Step *step)
{
    Target target = target_of_step(block, thread, step->space, step->bytes);
    uint32_t old = read_element(block, thread, target, 0), operand = source_value(thread, 2);
    uint32_t new = step->operation == DO_ATOMIC_EXCHANGE ? operand
                   : step->operation == DO_ATOMIC_MAX    ? MAX(old, operand)
                                                         : old + operand;
    set_result(thread, 0, old);
    if (!target.variable)
        return;
    memcpy(target.contents, &new, sizeof new);
    record_access(block, thread, target, ACCESS_ATOMIC);
}

/* The bytes land at once, but as the work of the thread's queue, which nothing follows until it is waited
 * for. */
static void perform_copy(ModelBlock *block, BlockThread *thread)
{
    uint32_t size = source_value(thread, 2);
    Target target = find_target(block, thread, SPACE_SHARED, source_value(thread, 0), size);
    Target source = find_target(block, thread, SPACE_GLOBAL, source_value(thread, 1), size);
    if (!target.variable || !source.variable)
        return;
    memcpy(target.contents, source.contents, size);
    record_access(block, thread, target, ACCESS_WRITE);
}

void perform_access(ModelBlock *block, BlockThread *thread)
{
    const Step *step = step_of(thread);
    if (step->operation < DO_STORE)
        perform_load(block, thread, step);
    else if (step->operation < DO_ATOMIC_ADD)
        perform_store(block, thread, step);
    else if (step->operation < DO_COPY)
        perform_atomic(block, thread, step);
    else
        perform_copy(block, thread);
}

Signal *touch_mbarrier(ModelBlock *block, BlockThread *thread, AccessKind kind)
{
    Target target = target_of_step(block, thread, SPACE_SHARED, MBARRIER_BYTES);
    if (target.variable)
        record_access(block, thread, target, kind);
    return signal_at(block, target);
}
