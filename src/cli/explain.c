/* ptxstat explain: says why one function costs what it costs. */
#include "render/explain/explain.h"
#include "cli/inputs.h"
#include "cli/output.h"

typedef struct {
    unsigned annotate, pick;
    bool detail;
} Settings;

static Status run(Invocation *invocation)
{
    const Settings *settings = invocation->settings;
    g_auto(Output) output = {0};
    if (!output_open(&output, invocation))
        return STATUS_ERROR;
    invocation->pipeline.parts = PART_ALL_METRICS | PART_EXPLANATION | PART_FINDINGS;
    invocation->pipeline.machine_parts = PART_EXPLANATION | PART_MNEMONICS;
    Picker picker;
    Status status = pick(invocation, PICK_BUILD, settings->pick, &picker);
    g_autoptr(ModuleResult) module = picker.picked.module;
    if (!module)
        return STATUS_ERROR;
    builds_keep_named(&picker.matches, picker.picked.function->name);
    g_autoptr(SourceReader) reader = source_reader_new(source_options(invocation));
    ExplainRequest request = {module,
                              picker.picked.function,
                              .builds = picker.matches,
                              .sources = {reader, module->source},
                              .annotate = settings->annotate,
                              .detail = settings->detail};
    if (invocation->format == OUTPUT_TEXT)
        explain_text(&request, &output.terminal);
    else
        explain_json(&request, output.stream);
    return output_commit(&output) ? status : STATUS_ERROR;
}

static const Option options[] = {
    {"annotate", "WHAT", option_optional_choice, offsetof(Settings, annotate), .implied = "source",
     .choices = STRINGS("source", "ptx"),
     .help = "Print the source, or the PTX if there is none, with pressure and marks in the margin"},
    SOURCE_ROOT_OPTION,
    {"detail", NULL, option_flag, offsetof(Settings, detail), .help = "List every value, loop and finding"},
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
        "which of them stand in the way of higher occupancy; then its spills, loops and findings. "
        "--kernel may be left out if there is only one kernel. Build with -lineinfo for source lines.",
    .examples =
        STRINGS("ptxstat explain gemm.ptx --kernel gemm --ptxas", "ptxstat explain gemm.ptx --annotate"),
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .formats = STRINGS("text", "json"),
    .shared = OPTIONS_PIPELINE | OPTIONS_OUTPUT,
    .options = options,
    .settings_size = sizeof(Settings),
    .run = run,
};
