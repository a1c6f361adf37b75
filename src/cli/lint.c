/* ptxstat lint: the findings of every rule, and an exit status for CI. */
#include "render/lint/lint.h"

#include "cli/inputs.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "gate/policy.h"
#include "input/files.h"
#include "input/source_folders.h"

/* The rules that one option named. */
typedef struct {
    bool all;
    RuleSet named;
} RuleChoice;

typedef struct {
    RuleChoice denied, allowed;
    bool list_rules;
} Settings;

typedef struct {
    Invocation *invocation;
    const Settings *settings;
    const LintFormat *format;
    const Output *output;
    SourceReader *sources; /* for SARIF, else NULL */
    bool has_warned_of_file;
    LintWriter writer; /* the first module starts it, so that a run that read nothing replaces no file */
} Linting;

static const LintFormat *const formats[] = {
    [OUTPUT_TEXT] = &lint_text, [OUTPUT_JSON] = &lint_json, [OUTPUT_SARIF] = &lint_sarif};

static bool option_rule(const OptionValue *value, void *field)
{
    RuleChoice *choice = field;
    const char *nearest = NULL;
    RuleSet rules = rules_named(value->text, &nearest);
    if (!rules)
        print_mistyped(nearest, "there is no rule '%s' (see --list-rules)", value->text);
    choice->all |= rules == ALL_RULES;
    choice->named |= rules == ALL_RULES ? 0 : rules;
    return rules;
}

/* A rule's name beats "all", and otherwise --allow beats --deny. */
static RuleSet allowed_rules(const Settings *settings)
{
    return settings->allowed.named | (settings->allowed.all ? ALL_RULES & ~settings->denied.named : 0);
}

static RuleSet denied_rules(const Settings *settings)
{
    return (settings->denied.all ? ALL_RULES : settings->denied.named) & ~allowed_rules(settings);
}

/* Drops the findings that are allowed, and makes errors of those that are denied. */
static void apply_settings(const Settings *settings, Findings *findings)
{
    uint32_t kept = 0;
    VECTOR_EACH (finding, *findings) {
        Rule rule = rule_find(finding->rule);
        g_assert(rule < RULE_COUNT);
        if (allowed_rules(settings) & rule_bit(rule))
            continue;
        if (denied_rules(settings) & rule_bit(rule))
            finding->severity = SEVERITY_ERROR;
        findings->items[kept++] = *finding;
    }
    findings->count = kept;
}

static LintWriter *writer_of(Linting *linting)
{
    if (!linting->writer.format) {
        linting->writer = lint_begin(linting->format, &linting->output->terminal);
        linting->writer.denied = denied_rules(linting->settings);
    }
    return &linting->writer;
}

/* The database stands in for an indexed file that no longer exists. */
static const char *first_database(Arena *arena, Invocation *invocation)
{
    for (unsigned at = 0; at < invocation->operand_count; at++) {
        const char *path = database_input(invocation, invocation->operands[at]).path;
        if (path)
            return file_of_source(arena, path);
    }
    return NULL;
}

static LintFiles files_of(Linting *linting, ModuleResult *module)
{
    Arena *arena = &module->arena;
    const char *own = file_of_source(arena, module->source);
    const char *holder = own ? own : first_database(arena, linting->invocation);
    g_autofree char *working = realpath(".", NULL);
    const char *relative = holder && working ? path_under(working, holder) : NULL;
    if (!holder && !linting->has_warned_of_file)
        print_warning(
            "%s is not a file, so code scanning cannot show a result that has no source line; save it first",
            g_str_equal(module->source, "-") ? "standard input" : module->source);
    linting->has_warned_of_file |= !holder;
    return (LintFiles){relative ? relative
                       : holder ? holder
                                : module->source,
                       own && file_is_ptx(own), (SourceFinder){linting->sources, module->source}};
}

static bool add_module(ModuleResult *module, void *context)
{
    Linting *linting = context;
    bool has_findings = false;
    VECTOR_EACH (function, module->functions) {
        apply_settings(linting->settings, &function->findings);
        has_findings |= function->findings.count > 0;
    }
    if (has_findings && linting->sources)
        writer_of(linting)->files = files_of(linting, module);
    if (module->is_module)
        lint_add(writer_of(linting), module);
    module_result_free(module);
    return !ferror(linting->output->stream);
}

/* A denied rule that could not be checked has not passed. */
static Status report_gaps(LintWriter *writer)
{
    Status status = STATUS_DONE;
    for (UncheckedCause cause = 0; cause < UNCHECKED_CAUSE_COUNT; cause++) {
        if (lint_gap_is_denied(writer, cause)) {
            print_error("%s (--allow leaves a rule out)", lint_describe_gap(&writer->arena, writer, cause));
            status = STATUS_ERROR;
        }
    }
    return status;
}

static Status lint_inputs(Invocation *invocation, Output *output)
{
    const Settings *settings = invocation->settings;
    const LintFormat *format = formats[invocation->format];
    g_autoptr(SourceReader) sources =
        format == &lint_sarif ? source_reader_new(source_options(invocation)) : NULL;
    Linting linting = {invocation, settings, format, output, .sources = sources};
    invocation->pipeline.parts = PART_FINDINGS;
    invocation->pipeline.shows_findings = true;
    Status status = read_inputs(invocation, add_module, &linting);
    /* A script that reads our standard output gets a whole document even when nothing could be read. */
    if (!linting.writer.format && status == STATUS_ERROR && (output->temporary || format == &lint_text))
        return status;
    LintWriter *writer = writer_of(&linting);
    if (report_gaps(writer) == STATUS_ERROR)
        status = STATUS_ERROR;
    writer->incomplete = status == STATUS_ERROR;
    lint_end(writer);
    arena_free(&writer->arena);
    if (!output_commit(output))
        return STATUS_ERROR;
    return MAX(status, writer->by_severity[SEVERITY_ERROR] ? STATUS_FAILED : STATUS_DONE);
}

static Status run(Invocation *invocation)
{
    const Settings *settings = invocation->settings;
    if (!settings->list_rules && !invocation->operand_count && !invocation->log_paths)
        return usage_error(invocation, "lint needs an INPUT");
    g_auto(Output) output = {0};
    if (!output_open(&output, invocation))
        return STATUS_ERROR;
    if (!settings->list_rules)
        return lint_inputs(invocation, &output);
    formats[invocation->format]->list_rules(&output.terminal);
    return output_commit(&output) ? STATUS_DONE : STATUS_ERROR;
}

static const Option options[] = {
    {"deny", "RULE|all", option_rule, offsetof(Settings, denied),
     .help = "Make this rule's findings errors; may be repeated"},
    {"allow", "RULE|all", option_rule, offsetof(Settings, allowed),
     .help = "Leave out this rule's findings; may be repeated"},
    SOURCE_ROOT_OPTION,
    {"list-rules", NULL, option_flag, offsetof(Settings, list_rules),
     .help = "List the rules, and do no more"},
    {0},
};

const Command lint_command = {
    .name = "lint",
    .summary = "Find invalid instructions, likely bugs and slow patterns",
    .usage = "INPUT... [OPTION]...",
    .description =
        "Checks every function against the rules. Exits with 1 if a finding is an error or its rule "
        "is denied, and with 2 if a denied rule could not be checked. A rule that is named beats 'all', so "
        "--deny all --allow RULE denies the others.",
    .examples = STRINGS("ptxstat lint kernel.ptx", "ptxstat lint kernel.ptx --deny all",
                        "ptxstat lint build/ --format sarif -o ptxstat.sarif"),
    .most_operands = ANY_NUMBER,
    .formats = STRINGS("text", "json", "sarif"),
    .shared = OPTIONS_PIPELINE | OPTIONS_OUTPUT,
    .options = options,
    .settings_size = sizeof(Settings),
    .run = run,
};
