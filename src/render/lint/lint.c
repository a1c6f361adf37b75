#include "render/lint/lint.h"

#include "gate/acceptance.h"
#include "render/lint/ranking.h"
#include "results/figures.h"

static void begin_once(LintWriter *writer)
{
    if (writer->has_begun)
        return;
    writer->has_begun = true;
    writer->sources = source_reader_new(writer->source_options);
    writer->json.stream = writer->terminal->stream;
    if (writer->format->begin)
        writer->format->begin(writer);
}

static void note_gaps(LintWriter *writer, const ModuleResult *module, const FunctionResult *function)
{
    enum {
        LONGEST_NAME = 80
    };
    Arena *arena = &writer->arena;
    for (UncheckedCause cause = 0; cause < UNCHECKED_CAUSE_COUNT; cause++) {
        RuleSet wanted = cause == UNCHECKED_OVER_BUDGET ? ALL_RULES : writer->levels.denied;
        RuleSet rules = wanted ? wanted & rules_unchecked_by(cause, module, function) : 0;
        LintGap *gap = &writer->gaps[cause];
        gap->rules |= rules;
        if (rules && !gap->functions++)
            gap->first = arena_format(arena, "%s in %s, for %s",
                                      fit_text(arena, function->demangled, LONGEST_NAME, ELIDE_MIDDLE),
                                      module->source, module->target ? module->target : "no target");
    }
}

static void add_verdict(LintWriter *writer, const ModuleResult *module, const FunctionResult *kernel)
{
    Arena *arena = &writer->arena;
    Verification verification = verification_of(kernel), kept = verification;
    kept.reason = arena_string(arena, kept.reason);
    kept.assumptions = (StringVector){0};
    VECTOR_EACH (assumption, verification.assumptions)
        VECTOR_PUSH(arena, kept.assumptions, arena_string(arena, *assumption));
    VECTOR_PUSH(arena, writer->verdicts,
                (VerifiedKernel){arena_string(arena, module->source), arena_string(arena, module->target),
                                 arena_string(arena, kernel->name), arena_string(arena, kernel->demangled),
                                 kept});
    writer->by_verdict[verification.verdict]++;
    if (writer->format->add_verdict)
        writer->format->add_verdict(writer, &(LintItem){module, .function = kernel});
}

void lint_add(LintWriter *writer, ModuleResult *module)
{
    begin_once(writer);
    accept_findings(writer->policy, module);
    apply_rule_levels(writer->levels, module);
    g_clear_pointer(&writer->holder, g_free);
    VECTOR_EACH (function, module->functions) {
        memset(writer->by_rule, 0, sizeof writer->by_rule);
        writer->functions += !function->damaged;
        if (!writer->verifies)
            note_gaps(writer, module, function);
        else if (function->is_entry)
            add_verdict(writer, module, function);
        VECTOR_EACH (finding, function->findings) {
            writer->by_rule[rule_find(finding->rule)]++;
            writer->format->add(writer, &(LintItem){module, function, finding});
            writer->by_severity[finding->severity] += !finding->is_accepted;
            writer->accepted += finding->is_accepted;
        }
    }
}

const char *lint_describe_gap(Arena *arena, const LintWriter *writer, UncheckedCause cause)
{
    const LintGap *gap = &writer->gaps[cause];
    return arena_format(arena, "%s could not be checked in %s (%s%s), because %s; %s",
                        rule_set_names(arena, gap->rules), format_count(arena, gap->functions, "function"),
                        gap->functions > 1 ? "the first is " : "", gap->first, unchecked_table[cause].reason,
                        unchecked_table[cause].remedy);
}

void lint_end(LintWriter *writer)
{
    begin_once(writer);
    writer->format->end(writer);
}

void lint_clear(LintWriter *writer)
{
    g_clear_pointer(&writer->sources, source_reader_free);
    g_clear_pointer(&writer->ranking, ranking_free);
    g_free(writer->holder);
    arena_free(&writer->arena);
}

size_t lint_count(const LintWriter *writer)
{
    const size_t *counts = writer->by_severity;
    return counts[SEVERITY_NOTE] + counts[SEVERITY_WARNING] + counts[SEVERITY_ERROR];
}

const char *describe_accepted(LintWriter *writer)
{
    Arena *arena = &writer->arena;
    return writer->accepted ? arena_format(arena, "; the config accepts %s",
                                           format_count(arena, writer->accepted, "finding"))
                            : "";
}

bool lint_has_gap(const LintWriter *writer)
{
    for (UncheckedCause cause = 0; cause < UNCHECKED_CAUSE_COUNT; cause++)
        if (writer->gaps[cause].functions)
            return true;
    return false;
}
