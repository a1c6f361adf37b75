/* The table is asked once for each distinct setting of an instruction's code and fields. The layout of the
   guard, the targets and the schedule is as Mesa's NAK compiler describes it. */
#include "sass/decode.h"

#include "sass/mnemonic.h"
#include "sass/table.h"

enum {
    GUARD_BIT = 12,
    BASE_REGISTER_BIT = 24,
    UNIFORM_CONDITION_BIT = 24,
    CONDITION_BIT = 87,
    STALL_BIT = 105,
    SCOREBOARD_BIT = 110,
    AWAITED_BIT = 116,
    PENDING_BIT = 38,
    COUNTED_SCOREBOARD_BIT = 44,
    NEGATED = 8, /* follows the three bits of a predicate */
    /* Codes whose operands their names do not tell. */
    CODE_GENERIC_SWAP = 0x38b,
    CODE_SHARED_SWAP = 0x38d,
    CODE_GLOBAL_SWAP = 0x3a9,
    CODE_SHARED_SWAP_TO_PREDICATE = 0x58d,
    CODE_UNIFORM_BRANCH = 0x547,
    CODE_COUNTED_WAIT = 0x91a,
    CODE_RELATIVE_CALL = 0x944,
};

/* One setting of an encoding's fields. */
typedef struct Form Form;
struct Form {
    uint64_t mask, fields;
    SassInstruction common; /* what all its instructions share */
    const Operation *idle;  /* its operation under @!PT, made when first needed */
    Form *next;             /* with the same code */
};

struct SassFamily {
    SassDecoder *decoder;
    SassFamily *next;
    SassFamilyBit bit;
    bool has_split_targets;
    const Operation *far_jump; /* made when first needed */
    Form *forms[SASS_CODE_COUNT];
};

SassFamily *sass_family(SassDecoder *decoder, uint32_t sm_number)
{
    SassFamilyBit bit = sass_family_bit(sm_number);
    SassFamily *family = decoder->families;
    while (family && family->bit != bit)
        family = family->next;
    if (family || !bit)
        return family;
    family = ARENA_ZEROED(&decoder->arena, SassFamily, 1);
    family->decoder = decoder;
    family->next = decoder->families;
    family->bit = bit;
    family->has_split_targets = sm_number >= 90;
    return decoder->families = family;
}

static const Operation *keep_operation(SassDecoder *decoder, Operation operation)
{
    operation.id = decoder->operation_count++;
    return arena_copy(&decoder->arena, &operation, sizeof operation);
}

static const Operation *operation_named(SassDecoder *decoder, Text mnemonic)
{
    uint32_t at = interner_find(&decoder->mnemonics, mnemonic);
    if (at != NONE)
        return decoder->operations.items[at];
    mnemonic.data = arena_text(&decoder->arena, mnemonic);
    interner_add(&decoder->mnemonics, &decoder->arena, mnemonic);
    VECTOR_PUSH(&decoder->arena, decoder->operations, keep_operation(decoder, sass_operation(mnemonic)));
    return VECTOR_LAST(decoder->operations);
}

static bool compares_and_swaps(uint32_t code)
{
    return code == CODE_GENERIC_SWAP || code == CODE_SHARED_SWAP || code == CODE_GLOBAL_SWAP ||
           code == CODE_SHARED_SWAP_TO_PREDICATE;
}

static Form *add_form(SassFamily *family, uint32_t code, uint64_t fields)
{
    const SassEncoding *encoding = sass_encoding(family->bit, code);
    g_autoptr(GString) text = g_string_new(NULL);
    bool is_known = encoding && sass_write_mnemonic(text, family->bit, encoding, fields);
    const Operation *operation =
        operation_named(family->decoder, text_of(is_known ? text->str : SASS_UNKNOWN_NAME));
    uint64_t mask = encoding ? sass_field_mask(encoding) : 0;
    Form form = {mask, fields & mask, .next = family->forms[code]};
    form.common = (SassInstruction){.operation = operation,
                                    .has_target = text_starts_with(operation->mnemonic, "BRA") ||
                                                  (is_known && code == CODE_RELATIVE_CALL),
                                    .is_conditional = text_is(operation->mnemonic, "BRA.DIV") ||
                                                      text_is(operation->mnemonic, "BRA.CONV"),
                                    .is_padding = text_is(operation->mnemonic, "NOP"),
                                    .is_unknown = !is_known,
                                    .is_swap = is_known && compares_and_swaps(code),
                                    .is_guard_uniform = encoding && sass_has_uniform_guard(encoding)};
    return family->forms[code] = arena_copy(&family->decoder->arena, &form, sizeof form);
}

/* No code has more forms than its fields have values, which is a few thousand. */
static Form *form_of(SassFamily *family, uint32_t code, uint64_t fields)
{
    for (Form *form = family->forms[code]; form; form = form->next)
        if ((fields & form->mask) == form->fields)
            return form;
    return add_form(family, code, fields);
}

static const Operation *idle_operation(SassDecoder *decoder, Form *form)
{
    if (!form->idle) {
        Operation idle = opcode_table[OP_UNKNOWN];
        idle.mnemonic = form->common.operation->mnemonic;
        form->idle = keep_operation(decoder, idle);
    }
    return form->idle;
}

const Operation *sass_far_jump(SassFamily *family, const Operation *call)
{
    if (!family->far_jump) {
        Operation jump = *call;
        jump.opcode = OP_BRA;
        jump.effect = EFFECT_JUMP;
        family->far_jump = keep_operation(family->decoder, jump);
    }
    return family->far_jump;
}

static uint64_t bits_from(const char *bytes, unsigned first)
{
    uint64_t bits;
    memcpy(&bits, bytes + first / 8, sizeof bits);
    return GUINT64_FROM_LE(bits);
}

/* The field must lie within one byte or two, and before the last. */
static unsigned nibble_at(const char *bytes, unsigned first)
{
    const uint8_t *at = (const uint8_t *)bytes + first / 8;
    return (at[0] | at[1] << 8) >> first % 8 & 15;
}

/* From the next instruction. Bits 34 to 81 count words of 4 bytes, and from sm_90 bits 16 to 23 come below
   them. */
static int64_t displacement(const SassFamily *family, const char *bytes)
{
    int64_t words = (int64_t)(bits_from(bytes, 32) << 14) >> 16;
    return 4 * (family->has_split_targets ? words * 256 + (uint8_t)bytes[2] : words);
}

/* Beside its guard, a jump has a second predicate, and a uniform branch a third. */
static bool has_condition(const char *bytes, uint32_t code, Opcode opcode)
{
    return nibble_at(bytes, GUARD_BIT) != SASS_TRUE_PREDICATE ||
           (opcode != OP_TRAP && nibble_at(bytes, CONDITION_BIT) != SASS_TRUE_PREDICATE) ||
           (code == CODE_UNIFORM_BRANCH && nibble_at(bytes, UNIFORM_CONDITION_BIT) != SASS_TRUE_PREDICATE);
}

static Control control_of(const char *bytes, uint32_t code)
{
    uint64_t low = bits_from(bytes, 0), high = bits_from(bytes, 64);
    Control control = {high >> (STALL_BIT - 64) & 15, high >> (SCOREBOARD_BIT - 64) & 7,
                       .awaited = high >> (AWAITED_BIT - 64) & 63};
    if (code == CODE_COUNTED_WAIT) {
        control.awaited |= 1u << (low >> COUNTED_SCOREBOARD_BIT & 7) & 63;
        control.pending = MIN(low >> PENDING_BIT & 63, 7);
    }
    return control;
}

SassInstruction sass_decode(SassFamily *family, const char *bytes, uint32_t address)
{
    uint32_t code = bits_from(bytes, 0) % SASS_CODE_COUNT;
    Form *form = form_of(family, code, bits_from(bytes, SASS_FIELDS_FIRST_BIT));
    SassInstruction instruction = form->common;
    unsigned guard = nibble_at(bytes, GUARD_BIT);
    instruction.guard = guard % NEGATED;
    instruction.is_guard_negated = guard & NEGATED;
    instruction.control = control_of(bytes, code);
    if (guard == (NEGATED | SASS_TRUE_PREDICATE)) {
        instruction.operation = idle_operation(family->decoder, form);
        instruction.has_target = instruction.is_conditional = false;
    } else if (instruction.operation->effect >= EFFECT_CALL) {
        instruction.is_conditional |= has_condition(bytes, code, instruction.operation->opcode);
        if (instruction.has_target)
            instruction.target = (int64_t)address + SASS_INSTRUCTION_BYTES + displacement(family, bytes);
    } else if (instruction.operation->space == SPACE_LOCAL) {
        instruction.has_computed_address = bytes[BASE_REGISTER_BIT / 8] != STACK_POINTER_REGISTER ||
                                           nibble_at(bytes, SASS_UNIFORM_OFFSET_BIT) & 1;
    }
    return instruction;
}

void sass_decoder_free(SassDecoder *decoder)
{
    arena_free(&decoder->arena);
    *decoder = (SassDecoder){0};
}
