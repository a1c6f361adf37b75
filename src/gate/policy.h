/* What is gated, and how tightly: the options and the config file. */
#pragma once

#include "gate/snapshot.h"
#include "pipeline/pipeline.h"

typedef enum {
    BOUND_UNSET,
    BOUND_OFF,
    BOUND_ABSOLUTE,
    BOUND_RELATIVE, /* a share of the old value */
    BOUND_STEP,     /* of registers: as many more as cost no occupancy */
} BoundKind;

typedef struct {
    BoundKind kind;
    double amount;
} Bound;

/* Zeroed, it sets nothing. */
typedef struct {
    Bound tolerances[METRIC_COUNT], limits[METRIC_COUNT];
    BlockShape block;
    Bound dynamic_shared;
    const char *required_tensor; /* FAMILY, SHAPE or FAMILY.SHAPE; "" lifts an earlier one */
    bool sets_denied, sets_allowed;
    RuleSet denied;  /* a further finding fails, even a note */
    RuleSet allowed; /* not even a further warning fails, unless the rule is denied */
    bool sets_ignored, is_ignored;
} Criteria;

typedef struct {
    const char *title;   /* as in the file, without the brackets */
    const char *pattern; /* a glob */
    const char *target;  /* NULL for any */
    bool is_excused;     /* it matches a function that this run leaves out, so it need match no other */
    Criteria criteria;
} Section;

typedef struct {
    Criteria general;         /* the config's [all], and then the command line */
    VECTOR(Section) sections; /* later ones win */
} Policy;

/* Each of these returns NULL, or what is wrong. The value is N or N%, or "off". */
const char *bound_parse_tolerance(Metric metric, const char *value, Bound *bound);
const char *bound_parse_limit(Metric metric, const char *value, Bound *bound);

/* Adds a rule or "all" to the set. Returns NULL, or what is wrong. */
const char *rules_add_named(Arena *arena, const char *name, RuleSet *rules);

/* Adds a config file to an empty policy. Returns NULL, or what is wrong. */
const char *policy_read_config(Policy *policy, Arena *arena, Text text);

void criteria_override(Criteria *criteria, const Criteria *later);

/* The criteria for one function, by its name in the input. Sets the flag in `used`, unless that is NULL, of
   each section that matches. Safe on any thread. */
Criteria policy_criteria(const Policy *policy, const char *symbol, const char *target, bool *used);

/* Excuses the sections that match one of these. */
void policy_excuse_sections(Policy *policy, Records left_out);

/* For the pipeline: the launches that the policy gives. It must outlast the run. */
KernelLaunches policy_launches(const Policy *policy);

/* True if it holds for the general criteria, or for those of a section. */
bool policy_any_criteria(const Policy *policy, bool (*holds)(const Criteria *));

static inline bool bound_is_set(Bound bound)
{
    return bound.kind >= BOUND_ABSOLUTE;
}

static inline bool criteria_require_tensor(const Criteria *criteria)
{
    return criteria->required_tensor && *criteria->required_tensor;
}

static inline bool criteria_allow(const Criteria *criteria, Rule rule)
{
    return criteria->allowed & ~criteria->denied & rule_bit(rule);
}

/* It points to both, which must not change while the pipeline runs. */
const Skim *shortcut_new(Arena *arena, const Snapshot *baseline, const Policy *policy, BlockShape block);
