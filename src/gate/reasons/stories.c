/* The reasons for a regression that are findings of verify or lint. */
#include "gate/reasons/reasons.h"
#include "results/figures.h"

enum {
    MOST_TOLD = 3 /* of each rule */
};

static void add_place(ReasonFinder *finder, Reason reason, const FindingPlace *place)
{
    g_autofree char *name = place->path ? g_path_get_basename(place->path) : NULL;
    reason.at = place;
    reason.place = name ? arena_format(finder->arena, "%s:%u", name, place->line)
                        : arena_format(finder->arena, "PTX line %u", place->ptx_line);
    if (name && finder->sources)
        quote_source(finder, &reason, place->path, place->line);
    /* The story names its other line, so that is repeated only for its text. */
    if (!g_str_equal(reason.kind, "other_line") || reason.excerpt)
        VECTOR_PUSH(finder->arena, finder->verdict->reasons, reason);
}

void quote_finding(ReasonFinder *finder, const FindingExample *example)
{
    const char *text = arena_format(finder->arena, "%s [%s]", example->text, rule_table[example->rule].name);
    if (example->place_count)
        add_place(finder, (Reason){"finding", .text = arena_format(finder->arena, "has a finding: %s", text)},
                  example->places);
    else
        add_reason(finder, "finding", "%s", text);
}

static void tell_story(ReasonFinder *finder, const FindingExample *example)
{
    const FindingPlace *own = &example->places[0], *other = &example->places[1];
    const char *text =
        arena_format(finder->arena, "has a %s finding: %s [%s]", certainty_name(example->certainty),
                     example->text, rule_table[example->rule].name);
    add_place(finder, (Reason){"finding", .text = text, .finding = example}, own);
    if (example->place_count > 1 && (own->line != other->line || g_strcmp0(own->path, other->path) != 0))
        add_place(finder, (Reason){"other_line", .text = "is its other line"}, other);
}

void tell_stories(ReasonFinder *finder, const Change *change)
{
    Rule rule = rule_find(change->what);
    unsigned count = 0;
    VECTOR_EACH (example, finder->verdict->new->examples)
        if (example->rule == rule && count++ < MOST_TOLD)
            tell_story(finder, example);
    if (count < change->new)
        add_reason(finder, "more_findings", "'ptxstat verify' shows %s of %s.",
                   count ? "the other findings" : "the findings", change->what);
    if (change->old > 0 && change->new > change->old)
        add_reason(finder, "older_findings",
                   "The baseline has %s of that rule already, and does not say which.",
                   format_count(finder->arena, (size_t)change->old, "finding"));
}

void explain_launch(ReasonFinder *finder)
{
    const Verdict *verdict = finder->verdict;
    if (!has_breach(verdict, BREACH_VERIFY) || !verdict->old)
        return;
    const char *old = verdict->old->run.launch, *new = verdict->new->run.launch;
    if (g_strcmp0(old, new) != 0)
        add_reason(finder, "launch", "Its launch changed, so the fault may be older than this code: %s → %s.",
                   old ? old : "none", new ? new : "none");
}
