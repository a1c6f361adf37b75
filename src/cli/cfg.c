/* ptxstat cfg: draws control-flow graphs and call graphs. */
#include "cli/cfg/modes.h"
#include "cli/messages.h"

enum {
    DEFAULT_TIMEOUT_SECONDS = 30
};

static bool parse_number(const char *text, uint32_t *number)
{
    guint64 parsed = 0;
    bool is_number = g_ascii_string_to_unsigned(text, 10, 1, UINT32_MAX, &parsed, NULL);
    *number = (uint32_t)parsed;
    return is_number;
}

static bool option_regions(const OptionValue *value, void *field)
{
    IdVector *regions = field;
    g_auto(GStrv) names = g_strsplit(*value->text ? value->text : ",", ",", -1);
    for (char **name = names; *name; name++) {
        uint32_t region;
        if (!parse_number(*name + (**name == 'r'), &region))
            return option_refuse(value, "the name on a folded node, such as r12");
        VECTOR_PUSH(value->arena, *regions, region);
    }
    return true;
}

static bool option_focus(const OptionValue *value, void *field)
{
    Focus *focus = field;
    const char *colon = strrchr(value->text, ':');
    focus->file = colon ? arena_text(value->arena, (Text){value->text, colon - value->text}) : NULL;
    return parse_number(colon ? colon + 1 : value->text, &focus->line) ||
           option_refuse(value, "a PTX line, or a source line as FILE:LINE");
}

static bool output_ends_in(const Invocation *invocation, const char *const *extensions)
{
    const char *dot = invocation->output ? strrchr(invocation->output, '.') : NULL;
    g_autofree char *extension = g_ascii_strdown(dot ? dot : "", -1);
    return g_strv_contains(extensions, extension);
}

/* An option that --all or --calls has no use for, or NULL. */
static const char *misplaced_option(const CfgSettings *settings)
{
    if (!settings->all && !settings->calls)
        return NULL;
    if (settings->all && (settings->calls || settings->pick))
        return settings->calls ? "--calls" : "--pick";
    if (settings->calls && (settings->color_by || settings->all_instructions))
        return settings->color_by ? "--color-by" : "--all-instructions";
    if (settings->expanded.count)
        return "--expand";
    return settings->focus.line ? "--focus" : settings->older ? "--diff" : NULL;
}

static Status check_usage(const Invocation *invocation)
{
    const CfgSettings *settings = invocation->settings;
    if (misplaced_option(settings))
        return usage_error(invocation, "%s does not go with %s", misplaced_option(settings),
                           settings->all ? "--all" : "--calls");
    if (settings->no_fold && settings->most_nodes)
        return usage_error(invocation, "--max-nodes does not go with --no-fold");
    if (settings->all && (!invocation->output || g_str_equal(invocation->output, "-")))
        return usage_error(invocation, "--all needs -o DIR");
    if (invocation->output && !settings->all && settings->format == FORMAT_BY_EXTENSION &&
        output_ends_in(invocation, STRINGS(".png", ".pdf", ".jpg", ".jpeg", ".gif", ".webp", ".ps", ".eps")))
        return usage_error(invocation, "cfg writes DOT or SVG; for %s, pipe it to 'dot -T%s'",
                           invocation->output, strrchr(invocation->output, '.') + 1);
    return STATUS_DONE;
}

static Status draw_picked(Invocation *invocation, PickedFunction picked, const Changes *changes,
                          Output *output)
{
    g_autofree char *dot = draw_function(invocation, picked, changes);
    return dot && write_graph(invocation, dot, output) ? STATUS_DONE : STATUS_ERROR;
}

static Status draw_difference(Invocation *invocation, PickedFunction new, Output *output)
{
    PickedFunction old;
    Status status = pick_older(invocation, new, &old);
    g_autoptr(ModuleResult) module = old.module;
    if (!module || !old.function)
        return STATUS_ERROR;
    Changes changes = changes_between(&invocation->arena, old.function, module->source, new.function);
    return draw_picked(invocation, new, &changes, output) == STATUS_DONE ? status : STATUS_ERROR;
}

static Status draw_one(Invocation *invocation, Output *output)
{
    const CfgSettings *settings = invocation->settings;
    ask_for_listings(invocation);
    PickedFunction picked;
    Status status = pick_function(invocation, settings->pick, &picked);
    g_autoptr(ModuleResult) module = picked.module;
    if (!module || !picked.function)
        return STATUS_ERROR;
    Status drawn = settings->older ? draw_difference(invocation, picked, output)
                                   : draw_picked(invocation, picked, NULL, output);
    return MAX(status, drawn);
}

static Status run(Invocation *invocation)
{
    CfgSettings *settings = invocation->settings;
    if (check_usage(invocation) != STATUS_DONE)
        return STATUS_ERROR;
    if (settings->format == FORMAT_BY_EXTENSION)
        settings->format =
            settings->all || output_ends_in(invocation, STRINGS(".svg")) ? FORMAT_SVG : FORMAT_DOT;
    if (!settings->timeout)
        settings->timeout = DEFAULT_TIMEOUT_SECONDS;
    g_autoptr(SourceReader) sources = source_reader_new(source_options(invocation, settings->roots));
    settings->sources = sources;
    if (settings->all)
        return draw_all(invocation);
    g_auto(Output) output = {0};
    if (!output_open(&output, invocation))
        return STATUS_ERROR;
    return settings->calls ? draw_calls(invocation, &output) : draw_one(invocation, &output);
}

static const Option options[] = {
    {"format", "FORMAT", option_optional_choice, offsetof(CfgSettings, format),
     .choices = STRINGS("dot", "svg"),
     .help = "What to write; svg with --all or if -o ends in .svg, else dot"},
    {"color-by", "WHAT", option_optional_choice, offsetof(CfgSettings, color_by),
     .choices = STRINGS("pressure", "divergence", "memory", "tensor"), .help = "Shade the blocks"},
    {"focus", "LINE", option_focus, offsetof(CfgSettings, focus),
     .help = "Unfold around a PTX line, or a source line given as FILE:LINE, and mark it"},
    {"expand", "REGION", option_regions, offsetof(CfgSettings, expanded),
     .help = "Open the folded node of that name, such as r12; may be repeated"},
    {"max-nodes", "N", option_positive, offsetof(CfgSettings, most_nodes),
     .help = "Fold to about N nodes (default: 30, for over 64 blocks; 100 with --calls)"},
    {"no-fold", NULL, option_flag, offsetof(CfgSettings, no_fold), .help = "Draw every block, however many"},
    {"all-instructions", NULL, option_flag, offsetof(CfgSettings, all_instructions),
     .help = "Show long blocks whole"},
    {"diff", "OLD", option_string, offsetof(CfgSettings, older),
     .help = "Mark what changed since the build OLD, an input or a database"},
    {"calls", NULL, option_flag, offsetof(CfgSettings, calls),
     .help = "Draw the module's call graph, from --kernel if that is given"},
    {"all", NULL, option_flag, offsetof(CfgSettings, all),
     .help = "Write every function that matches into the folder -o"},
    SOURCE_ROOT_OPTION(offsetof(CfgSettings, roots)),
    {"pick", "N", option_positive, offsetof(CfgSettings, pick),
     .help = "Draw the Nth of the functions that match or, with --calls, of the modules"},
    {"timeout", "SECONDS", option_seconds, offsetof(CfgSettings, timeout),
     .help = "Give up on the layout of an SVG after this long (default: 30)"},
    {0},
};

const Command cfg_command = {
    .name = "cfg",
    .summary = "Draw a kernel's control-flow graph or a call graph, as DOT or SVG",
    .usage = "INPUT... [--kernel PATTERN] [-o FILE]",
    .description =
        "Draws the control-flow graph of one function: its blocks with their instructions, live "
        "registers, source lines and findings, its loops, and its divergent branches. A large one is "
        "folded, with its pressure peak and its hottest loop left open. --kernel may be left "
        "out if there is only one function.",
    .examples =
        STRINGS("ptxstat cfg gemm.ptx --kernel gemm -o gemm.svg",
                "ptxstat cfg gemm.ptx --color-by pressure | dot -Tpdf -o gemm.pdf",
                "ptxstat cfg gemm.ptx --focus gemm.cu:40 -o gemm.svg",
                "ptxstat cfg new.ptx --diff old.ptx -o changes.svg", "ptxstat cfg libfoo.so --all -o graphs"),
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .shared = OPTIONS_PIPELINE | OPTIONS_OUTPUT,
    .options = options,
    .settings_size = sizeof(CfgSettings),
    .run = run,
};
