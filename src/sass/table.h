/* The encodings of machine instructions, as far as their mnemonics. */
#pragma once

#include "base/text.h"

enum {
    SASS_CODE_COUNT = 1 << 12,  /* the low 12 bits of an instruction, its code, choose its encoding */
    SASS_FIELDS_FIRST_BIT = 32, /* every field lies in the 64 bits that start here */
};

/* One bit, which stands for the architectures that share their encodings. */
typedef uint8_t SassFamilyBit;

typedef struct SassEncoding SassEncoding;

/* 0 if the table lacks that SM number. */
SassFamilyBit sass_family_bit(uint32_t sm_number);

/* NULL if the family has none with that code. */
const SassEncoding *sass_encoding(SassFamilyBit family, uint32_t code);

/* The bits of all its fields. */
uint64_t sass_field_mask(const SassEncoding *encoding);

bool sass_has_uniform_guard(const SassEncoding *encoding);

/* Appends the mnemonic. Returns false if a field has a value that the table lacks. */
bool sass_write_mnemonic(GString *mnemonic, SassFamilyBit family, const SassEncoding *encoding,
                         uint64_t fields);
