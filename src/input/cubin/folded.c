/* ptxas records a kernel's stack with its folded callees' frames added. Under recursion it records the
   kernel's own frame there instead, with no mark, so that shows only in a stack too small for the callees.
   From sm_90 a callee's record repeats its kernel's, so frames are read from the code that makes them. */
#include "input/cubin/folded.h"

#include "input/bytes.h"
#include "input/cubin/records.h"

/* From sm_70 an instruction starts with 12 bits of opcode, 4 of guard, a destination, a source and 32 bits of
   constant. R1 is the stack pointer. */
enum {
    FIRST_SM_OF_WIDE_INSTRUCTIONS = 70,
    INSTRUCTION_BYTES = 16,
    OPCODE_MASK = 0xFFF,
    SASS_IADD3 = 0x810,
    SASS_LOP3 = 0x812,
    SASS_IADD = 0x835,
    SASS_VIADD = 0x836,
    R1_FROM_R1 = 0x0101,
    STACK_ALIGNMENT = 8,
};

/* What the code takes off the stack pointer, and what it may lose in aligning that. */
static double frame_made_by(Text code)
{
    double frame = 0;
    for (size_t at = 0; bytes_hold(code, at, INSTRUCTION_BYTES); at += INSTRUCTION_BYTES) {
        uint16_t opcode = bytes_u16(code, at) & OPCODE_MASK;
        double amount = -(double)(int32_t)bytes_u32(code, at + 4);
        if (bytes_u16(code, at + 2) != R1_FROM_R1 || amount <= 0)
            continue;
        if (opcode == SASS_IADD3 || opcode == SASS_IADD || opcode == SASS_VIADD)
            frame = fmax(frame, amount);
        else if (opcode == SASS_LOP3 && frame > 0)
            return frame + fmax(0, amount - STACK_ALIGNMENT);
    }
    return frame;
}

typedef struct {
    const ElfSymbol *symbol;
    double frame;
} Copy;

typedef VECTOR(Copy) Copies;

static int compare_copies(const void *left, const void *right)
{
    const ElfSymbol *a = ((const Copy *)left)->symbol;
    const ElfSymbol *b = ((const Copy *)right)->symbol;
    return a->section != b->section ? COMPARE(a->section, b->section) : COMPARE(a->value, b->value);
}

/* NULL for one of ptxas's own routines. */
static const char *callee_name(const char *symbol, const char *kernel)
{
    size_t length = strlen(kernel);
    bool is_copy = symbol[0] == '$' && strncmp(symbol + 1, kernel, length) == 0 && symbol[length + 1] == '$';
    return is_copy && !g_str_has_prefix(symbol + length + 2, "__cuda_") ? symbol + length + 2 : NULL;
}

/* In the order of the code. */
static Copies find_copies(const ElfFile *file, CubinFunction *const *by_section, const double *frames,
                          Arena *arena)
{
    Copies copies = {0};
    VECTOR_EACH (symbol, file->symbols) {
        const CubinFunction *kernel = by_section[symbol->section];
        if (symbol->type == STT_FUNC && symbol->value && kernel && kernel->is_entry)
            VECTOR_PUSH(arena, copies, (Copy){symbol, frames[symbol - file->symbols.items]});
    }
    VECTOR_SORT(copies, compare_copies);
    return copies;
}

/* `copies` are all those in the kernel. */
static void read_kernel(const ElfFile *file, CubinFunction *kernel, Copies copies, Cubin *cubin, Arena *arena)
{
    bool is_wide = cubin_sm_number(file) >= FIRST_SM_OF_WIDE_INSTRUCTIONS;
    Text code = file->sections.items[copies.items[0].symbol->section].bytes;
    uint32_t first = cubin->folded.count;
    double largest = 0;
    double sum = 0;
    VECTOR_EACH (copy, copies) {
        const char *name = callee_name(copy->symbol->name, kernel->name);
        if (!name)
            continue;
        uint64_t end = copy == &VECTOR_LAST(copies) ? code.length : copy[1].symbol->value;
        double frame =
            is_wide ? frame_made_by(bytes_from(bytes_range(code, 0, end), copy->symbol->value)) : copy->frame;
        largest = fmax(largest, frame);
        sum += frame;
        VECTOR_PUSH(arena, cubin->folded, (FoldedCallee){arena_string(arena, name), .frame_bytes = frame});
    }
    if (largest == 0)
        return;
    double own = is_wide ? frame_made_by(bytes_range(code, 0, copies.items[0].symbol->value)) : 0;
    kernel->has_unbounded_stack |= kernel->stack_bytes < own + largest;
    if (kernel->has_unbounded_stack)
        kernel->total_frame_bytes = kernel->frame_bytes + sum;
    for (uint32_t at = first; at < cubin->folded.count; at++)
        cubin->folded.items[at].is_uncounted = kernel->has_unbounded_stack;
}

void folded_read(const ElfFile *file, CubinFunction *const *by_section, const double *frames, Cubin *cubin,
                 Arena *arena)
{
    g_auto(Arena) scratch = {0};
    Copies copies = find_copies(file, by_section, frames, &scratch);
    for (uint32_t begin = 0, end = 0; begin < copies.count; begin = end) {
        uint32_t section = copies.items[begin].symbol->section;
        while (end < copies.count && copies.items[end].symbol->section == section)
            end++;
        read_kernel(file, by_section[section], (Copies){copies.items + begin, .count = end - begin}, cubin,
                    arena);
    }
}
