/* Chooses which line of an inlined chain to show, and adds up what each inlined function costs. */
#include "analyses/explain/explainer.h"

/* Maps each inlined function to a frame if all its frames are on one line, and else to NULL. */
static GHashTable *find_one_liners(const Listing *listing)
{
    GHashTable *firsts = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    VECTOR_EACH (instruction, listing->instructions)
        for (const SourceLocation *frame = instruction->source;
             frame && g_hash_table_add(seen, (void *)frame); frame = frame->inlined_at) {
            void *first;
            if (!g_hash_table_lookup_extended(firsts, frame->function, NULL, &first))
                g_hash_table_insert(firsts, (void *)frame->function, (void *)frame);
            else if (first && ((const SourceLocation *)first)->line != frame->line)
                g_hash_table_insert(firsts, (void *)frame->function, NULL);
        }
    return firsts;
}

/* A function of one line, such as a wrapper of inline PTX, says less than the line that calls it. */
static const SourceLocation *frame_to_show(GHashTable *one_liners, const SourceLocation *location)
{
    const SourceLocation *frame = location_own(location);
    /* location_own() gives a library's frame only if none of the user's is further out. */
    while (frame && frame->function && frame->inlined_at && g_hash_table_lookup(one_liners, frame->function))
        frame = location_is_own(frame) ? location_own(frame->inlined_at) : frame->inlined_at;
    return frame;
}

void explain_places(const Explainer *explainer)
{
    const ListedInstruction *instructions = explainer->listing->instructions.items;
    uint32_t count = explainer->listing->instructions.count;
    const SourceLocation **places = ARENA_ARRAY(explainer->analysis->kept, const SourceLocation *, count);
    g_autoptr(GHashTable) one_liners = find_one_liners(explainer->listing);
    for (InstructionId id = 0; id < count; id++)
        places[id] = id && instructions[id].source == instructions[id - 1].source
                         ? places[id - 1]
                         : frame_to_show(one_liners, instructions[id].source);
    explainer->explanation->places = places;
}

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
            if (value->definition != NONE && role_is_kept(group->role))
                charge(&sums, listing->instructions.items[value->definition].source,
                       (InlinedCost){.held = value->registers});
    VECTOR_SORT(explainer->explanation->inlined, compare_costs);
}
