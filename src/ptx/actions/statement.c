/* The parser's actions for instructions, labels and scopes. */
#include "ptx/actions/builder.h"

/* Adds the statement being read to the tree, and starts the next. */
Statement *build_text(Builder *builder, StatementKind kind)
{
    SyntaxTree *tree = builder->tree;
    VECTOR_PUSH(builder->arena, tree->statements, builder->statement);
    VECTOR_LAST(tree->statements).kind = kind;
    builder->first_operand = tree->operands.count;
    builder->first_variable = tree->variables.count;
    builder->open_header = NONE;
    return &VECTOR_LAST(tree->statements);
}

static Statement *build_with_operands(Builder *builder, StatementKind kind, Token last)
{
    uint32_t first = builder->first_operand;
    Statement *statement = build_text(builder, kind);
    statement->first = first;
    statement->count = builder->tree->operands.count - first;
    statement->end = token_end(last);
    return statement;
}

void build_statement(Builder *builder, StatementKind kind, Token first, Token last)
{
    mark_start(builder, first);
    build_with_operands(builder, kind, last);
}

void build_label(Builder *builder, Token name, Token colon)
{
    if (builder->in_debug_strings)
        label_debug_string(builder, name);
    push_name(builder, name);
    build_statement(builder, STATEMENT_LABEL, name, colon);
}

void build_open(Builder *builder, Token brace)
{
    if (++builder->scope_depth == DEEPEST_NESTING + 1)
        report_error(builder, brace, "scopes nested too deeply (the limit is %d)", DEEPEST_NESTING);
    build_statement(builder, STATEMENT_OPEN, brace, brace);
}

void build_close(Builder *builder, Token brace)
{
    bool is_last = token_end(brace) == builder->extent.end;
    /* After an error, braces may have been skipped. */
    if (builder->scope_depth <= 1 && !is_last && !builder->error_count)
        report_error(builder, brace, "this '}' ends the function, but another that matches nothing follows");
    builder->scope_depth -= builder->scope_depth > 0;
    build_statement(builder, STATEMENT_CLOSE, brace, brace);
}

void push_guard(Builder *builder, Token at, Token name, bool negated)
{
    mark_start(builder, at);
    builder->statement.guarded = true;
    uint32_t guard = push_name(builder, name);
    operand_at(builder, guard)->flags = negated ? OPERAND_NEGATED : 0;
}

void begin_instruction(Builder *builder, Token mnemonic, bool is_guarded)
{
    if (!is_guarded)
        mark_start(builder, mnemonic);
    builder->mnemonic = text_of_token(builder, mnemonic);
}

static void join_to_mnemonic(Builder *builder, Text part)
{
    for (size_t at = 0; at < part.length; at++)
        VECTOR_PUSH(builder->arena, builder->joined_mnemonic, part.data[at]);
}

void extend_mnemonic(Builder *builder, Token modifier)
{
    if (builder->mnemonic.data != builder->joined_mnemonic.items) {
        builder->joined_mnemonic.count = 0;
        join_to_mnemonic(builder, builder->mnemonic);
    }
    join_to_mnemonic(builder, text_of_token(builder, modifier));
    builder->mnemonic = (Text){builder->joined_mnemonic.items, builder->joined_mnemonic.count};
}

/* After an error the IR is of no use, and braces may no longer match. */
static bool is_lowering(const Builder *builder)
{
    return builder->lowering && !builder->error_count;
}

void build_instruction(Builder *builder, Token semicolon)
{
    const Statement *statement = build_with_operands(builder, STATEMENT_INSTRUCTION, semicolon);
    if (!is_lowering(builder))
        return;
    Mnemonic *mnemonic = mnemonic_decode(builder->mnemonics, builder->mnemonic);
    mnemonic->is_ordinary |=
        mnemonic->operation.opcode != OP_UNKNOWN && builder->mnemonic.data != builder->joined_mnemonic.items;
    lower_instruction(builder->lowering, statement, mnemonic);
    builder->first_operand = builder->tree->operands.count = statement->first;
    builder->tree->statements.count--;
}

bool end_statement(Builder *builder, bool has_lookahead)
{
    if (!is_lowering(builder))
        return false;
    lower_new_statements(builder->lowering);
    /* A prototype may go on. The body ends at its last brace, or at the empty token that ends the text. */
    if (builder->open_header != NONE || !builder->scope_depth || !builder->token.length)
        return false;
    bool is_read = has_lookahead || builder->held_kind;
    Place from =
        is_read ? (Place){builder->token.offset, builder->token.line} : scanner_place(builder->scanner);
    Place to = lower_ordinary_statements(builder, from);
    if (to.offset == from.offset)
        return false;
    builder->held_kind = 0;
    scanner_skip_to(builder->scanner, to);
    return true;
}
