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

/* A device function's variables lie after those of its caller, so only their own alignment is known. */
static LaneValue address_at(const Function *function, const Variable *variable, uint64_t offset)
{
    uint64_t alignment = MAX(1, variable_alignment(variable));
    if (!variable->elements)
        return lanes_uniform(and_above(MAX(alignment, WIDEST_VECTOR)), 64);
    if (!function->syntax->is_entry)
        return lanes_uniform(and_above(alignment), 64);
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
    Warp *model = model_warp(analysis);
    if (!model->assembler) {
        model->assembler =
            warp_new(analysis, divergence_new(analysis->scratch, analysis->function), WARP_AS_ASSEMBLER);
        model->assembler->variables = lay_out(analysis->scratch, analysis->function);
    }
    return model->assembler;
}

typedef struct {
    const Operand *operand;
    uint32_t factor;
} Term;

typedef struct {
    Warp *warp;
    Term terms[MOST_TERMS];
    unsigned count;
} Sum;

static void add_term(Sum *sum, const Operand *operand, uint32_t factor)
{
    sum->terms[sum->count++] = (Term){operand, factor};
}

/* Compilers write a sum as an or when they can. */
static bool sets_clear_bits(Warp *warp, const Operand *operand, uint64_t bits)
{
    LaneValue value = warp_operand(warp, operand, 64);
    return lanes_are_known(value) && !(bits_of_sum(value.base, value.open) & bits);
}

static bool is_linear(const Instruction *writer)
{
    const Mnemonic *mnemonic = writer->mnemonic;
    for (unsigned at = 0; at < mnemonic->type_count; at++)
        if (!type_is_integer(mnemonic->types[at]) || type_bits(mnemonic->types[at]) < 32)
            return false;
    return !mnemonic_has(mnemonic, MOD_HI) && !mnemonic_has(mnemonic, MOD_SAT);
}

/* Adds the terms of which this one is a sum or a multiple. False if it is neither. */
static bool expand(Sum *sum, Term term)
{
    const Instruction *writer = sole_writer(sum->warp->function, term.operand);
    if (!writer || !is_linear(writer) || sum->count + 2 > MOST_TERMS || writer->operands.begin->nested)
        return false;
    Opcode opcode = writer->mnemonic->opcode;
    const Operand *a = operands_at(writer->operands, 1);
    const Operand *b = operands_at(writer->operands, 2);
    const Operand *addend = operands_at(writer->operands, 3);
    int64_t number = 1;
    bool is_constant = operand_constant(sum->warp->function, b, &number);
    if (!a || a->nested)
        return false;
    if (opcode == OP_MOV || opcode == OP_CVT || opcode == OP_CVTA) {
        add_term(sum, a, term.factor);
    } else if ((b && (opcode == OP_ADD || opcode == OP_SUB)) ||
               (is_constant && opcode == OP_OR && sets_clear_bits(sum->warp, a, number))) {
        add_term(sum, a, term.factor);
        add_term(sum, b, opcode == OP_SUB ? -term.factor : term.factor);
    } else if (is_constant && opcode == OP_SHL && (uint64_t)number < 32) {
        add_term(sum, a, term.factor << number);
    } else if (is_constant && (opcode == OP_MUL || opcode == OP_MAD)) {
        add_term(sum, a, term.factor * (uint32_t)number);
        if (addend)
            add_term(sum, addend, term.factor);
    } else {
        return false;
    }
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

Placement place_address(Analysis *analysis, const Operand *inside)
{
    Sum sum = {assembler_warp(analysis), {{inside, 1}}, 1};
    LaneValue address = warp_operand(sum.warp, inside, 64);
    uint32_t unknown_bits = (lanes_are_known(address) ? address.open : 1) | WIDEST_VECTOR;
    Placement place = {.alignment = unknown_bits & -unknown_bits};
    place.remainder = address.base % place.alignment;
    for (unsigned at = 0; at < sum.count; at++) {
        Term term = sum.terms[at];
        LaneValue value = warp_operand(sum.warp, term.operand, 64);
        bool is_constant = lanes_are_constant(value);
        place.offset += term.factor * (uint32_t)(is_constant ? value.base : (uint64_t)term.operand->value);
        if (!is_constant && !expand(&sum, term))
            place.root += (uint64_t)(int32_t)term.factor * hash_term(analysis->function, term.operand);
    }
    return place;
}
