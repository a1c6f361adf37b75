/* Gives every variable an address, and every pointer among the kernel's parameters a buffer of its own. */
#include "exec/program.h"

enum {
    /* Private variables start on a line of their own, with a gap, so that a call can copy whole lines. */
    PRIVATE_ALIGNMENT = 16,
    DYNAMIC_ALIGNMENT = 16,
    /* The generic windows take the regions from here on. */
    FIRST_WINDOW_REGION = 0xF0,
    MOST_CHASED_COPIES = 8,
};

static uint64_t middle_of_region(const KernelCode *program, uint64_t region)
{
    return (2 * region + 1) << (program->region_bits - 1);
}

static uint64_t first_window_region(const KernelCode *program)
{
    return FIRST_WINDOW_REGION << (program->module->pointer_bits == 64 ? 12 : 0);
}

uint64_t window_of(const KernelCode *program, Space space)
{
    bool has_window = space != SPACE_GLOBAL && space != SPACE_GENERIC;
    return has_window ? middle_of_region(program, first_window_region(program) + space) : 0;
}

Space space_of_generic(const KernelCode *program, uint64_t address)
{
    uint64_t window = (address >> program->region_bits) - first_window_region(program);
    return window > SPACE_GLOBAL && window < MEMORY_SPACE_COUNT ? (Space)window : SPACE_GLOBAL;
}

uint32_t global_object_at(const KernelCode *program, uint64_t address)
{
    uint64_t region = (address >> program->region_bits) - 1;
    return region < program->regions.count ? program->regions.items[region] : NO_OBJECT;
}

static uint32_t add_object(KernelCode *program, MemoryObject object)
{
    uint32_t id = program->objects.count;
    if (object.space == SPACE_GLOBAL) {
        if (program->regions.count + 1 >= first_window_region(program))
            return NO_OBJECT;
        VECTOR_PUSH(program->arena, program->regions, id);
        object.base = middle_of_region(program, program->regions.count);
    }
    VECTOR_PUSH(program->arena, program->objects, object);
    return id;
}

static uint32_t object_of_variable(KernelCode *program, const Variable *variable)
{
    uint32_t id = id_map_find(&program->object_ids, (uintptr_t)variable);
    if (id == NONE) {
        id = add_object(program,
                        (MemoryObject){variable->space, variable, .size = variable_size(variable),
                                       .parameter = NONE, .field = NONE, .is_dynamic = !variable->elements});
        *id_map_at(&program->object_ids, program->arena, (uintptr_t)variable) = id;
    }
    return id;
}

static const Variable *kernel_parameter(const KernelCode *program, uint32_t index)
{
    const FunctionHeader *header = kernel_of(program)->header;
    return &program->module->variables.items[header->first_variable + header->result_count + index];
}

static void add_variables(KernelCode *program)
{
    for (uint32_t at = 0; at < kernel_of(program)->header->parameter_count; at++) {
        uint32_t id = object_of_variable(program, kernel_parameter(program, at));
        program->objects.items[id].parameter = at;
        VECTOR_PUSH(program->arena, program->parameters, id);
    }
    VECTOR_EACH (each, program->routines) {
        Routine *routine = *each;
        const Function *function = routine->function;
        routine->objects = ARENA_ARRAY(program->arena, uint32_t, function->variables.count);
        for (uint32_t at = 0; at < function->variables.count; at++) {
            uint32_t id = object_of_variable(program, function->variables.items[at].declaration);
            MemoryObject *object = &program->objects.items[id];
            routine->objects[at] = id;
            /* ISA 1.x declares a kernel's parameters in its body. */
            if (!routine->index && function->variables.items[at].where == DECLARED_AS_PARAMETER &&
                object->parameter == NONE) {
                object->parameter = program->parameters.count;
                VECTOR_PUSH(program->arena, program->parameters, id);
            }
            /* A call's parameters are each thread's own. */
            if (object->space == SPACE_PARAM && object->parameter == NONE) {
                object->space = SPACE_LOCAL;
                object->is_argument = function->variables.items[at].where == DECLARED_IN_BODY;
            }
        }
    }
}

static int compare_declarations(const void *left, const void *right, void *context)
{
    const MemoryObject *objects = context;
    const MemoryObject *a = &objects[*(const uint32_t *)left], *b = &objects[*(const uint32_t *)right];
    return a->is_dynamic != b->is_dynamic ? COMPARE(a->is_dynamic, b->is_dynamic)
                                          : COMPARE(a->variable->offset, b->variable->offset);
}

/* Shared variables are packed as ptxas packs them, and all the dynamic ones start at one address. */
static void place_shared(KernelCode *program)
{
    IdVector *shared = &program->shared_objects;
    uint64_t next = FIRST_SHARED_ADDRESS, dynamic_alignment = DYNAMIC_ALIGNMENT;
    for (uint32_t id = NO_OBJECT + 1; id < program->objects.count; id++)
        if (program->objects.items[id].space == SPACE_SHARED)
            VECTOR_PUSH(program->arena, *shared, id);
    if (shared->count)
        qsort_r(shared->items, shared->count, sizeof *shared->items, compare_declarations,
                program->objects.items);
    VECTOR_EACH (id, *shared) {
        MemoryObject *object = &program->objects.items[*id];
        uint64_t alignment = MAX(1, variable_alignment(object->variable));
        if (object->is_dynamic) {
            dynamic_alignment = MAX(dynamic_alignment, alignment);
            continue;
        }
        object->base = round_up(next, alignment);
        next = object->base + MIN(object->size, UINT64_C(1) << OFFSET_BITS);
    }
    program->dynamic_shared_base = round_up(next, dynamic_alignment);
    VECTOR_EACH (id, *shared)
        if (program->objects.items[*id].is_dynamic)
            program->objects.items[*id].base = program->dynamic_shared_base;
}

static void place_others(KernelCode *program)
{
    uint64_t next[MEMORY_SPACE_COUNT] = {0};
    for (uint32_t id = NO_OBJECT + 1; id < program->objects.count; id++) {
        MemoryObject *object = &program->objects.items[id];
        if (object->space <= SPACE_SHARED || object->space >= (Space)MEMORY_SPACE_COUNT)
            continue;
        uint64_t alignment = MAX(PRIVATE_ALIGNMENT, variable_alignment(object->variable));
        object->base = round_up(next[object->space] + 1, alignment);
        next[object->space] = object->base + MIN(object->size, UINT64_C(1) << OFFSET_BITS);
    }
}

/* How sure it is that a value is a pointer from a parameter. */
typedef enum {
    POINTS_NOWHERE,
    POINTS_MAYBE, /* it is as wide as one */
    POINTS_SURELY,
} Pointing;

typedef struct {
    const Function *function;
    uint8_t *pointing; /* by value */
} PointerSearch;

/* The values from which a pointer may be made, by the rule of its operation. */
static IdSpan pointer_sources(const Function *function, ValueId value)
{
    const Instruction *writer = value_writer(function, value);
    if (!writer)
        return function->values.items[value].first_input == NONE ? (IdSpan){0} : phi_inputs(function, value);
    IdSpan reads = instruction_reads(function, writer);
    bool is_guarded = writer->guard && writer->guard->kind == OPERAND_REGISTER;
    reads = (IdSpan){reads.items + is_guarded, reads.count - is_guarded};
    switch (reads.count ? pointer_rule(writer->operation->opcode) : POINTER_NEVER) {
    case POINTER_UNKNOWN:
    case POINTER_NEVER:
        return (IdSpan){0};
    case POINTER_SUBTRACTED:
        return (IdSpan){reads.items, 1};
    case POINTER_INDEXED:
        return (IdSpan){reads.items + reads.count - 1, 1};
    default:
        return reads;
    }
}

static Pointing pointing_of(const PointerSearch *search, ValueId value)
{
    const Function *function = search->function;
    const Instruction *writer = value_writer(function, value);
    if (value_bits(function, value) != function->module->pointer_bits)
        return POINTS_NOWHERE;
    if (writer && writer->operation->effect == EFFECT_LOAD)
        return writer->operation->space == SPACE_PARAM ? POINTS_MAYBE : POINTS_NOWHERE;
    if (writer && (writer->operation->opcode == OP_CVTA || (writer->has_symbols && !writer->input_count)))
        return POINTS_SURELY;
    Pointing most = POINTS_NOWHERE;
    VECTOR_EACH (source, pointer_sources(function, value))
        most = MAX(most, search->pointing[*source]);
    return most;
}

/* Of the two sides of a sum, only one is the pointer. If they are as likely, neither is taken. */
static bool is_pointer_source(const PointerSearch *search, ValueId value, ValueId source)
{
    const Instruction *writer = value_writer(search->function, value);
    if (!writer || pointer_rule(writer->operation->opcode) == POINTER_CHOSEN)
        return search->pointing[source];
    VECTOR_EACH (other, pointer_sources(search->function, value))
        if (*other != source && search->pointing[*other] >= search->pointing[source])
            return false;
    return search->pointing[source];
}

static uint64_t field_key(uint32_t parameter, uint32_t offset)
{
    return mix(parameter, offset) | 1;
}

void add_buffer(KernelCode *program, uint32_t parameter, uint32_t offset)
{
    if (buffer_of_field(program, parameter, offset) != NO_OBJECT)
        return;
    const Variable *variable = program->objects.items[program->parameters.items[parameter]].variable;
    uint32_t id = add_object(program, (MemoryObject){SPACE_GLOBAL, variable, .parameter = parameter,
                                                     .field = offset, .is_buffer = true});
    *id_map_at(&program->object_ids, program->arena, field_key(parameter, offset)) = id;
}

uint32_t buffer_of_field(const KernelCode *program, uint32_t parameter, uint32_t offset)
{
    uint32_t id = id_map_find(&program->object_ids, field_key(parameter, offset));
    return id == NONE ? NO_OBJECT : id;
}

/* Does nothing unless the load's address is a parameter plus a constant. */
static void add_buffer_of_load(KernelCode *program, const Instruction *load, ValueId value)
{
    const Function *function = kernel_of(program);
    const Operand *address = instruction_address(load),
                  *base = address && address->nested ? address + 1 : NULL;
    int64_t offset = (int64_t)(value - load->first_value) * function->module->pointer_bits / 8;
    for (unsigned step = 0; base && base->kind == OPERAND_REGISTER && step < MOST_CHASED_COPIES; step++) {
        const Instruction *writer = sole_writer(function, base);
        int64_t added = 0;
        if (!writer || (writer->operation->opcode != OP_MOV &&
                        (writer->operation->opcode != OP_ADD ||
                         !operand_constant(function, operands_at(writer->operands, 2), &added))))
            return;
        offset += (int64_t)((uint32_t)base->value + (uint32_t)added);
        base = operands_at(writer->operands, 1);
    }
    if (!base || base->kind != OPERAND_VARIABLE)
        return;
    uint32_t parameter = program->objects.items[program->routines.items[0]->objects[base->id]].parameter;
    if (parameter != NONE)
        add_buffer(program, parameter, (uint32_t)offset + (uint32_t)base->value);
}

static void list_used_pointers(Arena *arena, const Function *function, IdVector *pointers)
{
    VECTOR_EACH (instruction, function->instructions) {
        const Operation *operation = instruction->operation;
        if (operation->opcode == OP_CVTA && operation->space == SPACE_GLOBAL && instruction->value_count)
            VECTOR_PUSH(arena, *pointers, instruction->first_value);
        bool may_be_global = operation->space <= SPACE_GLOBAL || operation->second_space == SPACE_GLOBAL;
        OPERAND_EACH (operand, instruction->operands) {
            ValueId base = operand->kind == OPERAND_ADDRESS && operand->nested
                               ? operand_value(function, operand + 1)
                               : NONE;
            if (may_be_global && base != NONE && base != UNDEFINED_VALUE && operation->opcode != OP_TEX &&
                operation->opcode != OP_TLD4 && operation->opcode != OP_SULD && operation->opcode != OP_SUST)
                VECTOR_PUSH(arena, *pointers, base);
        }
    }
}

/* A field is a pointer if an address is made from it. One that this misses is still an unknown base. */
static void add_buffers(KernelCode *program)
{
    g_auto(Arena) scratch = {0};
    const Function *function = kernel_of(program);
    PointerSearch search = {function, ARENA_ZEROED(&scratch, uint8_t, function->values.count)};
    for (unsigned round = 0; round < 3; round++)
        for (ValueId value = UNDEFINED_VALUE + 1; value < function->values.count; value++)
            search.pointing[value] = pointing_of(&search, value);
    for (uint32_t at = 0; at < program->parameters.count; at++)
        if (program->objects.items[program->parameters.items[at]].variable->is_pointer)
            add_buffer(program, at, 0);
    IdVector pending = {0};
    Bitset seen = bitset_new(&scratch, function->values.count);
    list_used_pointers(&scratch, function, &pending);
    while (pending.count) {
        ValueId value = VECTOR_POP(pending);
        const Instruction *writer = value_writer(function, value);
        if (!search.pointing[value] || !bitset_add(seen, value))
            continue;
        if (writer && writer->operation->effect == EFFECT_LOAD)
            add_buffer_of_load(program, writer, value);
        VECTOR_EACH (source, pointer_sources(function, value))
            if (is_pointer_source(&search, value, *source))
                VECTOR_PUSH(&scratch, pending, *source);
    }
}

void lay_out_objects(KernelCode *program)
{
    program->region_bits = program->module->pointer_bits == 64 ? 40 : 24;
    VECTOR_PUSH(program->arena, program->objects,
                (MemoryObject){SPACE_GENERIC, .parameter = NONE, .field = NONE});
    add_variables(program);
    place_shared(program);
    place_others(program);
    add_buffers(program);
}
