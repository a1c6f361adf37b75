#include "ptx/print/writer.h"

#include "parser.tab.h"

enum {
    INDENT_WIDTH = 4,
    DEEPEST_INDENT = 16, /* so that the output stays in proportion to the input */
    MNEMONIC_WIDTH = 24,
};

static Text spelling(const Writer *writer, Lexeme lexeme)
{
    return token_text(writer->text, lexeme.token);
}

static void advance(Writer *writer)
{
    Lexeme *next = &writer->next;
    writer->end_line = next->token.line;
    if (next->kind == TOKEN_COMMENT || next->kind == TOKEN_OPEN_COMMENT || next->kind == TOKEN_SOURCE_SECTION)
        writer->end_line += (uint32_t)text_count_newlines(spelling(writer, *next));
    next->kind = scanner_next(&next->token, writer->scanner.flex);
    if (!next->kind)
        next->token = (Token){NONE, 0, NONE};
}

Writer writer_new(const Printing *printing, Text text)
{
    return (Writer){.out = printing->out,
                    .is_compact = printing->is_compact,
                    .text = text,
                    .scanner.keep_comments = !printing->is_compact,
                    .line_start = printing->out->len};
}

void writer_scan(Writer *writer, Extent extent)
{
    scanner_start(&writer->scanner, writer->text, extent);
    writer->next = (Lexeme){.token.line = extent.line};
    advance(writer);
}

static bool is_blank(char byte)
{
    return g_ascii_isspace(byte) || byte == '\0';
}

static Text without_trailing_blanks(Text text)
{
    while (text.length && is_blank(text.data[text.length - 1]))
        text.length--;
    return text;
}

void append_lines(GString *out, Text text)
{
    size_t begin = out->len;
    text = without_trailing_blanks(text);
    while (text.length) {
        Text line = without_trailing_blanks(text_take_line(&text));
        g_string_append_len(out, line.data, (gssize)line.length);
        if (text.length)
            g_string_append_c(out, '\n');
    }
    for (char *nul = out->str + begin; (nul += strlen(nul)) < out->str + out->len;)
        *nul = ' ';
}

static void pad_to(Writer *writer, size_t column)
{
    while (writer_column(writer) < column)
        g_string_append_c(writer->out, ' ');
}

static size_t indentation(const Writer *writer)
{
    return writer->is_compact ? 0 : (size_t)MIN(writer->indent, DEEPEST_INDENT) * INDENT_WIDTH;
}

void end_line(Writer *writer)
{
    if (writer_column(writer))
        g_string_append_c(writer->out, '\n');
    writer->line_start = writer->out->len;
}

static void start_line(Writer *writer, bool between_statements)
{
    end_line(writer);
    bool follows_empty_line = writer->wants_empty_line || writer->next.token.line > writer->end_line + 1;
    if (between_statements && follows_empty_line && writer->has_written) {
        g_string_append_c(writer->out, '\n');
        writer->line_start++;
    }
    writer->wants_empty_line = false;
    pad_to(writer, indentation(writer));
}

static bool is_comment(int kind)
{
    return kind == TOKEN_COMMENT || kind == TOKEN_MARKER;
}

static bool continues_line(const Writer *writer)
{
    return writer->next.token.line == writer->end_line;
}

void write_comments(Writer *writer, bool between_statements)
{
    for (; is_comment(writer->next.kind); advance(writer)) {
        Text comment = spelling(writer, writer->next);
        if (writer->after_dropped && continues_line(writer))
            continue;
        if (continues_line(writer) && writer_column(writer) && writer->next.kind == TOKEN_COMMENT)
            g_string_append_c(writer->out, ' ');
        else
            start_line(writer, between_statements);
        append_lines(writer->out, comment);
        if (!text_starts_with(comment, "/*"))
            end_line(writer);
        writer->has_written = writer->after_comment = true;
        writer->after_dropped = false;
    }
}

static bool make_operator(char first, char second)
{
    if (second == '=')
        return strchr("<>=!", first);
    return (first == second && strchr("<>&|/@:", first)) || (first == '/' && second == '*');
}

/* True if the two tokens, with nothing between them, would be scanned as others. */
static bool would_merge(const Writer *writer)
{
    Text before = spelling(writer, writer->last);
    char last = before.data[before.length - 1];
    char first = spelling(writer, writer->next).data[0];
    bool is_word = is_name_byte(last) || last == '.' || writer->last.kind == TOKEN_DOTTED_NAME;
    bool is_directive = before.data[0] == '.' && writer->last.kind != TOKEN_FLOAT;
    if (is_name_byte(first))
        return is_word || last == '%';
    if (first == '.')
        return (is_word && !is_directive) || last == ']';
    if (first == ':' && is_word)
        return writer->last.kind != TOKEN_NAME;
    if (first == '[' && is_word)
        return text_contains(before, ".const");
    return make_operator(last, first);
}

static void write_gap(Writer *writer, Gap gap)
{
    if (!writer->is_compact && (gap >= GAP_BREAK || !writer_column(writer)))
        start_line(writer, gap == GAP_STATEMENT);
    else if (!writer_column(writer))
        return;
    else if (writer->after_comment || (!writer->is_compact && gap >= GAP_SPACE) ||
             (gap != GAP_JOINED && would_merge(writer)))
        g_string_append_c(writer->out, ' ');
    if (gap == GAP_OPERANDS && !writer->is_compact)
        pad_to(writer, indentation(writer) - INDENT_WIDTH + MNEMONIC_WIDTH);
}

void write_token(Writer *writer, Gap gap)
{
    write_gap(writer, gap);
    Text text = spelling(writer, writer->next);
    if (writer->next.kind == TOKEN_DWARF) {
        append_lines(writer->out, text);
        end_line(writer);
    } else {
        g_string_append_len(writer->out, text.data, (gssize)text.length);
    }
    writer->last = writer->next;
    writer->has_written = true;
    writer->after_comment = writer->after_dropped = false;
    advance(writer);
}

void drop_until(Writer *writer, uint32_t end)
{
    while (!writer->after_dropped && is_comment(writer->next.kind) && continues_line(writer)) {
        g_string_append(writer->out, writer_column(writer) ? " " : "");
        append_lines(writer->out, spelling(writer, writer->next));
        end_line(writer);
        advance(writer);
    }
    while (writer->next.token.offset < end)
        advance(writer);
    writer->after_dropped = true;
}

void copy_until(Writer *writer, uint32_t end)
{
    end_line(writer);
    append_lines(writer->out, text_slice(writer->text, MIN(writer->next.token.offset, end), end));
    end_line(writer);
}
