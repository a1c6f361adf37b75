/* ptxstat extract: writes out the PTX and cubins that the inputs hold. */
#include <errno.h>

#include "cli/messages.h"
#include "cli/output.h"
#include "input/files.h"
#include "input/input.h"
#include "input/ptx_text.h"
#include "input/triton.h"

/* Leaves room for a number, a target and an extension in a file system's 255 bytes. */
enum {
    LONGEST_STEM = 160
};

typedef enum {
    KIND_ALL,
    KIND_PTX,
    KIND_CUBIN,
} Kind;

typedef struct {
    const char *folder;
    unsigned kind;
} Settings;

typedef struct {
    Invocation *invocation;
    const Settings *settings;
    GHashTable *stems; /* in lower case, since some file systems ignore it -> how often it was wanted */
    size_t written;
    bool has_error;
} Extraction;

/* "pkg.whl!pkg/_ext.so#12" gives "_ext.so.12". Nothing of it can lead out of the folder. */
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

/* A module's PTX and cubin share a stem, so the folder reads back as the same modules. */
static char *distinct_stem(Extraction *extraction, const char *source, const char *target)
{
    GString *stem = stem_of(source);
    g_autofree char *suffix = g_strdup_printf(".%.16s", target);
    if (*target && !g_str_has_suffix(stem->str, suffix))
        g_string_append(stem, suffix);
    char *key = g_ascii_strdown(stem->str, -1);
    unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(extraction->stems, key)) + 1;
    g_hash_table_insert(extraction->stems, key, GUINT_TO_POINTER(count));
    /* No stem has a "+" of its own. */
    if (count > 1)
        g_string_append_printf(stem, "+%u", count);
    return g_string_free(stem, false);
}

static bool write_file(Extraction *extraction, const char *stem, const char *extension, Text bytes)
{
    if (!bytes.data)
        return true;
    g_autofree char *name = g_strconcat(stem, extension, NULL);
    g_autofree char *path = g_build_filename(extraction->settings->folder, name, NULL);
    g_autoptr(GError) error = NULL;
    GFileSetContentsFlags flags = G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING;
    if (output_may_replace(path) &&
        g_file_set_contents_full(path, bytes.data, (gssize)bytes.length, flags, 0666, &error)) {
        g_autofree char *shown = text_printable(text_of(path));
        puts(shown);
        extraction->written++;
        return true;
    }
    if (error)
        print_error("%s", error->message);
    extraction->has_error = true;
    return false;
}

static bool write_unit(Extraction *extraction, InputUnit *unit)
{
    const char *target = unit->target;
    if (!target)
        target = input_unit_has_ptx(unit)
                     ? arena_text(&unit->arena, ptx_text_target(input_unit_load_ptx(unit)))
                     : "";
    /* Named before it is filtered, so that a filter changes no file's name. */
    g_autofree char *stem = distinct_stem(extraction, unit->source, target);
    const PipelineOptions *options = &extraction->invocation->pipeline;
    if (!input_source_matches(options->source, unit->source) ||
        !input_target_matches(options->target, target))
        return true;
    Kind kind = extraction->settings->kind;
    return (kind == KIND_CUBIN || write_file(extraction, stem, ".ptx", input_unit_load_ptx(unit))) &&
           (kind == KIND_PTX || write_file(extraction, stem, ".cubin", input_unit_load_cubin(unit))) &&
           (kind != KIND_ALL ||
            write_file(extraction, stem, ".json", triton_json(unit->triton, &unit->arena)));
}

static bool extract_unit(InputUnit *unit, void *context)
{
    Extraction *extraction = context;
    bool goes_on = !(input_unit_has_ptx(unit) || input_unit_has_cubin(unit)) || write_unit(extraction, unit);
    print_diagnostics(unit->source, &unit->diagnostics);
    extraction->has_error |= diagnostics_have_error(&unit->diagnostics);
    input_unit_free(unit);
    return goes_on;
}

static bool is_searched(const Invocation *invocation, const char *folder)
{
    g_autofree char *real = realpath(folder, NULL);
    for (unsigned i = 0; i < invocation->operand_count; i++) {
        g_autofree char *operand = realpath(invocation->operands[i], NULL);
        if (g_strcmp0(real, operand) == 0)
            return true;
    }
    return false;
}

static Status run(Invocation *invocation)
{
    const Settings *settings = invocation->settings;
    const char *folder = settings->folder;
    if (!folder)
        return usage_error(invocation, "extract needs -o DIR");
    /* It is made first, so that a search of a folder above it can pass it over. */
    if (g_mkdir_with_parents(folder, 0777) != 0) {
        print_error("cannot create %s: %s", folder, g_strerror(errno));
        return STATUS_ERROR;
    }
    if (is_searched(invocation, folder))
        return usage_error(invocation, "%s is an input; give -o a folder of its own", folder);

    /* The walk passes over the folder, so only a named input can lie there before it is read. */
    for (unsigned i = 0; i < invocation->operand_count; i++)
        files_read_add(invocation->operands[i]);
    g_autoptr(GHashTable) stems = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Extraction extraction = {invocation, settings, .stems = stems};
    InputOptions options = invocation->pipeline.input;
    options.source = invocation->pipeline.source;
    options.skipped = STRINGS(folder);
    input_walk(&options, extract_unit, &extraction);
    if (!extraction.written && !extraction.has_error)
        print_error("nothing to extract: no module matches the options");
    return extraction.written && !extraction.has_error ? STATUS_DONE : STATUS_ERROR;
}

const Command extract_command = {
    .name = "extract",
    .summary = "Write out the PTX and cubins inside libraries, objects and archives",
    .usage = "INPUT... -o DIR [OPTION]...",
    .description = "Writes each module's PTX and cubin into DIR, which is created if need be, and lists the "
                   "files. The two share a stem, so DIR can be read back as an input.",
    .examples = STRINGS("ptxstat extract libfoo.so -o out",
                        "ptxstat extract pkg.whl -o out --target sm_90a --only ptx"),
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .shared = OPTIONS_MODULES | OPTIONS_INPUT,
    .options =
        (const Option[]){
            {"output", "DIR", option_string, offsetof(Settings, folder), .letter = 'o',
             .help = "The folder to write into"},
            {"only", "KIND", option_choice, offsetof(Settings, kind),
             .choices = STRINGS("all", "ptx", "cubin"), .help = "Write only this kind of code"},
            {0},
        },
    .settings_size = sizeof(Settings),
    .run = run,
};
