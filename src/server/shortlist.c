/* Writing a function's detail costs more than analysing it, and in a library most functions that enter the
   list are pushed out again. So a function is kept unwritten, with its module, for as long as memory allows.
 */
#include "server/shortlist.h"

#include "render/page/data.h"
#include "server/page.h"

enum {
    MOST_HELD_PTX_BYTES = 64 << 20
};

typedef struct {
    ModuleResult *module;
    uint32_t users;
} HeldModule;

typedef struct {
    Shortlist *list;
    uint32_t id;
    double rank;
    HeldModule *held; /* NULL once the detail is written */
    const FunctionResult *function;
    KernelDetail detail;
} Candidate;

struct Shortlist {
    unsigned length;
    GSequence *candidates; /* the highest rank first */
    size_t held_bytes;
};

static void release(Shortlist *list, HeldModule *held)
{
    if (--held->users)
        return;
    list->held_bytes -= held->module->ptx_bytes;
    module_result_free(held->module);
    g_free(held);
}

static void free_candidate(void *data)
{
    Candidate *candidate = data;
    if (candidate->held)
        release(candidate->list, candidate->held);
    g_free(candidate->detail.block);
    arena_free(&candidate->detail.arena);
    g_free(candidate);
}

Shortlist *shortlist_new(unsigned length)
{
    Shortlist *list = g_new(Shortlist, 1);
    *list = (Shortlist){length, .candidates = g_sequence_new(free_candidate)};
    return list;
}

void shortlist_free(Shortlist *list)
{
    g_sequence_free(list->candidates);
    g_free(list);
}

/* Follows the Overview's default order, except that a function with no PTX comes last, having little to show.
 */
static double rank_of(const FunctionResult *function)
{
    const double *metrics = function->metrics;
    double regs =
        metrics[is_known(metrics[METRIC_REGISTERS]) ? METRIC_REGISTERS : METRIC_REGISTERS_ESTIMATED];
    if (!is_known(metrics[METRIC_LIVE_PEAK]))
        return -1;
    return (is_known(regs) ? regs : 0) + metrics[METRIC_LIVE_PEAK] / UINT32_MAX;
}

static int compare_candidates(const void *left, const void *right, G_GNUC_UNUSED void *context)
{
    const Candidate *a = left, *b = right;
    return a->rank != b->rank ? COMPARE(b->rank, a->rank) : COMPARE(a->id, b->id);
}

static void write_detail(Candidate *candidate)
{
    g_autofree char *name = g_strdup_printf("kernel-%u", candidate->id);
    const ModuleResult *module = candidate->held->module;
    KernelDetail *detail = &candidate->detail;
    JsonWriter json;
    json_open_memory(&json);
    write_kernel_view(&json, NULL, module, candidate->function);
    *detail = (KernelDetail){page_block(name, &json, 0), .id = candidate->id};
    detail->sources = function_named_sources(&detail->arena, candidate->function);
    if (detail->sources.count)
        detail->input = arena_string(&detail->arena, module->source);
    VECTOR_EACH (source, detail->sources)
        *source = (SourceLocation){arena_string(&detail->arena, source->file), .file_time = source->file_time,
                                   .file_bytes = source->file_bytes};
    release(candidate->list, g_steal_pointer(&candidate->held));
}

const KernelDetail *shortlist_detail(Shortlist *list, uint32_t place)
{
    GSequenceIter *at = g_sequence_get_iter_at_pos(list->candidates, (int)place);
    if (g_sequence_iter_is_end(at))
        return NULL;
    Candidate *candidate = g_sequence_get(at);
    if (candidate->held)
        write_detail(candidate);
    return &candidate->detail;
}

static void enter(Shortlist *list, HeldModule *held, const FunctionResult *function, uint32_t id)
{
    Candidate *candidate = g_new(Candidate, 1);
    *candidate = (Candidate){list, id, rank_of(function), held, .function = function};
    held->users++;
    g_sequence_insert_sorted(list->candidates, candidate, compare_candidates, NULL);
    if ((unsigned)g_sequence_get_length(list->candidates) > list->length)
        g_sequence_remove(g_sequence_iter_prev(g_sequence_get_end_iter(list->candidates)));
}

void shortlist_add(Shortlist *list, ModuleResult *module, uint32_t first_id)
{
    HeldModule *held = g_new(HeldModule, 1);
    *held = (HeldModule){module, 1};
    list->held_bytes += module->ptx_bytes;
    for (uint32_t at = 0; at < module->functions.count; at++)
        enter(list, held, &module->functions.items[at], first_id + at);
    release(list, held);
    /* The highest ranks are written first, since they are the likeliest to stay in the list. */
    for (uint32_t place = 0; list->held_bytes > MOST_HELD_PTX_BYTES; place++)
        shortlist_detail(list, place);
}
