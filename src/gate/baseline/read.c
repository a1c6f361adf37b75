/* Reads a baseline. Lines and keys that this release does not know are skipped, and the checksums tell those
   from damage. */
#include <float.h>
#include <stdarg.h>

#include "base/interner.h"
#include "gate/baseline/baseline.h"
#include "gate/baseline/fields.h"

#define MERGE_CONFLICT "the baseline has a merge conflict that was not resolved"

typedef struct {
    Snapshot *snapshot;
    Arena *arena;
    Diagnostics *diagnostics;
    uint32_t line, version;
    const Record *previous;         /* NULL at first */
    bool is_edited, follows_edited; /* this line, or the one before it, ends in sum=edited */
    uint32_t link;                  /* the hash that this line gives for the one before it, or NONE */
    Interner metrics;               /* a name's id is its Metric */
    MetricDefault defaults[METRIC_COUNT];
    bool is_stated[METRIC_COUNT]; /* on this line */
    IdVector sass_columns;        /* the metric of each, or NONE if this release does not know it */
    BuildTools usual;
    unsigned headers; /* how many header lines have been read */
    bool has_ended;
} Reader;

G_GNUC_PRINTF(2, 3) static bool refuse(Reader *reader, const char *format, ...)
{
    g_autofree char *message = NULL;
    FORMAT_ARGUMENTS(message, format);
    diagnose(reader->diagnostics, reader->arena, SEVERITY_ERROR, "%s", message);
    VECTOR_LAST(*reader->diagnostics).line = reader->line;
    return false;
}

/* The next line that is neither blank nor a comment, trimmed; empty at the end. */
static Text next_line(Text *rest, uint32_t *number)
{
    while (rest->length) {
        Text line = text_take_until(rest, '\n');
        if (++*number == 1)
            line = text_without_mark(line);
        while (line.length && g_ascii_isspace(line.data[line.length - 1]))
            line.length--;
        if (line.length && line.data[0] != '#')
            return line;
    }
    return (Text){"", 0};
}

static bool is_conflict_marker(Text line)
{
    return text_starts_with(line, "<<<<<<<") || text_starts_with(line, "=======") ||
           text_starts_with(line, ">>>>>>>") || text_starts_with(line, "|||||||");
}

bool is_baseline(Text text)
{
    uint32_t number = 0;
    Text line = next_line(&text, &number);
    return text_starts_with(is_conflict_marker(line) ? next_line(&text, &number) : line, BASELINE_MAGIC);
}

/* As strsep(), which is slow for a single separator and short words. */
static char *take_until(char **rest, char separator)
{
    char *word = *rest, *end = word;
    while (*end && *end != separator)
        end++;
    *rest = *end ? end + 1 : NULL;
    *end = '\0';
    return word;
}

/* A field is tried against some twenty keys, and its first letter rules out most. */
static inline bool is_key(const char *key, const char *name)
{
    return *key == *name && strcmp(key, name) == 0;
}

static bool read_text(Reader *reader, char *escaped, const char **text)
{
    *text = escaped;
    if (!strchr(escaped, '+') && !strchr(escaped, '%'))
        return true;
    g_autofree char *plain = g_uri_unescape_string(g_strdelimit(escaped, "+", ' '), NULL);
    *text = arena_string(reader->arena, plain);
    return plain != NULL;
}

static bool read_optional_text(Reader *reader, char *escaped, const char **text)
{
    *text = NULL;
    return strcmp(escaped, ABSENT) == 0 || read_text(reader, escaped, text);
}

static bool read_count(const char *text, unsigned base, uint32_t *count)
{
    guint64 number = 0;
    bool is_valid = g_ascii_string_to_unsigned(text, base, 0, UINT32_MAX, &number, NULL);
    *count = (uint32_t)number;
    return is_valid;
}

static bool read_number(const char *text, double *number)
{
    /* Nearly all numbers are small integers, for which the C library would take a tenth of the time of a
       check. */
    uint64_t whole = 0;
    size_t digits = 0;
    for (; digits < DBL_DIG && g_ascii_isdigit(text[digits]); digits++)
        whole = 10 * whole + (uint64_t)(text[digits] - '0');
    *number = (double)whole;
    if (!digits || !text[digits])
        return digits;
    char *end;
    *number = strtod(text, &end);
    return !*end && isfinite(*number);
}

/* Reads NAME:NUMBER. */
static bool read_figure(Reader *reader, char *item, const char **name, double *figure)
{
    char *colon = strrchr(item, ':');
    if (!colon)
        return false;
    *colon = '\0';
    return read_text(reader, item, name) && read_number(colon + 1, figure);
}

static bool read_item(Reader *reader, char **items, NamedCount *counted)
{
    double count = 0;
    bool is_valid =
        read_figure(reader, take_until(items, ','), &counted->name, &count) && count <= UINT32_MAX;
    counted->count = is_valid ? (uint32_t)count : 0;
    return is_valid;
}

static bool read_pattern(Reader *reader, char *items, double *pattern)
{
    for (char *item; (item = strsep(&items, ","));) {
        const char *name;
        double value;
        if (!read_figure(reader, item, &name, &value))
            return false;
        for (PatternFigure figure = 0; figure < PATTERN_COUNT; figure++)
            if (strcmp(name, pattern_keys[figure]) == 0)
                pattern[figure] = value;
    }
    return true;
}

static bool read_list(Reader *reader, char *items, NamedCounts *list)
{
    for (NamedCount item; items;) {
        if (!read_item(reader, &items, &item))
            return false;
        VECTOR_PUSH(reader->arena, *list, item);
    }
    named_counts_tidy(list);
    return true;
}

static bool read_findings(Reader *reader, char *items, uint32_t *findings)
{
    for (NamedCount item; items;) {
        if (!read_item(reader, &items, &item))
            return false;
        if (rule_find(item.name) != RULE_COUNT)
            findings[rule_find(item.name)] = item.count;
    }
    return true;
}

static bool read_files(Reader *reader, char *items, Record *record)
{
    for (NamedCount item; items;) {
        if (!read_item(reader, &items, &item))
            return false;
        VECTOR_PUSH(reader->arena, record->copies, (Copy){.file = item.name, .count = item.count});
    }
    return true;
}

static bool read_line_costs(Reader *reader, char *items, BodySummary *summary)
{
    NamedCount item;
    if (!read_item(reader, &items, &item))
        return false;
    LineCosts line = {.name = item.name, .line = item.count};
    while (items) {
        if (!read_item(reader, &items, &item))
            return false;
        if (strcmp(item.name, "mark") == 0)
            line.mark = item.count;
        for (TallyKind kind = 0; kind < TALLY_COUNT; kind++)
            if (strcmp(item.name, tally_keys[kind]) == 0)
                line.tallies[kind] = item.count;
    }
    VECTOR_PUSH(reader->arena, summary->lines, line);
    return true;
}

static bool read_metric(Record *record, Metric metric, const char *text)
{
    double *value = &record->metrics[metric];
    if (metric_table[metric].type == METRIC_TYPE_CHOICE || strcmp(text, "?") == 0) {
        *value = metric_choice_value(metric, text);
        return true;
    }
    /* Any measured count shows that the function is linked, except for the frame and the stack, which a
       callee also has when its code is a part of its kernels. */
    if (is_measured_metric(metric) && metric != METRIC_FRAME_BYTES && metric != METRIC_STACK_BYTES &&
        record->linkage == LINKAGE_UNKNOWN)
        record->linkage = LINKAGE_DONE;
    return read_number(text, value);
}

/* An empty figure is 0. */
static bool read_sass_metrics(Reader *reader, char *figures, Record *record)
{
    VECTOR_EACH (column, reader->sass_columns) {
        if (!figures)
            return false;
        const char *figure = take_until(&figures, ',');
        if (*column == NONE)
            continue;
        reader->is_stated[*column] = true;
        record->metrics[*column] = *figure ? UNKNOWN : 0;
        if (*figure && strcmp(figure, "?") != 0 && !read_number(figure, &record->metrics[*column]))
            return false;
    }
    record->machine.has_hot_loop = true;
    return !figures;
}

static bool read_widths(Reader *reader, char *items, MachineSummary *machine)
{
    for (NamedCount item; items;) {
        if (!read_item(reader, &items, &item))
            return false;
        for (Flow flow = 0; flow < FLOW_COUNT; flow++) {
            bool is_of_flow = strncmp(item.name, width_keys[flow][0], strlen("ldg")) == 0;
            for (unsigned width = 0; is_of_flow && width < WIDTH_COUNT; width++)
                if (strcmp(item.name, width_keys[flow][width]) == 0)
                    machine->widths[flow][width] = item.count;
        }
    }
    return true;
}

static bool read_hot_loop(Reader *reader, char *items, HotLoop *hot)
{
    if (!read_count(take_until(&items, ','), 10, &hot->instructions))
        return false;
    VECTOR_RESERVE(reader->arena, hot->mix, KEPT_OPCODES);
    for (NamedCount item; items;) {
        if (!read_item(reader, &items, &item))
            return false;
        VECTOR_PUSH(reader->arena, hot->mix, (MnemonicCount){item.name, item.count});
    }
    return true;
}

/* The header gives the usual tools, and each record may give its own. */
static bool read_tool_field(Reader *reader, const char *key, char *value)
{
    Records records = reader->snapshot->records;
    BuildTools *build = records.count ? &VECTOR_LAST(records)->build : &reader->usual;
    const char **field = is_key(key, "ptxas")     ? &build->ptxas
                         : is_key(key, "options") ? &build->options
                         : is_key(key, "isa")     ? &build->isa
                                                  : NULL;
    return !field || read_optional_text(reader, value, field);
}

static bool read_body_field(Reader *reader, Record *record, const char *key, char *value)
{
    if (is_key(key, "at"))
        return read_line_costs(reader, value, &record->summary);
    if (is_key(key, "ptx"))
        return read_count(value, 16, &record->summary.hash);
    if (is_key(key, "loop_body"))
        return read_count(value, 10, &record->summary.loop_body);
    if (is_key(key, "first_line"))
        return read_count(value, 10, &record->summary.first_line);
    record->uses_setmaxnreg |= is_key(key, "setmaxnreg");
    for (Memory memory = 0; memory < MEMORY_COUNT; memory++)
        if (is_key(key, memory_keys[memory]))
            return read_pattern(reader, value, record->summary.patterns[memory]);
    NamedCounts *list = is_key(key, "tensor")    ? &record->tensor
                        : is_key(key, "callees") ? &record->callees
                                                 : NULL;
    return !list || read_list(reader, value, list);
}

static bool read_run_field(Reader *reader, RunSummary *run, const char *key, char *value)
{
    if (is_key(key, "verified"))
        return g_ascii_string_to_unsigned(value, 16, 0, UINT64_MAX, &run->hash, NULL);
    run->is_incomplete |= is_key(key, "incomplete");
    return !is_key(key, "launch") || read_text(reader, value, &run->launch);
}

static bool read_link_field(Reader *reader, const char *key, char *value)
{
    return !is_key(key, "after") || read_count(value, 16, &reader->link);
}

static bool read_record_field(Reader *reader, const char *key, char *value)
{
    Record *record = VECTOR_LAST(reader->snapshot->records);
    uint32_t metric = interner_find(&reader->metrics, text_of(key));
    if (metric != NONE)
        return reader->is_stated[metric] = read_metric(record, (Metric)metric, value);
    if (is_key(key, "sass"))
        return read_sass_metrics(reader, value, record);
    if (is_key(key, "widths"))
        return read_widths(reader, value, &record->machine);
    if (is_key(key, "hot"))
        return read_hot_loop(reader, value, &record->machine.hot_loop);
    if (is_key(key, "variant"))
        return read_text(reader, value, &record->variant);
    if (is_key(key, "counted"))
        return read_text(reader, value, &record->counted_launch);
    if (is_key(key, "bounds"))
        return read_text(reader, value, &record->bounds);
    /* A .reqntid may name a block that cannot be launched. */
    if (is_key(key, "block") && !block_shape_parse(value, &record->block))
        record->block = (BlockShape){0};
    if (is_key(key, "code"))
        return g_ascii_string_to_unsigned(value, 16, 0, UINT64_MAX, &record->code, NULL);
    if (is_key(key, "files"))
        return read_files(reader, value, record);
    if (is_key(key, "copies")) {
        VECTOR_PUSH(reader->arena, record->copies, (Copy){0});
        return read_count(value, 10, &VECTOR_LAST(record->copies).count);
    }
    for (Severity severity = 0; severity < SEVERITY_COUNT; severity++)
        if (is_key(key, findings_keys[severity]))
            return read_findings(reader, value, record->findings[severity]);
    record->is_format_1 |= is_key(key, "format") && strcmp(value, "1") == 0;
    if (is_key(key, "linked") && strcmp(value, "no") == 0)
        record->linkage = LINKAGE_PENDING;
    record->is_folded |= is_key(key, "folded");
    return read_link_field(reader, key, value) && read_tool_field(reader, key, value) &&
           read_run_field(reader, &record->run, key, value) && read_body_field(reader, record, key, value);
}

typedef bool FieldReader(Reader *reader, const char *key, char *value);

/* Reads KEY=VALUE fields. A key with no "=" has an empty value. */
static bool read_fields(Reader *reader, char *fields, FieldReader *read_field)
{
    while (fields) {
        char *value = take_until(&fields, ' ');
        const char *key = take_until(&value, '=');
        if (!read_field(reader, key, value ? value : arena_string(reader->arena, "")))
            return refuse(reader, "the baseline is damaged: the value of '%s' cannot be read", key);
    }
    return true;
}

/* Checks that no line is missing before this one. `record` is NULL for the last line. Format 1 has no such
   links, and its count of the functions is ignored, since a merge makes it wrong. */
static bool check_link(Reader *reader, const Record *record)
{
    bool holds = reader->version == 1 || reader->is_edited || reader->follows_edited ||
                 reader->link == link_to(reader->previous);
    reader->previous = record;
    reader->follows_edited = reader->is_edited;
    reader->link = NONE;
    return holds ||
           refuse(reader, "the baseline is damaged: a line before this one is missing or out of place (to "
                          "remove a function by hand, end the next line with sum=edited)");
}

static bool read_record(Reader *reader, char *fields, bool is_entry)
{
    char *name = strsep(&fields, " ");
    char *target = strsep(&fields, " ");
    Record *record = snapshot_add(reader->snapshot, NULL);
    if (!target || !read_text(reader, name, &record->name) ||
        !read_optional_text(reader, target, &record->target))
        return refuse(reader, "the baseline is damaged: this line lacks a name or a target");
    /* A function's targets share one name, which is then quick to compare. */
    if (reader->previous && strcmp(reader->previous->name, record->name) == 0)
        record->name = reader->previous->name;
    record->symbol = record->name;
    record->is_entry = is_entry;
    record->is_format_1 = reader->version == 1;
    record->build = reader->usual;
    memset(reader->is_stated, 0, sizeof reader->is_stated);
    if (!read_fields(reader, fields, read_record_field))
        return false;
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        if (!reader->is_stated[metric])
            record->metrics[metric] = default_value(reader->defaults, metric, record);
    return check_link(reader, record);
}

static bool read_analyser_field(Reader *reader, const char *key, char *value)
{
    if (is_key(key, "version"))
        return read_text(reader, value, &reader->snapshot->analyser);
    if (is_key(key, "flags"))
        return read_text(reader, value, &reader->snapshot->flags);
    while (value && is_key(key, "sass"))
        VECTOR_PUSH(reader->arena, reader->sass_columns,
                    interner_find(&reader->metrics, text_of(take_until(&value, ','))));
    return true;
}

static bool read_default_field(Reader *reader, const char *key, char *value)
{
    uint32_t metric = interner_find(&reader->metrics, text_of(key));
    Metric same_as = metric_find(text_of(value));
    if (metric != NONE)
        reader->defaults[metric] =
            (MetricDefault){same_as != METRIC_COUNT || strcmp(value, "0") == 0, same_as};
    return true;
}

static bool read_rule_field(Reader *reader, const char *key, G_GNUC_UNUSED char *value)
{
    if (rule_find(key) != RULE_COUNT)
        reader->snapshot->rules |= rule_bit(rule_find(key));
    return true;
}

/* The header lines, in the order in which they must come before the first function. */
static const struct {
    const char *kind;
    FieldReader *read_field;
} headers[] = {{"analyser", read_analyser_field},
               {"toolchain", read_tool_field},
               {"if-absent", read_default_field},
               {"lint-rules", read_rule_field}};

static bool read_checked_line(Reader *reader, char *fields)
{
    const char *kind = strsep(&fields, " ");
    const char *due = reader->headers < G_N_ELEMENTS(headers) ? headers[reader->headers].kind : NULL;
    if (g_strcmp0(kind, due) == 0)
        return read_fields(reader, fields, headers[reader->headers++].read_field);
    bool is_entry = strcmp(kind, "entry") == 0;
    bool is_end = strcmp(kind, "end") == 0;
    if (!is_entry && !is_end && strcmp(kind, "func") != 0)
        return true;
    if (due)
        return refuse(reader, "the baseline is damaged: its '%s' line is missing", due);
    reader->has_ended = is_end;
    return is_end ? read_fields(reader, fields, read_link_field) && check_link(reader, NULL)
                  : read_record(reader, fields, is_entry);
}

static bool read_line(Reader *reader, Text line, bool is_last)
{
    if (is_conflict_marker(line))
        return refuse(reader, MERGE_CONFLICT);
    if (reader->has_ended)
        return refuse(reader, "the baseline is damaged: there is more after its 'end' line");
    char *copy = arena_text(reader->arena, line);
    char *sum = strlen(copy) == line.length ? strrchr(copy, ' ') : NULL;
    uint32_t stated = 0;
    reader->is_edited = sum && strcmp(sum, SUM_FIELD "edited") == 0;
    bool is_sound = sum && g_str_has_prefix(sum, SUM_FIELD) &&
                    read_count(sum + strlen(SUM_FIELD), 16, &stated) &&
                    stated == line_sum((Text){copy, (size_t)(sum - copy)});
    if (!is_sound && !reader->is_edited)
        return refuse(reader, "the baseline is %s",
                      is_last
                          ? "cut short in this line"
                          : "damaged: this line does not match its checksum (to change a line by hand, end "
                            "it with sum=edited)");
    *sum = '\0';
    return read_checked_line(reader, copy);
}

static bool read_version(Reader *reader, Text line)
{
    uint32_t version = 0;
    if (is_conflict_marker(line))
        return refuse(reader, MERGE_CONFLICT);
    if (!text_starts_with(line, BASELINE_MAGIC " ") ||
        !read_count(arena_text(reader->arena, line) + strlen(BASELINE_MAGIC " "), 10, &version) || !version)
        return refuse(reader, "this is not a baseline: %s",
                      line.length ? "it does not start with '" BASELINE_MAGIC " VERSION'" : "it is empty");
    reader->version = version;
    return version <= BASELINE_FORMAT_VERSION ||
           refuse(reader, "the baseline has format %u, and this ptxstat reads only up to %d; use a newer one",
                  version, BASELINE_FORMAT_VERSION);
}

static bool finish(Reader *reader)
{
    if (!reader->has_ended)
        return refuse(reader, "the baseline is cut short: its 'end' line is missing");
    Records records = reader->snapshot->records;
    snapshot_sort(reader->snapshot);
    reader->line = 0;
    /* Namesakes are allowed only if both name their files. */
    for (uint32_t at = 1; at < records.count; at++)
        if (!(file_of(records.items[at - 1]) && file_of(records.items[at])) &&
            compare_identities(records.items[at - 1], records.items[at]) == 0)
            return refuse(reader,
                          "the baseline is damaged: a function stands in it twice, as after a bad merge");
    return true;
}

bool baseline_read(Text text, Snapshot *snapshot, Diagnostics *diagnostics)
{
    Reader reader = {
        .snapshot = snapshot, .arena = &snapshot->arena, .diagnostics = diagnostics, .link = NONE};
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        interner_add(&reader.metrics, reader.arena, text_of(metric_table[metric].name));
    if (!read_version(&reader, next_line(&text, &reader.line)))
        return false;
    for (Text line; (line = next_line(&text, &reader.line)).length;)
        if (!read_line(&reader, line, !text.length))
            return false;
    return finish(&reader);
}
