#include "ptx/outline.h"

static size_t find_source_end(Text text, size_t at)
{
    while ((at = text_find_string(text, at + 1, ".source_end")) < text.length)
        if (g_ascii_isspace(text.data[at - 1]) && starts_with_word(text_from(text, at), ".source_end"))
            break;
    return at;
}

size_t source_section_length(Text text)
{
    /* Looking no further than the next one keeps the time linear where none is closed. */
    text.length = text_find_string(text, 1, SOURCE_SECTION);
    size_t depth = 0;
    for (size_t at = 0; at < text.length; at++) {
        Text rest = text_from(text, at);
        if (starts_with_word(rest, ".source_begin"))
            at = find_source_end(text, at);
        else if (text_starts_with(rest, "//"))
            at = text_find(text, at, '\n');
        else if (rest.data[0] == '"')
            at = text_find(text, at + 1, '"');
        else if (rest.data[0] == '{')
            depth++;
        else if (rest.data[0] == '}' && depth-- == 1)
            return at + 1;
        else if (starts_function(rest))
            break;
    }
    return 0;
}
