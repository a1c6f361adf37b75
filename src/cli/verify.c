/* ptxstat verify: runs each kernel, and gives its findings and a verdict. */
#include "cli/findings.h"
#include "cli/inputs.h"
#include "cli/messages.h"

typedef struct {
    unsigned denied; /* a bit for each of `deniable` */
} Settings;

enum {
    DENIES_POSSIBLE = 1 << 0,
    DENIES_INCOMPLETE = 1 << 1,
};

static const char *const deniable[] = {"possible", "incomplete", NULL};

static bool option_denied(const OptionValue *value, void *field)
{
    unsigned choice;
    if (!option_choice(value, &choice))
        return false;
    *(unsigned *)field |= 1u << choice;
    return true;
}

/* A kernel with a possible finding may not have been run to its end either. */
static bool has_incomplete(const LintWriter *writer)
{
    VECTOR_EACH (kernel, writer->verdicts)
        if (kernel->verification.reason)
            return true;
    return false;
}

static Status conclude(const Invocation *invocation, LintWriter *writer, Status status)
{
    const Settings *settings = invocation->settings;
    if (!writer->verdicts.count && status != STATUS_ERROR)
        print_warning("there is no kernel to verify; a .func is verified in the kernels that call it");
    return settings->denied & DENIES_INCOMPLETE && (!writer->verdicts.count || has_incomplete(writer))
               ? MAX(status, STATUS_FAILED)
               : status;
}

static Status run(Invocation *invocation)
{
    const Settings *settings = invocation->settings;
    if (!invocation->lists_rules && !invocation->operand_count)
        return usage_error(invocation, "verify needs an INPUT");
    invocation->pipeline.parts = PART_VERIFICATION;
    g_auto(LintWriter)
        writer = {.levels.denied = settings->denied & DENIES_POSSIBLE ? VERIFY_RULES : 0, .verifies = true};
    return run_checks(invocation, &(Checks){&verify_text, VERIFY_RULES, conclude}, &writer);
}

static const Option options[] = {
    {"deny", "WHAT", option_denied, offsetof(Settings, denied), .choices = deniable,
     .help = "Fail on these too; may be repeated"},
    STEPS_OPTION,
    SOURCE_ROOT_OPTION,
    LIST_RULES_OPTION,
    {0},
};

const Command verify_command = {
    .name = "verify",
    .summary = "Find races, bad addresses and broken synchronisation",
    .usage = "INPUT... [OPTION]...",
    .description =
        "Runs blocks of each kernel with known thread ids and unknown data. A finding is definite if it "
        "happens for the given launch whatever memory holds, and possible if it rests on a guess. Exits "
        "with 1 on a definite finding, or on one that --deny names.",
    .examples =
        STRINGS("ptxstat verify kernel.ptx --block 256",
                "ptxstat verify gemm.ptx --kernel gemm --block 16,16 --grid 8,8 --arg 3=128",
                "ptxstat verify build/ --config ptxstat.ini --deny possible --format sarif -o verify.sarif"),
    .most_operands = ANY_NUMBER,
    .formats = STRINGS("text", "json", "sarif"),
    .shared = OPTIONS_PIPELINE | OPTIONS_OUTPUT,
    .options = options,
    .settings_size = sizeof(Settings),
    .run = run,
};
