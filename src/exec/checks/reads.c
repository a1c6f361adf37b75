/* The quick way to check a warp's read. Most reads of shared memory meet no write before the next barrier, so
   they are only logged, and go into their lines' lists if a write does come. */
#include "exec/checks/checks.h"

enum {
    MOST_LOGGED_READS = 1 << 14
};

struct LoggedRead {
    RecordedAccess record;
    uint32_t owner, size;
    uint32_t addresses[WARP_SIZE];
};

static void start_log(Machine *machine)
{
    Watch *watch = &machine->plan.checks->watch;
    watch->logged_reads.count = 0;
    watch->log++;
    watch->log_epoch = machine->epoch;
}

/* The first of the lanes, and those straight after it that have its address. */
static LaneMask lanes_at_address(const LoggedRead *read, LaneMask lanes)
{
    uint32_t address = read->addresses[first_lane(lanes)];
    LaneMask same = 0;
    EACH_LANE_OF (lane, lanes) {
        if (read->addresses[lane] != address)
            break;
        same |= lane_bit(lane);
    }
    return same;
}

void flush_reads(Machine *machine)
{
    Watch *watch = &machine->plan.checks->watch;
    watch->logged_reads.count = watch->log_epoch == machine->epoch ? watch->logged_reads.count : 0;
    VECTOR_EACH (read, watch->logged_reads) {
        RecordedAccess record = read->record;
        for (LaneMask rest = read->record.lanes; rest; rest &= ~record.lanes) {
            uint32_t address = read->addresses[first_lane(rest)];
            record.lanes = lanes_at_address(read, rest);
            record.bytes = bytes_in_line(address, read->size);
            record_read(machine, &machine->memory.shared[read->owner][address / LINE_BYTES], record);
        }
        machine->steps += LANE_BY_LANE_STEPS / 2;
    }
    start_log(machine);
}

/* How a warp's addresses lie around that of its first lane. */
typedef struct {
    int64_t offsets[WARP_SIZE];
    int64_t least, most;
    uint64_t low_bits; /* those that any offset has */
} Scatter;

static void measure_scatter(const Addresses *addresses, LaneMask lanes, Scatter *scatter)
{
    const WarpValue *value = addresses->value;
    uint64_t first = number_in(value, first_lane(lanes));
    scatter->least = scatter->most = 0;
    scatter->low_bits = 0;
    EACH_LANE (lane) {
        uint64_t difference = has_lane(lanes, lane) ? number_in(value, lane) - first : 0;
        int64_t offset = addresses->bits == 32 ? (int32_t)difference : (int64_t)difference;
        scatter->offsets[lane] = offset;
        scatter->least = MIN(scatter->least, offset);
        scatter->most = MAX(scatter->most, offset);
        scatter->low_bits |= (uint64_t)offset;
    }
}

static LoggedRead *log_read(const Toucher *toucher, LaneMask lanes, const Location *first,
                            const Scatter *scatter, uint32_t size)
{
    Machine *machine = toucher->step->machine;
    Watch *watch = &machine->plan.checks->watch;
    if (watch->log_epoch != machine->epoch || watch->logged_reads.count == MOST_LOGGED_READS)
        flush_reads(machine);
    VECTOR_PUSH(&machine->arena, watch->logged_reads,
                (LoggedRead){record_of(toucher, lanes, 0, 0), first->owner, .size = size});
    LoggedRead *read = &VECTOR_LAST(watch->logged_reads);
    EACH_LANE (lane)
        read->addresses[lane] = (uint32_t)(first->address.number + (uint64_t)scatter->offsets[lane]);
    watch->shared_reads++;
    return read;
}

static void check_logged_read(const Toucher *toucher, const LoggedRead *read, Location location)
{
    Step *step = toucher->step;
    Machine *machine = step->machine;
    Line *lines = machine->memory.shared[read->owner];
    for (LaneMask rest = read->record.lanes, same; rest; rest &= ~same) {
        same = lanes_at_address(read, rest);
        location.address.number = read->addresses[first_lane(same)];
        Line *line = &lines[location.address.number / LINE_BYTES];
        ByteSet bytes = bytes_in_line(location.address.number, read->size);
        line->log = machine->plan.checks->watch.log;
        if (line->writes)
            compare_read(toucher, same, &location, line, bytes);
        if ((line->pieces || bytes & ~line->written) && machine->plan.slice != SLICE_DATA)
            check_is_written(step, first_lane(same), &location, read->size);
    }
}

static bool have_one_condition(const Step *step, LaneMask lanes)
{
    EACH_LANE_OF (lane, step->conditions ? lanes : 0)
        if (step->conditions[lane] != step->conditions[first_lane(lanes)])
            return false;
    return true;
}

static bool is_plain_shared(const Step *step, LaneMask lanes, const Location *first, const Scatter *scatter,
                            uint32_t size)
{
    const Machine *machine = step->machine;
    const MemoryObject *object = &machine->program->objects.items[first->object];
    int64_t address = (int64_t)first->address.number,
            end = (int64_t)MIN(object_end(machine, object), machine->memory.shared_end);
    return first->space == SPACE_SHARED && first->object && !first->address.unknown && size <= LINE_BYTES &&
           address >= 0 && address < end && scatter->least >= (int64_t)object->base - address &&
           scatter->most <= end - size - address && !machine->plan.checks->watch.blurred[1].count &&
           have_one_condition(step, lanes);
}

/* One lane stands for all in the checks of the variable. */
bool check_warp_read(const Toucher *toucher, LaneMask lanes, const Addresses *addresses, uint32_t size)
{
    Step *step = toucher->step;
    if (!lanes || toucher->kind != TOUCH_READS || addresses->value->unknowns_vary || size & (size - 1))
        return false;
    Scatter scatter;
    measure_scatter(addresses, lanes, &scatter);
    Location first = locate(step, addresses, first_lane(lanes)), last = first;
    last.address.number += (uint64_t)scatter.most;
    if ((scatter.low_bits | first.address.number) & (size - 1))
        return false;
    if (first.space == SPACE_GLOBAL) {
        bool is_one_buffer = scatter.least > INT32_MIN && scatter.most < INT32_MAX;
        return is_one_buffer && !is_worth_recording(toucher, &first) &&
               check_location(toucher, first_lane(lanes), &first, size, size, addresses->value->open);
    }
    if (!is_plain_shared(step, lanes, &first, &scatter, size))
        return false;
    unsigned lane = first_lane(lanes);
    while (scatter.offsets[lane] != scatter.most || !has_lane(lanes, lane))
        lane++;
    check_location(toucher, lane, &last, size, size, 0);
    check_logged_read(toucher, log_read(toucher, lanes, &first, &scatter, size), first);
    return true;
}
