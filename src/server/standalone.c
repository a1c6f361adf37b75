#include "server/standalone.h"

#include <stdlib.h>

#include "server/columns.h"
#include "server/document.h"
#include "server/shortlist.h"

enum {
    PLAIN_OVERVIEW_BYTES = 1 << 20, /* up to this, the names can be found with grep */
};

struct Standalone {
    StandaloneOptions options;
    uint32_t functions, error_count;
    GString *rows; /* as text, since their json_t would take twenty times the memory */
    json_t *tensor, *errors, *labels;
    Shortlist *shortlist;
};

Standalone *standalone_new(StandaloneOptions options)
{
    Standalone *page = g_new(Standalone, 1);
    *page = (Standalone){options,
                         .rows = g_string_new("["),
                         .tensor = json_array(),
                         .errors = json_array(),
                         .labels = json_array(),
                         .shortlist = shortlist_new(options.most_kernels)};
    return page;
}

void standalone_free(Standalone *page)
{
    g_string_free(page->rows, TRUE);
    json_decref(page->tensor);
    json_decref(page->errors);
    json_decref(page->labels);
    shortlist_free(page->shortlist);
    g_free(page);
}

static void add_label(Standalone *page, const char *label)
{
    g_autoptr(json_t) named = json_of_string(label);
    for (size_t i = 0; i < json_array_size(page->labels); i++)
        if (json_equal(json_array_get(page->labels, i), named))
            return;
    json_array_append(page->labels, named);
}

static void add_function(Standalone *page, const ModuleResult *module, const FunctionResult *function)
{
    g_autoptr(json_t) row = json_of_row(++page->functions, module, function);
    char *text = json_dumps(row, JSON_COMPACT);
    g_string_append(page->rows, page->functions > 1 ? ",\n" : "");
    g_string_append(page->rows, text);
    free(text);
    VECTOR_EACH (use, function->tensor)
        json_array_append_new(page->tensor,
                              json_pack("[I o o]", (json_int_t)page->functions, json_of_string(use->family),
                                        json_of_string(use->shape)));
}

void standalone_add(Standalone *page, ModuleResult *module)
{
    uint32_t first_id = page->functions + 1;
    if (module->label)
        add_label(page, module->label);
    VECTOR_EACH (function, module->functions)
        add_function(page, module, function);
    VECTOR_EACH (diagnostic, module->diagnostics)
        if (diagnostic->severity == SEVERITY_ERROR && page->error_count++ < MOST_ERRORS)
            json_array_append_new(page->errors, json_pack("[o o o]", json_of_string(module->source),
                                                          json_of_nonzero(diagnostic->line),
                                                          json_of_string(diagnostic->message)));
    shortlist_add(page->shortlist, module, first_id);
}

static void write_block(FILE *stream, char *block)
{
    fputs(block, stream);
    g_free(block);
}

static void leave_out(StandaloneCounts *counts, const SourceFile *file)
{
    if (!counts->left_out || (is_library_path(counts->left_out->name) && !is_library_path(file->name)))
        counts->left_out = file;
}

/* Writes each text once; `blocks` has its number, by path. Returns that and the caveats, by the file's name.
 */
static json_t *write_sources(const Standalone *page, const Detail *detail, GHashTable *blocks,
                             StandaloneCounts *counts, FILE *stream)
{
    json_t *files = json_object();
    VECTOR_EACH (location, detail->sources) {
        const SourceFile *file = page_source_find(page->options.sources, detail->input, location);
        if (!file) {
            leave_out(counts, source_reader_find(page->options.sources, detail->input, location));
            continue;
        }
        if (!g_hash_table_contains(blocks, file->path)) {
            g_hash_table_insert(blocks, (char *)file->path, GUINT_TO_POINTER(++counts->found_sources));
            g_autofree char *name = g_strdup_printf("file-%u", counts->found_sources);
            write_block(stream, document_block(name, json_string(file->text.data), 0));
        }
        json_t *entry = json_of_source_caveats(file);
        json_object_set_new(entry, "block",
                            json_integer(GPOINTER_TO_UINT(g_hash_table_lookup(blocks, file->path))));
        g_autofree char *key = g_utf8_make_valid(file->name, -1);
        json_object_set_new(files, key, entry);
    }
    return files;
}

static void write_details(const Standalone *page, StandaloneCounts *counts, FILE *stream)
{
    g_autoptr(GHashTable) blocks = g_hash_table_new(g_str_hash, g_str_equal);
    json_t *files = json_object();
    size_t bytes = 0;
    for (const Detail *detail; (detail = shortlist_detail(page->shortlist, counts->detailed));
         counts->detailed++) {
        bytes += strlen(detail->block);
        if (counts->detailed && bytes > page->options.most_detail_bytes)
            break;
        fputs(detail->block, stream);
        g_autofree char *id = g_strdup_printf("%u", detail->id);
        json_object_set_new(files, id, write_sources(page, detail, blocks, counts, stream));
    }
    write_block(stream, document_block("files", files, PLAIN_OVERVIEW_BYTES));
}

StandaloneCounts standalone_write(Standalone *page, json_t *comparison, FILE *stream)
{
    StandaloneCounts counts = {.functions = page->functions};
    json_t *info = json_of_info(page->options.title, json_incref(page->errors), page->error_count);
    json_object_set(info, "labels", page->labels);
    g_string_append_c(page->rows, ']');

    document_begin(stream, false);
    write_block(stream, document_block("info", info, PLAIN_OVERVIEW_BYTES));
    write_block(stream, document_block_of_text("rows", (Text){page->rows->str, page->rows->len},
                                               PLAIN_OVERVIEW_BYTES));
    write_block(stream, document_block("tensor", json_incref(page->tensor), PLAIN_OVERVIEW_BYTES));
    if (comparison)
        write_block(stream, document_block("comparison", comparison, PLAIN_OVERVIEW_BYTES));
    write_details(page, &counts, stream);
    document_end(stream);
    return counts;
}
