/* What ptxas knows of a shared address: how it is aligned, and how far it lies from others. ptxas knows where
   a kernel's variables lie, and nothing of the launch. */
#include "analyses/lanes/access.h"
#include "analyses/lanes/private.h"
#include "base/id_map.h"
#include "base/target.h"

enum {
    MOST_ADDENDS = 24, /* past these, an operand is not taken apart any further */
};

struct Assembler {
    Warp *warp;
    uint8_t *web_bits; /* by value; 0 until it is asked for */
    Interner roots;
    VECTOR(AddressLayout) best_aligned; /* by root */
};

bool has_relocated_shared(const Function *function)
{
    const char *target = function->module->target;
    return target && target_number(target) >= 90;
}

/* The kernel's own come first, and then the module's, each in the order of their declarations. */
static int compare_variables(const void *left, const void *right)
{
    const FunctionVariable *a = *(const FunctionVariable *const *)left;
    const FunctionVariable *b = *(const FunctionVariable *const *)right;
    return a->where != b->where ? COMPARE(b->where, a->where)
                                : COMPARE(a->declaration->offset, b->declaration->offset);
}

/* Only the variables that some instruction names take room. */
static Bitset named_variables(Arena *arena, const Function *function)
{
    Bitset named = bitset_new(arena, function->variables.count);
    VECTOR_EACH (instruction, function->instructions)
        for (const Operand *part = instruction->operands.begin;
             instruction->has_symbols && part < instruction->operands.end; part++)
            if (part->kind == OPERAND_VARIABLE)
                bitset_add(named, part->id);
    return named;
}

/* ptxas compiles a device function afresh for each kernel, and puts its variables after the kernel's, which
   are taken to fill whole vectors. In relocatable code, the linker has yet to place any. */
static LaneValue address_at(const Function *function, const Variable *variable, uint64_t offset)
{
    uint64_t alignment = MAX(1, variable_alignment(variable));
    if (function->module->is_relocatable)
        return lanes_uniform(and_above(alignment), 64);
    if (!variable->elements)
        return lanes_uniform(and_above(MAX(alignment, WIDEST_VECTOR)), 64);
    return has_relocated_shared(function)
               ? lanes_uniform(and_above(offset | MAX(alignment, WIDEST_VECTOR)), 64)
               : lanes_constant(offset, 64);
}

static const LaneValue *place_variables(Arena *arena, const Function *function)
{
    LaneValue *addresses = ARENA_ARRAY(arena, LaneValue, function->variables.count + 1);
    Bitset named = named_variables(arena, function);
    VECTOR(const FunctionVariable *) shared = {0};
    for (uint32_t index = 0; index < function->variables.count; index++) {
        const FunctionVariable *variable = &function->variables.items[index];
        addresses[index] = lanes_uniform(UINT64_MAX, 64);
        if (variable->declaration->space == SPACE_SHARED && bitset_has(named, index))
            VECTOR_PUSH(arena, shared, variable);
    }
    VECTOR_SORT(shared, compare_variables);
    uint64_t end = 0;
    VECTOR_EACH (each, shared) {
        const Variable *variable = (*each)->declaration;
        uint64_t alignment = variable->elements ? MAX(1, variable_alignment(variable)) : 1;
        uint64_t offset = (end + alignment - 1) / alignment * alignment;
        addresses[*each - function->variables.items] = address_at(function, variable, offset);
        end = offset + variable_size(variable);
    }
    return addresses;
}

Assembler *assembler_new(Analysis *analysis)
{
    Arena *arena = analysis->scratch;
    Assembler *assembler = ARENA_ZEROED(arena, Assembler, 1);
    assembler->warp = warp_new(analysis, divergence_new(arena, analysis->function), WARP_AS_ASSEMBLER);
    assembler->warp->variables = place_variables(arena, analysis->function);
    assembler->web_bits = ARENA_ZEROED(arena, uint8_t, analysis->function->values.count);
    return assembler;
}

typedef struct {
    const Operand *operand;
    uint32_t factor;
    bool is_outer; /* only constants are added to it, so ptxas can fold its constant into the access */
} ScaledOperand;

/* An address as a sum. Each addend that is taken apart stays in the list, and its parts follow. */
typedef struct {
    Warp *warp;
    ScaledOperand addends[MOST_ADDENDS];
    unsigned count;
} AddressSum;

static bool is_constant(Warp *warp, const Operand *operand)
{
    return lanes_are_constant(warp_operand(warp, operand, 64));
}

/* Compilers write a sum as an or when they can. */
static bool or_as_sum(Warp *warp, const Instruction *writer, LinearForm *form)
{
    const Operation *operation = writer->operation;
    int64_t bits;
    if (operation->opcode != OP_OR || !has_meaning(operation) ||
        !operand_constant(warp->function, operands_at(writer->operands, 2), &bits))
        return false;
    *form = (LinearForm){operands_at(writer->operands, 1), .added = operands_at(writer->operands, 2),
                         .bits = type_bits(operation->types[0])};
    LaneValue value = warp_operand(warp, form->scaled, 64);
    return lanes_are_known(value) && !((value.base | value.open) & (uint64_t)bits);
}

/* Adds the parts of which the addend is a sum or a multiple; false if it is neither. ptxas subtracts only
   constants. */
static bool expand(AddressSum *sum, ScaledOperand whole)
{
    Warp *warp = sum->warp;
    const Instruction *writer = sole_writer(warp->function, whole.operand);
    LinearForm form;
    if (!writer || sum->count + 2 > MOST_ADDENDS ||
        !(linear_form(writer, &form) || or_as_sum(warp, writer, &form)))
        return false;
    int64_t number = 0;
    const Operand *constant = form.is_negated ? form.scaled : form.multiplier;
    if (form.bits < 32 || (constant && !operand_constant(warp->function, constant, &number)))
        return false;
    bool is_outer =
        whole.is_outer && (!form.added || is_constant(warp, form.scaled) || is_constant(warp, form.added));
    uint32_t factor = whole.factor * (uint32_t)linear_factor(&form, (uint64_t)number);
    sum->addends[sum->count++] = (ScaledOperand){form.scaled, factor, is_outer};
    if (form.added)
        sum->addends[sum->count++] = (ScaledOperand){form.added, whole.factor, is_outer};
    return true;
}

/* A root is the sum of these hashes times their factors, so the order of the addends does not matter. */
static uint64_t hash_operand(const Function *function, const Operand *operand)
{
    uint64_t id = operand->kind == OPERAND_REGISTER ? operand_value(function, operand) : operand->id;
    return mix(mix(id, operand->kind), operand->selector) | 1;
}

static void add_to_web(Assembler *assembler, IdVector *web, ValueId value)
{
    if (value != NONE && value != UNDEFINED_VALUE && !assembler->web_bits[value]) {
        assembler->web_bits[value] = WIDEST_VECTOR;
        VECTOR_PUSH(assembler->warp->arena, *web, value);
    }
}

/* The value that a mov, guarded or not, copied into this one; else NONE. ptxas makes a constant afresh. */
static ValueId copied_value(const Function *function, ValueId value)
{
    const Instruction *writer = value_writer(function, value);
    bool is_move = writer && writer->operation->opcode == OP_MOV && writer->value_count == 1;
    const Operand *source = is_move ? operands_at(writer->operands, 1) : NULL;
    int64_t number;
    return source && !operand_constant(function, source, &number) ? operand_value(function, source) : NONE;
}

/* ptxas keeps one alignment for all the values that phis join, and a copy takes that of its source. So a
   remainder loop, which steps an index by 1, spoils it for the unrolled loop before it. Returns the low bits
   that any of them can have. */
static uint32_t web_bits(Assembler *assembler, ValueId phi)
{
    const Function *function = assembler->warp->function;
    IdVector web = {0};
    uint8_t bits = WIDEST_VECTOR;
    add_to_web(assembler, &web, phi);
    for (uint32_t at = 0; at < web.count; at++) {
        ValueId value = web.items[at];
        LaneValue lanes = warp_value(assembler->warp, value);
        bits |= lanes_are_known(lanes) ? lanes.base | lanes.open : 1;
        VECTOR_EACH (input, lists_at(function->uses, value))
            if (*input >= function->first_phi_input)
                add_to_web(assembler, &web, function->input_owners.items[*input]);
        add_to_web(assembler, &web, copied_value(function, value));
        if (function->values.items[value].first_input != NONE)
            VECTOR_EACH (input, phi_inputs(function, value))
                add_to_web(assembler, &web, *input);
    }
    VECTOR_EACH (value, web)
        assembler->web_bits[*value] = bits;
    return assembler->web_bits[phi];
}

static AddressLayout layout_alone(Assembler *assembler, const Operand *inside)
{
    Warp *warp = assembler->warp;
    AddressSum sum = {warp, {{inside, 1, true}}, 1};
    AddressLayout layout = {0};
    uint32_t unknown_bits = WIDEST_VECTOR;
    for (unsigned at = 0; at < sum.count; at++) {
        ScaledOperand addend = sum.addends[at];
        LaneValue value = warp_operand(warp, addend.operand, 64);
        bool is_number = lanes_are_constant(value);
        uint32_t number =
            addend.factor * (uint32_t)(is_number ? value.base : (uint64_t)addend.operand->value);
        layout.offset += number;
        layout.remainder += addend.is_outer ? number : 0;
        if (is_number)
            continue;
        bool is_sum = expand(&sum, addend);
        if (!is_sum)
            layout.root += (uint64_t)(int32_t)addend.factor * hash_operand(warp->function, addend.operand);
        ValueId read = operand_value(warp->function, addend.operand);
        if (read != NONE && read != UNDEFINED_VALUE && warp->function->values.items[read].first_input != NONE)
            unknown_bits |= addend.factor * web_bits(assembler, read);
        if (addend.is_outer && !(is_sum && sum.addends[sum.count - 1].is_outer))
            unknown_bits |= addend.factor * (uint32_t)(lanes_are_known(value) ? value.open : 1);
    }
    layout.alignment = unknown_bits & -unknown_bits;
    return layout;
}

AddressLayout assembler_layout(Assembler *assembler, const Operand *inside)
{
    Arena *arena = assembler->warp->arena;
    AddressLayout layout = layout_alone(assembler, inside);
    uint32_t id = interner_add_copy(&assembler->roots, arena, BYTES_OF(layout.root));
    if (id == assembler->best_aligned.count)
        VECTOR_PUSH(arena, assembler->best_aligned, layout);
    AddressLayout *best = &assembler->best_aligned.items[id];
    if (layout.alignment > best->alignment)
        *best = layout;
    layout.alignment = best->alignment;
    layout.remainder = (best->remainder + layout.offset - best->offset) % best->alignment;
    return layout;
}
