#include "model/execute.h"

/* One thread in the middle of a step. It sees other lanes only through `first_operands`. */
typedef struct {
    Machine *machine;
    Event *event;
    uint32_t lane;
    LaneMask executing;
    const uint64_t *first_operands; /* by lane */
    uint64_t second_result;
} Thread;

uint64_t scramble(uint64_t a, uint64_t b)
{
    uint64_t mixed = (a ^ (b * 0x9E3779B97F4A7C15U)) * 0xBF58476D1CE4E5B9U;
    return ((mixed ^ (mixed >> 29)) * 0x94D049BB133111EBU) >> 32;
}

/* Small values make comparisons come out both ways. */
static uint64_t small(uint64_t a, uint64_t b)
{
    return scramble(a, b) % 8;
}

static uint64_t truncated(uint64_t value, uint32_t bits)
{
    return bits >= 64 ? value : value & (((uint64_t)1 << bits) - 1);
}

static uint64_t carry(const Thread *t)
{
    return t->machine->carries[t->lane];
}

static uint64_t set_carry(Thread *t, uint64_t total)
{
    t->machine->carries[t->lane] = total >> 32;
    return total;
}

static uint64_t with_second(Thread *t, uint64_t first, uint64_t second)
{
    t->second_result = second;
    return first;
}

/* A device function's callers may pass anything. */
static uint64_t parameter(const Thread *t)
{
    return small(t->machine->launch, t->machine->is_kernel ? 0 : t->lane);
}

/* Near where signed or unsigned numbers wrap round, or anywhere. */
static uint64_t extreme(const Thread *t)
{
    uint64_t launch = t->machine->launch;
    return launch % 3 ? (launch % 3 << 31) - scramble(launch, 2) % 64 : scramble(launch, 2);
}

/* Bit by bit, as the ISA defines bfe. */
static uint64_t field(uint64_t value, uint64_t position, uint64_t length, bool is_signed)
{
    position &= 255;
    length &= 255;
    uint64_t sign = is_signed && length ? value >> MIN(position + length - 1, 31) & 1 : 0;
    uint64_t result = 0;
    for (uint32_t bit = 0; bit < 32; bit++)
        result |= (bit < length && position + bit < 32 ? value >> (position + bit) & 1 : sign) << bit;
    return result;
}

/* Notes the access, and returns the word of local memory that it touches, or NULL. */
static uint32_t *touch(Thread *t, Space space, uint64_t address)
{
    if (space == SPACE_GENERIC) {
        space = address >> WINDOW_BITS;
        address -= space == SPACE_GLOBAL ? 0 : window(space);
    }
    t->event->is_access = true;
    t->event->spaces[t->lane] = space;
    t->event->addresses[t->lane] = address;
    return space == SPACE_LOCAL ? &t->machine->local[t->lane][address / 4 % LOCAL_WORDS] : NULL;
}

static uint64_t cover(Thread *t, Space space, uint64_t address, uint32_t bytes)
{
    touch(t, space, address);
    t->event->bytes = bytes;
    return 0;
}

static uint64_t load(Thread *t, Space space, uint64_t address)
{
    const uint32_t *word = touch(t, space, address);
    return word ? *word : small(address, t->machine->time);
}

static uint64_t store(Thread *t, Space space, uint64_t address, uint64_t value)
{
    uint32_t *word = touch(t, space, address);
    if (word)
        *word = value;
    return 0;
}

static uint64_t lanes_before(const Thread *t)
{
    return __builtin_popcount(t->executing & ((1U << t->lane) - 1));
}

static uint64_t matching(const Thread *t, LaneMask members, uint64_t value)
{
    LaneMask found = 0;
    LANE_EACH (lane, members & t->executing)
        found |= (LaneMask)(t->first_operands[lane] == value) << lane;
    return found;
}

static uint64_t ballot(const Thread *t, LaneMask members)
{
    return matching(t, members, true);
}

static uint64_t sum(const Thread *t, LaneMask members)
{
    uint64_t total = 0;
    LANE_EACH (lane, members & t->executing)
        total += t->first_operands[lane];
    return total;
}

static uint64_t leader(const Thread *t, LaneMask members)
{
    return __builtin_ctz(members & t->executing);
}

/* The first lane of the thread's part of the warp, by a shuffle's control operand. */
static uint64_t segment(const Thread *t, uint64_t control)
{
    return t->lane & (control >> 8) & 31;
}

/* What an absent lane gives is undefined; here the first that is present stands in for it. */
static uint64_t shuffle(Thread *t, uint64_t source, uint64_t control)
{
    bool in_range = source <= (segment(t, control) | (control & 31 & ~(control >> 8)));
    uint32_t lane = in_range ? source : t->lane;
    t->event->misled |= (~t->executing >> lane & 1) << t->lane;
    return with_second(t, t->first_operands[t->executing >> lane & 1 ? lane : leader(t, ~0U)], in_range);
}

static uint64_t evaluate(Thread *t, StepKind operation, uint64_t a, uint64_t b, uint64_t c)
{
    switch (operation) {
        /* NOLINTBEGIN(bugprone-branch-clone) */
#define OPERATION(id, form, result) \
    case DO_##id:                   \
        return result;
#include "model/operations.def"
#undef OPERATION
    /* NOLINTEND(bugprone-branch-clone) */
    default:
        return 0;
    }
}

static uint64_t read_special(const Machine *machine, SpecialRegister which, uint32_t lane)
{
    BlockShape block = machine->block;
    uint32_t thread = machine->first_thread + lane;
    const uint64_t values[SREG_COUNT] = {[SREG_TID_X] = thread % block.x,
                                         [SREG_TID_Y] = thread / block.x % block.y,
                                         [SREG_TID_Z] = thread / block.x / block.y,
                                         [SREG_LANEID] = lane,
                                         [SREG_LANEMASK_LT] = (1U << lane) - 1,
                                         [SREG_NTID_X] = block.x,
                                         [SREG_NTID_Y] = block.y,
                                         [SREG_CTAID_X] = machine->block_id,
                                         [SREG_SMID] = small(machine->launch, machine->time)};
    return values[which];
}

uint64_t machine_read(const Machine *machine, StepArgument argument, uint32_t lane)
{
    if (argument.kind == ARGUMENT_SPECIAL)
        return read_special(machine, argument.value, lane);
    if (argument.kind == ARGUMENT_SYMBOL)
        return machine->symbols[argument.value];
    return argument.kind == ARGUMENT_REGISTER ? machine->registers[argument.value][lane] : argument.value;
}

void machine_write(Machine *machine, const Step *step, uint32_t index, uint32_t lane, uint64_t value)
{
    uint32_t reg = step->arguments[index].value;
    if (index < step->written_count)
        machine->registers[reg][lane] = truncated(value, register_bits(reg));
}

void machine_execute_lane(Machine *machine, const Step *step, Event *event, uint32_t lane)
{
    const StepArgument *reads = step->arguments + step->written_count;
    Thread thread = {machine, event, lane, event->executing, event->first_operands, 0};
    event->results[lane] =
        evaluate(&thread, step->operation, event->first_operands[lane], machine_read(machine, reads[1], lane),
                 machine_read(machine, reads[2], lane));
    machine_write(machine, step, 0, lane, event->results[lane]);
    machine_write(machine, step, 1, lane, thread.second_result);
}

void machine_execute(Machine *machine, const Step *step, Event *event)
{
    machine->time++;
    LANE_EACH (lane, event->together) {
        event->first_operands[lane] = machine_read(machine, step->arguments[step->written_count], lane);
        event->executing |= (LaneMask)guard_holds(machine, step, lane) << lane;
    }
    LANE_EACH (lane, event->executing)
        machine_execute_lane(machine, step, event, lane);
}

LaneMask machine_start(Machine *machine, const ModelProgram *program, uint32_t warp, GRand *random)
{
    *machine = (Machine){.block = program->block,
                         .is_kernel = program->is_kernel,
                         .first_thread = warp * WARP_SIZE,
                         .launch = g_rand_int(random)};
    machine->block_id = small(machine->launch, 1);
    for (uint32_t lane = 0; lane < WARP_SIZE; lane++) {
        uint64_t garbage = g_rand_int(random);
        machine->carries[lane] = garbage & 1;
        for (uint32_t reg = 0; reg < REGISTER_COUNT; reg++)
            machine->registers[reg][lane] = truncated(small(garbage, reg), register_bits(reg));
        for (uint32_t word = 0; word < LOCAL_WORDS; word++)
            machine->local[lane][word] = small(garbage, REGISTER_COUNT + word);
    }
    return truncated(UINT32_MAX, block_threads(program->block) - machine->first_thread);
}
