/* Looks encodings up in table.def, whose rows are:
   MEMBER(SM number, family)
   FIELD(name, its bits)
   ENCODING(code, families, the opcode's name, the kind of its guard, its fields...)
   VALUE(field, its bits packed together, families, what that adds to the mnemonic)
   The texts are arrays, so that the loader has no pointers to relocate. */
#include "sass/table.h"

enum {
    FAMILY_70,
    FAMILY_75,
    FAMILY_80,
    FAMILY_90,
    FAMILY_100,
    FAMILY_120,
    FAMILY_COUNT
};

#define ON(family) (1 << FAMILY_##family)
#define SINCE(family) ((1 << FAMILY_COUNT) - ON(family))
#define BITS(first, last) (((UINT64_C(2) << ((last) - (first))) - 1) << ((first)-SASS_FIELDS_FIRST_BIT))

enum {
    FIELD_NONE,
#define FIELD(name, bits) FIELD_##name,
#include "sass/table_rows.def"
};

enum {
    GUARD_P,
    GUARD_UP
};

struct SassEncoding {
    uint16_t code;
    SassFamilyBit families;
    uint8_t guard;
    uint8_t fields[4]; /* FIELD_NONE after the last */
    char name[24];
};

typedef struct {
    uint16_t value;
    uint8_t field;
    SassFamilyBit families;
    char text[44];
} FieldValue;

static const uint64_t field_masks[] = {
    0,
#define FIELD(name, bits) bits,
#include "sass/table_rows.def"
};

static const SassEncoding encodings[] = {
#define ENCODING(code, families, name, guard, ...) {code, families, GUARD_##guard, {__VA_ARGS__}, name "\0"},
#include "sass/table_rows.def"
};

static const FieldValue values[] = {
#define VALUE(field, value, families, text) {value, FIELD_##field, families, text "\0"},
#include "sass/table_rows.def"
};

SassFamilyBit sass_family_bit(uint32_t sm_number)
{
    static const SassFamilyBit families[] = {
#define MEMBER(sm, family) [sm] = ON(family),
#include "sass/table_rows.def"
    };
    return sm_number < G_N_ELEMENTS(families) ? families[sm_number] : 0;
}

const SassEncoding *sass_encoding(SassFamilyBit family, uint32_t code)
{
    for (size_t at = 0; at < G_N_ELEMENTS(encodings); at++)
        if (encodings[at].code == code && encodings[at].families & family)
            return &encodings[at];
    return NULL;
}

uint64_t sass_field_mask(const SassEncoding *encoding)
{
    uint64_t mask = 0;
    for (const uint8_t *field = encoding->fields; *field; field++)
        mask |= field_masks[*field];
    return mask;
}

bool sass_has_uniform_guard(const SassEncoding *encoding)
{
    return encoding->guard == GUARD_UP;
}

static uint32_t packed_bits(uint64_t bits, uint64_t mask)
{
    uint32_t packed = 0;
    for (uint32_t next = 1; mask; mask &= mask - 1, next <<= 1)
        packed |= bits & mask & -mask ? next : 0;
    return packed;
}

static const char *field_text(SassFamilyBit family, uint8_t field, uint64_t fields)
{
    uint32_t value = packed_bits(fields, field_masks[field]);
    for (size_t at = 0; at < G_N_ELEMENTS(values); at++)
        if (values[at].field == field && values[at].value == value && values[at].families & family)
            return values[at].text;
    return NULL;
}

bool sass_write_mnemonic(GString *mnemonic, SassFamilyBit family, const SassEncoding *encoding,
                         uint64_t fields)
{
    g_string_append(mnemonic, encoding->name);
    for (const uint8_t *field = encoding->fields; *field; field++) {
        const char *text = field_text(family, *field, fields);
        if (!text)
            return false;
        g_string_append(mnemonic, text);
    }
    return true;
}
