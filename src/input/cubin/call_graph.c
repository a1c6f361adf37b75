/* Adds up stacks and registers along a cubin's call graph, for callees that have code of their own. The sums
   go from the leaves upwards. A function that they never reach is recursive, or calls one that is. */
#include "input/bytes.h"
#include "input/cubin/reader.h"

/* .nv.callgraph holds lists of pairs of symbols. Each list opens with the pair (0, marker). */
#define LIST_OF_CALLS UINT32_C(0xFFFFFFFF)
#define LIST_OF_INDIRECT_CALLS UINT32_C(0xFFFFFFFD)
#define LIST_OF_POSSIBLE_CALLS UINT32_C(0xFFFFFFFC) /* through pointers */

typedef struct {
    CubinFunction *function; /* NULL if the symbol has no code here */
    IdVector callers;
    IdVector callees;    /* includes those that it may call through a pointer */
    uint32_t seen_by;    /* the last kernel that reached it */
    uint32_t waiting;    /* callees not yet summed up */
    double callee_stack; /* the deepest of any callee */
    double registers;    /* the most of any callee */
    bool unresolved;
} CallNode;

bool is_system_call(const char *name)
{
    static const char *const names[] = {"vprintf", "malloc", "free", "__assertfail", NULL};
    return g_strv_contains(names, name) || g_str_has_prefix(name, "__cuda_syscall") ||
           g_str_has_prefix(name, "cnp");
}

static void read_calls(const ElfFile *file, CallNode *nodes, Arena *arena)
{
    Text graph = elf_file_bytes(file, ".nv.callgraph");
    uint32_t list = 0;
    for (size_t at = 0; bytes_hold(graph, at, 8); at += 8) {
        uint32_t caller = bytes_u32(graph, at);
        uint32_t callee = bytes_u32(graph, at + 4);
        if (caller == 0) {
            list = callee;
        } else if (caller < file->symbols.count && list == LIST_OF_INDIRECT_CALLS) {
            nodes[caller].unresolved = true;
        } else if (MAX(caller, callee) < file->symbols.count && list == LIST_OF_CALLS) {
            const ElfSymbol *symbol = &file->symbols.items[callee];
            nodes[caller].unresolved |= !symbol->section && !is_system_call(symbol->name);
            nodes[caller].waiting++;
            VECTOR_PUSH(arena, nodes[callee].callers, caller);
            VECTOR_PUSH(arena, nodes[caller].callees, callee);
        } else if (MAX(caller, callee) < file->symbols.count && list == LIST_OF_POSSIBLE_CALLS) {
            VECTOR_PUSH(arena, nodes[caller].callees, callee);
        }
    }
}

static double own_frame(const CallNode *node)
{
    return node->function ? fmax(node->function->frame_bytes, 0) : 0;
}

static void sum_up(CallNode *nodes, uint32_t count, Arena *arena)
{
    IdVector ready = {0};
    for (uint32_t id = 0; id < count; id++)
        if (!nodes[id].waiting)
            VECTOR_PUSH(arena, ready, id);
    while (ready.count) {
        const CallNode *node = &nodes[VECTOR_POP(ready)];
        double stack = node->callee_stack + own_frame(node);
        double registers = fmax(node->registers, node->function ? node->function->registers : 0);
        VECTOR_EACH (caller, node->callers) {
            CallNode *above = &nodes[*caller];
            above->callee_stack = fmax(above->callee_stack, stack);
            above->registers = fmax(above->registers, registers);
            above->unresolved |= node->unresolved;
            if (node->function && above->function)
                above->function->has_alloca |= node->function->has_alloca;
            if (--above->waiting == 0)
                VECTOR_PUSH(arena, ready, *caller);
        }
    }
}

static void add_callees(CubinFunction *kernel, const CallNode *node)
{
    kernel->has_unbounded_stack = node->waiting;
    kernel->stack_bytes = kernel->frame_bytes + node->callee_stack;
    /* The linker also raises a kernel's registers to its callees'. */
    if (node->unresolved || node->waiting || node->registers > kernel->registers)
        kernel->linkage = LINKAGE_PENDING;
}

static double total_frame(CallNode *nodes, uint32_t kernel, uint32_t *queue)
{
    double total = 0;
    queue[0] = nodes[kernel].seen_by = kernel;
    for (uint32_t next = 0, end = 1; next < end; next++) {
        total += own_frame(&nodes[queue[next]]);
        VECTOR_EACH (callee, nodes[queue[next]].callees) {
            if (nodes[*callee].seen_by != kernel)
                queue[end++] = *callee;
            nodes[*callee].seen_by = kernel;
        }
    }
    return total;
}

void follow_call_graph(const CubinReader *reader)
{
    const ElfFile *file = &reader->file;
    const Cubin *cubin = reader->cubin;
    bool is_needed = cubin->relocatable;
    VECTOR_EACH (function, cubin->functions)
        is_needed |= function->has_unbounded_stack || function->has_alloca;
    if (!is_needed)
        return;
    g_auto(Arena) arena = {0};
    CallNode *nodes = ARENA_ZEROED(&arena, CallNode, file->symbols.count);
    uint32_t *queue = ARENA_ARRAY(&arena, uint32_t, file->symbols.count);
    read_calls(file, nodes, &arena);
    for (uint32_t id = 0; id < file->symbols.count; id++)
        nodes[id].function = reader->by_symbol[id];
    sum_up(nodes, file->symbols.count, &arena);
    for (uint32_t id = 1; id < file->symbols.count; id++) {
        CubinFunction *kernel = nodes[id].function;
        if (kernel && kernel->is_entry && cubin->relocatable)
            add_callees(kernel, &nodes[id]);
        if (kernel && kernel->has_unbounded_stack)
            kernel->total_frame_bytes = total_frame(nodes, id, queue);
    }
}
