/* Which of a thread's neighbouring shared loads or stores ptxas makes into one vector. The rules were found
   by assembling kernels. bench/merging.py checks them against nvdisasm, and docs/lanes.md lists them.

   This cuts the function into runs of accesses that nothing keeps apart, sorts each run by address, and fills
   the widest vectors first. */
#include "analyses/lanes/private.h"
#include "analyses/memory.h"
#include "analyses/operations.h"
#include "analyses/pointers.h"

enum {
    WORD_BYTES = 4,
    MOST_ELEMENTS = 4,
};

/* Accesses can merge only if these are equal. */
typedef struct {
    uint64_t root;
    uint32_t start;   /* of the aligned window that the access lies in, from the root */
    uint32_t run;     /* loads and stores have runs of their own */
    uint32_t bytes;   /* of that window */
    uint16_t element; /* the bytes of each slot */
    uint16_t is_sign_extended;
} Window;

typedef struct {
    Window window;
    InstructionId instruction;
    uint8_t offset, bytes; /* within the window */
} Candidate;

typedef struct {
    Analysis *analysis;
    Assembler *assembler; /* made on first use */
    Merge *merges;        /* by instruction */
    VECTOR(Candidate) candidates;
    uint32_t runs, load_run, store_run;
    Window last_store;
} Merger;

static bool may_be_shared(const Operation *operation)
{
    return operation->space == SPACE_SHARED || operation->space == SPACE_GENERIC;
}

static bool becomes_call(const Operation *operation)
{
    if (type_is_integer(operation->types[0]))
        return type_bits(operation->types[0]) == 64;
    return !is_approximate(operation);
}

/* True if no access moves across it. ptxas does not tell one shared array from another. */
static bool ends_runs(const Operation *operation)
{
    Effect effect = operation->effect;
    return operation->traits & TRAIT_PINS_SHARED ||
           (operation->traits & TRAIT_MAY_BE_CALL && becomes_call(operation)) || effect == EFFECT_BARRIER ||
           effect == EFFECT_CALL || effect == EFFECT_COPY ||
           (effect == EFFECT_ATOMIC && may_be_shared(operation));
}

static bool is_mergeable(Analysis *analysis, const Instruction *instruction)
{
    const Operation *operation = instruction->operation;
    const Operand *address = instruction_address(instruction);
    if (operation->opcode != OP_LD && (operation->opcode != OP_ST || instruction->guard))
        return false;
    return !has_modifier(operation, MOD_VOLATILE) && !has_modifier(operation, MOD_ASYNC) && address &&
           address->kind == OPERAND_ADDRESS && address->nested == 1 &&
           (operation->space == SPACE_SHARED || (has_relocated_shared(analysis->function) &&
                                                 resolved_space(analysis, instruction) == SPACE_SHARED));
}

/* Narrow elements that fill whole words count as words. Single bytes never merge, and give 0. */
static unsigned element_bytes(const Operation *operation, unsigned bytes)
{
    unsigned element = type_bits(operation->types[0]) / 8;
    return bytes >= WORD_BYTES ? MAX(element, WORD_BYTES) : element == 2 ? element : 0;
}

/* Most accesses fail this test, which is cheap because the model needs their lanes anyway. */
static bool may_be_aligned(Analysis *analysis, const Operand *inside, unsigned bytes)
{
    LaneValue address = warp_operand(model_warp(analysis), inside, 64);
    uint64_t any = 0;
    for (unsigned lane = 0; lanes_are_known(address) && address.offsets && lane < WARP_SIZE; lane++)
        any |= address.offsets[lane];
    return any % bytes == 0;
}

/* False if the access cannot be part of a wider one. */
static bool make_candidate(Merger *merger, const Instruction *instruction, Candidate *candidate)
{
    Analysis *analysis = merger->analysis;
    if (!is_mergeable(analysis, instruction))
        return false;
    const Operand *inside = instruction_address(instruction) + 1;
    unsigned bytes = access_bytes(analysis->function, instruction);
    unsigned element = element_bytes(instruction->operation, bytes);
    if (!element || bytes >= WIDEST_VECTOR || !may_be_aligned(analysis, inside, 2 * bytes))
        return false;
    if (!merger->assembler)
        merger->assembler = assembler_new(analysis);
    AddressLayout layout = assembler_layout(merger->assembler, inside);
    unsigned widest = MIN(layout.alignment, MOST_ELEMENTS * element);
    unsigned offset = layout.remainder % widest;
    *candidate = (Candidate){{.root = layout.root,
                              .start = layout.offset - offset,
                              .bytes = widest,
                              .element = element,
                              .is_sign_extended = bytes == 2 && instruction->operation->types[0] == TYPE_S16},
                             instruction - analysis->function->instructions.items,
                             offset,
                             bytes};
    return widest > bytes && offset % bytes == 0;
}

/* A run of loads ends at a store. A run of stores ends at any access but a store to the same window. */
static void visit_access(Merger *merger, const Instruction *instruction)
{
    Candidate candidate = {0};
    bool is_candidate = make_candidate(merger, instruction, &candidate);
    bool is_store = instruction->operation->effect == EFFECT_STORE;
    if (is_store)
        merger->load_run = ++merger->runs;
    if (!is_store || !is_candidate || memcmp(&candidate.window, &merger->last_store, sizeof(Window)) != 0)
        merger->store_run = ++merger->runs;
    if (!is_candidate)
        return;
    if (is_store)
        merger->last_store = candidate.window;
    candidate.window.run = is_store ? merger->store_run : merger->load_run;
    VECTOR_PUSH(merger->analysis->scratch, merger->candidates, candidate);
}

static void visit(Merger *merger, const Instruction *instruction)
{
    if (!instruction->operation->effect &&
        !(instruction->operation->traits & (TRAIT_PINS_SHARED | TRAIT_MAY_BE_CALL)))
        return;
    if (ends_runs(instruction->operation)) {
        merger->load_run = ++merger->runs;
        merger->store_run = ++merger->runs;
    } else if (is_access(instruction) && may_be_shared(instruction->operation)) {
        visit_access(merger, instruction);
    } else if (instruction->operation->opcode == OP_CP_ASYNC_COMMIT_GROUP ||
               (instruction->guard && is_access(instruction))) {
        merger->store_run = ++merger->runs;
    }
}

/* Loads merge across branches, and stores do not. */
static void find_candidates(Merger *merger)
{
    const Function *function = merger->analysis->function;
    for (BlockId block = 0; block < function->blocks.count; block++) {
        if (!is_reachable(function, block))
            continue;
        merger->store_run = ++merger->runs;
        if (is_loop_header(&function->loops, block))
            merger->load_run = ++merger->runs;
        for (InstructionId id = function->blocks.items[block].begin; id < function->blocks.items[block].end;
             id++)
            visit(merger, &function->instructions.items[id]);
    }
}

static int compare_candidates(const void *left, const void *right)
{
    const Candidate *a = left;
    const Candidate *b = right;
    int order = memcmp(&a->window, &b->window, sizeof(Window));
    return order ? order : COMPARE(a->instruction, b->instruction);
}

/* Candidates of one window, in the order of the text. The first runs whenever another does. */
typedef SPAN(const Candidate) Neighbours;

static bool is_free_within(const Merger *merger, const Candidate *candidate, unsigned offset, unsigned bytes)
{
    return candidate->offset - offset < bytes && !merger->merges[candidate->instruction].bytes;
}

/* A store must fill every slot. A load may leave one of four empty. */
static bool fills(const Merger *merger, Neighbours neighbours, unsigned offset, unsigned bytes)
{
    uint64_t filled = 0;
    VECTOR_EACH (candidate, neighbours) {
        if (!is_free_within(merger, candidate, offset, bytes))
            continue;
        if (candidate->bytes >= bytes)
            return false;
        filled |= low_bits(candidate->bytes) << candidate->offset;
    }
    const Instruction *first = &merger->analysis->function->instructions.items[neighbours.items->instruction];
    unsigned count = __builtin_popcountll(filled);
    return first->operation->opcode == OP_LD ? count > bytes / 2 : count == bytes;
}

/* A load that a guard or a branch may skip cannot load for those that come after it. */
static bool can_lead(const Function *function, const Candidate *leader, const Candidate *follower)
{
    const Instruction *first = &function->instructions.items[leader->instruction];
    return memcmp(&leader->window, &follower->window, sizeof(Window)) == 0 && !first->guard &&
           dominates(&function->dominators, first->block,
                     function->instructions.items[follower->instruction].block);
}

static void make_vector(Merger *merger, Neighbours neighbours, unsigned offset, unsigned bytes)
{
    const Candidate *first = NULL;
    VECTOR_EACH (candidate, neighbours) {
        if (!is_free_within(merger, candidate, offset, bytes))
            continue;
        bool follows = first && can_lead(merger->analysis->function, first, candidate);
        merger->merges[candidate->instruction] = (Merge){bytes, follows};
        first = follows ? first : candidate;
    }
}

static void merge_neighbours(Merger *merger, Neighbours neighbours)
{
    Window window = neighbours.items->window;
    for (unsigned bytes = window.bytes; neighbours.count > 1 && bytes > window.element; bytes /= 2)
        for (unsigned offset = 0; offset < window.bytes; offset += bytes)
            if (fills(merger, neighbours, offset, bytes))
                make_vector(merger, neighbours, offset, bytes);
}

static const Merge *find_merges(Analysis *analysis)
{
    Merger merger = {
        analysis, .merges = ARENA_ZEROED(analysis->scratch, Merge, analysis->function->instructions.count)};
    find_candidates(&merger);
    VECTOR_SORT(merger.candidates, compare_candidates);
    const Candidate *all = merger.candidates.items;
    for (uint32_t begin = 0, end = 0; begin < merger.candidates.count; begin = end) {
        end = begin + 1;
        while (end < merger.candidates.count && can_lead(analysis->function, &all[begin], &all[end]))
            end++;
        merge_neighbours(&merger, (Neighbours){all + begin, end - begin});
    }
    return merger.merges;
}

Merge merge_of(Analysis *analysis, const Instruction *instruction)
{
    const Function *function = analysis->function;
    if (function->module->is_debug || !is_mergeable(analysis, instruction))
        return (Merge){0};
    LaneModel *model = model_of(analysis);
    if (!model->merges)
        model->merges = find_merges(analysis);
    return model->merges[instruction - function->instructions.items];
}
