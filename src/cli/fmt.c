/* ptxstat fmt: prints PTX in one of two styles, whole or cut down to some kernels. */
#include <unistd.h>

#include "cli/messages.h"
#include "cli/output.h"
#include "input/cubin/cubin.h"
#include "input/files.h"
#include "input/input.h"
#include "input/ptx_text.h"
#include "ptx/print.h"
#include "results/names.h"

typedef struct {
    bool compact, check, in_place;
} Settings;

typedef struct {
    Invocation *invocation;
    const Settings *settings;
    Output output;
    Parser parser;
    GString *text;    /* one unit's or, under --kernel, all that matched so far */
    bool is_exact;    /* some function has just the name that --kernel gives */
    bool has_matched; /* some module passed the filters */
    Status status;
} Formatting;

static bool is_named(const FunctionHeader *function, const char *name)
{
    return function->is_defined && text_is(function->name, name);
}

static bool matches(const Formatting *formatting, const FunctionHeader *function)
{
    const char *pattern = formatting->invocation->pipeline.kernel;
    if (formatting->is_exact || !function->is_defined)
        return is_named(function, pattern);
    g_auto(Arena) arena = {0};
    const char *name = arena_text(&arena, function->name);
    return name_matches(pattern, name, name_demangle(&arena, name));
}

/* A flag for each function, or NULL if --kernel matches none. The first exact name drops all before it. */
static bool *choose_functions(Formatting *formatting, Arena *arena, const SyntaxTree *tree)
{
    VECTOR_EACH (function, tree->functions) {
        if (!formatting->is_exact && is_named(function, formatting->invocation->pipeline.kernel)) {
            formatting->is_exact = true;
            g_string_truncate(formatting->text, 0);
        }
    }
    bool *wanted = ARENA_ARRAY(arena, bool, tree->functions.count);
    bool any = false;
    for (uint32_t at = 0; at < tree->functions.count; at++)
        any |= wanted[at] = matches(formatting, &tree->functions.items[at]);
    return any ? wanted : NULL;
}

static void print_selected(Formatting *formatting, const Printing *printing, const ModuleSyntax *module)
{
    const PipelineOptions *options = &formatting->invocation->pipeline;
    if (options->target && !(module->target.length && text_is(module->target, options->target)))
        return;
    bool *wanted = options->kernel ? choose_functions(formatting, printing->arena, &module->tree) : NULL;
    if (options->kernel && !wanted)
        return;
    formatting->has_matched = true;
    if (wanted && diagnostics_have_error(&module->tree.diagnostics))
        diagnose(printing->diagnostics, printing->arena, SEVERITY_ERROR,
                 "no kernel is cut out of a module with errors outside its function bodies");
    else
        print_module(printing, module,
                     wanted ? cut_module(printing->parser, printing->arena, module, wanted) : NULL);
}

static void print_unit(Formatting *formatting, InputUnit *unit, Text text)
{
    const PipelineOptions *options = &formatting->invocation->pipeline;
    Printing printing = {formatting->text, formatting->settings->compact ? LAYOUT_COMPACT : LAYOUT_SPACED,
                         &formatting->parser, &unit->arena, &unit->diagnostics};
    Modules modules = parse_modules(&formatting->parser, &unit->arena, text);
    if (!modules.count)
        diagnose(&unit->diagnostics, &unit->arena, SEVERITY_ERROR, "no PTX module was found in this text");
    VECTOR_EACH (module, modules) {
        diagnostics_append(&unit->diagnostics, &unit->arena, &module->tree.diagnostics);
        if (options->kernel || options->target)
            print_selected(formatting, &printing, module);
    }
    if (!options->kernel && !options->target && modules.count) {
        print_text(&printing, text, modules);
        formatting->has_matched = true;
    }
}

static Text printed(const Formatting *formatting)
{
    return (Text){formatting->text->str, formatting->text->len};
}

static void flush(Formatting *formatting)
{
    const Terminal *terminal = &formatting->output.terminal;
    if (terminal->color || isatty(fileno(terminal->stream)))
        terminal_print_ptx(terminal, printed(formatting));
    else
        fwrite(formatting->text->str, 1, formatting->text->len, terminal->stream);
    g_string_truncate(formatting->text, 0);
}

/* The bytes of the file whose whole content is the unit's PTX. No owner if it came out of a container. */
static Blob own_file(const InputUnit *unit)
{
    if (!input_unit_has_ptx(unit) || !g_file_test(unit->source, G_FILE_TEST_IS_REGULAR))
        return (Blob){0};
    g_auto(Blob) file = blob_open(unit->source);
    g_auto(Blob) text = file.owner ? ptx_text_decode(&file) : (Blob){0};
    bool is_same = text.owner && text_equal(text.bytes, unit->ptx.stored.bytes);
    return is_same ? blob_part(&file, file.bytes) : (Blob){0};
}

static bool replace_file(const char *path, Text text)
{
    g_auto(Output) output = {0};
    if (!output_open_path(&output, path))
        return false;
    fwrite(text.data, 1, text.length, output.stream);
    return output_commit(&output);
}

/* Names a file that is not formatted, and rewrites it if that was asked for. */
static Status settle_file(Formatting *formatting, const char *path, Text before)
{
    if (text_equal(before, printed(formatting)))
        return STATUS_DONE;
    if (formatting->settings->in_place && !replace_file(path, printed(formatting)))
        return STATUS_ERROR;
    g_autofree char *shown = text_printable(text_of(path));
    puts(shown);
    return formatting->settings->in_place ? STATUS_DONE : STATUS_FAILED;
}

static void revise_unit(Formatting *formatting, InputUnit *unit)
{
    g_auto(Blob) file = own_file(unit);
    bool is_piped = formatting->settings->check && input_unit_has_ptx(unit) && !unit->ptx.offset;
    Text text = file.owner || is_piped ? input_unit_load_ptx(unit) : (Text){0};
    if (!text.data)
        return;
    print_unit(formatting, unit, text);
    if (!diagnostics_have_error(&unit->diagnostics)) {
        Status status =
            settle_file(formatting, unit->source, file.owner ? file.bytes : unit->ptx.stored.bytes);
        formatting->status = MAX(formatting->status, status);
    } else if (formatting->settings->in_place) {
        diagnose(&unit->diagnostics, &unit->arena, SEVERITY_NOTE,
                 "the file has errors, and is left as it is");
    }
    g_string_truncate(formatting->text, 0);
}

static void show_unit(Formatting *formatting, InputUnit *unit)
{
    const PipelineOptions *options = &formatting->invocation->pipeline;
    Text text = input_unit_preprocess(unit, &options->input.preprocessor);
    if (!text.data)
        return;
    print_unit(formatting, unit, text);
    if (!options->kernel)
        flush(formatting);
}

static bool take_unit(InputUnit *unit, void *context)
{
    Formatting *formatting = context;
    const PipelineOptions *options = &formatting->invocation->pipeline;
    if (input_unit_may_match(unit, options->target, options->source))
        (formatting->output.stream ? show_unit : revise_unit)(formatting, unit);
    print_diagnostics(unit->source, &unit->diagnostics);
    if (diagnostics_have_error(&unit->diagnostics))
        formatting->status = STATUS_ERROR;
    input_unit_free(unit);
    return true;
}

/* --check and --in-place take whole files of PTX as they are. */
static Status check_usage(const Invocation *invocation, const Settings *settings)
{
    const char *flag = settings->in_place ? "--in-place" : "--check";
    const PipelineOptions *options = &invocation->pipeline;
    const char *other = settings->in_place && settings->check              ? "--check"
                        : invocation->output                               ? "-o"
                        : options->kernel                                  ? "--kernel"
                        : options->target                                  ? "--target"
                        : wants_preprocessor(&options->input.preprocessor) ? "--cpp"
                                                                           : NULL;
    if (other)
        return usage_error(invocation, "%s cannot be used with %s", flag, other);
    for (const char *const *path = invocation->operands; *path; path++) {
        bool is_stream =
            g_str_equal(*path, "-") || (g_file_test(*path, G_FILE_TEST_EXISTS) &&
                                        !g_file_test(*path, G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR));
        if (file_is_binary(*path) || (is_stream && settings->in_place))
            return usage_error(invocation, "%s takes files of PTX text, and %s is not one", flag, *path);
    }
    return STATUS_DONE;
}

static Status report_no_match(const PipelineOptions *options)
{
    if (options->kernel)
        print_error("no function matches --kernel '%s'", options->kernel);
    else if (options->target || options->source)
        print_error("no module with PTX matches the options");
    else
        print_error("the input holds no PTX text");
    return STATUS_ERROR;
}

static Status run(Invocation *invocation)
{
    const Settings *settings = invocation->settings;
    bool revises = settings->check || settings->in_place;
    if (revises && check_usage(invocation, settings) != STATUS_DONE)
        return STATUS_ERROR;
    g_autoptr(GString) text = g_string_new(NULL);
    Formatting formatting = {invocation, settings, .text = text};
    if (!revises && !output_open(&formatting.output, invocation))
        return STATUS_ERROR;
    input_walk(&invocation->pipeline.input, take_unit, &formatting);
    if (!formatting.has_matched && formatting.status == STATUS_DONE)
        formatting.status = report_no_match(&invocation->pipeline);
    if (!revises && formatting.has_matched) {
        flush(&formatting);
        formatting.status = output_commit(&formatting.output) ? formatting.status : STATUS_ERROR;
    }
    output_discard(&formatting.output);
    parser_free(&formatting.parser);
    return formatting.status;
}

const Command fmt_command = {
    .name = "fmt",
    .summary = "Print PTX in a spaced or a compact style, or cut one kernel out",
    .usage = "INPUT... [OPTION]...",
    .description = "Changes only white space and, with --compact, comments. What has errors is copied as it "
                   "stands. With --kernel, prints a module of the matching functions and all that they need.",
    .examples = STRINGS("ptxstat fmt kernel.ptx --color always | less -R", "ptxstat fmt --check kernels/",
                        "ptxstat fmt libfoo.so --target sm_90 --kernel gemm -o gemm.ptx"),
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .shared = OPTIONS_KERNEL | OPTIONS_MODULES | OPTIONS_INPUT | OPTIONS_PREPROCESSOR | OPTIONS_OUTPUT,
    .options =
        (const Option[]){
            {"compact", NULL, option_flag, offsetof(Settings, compact),
             .help = "Drop comments and optional white space"},
            {"check", NULL, option_flag, offsetof(Settings, check),
             .help = "List the files that are not formatted, and exit with 1 if there are any"},
            {"in-place", NULL, option_flag, offsetof(Settings, in_place), .letter = 'i',
             .help = "Rewrite and list the files that are not formatted; one with errors is left as it is"},
            {0},
        },
    .settings_size = sizeof(Settings),
    .run = run,
};
