/* ptxstat merge: adds databases, such as the shards of an index, to one. */
#include "cli/inputs.h"
#include "cli/messages.h"
#include "results/figures.h"
#include "store/load.h"
#include "store/store.h"

typedef struct {
    const char *database;
    double wait_seconds;
} Settings;

static void print_summary(Invocation *invocation, const size_t changes[FILE_CHANGE_COUNT])
{
    const Settings *settings = invocation->settings;
    print_note(
        "merged into %s; files, or shards of them: %zu added, %zu replaced, %zu there already, %zu dropped",
        settings->database, changes[FILE_ADDED], changes[FILE_REPLACED], changes[FILE_UNCHANGED],
        changes[FILE_DROPPED]);
    if (changes[FILE_OUTDATED])
        print_note("left out %s, of which a later version was indexed under the same path and label",
                   format_count(&invocation->arena, changes[FILE_OUTDATED], "file"));
}

static Status run(Invocation *invocation)
{
    const Settings *settings = invocation->settings;
    if (!settings->database)
        return usage_error(invocation, "--db is needed");
    size_t changes[FILE_CHANGE_COUNT] = {0};
    Store *store = store_open(settings->database, settings->wait_seconds);
    store_merge(store, invocation->operands, changes);
    print_diagnostics("ptxstat", &store->diagnostics);
    Status status = diagnostics_have_error(&store->diagnostics) ? STATUS_ERROR : STATUS_DONE;
    g_autofree char *incomplete = describe_all_gaps(&store->database, NULL);
    g_autofree char *error = store_close(store);
    if (error)
        print_error("%s: %s", settings->database, error);
    else
        print_summary(invocation, changes);
    if (!error && incomplete)
        print_warning("%s: %s", settings->database, incomplete);
    return error ? STATUS_ERROR : status;
}

static const Option options[] = {
    {"db", "FILE", option_string, offsetof(Settings, database), .help = "The database to add them to"},
    {"wait", "SECONDS", option_seconds, offsetof(Settings, wait_seconds), .help = WAIT_HELP},
    {0},
};

const Command merge_command = {
    .name = "merge",
    .summary = "Add databases, such as the shards of an index, to one",
    .usage = "DB... --db FILE",
    .description =
        "Adds the rows of each database to FILE, which is created if need be. The order makes no "
        "difference, nor does merging one twice. Of two versions of a file under one path and label, "
        "the one that was indexed later stays, and so a file that was pruned later is dropped.",
    .examples = STRINGS("ptxstat merge part-*.db --db kernels.db"),
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .options = options,
    .settings_size = sizeof(Settings),
    .run = run,
};
