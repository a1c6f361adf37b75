/* The rules of lint and verify, which rules.def lists. */
#pragma once

#include "results/sites.h"

typedef enum {
#define RULE(id, name, severity, summary, advice) RULE_##id,
#include "results/rules.def"
#undef RULE
    RULE_COUNT,
    LINT_RULE_COUNT = RULE_SHARED_RACE,
} Rule;

/* A bit for each rule. */
typedef uint32_t RuleSet;

#define ALL_RULES (((RuleSet)1 << RULE_COUNT) - 1)
#define LINT_RULES (((RuleSet)1 << LINT_RULE_COUNT) - 1)
#define VERIFY_RULES (ALL_RULES & ~LINT_RULES)

static inline RuleSet rule_bit(Rule rule)
{
    return (RuleSet)1 << rule;
}

typedef struct {
    const char *name;
    Severity severity;
    const char *summary;
    const char *advice;
} RuleInfo;

extern const RuleInfo rule_table[RULE_COUNT];

#define RULE_EACH(rule, rules)                                                      \
    for (const RuleInfo *rule = rule_table; rule < rule_table + RULE_COUNT; rule++) \
        if ((rules)&rule_bit((Rule)(rule - rule_table)))

/* RULE_COUNT if there is none of that name. */
Rule rule_find(const char *name);

/* Adds a finding of the rule's usual severity. The message must last as long as the arena. */
Finding *finding_add(Findings *findings, Arena *arena, Rule rule, uint32_t line, const SourceLocation *source,
                     const char *message);
