/* Keeps records in order. */
#include "gate/snapshot.h"

#include "gate/snapshot.h"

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
    return metric != METRIC_LIVE_PEAK_LINE && metric != METRIC_REGISTERS_ESTIMATED_LOW &&
           metric != METRIC_REGISTERS_ESTIMATED_HIGH && metric != METRIC_OCCUPANCY_IS_UPPER_BOUND &&
           metric != METRIC_BLOCK_THREADS_SOURCE && metric != METRIC_REGISTERS_TO_FREE &&
           metric != METRIC_SHARED_BYTES_TO_FREE && metric != METRIC_NEXT_OCCUPANCY &&
           metric != METRIC_OCCUPANCY_IS_PARTIAL;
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
    int order = strcmp(a->name, b->name);
    if (!order)
        order = compare_versions(a->target, b->target);
    return order ? order : compare_versions(a->variant, b->variant);
}

int compare_worst_first(const Record *a, const Record *b)
{
    static const Metric telling[] = {METRIC_REGISTERS,    METRIC_STACK_BYTES,    METRIC_LIVE_PEAK,
                                     METRIC_LOCAL_BYTES,  METRIC_WASTED_SECTORS, METRIC_WASTED_WAVEFRONTS,
                                     METRIC_INSTRUCTIONS, METRIC_CODE_BYTES};
    for (size_t at = 0; at < G_N_ELEMENTS(telling); at++) {
        int order = COMPARE(fmax(b->metrics[telling[at]], -1), fmax(a->metrics[telling[at]], -1));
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

/* The order does not depend on that of the inputs. */
static int compare_copies(const void *left, const void *right)
{
    const Record *a = *(Record *const *)left;
    const Record *b = *(Record *const *)right;
    int order = compare_identities(a, b);
    if (order)
        return order;
    const int orders[] = {compare_most_final_first(a, b),
                          COMPARE(a->body.profile.hash, b->body.profile.hash),
                          COMPARE(a->code, b->code),
                          COMPARE(b->body.profile.first_line, a->body.profile.first_line),
                          g_strcmp0(a->build.ptxas, b->build.ptxas),
                          g_strcmp0(a->build.options, b->build.options),
                          g_strcmp0(a->build.isa, b->build.isa),
                          g_strcmp0(a->source, b->source)};
    for (size_t at = 0; !order && at < G_N_ELEMENTS(orders); at++)
        order = orders[at];
    return order;
}

/* A baseline is in order already, and its names are long. */
void snapshot_sort(Snapshot *snapshot)
{
    Records records = snapshot->records;
    uint32_t sorted = 1;
    while (sorted < records.count && compare_copies(&records.items[sorted - 1], &records.items[sorted]) <= 0)
        sorted++;
    if (sorted < records.count)
        VECTOR_SORT(records, compare_copies);
}

Records group_at(Records records, uint32_t first)
{
    uint32_t end = first;
    while (end < records.count && compare_identities(records.items[first], records.items[end]) == 0)
        end++;
    return (Records){end > first ? records.items + first : NULL, end - first, 0};
}

void snapshot_finish(Snapshot *snapshot)
{
    Records all = snapshot->records;
    snapshot_sort(snapshot);
    snapshot->records.count = 0;
    for (uint32_t at = 0; at < all.count;) {
        Records group = group_at(all, at);
        at += group.count;
        group = merge_alike(&snapshot->arena, group);
        VECTOR_EACH (record, group)
            all.items[snapshot->records.count++] = *record;
    }
}

Records snapshot_find(const Snapshot *snapshot, const char *name, const char *target, const char *variant)
{
    Records records = snapshot->records;
    Record key;
    key.name = name;
    key.target = target;
    key.variant = variant;
    uint32_t low = 0;
    for (uint32_t high = records.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (compare_identities(records.items[middle], &key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    bool is_found = low < records.count && compare_identities(records.items[low], &key) == 0;
    return is_found ? group_at(records, low) : (Records){0};
}

static int compare_counted(const void *left, const void *right)
{
    return strcmp(((const NamedCount *)left)->name, ((const NamedCount *)right)->name);
}

const NamedCount *named_counts_find(NamedCounts list, const char *name)
{
    return list.count ? bsearch(&(NamedCount){.name = name}, list.items, list.count, sizeof(NamedCount),
                                compare_counted)
                      : NULL;
}

void named_counts_tidy(NamedCounts *list)
{
    uint32_t kept = 0;
    VECTOR_SORT(*list, compare_counted);
    VECTOR_EACH (item, *list) {
        if (kept && compare_counted(&list->items[kept - 1], item) == 0)
            list->items[kept - 1].count += item->count;
        else
            list->items[kept++] = *item;
    }
    list->count = kept;
}

bool depends_on_linking(Metric metric)
{
    return metric == METRIC_REGISTERS || metric == METRIC_STACK_BYTES ||
           metric == METRIC_STATIC_SHARED_BYTES || metric == METRIC_BARRIERS_USED ||
           is_occupancy_metric(metric);
}

bool are_comparable(const Record *old, const Record *new, Metric metric)
{
    if (!is_known(old->metrics[metric]) || !is_known(new->metrics[metric]))
        return false;
    if (new->is_skimmed && !is_measured_metric(metric))
        return false;
    if (is_occupancy_metric(metric) &&
        old->metrics[METRIC_OCCUPANCY_BASIS] != new->metrics[METRIC_OCCUPANCY_BASIS])
        return false;
    return !depends_on_linking(metric) ||
           (old->linkage == LINKAGE_PENDING) == (new->linkage == LINKAGE_PENDING);
}
