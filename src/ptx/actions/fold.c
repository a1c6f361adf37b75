/* Constant expressions, folded as they are parsed (PTX ISA, 4.5.3 to 4.5.6). Integers are .s64 or .u64, and
   wrap; floats are .f64. The operands of an operator are the last ones in the tree, and the result takes the
   place of the first. */
#include <math.h>

#include "parser.tab.h"

static bool is_unsigned(const Operand *operand)
{
    return operand->flags & OPERAND_UNSIGNED;
}

static void set_integer(Operand *operand, uint64_t value, bool as_unsigned)
{
    *operand = (Operand){.kind = OPERAND_INTEGER,
                         .flags = as_unsigned ? OPERAND_UNSIGNED : 0,
                         .offset = operand->offset,
                         .value = (int64_t)value};
}

static uint32_t keep_first(Builder *builder, uint32_t first)
{
    drop_operands(builder, first + 1 + operand_at(builder, first)->nested);
    return first;
}

static uint32_t refuse(Builder *builder, Token sign, uint32_t first)
{
    report_error(builder, sign, "'%.*s' cannot be applied to these operands",
                 TEXT_ARGS(text_of_token(builder, sign)));
    return keep_first(builder, first);
}

uint32_t fold_cast(Builder *builder, Token type, uint32_t operand)
{
    Type to = type_find(word_of_token(builder, type));
    Operand *value = operand_at(builder, operand);
    if ((to != TYPE_S64 && to != TYPE_U64) || value->kind != OPERAND_INTEGER)
        return refuse(builder, type, operand);
    set_integer(value, (uint64_t)value->value, to == TYPE_U64);
    return operand;
}

uint32_t fold_unary(Builder *builder, Token sign, uint32_t operand)
{
    char kind = builder->tree->text.data[sign.offset];
    Operand *value = operand_at(builder, operand);
    uint64_t bits = (uint64_t)value->value;
    if (value->kind == OPERAND_NAME && (kind == '!' || kind == '-')) {
        value->flags ^= OPERAND_NEGATED;
        return operand;
    }
    if (value->kind == OPERAND_FLOAT && (kind == '-' || kind == '+'))
        value->real = kind == '-' ? -value->real : value->real;
    else if (value->kind != OPERAND_INTEGER)
        return refuse(builder, sign, operand);
    else if (kind == '-')
        set_integer(value, -bits, is_unsigned(value));
    else if (kind != '+')
        set_integer(value, kind == '!' ? !bits : ~bits, kind == '~');
    value->offset = sign.offset;
    return operand;
}

/* False if `kind` is not a comparison. */
static bool fold_comparison(Operand *left, int kind, bool less, bool equal, bool greater)
{
    switch (kind) {
    case '<':
    case TOKEN_AT_MOST:
        set_integer(left, less || (equal && kind != '<'), false);
        return true;
    case '>':
    case TOKEN_AT_LEAST:
        set_integer(left, greater || (equal && kind != '>'), false);
        return true;
    case TOKEN_EQUAL:
    case TOKEN_UNEQUAL:
        set_integer(left, equal == (kind == TOKEN_EQUAL), false);
        return true;
    default:
        return false;
    }
}

static bool fold_floats(Operand *left, int kind, double b)
{
    double a = left->real;
    if (kind != '+' && kind != '-' && kind != '*' && kind != '/')
        return fold_comparison(left, kind, isless(a, b), a == b, isgreater(a, b));
    left->real = kind == '+' ? a + b : kind == '-' ? a - b : kind == '*' ? a * b : a / b;
    left->flags = 0;
    return true;
}

static uint64_t divide(uint64_t a, uint64_t b, bool as_unsigned)
{
    if (as_unsigned)
        return a / b;
    return (int64_t)b == -1 ? -a : (uint64_t)((int64_t)a / (int64_t)b);
}

static uint64_t shift(const Operand *left, int kind, uint64_t count)
{
    count %= 64;
    if (kind == TOKEN_SHIFT_LEFT)
        return (uint64_t)left->value << count;
    return is_unsigned(left) ? (uint64_t)left->value >> count : (uint64_t)(left->value >> count);
}

static void fold_integers(Operand *left, int kind, const Operand *right)
{
    uint64_t a = (uint64_t)left->value;
    uint64_t b = (uint64_t)right->value;
    bool as_unsigned = is_unsigned(left) || is_unsigned(right);
    bool less = as_unsigned ? a < b : left->value < right->value;
    if (fold_comparison(left, kind, less, a == b, !less && a != b))
        return;
    if (kind == TOKEN_SHIFT_LEFT || kind == TOKEN_SHIFT_RIGHT)
        set_integer(left, shift(left, kind, b), is_unsigned(left));
    else if (kind == TOKEN_AND || kind == TOKEN_OR)
        set_integer(left, kind == TOKEN_AND ? a && b : a || b, false);
    else if (kind == '%')
        set_integer(left, a % b, true);
    else if (kind == '/')
        set_integer(left, divide(a, b, as_unsigned), as_unsigned);
    else if (kind == '&' || kind == '|' || kind == '^')
        set_integer(left, kind == '&' ? a & b : kind == '|' ? a | b : a ^ b, as_unsigned);
    else
        set_integer(left, kind == '+' ? a + b : kind == '-' ? a - b : a * b, as_unsigned);
}

static bool is_zero(const Operand *operand)
{
    return operand->kind == OPERAND_FLOAT ? operand->real == 0
                                          : operand->kind == OPERAND_INTEGER && !operand->value;
}

static bool is_destination(const Operand *operand)
{
    return operand->kind == OPERAND_NAME || operand->kind == OPERAND_SINK;
}

/* Puts a pair before the operands from `left` on. */
static uint32_t make_pair(Builder *builder, uint32_t left, Token sign)
{
    uint32_t nested = push_operand(builder, OPERAND_PAIR, sign) - left;
    Operand *pair = operand_at(builder, left);
    memmove(pair + 1, pair, nested * sizeof *pair);
    *pair = (Operand){.kind = OPERAND_PAIR, .offset = pair[1].offset, .nested = nested};
    return left;
}

/* All that follows the sign in name+1<<2 is the offset, so operators weaker than the sign apply to it. */
static bool fold_offset(Operand *name, int kind, const Operand *right)
{
    bool is_sign = kind == '+' || kind == '-';
    if (!is_sign && (!(name->flags & OPERAND_DISPLACED) || kind == '/' || kind == '%'))
        return false;
    Operand offset = {.value = name->value};
    fold_integers(&offset, kind, right);
    name->value = offset.value;
    name->flags |= OPERAND_DISPLACED;
    return true;
}

uint32_t fold_binary(Builder *builder, uint32_t left, int kind, Token sign, uint32_t right)
{
    Operand *a = operand_at(builder, left);
    const Operand *b = operand_at(builder, right);
    if (a->kind == OPERAND_NAME && b->kind == OPERAND_INTEGER) {
        if (!fold_offset(a, kind, b))
            return refuse(builder, sign, left);
    } else if (kind == '|' && (is_destination(a) || a->kind == OPERAND_VECTOR) && is_destination(b)) {
        return make_pair(builder, left, sign);
    } else if ((kind == '/' || kind == '%') && is_zero(b)) {
        report_error(builder, sign, "division by zero in a constant expression");
    } else if (a->kind == OPERAND_INTEGER && b->kind == OPERAND_INTEGER) {
        fold_integers(a, kind, b);
    } else if (a->kind != OPERAND_FLOAT || b->kind != OPERAND_FLOAT || !fold_floats(a, kind, b->real)) {
        return refuse(builder, sign, left);
    }
    return keep_first(builder, left);
}

uint32_t fold_conditional(Builder *builder, Token sign, uint32_t test, uint32_t yes, uint32_t no)
{
    Operand *result = operand_at(builder, test);
    const Operand *a = operand_at(builder, yes);
    const Operand *b = operand_at(builder, no);
    if (result->kind != OPERAND_INTEGER || a->kind != OPERAND_INTEGER || b->kind != OPERAND_INTEGER)
        return refuse(builder, sign, test);
    uint32_t offset = result->offset;
    /* ptxas keeps the type of the operand chosen, where the ISA would convert it. */
    *result = result->value ? *a : *b;
    result->offset = offset;
    return keep_first(builder, test);
}
