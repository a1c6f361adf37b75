/* Findings as text, JSON or SARIF, written as they arrive. */
#pragma once

#include "render/json.h"
#include "render/terminal.h"
#include "results/source_file.h"
#include "results/unchecked.h"

typedef struct LintFormat LintFormat;

/* The functions in which, for one cause, rules could not be checked. */
typedef struct {
    RuleSet rules;
    size_t functions;
    const char *first; /* its name, source and target */
} LintGap;

/* The files behind a module, at which SARIF must point. */
typedef struct {
    const char *holder; /* the file that holds it, from the working directory if it lies under that */
    bool holder_is_ptx;
    SourceFinder sources;
} LintFiles;

typedef struct {
    Arena arena;
    const LintFormat *format;
    const Terminal *terminal;
    size_t by_severity[SEVERITY_ERROR + 1]; /* the findings written so far */
    size_t functions;                       /* those looked at, with or without findings */
    bool incomplete;                        /* some input was not read whole; set before lint_end() */
    uint32_t by_rule[RULE_COUNT];           /* those of the present function, this one included */
    RuleSet denied;
    LintGap gaps[UNCHECKED_CAUSE_COUNT]; /* in the denied rules, and in any that ran out of budget */
    LintFiles files;                     /* for SARIF, set before each lint_add() */
} LintWriter;

/* One finding, with what it belongs to. */
typedef struct {
    const ModuleResult *module;
    const FunctionResult *function;
    const Finding *finding;
} LintItem;

struct LintFormat {
    void (*begin)(const LintWriter *writer);
    void (*add)(const LintWriter *writer, const LintItem *item);
    void (*end)(const LintWriter *writer);
    /* Every rule, with its severity and what it finds. */
    void (*list_rules)(const Terminal *terminal);
};

extern const LintFormat lint_text, lint_json, lint_sarif;

LintWriter lint_begin(const LintFormat *format, const Terminal *terminal);
void lint_add(LintWriter *writer, const ModuleResult *module);
void lint_end(const LintWriter *writer);

size_t lint_count(const LintWriter *writer);

static inline bool lint_gap_is_denied(const LintWriter *writer, UncheckedCause cause)
{
    return writer->gaps[cause].rules & writer->denied;
}

/* Which rules went unchecked, where, why, and the way on. */
const char *lint_describe_gap(Arena *arena, const LintWriter *writer, UncheckedCause cause);

json_t *json_of_finding(const LintItem *item);
