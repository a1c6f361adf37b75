/* Folds repeated findings into one. With line information, the findings of one rule on one source line are
   repeats. Without it, repeats can only be guessed at: they are four or more findings in one loop that have
   the same mnemonic and evidence. */
#include "analyses/lint/pass.h"
#include "analyses/locations.h"

enum {
    MOST_KEPT_APART = 3
};

typedef struct FindingGroup {
    Finding first[MOST_KEPT_APART]; /* for a source line, only the most important one is kept */
    double executions;
    uint32_t count;
} FindingGroup;

static FindingGroup *group_of(Lint *lint, Subject subject, const SourceLocation *source)
{
    const Instruction *instruction = subject.instruction;
    LoopId loop = lint->function->loops.innermost[instruction->block];
    uint64_t key = source ? mix_source_line(subject.rule, source)
                          : mix(mix(mix(subject.rule, instruction->operation->id), loop), subject.evidence);
    uint32_t *at = id_map_at(&lint->group_ids, lint->arena, key);
    if (*at == NONE) {
        *at = lint->groups.count;
        VECTOR_PUSH(lint->arena, lint->groups, (FindingGroup){0});
    }
    return &lint->groups.items[*at];
}

static int compare_importance(const Finding *a, const Finding *b)
{
    if ((a->severity == SEVERITY_ERROR) != (b->severity == SEVERITY_ERROR) || a->loop_depth == b->loop_depth)
        return COMPARE(a->severity, b->severity);
    return COMPARE(a->loop_depth, b->loop_depth);
}

/* Counts the finding. Returns where to keep it, or NULL if it is not kept. */
static Finding *slot_in(FindingGroup *group, const Finding *finding)
{
    uint32_t earlier = group->count++;
    group->executions += finding->executions;
    if (finding->source)
        return !earlier || compare_importance(finding, group->first) > 0 ? group->first : NULL;
    return earlier < MOST_KEPT_APART ? &group->first[earlier] : NULL;
}

/* -G names no state space, keeps every array and structure in local memory, and inlines nothing. */
static bool is_caused_by_debugging(Rule rule)
{
    return rule == RULE_GENERIC_ACCESS || rule == RULE_LOCAL_DYNAMIC_INDEX || rule == RULE_PARAM_COPY ||
           rule == RULE_WGMMA_SERIALIZED;
}

Finding *lint_add_finding(Lint *lint, Subject subject)
{
    if (is_unoptimised(lint) && is_caused_by_debugging(subject.rule))
        return NULL;
    const Function *function = lint->function;
    const RuleInfo *rule = &rule_table[subject.rule];
    const double *visits = lint->analysis->result->visits.of;
    Finding finding = {.rule = rule->name,
                       .severity = subject.is_mild ? SEVERITY_NOTE : rule->severity,
                       .line = subject.instruction->place.line,
                       .source =
                           source_of(lint->analysis, subject.instruction - function->instructions.items),
                       .loop_depth = loop_depth(function, subject.instruction->block),
                       .copies = 1,
                       .executions = visits ? visits[subject.instruction->block] : 0,
                       .cost = subject.cost,
                       .is_counted = visits != NULL};
    Finding *slot = slot_in(group_of(lint, subject, finding.source), &finding);
    if (slot)
        *slot = finding;
    return slot;
}

const char *lint_place(Lint *lint, const Instruction *instruction)
{
    return format_place(lint->arena,
                        source_of(lint->analysis, instruction - lint->function->instructions.items),
                        instruction->place.line);
}

static void keep(Analysis *analysis, Finding finding, uint32_t copies)
{
    finding.copies = copies;
    finding.message = copies == 1 ? arena_string(analysis->kept, finding.message)
                                  : arena_format(analysis->kept, "%s (%u %s)", finding.message, copies,
                                                 finding.source ? "times on this source line" : "like this");
    VECTOR_PUSH(analysis->kept, analysis->result->findings, finding);
}

void lint_keep_findings(Lint *lint)
{
    VECTOR_EACH (group, lint->groups) {
        if (group->first->source || group->count > MOST_KEPT_APART) {
            group->first->executions = group->executions;
            keep(lint->analysis, group->first[0], group->count);
        } else {
            for (uint32_t at = 0; at < group->count; at++)
                keep(lint->analysis, group->first[at], 1);
        }
    }
    sort_findings(&lint->analysis->result->findings);
}

/* A finding with no count of its own, such as a spill, is about the whole kernel. */
static double heat_of(const Finding *finding)
{
    return finding->is_counted ? finding->executions : INFINITY;
}

/* The counts only order the findings. They never choose the one that stands for its copies, so a launch's
   grid changes no severity. */
static int compare_findings(const void *left, const void *right)
{
    const Finding *a = left;
    const Finding *b = right;
    if ((a->severity == SEVERITY_ERROR) == (b->severity == SEVERITY_ERROR) && heat_of(a) != heat_of(b))
        return COMPARE(heat_of(b), heat_of(a));
    int importance = compare_importance(b, a);
    if (importance)
        return importance;
    if (a->line != b->line)
        return COMPARE(a->line, b->line);
    if (a->address != b->address)
        return COMPARE(a->address, b->address);
    return a->column != b->column ? COMPARE(a->column, b->column) : strcmp(a->message, b->message);
}

void sort_findings(Findings *findings)
{
    VECTOR_SORT(*findings, compare_findings);
}
