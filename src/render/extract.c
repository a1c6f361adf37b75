#include "render/extract.h"

#include "input/ptx_text.h"
#include "input/triton.h"

enum {
    LONGEST_STEM = 160 /* leaves room for a number, a target and an extension in a file name of 255 bytes */
};

/* Gives "_ext.so.12" for "pkg.whl!pkg/_ext.so#12". The result cannot lead out of the folder. */
static GString *stem_of(const char *source)
{
    const char *name = source;
    for (const char *at = source; *at; at++)
        if (strchr("/\\!", *at))
            name = at + 1;
    name += strspn(name, ".-");
    size_t length = strlen(name);
    GString *stem = g_string_new(*name && *name != '#' ? "" : "module");
    g_string_append_len(stem, name, (gssize)MIN(length, LONGEST_STEM));
    if (g_str_has_suffix(stem->str, ".ptx") || g_str_has_suffix(stem->str, ".cubin"))
        g_string_truncate(stem, (size_t)(strrchr(stem->str, '.') - stem->str));
    g_strdelimit(stem->str, "#", '.');
    g_strcanon(stem->str, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-", '_');
    return stem;
}

/* A module's PTX and cubin share this path, so the folder reads back as the same modules. */
static char *path_without_extension(OutputFolder *folder, const char *source, const char *target)
{
    g_autoptr(GString) stem = stem_of(source);
    g_autofree char *suffix = g_strdup_printf(".%.16s", target);
    if (*target && !g_str_has_suffix(stem->str, suffix))
        g_string_append(stem, suffix);
    return folder_distinct_path(folder, stem->str);
}

static char *write_part(Extraction *extraction, const char *base, const char *extension, Text content)
{
    if (!content.data)
        return NULL;
    g_autofree char *path = g_strconcat(base, extension, NULL);
    char *failure = write_whole_file(path, content);
    if (!failure) {
        list_file(extraction->listing, path);
        extraction->written++;
    }
    return failure;
}

char *extract_unit(Extraction *extraction, InputUnit *unit)
{
    if (!input_unit_has_ptx(unit) && !input_unit_has_cubin(unit))
        return NULL;
    const char *target = unit->target;
    if (!target)
        target = input_unit_has_ptx(unit)
                     ? arena_text(&unit->arena, ptx_text_target(input_unit_load_ptx(unit)))
                     : "";
    /* The unit is named before it is filtered, so that a filter changes no file's name. */
    g_autofree char *base = path_without_extension(&extraction->folder, unit->source, target);
    if (!input_source_matches(extraction->source, unit->source) ||
        !input_target_matches(extraction->target, target))
        return NULL;
    char *failure = NULL;
    if (extraction->kind != EXTRACT_CUBIN)
        failure = write_part(extraction, base, ".ptx", input_unit_load_ptx(unit));
    if (!failure && extraction->kind != EXTRACT_PTX)
        failure = write_part(extraction, base, ".cubin", input_unit_load_cubin(unit));
    if (!failure && extraction->kind == EXTRACT_ALL)
        failure = write_part(extraction, base, ".json", triton_json(unit->triton, &unit->arena));
    return failure;
}
