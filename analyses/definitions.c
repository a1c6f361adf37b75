/* The definitions are sorted by priority. Each in turn claims the values that it reaches through phis and
   moves, unless an earlier one has claimed them. */
#include "analyses/definitions.h"

#include "ir/dataflow.h"

typedef struct {
    const Function *function;
    Arena *arena;
    InstructionId *definitions;
    IdVector work;
} Claims;

typedef struct {
    uint64_t priority;
    InstructionId instruction;
} Candidate;

static bool is_move(const Instruction *instruction)
{
    return instruction->operation->opcode == OP_MOV || instruction->operation->opcode == OP_CVTA ||
           instruction->moves_slot;
}

bool moves_registers(const Instruction *instruction)
{
    return is_move(instruction) && instruction_read_count(instruction) > (instruction->guard != NULL);
}

/* The sizes of the block and the grid count as literals, since they lie in a constant bank. */
static bool is_literal(const Instruction *instruction)
{
    const Operand *source = operands_at(instruction->operands, 1);
    if (!is_move(instruction) || moves_registers(instruction) || !source)
        return false;
    return source->kind != OPERAND_SPECIAL || source->id == SPECIAL_NTID || source->id == SPECIAL_NCTAID;
}

static bool keeps_fixed(const Function *function, const Instruction *instruction)
{
    return !instruction->guard && instruction->input_count == 1 &&
           (is_move(instruction) || loads_kernel_parameter(function, instruction));
}

bool is_fixed_value(const Function *function, ValueId id)
{
    const Instruction *writer = original_writer(function, id, keeps_fixed);
    return writer && !writer->input_count && (loads_kernel_parameter(function, writer) || is_literal(writer));
}

static int compare_candidates(const void *left, const void *right)
{
    const Candidate *a = left;
    const Candidate *b = right;
    return a->priority != b->priority ? COMPARE(b->priority, a->priority)
                                      : COMPARE(b->instruction, a->instruction);
}

static void claim(Claims *claims, ValueRange values, InstructionId definition)
{
    for (ValueId value = values.begin; value < values.end; value++)
        if (claims->definitions[value] == NONE) {
            claims->definitions[value] = definition;
            VECTOR_PUSH(claims->arena, claims->work, value);
        }
}

/* True for an input of a phi, and for one that a move passes on. */
static bool is_passed_on(const Function *function, InputId input)
{
    const Instruction *reader = input_reader(function, input);
    if (!reader)
        return true;
    return is_move(reader) && !(reader->guard && input == reader->first_input);
}

static void claim_all(Claims *claims, InstructionId definition)
{
    const Instruction *instruction = &claims->function->instructions.items[definition];
    claim(claims, (ValueRange){instruction->first_value, instruction->first_value + instruction->value_count},
          definition);
    while (claims->work.count) {
        IdSpan uses = lists_at(claims->function->uses, VECTOR_POP(claims->work));
        VECTOR_EACH (input, uses)
            if (is_passed_on(claims->function, *input))
                claim(claims, input_results(claims->function, *input), definition);
    }
}

/* The next value of this input's register, if the reader writes it; else NONE. */
static ValueId successor_of(const Function *function, InputId input)
{
    ValueRange results = input_results(function, input);
    for (ValueId value = results.begin; value < results.end; value++)
        if (function->values.items[value].reg == function->values.items[function->inputs.items[input]].reg)
            return value;
    return NONE;
}

static bool is_computed(const Claims *claims, ValueId value)
{
    return value != NONE && claims->definitions[value] != NONE &&
           !is_literal(&claims->function->instructions.items[claims->definitions[value]]);
}

static void credit_updates(Claims *claims)
{
    const Function *function = claims->function;
    for (ValueId value = UNDEFINED_VALUE + 1; value < function->values.count; value++) {
        IdSpan uses = lists_at(function->uses, value);
        for (uint32_t at = 0;
             at < uses.count && claims->definitions[value] != NONE && !is_computed(claims, value); at++) {
            ValueId successor = successor_of(function, uses.items[at]);
            if (is_computed(claims, successor))
                claims->definitions[value] = claims->definitions[successor];
        }
    }
}

const InstructionId *find_main_definitions(Arena *arena, const Function *function)
{
    Claims claims = {function, arena, .definitions = ARENA_NONES(arena, function->values.count)};
    VECTOR(Candidate) candidates = {0};
    for (InstructionId id = 0; id < function->instructions.count; id++) {
        const Instruction *instruction = &function->instructions.items[id];
        if (!instruction->value_count || moves_registers(instruction) ||
            !is_reachable(function, instruction->block))
            continue;
        uint64_t priority = (uint64_t)(loop_depth(function, instruction->block) + 1) << 32 |
                            function->search.rank[instruction->block];
        VECTOR_PUSH(arena, candidates, (Candidate){is_literal(instruction) ? 0 : priority, id});
    }
    VECTOR_SORT(candidates, compare_candidates);
    VECTOR_EACH (candidate, candidates)
        claim_all(&claims, candidate->instruction);
    credit_updates(&claims);
    return claims.definitions;
}
