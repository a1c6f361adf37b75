/* Pairs the instances of a template that gained or lost a parameter, which renames them all at once. The
   words of the shorter argument list then appear, in order, in the longer one, however deeply the new
   argument is nested. The same holds for the tiles of a Triton kernel that gained a tensor shape. */
#include "base/interner.h"
#include "gate/pairing/rounds.h"
#include "results/identity.h"

enum {
    /* Each old instance is tried with each new one. A template with more pairs than this is not paired, and
       its instances are judged as removed and added. */
    MOST_PAIRS = 1 << 22
};

typedef struct {
    uint32_t candidate;
    IdVector words;
} Instance;

typedef VECTOR(Instance) Instances;

static IdVector words_of(Arena *arena, Interner *numbers, Candidate *candidate)
{
    static const char separators[] = "<>, ";
    IdVector words = {0};
    const char *tiles = candidate->record->variant ? strstr(candidate->record->variant, " tiles=") : NULL;
    const char *at = name_without_signature(arena, demangled_name(arena, candidate));
    if (tiles)
        at = arena_format(
            arena, "%s %s %s", at,
            variant_without(arena, variant_without(arena, candidate->record->variant, " shared="), " tiles="),
            tiles + strlen(" tiles="));
    for (size_t length; (length = strcspn(at, separators)); at += length + strspn(at + length, separators))
        VECTOR_PUSH(arena, words, interner_add(numbers, arena, (Text){at, length}));
    return words;
}

static int compare_longest_first(const void *left, const void *right)
{
    const Instance *a = left;
    const Instance *b = right;
    return a->words.count != b->words.count ? COMPARE(b->words.count, a->words.count)
                                            : COMPARE(a->candidate, b->candidate);
}

static Instances list_instances(Arena *arena, Interner *numbers, Candidates side, uint32_t first)
{
    Instances instances = {0};
    for (uint32_t at = first; at != NONE; at = side.items[at].next)
        VECTOR_PUSH(arena, instances, (Instance){at, words_of(arena, numbers, &side.items[at])});
    VECTOR_SORT(instances, compare_longest_first);
    return instances;
}

/* Says how well `longer` extends `shorter`: best if it only appends words, and then the fewer that it adds.
   Returns 0 unless it has more words, and all those of `shorter` in order. */
static uint64_t fit_of(IdVector shorter, IdVector longer)
{
    if (longer.count <= shorter.count)
        return 0;
    uint32_t added = longer.count - shorter.count;
    uint32_t matched = 0;
    uint32_t at = 0;
    for (; matched < shorter.count && at - matched <= added; at++)
        matched += longer.items[at] == shorter.items[matched];
    return matched == shorter.count ? (uint64_t)(at == matched) << 32 | (UINT32_MAX - added) : 0;
}

/* Among equally good fits this takes the strictest pair: the costliest new instance, or the cheapest old
   one. */
static uint32_t find_extension(const Record *record, IdVector words, Candidates side, Instances others,
                               bool are_new)
{
    uint32_t best = NONE;
    uint64_t best_fit = 0;
    VECTOR_EACH (other, others) {
        const Candidate *candidate = &side.items[other->candidate];
        uint64_t fit = candidate->partner == NONE ? fit_of(words, other->words) : 0;
        if (!fit)
            continue;
        /* The same body counts for more than any fit of the names. */
        if (has_summary(record) && record->summary.hash == candidate->record->summary.hash)
            fit |= UINT64_C(1) << 33;
        int order = COMPARE(fit, best_fit);
        if (order > 0 || (order == 0 &&
                          (compare_worst_first(candidate->record, side.items[best].record) < 0) == are_new)) {
            best = other->candidate;
            best_fit = fit;
        }
    }
    return best;
}

static void pair_instances(Arena *arena, const Candidates sides[2], const Bucket *bucket)
{
    Interner numbers = {0};
    const Instances instances[2] = {list_instances(arena, &numbers, sides[OLD], bucket->first[OLD]),
                                    list_instances(arena, &numbers, sides[NEW], bucket->first[NEW])};
    for (unsigned side = OLD; side <= NEW; side++) {
        VECTOR_EACH (instance, instances[side]) {
            const Candidate *own = &sides[side].items[instance->candidate];
            uint32_t other = own->partner == NONE ? find_extension(own->record, instance->words, sides[!side],
                                                                   instances[!side], side == OLD)
                                                  : NONE;
            if (other != NONE)
                pair_candidates(sides, side == OLD ? instance->candidate : other,
                                side == OLD ? other : instance->candidate);
        }
    }
}

void pair_templates(Arena *arena, const Candidates sides[2], Round round)
{
    Buckets buckets = fill_buckets(arena, sides, round);
    VECTOR_EACH (bucket, buckets) {
        uint64_t pairs = (uint64_t)bucket->count[OLD] * bucket->count[NEW];
        if (pairs && pairs <= MOST_PAIRS)
            pair_instances(arena, sides, bucket);
    }
}
