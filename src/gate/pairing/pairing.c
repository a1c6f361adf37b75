/* Pairs the identities of two builds. The first record of each identity is its candidate. */
#include "gate/pairing/rounds.h"
#include "results/identity.h"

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
    run(arena, sides, round | IGNORE_TARGET_SUFFIX);
}

/* Nearly all functions keep their names. Both sides are sorted, so one pass pairs those without making
   keys. */
static void pair_unchanged_names(const Candidates sides[2])
{
    uint32_t old = 0, new = 0;
    while (old < sides[OLD].count && sides[NEW].count > new) {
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
    static const Round rounds[] = {
        KEY_LAMBDA_FAMILY | KEY_VARIANT | KEY_ANCHOR,
        KEY_NAME | KEY_VARIANT,
        /* An edit to a Triton kernel may change its shared size, its tiles, or both. */
        KEY_NAME | KEY_CONFIGURATION | KEY_TILES,
        KEY_NAME | KEY_CONFIGURATION | KEY_SHARED_SIZE,
        KEY_NAME | KEY_CONFIGURATION,
        KEY_NAME,
        KEY_INSTANCE,
        KEY_TEMPLATE | KEY_VARIANT | KEY_BODY | IF_SUMMARISED,
    };
    pair_unchanged_names(sides);
    /* Lambdas are paired by their bodies, and those with equal bodies first by their numbers. */
    run_round(arena, sides, pair_round, KEY_LAMBDA_FAMILY | KEY_VARIANT | KEY_BODY | KEY_NAME);
    run_round(arena, sides, pair_round, KEY_LAMBDA_FAMILY | KEY_VARIANT | KEY_BODY | PAIR_IN_ORDER);
    find_anchors(arena, sides[OLD], true);
    find_anchors(arena, sides[NEW], false);
    for (size_t at = 0; at < G_N_ELEMENTS(rounds); at++)
        run_round(arena, sides, pair_round, rounds[at]);
    run_round(arena, sides, pair_templates, KEY_TEMPLATE);
    run_round(arena, sides, pair_round, KEY_TEMPLATE);
}

/* Triton's cache keeps the kernels of earlier sources, and those pair with the old functions. A leftover
   kernel that differs from an old one only in its shared size is the same configuration after an edit, so it
   gets that partner too. */
static void pair_successors(Arena *arena, const Candidates sides[2], Records old, Records new,
                            Pairing *pairing)
{
    VECTOR_EACH (candidate, sides[OLD])
        candidate->partner = NONE;
    Buckets buckets = fill_buckets(arena, sides, KEY_NAME | KEY_CONFIGURATION | KEY_TILES | IF_TILED);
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
