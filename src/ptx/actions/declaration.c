/* The parser's actions for variables and parameters. */
#include "base/byte_vector.h"
#include "ptx/actions/builder.h"

static void forget_variable(Builder *builder)
{
    builder->variable = (Variable){.vector = 1, .range = NONE, .elements = 1};
    builder->is_struct = false;
}

/* bison has looked at the statement's first token to get here. */
void begin_prefixes(Builder *builder)
{
    mark_start(builder, builder->token);
    forget_variable(builder);
    builder->is_external = false;
    builder->errors_before_header = builder->error_count;
}

void set_linkage(Builder *builder, Token linkage)
{
    builder->is_external = true;
    builder->variable.is_extern |= text_is(word_of_token(builder, linkage), "extern");
}

void set_alignment(Builder *builder, Token bytes)
{
    uint32_t alignment = read_count(builder, bytes);
    if (__builtin_popcount(alignment) != 1)
        report_warning(builder, bytes, "is not a power of two, as an alignment must be");
    /* After .ptr it is the alignment of what is pointed to. */
    if (!builder->variable.is_pointer)
        builder->variable.align = alignment;
}

void begin_variables(Builder *builder, Token space)
{
    builder->variable.space = space_find(word_of_token(builder, space));
}

void begin_parameter(Builder *builder, Token space, const Token *alignment)
{
    forget_variable(builder);
    begin_variables(builder, space);
    if (alignment)
        set_alignment(builder, *alignment);
}

void set_qualifier(Builder *builder, Token word)
{
    Text text = word_of_token(builder, word);
    Type type = type_find(text);
    if (type && builder->variable.type && !builder->variable.is_pointer)
        report_error(builder, word, "this declaration already has a type");
    else if (type && !builder->variable.type)
        builder->variable.type = type;
    else if (text_is(text, "v2") || text_is(text, "v4") || text_is(text, "v8"))
        builder->variable.vector = (uint32_t)(text.data[1] - '0');
    else if (!type)
        report_undocumented(builder, word);
}

void set_pointee(Builder *builder, Token space)
{
    if (!builder->variable.is_pointer)
        report_error(builder, space, "this declaration already has a state space");
    builder->variable.pointee = space_find(word_of_token(builder, space));
}

void add_variable(Builder *builder, Token name)
{
    Variable variable = builder->variable;
    variable.name = text_of_token(builder, name);
    variable.offset = name.offset;
    if (!variable.type && !builder->is_struct)
        report_error(builder, name, "'%.*s' is declared with no known type", TEXT_ARGS(variable.name));
    VECTOR_PUSH(builder->arena, builder->tree->variables, variable);
}

void set_range(Builder *builder, Token count)
{
    VECTOR_LAST(builder->tree->variables).range = read_count(builder, count);
}

void add_dimension(Builder *builder, uint32_t operand)
{
    Variable *variable = &VECTOR_LAST(builder->tree->variables);
    uint64_t size = 0;
    if (operand != NONE) {
        const Operand *given = &builder->tree->operands.items[operand];
        if (given->kind != OPERAND_INTEGER || given->value < 0)
            report_error(builder, builder->token, "an array's size must be a constant, and not negative");
        size = (uint64_t)given->value;
        drop_operands(builder, operand);
    }
    variable->is_array = true;
    if (__builtin_mul_overflow(variable->elements, size, &variable->elements))
        report_error(builder, builder->token, "this array is larger than any address space");
}

/* Tables run to millions of numbers, and nothing needs them, so only names are kept. */
void take_initializer(Builder *builder, uint32_t operand)
{
    SyntaxTree *tree = builder->tree;
    for (uint32_t at = operand; at < tree->operands.count; at++) {
        InitializerName use = {tree->variables.count - 1, tree->operands.items[at].name};
        if (tree->operands.items[at].kind == OPERAND_NAME)
            VECTOR_PUSH(builder->arena, tree->initializer_names, use);
    }
    drop_operands(builder, operand);
}

/* Marks the bytes that cannot follow the two before them in a list such as `0, 17,3`. A number with a leading
   zero is not decimal. */
static ByteMask find_unplain(const char *at)
{
    ByteVector bytes = bytes_at(at), previous = bytes_at(at - 1);
    ByteMask follows_zero = (previous == '0') & ~digits_among(bytes_at(at - 2));
    return ~((digits_among(bytes) & ~follows_zero) | ((bytes == ',') & digits_among(previous)) |
             ((bytes == ' ') & (previous == ',')));
}

bool skip_plain_numbers(Builder *builder)
{
    const char *text = builder->tree->text.data;
    const char *first = text + builder->token.offset, *end = first + 1;
    for (size_t plain = sizeof(ByteVector);
         plain == sizeof(ByteVector) && (size_t)(end - text) + plain <= builder->scanner->end; end += plain)
        plain = first_set_byte(find_unplain(end));
    const char *comma = memrchr(first, ',', (size_t)(end - first));
    if (comma != first)
        scanner_skip_to(builder->scanner, (Place){(uint32_t)(comma - text), builder->token.line});
    return comma != first;
}

/* Forgets those of the statement being read. */
void drop_variables(Builder *builder)
{
    SyntaxTree *tree = builder->tree;
    tree->variables.count = builder->first_variable;
    while (tree->initializer_names.count &&
           VECTOR_LAST(tree->initializer_names).variable >= tree->variables.count)
        tree->initializer_names.count--;
}

void build_declaration(Builder *builder, Token semicolon)
{
    /* Of .sreg: special registers are there whether or not they are declared. */
    if (builder->variable.space == SPACE_GENERIC)
        drop_variables(builder);
    builder->statement.first = builder->first_variable;
    builder->statement.count = builder->tree->variables.count - builder->first_variable;
    mark_end(builder, semicolon);
    build_text(builder, STATEMENT_DECLARATION);
}
