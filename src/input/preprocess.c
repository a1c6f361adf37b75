#include "input/preprocess.h"

#include "base/process.h"
#include "input/files_read.h"
#include "input/holder.h"
#include "input/source_folders.h"

/* Given as "-", the input would have its #include looked for in the working directory. */
#define INPUT_NAME "/dev/fd/0"

enum {
    DEADLINE_SECONDS = 60,
    MOST_GIBIBYTES = 8,
};

static Text line_at(Text text, size_t at)
{
    return text_slice(text, at, text_find(text, at, '\n'));
}

static Text skip_spaces(Text text)
{
    while (text.length && g_ascii_isspace(text.data[0]))
        text = text_slice(text, 1, text.length);
    return text;
}

/* What follows the line's '#'; NULL data if it is no directive. */
static Text directive_of(Text line)
{
    line = skip_spaces(line);
    return text_starts_with(line, "#") ? skip_spaces(text_slice(line, 1, line.length)) : (Text){0};
}

static bool is_marker(Text directive)
{
    return directive.length && (g_ascii_isdigit(directive.data[0]) || text_starts_with(directive, "line"));
}

/* Leaves out the file's own line markers, and keeps a backslash that ends a comment, as in a Windows path,
   from taking the next line with it. */
static GString *prepare(Text text)
{
    GString *input = g_string_sized_new(text.length);
    bool in_directive = false;
    for (size_t at = 0; at < text.length;) {
        Text line = line_at(text, at);
        at += line.length + 1;
        in_directive |= directive_of(line).data != NULL;
        if (is_marker(directive_of(line)) && !text_contains(line, "*/"))
            line.length = 0;
        while (line.length && g_ascii_isspace(line.data[line.length - 1]))
            line.length--;
        bool is_continued = line.length && line.data[line.length - 1] == '\\';
        g_string_append_len(input, line.data, (gssize)line.length);
        g_string_append(input, is_continued && !in_directive && text_contains(line, "//") ? ".\n" : "\n");
        in_directive &= is_continued;
    }
    return input;
}

static void add_each(GStrvBuilder *command, const char *flag, const char *const *values)
{
    for (; values && *values; values++) {
        g_strv_builder_add(command, flag);
        g_strv_builder_add(command, *values);
    }
}

/* -undef keeps names such as linux and unix. The driver would read a path that starts with @ as options. */
static GStrv command_line(const char *source, const PreprocessorOptions *options)
{
    static const char *const fixed[] = {
        "cpp", "-xc", "-undef", "-nostdinc", "-fdollars-in-identifiers", "-w", "-Wfatal-errors", INPUT_NAME};
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++)
        g_strv_builder_add(command, fixed[i]);
    g_autofree char *folder = g_path_get_dirname(source);
    g_autofree char *beside = g_build_filename(g_path_is_absolute(folder) ? "" : ".", folder, NULL);
    add_each(command, "-iquote", (const char *const[]){beside, NULL});
    add_each(command, "-D", options->definitions);
    add_each(command, "-I", options->folders);
    return g_strv_builder_end(command);
}

/* Passes on its last complaint, at the line that it names in the input. */
static void report_refusal(InputUnit *unit, const Process *process)
{
    Text errors = text_of_bytes(process->errors);
    g_autofree char *said = errors.length && !process->timed_out ? g_strndup(errors.data, errors.length)
                                                                 : g_strconcat("it ", process->failure, NULL);
    const char *place = strstr(said, INPUT_NAME ":");
    char *error = strstr(said, "error: ");
    char *message = error ? said + text_line_start(text_of(said), (size_t)(error - said)) : said;
    if (error && message == place)
        message = error + strlen("error: ");
    diagnose(&unit->diagnostics, &unit->arena, SEVERITY_ERROR, "the preprocessor failed: %.*s",
             TEXT_ARGS(line_at(text_of(message), 0)));
    if (place)
        VECTOR_LAST(unit->diagnostics).line = (uint32_t)strtoul(place + sizeof INPUT_NAME, NULL, 10);
}

static Process run(const char *source, const PreprocessorOptions *options, Text text)
{
    g_autoptr(GString) prepared = prepare(text);
    g_auto(GStrv) command = command_line(source, options);
    return process_run(&(Program){.arguments = (const char *const *)command,
                                  .input = {prepared->str, prepared->len},
                                  .seconds = DEADLINE_SECONDS,
                                  .most_memory = (uint64_t)MOST_GIBIBYTES << 30});
}

/* Follows the markers in the output, and puts each line back where it came from. */
static Text realign(Arena *arena, Text output, size_t last_line)
{
    g_autoptr(GString) result = g_string_sized_new(output.length);
    size_t written = 1, wanted = 1;
    bool is_included = false;
    for (size_t at = 0; at < output.length;) {
        Text line = line_at(output, at);
        Text directive = directive_of(line);
        at += line.length + 1;
        if (is_marker(directive)) {
            is_included = !text_contains(line, "\"" INPUT_NAME "\"");
            wanted = is_included ? wanted : MIN(strtoul(directive.data, NULL, 10), last_line);
            continue;
        }
        for (; written < wanted; written++)
            g_string_append_c(result, '\n');
        if (!directive.data)
            g_string_append_c(g_string_append_len(result, line.data, (gssize)line.length), ' ');
        wanted += !is_included;
    }
    return (Text){arena_copy(arena, result->str, result->len + 1), result->len};
}

/* A marker gives the name as a C string. NULL if it names no file. */
static char *file_of_marker(Text marker)
{
    size_t begin = MIN(text_find(marker, 0, '"') + 1, marker.length);
    const char *end = memrchr(marker.data + begin, '"', marker.length - begin);
    g_autofree char *escaped =
        end ? g_strndup(marker.data + begin, (size_t)(end - marker.data) - begin) : NULL;
    return escaped && !g_str_has_suffix(escaped, "\\") ? g_strcompress(escaped) : NULL;
}

/* The first flag after the name is then 1. */
static bool enters_a_file(Text directive)
{
    const char *quote = is_marker(directive) ? memrchr(directive.data, '"', directive.length) : NULL;
    return quote && text_starts_with(
                        text_slice(directive, (size_t)(quote - directive.data), directive.length), "\" 1");
}

static bool may_include(const SourceFolders *folders, const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    SourceStatus status = real ? source_folders_judge(folders, real) : SOURCE_OUTSIDE;
    return status == SOURCE_FOUND || (status == SOURCE_OTHER_KIND && !looks_private(real));
}

/* The input chooses what it includes, and diagnostics and listings show that text. So a file must lie where
   source may, with each -I as a root. */
static bool check_includes(InputUnit *unit, const PreprocessorOptions *options, Text output)
{
    g_auto(Arena) scratch = {0};
    const char *const inputs[] = {holder_of(&scratch, unit->source), NULL};
    SourceFolders folders = source_folders_new(&scratch, options->folders, inputs, false);
    bool is_allowed = true;
    for (size_t at = 0; at < output.length && is_allowed; at = text_find(output, at, '\n') + 1) {
        Text directive = directive_of(line_at(output, at));
        g_autofree char *path = enters_a_file(directive) ? file_of_marker(directive) : NULL;
        if (!path || path[0] == '<')
            continue;
        files_read_add(path);
        is_allowed = may_include(&folders, path);
        if (!is_allowed)
            diagnose(&unit->diagnostics, &unit->arena, SEVERITY_ERROR,
                     "it includes %s, which is private or outside its project; -I DIR allows the files under "
                     "DIR, other than hidden ones, keys and settings",
                     path);
    }
    source_folders_clear(&folders);
    return is_allowed;
}

Text input_unit_preprocess(InputUnit *unit, const PreprocessorOptions *options)
{
    Text text = input_unit_load_ptx(unit);
    /* What a fatbin or a cubin holds is past preprocessing. */
    if (!wants_preprocessor(options) || !text.data || unit->ptx.offset || !input_unit_has_ptx(unit))
        return text;
    g_auto(Process) process = run(unit->source, options, text);
    if (process.has_started && !check_includes(unit, options, text_of_bytes(process.output)))
        return (Text){0};
    if (!process.failure)
        return realign(&unit->arena, text_of_bytes(process.output), text_count_newlines(text) + 1);
    if (process.has_started)
        report_refusal(unit, &process);
    else
        diagnose(&unit->diagnostics, &unit->arena, SEVERITY_ERROR, "--cpp needs cpp on the PATH: it %s",
                 process.failure);
    return (Text){0};
}
