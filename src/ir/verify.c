/* Checks what the analyses take for granted. Debug builds, and so the tests and the fuzzer, run it on every
   function. It shares no code with the stages that it checks, and takes time proportional to the IR's size.
 */
#include "ir/function.h"

typedef struct {
    Arena *arena;
    const Function *function;
    const char *fault; /* the first */
} Verifier;

/* `id` numbers the instruction, block or value. Returns the condition, since later checks may index with what
   it checked. */
#define CHECK(id, condition) check(verifier, __func__, id, #condition, condition)

static bool check(Verifier *verifier, const char *step, uint32_t id, const char *text, bool holds)
{
    if (!holds && !verifier->fault)
        verifier->fault = arena_format(verifier->arena, "%s() of %u finds false: %s", step, id, text);
    return holds;
}

static void verify_register_operand(Verifier *verifier, InstructionId id, const Operand *operand)
{
    const Function *function = verifier->function;
    const Instruction *instruction = &function->instructions.items[id];
    bool is_written = operand->flags & OPERAND_WRITTEN;
    uint32_t first = is_written ? instruction->first_value : instruction->first_input;
    uint32_t count = is_written ? instruction->value_count : instruction_read_count(instruction);
    if (!CHECK(id, operand->registers && operand->id >= first) ||
        !CHECK(id, operand->id + operand->registers <= first + count))
        return;
    for (uint32_t element = 0; element < operand->registers; element++) {
        ValueId value = is_written ? operand->id + element : function->inputs.items[operand->id + element];
        CHECK(id, value == UNDEFINED_VALUE || function->values.items[value].reg == operand->reg + element);
    }
}

static void verify_operand(Verifier *verifier, InstructionId id, const Operand *operand)
{
    const Function *function = verifier->function;
    const Instruction *instruction = &function->instructions.items[id];
    const uint32_t id_counts[] = {[OPERAND_SPECIAL] = SPECIAL_COUNT,
                                  [OPERAND_VARIABLE] = function->variables.count,
                                  [OPERAND_LABEL] = function->labels.count,
                                  [OPERAND_FUNCTION] = function->module->functions.count};
    CHECK(id, operand->kind <= OPERAND_LIST);
    CHECK(id, operand->kind >= OPERAND_VECTOR || !operand->nested);
    CHECK(id, operand->kind != OPERAND_ADDRESS || operand->nested);
    CHECK(id, operand + operand->nested < instruction->operands.end);
    CHECK(id, operand->offset >= instruction->place.offset && operand->offset < instruction->end);
    if (operand->kind == OPERAND_REGISTER) {
        verify_register_operand(verifier, id, operand);
    } else if (operand->kind >= OPERAND_NAME && operand->kind <= OPERAND_FUNCTION) {
        bool has_no_id =
            operand->kind == OPERAND_NAME || (operand->kind == OPERAND_FUNCTION && operand->id == NONE);
        CHECK(id, instruction->has_symbols && operand->name < function->names.texts.count);
        CHECK(id, has_no_id || operand->id < id_counts[operand->kind]);
    }
}

static void verify_instruction(Verifier *verifier, InstructionId id)
{
    const Function *function = verifier->function;
    const Instruction *instruction = &function->instructions.items[id];
    CHECK(id, instruction->loc == NONE || instruction->loc < function->locs.count);
    CHECK(id, !instruction->guard || instruction->guard + 1 == instruction->operands.begin);
    for (uint32_t at = 0; at < instruction->input_count; at++)
        CHECK(id, function->input_owners.items[instruction->first_input + at] == id);
    for (uint32_t at = 0; at < instruction->value_count; at++) {
        const Value *value = &function->values.items[instruction->first_value + at];
        CHECK(id, value->instruction == id && value->block == instruction->block);
        ValueId old =
            instruction->guard
                ? function->inputs.items[instruction->first_input + instruction_read_count(instruction) + at]
                : UNDEFINED_VALUE;
        CHECK(id, old == UNDEFINED_VALUE || function->values.items[old].reg == value->reg);
    }
    for (const Operand *operand = operands_with_guard(instruction).begin; operand < instruction->operands.end;
         operand++)
        verify_operand(verifier, id, operand);
}

/* Instructions take their inputs and values one after another, and the tallies count them all. */
static void verify_numbering(Verifier *verifier)
{
    const Function *function = verifier->function;
    InputId next_input = 0;
    for (InstructionId id = 0; id < function->instructions.count; id++) {
        const Instruction *instruction = &function->instructions.items[id];
        CHECK(id, instruction->first_input == next_input);
        CHECK(id,
              !id || instruction->first_value == instruction[-1].first_value + instruction[-1].value_count);
        CHECK(id, instruction->first_value + instruction->value_count <= function->values.count);
        next_input += instruction->input_count;
    }
    CHECK(next_input, next_input == function->first_phi_input);
    for (InputId input = 0; input < function->inputs.count; input++)
        CHECK(input, function->inputs.items[input] < function->values.count);
    for (ValueId value = UNDEFINED_VALUE + 1; value < function->values.count; value++)
        CHECK(value, function->values.items[value].reg < function->registers.count);
    uint32_t tallied = 0;
    VECTOR_EACH (tally, function->tallies)
        tallied += tally->count;
    CHECK(tallied, tallied == function->instructions.count);
}

static void verify_blocks(Verifier *verifier)
{
    const Function *function = verifier->function;
    InstructionId next = 0;
    for (BlockId id = 0; id < function->blocks.count; id++) {
        const Block *block = &function->blocks.items[id];
        bool is_end = id == ENTRY_BLOCK || id == exit_block(function);
        if (!CHECK(id, block->begin == next && block->end <= function->instructions.count))
            return;
        CHECK(id, is_end ? block->end == block->begin : block->end > block->begin);
        for (; next < block->end; next++) {
            CHECK(next, function->instructions.items[next].block == id);
            CHECK(next, next + 1 == block->end || !ends_block(function->instructions.items[next].operation));
        }
    }
    CHECK(next, next == function->instructions.count);
}

static void verify_edge(Verifier *verifier, BlockId from, BlockId to)
{
    const Function *function = verifier->function;
    const Loops *loops = &function->loops;
    if (!CHECK(to, to != ENTRY_BLOCK && is_reachable(function, to)))
        return;
    CHECK(to, dominates(&function->dominators, function->dominators.parent[to], from));
    if (is_back_edge(function, from, to))
        CHECK(to, is_loop_header(loops, to) && loop_contains(loops, loops->innermost[to], from));
    else if (!loop_contains(loops, loops->innermost[to], from))
        CHECK(to, is_loop_header(loops, to) || loop_of(loops, to)->irreducible);
}

/* The predecessors are the edges from reachable blocks, turned round and in the order of their sources. */
static void verify_graph(Verifier *verifier)
{
    const Function *function = verifier->function;
    uint32_t *seen = ARENA_ZEROED(verifier->arena, uint32_t, function->blocks.count);
    for (BlockId from = 0; from < function->blocks.count; from++) {
        IdSpan successors = lists_at(function->graph.successors, from);
        CHECK(from, !successors.count == (from == exit_block(function)));
        for (uint32_t at = 0; at < successors.count && is_reachable(function, from); at++) {
            BlockId to = successors.items[at];
            IdSpan predecessors = lists_at(function->graph.predecessors, to);
            CHECK(to, seen[to] < predecessors.count && predecessors.items[seen[to]] == from);
            seen[to]++;
            verify_edge(verifier, from, to);
        }
    }
    for (BlockId block = 0; block < function->blocks.count; block++)
        CHECK(block, seen[block] == lists_at(function->graph.predecessors, block).count);
}

/* `reader` is NONE for a read at the end of the block. */
static bool is_available(const Function *function, ValueId id, BlockId block, InstructionId reader)
{
    const Value *value = &function->values.items[id];
    if (id == UNDEFINED_VALUE || !is_reachable(function, block) || !is_reachable(function, value->block))
        return id == UNDEFINED_VALUE;
    if (value->block == block)
        return value->instruction == NONE || value->instruction < reader;
    return dominates(&function->dominators, value->block, block);
}

static void verify_phi(Verifier *verifier, BlockId block, ValueId phi)
{
    const Function *function = verifier->function;
    const Value *value = &function->values.items[phi];
    if (!CHECK(phi, value->block == block && value->instruction == NONE && value->first_input != NONE))
        return;
    CHECK(phi, lists_at(function->uses, phi).count > 0);
    InputId input = value->first_input;
    VECTOR_EACH (predecessor, lists_at(function->graph.predecessors, block)) {
        ValueId read = function->inputs.items[input];
        CHECK(phi, function->input_owners.items[input] == phi);
        CHECK(phi, read == UNDEFINED_VALUE || function->values.items[read].reg == value->reg);
        CHECK(phi, is_available(function, read, *predecessor, NONE));
        input++;
    }
}

/* Each value is written before it is read, and lists its uses. */
static void verify_values(Verifier *verifier)
{
    const Function *function = verifier->function;
    for (InputId input = 0; input < function->first_phi_input; input++)
        CHECK(input, is_available(function, function->inputs.items[input], input_block(function, input),
                                  function->input_owners.items[input]));
    for (BlockId block = 0; block < function->blocks.count; block++)
        VECTOR_EACH (phi, lists_at(function->phis, block))
            verify_phi(verifier, block, *phi);
    uint32_t listed = 0;
    for (ValueId value = 0; value < function->values.count; value++) {
        VECTOR_EACH (input, lists_at(function->uses, value))
            CHECK(value, function->inputs.items[*input] == value);
        listed += lists_at(function->uses, value).count;
    }
    CHECK(listed, listed == function->inputs.count);
}

const char *function_verify(Arena *arena, const Function *function)
{
    Verifier verifier = {arena, function, NULL};
    verify_numbering(&verifier);
    verify_blocks(&verifier);
    for (InstructionId id = 0; id < function->instructions.count && !verifier.fault; id++)
        verify_instruction(&verifier, id);
    if (!verifier.fault)
        verify_graph(&verifier);
    if (!verifier.fault)
        verify_values(&verifier);
    return verifier.fault;
}
