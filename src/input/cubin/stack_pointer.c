/* From sm_70 an instruction starts with 12 bits of opcode, 4 of guard, a destination, a source and 32 bits of
   constant. R1 is the stack pointer. */
#include "input/cubin/stack_pointer.h"

#include <math.h>

#include "input/bytes.h"

#define R1_FROM_R1 "\1\1"

enum {
    INSTRUCTION_BYTES = 16,
    OPCODE_MASK = 0xFFF,
    /* The forms that take a constant. */
    SASS_IADD3 = 0x810,
    SASS_LOP3 = 0x812,
    SASS_IADD = 0x835,
    SASS_VIADD = 0x836,
    STACK_ALIGNMENT = 8,
};

typedef enum {
    MOVE_END,
    MOVE_CONSTANT,
    MOVE_ALIGN,
    MOVE_RUN_TIME,
} MoveKind;

typedef struct {
    MoveKind kind;
    double bytes; /* that it takes off, or aligns to */
} Move;

/* Takes instructions off the code, up to the next that computes R1 from R1. */
static Move next_move(Text *code)
{
    for (size_t at = 0; at + INSTRUCTION_BYTES <= code->length; at += INSTRUCTION_BYTES) {
        if (memcmp(code->data + at + 2, R1_FROM_R1, 2) != 0)
            continue;
        uint16_t opcode = bytes_u16(*code, at) & OPCODE_MASK;
        double bytes = -(double)(int32_t)bytes_u32(*code, at + 4);
        *code = bytes_from(*code, at + INSTRUCTION_BYTES);
        if (opcode == SASS_IADD3 || opcode == SASS_IADD || opcode == SASS_VIADD)
            return (Move){MOVE_CONSTANT, bytes};
        return (Move){opcode == SASS_LOP3 && bytes >= STACK_ALIGNMENT ? MOVE_ALIGN : MOVE_RUN_TIME, bytes};
    }
    return (Move){MOVE_END, 0};
}

double frame_made_by(Text code)
{
    double frame = 0;
    for (Move move; (move = next_move(&code)).kind != MOVE_END;) {
        if (move.kind == MOVE_CONSTANT)
            frame = fmax(frame, move.bytes);
        else if (move.kind == MOVE_ALIGN && frame > 0)
            return frame + move.bytes - STACK_ALIGNMENT;
    }
    return frame;
}

bool sets_stack_pointer(Text code)
{
    return code.length >= INSTRUCTION_BYTES && code.data[2] == R1_FROM_R1[0];
}

/* ptxas aligns the pointer after each run-time amount, which tells that from other uses of the same bits. */
bool code_has_alloca(Text code, double recorded_bytes)
{
    MoveKind last = MOVE_END;
    for (Move move; (move = next_move(&code)).kind != MOVE_END; last = move.kind) {
        if (move.kind == MOVE_ALIGN ? last == MOVE_RUN_TIME
                                    : move.kind == MOVE_CONSTANT && move.bytes > recorded_bytes)
            return true;
    }
    return false;
}
