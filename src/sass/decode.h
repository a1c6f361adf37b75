/* Decodes one machine instruction of sm_70 or later: what it does, its guard, its target and its schedule.
   Register operands are not decoded. These functions are safe on any bytes. */
#pragma once

#include "base/interner.h"
#include "base/machine_code.h"
#include "ir/operation.h"

enum {
    SASS_TRUE_PREDICATE = 7,
    SASS_UNIFORM_OFFSET_BIT = 91, /* an access adds a uniform register to its address */
};

/* The mnemonic of every instruction that the table lacks. */
#define SASS_UNKNOWN_NAME "UNKNOWN"

typedef struct {
    /* Its mnemonic is nvdisasm's name for the opcode, and then the decoded width, shape and types, each after
       a dot. The rest is as for the PTX instruction that does the same, if there is one.
       Under the guard @!PT, which never holds, it has no effect. */
    const Operation *operation;
    int64_t target; /* of a branch or a call, as an address in the same section */
    bool has_target;
    bool
        is_conditional; /* a jump, return or exit that may fall through, by its guard or for another reason */
    bool is_padding;    /* a NOP */
    bool is_unknown;    /* the table lacks its encoding; its operation then has no effect */
    bool is_swap;       /* an atomic compare-and-swap */
    bool has_computed_address; /* a local access whose address is not the stack pointer plus a constant */
    uint8_t guard;             /* the number of a predicate register */
    bool is_guard_negated, is_guard_uniform;
    Control control;
} SassInstruction;

/* The encodings that one family of architectures shares. */
typedef struct SassFamily SassFamily;

/* Keeps each operation that one thread has decoded. Their ids are dense. A zeroed one is ready. */
typedef struct {
    Arena arena;
    Interner mnemonics;
    VECTOR(const Operation *) operations; /* by mnemonic */
    uint32_t operation_count;
    SassFamily *families;
} SassDecoder;

/* NULL if the table has no encodings for that SM number. */
SassFamily *sass_family(SassDecoder *decoder, uint32_t sm_number);

/* `bytes` are those of the instruction at `address`. */
SassInstruction sass_decode(SassFamily *family, const char *bytes, uint32_t address);

/* The operation of a relative call that serves as a jump. It has an id of its own. */
const Operation *sass_far_jump(SassFamily *family, const Operation *call);

void sass_decoder_free(SassDecoder *decoder);
