/* Pairs the identities of two builds. The first record of each identity is its candidate. */
#include "gate/pairing/rounds.h"
#include "results/identity.h"

const char *variant_without(Arena *arena, const char *variant, const char *word)
{
    const char *start = variant ? strstr(variant, word) : NULL;
    const char *end = start ? start + 1 + strcspn(start + 1, " ") : NULL;
    return start ? arena_format(arena, "%.*s%s", (int)(start - variant), variant, end) : variant;
}

static const char *variant_of(const Candidate *candidate)
{
    return candidate->record->variant ? candidate->record->variant : "";
}

static const char *with_variant(Arena *arena, const Candidate *candidate, const char *key)
{
    return candidate->record->variant ? arena_format(arena, "%s\n%s", key, variant_of(candidate)) : key;
}

static const char *with_variant_and_body(Arena *arena, const Candidate *candidate, const char *key)
{
    return with_body(arena, candidate->record, with_variant(arena, candidate, key));
}

static const char *by_lambda_body(Arena *arena, Candidate *candidate)
{
    return candidate->family ? with_variant_and_body(arena, candidate, candidate->family) : NULL;
}

/* Sibling lambdas with identical bodies keep their partners if their numbers are unchanged. */
static const char *by_lambda_number_and_body(Arena *arena, Candidate *candidate)
{
    return candidate->family ? with_variant_and_body(arena, candidate, candidate->record->name) : NULL;
}

static const char *by_lambda_place(Arena *arena, Candidate *candidate)
{
    return candidate->family ? arena_format(arena, "%s\n%s\n%u", candidate->family, variant_of(candidate),
                                            candidate->anchor)
                             : NULL;
}

static const char *by_identity(Arena *arena, Candidate *candidate)
{
    return with_variant(arena, candidate, candidate->record->name);
}

static const char *with_name(Arena *arena, const Candidate *candidate, const char *variant)
{
    return variant ? arena_format(arena, "%s\n%s", candidate->record->name, variant) : NULL;
}

/* A Triton kernel's shared size and tiles are part of its variant, and an edit may change either. */
static const char *by_all_but_shared(Arena *arena, Candidate *candidate)
{
    return with_name(arena, candidate, variant_without(arena, candidate->record->variant, " shared="));
}

static const char *by_all_but_tiles(Arena *arena, Candidate *candidate)
{
    return with_name(arena, candidate, variant_without(arena, candidate->record->variant, " tiles="));
}

static const char *by_configuration(Arena *arena, Candidate *candidate)
{
    const char *variant = variant_without(arena, candidate->record->variant, " shared=");
    return with_name(arena, candidate, variant_without(arena, variant, " tiles="));
}

static const char *by_name(G_GNUC_UNUSED Arena *arena, Candidate *candidate)
{
    return candidate->record->name;
}

static const char *by_template(Arena *arena, Candidate *candidate)
{
    return name_without_signature(arena, demangled_name(arena, candidate));
}

static const char *by_bare_name(Arena *arena, Candidate *candidate)
{
    return name_without_arguments(arena, demangled_name(arena, candidate));
}

static const char *by_bare_name_and_body(Arena *arena, Candidate *candidate)
{
    return candidate->record->summary.hash
               ? with_variant_and_body(arena, candidate, by_bare_name(arena, candidate))
               : NULL;
}

static int compare_families(const Candidate *a, const Candidate *b)
{
    int order = strcmp(a->family, b->family);
    return order ? order : g_strcmp0(a->record->target, b->record->target);
}

static int compare_siblings(const void *left, const void *right)
{
    const Candidate *a = *(Candidate *const *)left;
    const Candidate *b = *(Candidate *const *)right;
    int order = compare_families(a, b);
    return order ? order : COMPARE(a->order, b->order);
}

/* Anchors each lambda to the nearest paired sibling before it. That still identifies a lambda whose body and
   number both changed. */
static void find_anchors(Arena *arena, Candidates side, bool is_old)
{
    VECTOR(Candidate *) lambdas = {0};
    VECTOR_EACH (candidate, side)
        if (candidate->family)
            VECTOR_PUSH(arena, lambdas, candidate);
    VECTOR_SORT(lambdas, compare_siblings);
    for (uint32_t at = 1; at < lambdas.count; at++) {
        const Candidate *before = lambdas.items[at - 1];
        if (compare_families(before, lambdas.items[at]) == 0)
            lambdas.items[at]->anchor = before->partner == NONE ? before->anchor
                                        : is_old                ? (uint32_t)(before - side.items)
                                                                : before->partner;
    }
}

static Candidates make_side(Arena *arena, Records records)
{
    Candidates side = {0};
    VECTOR_RESERVE(arena, side, records.count);
    for (uint32_t at = 0; at < records.count; at += namesakes_at(records, at).count) {
        Candidate candidate = {records.items[at], at, .partner = NONE, .anchor = NONE};
        candidate.family = name_lambda_family(arena, candidate.record->name, &candidate.order);
        VECTOR_PUSH(arena, side, candidate);
    }
    return side;
}

/* Runs a round on exact targets, and then again so that sm_90a can pair with sm_90. */
static void run_round(Arena *arena, const Candidates sides[2],
                      void (*run)(Arena *, const Candidates[2], Round), Round round)
{
    run(arena, sides, round);
    round.ignores_suffix = true;
    run(arena, sides, round);
}

/* Nearly all functions keep their names. Both sides are sorted, so one pass pairs those without making
   keys. */
static void pair_unchanged_names(const Candidates sides[2])
{
    for (uint32_t old = 0, new = 0; old < sides[OLD].count &&new < sides[NEW].count;) {
        const Candidate *a = &sides[OLD].items[old];
        const Candidate *b = &sides[NEW].items[new];
        int order = compare_identities(a->record, b->record);
        if (order == 0 && !a->family && a->record->is_entry == b->record->is_entry)
            pair_candidates(sides, old, new);
        old += order <= 0;
        new += order >= 0;
    }
}

static void pair_identities(Arena *arena, const Candidates sides[2])
{
    static KeyFunction *const keys[] = {by_lambda_place,  by_identity,          by_all_but_shared,
                                        by_all_but_tiles, by_configuration,     by_name,
                                        by_template,      by_bare_name_and_body};
    pair_unchanged_names(sides);
    run_round(arena, sides, pair_round, (Round){.key_of = by_lambda_number_and_body});
    run_round(arena, sides, pair_round, (Round){.key_of = by_lambda_body, .pairs_in_order = true});
    find_anchors(arena, sides[OLD], true);
    find_anchors(arena, sides[NEW], false);
    for (size_t at = 0; at < G_N_ELEMENTS(keys); at++)
        run_round(arena, sides, pair_round, (Round){.key_of = keys[at]});
    run_round(arena, sides, pair_templates, (Round){.key_of = by_bare_name});
    run_round(arena, sides, pair_round, (Round){.key_of = by_bare_name});
}

static const char *by_tiles_but_not_shared(Arena *arena, Candidate *candidate)
{
    return strstr(variant_of(candidate), " tiles=") ? by_all_but_shared(arena, candidate) : NULL;
}

/* Triton's cache keeps the kernels of earlier sources, and those pair with the old functions. A leftover
   kernel that differs from an old one only in its shared size is the same configuration after an edit, so it
   gets that partner too. */
static void pair_successors(Arena *arena, const Candidates sides[2], Records old, Records new,
                            Pairing *pairing)
{
    VECTOR_EACH (candidate, sides[OLD])
        candidate->partner = NONE;
    Buckets buckets = fill_buckets(arena, sides, (Round){.key_of = by_tiles_but_not_shared});
    VECTOR_EACH (bucket, buckets)
        for (uint32_t at = bucket->first[NEW]; bucket->count[OLD] == 1 && at != NONE;
             at = sides[NEW].items[at].next)
            pair_copies(old, new, &sides[OLD].items[bucket->first[OLD]], &sides[NEW].items[at], pairing);
}

Pairing pair_records(Arena *arena, Records old, Records new)
{
    g_auto(Arena) scratch = {0};
    const Candidates sides[2] = {make_side(&scratch, old), make_side(&scratch, new)};
    Pairing pairing = {ARENA_NONES(arena, new.count), bitset_new(arena, old.count)};
    pair_identities(&scratch, sides);
    VECTOR_EACH (candidate, sides[NEW])
        if (candidate->partner != NONE)
            pair_copies(old, new, &sides[OLD].items[candidate->partner], candidate, &pairing);
    pair_successors(&scratch, sides, old, new, &pairing);
    return pairing;
}
