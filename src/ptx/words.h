/* What the words of PTX mean: mnemonics, types, state spaces and the names of registers. */
#pragma once

#include "base/interner.h"
#include "ir/operation.h"

/* An operation, with what the parser and the validation remember of its spelling. */
typedef struct {
    Operation operation;
    bool is_ordinary;              /* it is known, and the scanner has taken it as one token */
    uint32_t tally;                /* its place among the tallies of the last function that had it */
    const struct FormMatch *forms; /* NULL until operation_forms() is asked */
    uint64_t precedents[16];       /* signatures of valid instructions; see validate/precedent.c */
    Arena *arena;                  /* its table's */
} Mnemonic;

/* A short spelling as whole words, padded with zeros, which are quicker to compare than text. */
typedef struct {
    uint64_t parts[3];
    uint32_t length;
    Mnemonic *mnemonic;
} MnemonicKey;

enum {
    RECENT_MNEMONIC_BITS = 9
};

/* The spellings that one thread has seen. A zeroed table is empty. */
typedef struct {
    Arena arena;
    Interner spellings;
    VECTOR(Mnemonic *) mnemonics;
    MnemonicKey recent[1 << RECENT_MNEMONIC_BITS]; /* ordinary ones, by hash */
} MnemonicTable;

/* The result lasts as long as the table's arena. */
Mnemonic *mnemonic_decode(MnemonicTable *table, Text text);

/* Takes the next dot-separated word off the front of `rest`. False if there is none left. */
bool mnemonic_next_word(Text *rest, Text *word);

/* TYPE_NONE if the word, given with no dot, names no type. */
Type type_find(Text word);

/* The space that a word with no dot names, such as shared::cta or const[2]; SPACE_GENERIC if none. */
Space space_find(Text word);

/* SPECIAL_COUNT if the name, given with its % and with no selector, is not one. */
Special special_find(Text name);

static inline bool is_name_byte(char byte)
{
    return g_ascii_isalnum(byte) || byte == '_' || byte == '$';
}

/* Where the name's bytes from `at` on end. Mangled names run to hundreds of bytes, so this is vectorised. */
size_t name_end(Text text, size_t at);

/* Splits %r12 into %r and 12. False if the name does not end in a number. */
bool name_split_number(Text name, Text *stem, uint32_t *number);
