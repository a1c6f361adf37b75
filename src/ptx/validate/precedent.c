/* Compilers write the same few instructions over and over, with other registers. An instruction's signature
   holds all that the checks look at, so one whose signature was valid before is valid too. */
#include "base/id_map.h"
#include "ptx/validate/validator.h"

/* The checks look up the declarations of these. */
static inline bool needs_looking_up(const Operation *operation, const Operand *operand)
{
    return operand->selector || operand->kind == OPERAND_NAME || operand->kind == OPERAND_SPECIAL ||
           operand->kind == OPERAND_VARIABLE || operand->kind == OPERAND_FUNCTION ||
           (operand->kind == OPERAND_LABEL && operation->effect == EFFECT_TABLE_JUMP);
}

uint64_t signature_of(const Validator *validator, const Instruction *instruction)
{
    const Register *registers = validator->function->registers.items;
    bool limits_integers = operation_forms(instruction->operation)->limits_integers;
    uint64_t signature = mix(validator->module_signature, instruction->guard != NULL);
    for (const Operand *part = operands_with_guard(instruction).begin; part < instruction->operands.end;
         part++) {
        bool is_register = part->kind == OPERAND_REGISTER;
        if (G_UNLIKELY((instruction->has_symbols || part->selector) &&
                       needs_looking_up(instruction->operation, part)))
            return 0;
        uint64_t detail = is_register ? registers[part->reg].type << 1 | !part->value : 0;
        signature = mix(signature, (uint64_t)part->nested << 32 | detail << 24 | part->registers << 16 |
                                       part->flags << 8 | part->kind);
        if (limits_integers && !is_register)
            signature = mix(signature, (uint64_t)part->value);
    }
    return signature;
}

uint64_t signature_of_module(Dialect dialect, uint32_t address_size)
{
    return mix(mix(dialect.version, dialect.target.number << 8 | (uint8_t)dialect.target.suffix),
               address_size);
}
