/* ptxstat fmt: prints PTX in one of two styles, whole or cut down to some kernels. */
#include <unistd.h>

#include "cli/inputs.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "input/files.h"
#include "render/folder.h"
#include "render/formatter.h"

typedef struct {
    bool compact, check, in_place;
} Settings;

typedef struct {
    Invocation *invocation;
    Formatter formatter;
    Output output;
    Status status;
} Formatting;

static void flush(Formatting *formatting)
{
    const Terminal *terminal = &formatting->output.terminal;
    GString *text = formatting->formatter.text;
    if (terminal->color || isatty(fileno(terminal->stream)))
        terminal_print_ptx(terminal, (Text){text->str, text->len});
    else
        fwrite(text->str, 1, text->len, terminal->stream);
    g_string_truncate(text, 0);
}

/* Under --kernel the text is held back, since a later exact name would replace it. */
static bool print_unit(InputUnit *unit, void *context)
{
    Formatting *formatting = context;
    const PipelineOptions *options = &formatting->invocation->pipeline;
    if (!input_unit_may_match(unit, options->target, options->source))
        return true;
    Text text = input_unit_preprocess(unit, &options->input.preprocessor);
    if (text.data)
        format_text(&formatting->formatter, unit, text);
    if (!options->kernel)
        flush(formatting);
    return true;
}

static bool replace_file(const char *path, const GString *text)
{
    g_auto(Output) output = {0};
    if (!output_open_path(&output, path))
        return false;
    fwrite(text->str, 1, text->len, output.stream);
    return output_commit(&output);
}

/* Lists a file that is not formatted, and rewrites it under --in-place. */
static bool revise_unit(InputUnit *unit, void *context)
{
    Formatting *formatting = context;
    const Settings *settings = formatting->invocation->settings;
    if (!input_unit_may_match(unit, NULL, formatting->invocation->pipeline.source) ||
        !format_whole_file(&formatting->formatter, unit, settings->check))
        return true;
    if (settings->check)
        formatting->status = STATUS_FAILED;
    if (settings->check || replace_file(unit->source, formatting->formatter.text))
        list_file(stdout, unit->source);
    else
        formatting->status = STATUS_ERROR;
    return true;
}

/* --check and --in-place work only on whole files of PTX, with no preprocessing. */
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
    const PipelineOptions *options = &invocation->pipeline;
    bool revises = settings->check || settings->in_place;
    g_autoptr(GString) text = g_string_new(NULL);
    Formatting formatting = {
        invocation, .formatter = {options->kernel, options->target, settings->compact, .text = text}};
    if (revises ? check_usage(invocation, settings) != STATUS_DONE
                : !output_open(&formatting.output, invocation))
        return STATUS_ERROR;
    Status status = read_units(invocation, revises ? revise_unit : print_unit, &formatting);
    if (!formatting.formatter.has_matched && status == STATUS_DONE)
        status = report_no_match(options);
    if (!revises && formatting.formatter.has_matched) {
        flush(&formatting);
        status = output_commit(&formatting.output) ? status : STATUS_ERROR;
    }
    output_discard(&formatting.output);
    parser_free(&formatting.formatter.parser);
    return MAX(status, formatting.status);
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
