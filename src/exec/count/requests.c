/* Counts the sectors and the wavefronts of each access that a warp makes. */
#include "exec/count/counter.h"
#include "exec/tensor/tensor.h"

enum {
    TAGS_PER_PASS = 4, /* the lines that L1 looks up in one cycle */
    MADE_UP_PLACES = 1 << 24,
};

/* The lanes of an access that go to one space. */
typedef struct {
    WarpRequest request;
    Space space;
    uint32_t object;
    const Operand *address;
    bool is_scattered;
    double share; /* of a machine instruction, where several such make one */
} Placed;

/* A parameter that only a callee uses, or that passes through memory, shows only now that it is a pointer. */
static void note_pointer(Step *step, Unknown base)
{
    Machine *machine = step->machine;
    DefinitionId id = id_map_find(&machine->unknowns.definition_ids, base);
    const Definition *root = id == NONE ? NULL : &machine->unknowns.definitions.items[id];
    if (!root || root->kind != DEFINED_AS_ARGUMENT || root->bits != machine->program->module->pointer_bits)
        return;
    IdPairs *found = &machine->plan.counter->found_pointers;
    VECTOR_EACH (pair, *found)
        if (pair->key == root->origin && pair->id == root->numbers[0])
            return;
    VECTOR_PUSH(machine->program->arena, *found, (IdPair){root->origin, (uint32_t)root->numbers[0]});
}

/* The distance between the places at which lanes may be put. The worst is that which keeps them in one bank,
   or in a sector each. */
static uint64_t spacing_of(const Placed *placed, Scenario scenario, Reach reach, bool is_bounded)
{
    bool is_shared = placed->space == SPACE_SHARED;
    uint64_t worst = is_bounded && !is_shared ? SECTOR_BYTES : WAVEFRONT_BYTES;
    if (is_bounded)
        return scenario == SCENARIO_MOST ? MAX(worst, reach.unit) : reach.unit;
    return is_shared && scenario == SCENARIO_USUAL ? MAX(MAX(placed->request.bytes, BANK_BYTES), reach.unit)
                                                   : worst;
}

/* Lanes with one Unknown keep their distances. The scenario says how far apart those with two lie. */
static void make_up_addresses(Step *step, const Unknown unknowns[WARP_SIZE], Placed *placed)
{
    Scenario scenario = step->machine->plan.counter->scenario;
    WarpRequest *request = &placed->request;
    Reach reach = reach_of_address(step, placed->address);
    bool is_bounded = reach.unit && reach.span / (double)reach.unit < MADE_UP_PLACES;
    uint64_t unit = spacing_of(placed, scenario, reach, is_bounded);
    uint64_t places = is_bounded ? (uint64_t)(reach.span / (double)unit) + 1 : MADE_UP_PLACES;
    Unknown first = unknowns[first_lane(request->lanes)], previous = first;
    uint64_t rank = 0;
    EACH_LANE_OF (lane, request->lanes) {
        rank += unknowns[lane] != previous;
        previous = unknowns[lane];
        /* At random, lanes would share the few places of a small table. */
        uint64_t place = scenario == SCENARIO_LEAST                ? mix(first, 0)
                         : scenario == SCENARIO_MOST && is_bounded ? mix(first, 0) % places + rank
                                                                   : mix(unknowns[lane], 0);
        request->addresses[lane] +=
            place % places * unit + (scenario == SCENARIO_LEAST ? rank * request->bytes : 0);
    }
    placed->is_scattered = !is_bounded;
    if (placed->space == SPACE_GLOBAL && placed->object == NO_OBJECT)
        note_pointer(step, first);
    /* One base for all the lanes moves them through the banks together. */
    if (rank || placed->space == SPACE_GLOBAL)
        note_guess(step, GUESSED_ADDRESS);
}

static Space space_in_lane(Step *step, const Addresses *addresses, unsigned lane)
{
    uint64_t address = (number_in(addresses->value, lane) + addresses->offset) & low_bits(addresses->bits);
    return space_of_generic(step->machine->program, address);
}

/* Takes those of the lanes that go to the same space as the first. */
static void place_lanes(Step *step, const Addresses *addresses, LaneMask lanes, Placed *placed)
{
    const WarpValue *value = addresses->value;
    Location first = locate(step, addresses, first_lane(lanes));
    EACH_LANE_OF (lane, addresses->space == SPACE_GENERIC && value->numbers_vary ? lanes : 0)
        lanes &= space_in_lane(step, addresses, lane) == first.space ? ALL_LANES : ~lane_bit(lane);
    placed->space = first.space;
    placed->object = first.object;
    placed->is_scattered = false;
    placed->request.lanes = lanes;
    uint64_t origin = number_in(value, first_lane(lanes));
    /* A small negative address must not wrap, and the banks repeat long before this. */
    uint64_t start = first.address.number + (first.space == SPACE_GLOBAL ? 0 : UINT64_C(1) << 40);
    EACH_LANE (lane)
        placed->request.addresses[lane] =
            start + (uint64_t)sign_extended(number_in(value, lane) - origin, addresses->bits);
    if (is_known_everywhere(value))
        return;
    Unknown unknowns[WARP_SIZE], any = 0;
    EACH_LANE_OF (lane, lanes)
        any |= unknowns[lane] = scalar_in(value, lane).unknown;
    if (any)
        make_up_addresses(step, unknowns, placed);
}

/* Unrolled code makes the same few requests many times over, at other offsets. */
static BankCost cached_bank_cost(Counter *counter, const WarpRequest *request, bool is_plain_load)
{
    uint64_t origin = request->addresses[first_lane(request->lanes)] / BANK_BYTES * BANK_BYTES;
    uint64_t key = mix(request->lanes, request->bytes << 1 | is_plain_load);
    EACH_LANE_OF (lane, request->lanes)
        key = (key << 5 | key >> 59) + (request->addresses[lane] - origin) * UINT64_C(0x9e3779b97f4a7c15);
    Arena *arena = counter->program->arena;
    uint32_t id = id_map_find(&counter->bank_cost_ids, key);
    if (id != NONE)
        return counter->bank_costs.items[id];
    BankCost cost = bank_cost(request, phase_lanes(request, is_plain_load));
    if (counter->bank_costs.count < UINT16_MAX) {
        *id_map_at(&counter->bank_cost_ids, arena, key) = counter->bank_costs.count;
        VECTOR_PUSH(arena, counter->bank_costs, cost);
    }
    return cost;
}

static void add_requests(const Step *step, Requests *sum, const Placed *placed, unsigned units,
                         unsigned needed)
{
    double weight = step->machine->plan.counter->weight;
    counted_warp(step->machine, step->warp)->units += weight * units;
    sum->requests += weight * placed->share;
    sum->units += weight * units;
    sum->needed += weight * needed;
}

static unsigned most_on_one_address(const WarpRequest *request)
{
    unsigned most = 1;
    EACH_LANE_OF (lane, request->lanes) {
        unsigned same = 0;
        EACH_LANE_OF (other, request->lanes)
            same += request->addresses[other] == request->addresses[lane];
        most = MAX(most, same);
    }
    return most;
}

/* Atomics on one address take turns, unless the compiler adds up the warp's integers first. */
static unsigned atomic_turns(const Step *step, const WarpRequest *request)
{
    unsigned turns = step->operation->effect == EFFECT_ATOMIC ? most_on_one_address(request) : 1;
    bool is_summed = turns == (unsigned)__builtin_popcount(request->lanes) &&
                     type_is_integer(step->operation->types[0]) && !has_modifier(step->operation, MOD_CAS);
    return is_summed ? 1 : turns;
}

static void count_shared(Step *step, const Placed *placed)
{
    Counter *counter = step->machine->plan.counter;
    BankCost cost = cached_bank_cost(counter, &placed->request, step->operation->opcode == OP_LD);
    add_requests(step, &tally_of(step)->shared, placed,
                 MAX(cost.wavefronts, atomic_turns(step, &placed->request)), cost.phases);
}

/* L1 keeps its data in the banks of shared memory. */
static unsigned l1_passes(Counter *counter, const WarpRequest *request, const Sectors *sectors)
{
    unsigned lines = 1;
    for (unsigned at = 1; at < sectors->count; at++)
        lines += sectors->numbers[at] / CACHE_LINE_SECTORS != sectors->numbers[at - 1] / CACHE_LINE_SECTORS;
    return MAX(cached_bank_cost(counter, request, true).wavefronts,
               (lines + TAGS_PER_PASS - 1) / TAGS_PER_PASS);
}

/* Each sector takes its own turns. */
static unsigned turns_of_sectors(const Step *step, const WarpRequest *request, const Sectors *sectors)
{
    unsigned most = atomic_turns(step, request), turns = 0;
    if (most == 1)
        return sectors->count;
    WarpRequest part = *request;
    for (unsigned at = 0; at < sectors->count; at++) {
        part.lanes = 0;
        EACH_LANE_OF (lane, request->lanes)
            part.lanes |=
                request->addresses[lane] / SECTOR_BYTES == sectors->numbers[at] ? lane_bit(lane) : 0;
        turns += most_on_one_address(&part);
    }
    return turns;
}

static void count_global(Step *step, const Placed *placed)
{
    Counter *counter = step->machine->plan.counter;
    Sectors sectors;
    list_sectors(&placed->request, &sectors);
    Tally *tally = tally_of(step);
    add_requests(step, &tally->global, placed, sectors.count, sectors_needed(sectors.bytes));
    tally->passes += counter->weight * l1_passes(counter, &placed->request, &sectors);
    touch_sectors(step, &sectors, placed->object, placed->is_scattered);
    if (step->operation->effect == EFFECT_ATOMIC)
        count_atomic_turns(step, placed->object, turns_of_sectors(step, &placed->request, &sectors));
}

/* The lanes' local memories are interleaved word by word, so each word of a warp is one line. */
static void count_local(Step *step, Placed *placed)
{
    double weight = step->machine->plan.counter->weight;
    WarpRequest *request = &placed->request;
    unsigned words = MAX(request->bytes / BANK_BYTES, 1);
    EACH_LANE_OF (lane, request->lanes)
        request->addresses[lane] = (request->addresses[lane] / BANK_BYTES * WARP_SIZE + lane) * BANK_BYTES;
    request->bytes = BANK_BYTES;
    Sectors sectors;
    list_sectors(request, &sectors);
    Tally *tally = tally_of(step);
    add_requests(step, &tally->local, placed, words * sectors.count, words * sectors_needed(sectors.bytes));
    tally->passes += weight * words * l1_passes(step->machine->plan.counter, request, &sectors);
}

/* The constant cache serves one address at a time. */
static void count_constant(Step *step, Placed *placed)
{
    Sectors distinct;
    placed->request.bytes = 1;
    list_sectors(&placed->request, &distinct);
    tally_of(step)->passes += step->machine->plan.counter->weight * (distinct.bytes - 1);
}

static void count_placed(Step *step, Placed *placed)
{
    if (placed->space == SPACE_SHARED)
        count_shared(step, placed);
    else if (placed->space == SPACE_GLOBAL)
        count_global(step, placed);
    else if (placed->space == SPACE_LOCAL)
        count_local(step, placed);
    else if (placed->space == SPACE_CONST)
        count_constant(step, placed);
}

/* `vector_bytes` is 0 unless ptxas merges the access into a vector, which starts at a multiple of that. */
static void count_lanes(Step *step, const Operand *address, Space space, LaneMask lanes, uint32_t bytes,
                        uint32_t vector_bytes)
{
    Addresses addresses = read_addresses(step, address, space, &step->machine->operands[MOST_SOURCES]);
    if (addresses.space == SPACE_CONST && is_uniform(addresses.value))
        return;
    Placed placed;
    placed.address = address;
    for (; lanes; lanes &= ~placed.request.lanes) {
        placed.share = 1;
        placed.request.bytes = CLAMP(MAX(bytes, vector_bytes), 1, MOST_LANE_BYTES);
        place_lanes(step, &addresses, lanes, &placed);
        for (unsigned lane = 0; vector_bytes && lane < WARP_SIZE; lane++)
            placed.request.addresses[lane] &= ~(uint64_t)(vector_bytes - 1);
        count_placed(step, &placed);
    }
}

/* A wmma's matrix moves as ldmatrix would move it, in pieces of eight rows by 16 bytes. */
static void count_strided_matrix(Step *step)
{
    Rows rows;
    list_matrix_rows(step, &rows);
    Placed placed = {
        .space = rows.rows[0].space, rows.rows[0].object, instruction_address(step->instruction)};
    bool has_wide_elements = type_bits(step->operation->types[0]) >= 32;
    placed.share = has_wide_elements ? 0.5 : placed.space == SPACE_SHARED ? 0.25 : 1;
    for (uint32_t first = 0; first < rows.count; first += ROWS_PER_MATRIX)
        for (uint32_t along = 0; along < rows.size; along += MATRIX_ROW_BYTES) {
            Unknown unknowns[WARP_SIZE], any = 0;
            placed.request.lanes = (LaneMask)low_bits(MIN(rows.count - first, ROWS_PER_MATRIX));
            placed.request.bytes = MIN(rows.size, MATRIX_ROW_BYTES);
            EACH_LANE_OF (row, placed.request.lanes) {
                placed.request.addresses[row] = rows.rows[first + row].address.number + along;
                any |= unknowns[row] = rows.rows[first + row].address.unknown;
            }
            if (any)
                make_up_addresses(step, unknowns, &placed);
            count_placed(step, &placed);
        }
}

static void count_async_copy(Step *step)
{
    uint32_t bytes = MIN(read_number(step, operand_at(step, 2), first_lane(step->lanes), 32), LINE_BYTES);
    CopyReaders readers = find_copy_readers(step);
    if (readers.unsure)
        note_guess(step, GUESSED_BRANCH);
    bool reads_unsure = step->machine->plan.counter->scenario != SCENARIO_LEAST;
    count_lanes(step, operand_at(step, 0), SPACE_SHARED, step->lanes, bytes, 0);
    count_lanes(step, operand_at(step, 1), SPACE_GLOBAL, readers.sure | (reads_unsure ? readers.unsure : 0),
                bytes, 0);
}

void count_access(Step *step)
{
    const Operation *operation = step->operation;
    const Operand *address = instruction_address(step->instruction);
    if (operation->opcode == OP_CP_ASYNC) {
        count_async_copy(step);
    } else if (operation->traits & TRAIT_ROW_ADDRESSES) {
        count_lanes(step, address, matrix_space(operation), step->lanes & row_lanes(operation),
                    MATRIX_ROW_BYTES, 0);
    } else if (operation->traits & (TRAIT_MATRIX_LOAD | TRAIT_MATRIX_STORE)) {
        count_strided_matrix(step);
    } else if (!(operation->traits & TRAIT_SIZED)) {
        const Routine *routine = step->path->frame->routine;
        FunctionSource *source = step->machine->program->source;
        Merge merge = source->merge(source, routine->function, step->site - routine->first_site);
        if (!merge.follows_first)
            count_lanes(step, address, operation->space, step->lanes,
                        operation->vector * type_bits(operation->types[0]) / 8, merge.bytes);
    }
}

static void count_tensor_copy(Step *step, const Operand *map, unsigned lane, bool is_store, unsigned targets)
{
    Counter *counter = step->machine->plan.counter;
    const Operand *vector = map && map->nested > 1 ? map + 2 : NULL;
    int64_t coordinates[MOST_AXES];
    uint32_t axes = vector ? CLAMP(vector->nested, 1, MOST_AXES) : 1;
    for (uint32_t axis = 0; axis < axes; axis++) {
        Scalar at = scalar_in(read_element(step, vector, axis, TYPE_S32, &step->machine->operands[1]), lane);
        coordinates[axis] = sign_extended(at.number + at.unknown, 32);
    }
    uint64_t key;
    double bytes = (double)stated_box_bytes(step, map, lane, &key);
    touch_box(step, key, coordinates, axes, bytes, is_store);
    tally_of(step)->bulk_bytes += counter->weight * bytes;
    counter->expected_bytes -= is_store ? 0 : counter->weight * bytes * targets;
    if (bytes)
        return;
    tally_of(step)->unsized_copies += counter->weight;
    counter->multicast_copies += is_store ? 0 : counter->weight * targets;
    if (is_store)
        note_guess(step, GUESSED_BOX_SIZE);
}

void count_bulk_copy(Step *step)
{
    Counter *counter = step->machine->plan.counter;
    BulkCopy copy = decode_bulk_copy(step);
    const Operand *global = copy.is_load ? copy.source : copy.target;
    EACH_LANE_OF (lane, step->lanes) {
        unsigned targets =
            copy.block_mask ? __builtin_popcountll(read_number(step, copy.block_mask, lane, 16)) : 1;
        if (!copy.size) {
            count_tensor_copy(step, global, lane, !copy.is_load, targets);
            continue;
        }
        uint64_t bytes = read_number(step, copy.size, lane, 32);
        counter->expected_bytes -= copy.is_load ? counter->weight * (double)bytes * targets : 0;
        if (copy.is_load && step->operation->second_space == SPACE_SHARED)
            continue;
        Addresses addresses = read_addresses(step, global, SPACE_GLOBAL, &step->machine->operands[0]);
        Location start = locate(step, &addresses, lane);
        touch_stretch(step, &start, bytes, !copy.is_load);
        tally_of(step)->bulk_bytes += counter->weight * (double)bytes;
    }
}
