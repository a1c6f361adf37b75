#include "cli/findings.h"

#include "cli/inputs.h"
#include "cli/launches.h"
#include "cli/messages.h"

static bool add_module(ModuleResult *module, void *context)
{
    LintWriter *writer = context;
    if (module->is_module)
        lint_add(writer, module);
    print_messages(&writer->messages);
    module_result_free(module);
    return !ferror(writer->terminal->stream);
}

static Status write_findings(Invocation *invocation, const Checks *checks, LintWriter *writer, Output *output)
{
    writer->terminal = &output->terminal;
    writer->policy = &invocation->policy;
    writer->source_options = source_options(invocation);
    Status status = read_inputs(invocation, add_module, writer);
    /* A run that read nothing replaces no file, but a script that reads our standard output gets a whole
       document. */
    if (!writer->has_begun && status == STATUS_ERROR &&
        (output->temporary || invocation->format == OUTPUT_TEXT))
        return status;
    if (status != STATUS_ERROR)
        note_unmatched_acceptances(invocation, checks->rules);
    status = checks->conclude(invocation, writer, status);
    writer->incomplete = status == STATUS_ERROR;
    lint_end(writer);
    if (!output_commit(output))
        return STATUS_ERROR;
    return MAX(status, writer->by_severity[SEVERITY_ERROR] ? STATUS_FAILED : STATUS_DONE);
}

Status run_checks(Invocation *invocation, const Checks *checks, LintWriter *writer)
{
    const LintFormat *const formats[] = {
        [OUTPUT_TEXT] = checks->text_format, [OUTPUT_JSON] = &lint_json, [OUTPUT_SARIF] = &lint_sarif};
    writer->format = formats[invocation->format];
    g_auto(Output) output = {0};
    if (!output_open(&output, invocation))
        return STATUS_ERROR;
    if (!invocation->lists_rules)
        return write_findings(invocation, checks, writer, &output);
    writer->format->list_rules(&output.terminal, checks->rules);
    return output_commit(&output) ? STATUS_DONE : STATUS_ERROR;
}
