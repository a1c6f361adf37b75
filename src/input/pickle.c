/* The opcodes are those that Python's pickletools module describes. */
#include "input/pickle.h"

#include "input/bytes.h"

#define STRING_OPCODES "CBX\x8C\x8D\x8E\x96"

enum {
    OPCODE_STOP = '.',
    OPCODE_BYTE = 'K',
    OPCODE_GET = 'h',
    OPCODE_LONG_GET = 'j',
    OPCODE_MEMOIZE = 0x94,
    OPCODE_FRAME = 0x95,
};

/* What follows each opcode: a field of this size, which may be the length of more. */
static const struct {
    const char *opcodes;
    uint8_t size;
    bool is_length;
} layouts[] = {
    {"(.012NQRab}e]ost)u\x81\x85\x86\x87\x88\x89\x8F\x90\x91\x92\x93\x94\x97\x98", 0, false},
    {"Kh\x80\x82", 1, false},
    {"M\x83", 2, false},
    {"Jj\x84", 4, false},
    {"G\x95", 8, false},
    {"C\x8A\x8C", 1, true},
    {"BX\x8B", 4, true},
    {"\x8D\x8E\x96", 8, true},
};

bool is_pickle(Text bytes)
{
    return text_starts_with(bytes, "\x80\x04") || text_starts_with(bytes, "\x80\x05");
}

/* Takes the next opcode and its argument off the front. Returns 0 if it is unknown or cut. */
static uint8_t take_opcode(Text *rest, Text *argument)
{
    uint8_t opcode = (uint8_t)bytes_field(*rest, 0, 1);
    for (size_t i = 0; opcode && i < G_N_ELEMENTS(layouts); i++) {
        if (!strchr(layouts[i].opcodes, opcode))
            continue;
        uint64_t start = 1 + (layouts[i].is_length ? layouts[i].size : 0);
        uint64_t size = layouts[i].is_length ? bytes_field(*rest, 1, layouts[i].size) : layouts[i].size;
        if (!bytes_hold(*rest, start, size))
            return 0;
        *argument = bytes_range(*rest, start, size);
        *rest = bytes_from(*rest, start + size);
        return opcode;
    }
    return 0;
}

static Text string_given(const Pickle *pickle, uint8_t opcode, Text argument)
{
    if (opcode != OPCODE_GET && opcode != OPCODE_LONG_GET)
        return strchr(STRING_OPCODES, opcode) ? argument : (Text){0};
    uint64_t index = bytes_field(argument, 0, argument.length);
    return index < pickle->memo.count ? pickle->memo.items[index] : (Text){0};
}

PickleItem pickle_next(Pickle *pickle, Text *value)
{
    for (uint8_t opcode; (opcode = take_opcode(&pickle->rest, value));) {
        if (opcode == OPCODE_STOP)
            return PICKLE_END;
        if (opcode == OPCODE_MEMOIZE)
            VECTOR_PUSH(pickle->arena, pickle->memo, pickle->last);
        if (opcode != OPCODE_FRAME)
            pickle->last = string_given(pickle, opcode, *value);
        if (opcode == OPCODE_BYTE)
            return PICKLE_BYTE;
        if (opcode != OPCODE_FRAME && pickle->last.data) {
            *value = pickle->last;
            return PICKLE_STRING;
        }
    }
    return PICKLE_CORRUPT;
}
