/* Records what a cluster touches of global memory, and how long ago it last did. The models of the caches are
   made from that, for any size of cache. */
#include "exec/count/counter.h"

enum {
    CACHE_LINE_BYTES = CACHE_LINE_SECTORS * SECTOR_BYTES,
    /* A line that comes back sooner is still at the front of the cache, and so pushes no other out. */
    RECENT_BYTES = 2 << 10,
    MOST_LINES = 2 << 20,
};

static uint32_t buffer_id(Counter *counter, uint64_t key)
{
    Arena *arena = counter->program->arena;
    uint32_t *place = id_map_at(&counter->buffer_ids, arena, key);
    if (*place == NONE) {
        *place = counter->buffers.count;
        VECTOR_PUSH(arena, counter->buffers, (Buffer){.key = key, .first = INFINITY});
    }
    uint32_t id = *place;
    while (counter->counts->footprints.count <= id)
        VECTOR_PUSH(arena, counter->counts->footprints, (Footprint){0});
    return id;
}

uint64_t common_divisor(uint64_t a, uint64_t b)
{
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static void extend(Buffer *buffer, const int64_t *point, uint32_t axes)
{
    for (uint32_t axis = 0; axis < axes; axis++) {
        if (axis >= buffer->axes)
            buffer->least[axis] = buffer->most[axis] = point[axis];
        if (buffer->is_tensor)
            buffer->spacings[axis] =
                common_divisor((uint64_t)llabs(point[axis] - buffer->least[axis]), buffer->spacings[axis]);
        buffer->least[axis] = MIN(buffer->least[axis], point[axis]);
        buffer->most[axis] = MAX(buffer->most[axis], point[axis]);
    }
    buffer->axes = MAX(buffer->axes, axes);
}

double extent_of(const Buffer *buffer)
{
    double extent = buffer->is_tensor ? buffer->box_bytes : SECTOR_BYTES;
    for (uint32_t axis = 0; axis < buffer->axes; axis++)
        extent *=
            (double)(buffer->most[axis] - buffer->least[axis]) / (double)MAX(buffer->spacings[axis], 1) + 1;
    return buffer->is_scattered ? INFINITY : extent;
}

void forget_run(Buffer *buffer)
{
    buffer->fresh = buffer->shared_before = buffer->last = 0;
    buffer->first = INFINITY;
}

void take_as_reference(Buffer *buffer)
{
    buffer->middle_first = buffer->first;
    buffer->neighbourhood.span = fmax(buffer->last - buffer->first + 1, 0) * SECTOR_BYTES;
}

void compare_with_reference(Buffer *buffer, unsigned axis)
{
    Neighbourhood *neighbourhood = &buffer->neighbourhood;
    neighbourhood->overlaps[axis] = buffer->fresh ? buffer->shared_before / buffer->fresh : 0;
    neighbourhood->span = isinf(buffer->first) ? 0 : neighbourhood->span;
    neighbourhood->shifts[axis] =
        neighbourhood->span ? fabs(buffer->first - buffer->middle_first) * SECTOR_BYTES : 0;
}

static CacheLine *line_of(LineTable *table, uint64_t key)
{
    if (table->lines.count == MOST_LINES) {
        table->lines.count = 0;
        id_map_clear(&table->ids);
    }
    uint32_t *id = id_map_at(&table->ids, &table->arena, key);
    if (*id == NONE) {
        *id = table->lines.count;
        VECTOR_PUSH(&table->arena, table->lines, (CacheLine){.stamp = -INFINITY});
    }
    return &table->lines.items[*id];
}

/* Marks some sectors of a line, each of which stands for `bytes`. Returns those that were not there. */
static unsigned mark(Counter *counter, uint32_t id, uint64_t key, CacheLine *line, unsigned sectors,
                     double bytes, bool is_store)
{
    Footprint *footprint = &counter->counts->footprints.items[id];
    unsigned fresh = sectors & ~(line->read | line->written);
    bytes *= counter->weight;
    if (is_store) {
        footprint->written += bytes * __builtin_popcount(sectors & ~line->written);
        line->written |= sectors;
        return fresh;
    }
    line->read |= sectors;
    footprint->read += bytes * __builtin_popcount(fresh);
    Buffer *buffer = &counter->buffers.items[id];
    uint32_t other =
        fresh && counter->reference.lines.count ? id_map_find(&counter->reference.ids, key) : NONE;
    buffer->fresh += bytes * __builtin_popcount(fresh);
    if (other != NONE)
        buffer->shared_before +=
            bytes * __builtin_popcount(fresh & counter->reference.lines.items[other].read);
    return fresh;
}

static bool goes_past_l1(const Operation *operation)
{
    return operation->effect == EFFECT_ATOMIC || has_modifier(operation, MOD_CG) ||
           has_modifier(operation, MOD_CV) || has_modifier(operation, MOD_VOLATILE) ||
           has_modifier(operation, MOD_RELAXED) || has_modifier(operation, MOD_ACQUIRE);
}

static void count_reuse(Step *step, CacheLine *line, unsigned sectors, unsigned fresh)
{
    Counter *counter = step->machine->plan.counter;
    double *reuse = tally_of(step)->reuse, distance = counter->clock - line->stamp;
    unsigned bucket = 0;
    while (bucket < REUSE_BUCKETS - 1 && distance >= NEAREST_REUSE << bucket)
        bucket++;
    reuse[bucket] += counter->weight * __builtin_popcount(sectors & ~fresh);
    reuse[REUSE_BUCKETS - 1] += counter->weight * __builtin_popcount(fresh);
    if (distance > RECENT_BYTES) {
        counter->clock += CACHE_LINE_BYTES;
        counted_warp(step->machine, step->warp)->fetched += CACHE_LINE_BYTES;
    }
    line->stamp = counter->clock;
}

void touch_sectors(Step *step, const Sectors *sectors, uint32_t object, bool is_scattered)
{
    Counter *counter = step->machine->plan.counter;
    uint32_t id = buffer_id(counter, object);
    Buffer *buffer = &counter->buffers.items[id];
    buffer->is_scattered |= is_scattered || object == NO_OBJECT;
    extend(buffer, (const int64_t *)&sectors->numbers[0], 1);
    extend(buffer, (const int64_t *)&sectors->numbers[sectors->count - 1], 1);
    Effect effect = step->operation->effect;
    if (effect != EFFECT_STORE) {
        buffer->first = fmin(buffer->first, (double)sectors->numbers[0]);
        buffer->last = fmax(buffer->last, (double)sectors->numbers[sectors->count - 1]);
    }
    bool is_cached = effect != EFFECT_STORE && !goes_past_l1(step->operation);
    for (unsigned at = 0; at < sectors->count;) {
        uint64_t key = sectors->numbers[at] / CACHE_LINE_SECTORS;
        unsigned mask = 0;
        for (; at < sectors->count && sectors->numbers[at] / CACHE_LINE_SECTORS == key; at++)
            mask |= 1u << sectors->numbers[at] % CACHE_LINE_SECTORS;
        CacheLine *line = line_of(&counter->lines, key);
        unsigned fresh = mark(counter, id, key, line, mask, SECTOR_BYTES, effect == EFFECT_STORE);
        if (effect == EFFECT_ATOMIC)
            mark(counter, id, key, line, mask, SECTOR_BYTES, true);
        if (is_cached)
            count_reuse(step, line, mask, fresh);
    }
    if (!is_cached && effect != EFFECT_STORE)
        tally_of(step)->reuse[REUSE_BUCKETS - 1] += counter->weight * sectors->count;
}

/* A bulk copy is taken to be the same as another or apart from it, so one line stands for it. */
void touch_stretch(Step *step, const Location *start, uint64_t bytes, bool is_store)
{
    Counter *counter = step->machine->plan.counter;
    uint32_t id = buffer_id(counter, start->object);
    Buffer *buffer = &counter->buffers.items[id];
    buffer->is_scattered |= start->address.unknown || start->object == NO_OBJECT;
    extend(buffer, &(int64_t){(int64_t)(start->address.number / SECTOR_BYTES)}, 1);
    extend(buffer, &(int64_t){(int64_t)((start->address.number + MAX(bytes, 1) - 1) / SECTOR_BYTES)}, 1);
    uint64_t key = mix(start->address.number, start->address.unknown);
    mark(counter, id, key, line_of(&counter->lines, key), 1, (double)bytes, is_store);
}

void touch_box(Step *step, uint64_t map, const int64_t *coordinates, uint32_t axes, double bytes,
               bool is_store)
{
    Counter *counter = step->machine->plan.counter;
    uint32_t id = buffer_id(counter, map | UINT64_C(1) << 63);
    Buffer *buffer = &counter->buffers.items[id];
    buffer->is_tensor = true;
    buffer->is_unsized = !bytes;
    buffer->box_bytes = bytes ? bytes : buffer->box_bytes;
    extend(buffer, coordinates, axes);
    uint64_t key = map;
    for (uint32_t axis = 0; axis < axes; axis++)
        key = mix(key, (uint64_t)coordinates[axis]);
    mark(counter, id, key, line_of(&counter->lines, key), 1, fmax(bytes, 1), is_store);
}

void count_atomic_turns(Step *step, uint32_t object, unsigned turns)
{
    Counter *counter = step->machine->plan.counter;
    uint32_t id = buffer_id(counter, object);
    counter->counts->footprints.items[id].atomics += counter->weight * turns;
}

static bool is_store_site(const Counter *counter, Site site)
{
    const Operation *operation = instruction_at(counter->program, site)->operation;
    return operation->effect == EFFECT_COPY ? operation->space != SPACE_SHARED
                                            : operation->effect == EFFECT_STORE;
}

/* The copies out of shared memory are taken to carry what was stored there. */
static double bytes_of_stored_box(const Counter *counter)
{
    double copies = 0, wavefronts = 0;
    for (Site site = 0; site < counter->program->site_count; site++) {
        uint32_t id = counter->tally_ids[site];
        if (id == NONE || !is_store_site(counter, site))
            continue;
        copies += counter->counts->tallies[id].unsized_copies;
        wavefronts += counter->counts->tallies[id].shared.needed;
    }
    return copies ? wavefronts * WAVEFRONT_BYTES / copies : 0;
}

/* The mbarriers expect the bytes of all the copies in, and each copy gets an equal share. */
void size_boxes(Counter *counter)
{
    bool has_unsized = false;
    VECTOR_EACH (buffer, counter->buffers)
        has_unsized |= buffer->is_unsized;
    if (!has_unsized)
        return;
    double loaded =
        counter->multicast_copies ? fmax(counter->expected_bytes, 0) / counter->multicast_copies : 0;
    double stored = bytes_of_stored_box(counter);
    for (Site site = 0; site < counter->program->site_count; site++) {
        Tally *tally =
            counter->tally_ids[site] == NONE ? NULL : &counter->counts->tallies[counter->tally_ids[site]];
        if (tally && tally->unsized_copies)
            tally->bulk_bytes += tally->unsized_copies * (is_store_site(counter, site) ? stored : loaded);
    }
    for (uint32_t id = 0; id < counter->counts->footprints.count; id++) {
        Footprint *footprint = &counter->counts->footprints.items[id];
        Buffer *buffer = &counter->buffers.items[id];
        if (!buffer->is_unsized || footprint->read + footprint->written == 0)
            continue;
        buffer->box_bytes = footprint->read ? loaded : stored;
        footprint->read *= loaded;
        footprint->written *= stored;
    }
}
