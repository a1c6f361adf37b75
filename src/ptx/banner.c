#include "ptx/outline.h"

static const char *const directives[] = {
    ".version", ".target", ".address_size", ".visible", ".extern", ".weak",   ".common",  ".entry",
    ".func",    ".global", ".const",        ".shared",  ".file",   ".pragma", ".section", NULL};

static const char *const preprocessor_words[] = {"define", "include", "if", "ifdef", "ifndef", "undef", NULL};

bool starts_dump_banner(Text line)
{
    size_t length = strlen("Fatbin ");
    return (text_starts_with(line, "Fatbin ") || text_starts_with(line, "member ")) && line.length > length &&
           line.data[length] && !g_ascii_isspace(line.data[length]) && line.data[length] != '\x1a';
}

bool starts_module_directive(Text text)
{
    return text_any(text, starts_with_word, directives);
}

size_t block_comment_end(Text text, size_t at, size_t *closes_end)
{
    if (at >= *closes_end || !text_starts_with(text_from(text, at), "/*"))
        return 0;
    size_t close = text_find_string(text, at + 2, "*/");
    *closes_end = close == text.length ? at : *closes_end;
    return close == text.length ? 0 : close + 2;
}

/* Steps over white space and closed comments. */
static size_t skip_blank(Text text, size_t at, size_t *closes_end)
{
    while (at < text.length) {
        Text rest = text_from(text, at);
        size_t comment_end = block_comment_end(text, at, closes_end);
        if (text_starts_with(rest, "//")) {
            at = text_find(text, at, '\n');
        } else if (comment_end) {
            at = comment_end;
        } else if (g_ascii_isspace(rest.data[0]) || !rest.data[0]) {
            at++;
        } else {
            break;
        }
    }
    return at;
}

static bool is_preprocessor_line(Text line)
{
    size_t at = 1;
    while (at < line.length && g_ascii_isspace(line.data[at]))
        at++;
    return line.data[0] == '#' && text_any(text_from(line, at), starts_with_word, preprocessor_words);
}

static bool names_function(Text line)
{
    for (size_t at = 0; (at = text_find(line, at, '.')) < line.length; at++) {
        Text rest = text_from(line, at);
        size_t end = text_starts_with(rest, ".entry")  ? strlen(".entry")
                     : text_starts_with(rest, ".func") ? strlen(".func")
                                                       : 0;
        if (end && end < rest.length && (g_ascii_isspace(rest.data[end]) || !rest.data[end]))
            return true;
    }
    return false;
}

/* A line that names a function with its parameters is never passed over, however it starts. */
static bool is_ptx_line(Text line, bool in_dump)
{
    if (names_function(line) && (text_contains(line, "(") || starts_module_directive(line)))
        return true;
    return in_dump ? starts_with_word(line, ".version")
                   : starts_module_directive(line) || is_preprocessor_line(line);
}

size_t banner_end(Text text, size_t end, size_t *closes_end)
{
    /* cuobjdump's listings of machine code have directives too, but no .version. */
    bool in_dump = false;
    for (size_t at; (at = skip_blank(text, end, closes_end)) < text.length; end = text_find(text, at, '\n')) {
        Text line = text_slice(text, at, text_find(text, at, '\n'));
        in_dump |= starts_dump_banner(line);
        if (is_ptx_line(line, in_dump))
            return end;
    }
    return text.length;
}
