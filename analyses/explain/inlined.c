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

static bool is_same_call(const SourceLocation *a, const SourceLocation *b)
{
    return a->line == b->line && !g_strcmp0(a->file, b->file);
}

/* The line of the function's own source that calls nearly all of its code, or NULL. */
static const SourceLocation *find_body_call(const Listing *listing)
{
    uint32_t count = listing->instructions.count, calls = 0;
    const SourceLocation *call =
        count ? location_outermost(listing->instructions.items[count / 2].source) : NULL;
    VECTOR_EACH (instruction, listing->instructions)
        calls += call && instruction->source && instruction->source->inlined_at &&
                 is_same_call(location_outermost(instruction->source), call);
    return calls >= 0.9 * count ? call : NULL;
}

static bool is_body_call(const Explainer *explainer, const SourceLocation *frame)
{
    return explainer->body_call && !frame->inlined_at && is_same_call(frame, explainer->body_call);
}

/* A function of one line, such as a wrapper of inline PTX, says less than the line that calls it, unless that
   line of a library calls everything. */
static const SourceLocation *frame_to_show(const Explainer *explainer, GHashTable *one_liners,
                                           const SourceLocation *location)
{
    const SourceLocation *frame = location_own(location);
    /* location_own() gives a library's frame only if none of the user's is further out. */
    while (frame && frame->function && frame->inlined_at &&
           g_hash_table_lookup(one_liners, frame->function) &&
           (!is_body_call(explainer, frame->inlined_at) || location_is_own(frame->inlined_at)))
        frame = location_is_own(frame) ? location_own(frame->inlined_at) : frame->inlined_at;
    return frame;
}

void explain_places(Explainer *explainer)
{
    explainer->body_call = find_body_call(explainer->listing);
    const ListedInstruction *instructions = explainer->listing->instructions.items;
    uint32_t count = explainer->listing->instructions.count;
    const SourceLocation **places = ARENA_ARRAY(explainer->analysis->kept, const SourceLocation *, count);
    g_autoptr(GHashTable) one_liners = find_one_liners(explainer->listing);
    for (InstructionId id = 0; id < count; id++)
        places[id] = id && instructions[id].source == instructions[id - 1].source
                         ? places[id - 1]
                         : frame_to_show(explainer, one_liners, instructions[id].source);
    explainer->explanation->places = places;
}

/* The frame of `made` in the innermost function that `other` is in too. NULL if `other` is on the same line
   in every frame. */
static const SourceLocation *parting_frame(const SourceLocation *made, const SourceLocation *other)
{
    const SourceLocation *parting = NULL;
    while (made && other) {
        uint32_t depth = made->depth, other_depth = other->depth;
        if (depth == other_depth && !is_same_call(made, other))
            parting = made;
        made = depth >= other_depth ? made->inlined_at : made;
        other = other_depth >= depth ? other->inlined_at : other;
    }
    return parting;
}

static const SourceLocation *source_at(const Explainer *explainer, InstructionId id)
{
    return id == NONE ? NULL : explainer->listing->instructions.items[id].source;
}

/* An accumulator is made and used on one line. It is paired with a fragment that feeds it, or with its loop.
 */
static const SourceLocation *partner_of(const Explainer *explainer, const HeldValue *value)
{
    if (value->use != USE_ACCUMULATOR)
        return source_at(explainer, value->next_use);
    const Function *function = explainer->function;
    const Instruction *maker = &function->instructions.items[value->definition];
    VECTOR_EACH (input, instruction_reads(function, maker))
        if (explainer->uses[*input] == USE_B_FRAGMENT)
            return source_at(explainer, explainer->definitions[*input]);
    LoopId loop = function->loops.innermost[maker->block];
    return loop == NO_LOOP ? NULL : explainer->explanation->loops.items[loop - 1].source;
}

/* In a kernel that is all library code, the innermost frame is a wrapper that makes every kind of value. The
   variable that holds the value is in the function that both makes and uses it, so that function's line is
   shown. */
const SourceLocation *place_of_value(const Explainer *explainer, const HeldValue *value)
{
    const SourceLocation *place = explainer->explanation->places[value->definition];
    bool says_little = place && is_matrix_use(value->use) && is_body_call(explainer, place);
    if (!place || (location_is_own(location_own(place)) && !says_little))
        return place;
    const SourceLocation *frame =
        parting_frame(source_at(explainer, value->definition), partner_of(explainer, value));
    return frame && !is_body_call(explainer, frame) && (says_little || frame->depth < place->depth) ? frame
                                                                                                    : place;
}

typedef struct {
    const Explainer *explainer;
    Interner names;
    GHashTable *indices; /* from a name's address, which most locations share, to its index plus one */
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
    uint32_t index = interner_add(&sums->names, analysis->scratch, text_of(frame->function));
    if (index == sums->stamps.count) {
        VECTOR_PUSH(analysis->kept, explanation->inlined,
                    (InlinedCost){.name = frame->function, .call = frame->inlined_at});
        VECTOR_PUSH(analysis->scratch, sums->stamps, 0);
    }
    g_hash_table_insert(sums->indices, (char *)frame->function, GUINT_TO_POINTER(index + 1));
    return index;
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
