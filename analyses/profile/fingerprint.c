/* Baselines hold these hashes, so only spellings and counts go in, and no value of an enum that may grow. */
#include "analyses/profile/fingerprint.h"

#include "base/hash.h"
#include "results/identity.h"

static uint64_t hash_name(uint64_t hash, Arena *arena, Text name)
{
    const char *stable = name_stable(arena, arena_text(arena, name));
    const char *family = name_lambda_family(arena, stable, NULL);
    return hash_text(hash, text_of(family ? family : stable));
}

static uint64_t hash_label(uint64_t hash, const Function *function, uint32_t id)
{
    const Label *label = &function->labels.items[id];
    return hash_number(hash_number(hash, label->instruction), label->targets.count);
}

/* The size of a global changes no code, and that of __FILE__, which assert() names, depends on the directory.
 */
static uint64_t hash_variable(uint64_t hash, const Function *function, uint32_t id)
{
    const Variable *variable = function->variables.items[id].declaration;
    bool is_global = variable->space == SPACE_GLOBAL || variable->space == SPACE_CONST;
    return hash_number(hash_number(hash_number(hash, id), is_global ? 0 : variable_size(variable)),
                       variable->align);
}

static uint64_t hash_operand(uint64_t hash, Analysis *analysis, const Operand *operand)
{
    const Function *function = analysis->function;
    hash = hash_byte(hash, (uint8_t)(operand->selector << 1 | !!(operand->flags & OPERAND_NEGATED)));
    hash = hash_number(hash_number(hash, operand->nested), (uint64_t)operand->value);
    switch (operand->kind) {
    case OPERAND_REGISTER:
        return hash_number(hash_byte(hash, 'r'), operand->reg);
    case OPERAND_VARIABLE:
        return hash_variable(hash_byte(hash, 'v'), function, operand->id);
    case OPERAND_LABEL:
        return hash_label(hash_byte(hash, 'l'), function, operand->id);
    case OPERAND_SPECIAL:
    case OPERAND_FUNCTION:
    case OPERAND_NAME:
        return hash_name(hash, analysis->scratch, operand_name(function, operand));
    default:
        return hash;
    }
}

static uint64_t hash_instruction(uint64_t hash, Analysis *analysis, const Instruction *instruction)
{
    hash = hash_text(hash_byte(hash, ';'), instruction->operation->mnemonic);
    if (instruction->guard)
        hash = hash_operand(hash_byte(hash, '@'), analysis, instruction->guard);
    for (const Operand *operand = instruction->operands.begin; operand < instruction->operands.end; operand++)
        hash = hash_operand(hash, analysis, operand);
    return hash;
}

static uint64_t hash_bounds(uint64_t hash, const LaunchBounds *bounds)
{
    hash = hash_number(hash_number(hash, block_threads(bounds->required)), block_threads(bounds->maximum));
    return hash_number(hash_number(hash, bounds->min_blocks), bounds->max_registers);
}

uint32_t fingerprint_of(Analysis *analysis)
{
    const Function *function = analysis->function;
    uint64_t hash = hash_bounds(HASH_START, &analysis->result->bounds);
    /* A .pragma "nounroll" changes what ptxas makes. */
    VECTOR_EACH (pragma, function->pragmas)
        hash = hash_text(hash, *pragma);
    VECTOR_EACH (instruction, function->instructions)
        hash = hash_instruction(hash, analysis, instruction);
    VECTOR_EACH (label, function->labels)
        VECTOR_EACH (target, label->targets)
            hash = hash_label(hash, function, *target);
    return MAX(1, hash_fold(hash));
}
