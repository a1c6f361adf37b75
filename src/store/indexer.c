/* The walk runs ahead of the results, so files and units wait in two queues, each in input order. */
#include "store/indexer.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "input/input.h"
#include "store/aliases.h"
#include "store/cache_keys.h"
#include "store/paths.h"
#include "store/runs.h"

/* A smaller file with no GPU code is quicker to search again than to keep a row for. */
enum {
    SMALLEST_REMEMBERED = 64 << 10
};

typedef struct {
    Arena arena;
    StoredFile stored;
    const char *member_prefix; /* what the source of a unit starts with, if the file is an archive */
    bool has_unpacked_code;    /* some unit's does not */
    bool held_code;            /* when it was last indexed */
    bool is_worth_a_row;       /* even with no units */
    bool has_result;
    size_t unfinished; /* units */
} OpenFile;

typedef struct {
    uint64_t ticket;
    OpenFile *file;
    uint32_t placement;
    Digest key;
    const char *recorded_options;
} OpenUnit;

struct Indexer {
    Sieve sieve; /* first, so that it converts back */
    Store *store;
    IndexOptions options;
    const PipelineOptions *pipeline;
    Arena arena;
    Digest recipe;
    Selection filters;
    IndexRun run;
    const char *shard; /* I/N, or NULL */
    bool has_exact_kernel, is_ending;
    Aliases aliases;
    GQueue files, units;
    OpenFile *walked;                 /* the last of the files, while the walk is in it */
    GHashTable *visited, *unreadable; /* absolute paths; each is in one of the two */
    IndexTotals totals;
};

static bool must_stop(const Indexer *indexer)
{
    return store_failed(indexer->store) || *indexer->options.interrupted;
}

static void free_file(void *pointer)
{
    OpenFile *file = pointer;
    arena_free(&file->arena);
    g_free(file);
}

static void confirm_content(Indexer *indexer, const StoredFile *file)
{
    struct stat status;
    if (stat(file->path, &status) == 0 && S_ISREG(status.st_mode))
        files_confirm_content(indexer->store, file,
                              status.st_ctim.tv_sec * G_USEC_PER_SEC + status.st_ctim.tv_nsec / 1000);
}

/* A file in which the filters keep nothing gets a reading only where it has changed, to drop or mark old
   rows. A shard cannot know what the others keep. */
static bool is_worth_putting(Indexer *indexer, OpenFile *file)
{
    StoredFile *stored = &file->stored;
    if (!selection_is_filtered(&indexer->filters) || file->has_result || (indexer->shard && stored->units))
        return stored->units || file->has_result || file->is_worth_a_row;
    stored->units = stored->placements.count = 0;
    stored->stamp = (Digest){0};
    KnownFile old = files_find(indexer->store, stored->label, stored->path);
    return old.holds_code && (old.has_changed || !digest_equal(old.content, stored->content));
}

static void put_file(Indexer *indexer, OpenFile *file)
{
    StoredFile *stored = &file->stored;
    if (digest_is_set(stored->version) && indexer->has_exact_kernel) {
        stored->filters.switches |= SELECT_EXACT_KERNEL;
        stored->selection = selection_digest(&stored->filters);
        digest_add(&stored->version, digest_text(&stored->selection));
    }
    aliases_join(&indexer->aliases, indexer->store, stored);
    if (stored->units || file->held_code)
        confirm_content(indexer, stored);
    if (!is_worth_putting(indexer, file))
        return;
    FileChange change = files_put(indexer->store, stored, PUT_ALWAYS);
    indexer->totals.files[change] += change == FILE_REPLACED || change == FILE_DROPPED || stored->units;
}

/* What --kernel keeps of one file depends on whether any other has a function of just that name. */
static void put_finished_files(Indexer *indexer)
{
    if (indexer->filters.kernel && !indexer->shard && !indexer->has_exact_kernel && !indexer->is_ending)
        return;
    for (OpenFile *file;
         (file = g_queue_peek_head(&indexer->files)) && file != indexer->walked && !file->unfinished;) {
        put_file(indexer, file);
        free_file(g_queue_pop_head(&indexer->files));
    }
}

static void end_units_before(Indexer *indexer, uint64_t ticket)
{
    for (OpenUnit *unit; (unit = g_queue_peek_head(&indexer->units)) && unit->ticket < ticket;) {
        int64_t analysis = unit->file->stored.placements.items[unit->placement].analysis;
        if (analysis)
            store_end_analysis(indexer->store, analysis, unit->key);
        unit->file->unfinished--;
        g_free(g_queue_pop_head(&indexer->units));
    }
    put_finished_files(indexer);
}

static Digest stamp_for_run(const Indexer *indexer, Digest stamp)
{
    if (!digest_is_set(stamp) || !digest_is_set(indexer->recipe))
        return (Digest){0};
    digest_add(&stamp, digest_text(&indexer->run.scope));
    digest_add(&stamp, digest_text(&indexer->recipe));
    digest_add_string(&stamp, analyser_identity);
    return stamp;
}

static void open_file(Indexer *indexer, const InputFile *input, const char *path, KnownFile old)
{
    OpenFile *file = g_new0(OpenFile, 1);
    file->stored = (StoredFile){.label = indexer->options.label,
                                .path = arena_string(&file->arena, path),
                                .stamp = stamp_for_run(indexer, input->stamp),
                                .filters = indexer->filters,
                                .shard = indexer->shard,
                                .indexed_at = g_get_real_time()};
    if (!input->is_unreadable) {
        file->stored.version = file->stored.selection = selection_digest(&indexer->filters);
        file->stored.content = digest_of(text_of(""));
    }
    file->member_prefix = arena_format(&file->arena, "%s!", input->path);
    file->held_code = old.holds_code;
    file->is_worth_a_row = old.readings || input->bytes >= SMALLEST_REMEMBERED;
    g_queue_push_tail(&indexer->files, file);
    indexer->walked = file;
}

static void take_bytes_as_content(StoredFile *file)
{
    FILE *stream = g_file_test(file->path, G_FILE_TEST_IS_REGULAR) ? fopen(file->path, "rbe") : NULL;
    if (!stream)
        return;
    char chunk[1 << 16];
    size_t count;
    file->content = (Digest){0};
    do {
        count = fread(chunk, 1, sizeof chunk, stream);
        digest_add(&file->content, (Text){chunk, count});
    } while (count == sizeof chunk);
    fclose(stream);
}

/* --source keeps the walk from unpacking parts of an archive, so its units cannot say what it holds. */
static void leave_file(Indexer *indexer)
{
    OpenFile *file = g_steal_pointer(&indexer->walked);
    if (file && digest_is_set(file->stored.version) && !file->has_unpacked_code &&
        (file->stored.units || file->held_code))
        take_bytes_as_content(&file->stored);
}

static FileVerdict visit_file(const InputFile *input, void *context)
{
    Indexer *indexer = context;
    if (must_stop(indexer))
        return FILE_STOP;
    leave_file(indexer);
    put_finished_files(indexer);
    char *path = path_absolute(input->path);
    g_hash_table_add(input->is_unreadable ? indexer->unreadable : indexer->visited, path);
    KnownFile old = files_find(indexer->store, indexer->options.label, path);
    if (!digest_is_set(old.stamp) || !digest_equal(old.stamp, stamp_for_run(indexer, input->stamp))) {
        open_file(indexer, input, path, old);
        return FILE_READ;
    }
    indexer->totals.files[FILE_UNCHANGED] += old.units > 0;
    indexer->sieve.has_skipped |= old.units > 0;
    return old.units ? FILE_SKIP : FILE_SKIP_EMPTY;
}

static bool has_code(const InputUnit *unit)
{
    return input_unit_has_ptx(unit) || input_unit_has_cubin(unit);
}

/* Equal code goes to one shard, wherever it lies. Faults go to all, since one may be a single host's. */
static bool is_in_shard(Shard shard, const InputUnit *unit, Digest sketch)
{
    return !shard.count || !has_code(unit) || digest_bucket(sketch, shard.count) == shard.index;
}

static bool is_under_way(const Indexer *indexer, Digest key)
{
    for (const GList *link = indexer->units.head; link && digest_is_set(key); link = link->next)
        if (digest_equal(((const OpenUnit *)link->data)->key, key))
            return true;
    return false;
}

/* Returns its ordinal. */
static int64_t count_unit(OpenFile *file, const InputUnit *unit, Digest sketch, Digest content)
{
    if (!digest_is_set(file->stored.version))
        return ORDINAL_UNREADABLE;
    digest_add(&file->stored.version, digest_text(&sketch));
    digest_add(&file->stored.content, digest_text(&content));
    file->has_unpacked_code |= has_code(unit) && !g_str_has_prefix(unit->source, file->member_prefix);
    return file->stored.units++;
}

static void place_unit(OpenFile *file, const InputUnit *unit, int64_t ordinal, int64_t analysis)
{
    VECTOR_PUSH(
        &file->arena, file->stored.placements,
        (Placement){ordinal, arena_string(&file->arena, unit->source), analysis, file->stored.indexed_at});
    file->has_result |= analysis != 0;
}

static void open_unit(Indexer *indexer, uint64_t ticket, Digest key, const char *recorded_options)
{
    OpenFile *file = indexer->walked;
    OpenUnit unit = {ticket, file, file->stored.placements.count - 1, key,
                     arena_string(&file->arena, recorded_options)};
    g_queue_push_tail(&indexer->units, g_memdup2(&unit, sizeof unit));
    file->unfinished++;
}

static SieveVerdict judge(Sieve *sieve, const InputUnit *unit, uint64_t ticket)
{
    Indexer *indexer = (Indexer *)sieve;
    if (must_stop(indexer))
        return SIEVE_STOP;
    Digest sketch = recipe_sketch(unit);
    Digest content = recipe_content(unit);
    bool is_ours = is_in_shard(indexer->options.shard, unit, sketch);
    bool is_wanted =
        is_ours && (unit->diagnostics.count || input_source_matches(indexer->pipeline->source, unit->source));
    bool has_key = is_wanted && digest_is_set(indexer->recipe);
    Digest key = has_key ? recipe_key(indexer->recipe, content, unit) : (Digest){0};
    if (is_under_way(indexer, key))
        return SIEVE_ASK_AGAIN;

    int64_t ordinal = count_unit(indexer->walked, unit, sketch, content);
    int64_t known = has_key ? store_find_analysis(indexer->store, key, analyser_identity) : 0;
    if (is_ours)
        place_unit(indexer->walked, unit, ordinal, known);
    indexer->totals.reused += known != 0;
    sieve->has_skipped |= known || !is_ours;
    if (known || !is_wanted)
        return SIEVE_SKIP;
    open_unit(indexer, ticket, key, unit->ptxas_options);
    return SIEVE_ANALYSE;
}

/* Under --kernel, the command line may still be holding the unit's modules back. */
static void delivered(Sieve *sieve, uint64_t ticket)
{
    Indexer *indexer = (Indexer *)sieve;
    if (!indexer->pipeline->kernel)
        end_units_before(indexer, ticket + 1);
}

/* What has an error is done again each time: it may have been a passing one, and must be told again. */
static void add_module(Indexer *indexer, OpenUnit *unit, const ModuleResult *module)
{
    OpenFile *file = unit->file;
    int64_t *analysis = &file->stored.placements.items[unit->placement].analysis;
    if (!*analysis)
        *analysis = store_begin_analysis(indexer->store, analyser_identity, indexer->pipeline->block,
                                         unit->recorded_options);
    rows_add(&indexer->store->rows, *analysis, module);
    file->has_result = true;
    if (diagnostics_have_error(&module->diagnostics))
        unit->key = file->stored.stamp = (Digest){0};
    indexer->totals.modules += module->is_module;
    indexer->totals.functions += module->functions.count;
    indexer->totals.ptx_bytes += module->ptx_bytes;
}

bool indexer_take(ModuleResult *module, void *context)
{
    Indexer *indexer = context;
    bool goes_on = !must_stop(indexer);
    if (goes_on) {
        VECTOR_EACH (function, module->functions)
            indexer->has_exact_kernel |=
                !indexer->shard && g_strcmp0(indexer->filters.kernel, function->name) == 0;
        end_units_before(indexer, module->ticket);
        add_module(indexer, g_queue_peek_head(&indexer->units), module);
    }
    module_result_free(module);
    return goes_on;
}

static void begin_run(Indexer *indexer)
{
    indexer->run = (IndexRun){
        indexer->options.label, indexer->pipeline->input.paths, selection_digest(&indexer->filters),
        !indexer->shard && !selection_is_filtered(&indexer->filters), indexer->options.prunes};
    digest_add_string(&indexer->run.scope, indexer->shard);
    runs_begin(indexer->store, &indexer->run);
}

Indexer *indexer_new(Store *store, IndexOptions options, PipelineOptions *pipeline)
{
    Indexer *indexer = g_new(Indexer, 1);
    *indexer = (Indexer){{.judge = judge, .delivered = delivered},
                         store,
                         options,
                         pipeline,
                         .recipe = recipe_of(pipeline),
                         .visited = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                         .unreadable = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    store->rows.renews_symbols = DATABASE_RUN(&store->database, "SELECT 1 FROM analysis WHERE analyser != ?",
                                              sql_string(analyser_identity));
    if (!options.label)
        indexer->options.label = "";
    indexer->filters = recipe_selection(pipeline, &indexer->arena);
    if (options.shard.count)
        indexer->shard = arena_format(&indexer->arena, "%u/%u", options.shard.index, options.shard.count);
    begin_run(indexer);
    pipeline->parts = STORE_PARTS;
    pipeline->sieve = &indexer->sieve;
    pipeline->input.visit_file = visit_file;
    pipeline->input.file_context = indexer;
    return indexer;
}

/* Such as a second link to a file, or one that has since been joined to its sibling. */
static bool is_no_longer_an_input(const Indexer *indexer, const ListedFile *file)
{
    return !path_is_within(indexer->unreadable, file->path) && !g_str_equal(file->path, "-") &&
           access(file->path, R_OK) == 0;
}

/* A file that is still found by its relative path may have moved with the working directory. */
static bool is_gone(const Indexer *indexer, const ListedFile *file)
{
    if (!path_is_gone(file->path))
        return false;
    g_autofree char *here = file->spelling ? path_absolute(file->spelling) : NULL;
    return !here || path_is_gone(here) || files_find(indexer->store, file->label, here).readings;
}

static void drop_files(Indexer *indexer, const char *under, bool (*test)(const Indexer *, const ListedFile *))
{
    g_auto(Arena) arena = {0};
    Selection filters = indexer->filters;
    filters.switches |= indexer->has_exact_kernel ? SELECT_EXACT_KERNEL : 0;
    ListedFiles files = files_list(indexer->store, &arena, indexer->options.label, under);
    VECTOR_EACH (file, files) {
        /* Several logs count as one file, which is visited but has no path. */
        if (g_hash_table_contains(indexer->visited, file->path) || !test(indexer, file))
            continue;
        FileChange change = files_put_absence(indexer->store, file->label, file->path, &filters);
        indexer->totals.files[change] += change == FILE_DROPPED || change == FILE_REPLACED;
    }
}

static void drop_old_files(Indexer *indexer)
{
    for (const char *const *input = indexer->pipeline->input.paths; *input; input++) {
        g_autofree char *path = path_absolute(*input);
        drop_files(indexer, path, is_no_longer_an_input);
    }
    if (indexer->options.prunes)
        drop_files(indexer, NULL, is_gone);
}

static size_t count_outdated(Indexer *indexer)
{
    return (size_t)DATABASE_RUN(
        &indexer->store->database,
        "SELECT count(*) FROM modules WHERE coalesce(label, '') = ? AND analyser != ?",
        sql_string(indexer->options.label), sql_string(analyser_identity));
}

IndexTotals indexer_finish(Indexer *indexer)
{
    if (!must_stop(indexer)) {
        leave_file(indexer);
        indexer->is_ending = true;
        end_units_before(indexer, UINT64_MAX);
        drop_old_files(indexer);
        runs_finish(indexer->store, &indexer->run);
        store_sweep(indexer->store);
        indexer->totals.outdated = count_outdated(indexer);
    }
    IndexTotals totals = indexer->totals;
    g_queue_clear_full(&indexer->units, g_free);
    g_queue_clear_full(&indexer->files, free_file);
    g_hash_table_unref(indexer->visited);
    g_hash_table_unref(indexer->unreadable);
    aliases_clear(&indexer->aliases);
    arena_free(&indexer->arena);
    g_free(indexer);
    return totals;
}
