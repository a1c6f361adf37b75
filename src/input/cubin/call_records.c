/* Sums up the call graph from the leaves. What is never reached that way is recursive, or calls what is. */
#include "input/cubin/call_records.h"

#include "input/bytes.h"

/* .nv.callgraph is a list of pairs of symbols, in parts that each open with the pair (0, marker). */
#define PART_CALLS UINT32_C(0xFFFFFFFF)
#define PART_INDIRECT_CALLS UINT32_C(0xFFFFFFFD)
#define PART_POSSIBLE_CALLS UINT32_C(0xFFFFFFFC) /* through pointers */

typedef struct {
    IdVector callers;
    IdVector callees;    /* possible ones too */
    uint32_t seen_by;    /* the last kernel that reached it */
    uint32_t waiting;    /* callees not yet summed up */
    double callee_stack; /* the deepest */
    double registers;    /* the most of any callee */
    bool unresolved;
} Node;

bool is_system_call(const char *name)
{
    static const char *const names[] = {"vprintf", "malloc", "free", "__assertfail", NULL};
    return g_strv_contains(names, name) || g_str_has_prefix(name, "__cuda_syscall") ||
           g_str_has_prefix(name, "cnp");
}

static void read_calls(const ElfFile *file, Node *nodes, Arena *arena)
{
    Text graph = elf_file_bytes(file, ".nv.callgraph");
    uint32_t part = 0;
    for (size_t at = 0; bytes_hold(graph, at, 8); at += 8) {
        uint32_t caller = bytes_u32(graph, at);
        uint32_t callee = bytes_u32(graph, at + 4);
        if (caller == 0) {
            part = callee;
        } else if (caller < file->symbols.count && part == PART_INDIRECT_CALLS) {
            nodes[caller].unresolved = true;
        } else if (MAX(caller, callee) < file->symbols.count && part == PART_CALLS) {
            const ElfSymbol *symbol = &file->symbols.items[callee];
            nodes[caller].unresolved |= !symbol->section && !is_system_call(symbol->name);
            nodes[caller].waiting++;
            VECTOR_PUSH(arena, nodes[callee].callers, caller);
            VECTOR_PUSH(arena, nodes[caller].callees, callee);
        } else if (MAX(caller, callee) < file->symbols.count && part == PART_POSSIBLE_CALLS) {
            VECTOR_PUSH(arena, nodes[caller].callees, callee);
        }
    }
}

static void sum_up(Node *nodes, uint32_t count, CubinFunction *const *by_symbol, Arena *arena)
{
    IdVector ready = {0};
    for (uint32_t id = 0; id < count; id++)
        if (!nodes[id].waiting)
            VECTOR_PUSH(arena, ready, id);
    while (ready.count) {
        uint32_t id = VECTOR_POP(ready);
        const Node *node = &nodes[id];
        double stack = node->callee_stack + (by_symbol[id] ? fmax(by_symbol[id]->frame_bytes, 0) : 0);
        double registers = fmax(node->registers, by_symbol[id] ? by_symbol[id]->registers : 0);
        VECTOR_EACH (caller, node->callers) {
            Node *above = &nodes[*caller];
            above->callee_stack = fmax(above->callee_stack, stack);
            above->registers = fmax(above->registers, registers);
            above->unresolved |= node->unresolved;
            if (by_symbol[id] && by_symbol[*caller])
                by_symbol[*caller]->has_alloca |= by_symbol[id]->has_alloca;
            if (--above->waiting == 0)
                VECTOR_PUSH(arena, ready, *caller);
        }
    }
}

static void add_callees(CubinFunction *kernel, const Node *node)
{
    kernel->has_unbounded_stack = node->waiting;
    kernel->stack_bytes = kernel->frame_bytes + node->callee_stack;
    /* The linker also raises a kernel's registers to its callees'. */
    if (node->unresolved || node->waiting || node->registers > kernel->registers)
        kernel->linkage = LINKAGE_PENDING;
}

static double total_frame(Node *nodes, uint32_t kernel, CubinFunction *const *by_symbol, uint32_t *queue)
{
    double total = 0;
    queue[0] = nodes[kernel].seen_by = kernel;
    for (uint32_t next = 0, end = 1; next < end; next++) {
        total += by_symbol[queue[next]] ? fmax(by_symbol[queue[next]]->frame_bytes, 0) : 0;
        VECTOR_EACH (callee, nodes[queue[next]].callees) {
            if (nodes[*callee].seen_by != kernel)
                queue[end++] = *callee;
            nodes[*callee].seen_by = kernel;
        }
    }
    return total;
}

void call_records_follow(const ElfFile *file, CubinFunction *const *by_symbol, const Cubin *cubin)
{
    bool is_needed = cubin->relocatable;
    VECTOR_EACH (function, cubin->functions)
        is_needed |= function->has_unbounded_stack || function->has_alloca;
    if (!is_needed)
        return;
    g_auto(Arena) arena = {0};
    Node *nodes = ARENA_ZEROED(&arena, Node, file->symbols.count);
    uint32_t *queue = ARENA_ARRAY(&arena, uint32_t, file->symbols.count);
    read_calls(file, nodes, &arena);
    sum_up(nodes, file->symbols.count, by_symbol, &arena);
    for (uint32_t id = 1; id < file->symbols.count; id++) {
        CubinFunction *kernel = by_symbol[id];
        if (kernel && kernel->is_entry && cubin->relocatable)
            add_callees(kernel, &nodes[id]);
        if (kernel && kernel->has_unbounded_stack)
            kernel->total_frame_bytes = total_frame(nodes, id, by_symbol, queue);
    }
}
