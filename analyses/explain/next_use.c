/* Where a register is next read: a breadth-first search that follows the register, and so ignores phis. */
#include "analyses/definitions.h"
#include "analyses/explain/explainer.h"

enum {
    MOST_COPIES_FOLLOWED = 4
};

IdLists find_mentions(Arena *arena, const Function *function)
{
    IdPairs pairs = {0};
    for (InstructionId id = 0; id < function->instructions.count; id++) {
        const Instruction *instruction = &function->instructions.items[id];
        if (!is_reachable(function, instruction->block))
            continue;
        for (uint32_t at = 0; at < instruction_read_count(instruction); at++) {
            ValueId read = function->inputs.items[instruction->first_input + at];
            if (read != UNDEFINED_VALUE)
                VECTOR_PUSH(arena, pairs, (IdPair){function->values.items[read].reg, id});
        }
        for (uint32_t at = 0; !instruction->guard && at < instruction->value_count; at++)
            VECTOR_PUSH(arena, pairs,
                        (IdPair){function->values.items[instruction->first_value + at].reg, id});
    }
    return lists_from_pairs(arena, function->registers.count, pairs);
}

/* NONE if there is none from `begin` up to `end`. */
static InstructionId first_between(IdSpan mentions, InstructionId begin, InstructionId end)
{
    uint32_t low = 0;
    for (uint32_t high = mentions.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (mentions.items[middle] < begin)
            low = middle + 1;
        else
            high = middle;
    }
    return low < mentions.count && mentions.items[low] < end ? mentions.items[low] : NONE;
}

static bool reads(const Function *function, InstructionId id, RegisterId reg)
{
    const Instruction *instruction = &function->instructions.items[id];
    for (uint32_t at = ignored_inputs(function, instruction); at < instruction_read_count(instruction);
         at++) {
        ValueId read = function->inputs.items[instruction->first_input + at];
        if (read != UNDEFINED_VALUE && function->values.items[read].reg == reg)
            return true;
    }
    return false;
}

static InstructionId next_read(Explainer *explainer, RegisterId reg, InstructionId from, BlockId block,
                               LoopId within)
{
    const Function *function = explainer->function;
    IdSpan mentions = lists_at(explainer->mentions, reg);
    uint32_t queued = 0;
    explainer->stamp++;
    for (uint32_t taken = 0;; block = explainer->queue[taken++], from = function->blocks.items[block].begin) {
        InstructionId found = first_between(mentions, from, function->blocks.items[block].end);
        if (found != NONE && reads(function, found, reg))
            return found;
        IdSpan onward = found == NONE ? lists_at(function->graph.successors, block) : (IdSpan){0};
        VECTOR_EACH (next, onward)
            if (explainer->stamps[*next] != explainer->stamp &&
                loop_contains(&function->loops, within, *next)) {
                explainer->stamps[*next] = explainer->stamp;
                explainer->queue[queued++] = *next;
            }
        if (taken == queued)
            return NONE;
    }
}

InstructionId next_use_of(Explainer *explainer, RegisterId reg, Point point, BlockId block, LoopId loop)
{
    const Function *function = explainer->function;
    InstructionId from = point - block;
    InstructionId use = NONE;
    for (unsigned copies = 0; copies <= MOST_COPIES_FOLLOWED; copies++) {
        InstructionId next = next_read(explainer, reg, from, block, loop);
        if (next == NONE && loop != NO_LOOP)
            next = next_read(explainer, reg, from, block, NO_LOOP);
        if (next == NONE)
            break;
        use = next;
        const Instruction *reader = &function->instructions.items[use];
        if (!moves_registers(reader) || !reader->value_count)
            break;
        reg = function->values.items[reader->first_value].reg;
        from = use + 1;
        block = reader->block;
    }
    return use;
}
