/* Tells when a load may read shared memory that nothing wrote. */
#include "exec/checks/checks.h"

static bool is_surely_written(Machine *machine, uint32_t owner, uint64_t address)
{
    return when_written(&machine->memory, &machine->memory.shared[owner][address / LINE_BYTES],
                        bytes_in_line(address, 1)) == ALWAYS;
}

/* What is written stays so, and the part therefore only shrinks. */
static void shrink_part(Machine *machine, UnwrittenPart *part)
{
    while (part->begin < part->end && is_surely_written(machine, part->owner, part->begin))
        part->begin++;
    while (part->begin < part->end && is_surely_written(machine, part->owner, part->end - 1))
        part->end--;
    uint64_t address = part->begin;
    while (address < part->end && !(machine->memory.shared[part->owner][address / LINE_BYTES].written &
                                    bytes_in_line(address, part->end - address)))
        address += LINE_BYTES - address % LINE_BYTES;
    machine->steps += (address - part->begin) / LINE_BYTES / 64;
    part->is_blank = address >= part->end;
    part->store_count = machine->memory.store_count;
}

static const UnwrittenPart *unwritten_part(Machine *machine, const Location *location)
{
    Watch *watch = &machine->plan.checks->watch;
    VECTOR_EACH (part, watch->unwritten_parts)
        if (part->owner == location->owner && part->object == location->object) {
            if (part->store_count != machine->memory.store_count)
                shrink_part(machine, part);
            return part;
        }
    const MemoryObject *object = &machine->program->objects.items[location->object];
    UnwrittenPart part = {location->owner, location->object, FIRST_SHARED_ADDRESS,
                          .end = machine->memory.shared_end};
    if (location->object) {
        part.begin = object->base;
        part.end = MIN(part.end, object_end(machine, object));
    }
    shrink_part(machine, &part);
    VECTOR_PUSH(&machine->arena, watch->unwritten_parts, part);
    return &VECTOR_LAST(watch->unwritten_parts);
}

/* When an access at an unknown address starts within that part, or reaches into it. */
static Condition when_within(Unknowns *unknowns, const UnwrittenPart *part, Scalar address, uint32_t size)
{
    if (part->begin >= part->end)
        return NEVER;
    return when_less(unknowns, (Scalar){address.number + size - 1 - part->begin, address.unknown},
                     known_scalar(part->end - part->begin + size - 1), 32, false);
}

/* Padding is shorter than its structure's alignment. A larger alignment than that of a double may instead be
   an array's, for the sake of vector accesses. */
static bool may_be_padding(const Step *step, const Line *line, const Location *location, uint32_t size)
{
    const Variable *variable = step->machine->program->objects.items[location->object].variable;
    uint64_t alignment = variable ? variable_alignment(variable) : 1, address = location->address.number;
    uint64_t unit =
        MAX((uint64_t)size * step->operation->vector, size == 1 || alignment <= 8 ? alignment : 1);
    unit = CLAMP(unit, 1, LINE_BYTES);
    return line->written & bytes_in_line(address - address % unit, unit);
}

/* A word of which only some bytes were written is usually a packed tail, whose other bytes are dropped. */
uint32_t taint_if_unwritten(Step *step, unsigned lane, const Location *location, uint32_t size)
{
    Machine *machine = step->machine;
    Unknowns *unknowns = &machine->unknowns;
    const Line *line = line_at(&machine->memory, location, true);
    ByteSet bytes = bytes_in_line(location->address.number, size);
    Condition is_written = when_written(&machine->memory, line, bytes);
    if (is_written == ALWAYS)
        return NO_TAINT;
    Condition condition = select_condition(unknowns, is_written, NEVER, condition_in(step, lane));
    bool is_doubtful = is_written == NEVER && line->written & bytes;
    if (location->address.unknown) {
        const UnwrittenPart *part = unwritten_part(machine, location);
        condition = both(unknowns, condition, when_within(unknowns, part, location->address, size));
        is_doubtful |= !part->is_blank || machine->plan.checks->watch.blurred_writes.end;
    } else {
        is_doubtful |= is_under_blurred_write(machine, location);
    }
    if (settle(unknowns, condition) == NEVER)
        return NO_TAINT;
    machine->plan.checks->needs_data = true;
    return add_taint(
        step, lane,
        (Taint){TAINT_UNWRITTEN, step->site, .location = *location, .size = size, .condition = condition,
                .may_be_padding = may_be_padding(step, line, location, size), .is_doubtful = is_doubtful});
}
