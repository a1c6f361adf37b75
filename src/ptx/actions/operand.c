/* The parser's actions for literals, names and the operands that hold others. */
#include "ptx/actions/builder.h"

/* Like ptxas, this wraps past 64 bits. The scanner has checked the digits. */
static uint64_t read_digits(Text digits, unsigned base)
{
    uint64_t value = 0;
    for (size_t at = 0; at < digits.length && digits.data[at] != 'U'; at++) {
        unsigned digit = (unsigned char)digits.data[at];
        value = value * base + (digit <= '9' ? digit - '0' : (digit | 0x20) - 'a' + 10);
    }
    return value;
}

uint64_t read_integer(const Builder *builder, Token token)
{
    Text text = text_of_token(builder, token);
    if (text.data[0] != '0' || text.length == 1)
        return read_digits(text, 10);
    char marker = g_ascii_tolower(text.data[1]);
    if (marker == 'x' || marker == 'b')
        return read_digits(text_from(text, 2), marker == 'x' ? 16 : 2);
    return read_digits(text, 8);
}

uint32_t read_count(Builder *builder, Token token)
{
    if (text_is(text_of_token(builder, token), "WARP_SZ"))
        return WARP_SIZE;
    uint64_t value = read_integer(builder, token);
    if (value < NONE)
        return (uint32_t)value;
    report_error(builder, token, "this number is too large here");
    return 0;
}

uint32_t push_constant(Builder *builder, Token token, int64_t value)
{
    uint32_t index = push_operand(builder, OPERAND_INTEGER, token);
    operand_at(builder, index)->value = value;
    return index;
}

uint32_t push_integer(Builder *builder, Token token)
{
    int64_t value = (int64_t)read_integer(builder, token);
    uint32_t index = push_constant(builder, token, value);
    if (value < 0 || builder->tree->text.data[token_end(token) - 1] == 'U')
        operand_at(builder, index)->flags = OPERAND_UNSIGNED;
    return index;
}

uint32_t push_float(Builder *builder, Token token)
{
    Text text = text_of_token(builder, token);
    uint32_t index = push_operand(builder, OPERAND_FLOAT, token);
    Operand *operand = operand_at(builder, index);
    char marker = g_ascii_tolower(text.data[1]);
    if (marker == 'f') {
        set_single(operand, (uint32_t)read_digits(text_from(text, 2), 16));
    } else if (marker == 'd') {
        operand->value = (int64_t)read_digits(text_from(text, 2), 16);
    } else {
        operand->real = g_ascii_strtod(arena_text(builder->arena, text), NULL);
    }
    return index;
}

uint32_t push_name_and_selector(Builder *builder, Token name, Token selector)
{
    static const char letters[] = "xyzwrgba";
    Text word = word_of_token(builder, selector);
    const char *letter = word.length == 1 ? strchr(letters, word.data[0]) : NULL;
    uint32_t index = push_name(builder, name);
    operand_at(builder, index)->selector = letter ? SELECTOR_X + (letter - letters) % 4 : SELECTOR_OTHER;
    return index;
}

uint32_t push_selected_name(Builder *builder, Token token)
{
    uint32_t dot = (uint32_t)text_find(text_of_token(builder, token), 0, '.');
    return push_name_and_selector(builder, (Token){token.offset, dot, token.line},
                                  (Token){token.offset + dot, token.length - dot, token.line});
}

void push_name_range(Builder *builder, Token name, Token count)
{
    uint32_t index = push_name(builder, name);
    operand_at(builder, index)->value = read_count(builder, count);
    builder->ranged_targets += (uint64_t)operand_at(builder, index)->value;
    if (builder->ranged_targets > MOST_RANGED_TARGETS)
        report_error(builder, count, "too many targets in ranges (the limit is %d in a function)",
                     MOST_RANGED_TARGETS);
}

uint32_t close_operand(Builder *builder, uint32_t container)
{
    operand_at(builder, container)->nested = builder->tree->operands.count - container - 1;
    return container;
}

/* Parentheses around one constant only group it. Around anything else, they are a call's list. */
uint32_t close_parenthesis(Builder *builder, uint32_t list)
{
    Operand *operand = operand_at(builder, close_operand(builder, list));
    if (operand->nested == 1 && operand[1].kind <= OPERAND_FLOAT) {
        operand[1].offset = operand->offset;
        *operand = operand[1];
        drop_operands(builder, list + 1);
    }
    return list;
}
