#include "ptx/words.h"

#include "base/byte_vector.h"

static const char *const modifier_words[MODIFIER_COUNT] = {
#define MODIFIER(id, word) word,
#include "ir/modifiers.def"
#undef MODIFIER
};

bool mnemonic_next_word(Text *rest, Text *word)
{
    if (!rest->length)
        return false;
    *word = text_take_until(rest, '.');
    return true;
}

/* A word without its qualifier or bank. */
static Text base_of(Text word)
{
    return text_slice(word, 0, MIN(text_find(word, 0, ':'), text_find(word, 0, '[')));
}

Type type_find(Text word)
{
    for (Type type = TYPE_NONE + 1; type < TYPE_COUNT && word.length; type++)
        if (type_table[type].name[0] == word.data[0] && text_is(word, type_table[type].name))
            return type;
    return TYPE_NONE;
}

size_t name_end(Text text, size_t at)
{
    for (; at + sizeof(ByteVector) <= text.length; at += sizeof(ByteVector)) {
        ByteVector bytes = bytes_at(text.data + at);
        ByteMask letters = (bytes | 0x20) - 'a' < 26;
        size_t first = first_set_byte(~(letters | digits_among(bytes) | (bytes == '_') | (bytes == '$')));
        if (first < sizeof bytes)
            return at + first;
    }
    while (at < text.length && is_name_byte(text.data[at]))
        at++;
    return at;
}

bool name_split_number(Text name, Text *stem, uint32_t *number)
{
    enum {
        MOST_DIGITS = 9
    };
    size_t end = name.length;
    uint32_t scale = 1;
    *number = 0;
    for (; end > 0 && name.length - end < MOST_DIGITS && g_ascii_isdigit(name.data[end - 1]); scale *= 10)
        *number += scale * (uint32_t)(name.data[--end] - '0');
    *stem = text_slice(name, 0, end);
    return end < name.length;
}

Special special_find(Text name)
{
    if (name.length < 2 || name.data[0] != '%')
        return SPECIAL_COUNT;
    Text stem;
    uint32_t number;
    bool is_numbered = name_split_number(name, &stem, &number);
    for (Special special = 0; special < SPECIAL_COUNT; special++) {
        const SpecialInfo *info = &special_table[special];
        if (info->name[1] != name.data[1])
            continue;
        if (info->numbered ? is_numbered && number < info->numbered && text_is(stem, info->name)
                           : text_is(name, info->name))
            return special;
    }
    return SPECIAL_COUNT;
}

Space space_find(Text word)
{
    Text base = base_of(word);
    for (Space space = SPACE_GLOBAL; space <= SPACE_REGISTER; space++)
        if (text_is(base, space_name(space)))
            return space;
    return SPACE_GENERIC;
}

/* How many words the row has, or 0 if the mnemonic does not match it. */
static uint32_t match_row(Text mnemonic, Text row)
{
    uint32_t matched = 0;
    for (Text wanted; mnemonic_next_word(&row, &wanted); matched++) {
        bool found = false;
        for (Text word; !found && mnemonic_next_word(&mnemonic, &word);) {
            found = text_equal(base_of(word), wanted);
            if (!found && matched == 0)
                return 0;
        }
        if (!found)
            return 0;
    }
    return matched;
}

static Opcode find_opcode(Text mnemonic)
{
    Opcode best = OP_UNKNOWN;
    uint32_t best_words = 0;
    for (Opcode opcode = OP_UNKNOWN + 1; opcode < OPCODE_COUNT; opcode++) {
        if (opcode_table[opcode].mnemonic.data[0] != mnemonic.data[0])
            continue;
        uint32_t words = match_row(mnemonic, opcode_table[opcode].mnemonic);
        if (words > best_words) {
            best = opcode;
            best_words = words;
        }
    }
    return best;
}

/* Takes a letter and a small number off the front of the word, as in m16 or v4; 0 if they are not there. */
static uint32_t take_numbered(Text *word, char letter)
{
    enum {
        MOST_DIGITS = 4
    };
    if (!word->length || word->data[0] != letter)
        return 0;
    uint32_t number = 0;
    size_t at = 1;
    for (; at < word->length && at <= MOST_DIGITS && g_ascii_isdigit(word->data[at]); at++)
        number = 10 * number + (uint32_t)(word->data[at] - '0');
    *word = text_from(*word, at);
    return number;
}

static void decode_count(Text word, char letter, uint32_t *count)
{
    uint32_t number = take_numbered(&word, letter);
    if (number && !word.length)
        *count = number;
}

static void decode_shape(Text word, Shape *shape)
{
    Shape read;
    read.m = take_numbered(&word, 'm');
    read.n = take_numbered(&word, 'n');
    read.k = take_numbered(&word, 'k');
    if (read.m && read.n && !word.length)
        *shape = read;
}

/* The lanes and the bits that a tcgen05 instruction moves, as in 32x32b or 16x32bx2. */
static void decode_data_shape(Text word, Shape *shape)
{
    Shape read = {0};
    for (; word.length && g_ascii_isdigit(word.data[0]) && read.m < 1000; word = text_from(word, 1))
        read.m = 10 * read.m + (uint32_t)(word.data[0] - '0');
    read.n = take_numbered(&word, 'x');
    if (read.m && read.n && word.length && word.data[0] == 'b')
        *shape = read;
}

static void decode_kind(Text word, MultiplyKind *kind)
{
    static const char *const words[MULTIPLY_KIND_COUNT] = {NULL,           "kind::f16",     "kind::tf32",
                                                           "kind::f8f6f4", "kind::i8",      "kind::mxf8f6f4",
                                                           "kind::mxf4",   "kind::mxf4nvf4"};
    for (MultiplyKind known = MULTIPLY_KIND_NONE + 1; known < MULTIPLY_KIND_COUNT; known++)
        if (text_is(word, words[known]))
            *kind = known;
}

static void decode_modifier(Operation *operation, Text word)
{
    Type type = type_find(word);
    if (type && operation->type_count < MOST_TYPES)
        operation->types[operation->type_count++] = type;
    Space space = space_find(word);
    if (space != SPACE_GENERIC && space <= SPACE_PARAM)
        *(operation->space == SPACE_GENERIC ? &operation->space : &operation->second_space) = space;
    decode_count(word, 'v', &operation->vector);
    decode_count(word, 'x', &operation->repeat);
    decode_shape(word, &operation->shape);
    decode_data_shape(word, &operation->shape);
    decode_kind(word, &operation->multiply_kind);
    Text base = base_of(word);
    if (text_is(base, "cta_group"))
        operation->block_group = 1 + (word.data[word.length - 1] == '2');
    for (Modifier modifier = 0; modifier < MODIFIER_COUNT && base.length; modifier++)
        if (modifier_words[modifier][0] == base.data[0] &&
            (text_is(base, modifier_words[modifier]) || text_is(word, modifier_words[modifier])))
            operation->modifiers |= MODIFIER_BIT(modifier);
}

static Operation decode(Text text, uint32_t id)
{
    Operation operation = opcode_table[find_opcode(text)];
    operation.mnemonic = text;
    operation.id = id;
    Text word;
    mnemonic_next_word(&text, &word);
    while (mnemonic_next_word(&text, &word))
        decode_modifier(&operation, word);
    if (operation.opcode == OP_LDMATRIX || operation.opcode == OP_STMATRIX)
        operation.space = SPACE_SHARED;
    return operation;
}

Mnemonic *mnemonic_decode(MnemonicTable *table, Text text)
{
    uint32_t id = interner_find(&table->spellings, text);
    if (G_LIKELY(id != NONE))
        return table->mnemonics.items[id];
    Text kept = {arena_text(&table->arena, text), text.length};
    Mnemonic *mnemonic = ARENA_ARRAY(&table->arena, Mnemonic, 1);
    *mnemonic = (Mnemonic){decode(kept, interner_add(&table->spellings, &table->arena, kept)), .tally = NONE,
                           .arena = &table->arena};
    VECTOR_PUSH(&table->arena, table->mnemonics, mnemonic);
    return mnemonic;
}
