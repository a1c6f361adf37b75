/* The grammar's shortcut. Nearly all of a compiler's output is labels, braces and ordinary instructions,
   which lie on one line and look like this:

       @!%p1 ld.global.v2.f32 {%f1, %f2}, [%rd3+-8];

   Between two statements the grammar calls this file, which lowers such statements as it reads them. %f1 is
   never interned: it is decoded as a family and a number. At anything else, valid or not, the shortcut stops
   at the start of the statement, and the grammar goes on. It accepts nothing that the grammar would refuse,
   and so reports no errors. The tests and the fuzzer check that the IR is the same without it.

   Each reader takes a position and returns the one after what it read, or NULL if the text is not ordinary.
 */
#include "ptx/actions/builder.h"

typedef struct {
    Lowering *lowering;
    const char *text; /* the whole input */
    Instruction *instruction;
    Operand *next; /* the room for its next operand */
} Reader;

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* The next eight bytes, with the first in the lowest bits. */
INLINE uint64_t load_word(const char *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return GUINT64_FROM_LE(word);
}

/* The index of the first byte whose top bit is set in `marks`. There must be one. */
INLINE unsigned first_marked(uint64_t marks)
{
    return (unsigned)__builtin_ctzll(marks) / 8;
}

/* These may follow a name. Anything else either continues it, or is not ordinary. */
INLINE bool ends_name(char byte)
{
    static const bool ends[UINT8_MAX + 1] = {
        [','] = true, [';'] = true, [']'] = true, ['}'] = true, ['+'] = true, [' '] = true, ['\t'] = true};
    return ends[(unsigned char)byte];
}

INLINE const char *skip_blanks(const char *at)
{
    while (*at == ' ' || *at == '\t')
        at++;
    return at;
}

/* Reads up to seven digits with no branch on their count, which no processor could predict. */
INLINE const char *read_short_number(const char *at, uint32_t *number)
{
    uint64_t digits = load_word(at) ^ EACH_BYTE('0');
    uint64_t others = ((digits + EACH_BYTE(0x80 - 10)) | digits) & EACH_BYTE(0x80);
    if (!others || others & 0x80)
        return NULL;
    unsigned count = first_marked(others);
    digits <<= 64 - 8 * count;
    digits = (digits * 10 + (digits >> 8)) & UINT64_C(0x00FF00FF00FF00FF);
    digits = (digits * 100 + (digits >> 16)) & UINT64_C(0x0000FFFF0000FFFF);
    *number = (uint32_t)(digits * 10000 + (digits >> 32));
    return at + count;
}

INLINE const char *read_hexadecimal(const char *at, uint64_t *value)
{
    for (*value = 0; g_ascii_isxdigit(*at); at++)
        *value = *value << 4 | (uint64_t)((*at & 15) + 9 * (*at >> 6));
    return at;
}

/* 0x1F, 0f3F800000 or 0d3FF0000000000000. */
static const char *read_prefixed_number(const char *at, Operand *operand)
{
    uint64_t bits;
    const char *end = read_hexadecimal(at + 2, &bits);
    ptrdiff_t digits = end - at - 2;
    operand->value = (int64_t)bits;
    if (at[1] == 'x') {
        operand->flags = operand->value < 0 ? OPERAND_UNSIGNED : 0;
        return digits ? end : NULL;
    }
    operand->kind = OPERAND_FLOAT;
    if (at[1] == 'f')
        set_single(operand, (uint32_t)bits);
    return digits == (at[1] == 'f' ? 8 : 16) ? end : NULL;
}

/* Whatever would make the token longer, such as a U or a decimal point, fails later as punctuation. */
INLINE const char *read_number(const char *at, Operand *operand)
{
    if (at[0] == '0' && (at[1] == 'f' || at[1] == 'd' || at[1] == 'x'))
        return read_prefixed_number(at, operand);
    bool is_negative = *at == '-';
    uint64_t size = 0;
    at = read_decimal(at + is_negative, &size);
    operand->value = (int64_t)(is_negative ? -size : size);
    operand->flags = (int64_t)size < 0 ? OPERAND_UNSIGNED : 0;
    return at;
}

INLINE const char *read_family_register(Scopes *scopes, const char *at, RegisterId *reg)
{
    if (at[0] != '%' || !g_ascii_islower(at[1]))
        return NULL;
    unsigned has_two_letters = g_ascii_islower(at[2]);
    uint32_t index = family_index(at[1], (char)(at[2] * has_two_letters));
    const Binding *family = &scopes->bindings.items[scopes->families[index]];
    uint32_t number;
    const char *end = read_short_number(at + 2 + has_two_letters, &number);
    if (!end || number >= family->size || !ends_name(*end))
        return NULL;
    RegisterId *member = &family->members[number];
    if (*member == NONE)
        *member = scopes_add_scalar(scopes, family, (Text){at, (size_t)(end - at)});
    *reg = *member;
    return end;
}

/* Any other name, or one with a selector, as in %tid.x. Looking it up again, if the grammar takes over,
   changes nothing. */
static const char *read_symbol(Lowering *lowering, Instruction *instruction, const char *at, Operand *operand,
                               unsigned role)
{
    Text text = lowering->module->ir.text;
    const char *end = text.data + name_end(text, (size_t)(at - text.data) + (*at == '%'));
    Text name = {at, (size_t)(end - at)};
    if (end[0] == '.' && end[1] >= 'x' && end[1] <= 'z') {
        operand->selector = SELECTOR_X + (end[1] - 'x');
        end += 2;
    }
    if (!name.length || g_ascii_isdigit(*at) || text_is(name, "%") || text_is(name, "_") ||
        text_is(name, "WARP_SZ") || !ends_name(*end))
        return NULL;
    operand->name = interner_add(lowering->scopes.names, lowering->arena, name);
    lower_name(lowering, instruction, operand, role);
    return end;
}

INLINE const char *read_name(Reader *reader, const char *at, unsigned role)
{
    Lowering *lowering = reader->lowering;
    uint32_t offset = (uint32_t)(at - reader->text);
    RegisterId reg;
    const char *end = read_family_register(&lowering->scopes, at, &reg);
    if (G_UNLIKELY(!end)) {
        *reader->next = (Operand){.offset = offset};
        return read_symbol(lowering, reader->instruction, at, reader->next++, role);
    }
    *reader->next = (Operand){OPERAND_REGISTER, .registers = 1, .offset = offset, .reg = reg};
    use_register(lowering, reader->next++, role);
    return end;
}

INLINE const char *read_scalar(Reader *reader, const char *at, unsigned role)
{
    if (!g_ascii_isdigit(*at) && *at != '-')
        return read_name(reader, at, role);
    *reader->next = (Operand){OPERAND_INTEGER, .offset = (uint32_t)(at - reader->text)};
    return read_number(at, reader->next++);
}

/* [name], [name+4] or [name+-4]. */
INLINE const char *read_address(Reader *reader, const char *at)
{
    *reader->next++ = (Operand){OPERAND_ADDRESS, .offset = (uint32_t)(at - reader->text), .nested = 1};
    Operand *base = reader->next;
    if (!(at = read_name(reader, skip_blanks(at + 1), ROLE_READ)))
        return NULL;
    at = skip_blanks(at);
    if (*at == '+') {
        at = skip_blanks(at + 1);
        bool is_negative = *at == '-';
        uint64_t size;
        if (!(at = read_decimal(at + is_negative, &size)))
            return NULL;
        base->value = (int64_t)(is_negative ? -size : size);
        base->flags |= OPERAND_DISPLACED;
        at = skip_blanks(at);
    }
    return *at == ']' ? at + 1 : NULL;
}

INLINE const char *read_vector(Reader *reader, const char *at, unsigned role)
{
    Operand *vector = reader->next++;
    *vector = (Operand){OPERAND_VECTOR, .offset = (uint32_t)(at - reader->text)};
    do {
        if (reader->next == reader->lowering->room.end ||
            !(at = read_scalar(reader, skip_blanks(at + 1), role)))
            return NULL;
        at = skip_blanks(at);
    } while (*at == ',');
    vector->nested = (uint32_t)(reader->next - vector - 1);
    return *at == '}' ? at + 1 : NULL;
}

/* Stops at the ';'. */
INLINE const char *read_operands(Reader *reader, const char *at, Writes writes)
{
    unsigned role = ROLE_WRITE;
    for (uint32_t index = 0; reader->next + 2 <= reader->lowering->room.end; index++) {
        if (role != ROLE_READ)
            role = role_of(*at == '[' ? OPERAND_ADDRESS : OPERAND_NAME, writes, index);
        at = *at == '['   ? read_address(reader, at)
             : *at == '{' ? read_vector(reader, at, role)
                          : read_scalar(reader, at, role);
        if (!at || *at != ',')
            return at && *at == ';' ? at : NULL;
        at = skip_blanks(at + 1);
    }
    return NULL;
}

INLINE const char *read_guard(Reader *reader, const char *at)
{
    Operand *guard = reader->next;
    bool is_negated = at[1] == '!';
    if (!(at = read_name(reader, at + 1 + is_negated, ROLE_READ)) || guard->selector)
        return NULL;
    guard->flags = is_negated ? OPERAND_NEGATED : 0;
    reader->instruction->guard = guard;
    reader->instruction->operands.begin++;
    return skip_blanks(at);
}

/* The top bit of the first byte that is white space or a ';' is set, and none before it. */
INLINE uint64_t mark_word_ends(uint64_t word)
{
    uint64_t semicolons = word ^ EACH_BYTE(';');
    return (((word - EACH_BYTE(' ' + 1)) & ~word) | ((semicolons - EACH_BYTE(1)) & ~semicolons)) &
           EACH_BYTE(0x80);
}

/* Its length is that of the word, or the size of the key if the word is not shorter. */
INLINE MnemonicKey read_key(const char *at)
{
    MnemonicKey key = {0};
    uint64_t open = UINT64_MAX; /* until the word has ended */
#pragma GCC unroll 3
    for (unsigned part = 0; part < G_N_ELEMENTS(key.parts); part++) {
        uint64_t word = load_word(at + 8 * (size_t)part);
        uint64_t ends = mark_word_ends(word);
        key.parts[part] = word & open & (((ends & -ends) >> 7) - 1);
        key.length += open & (ends ? first_marked(ends) : 8);
        open &= -(uint64_t)!ends;
    }
    return key;
}

/* Only a spelling that the grammar has met before is ordinary, so its bytes need no checking. */
static Mnemonic *find_mnemonic(const MnemonicTable *table, const char *at)
{
    enum {
        LONGEST = 256 /* or each of many labels on one line would cost the rest of that line */
    };
    size_t length = 0;
    while (length < LONGEST && at[length] > ' ' && at[length] != ';')
        length++;
    uint32_t id = length < LONGEST ? interner_find(&table->spellings, (Text){at, length}) : NONE;
    return id != NONE && table->mnemonics.items[id]->is_ordinary ? table->mnemonics.items[id] : NULL;
}

INLINE const char *read_mnemonic(MnemonicTable *table, const char *at, Mnemonic **mnemonic)
{
    MnemonicKey key = read_key(at);
    uint64_t hash = (key.parts[0] + 3 * key.parts[1] + 5 * key.parts[2]) * UINT64_C(0x9E3779B97F4A7C15);
    MnemonicKey *recent = &table->recent[hash >> (64 - RECENT_MNEMONIC_BITS)];
    if (G_LIKELY(recent->mnemonic && !((recent->parts[0] ^ key.parts[0]) | (recent->parts[1] ^ key.parts[1]) |
                                       (recent->parts[2] ^ key.parts[2])))) {
        *mnemonic = recent->mnemonic;
        return skip_blanks(at + key.length);
    }
    if (!(*mnemonic = key.mnemonic = find_mnemonic(table, at)))
        return NULL;
    if (key.length < sizeof key.parts)
        *recent = key;
    return skip_blanks(at + key.mnemonic->operation.mnemonic.length);
}

INLINE const char *read_instruction(Lowering *lowering, MnemonicTable *table, const char *at, uint32_t line)
{
    const char *text = lowering->module->ir.text.data;
    Instruction *instruction = start_instruction(lowering, (Place){(uint32_t)(at - text), line});
    Reader reader = {lowering, text, instruction, instruction->operands.begin};
    Mnemonic *mnemonic;
    if ((*at == '@' && !(at = read_guard(&reader, at))) || !(at = read_mnemonic(table, at, &mnemonic)) ||
        (*at != ';' && !(at = read_operands(&reader, at, mnemonic->operation.writes)))) {
        lowering->function->inputs.count = instruction->first_input;
        lowering->function->values.count = instruction->first_value;
        return NULL;
    }
    instruction->operands.end = reader.next;
    instruction->end = (uint32_t)(at + 1 - text);
    finish_instruction(lowering, instruction, mnemonic);
    return at + 1;
}

/* Skips white space and // comments, but not past `end`. */
INLINE const char *skip_to_statement(const char *at, const char *end, uint32_t *line)
{
    /* Most statements are followed by exactly this. */
    if (at < end && at[0] == '\n' && (at[1] == '\t' || at[1] == ' ')) {
        at += 2;
        ++*line;
    }
    for (; at < end && (*at <= ' ' || *at == '/'); at++) {
        const char *newline = *at == '/' && at[1] == '/' ? memchr(at, '\n', (size_t)(end - at)) : NULL;
        at = newline ? newline : at;
        if (*at == '\n')
            ++*line;
        else if (*at != '\t' && *at != ' ' && *at != '\r')
            break;
    }
    return at;
}

uint32_t ordinary_end(Text text, Extent body)
{
    size_t end = MIN(body.end, text.length - MIN(text.length, sizeof(MnemonicKey)));
    const char *last = end > body.begin ? memrchr(text.data + body.begin, ';', end - body.begin) : NULL;
    return last ? (uint32_t)(last - text.data) : 0;
}

/* The labels of compilers, and braces that cannot be in error. */
static const char *read_label_or_brace(Builder *builder, const char *at, uint32_t line)
{
    Token first = {(uint32_t)(at - builder->tree->text.data), 1, line};
    if (*at == '$') {
        first.length = (uint32_t)name_end(builder->tree->text, first.offset) - first.offset;
        if (at[first.length] != ':' || at[first.length + 1] == ':')
            return NULL;
        build_label(builder, first, (Token){token_end(first), 1, line});
    } else if (*at == '{' && builder->scope_depth < DEEPEST_NESTING) {
        build_open(builder, first);
    } else if (*at == '}' && builder->scope_depth > 1) {
        build_close(builder, first);
    } else {
        return NULL;
    }
    lower_new_statements(builder->lowering);
    return builder->tree->text.data + VECTOR_LAST(builder->tree->statements).end;
}

Place lower_ordinary_statements(Builder *builder, Place from)
{
    Lowering *lowering = builder->lowering;
    const char *text = builder->tree->text.data;
    const char *end = text + lowering->ordinary_end;
    const char *at = text + from.offset;
    uint32_t line = from.line;
    while ((at = skip_to_statement(at, end, &line)) < end && lowering->room.begin < lowering->room.end) {
        const char *next = g_ascii_islower(*at) || *at == '@'
                               ? read_instruction(lowering, builder->mnemonics, at, line)
                               : read_label_or_brace(builder, at, line);
        if (!next)
            break;
        at = next;
    }
    return (Place){(uint32_t)(at - text), line};
}
