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

static FormulaKind classify(Formula *formula, const Function *function, ValueId value)
{
    const Instruction *instruction = value_writer(function, value);
    const Operation *operation = instruction->operation;
    Opcode opcode = operation->opcode;
    if (opcode == OP_MOV && takes_operands_whole(formula, instruction, 1))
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
