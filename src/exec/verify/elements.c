/* Names a place in memory as the source would. PTX declares an array as so many bytes, so the size of its
   elements and the length of its rows are inferred from the code that indexes it. */
#include <inttypes.h>

#include "exec/tensor/tensor.h"
#include "exec/verify/trial.h"
#include "results/names.h"

enum {
    MOST_TERMS = 8
};

/* nvcc may split an array or a structure that is indexed only by constants, and calls part 2 of s `s_$_2`. */
static const char *name_variable(Arena *arena, Text symbol)
{
    g_auto(GStrv) pieces = g_strsplit(arena_text(arena, symbol), "_$_", 0);
    const char *name = name_demangle(arena, arena_string(arena, pieces[0]));
    const char *last = g_strrstr(name, "::");
    name = last ? last + 2 : name;
    for (char **part = pieces + 1; *part; part++)
        name = arena_format(arena, "part %s of %s", *part, name);
    return name;
}

const char *name_object(Arena *arena, const KernelCode *program, uint32_t id)
{
    const MemoryObject *object = &program->objects.items[id];
    if (object->is_buffer)
        return object->field
                   ? arena_format(arena, "the buffer in parameter %u+%u", object->parameter, object->field)
                   : arena_format(arena, "the buffer in parameter %u", object->parameter);
    const char *name = name_variable(arena, object->variable->name);
    return g_str_has_prefix(name, "__local_depot") ? "the thread's local arrays" : name;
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

/* The form of an array, in bytes. Each is 0 if the code does not show it. */
typedef struct {
    uint64_t element, row;
} ArrayForm;

/* 0 unless it is a plain access of one scalar. A vector may be one element or several. */
static uint64_t scalar_bytes(const Operation *operation)
{
    bool is_scalar = operation->effect >= EFFECT_LOAD && operation->effect <= EFFECT_ATOMIC &&
                     operation->vector == 1 &&
                     !(operation->traits & (TRAIT_MATRIX_LOAD | TRAIT_MATRIX_STORE));
    return is_scalar ? type_bits(operation->types[0]) / 8 : 0;
}

static uint64_t least_given(uint64_t a, uint64_t b)
{
    return a && b ? MIN(a, b) : a + b;
}

/* Compilers scale each subscript on its own, so `tile[y][x]` shows as one term for rows and one for elements.
   A lone term is taken for a row if it is padded, as no stride through a flat array would be. */
static uint64_t row_bytes(const IndexSum *sum, uint64_t size)
{
    uint64_t row = MAX(sum->scales[0], sum->scales[1]);
    bool has_rows = sum->count == 2 ? sum->scales[0] != sum->scales[1]
                                    : sum->count == 1 && row & (row - 1) && row > LINE_BYTES;
    return has_rows && row < size && size % row == 0 ? row : 0;
}

static ArrayForm infer_form(const KernelCode *program, const Fault *fault, const MemoryObject *object)
{
    ArrayForm form = {scalar_bytes(instruction_at(program, fault->party.site)->operation), 0};
    if (fault->other.site != NONE && fault->other.touch)
        form.element =
            least_given(form.element, scalar_bytes(instruction_at(program, fault->other.site)->operation));
    if (object->is_buffer)
        return form;
    const Function *function = routine_at(program, fault->party.site)->function;
    VECTOR_EACH (instruction, function->instructions) {
        const Operand *address = instruction_address(instruction);
        IndexSum sum = {0};
        if (address && address->nested)
            add_terms(function, address + 1, &sum);
        if (sum.variable != object->variable)
            continue;
        form.element = least_given(form.element, scalar_bytes(instruction->operation));
        form.row = least_given(form.row, row_bytes(&sum, object->size));
    }
    uint64_t declared = type_bits(object->variable->type) / 8;
    form.element = declared > 1 ? declared : MIN(form.element, variable_alignment(object->variable));
    /* Triton carves all its buffers, of whatever type, out of this one. */
    form.element = text_is(object->variable->name, "global_smem") ? 0 : form.element;
    form.row = form.element && form.row > form.element && form.row % form.element == 0 ? form.row : 0;
    return form;
}

void describe_location(Arena *arena, const KernelCode *program, const Fault *fault, Story *story)
{
    const Location *location = &fault->location;
    const MemoryObject *object = &program->objects.items[location->object];
    story->offset = UNKNOWN;
    if (location->space == SPACE_TENSOR) {
        story->variable = "tensor memory";
        story->element = arena_format(arena, "column %" PRIu64 " of tensor memory",
                                      location->address.number % TENSOR_MEMORY_COLUMNS);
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
    ArrayForm form = infer_form(program, fault, object);
    int64_t element = (int64_t)form.element, row = offset < 0 ? 0 : (int64_t)form.row;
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
