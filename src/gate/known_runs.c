#include "gate/known_runs.h"

#include "base/interner.h"
#include "results/figures.h"
#include "results/identity.h"

struct KnownRuns {
    RunFilter filter;
    const Snapshot *old, *new;
    const Policy *policy;
    Interner keys;
    Records records; /* by key */
};

/* A baseline keeps no stories, so a run that has findings stands only for a kernel of the same name, where
   they are not new. `name` is NULL for a run that has none. */
static Digest key_of(uint64_t hash, const char *launch, const char *name)
{
    Digest key = {0};
    digest_add_number(&key, hash);
    digest_add_string(&key, launch);
    digest_add_string(&key, name);
    return key;
}

static const Record *find_by_key(const KnownRuns *known, Digest key)
{
    uint32_t id = interner_find(&known->keys, digest_text(&key));
    return id == NONE ? NULL : known->records.items[id];
}

static bool are_made_alike(const Snapshot *old, const Snapshot *new)
{
    return g_strcmp0(old->analyser, new->analyser) == 0 && g_strcmp0(old->flags, new->flags) == 0;
}

const Record *known_runs_find(const KnownRuns *known, const FunctionResult *kernel)
{
    if (!known->old || (!known->policy && !are_made_alike(known->old, known->new)))
        return NULL;
    g_auto(Arena) scratch = {0};
    const char *launch = describe_launch(&scratch, &kernel->launch);
    const Record *own =
        find_by_key(known, key_of(kernel->run_hash, launch, name_stable(&scratch, kernel->name)));
    return own ? own : find_by_key(known, key_of(kernel->run_hash, launch, NULL));
}

/* False if the baseline has no run that the kernel's could be compared with. */
static bool can_be_judged(const Snapshot *old, const Criteria *criteria, const char *symbol)
{
    g_auto(Arena) scratch = {0};
    Records namesakes = old ? snapshot_find_name(old, name_stable(&scratch, symbol)) : (Records){0};
    VECTOR_EACH (namesake, namesakes)
        if (is_verified(*namesake))
            return true;
    return !namesakes.count && (criteria->denied | (old ? old->rules : 0)) & VERIFY_RULES;
}

static bool is_run_wanted(const KnownRuns *known, const char *target, const FunctionResult *kernel)
{
    if (!known->policy)
        return true;
    Criteria criteria = policy_criteria(known->policy, kernel->name, target, NULL);
    return criteria_verify(&criteria) && can_be_judged(known->old, &criteria, kernel->name);
}

static bool needs_hash(const RunFilter *filter, const char *target, const FunctionResult *kernel)
{
    const KnownRuns *known = (const KnownRuns *)filter;
    return known->records.count || is_run_wanted(known, target, kernel);
}

static bool needs_run(const RunFilter *filter, const char *target, const FunctionResult *kernel)
{
    const KnownRuns *known = (const KnownRuns *)filter;
    return !known_runs_find(known, kernel) && is_run_wanted(known, target, kernel);
}

void run_only_changed(Snapshot *new, const Snapshot *old, const Policy *policy, PipelineOptions *options)
{
    Arena *arena = &new->arena;
    KnownRuns *known = ARENA_ARRAY(arena, KnownRuns, 1);
    *known = (KnownRuns){{needs_hash, needs_run}, old, new, .policy = policy};
    Records records = old ? old->records : (Records){0};
    VECTOR_EACH (each, records) {
        Record *record = *each;
        if (!is_verified(record))
            continue;
        bool has_findings = count_findings(record, VERIFY_RULES, SEVERITY_NOTE);
        Digest key = key_of(record->run.hash, record->run.launch, has_findings ? record->name : NULL);
        if (interner_add_copy(&known->keys, arena, digest_text(&key)) == known->records.count)
            VECTOR_PUSH(arena, known->records, record);
    }
    new->known_runs = known;
    options->run_filter = &known->filter;
}
