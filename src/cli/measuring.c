/* Prepares --ptxas, --ptxas-log and --nvdisasm before a command starts, so that a mistake in them changes no
 * file. */

#include <errno.h>

#include "cli/command.h"
#include "cli/messages.h"
#include "input/files.h"
#include "input/nvdisasm/nvdisasm.h"
#include "input/ptx_text.h"

enum {
    UNASKED_SECONDS = 30
};

static bool open_ptxas(Invocation *invocation)
{
    const char *problem = tool_open(&invocation->ptxas, "ptxas", &invocation->arena);
    if (problem)
        print_error(
            "cannot run ptxas: %s; put the CUDA toolkit's bin folder on PATH, or name the program with "
            "--ptxas=PATH. It needs no GPU",
            problem);
    invocation->pipeline.ptxas = &invocation->ptxas;
    return !problem;
}

static bool open_nvdisasm(Invocation *invocation)
{
    Tool *nvdisasm = &invocation->nvdisasm;
    const char *found = g_str_equal(nvdisasm->program, "nvdisasm")
                            ? nvdisasm_find(invocation->ptxas.program, &invocation->arena)
                            : NULL;
    nvdisasm->program = found ? found : nvdisasm->program;
    const char *problem = tool_open(nvdisasm, "nvdisasm", &invocation->arena);
    if (problem)
        print_error("cannot run nvdisasm: %s; put the CUDA toolkit's bin folder on PATH, or name the program "
                    "with --nvdisasm=PATH. It needs no GPU",
                    problem);
    invocation->pipeline.nvdisasm = nvdisasm;
    return !problem;
}

static const Tool *open_unasked(Invocation *invocation, Tool *tool, const char *name, const char *advice)
{
    if (!tool->program)
        return NULL;
    tool->seconds = tool->seconds > 0 ? tool->seconds : UNASKED_SECONDS;
    const char *problem = tool_open(tool, name, &invocation->arena);
    if (problem)
        print_warning("cannot run %s: %s%s", name, problem, advice);
    return problem ? NULL : tool;
}

const Tool *find_nvdisasm(Invocation *invocation)
{
    if (invocation->skips_nvdisasm)
        return NULL;
    invocation->nvdisasm.program = nvdisasm_find(invocation->ptxas.program, &invocation->arena);
    return open_unasked(invocation, &invocation->nvdisasm, "nvdisasm",
                        "; give --no-nvdisasm to do without it");
}

const Tool *find_ptxas(Invocation *invocation)
{
    g_autofree char *found = g_find_program_in_path("ptxas");
    invocation->ptxas.program = arena_string(&invocation->arena, found);
    return open_unasked(invocation, &invocation->ptxas, "ptxas", "");
}

static bool read_logs(Invocation *invocation)
{
    for (const char **path = invocation->log_paths; *path; path++) {
        g_auto(Blob) text = text_file_open(*path);
        if (!text.owner) {
            print_error("cannot read the log %s: %s", *path, g_strerror(errno));
            return false;
        }
        if (!ptxas_log_read(&invocation->log, text.bytes)) {
            print_error(
                "%s holds no counts from ptxas; build with -Xptxas -v, and save the standard error too",
                *path);
            return false;
        }
        invocation->log.written_at = MAX(invocation->log.written_at, file_written_at(*path));
    }
    g_autofree char *source = g_strjoinv("+", (char **)invocation->log_paths);
    invocation->pipeline.log = &invocation->log;
    invocation->pipeline.log_source = arena_string(&invocation->arena, source);
    return true;
}

/* This happens with "--ptxas /opt/cuda/bin/ptxas", where the space makes the path an input. */
static bool has_as_input(const Invocation *invocation, const char *ending)
{
    for (const char **operand = invocation->operands; *operand; operand++)
        if (g_str_has_suffix(*operand, ending) && g_file_test(*operand, G_FILE_TEST_IS_REGULAR))
            return true;
    return false;
}

static const char *find_mistake(Invocation *invocation)
{
    if (invocation->nvdisasm.program && invocation->pipeline.measured_only)
        return "--measured-only reads no machine code, so it cannot go with --nvdisasm";
    if (invocation->nvdisasm.program && invocation->skips_nvdisasm)
        return "give --nvdisasm or --no-nvdisasm, not both";
    if (invocation->nvdisasm.program && has_as_input(invocation, "/nvdisasm"))
        return "write --nvdisasm=PATH, with no space";
    if (!invocation->ptxas.program)
        return invocation->ptxas.options && !names_source(invocation) ? "--ptxas-option needs --ptxas" : NULL;
    if (invocation->log_paths)
        return "give --ptxas or --ptxas-log, not both";
    return has_as_input(invocation, "/ptxas") ? "write --ptxas=PATH, with no space" : NULL;
}

bool measuring_prepare(Invocation *invocation)
{
    const char *mistake = find_mistake(invocation);
    if (mistake) {
        usage_error(invocation, "%s", mistake);
        return false;
    }
    if (invocation->nvdisasm.program && !open_nvdisasm(invocation))
        return false;
    if (invocation->ptxas.program)
        return open_ptxas(invocation);
    return !invocation->log_paths || read_logs(invocation);
}
