/* ptxstat explain: says why one function costs what it costs. */
#include "render/explain/explain.h"
#include "cli/inputs.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "gate/acceptance.h"
#include "results/names.h"
#include "trials/trials.h"

enum {
    USUAL_TRIALS = 24,
    USUAL_TRIAL_SECONDS = 120,
};

typedef struct {
    const char *patch_path;
    double trial_seconds;
    unsigned annotate, pick, trial_count;
    bool detail, tries;
} Settings;

/* Runs nvdisasm on the picked function alone. If it was not asked for, its failure is only a warning: the
   command then gives all that it would give on a machine with no nvdisasm. */
static Status examine(Invocation *invocation, const Tool *asked, ExplainRequest *request)
{
    FunctionResult *function = (FunctionResult *)request->function;
    if (!can_examine(function)) {
        if (asked)
            print_warning("--nvdisasm has no machine code to read; give a cubin for sm_70 to sm_121, or add "
                          "--ptxas");
        return STATUS_DONE;
    }
    const Tool *nvdisasm = asked ? asked : find_nvdisasm(invocation);
    const char *problem =
        examine_machine_code(&invocation->pipeline, nvdisasm, (ModuleResult *)request->module,
                             (ChosenFunctions){&function, .count = 1});
    request->nvdisasm = nvdisasm;
    request->nvdisasm_problem = problem;
    g_auto(Arena) scratch = {0};
    if (problem)
        print_message(asked ? SEVERITY_ERROR : SEVERITY_WARNING, NULL, "no live registers for '%s': %s",
                      name_for_message(&scratch, function->name), problem);
    return problem && asked ? STATUS_ERROR : STATUS_DONE;
}

/* Source brings the ptxas of its compiler, and any other input gets that on PATH. */
static bool prepare_trials(Invocation *invocation)
{
    const Settings *settings = invocation->settings;
    if (!settings->tries && (settings->patch_path || settings->trial_count || settings->trial_seconds))
        return !usage_error(invocation, "--patch, --try-count and --try-seconds need --try");
    if (settings->tries && invocation->log_paths)
        return !usage_error(invocation, "--try runs ptxas, so it cannot go with --ptxas-log");
    invocation->compiling.lists_files = settings->tries;
    invocation->pipeline.keeps_ptx |= settings->tries;
    if (!settings->tries || invocation->pipeline.ptxas || names_source(invocation))
        return true;
    invocation->ptxas.program = "ptxas";
    return measuring_prepare(invocation);
}

static const char *why_untriable(const TrialRequest *request)
{
    const FunctionResult *kernel = request->kernel;
    if (!kernel->is_entry)
        return "it is a device function; name a kernel that calls it";
    if (!kernel->explanation || !request->module->ptx_text)
        return "it has no PTX; name its .cu file, with -p BUILD for the build's flags";
    bool has_ptxas = request->compilation ? request->compilation->ptxas : request->options->ptxas;
    if (!has_ptxas || !is_known(kernel->metrics[METRIC_SPILL_STORE_BYTES]))
        return "ptxas has not assembled it as it is; give --ptxas, and for code that is linked later, name "
               "its source";
    return NULL;
}

/* With no patch, the file is emptied, so that an earlier one cannot be taken for this run's. */
static bool save_patch(const Invocation *invocation, const Trial *best)
{
    Invocation aimed = *invocation;
    aimed.output = ((const Settings *)invocation->settings)->patch_path;
    g_auto(Output) output = {0};
    if (!output_open(&output, &aimed))
        return false;
    if (best && best->patch.length)
        fwrite(best->patch.data, 1, best->patch.length, output.stream);
    else
        print_note("there is no patch, so %s is empty", aimed.output);
    return output_commit(&output);
}

static Status try_changes(Invocation *invocation, ExplainRequest *request)
{
    const Settings *settings = invocation->settings;
    const ModuleResult *module = request->module;
    TrialRequest wanted = {
        &invocation->pipeline,
        module,
        request->function,
        module->is_compiled
            ? find_compilation(invocation->pipeline.input.compilations, module->source, module->target)
            : NULL,
        request->sources,
        settings->trial_count ? settings->trial_count : USUAL_TRIALS,
        .most_seconds = settings->trial_seconds ? settings->trial_seconds : USUAL_TRIAL_SECONDS};
    if (why_untriable(&wanted)) {
        print_error("cannot try changes to '%s': %s",
                    name_for_message(&invocation->arena, request->function->name), why_untriable(&wanted));
        return STATUS_ERROR;
    }
    wanted.advised_loop = advised_loop(&invocation->arena, request);
    Trials trials = run_trials(&wanted, &invocation->arena);
    request->trials = arena_copy(&invocation->arena, &trials, sizeof trials);
    if (settings->patch_path && !save_patch(invocation, best_trial(&trials)))
        return STATUS_ERROR;
    request->patch_path = settings->patch_path;
    return STATUS_DONE;
}

static Status run(Invocation *invocation)
{
    const Settings *settings = invocation->settings;
    const Tool *nvdisasm = g_steal_pointer(&invocation->pipeline.nvdisasm);
    g_auto(Output) output = {0};
    if (!output_open(&output, invocation))
        return STATUS_ERROR;
    invocation->pipeline.parts =
        PART_ALL_METRICS | PART_EXPLANATION | PART_FINDINGS | PART_VISITS | PART_HOT_WORK;
    invocation->pipeline.machine_parts = PART_EXPLANATION | PART_MNEMONICS;
    invocation->pipeline.keeps_cubins = true;
    invocation->pipeline.keeps_ptx = !invocation->skips_verify;
    if (!prepare_trials(invocation))
        return STATUS_ERROR;
    Picker picker;
    Status status = pick(invocation, PICK_BUILD, settings->pick, &picker);
    g_autoptr(ModuleResult) module = picker.picked.module;
    if (!module)
        return STATUS_ERROR;
    if (settings->annotate == ANNOTATE_SASS && !has_machine_listing(picker.picked.function)) {
        print_error("--annotate=sass needs machine code; give a cubin for sm_70 to sm_121, or add --ptxas");
        return STATUS_ERROR;
    }
    if (!invocation->skips_verify)
        verify_function(&invocation->pipeline, module, (FunctionResult *)picker.picked.function);
    builds_keep_named(&picker.matches, picker.picked.function->name);
    g_autoptr(SourceReader) reader = source_reader_new(source_options(invocation));
    ExplainRequest request = {module,
                              picker.picked.function,
                              .builds = picker.matches,
                              .sources = {reader, module->source},
                              .annotate = settings->annotate,
                              .detail = settings->detail};
    Status examined = examine(invocation, nvdisasm, &request);
    accept_findings(&invocation->policy, module);
    Status tried = settings->tries ? try_changes(invocation, &request) : STATUS_DONE;
    if (invocation->format == OUTPUT_TEXT)
        explain_text(&request, &output.terminal);
    else
        explain_json(&request, output.stream);
    return output_commit(&output) ? MAX(status, MAX(examined, tried)) : STATUS_ERROR;
}

static const Option options[] = {
    {"annotate", "WHAT", option_optional_choice, offsetof(Settings, annotate), .implied = "source",
     .choices = STRINGS("source", "ptx", "sass"),
     .help =
         "Print the source, the PTX, or both with the machine code, with pressure and marks in the margin"},
    SOURCE_ROOT_OPTION,
    {"detail", NULL, option_flag, offsetof(Settings, detail), .help = "List every value, loop and finding"},
    NO_NVDISASM_OPTION,
    NO_VERIFY_OPTION,
    STEPS_OPTION,
    {"try", NULL, option_flag, offsetof(Settings, tries),
     .help = "Compile launch bounds, less unrolling and less inlining, and give a patch for the best"},
    {"try-count", "N", option_positive, offsetof(Settings, trial_count),
     .help = "The most changes to compile (default: 24)"},
    {"try-seconds", "SECONDS", option_seconds, offsetof(Settings, trial_seconds),
     .help = "The most time to spend on those (default: 120)"},
    {"patch", "FILE", option_string, offsetof(Settings, patch_path), .is_single = true,
     .help = "Save the patch of the best change"},
    {"pick", "N", option_positive, offsetof(Settings, pick),
     .help = "Explain the Nth of the functions that match"},
    {0},
};

const Command explain_command = {
    .name = "explain",
    .summary = "Say where a kernel's registers go, and what to change",
    .usage = "INPUT... [--kernel PATTERN] [--annotate]",
    .description =
        "Shows which values hold one function's registers, by the source line that made them, and "
        "which of them stand in the way of higher occupancy; then its spills, loops and findings, and "
        "verify's verdict. "
        "With a cubin or --ptxas, and nvdisasm at hand, these are the real registers of the machine code. "
        "--kernel may be left out if there is only one kernel. Build with -lineinfo for source lines.",
    .examples =
        STRINGS("ptxstat explain gemm.ptx --kernel gemm --ptxas", "ptxstat explain gemm.ptx --annotate",
                "ptxstat explain gemm.cu --arch sm_80 --block 256 --try --patch best.diff"),
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .formats = STRINGS("text", "json"),
    .shared = OPTIONS_PIPELINE | OPTIONS_GPU | OPTIONS_OUTPUT,
    .options = options,
    .settings_size = sizeof(Settings),
    .run = run,
};
