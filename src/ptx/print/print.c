/* Lays out each statement: where its lines start, and what goes between its tokens. */
#include "ptx/print/writer.h"

#include "parser.tab.h"

enum {
    WRAP_COLUMN = 96 /* for initialisers */
};

/* How far a statement's tokens have been written. */
typedef struct {
    StatementKind kind;
    uint32_t depth;      /* of brackets */
    uint32_t name;       /* the offset of a function's name */
    bool in_parameters;  /* which take a line each */
    bool after_mnemonic; /* its first token, that is */
    bool in_operands;
    bool after_unknown; /* a directive that only its line's end closes */
} Progress;

static bool is_among(int kind, const char *characters)
{
    return kind > 0 && kind < 128 && strchr(characters, kind);
}

static bool is_spaced_operator(int kind)
{
    return is_among(kind, "=%?:&^") || (kind >= TOKEN_SHIFT_LEFT && kind <= TOKEN_OR);
}

static Gap usual_gap(int last, int next)
{
    if (is_among(next, ",;)]}") || is_among(last, "([{@"))
        return GAP_NONE;
    if (last == ',' || is_spaced_operator(last) || is_spaced_operator(next))
        return GAP_SPACE;
    if (is_among(last, "+-*/|!~<>") || is_among(next, "+*/|<>["))
        return GAP_NONE;
    if (next == '(')
        return last == TOKEN_FUNC || last == TOKEN_CALL_PROTOTYPE ? GAP_SPACE : GAP_NONE;
    return next == '-' && last != TOKEN_WORD ? GAP_NONE : GAP_SPACE;
}

static bool is_name(int kind)
{
    return kind == TOKEN_NAME || kind == TOKEN_DOTTED_NAME;
}

static bool has_bank(const Writer *writer, Lexeme lexeme)
{
    return memchr(writer->text.data + lexeme.token.offset, '[', lexeme.token.length);
}

static Gap instruction_gap(const Writer *writer, Progress *progress)
{
    int last = writer->last.kind;
    int next = writer->next.kind;
    if ((next == TOKEN_WORD || next == TOKEN_SPACE || next == TOKEN_QUALIFIER) && last != '(')
        return has_bank(writer, writer->next) || has_bank(writer, writer->last) ? GAP_SPACE : GAP_JOINED;
    if (progress->in_operands || next == ';')
        return usual_gap(last, next);
    if (progress->after_mnemonic) {
        progress->in_operands = true;
        return GAP_OPERANDS;
    }
    progress->after_mnemonic = is_name(last);
    return usual_gap(last, next);
}

static bool starts_input_line(const Writer *writer)
{
    return writer->next.token.line != writer->last.token.line;
}

static Gap header_gap(Writer *writer, Progress *progress)
{
    int last = writer->last.kind;
    int next = writer->next.kind;
    if (progress->in_parameters && progress->depth == 1 && (last == '(' ? next != ')' : last == ','))
        return GAP_BREAK;
    if (progress->in_parameters && progress->depth == 1 && next == ')') {
        progress->in_parameters = false;
        writer->indent--;
        return last == '(' ? GAP_NONE : GAP_BREAK;
    }
    progress->in_parameters |= next == '(' && writer->last.token.offset == progress->name;
    if (progress->depth || writer->next.token.offset <= progress->name)
        return usual_gap(last, next);
    bool starts_unknown = next == TOKEN_WORD && (!progress->after_unknown || starts_input_line(writer));
    if (!starts_unknown && next != TOKEN_TUNING && next != TOKEN_LANGUAGE && next != TOKEN_PRAGMA)
        return usual_gap(last, next);
    if (progress->after_unknown)
        end_line(writer);
    progress->after_unknown = starts_unknown;
    writer->indent--;
    return GAP_BREAK;
}

/* Nothing is known of its syntax, so its lines stay as they are. */
static Gap directive_gap(Writer *writer, const Progress *progress)
{
    int next = writer->next.kind;
    if (!starts_input_line(writer) || (!progress->depth && next != '{'))
        return next == '{' ? GAP_SPACE : usual_gap(writer->last.kind, next);
    writer->indent += progress->depth - 1 - (next == '}' && progress->depth);
    return GAP_BREAK;
}

static Gap gap_within(Writer *writer, Progress *progress)
{
    switch (progress->kind) {
    case STATEMENT_INSTRUCTION:
        return instruction_gap(writer, progress);
    case STATEMENT_FUNCTION:
        return header_gap(writer, progress);
    case STATEMENT_DIRECTIVE:
        return directive_gap(writer, progress);
    case STATEMENT_LABEL:
        return GAP_NONE;
    case STATEMENT_DECLARATION:
        if (writer->last.kind == ',' && writer_column(writer) >= WRAP_COLUMN)
            return GAP_BREAK;
        /* fall through */
    default:
        return usual_gap(writer->last.kind, writer->next.kind);
    }
}

/* Writes the tokens before `end`, the first after `gap`. */
static void write_statement(Writer *writer, Progress progress, uint32_t end, Gap gap)
{
    uint32_t indent = writer->indent;
    progress.after_mnemonic = is_name(writer->next.kind);
    while (writer->next.token.offset < end) {
        progress.depth += is_among(writer->next.kind, "({");
        progress.depth -= is_among(writer->next.kind, ")}") && progress.depth;
        write_token(writer, gap);
        if (token_end(writer->last.token) >= end)
            break;
        writer->indent = indent + 1;
        write_comments(writer, false);
        gap = gap_within(writer, &progress);
    }
    writer->indent = indent;
    bool is_unknown = progress.after_unknown || progress.kind == STATEMENT_DIRECTIVE;
    if (writer->is_compact && !is_among(writer->last.kind, is_unknown ? ";" : ";:{})"))
        end_line(writer);
}

/* A list of targets or a prototype stands on the line of the label that names it. */
static bool is_named_by_label(const Statement *statement)
{
    return statement->kind == STATEMENT_BRANCH_TARGETS || statement->kind == STATEMENT_CALL_TARGETS ||
           statement->kind == STATEMENT_PROTOTYPE;
}

static uint32_t offset_of(const SyntaxTree *tree, Text name)
{
    return (uint32_t)(name.data - tree->text.data);
}

static void print_statement(Writer *writer, const SyntaxTree *tree, const Statement *statement)
{
    write_comments(writer, true);
    Progress progress = {.kind = statement->kind};
    uint32_t end = statement->end;
    if (statement->kind == STATEMENT_FUNCTION) {
        const FunctionHeader *function = &tree->functions.items[statement->first];
        progress.name = offset_of(tree, function->name);
        writer->wants_empty_line |= function->is_defined && !writer->after_comment;
        end = function->is_defined ? function->body.begin : end;
    }
    bool has_next = statement + 1 < tree->statements.items + tree->statements.count;
    bool is_outdented = statement->kind == STATEMENT_LABEL && !(has_next && is_named_by_label(statement + 1));
    bool shares_line = is_named_by_label(statement) && writer->last.kind == ':';
    writer->indent -= is_outdented || statement->kind == STATEMENT_CLOSE;
    write_statement(writer, progress, end, shares_line ? GAP_SPACE : GAP_STATEMENT);
    writer->indent +=
        is_outdented || statement->kind == STATEMENT_OPEN || statement->kind == STATEMENT_SECTION;
}

static void print_body(const Printing *printing, Writer *writer, Arena *scratch,
                       const FunctionHeader *function)
{
    SyntaxTree body = parse_body(printing->parser, scratch, writer->text, function);
    diagnostics_append(printing->diagnostics, printing->arena, &body.diagnostics);
    if (diagnostics_have_error(&body.diagnostics))
        copy_until(writer, function->body.end);
    else
        VECTOR_EACH (statement, body.statements)
            print_statement(writer, &body, statement);
    writer->wants_empty_line = true;
    arena_reset(scratch);
}

static void copy_lines(GString *out, Text text)
{
    while (text.length && (g_ascii_isspace(text.data[0]) || !text.data[0]))
        text = text_from(text, 1);
    append_lines(out, text);
    if (text.length)
        g_string_append_c(out, '\n');
}

static const FunctionHeader *function_with_body(const SyntaxTree *tree, const Statement *statement)
{
    bool has_body = statement->kind == STATEMENT_FUNCTION && tree->functions.items[statement->first].body.end;
    return has_body ? &tree->functions.items[statement->first] : NULL;
}

/* Scans from a place to the end of the first body at or after a statement, as the parser did. */
static void scan_through_body(Writer *writer, const ModuleSyntax *module, uint32_t statement, Place from)
{
    const FunctionHeader *next = NULL;
    for (; !next && statement < module->tree.statements.count; statement++)
        next = function_with_body(&module->tree, &module->tree.statements.items[statement]);
    writer_scan(writer, (Extent){from.offset, next ? next->body.end : module->extent.end, from.line});
}

static Place place_after(Text text, Extent extent)
{
    return (Place){extent.end,
                   extent.line + (uint32_t)text_count_newlines(text_slice(text, extent.begin, extent.end))};
}

void print_module(const Printing *printing, const ModuleSyntax *module, const bool *kept)
{
    const SyntaxTree *tree = &module->tree;
    if (diagnostics_have_error(&tree->diagnostics)) {
        copy_lines(printing->out, text_slice(tree->text, module->extent.begin, module->extent.end));
        return;
    }
    g_auto(Arena) scratch = {0};
    Writer writer = writer_new(printing, tree->text);
    scan_through_body(&writer, module, 0, (Place){module->extent.begin, module->extent.line});
    for (uint32_t at = 0; at < tree->statements.count; at++) {
        const Statement *statement = &tree->statements.items[at];
        const FunctionHeader *function = function_with_body(tree, statement);
        if (kept && !kept[at]) {
            drop_until(&writer, statement->end);
        } else {
            print_statement(&writer, tree, statement);
            if (function)
                print_body(printing, &writer, &scratch, function);
        }
        if (writer.is_compact && !writer.indent)
            end_line(&writer);
        if (function)
            scan_through_body(&writer, module, at + 1, place_after(tree->text, function->body));
    }
    write_comments(&writer, true);
    end_line(&writer);
    scanner_free(&writer.scanner);
}

static void separate(const Printing *printing, size_t start)
{
    const GString *out = printing->out;
    if (!printing->is_compact && out->len > start + 1 && out->str[out->len - 2] != '\n')
        g_string_append_c(printing->out, '\n');
}

static void print_banner(const Printing *printing, size_t start, Text banner)
{
    if (printing->is_compact || !banner.length)
        return;
    separate(printing, start);
    copy_lines(printing->out, banner);
}

void print_text(const Printing *printing, Text text, Modules modules)
{
    size_t start = printing->out->len;
    size_t end = 0;
    VECTOR_EACH (module, modules) {
        print_banner(printing, start, text_slice(text, end, module->extent.begin));
        separate(printing, start);
        print_module(printing, module, NULL);
        end = module->extent.end;
    }
    print_banner(printing, start, text_from(text, end));
}
