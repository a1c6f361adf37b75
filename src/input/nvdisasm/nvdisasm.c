#include "input/nvdisasm/nvdisasm.h"

#include "input/files.h"

enum {
    LONGEST_MESSAGE = 200
};

static const char *find_beside(const char *program, Arena *arena)
{
    g_autofree char *found = program ? g_find_program_in_path(program) : NULL;
    const char *paths[] = {found, found ? real_path(arena, found) : NULL};
    for (size_t at = 0; at < G_N_ELEMENTS(paths) && paths[at]; at++) {
        g_autofree char *folder = g_path_get_dirname(paths[at]);
        const char *path = arena_format(arena, "%s/nvdisasm", folder);
        if (g_file_test(path, G_FILE_TEST_IS_EXECUTABLE) && !g_file_test(path, G_FILE_TEST_IS_DIR))
            return path;
    }
    return NULL;
}

const char *nvdisasm_find(const char *ptxas, Arena *arena)
{
    const char *neighbours[] = {"nvdisasm", ptxas, "ptxas", "nvcc"};
    const char *path = NULL;
    for (size_t at = 0; at < G_N_ELEMENTS(neighbours) && !path; at++)
        path = find_beside(neighbours[at], arena);
    return path;
}

/* Warnings come before the error, so this is the last line, less a lead such as "nvdisasm fatal   : ". */
static Text last_message(Text printed)
{
    Text last = text_slice(printed, 0, 0);
    while (printed.length) {
        Text line = text_take_line(&printed);
        last = line.length ? line : last;
    }
    if (text_starts_with(last, "nvdisasm ") && text_contains(last, " : "))
        last = text_from(last, MIN(text_find(last, 0, ':') + 2, last.length));
    return text_slice(last, 0, MIN(last.length, LONGEST_MESSAGE));
}

static const char *remedy(const Process *process)
{
    Text printed = text_of_bytes(process->errors);
    if (process->timed_out)
        return "allow it longer with --nvdisasm-timeout";
    if (text_contains(printed, "Invalid register count"))
        return "this nvdisasm gives no live ranges for a function that has all 255 registers; build with "
               "-maxrregcount=254 to see them";
    if (text_contains(printed, "switching to Old format"))
        return "the cubin is in the format of CUDA 12, so name that release's nvdisasm with --nvdisasm=PATH";
    if (text_contains(printed, "switching to Std format"))
        return "it is too old for this cubin, so name one of CUDA 13 or later with --nvdisasm=PATH";
    return "name the nvdisasm of the toolkit that built the cubin with --nvdisasm=PATH";
}

const char *nvdisasm_disassemble(const Tool *nvdisasm, Text cubin, CubinFunctions functions, Arena *arena)
{
    g_autoptr(GString) symbols = g_string_new(NULL);
    VECTOR_EACH (function, functions)
        g_string_append_printf(symbols, "%s%u", symbols->len ? "," : "", (*function)->symbol);
    const char *arguments[] = {"-c", "-plr", "-lrm", "narrow", "-fun", symbols->str};
    ToolRun run = {{arguments, .count = G_N_ELEMENTS(arguments)}, cubin, .input_name = "module.cubin"};
    g_auto(Process) process = tool_run(nvdisasm, &run);
    if (process.failure) {
        Text message = last_message(text_of_bytes(process.errors));
        return arena_format(arena, "nvdisasm %s%s%.*s; %s", process.failure, message.length ? ": " : "",
                            TEXT_ARGS(message), remedy(&process));
    }
    const char *flaw = nvdisasm_read_listing(text_of_bytes(process.output), functions, arena);
    return flaw ? arena_format(arena, "nvdisasm's listing %s; %s", flaw, remedy(&process)) : NULL;
}
