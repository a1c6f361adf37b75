/* An edit moves the lines below it, so lines are first aligned: by their marks, and then by how far their
   neighbours moved. */
#include "gate/reasons/reasons.h"

#include "gate/verdict/verdict.h"
#include "results/figures.h"

/* More than any release keeps, so that an edited baseline cannot make the alignment slow. */
enum {
    MOST_LINES = 64
};

enum {
    MEMORY_SCORE = 512,
    LOST_TENSOR_SCORE = 1 << 30,
};

typedef struct {
    const Profile *old, *new;
    uint32_t old_count, new_count;
    const ProfileLine *partners[MOST_LINES]; /* by new line */
    bool is_taken[MOST_LINES];               /* by old line */
} Alignment;

/* Pairs a line with the free one nearest to where `shift` would put it, if that is within `reach`. */
static void align_line(Alignment *alignment, uint32_t at, bool needs_mark, int64_t shift, int64_t reach)
{
    const ProfileLine *line = &alignment->new->lines.items[at];
    uint32_t best = NONE;
    for (uint32_t other = 0; other < alignment->old_count && !alignment->partners[at]; other++) {
        const ProfileLine *old = &alignment->old->lines.items[other];
        int64_t distance = line->line ? llabs(old->line + shift - line->line) : 0;
        if (!alignment->is_taken[other] && strcmp(old->name, line->name) == 0 && distance <= reach &&
            (!needs_mark || old->mark == line->mark)) {
            best = other;
            reach = distance - 1;
        }
    }
    if (best != NONE) {
        alignment->partners[at] = &alignment->old->lines.items[best];
        alignment->is_taken[best] = true;
    }
}

static void align_like_neighbour(Alignment *alignment, uint32_t at, int step)
{
    const ProfileLine *lines = alignment->new->lines.items;
    uint32_t other = at + step;
    while (other < alignment->new_count && !alignment->partners[other])
        other += step;
    if (other < alignment->new_count && strcmp(lines[other].name, lines[at].name) == 0)
        align_line(alignment, at, false, (int64_t)lines[other].line - alignment->partners[other]->line, 0);
}

static Alignment align(const Profile *old, const Profile *new)
{
    Alignment alignment = {old, new, MIN(old->lines.count, MOST_LINES),
                           .new_count = MIN(new->lines.count, MOST_LINES)};
    int64_t shift = (int64_t) new->first_line - old->first_line;
    for (uint32_t at = 0; at < alignment.new_count; at++)
        align_line(&alignment, at, true, shift, 0);
    for (uint32_t at = 0; at < alignment.new_count; at++)
        align_line(&alignment, at, true, shift, INT64_MAX);
    for (uint32_t at = 0; at < alignment.new_count; at++) {
        align_like_neighbour(&alignment, at, -1);
        align_like_neighbour(&alignment, at, 1);
        align_line(&alignment, at, false, shift, 0);
        align_line(&alignment, at, false, 0, 0);
    }
    return alignment;
}

/* The most that a line which the profile did not keep can have had. */
static uint32_t ceiling_of_unkept(const Profile *profile, TallyKind kind)
{
    uint32_t ceiling = 0;
    for (uint32_t at = 0; at < MIN(profile->lines.count, MOST_LINES); at++) {
        uint32_t tally = profile->lines.items[at].tallies[kind];
        uint32_t as_high = 0;
        VECTOR_EACH (other, profile->lines)
            as_high += other->tallies[kind] >= tally;
        if (as_high >= profile_kept_lines(kind))
            ceiling = MAX(ceiling, tally);
    }
    return ceiling;
}

static const char *describe_tally(Arena *arena, TallyKind kind, uint32_t count)
{
    switch (kind) {
    case TALLY_HELD:
        return arena_format(arena, "holds %s at the peak", format_count(arena, count, "register"));
    case TALLY_COPIES:
        return arena_format(arena, "is unrolled or expanded to %u copies", count);
    case TALLY_LOCAL:
        return arena_format(arena, "has %u access%s to local memory", count, count == 1 ? "" : "es");
    case TALLY_INDEXED:
        return arena_format(arena, "indexes a local array at run time in %s",
                            format_count(arena, count, "place"));
    case TALLY_F64:
        return arena_format(arena, "has %s", format_count(arena, count, "double-precision instruction"));
    case TALLY_TENSOR:
        return arena_format(arena, "has %s", format_count(arena, count, "tensor instruction"));
    case TALLY_SECTORS:
        return arena_format(arena, "is uncoalesced, and adds %u to wasted_sectors", count);
    case TALLY_WAVEFRONTS:
        return arena_format(arena, "has bank conflicts, and adds %u to wasted_wavefronts", count);
    case TALLY_NARROW:
        return "makes accesses that are narrower than a full vector";
    default:
        return arena_format(arena, "makes %s", format_count(arena, count, "call"));
    }
}

/* Memory that got costlier outranks registers, and the hottest line comes first. */
static double weigh_memory(const Record *old, const Record *new, TallyKind kind, double growth)
{
    for (Memory memory = 0; old && memory < MEMORY_COUNT; memory++) {
        if (kind == memory_table[memory].tally && compare_waste(old, new, memory) > 0)
            return MEMORY_SCORE * (1 + growth);
        if (kind == TALLY_NARROW && has_narrowed(old, new, memory))
            return MEMORY_SCORE + growth;
    }
    return 0;
}

/* In registers. The function's totals say whether a line's growth is the function's, or only moved there. */
static double weigh(const Record *old, const Record *new, TallyKind kind, double before, double now)
{
    static const Metric totals[TALLY_COUNT] = {[TALLY_LOCAL] = METRIC_LOCAL_BYTES,
                                               [TALLY_INDEXED] = METRIC_LOCAL_BYTES,
                                               [TALLY_F64] = METRIC_F64_OPS,
                                               [TALLY_CALLS] = METRIC_CALLS};
    if (kind >= TALLY_SECTORS)
        return weigh_memory(old, new, kind, now - before);
    if (kind == TALLY_HELD)
        return now - before;
    if (kind == TALLY_COPIES)
        return now >= 4 && now >= 1.5 * before ? 2 * log2(now / fmax(before, 1)) : 0;
    if (kind == TALLY_TENSOR || (old && !(new->metrics[totals[kind]] > old->metrics[totals[kind]])))
        return 0;
    return (before > 0 ? 4 : kind == TALLY_INDEXED ? 64 : 16) + log2(now - before);
}

static void blame(Arena *arena, Culprit *culprit, double score, const char *text)
{
    culprit->score += score;
    culprit->text = culprit->text ? arena_format(arena, "%s; %s", culprit->text, text) : text;
}

/* One memory cost says enough of a line, unless the function's registers or local memory grew too. */
static bool is_worth_adding(const Culprit *culprit, const Record *old, const Record *new, TallyKind kind)
{
    if (culprit->score < MEMORY_SCORE || !old)
        return true;
    if (kind >= TALLY_SECTORS)
        return kind != TALLY_NARROW;
    return new->metrics[METRIC_LIVE_PEAK] > old->metrics[METRIC_LIVE_PEAK] ||
           new->metrics[METRIC_LOCAL_BYTES] > old->metrics[METRIC_LOCAL_BYTES];
}

static Culprit judge_line(Arena *arena, const Record *old, const Record *new, const ProfileLine *line,
                          const ProfileLine *partner)
{
    Culprit culprit = {.line = line};
    for (unsigned step = 0; step < TALLY_COUNT; step++) {
        TallyKind kind = (TALLY_SECTORS + step) % TALLY_COUNT; /* memory first */
        uint32_t now = line->tallies[kind];
        uint32_t before = partner ? partner->tallies[kind]
                          : old   ? ceiling_of_unkept(&old->body.profile, kind)
                                  : 0;
        double score = now > before ? weigh(old, new, kind, before, now) : 0;
        if (score <= 0 || (kind == TALLY_LOCAL && now == line->tallies[TALLY_INDEXED] && before == 0) ||
            !is_worth_adding(&culprit, old, new, kind))
            continue;
        const char *text = describe_tally(arena, kind, now);
        if (old && kind != TALLY_NARROW)
            text = arena_format(arena, "%s (was %s%u)", text, partner || !before ? "" : "at most ", before);
        blame(arena, &culprit, score, text);
    }
    return culprit;
}

/* Where the multiplies were: at the line's new number, if it is still there. */
static void find_lost_multiplies(Arena *arena, const Alignment *alignment, Culprits *culprits)
{
    VECTOR_EACH (old, alignment->old->lines) {
        Culprit culprit = {.line = old, .score = LOST_TENSOR_SCORE};
        if (!old->tallies[TALLY_TENSOR])
            continue;
        for (uint32_t at = 0; at < alignment->new_count; at++)
            if (alignment->partners[at] == old)
                culprit.line = &alignment->new->lines.items[at];
        culprit.text =
            arena_format(arena, "%shad %s, and now has none", culprit.line == old ? "(in the baseline) " : "",
                         format_count(arena, old->tallies[TALLY_TENSOR], "tensor instruction"));
        VECTOR_PUSH(arena, *culprits, culprit);
    }
}

void find_culprits(Arena *arena, const Record *old, const Record *new, Culprits *culprits)
{
    Alignment alignment = align(&old->body.profile, &new->body.profile);
    for (uint32_t at = 0; at < alignment.new_count; at++) {
        Culprit culprit =
            judge_line(arena, old, new, &alignment.new->lines.items[at], alignment.partners[at]);
        if (culprit.text)
            VECTOR_PUSH(arena, *culprits, culprit);
    }
    if (new->metrics[METRIC_TENSOR_OPS] == 0)
        find_lost_multiplies(arena, &alignment, culprits);
}

void find_costliest(Arena *arena, const Record *record, Culprits *culprits)
{
    VECTOR_EACH (line, record->body.profile.lines) {
        Culprit culprit = judge_line(arena, NULL, record, line, NULL);
        if (culprit.text)
            VECTOR_PUSH(arena, *culprits, culprit);
    }
}

static int compare_culprits(const void *left, const void *right)
{
    const Culprit *a = left;
    const Culprit *b = right;
    int order = a->score != b->score ? COMPARE(b->score, a->score) : strcmp(a->line->name, b->line->name);
    return order                            ? order
           : a->line->line != b->line->line ? COMPARE(a->line->line, b->line->line)
                                            : strcmp(a->text, b->text);
}

void sort_culprits(Culprits *culprits)
{
    VECTOR_SORT(*culprits, compare_culprits);
}
