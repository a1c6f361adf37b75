#include "input/ptx_text.h"

#include <errno.h>

/* A search looks no further than this for the first directive. A file that the user named has no such
   limit. */
#define LONGEST_BANNER ((size_t)1 << 20)

#define NAME_START G_CSET_a_2_z G_CSET_A_2_Z "_$%"

/* The characters that may follow each directive. They tell it from C's `.version = 1`, Rust's `.entry(key)`
   and an assembler's `.global main`. */
static const struct {
    const char *name;
    const char *followers;
} directives[] = {
    {".version", G_CSET_DIGITS},
    {".target", "scmtd"},
    {".address_size", G_CSET_DIGITS},
    {".visible", "."},
    {".extern", "."},
    {".weak", "."},
    {".common", "."},
    {".global", "."},
    {".const", ".["},
    {".shared", "."},
    {".tex", "."},
    {".entry", NAME_START},
    {".func", NAME_START ".("},
};

static bool is_line_end(char byte)
{
    return byte == '\n' || byte == '\r';
}

static size_t skip_spaces(Text text, size_t at)
{
    while (at < text.length && g_ascii_isspace(text.data[at]))
        at++;
    return at;
}

static size_t skip_line(Text text, size_t at)
{
    while (at < text.length && !is_line_end(text.data[at]))
        at++;
    return at;
}

static size_t skip_blanks_and_comments(Text text, size_t at)
{
    while (at < text.length) {
        Text rest = text_from(text, at);
        if (g_ascii_isspace(rest.data[0]) || rest.data[0] == '\0') {
            at++;
        } else if (text_starts_with(rest, "//")) {
            at = skip_line(text, at);
        } else if (text_starts_with(rest, "/*")) {
            size_t close = text_find_string(text, at + 2, "*/");
            at = MIN(close + 2, text.length);
        } else {
            break;
        }
    }
    return at;
}

static bool is_directive_at(Text text, size_t at)
{
    for (size_t i = 0; i < G_N_ELEMENTS(directives); i++) {
        if (!text_starts_with(text_from(text, at), directives[i].name))
            continue;
        size_t end = at + strlen(directives[i].name);
        size_t next = skip_blanks_and_comments(text, end);
        if (next == text.length || !strchr(directives[i].followers, text.data[next]))
            return false;
        if (text.data[next] == '(') {
            size_t inside = skip_blanks_and_comments(text, next + 1);
            return inside < text.length && text.data[inside] == '.';
        }
        return next > end || !g_ascii_isalnum(text.data[next]);
    }
    return false;
}

bool ptx_text_has_directive(Text text)
{
    for (size_t at = 0; (at = skip_blanks_and_comments(text, at)) < text.length; at = skip_line(text, at))
        if (is_directive_at(text, at))
            return true;
    return false;
}

Text preprocessor_directive(Text line)
{
    size_t hash = skip_spaces(line, 0);
    return text_starts_with(text_from(line, hash), "#") ? text_from(line, skip_spaces(line, hash + 1))
                                                        : (Text){0};
}

bool is_line_marker(Text line)
{
    Text directive = preprocessor_directive(line);
    return directive.length && (g_ascii_isdigit(directive.data[0]) || text_starts_with(directive, "line"));
}

/* Other languages must open a string, a fence or a here-document before they can embed PTX. */
static bool may_be_banner(Text line)
{
    static const char *const openers[] = {"\"", "`", "'''", "~~~", "<<", "<pre", "<code", "{", NULL};
    if (text_starts_with(line, "#include") || text_starts_with(line, "#line") ||
        (line.length > 2 && text_starts_with(line, "# ") && g_ascii_isdigit(line.data[2])))
        return true;
    return !text_any(line, text_contains, openers) && !memchr(line.data, '\0', line.length);
}

bool ptx_text_opens_as_ptx(Text text)
{
    text.length = MIN(text.length, LONGEST_BANNER);
    size_t at = skip_blanks_and_comments(text, 0);
    if (is_directive_at(text, at))
        return true;
    while (at < text.length) {
        size_t end = skip_line(text, at);
        if (!may_be_banner(text_slice(text, at, end)))
            return false;
        at = skip_blanks_and_comments(text, end);
        /* An indented directive is more likely a quotation in Markdown. */
        if (is_directive_at(text, at))
            return is_line_end(text.data[at - 1]) && text_starts_with(text_from(text, at), ".version");
    }
    return false;
}

Text ptx_text_target(Text text)
{
    for (size_t at = 0; (at = skip_blanks_and_comments(text, at)) < text.length; at = skip_line(text, at)) {
        if (!text_starts_with(text_from(text, at), ".target"))
            continue;
        size_t begin = skip_blanks_and_comments(text, at + strlen(".target"));
        size_t end = begin;
        while (end < text.length && (g_ascii_isalnum(text.data[end]) || text.data[end] == '_'))
            end++;
        return text_slice(text, begin, end);
    }
    return text_of("");
}

bool ptx_text_is_utf16(Text text)
{
    return text_starts_with(text, "\xFF\xFE") || text_starts_with(text, "\xFE\xFF");
}

Blob ptx_text_decode(const Blob *blob)
{
    Text text = blob->bytes;
    if (!ptx_text_is_utf16(text))
        return blob_part(blob, text_without_mark(text));
    size_t length;
    char *converted = g_convert(text.data, (gssize)text.length, "UTF-8", "UTF-16", NULL, &length, NULL);
    return converted ? blob_take(g_bytes_new_take(converted, length)) : (Blob){0};
}

static bool is_lone_return(Text text, size_t at)
{
    return at + 1 == text.length || text.data[at + 1] != '\n';
}

Blob ptx_text_fix_line_ends(const Blob *blob)
{
    Text text = blob->bytes;
    size_t lone = 0;
    for (size_t at = 0; (at = text_find(text, at, '\r')) < text.length; at++)
        lone += is_lone_return(text, at);
    /* A stray CR in a comment must not end the comment, nor move the lines below it. */
    if (lone == 0 || lone < text_count_newlines(text))
        return blob_part(blob, text);
    char *copy = g_memdup2(text.data, text.length);
    for (size_t at = 0; (at = text_find(text, at, '\r')) < text.length; at++)
        if (is_lone_return(text, at))
            copy[at] = '\n';
    return blob_take(g_bytes_new_take(copy, text.length));
}

Blob text_file_open(const char *path)
{
    g_auto(Blob) file = blob_open(path);
    g_auto(Blob) text = file.owner ? ptx_text_decode(&file) : (Blob){0};
    if (file.owner && !text.owner)
        errno = EILSEQ;
    return text.owner ? ptx_text_fix_line_ends(&text) : (Blob){0};
}
