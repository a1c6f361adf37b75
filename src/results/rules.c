#include "results/rules.h"

const RuleInfo rule_table[RULE_COUNT] = {
#define RULE(id, name, severity, summary, advice) {name, SEVERITY_##severity, summary, advice},
#include "results/rules.def"
#undef RULE
};

Rule rule_find(const char *name)
{
    Rule rule = 0;
    while (rule < RULE_COUNT && strcmp(rule_table[rule].name, name) != 0)
        rule++;
    return rule;
}

Finding *finding_add(Findings *findings, Arena *arena, Rule rule, uint32_t line, const SourceLocation *source,
                     const char *message)
{
    const RuleInfo *info = &rule_table[rule];
    VECTOR_PUSH(arena, *findings,
                (Finding){info->name, info->severity, line, 0, source, message, .copies = 1});
    return &VECTOR_LAST(*findings);
}
