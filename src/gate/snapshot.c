/* Sorts, finds and selects the records of a snapshot. */
#include "gate/snapshot.h"

#include "base/bitset.h"
#include "base/target.h"
#include "results/identity.h"
#include "results/names.h"

void snapshot_free(Snapshot *snapshot)
{
    arena_free(&snapshot->arena);
}

Record *snapshot_add(Snapshot *snapshot, const char *name)
{
    Record *record = ARENA_ARRAY(&snapshot->arena, Record, 1);
    *record = (Record){.name = name, .symbol = name};
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        record->metrics[metric] = UNKNOWN;
    VECTOR_PUSH(&snapshot->arena, snapshot->records, record);
    return record;
}

bool is_recorded_metric(Metric metric)
{
    return !metric_has_trait(metric, METRIC_INCIDENTAL);
}

bool depends_on_linking(Metric metric)
{
    return metric_has_trait(metric, METRIC_RAISED_BY_LINKER) || is_occupancy_metric(metric);
}

/* The counts in which ptxas's own code differs from the model of it. */
static bool depends_on_counts_basis(Metric metric)
{
    return (metric >= METRIC_WARP_INSTRUCTIONS && metric <= METRIC_PIPE_CONTROL) ||
           (metric >= METRIC_LOCAL_LOAD_REQUESTS && metric <= METRIC_LOCAL_STORE_SECTORS);
}

bool are_comparable(const Record *old, const Record *new, Metric metric)
{
    if (!is_known(old->metrics[metric]) || !is_known(new->metrics[metric]))
        return false;
    if (new->is_ptx_skipped && !is_measured_metric(metric))
        return false;
    if (is_executed_metric(metric))
        return !has_other_counted_launch(old, new) &&
               (!depends_on_counts_basis(metric) ||
                old->metrics[METRIC_COUNTS_BASIS] == new->metrics[METRIC_COUNTS_BASIS]);
    if (is_occupancy_metric(metric) &&
        old->metrics[METRIC_OCCUPANCY_BASIS] != new->metrics[METRIC_OCCUPANCY_BASIS])
        return false;
    return !depends_on_linking(metric) ||
           (old->linkage == LINKAGE_PENDING) == (new->linkage == LINKAGE_PENDING);
}

double worsening(Metric metric, double old, double new)
{
    MetricDirection worse = metric_table[metric].worse;
    return worse == WORSE_IF_MORE ? new - old : worse == WORSE_IF_LESS ? old - new : fabs(new - old);
}

/* Puts sm_90 before sm_100. */
static int compare_versions(const char *a, const char *b)
{
    return a == b ? 0 : a && b ? strverscmp(a, b) : COMPARE(a != NULL, b != NULL);
}

int compare_identities(const Record *a, const Record *b)
{
    int order = a->name == b->name ? 0 : strcmp(a->name, b->name);
    if (!order)
        order = compare_versions(a->target, b->target);
    return order ? order : compare_versions(a->variant, b->variant);
}

int compare_worst_first(const Record *a, const Record *b)
{
    static const Metric costs[] = {METRIC_REGISTERS,    METRIC_STACK_BYTES,    METRIC_LIVE_PEAK,
                                   METRIC_LOCAL_BYTES,  METRIC_WASTED_SECTORS, METRIC_WASTED_WAVEFRONTS,
                                   METRIC_INSTRUCTIONS, METRIC_CODE_BYTES};
    for (size_t at = 0; at < G_N_ELEMENTS(costs); at++) {
        int order = COMPARE(fmax(b->metrics[costs[at]], -1), fmax(a->metrics[costs[at]], -1));
        if (order)
            return order;
    }
    return 0;
}

bool have_same_counts(const double *a, const double *b)
{
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        if (is_measured_metric(metric) && !is_same_figure(a[metric], b[metric]))
            return false;
    return true;
}

static int finality(const Record *record)
{
    if (record->is_linked_copy)
        return -1;
    return record->linkage == LINKAGE_DONE ? 2 : record->linkage == LINKAGE_PENDING;
}

int compare_most_final_first(const Record *a, const Record *b)
{
    return finality(a) != finality(b) ? COMPARE(finality(b), finality(a)) : compare_worst_first(a, b);
}

/* Breaks ties by content, so that the order of the records does not depend on the order of the inputs. */
static int compare_copies(const void *left, const void *right)
{
    const Record *a = *(Record *const *)left;
    const Record *b = *(Record *const *)right;
    int order = compare_identities(a, b);
    if (order)
        return order;
    const int orders[] = {compare_most_final_first(a, b),
                          COMPARE(a->summary.hash, b->summary.hash),
                          COMPARE(a->code, b->code),
                          COMPARE(b->summary.first_line, a->summary.first_line),
                          g_strcmp0(a->build.ptxas, b->build.ptxas),
                          g_strcmp0(a->build.options, b->build.options),
                          g_strcmp0(a->build.isa, b->build.isa),
                          g_strcmp0(a->source, b->source),
                          COMPARE(a->id, b->id)};
    for (size_t at = 0; !order && at < G_N_ELEMENTS(orders); at++)
        order = orders[at];
    return order;
}

/* A baseline is sorted already, and checking that is much quicker than sorting by long names. */
void snapshot_sort(Snapshot *snapshot)
{
    Records records = snapshot->records;
    uint32_t sorted = 1;
    while (sorted < records.count && compare_copies(&records.items[sorted - 1], &records.items[sorted]) <= 0)
        sorted++;
    if (sorted < records.count)
        VECTOR_SORT(records, compare_copies);
}

Records namesakes_at(Records records, uint32_t first)
{
    uint32_t end = first;
    while (end < records.count && compare_identities(records.items[first], records.items[end]) == 0)
        end++;
    return (Records){end > first ? records.items + first : NULL, end - first, 0};
}

/* Counts the records that sort before the key and, if `with_equal` is set, those with its identity too. */
static uint32_t count_before(Records records, const Record *key, bool with_equal)
{
    uint32_t low = 0;
    for (uint32_t high = records.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        int order = compare_identities(records.items[middle], key);
        if (order < 0 || (order == 0 && with_equal))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

Records snapshot_find(const Snapshot *snapshot, const char *name, const char *target, const char *variant)
{
    Records all = snapshot->records;
    Record key = {name, target, .variant = variant};
    uint32_t first = count_before(all, &key, false);
    if (first == all.count || compare_identities(all.items[first], &key) != 0)
        return (Records){0};
    /* Most records have no namesake, and so need no second search. */
    bool is_alone = first + 1 == all.count || compare_identities(all.items[first + 1], &key) != 0;
    return (Records){all.items + first, is_alone ? 1 : count_before(all, &key, true) - first, 0};
}

Records snapshot_find_name(const Snapshot *snapshot, const char *name)
{
    Records all = snapshot->records;
    uint32_t first = count_before(all, &(Record){.name = name}, false), end = first;
    while (end < all.count && strcmp(all.items[end]->name, name) == 0)
        end++;
    return (Records){end > first ? all.items + first : NULL, end - first, 0};
}

uint32_t count_findings(const Record *record, RuleSet rules, Severity severity)
{
    uint64_t count = 0;
    RULE_EACH (rule, rules)
        count += record->findings[severity][rule - rule_table];
    return (uint32_t)MIN(count, UINT32_MAX);
}

static bool matches_kernel(const Record *record, const char *pattern, bool is_exact)
{
    return is_exact ? strcmp(record->name, pattern) == 0 : symbol_matches(pattern, record->name);
}

/* An exact name wins over a pattern. A target that no record has is matched by its number alone, since its
   suffix may have changed. */
static IdVector find_matches(Arena *arena, Records records, const char *pattern, const char *target)
{
    bool has_name = false, has_target = false;
    VECTOR_EACH (record, records) {
        has_name |= g_strcmp0((*record)->name, pattern) == 0;
        has_target |= g_strcmp0((*record)->target, target) == 0;
    }
    uint64_t number = target && !has_target ? target_number(target) : 0;
    IdVector matches = {0};
    for (uint32_t at = 0; at < records.count; at++) {
        const Record *record = records.items[at];
        bool is_for_target = !target || g_strcmp0(target, record->target) == 0 ||
                             (number && number == target_number(record->target));
        if (is_for_target && (!pattern || matches_kernel(record, pattern, has_name)))
            VECTOR_PUSH(arena, matches, at);
    }
    return matches;
}

/* Namesakes are always selected together, so the first of a group shows whether the group is done. */
static void select_callees(const Snapshot *snapshot, IdVector pending, Bitset selected, Arena *arena)
{
    while (pending.count) {
        const Record *caller = snapshot->records.items[VECTOR_POP(pending)];
        VECTOR_EACH (call, caller->callees) {
            Records group = snapshot_find(snapshot, call->name, caller->target, caller->variant);
            VECTOR_EACH (callee, group) {
                uint32_t at = (uint32_t)(callee - snapshot->records.items);
                if (!bitset_add(selected, at))
                    break;
                (*callee)->is_only_called = true;
                VECTOR_PUSH(arena, pending, at);
            }
        }
    }
}

void snapshot_select(Snapshot *snapshot, const char *kernel, const char *target)
{
    g_auto(Arena) scratch = {0};
    Records all = snapshot->records;
    IdVector matches = find_matches(&scratch, all, kernel ? name_stable(&scratch, kernel) : NULL, target);
    Bitset selected = bitset_new(&scratch, all.count);
    VECTOR_EACH (match, matches)
        bitset_add(selected, *match);
    if (kernel)
        select_callees(snapshot, matches, selected, &scratch);
    snapshot->records.count = 0;
    for (uint32_t at = 0; at < all.count; at++) {
        if (bitset_has(selected, at))
            all.items[snapshot->records.count++] = all.items[at];
        else
            VECTOR_PUSH(&snapshot->arena, snapshot->left_out, all.items[at]);
    }
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const NamedCount *)left)->name, ((const NamedCount *)right)->name);
}

const NamedCount *named_counts_find(NamedCounts list, const char *name)
{
    return list.count ? bsearch(&(NamedCount){.name = name}, list.items, list.count, sizeof(NamedCount),
                                compare_names)
                      : NULL;
}

void named_counts_tidy(NamedCounts *list)
{
    uint32_t kept = 0;
    VECTOR_SORT(*list, compare_names);
    VECTOR_EACH (item, *list) {
        if (kept && compare_names(&list->items[kept - 1], item) == 0)
            list->items[kept - 1].count += item->count;
        else
            list->items[kept++] = *item;
    }
    list->count = kept;
}
