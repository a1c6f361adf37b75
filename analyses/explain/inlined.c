/* Adds up what each inlined function costs, with all that is inlined into it. */
#include "analyses/explain/explainer.h"

typedef struct {
    const Explainer *explainer;
    GHashTable *indices; /* from a function's name, which locations share, to its index plus one */
    IdVector stamps;     /* by function, so that one that is twice in a chain counts once */
    uint32_t stamp;
} InlinedSums;

static uint32_t index_of(InlinedSums *sums, const SourceLocation *frame)
{
    Analysis *analysis = sums->explainer->analysis;
    Explanation *explanation = sums->explainer->explanation;
    uint32_t known = GPOINTER_TO_UINT(g_hash_table_lookup(sums->indices, frame->function));
    if (known)
        return known - 1;
    VECTOR_PUSH(analysis->kept, explanation->inlined,
                (InlinedCost){.name = frame->function, .call = frame->inlined_at});
    VECTOR_PUSH(analysis->scratch, sums->stamps, 0);
    g_hash_table_insert(sums->indices, (char *)frame->function, GUINT_TO_POINTER(sums->stamps.count));
    return sums->stamps.count - 1;
}

static void charge(InlinedSums *sums, const SourceLocation *frame, InlinedCost amount)
{
    sums->stamp++;
    for (unsigned depth = 0; frame && depth < MOST_CALLS_CHARGED; frame = frame->inlined_at, depth++) {
        if (!frame->function || !*frame->function)
            continue;
        uint32_t at = index_of(sums, frame);
        if (sums->stamps.items[at] == sums->stamp)
            continue;
        sums->stamps.items[at] = sums->stamp;
        InlinedCost *cost = &sums->explainer->explanation->inlined.items[at];
        cost->held += amount.held;
        cost->instructions += amount.instructions;
        cost->live_peak = MAX(cost->live_peak, amount.live_peak);
    }
}

static int compare_costs(const void *left, const void *right)
{
    const InlinedCost *a = left;
    const InlinedCost *b = right;
    int order = a->held != b->held ? COMPARE(b->held, a->held) : COMPARE(b->instructions, a->instructions);
    return order ? order : strcmp(a->name, b->name);
}

void explain_inlined(const Explainer *explainer)
{
    const Listing *listing = explainer->listing;
    g_autoptr(GHashTable) indices = g_hash_table_new(NULL, NULL);
    InlinedSums sums = {explainer, .indices = indices};
    VECTOR_EACH (instruction, listing->instructions)
        charge(&sums, instruction->source,
               (InlinedCost){.instructions = 1, .live_peak = instruction->live.units});
    VECTOR_EACH (group, explainer->explanation->peak.groups)
        VECTOR_EACH (value, group->values)
            if (value->maker != NONE && role_is_kept(group->role))
                charge(&sums, listing->instructions.items[value->maker].source,
                       (InlinedCost){.held = value->registers});
    VECTOR_SORT(explainer->explanation->inlined, compare_costs);
}
