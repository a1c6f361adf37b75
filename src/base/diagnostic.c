#include "base/diagnostic.h"

enum {
    EXCERPT_REACH = 100,    /* how much of a long line is shown on each side of the place */
    LAST_COLUMN = 64 << 10, /* so that many diagnostics on one line do not each search all of it */
};

const char *severity_name(Severity severity)
{
    static const char *const names[] = {"note", "warning", "error"};
    return names[severity];
}

static void locate(Diagnostic *diagnostic, Arena *arena, Text text, Place place)
{
    size_t floor = place.offset - MIN(place.offset, LAST_COLUMN);
    size_t start = floor + text_line_start(text_slice(text, floor, text.length), place.offset - floor);
    size_t begin = place.offset - MIN(place.offset - start, EXCERPT_REACH);
    Text reach = text_slice(text, 0, MIN(text.length, place.offset + EXCERPT_REACH));
    size_t end = MIN(text_find(reach, place.offset, '\n'), text_find(reach, place.offset, '\r'));
    g_autofree char *before = text_printable(text_slice(text, begin, place.offset));
    g_autofree char *after = text_printable(text_slice(text, place.offset, end));
    diagnostic->line = place.line;
    diagnostic->column = floor && start == floor ? 0 : (uint32_t)(place.offset - start) + 1;
    diagnostic->excerpt = arena_format(arena, "%s%s", before, after);
    diagnostic->caret = (uint32_t)g_utf8_strlen(before, -1);
}

void diagnose(Diagnostics *list, Arena *arena, Severity severity, const char *format, ...)
{
    g_autofree char *message = NULL;
    FORMAT_ARGUMENTS(message, format);
    VECTOR_PUSH(arena, *list, (Diagnostic){.severity = severity, .message = arena_string(arena, message)});
}

void diagnose_at(Diagnostics *list, Arena *arena, Severity severity, Text text, Place place,
                 const char *format, ...)
{
    g_autofree char *message = NULL;
    FORMAT_ARGUMENTS(message, format);
    diagnose(list, arena, severity, "%s", message);
    locate(&VECTOR_LAST(*list), arena, text, place);
}

void diagnostics_append(Diagnostics *list, Arena *arena, const Diagnostics *more)
{
    VECTOR_EACH (diagnostic, *more) {
        Diagnostic copy = *diagnostic;
        copy.message = arena_string(arena, copy.message);
        copy.excerpt = arena_string(arena, copy.excerpt);
        VECTOR_PUSH(arena, *list, copy);
    }
}

bool diagnostics_have_error(const Diagnostics *list)
{
    VECTOR_EACH (diagnostic, *list)
        if (diagnostic->severity == SEVERITY_ERROR)
            return true;
    return false;
}
