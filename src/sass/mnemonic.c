#include "sass/mnemonic.h"

#include <stdlib.h>

typedef struct {
    char words[20];
    Opcode opcode;
    Type type;  /* that the name implies; a multiply's accumulator */
    Type input; /* of a multiply */
    Space space, second_space;
} Meaning;

static const Meaning meanings[] = {
#define PLAIN(words, code) {words, .opcode = OP_##code},
#define TYPED(words, code, type) {words, .opcode = OP_##code, TYPE_##type},
#define ACCESS(words, code, to, from) {words, .opcode = OP_##code, .space = SPACE_##to, SPACE_##from},
#define MULTIPLY(words, code, accumulator, input) \
    {words, .opcode = OP_##code, TYPE_##accumulator, TYPE_##input},
#include "sass/opcodes.def"
};

static const Meaning *meaning_of(Text mnemonic)
{
    static const Meaning none = {.opcode = OP_UNKNOWN};
    for (const Meaning *meaning = meanings; meaning < meanings + G_N_ELEMENTS(meanings); meaning++) {
        if (meaning->words[0] != mnemonic.data[0] || !text_starts_with(mnemonic, meaning->words))
            continue;
        char next = mnemonic.data[strlen(meaning->words)];
        if (next == '.' || next == '\0')
            return meaning;
    }
    return &none;
}

/* nvdisasm writes PTX's names of types in capitals. */
static Type type_named(Text word)
{
    for (Type type = TYPE_NONE + 1; type < TYPE_COUNT; type++) {
        const char *name = type_table[type].name;
        if (strlen(name) == word.length && g_ascii_strncasecmp(name, word.data, word.length) == 0)
            return type;
    }
    return TYPE_NONE;
}

static void add_type(Operation *operation, Type type)
{
    if (type && operation->type_count < MOST_TYPES)
        operation->types[operation->type_count++] = type;
}

/* 0 unless the word starts with a digit. */
static uint32_t leading_number(Text word)
{
    return (uint32_t)strtoul(word.data, NULL, 10);
}

/* The width is a type, a vector such as F32x4, or a number of bits. An access that has none moves 32 bits. */
static void read_width(Operation *operation, Text width)
{
    uint32_t bits = leading_number(width);
    Type type = type_named(width);
    if (bits && operation->effect == EFFECT_ATOMIC) {
        type = bits == 64 ? TYPE_B64 : TYPE_B128;
    } else if (bits) {
        operation->vector = bits / 32;
    } else if (!type && width.length) {
        type = type_named(text_take_until(&width, 'x'));
        operation->vector = MAX(leading_number(width), 1);
    }
    add_type(operation, type ? type : TYPE_B32);
}

/* Each thread moves one register for each matrix, or two for one of 16 by 16 bytes. */
static void read_matrices(Operation *operation, Text last_word)
{
    operation->repeat = MAX(leading_number(last_word), 1);
    operation->vector = text_contains(operation->mnemonic, "1616") ? 2 : 1;
    add_type(operation, TYPE_B32);
}

/* The shape is written 64x128x16, or with no separators: M is then 8 or 16, and N is 8. */
static Shape shape_named(Text word)
{
    if (text_contains(word, "x")) {
        uint32_t m = leading_number(text_take_until(&word, 'x'));
        uint32_t n = leading_number(text_take_until(&word, 'x'));
        return (Shape){m, n, leading_number(word)};
    }
    bool is_tall = text_starts_with(word, "16");
    return (Shape){is_tall ? 16 : 8, 8, leading_number(text_from(word, MIN(word.length, is_tall ? 3u : 2u)))};
}

/* The mnemonic names the accumulator unless the opcode implies it, then A, and then B if it can differ.
   Later types are those of the scales. HMMA.884 names both its accumulators, and has only halves to
   multiply. */
static void read_multiply(Operation *operation, const Meaning *meaning, Text words)
{
    add_type(operation, meaning->type);
    while (words.length) {
        Text word = text_take_until(&words, '.');
        if (text_is(word, "SP"))
            operation->modifiers |= MODIFIER_BIT(MOD_SP);
        else if (leading_number(word) && !operation->shape.m)
            operation->shape = shape_named(word);
        else
            add_type(operation, type_named(word));
    }
    Type *types = operation->types;
    if (text_contains(operation->mnemonic, ".STEP")) {
        operation->repeat = types[0] == TYPE_F32 ? 4 : 2;
        types[1] = TYPE_NONE;
    }
    types[1] = types[1] ? types[1] : meaning->input;
    types[2] = types[2] ? types[2] : types[1];
    operation->type_count = types[1] ? 3 : types[0] != TYPE_NONE;
    memset(types + 3, 0, (MOST_TYPES - 3) * sizeof *types);
}

static Text last_word(Text words, char separator)
{
    Text word = words;
    while (words.length)
        word = text_take_until(&words, separator);
    return word;
}

Operation sass_operation(Text mnemonic)
{
    const Meaning *meaning = meaning_of(mnemonic);
    Operation operation = opcode_table[meaning->opcode];
    operation.mnemonic = mnemonic;
    operation.space = meaning->space;
    operation.second_space = meaning->second_space;
    /* Operands are not decoded, so none can give a size. */
    operation.traits &= ~(unsigned)TRAIT_SIZED;
    Text words = text_from(mnemonic, MIN(strlen(meaning->words) + 1, mnemonic.length));
    if (operation.effect == EFFECT_MULTIPLY)
        read_multiply(&operation, meaning, words);
    else if (operation.traits & TRAIT_ROW_ADDRESSES)
        read_matrices(&operation, last_word(words, '.'));
    else if (operation.opcode == OP_WGMMA_WAIT_GROUP)
        operation.repeat = (uint32_t)strtoul(last_word(words, ' ').data, NULL, 16);
    else if (names_access(&operation) && !(operation.traits & TRAIT_BULK))
        read_width(&operation, words);
    else if (operation.opcode == OP_CVT)
        while (words.length)
            add_type(&operation, type_named(text_take_until(&words, '.')));
    else
        add_type(&operation, meaning->type);
    return operation;
}
