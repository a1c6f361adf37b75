/* A fingerprint of what a body does. Compilers number labels and name parameters after the function's place
   in its file, so whatever the function declares is taken by its position, and only outside names by their
   text. */
#include "analyses/reports.h"

enum {
    MNEMONIC_SLOTS = 128
};

typedef struct {
    const Operation *operation;
    uint64_t number;
} HashedMnemonic;

typedef struct {
    const Function *function;
    Arena *arena;
    VECTOR(uint64_t) words;
    HashedMnemonic recent[MNEMONIC_SLOTS]; /* mnemonics share them by id */
} Hasher;

static void add(Hasher *hasher, uint64_t word)
{
    VECTOR_PUSH(hasher->arena, hasher->words, GUINT64_TO_LE(word));
}

static void add_text(Hasher *hasher, Text text)
{
    add(hasher, digest_number(digest_of(text)));
}

static void add_mnemonic(Hasher *hasher, const Operation *operation)
{
    HashedMnemonic *slot = &hasher->recent[operation->id % MNEMONIC_SLOTS];
    if (slot->operation != operation)
        *slot = (HashedMnemonic){operation, digest_number(digest_of(operation->mnemonic))};
    add(hasher, slot->number);
}

static uint64_t identity_of(const Function *function, const Operand *operand)
{
    switch (operand->kind) {
    case OPERAND_REGISTER:
        return operand->reg;
    case OPERAND_SPECIAL:
    case OPERAND_NAME:
    case OPERAND_FUNCTION:
        return digest_number(digest_of(operand_name(function, operand)));
    case OPERAND_VARIABLE:
    case OPERAND_LABEL:
        return operand->id;
    default:
        return operand->nested;
    }
}

static void add_operands(Hasher *hasher, const Operand *begin, const Operand *end)
{
    for (const Operand *operand = begin; operand < end; operand++) {
        add(hasher, identity_of(hasher->function, operand) << 24 | (uint64_t)operand->selector << 16 |
                        (uint64_t)operand->flags << 8 | operand->kind);
        add(hasher, (uint64_t)operand->value);
    }
}

/* Shared memory is the block's own, even where it is declared at module scope. */
static void add_variable(Hasher *hasher, const FunctionVariable *variable)
{
    const Variable *declaration = variable->declaration;
    add(hasher, (uint64_t)declaration->align << 32 | declaration->vector << 16 | declaration->type << 8 |
                    declaration->space);
    add(hasher, declaration->elements);
    if (variable->where == DECLARED_IN_MODULE && declaration->space != SPACE_SHARED)
        add_text(hasher, declaration->name);
}

static void add_bounds(Hasher *hasher, LaunchBounds bounds)
{
    uint32_t numbers[] = {bounds.required.x, bounds.required.y, bounds.required.z, bounds.maximum.x,
                          bounds.maximum.y,  bounds.maximum.z,  bounds.min_blocks, bounds.max_registers};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        add(hasher, numbers[i]);
}

void report_body_hash(Analysis *analysis)
{
    const Function *function = analysis->function;
    Hasher hasher = {.function = function, .arena = analysis->scratch};
    VECTOR_RESERVE(hasher.arena, hasher.words, 8 * (size_t)function->instructions.count);
    add_bounds(&hasher, function->bounds);
    VECTOR_EACH (variable, function->variables)
        add_variable(&hasher, variable);
    VECTOR_EACH (instruction, function->instructions) {
        add_mnemonic(&hasher, instruction->operation);
        add_operands(&hasher, instruction->guard ? instruction->guard : instruction->operands.begin,
                     instruction->operands.end);
    }
    VECTOR_EACH (label, function->labels) {
        add(&hasher, label->instruction);
        VECTOR_EACH (target, label->targets)
            add(&hasher, *target);
    }
    Text bytes = {(const char *)hasher.words.items, hasher.words.count * sizeof *hasher.words.items};
    analysis->result->body_hash = digest_number(digest_of(bytes));
}
