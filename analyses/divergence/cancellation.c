/* Proves uniform the sums whose divergent terms cancel, as in (base + tid) - tid, whatever the block's shape.
   Sums and products by constants are exact modulo the width, so this holds when they wrap round. */
#include "analyses/divergence/proofs.h"

enum {
    MOST_TERMS = 8,
    MOST_EXPANSIONS = 32,
};

/* Values that instructions write come first, the latest at their head, so that a term has met all its
   copies before it is expanded. Any other term can only cancel. */
typedef enum {
    TERM_THREAD_ID,
    TERM_OPAQUE,
    TERM_WRITTEN,
} TermKind;

typedef struct {
    TermKind kind;
    uint32_t id;
    uint64_t factor;
} Term;

/* The divergent part of a sum. */
typedef struct {
    const Function *function;
    const Divergence *divergence;
    unsigned bits;
    Term terms[MOST_TERMS];
    unsigned count;
} Sum;

static bool add_term(Sum *sum, Term term)
{
    unsigned at = 0;
    while (at < sum->count && (sum->terms[at].kind != term.kind || sum->terms[at].id != term.id))
        at++;
    if (at == MOST_TERMS)
        return false;
    if (at < sum->count)
        term.factor += sum->terms[at].factor;
    else
        sum->count++;
    sum->terms[at] = term;
    if (term.factor << (64 - sum->bits) == 0)
        sum->terms[at] = sum->terms[--sum->count];
    return true;
}

static bool is_plain_register(const Function *function, const Operand *operand)
{
    ValueId value = operand && !operand->nested ? operand_value(function, operand) : NONE;
    return value != NONE && value != UNDEFINED_VALUE && !operand->flags &&
           operand->selector != SELECTOR_OTHER && !value_register(function, value)->at_module_scope;
}

static bool is_uniform(const Sum *sum, const Operand *operand)
{
    return (operand && operand->kind == OPERAND_INTEGER) ||
           (is_plain_register(sum->function, operand) &&
            !input_is_divergent(sum->function, sum->divergence, operand->id));
}

static bool add_operand(Sum *sum, const Operand *operand, uint64_t factor)
{
    if (is_uniform(sum, operand))
        return true;
    if (operand && operand->kind == OPERAND_SPECIAL &&
        (operand->id == SPECIAL_TID || operand->id == SPECIAL_LANEID))
        return add_term(sum, (Term){TERM_THREAD_ID, operand->id << 8 | operand->selector, factor});
    if (!is_plain_register(sum->function, operand))
        return false;
    ValueId value = operand_value(sum->function, operand);
    bool is_opaque = sum->function->values.items[value].instruction == NONE ||
                     bitset_has(sum->divergence->late_inputs, operand->id);
    return add_term(sum, (Term){is_opaque ? TERM_OPAQUE : TERM_WRITTEN, value, factor});
}

static bool add_product(Sum *sum, const Operand *a, const Operand *b, uint64_t factor)
{
    int64_t constant;
    if (operand_constant(sum->function, b, &constant))
        return add_operand(sum, a, factor * (uint64_t)constant);
    if (operand_constant(sum->function, a, &constant))
        return add_operand(sum, b, factor * (uint64_t)constant);
    return is_uniform(sum, a) && is_uniform(sum, b);
}

static bool is_plain_arithmetic(const Instruction *instruction)
{
    const Operation *operation = instruction->operation;
    return !instruction->guard && instruction->value_count == 1 && !instruction->operands.begin->nested &&
           type_is_integer(operation->types[0]) && type_bits(operation->types[0]) <= 64 &&
           !has_modifier(operation, MOD_SAT) && !has_modifier(operation, MOD_CC);
}

/* Adds what the instruction computes; false if that is not a sum of its operands. */
static bool add_result(Sum *sum, const Instruction *instruction, uint64_t factor)
{
    const Operation *operation = instruction->operation;
    if (!is_plain_arithmetic(instruction) || type_bits(operation->types[0]) != sum->bits)
        return false;
    const Operand *a = operands_at(instruction->operands, 1);
    const Operand *b = operands_at(instruction->operands, 2);
    int64_t amount;
    switch (operation->opcode) {
    case OP_MOV:
        return add_operand(sum, a, factor);
    case OP_NEG:
    case OP_NOT:
        return add_operand(sum, a, -factor);
    case OP_ADD:
    case OP_SUB:
        return add_operand(sum, a, factor) &&
               add_operand(sum, b, operation->opcode == OP_ADD ? factor : -factor);
    case OP_SHL:
        return operand_constant(sum->function, b, &amount) && (uint64_t)amount < sum->bits &&
               add_operand(sum, a, factor << amount);
    case OP_MUL:
    case OP_MAD:
        return has_modifier(operation, MOD_LO) && add_product(sum, a, b, factor) &&
               (operation->opcode == OP_MUL ||
                add_operand(sum, operands_at(instruction->operands, 3), factor));
    default:
        return false;
    }
}

static Term take_latest(Sum *sum)
{
    Term *latest = sum->terms;
    for (Term *term = latest + 1; term < sum->terms + sum->count; term++)
        if (term->kind != latest->kind ? term->kind > latest->kind : term->id > latest->id)
            latest = term;
    Term taken = *latest;
    *latest = sum->terms[--sum->count];
    return taken;
}

static bool cancels(Sum *sum)
{
    const Function *function = sum->function;
    for (unsigned expansions = 0; sum->count; expansions++) {
        Term term = take_latest(sum);
        if (expansions == MOST_EXPANSIONS || term.kind != TERM_WRITTEN ||
            !add_result(sum, &function->instructions.items[function->values.items[term.id].instruction],
                        term.factor))
            return false;
    }
    return true;
}

static unsigned divergent_inputs(const Sum *sum, const Instruction *instruction)
{
    unsigned count = 0;
    for (uint32_t at = 0; at < instruction->input_count; at++)
        count += input_is_divergent(sum->function, sum->divergence, instruction->first_input + at);
    return count;
}

/* Two numbers are equal in all lanes or in none if their difference is uniform. */
static bool start_sum(Sum *sum, const Instruction *instruction)
{
    const Operation *operation = instruction->operation;
    if (operation->opcode != OP_SETP)
        return add_result(sum, instruction, 1);
    return (has_modifier(operation, MOD_EQ) || has_modifier(operation, MOD_NE)) &&
           operands_count(instruction->operands) == 3 &&
           add_operand(sum, operands_at(instruction->operands, 1), 1) &&
           add_operand(sum, operands_at(instruction->operands, 2), UINT64_MAX);
}

bool prove_by_cancellation(const Function *function, const Divergence *divergence, Bitset proven)
{
    bool any = false;
    Sum sum = {.function = function, .divergence = divergence};
    VECTOR_EACH (instruction, function->instructions) {
        Opcode opcode = instruction->operation->opcode;
        if ((opcode != OP_SUB && opcode != OP_ADD && opcode != OP_MAD && opcode != OP_SETP) ||
            !is_plain_arithmetic(instruction) || !bitset_has(divergence->values, instruction->first_value) ||
            divergent_inputs(&sum, instruction) < 2)
            continue;
        sum.bits = type_bits(instruction->operation->types[0]);
        sum.count = 0;
        if (start_sum(&sum, instruction) && cancels(&sum))
            any |= bitset_add(proven, instruction->first_value);
    }
    return any;
}
