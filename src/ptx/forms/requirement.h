/* What a form or a modifier asks of a module's .version and .target. */
#pragma once

#include "base/arena.h"

/* Versions are 100 * major + minor. */
enum {
    NEWEST_KNOWN_VERSION = 902 /* the table is complete up to here, as checked against ptxas */
};

typedef struct {
    uint16_t number;
    char suffix; /* 'a', 'f' or 0 */
} SmTarget;

/* A module's header. Zeros stand for what it does not say, and meet every requirement. */
typedef struct {
    uint32_t version;
    SmTarget target;
} Dialect;

enum {
    MOST_TARGETS = 5
};

typedef struct {
    uint32_t version;
    SmTarget targets[MOST_TARGETS]; /* any one will do; a zero ends them early */
    bool is_removal;                /* the form is gone where both the version and the target are reached */
} Requirement;

/* sm_90a, or 90a; zeros if it is neither. */
SmTarget sm_target_parse(Text text);

/* 8.6/100f+110f or <6.4/70, as in the table. */
Requirement requirement_parse(Text text);

bool requirement_is_met(const Requirement *requirement, Dialect dialect);

/* Why it is not met, to follow its subject: "needs sm_90 or later, but the target is sm_80". */
const char *requirement_explain(Arena *arena, const Requirement *requirement, Dialect dialect);
