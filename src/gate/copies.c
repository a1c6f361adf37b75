#include "gate/snapshot.h"

#include "base/interner.h"

static void merge_metrics(Record *worst, const Record *other)
{
    bool is_as_final = other->linkage == worst->linkage;
    bool fits_fewer = is_as_final && other->metrics[METRIC_OCCUPANCY] < worst->metrics[METRIC_OCCUPANCY];
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        double *kept = &worst->metrics[metric];
        if (is_occupancy_metric(metric))
            *kept = fits_fewer ? other->metrics[metric] : *kept;
        else if (is_as_final || !is_measured_metric(metric))
            *kept =
                (metric_table[metric].worse == WORSE_IF_LESS ? fmin : fmax)(*kept, other->metrics[metric]);
    }
}

static void merge_patterns(Profile *worst, const Profile *other)
{
    for (Memory memory = 0; memory < MEMORY_COUNT; memory++) {
        for (PatternFigure figure = 0; figure < PATTERN_COUNT; figure++) {
            double *kept = &worst->patterns[memory][figure];
            *kept = (figure == PATTERN_VECTORS ? fmin : fmax)(*kept, other->patterns[memory][figure]);
        }
    }
}

/* Linked code seldom has PTX, so an unlinked copy may lend it. */
void merge_worst(Record *worst, const Record *other)
{
    if (!has_ptx(worst) && has_ptx(other)) {
        worst->body = other->body;
        worst->bounds = other->bounds;
        worst->build.isa = other->build.isa;
    }
    if (has_profile(other))
        merge_patterns(&worst->body.profile, &other->body.profile);
    if (!worst->examples.count)
        worst->examples = other->examples;
    for (FoundFigure figure = 0; figure < FOUND_COUNT; figure++)
        for (Rule rule = 0; rule < RULE_COUNT; rule++)
            worst->found[figure][rule] = MAX(worst->found[figure][rule], other->found[figure][rule]);
    worst->body.uses_setmaxnreg |= other->body.uses_setmaxnreg;
    worst->is_skimmed |= other->is_skimmed;
    worst->over_budget |= other->over_budget;
    worst->is_folded |= other->is_folded;
    worst->is_format_1 |= other->is_format_1;
    worst->counts_are_unconfirmed |= other->counts_are_unconfirmed;
    worst->is_outside_usual_section &= other->is_outside_usual_section;
    worst->rests_on_guessed_shape |= other->rests_on_guessed_shape;
    merge_metrics(worst, other);
}

/* Equal for copies that are alike: by their machine code if that is known, and else by all that is. */
static Digest likeness_of(const Record *record)
{
    double figures[METRIC_COUNT];
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        bool counts = record->code ? is_measured_metric(metric) || metric == METRIC_DYNAMIC_SHARED_BYTES
                                   : is_recorded_metric(metric);
        figures[metric] = counts ? fmax(record->metrics[metric], -1) : 0;
    }
    Digest digest = digest_of(BYTES_OF(figures));
    digest_add_number(&digest, record->code ? record->code : record->body.profile.hash);
    digest_add_number(&digest, record->linkage);
    return digest;
}

/* The same function further on in the build, which comes earlier in the group: PTX that is there assembled
   too, or an object's code that is there linked. */
static Record *find_finished(Records earlier, const Record *copy)
{
    Record *without_ptx = NULL;
    for (uint32_t at = 0; at < earlier.count && earlier.items[at]->linkage != copy->linkage; at++) {
        Record *other = earlier.items[at];
        if (has_profile(copy) && other->body.profile.hash == copy->body.profile.hash)
            return other;
        bool may_be_it = copy->linkage == LINKAGE_PENDING || other->is_skimmed;
        if (!without_ptx && may_be_it && !(has_profile(other) && has_profile(copy)))
            without_ptx = other;
    }
    return without_ptx;
}

const char *last_path_part(const char *path, const char *end)
{
    while (end > path && end[-1] != '/' && end[-1] != '!')
        end--;
    return end;
}

/* Lengthens each file's name by a folder. False if none has one left outside those that all share. */
static bool lengthen_names(Records group, size_t shared)
{
    bool has_grown = false;
    VECTOR_EACH (record, group) {
        VECTOR_EACH (copy, (*record)->copies) {
            if (copy->file > copy->path + shared) {
                copy->file = last_path_part(copy->path, copy->file - 1);
                has_grown = true;
            }
        }
    }
    return has_grown;
}

static bool are_names_ambiguous(Records group)
{
    g_autoptr(GHashTable) paths = g_hash_table_new(g_str_hash, g_str_equal);
    VECTOR_EACH (record, group) {
        VECTOR_EACH (copy, (*record)->copies) {
            const char *other = g_hash_table_lookup(paths, copy->file);
            if (other && strcmp(other, copy->path) != 0)
                return true;
            g_hash_table_insert(paths, (char *)copy->file, (char *)copy->path);
        }
    }
    return false;
}

/* The names are as short as they can be, so that they do not depend on where the build is. */
static void name_files(Records group)
{
    const char *first = group.items[0]->copies.items->path;
    size_t shared = strlen(first);
    VECTOR_EACH (record, group) {
        VECTOR_EACH (copy, (*record)->copies) {
            copy->file = last_path_part(copy->path, strchr(copy->path, '\0'));
            while (strncmp(first, copy->path, shared) != 0)
                shared--;
        }
    }
    shared = (size_t)(last_path_part(first, first + shared) - first);
    while (are_names_ambiguous(group) && lengthen_names(group, shared))
        continue;
}

static void add_copy(Arena *arena, Record *record, Copy copy)
{
    if (strcmp(VECTOR_LAST(record->copies).path, copy.path) == 0)
        VECTOR_LAST(record->copies).count += copy.count;
    else
        VECTOR_PUSH(arena, record->copies, copy);
}

/* Such a copy is no function of the build. It has none to lend to if the linker dropped it. */
static void lend_ptx(Records kept, Record *copy)
{
    copy->linkage = LINKAGE_PENDING;
    VECTOR_EACH (record, kept) {
        if (!has_ptx(*record) && (*record)->linkage == LINKAGE_DONE) {
            merge_worst(*record, copy);
            return;
        }
    }
}

Records merge_alike(Arena *arena, Records group)
{
    if (group.count == 1 && !group.items[0]->is_linked_copy)
        return group;
    g_auto(Arena) scratch = {0};
    Interner likenesses = {0};
    Records by_likeness = {0};
    Records kept = {group.items, 0, 0};
    VECTOR_EACH (each, group) {
        Record *record = *each;
        if (record->is_linked_copy) {
            lend_ptx(kept, record);
            continue;
        }
        Digest likeness = likeness_of(record);
        uint32_t id = interner_add_copy(&likenesses, &scratch, digest_text(&likeness));
        if (id == by_likeness.count) {
            Record *finished = find_finished(kept, record);
            VECTOR_PUSH(&scratch, by_likeness, finished ? finished : record);
        }
        Record *home = by_likeness.items[id];
        if (home == record) {
            kept.items[kept.count++] = record;
            continue;
        }
        if (home->linkage == record->linkage)
            add_copy(arena, home, record->copies.items[0]);
        merge_worst(home, record);
    }
    if (kept.count > 1)
        name_files(kept);
    return kept;
}
