/* A check as JUnit XML: a test case for each function, and one for each error. */
#include "gate/labels.h"
#include "render/comparison/formats.h"
#include "results/names.h"

/* XML has no way to write control characters, U+FFFE or U+FFFF. */
static const char *xml(Arena *arena, const char *text)
{
    g_autofree char *escaped = g_markup_escape_text(printable(arena, text), -1);
    for (char *at = escaped; (at = strstr(at, "\xEF\xBF")); at += 2)
        if (at[2] == '\xBE' || at[2] == '\xBF')
            at[2] = '\xBD';
    return arena_string(arena, escaped);
}

static void open_case(Arena *arena, const Record *record, FILE *stream)
{
    fprintf(stream, "  <testcase classname=\"%s\" name=\"%s\">", xml(arena, label_of_target(arena, record)),
            xml(arena, name_demangle(arena, record->name)));
}

static void write_failure(Arena *arena, const Verdict *entry, FILE *stream)
{
    fprintf(stream, "<failure type=\"regression\" message=\"%s\">",
            xml(arena, summarise_verdict(arena, entry)));
    VECTOR_EACH (change, entry->changes)
        if (change->breach)
            fprintf(stream, "%s\n", xml(arena, describe_change(arena, change)));
    VECTOR_EACH (reason, entry->reasons) {
        fprintf(stream, "- %s%s%s\n", reason->place ? xml(arena, reason->place) : "",
                reason->place ? " " : "", xml(arena, reason->text));
        if (reason->excerpt)
            fprintf(stream, "    | %s\n", xml(arena, reason->excerpt));
    }
    fputs("</failure>", stream);
}

static void write_case(const Comparison *comparison, const Verdict *entry, bool is_accepted, FILE *stream)
{
    g_auto(Arena) arena = {0};
    open_case(&arena, entry->new, stream);
    if (entry->is_regression && !is_accepted)
        write_failure(&arena, entry, stream);
    else if (entry->is_regression || entry->is_improvement)
        fprintf(stream, "<system-out>%s: %s</system-out>", entry->is_regression ? "accepted" : "improved",
                xml(&arena, summarise_verdict(&arena, entry)));
    else if (comparison->old && !entry->old)
        fputs("<system-out>added: not in the baseline</system-out>", stream);
    fputs("</testcase>\n", stream);
}

void write_junit(const Comparison *comparison, bool is_accepted, FILE *stream)
{
    g_auto(Arena) arena = {0};
    const char *counts = arena_format(
        &arena, "name=\"ptxstat\" tests=\"%u\" failures=\"%u\" errors=\"%u\" skipped=\"%u\"",
        comparison->verdicts.count + comparison->removed.count + comparison->errors.count +
            comparison->lost_targets.count,
        is_accepted ? 0 : count_failures(comparison), comparison->errors.count, comparison->removed.count);
    fprintf(stream, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites %s>\n <testsuite %s>\n", counts,
            counts);
    for (uint32_t at = 0; at < comparison->errors.count; at++)
        fprintf(stream,
                "  <testcase classname=\"ptxstat\" name=\"error %u\"><error message=\"%s\"/></testcase>\n",
                at + 1, xml(&arena, comparison->errors.items[at]));
    VECTOR_EACH (lost, comparison->lost_targets)
        fprintf(stream,
                is_accepted ? "  <testcase classname=\"%s\" name=\"target\"><system-out>accepted: "
                              "%s</system-out></testcase>\n"
                            : "  <testcase classname=\"%s\" name=\"target\"><failure type=\"regression\" "
                              "message=\"%s\"/></testcase>\n",
                xml(&arena, lost->name), xml(&arena, describe_lost_target(&arena, comparison, lost)));
    VECTOR_EACH (entry, comparison->verdicts)
        write_case(comparison, entry, is_accepted, stream);
    VECTOR_EACH (record, comparison->removed) {
        open_case(&arena, *record, stream);
        fputs("<skipped message=\"removed: only in the baseline\"/></testcase>\n", stream);
    }
    fputs("  <system-out>", stream);
    VECTOR_EACH (note, comparison->notes)
        fprintf(stream, "%s\n", xml(&arena, *note));
    fputs("</system-out>\n </testsuite>\n</testsuites>\n", stream);
}
