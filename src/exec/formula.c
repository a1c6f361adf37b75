#include "exec/formula.h"

#include "base/hash.h"

enum {
    MOST_STEERING_USES = 32
};

static uint8_t place_of(const Computation *computation, const Operand *operand)
{
    uint8_t at = 0;
    while (at < computation->source_count && computation->sources[at] != operand)
        at++;
    return at < computation->source_count ? at : MOST_SOURCES;
}

static bool is_word(unsigned bits)
{
    return bits == 32 || bits == 64;
}

static bool find_linear_form(Formula *formula, const Instruction *instruction)
{
    Instruction unguarded = *instruction;
    unguarded.guard = NULL;
    if (!linear_form(&unguarded, &formula->linear) || !is_word(formula->linear.bits))
        return false;
    formula->scaled = place_of(&formula->computation, formula->linear.scaled);
    formula->multiplier = place_of(&formula->computation, formula->linear.multiplier);
    formula->added = place_of(&formula->computation, formula->linear.added);
    return true;
}

/* A move or a select of any type only passes bits on. */
static bool takes_operands_whole(Formula *formula, const Instruction *instruction, unsigned count)
{
    if (operands_count(instruction->operands) != count + 1 || instruction->value_count != 1 ||
        instruction->operands.begin->nested > 1)
        return false;
    for (unsigned at = 0; at < count; at++) {
        const Operand *source = operands_at(instruction->operands, at + 1);
        if (source->kind == OPERAND_VECTOR && source->nested > 1)
            return false;
        formula->computation.sources[at] = source;
        formula->source_types[at] = instruction->operation->types[0];
    }
    formula->computation.source_count = count;
    return true;
}

/* What wrote the operand, if that has the opcode and lies in the block. */
static const Instruction *written_by(const Function *function, const Operand *operand, Opcode opcode,
                                     BlockId block)
{
    const Instruction *writer = sole_writer(function, operand);
    return writer && writer->operation->opcode == opcode && writer->block == block ? writer : NULL;
}

/* The word that LLVM's `zext(low) | zext(high) << 32` has put in one half, given a side of the or; or NULL.
 */
static const Operand *word_of_side(const Function *function, const Operand *side, unsigned half,
                                   BlockId block)
{
    const Instruction *shift = written_by(function, side, OP_SHL, block);
    int64_t amount = 0;
    if (half &&
        !(shift && operand_constant(function, operands_at(shift->operands, 2), &amount) && amount == 32))
        return NULL;
    const Instruction *widening =
        written_by(function, half ? operands_at(shift->operands, 1) : side, OP_CVT, block);
    bool adds_zeros =
        widening && widening->operation->types[0] == TYPE_U64 && widening->operation->types[1] == TYPE_U32;
    return adds_zeros ? operands_at(widening->operands, 1) : NULL;
}

/* What the block has packed into one half of a 64-bit register, or NULL. */
static const Operand *packed_word(const Function *function, const Operand *whole, unsigned half,
                                  BlockId block)
{
    const Instruction *move = written_by(function, whole, OP_MOV, block),
                      *sum = written_by(function, whole, OP_OR, block);
    const Operand *parts = move ? operands_at(move->operands, 1) : NULL;
    if (parts && parts->kind == OPERAND_VECTOR && parts->nested == 2)
        return parts + 1 + half;
    for (unsigned low = 1; sum && low <= 2; low++) {
        const Operand *words[] = {word_of_side(function, operands_at(sum->operands, low), 0, block),
                                  word_of_side(function, operands_at(sum->operands, 3 - low), 1, block)};
        if (words[0] && words[1])
            return words[half];
    }
    return NULL;
}

/* A word that is packed and then unpacked keeps its name. Else the lanes of a reduction by shuffles would
   seem to end with different values. */
static bool takes_packed_word(Formula *formula, const Function *function, ValueId value)
{
    const Instruction *move = value_writer(function, value);
    const Operand *halves = move->operands.begin;
    if (formula->bits != 32 || type_bits(move->operation->types[0]) != 64 ||
        operands_count(move->operands) != 2 || halves->kind != OPERAND_VECTOR || halves->nested != 2)
        return false;
    unsigned half = halves[1].kind != OPERAND_REGISTER || halves[1].id != value;
    const Operand *word = packed_word(function, operands_at(move->operands, 1), half, move->block);
    ValueId packed = operand_value(function, word);
    if (packed == NONE || packed == UNDEFINED_VALUE || value_bits(function, packed) != 32)
        return false;
    formula->computation.sources[0] = word;
    formula->computation.source_count = 1;
    return true;
}

static FormulaKind classify(Formula *formula, const Function *function, ValueId value)
{
    const Instruction *instruction = value_writer(function, value);
    const Operation *operation = instruction->operation;
    Opcode opcode = operation->opcode;
    if (opcode == OP_MOV &&
        (takes_operands_whole(formula, instruction, 1) || takes_packed_word(formula, function, value)))
        return FORMULA_COPY;
    if (opcode == OP_SELP && takes_operands_whole(formula, instruction, 3))
        return FORMULA_SELECT;
    if (opcode == OP_CVTA || opcode == OP_MAPA || opcode == OP_ISSPACEP || opcode == OP_GETCTARANK)
        return takes_operands_whole(formula, instruction, 1 + (opcode == OP_MAPA)) ? FORMULA_ADDRESS
                                                                                   : FORMULA_OPAQUE;
    if (!exact_computation_of(function, value, &formula->computation))
        return FORMULA_OPAQUE;
    for (unsigned at = 0; at < formula->computation.source_count; at++) {
        formula->widths[at] = source_bits(&formula->computation, at);
        formula->source_types[at] = source_type(&formula->computation, at);
    }
    if (opcode == OP_CVT)
        return has_meaning(operation) && is_word(formula->widths[0]) && is_word(formula->bits) &&
                       type_bits(operation->types[0]) == formula->bits
                   ? FORMULA_RESIZE
                   : FORMULA_EXACT;
    return opcode != OP_MOV && has_meaning(operation) && !has_modifier(operation, MOD_CC) &&
                   find_linear_form(formula, instruction)
               ? FORMULA_LINEAR
               : FORMULA_EXACT;
}

static bool commutes(Opcode opcode)
{
    return opcode == OP_ADD || opcode == OP_MUL || opcode == OP_MAD || opcode == OP_FMA || opcode == OP_MIN ||
           opcode == OP_MAX || opcode == OP_AND || opcode == OP_OR || opcode == OP_XOR;
}

static bool only_steers(const Function *function, ValueId predicate, unsigned *visits_left)
{
    VECTOR_EACH (use, lists_at(function->uses, predicate)) {
        const Instruction *user = input_reader(function, *use);
        if (!user || !*visits_left)
            return false;
        --*visits_left;
        bool is_logic = user->operation->types[0] == TYPE_PRED && user->value_count == 1;
        if (!ends_block(user->operation) &&
            !(is_logic && only_steers(function, user->first_value, visits_left)))
            return false;
    }
    return true;
}

const Formula *formula_of(KernelCode *program, Routine *routine, ValueId value)
{
    if (routine->formulas[value])
        return routine->formulas[value];
    const Instruction *instruction = value_writer(routine->function, value);
    Formula *formula = ARENA_ZEROED(program->arena, Formula, 1);
    formula->computation.operation = instruction->operation;
    formula->bits = value_bits(routine->function, value);
    formula->bits = formula->bits ? formula->bits : 64;
    formula->kind = classify(formula, routine->function, value);
    formula->key =
        mix(hash_text(HASH_START, instruction->operation->mnemonic), value - instruction->first_value);
    formula->type = value_register(routine->function, value)->type;
    formula->key += formula->computation.table;
    formula->is_floating = involves_floats(instruction->operation);
    formula->only_steers =
        formula->type == TYPE_PRED && only_steers(routine->function, value, &(unsigned){MOST_STEERING_USES});
    formula->commutes = commutes(instruction->operation->opcode);
    return routine->formulas[value] = formula;
}
