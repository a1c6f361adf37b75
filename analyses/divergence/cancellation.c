/* Proves uniform the sums whose divergent addends cancel, as in (base + tid) - tid, whatever the block's
   shape. Sums and products by constants are exact modulo the width, so this holds when they wrap round. */
#include "analyses/divergence/solver.h"
#include "values/meaning.h"

enum {
    MOST_ADDENDS = 8,
    MOST_EXPANSIONS = 32,
};

/* A value that an instruction writes can be expanded into that instruction's operands. The latest such value
   is expanded first, so that all its occurrences have been added up by then. Others can only cancel. */
typedef enum {
    ADDEND_THREAD_ID,
    ADDEND_OPAQUE,
    ADDEND_WRITTEN,
} AddendKind;

typedef struct {
    AddendKind kind;
    uint32_t id;
    uint64_t factor;
} Addend;

/* The divergent part of a sum. */
typedef struct {
    const Function *function;
    const Divergence *divergence;
    unsigned bits;
    Addend addends[MOST_ADDENDS];
    unsigned count;
} DivergentSum;

static bool include(DivergentSum *sum, Addend addend)
{
    unsigned at = 0;
    while (at < sum->count && (sum->addends[at].kind != addend.kind || sum->addends[at].id != addend.id))
        at++;
    if (at == MOST_ADDENDS)
        return false;
    if (at < sum->count)
        addend.factor += sum->addends[at].factor;
    else
        sum->count++;
    sum->addends[at] = addend;
    if (addend.factor << (64 - sum->bits) == 0)
        sum->addends[at] = sum->addends[--sum->count];
    return true;
}

static bool is_plain_register(const Function *function, const Operand *operand)
{
    ValueId value = operand && !operand->nested ? operand_value(function, operand) : NONE;
    return value != NONE && value != UNDEFINED_VALUE && !operand->flags &&
           operand->selector != SELECTOR_OTHER && !value_register(function, value)->at_module_scope;
}

static bool is_uniform(const DivergentSum *sum, const Operand *operand)
{
    return (operand && operand->kind == OPERAND_INTEGER) ||
           (is_plain_register(sum->function, operand) &&
            !input_is_divergent(sum->function, sum->divergence, operand->id));
}

static bool add_operand(DivergentSum *sum, const Operand *operand, uint64_t factor)
{
    if (is_uniform(sum, operand))
        return true;
    if (operand && operand->kind == OPERAND_SPECIAL &&
        (operand->id == SPECIAL_TID || operand->id == SPECIAL_LANEID))
        return include(sum, (Addend){ADDEND_THREAD_ID, operand->id << 8 | operand->selector, factor});
    if (!is_plain_register(sum->function, operand))
        return false;
    ValueId value = operand_value(sum->function, operand);
    bool is_opaque = sum->function->values.items[value].instruction == NONE ||
                     bitset_has(sum->divergence->late_inputs, operand->id);
    return include(sum, (Addend){is_opaque ? ADDEND_OPAQUE : ADDEND_WRITTEN, value, factor});
}

/* Adds what the instruction computes; false if that is not a sum of multiples of its operands. */
static bool add_result(DivergentSum *sum, const Instruction *instruction, uint64_t factor)
{
    LinearForm form;
    if (!linear_form(instruction, &form) || form.converts || form.bits != sum->bits ||
        (form.added && !add_operand(sum, form.added, factor)))
        return false;
    int64_t constant = 0;
    if (!form.multiplier || operand_constant(sum->function, form.multiplier, &constant))
        return add_operand(sum, form.scaled, factor * linear_factor(&form, (uint64_t)constant));
    if (!form.is_shift && operand_constant(sum->function, form.scaled, &constant))
        return add_operand(sum, form.multiplier, factor * (uint64_t)constant);
    return is_uniform(sum, form.scaled) && is_uniform(sum, form.multiplier);
}

static Addend take_latest(DivergentSum *sum)
{
    Addend *latest = sum->addends;
    for (Addend *addend = latest + 1; addend < sum->addends + sum->count; addend++)
        if (addend->kind != latest->kind ? addend->kind > latest->kind : addend->id > latest->id)
            latest = addend;
    Addend taken = *latest;
    *latest = sum->addends[--sum->count];
    return taken;
}

static bool cancels(DivergentSum *sum)
{
    const Function *function = sum->function;
    for (unsigned expansions = 0; sum->count; expansions++) {
        Addend addend = take_latest(sum);
        if (expansions == MOST_EXPANSIONS || addend.kind != ADDEND_WRITTEN ||
            !add_result(sum, &function->instructions.items[function->values.items[addend.id].instruction],
                        addend.factor))
            return false;
    }
    return true;
}

/* Two numbers are equal in all lanes or in none if their difference is uniform. */
static bool start_sum(DivergentSum *sum, const Instruction *instruction)
{
    const Operation *operation = instruction->operation;
    if (operation->opcode != OP_SETP)
        return add_result(sum, instruction, 1);
    return tests_equality(operation) && operands_count(instruction->operands) == 3 &&
           add_operand(sum, operands_at(instruction->operands, 1), 1) &&
           add_operand(sum, operands_at(instruction->operands, 2), UINT64_MAX);
}

bool prove_by_cancellation(const Function *function, const Divergence *divergence, Bitset proven)
{
    bool any = false;
    DivergentSum sum = {.function = function, .divergence = divergence};
    uint32_t end = function->instructions.count;
    for (InstructionId id = 0; (id = bitset_next(divergence->may_cancel, id, end)) < end; id++) {
        const Instruction *instruction = &function->instructions.items[id];
        if (!has_meaning(instruction->operation) || instruction->guard ||
            !bitset_has(divergence->values, instruction->first_value))
            continue;
        sum.bits = type_bits(instruction->operation->types[0]);
        sum.count = 0;
        if (start_sum(&sum, instruction) && cancels(&sum))
            any |= bitset_add(proven, instruction->first_value);
    }
    return any;
}
