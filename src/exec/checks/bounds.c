/* Checks that an access lies within its variable, and is aligned. */
#include <inttypes.h>

#include "exec/checks/checks.h"

/* One lane's access. */
typedef struct {
    const Toucher *toucher;
    unsigned lane;
    const Location *location;
    const MemoryObject *object;
    uint64_t size;
} Access;

static void report(const Access *access, FaultKind kind, uint64_t figure, const char *guess)
{
    Step *step = access->toucher->step;
    Condition condition = condition_in(step, access->lane);
    /* An unknown loop may always end before this iteration, for a reason that only its caller knows. */
    if (kind == FAULT_BOUNDS && forking_of(step->path).is_in_forked_loop) {
        if (access->location->space == SPACE_SHARED && settle(&step->machine->unknowns, condition) != NEVER)
            add_doubt(step->machine, step->site, condition,
                      "the access leaves its variable if the loop goes on long enough");
        return;
    }
    report_fault(step->machine, (Fault){kind, party_of(step, access->lane, access->toucher->kind), NO_PARTY,
                                        *access->location, (uint32_t)figure, condition, .guess = guess});
}

/* Where the launch gives no size, the bounds are checked as far as they can be, and the rest is a doubt. */
static void note_dynamic_use(Machine *machine, const MemoryObject *object, uint64_t end)
{
    Checks *checks = machine->plan.checks;
    if (object->is_dynamic && object->space == SPACE_SHARED && !machine->plan.launch.dynamic_shared_source)
        checks->dynamic_bytes = MAX(checks->dynamic_bytes, end - object->base);
}

static bool check_bounds(const Access *access)
{
    Machine *machine = access->toucher->step->machine;
    const Location *location = access->location;
    uint64_t address = location->address.number, end = object_end(machine, access->object);
    if (location->space == SPACE_LOCAL)
        address = extended(address, OFFSET_BITS, true);
    bool is_inside = location->object
                         ? address >= access->object->base && address <= end && access->size <= end - address
                         : location->space != SPACE_SHARED;
    if (is_inside)
        note_dynamic_use(machine, access->object, address + access->size);
    else
        report(access, FAULT_BOUNDS, access->size,
               access->toucher->kind & TOUCH_GUESSED ? GUESSED_BOX : NULL);
    return is_inside;
}

/* The bits that the address can have bound it. Failing that, the conditions around it may. */
static void check_unknown_shared(const Access *access, uint64_t alignment, uint64_t open)
{
    Step *step = access->toucher->step;
    Machine *machine = step->machine;
    Unknowns *unknowns = &machine->unknowns;
    Scalar address = access->location->address;
    uint64_t begin = access->location->object ? access->object->base : 0;
    uint64_t end =
        access->location->object ? object_end(machine, access->object) : machine->memory.shared_end;
    bool is_bounded = address.number >= begin && address.number < end && open < end &&
                      address.number + open + access->size <= end;
    if (is_bounded) {
        begin = address.number;
        end = address.number + open + access->size;
    }
    note_dynamic_use(machine, access->object, is_bounded ? end : begin + 1);
    if ((!is_bounded || open & (alignment - 1)) && !machine->plan.checks->doubt.reason) {
        Condition is_inside = when_less(unknowns, (Scalar){address.number - begin, address.unknown},
                                        known_scalar(end - begin - access->size + 1), 32, false);
        Condition escapes = select_condition(unknowns, is_inside, NEVER, condition_in(step, access->lane));
        if (open & (alignment - 1) || settle(unknowns, escapes) != NEVER)
            add_doubt(machine, step->site, is_inside,
                      "the address in shared memory is not known, and may be %s",
                      is_bounded ? "misaligned" : "out of bounds");
    }
    check_blurred(access->toucher, access->lane, access->location, (uint32_t)access->size, begin, end);
}

/* Dynamic shared memory starts on a boundary that suits every instruction, unless static variables come
   first. */
static bool is_underaligned(const Access *access, uint64_t alignment)
{
    const MemoryObject *object = access->object;
    if (!access->location->object || object->is_buffer || object->is_realigned || object->is_argument ||
        object->space == SPACE_PARAM)
        return false;
    if (object->is_dynamic && object->space == SPACE_SHARED)
        return false;
    return variable_alignment(object->variable) < alignment;
}

static bool check_alignment(const Access *access, uint64_t alignment, uint64_t open)
{
    Scalar address = access->location->address;
    uint64_t known_bits = (alignment - 1) & (address.unknown ? ~and_above(open) : UINT64_MAX);
    if (address.number & known_bits) {
        /* Where the variable itself is what is out of line, another layout could put that right. */
        bool is_by_layout =
            is_underaligned(access, alignment) && !((address.number - access->object->base) & known_bits);
        report(access, is_by_layout ? FAULT_UNDERALIGNED : FAULT_MISALIGNED, alignment,
               is_by_layout ? "the variables are laid out in the order of their declarations" : NULL);
        return false;
    }
    if (is_underaligned(access, alignment))
        report(access, FAULT_UNDERALIGNED, alignment, "the variable gets no more alignment than it asks for");
    return true;
}

bool check_location(const Toucher *toucher, unsigned lane, Location *location, uint64_t size,
                    uint64_t alignment, uint64_t open)
{
    Access access = {toucher, lane, location,
                     &toucher->step->machine->program->objects.items[location->object], size};
    bool has_bounds = location->space == SPACE_SHARED || location->space == SPACE_CONST ||
                      (location->space == SPACE_LOCAL && !access.object->is_argument);
    if (has_bounds && !location->address.unknown && !check_bounds(&access))
        return false;
    if (!check_alignment(&access, alignment, open))
        return false;
    if (location->space == SPACE_SHARED && location->address.unknown)
        check_unknown_shared(&access, alignment, open);
    return true;
}
