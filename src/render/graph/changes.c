/* Compares two builds of a function. Their blocks are paired, in the order of the text, by how many
   instructions they share. Then the instructions of each pair are paired likewise. */

#include "base/hash.h"
#include "base/interner.h"
#include "ptx/highlight.h"
#include "render/graph/align.h"
#include "render/graph/cfg.h"

enum {
    LEAST_SHARED_PERCENT = 30
};

typedef struct {
    const Listing *listing;
    uint64_t *instructions; /* hashes that leave registers out */
    uint64_t *sorted;       /* the same, sorted within each block */
    uint64_t *blocks;       /* hashes that number registers by their first use in the block */
} FunctionHashes;

typedef struct {
    Arena arena;
    Text function_name;
    Interner registers;
    uint64_t instruction, block;
} Hasher;

/* Parameters are named after their function, and a function's frame after its place in the module. */
static Text stable_part(Text name, Text function_name)
{
    if (text_starts_with(name, "__local_depot"))
        return text_of("__local_depot");
    bool has_prefix = name.length > function_name.length && name.data[function_name.length] == '_' &&
                      text_equal(text_slice(name, 0, function_name.length), function_name);
    return has_prefix ? text_slice(name, function_name.length, name.length) : name;
}

static void hash_piece(Text piece, Highlight highlight, void *context)
{
    Hasher *hasher = context;
    if (highlight == HIGHLIGHT_REGISTER)
        hasher->block = hash_number(hasher->block, interner_add(&hasher->registers, &hasher->arena, piece));
    if (highlight == HIGHLIGHT_REGISTER || highlight == HIGHLIGHT_LABEL)
        hasher->instruction = hash_byte(hasher->instruction, highlight);
    else if (!text_is(piece, " "))
        hasher->instruction = hash_text(hasher->instruction, stable_part(piece, hasher->function_name));
}

static int compare_hashes(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static FunctionHashes hash_function(Arena *arena, const FunctionResult *function)
{
    const Listing *listing = function->listing;
    FunctionHashes hashes = {listing, ARENA_ARRAY(arena, uint64_t, listing->instructions.count),
                             ARENA_ARRAY(arena, uint64_t, listing->instructions.count),
                             ARENA_ARRAY(arena, uint64_t, listing->blocks.count)};
    Hasher hasher = {.function_name = text_of(function->name)};
    VECTOR_EACH (block, listing->blocks) {
        arena_reset(&hasher.arena);
        hasher.registers = (Interner){0};
        hasher.block = HASH_START;
        for (uint32_t at = block->begin; at < block->end; at++) {
            hasher.instruction = HASH_START;
            const ListedInstruction *instruction = &listing->instructions.items[at];
            /* In machine code, any edit renumbers the registers and moves the targets. */
            if (function->is_machine_code)
                hasher.instruction = hash_text(HASH_START, text_of(instruction->mnemonic));
            else
                highlight_text(text_of(instruction->text), hash_piece, &hasher);
            hashes.instructions[at] = hashes.sorted[at] = hasher.instruction;
            hasher.block = hash_number(hasher.block, hasher.instruction);
        }
        hashes.blocks[block - listing->blocks.items] = hasher.block;
        qsort(hashes.sorted + block->begin, block->end - block->begin, sizeof(uint64_t), compare_hashes);
    }
    arena_free(&hasher.arena);
    return hashes;
}

typedef struct {
    FunctionHashes new, old;
} BothBuilds;

static uint32_t score_blocks(const void *context, uint32_t new, uint32_t old)
{
    const BothBuilds *builds = context;
    if (builds->new.blocks[new] == builds->old.blocks[old])
        return SAME_SCORE;
    const ListedBlock *a = &builds->new.listing->blocks.items[new];
    const ListedBlock *b = &builds->old.listing->blocks.items[old];
    uint64_t shared = 0;
    for (uint32_t i = a->begin, j = b->begin; i < a->end && j < b->end;) {
        int order = COMPARE(builds->new.sorted[i], builds->old.sorted[j]);
        shared += !order;
        i += order <= 0;
        j += order >= 0;
    }
    uint32_t percent = 200 * shared / (a->end - a->begin + b->end - b->begin);
    return percent < LEAST_SHARED_PERCENT ? 0 : percent * (SAME_SCORE - 1) / 100;
}

static uint32_t score_instructions(const void *context, uint32_t new, uint32_t old)
{
    const uint64_t *const *hashes = context;
    return hashes[0][new] == hashes[1][old] ? SAME_SCORE : 0;
}

static void compare_instructions(Arena *arena, Changes *changes, const BothBuilds *builds, uint32_t new,
                                 uint32_t old)
{
    const ListedBlock *now = &builds->new.listing->blocks.items[new];
    const ListedBlock *before = &builds->old.listing->blocks.items[old];
    const uint64_t *hashes[] = {builds->new.instructions + now->begin,
                                builds->old.instructions + before->begin};
    const uint32_t *partners =
        align(arena, now->end - now->begin, before->end - before->begin, score_instructions, hashes);
    BlockChange *change = &changes->blocks[new];
    for (uint32_t at = now->begin, gap = at, next_old = before->begin; at <= now->end; at++) {
        if (at < now->end && partners[at - now->begin] == NONE) {
            changes->is_added[at] = true;
            change->added++;
            continue;
        }
        uint32_t partner = at < now->end ? before->begin + partners[at - now->begin] : before->end;
        for (; next_old < partner; next_old++)
            VECTOR_PUSH(arena, change->removed,
                        (RemovedInstruction){gap, builds->old.listing->instructions.items[next_old].text});
        next_old++;
        gap = at + 1;
    }
}

/* True if a branch now goes to another block that both builds have. */
static bool is_redirected(const BothBuilds *builds, const uint32_t *partners, const bool *survives,
                          uint32_t new)
{
    const ListedBlock *now = &builds->new.listing->blocks.items[new];
    const ListedBlock *before = &builds->old.listing->blocks.items[partners[new]];
    for (uint32_t at = 0; at < MIN(now->edges.count, before->edges.count); at++) {
        uint32_t target = now->edges.items[at].target;
        uint32_t old_target = before->edges.items[at].target;
        if (target != NONE && old_target != NONE && partners[target] != NONE && survives[old_target] &&
            partners[target] != old_target)
            return true;
    }
    return now->edges.count != before->edges.count;
}

Changes changes_between(Arena *arena, const FunctionResult *old, const char *old_source,
                        const FunctionResult *new)
{
    uint32_t count = new->listing->blocks.count;
    uint32_t old_count = old->listing->blocks.count;
    BothBuilds builds = {hash_function(arena, new), hash_function(arena, old)};
    Changes changes = {old, old_source, ARENA_ZEROED(arena, BlockChange, count),
                       .is_added = ARENA_ZEROED(arena, bool, new->listing->instructions.count)};
    const uint32_t *partners = align(arena, count, old_count, score_blocks, &builds);
    bool *survives = ARENA_ZEROED(arena, bool, old_count);
    for (uint32_t block = 0; block < count; block++)
        if (partners[block] != NONE)
            survives[partners[block]] = true;
    for (uint32_t block = 0; block < count; block++) {
        if (partners[block] == NONE) {
            changes.blocks[block].kind = BLOCK_ADDED;
            changes.added++;
        } else if (builds.new.blocks[block] != builds.old.blocks[partners[block]] ||
                   is_redirected(&builds, partners, survives, block)) {
            changes.blocks[block].kind = BLOCK_CHANGED;
            changes.changed++;
            compare_instructions(arena, &changes, &builds, block, partners[block]);
        }
    }
    for (uint32_t block = 0; block < old_count; block++)
        if (!survives[block])
            VECTOR_PUSH(arena, changes.removed, block);
    return changes;
}
