/* Finds the row of meanings.def that gives a value, and the operands that it reads. */
#include "values/numbers.h"

static const char meaning_sources[OPCODE_COUNT][MOST_SOURCES + 1] = {
#define MEANING(id, letters, exact, lanes, rule, form) [OP_##id] = letters,
#include "values/meanings.def"
};

static const char variant_sources[VARIANT_COUNT][MOST_SOURCES + 1] = {
#define VARIANT(name, opcode, condition, letters, exact) [VARIANT_##name] = letters,
#include "values/meanings.def"
};

static const char *letters_of(const Computation *computation)
{
    return computation->variant ? variant_sources[computation->variant]
                                : meaning_sources[computation->operation->opcode];
}

static bool is_integer(Type type)
{
    static const bool table[TYPE_COUNT] = {
#define TYPE(id, name, bits, class) [TYPE_##id] = CLASS_##class <= CLASS_SIGNED && (bits) <= 64,
#include "ir/types.def"
#undef TYPE
    };
    return table[type];
}

static bool is_real(Type type)
{
    return type == TYPE_F32 || type == TYPE_F64;
}

/* `type` stands in for the operation's first. */
static bool has_meaning_as(const Operation *operation, Type type)
{
    const ModifierSet not_followed = MODIFIER_BIT(MOD_SAT) | MODIFIER_BIT(MOD_F4E) | MODIFIER_BIT(MOD_B4E) |
                                     MODIFIER_BIT(MOD_RC8) | MODIFIER_BIT(MOD_ECL) | MODIFIER_BIT(MOD_ECR) |
                                     MODIFIER_BIT(MOD_RC16);
    char first = meaning_sources[operation->opcode][0];
    return first && is_integer(type) && (first != 'u' || is_integer(operation->types[1])) &&
           !(operation->modifiers & not_followed) && operation->vector == 1;
}

bool has_meaning(const Operation *operation)
{
    return has_meaning_as(operation, operation->types[0]);
}

static bool writes(const Operand *operand, ValueId value)
{
    return operand->kind == OPERAND_REGISTER && operand->registers == 1 && operand->id == value;
}

/* False unless the value is one of the registers that the target holds, and the operation gives it. */
static bool find_result(Computation *computation, const Operand *target, ValueId value)
{
    if (!target->nested)
        return writes(target, value);
    Opcode opcode = computation->operation->opcode;
    unsigned computed = opcode == OP_MOV || opcode == OP_SETP ? MIN(target->nested, MOST_SOURCES) : 1;
    computation->result_count = target->nested;
    while (computation->result < computed && !writes(target + 1 + computation->result, value))
        computation->result++;
    return computation->result < computed && target->nested <= type_bits(computation->operation->types[0]);
}

/* Starts the computation. False if there are more sources than it has room for. */
static bool find_sources(const Function *function, ValueId value, Computation *computation)
{
    const Instruction *instruction = value_writer(function, value);
    *computation = (Computation){
        .operation = instruction->operation, .result_count = 1, .result_bits = value_bits(function, value)};
    Operands sources = {operand_children(instruction->operands.begin).end, instruction->operands.end};
    if (sources.begin < sources.end && sources.begin->kind == OPERAND_VECTOR &&
        instruction->operation->opcode == OP_MOV)
        sources = operand_children(sources.begin);
    OPERAND_EACH (source, sources) {
        if (computation->source_count == MOST_SOURCES)
            return false;
        computation->sources[computation->source_count++] = source;
    }
    return true;
}

bool computation_of(const Function *function, ValueId value, Computation *computation)
{
    const Instruction *instruction = &function->instructions.items[function->values.items[value].instruction];
    const Operand *target = instruction->operands.begin;
    return has_meaning(instruction->operation) && target < instruction->operands.end &&
           find_sources(function, value, computation) &&
           !letters_of(computation)[computation->source_count] && computation->result_bits &&
           find_result(computation, target, value);
}

/* Exact computations */

/* lop3.and d|p, a, b, c, table, q has too many sources, but neither result needs them all as numbers. */
static bool fit_look_up(const Instruction *instruction, ValueId value, Computation *computation)
{
    const Operand *target = instruction->operands.begin;
    const Operand *table = computation->sources[3];
    if (computation->operation->opcode != OP_LOP3 || target->nested != 2 || table->kind != OPERAND_INTEGER)
        return false;
    computation->result_count = 2;
    if (!writes(target + 2, value))
        return writes(target + 1, value);
    computation->result = 1;
    computation->table = (uint8_t)table->value;
    computation->sources[3] = table + 1;
    return true;
}

static bool find_operands(const Function *function, ValueId value, Computation *computation)
{
    const Instruction *instruction = value_writer(function, value);
    const Operation *operation = instruction->operation;
    if (!find_sources(function, value, computation))
        return fit_look_up(instruction, value, computation);
    if (operation->traits & TRAIT_READS_CARRY) {
        if (computation->source_count == MOST_SOURCES)
            return false;
        computation->sources[computation->source_count++] = NULL;
    }
    if (value_register(function, value)->declaration)
        return find_result(computation, instruction->operands.begin, value);
    computation->result = 1;
    computation->result_count = 2;
    return true;
}

/* The words of the variants' conditions. INTEGER and REAL are about the first type, or its parts. */
#define HAS(modifier) has_modifier(operation, MOD_##modifier)
#define INTEGER (is_integer(part_type(operation->types[0])) && !VECTORS)
#define REAL (is_real(part_type(operation->types[0])) && !VECTORS)
#define INTEGER_SECOND is_integer(operation->types[1])
#define REAL_SECOND is_real(operation->types[1])
#define PACKED computation->is_packed
#define SATURATES (INTEGER && HAS(SAT))
#define ROUNDS names_rounding(operation)
#define SOURCES(count) (computation->source_count == (count))
#define RESULT(index) (computation->result == (index))
#define VECTORS (operation->vector > 1)

static Variant variant_of(const Computation *computation)
{
    const Operation *operation = computation->operation;
#define VARIANT(name, id, condition, letters, exact) \
    if (operation->opcode == OP_##id && (condition)) \
        return VARIANT_##name;
#include "values/meanings.def"
    return VARIANT_NONE;
}

/* False for a form that the row does not know, such as one of mixed precision, or an invalid one. */
static bool fits_row(const Computation *computation)
{
    const Operation *operation = computation->operation;
    const char *letters = letters_of(computation);
    bool has_second_type = strchr(letters, 'u');
    for (unsigned at = 0; at < operation->type_count; at++)
        if (type_bits(operation->types[at]) > 64 || (at > 0 && (!has_second_type || computation->is_packed)))
            return false;
    if (has_modifier(operation, MOD_FTZ) && part_type(operation->types[0]) != TYPE_F32 &&
        operation->types[1] != TYPE_F32)
        return false;
    if (computation->is_packed && (computation->result_count > 1 || operation->opcode == OP_MOV))
        return false;
    return operation->type_count && !letters[computation->source_count] && computation->result_bits;
}

static bool passes_product_on(const Operation *operation)
{
    Opcode opcode = operation->opcode;
    return opcode == OP_MOV || opcode == OP_NEG || opcode == OP_ABS || opcode == OP_SELP ||
           (opcode == OP_CVT && operation->types[0] == operation->types[1] && !rounds_to_whole(operation));
}

/* A sum may also be in another function, which ptxas inlines, or beyond a slot that it keeps in a register.
 */
static bool may_fuse(const Operation *operation)
{
    return ((operation->opcode == OP_ADD || operation->opcode == OP_SUB) && !names_rounding(operation)) ||
           operation->effect == EFFECT_CALL || operation->effect == EFFECT_RETURN ||
           (operation->effect == EFFECT_STORE &&
            (operation->space == SPACE_PARAM || operation->space == SPACE_LOCAL));
}

/* True unless a search of the product's uses, which `budget` bounds, finds no sum that it could be fused
   with. */
static bool may_reach_sum(const Function *function, ValueId product, unsigned *budget)
{
    IdSpan uses = lists_at(function->uses, product);
    VECTOR_EACH (use, uses) {
        if (!*budget)
            return true;
        --*budget;
        uint32_t owner = function->input_owners.items[*use];
        if (*use >= function->first_phi_input) {
            if (may_reach_sum(function, owner, budget))
                return true;
            continue;
        }
        const Instruction *user = &function->instructions.items[owner];
        if (may_fuse(user->operation))
            return true;
        bool survives = *use - user->first_input >= instruction_read_count(user);
        for (uint32_t at = 0; at < user->value_count && (survives || passes_product_on(user->operation));
             at++)
            if (may_reach_sum(function, user->first_value + at, budget))
                return true;
    }
    return false;
}

/* Each element of a vector move has only its own source. */
static bool take_element(Computation *computation)
{
    unsigned count = computation->operation->vector;
    if (computation->source_count != count || computation->result_count != count)
        return false;
    computation->sources[0] = computation->sources[computation->result];
    computation->source_count = computation->result_count = 1;
    computation->result = 0;
    return computation->sources[0]->kind != OPERAND_SINK;
}

bool exact_computation_of(const Function *function, ValueId value, Computation *computation)
{
    const Instruction *instruction = value_writer(function, value);
    const Operation *operation = instruction->operation;
    Type type = part_type(operation->types[0]);
    if (operation->variance != VARIES_WITH_INPUTS || operation->opcode == OP_CVTA ||
        instruction->operands.begin == instruction->operands.end ||
        !find_operands(function, value, computation))
        return false;
    computation->is_packed = type != operation->types[0];
    computation->variant = variant_of(computation);
    if (computation->variant == VARIANT_MOV_ELEMENT && !take_element(computation))
        return false;
    unsigned budget = 64;
    computation->may_be_fused = computation->variant == VARIANT_MUL_REAL && !names_rounding(operation) &&
                                may_reach_sum(function, value, &budget);
    return (computation->variant || has_meaning_as(operation, type)) && fits_row(computation);
}

/* Sources */

uint64_t literal_bits(const Operand *literal, Type type)
{
    if (literal->kind == OPERAND_INTEGER)
        return (uint64_t)literal->value;
    float single = (float)literal->real;
    uint64_t bits = 0;
    if (type_bits(type) == 64)
        memcpy(&bits, &literal->real, sizeof literal->real);
    else
        memcpy(&bits, &single, sizeof single);
    return bits;
}

Type source_type(const Computation *computation, unsigned index)
{
    unsigned bits = source_bits(computation, index);
    Type named = computation->operation->types[letters_of(computation)[index] == 'u'];
    return bits == type_bits(named) ? named : bits == 64 ? TYPE_B64 : bits == 1 ? TYPE_PRED : TYPE_B32;
}

unsigned source_bits(const Computation *computation, unsigned index)
{
    const Operation *operation = computation->operation;
    if (operation->opcode == OP_MOV)
        return MAX(1, type_bits(operation->types[0]) / computation->source_count);
    char letter = letters_of(computation)[index];
    if (letter == 't' || letter == 'u')
        return type_bits(operation->types[letter == 'u']);
    return letter == 'w' ? product_bits(operation) : letter == 'n' ? 32 : 1;
}
