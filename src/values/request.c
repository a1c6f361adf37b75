#include "values/request.h"

/* The distinct addresses in order, by an insertion sort, since they are nearly always in order already. */
static unsigned list_addresses(const WarpRequest *request, LaneMask lanes, uint64_t addresses[WARP_SIZE])
{
    unsigned count = 0;
    for (lanes &= request->lanes; lanes; lanes &= lanes - 1) {
        uint64_t address = request->addresses[__builtin_ctz(lanes)];
        unsigned at = count;
        while (at > 0 && addresses[at - 1] > address)
            at--;
        if (at > 0 && addresses[at - 1] == address)
            continue;
        for (unsigned from = count++; from > at; from--)
            addresses[from] = addresses[from - 1];
        addresses[at] = address;
    }
    return count;
}

void list_sectors(const WarpRequest *request, Sectors *sectors)
{
    uint64_t addresses[WARP_SIZE], next = 0;
    unsigned count = list_addresses(request, ALL_LANES, addresses);
    sectors->count = sectors->bytes = 0;
    for (unsigned at = 0; at < count; at++) {
        uint64_t first = addresses[at] / SECTOR_BYTES;
        uint64_t last = first + (addresses[at] % SECTOR_BYTES + request->bytes - 1) / SECTOR_BYTES;
        for (next = MAX(next, first); next <= last; next++)
            sectors->numbers[sectors->count++] = next;
        sectors->bytes += at ? MIN(addresses[at] - addresses[at - 1], request->bytes) : request->bytes;
    }
}

static bool pairs_with(const WarpRequest *request, unsigned partner_bit)
{
    EACH_LANE (lane)
        if (request->lanes >> lane & request->lanes >> (lane ^ partner_bit) & 1 &&
            request->addresses[lane] != request->addresses[lane ^ partner_bit])
            return false;
    return true;
}

/* A phase moves 128 bytes. Lanes that load in pairs need half as much, so twice as many fit. */
unsigned phase_lanes(const WarpRequest *request, bool is_plain_load)
{
    unsigned lanes = WAVEFRONT_BYTES / MAX(request->bytes, BANK_BYTES);
    bool is_paired = lanes < WARP_SIZE && is_plain_load && (pairs_with(request, 1) || pairs_with(request, 2));
    return is_paired ? 2 * lanes : lanes;
}

static unsigned phase_ways(const WarpRequest *request, LaneMask lanes)
{
    uint64_t addresses[WARP_SIZE], word = 0;
    unsigned count = list_addresses(request, lanes, addresses), ways = 0;
    uint8_t words_in[BANK_COUNT] = {0};
    for (unsigned at = 0; at < count; at++) {
        uint64_t first = addresses[at] / BANK_BYTES;
        uint64_t last = first + (addresses[at] % BANK_BYTES + request->bytes - 1) / BANK_BYTES;
        for (word = MAX(word, first); word <= last; word++) {
            unsigned words = ++words_in[word % BANK_COUNT];
            ways = MAX(ways, words);
        }
    }
    return ways;
}

BankCost bank_cost(const WarpRequest *request, unsigned lanes_per_phase)
{
    BankCost cost = {0};
    for (unsigned first = 0; first < WARP_SIZE; first += lanes_per_phase) {
        unsigned ways = phase_ways(request, (LaneMask)(low_bits(lanes_per_phase) << first));
        cost.ways = MAX(cost.ways, ways);
        cost.wavefronts += ways;
        cost.phases += ways > 0;
    }
    return cost;
}

/* A 16 by 16 matrix has twice as many rows as the others. */
LaneMask row_lanes(const Operation *operation)
{
    unsigned rows = operation->shape.m == 16 && operation->shape.n == 16 ? 16 : ROWS_PER_MATRIX;
    return (LaneMask)low_bits(MIN(rows * operation->repeat, WARP_SIZE));
}
