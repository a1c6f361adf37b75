/* Picks the command, and turns its outcome into the exit status. */
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <unistd.h>

#include "base/leftover.h"
#include "base/suggest.h"
#include "cli/help.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "gate/baseline/baseline.h"
#include "render/graph/layout.h"
#include "render/json.h"
#include "store/schema.h"

static const char *nearest_command(const char *word)
{
    Suggestion suggestion = {.typed = text_of(word)};
    for (const Command *const *command = command_table; *command; command++)
        suggestion_offer(&suggestion, (*command)->name);
    return suggestion.best ? suggestion.best : suggest(suggestion.typed, STRINGS("--version"));
}

static Status version(void)
{
    puts("ptxstat " PTXSTAT_VERSION);
    printf("JSON format %d\n", JSON_FORMAT_VERSION);
    printf("database format %u\n", schema_migrations.count);
    printf("baseline format %d\n", BASELINE_FORMAT_VERSION);
    return STATUS_DONE;
}

static Status dispatch(int count, char **arguments)
{
    if (count < 2) {
        help_print_overview(stderr);
        return STATUS_ERROR;
    }
    const char *first = arguments[1];
    if (g_strv_contains(STRINGS("--help", "-h"), first))
        first = help_command.name;
    if (strcmp(first, COMPLETE_ARGUMENT) == 0)
        return complete_words(count - 2, arguments + 2);
    if (strcmp(first, "--version") == 0)
        return version();
    /* Graphviz's plugins never free their memory, so this process ends with no clean-up. */
    if (strcmp(first, LAYOUT_ARGUMENT) == 0)
        _exit(layout_serve() ? STATUS_DONE : STATUS_ERROR);
    const Command *command = command_find(first);
    if (command)
        return command_run(command, count - 1, arguments + 1);
    if (!strpbrk(first, "./-") && !g_file_test(first, G_FILE_TEST_EXISTS) && nearest_command(first)) {
        print_mistyped(nearest_command(first), "unknown command '%s'", first);
        return STATUS_ERROR;
    }
    return command_run(&report_command, count, arguments);
}

/* Modules are unpacked one after another. Without this, each would get fresh pages from the kernel. */
static void keep_freed_memory(void)
{
#ifdef M_TRIM_THRESHOLD
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
#endif
}

static void end_tidily(int signal_number)
{
    leftovers_remove();
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

/* A closed pipe ends the program quietly, even if the parent ignores SIGPIPE. A limit on file size shows as a
   failed write. */
static void handle_signals(void)
{
    signal(SIGPIPE, SIG_DFL);
    signal(SIGCHLD, SIG_DFL);
    signal(SIGXFSZ, SIG_IGN);
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
    struct sigaction tidy = {.sa_handler = end_tidily}, inherited;
    sigfillset(&tidy.sa_mask);
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        if (sigaction(endings[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaction(endings[i], &tidy, NULL);
}

/* If a standard stream is closed, the next file opened would take its number and get its writes. This fills
   the number with a file on which reading or writing fails. */
static void reserve_closed_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

int main(int count, char **arguments)
{
    reserve_closed_streams();
    handle_signals();
    setvbuf(stderr, NULL, _IOLBF, 0);
    keep_freed_memory();
    Status status = dispatch(count, arguments);
    return output_flush_stdout() ? (int)status : STATUS_ERROR;
}
