/* A check as JUnit XML: a test case for each function, and one for each error. */
#include "render/comparison/formats.h"
#include "render/escape.h"
#include "results/names.h"

static void open_case(Arena *arena, const Record *record, FILE *stream)
{
    fprintf(stream, "  <testcase classname=\"%s\" name=\"%s\">",
            xml_escape(arena, label_of_target(arena, record)),
            xml_escape(arena, name_demangle(arena, record->name)));
}

static void write_failure(Arena *arena, const Verdict *verdict, FILE *stream)
{
    fprintf(stream, "<failure type=\"regression\" message=\"%s\">",
            xml_escape(arena, summarise_verdict(arena, verdict)));
    VECTOR_EACH (change, verdict->changes)
        if (change->breach)
            fprintf(stream, "%s\n", xml_escape(arena, describe_change(arena, change)));
    VECTOR_EACH (reason, verdict->reasons) {
        fprintf(stream, "- %s%s%s\n", reason->place ? xml_escape(arena, reason->place) : "",
                reason->place ? " " : "", xml_escape(arena, reason->text));
        if (reason->excerpt)
            fprintf(stream, "    | %s\n", xml_escape(arena, reason->excerpt));
    }
    fputs("</failure>", stream);
}

static void write_case(const Comparison *comparison, const Verdict *verdict, bool is_accepted, FILE *stream)
{
    g_auto(Arena) arena = {0};
    open_case(&arena, verdict->new, stream);
    if (verdict->is_regression && !is_accepted)
        write_failure(&arena, verdict, stream);
    else if (verdict->is_regression || verdict->is_improvement)
        fprintf(stream, "<system-out>%s: %s</system-out>", verdict->is_regression ? "accepted" : "improved",
                xml_escape(&arena, summarise_verdict(&arena, verdict)));
    else if (comparison->old && !verdict->old)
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
                at + 1, xml_escape(&arena, comparison->errors.items[at]));
    VECTOR_EACH (lost, comparison->lost_targets)
        fprintf(stream,
                is_accepted ? "  <testcase classname=\"%s\" name=\"target\"><system-out>accepted: "
                              "%s</system-out></testcase>\n"
                            : "  <testcase classname=\"%s\" name=\"target\"><failure type=\"regression\" "
                              "message=\"%s\"/></testcase>\n",
                xml_escape(&arena, lost->name),
                xml_escape(&arena, describe_lost_target(&arena, comparison, lost)));
    VECTOR_EACH (verdict, comparison->verdicts)
        write_case(comparison, verdict, is_accepted, stream);
    VECTOR_EACH (record, comparison->removed) {
        open_case(&arena, *record, stream);
        fputs("<skipped message=\"removed: only in the baseline\"/></testcase>\n", stream);
    }
    fputs("  <system-out>", stream);
    VECTOR_EACH (note, comparison->notes)
        fprintf(stream, "%s\n", xml_escape(&arena, *note));
    fputs("</system-out>\n </testsuite>\n</testsuites>\n", stream);
}
