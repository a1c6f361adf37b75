/* Reads the Chrome trace that PyTorch's profiler writes. It may have gigabytes, nearly all of it about the
   host. So it is cut into events by its brackets as it streams past, and only those of kernels are parsed. */
#include <archive.h>
#include <inttypes.h>
#include <jansson.h>

#include "input/trace/readers.h"

enum {
    BLOCK_BYTES = 256 << 10,
    LONGEST_EVENT = 16 << 20, /* a longer one is not a kernel's */
};

#define NOT_A_TRACE "it is neither a trace of PyTorch's profiler nor an SQLite export of Nsight Systems"

/* The events are the objects in an array, which is the whole file or a member of its one object. */
typedef struct {
    Trace *trace;
    GString *event; /* its part in earlier blocks */
    uint64_t line;
    uint64_t depth, event_depth; /* the latter is 0 outside an array of events */
    bool in_string, is_escaped, in_event;
    bool has_begun, has_events;
    const char *problem;
} Splitter;

static void read_sizes(const json_t *arguments, const char *key, int64_t sizes[3])
{
    const json_t *list = json_object_get(arguments, key);
    size_t count = json_array_size(list);
    for (size_t i = 0; count && count <= 3 && i < 3; i++)
        sizes[i] = i < count ? json_integer_value(json_array_get(list, i)) : 1;
}

static void add_kernel(Trace *trace, const json_t *event)
{
    const json_t *arguments = json_object_get(event, "args");
    const json_t *shared = json_object_get(arguments, "shared memory");
    TraceRecord record = {.shared_bytes = json_is_integer(shared) ? json_integer_value(shared) : -1,
                          .includes_static_shared = true,
                          .microseconds = json_number_value(json_object_get(event, "dur"))};
    read_sizes(arguments, "block", record.block);
    read_sizes(arguments, "grid", record.grid);
    trace_add(trace, json_string_value(json_object_get(event, "name")), &record);
}

/* The profiler prints ratios with printf, so an event may hold a bare inf or nan. */
static json_t *parse_event(Text text)
{
    json_t *event = json_loadb(text.data, text.length, 0, NULL);
    if (event)
        return event;
    g_autoptr(GRegex) not_finite = g_regex_new("\":\\s*-?(inf|nan)\\b", G_REGEX_RAW, 0, NULL);
    g_autofree char *mended =
        g_regex_replace_literal(not_finite, text.data, (gssize)text.length, 0, "\":null", 0, NULL);
    return mended ? json_loads(mended, 0, NULL) : NULL;
}

static void read_event(Trace *trace, Text text)
{
    if (!text_contains(text, "ernel\"") ||
        !(text_contains(text, "\"kernel\"") || text_contains(text, "\"Kernel\"")))
        return;
    json_t *event = parse_event(text);
    const char *category = json_string_value(json_object_get(event, "cat"));
    if (category && g_ascii_strcasecmp(category, "kernel") == 0)
        add_kernel(trace, event);
    trace->skipped += !event;
    json_decref(event);
}

static void keep_part_of_event(Splitter *splitter, Text part)
{
    if (splitter->event->len < LONGEST_EVENT)
        g_string_append_len(splitter->event, part.data, (gssize)part.length);
}

static void end_event(Splitter *splitter, Text last_part)
{
    keep_part_of_event(splitter, last_part);
    read_event(splitter->trace, (Text){splitter->event->str, splitter->event->len});
    g_string_truncate(splitter->event, 0);
    splitter->in_event = false;
}

/* Returns true if the bracket starts an event. */
static bool open_bracket(Splitter *splitter, char bracket)
{
    bool starts_event = bracket == '{' && splitter->event_depth && splitter->depth == splitter->event_depth;
    splitter->depth++;
    if (bracket == '[' && !splitter->event_depth && splitter->depth <= 2)
        splitter->event_depth = splitter->depth;
    splitter->has_begun = true;
    splitter->has_events |= splitter->event_depth != 0;
    splitter->in_event |= starts_event;
    return starts_event;
}

/* Returns true if the bracket ends an event. */
static bool close_bracket(Splitter *splitter)
{
    if (--splitter->depth < splitter->event_depth)
        splitter->event_depth = 0;
    return splitter->in_event && splitter->depth == splitter->event_depth;
}

static void pass_string(Splitter *splitter, char character)
{
    splitter->in_string = splitter->is_escaped || character != '"';
    splitter->is_escaped = !splitter->is_escaped && character == '\\';
}

static void split_block(Splitter *splitter, Text block)
{
    size_t begin = 0;
    for (size_t at = 0; at < block.length; at++) {
        char character = block.data[at];
        splitter->line += character == '\n';
        if (splitter->in_string) {
            pass_string(splitter, character);
        } else if (character == '{' || character == '[') {
            begin = open_bracket(splitter, character) ? at : begin;
        } else if (!splitter->depth && !g_ascii_isspace(character)) {
            splitter->problem =
                !splitter->has_events
                    ? NOT_A_TRACE
                    : arena_format(&splitter->trace->arena,
                                   "line %" PRIu64 ": text follows the end of the JSON", splitter->line);
            return;
        } else if (character == '"') {
            splitter->in_string = true;
        } else if ((character == '}' || character == ']') && close_bracket(splitter)) {
            end_event(splitter, text_slice(block, begin, at + 1));
        }
    }
    if (splitter->in_event)
        keep_part_of_event(splitter, text_from(block, begin));
}

typedef struct {
    const Blob *file;
    Text last; /* the block that libarchive was given last */
} Source;

static la_ssize_t next_block(G_GNUC_UNUSED struct archive *archive, void *context, const void **data)
{
    Source *source = context;
    Text whole = source->file->bytes;
    blob_drop_pages(source->file, source->last);
    size_t begin = (size_t)(source->last.data - whole.data) + source->last.length;
    source->last = text_slice(whole, begin, MIN(begin + BLOCK_BYTES, whole.length));
    *data = source->last.data;
    return (la_ssize_t)source->last.length;
}

/* False if the file could not be unpacked. */
static bool split_stream(Splitter *splitter, struct archive *archive)
{
    struct archive_entry *entry;
    if (archive_read_next_header(archive, &entry) != ARCHIVE_OK)
        return false;
    g_autofree char *block = g_malloc(BLOCK_BYTES);
    la_ssize_t count = 0;
    while (!splitter->problem && (count = archive_read_data(archive, block, BLOCK_BYTES)) > 0) {
        Text text = {block, (size_t)count};
        if (!splitter->has_begun && text_starts_with(text, "SQLite format 3"))
            splitter->problem = "an SQLite export must be unpacked first";
        else
            split_block(splitter, splitter->has_begun ? text : text_without_mark(text));
    }
    return count >= 0;
}

const char *read_pytorch_trace(Trace *trace, const Blob *file)
{
    if (!file->bytes.length)
        return "it is empty";
    g_autoptr(GString) event = g_string_new(NULL);
    Splitter splitter = {trace, event, .line = 1};
    Source source = {file, {file->bytes.data, 0}};
    struct archive *archive = archive_read_new();
    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_zstd(archive);
    archive_read_support_format_raw(archive);
    if (archive_read_open(archive, &source, NULL, next_block, NULL) != ARCHIVE_OK ||
        !split_stream(&splitter, archive)) {
        const char *reason = archive_error_string(archive);
        splitter.problem =
            arena_format(&trace->arena, "it cannot be unpacked: %s", reason ? reason : "it is damaged");
    }
    archive_read_free(archive);
    if (splitter.problem)
        return splitter.problem;
    if (splitter.depth)
        return arena_format(&trace->arena, "line %" PRIu64 ": the JSON is cut short", splitter.line);
    return splitter.has_events ? NULL : NOT_A_TRACE;
}
