/* To write a function's detail costs far more than to analyse it, and in a library most of those that enter
   the list are pushed out again. So each waits in its module for as long as memory allows. */
#include "server/shortlist.h"

#include "render/page_kernel/kernel_json.h"
#include "server/document.h"

enum {
    MOST_HELD_PTX_BYTES = 64 << 20
};

typedef struct {
    ModuleResult *module;
    uint32_t users;
} Held;

typedef struct {
    Shortlist *list;
    uint32_t id;
    double rank;
    Held *held; /* NULL once the detail is written */
    const FunctionResult *function;
    Detail detail;
} Entry;

struct Shortlist {
    unsigned length;
    GSequence *entries; /* the highest rank first */
    size_t held_bytes;
};

static void release(Shortlist *list, Held *held)
{
    if (--held->users)
        return;
    list->held_bytes -= held->module->ptx_bytes;
    module_result_free(held->module);
    g_free(held);
}

static void free_entry(void *data)
{
    Entry *entry = data;
    if (entry->held)
        release(entry->list, entry->held);
    g_free(entry->detail.block);
    arena_free(&entry->detail.arena);
    g_free(entry);
}

Shortlist *shortlist_new(unsigned length)
{
    Shortlist *list = g_new(Shortlist, 1);
    *list = (Shortlist){length, .entries = g_sequence_new(free_entry)};
    return list;
}

void shortlist_free(Shortlist *list)
{
    g_sequence_free(list->entries);
    g_free(list);
}

/* The overview's own first order, but that a function with no PTX has little to show. */
static double rank_of(const FunctionResult *function)
{
    const double *metrics = function->metrics;
    double regs =
        metrics[is_known(metrics[METRIC_REGISTERS]) ? METRIC_REGISTERS : METRIC_REGISTERS_ESTIMATED];
    if (!is_known(metrics[METRIC_LIVE_PEAK]))
        return -1;
    return (is_known(regs) ? regs : 0) + metrics[METRIC_LIVE_PEAK] / UINT32_MAX;
}

static int compare_entries(const void *left, const void *right, G_GNUC_UNUSED void *context)
{
    const Entry *a = left, *b = right;
    return a->rank != b->rank ? COMPARE(b->rank, a->rank) : COMPARE(a->id, b->id);
}

static void write_detail(Entry *entry)
{
    g_autofree char *name = g_strdup_printf("kernel-%u", entry->id);
    const ModuleResult *module = entry->held->module;
    Detail *detail = &entry->detail;
    *detail = (Detail){document_block(name, kernel_json(module, entry->function), 0), .id = entry->id};
    detail->sources = function_named_sources(&detail->arena, entry->function);
    if (detail->sources.count)
        detail->input = arena_string(&detail->arena, module->source);
    VECTOR_EACH (source, detail->sources)
        *source = (SourceLocation){arena_string(&detail->arena, source->file), .file_time = source->file_time,
                                   .file_bytes = source->file_bytes};
    release(entry->list, g_steal_pointer(&entry->held));
}

const Detail *shortlist_detail(Shortlist *list, uint32_t place)
{
    GSequenceIter *at = g_sequence_get_iter_at_pos(list->entries, (int)place);
    if (g_sequence_iter_is_end(at))
        return NULL;
    Entry *entry = g_sequence_get(at);
    if (entry->held)
        write_detail(entry);
    return &entry->detail;
}

static void enter(Shortlist *list, Held *held, const FunctionResult *function, uint32_t id)
{
    Entry *entry = g_new(Entry, 1);
    *entry = (Entry){list, id, rank_of(function), held, .function = function};
    held->users++;
    g_sequence_insert_sorted(list->entries, entry, compare_entries, NULL);
    if ((unsigned)g_sequence_get_length(list->entries) > list->length)
        g_sequence_remove(g_sequence_iter_prev(g_sequence_get_end_iter(list->entries)));
}

void shortlist_add(Shortlist *list, ModuleResult *module, uint32_t first_id)
{
    Held *held = g_new(Held, 1);
    *held = (Held){module, 1};
    list->held_bytes += module->ptx_bytes;
    for (uint32_t at = 0; at < module->functions.count; at++)
        enter(list, held, &module->functions.items[at], first_id + at);
    release(list, held);
    /* The first are the likeliest to stay. */
    for (uint32_t place = 0; list->held_bytes > MOST_HELD_PTX_BYTES; place++)
        shortlist_detail(list, place);
}
