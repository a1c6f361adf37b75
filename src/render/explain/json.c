/* The explanation as JSON. Its `function` is the one that report --detail gives. */
#include "render/explain/advice.h"
#include "render/explain/margins.h"
#include "render/explain/story.h"
#include "render/lint/lint.h"
#include "results/names.h"

static json_t *json_of_index(uint32_t index)
{
    return index == NONE ? json_null() : json_integer(index);
}

static json_t *json_of_place(const Subject *subject, uint32_t instruction)
{
    if (instruction == NONE)
        return json_null();
    const ListedInstruction *listed = &subject->function->listing->instructions.items[instruction];
    return json_pack("{sI so}", "line", (json_int_t)listed->line, "location",
                     json_of_location(listed->source));
}

static json_t *json_of_values(const Subject *subject, const HeldGroup *group)
{
    json_t *list = json_array();
    VECTOR_EACH (value, group->values)
        json_array_append_new(list,
                              json_pack("{so so sI sI sb so so}", "name", json_of_string(value->name), "type",
                                        json_of_string(value->type), "bits", (json_int_t)value->bits,
                                        "registers", (json_int_t)value->registers, "uniform",
                                        value->is_uniform, "made_at", json_of_place(subject, value->maker),
                                        "next_use", json_of_place(subject, value->next_use)));
    return list;
}

static json_t *json_of_peak(const Subject *subject, const Peak *peak)
{
    g_auto(Arena) arena = {0};
    json_t *groups = json_array();
    VECTOR_EACH (group, peak->groups)
        json_array_append_new(
            groups,
            json_pack("{sI ss so so so so}", "registers", (json_int_t)group->registers, "role",
                      held_role_name(group->role), "location", json_of_location(group->source), "code",
                      json_of_string(source_line(&arena, &subject->sources, group->source)), "mnemonic",
                      json_of_string(group->mnemonic), "values", json_of_values(subject, group)));
    return json_pack("{sI so so so}", "live", (json_int_t)peak->live, "at",
                     json_of_place(subject, peak->instruction), "hot_loop", json_of_index(peak->hot_loop),
                     "groups", groups);
}

static json_t *json_of_regions(const Subject *subject)
{
    json_t *list = json_array();
    VECTOR_EACH (region, subject->function->explanation->regions)
        json_array_append_new(
            list, json_pack("{so so sI so sI so}", "start", json_of_place(subject, region->start), "budget",
                            json_of_number(region_budget(subject->function, region)), "needed",
                            (json_int_t)peak_kept(&region->peak), "headroom",
                            json_of_number(region_headroom(subject->function, region)), "instructions",
                            (json_int_t)region->instructions, "peak", json_of_peak(subject, &region->peak)));
    return list;
}

static json_t *json_of_inlined(const Subject *subject)
{
    g_auto(Arena) arena = {0};
    json_t *list = json_array();
    VECTOR_EACH (cost, subject->function->explanation->inlined)
        json_array_append_new(
            list, json_pack("{so so sI sI sI so}", "name", json_of_string(cost->name), "demangled",
                            json_of_string(name_demangle(&arena, cost->name)), "held", (json_int_t)cost->held,
                            "instructions", (json_int_t)cost->instructions, "live_peak",
                            (json_int_t)cost->live_peak, "inlined_at", json_of_location(cost->call)));
    return list;
}

static json_t *json_of_loop(const Listing *listing, const ListedLoop *loop, const LoopCost *cost)
{
    static const char *const keys[] = {
#define X(id, key) key,
        LOOP_TALLIES(X)
#undef X
    };
    json_t *object = json_pack("{sI sI so so sI sb sb sI}", "line",
                               (json_int_t)listing->instructions.items[cost->first].line, "last_line",
                               (json_int_t)listing->instructions.items[cost->last].line, "location",
                               json_of_location(cost->source), "parent", json_of_index(loop->parent), "depth",
                               (json_int_t)loop->depth, "irreducible", loop->irreducible, "divergent_exit",
                               loop->exits_divergent, "live_peak", (json_int_t)cost->live_peak);
    for (LoopTally tally = 0; tally < LOOP_TALLY_COUNT; tally++)
        json_object_set_new(object, keys[tally], json_integer(cost->tallies[tally]));
    return object;
}

static json_t *json_of_loops(const Subject *subject)
{
    const Listing *listing = subject->function->listing;
    json_t *list = json_array();
    for (uint32_t at = 0; at < listing->loops.count; at++)
        json_array_append_new(list, json_of_loop(listing, &listing->loops.items[at],
                                                 &subject->function->explanation->loops.items[at]));
    return list;
}

static json_t *json_of_pressure(const Subject *subject)
{
    json_t *list = json_array();
    VECTOR_EACH (instruction, subject->function->listing->instructions)
        json_array_append_new(list, json_pack("{sI sI}", "line", (json_int_t)instruction->line, "live",
                                              (json_int_t)instruction->live.units));
    return list;
}

static json_t *json_of_step(const Subject *subject)
{
    const double *metrics = subject->function->metrics;
    if (!is_known(metrics[METRIC_NEXT_OCCUPANCY]))
        return json_null();
    g_auto(Arena) arena = {0};
    json_t *groups = json_array();
    IdVector chosen = peak_choose_groups(&arena, &subject->function->explanation->peak,
                                         (uint32_t)metrics[METRIC_REGISTERS_TO_FREE]);
    VECTOR_EACH (group, chosen)
        json_array_append_new(groups, json_integer(*group));
    return json_pack("{so so so}", "occupancy", json_of_number(metrics[METRIC_NEXT_OCCUPANCY]),
                     "registers_to_free", json_of_number(metrics[METRIC_REGISTERS_TO_FREE]), "groups",
                     groups);
}

static json_t *json_of_margin(Arena *arena, const MarginLine *line)
{
    json_t *marks = json_array();
    for (Mark mark = 0; mark < MARK_COUNT; mark++)
        if (line->marks >> mark & 1)
            json_array_append_new(marks, json_string(mark_table[mark].name));
    return json_pack("{sI so sI so sI sI so}", "line", (json_int_t)line->line, "text",
                     json_of_string(arena_text(arena, line->text)), "instructions",
                     (json_int_t)line->instructions, "live",
                     json_of_index(line->instructions ? line->live : NONE), "held", (json_int_t)line->held,
                     "loop_depth", (json_int_t)line->loop_depth, "marks", marks);
}

static json_t *json_of_annotation(const Subject *subject)
{
    g_auto(Arena) arena = {0};
    json_t *list = json_array();
    Annotation annotation = annotate(&arena, subject);
    VECTOR_EACH (sheet, annotation.sheets) {
        json_t *lines = json_array();
        VECTOR_EACH (line, sheet->lines)
            json_array_append_new(lines, json_of_margin(&arena, line));
        json_array_append_new(list, json_pack("{so ss so}", "path", json_of_string(sheet->path), "kind",
                                              sheet->file ? "source" : "ptx", "lines", lines));
    }
    return list;
}

static json_t *json_of_findings(const Subject *subject)
{
    json_t *list = json_array();
    VECTOR_EACH (finding, subject->function->findings)
        json_array_append_new(list,
                              json_of_finding(&(LintItem){subject->module, subject->function, finding}));
    return list;
}

static json_t *json_of_sources(const Subject *subject)
{
    g_auto(Arena) arena = {0};
    json_t *list = json_array();
    NamedSources named = function_named_sources(&arena, subject->function);
    VECTOR_EACH (location, named) {
        const SourceFile *file = source_finder_find(&subject->sources, location);
        json_array_append_new(
            list, json_pack("{so ss so so so so}", "file", json_of_string(file->name), "status",
                            source_status_name(file->status), "path", json_of_string(file->path),
                            "newer_than_build", file->path ? json_boolean(file->is_newer) : json_null(),
                            "guessed", file->path ? json_boolean(file->is_guess) : json_null(), "note",
                            json_of_string(source_file_caveat(&arena, file))));
    }
    return list;
}

static void write_member(FILE *stream, const char *key, json_t *value)
{
    fprintf(stream, ",\n \"%s\": ", key);
    json_write(stream, value);
}

void explain_json(const Subject *subject, FILE *stream)
{
    const Explanation *explanation = subject->function->explanation;
    fprintf(stream, "{\"format_version\": %d", JSON_FORMAT_VERSION);
    write_member(stream, "source", json_of_string(subject->module->source));
    write_member(stream, "target", json_of_string(subject->module->target));
    fputs(",\n \"function\":", stream);
    write_json_function(stream, &(Row){subject->module, .function = subject->function}, true);
    write_member(stream, "peak", explanation ? json_of_peak(subject, &explanation->peak) : json_null());
    write_member(stream, "next_step", explanation ? json_of_step(subject) : json_null());
    write_member(stream, "regions", explanation ? json_of_regions(subject) : json_null());
    write_member(stream, "regions_left_out",
                 json_of_index(explanation ? explanation->regions_left_out : NONE));
    write_member(stream, "inlined", explanation ? json_of_inlined(subject) : json_null());
    write_member(stream, "loops", explanation ? json_of_loops(subject) : json_null());
    write_member(stream, "pressure", explanation ? json_of_pressure(subject) : json_null());
    write_member(stream, "findings", json_of_findings(subject));
    write_member(stream, "builds", json_of_builds(&subject->builds));
    write_member(stream, "sources", json_of_sources(subject));
    if (subject->annotate)
        write_member(stream, "annotation", explanation ? json_of_annotation(subject) : json_null());
    fputs("}\n", stream);
}
