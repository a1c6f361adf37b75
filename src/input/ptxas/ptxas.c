#include "input/ptxas/ptxas.h"

#include <stdio.h>

#include "base/leftover.h"
#include "base/process.h"
#include "input/ptx_text.h"
#include "input/ptxas/log.h"
#include "input/ptxas/steps.h"

enum {
    DEFAULT_SECONDS = 600
};

/* The cache cannot tell when a file of options changes. */
static bool reads_options_file(const char *const *options)
{
    for (; options && *options; options++)
        if (g_str_has_prefix(*options, "-optf") || g_str_has_prefix(*options, "--options-file"))
            return true;
    return false;
}

static void identify(Ptxas *ptxas, Arena *arena, Text banner)
{
    g_auto(PtxasLog) log = {0};
    ptxas_log_read(&log, banner);
    ptxas->version = arena_string(arena, log.version);
    Digest identity = ptxas_identity(ptxas->program, banner, ptxas->options);
    g_autofree char *spelled = g_base64_encode((const guchar *)identity.bytes, sizeof identity.bytes);
    ptxas->identity = arena_string(arena, spelled);
    if (!ptxas->skips_cache && !reads_options_file(ptxas->options))
        ptxas->cache = arena_format(arena, "%s/ptxstat/ptxas", g_get_user_cache_dir());
}

static Process run(const Ptxas *ptxas, const char *const *arguments)
{
    return process_run(&(Program){arguments, .seconds = ptxas->seconds, .merges_errors = true});
}

const char *ptxas_open(Ptxas *ptxas, Arena *arena)
{
    g_autofree char *path = g_find_program_in_path(ptxas->program);
    if (!path)
        return arena_format(arena,
                            strchr(ptxas->program, '/') ? "there is no program at %s" : "%s is not on PATH",
                            ptxas->program);
    ptxas->program = arena_string(arena, path);
    ptxas->seconds = ptxas->seconds > 0 ? ptxas->seconds : DEFAULT_SECONDS;
    g_auto(Process) process = run(ptxas, (const char *[]){path, "--version", NULL});
    Text banner = text_of_bytes(process.output);
    if (process.failure)
        return arena_format(arena, "'%s --version' %s%s%.*s", path, process.failure,
                            banner.length ? ": " : "", (int)text_find(banner, 0, '\n'), banner.data);
    identify(ptxas, arena, banner);
    return NULL;
}

/* ptxas refuses NULs and bytes beyond ASCII, even in a comment. Line markers are blanked, because ptxas would
   number its errors by them. Each line keeps its number. */
static GString *clean_text(Text module)
{
    GString *clean = g_string_sized_new(module.length + 1);
    for (Text rest = module; rest.length;) {
        Text line = text_take_line(&rest);
        for (size_t at = is_line_marker(line) ? line.length : 0; at < line.length; at++) {
            char byte = line.data[at];
            if (byte != '\r')
                g_string_append_c(clean, g_ascii_isprint(byte) ? byte : byte & 0x80 ? '?' : ' ');
        }
        g_string_append_c(clean, '\n');
    }
    return clean;
}

/* Without --compile-only ptxas would drop every function of a module with no kernel. */
static StringVector arguments_for(const Ptxas *ptxas, const PtxasInput *input, bool relocatable, Arena *arena)
{
    StringVector arguments = {0};
    VECTOR_PUSH(arena, arguments, ptxas->program);
    if (input->target)
        VECTOR_PUSH(arena, arguments, arena_format(arena, "-arch=%s", input->target));
    const char *recorded = arena_format(arena, "%s %s", relocatable ? "-c" : "",
                                        input->recorded_options ? input->recorded_options : "");
    reuse_options(&arguments, arena, recorded, ptxas->options);
    for (const char *const *option = ptxas->options; option && *option; option++)
        VECTOR_PUSH(arena, arguments, *option);
    return arguments;
}

static char *key_of(const Ptxas *ptxas, StringVector arguments, const GString *text)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    for (uint32_t at = 0; at < arguments.count; at++) {
        const char *part = at ? arguments.items[at] : ptxas->identity;
        g_checksum_update(checksum, (const guchar *)part, (gssize)strlen(part) + 1);
    }
    g_checksum_update(checksum, (const guchar *)text->str, (gssize)text->len);
    return g_strdup(g_checksum_get_string(checksum));
}

static GBytes *contents_or_empty(const char *path)
{
    char *contents = NULL;
    size_t length = 0;
    return g_file_get_contents(path, &contents, &length, NULL) ? g_bytes_new_take(contents, length)
                                                               : g_bytes_new_static("", 0);
}

static Process run_in_folder(const Ptxas *ptxas, StringVector arguments, const GString *text, GBytes **cubin,
                             Arena *arena)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *folder = g_dir_make_tmp("ptxstat-XXXXXX", &error);
    if (!folder)
        return process_failed("could not be given its input", error->message);
    const char *input = arena_format(arena, "%s/" PTXAS_INPUT_NAME, folder);
    const char *output = arena_format(arena, "%s/module.cubin", folder);
    Leftover files[] = {{.path = folder}, {.path = input}, {.path = output}};
    for (size_t at = 0; at < G_N_ELEMENTS(files); at++)
        leftover_note(&files[at]);
    const char *rest[] = {"-v", "-o", output, input, NULL};
    for (size_t at = 0; at < G_N_ELEMENTS(rest); at++)
        VECTOR_PUSH(arena, arguments, rest[at]);
    bool written =
        g_file_set_contents_full(input, text->str, (gssize)text->len, G_FILE_SET_CONTENTS_NONE, 0600, &error);
    Process process = written ? run(ptxas, arguments.items)
                              : process_failed("could not be given its input", error->message);
    if (!process.failure)
        *cubin = contents_or_empty(output);
    for (size_t at = G_N_ELEMENTS(files); at-- > 0;) {
        remove(files[at].path);
        leftover_forget(&files[at]);
    }
    return process;
}

/* The process's output is what ptxas printed, now or when the cache's entry was made. */
static Process run_or_load(const Ptxas *ptxas, StringVector arguments, const GString *text,
                           PtxasOutput *output, Arena *arena)
{
    output->options = "";
    for (uint32_t at = 1; at < arguments.count; at++)
        output->options =
            arena_format(arena, "%s%s%s", output->options, at > 1 ? " " : "", arguments.items[at]);
    g_autofree char *key = ptxas->cache ? key_of(ptxas, arguments, text) : NULL;
    if (key && cache_load(ptxas->cache, key, output))
        return (Process){.output = g_bytes_ref(output->printed)};
    Process process = run_in_folder(ptxas, arguments, text, &output->cubin, arena);
    if (!process.failure)
        output->printed = g_bytes_ref(process.output);
    if (key && !process.failure && g_bytes_get_size(output->cubin))
        cache_store(ptxas->cache, key, output);
    return process;
}

static const char *remedy(const Process *process)
{
    Text printed = text_of_bytes(process->output);
    if (process->timed_out)
        return "allow it longer with --ptxas-timeout";
    if (text_contains(printed, "Unsupported .version"))
        return "name a newer ptxas with --ptxas=PATH";
    if (text_contains(printed, "'gpu-name'") || text_contains(printed, ".target"))
        return "choose another target with --arch, or another ptxas with --ptxas=PATH";
    return "check the PTX and any --ptxas-option, or name another ptxas with --ptxas=PATH";
}

PtxasOutput ptxas_assemble(const Ptxas *ptxas, const PtxasInput *input, Arena *arena,
                           Diagnostics *diagnostics)
{
    PtxasOutput output = {0};
    g_autoptr(GString) text = clean_text(input->module);
    g_auto(Process) process =
        run_or_load(ptxas, arguments_for(ptxas, input, !input->has_kernel, arena), text, &output, arena);
    /* Only ptxas knows which functions with no body the system supplies. */
    if (process.failure && text_contains(text_of_bytes(process.output), "Unresolved extern")) {
        process_clear(&process);
        process = run_or_load(ptxas, arguments_for(ptxas, input, true, arena), text, &output, arena);
    }
    const char *other = read_messages(text_of_bytes(process.output), input, arena, diagnostics);
    if (process.failure)
        diagnose(diagnostics, arena, SEVERITY_ERROR, "'ptxas %s' %s%s%s; %s", output.options, process.failure,
                 other ? ": " : "", other ? other : "", remedy(&process));
    return output;
}

void ptxas_output_clear(PtxasOutput *output)
{
    g_clear_pointer(&output->printed, g_bytes_unref);
    g_clear_pointer(&output->cubin, g_bytes_unref);
}
