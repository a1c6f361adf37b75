#include "analyses/profile/patterns.h"

#include "base/interner.h"

enum {
    MEAN_STEPS = 64
};

/* What one access asks of one memory. */
typedef struct {
    unsigned bytes; /* 0 if it asks nothing */
    unsigned waste;
    bool is_known;
} Request;

/* The requests of one source place, weighted. */
typedef struct {
    double count, waste, heaviest;
} PlaceSum;

static Request request_of(const AccessSite *site, Memory memory)
{
    if (memory == MEMORY_SHARED)
        return (Request){site->shared_request_bytes, site->wasted_wavefronts, site->conflict_ways};
    return (Request){site->global_request_bytes, site->wasted_sectors, site->sectors || site->pitched_rows};
}

static void add_request(double *pattern, const AccessSite *site, Request request)
{
    double weight = site->weight;
    bool is_vector = site->vector > 1 || request.bytes > site->bytes || request.bytes >= WIDEST_REQUEST;
    pattern[PATTERN_WORST] = fmax(pattern[PATTERN_WORST], request.waste);
    pattern[PATTERN_VECTORS] += is_vector ? weight * request.bytes * request.bytes : 0;
    pattern[PATTERN_NARROW] += weight * (WIDEST_REQUEST - MIN(request.bytes, WIDEST_REQUEST));
    pattern[PATTERN_UNKNOWN] += request.is_known ? 0 : weight;
}

static void measure_memory(Arena *arena, const FunctionResult *function, const uint64_t *keys, Memory memory,
                           Profile *profile)
{
    double *pattern = profile->patterns[memory];
    Interner numbers = {0};
    double kinds[UINT8_MAX + 1] = {0}; /* by waste: the weight of its deepest access */
    PlaceSum *places = ARENA_ZEROED(arena, PlaceSum, function->accesses.count);
    for (uint32_t at = 0; at < function->accesses.count; at++) {
        const AccessSite *site = &function->accesses.items[at];
        Request request = request_of(site, memory);
        double weight = site->weight;
        if (memory == MEMORY_GLOBAL && site->resolved_space == SPACE_GENERIC)
            pattern[PATTERN_UNKNOWN] += weight;
        if (!request.bytes)
            continue;
        add_request(pattern, site, request);
        uint64_t key = keys[at];
        PlaceSum *place = &places[interner_add_copy(&numbers, arena, BYTES_OF(key))];
        *place = (PlaceSum){place->count + weight, place->waste + weight * request.waste,
                            fmax(place->heaviest, depth_weight(site->loop_depth))};
        kinds[request.waste] = fmax(kinds[request.waste], depth_weight(site->loop_depth));
    }
    for (unsigned waste = 1; waste <= UINT8_MAX; waste++)
        pattern[PATTERN_BY_KIND] += waste * kinds[waste];
    for (uint32_t at = 0; profile->first_line && at < numbers.texts.count; at++)
        pattern[PATTERN_BY_PLACE] +=
            places[at].heaviest * ceil(MEAN_STEPS * places[at].waste / places[at].count);
}

void measure_patterns(Arena *arena, const FunctionResult *function, const uint64_t *places, Profile *profile)
{
    for (Memory memory = 0; memory < MEMORY_COUNT; memory++)
        measure_memory(arena, function, places, memory, profile);
}
