/* The rule accidental-f64: floats are widened, meet a double literal, and come back as floats or as a
   comparison. A double that is loaded, stored or carried round a loop is taken to be meant. */
#include "analyses/lint/lint.h"

/* By value. */
typedef enum {
    FROM_FLOAT = 1 << 0,   /* a widened float, or arithmetic on such, literals and integers */
    FROM_LITERAL = 1 << 1, /* nothing but a literal */
    FROM_INTEGER = 1 << 2,
    FROM_DOUBLE = 1 << 3, /* anything else; never stored */
    ENDS_NARROW = 1 << 4, /* nothing comes of it but floats and comparisons */
} Trace;

typedef struct {
    Lint *lint;
    const Function *function;
    uint8_t *traces;
    IdVector candidates; /* the arithmetic on widened floats, each after what it reads */
} Tracer;

static bool is_narrow_float(Type type)
{
    return type_table[type].class == CLASS_FLOAT && type_bits(type) < 64;
}

static unsigned operand_trace(const Tracer *tracer, const Operand *operand)
{
    ValueId value = operand_value(tracer->function, operand);
    if (value != NONE)
        return tracer->traces[value] ? tracer->traces[value] & ~ENDS_NARROW : FROM_DOUBLE;
    return operand->kind == OPERAND_FLOAT ? FROM_LITERAL : FROM_DOUBLE;
}

static unsigned sources_trace(const Tracer *tracer, const Instruction *instruction)
{
    unsigned trace = 0;
    OPERAND_EACH (operand, instruction->operands)
        trace |= operand == instruction->operands.begin ? 0 : operand_trace(tracer, operand);
    return trace;
}

static void trace_forward(Tracer *tracer, InstructionId id)
{
    const Instruction *instruction = &tracer->function->instructions.items[id];
    const Operation *operation = instruction->operation;
    if (operation->types[0] != TYPE_F64 || operation->variance != VARIES_WITH_INPUTS ||
        instruction->value_count != 1)
        return;
    uint8_t *trace = &tracer->traces[instruction->first_value];
    if (operation->opcode == OP_CVT && operation->types[1] != TYPE_F64) {
        *trace = is_narrow_float(operation->types[1]) ? FROM_FLOAT : FROM_INTEGER;
        return;
    }
    unsigned sources = sources_trace(tracer, instruction);
    if (sources & FROM_DOUBLE)
        return;
    *trace = sources & FROM_FLOAT ? FROM_FLOAT : sources & FROM_INTEGER ? FROM_INTEGER : FROM_LITERAL;
    if (sources & FROM_FLOAT)
        VECTOR_PUSH(tracer->lint->arena, tracer->candidates, id);
}

static bool narrows(const Tracer *tracer, InputId input)
{
    const Function *function = tracer->function;
    if (input >= function->first_phi_input)
        return false;
    const Instruction *reader = &function->instructions.items[function->input_owners.items[input]];
    return reader->value_count &&
           ((reader->operation->opcode == OP_CVT && is_narrow_float(reader->operation->types[0])) ||
            tracer->traces[reader->first_value] & ENDS_NARROW);
}

static bool ends_narrow(const Tracer *tracer, const Instruction *instruction)
{
    if (instruction->operation->opcode == OP_SETP)
        return true;
    IdSpan uses = lists_at(tracer->function->uses, instruction->first_value);
    VECTOR_EACH (input, uses)
        if (!narrows(tracer, *input))
            return false;
    return uses.count > 0;
}

/* The operand's literal, which may come through a mov; NULL if it has none. */
static const Operand *literal_of(const Function *function, const Operand *operand)
{
    const Instruction *writer = value_writer(function, operand_value(function, operand));
    if (writer && writer->operation->opcode == OP_MOV)
        operand = operands_at(writer->operands, 1);
    return operand && operand->kind == OPERAND_FLOAT ? operand : NULL;
}

static bool is_cvt_from_float(const Instruction *instruction)
{
    return instruction && instruction->operation->opcode == OP_CVT &&
           is_narrow_float(instruction->operation->types[1]);
}

/* One operation on floats, whose result is rounded straight back. */
static bool is_round_trip(const Function *function, const Instruction *instruction)
{
    OPERAND_EACH (operand, instruction->operands)
        if (operand != instruction->operands.begin &&
            !is_cvt_from_float(value_writer(function, operand_value(function, operand))))
            return false;
    VECTOR_EACH (input, lists_at(function->uses, instruction->first_value))
        if (function->instructions.items[function->input_owners.items[*input]].operation->opcode != OP_CVT)
            return false;
    return true;
}

static void report(Lint *lint, const Instruction *instruction)
{
    Subject subject = {RULE_ACCIDENTAL_F64, instruction, 0, false};
    OPERAND_EACH (operand, instruction->operands) {
        const Operand *literal = literal_of(lint->function, operand);
        if (!literal)
            continue;
        /* An optimiser narrows what loses nothing by it. */
        if (is_unoptimised(lint) && (double)(float)literal->real == literal->real)
            return;
        subject.evidence = literal->value;
        lint_report(
            lint, subject,
            "%s widens a float to meet the double %g, and no double is kept; write the literal with an f",
            mnemonic_of(instruction), literal->real);
        return;
    }
    if (instruction->operation->opcode != OP_SETP && !is_unoptimised(lint) &&
        is_round_trip(lint->function, instruction))
        lint_report(lint, subject,
                    "%s widens floats and rounds its result straight back; use the float operation",
                    mnemonic_of(instruction));
}

void lint_doubles(Lint *lint)
{
    const Function *function = lint->function;
    if (!lint_metric(lint, METRIC_F64_OPS))
        return;
    Tracer tracer = {lint, function, ARENA_ZEROED(lint->arena, uint8_t, function->values.count), {0}};
    for (uint32_t rank = 0; rank < function->search.reached; rank++) {
        const Block *block = &function->blocks.items[function->search.in_rank_order[rank]];
        for (InstructionId id = block->begin; id < block->end; id++)
            trace_forward(&tracer, id);
    }
    while (tracer.candidates.count) {
        const Instruction *instruction = &function->instructions.items[VECTOR_POP(tracer.candidates)];
        if (!ends_narrow(&tracer, instruction))
            continue;
        tracer.traces[instruction->first_value] |= ENDS_NARROW;
        if (!(instruction->operation->traits & TRAIT_MOVES))
            report(lint, instruction);
    }
}
