#include "base/text.h"

size_t text_line_start(Text text, size_t offset)
{
    const char *newline = memrchr(text.data, '\n', offset);
    return newline ? (size_t)(newline - text.data) + 1 : 0;
}

size_t text_count_newlines(Text text)
{
    /* Counting in bytes, a stride at a time, lets the compiler use whole vectors. */
    enum {
        STRIDE = 128
    };
    size_t count = 0;
    size_t at = 0;
    for (; at + STRIDE <= text.length; at += STRIDE) {
        uint8_t in_stride = 0;
        for (size_t i = 0; i < STRIDE; i++)
            in_stride += text.data[at + i] == '\n';
        count += in_stride;
    }
    for (; at < text.length; at++)
        count += text.data[at] == '\n';
    return count;
}

char *text_printable(Text text)
{
    g_autofree char *valid = g_utf8_make_valid(text.data, (gssize)text.length);
    GString *printable = g_string_sized_new(text.length);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (g_unichar_iscntrl(character))
            character = character == '\t' ? ' ' : 0xFFFD;
        g_string_append_unichar(printable, character);
    }
    return g_string_free(printable, FALSE);
}

char *text_unescaped_path(Text path)
{
    if (text_find(path, 0, '\\') == path.length)
        return NULL;
    g_autofree char *escaped = text_copy(path);
    for (const char *at = escaped; (at = strchr(at, '\\')); at += 2)
        if (at[1] != '\\' && !((at[1] == '2' || at[1] == '3') && strspn(at + 2, "01234567") >= 2))
            return NULL;
    g_autofree char *plain = g_strcompress(escaped);
    /* The backslash in C:\2024.cu is not an escape, because without it the path would have no separator. */
    return strpbrk(plain, "/\\") || g_utf8_validate(plain, -1, NULL) ? g_steal_pointer(&plain) : NULL;
}
