#include "gate/verdict/verdict.h"

#include "base/interner.h"
#include "gate/verdict/verdict.h"
#include "results/identity.h"

typedef struct {
    Skim skim;
    const Snapshot *baseline;
    const Policy *policy;
    BlockShape block;
    Interner unmeasured_targets;
} Shortcut;

/* Where copies are at different stages of the build, their PTX says which belong together. */
static const Record *find_unchanged(Records group, const FunctionResult *function)
{
    const Record *same = NULL;
    VECTOR_EACH (old, group) {
        if ((*old)->linkage != function->linkage)
            return NULL;
        if ((*old)->code && (*old)->code == function->code_hash &&
            have_same_counts((*old)->metrics, function->metrics))
            same = *old;
    }
    return same;
}

/* A lambda's partner is not known until its body is. */
static bool is_settled(const Skim *skim, const char *target, const FunctionResult *function)
{
    const Shortcut *shortcut = (const Shortcut *)skim;
    g_auto(Arena) scratch = {0};
    const char *name = name_stable(&scratch, function->name);
    Records group = snapshot_find(shortcut->baseline, name, target, NULL);
    const Record *old = find_unchanged(group, function);
    if (!old || name_lambda_family(&scratch, name, NULL))
        return false;
    Criteria criteria = policy_criteria(shortcut->policy, function->name, target, NULL);
    BlockShape required = function->bounds.required;
    BlockShape block = required.x ? required : criteria.block.x ? criteria.block : shortcut->block;
    return passes_on_code_alone(&criteria, old) && !shapes_differ(old->block, block);
}

static bool expects_unmeasured(const Skim *skim, const char *target)
{
    return interner_find(&((const Shortcut *)skim)->unmeasured_targets, text_of(target)) != NONE;
}

const Skim *shortcut_new(Arena *arena, const Snapshot *baseline, const Policy *policy, BlockShape block)
{
    Shortcut *shortcut = ARENA_ARRAY(arena, Shortcut, 1);
    *shortcut = (Shortcut){{is_settled, expects_unmeasured}, baseline, policy, .block = block};
    VECTOR_EACH (record, baseline->records)
        if ((*record)->target && !(*record)->code)
            interner_add(&shortcut->unmeasured_targets, arena, text_of((*record)->target));
    return &shortcut->skim;
}
