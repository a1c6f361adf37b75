/* ptxstat html: writes the page as one file. */
#include <unistd.h>

#include "cli/inputs.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "cli/snapshots.h"
#include "render/page/data.h"
#include "results/figures.h"
#include "server/page.h"
#include "server/standalone.h"

enum {
    DEFAULT_KERNELS = 200,
    UNASKED_DISASSEMBLIES = 8,
    DEFAULT_DETAIL_BYTES = 20 << 20,
};

typedef struct {
    const char *old;
    unsigned most_kernels;
    bool verifies;
} Settings;

typedef struct {
    Standalone *page;
    size_t modules;
} Writing;

static bool add_module(ModuleResult *module, void *context)
{
    Writing *writing = context;
    writing->modules += module->is_module;
    standalone_add(writing->page, module);
    return true;
}

static const char *title_of(Invocation *invocation)
{
    if (!invocation->operand_count)
        return invocation->pipeline.log_source;
    const char *path = invocation->operands[0];
    const char *first = g_str_equal(path, "-") ? "standard input" : path;
    unsigned others = invocation->operand_count - 1;
    return others ? arena_format(&invocation->arena, "%s and %u more", first, others) : first;
}

static void note_what_is_left_out(Invocation *invocation, StandaloneCounts counts)
{
    const Settings *settings = invocation->settings;
    if (counts.detailed < counts.functions)
        print_note("all %u functions are listed, and the %u %s the most registers carry their full detail; "
                   "--max-kernels or --kernel changes that, and 'ptxstat serve' has no such limit",
                   counts.functions, counts.detailed, settings->old ? "that changed or have" : "with");
    if (counts.changes_left_out)
        print_note("there was no room for the code of %s that changed",
                   format_count(&invocation->arena, counts.changes_left_out, "function"));
    const SourceFile *file = counts.left_out;
    if (file && !invocation->source_roots)
        print_note("the PTX names source files; --source-root DIR puts them in the page");
    else if (file && !counts.found_sources &&
             (file->status == SOURCE_MISSING || file->status == SOURCE_OUTSIDE))
        print_warning("none of the source files that the PTX names is under --source-root");
    else if (file && file->status == SOURCE_FOUND)
        print_note("%s is too large for the page", file->path);
    else if (file && !is_library_path(file->name))
        print_note("%s", source_file_caveat(&invocation->arena, file));
}

static void compare(Invocation *invocation, Changes *changes, Status status)
{
    changes_compare(changes, database_input(invocation, changes->old_name).path);
    note_acceptances(&changes->comparison, invocation);
    if (status == STATUS_ERROR)
        mark_incomplete(&changes->comparison);
}

/* `changes` is NULL if there is nothing to compare with. `status` is that of reading its old side. */
static Status write_page(Invocation *invocation, Disassembler disassembler, Changes *changes, Status status,
                         Output *output)
{
    const Settings *settings = invocation->settings;
    const char *title = title_of(invocation);
    g_autoptr(SourceReader) sources = page_source_reader_new(source_options(invocation));
    g_autoptr(Standalone) page = standalone_new((StandaloneOptions){
        .title = title,
        .sources = sources,
        .changes = changes,
        .limits_changes = settings->most_kernels,
        .most_kernels = settings->most_kernels ? settings->most_kernels : DEFAULT_KERNELS,
        .most_detail_bytes = settings->most_kernels ? SIZE_MAX : DEFAULT_DETAIL_BYTES,
        .disassembler = disassembler,
        .verifies = settings->verifies,
    });
    Writing writing = {page, 0};
    invocation->pipeline.parts |= KERNEL_VIEW_PARTS;
    Status own_status = changes ? take_snapshot_through(invocation, &changes->new, add_module, &writing)
                                : read_inputs(invocation, add_module, &writing);
    if (own_status != STATUS_DONE && !writing.modules)
        return own_status;
    status = MAX(status, own_status);
    if (changes)
        compare(invocation, changes, status);
    note_what_is_left_out(invocation, standalone_write(page, output->stream));
    return output_commit(output) ? status : STATUS_ERROR;
}

static Status write_page_with_changes(Invocation *invocation, Disassembler disassembler, Output *output)
{
    const Settings *settings = invocation->settings;
    g_autoptr(Changes) changes = changes_new(settings->old, &invocation->policy, disassembler);
    invocation->pipeline.parts |= PART_INSPECTION;
    Status status = read_side_through(invocation, settings->old, &changes->old, changes_take_old, changes);
    if (status == STATUS_ERROR && !changes->old.records.count)
        return STATUS_ERROR;
    return write_page(invocation, disassembler, changes, status, output);
}

bool can_make_page(const Invocation *invocation)
{
    if (page_is_built())
        return true;
    print_error("'%s' needs the page, and this ptxstat was built without Node.js or with -DPTXSTAT_WEB=OFF",
                invocation->command->name);
    print_note("install Node.js 12 and npm 7 or later ones, and build again with -DPTXSTAT_WEB=ON");
    return false;
}

static Status run(Invocation *invocation)
{
    const Settings *settings = invocation->settings;
    if (!can_make_page(invocation))
        return STATUS_ERROR;
    if (!invocation->output && isatty(STDOUT_FILENO))
        return usage_error(invocation, "-o FILE is needed");
    g_auto(Output) output = {0};
    if (!output_open(&output, invocation))
        return STATUS_ERROR;
    PipelineOptions *pipeline = &invocation->pipeline;
    const Tool *asked = g_steal_pointer(&pipeline->nvdisasm);
    Disassembler disassembler = {asked ? asked : find_nvdisasm(invocation),
                                 asked ? UINT_MAX : UNASKED_DISASSEMBLIES};
    pipeline->parts = settings->verifies ? PART_VERIFICATION : 0;
    pipeline->machine_parts |= PART_BLOCKS;
    pipeline->keeps_cubins = true;
    return settings->old ? write_page_with_changes(invocation, disassembler, &output)
                         : write_page(invocation, disassembler, NULL, STATUS_DONE, &output);
}

const Command html_command = {
    .name = "html",
    .summary = "Write a page to explore the kernels in, as one file",
    .usage = "INPUT... -o FILE",
    .description =
        "Writes one HTML file that opens offline: a table and plots of every function and, for each "
        "kernel, its graph, PTX, source and register pressure in linked panes.",
    .examples = STRINGS("ptxstat html gemm.ptx --source-root src -o gemm.html",
                        "ptxstat html libkernels.so --diff kernels.baseline -o report.html"),
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .shared = OPTIONS_PIPELINE | OPTIONS_GPU | OPTIONS_OUTPUT,
    .options =
        (const Option[]){
            PAGE_SOURCE_ROOT_OPTION,
            {"verify", NULL, option_flag, offsetof(Settings, verifies),
             .help = "Also verify each kernel, and draw the races that are found"},
            STEPS_OPTION,
            NO_NVDISASM_OPTION,
            {"diff", "OLD", option_string, offsetof(Settings, old),
             .help = "Add a comparison with an earlier build: an input, a baseline or a database"},
            {"max-kernels", "N", option_positive, offsetof(Settings, most_kernels),
             .help = "Give N functions their full detail: those that changed under --diff, then those with "
                     "the most registers (default: 200 or all that changed, up to 20 MB)"},
            {0},
        },
    .settings_size = sizeof(Settings),
    .run = run,
};
