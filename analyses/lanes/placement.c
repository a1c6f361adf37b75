#include "analyses/lanes/placement.h"

#include "base/target.h"

enum {
    MOST_TERMS = 24, /* past these, an operand is a term as it stands */
};

bool has_relocated_shared(const Function *function)
{
    const char *target = function->module->target;
    return target && target_number(target) >= 90;
}

typedef struct {
    const FunctionVariable *variable;
    uint32_t index;
} SharedVariable;

/* The kernel's own come first, and then the module's, each in the order of their declarations. */
static int compare_variables(const void *left, const void *right)
{
    const FunctionVariable *a = ((const SharedVariable *)left)->variable;
    const FunctionVariable *b = ((const SharedVariable *)right)->variable;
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

static const LaneValue *lay_out(Arena *arena, const Function *function)
{
    LaneValue *addresses = ARENA_ARRAY(arena, LaneValue, function->variables.count + 1);
    Bitset named = named_variables(arena, function);
    VECTOR(SharedVariable) shared = {0};
    for (uint32_t index = 0; index < function->variables.count; index++) {
        const FunctionVariable *variable = &function->variables.items[index];
        addresses[index] = lanes_uniform(UINT64_MAX, 64);
        if (variable->declaration->space == SPACE_SHARED && bitset_has(named, index))
            VECTOR_PUSH(arena, shared, (SharedVariable){variable, index});
    }
    VECTOR_SORT(shared, compare_variables);
    uint64_t end = 0;
    VECTOR_EACH (each, shared) {
        const Variable *variable = each->variable->declaration;
        uint64_t alignment = variable->elements ? MAX(1, variable_alignment(variable)) : 1;
        uint64_t offset = (end + alignment - 1) / alignment * alignment;
        addresses[each->index] = address_at(function, variable, offset);
        end = offset + variable_size(variable);
    }
    return addresses;
}

static Warp *assembler_warp(Analysis *analysis)
{
    Warp *warp = warp_new(analysis, divergence_new(analysis->scratch, analysis->function), WARP_AS_ASSEMBLER);
    warp->variables = lay_out(analysis->scratch, analysis->function);
    return warp;
}

typedef struct {
    const Operand *operand;
    uint32_t factor;
    bool is_outer; /* only constants are added to it, so ptxas can move its own into the instruction */
} Term;

typedef struct {
    Warp *warp;
    Term terms[MOST_TERMS];
    unsigned count;
} Sum;

static bool is_constant(Warp *warp, const Operand *operand)
{
    return lanes_are_constant(warp_operand(warp, operand, 64));
}

/* Compilers write a sum as an or when they can. */
static bool sets_clear_bits(Warp *warp, const Operand *operand, uint64_t bits)
{
    LaneValue value = warp_operand(warp, operand, 64);
    return lanes_are_known(value) && !((value.base | value.open) & bits);
}

static bool is_linear(const Instruction *writer)
{
    const Operation *operation = writer->operation;
    for (unsigned at = 0; at < operation->type_count; at++)
        if (!type_is_integer(operation->types[at]) || type_bits(operation->types[at]) < 32)
            return false;
    return !has_modifier(operation, MOD_HI) && !has_modifier(operation, MOD_SAT);
}

/* Adds `a` times a factor, and `b`, which may be NULL. */
static void add_terms(Sum *sum, Term whole, const Operand *a, uint32_t factor, const Operand *b)
{
    bool is_outer = whole.is_outer && (!b || is_constant(sum->warp, a) || is_constant(sum->warp, b));
    sum->terms[sum->count++] = (Term){a, whole.factor * factor, is_outer};
    if (b)
        sum->terms[sum->count++] = (Term){b, whole.factor, is_outer};
}

/* Adds the terms of which this one is a sum or a multiple. False if it is neither. */
static bool expand(Sum *sum, Term term)
{
    const Instruction *writer = sole_writer(sum->warp->function, term.operand);
    const Operand *a = writer ? operands_at(writer->operands, 1) : NULL;
    if (!a || a->nested || writer->operands.begin->nested || !is_linear(writer) ||
        sum->count + 2 > MOST_TERMS)
        return false;
    Opcode opcode = writer->operation->opcode;
    const Operand *b = operands_at(writer->operands, 2);
    int64_t number = 0;
    bool has_number = operand_constant(sum->warp->function, b, &number);
    if (opcode == OP_MOV || opcode == OP_CVT || opcode == OP_CVTA || opcode == OP_ADD ||
        (has_number && opcode == OP_OR && sets_clear_bits(sum->warp, a, number)))
        add_terms(sum, term, a, 1, b);
    else if (has_number && opcode == OP_SUB)
        add_terms(sum, term, b, -1, a);
    else if (has_number && opcode == OP_SHL && (uint64_t)number < 32)
        add_terms(sum, term, a, UINT32_C(1) << number, NULL);
    else if (has_number && (opcode == OP_MUL || opcode == OP_MAD))
        add_terms(sum, term, a, number, operands_at(writer->operands, 3));
    else
        return false;
    return true;
}

/* Sums of these, times their factors, are equal whatever the order of the terms. */
static uint64_t hash_term(const Function *function, const Operand *operand)
{
    uint64_t id = operand->kind == OPERAND_REGISTER ? operand_value(function, operand) : operand->id;
    uint64_t hash = (id << 16 | operand->kind << 8 | operand->selector) * UINT64_C(0x9E3779B97F4A7C15);
    hash = (hash ^ hash >> 32) * UINT64_C(0x9E3779B97F4A7C15);
    return (hash ^ hash >> 32) | 1;
}

static void add_to_web(Placer *placer, IdVector *web, ValueId value)
{
    if (value != NONE && value != UNDEFINED_VALUE && !placer->web_bits[value]) {
        placer->web_bits[value] = WIDEST_VECTOR;
        VECTOR_PUSH(placer->analysis->scratch, *web, value);
    }
}

/* The value of which this one is a copy, or NONE. A constant is made afresh instead. */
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
static uint32_t web_bits(Placer *placer, ValueId phi)
{
    const Function *function = placer->analysis->function;
    IdVector web = {0};
    uint8_t bits = WIDEST_VECTOR;
    add_to_web(placer, &web, phi);
    for (uint32_t at = 0; at < web.count; at++) {
        ValueId value = web.items[at];
        LaneValue lanes = warp_value(placer->warp, value);
        bits |= lanes_are_known(lanes) ? lanes.base | lanes.open : 1;
        VECTOR_EACH (input, lists_at(function->uses, value))
            if (*input >= function->first_phi_input)
                add_to_web(placer, &web, function->input_owners.items[*input]);
        add_to_web(placer, &web, copied_value(function, value));
        if (function->values.items[value].first_input != NONE)
            VECTOR_EACH (input, phi_inputs(function, value))
                add_to_web(placer, &web, *input);
    }
    VECTOR_EACH (value, web)
        placer->web_bits[*value] = bits;
    return placer->web_bits[phi];
}

static Placement place_alone(Placer *placer, const Operand *inside)
{
    Warp *warp = placer->warp;
    Sum sum = {warp, {{inside, 1, true}}, 1};
    Placement place = {0};
    uint32_t unknown_bits = WIDEST_VECTOR;
    for (unsigned at = 0; at < sum.count; at++) {
        Term term = sum.terms[at];
        LaneValue value = warp_operand(warp, term.operand, 64);
        bool is_number = lanes_are_constant(value);
        uint32_t number = term.factor * (uint32_t)(is_number ? value.base : (uint64_t)term.operand->value);
        place.offset += number;
        place.remainder += term.is_outer ? number : 0;
        if (is_number)
            continue;
        bool is_sum = expand(&sum, term);
        if (!is_sum)
            place.root += (uint64_t)(int32_t)term.factor * hash_term(warp->function, term.operand);
        ValueId read = operand_value(warp->function, term.operand);
        if (read != NONE && read != UNDEFINED_VALUE && warp->function->values.items[read].first_input != NONE)
            unknown_bits |= term.factor * web_bits(placer, read);
        if (term.is_outer && !(is_sum && sum.terms[sum.count - 1].is_outer))
            unknown_bits |= term.factor * (uint32_t)(lanes_are_known(value) ? value.open : 1);
    }
    place.alignment = unknown_bits & -unknown_bits;
    return place;
}

Placement place_address(Placer *placer, const Operand *inside)
{
    Arena *arena = placer->analysis->scratch;
    if (!placer->warp) {
        placer->warp = assembler_warp(placer->analysis);
        placer->web_bits = ARENA_ZEROED(arena, uint8_t, placer->analysis->function->values.count);
    }
    Placement place = place_alone(placer, inside);
    uint32_t id = interner_add_copy(&placer->roots, arena, BYTES_OF(place.root));
    if (id == placer->best_aligned.count)
        VECTOR_PUSH(arena, placer->best_aligned, place);
    Placement *best = &placer->best_aligned.items[id];
    if (place.alignment > best->alignment)
        *best = place;
    place.alignment = best->alignment;
    place.remainder = (best->remainder + place.offset - best->offset) % best->alignment;
    return place;
}
