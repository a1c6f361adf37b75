/* Names a place in memory as the source would. PTX declares an array as so many bytes, so the size of its
   elements and the length of its rows are inferred from the code that indexes it. */
#include <inttypes.h>

#include "exec/tensor/tensor.h"
#include "exec/verify/trial.h"
#include "results/names.h"

enum {
    MOST_TERMS = 8
};

const char *name_object(Arena *arena, const KernelCode *program, uint32_t id)
{
    const MemoryObject *object = &program->objects.items[id];
    if (object->is_buffer)
        return object->field
                   ? arena_format(arena, "the buffer in parameter %u+%u", object->parameter, object->field)
                   : arena_format(arena, "the buffer in parameter %u", object->parameter);
    const char *name = name_demangle(arena, arena_text(arena, object->variable->name));
    const char *last = g_strrstr(name, "::");
    return g_str_has_prefix(name, "__local_depot") ? "the thread's local arrays" : last ? last + 2 : name;
}

/* An address as a variable plus indices, each with a constant scale. */
typedef struct {
    const Variable *variable;
    uint64_t scales[MOST_TERMS];
    uint32_t count, steps;
} IndexSum;

static void add_terms(const Function *function, const Operand *operand, IndexSum *sum)
{
    const Operand *original = operand ? original_operand(function, operand) : NULL;
    if (original && original->kind == OPERAND_VARIABLE)
        sum->variable = function->variables.items[original->id].declaration;
    const Instruction *writer =
        original && original->kind == OPERAND_REGISTER ? sole_writer(function, original) : NULL;
    LinearForm form;
    if (!writer || ++sum->steps > MOST_TERMS || !linear_form(writer, &form))
        return;
    int64_t multiplier = 0;
    if (!form.multiplier)
        add_terms(function, form.scaled, sum);
    else if (operand_constant(function, form.multiplier, &multiplier) && sum->count < MOST_TERMS)
        sum->scales[sum->count++] = linear_factor(&form, (uint64_t)multiplier);
    add_terms(function, form.added, sum);
}

/* Compilers scale each subscript on its own, so `tile[y][x]` shows as one term for rows and one for elements.
   0 if no access has that form. */
static uint64_t infer_row_bytes(const Function *function, const MemoryObject *object, uint64_t element)
{
    VECTOR_EACH (instruction, function->instructions) {
        const Operand *address = instruction_address(instruction);
        IndexSum sum = {0};
        if (address && address->nested)
            add_terms(function, address + 1, &sum);
        if (sum.variable != object->variable || sum.count != 2)
            continue;
        uint64_t row = MAX(sum.scales[0], sum.scales[1]), column = MIN(sum.scales[0], sum.scales[1]);
        if (column == element && row > element && row % element == 0 && row < object->size &&
            object->size % row == 0)
            return row;
    }
    return 0;
}

/* 0 if it cannot be told. */
static uint64_t infer_element_bytes(const KernelCode *program, const Fault *fault, const MemoryObject *object)
{
    uint64_t declared = object->is_buffer ? 0 : type_bits(object->variable->type) / 8, least = 0;
    if (declared > 1)
        return declared;
    const Site sites[] = {fault->party.site, fault->other.site};
    for (unsigned at = 0; at < 2; at++) {
        const Operation *operation = sites[at] == NONE ? NULL : instruction_at(program, sites[at])->operation;
        if (operation && operation->effect >= EFFECT_LOAD && operation->effect <= EFFECT_ATOMIC &&
            !(operation->traits & TRAIT_ROW_ADDRESSES) &&
            (!least || type_bits(operation->types[0]) / 8 < least))
            least = type_bits(operation->types[0]) / 8;
    }
    return object->is_buffer ? least : MIN(least, variable_alignment(object->variable));
}

void describe_location(Arena *arena, const KernelCode *program, const Fault *fault, Story *story)
{
    const Location *location = &fault->location;
    const MemoryObject *object = &program->objects.items[location->object];
    story->offset = UNKNOWN;
    if (location->space == SPACE_TENSOR) {
        story->variable = "tensor memory";
        story->element = arena_format(arena, "column %" PRIu64 " of tensor memory",
                                      location->address.number % TENSOR_COLUMNS);
        return;
    }
    if (location->space == SPACE_REGISTER) {
        story->element = "an accumulator";
        return;
    }
    if (!location->object) {
        if (location->space == SPACE_SHARED || location->space == SPACE_GLOBAL)
            story->element = location->space == SPACE_SHARED ? "an address in shared memory"
                                                             : "an address in global memory";
        return;
    }
    story->variable = name_object(arena, program, location->object);
    if (location->address.unknown) {
        story->element = arena_format(arena, "an element of %s", story->variable);
        return;
    }
    int64_t offset = (int64_t)extended(location->address.number - object->base,
                                       location->space == SPACE_LOCAL ? OFFSET_BITS : 64, true);
    int64_t element = (int64_t)infer_element_bytes(program, fault, object);
    int64_t row =
        element && offset >= 0
            ? (int64_t)infer_row_bytes(routine_at(program, fault->party.site)->function, object, element)
            : 0;
    story->offset = (double)offset;
    if (!element || offset % element || location->space == SPACE_LOCAL)
        story->element = arena_format(arena, "byte %" PRId64 " of %s", offset, story->variable);
    else if (object->is_buffer)
        story->element = arena_format(arena, "element %" PRId64 " of %s", offset / element, story->variable);
    else if (row)
        story->element = arena_format(arena, "%s[%" PRId64 "][%" PRId64 "]", story->variable, offset / row,
                                      offset % row / element);
    else if (object->size == (uint64_t)element && !offset)
        story->element = story->variable;
    else
        story->element = arena_format(arena, "%s[%" PRId64 "]", story->variable, offset / element);
}
