/* ptxstat help: a command's options, a topic, or the whole reference, as text, Markdown or a man page. */
#include "cli/help.h"

#include "base/suggest.h"
#include "cli/manual.h"
#include "cli/messages.h"
#include "cli/output.h"

void help_print_overview(FILE *stream)
{
    g_auto(Document) document = {.terminal = terminal_of(stream, COLOR_NEVER)};
    manual_write_overview(&document);
}

Status help_print_command(const Command *command)
{
    g_auto(Document) document = {.terminal = terminal_of(stdout, COLOR_NEVER)};
    manual_write_command(&document, command);
    return STATUS_DONE;
}

/* Says what is wrong if it returns NULL. */
static const Topic *find_topic(const char *name)
{
    Suggestion suggestion = {.typed = text_of(name)};
    for (const Topic *topic = topic_table; topic->name; topic++) {
        if (g_str_equal(topic->name, name))
            return topic;
        suggestion_offer(&suggestion, topic->name);
    }
    for (const Command *const *command = command_table; *command; command++)
        suggestion_offer(&suggestion, (*command)->name);
    print_mistyped(suggestion.best, "unknown command or topic '%s'", name);
    return NULL;
}

/* It has no date, so that a build can be reproduced. Option names read better unbroken and unstretched. */
static void write_man_title(FILE *stream)
{
    fputs(".TH PTXSTAT 1 \"\" \"ptxstat " PTXSTAT_VERSION
          "\" \"User Commands\"\n.nr HY 0\n.nh\n.ds AD l\n.ad l\n"
          ".SH NAME\nptxstat \\- static analyser and visualiser for NVIDIA PTX\n",
          stream);
}

static Status run(Invocation *invocation)
{
    bool is_man = invocation->format == OUTPUT_MAN;
    if (is_man && invocation->operand_count)
        return usage_error(invocation, "the man page has every command and topic, so it takes none");
    const char *name = is_man ? "all" : invocation->operands[0];
    const Command *command = name ? command_find(name) : NULL;
    const Topic *topic = name && !command ? find_topic(name) : NULL;
    g_auto(Output) output = {0};
    if ((name && !command && !topic) || !output_open(&output, invocation))
        return STATUS_ERROR;

    g_auto(Document) document = {.format = invocation->format, .terminal = output.terminal};
    if (is_man)
        write_man_title(output.stream);
    if (command)
        manual_write_command(&document, command);
    else if (topic)
        topic->write(&document);
    else
        manual_write_overview(&document);
    return output_commit(&output) ? STATUS_DONE : STATUS_ERROR;
}

const Command help_command = {
    .name = "help",
    .summary = "Describe a command, the metrics, the lint rules or the ready-made queries",
    .usage = "[COMMAND|metrics|rules|queries|all]",
    .examples = STRINGS("ptxstat help check", "ptxstat help metrics", "ptxstat help --format man | man -l -"),
    .most_operands = 1,
    .formats = STRINGS("text", "markdown", "man"),
    .shared = OPTIONS_OUTPUT,
    .run = run,
};
