/* How the modifiers of a mnemonic fill the groups of a form. Private to this folder. */
#pragma once

#include "ptx/forms/match.h"
#include "ptx/forms/table.h"

/* Most modifiers may come in any order. Types, spaces and layouts keep theirs, each kind among itself. */
typedef enum {
    ORDER_FREE,
    ORDER_TYPE,
    ORDER_SPACE,
    ORDER_LAYOUT,
    ORDER_COUNT,
} Order;

typedef struct {
    Text text;
    uint32_t id; /* NONE if the table does not have it */
    Order order;
    bool may_be_ignored; /* ptxas lets it pass where it has no place */
} Word;

typedef VECTOR(Word) Words;

/* A mnemonic cut into the longest name that starts it, and modifiers. */
typedef struct {
    Text text;
    uint32_t name; /* NONE if no name starts it */
    Words words;
} Spelling;

typedef struct {
    const Choice *chosen[MOST_GROUPS]; /* by group */
    const Word *extra;                 /* the first word with no place, or NULL */
    const Group *missing;              /* the first required group with no word, or NULL */
    const Word *ignored;               /* one that has no place, and yet is no fault; or NULL */
    uint32_t faults;                   /* all such words and groups */
} Fit;

Spelling spelling_of(Arena *arena, Text text);
Fit fit_form(const Form *form, const Words *words);

/* The first of the words that is in the group, or NULL. */
const Word *words_find(const Words *words, const Group *group);

/* explain.c */
FormMatch explain_unknown_name(Arena *arena, const Spelling *spelling);
const char *explain_misfit(Arena *arena, const Spelling *spelling);
const char *explain_constraint(Arena *arena, const Spelling *spelling, const Constraint *constraint);
/* The words that meet its conditions, as the subject of a sentence. */
const char *describe_conditions(Arena *arena, const Spelling *spelling, const Constraint *constraint);
