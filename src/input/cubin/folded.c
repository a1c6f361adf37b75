/* ptxas records a kernel's stack with its folded callees' frames added. Under recursion it records the
   kernel's own frame there instead, with no mark, so that shows only in a stack too small for the callees.
   From sm_90 a callee's record repeats its kernel's, so frames are read from the code that makes them. */
#include "input/cubin/folded.h"

#include "input/bytes.h"
#include "input/cubin/records.h"
#include "input/cubin/stack_pointer.h"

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
