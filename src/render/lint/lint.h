/* Findings as text, JSON or SARIF, written as they arrive. Only lint's text holds them back, to rank them. */
#pragma once

#include "gate/policy.h"
#include "input/sources.h"
#include "render/document.h"
#include "render/json.h"
#include "results/unchecked.h"

typedef struct LintFormat LintFormat;
typedef struct Ranking Ranking;

/* The functions in which one cause kept rules from being checked. */
typedef struct {
    RuleSet rules;
    size_t functions;
    const char *first; /* the name, source and target of the first */
} LintGap;

/* A kernel's verdict, kept until the findings have been written. */
typedef struct {
    const char *source, *target, *name, *demangled;
    Verification verification;
} VerifiedKernel;

/* The caller sets the first seven members, and zeroes the rest. */
typedef struct {
    const LintFormat *format;
    const Terminal *terminal;
    Policy *policy; /* for the findings that it accepts */
    RuleLevels levels;
    SourceOptions source_options;
    bool verifies; /* the findings are verify's, and each kernel has a verdict */
    bool detail;   /* the text leaves no finding out */

    Arena arena;
    JsonWriter json;
    Diagnostics messages;                   /* for the caller to print */
    bool has_begun;                         /* nothing is written before the first lint_add() or lint_end() */
    size_t by_severity[SEVERITY_ERROR + 1]; /* the findings so far, without the accepted ones */
    size_t accepted;
    size_t functions;             /* the functions that were checked */
    bool incomplete;              /* some input was not read whole; set before lint_end() */
    uint32_t by_rule[RULE_COUNT]; /* the current function's findings so far, with the one being written */
    LintGap gaps[UNCHECKED_CAUSE_COUNT]; /* of the denied rules, and of any that ran out of steps */
    VECTOR(VerifiedKernel) verdicts;
    size_t by_verdict[VERDICT_COUNT];

    SourceReader *sources;
    Ranking *ranking;              /* of lint's text */
    size_t cold_notes[RULE_COUNT]; /* which that leaves out */

    /* SARIF must name a file for each finding. */
    char *holder; /* the file that holds the current module; NULL until its first finding */
    bool holder_is_ptx, has_warned_of_holder;
} LintWriter;

/* One finding, with what it belongs to. */
typedef struct {
    const ModuleResult *module;
    const FunctionResult *function;
    const Finding *finding;
} LintItem;

struct LintFormat {
    void (*begin)(LintWriter *writer); /* may be NULL */
    void (*add)(LintWriter *writer, const LintItem *item);
    void (*end)(LintWriter *writer);
    /* Lists every rule, with its severity and what it finds. */
    void (*list_rules)(const Terminal *terminal, RuleSet rules);
    /* Called before a verified kernel's findings; may be NULL. */
    void (*add_verdict)(LintWriter *writer, const LintItem *kernel);
};

extern const LintFormat lint_text, lint_json, lint_sarif, verify_text;

/* Applies the config's acceptances and the levels to the module, and writes its findings. */
void lint_add(LintWriter *writer, ModuleResult *module);
void lint_end(LintWriter *writer);
void lint_clear(LintWriter *writer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LintWriter, lint_clear)

size_t lint_count(const LintWriter *writer);
bool lint_has_gap(const LintWriter *writer);

static inline bool lint_gap_is_denied(const LintWriter *writer, UncheckedCause cause)
{
    return writer->gaps[cause].rules & writer->levels.denied;
}

/* Says which rules went unchecked, where and why, and what the user can do. */
const char *lint_describe_gap(Arena *arena, const LintWriter *writer, UncheckedCause cause);

/* For the text formats. */
/* "; the config accepts 2 findings", or "". */
const char *describe_accepted(LintWriter *writer);
void print_rules(const Terminal *terminal, RuleSet rules);
/* Prints "PLACE: SEVERITY: MESSAGE [RULE]". */
void print_headline(const Terminal *terminal, Arena *arena, const SourceFinder *sources, const LintItem *item,
                    const char *message);
/* Prints a finding of verify with its lines of source, which `sources` may not have. */
void print_story(const Terminal *terminal, const SourceFinder *sources, const LintItem *item);
/* Prints why a kernel's run is incomplete, and what it assumed. */
void print_reservations(const Terminal *terminal, const Verification *verification);

/* These two add their members to the open object. */
void add_json_verification(JsonWriter *json, const Verification *verification);
void add_json_finding(JsonWriter *json, const LintItem *item);
