#include "server/standalone.h"

#include "base/interner.h"
#include "server/shortlist.h"

enum {
    PLAIN_OVERVIEW_BYTES = 1 << 20, /* smaller blocks are not compressed, so that grep finds the names */
};

struct Standalone {
    StandaloneOptions options;
    Arena arena;
    uint32_t functions, error_count;
    JsonWriter rows, tensor; /* each has an array open */
    struct {
        const char *source, *message;
        uint32_t line;
    } errors[MOST_LISTED_ERRORS];
    Interner labels;
    char *comparison; /* its block, or NULL */
    Shortlist *shortlist;
};

Standalone *standalone_new(StandaloneOptions options)
{
    Standalone *page = g_new(Standalone, 1);
    *page = (Standalone){options, .shortlist = shortlist_new(options.most_kernels)};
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
    g_free(page->comparison);
    shortlist_free(page->shortlist);
    arena_free(&page->arena);
    g_free(page);
}

/* A row has IDENTITY_COLUMNS and then the metrics, with the values that the view `functions` would hold. */
static void add_function(Standalone *page, const ModuleResult *module, const FunctionResult *function)
{
    JsonWriter *json = &page->rows;
    if (page->functions++)
        json_new_line(json, 0);
    json_begin_array(json, NULL);
    JSON_ADD(json, json_number(NULL, page->functions), json_text(NULL, function->name),
             json_text(NULL, function->demangled), json_text(NULL, function_kind_name(function)),
             json_text(NULL, module->source), json_text(NULL, module->target),
             json_text(NULL, module->label));
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        const char *choice = metric_choice_name(metric, function->metrics[metric]);
        JSON_ADD(json, choice ? json_text(NULL, choice) : json_number(NULL, function->metrics[metric]));
    }
    json_end(json);
    VECTOR_EACH (use, function->tensor)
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

void standalone_add(Standalone *page, ModuleResult *module)
{
    uint32_t first_id = page->functions + 1;
    if (module->label)
        interner_add_copy(&page->labels, &page->arena, text_of(module->label));
    VECTOR_EACH (function, module->functions)
        add_function(page, module, function);
    VECTOR_EACH (diagnostic, module->diagnostics)
        if (diagnostic->severity == SEVERITY_ERROR)
            add_error(page, module->source, diagnostic);
    shortlist_add(page->shortlist, module, first_id);
}

void standalone_compare(Standalone *page, const char *old_name, const Snapshot *old, const Snapshot *new)
{
    JsonWriter json;
    json_open_memory(&json);
    write_compare_view(&json, old_name, old, page->options.title, new);
    page->comparison = page_block("comparison", &json, PLAIN_OVERVIEW_BYTES);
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
    json_begin_array(&json, "errors");
    for (uint32_t at = 0; at < MIN(page->error_count, MOST_LISTED_ERRORS); at++)
        JSON_ADD_ARRAY(&json, NULL, json_text(NULL, page->errors[at].source),
                       json_nonzero(NULL, page->errors[at].line), json_text(NULL, page->errors[at].message));
    json_end(&json);
    JSON_ADD(&json, json_number("error_count", page->error_count));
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

/* Returns the number of the block that holds the file's text. `written` has the paths of those written so
 * far. */
static uint32_t write_source(Standalone *page, const SourceFile *file, Interner *written, FILE *stream)
{
    uint32_t count = written->texts.count;
    uint32_t number = interner_add(written, &page->arena, text_of(file->path)) + 1;
    if (number > count) {
        JsonWriter json;
        json_open_memory(&json);
        JSON_ADD(&json, json_text(NULL, file->text.data));
        write_block(stream, arena_format(&page->arena, "file-%u", number), &json, 0);
    }
    return number;
}

/* The block "files" says, for each kernel, which blocks hold its source files. */
static void write_details(Standalone *page, StandaloneCounts *counts, FILE *stream)
{
    SourceReader *reader = page->options.sources;
    Interner written = {0};
    JsonWriter files;
    json_open_memory(&files);
    json_begin_object(&files, NULL);
    size_t bytes = 0;
    for (const KernelDetail *detail; (detail = shortlist_detail(page->shortlist, counts->detailed));
         counts->detailed++) {
        bytes += strlen(detail->block);
        if (counts->detailed && bytes > page->options.most_detail_bytes)
            break;
        fputs(detail->block, stream);
        json_begin_object(&files, arena_format(&page->arena, "%u", detail->id));
        VECTOR_EACH (location, detail->sources) {
            const SourceFile *file = page_source_find(reader, detail->input, location);
            if (!file) {
                leave_out(counts, source_reader_find(reader, detail->input, location));
                continue;
            }
            page_begin_source(&files, file);
            JSON_ADD(&files, json_number("block", write_source(page, file, &written, stream)));
            json_end(&files);
        }
        json_end(&files);
    }
    counts->found_sources = written.texts.count;
    write_block(stream, "files", &files, PLAIN_OVERVIEW_BYTES);
}

StandaloneCounts standalone_write(Standalone *page, FILE *stream)
{
    StandaloneCounts counts = {.functions = page->functions};
    page_begin(stream, false);
    write_info(page, stream);
    write_block(stream, "rows", &page->rows, PLAIN_OVERVIEW_BYTES);
    write_block(stream, "tensor", &page->tensor, PLAIN_OVERVIEW_BYTES);
    if (page->comparison)
        fputs(page->comparison, stream);
    write_details(page, &counts, stream);
    page_end(stream);
    return counts;
}
