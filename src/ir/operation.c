/* The tables that the .def files describe. */
#include "ir/operation.h"

_Static_assert(MODIFIER_COUNT <= 128, "modifiers are a 128-bit set");

const Operation opcode_table[OPCODE_COUNT] = {
#define OPCODE(id, name, written, varies, does, flags) \
    {{name, sizeof(name) - 1},                         \
     .opcode = OP_##id,                                \
     .writes = WRITES_##written,                       \
     .variance = VARIES_##varies,                      \
     .effect = EFFECT_##does,                          \
     .traits = (flags),                                \
     .vector = 1,                                      \
     .repeat = 1},
#include "ir/opcodes.def"
#undef OPCODE
};

const TypeInfo type_table[TYPE_COUNT] = {
    {"", 0, CLASS_NONE},
#define TYPE(id, name, bits, class) {name, bits, CLASS_##class},
#include "ir/types.def"
#undef TYPE
};

const SpecialInfo special_table[SPECIAL_COUNT] = {
#define SPECIAL(id, name, type, vector, numbered, variance) \
    {name, TYPE_##type, vector, numbered, VARIES_##variance},
#include "ir/specials.def"
#undef SPECIAL
};
