#include "ptx/forms/pattern.h"

static bool has_word(const Operation *operation, Text wanted)
{
    Text rest = operation->mnemonic;
    for (Text word; mnemonic_next_word(&rest, &word);)
        if (text_equal(word, wanted))
            return true;
    return false;
}

static bool has_any_word(const Operation *operation, Text words)
{
    while (words.length)
        if (has_word(operation, take_until(&words, "|")))
            return true;
    return false;
}

static uint32_t dimension_count(const Operation *operation)
{
    char word[] = "5d";
    while (word[0] > '1' && !has_word(operation, text_of(word)))
        word[0]--;
    return (uint32_t)(word[0] - '0');
}

static uint32_t factor_named(char letter, const Operation *operation)
{
    switch (letter) {
    case 'v':
        return operation->vector > 1 ? operation->vector : 0;
    case 'x':
        return operation->repeat;
    case 'm':
        return operation->shape.m;
    case 'n':
        return operation->shape.n;
    case 'k':
        return operation->shape.k;
    case 'd':
        return dimension_count(operation);
    default:
        g_assert(letter == 'g');
        return MAX(operation->block_group, 1);
    }
}

/* 4, 2x, mk/64 or d-2. */
static uint32_t take_length(Text *text, const Operation *operation)
{
    int64_t length = starts_with_digit(*text) ? take_number(text) : 1;
    for (; text->length && g_ascii_isalpha(text->data[0]); skip_bytes(text, 1))
        length *= factor_named(text->data[0], operation);
    int64_t divisor = skip_prefix(text, "/") ? take_number(text) : 1;
    g_assert(divisor);
    return (uint32_t)(length / divisor + take_number(text));
}

static unsigned take_flags(Text *text)
{
    static const char marks[] = "=~_%&-.";
    unsigned flags = 0;
    for (const char *mark; text->length && (mark = strchr(marks, text->data[0])); skip_bytes(text, 1))
        flags |= 1U << (mark - marks);
    return flags;
}

/* The analyses know that ldmatrix reads shared memory, but its address is generic unless it says so. */
static Space named_space(const Operation *operation)
{
    bool is_implied = operation->space == SPACE_SHARED && !text_contains(operation->mnemonic, ".shared");
    return is_implied ? SPACE_GENERIC : operation->space;
}

static void read_address(Pattern *pattern, Text text, const Operation *operation)
{
    if (skip_prefix(&text, "map; s32*")) {
        *pattern = (Pattern){PATTERN_TENSOR, .type = TYPE_S32, .length = take_length(&text, operation)};
    } else if (starts_with_digit(text)) {
        pattern->kind = PATTERN_ADDRESS;
        pattern->space = take_number(&text) == 1 ? named_space(operation) : operation->second_space;
    } else {
        pattern->kind = text_starts_with(text, "image") ? PATTERN_IMAGE : PATTERN_BRACKETS;
    }
}

static void read_name(Pattern *pattern, Text name, const Operation *operation)
{
    if (!name.length)
        pattern->kind = pattern->flags & ALLOWS_SINK ? PATTERN_SINK : PATTERN_CONSTANT;
    else if (text_is(name, "pointer"))
        pattern->kind = PATTERN_POINTER;
    else if (text_is(name, "label"))
        pattern->kind = PATTERN_LABEL;
    else if (text_is(name, "any"))
        pattern->kind = PATTERN_ANY;
    else
        pattern->type = name.length == 1 ? operation->types[name.data[0] - 'T'] : type_find(name);
    g_assert(pattern->kind != PATTERN_VALUE || pattern->type);
}

static Pattern read_pattern(Text text, const Operation *operation)
{
    Pattern pattern = {0};
    if (text_is(text, "..."))
        return (Pattern){.kind = PATTERN_REST};
    if (skip_prefix(&text, "[")) {
        read_address(&pattern, text, operation);
        return pattern;
    }
    pattern.flags = take_flags(&text);
    read_name(&pattern, take_identifier(&text), operation);
    if (text_starts_with(text, "*v"))
        pattern.flags |= ALLOWS_BRACES;
    if (skip_prefix(&text, "*"))
        pattern.length = take_length(&text, operation);
    if (skip_prefix(&text, "|p"))
        pattern.flags |= ALLOWS_PAIR;
    for (skip_prefix(&text, "#"); text.length; skip_prefix(&text, "|")) {
        g_assert(pattern.range_count < MOST_RANGES);
        pattern.ranges[pattern.range_count++] = take_range(&text);
    }
    return pattern;
}

Patterns patterns_read(Arena *arena, Text text, const Operation *operation)
{
    Patterns patterns = {0};
    while (text.length) {
        Text condition = take_until(&text, ",");
        bool optional = condition.data[condition.length - 1] == '?';
        Text choices = take_until(&condition, "?");
        if (condition.length && !has_any_word(operation, condition))
            continue;
        Pattern pattern = read_pattern(take_until(&choices, " or "), operation);
        pattern.optional = optional;
        if (choices.length) {
            Pattern alternative = read_pattern(choices, operation);
            pattern.alternative = arena_copy(arena, &alternative, sizeof alternative);
        }
        VECTOR_PUSH(arena, patterns, pattern);
    }
    return patterns;
}
