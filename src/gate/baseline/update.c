/* Makes the baseline that replaces the old one under --update and --ratchet. */
#include "gate/baseline/baseline.h"
#include "gate/verdict/verdict.h"

static void add_records(Snapshot *snapshot, Records records)
{
    VECTOR_EACH (record, records)
        *snapshot_add(snapshot, NULL) = **record;
}

/* The set of all the names that a baseline could have for the files of a record from the inputs. */
static GHashTable *file_names_of(const Record *record)
{
    GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);
    VECTOR_EACH (copy, record->copies)
        for (const char *name = copy->path; name; name = path_tail(name))
            g_hash_table_add(names, (char *)name);
    return names;
}

static uint32_t count_copies(const Record *record)
{
    uint32_t count = 0;
    VECTOR_EACH (copy, record->copies)
        count += copy->count;
    return MAX(count, 1);
}

/* The old record with only the copies that --source left out. A record of format 1 does not count its copies,
   so it is always taken to have one more. */
static Record *copies_left_out(Arena *arena, const Verdict *verdict)
{
    Record *rest = arena_copy(arena, verdict->old, sizeof *rest);
    g_autoptr(GHashTable) present = file_names_of(verdict->new);
    memset(&rest->copies, 0, sizeof rest->copies);
    VECTOR_EACH (copy, verdict->old->copies)
        if (copy->file && !g_hash_table_contains(present, copy->file))
            VECTOR_PUSH(arena, rest->copies, *copy);
    if (!rest->copies.count)
        VECTOR_PUSH(arena, rest->copies,
                    (Copy){.file = OTHER_FILES,
                           .count = MAX(count_copies(verdict->old), count_copies(verdict->new) + 1) -
                                    count_copies(verdict->new)});
    return rest;
}

/* Under --source, an old record with another name or file may belong to a function that was only left out. */
static bool is_surely_successor(const Verdict *verdict)
{
    g_autoptr(GHashTable) present = file_names_of(verdict->new);
    g_hash_table_add(present, OTHER_FILES);
    bool is_its_file = !file_of(verdict->old);
    VECTOR_EACH (copy, verdict->old->copies)
        is_its_file |= copy->file && g_hash_table_contains(present, copy->file);
    return is_its_file && compare_identities(verdict->old, verdict->new) == 0;
}

/* The old records that the run says nothing about. A baseline does not record where its functions came from,
   so under --source these include every function that is missing. They also include missing callees that
   --kernel only reached, since other kernels may still call those. */
static Records records_to_keep(const Comparison *comparison, Arena *arena)
{
    bool is_of_some_sources = comparison->new->is_of_some_sources;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    Records kept = {0};
    VECTOR_EACH (record, comparison->old->left_out)
        VECTOR_PUSH(arena, kept, *record);
    VECTOR_EACH (record, comparison->removed)
        if (is_of_some_sources || (*record)->is_only_called)
            VECTOR_PUSH(arena, kept, *record);
    VECTOR_EACH (verdict, comparison->verdicts) {
        if (!is_of_some_sources || !verdict->old || !g_hash_table_add(seen, (Record *)verdict->old))
            continue;
        if (!is_surely_successor(verdict))
            VECTOR_PUSH(arena, kept, (Record *)verdict->old);
        else if (verdict->old->is_format_1 || count_copies(verdict->new) < count_copies(verdict->old))
            VECTOR_PUSH(arena, kept, copies_left_out(arena, verdict));
    }
    return kept;
}

/* A filter may leave only one of several namesakes in the run. Its files then get names with as many parts as
   those of the namesake that was left out. */
static void name_file_like(Arena *arena, Record *record, const char *other)
{
    record->copies.items = arena_copy(arena, record->copies.items, record->copies.count * sizeof(Copy));
    VECTOR_EACH (copy, record->copies) {
        copy->file = NULL;
        for (const char *part = other; part; part = path_tail(part))
            copy_lengthen_name(copy, 0);
    }
}

/* If any old record is kept, so is the old header, which describes how that record was made. */
void baseline_write_updated(const Comparison *comparison, const Snapshot *build, FILE *stream)
{
    g_auto(Arena) arena = {0};
    Records kept = records_to_keep(comparison, &arena);
    const Snapshot *header = kept.count ? comparison->old : build;
    g_auto(Snapshot) updated = {.analyser = header->analyser, .flags = header->flags, .rules = header->rules};
    add_records(&updated, build->records);
    VECTOR_EACH (record, kept) {
        Records namesakes = snapshot_find(build, (*record)->name, (*record)->target, (*record)->variant);
        const char *file = file_of(*record);
        if (namesakes.count == 1 && file)
            name_file_like(&arena, updated.records.items[namesakes.items - build->records.items], file);
        if (!namesakes.count || file)
            *snapshot_add(&updated, NULL) = **record;
    }
    snapshot_sort(&updated);
    baseline_write(&updated, stream);
}

/* True if the new code has no worse memory accesses and no more findings, whether or not those are gated. */
static bool is_body_no_worse(const Record *old, const Record *new)
{
    bool is_as_good = has_ptx(new) == has_ptx(old) && !old->is_format_1 &&
                      has_machine_code(new) >= has_machine_code(old) && !has_any_flow_narrowed(old, new);
    for (Memory memory = 0; memory < MEMORY_COUNT; memory++)
        is_as_good &= compare_waste(old, new, memory) <= 0 && !has_narrowed(old, new, memory) &&
                      !(new->metrics[memory_table[memory].waste] > old->metrics[memory_table[memory].waste]);
    for (Severity severity = 0; severity < SEVERITY_COUNT; severity++)
        for (Rule rule = 0; rule < LINT_RULE_COUNT; rule++)
            is_as_good &= new->findings[severity][rule] <= old->findings[severity][rule] ||
                          memory_of_rule(rule) != MEMORY_COUNT;
    return is_as_good;
}

/* A run is taken only where the check has compared it, and it hides no more than the old one. */
static bool is_run_no_worse(const Record *old, const Record *new)
{
    bool is_as_good =
        is_verified(old) && is_verified(new) && new->run.is_incomplete <= old->run.is_incomplete;
    for (Severity severity = 0; severity < SEVERITY_COUNT; severity++)
        for (Rule rule = LINT_RULE_COUNT; rule < RULE_COUNT; rule++)
            is_as_good &= new->findings[severity][rule] <= old->findings[severity][rule];
    return is_as_good;
}

/* Keeps the better value of each figure, so that no figure can creep up within a tolerance or while it is not
   gated. The summary of the PTX is judged as a whole, and unchanged machine code is not judged at all, so
   each of those is either taken whole or left whole. */
static Record ratcheted(const Verdict *verdict)
{
    const Record *new = verdict->new;
    Record record = *verdict->old;
    bool takes_body = is_body_no_worse(verdict->old, new);
    if (takes_body) {
        record_take_ptx(&record, new);
        record.machine = new->machine;
        record.block = new->block;
        record.build = new->build;
        memcpy(record.findings, new->findings, sizeof record.findings);
    }
    bool takes_run = is_run_no_worse(verdict->old, new);
    record_take_run(&record, takes_run ? new : verdict->old);
    record.code =
        takes_body && (takes_run || !is_verified(verdict->old)) && verdict->is_improvement ? new->code : 0;
    VECTOR_EACH (change, verdict->changes) {
        Metric metric = change->metric;
        bool describes_body =
            metric == METRIC_LOOPS || metric == METRIC_SASS_LOOPS || memory_of_metric(metric) != MEMORY_COUNT;
        if (metric != METRIC_COUNT && (describes_body ? takes_body : !is_worse(change)))
            record.metrics[metric] = new->metrics[metric];
    }
    if (record.metrics[METRIC_OCCUPANCY] > verdict->old->metrics[METRIC_OCCUPANCY])
        record.metrics[METRIC_OCCUPANCY_LIMITER] = new->metrics[METRIC_OCCUPANCY_LIMITER];
    return record;
}

/* False if the gain is shared with callees, or belongs to only some of the old record's copies. */
static bool stands_for_whole_record(const Comparison *comparison, const Verdict *verdict)
{
    return verdict->before == verdict->old && (!comparison->new->is_of_some_sources ||
                                               (is_surely_successor(verdict) && !verdict->old->is_format_1 &&
                                                count_copies(verdict->new) >= count_copies(verdict->old)));
}

/* An old record takes a gain only from a sole successor that stands for all of it. Other gains are left to
   --update. */
void baseline_write_ratcheted(const Comparison *comparison, FILE *stream)
{
    g_autoptr(GHashTable) gains = g_hash_table_new(NULL, NULL);
    VECTOR_EACH (verdict, comparison->verdicts) {
        if (!verdict->old)
            continue;
        bool is_taken = verdict->has_gain && !g_hash_table_contains(gains, verdict->old) &&
                        stands_for_whole_record(comparison, verdict);
        g_hash_table_insert(gains, (Record *)verdict->old, is_taken ? verdict : NULL);
    }
    const Snapshot *old = comparison->old;
    g_auto(Snapshot) updated = {.analyser = old->analyser, .flags = old->flags, .rules = old->rules};
    VECTOR_EACH (record, comparison->old->records) {
        const Verdict *gain = g_hash_table_lookup(gains, *record);
        *snapshot_add(&updated, NULL) = gain ? ratcheted(gain) : **record;
    }
    add_records(&updated, comparison->old->left_out);
    snapshot_sort(&updated);
    baseline_write(&updated, stream);
}
