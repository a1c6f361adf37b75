/* The rule accidental-f64. It finds floats that are widened to meet a double literal, where the result is
   only narrowed again or compared. A double that is loaded, stored or carried round a loop is taken to be
   intended. */
#include "analyses/lint/pass.h"

/* Flags that say where a 64-bit float comes from, and what becomes of it. */
typedef enum {
    FROM_FLOAT = 1 << 0,   /* a widened float, or arithmetic on such floats, literals and integers */
    FROM_LITERAL = 1 << 1, /* nothing but a literal */
    FROM_INTEGER = 1 << 2,
    FROM_DOUBLE = 1 << 3, /* anything else; it is stored as 0 */
    ENDS_NARROW = 1 << 4, /* all its uses end in floats and comparisons */
} DoubleFlag;

typedef struct {
    Lint *lint;
    const Function *function;
    uint8_t *flags;      /* by value */
    IdVector candidates; /* the arithmetic on widened floats, each after what it reads */
} DoubleFlow;

static bool is_narrow_float(Type type)
{
    return type_is_float(type) && type_bits(type) < 64;
}

static bool converts_from_float(const Operation *operation)
{
    return operation->opcode == OP_CVT && is_narrow_float(operation->types[1]);
}

static unsigned operand_flags(const DoubleFlow *flow, const Operand *operand)
{
    ValueId value = operand_value(flow->function, operand);
    if (value != NONE)
        return flow->flags[value] ? flow->flags[value] & ~ENDS_NARROW : FROM_DOUBLE;
    return operand->kind == OPERAND_FLOAT ? FROM_LITERAL : FROM_DOUBLE;
}

static unsigned source_flags(const DoubleFlow *flow, const Instruction *instruction)
{
    unsigned found = 0;
    OPERAND_EACH (operand, instruction->operands)
        found |= operand == instruction->operands.begin ? 0 : operand_flags(flow, operand);
    return found;
}

static void propagate_flags(DoubleFlow *flow, InstructionId id)
{
    const Instruction *instruction = &flow->function->instructions.items[id];
    const Operation *operation = instruction->operation;
    if (operation->types[0] != TYPE_F64 || operation->variance != VARIES_WITH_INPUTS ||
        instruction->value_count != 1)
        return;
    uint8_t *found = &flow->flags[instruction->first_value];
    if (operation->opcode == OP_CVT && operation->types[1] != TYPE_F64) {
        *found = is_narrow_float(operation->types[1]) ? FROM_FLOAT : FROM_INTEGER;
        return;
    }
    unsigned sources = source_flags(flow, instruction);
    if (sources & FROM_DOUBLE)
        return;
    *found = sources & FROM_FLOAT ? FROM_FLOAT : sources & FROM_INTEGER ? FROM_INTEGER : FROM_LITERAL;
    if (sources & FROM_FLOAT)
        VECTOR_PUSH(flow->lint->arena, flow->candidates, id);
}

static bool narrows(const DoubleFlow *flow, InputId input)
{
    const Function *function = flow->function;
    const Instruction *reader = input_reader(function, input);
    if (!reader)
        return false;
    return reader->value_count &&
           ((reader->operation->opcode == OP_CVT && is_narrow_float(reader->operation->types[0])) ||
            flow->flags[reader->first_value] & ENDS_NARROW);
}

static bool ends_narrow(const DoubleFlow *flow, const Instruction *instruction)
{
    if (instruction->operation->opcode == OP_SETP)
        return true;
    IdSpan uses = lists_at(flow->function->uses, instruction->first_value);
    VECTOR_EACH (input, uses)
        if (!narrows(flow, *input))
            return false;
    return uses.count > 0;
}

/* True for a single operation on widened floats, whose result is rounded straight back. */
static bool is_round_trip(const Function *function, const Instruction *instruction)
{
    OPERAND_EACH (operand, instruction->operands) {
        const Instruction *writer = value_writer(function, operand_value(function, operand));
        if (operand != instruction->operands.begin && !(writer && converts_from_float(writer->operation)))
            return false;
    }
    VECTOR_EACH (input, lists_at(function->uses, instruction->first_value))
        if (function->instructions.items[function->input_owners.items[*input]].operation->opcode != OP_CVT)
            return false;
    return true;
}

static void report(Lint *lint, const Instruction *instruction)
{
    Subject subject = {RULE_ACCIDENTAL_F64, instruction, 0, .is_mild = false};
    OPERAND_EACH (operand, instruction->operands) {
        const Operand *literal = original_operand(lint->function, operand);
        if (literal->kind != OPERAND_FLOAT)
            continue;
        /* An optimiser would narrow a literal that a float holds exactly. */
        if (is_unoptimised(lint) && (double)(float)literal->real == literal->real)
            return;
        subject.evidence = literal->value;
        LINT_REPORT(
            lint, subject,
            "%s widens a float to meet the double %g, and no double is kept; write the literal with an f",
            mnemonic_of(instruction), literal->real);
        return;
    }
    if (instruction->operation->opcode != OP_SETP && !is_unoptimised(lint) &&
        is_round_trip(lint->function, instruction))
        LINT_REPORT(lint, subject,
                    "%s widens floats and rounds its result straight back; use the float operation",
                    mnemonic_of(instruction));
}

static bool widens_float(G_GNUC_UNUSED const Lint *lint, const Operation *operation)
{
    return converts_from_float(operation) && operation->types[0] == TYPE_F64;
}

/* Flags flow forwards in reverse postorder, and ENDS_NARROW then flows back through the candidates. */
static void check_doubles(Lint *lint, IdSpan widenings)
{
    const Function *function = lint->function;
    if (!widenings.count)
        return;
    DoubleFlow flow = {lint, function, ARENA_ZEROED(lint->arena, uint8_t, function->values.count), {0}};
    for (uint32_t rank = 0; rank < function->search.reached; rank++) {
        const Block *block = &function->blocks.items[function->search.in_rank_order[rank]];
        for (InstructionId id = block->begin; id < block->end; id++)
            propagate_flags(&flow, id);
    }
    while (flow.candidates.count) {
        const Instruction *instruction = &function->instructions.items[VECTOR_POP(flow.candidates)];
        if (!ends_narrow(&flow, instruction))
            continue;
        flow.flags[instruction->first_value] |= ENDS_NARROW;
        if (!(instruction->operation->traits & TRAIT_MOVES))
            report(lint, instruction);
    }
}

const LintPass double_pass = {widens_float, check_doubles};
