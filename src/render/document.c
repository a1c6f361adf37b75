#include "render/document.h"

#include "render/escape.h"

/* One line of roff. Unescaped, - ' ` ^ and ~ are typeset as glyphs that a shell does not take. */
static void write_roff(FILE *stream, const char *font, const char *text)
{
    static const char *const escapes[UCHAR_MAX + 1] = {
        ['-'] = "\\-",   ['\\'] = "\\e",  ['\''] = "\\(aq", ['"'] = "\\(dq",
        ['`'] = "\\(ga", ['^'] = "\\(ha", ['~'] = "\\(ti"};
    fputs(font ? font : *text == '.' ? "\\&" : "", stream);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (escapes[*at])
            fputs(escapes[*at], stream);
        else
            fputc(*at, stream);
    }
    fputs(font ? "\\fR\n" : "\n", stream);
}

static void write_markdown(FILE *stream, const char *text, const char *end)
{
    g_autofree char *escaped = markdown_escape(text);
    fprintf(stream, "%s%s", escaped, end);
}

/* Returns the stream. A man page needs no break under a heading, and text has none there. */
static FILE *begin_block(Document *document)
{
    if (document->has_content)
        fputs(document->format == DOCUMENT_MAN ? ".PP\n" : "\n", document->terminal.stream);
    document->has_content = true;
    return document->terminal.stream;
}

void document_heading(Document *document, unsigned level, const char *heading)
{
    if (document->format == DOCUMENT_MARKDOWN) {
        fprintf(begin_block(document), "%s %s\n", level == 1 ? "##" : "###", heading);
        return;
    }
    g_autofree char *capitals = g_ascii_strup(heading, -1);
    if (document->format == DOCUMENT_MAN)
        fprintf(document->terminal.stream, level == 1 ? ".SH %s\n" : ".SS %s\n",
                level == 1 ? capitals : heading);
    else
        fprintf(begin_block(document), "%s:\n", heading);
    document->has_content = false;
}

void document_paragraph(Document *document, const char *text)
{
    FILE *stream = begin_block(document);
    if (document->format == DOCUMENT_MAN)
        write_roff(stream, NULL, text);
    else if (document->format == DOCUMENT_MARKDOWN)
        write_markdown(stream, text, "\n");
    else
        terminal_wrap(&document->terminal, STYLE_PLAIN, 0, text);
}

void document_code(Document *document, const char *const *lines)
{
    FILE *stream = begin_block(document);
    fputs(document->format == DOCUMENT_MARKDOWN ? "```sh\n" : "", stream);
    for (const char *const *line = lines; *line; line++) {
        if (document->format == DOCUMENT_MAN) {
            /* Filled, unlike .EX, so that a long line does not run off the page. */
            fputs(line == lines ? "" : ".br\n", stream);
            write_roff(stream, "\\fB", *line);
        } else {
            fprintf(stream, document->format == DOCUMENT_TEXT ? "  %s\n" : "%s\n", *line);
        }
    }
    fputs(document->format == DOCUMENT_MARKDOWN ? "```\n" : "", stream);
}

void document_list(Document *document, const char *kind)
{
    if (document->format == DOCUMENT_MAN)
        document->has_content = true;
    else if (document->format == DOCUMENT_MARKDOWN)
        fprintf(begin_block(document), "| %s | Meaning |\n|---|---|\n", kind);
    else
        begin_block(document);
}

static void write_text_entry(const Terminal *terminal, int indent, const char *term, const char *meaning)
{
    int used = fprintf(terminal->stream, "  %s", term);
    if (used + 2 > indent)
        fprintf(terminal->stream, "\n%*s", indent, "");
    else
        fprintf(terminal->stream, "%*s", indent - used, "");
    terminal_wrap(terminal, STYLE_PLAIN, (size_t)indent, meaning);
}

void document_entry(Document *document, int indent, const char *term, const char *meaning)
{
    FILE *stream = document->terminal.stream;
    const char *unpadded = term + strspn(term, " ");
    if (document->format == DOCUMENT_MAN) {
        fputs(".TP\n", stream);
        write_roff(stream, "\\fB", unpadded);
        write_roff(stream, NULL, meaning);
    } else if (document->format == DOCUMENT_MARKDOWN) {
        g_autoptr(GString) code = g_string_new(unpadded);
        g_string_replace(code, "|", "\\|", 0);
        fprintf(stream, "| `%s` | ", code->str);
        write_markdown(stream, meaning, " |\n");
    } else {
        write_text_entry(&document->terminal, indent, term, meaning);
    }
}

void document_free(Document *document)
{
    arena_free(&document->arena);
}
