#include "analyses/lanes/access.h"

#include "analyses/lanes/swizzle.h"
#include "analyses/lanes/variation.h"
#include "analyses/memory.h"
#include "analyses/provenance.h"

enum {
    SECTOR_BYTES = 32,
    WORD_BYTES = 4,
    BANK_COUNT = 32,
    MATRIX_ROW_BYTES = 16,
    MOST_BYTES = 32,
    /* So many rows come only of an index that runs down a column, as %tid.x of a 16 by 16 block does. */
    COLUMN_ROWS = 16,
};

typedef struct {
    LaneValue address;
    unsigned bytes;
    LaneMask lanes;
    bool is_load; /* a plain one, whose lanes may pair up */
    Merge merge;  /* `bytes` are then the vector's */
} Request;

/* The lanes of a merged access are a whole number of vectors apart. */
static Request request_at(Request request, LaneValue address)
{
    request.address = address;
    if (request.merge.bytes)
        request.address.base -= address.base % request.bytes;
    return request;
}

/* Insertion sort, since lanes are nearly always in order already. Returns how many are distinct. */
static unsigned sort_distinct(uint64_t *numbers, unsigned count)
{
    unsigned kept = 0;
    for (unsigned next = 0; next < count; next++) {
        uint64_t number = numbers[next];
        unsigned at = kept;
        while (at > 0 && numbers[at - 1] > number)
            at--;
        if (at > 0 && numbers[at - 1] == number)
            continue;
        for (unsigned from = kept++; from > at; from--)
            numbers[from] = numbers[from - 1];
        numbers[at] = number;
    }
    return kept;
}

/* The distinct addresses, in order. They are moved by a multiple of every size that matters, so that none
   wraps round. */
static unsigned list_addresses(const Request *request, LaneMask lanes, uint64_t addresses[WARP_SIZE])
{
    LaneValue address = request->address;
    uint64_t start = (UINT64_C(1) << 62) + address.base % (BANK_COUNT * WORD_BYTES);
    unsigned count = 0;
    for (lanes &= request->lanes; lanes; lanes &= lanes - 1) {
        uint64_t offset = address.offsets ? address.offsets[__builtin_ctz(lanes)] : 0;
        addresses[count++] = start + (uint64_t)sign_extended(offset, address.bits);
    }
    return sort_distinct(addresses, count);
}

typedef struct {
    unsigned sectors, bytes;
} Footprint;

static void add_footprint(const Request *request, LaneMask lanes, Footprint *footprint)
{
    uint64_t addresses[WARP_SIZE];
    unsigned count = list_addresses(request, lanes, addresses);
    uint64_t next_sector = 0;
    for (unsigned at = 0; at < count; at++) {
        uint64_t first = addresses[at] / SECTOR_BYTES;
        uint64_t end = first + (addresses[at] % SECTOR_BYTES + request->bytes - 1) / SECTOR_BYTES + 1;
        footprint->sectors += end - MAX(first, next_sector);
        footprint->bytes += at ? MIN(addresses[at] - addresses[at - 1], request->bytes) : request->bytes;
        next_sector = end;
    }
}

static unsigned needed_sectors(Footprint footprint)
{
    return (footprint.bytes + SECTOR_BYTES - 1) / SECTOR_BYTES;
}

static unsigned phase_ways(const Request *request, LaneMask lanes)
{
    uint64_t addresses[WARP_SIZE];
    unsigned count = list_addresses(request, lanes, addresses);
    uint8_t words_in[BANK_COUNT] = {0};
    unsigned ways = 0;
    uint64_t word = 0;
    for (unsigned at = 0; at < count; at++) {
        uint64_t first = addresses[at] / WORD_BYTES;
        uint64_t last = first + (addresses[at] % WORD_BYTES + request->bytes - 1) / WORD_BYTES;
        for (word = MAX(word, first); word <= last; word++) {
            unsigned words = ++words_in[word % BANK_COUNT];
            ways = MAX(ways, words);
        }
    }
    return ways;
}

static bool pairs_with(const Request *request, unsigned partner_bit)
{
    const uint64_t *offsets = request->address.offsets;
    for (unsigned lane = 0; offsets && lane < WARP_SIZE; lane++)
        if (request->lanes >> lane & request->lanes >> (lane ^ partner_bit) & 1 &&
            offsets[lane] != offsets[lane ^ partner_bit])
            return false;
    return true;
}

/* A phase moves 128 bytes. Lanes that load in pairs need half as much, so twice as many fit. */
static unsigned phase_lanes(const Request *request)
{
    unsigned lanes = BANK_COUNT * WORD_BYTES / MAX(request->bytes, WORD_BYTES);
    bool is_paired =
        lanes < WARP_SIZE && request->is_load && (pairs_with(request, 1) || pairs_with(request, 2));
    return is_paired ? 2 * lanes : lanes;
}

typedef struct {
    unsigned ways;   /* of the worst phase */
    unsigned wasted; /* wavefronts beyond one for each phase */
} Conflicts;

static Conflicts conflicts_among(const Request *request, LaneMask lanes)
{
    unsigned phase = phase_lanes(request);
    Conflicts conflicts = {0};
    for (unsigned first = 0; first < WARP_SIZE; first += phase) {
        unsigned ways = phase_ways(request, lanes & (LaneMask)(low_bits(phase) << first));
        conflicts.ways = MAX(conflicts.ways, ways);
        conflicts.wasted += MAX(ways, 1) - 1;
    }
    return conflicts;
}

static int64_t even_stride(const Request *request)
{
    LaneValue address = request->address;
    for (LaneMask lanes = request->lanes; address.offsets && lanes; lanes &= lanes - 1) {
        unsigned lane = __builtin_ctz(lanes);
        if ((address.offsets[lane] - lane * address.offsets[1]) & low_bits(address.bits))
            return 0;
    }
    return address.offsets ? sign_extended(address.offsets[1], address.bits) : 0;
}

static bool has_conflict_free_vector(const Request *request, LaneMask lanes)
{
    uint64_t apart = 0;
    EACH_LANE (lane)
        apart |= request->address.offsets[lane];
    Request vector = *request;
    while (vector.bytes < WIDEST_VECTOR && apart % (2 * vector.bytes) == 0) {
        vector.bytes = vector.merge.bytes = 2 * vector.bytes;
        vector = request_at(vector, request->address);
        if (conflicts_among(&vector, lanes).ways <= 1)
            return true;
    }
    return false;
}

static void cost_shared(Analysis *analysis, const Instruction *instruction, const Request *request,
                        AccessCost *cost)
{
    if (request->address.rows)
        return;
    Conflicts conflicts = request->address.offsets ? conflicts_among(request, ALL_LANES) : (Conflicts){1, 0};
    cost->conflict_ways = cost->active_ways = conflicts.ways;
    if (conflicts.ways == 1)
        return;
    LaneMask active = active_lanes(analysis, instruction);
    if (request->lanes & ~active && request->lanes & active)
        conflicts = conflicts_among(request, active);
    cost->active_ways = conflicts.ways;
    cost->is_conflicting = conflicts.ways > 1;
    cost->wasted_wavefronts = request->merge.follows_first ? 0 : conflicts.wasted;
    cost->stride = even_stride(request);
    cost->may_be_split_vector =
        analysis->function->module->is_debug && has_conflict_free_vector(request, active);
}

static unsigned swizzles_of(Analysis *analysis, const Instruction *instruction,
                            LaneValue forms[MOST_SWIZZLES])
{
    const Operand *address = instruction_address(instruction);
    if (!address || address->kind != OPERAND_ADDRESS || address->nested != 1)
        return 0;
    return swizzled_addresses(model_warp(analysis), address + 1, forms);
}

/* There is a figure only if it is the same for every value of the swizzle's run-time part. */
static void cost_swizzled(Analysis *analysis, const Instruction *instruction, Request request,
                          AccessCost *cost)
{
    LaneValue forms[MOST_SWIZZLES];
    unsigned count = swizzles_of(analysis, instruction, forms);
    AccessCost first = {0};
    for (unsigned at = 0; at < count; at++) {
        AccessCost own = {0};
        request = request_at(request, forms[at]);
        cost_shared(analysis, instruction, &request, at ? &own : &first);
        if (at && (own.conflict_ways != first.conflict_ways || own.active_ways != first.active_ways))
            return;
        first.wasted_wavefronts = MAX(first.wasted_wavefronts, own.wasted_wavefronts);
    }
    *cost = first;
    cost->stride = 0;
}

static void cost_pitched(Analysis *analysis, const Instruction *instruction, const Request *request,
                         AccessCost *cost)
{
    LaneMask active = active_lanes(analysis, instruction) & request->lanes;
    LaneMask rows[WARP_SIZE] = {0};
    EACH_LANE (lane)
        rows[request->address.rows[lane]] |= active & (LaneMask)1 << lane;
    Footprint footprint = {0};
    EACH_LANE (row) {
        if (!rows[row])
            continue;
        cost->pitched_rows++;
        add_footprint(request, rows[row], &footprint);
    }
    cost->pitched_sectors = footprint.sectors;
    cost->needed_sectors = needed_sectors(footprint);
    /* Elsewhere a pitch is often a stride that is 1 in practice. */
    cost->is_uncoalesced = cost->pitched_rows >= COLUMN_ROWS &&
                           loop_depth(analysis->function, instruction->block) &&
                           wastes_sectors(cost->pitched_sectors, cost->needed_sectors);
}

static void cost_global(Analysis *analysis, const Instruction *instruction, const Request *request,
                        AccessCost *cost)
{
    if (!lanes_are_known(request->address))
        return;
    if (request->address.rows) {
        cost_pitched(analysis, instruction, request, cost);
        return;
    }
    Footprint footprint = {0};
    add_footprint(request, request->address.offsets ? ALL_LANES : 1, &footprint);
    cost->sectors = footprint.sectors;
    if (wastes_sectors(footprint.sectors, needed_sectors(footprint))) {
        LaneMask active = active_lanes(analysis, instruction);
        if (request->lanes & ~active) {
            footprint = (Footprint){0};
            add_footprint(request, active, &footprint);
        }
        cost->stride = even_stride(request);
        cost->may_be_split_vector = analysis->function->module->is_debug && is_within_a_vector(cost->stride);
    }
    cost->active_sectors = footprint.sectors;
    cost->needed_sectors = needed_sectors(footprint);
    cost->is_uncoalesced = wastes_sectors(cost->active_sectors, cost->needed_sectors);
}

static LaneValue address_lanes(Warp *warp, const Operand *address)
{
    if (!address || !address->nested)
        return lanes_unknown();
    if (address->kind == OPERAND_ADDRESS)
        return address->nested == 1 ? warp_operand(warp, address + 1, 64) : lanes_unknown();
    if (address->kind != OPERAND_ELEMENT || address->nested != 2 || address[1].kind != OPERAND_VARIABLE)
        return lanes_unknown();
    const Variable *array = warp->function->variables.items[address[1].id].declaration;
    LaneValue index =
        lanes_extend(warp->arena, warp_operand(warp, address + 2, 64), 64, (Reading){.is_signed = true});
    return lanes_multiply(warp->arena, index, lanes_constant(array->vector * type_bits(array->type) / 8, 64));
}

/* Each of the first lanes gives the address of one row; a 16 by 16 matrix has twice as many. */
static LaneMask row_lanes(const Operation *operation)
{
    unsigned rows = operation->shape.m == 16 && operation->shape.n == 16 ? 16 : 8;
    return (LaneMask)low_bits(MIN(rows * operation->repeat, WARP_SIZE));
}

/* Bulk copies and wmma's fragments have no address for each lane. */
static bool has_lane_addresses(const Operation *operation)
{
    return operation->opcode == OP_CP_ASYNC ||
           !(operation->traits & (TRAIT_SIZED | TRAIT_MATRIX_LOAD | TRAIT_MATRIX_STORE));
}

/* False if the model has nothing to say of the access. */
static bool make_request(Analysis *analysis, const Instruction *instruction, Space space, Request *request)
{
    const Operation *operation = instruction->operation;
    bool is_matrix = operation->opcode == OP_LDMATRIX || operation->opcode == OP_STMATRIX;
    if ((space != SPACE_GLOBAL && space != SPACE_SHARED) || !(is_matrix || has_lane_addresses(operation)) ||
        !is_reachable(analysis->function, instruction->block))
        return false;
    unsigned bytes = is_matrix ? MATRIX_ROW_BYTES : access_bytes(analysis->function, instruction);
    if (!bytes || bytes > MOST_BYTES || bytes & (bytes - 1))
        return false;
    Warp *warp = model_warp(analysis);
    Merge merge = space == SPACE_SHARED ? merge_of(analysis, instruction) : (Merge){0};
    *request = request_at((Request){.bytes = MAX(bytes, merge.bytes),
                                    .lanes = (LaneMask)low_bits(warp->lane_count) &
                                             (is_matrix ? row_lanes(operation) : ALL_LANES),
                                    .is_load = operation->opcode == OP_LD,
                                    .merge = merge},
                          address_lanes(warp, instruction_address(instruction)));
    return true;
}

/* Turns a cp.async's request to its source. False if the access has no side in global memory. */
static bool turn_to_global(Analysis *analysis, const Instruction *instruction, Space space, Request *request)
{
    if (instruction->operation->opcode != OP_CP_ASYNC)
        return space == SPACE_GLOBAL;
    request->address = address_lanes(model_warp(analysis), operands_at(instruction->operands, 1));
    return true;
}

AccessCost access_cost(Analysis *analysis, const Instruction *instruction)
{
    AccessCost cost = {0};
    Space space = resolved_space(analysis, instruction);
    Request request;
    if (!make_request(analysis, instruction, space, &request))
        return cost;
    if (space == SPACE_SHARED && lanes_are_known(request.address))
        cost_shared(analysis, instruction, &request, &cost);
    else if (space == SPACE_SHARED)
        cost_swizzled(analysis, instruction, request, &cost);
    cost.merged_bytes = request.merge.bytes;
    if (space == SPACE_SHARED && !request.merge.follows_first)
        cost.shared_request_bytes = request.bytes;
    if (turn_to_global(analysis, instruction, space, &request)) {
        cost_global(analysis, instruction, &request, &cost);
        cost.global_request_bytes = request.bytes;
    }
    unsigned sectors = MAX(cost.active_sectors, cost.pitched_sectors);
    if (wastes_sectors(sectors, cost.needed_sectors))
        cost.wasted_sectors = sectors - cost.needed_sectors;
    cost.rests_on_guessed_shape = model_warp(analysis)->guess == GUESS_DOUBTFUL;
    return cost;
}

static LanePattern pattern_of(Analysis *analysis, const Instruction *instruction, const Request *request)
{
    LaneValue address = request->address;
    LanePattern pattern = {.lanes = request->lanes,
                           .active = request->lanes & active_lanes(analysis, instruction),
                           .bytes = request->bytes,
                           .phase_lanes = phase_lanes(request),
                           .is_merged = request->merge.bytes != 0};
    EACH_LANE (lane) {
        uint64_t offset = address.offsets ? (uint64_t)sign_extended(address.offsets[lane], address.bits) : 0;
        pattern.offsets[lane] = (int64_t)(address.base % (BANK_COUNT * WORD_BYTES) + offset);
        pattern.rows[lane] = address.rows ? address.rows[lane] : 0;
    }
    return pattern;
}

static LanePattern shared_pattern(Analysis *analysis, const Instruction *instruction, Request request)
{
    if (lanes_are_known(request.address))
        return pattern_of(analysis, instruction, &request);
    LaneValue forms[MOST_SWIZZLES];
    unsigned count = swizzles_of(analysis, instruction, forms);
    request = request_at(request, forms[0]);
    LanePattern pattern = pattern_of(analysis, instruction, &request);
    pattern.swizzles = count;
    return pattern;
}

AccessLanes access_lanes(Analysis *analysis, const Instruction *instruction)
{
    AccessLanes lanes = {0};
    Space space = resolved_space(analysis, instruction);
    Request request;
    if (!make_request(analysis, instruction, space, &request))
        return lanes;
    if (access_cost(analysis, instruction).conflict_ways)
        lanes.shared = shared_pattern(analysis, instruction, request);
    if (turn_to_global(analysis, instruction, space, &request) && lanes_are_known(request.address))
        lanes.global = pattern_of(analysis, instruction, &request);
    return lanes;
}
