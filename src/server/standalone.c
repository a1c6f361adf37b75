#include "server/standalone.h"

#include "base/bitset.h"
#include "base/interner.h"
#include "input/gpus.h"
#include "render/page/comparison.h"

enum {
    PLAIN_OVERVIEW_BYTES = 1 << 20, /* smaller blocks are not compressed, so that grep finds the names */
    RANK_STEP = 1 << 10,            /* more than any count of registers */
};

/* A function that carries its detail in the page. It outlives its module. */
typedef struct {
    uint32_t id;
    double rank;
    Arena arena;
    Packed view;          /* the Kernel view's data */
    const char *input;    /* the source of its module */
    int64_t indexed_at;   /* of its module */
    NamedSources sources; /* only their files are set */
} KernelDetail;

struct Standalone {
    StandaloneOptions options;
    Arena arena;
    uint32_t functions, error_count;
    bool has_verdicts;
    JsonWriter rows, tensor; /* each has an array open */
    struct {
        const char *source, *message;
        uint32_t line;
    } errors[MOST_LISTED_ERRORS];
    Interner labels, gpu_ids;
    Gpus gpus;
    GSequence *details;  /* of KernelDetail, the highest rank first */
    GHashTable *changed; /* by id, the KernelDetail of each function that may have changed; it stands for any
                            in `details` */
};

static void free_detail(void *data)
{
    KernelDetail *detail = data;
    arena_free(&detail->arena);
    g_free(detail);
}

Standalone *standalone_new(StandaloneOptions options)
{
    Standalone *page = g_new(Standalone, 1);
    *page = (Standalone){options, .details = g_sequence_new(free_detail),
                         .changed = g_hash_table_new_full(NULL, NULL, NULL, free_detail)};
    json_open_memory(&page->rows);
    json_begin_array(&page->rows, NULL);
    json_open_memory(&page->tensor);
    json_begin_array(&page->tensor, NULL);
    return page;
}

void standalone_free(Standalone *page)
{
    g_free(json_take_memory(&page->rows));
    g_free(json_take_memory(&page->tensor));
    g_hash_table_unref(page->changed);
    g_sequence_free(page->details);
    arena_free(&page->arena);
    g_free(page);
}

/* A row has IDENTITY_COLUMNS and then the metrics, with the values that the view `functions` would hold. */
static void add_function(Standalone *page, const ModuleResult *module, const FunctionResult *function)
{
    JsonWriter *json = &page->rows;
    bool has_verdict = function->verification || (page->options.verifies && function->is_entry);
    page->has_verdicts |= has_verdict;
    if (page->functions++)
        json_new_line(json, 0);
    json_begin_array(json, NULL);
    JSON_ADD(json, json_number(NULL, page->functions), json_text(NULL, function->name),
             json_text(NULL, function->demangled), json_text(NULL, function_kind_name(function)),
             json_text(NULL, module->source), json_text(NULL, module->target), json_text(NULL, module->label),
             json_text(NULL, module->gpu ? module->gpu->id : NULL), json_text(NULL, module->variant),
             json_text(NULL, has_verdict ? verdict_name(verification_of(function).verdict) : NULL));
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        const char *choice = metric_choice_name(metric, function->metrics[metric]);
        JSON_ADD(json, choice ? json_text(NULL, choice) : json_number(NULL, function->metrics[metric]));
    }
    json_end(json);
    bool is_from_ptx = is_known(function->metrics[METRIC_INSTRUCTIONS]) || !function->machine_code;
    VECTOR_EACH (use, (is_from_ptx ? function : function->machine_code)->tensor)
        JSON_ADD_ARRAY(&page->tensor, NULL, json_number(NULL, page->functions), json_text(NULL, use->family),
                       json_text(NULL, use->shape));
}

static void add_error(Standalone *page, const char *source, const Diagnostic *error)
{
    uint32_t at = page->error_count++;
    if (at >= MOST_LISTED_ERRORS)
        return;
    page->errors[at].source = arena_string(&page->arena, source);
    page->errors[at].message = arena_string(&page->arena, error->message);
    page->errors[at].line = error->line;
}

/* Follows the Overview's default order, except that a function with no PTX comes after those that have some,
   and one with a fault that verify found comes first. */
static double rank_of(const FunctionResult *function)
{
    const double *metrics = function->metrics;
    double regs = metrics[best_registers_metric(function)];
    double rank = is_known(regs) ? regs : 0;
    if (!is_known(metrics[METRIC_LIVE_PEAK]))
        return function->machine_code ? rank - RANK_STEP : -2.0 * RANK_STEP;
    bool has_fault = function->verification && function->verification->verdict >= VERDICT_SUSPECT;
    return rank + has_fault * RANK_STEP + metrics[METRIC_LIVE_PEAK] / UINT32_MAX;
}

static int compare_details(const void *left, const void *right, G_GNUC_UNUSED void *context)
{
    const KernelDetail *a = left, *b = right;
    return a->rank != b->rank ? COMPARE(b->rank, a->rank) : COMPARE(a->id, b->id);
}

static void fill_detail(KernelDetail *detail, const ModuleResult *module, const FunctionResult *function)
{
    Arena *arena = &detail->arena;
    JsonWriter json;
    json_open_memory(&json);
    write_kernel_view(&json, NULL, module, function);
    detail->view = pack_json(arena, &json);
    detail->indexed_at = module->indexed_at;
    detail->input = arena_string(arena, module->source);
    detail->sources = copy_named_sources(arena, function);
}

static void examine(Standalone *page, ModuleResult *module, ChosenFunctions functions)
{
    Disassembler *disassembler = &page->options.disassembler;
    page_examine(module, functions, disassembler_take(disassembler),
                 disassembler->nvdisasm
                     ? "Of a large input, only the first modules get their operands and live "
                       "registers. --nvdisasm gives them to all, and --kernel narrows the input."
                     : GAP_OF_NVDISASM);
}

static KernelDetail *kept_detail(Standalone *page, const ModuleResult *module, uint32_t first_id, uint32_t at)
{
    KernelDetail key = {first_id + at, .rank = rank_of(&module->functions.items[at])};
    if (page->options.changes && changes_may_list(page->options.changes, key.id)) {
        KernelDetail *detail = g_memdup2(&key, sizeof key);
        g_hash_table_insert(page->changed, GUINT_TO_POINTER(key.id), detail);
        return detail;
    }
    GSequenceIter *kept = g_sequence_lookup(page->details, &key, compare_details, NULL);
    return kept ? g_sequence_get(kept) : NULL;
}

/* Ranks all of a module's functions first, so that only those that then hold a place are written. */
static void add_details(Standalone *page, ModuleResult *module, uint32_t first_id)
{
    for (uint32_t at = 0; at < module->functions.count; at++) {
        KernelDetail detail = {first_id + at, .rank = rank_of(&module->functions.items[at])};
        g_sequence_insert_sorted(page->details, g_memdup2(&detail, sizeof detail), compare_details, NULL);
        if ((unsigned)g_sequence_get_length(page->details) > page->options.most_kernels)
            g_sequence_remove(g_sequence_iter_prev(g_sequence_get_end_iter(page->details)));
    }
    KernelDetail **kept = ARENA_ARRAY(&module->arena, KernelDetail *, module->functions.count + 1);
    ChosenFunctions assembled = {0};
    for (uint32_t at = 0; at < module->functions.count; at++) {
        FunctionResult *function = &module->functions.items[at];
        kept[at] = kept_detail(page, module, first_id, at);
        if (kept[at] && can_examine(function))
            VECTOR_PUSH(&module->arena, assembled, function);
        else if (function->machine_code)
            function->machine_code_gap =
                "A database keeps no machine code. Give the binary itself, or use serve.";
    }
    if (assembled.count)
        examine(page, module, assembled);
    for (uint32_t at = 0; at < module->functions.count; at++)
        if (kept[at])
            fill_detail(kept[at], module, &module->functions.items[at]);
}

static void add_gpu(Standalone *page, const Gpu *gpu)
{
    if (interner_add_copy(&page->gpu_ids, &page->arena, text_of(gpu->id)) == page->gpus.count)
        VECTOR_PUSH(&page->arena, page->gpus, *gpu_from_text(gpu_to_text(gpu, &page->arena), &page->arena));
}

static void add_rows(Standalone *page, ModuleResult *module)
{
    uint32_t first_id = page->functions + 1;
    if (module->label)
        interner_add_copy(&page->labels, &page->arena, text_of(module->label));
    if (module->gpu)
        add_gpu(page, module->gpu);
    VECTOR_EACH (function, module->functions) {
        add_function(page, module, function);
        function->id = page->functions;
    }
    if (page->options.changes)
        changes_add_new(page->options.changes, module);
    add_details(page, module, first_id);
}

/* A linked copy only lends its PTX to a comparison, and has no rows. */
void standalone_add(Standalone *page, ModuleResult *module)
{
    if (module->is_linked_copy && page->options.changes)
        changes_add_new(page->options.changes, module);
    else
        add_rows(page, module);
    VECTOR_EACH (diagnostic, module->diagnostics)
        if (diagnostic->severity == SEVERITY_ERROR)
            add_error(page, module->source, diagnostic);
    module_result_free(module);
}

static void write_block(FILE *stream, const char *name, JsonWriter *json, size_t plain_limit)
{
    g_autofree char *block = page_block(name, json, plain_limit);
    fputs(block, stream);
}

static void write_info(Standalone *page, FILE *stream)
{
    JsonWriter json;
    json_open_memory(&json);
    page_begin_info(&json, page->options.title);
    JSON_ARRAY (&json, "errors")
        for (uint32_t at = 0; at < MIN(page->error_count, MOST_LISTED_ERRORS); at++)
            JSON_ADD_ARRAY(&json, NULL, json_text(NULL, page->errors[at].source),
                           json_nonzero(NULL, page->errors[at].line),
                           json_text(NULL, page->errors[at].message));
    JSON_ADD(&json, json_number("error_count", page->error_count), json_flag("verified", page->has_verdicts));
    add_gpus(&json, page->gpus);
    json_begin_array(&json, "labels");
    VECTOR_EACH (label, page->labels.texts)
        JSON_ADD(&json, json_text(NULL, arena_text(&page->arena, *label)));
    write_block(stream, "info", &json, PLAIN_OVERVIEW_BYTES);
}

static void leave_out(StandaloneCounts *counts, const SourceFile *file)
{
    if (!counts->left_out || (is_library_path(counts->left_out->name) && !is_library_path(file->name)))
        counts->left_out = file;
}

/* The state of writing the functions' detail. */
typedef struct {
    Standalone *page;
    FILE *stream;
    StandaloneCounts *counts;
    SourceTexts texts;
    JsonWriter files; /* says, for each kernel, which blocks hold its source files */
    Bitset written;   /* by id */
    size_t bytes;
} DetailWriter;

static void add_source_files(DetailWriter *writer, const KernelDetail *detail)
{
    SourceReader *reader = writer->texts.reader;
    JsonWriter *files = &writer->files;
    json_begin_object(files, arena_format(&writer->page->arena, "%u", detail->id));
    VECTOR_EACH (location, detail->sources) {
        const SourceFile *file = page_source_find(reader, detail->input, location);
        if (!file) {
            leave_out(writer->counts, source_reader_find(reader, detail->input, location));
            continue;
        }
        page_begin_source(files, file, detail->indexed_at);
        JSON_ADD(files, json_number("block", source_texts_add(&writer->texts, file)));
        json_end(files);
    }
    json_end(files);
}

static void write_numbered_block(DetailWriter *writer, const char *kind, uint32_t number, JsonWriter *json)
{
    g_autofree char *block = page_block(arena_format(&writer->page->arena, "%s-%u", kind, number), json, 0);
    writer->bytes += strlen(block);
    fputs(block, writer->stream);
}

static bool has_room(const DetailWriter *writer, bool has_changed)
{
    const StandaloneOptions *options = &writer->page->options;
    return writer->bytes < options->most_detail_bytes &&
           (writer->counts->detailed < options->most_kernels || (has_changed && !options->limits_changes));
}

/* `ranked` is the function's detail among those of the highest rank, or NULL. */
static void write_detail(DetailWriter *writer, int64_t id, const KernelDetail *ranked)
{
    const KernelDetail *changed = g_hash_table_lookup(writer->page->changed, GUINT_TO_POINTER(id));
    const KernelDetail *detail = changed ? changed : ranked;
    if (!detail || !bitset_add(writer->written, detail->id))
        return;
    JsonWriter json;
    json_open_memory(&json);
    add_packed_json(&json, NULL, detail->view);
    write_numbered_block(writer, "kernel", detail->id, &json);
    add_source_files(writer, detail);
    writer->counts->detailed++;
}

static void write_changed_details(DetailWriter *writer, Changes *changes)
{
    Verdicts listed = listed_changes(&writer->page->arena, &changes->comparison);
    VECTOR_EACH (verdict, listed) {
        uint32_t id = (uint32_t)(*verdict)->new->id;
        if (!has_room(writer, true)) {
            writer->counts->changes_left_out++;
            continue;
        }
        JsonWriter json;
        json_open_memory(&json);
        changes_write_pair(changes, &json, *verdict, &writer->texts);
        write_numbered_block(writer, "pair", id, &json);
        write_detail(writer, id, NULL);
    }
    VECTOR_EACH (verdict, changes->comparison.added)
        if (has_room(writer, false))
            write_detail(writer, (*verdict)->new->id, NULL);
}

static void write_details(Standalone *page, StandaloneCounts *counts, FILE *stream)
{
    DetailWriter writer = {page, stream, counts, .texts = {page->options.sources, &page->arena},
                           .written = bitset_new(&page->arena, page->functions + 1)};
    json_open_memory(&writer.files);
    json_begin_object(&writer.files, NULL);
    if (page->options.changes)
        write_changed_details(&writer, page->options.changes);
    for (GSequenceIter *at = g_sequence_get_begin_iter(page->details);
         !g_sequence_iter_is_end(at) && has_room(&writer, false); at = g_sequence_iter_next(at)) {
        const KernelDetail *detail = g_sequence_get(at);
        write_detail(&writer, detail->id, detail);
    }
    VECTOR_EACH (file, writer.texts.files) {
        JsonWriter json;
        json_open_memory(&json);
        JSON_ADD(&json, json_text(NULL, (*file)->text.data));
        write_numbered_block(&writer, "file", ++counts->found_sources, &json);
    }
    write_block(stream, "files", &writer.files, PLAIN_OVERVIEW_BYTES);
}

static void write_comparison(Standalone *page, const Changes *changes, FILE *stream)
{
    JsonWriter json;
    json_open_memory(&json);
    write_compare_view(&json, changes->old_name, page->options.title, &changes->comparison);
    write_block(stream, "comparison", &json, PLAIN_OVERVIEW_BYTES);
}

StandaloneCounts standalone_write(Standalone *page, FILE *stream)
{
    StandaloneCounts counts = {.functions = page->functions};
    page_begin(stream, false);
    write_info(page, stream);
    write_block(stream, "rows", &page->rows, PLAIN_OVERVIEW_BYTES);
    write_block(stream, "tensor", &page->tensor, PLAIN_OVERVIEW_BYTES);
    if (page->options.changes)
        write_comparison(page, page->options.changes, stream);
    write_details(page, &counts, stream);
    page_end(stream);
    return counts;
}
