#include "input/ptxas/ptxas.h"

#include "input/ptx_text.h"
#include "input/ptxas/steps.h"

/* ptxas refuses NULs and bytes beyond ASCII, even in a comment. Line markers are blanked, because ptxas would
   number its errors by them. Each line keeps its number. */
static GString *clean_text(Text module)
{
    GString *clean = g_string_sized_new(module.length + 1);
    for (Text rest = module; rest.length;) {
        Text line = text_take_line(&rest);
        for (size_t at = is_line_marker(line) ? line.length : 0; at < line.length; at++) {
            char byte = line.data[at];
            if (byte != '\r')
                g_string_append_c(clean, g_ascii_isprint(byte) ? byte : byte & 0x80 ? '?' : ' ');
        }
        g_string_append_c(clean, '\n');
    }
    return clean;
}

/* Without --compile-only ptxas would drop every function of a module with no kernel. */
static StringVector arguments_for(const Tool *ptxas, const PtxasInput *input, bool relocatable, Arena *arena)
{
    StringVector arguments = {0};
    if (input->target)
        VECTOR_PUSH(arena, arguments, arena_format(arena, "-arch=%s", input->target));
    const char *recorded = arena_format(arena, "%s %s", relocatable ? "-c" : "",
                                        input->recorded_options ? input->recorded_options : "");
    reuse_options(&arguments, arena, recorded, ptxas->options);
    for (const char *const *option = ptxas->options; option && *option; option++)
        VECTOR_PUSH(arena, arguments, *option);
    return arguments;
}

static Process run(const Tool *ptxas, StringVector arguments, const GString *text, PtxasOutput *output,
                   Arena *arena)
{
    output->options = "";
    for (uint32_t at = 0; at < arguments.count; at++)
        output->options = arena_format(arena, "%s%s%s", output->options, at ? " " : "", arguments.items[at]);
    VECTOR_PUSH(arena, arguments, "-v");
    Process process =
        tool_run(ptxas, &(ToolRun){arguments, {text->str, text->len}, PTXAS_INPUT_NAME, "module.cubin"});
    if (!process.failure) {
        output->printed = g_bytes_ref(process.errors);
        output->cubin = g_bytes_ref(process.output);
    }
    return process;
}

static const char *remedy(const Process *process)
{
    Text printed = text_of_bytes(process->errors);
    if (process->timed_out)
        return "allow it longer with --ptxas-timeout";
    if (text_contains(printed, "Unsupported .version"))
        return "name a newer ptxas with --ptxas=PATH";
    if (text_contains(printed, "'gpu-name'") || text_contains(printed, ".target"))
        return "choose another target with --arch, or another ptxas with --ptxas=PATH";
    return "check the PTX and any --ptxas-option, or name another ptxas with --ptxas=PATH";
}

PtxasOutput ptxas_assemble(const Tool *ptxas, const PtxasInput *input, Arena *arena, Diagnostics *diagnostics)
{
    PtxasOutput output = {0};
    g_autoptr(GString) text = clean_text(input->module);
    g_auto(Process) process =
        run(ptxas, arguments_for(ptxas, input, !input->has_kernel, arena), text, &output, arena);
    /* Only ptxas knows which functions with no body the system supplies. */
    if (process.failure && text_contains(text_of_bytes(process.errors), "Unresolved extern")) {
        process_clear(&process);
        process = run(ptxas, arguments_for(ptxas, input, true, arena), text, &output, arena);
    }
    const char *other = read_messages(text_of_bytes(process.errors), input, arena, diagnostics);
    if (process.failure)
        diagnose(diagnostics, arena, SEVERITY_ERROR, "'ptxas %s' %s%s%s; %s", output.options, process.failure,
                 other ? ": " : "", other ? other : "", remedy(&process));
    return output;
}

void ptxas_output_clear(PtxasOutput *output)
{
    g_clear_pointer(&output->printed, g_bytes_unref);
    g_clear_pointer(&output->cubin, g_bytes_unref);
}
