/* The makers claim values in order of merit, each all that it reaches and that is still free. */
#include "analyses/makers.h"

enum {
    LONGEST_COPY_CHAIN = 16
};

typedef struct {
    const Function *function;
    Arena *arena;
    InstructionId *makers;
    IdVector work;
} Claims;

typedef struct {
    uint64_t merit;
    InstructionId instruction;
} Candidate;

static bool is_move(const Instruction *instruction)
{
    return instruction->operation->opcode == OP_MOV || instruction->operation->opcode == OP_CVTA;
}

bool is_copy(const Instruction *instruction)
{
    return is_move(instruction) && instruction_read_count(instruction) > (instruction->guard != NULL);
}

/* The sizes of the launch count too, as they are in a constant bank. */
static bool is_literal(const Instruction *instruction)
{
    const Operand *source = operands_at(instruction->operands, 1);
    if (!is_move(instruction) || is_copy(instruction) || !source)
        return false;
    return source->kind != OPERAND_SPECIAL || source->id == SPECIAL_NTID || source->id == SPECIAL_NCTAID;
}

bool is_fixed_value(const Function *function, ValueId id)
{
    for (unsigned step = 0; step < LONGEST_COPY_CHAIN && id != UNDEFINED_VALUE; step++) {
        const Instruction *writer = value_writer(function, id);
        if (!writer || writer->guard)
            return false;
        bool is_parameter = loads_kernel_parameter(function, writer);
        if (!writer->input_count)
            return is_parameter || is_literal(writer);
        if (writer->input_count > 1 || !(is_parameter || is_copy(writer)))
            return false;
        id = function->inputs.items[writer->first_input];
    }
    return false;
}

static int compare_candidates(const void *left, const void *right)
{
    const Candidate *a = left;
    const Candidate *b = right;
    return a->merit != b->merit ? COMPARE(b->merit, a->merit) : COMPARE(b->instruction, a->instruction);
}

static uint64_t merit_of(const Function *function, const Instruction *instruction)
{
    if (is_literal(instruction))
        return 0;
    return (uint64_t)(loop_depth(function, instruction->block) + 1) << 32 |
           function->search.rank[instruction->block];
}

static void claim(Claims *claims, ValueId first, uint32_t count, InstructionId maker)
{
    for (ValueId value = first; value < first + count; value++)
        if (claims->makers[value] == NONE) {
            claims->makers[value] = maker;
            VECTOR_PUSH(claims->arena, claims->work, value);
        }
}

static void claim_through(Claims *claims, InputId input, InstructionId maker)
{
    const Function *function = claims->function;
    uint32_t owner = function->input_owners.items[input];
    if (input >= function->first_phi_input) {
        claim(claims, owner, 1, maker);
        return;
    }
    const Instruction *reader = &function->instructions.items[owner];
    if (is_move(reader) && !(reader->guard && input == reader->first_input))
        claim(claims, reader->first_value, reader->value_count, maker);
}

static void claim_all(Claims *claims, InstructionId maker)
{
    const Instruction *instruction = &claims->function->instructions.items[maker];
    claim(claims, instruction->first_value, instruction->value_count, maker);
    while (claims->work.count) {
        IdSpan uses = lists_at(claims->function->uses, VECTOR_POP(claims->work));
        VECTOR_EACH (input, uses)
            claim_through(claims, *input, maker);
    }
}

/* The value in which this input's register lives on; NONE if it is only read. */
static ValueId successor_of(const Function *function, InputId input)
{
    uint32_t owner = function->input_owners.items[input];
    if (input >= function->first_phi_input)
        return owner;
    const Instruction *reader = &function->instructions.items[owner];
    RegisterId reg = function->values.items[function->inputs.items[input]].reg;
    for (ValueId value = reader->first_value; value < reader->first_value + reader->value_count; value++)
        if (function->values.items[value].reg == reg)
            return value;
    return NONE;
}

static bool has_real_maker(const Claims *claims, ValueId value)
{
    return value != NONE && claims->makers[value] != NONE &&
           !is_literal(&claims->function->instructions.items[claims->makers[value]]);
}

static void credit_updates(Claims *claims)
{
    const Function *function = claims->function;
    for (ValueId value = UNDEFINED_VALUE + 1; value < function->values.count; value++) {
        IdSpan uses = lists_at(function->uses, value);
        for (uint32_t at = 0;
             at < uses.count && claims->makers[value] != NONE && !has_real_maker(claims, value); at++) {
            ValueId successor = successor_of(function, uses.items[at]);
            if (has_real_maker(claims, successor))
                claims->makers[value] = claims->makers[successor];
        }
    }
}

const InstructionId *find_makers(Arena *arena, const Function *function)
{
    Claims claims = {function, arena, .makers = ARENA_NONES(arena, function->values.count)};
    VECTOR(Candidate) candidates = {0};
    for (InstructionId id = 0; id < function->instructions.count; id++) {
        const Instruction *instruction = &function->instructions.items[id];
        if (instruction->value_count && !is_copy(instruction) && is_reachable(function, instruction->block))
            VECTOR_PUSH(arena, candidates, (Candidate){merit_of(function, instruction), id});
    }
    VECTOR_SORT(candidates, compare_candidates);
    VECTOR_EACH (candidate, candidates)
        claim_all(&claims, candidate->instruction);
    credit_updates(&claims);
    return claims.makers;
}
