/* Hands units to the visitor. */
#include "input/walk.h"

#include <stdarg.h>

InputUnit *walk_new_unit(const char *source)
{
    InputUnit *unit = g_new0(InputUnit, 1);
    unit->source = arena_string(&unit->arena, source);
    return unit;
}

void walk_emit(Walk *walk, InputUnit *unit)
{
    walk->found +=
        input_unit_has_ptx(unit) || input_unit_has_cubin(unit) || diagnostics_have_error(&unit->diagnostics);
    uint64_t within = walk->depth ? walk->archive_position : MAX(unit->ptx.offset, unit->cubin.offset);
    unit->position = walk->file_start + MIN(within, walk->file_bytes);
    if (walk->stopped)
        input_unit_free(unit);
    else
        walk->stopped = !walk->visit(unit, walk->context);
}

bool walk_meets(Walk *walk, const char *source)
{
    if (walk->archive)
        return archive_has_member(walk->archive, source);
    for (const char *const *path = walk->options->paths; path && *path; path++)
        if (g_str_has_prefix(source, *path))
            return g_file_test(source, G_FILE_TEST_IS_REGULAR);
    return false;
}

void walk_report(Walk *walk, const char *source, Severity severity, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *message = g_strdup_vprintf(format, values);
    va_end(values);
    InputUnit *unit = walk_new_unit(source);
    diagnose(&unit->diagnostics, &unit->arena, severity, "%s", message);
    walk_emit(walk, unit);
}
