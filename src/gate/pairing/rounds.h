/* Pairing goes in rounds, from the surest key to the loosest. Each takes what the earlier ones left. */
#pragma once

#include "gate/pairing/pairing.h"

typedef struct {
    const Record *record;
    uint32_t index; /* of the record */
    uint32_t partner;
    uint32_t next;         /* with the same key in this round */
    const char *file;      /* of a copy: what the old side calls its file, or NULL */
    const char *family;    /* of a lambda's kernel; else NULL */
    uint64_t order;        /* among its siblings */
    uint32_t anchor;       /* the old index of the nearest paired sibling before it */
    const char *demangled; /* NULL until it is needed */
} Candidate;

typedef VECTOR(Candidate) Side;

enum {
    OLD,
    NEW
};

/* NULL if the round is not for this function. */
typedef const char *KeyOf(Arena *arena, Candidate *candidate);

typedef struct {
    KeyOf *key_of;
    bool any_will_do;    /* those with one key pair off in order; else only one on each side may have it */
    bool ignores_suffix; /* of the target, which is part of every key */
} Round;

/* The unpaired candidates of one key: lists through `next`, by side. */
typedef struct {
    uint32_t first[2], count[2];
} Bucket;

typedef VECTOR(Bucket) Buckets;

Buckets fill_buckets(Arena *arena, const Side sides[2], Round round);
void pair_round(Arena *arena, const Side sides[2], Round round);
void join(const Side sides[2], uint32_t old, uint32_t new);

/* Adds the function's PTX hash to a key or, without PTX, the size of its code. */
const char *with_body(Arena *arena, const Record *record, const char *key);
const char *demangled_name(Arena *arena, Candidate *candidate);

/* Pairs the instances of a template that gained or lost arguments. */
void pair_templates(Arena *arena, const Side sides[2], Round round);

/* Pairs the records of two identities, which start at these candidates' indices. */
void pair_copies(Records old, Records new, const Candidate *old_first, const Candidate *new_first,
                 Pairing *pairing);
