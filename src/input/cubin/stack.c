/* Finds what a cubin's records leave out or get wrong about the stack, by reading what the machine code does
   to the stack pointer.

   From sm_70 an instruction starts with 12 bits of opcode, 4 of guard, a destination register, a source
   register and a 32-bit constant. R1 is the stack pointer. Older code is not read. */
#include "base/register_set.h"
#include "input/bytes.h"
#include "input/cubin/reader.h"

enum {
    FIRST_SM_OF_WIDE_INSTRUCTIONS = 70,
    R1_FROM_R1 = STACK_POINTER_REGISTER << 8 | STACK_POINTER_REGISTER,
    REGISTERS_OFFSET = 2, /* of the destination and the first source */
    OPCODE_MASK = 0xFFF,
    /* These are the forms that take a constant. */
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
} StackMoveKind;

typedef struct {
    StackMoveKind kind;
    double bytes; /* that it subtracts, or aligns to */
} StackMove;

/* From the first instruction that computes R1 from R1. Even --measured-only runs this over all the code, so
   it checks the bounds only once. */
static Text skip_to_move(Text code)
{
    size_t count = code.length / SASS_INSTRUCTION_BYTES;
#pragma GCC unroll 8
    for (size_t at = 0; at < count; at++) {
        uint16_t registers; /* R1_FROM_R1 is the same in either byte order */
        memcpy(&registers, code.data + at * SASS_INSTRUCTION_BYTES + REGISTERS_OFFSET, sizeof registers);
        if (registers == R1_FROM_R1)
            return bytes_from(code, at * SASS_INSTRUCTION_BYTES);
    }
    return (Text){0};
}

/* Takes instructions off the code, up to and including the next one that computes R1 from R1. */
static StackMove next_move(Text *code)
{
    Text move = skip_to_move(*code);
    if (!move.length)
        return (StackMove){MOVE_END, 0};
    uint16_t opcode = bytes_u16(move, 0) & OPCODE_MASK;
    double bytes = -(double)(int32_t)bytes_u32(move, 4);
    *code = bytes_from(move, SASS_INSTRUCTION_BYTES);
    if (opcode == SASS_IADD3 || opcode == SASS_IADD || opcode == SASS_VIADD)
        return (StackMove){MOVE_CONSTANT, bytes};
    return (StackMove){opcode == SASS_LOP3 && bytes >= STACK_ALIGNMENT ? MOVE_ALIGN : MOVE_RUN_TIME, bytes};
}

/* What the code subtracts from the stack pointer, plus what it may lose in aligning the pointer. */
static double frame_made_by(Text code)
{
    double frame = 0;
    for (StackMove move; (move = next_move(&code)).kind != MOVE_END;) {
        if (move.kind == MOVE_CONSTANT)
            frame = fmax(frame, move.bytes);
        else if (move.kind == MOVE_ALIGN && frame > 0)
            return frame + move.bytes - STACK_ALIGNMENT;
    }
    return frame;
}

/* True if the code subtracts a run-time amount from the stack pointer, or more than ptxas recorded. ptxas
   aligns the pointer after each run-time amount, which tells an alloca from other uses of the same bits. */
static bool code_has_alloca(Text code, double recorded_bytes)
{
    StackMoveKind last = MOVE_END;
    for (StackMove move; (move = next_move(&code)).kind != MOVE_END; last = move.kind) {
        if (move.kind == MOVE_ALIGN ? last == MOVE_RUN_TIME
                                    : move.kind == MOVE_CONSTANT && move.bytes > recorded_bytes)
            return true;
    }
    return false;
}

/* ptxas's kernels start by writing R1. Other assemblers' may keep anything in it, and are skipped. */
void find_allocas(const CubinReader *reader)
{
    if (cubin_sm_number(&reader->file) < FIRST_SM_OF_WIDE_INSTRUCTIONS)
        return;
    for (uint32_t at = 0; at < reader->file.sections.count; at++) {
        CubinFunction *function = reader->by_section[at];
        Text code = reader->file.sections.items[at].bytes;
        if (function &&
            (!function->is_entry || bytes_field(code, REGISTERS_OFFSET, 1) == STACK_POINTER_REGISTER))
            function->has_alloca = code_has_alloca(code, fmax(function->frame_bytes, function->stack_bytes));
    }
}

static int compare_addresses(const void *left, const void *right)
{
    const ElfSymbol *a = *(const ElfSymbol *const *)left;
    const ElfSymbol *b = *(const ElfSymbol *const *)right;
    return a->section != b->section ? COMPARE(a->section, b->section) : COMPARE(a->value, b->value);
}

/* The callee's name in a symbol of the form $kernel$callee. NULL for one of ptxas's own routines. */
static const char *callee_name(const char *symbol, const char *kernel)
{
    size_t length = strlen(kernel);
    bool is_copy = symbol[0] == '$' && strncmp(symbol + 1, kernel, length) == 0 && symbol[length + 1] == '$';
    return is_copy && !g_str_has_prefix(symbol + length + 2, "__cuda_") ? symbol + length + 2 : NULL;
}

/* ptxas records a kernel's stack with its folded callees' frames added. Under recursion it records only the
   kernel's own frame, with no mark, so recursion shows only as a stack that is too small for the callees.
   From sm_90 a callee's record repeats its kernel's, so frames are read from the code wherever possible.

   `callees` are the symbols of all the folded callees of one kernel, in the order of their code. */
static void read_kernel(const CubinReader *reader, const ElfSymbol *const *callees, uint32_t count)
{
    bool is_wide = cubin_sm_number(&reader->file) >= FIRST_SM_OF_WIDE_INSTRUCTIONS;
    CubinFunction *kernel = reader->by_section[callees[0]->section];
    Text code = reader->file.sections.items[callees[0]->section].bytes;
    Cubin *cubin = reader->cubin;
    uint32_t first = cubin->folded.count;
    double largest = 0;
    double sum = 0;
    for (uint32_t at = 0; at < count; at++) {
        const char *name = arena_string(reader->arena, callee_name(callees[at]->name, kernel->name));
        if (!name)
            continue;
        uint64_t end = at + 1 < count ? callees[at + 1]->value : code.length;
        double frame = is_wide ? frame_made_by(bytes_from(bytes_range(code, 0, end), callees[at]->value))
                               : reader->frames[callees[at] - reader->file.symbols.items];
        largest = fmax(largest, frame);
        sum += frame;
        VECTOR_PUSH(reader->arena, cubin->folded, (FoldedCallee){name, kernel->name, .frame_bytes = frame});
    }
    if (largest == 0)
        return;
    double own = is_wide ? frame_made_by(bytes_range(code, 0, callees[0]->value)) : 0;
    kernel->has_unbounded_stack |= kernel->stack_bytes < own + largest;
    if (kernel->has_unbounded_stack)
        kernel->total_frame_bytes = kernel->frame_bytes + sum;
    for (uint32_t at = first; at < cubin->folded.count; at++)
        cubin->folded.items[at].is_uncounted = kernel->has_unbounded_stack;
}

void read_folded_callees(const CubinReader *reader)
{
    g_auto(Arena) scratch = {0};
    VECTOR(const ElfSymbol *) callees = {0};
    VECTOR_EACH (symbol, reader->file.symbols) {
        const CubinFunction *kernel = reader->by_section[symbol->section];
        if (symbol->type == STT_FUNC && symbol->value && kernel && kernel->is_entry)
            VECTOR_PUSH(&scratch, callees, symbol);
    }
    VECTOR_SORT(callees, compare_addresses);
    for (uint32_t begin = 0, end = 0; begin < callees.count; begin = end) {
        while (end < callees.count && callees.items[end]->section == callees.items[begin]->section)
            end++;
        read_kernel(reader, callees.items + begin, end - begin);
    }
}
