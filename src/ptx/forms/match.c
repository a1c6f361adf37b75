#include "ptx/forms/match.h"

#include "ptx/forms/fit.h"

static bool group_holds(const Group *group, const Words *words)
{
    return (words_find(words, group) != NULL) != group->negated;
}

static bool constraint_applies(const Constraint *constraint, const Words *words)
{
    VECTOR_EACH (condition, constraint->conditions)
        if (!group_holds(condition, words))
            return false;
    return true;
}

static void add_form_prerequisites(Arena *arena, Candidate *candidate, const Spelling *spelling,
                                   const Form *form, const Fit *fit)
{
    VECTOR_EACH (requirement, form->requirements)
        VECTOR_PUSH(arena, candidate->prerequisites,
                    (Prerequisite){arena_format(arena, "'%.*s'", TEXT_ARGS(spelling->text)), *requirement});
    for (uint32_t group = 0; group < form->groups.count; group++) {
        const Choice *choice = fit->chosen[group];
        if (!choice || !choice->requirement)
            continue;
        const char *subject =
            arena_format(arena, "'.%s' in '%.*s'", interner_text(&form_table()->words, choice->word).data,
                         TEXT_ARGS(spelling->text));
        VECTOR_PUSH(arena, candidate->prerequisites, (Prerequisite){subject, choice->requirement});
    }
}

/* The mnemonic with only the types that the form has a place for. */
static Operation without_ignored_types(Operation operation, const Form *form, const Fit *fit)
{
    operation.type_count = 0;
    for (uint32_t group = 0; group < form->groups.count; group++) {
        const Choice *choice = fit->chosen[group];
        Type type = choice ? type_find(interner_text(&form_table()->words, choice->word)) : TYPE_NONE;
        if (type && operation.type_count < MOST_TYPES)
            operation.types[operation.type_count++] = type;
    }
    return operation;
}

static Candidate candidate_of(Arena *arena, const Form *form, const Fit *fit, const Operation *operation)
{
    Operation placed = without_ignored_types(*operation, form, fit);
    Candidate candidate = {.operands = patterns_read(arena, form->operands, &placed)};
    if (fit->ignored)
        candidate.remark = arena_format(arena, "'.%.*s' means nothing in '%s', though ptxas lets it pass",
                                        TEXT_ARGS(fit->ignored->text), operation->mnemonic.data);
    candidate.most_operands = candidate.operands.count;
    VECTOR_EACH (pattern, candidate.operands) {
        if (pattern->kind == PATTERN_REST)
            candidate.most_operands = NONE;
        else
            candidate.least_operands += !pattern->optional;
    }
    return candidate;
}

static void apply_constraint(Arena *arena, FormMatch *match, const Spelling *spelling,
                             const Constraint *constraint)
{
    if (constraint->requirement) {
        Prerequisite prerequisite = {describe_conditions(arena, spelling, constraint),
                                     constraint->requirement};
        VECTOR_EACH (candidate, match->candidates)
            VECTOR_PUSH(arena, candidate->prerequisites, prerequisite);
    } else if (!group_holds(&constraint->group, &spelling->words)) {
        *match = (FormMatch){.problem = explain_constraint(arena, spelling, constraint)};
    }
}

static FormMatch match_mnemonic(Arena *arena, const Operation *operation)
{
    Spelling spelling = spelling_of(arena, operation->mnemonic);
    if (spelling.name == NONE)
        return explain_unknown_name(arena, &spelling);
    const NamedForms *named = &form_table()->by_name.items[spelling.name];
    FormMatch match = {0};
    VECTOR_EACH (form, named->forms) {
        Fit fit = fit_form(*form, &spelling.words);
        if (fit.faults)
            continue;
        Candidate candidate = candidate_of(arena, *form, &fit, operation);
        add_form_prerequisites(arena, &candidate, &spelling, *form, &fit);
        VECTOR_PUSH(arena, match.candidates, candidate);
        VECTOR_EACH (pattern, candidate.operands)
            match.limits_integers |=
                pattern->range_count || (pattern->alternative && pattern->alternative->range_count);
    }
    if (!match.candidates.count)
        match.problem = explain_misfit(arena, &spelling);
    VECTOR_EACH (constraint, named->constraints)
        if (!match.problem && constraint_applies(*constraint, &spelling.words))
            apply_constraint(arena, &match, &spelling, *constraint);
    return match;
}

const FormMatch *operation_forms(const Operation *operation)
{
    Mnemonic *mnemonic = (Mnemonic *)operation;
    if (G_UNLIKELY(!mnemonic->forms)) {
        FormMatch match = match_mnemonic(mnemonic->arena, operation);
        mnemonic->forms = arena_copy(mnemonic->arena, &match, sizeof match);
    }
    return mnemonic->forms;
}
