/* The walk over the inputs runs ahead of the results. So files and units wait in two queues, each in input
   order, and a file's reading is stored once the walk has left it and all its units have ended. */
#include "store/indexer.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/cache_keys.h"
#include "store/load.h"
#include "store/readings.h"
#include "store/rows.h"

#define STORED_PARTS                                                                                    \
    (PART_ALL_METRICS | PART_ACCESSES | PART_BLOCKS | PART_MNEMONICS | PART_FINDINGS | PART_BODY_HASH | \
     PART_PACKED_PTX)
#define STORED_MACHINE_PARTS (PART_MNEMONICS | PART_TRAFFIC | PART_SUMMARY)

/* A file with no GPU code gets a row only from this size on. A smaller one is quicker to search again. */
enum {
    SMALLEST_REMEMBERED = 64 << 10
};

typedef struct {
    Arena arena;
    Reading reading;
    const char *member_prefix; /* how the source of an archive's member starts */
    bool has_direct_code;      /* it has code that is not in a member of an archive */
    bool held_code;            /* when it was last indexed */
    bool needs_row;            /* even if it has no units */
    bool has_result;
    size_t pending_units;
} PendingFile;

typedef struct {
    uint64_t number; /* among the units that the pipeline analyses */
    PendingFile *file;
    uint32_t placement; /* an index into the file's placements */
    Digest key;
    const char *recorded_options;
    PackedPtx *ptx; /* of its modules, or NULL */
} PendingUnit;

struct Indexer {
    ModuleFilter filter; /* first, so that it converts back */
    Store *store;
    IndexOptions options;
    const PipelineOptions *pipeline;
    Selection filters;
    const char *shard;     /* I/N, or NULL */
    Digest options_digest; /* unset if no analysis may be reused */
    Digest scope;          /* of the filters and the shard */
    bool has_exact_kernel; /* some function has exactly the name that --kernel gives */
    bool is_ending;
    GQueue files, units;
    PendingFile *current;             /* the last of the files, while the walk is in it */
    GHashTable *visited, *unreadable; /* the absolute paths that the walk has met; each is in one set */
    IndexTotals totals;
};

static bool must_stop(const Indexer *indexer)
{
    return store_failed(indexer->store) || *indexer->options.interrupted;
}

static void drop_unit(void *unit)
{
    packed_ptx_release(((PendingUnit *)unit)->ptx);
}

static void free_file(void *pointer)
{
    PendingFile *file = pointer;
    arena_free(&file->arena);
    g_free(file);
}

/* Readings from format 1 have no digest of the content. Those that were made after the file last changed saw
   the same content as this one, and so they get its digest. */
static void fill_in_content(Store *store, const Reading *reading)
{
    struct stat status;
    if (readings_find(store, reading->label, reading->path).lacks_content &&
        stat(reading->path, &status) == 0 && S_ISREG(status.st_mode))
        DATABASE_RUN(&store->database,
                     "UPDATE file SET content = ? WHERE label = ? AND path = ? AND content IS NULL AND "
                     "version NOT NULL AND indexed_at > ?",
                     sql_digest(&reading->content), sql_string(reading->label), sql_bytes(reading->path),
                     sql_integer(status.st_ctim.tv_sec * G_USEC_PER_SEC + status.st_ctim.tv_nsec / 1000));
}

/* If the filters keep nothing of a file, it gets an empty reading only if it has changed, to drop its old
   rows or mark them as stale. A shard keeps the whole reading, since it cannot know what the other shards
   keep. */
static bool needs_reading(Indexer *indexer, PendingFile *file)
{
    Reading *reading = &file->reading;
    if (!selection_is_filtered(&indexer->filters) || file->has_result || (indexer->shard && reading->units))
        return reading->units || file->has_result || file->needs_row;
    reading->units = reading->placements.count = 0;
    reading->stamp = (Digest){0};
    KnownFile old = readings_find(indexer->store, reading->label, reading->path);
    return old.holds_code && (old.has_changed || !digest_equal(old.content, reading->content));
}

static void store_file(Indexer *indexer, PendingFile *file)
{
    Reading *reading = &file->reading;
    if (digest_is_set(reading->version) && indexer->has_exact_kernel) {
        reading->filters.switches |= SELECT_EXACT_KERNEL;
        reading->selection = selection_digest(&reading->filters);
        digest_add(&reading->version, digest_text(&reading->selection));
    }
    follow_moved_file(indexer->store, reading);
    if (reading->units || file->held_code)
        fill_in_content(indexer->store, reading);
    if (!needs_reading(indexer, file))
        return;
    FileChange change = readings_add(indexer->store, reading, false);
    indexer->totals.files[change] += change == FILE_REPLACED || change == FILE_DROPPED || reading->units;
}

static void store_finished_files(Indexer *indexer)
{
    /* What --kernel keeps of a file depends on whether any later file has a function of exactly that name. */
    if (indexer->filters.kernel && !indexer->shard && !indexer->has_exact_kernel && !indexer->is_ending)
        return;
    for (PendingFile *file;
         (file = g_queue_peek_head(&indexer->files)) && file != indexer->current && !file->pending_units;) {
        store_file(indexer, file);
        free_file(g_queue_pop_head(&indexer->files));
        store_commit_if_due(indexer->store);
    }
}

/* An analysis gets its key only once it is complete, so an interrupted one is never reused. */
static void end_units_before(Indexer *indexer, uint64_t number)
{
    for (PendingUnit *unit; (unit = g_queue_peek_head(&indexer->units)) && unit->number < number;) {
        int64_t analysis = unit->file->reading.placements.items[unit->placement].analysis;
        if (unit->ptx)
            rows_add_ptx(&indexer->store->database, analysis, unit->ptx);
        if (analysis)
            DATABASE_RUN(&indexer->store->database, "UPDATE analysis SET key = ? WHERE id = ?",
                         sql_digest(&unit->key), sql_integer(analysis));
        store_commit_if_due(indexer->store);
        unit->file->pending_units--;
        drop_unit(g_queue_pop_head(&indexer->units));
    }
    store_finished_files(indexer);
}

/* Adds the options and the analyser to a file's stamp. The result is unset if the file must be read. */
static Digest stamp_for_run(const Indexer *indexer, Digest stamp)
{
    if (!digest_is_set(stamp) || !digest_is_set(indexer->options_digest))
        return (Digest){0};
    digest_add(&stamp, digest_text(&indexer->scope));
    digest_add(&stamp, digest_text(&indexer->options_digest));
    digest_add_string(&stamp, analyser_identity);
    return stamp;
}

static void enter_file(Indexer *indexer, const InputFile *input, const char *path, KnownFile old)
{
    PendingFile *file = g_new0(PendingFile, 1);
    file->reading = (Reading){.label = indexer->options.label,
                              .path = arena_string(&file->arena, path),
                              .stamp = stamp_for_run(indexer, input->stamp),
                              .filters = indexer->filters,
                              .shard = indexer->shard,
                              .indexed_at = g_get_real_time()};
    if (!input->is_unreadable) {
        file->reading.version = file->reading.selection = selection_digest(&indexer->filters);
        file->reading.content = digest_of(text_of(""));
    }
    file->member_prefix = arena_format(&file->arena, "%s!", input->path);
    file->held_code = old.holds_code;
    file->needs_row = old.readings || input->bytes >= SMALLEST_REMEMBERED;
    g_queue_push_tail(&indexer->files, file);
    indexer->current = file;
}

static void take_bytes_as_content(Reading *reading)
{
    FILE *stream = g_file_test(reading->path, G_FILE_TEST_IS_REGULAR) ? fopen(reading->path, "rbe") : NULL;
    if (!stream)
        return;
    char chunk[1 << 16];
    size_t count;
    reading->content = (Digest){0};
    do {
        count = fread(chunk, 1, sizeof chunk, stream);
        digest_add(&reading->content, (Text){chunk, count});
    } while (count == sizeof chunk);
    fclose(stream);
}

/* Under --source the walk skips members of an archive, so an archive's content is taken from its bytes. */
static void leave_file(Indexer *indexer)
{
    PendingFile *file = g_steal_pointer(&indexer->current);
    if (file && digest_is_set(file->reading.version) && !file->has_direct_code &&
        (file->reading.units || file->held_code))
        take_bytes_as_content(&file->reading);
}

static FileVerdict visit_file(const InputFile *input, void *context)
{
    Indexer *indexer = context;
    if (must_stop(indexer))
        return FILE_STOP;
    leave_file(indexer);
    store_finished_files(indexer);
    char *path = path_absolute(indexer->store, input->path);
    g_hash_table_add(input->is_unreadable ? indexer->unreadable : indexer->visited, path);
    KnownFile old = readings_find(indexer->store, indexer->options.label, path);
    if (!digest_is_set(old.stamp) || !digest_equal(old.stamp, stamp_for_run(indexer, input->stamp))) {
        enter_file(indexer, input, path, old);
        return FILE_READ;
    }
    indexer->totals.files[FILE_UNCHANGED] += old.units > 0;
    indexer->filter.has_skipped |= old.units > 0;
    return old.units ? FILE_SKIP : FILE_SKIP_EMPTY;
}

static bool has_code(const InputUnit *unit)
{
    return input_unit_has_ptx(unit) || input_unit_has_cubin(unit);
}

/* Equal code goes to one shard, wherever it was found. Every shard takes the units that carry only errors,
   since an error may occur on just one host. */
static bool is_in_shard(Shard shard, const InputUnit *unit, Digest sample)
{
    return !shard.count || !has_code(unit) || digest_number(sample) % shard.count == shard.index;
}

static bool is_being_analysed(const Indexer *indexer, Digest key)
{
    for (const GList *link = indexer->units.head; link && digest_is_set(key); link = link->next)
        if (digest_equal(((const PendingUnit *)link->data)->key, key))
            return true;
    return false;
}

/* Adds the unit to the file's digests, and returns its ordinal. */
static int64_t count_unit(PendingFile *file, const InputUnit *unit, Digest sample, Digest content)
{
    if (!digest_is_set(file->reading.version))
        return ORDINAL_UNREADABLE;
    digest_add(&file->reading.version, digest_text(&sample));
    digest_add(&file->reading.content, digest_text(&content));
    file->has_direct_code |= has_code(unit) && !g_str_has_prefix(unit->source, file->member_prefix);
    return file->reading.units++;
}

static void place_unit(PendingFile *file, const InputUnit *unit, int64_t ordinal, int64_t analysis)
{
    VECTOR_PUSH(
        &file->arena, file->reading.placements,
        (Placement){ordinal, arena_string(&file->arena, unit->source), analysis, file->reading.indexed_at});
    file->has_result |= analysis != 0;
}

static void begin_unit(Indexer *indexer, uint64_t number, Digest key, const char *recorded_options)
{
    PendingFile *file = indexer->current;
    PendingUnit unit = {number, file, file->reading.placements.count - 1, key,
                        .recorded_options = arena_string(&file->arena, recorded_options)};
    g_queue_push_tail(&indexer->units, arena_copy(&file->arena, &unit, sizeof unit));
    file->pending_units++;
}

static FilterVerdict decide(ModuleFilter *filter, const InputUnit *unit, uint64_t unit_number)
{
    Indexer *indexer = (Indexer *)filter;
    if (must_stop(indexer))
        return FILTER_STOP;
    Digest sample = unit_sample_digest(unit);
    Digest content = unit_content_digest(unit);
    bool is_ours = is_in_shard(indexer->options.shard, unit, sample);
    bool is_wanted =
        is_ours && (unit->diagnostics.count || input_source_matches(indexer->pipeline->source, unit->source));
    bool has_key = is_wanted && digest_is_set(indexer->options_digest);
    Digest key = has_key ? analysis_key(indexer->options_digest, content, unit) : (Digest){0};
    if (is_being_analysed(indexer, key))
        return FILTER_ASK_AGAIN;

    int64_t ordinal = count_unit(indexer->current, unit, sample, content);
    int64_t known =
        DATABASE_RUN(&indexer->store->database, "SELECT id FROM analysis WHERE key = ? AND analyser = ?",
                     sql_digest(&key), sql_string(analyser_identity));
    if (is_ours)
        place_unit(indexer->current, unit, ordinal, known);
    indexer->totals.reused += known != 0;
    filter->has_skipped |= known || !is_ours;
    if (known || !is_wanted)
        return FILTER_SKIP;
    begin_unit(indexer, unit_number, key, unit->ptxas_options);
    return FILTER_ANALYSE;
}

/* Under --kernel the command line may still be holding the unit's modules back, so the unit ends later. */
static void delivered(ModuleFilter *filter, uint64_t unit_number)
{
    Indexer *indexer = (Indexer *)filter;
    if (!indexer->pipeline->kernel)
        end_units_before(indexer, unit_number + 1);
}

static void add_module(Indexer *indexer, PendingUnit *unit, const ModuleResult *module)
{
    PendingFile *file = unit->file;
    int64_t *analysis = &file->reading.placements.items[unit->placement].analysis;
    BlockShape block = indexer->pipeline->launch.block;
    if (!*analysis)
        *analysis = DATABASE_INSERT(&indexer->store->database,
                                    "INSERT INTO analysis (analyser, block_x, block_y, block_z, "
                                    "recorded_options) VALUES (?, ?, ?, ?, ?)",
                                    sql_string(analyser_identity), sql_nonzero(block.x), sql_nonzero(block.y),
                                    sql_nonzero(block.z), sql_string(unit->recorded_options));
    rows_add_module(indexer->store, *analysis, module);
    if (!unit->ptx)
        unit->ptx = packed_ptx_share(module->ptx);
    file->has_result = true;
    /* A unit with an error is analysed in every run, since the error may pass and must be reported again. */
    if (diagnostics_have_error(&module->diagnostics))
        unit->key = file->reading.stamp = (Digest){0};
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
        end_units_before(indexer, module->unit_number);
        add_module(indexer, g_queue_peek_head(&indexer->units), module);
    }
    module_result_free(module);
    return goes_on;
}

static void drop_labels(Indexer *indexer)
{
    Store *store = indexer->store;
    for (const char **label = indexer->options.dropped_labels; label && *label; label++) {
        size_t dropped = readings_drop_label(store, *label);
        if (!dropped && !store_failed(store))
            diagnose(&store->diagnostics, &store->arena, SEVERITY_WARNING,
                     "the database has nothing under the label '%s'", *label);
        indexer->totals.files[FILE_DROPPED] += dropped;
    }
}

Indexer *indexer_new(Store *store, IndexOptions options, PipelineOptions *pipeline)
{
    Indexer *indexer = g_new(Indexer, 1);
    options.label = options.label ? options.label : "";
    *indexer = (Indexer){{.decide = decide, .delivered = delivered},
                         store,
                         options,
                         pipeline,
                         .filters = selection_of(pipeline, &store->arena),
                         .options_digest = options_digest(pipeline),
                         .visited = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                         .unreadable = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    if (options.shard.count)
        indexer->shard = arena_format(&store->arena, "%u/%u", options.shard.index, options.shard.count);
    indexer->scope = selection_digest(&indexer->filters);
    digest_add_string(&indexer->scope, indexer->shard);
    store->renews_symbols = DATABASE_RUN(&store->database, "SELECT 1 FROM analysis WHERE analyser != ?",
                                         sql_string(analyser_identity));
    drop_labels(indexer);
    follow_moved_folders(store, pipeline->input.paths);
    run_begin(store, options.label, pipeline->input.paths, indexer->scope);
    store->keeps_verdicts = pipeline->parts & PART_VERIFICATION;
    pipeline->parts |= STORED_PARTS;
    pipeline->machine_parts = STORED_MACHINE_PARTS;
    pipeline->filter = &indexer->filter;
    pipeline->input.skipped = store_files(store);
    pipeline->input.visit_file = visit_file;
    pipeline->input.file_context = indexer;
    return indexer;
}

/* The walk skips a readable file if, say, it is a second link to a file or has been joined to its sibling. */
static bool is_no_longer_an_input(const Indexer *indexer, const char *path)
{
    return !path_is_within(indexer->unreadable, path) && !g_str_equal(path, "-") && access(path, R_OK) == 0;
}

/* A file that is still found by its relative path may have moved with the working directory. It stays, unless
   it has been indexed in its new place. */
static bool is_gone(const Indexer *indexer, const char *path)
{
    if (!path_is_gone(path))
        return false;
    g_autofree char *spelling = readings_spelling(indexer->store, indexer->options.label, path);
    g_autofree char *here = spelling ? path_absolute(indexer->store, spelling) : NULL;
    return !here || path_is_gone(here) ||
           readings_find(indexer->store, indexer->options.label, here).readings;
}

/* Drops the files that the walk did not meet and that pass the test. A NULL folder stands for all. */
static void drop_files(Indexer *indexer, const char *folder, bool (*test)(const Indexer *, const char *))
{
    g_auto(Arena) arena = {0};
    Selection filters = indexer->filters;
    filters.switches |= indexer->has_exact_kernel ? SELECT_EXACT_KERNEL : 0;
    StringVector paths = readings_list(indexer->store, &arena, indexer->options.label, folder);
    VECTOR_EACH (path, paths) {
        if (g_hash_table_contains(indexer->visited, *path) || !test(indexer, *path))
            continue;
        FileChange change = readings_add_absence(indexer->store, indexer->options.label, *path, &filters);
        store_commit_if_due(indexer->store);
        indexer->totals.files[change] += change == FILE_DROPPED || change == FILE_REPLACED;
    }
}

static void drop_old_files(Indexer *indexer)
{
    for (const char *const *input = indexer->pipeline->input.paths; *input; input++) {
        g_autofree char *path = path_absolute(indexer->store, *input);
        drop_files(indexer, path, is_no_longer_an_input);
    }
    if (indexer->options.prunes)
        drop_files(indexer, NULL, is_gone);
}

/* The other two gaps need no warning: the run has reported its errors, and a shard is meant to be partial. */
static void warn_of_gaps(Store *store, const char *label)
{
    static const Gap gaps[] = {GAP_UNFINISHED_RUN, GAP_STALE_ROWS};
    for (size_t i = 0; i < G_N_ELEMENTS(gaps); i++) {
        g_autofree char *gap = describe_gap(&store->database, label, gaps[i]);
        if (gap)
            diagnose(&store->diagnostics, &store->arena, SEVERITY_WARNING, "%s: %s", store->path, gap);
    }
}

static void finish_run(Indexer *indexer)
{
    Store *store = indexer->store;
    const char *label = indexer->options.label;
    bool covers_every_scope = !indexer->shard && !selection_is_filtered(&indexer->filters);
    leave_file(indexer);
    indexer->is_ending = true;
    end_units_before(indexer, UINT64_MAX);
    drop_old_files(indexer);
    run_finish(store, label, indexer->pipeline->input.paths, covers_every_scope ? NULL : &indexer->scope,
               indexer->options.prunes);
    store_delete_unused(store);
    indexer->totals.outdated = (size_t)DATABASE_RUN(
        &store->database, "SELECT count(*) FROM modules WHERE coalesce(label, '') = ? AND analyser != ?",
        sql_string(label), sql_string(analyser_identity));
    warn_of_gaps(store, label);
}

IndexTotals indexer_finish(Indexer *indexer)
{
    if (!must_stop(indexer))
        finish_run(indexer);
    IndexTotals totals = indexer->totals;
    g_queue_clear_full(&indexer->units, drop_unit);
    g_queue_clear_full(&indexer->files, free_file);
    g_hash_table_unref(indexer->visited);
    g_hash_table_unref(indexer->unreadable);
    g_free(indexer);
    return totals;
}
