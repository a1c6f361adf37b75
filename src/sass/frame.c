/* Follows the base register of a local access back to the stack pointer, or to a callee's parameter. Only the
   few instructions that copy a pointer are decoded, so any other leaves the address a computed one. */
#include "sass/frame.h"

#include "sass/decode.h"

enum {
    /* The bytes of an instruction that hold its registers. */
    RESULT_BYTE = 2,
    FIRST_SOURCE_BYTE = 3,
    SECOND_SOURCE_BYTE = 4,
    THIRD_SOURCE_BYTE = 8,
    /* The bits that negate the sources. */
    FIRST_NEGATION_BIT = 72,
    SECOND_NEGATION_BIT = 63,
    THIRD_NEGATION_BIT = 75,

    ZERO_REGISTER = 255,
    MOST_COPIES = 6,
    STEPS_PER_INSTRUCTION = 16,
    LEAST_STEPS = 1 << 14,
};

enum {
    CODE_MOV = 0x202,
    CODE_IADD3 = 0x210,
    CODE_IMAD = 0x224,
    CODE_IADD3_LITERAL = 0x810,
    CODE_IADD_LITERAL = 0x835,
    CODE_VIADD_LITERAL = 0x836,
    CODE_IADD3_CONSTANT = 0xa10,
    CODE_IADD3_UNIFORM = 0xc10,
    CODE_IADD_UNIFORM = 0xc35,
    CODE_VIADD_UNIFORM = 0xc36,
};

/* What a search finds, if not an instruction. */
#define PARAMETER (NONE - 1)

typedef struct {
    Arena *arena;
    const Function *function;
    Text code;
    uint32_t *visits; /* by block: the last search that queued it */
    uint32_t search;
    IdVector queue;
    int64_t steps_left;
} PointerTracer;

static const uint8_t *bytes_of(const PointerTracer *tracer, InstructionId id)
{
    return (const uint8_t *)tracer->code.data + tracer->function->instructions.items[id].place.offset;
}

static bool has_bit(const uint8_t *bytes, unsigned bit)
{
    return bytes[bit / 8] >> bit % 8 & 1;
}

/* The term of a sum whose other two cancel, as where a pointer is made generic and then local; else NONE. */
static uint32_t remaining_term(const uint8_t *bytes)
{
    const uint8_t terms[] = {bytes[FIRST_SOURCE_BYTE], bytes[SECOND_SOURCE_BYTE], bytes[THIRD_SOURCE_BYTE]};
    const bool negated[] = {has_bit(bytes, FIRST_NEGATION_BIT), has_bit(bytes, SECOND_NEGATION_BIT),
                            has_bit(bytes, THIRD_NEGATION_BIT)};
    for (unsigned at = 0; at < 3; at++) {
        unsigned a = (at + 1) % 3, b = (at + 2) % 3;
        if (terms[a] == terms[b] && negated[a] != negated[b] && !negated[at])
            return terms[at];
    }
    return NONE;
}

/* Pointers become local by subtracting the start of the local window, and generic by adding it. The trace
   goes backwards, so it learns from a subtraction which operand holds that start. */
static bool changes_space(const uint8_t *bytes, uint32_t *window)
{
    const uint8_t *at = bytes + SECOND_SOURCE_BYTE;
    uint32_t operand = at[0] | at[1] << 8 | at[2] << 16;
    if (has_bit(bytes, SECOND_NEGATION_BIT))
        *window = operand;
    return *window == operand;
}

/* The register that the instruction copies, or to which it adds a constant; else NONE. */
static uint32_t copied_register(const uint8_t *bytes, uint32_t *window)
{
    bool has_two_terms = bytes[THIRD_SOURCE_BYTE] == ZERO_REGISTER;
    switch (bytes[0] | (bytes[1] & 15) << 8) {
    case CODE_MOV:
        return bytes[SECOND_SOURCE_BYTE];
    case CODE_IADD3:
        return remaining_term(bytes);
    case CODE_IMAD:
        return bytes[FIRST_SOURCE_BYTE] == ZERO_REGISTER ? bytes[THIRD_SOURCE_BYTE] : NONE;
    case CODE_IADD_LITERAL:
    case CODE_VIADD_LITERAL:
        return bytes[FIRST_SOURCE_BYTE];
    case CODE_IADD3_LITERAL:
        return has_two_terms ? bytes[FIRST_SOURCE_BYTE] : NONE;
    case CODE_IADD3_CONSTANT:
    case CODE_IADD3_UNIFORM:
        return has_two_terms && changes_space(bytes, window) ? bytes[FIRST_SOURCE_BYTE] : NONE;
    case CODE_IADD_UNIFORM:
    case CODE_VIADD_UNIFORM:
        return changes_space(bytes, window) ? bytes[FIRST_SOURCE_BYTE] : NONE;
    default:
        return NONE;
    }
}

static bool writes_no_register(const Operation *operation)
{
    Text name = operation->mnemonic;
    return operation->effect == EFFECT_STORE || ends_block(operation) || text_contains(name, "SETP") ||
           text_starts_with(name, "BS") || text_starts_with(name, "LDCU") ||
           (text_starts_with(name, "U") && !text_starts_with(name, "UNKNOWN"));
}

static bool may_write(const PointerTracer *tracer, InstructionId id, uint32_t reg)
{
    const Operation *operation = tracer->function->instructions.items[id].operation;
    uint32_t bits = operation->effect == EFFECT_LOAD
                        ? operation->vector * operation->repeat * type_bits(operation->types[0])
                        : 0;
    return operation->effect == EFFECT_CALL ||
           (reg - bytes_of(tracer, id)[RESULT_BYTE] < MAX(1, bits / 32) && !writes_no_register(operation));
}

/* The last instruction of the block, before `end`, that may write the register. If there is none, the block's
   predecessors are queued. */
static InstructionId search_block(PointerTracer *tracer, BlockId block, InstructionId end, uint32_t reg)
{
    const Function *function = tracer->function;
    for (InstructionId id = end; id-- > function->blocks.items[block].begin; tracer->steps_left--)
        if (may_write(tracer, id, reg))
            return id;
    VECTOR_EACH (from, lists_at(function->graph.predecessors, block)) {
        if (tracer->visits[*from] != tracer->search)
            VECTOR_PUSH(tracer->arena, tracer->queue, *from);
        tracer->visits[*from] = tracer->search;
        tracer->steps_left--;
    }
    return block == ENTRY_BLOCK ? PARAMETER : NONE;
}

/* The one instruction whose result `reader` can find in the register, or PARAMETER. NONE if there are
 * several.
 */
static InstructionId find_writer(PointerTracer *tracer, InstructionId reader, uint32_t reg)
{
    const Function *function = tracer->function;
    tracer->search++;
    tracer->queue.count = 0;
    InstructionId found = search_block(tracer, function->instructions.items[reader].block, reader, reg);
    while (tracer->queue.count) {
        BlockId block = VECTOR_POP(tracer->queue);
        InstructionId writer = search_block(tracer, block, function->blocks.items[block].end, reg);
        if (tracer->steps_left < 0 || (writer != NONE && found != NONE))
            return NONE;
        found = MIN(found, writer);
    }
    return found;
}

static bool has_fixed_base(PointerTracer *tracer, InstructionId access)
{
    InstructionId reader = access;
    uint32_t window = NONE;
    uint32_t reg = bytes_of(tracer, access)[FIRST_SOURCE_BYTE];
    for (unsigned copies = 0; copies <= MOST_COPIES && reg < ZERO_REGISTER && tracer->steps_left > 0;
         copies++) {
        if (reg == STACK_POINTER_REGISTER)
            return true;
        reader = find_writer(tracer, reader, reg);
        if (reader >= PARAMETER || tracer->function->instructions.items[reader].guard)
            return reader == PARAMETER;
        reg = copied_register(bytes_of(tracer, reader), &window);
    }
    return false;
}

void find_fixed_addresses(Arena *arena, Function *function, const MachineCode *code)
{
    PointerTracer tracer = {arena, function, code->bytes,
                            .steps_left =
                                LEAST_STEPS + (int64_t)STEPS_PER_INSTRUCTION * function->instructions.count};
    for (InstructionId id = 0; id < function->instructions.count; id++) {
        Instruction *access = &function->instructions.items[id];
        if (!access->has_computed_address || access->is_spill ||
            has_bit(bytes_of(&tracer, id), SASS_UNIFORM_OFFSET_BIT))
            continue;
        if (!tracer.visits)
            tracer.visits = ARENA_ZEROED(arena, uint32_t, function->blocks.count);
        access->has_computed_address = !has_fixed_base(&tracer, id);
    }
}
