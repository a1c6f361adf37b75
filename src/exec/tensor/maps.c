/* Tensor maps. Only the size of a map's box matters here: the launch gives it, the kernel sets it, or it is
   inferred. */
#include <inttypes.h>

#include "exec/checks/checks.h"
#include "exec/tensor/tensor.h"

/* The fields that are followed. The first are the box's dimensions. */
enum {
    FIELD_ELEMENT_TYPE = MOST_AXES,
    FIELD_COUNT,
};

static Location locate_map(Step *step, const Operand *operand, Space space, unsigned lane)
{
    Addresses addresses = read_addresses(step, operand, space, &step->machine->operands[0]);
    return locate(step, &addresses, lane);
}

static uint32_t *field_of(Machine *machine, const Location *map, uint32_t field)
{
    return id_map_at(&machine->map_fields, &machine->arena, location_key(map, field));
}

static void replace_field(Step *step, unsigned lane)
{
    Location map = locate_map(step, operand_at(step, 0), step->operation->space, lane);
    bool is_dimension = has_modifier(step->operation, MOD_BOX_DIM);
    if (!is_dimension && !has_modifier(step->operation, MOD_ELEMTYPE))
        return;
    uint32_t field =
        is_dimension ? read_number(step, operand_at(step, 1), lane, 32) % MOST_AXES : FIELD_ELEMENT_TYPE;
    Scalar value = scalar_in(
        read_operand(step, operand_at(step, 1 + is_dimension), TYPE_U32, &step->machine->operands[0]), lane);
    *field_of(step->machine, &map, field) = value.unknown ? NONE : (uint32_t)value.number;
}

static void copy_map(Step *step, unsigned lane)
{
    Location target = locate_map(step, operand_at(step, 0), SPACE_GLOBAL, lane);
    Location source = locate_map(step, operand_at(step, 1), SPACE_SHARED, lane);
    for (uint32_t field = 0; field < FIELD_COUNT; field++) {
        uint32_t value = *field_of(step->machine, &source, field);
        *field_of(step->machine, &target, field) = value;
    }
}

void run_map_instruction(Step *step)
{
    EACH_LANE_OF (lane, step->operation->opcode == OP_TENSORMAP_REPLACE ? step->lanes : 0)
        replace_field(step, lane);
    if (step->operation->opcode == OP_TENSORMAP_CP_FENCEPROXY)
        copy_map(step, first_lane(step->lanes));
}

/* 0 unless the kernel has set them. The sizes are those of the table in "tensormap.replace" in the PTX ISA.
 */
static uint64_t bytes_of_fields(const Machine *machine, const Location *map)
{
    static const uint8_t sizes[] = {1, 2, 4, 4, 8, 8, 2, 4, 4, 8, 2, 4, 4};
    uint32_t type = id_map_find(&machine->map_fields, location_key(map, FIELD_ELEMENT_TYPE));
    uint64_t bytes =
        type < G_N_ELEMENTS(sizes) && id_map_find(&machine->map_fields, location_key(map, 0)) != NONE
            ? sizes[type]
            : 0;
    for (uint32_t field = 0; field < MOST_AXES; field++) {
        uint32_t size = id_map_find(&machine->map_fields, location_key(map, field));
        bytes *= size == NONE ? 1 : CLAMP(size, 1, 256);
    }
    return bytes;
}

/* The place of a map among the parameters, or of the pointer to it. */
static bool find_parameter(const KernelCode *program, const Location *map, uint32_t *parameter,
                           uint64_t *offset)
{
    const MemoryObject *object = &program->objects.items[map->object];
    *parameter = object->parameter;
    *offset = object->is_buffer ? object->field : map->address.number - object->base;
    return object->parameter != NONE && !map->address.unknown &&
           (!object->is_buffer || map->address.number == object->base);
}

static uint32_t add_box(Step *step, const Location *map)
{
    Boxes *boxes = step->machine->plan.boxes;
    uint32_t parameter;
    uint64_t offset;
    bool is_parameter = find_parameter(step->machine->program, map, &parameter, &offset);
    /* Each block may have maps of its own, so those are told apart by where they are used. */
    uint64_t key = is_parameter ? location_key(map, 0) : step->site;
    uint32_t *id = id_map_at(&boxes->ids, boxes->arena, key);
    if (*id == NONE) {
        const char *name = !is_parameter
                               ? arena_format(boxes->arena, "the tensor map at %s",
                                              name_site(boxes->arena, step->machine->program, step->site))
                           : offset ? arena_format(boxes->arena, "parameter %u+%" PRIu64, parameter, offset)
                                    : arena_format(boxes->arena, "parameter %u", parameter);
        *id = boxes->all.count;
        VECTOR_PUSH(boxes->arena, boxes->all, (Box){name, .bound = UINT64_MAX});
    }
    return *id;
}

static uint64_t bytes_of_map(const Machine *machine, const Location *map)
{
    uint32_t parameter;
    uint64_t offset, built = bytes_of_fields(machine, map);
    const Argument *given = find_parameter(machine->program, map, &parameter, &offset)
                                ? find_argument(&machine->plan.launch, parameter, offset, true)
                                : NULL;
    return built || !given ? built : (uint64_t)given->integer;
}

uint64_t stated_box_bytes(Step *step, const Operand *operand, unsigned lane, uint64_t *key)
{
    Location map = locate_map(step, operand, SPACE_GENERIC, lane);
    uint32_t parameter;
    uint64_t offset;
    *key = find_parameter(step->machine->program, &map, &parameter, &offset) ? location_key(&map, 0)
                                                                             : step->site;
    return bytes_of_map(step->machine, &map);
}

CopySize box_size(Step *step, const Operand *operand, unsigned lane, const Location *shared,
                  const Mbarrier *mbarrier)
{
    Machine *machine = step->machine;
    Location map = locate_map(step, operand, SPACE_GENERIC, lane);
    uint64_t stated = bytes_of_map(machine, &map);
    if (stated)
        return (CopySize){.bytes = stated};
    uint32_t id = add_box(step, &map);
    const Box *box = &machine->plan.boxes->all.items[id];
    if (!box->size.bytes) {
        machine->is_surveying = true;
        survey_copy(step, id, shared, mbarrier);
    } else if (machine->plan.checks) {
        add_assumption(machine, "the box of %s was %s to hold %" PRIu64 " bytes, from %s", box->name,
                       box->size.is_guessed ? "guessed" : "inferred", box->size.bytes, box->basis);
    }
    return box->size;
}
