#include "sass/wrappers.h"

enum {
    LONGEST_WRAPPER = 24
};

typedef struct {
    uint32_t instructions, swaps, loads;
    bool has_other_work;
    Space swapped, loaded;
} LoopContents;

static void add_instruction(LoopContents *contents, const Instruction *instruction)
{
    const Operation *operation = instruction->operation;
    contents->instructions++;
    if (instruction->is_swap) {
        contents->swaps++;
        contents->swapped = operation->space;
    } else if (operation->effect == EFFECT_LOAD && operation->space != SPACE_CONST) {
        contents->loads++;
        contents->loaded = operation->space;
    } else {
        contents->has_other_work |= operation->opcode == OP_CVT || operation->effect == EFFECT_CALL ||
                                    operation->effect == EFFECT_STORE || operation->effect == EFFECT_ATOMIC;
    }
}

static bool retries_swap(const LoopContents *contents)
{
    return contents->swaps == 1 && !contents->has_other_work &&
           (!contents->loads || (contents->loads == 1 && contents->loaded == contents->swapped));
}

/* The guard holds for the threads that have yet to take their turn. An elect.sync in the source has none. */
static bool elects_in_turn(const Function *function, const Loop *loop)
{
    const Instruction *first = &function->instructions.items[function->blocks.items[loop->header].begin];
    return first->operation->opcode == OP_ELECT && first->guard;
}

static LoopContents list_contents(const Function *function, IdSpan blocks)
{
    LoopContents contents = {0};
    VECTOR_EACH (id, blocks) {
        const Block *block = &function->blocks.items[*id];
        for (InstructionId at = block->begin; at < block->end && contents.instructions <= LONGEST_WRAPPER;
             at++)
            add_instruction(&contents, &function->instructions.items[at]);
    }
    return contents;
}

void find_wrappers(Arena *arena, Function *function)
{
    Loops *loops = &function->loops;
    IdPairs members = {0};
    for (BlockId block = 0; block < function->blocks.count; block++)
        if (loops->innermost[block] != NO_LOOP && loop_of(loops, block)->size == 1)
            VECTOR_PUSH(arena, members, (IdPair){loops->innermost[block], block});
    IdLists blocks = lists_from_pairs(arena, loops->all.count, members);
    for (LoopId id = NO_LOOP + 1; id < loops->all.count; id++) {
        Loop *loop = &loops->all.items[id];
        LoopContents contents = list_contents(function, lists_at(blocks, id));
        loop->is_wrapper = loop->size == 1 && contents.instructions <= LONGEST_WRAPPER &&
                           (retries_swap(&contents) || elects_in_turn(function, loop));
    }
}
