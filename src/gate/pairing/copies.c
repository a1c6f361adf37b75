/* Pairs namesakes: by file, then by code, and finally the worst with the worst. */
#include "gate/pairing/rounds.h"

enum {
    MOST_COPIES = 256 /* for one record in one file, so that an edited baseline cannot exhaust memory */
};

/* The longest end of the copy's path that is the name of an old file. */
static const char *find_old_file(GHashTable *old_files, const Copy *copy)
{
    const char *at = copy->path ? copy->path : copy->file;
    while (at && !g_hash_table_contains(old_files, at))
        at = path_tail(at);
    return at ? at : g_hash_table_lookup(old_files, OTHER_FILES);
}

static void add_candidates(Arena *arena, Candidates *side, Candidate candidate, uint32_t count)
{
    for (uint32_t at = 0; at < CLAMP(count, 1, MOST_COPIES); at++)
        VECTOR_PUSH(arena, *side, candidate);
}

/* Listing the old side fills `old_files`. */
static Candidates list_copies(Arena *arena, Records group, uint32_t first, GHashTable *old_files, bool is_old)
{
    Candidates side = {0};
    for (uint32_t at = 0; at < group.count; at++) {
        Candidate candidate = {group.items[at], first + at, .partner = NONE};
        if (!candidate.record->copies.count)
            add_candidates(arena, &side, candidate, 1);
        VECTOR_EACH (copy, candidate.record->copies) {
            if (is_old && copy->file)
                g_hash_table_add(old_files, (char *)copy->file);
            candidate.file = is_old ? copy->file : find_old_file(old_files, copy);
            add_candidates(arena, &side, candidate, copy->count);
        }
    }
    return side;
}

static const char *by_code(Arena *arena, Candidate *candidate)
{
    return candidate->record->code ? arena_format(arena, "%" G_GINT64_MODIFIER "x", candidate->record->code)
                                   : NULL;
}

static const char *by_file_and_code(Arena *arena, Candidate *candidate)
{
    const char *code = by_code(arena, candidate);
    return candidate->file && code ? arena_format(arena, "%s\n%s", candidate->file, code) : NULL;
}

static const char *by_file_and_body(Arena *arena, Candidate *candidate)
{
    return candidate->file ? with_body(arena, candidate->record, candidate->file) : NULL;
}

static const char *by_file(G_GNUC_UNUSED Arena *arena, Candidate *candidate)
{
    return candidate->file;
}

/* The first source file among those of its costliest lines. */
static const char *by_source_file(G_GNUC_UNUSED Arena *arena, Candidate *candidate)
{
    const Record *record = candidate->record;
    return record->summary.lines.count ? record->summary.lines.items->name : NULL;
}

/* A function whose PTX was skipped has unchanged machine code, whatever file it is in. */
static const char *by_skimmed_code(Arena *arena, Candidate *candidate)
{
    return candidate->record->is_skimmed || !candidate->record->source ? by_code(arena, candidate) : NULL;
}

static const char *by_source_file_and_body(Arena *arena, Candidate *candidate)
{
    const char *file = by_source_file(arena, candidate);
    return file ? with_body(arena, candidate->record, file) : NULL;
}

static const char *by_body(Arena *arena, Candidate *candidate)
{
    return with_body(arena, candidate->record, "");
}

/* A baseline of format 1 may have been made without reading the binary's other sections. */
static const char *by_usual_section(G_GNUC_UNUSED Arena *arena, Candidate *candidate)
{
    return candidate->record->is_outside_usual_section ? NULL : "";
}

static const char *by_linkage(Arena *arena, Candidate *candidate)
{
    return arena_format(arena, "%d", candidate->record->linkage);
}

static const char *by_rank(G_GNUC_UNUSED Arena *arena, G_GNUC_UNUSED Candidate *candidate)
{
    return "";
}

/* The file name up to its first dot, so that libk.so.2 and libk.a have the same stem. */
static char *stem_of(const Copy *copy)
{
    const char *name = copy->path ? copy->path : copy->file ? copy->file : "";
    while (path_tail(name))
        name = path_tail(name);
    return g_strndup(name, strcspn(name, "."));
}

static bool has_stem_among(const Record *record, GHashTable *stems)
{
    VECTOR_EACH (copy, record->copies) {
        g_autofree char *stem = stem_of(copy);
        if (g_hash_table_contains(stems, stem))
            return true;
    }
    return false;
}

/* A leftover namesake from a file with another stem is a new function. One with the same stem may be the true
   successor, with a stale copy beside it in a cache or a build folder, so it is compared with the worst old
   record. */
static void pair_further_copies(Records group, uint32_t first, const Candidate *worst, Pairing *pairing)
{
    g_autoptr(GHashTable) stems = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    uint32_t *partners = pairing->partners + first;
    for (uint32_t at = 0; at < group.count; at++)
        if (partners[at] != NONE)
            VECTOR_EACH (copy, group.items[at]->copies)
                g_hash_table_add(stems, stem_of(copy));
    for (uint32_t at = 0; at < group.count; at++) {
        const Record *record = group.items[at];
        bool was_unread = worst->record->is_format_1 && record->is_outside_usual_section;
        if (partners[at] == NONE && record->linkage == worst->record->linkage && !was_unread &&
            has_stem_among(record, stems))
            partners[at] = worst->index;
    }
}

/* If the copies of a record found different partners, the record is compared with the cheapest, which sorts
   last. */
static void keep_partners(const Candidates sides[2], Pairing *pairing)
{
    VECTOR_EACH (candidate, sides[NEW]) {
        if (candidate->partner == NONE)
            continue;
        uint32_t old = sides[OLD].items[candidate->partner].index;
        uint32_t *partner = &pairing->partners[candidate->index];
        *partner = *partner == NONE ? old : MAX(*partner, old);
        bitset_add(pairing->survivors, old);
    }
}

void pair_copies(Records old, Records new, const Candidate *old_first, const Candidate *new_first,
                 Pairing *pairing)
{
    static KeyFunction *const keys[] = {
        by_file_and_code, by_file_and_body, by_file, by_skimmed_code, by_source_file_and_body,
        by_source_file,   by_code,          by_body, by_linkage,      by_rank};
    Records old_group = namesakes_at(old, old_first->index);
    Records new_group = namesakes_at(new, new_first->index);
    if (old_group.count == 1 && new_group.count == 1) {
        pairing->partners[new_first->index] = old_first->index;
        bitset_add(pairing->survivors, old_first->index);
        return;
    }
    g_auto(Arena) arena = {0};
    g_autoptr(GHashTable) old_files = g_hash_table_new(g_str_hash, g_str_equal);
    Candidates sides[2] = {list_copies(&arena, old_group, old_first->index, old_files, true)};
    sides[NEW] = list_copies(&arena, new_group, new_first->index, old_files, false);
    if (old_first->record->is_format_1)
        pair_round(&arena, sides, (Round){by_usual_section, .pairs_in_order = true, .ignores_suffix = true});
    for (size_t at = 0; at < G_N_ELEMENTS(keys); at++)
        pair_round(&arena, sides, (Round){keys[at], .pairs_in_order = true, .ignores_suffix = true});
    keep_partners(sides, pairing);
    pair_further_copies(new_group, new_first->index, old_first, pairing);
}
