/* Hashes what a body does. One walk encodes the body as bytes, leaving out comments, line information, and
   the names of registers, labels and variables, which it gives by position. Baselines and databases both hash
   that encoding.

   Baselines of every release hold such hashes, so the encoding can never change. It therefore holds only
   spellings and counts, and no value of an enum that may grow. */
#include "base/hash.h"
#include "analyses/reports.h"
#include "analyses/summary/summary.h"
#include "results/identity.h"

enum {
    LONGEST_OPERAND = 64, /* the most bytes that an operand takes, apart from a name */
    USUAL_INSTRUCTION = 40,
};

typedef struct {
    const Function *function;
    Arena *arena;
    VECTOR(char) bytes;
    Digest exact_names; /* of the callees and globals, which the encoding shortens or leaves out */
} Encoder;

/* Each put_ function writes at `at`, where room has been made, and returns the end of what it wrote. */
static char *put_number(char *at, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *at++ = (char)(number | 0x80);
    *at++ = (char)number;
    return at;
}

static char *put_label(char *at, const Label *label)
{
    return put_number(put_number(at, label->instruction), label->targets.count);
}

/* The size of a global is left out. It changes no code, and that of __FILE__, which assert() names, depends
   on the directory. */
static char *put_variable(char *at, const Function *function, uint32_t id)
{
    const Variable *variable = function->variables.items[id].declaration;
    bool is_global = variable->space == SPACE_GLOBAL || variable->space == SPACE_CONST;
    return put_number(put_number(put_number(at, id), is_global ? 0 : variable_size(variable)),
                      variable->align);
}

static char *put_operand(char *at, const Function *function, const Operand *operand)
{
    *at++ = (char)(operand->selector << 1 | !!(operand->flags & OPERAND_NEGATED));
    at = put_number(put_number(at, operand->nested), (uint64_t)operand->value);
    switch (operand->kind) {
    case OPERAND_REGISTER:
        *at = 'r';
        return put_number(at + 1, operand->reg);
    case OPERAND_VARIABLE:
        *at = 'v';
        return put_variable(at + 1, function, operand->id);
    case OPERAND_LABEL:
        *at = 'l';
        return put_label(at + 1, &function->labels.items[operand->id]);
    default:
        return at;
    }
}

static char *make_room(Encoder *encoder, size_t size)
{
    VECTOR_RESERVE(encoder->arena, encoder->bytes, encoder->bytes.count + size);
    return encoder->bytes.items + encoder->bytes.count;
}

static void advance_to(Encoder *encoder, const char *end)
{
    encoder->bytes.count = (uint32_t)(end - encoder->bytes.items);
}

static void encode_text(Encoder *encoder, Text text)
{
    advance_to(encoder, mempcpy(make_room(encoder, text.length), text.data, text.length));
}

/* A callee's name loses the parts that depend on the build, and the numbers of its lambdas. */
static void encode_name(Encoder *encoder, const Operand *operand)
{
    Text name = operand_name(encoder->function, operand);
    if (operand->kind != OPERAND_SPECIAL) {
        digest_add(&encoder->exact_names, name);
        const char *stable = name_stable(encoder->arena, arena_text(encoder->arena, name));
        const char *family = name_lambda_family(encoder->arena, stable, NULL);
        name = text_of(family ? family : stable);
    }
    encode_text(encoder, name);
}

static void encode_instruction(Encoder *encoder, const Instruction *instruction)
{
    const Function *function = encoder->function;
    Text mnemonic = instruction->operation->mnemonic;
    const Operand *operand = operands_with_guard(instruction).begin;
    const Operand *end = instruction->operands.end;
    char *at = make_room(encoder, mnemonic.length + (size_t)(end - operand + 1) * LONGEST_OPERAND);
    *at = ';';
    at = mempcpy(at + 1, mnemonic.data, mnemonic.length);
    if (instruction->guard)
        *at++ = '@';
    for (; operand < end; operand++) {

        at = put_operand(at, function, operand);
        if (operand->kind == OPERAND_SPECIAL || operand->kind == OPERAND_FUNCTION ||
            operand->kind == OPERAND_NAME) {
            advance_to(encoder, at);
            encode_name(encoder, operand);
            at = make_room(encoder, (size_t)(end - operand) * LONGEST_OPERAND);
        }
    }
    advance_to(encoder, at);
}

static Encoder encode_body(Analysis *analysis)
{
    const Function *function = analysis->function;
    const LaunchBounds *bounds = &analysis->function->bounds;
    Encoder encoder = {function, .arena = analysis->scratch};
    char *at =
        make_room(&encoder, LONGEST_OPERAND + (size_t)function->instructions.count * USUAL_INSTRUCTION);
    at = put_number(put_number(at, block_threads(bounds->required)), block_threads(bounds->maximum));
    advance_to(&encoder, put_number(put_number(at, bounds->min_blocks), bounds->max_registers));
    /* A .pragma "nounroll" changes the code that ptxas makes. */
    VECTOR_EACH (pragma, function->pragmas)
        encode_text(&encoder, *pragma);
    VECTOR_EACH (instruction, function->instructions)
        encode_instruction(&encoder, instruction);
    VECTOR_EACH (label, function->labels)
        VECTOR_EACH (target, label->targets)
            advance_to(&encoder,
                       put_label(make_room(&encoder, LONGEST_OPERAND), &function->labels.items[*target]));
    return encoder;
}

static Text encoded(const Encoder *encoder)
{
    return (Text){encoder->bytes.items, encoder->bytes.count};
}

uint32_t baseline_body_hash(Analysis *analysis)
{
    Encoder encoder = encode_body(analysis);
    return MAX(1, hash_fold(hash_text(HASH_START, encoded(&encoder))));
}

/* Shared memory belongs to the block even if it is declared at module scope, so its name does not matter. */
static void encode_declaration(Encoder *encoder, const FunctionVariable *variable)
{
    const Variable *declaration = variable->declaration;
    char *at =
        put_number(put_number(make_room(encoder, LONGEST_OPERAND), declaration->space), declaration->type);
    advance_to(encoder, put_number(put_number(at, declaration->vector), declaration->elements));
    if (variable->where == DECLARED_IN_MODULE && declaration->space != SPACE_SHARED)
        digest_add(&encoder->exact_names, declaration->name);
}

/* A baseline asks whether one function changed between builds. A database asks whether one function could
   replace another, so its hash also covers the declarations, the exact names of globals and callees, and the
   block's exact shape. */
void report_body_hash(Analysis *analysis)
{
    Encoder encoder = encode_body(analysis);
    const LaunchBounds *bounds = &analysis->function->bounds;
    VECTOR_EACH (variable, analysis->function->variables)
        encode_declaration(&encoder, variable);
    VECTOR_EACH (label, analysis->function->labels)
        advance_to(&encoder, put_label(make_room(&encoder, LONGEST_OPERAND), label));
    char *at =
        put_number(put_number(make_room(&encoder, LONGEST_OPERAND), bounds->required.x), bounds->required.y);
    advance_to(&encoder, put_number(put_number(at, bounds->maximum.x), bounds->maximum.y));
    encode_text(&encoder, digest_text(&encoder.exact_names));
    analysis->result->body_hash = digest_number(digest_of(encoded(&encoder)));
}
