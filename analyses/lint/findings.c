/* Folds the copies of a finding into one. With line information, copies are those of one source line. Without
   it they can only be guessed at: four or more in one loop that have the same mnemonic and evidence. */
#include "analyses/lint/lint.h"
#include "analyses/locations.h"

enum {
    MOST_KEPT_APART = 3
};

typedef struct Copies {
    Finding first[MOST_KEPT_APART]; /* for a source line, only the weightiest */
    uint32_t count;
} Copies;

static uint64_t mixed(uint64_t hash, uint64_t more)
{
    hash = (hash ^ more) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ hash >> 32;
}

/* The files of one function's locations are interned. */
static uint64_t hash_place(const SourceLocation *source)
{
    enum {
        DEEPEST_INLINING = 64
    };
    uint64_t hash = 0;
    for (int depth = 0; source && depth < DEEPEST_INLINING; source = source->inlined_at, depth++)
        hash = mixed(mixed(hash, (uintptr_t)source->file), source->line);
    return hash;
}

static Copies *copies_of(Lint *lint, Subject subject, const SourceLocation *source)
{
    const Instruction *instruction = subject.instruction;
    uint64_t key[] = {subject.rule, source ? NONE : instruction->operation->id,
                      source ? 0 : lint->function->loops.innermost[instruction->block],
                      source ? hash_place(source) : subject.evidence};
    uint32_t at = interner_add_copy(&lint->keys, lint->arena, BYTES_OF(key));
    if (at == lint->groups.count)
        VECTOR_PUSH(lint->arena, lint->groups, (Copies){0});
    return &lint->groups.items[at];
}

static int compare_weights(const Finding *a, const Finding *b)
{
    if ((a->severity == SEVERITY_ERROR) != (b->severity == SEVERITY_ERROR) || a->loop_depth == b->loop_depth)
        return COMPARE(a->severity, b->severity);
    return COMPARE(a->loop_depth, b->loop_depth);
}

/* Where to keep the finding; NULL if it is only counted. */
static Finding *place_among(Copies *copies, const Finding *finding)
{
    uint32_t earlier = copies->count++;
    if (finding->source)
        return !earlier || compare_weights(finding, copies->first) > 0 ? copies->first : NULL;
    return earlier < MOST_KEPT_APART ? &copies->first[earlier] : NULL;
}

/* -G names no state space, keeps every array and structure in local memory, and inlines nothing. */
static bool is_caused_by_debugging(Rule rule)
{
    return rule == RULE_GENERIC_ACCESS || rule == RULE_LOCAL_DYNAMIC_INDEX || rule == RULE_PARAM_COPY ||
           rule == RULE_WGMMA_SERIALIZED;
}

void lint_report(Lint *lint, Subject subject, const char *format, ...)
{
    if (is_unoptimised(lint) && is_caused_by_debugging(subject.rule))
        return;
    const Function *function = lint->function;
    const RuleInfo *rule = &rule_table[subject.rule];
    Finding finding = {.rule = rule->name,
                       .severity = subject.is_mild ? SEVERITY_NOTE : rule->severity,
                       .line = subject.instruction->place.line,
                       .source =
                           source_of(lint->analysis, subject.instruction - function->instructions.items),
                       .loop_depth = loop_depth(function, subject.instruction->block),
                       .copies = 1};
    Finding *place = place_among(copies_of(lint, subject, finding.source), &finding);
    if (!place)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    finding.message = arena_string(lint->arena, message);
    *place = finding;
}

static void keep(Analysis *analysis, Finding finding, uint32_t copies)
{
    finding.copies = copies;
    finding.message = copies == 1 ? arena_string(analysis->kept, finding.message)
                                  : arena_format(analysis->kept, "%s (%u %s)", finding.message, copies,
                                                 finding.source ? "times on this source line" : "like this");
    VECTOR_PUSH(analysis->kept, analysis->result->findings, finding);
}

void lint_finish(Lint *lint)
{
    VECTOR_EACH (copies, lint->groups) {
        if (copies->first->source || copies->count > MOST_KEPT_APART)
            keep(lint->analysis, copies->first[0], copies->count);
        else
            for (uint32_t at = 0; at < copies->count; at++)
                keep(lint->analysis, copies->first[at], 1);
    }
    sort_findings(&lint->analysis->result->findings);
}

static int compare_findings(const void *left, const void *right)
{
    const Finding *a = left;
    const Finding *b = right;
    int weight = compare_weights(b, a);
    if (weight)
        return weight;
    if (a->line != b->line)
        return COMPARE(a->line, b->line);
    return a->column != b->column ? COMPARE(a->column, b->column) : strcmp(a->message, b->message);
}

void sort_findings(Findings *findings)
{
    VECTOR_SORT(*findings, compare_findings);
}
