/* ptxstat lint: the findings of every rule, and an exit status for CI. */
#include "cli/findings.h"
#include "cli/inputs.h"
#include "cli/messages.h"

/* The rules that one option named. */
typedef struct {
    bool all;
    RuleSet named;
} RuleChoice;

typedef struct {
    RuleChoice denied, allowed;
    bool detail;
} Settings;

static bool option_rule(const OptionValue *value, void *field)
{
    RuleChoice *choice = field;
    const char *nearest = NULL;
    RuleSet rules = rules_named(value->text, &nearest);
    if (!rules)
        print_mistyped(nearest, "there is no rule '%s' (see --list-rules)", value->text);
    else if (!(rules & LINT_RULES))
        print_error("the rule '%s' is checked by ptxstat verify, and not by lint", value->text);
    choice->all |= rules == ALL_RULES;
    choice->named |= rules == ALL_RULES ? 0 : rules;
    return rules & LINT_RULES;
}

/* A rule's name beats "all", and otherwise --allow beats --deny. */
static RuleLevels levels_of(const Settings *settings)
{
    RuleSet allowed =
        settings->allowed.named | (settings->allowed.all ? ALL_RULES & ~settings->denied.named : 0);
    return (RuleLevels){allowed, (settings->denied.all ? ALL_RULES : settings->denied.named) & ~allowed};
}

/* A denied rule that could not be checked has not passed. */
static Status report_gaps(G_GNUC_UNUSED const Invocation *invocation, LintWriter *writer, Status status)
{
    for (UncheckedCause cause = 0; cause < UNCHECKED_CAUSE_COUNT; cause++) {
        if (lint_gap_is_denied(writer, cause)) {
            print_error("%s (--allow leaves a rule out)", lint_describe_gap(&writer->arena, writer, cause));
            status = STATUS_ERROR;
        }
    }
    return status;
}

static Status run(Invocation *invocation)
{
    const Settings *settings = invocation->settings;
    if (!invocation->lists_rules && !invocation->operand_count && !invocation->log_paths)
        return usage_error(invocation, "lint needs an INPUT");
    invocation->pipeline.parts = PART_FINDINGS | PART_VISITS;
    invocation->pipeline.shows_findings = true;
    g_auto(LintWriter) writer = {.levels = levels_of(settings), .detail = settings->detail};
    return run_checks(invocation, &(Checks){&lint_text, LINT_RULES, report_gaps}, &writer);
}

static const Option options[] = {
    {"deny", "RULE|all", option_rule, offsetof(Settings, denied),
     .help = "Make this rule's findings errors; may be repeated"},
    {"allow", "RULE|all", option_rule, offsetof(Settings, allowed),
     .help = "Leave out this rule's findings; may be repeated"},
    {"detail", NULL, option_flag, offsetof(Settings, detail),
     .help = "In text, also list the notes on code that is outside loops or never runs"},
    SOURCE_ROOT_OPTION,
    COUNT_STEPS_OPTION,
    LIST_RULES_OPTION,
    {0},
};

const Command lint_command = {
    .name = "lint",
    .summary = "Find invalid instructions, likely bugs and slow patterns",
    .usage = "INPUT... [OPTION]...",
    .description =
        "Checks every function against the rules. The text has the worst finding first, and one for each "
        "source line and rule. Exits with 1 if a finding is an error or its rule "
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
