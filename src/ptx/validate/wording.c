/* Puts patterns, operands and the faults between them into words. */
#include "ptx/validate/validator.h"

static const char *describe_ranges(Arena *arena, const Pattern *pattern)
{
    const char *text = "";
    for (uint32_t i = 0; i < pattern->range_count; i++) {
        const Range *range = &pattern->ranges[i];
        text = arena_format(arena, "%s%s", text, i == 0 ? "" : i + 1 == pattern->range_count ? " or " : ", ");
        if (range->step > 1)
            text = arena_format(arena, "%sa multiple of %d ", text, (int)range->step);
        text = range->low == range->high
                   ? arena_format(arena, "%s%d", text, (int)range->low)
                   : arena_format(arena, "%sfrom %d to %d", text, (int)range->low, (int)range->high);
    }
    return text;
}

static const char *describe_value(Arena *arena, const Pattern *pattern)
{
    const char *type = type_table[pattern->type].name;
    const char *noun = pattern->flags & PATTERN_WRITTEN ? "register" : "value";
    if (pattern->length)
        return arena_format(arena, "a vector of %u .%s %s%s", pattern->length, type, noun,
                            pattern->length == 1 ? "" : "s");
    return arena_format(arena, "a .%s %s", type, noun);
}

static const char *describe_pattern(Arena *arena, const Pattern *pattern)
{
    static const char *const names[] = {
        [PATTERN_CONSTANT] = "an integer constant",
        [PATTERN_POINTER] = "a 32- or 64-bit integer",
        [PATTERN_ADDRESS] = "an address in brackets",
        [PATTERN_BRACKETS] = "an address in brackets",
        [PATTERN_IMAGE] = "[handle, coordinates]",
        [PATTERN_LABEL] = "a label",
        [PATTERN_SINK] = "the sink '_'",
        [PATTERN_ANY] = "a value",
    };
    if (pattern->kind == PATTERN_TENSOR)
        return arena_format(arena, "[tensor map, %s]", describe_value(arena, pattern));
    return pattern->kind == PATTERN_VALUE ? describe_value(arena, pattern) : names[pattern->kind];
}

const char *describe_operand(const Validator *validator, const Operand *operand)
{
    static const char *const names[] = {
        [OPERAND_INTEGER] = "an integer constant",
        [OPERAND_FLOAT] = "a floating-point constant",
        [OPERAND_SINK] = "the sink '_'",
        [OPERAND_NAME] = "the name",
        [OPERAND_REGISTER] = "register",
        [OPERAND_SPECIAL] = "special register",
        [OPERAND_VARIABLE] = "the variable",
        [OPERAND_LABEL] = "the label",
        [OPERAND_FUNCTION] = "the function",
        [OPERAND_ADDRESS] = "an address",
        [OPERAND_ELEMENT] = "an array element",
        [OPERAND_PAIR] = "a pair",
        [OPERAND_LIST] = "a list",
    };
    Arena *arena = validator->arena;
    uint32_t length = operand_length(operand);
    if (operand->kind == OPERAND_VECTOR)
        return arena_format(arena, "a vector of %u", length);
    if (operand->kind < OPERAND_NAME || operand->kind > OPERAND_FUNCTION)
        return names[operand->kind];
    Text name = operand_name(validator->function, operand);
    Type type = operand_type(validator->function, operand);
    if (!type)
        return arena_format(arena, "%s '%.*s'", names[operand->kind], TEXT_ARGS(name));
    return arena_format(arena, "the %s.%s %s '%.*s'", length ? arena_format(arena, ".v%u", length) : "",
                        type_table[type].name, names[operand->kind], TEXT_ARGS(name));
}

const char *describe_fault(const Validator *validator, const Pattern *pattern, Fault fault)
{
    Arena *arena = validator->arena;
    const char *found = describe_operand(validator, fault.operand);
    switch (fault.kind) {
    case FAULT_MIXED:
        return "has elements of different types";
    case FAULT_DECORATION:
        return arena_format(arena, "takes no such selector, sign or offset on %s", found);
    case FAULT_SPECIAL:
    case FAULT_SYMBOL:
        return arena_format(arena, "cannot be %s; copy it to a register with mov", found);
    case FAULT_RANGE:
        return arena_format(arena, "must be %s, not %" G_GINT64_FORMAT, describe_ranges(arena, pattern),
                            fault.operand->value);
    case FAULT_SPACE:
        return arena_format(
            arena, "must be a %s address, but %s is in .%s", space_name(pattern->space), found,
            space_name(operand_variable(validator->function, fault.operand)->declaration->space));
    case FAULT_BASE:
        return arena_format(arena, "cannot have %s as its address", found);
    case FAULT_ABSOLUTE:
        return "is a constant address, which only .local allows";
    default:
        return arena_format(arena, "must be %s%s%s, not %s", describe_pattern(arena, pattern),
                            pattern->alternative ? " or " : "",
                            pattern->alternative ? describe_pattern(arena, pattern->alternative) : "", found);
    }
}
