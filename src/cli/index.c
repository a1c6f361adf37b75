/* ptxstat index: analyses inputs into a SQLite database. */
#include <errno.h>

#include "cli/databases.h"
#include "cli/inputs.h"
#include "cli/interruption.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "input/ptx_text.h"
#include "results/figures.h"
#include "store/folders.h"
#include "store/indexer.h"
#include "store/load.h"

typedef struct {
    const char *database;
    const char **lists, **dropped_labels;
    IndexOptions index;
    double wait_seconds;
} Settings;

typedef VECTOR(const char *) Paths;

static bool option_shard(const OptionValue *value, void *field)
{
    g_auto(GStrv) parts = g_strsplit(value->text, "/", 0);
    guint64 index, count;
    if (g_strv_length(parts) != 2 || !g_ascii_string_to_unsigned(parts[1], 10, 1, INT_MAX, &count, NULL) ||
        !g_ascii_string_to_unsigned(parts[0], 10, 0, count - 1, &index, NULL))
        return option_refuse(value, "I/N, with I from 0 to N-1");
    *(Shard *)field = (Shard){(unsigned)index, (unsigned)count};
    return true;
}

/* A path to a line or, as `find -print0` writes them, each ended by NUL. */
static bool add_listed(Arena *arena, const char *list, Paths *paths)
{
    g_auto(Blob) file = blob_open(list);
    if (!file.owner) {
        print_error("cannot read the list %s: %s", list, g_strerror(errno));
        return false;
    }
    g_auto(Blob) decoded = ptx_text_is_utf16(file.bytes) ? ptx_text_decode(&file) : (Blob){0};
    Text text = decoded.owner ? decoded.bytes : text_without_mark(file.bytes);
    char separator = memchr(text.data, '\0', text.length) ? '\0' : '\n';
    for (size_t begin = 0, end; begin < text.length; begin = end + 1) {
        end = text_find(text, begin, separator);
        char *path = arena_text(arena, text_slice(text, begin, end));
        if (separator && !g_file_test(path, G_FILE_TEST_EXISTS))
            g_strstrip(path);
        if (*path)
            VECTOR_PUSH(arena, *paths, path);
    }
    return true;
}

static Status gather_paths(Invocation *invocation)
{
    const Settings *settings = invocation->settings;
    Paths paths = {0};
    for (const char **operand = invocation->operands; *operand; operand++)
        VECTOR_PUSH(&invocation->arena, paths, *operand);
    for (const char **list = settings->lists; list && *list; list++)
        if (!add_listed(&invocation->arena, *list, &paths))
            return STATUS_ERROR;
    VECTOR_EACH (path, paths) {
        if (is_same_file(*path, settings->database))
            return usage_error(invocation, "%s is both an input and the database", settings->database);
        if (database_input(invocation, *path).path)
            return usage_error(invocation, "%s is a database; 'ptxstat merge' adds one to another", *path);
    }
    VECTOR_PUSH(&invocation->arena, paths, NULL);
    invocation->pipeline.input.paths = paths.items;
    return STATUS_DONE;
}

static void print_summary(Invocation *invocation, const IndexTotals *totals, double seconds)
{
    const Settings *settings = invocation->settings;
    Arena *arena = &invocation->arena;
    g_autofree char *size = g_format_size(totals->ptx_bytes);
    print_note("indexed %s of %s into %s: %s of PTX in %s",
               format_count(arena, totals->functions, "function"),
               format_count(arena, totals->modules, "module"), settings->database, size,
               format_seconds(arena, seconds));
    print_note("files: %zu added, %zu replaced, %zu unchanged, %zu dropped%s", totals->files[FILE_ADDED],
               totals->files[FILE_REPLACED], totals->files[FILE_UNCHANGED], totals->files[FILE_DROPPED],
               totals->reused
                   ? arena_format(arena, "; modules that the database had already: %zu", totals->reused)
                   : "");
    if (totals->outdated)
        print_note("another version of ptxstat analysed %s here; index their files again to redo them",
                   format_count(arena, totals->outdated, "module"));
}

static size_t drop_labels(Store *store, const char *const *labels)
{
    size_t total = 0;
    for (; labels && *labels; labels++) {
        size_t dropped = files_drop_label(store, *labels);
        if (!dropped && !store_failed(store))
            print_warning("the database has nothing under the label '%s'", *labels);
        total += dropped;
    }
    return total;
}

static Status fill(Invocation *invocation, Store *store, IndexTotals *totals)
{
    const Settings *settings = invocation->settings;
    PipelineOptions *pipeline = &invocation->pipeline;
    pipeline->input.skipped = store_files(&invocation->arena, settings->database);
    /* No shard can know whether another has a function of just that name. */
    invocation->takes_every_match = settings->index.shard.count;
    size_t dropped = drop_labels(store, settings->dropped_labels);
    folders_follow(store, settings->database, pipeline->input.paths);
    Indexer *indexer = indexer_new(store, settings->index, pipeline);
    Status status = read_inputs(invocation, indexer_take, indexer);
    *totals = indexer_finish(indexer);
    totals->files[FILE_DROPPED] += dropped;
    return status;
}

/* The run has told its own errors, and a shard is meant to lack the others. */
static void warn_of_gaps(const Settings *settings, Database *database)
{
    static const Gap gaps[] = {GAP_UNFINISHED_RUN, GAP_STALE_ROWS};
    for (size_t i = 0; i < G_N_ELEMENTS(gaps); i++) {
        g_autofree char *gap =
            describe_gap(database, settings->index.label ? settings->index.label : "", gaps[i]);
        if (gap)
            print_warning("%s: %s", settings->database, gap);
    }
}

static Status write_database(Invocation *invocation)
{
    Settings *settings = invocation->settings;
    gint64 began = g_get_monotonic_time();
    Store *store = store_open(settings->database, settings->wait_seconds);
    settings->index.interrupted = interruption_begin();
    IndexTotals totals = {0};
    Status status = store_failed(store) ? STATUS_ERROR : fill(invocation, store, &totals);
    if (!*settings->index.interrupted)
        warn_of_gaps(settings, &store->database);
    g_autofree char *error = store_close(store);
    if (error)
        print_error("%s: %s", settings->database, error);
    else if (*settings->index.interrupted)
        print_note("interrupted; the same command goes on from here");
    else
        print_summary(invocation, &totals, (double)(g_get_monotonic_time() - began) / G_USEC_PER_SEC);
    interruption_end();
    return error ? STATUS_ERROR : status;
}

static Status run(Invocation *invocation)
{
    const Settings *settings = invocation->settings;
    if (!settings->database)
        return usage_error(invocation, "--db is needed");
    if (!invocation->operand_count && !settings->lists && !settings->index.prunes &&
        !settings->dropped_labels && !invocation->log_paths)
        return usage_error(invocation, "too few arguments");
    if (settings->index.label && !*settings->index.label)
        return usage_error(invocation, "--label takes a name, and was given an empty one");
    return gather_paths(invocation) == STATUS_DONE ? write_database(invocation) : STATUS_ERROR;
}

static const Option options[] = {
    {"db", "FILE", option_string, offsetof(Settings, database), .help = "The database to write"},
    {"label", "NAME", option_string, offsetof(Settings, index.label),
     .help = "Keep these inputs under a name, such as a version, beside those of other labels"},
    {"files-from", "FILE", option_append, offsetof(Settings, lists),
     .help = "Read more inputs from FILE, or - for stdin: one to a line, or each ended by NUL"},
    {"prune", NULL, option_flag, offsetof(Settings, index.prunes),
     .help = "Drop the label's files that no longer exist"},
    {"drop-label", "NAME", option_append, offsetof(Settings, dropped_labels),
     .help = "Drop all that the database has under this label"},
    {"shard", "I/N", option_shard, offsetof(Settings, index.shard),
     .help = "Analyse only the Ith of N parts of the inputs, counting from 0; 'merge' joins the parts"},
    {"wait", "SECONDS", option_seconds, offsetof(Settings, wait_seconds), .help = WAIT_HELP},
    {0},
};

const Command index_command = {
    .name = "index",
    .summary = "Analyse inputs into a SQLite database",
    .usage = "INPUT... --db FILE",
    .description =
        "Analyses the inputs into a SQLite database, which is created if need be. Files that have not "
        "changed are skipped, those that have are replaced, and other files stay, as do the rows outside a "
        "filter. Read the database "
        "with 'ptxstat query' or any SQLite client, or give it as the input of another command.",
    .examples = STRINGS("ptxstat index build/ --db kernels.db --prune",
                        "ptxstat index wheels/2.1/ --db kernels.db --label 2.1",
                        "ptxstat index --files-from wheels.txt --db part-3.db --shard 3/16"),
    .most_operands = ANY_NUMBER,
    .shared = OPTIONS_PIPELINE | OPTIONS_MEASURED,
    .options = options,
    .settings_size = sizeof(Settings),
    .run = run,
};
