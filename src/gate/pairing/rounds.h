/* Pairing goes in rounds, from the surest key to the loosest. Each round pairs only the candidates that the
   earlier ones left. */
#pragma once

#include "gate/pairing/pairing.h"

typedef struct {
    const Record *record;
    uint32_t index; /* of the record */
    uint32_t partner;
    uint32_t next;         /* the next candidate with the same key in this round */
    const char *file;      /* for a copy: the old side's name for its file, or NULL */
    const char *family;    /* see name_lambda_family(); NULL if the name has no lambda */
    uint64_t order;        /* its position in that family */
    uint32_t anchor;       /* the old index of the nearest paired sibling before it */
    const char *demangled; /* NULL until it is needed */
} Candidate;

typedef VECTOR(Candidate) Candidates;

enum {
    OLD,
    NEW
};

/* Returns NULL if the round does not apply to the candidate. */
typedef const char *KeyFunction(Arena *arena, Candidate *candidate);

typedef struct {
    KeyFunction *key_of;
    bool pairs_in_order; /* if false, a key pairs only when each side has it exactly once */
    bool ignores_suffix; /* the target is a part of every key, and this leaves out its suffix */
} Round;

/* The unpaired candidates with one key, as a list through `next` for each side. */
typedef struct {
    uint32_t first[2], count[2];
} Bucket;

typedef VECTOR(Bucket) Buckets;

Buckets fill_buckets(Arena *arena, const Candidates sides[2], Round round);
void pair_round(Arena *arena, const Candidates sides[2], Round round);
void pair_candidates(const Candidates sides[2], uint32_t old, uint32_t new);

/* Appends the hash of the function's PTX to a key or, if it has no PTX, the size of its code. */
const char *with_body(Arena *arena, const Record *record, const char *key);
const char *demangled_name(Arena *arena, Candidate *candidate);

/* Pairs the instances of a template that gained or lost arguments. */
void pair_templates(Arena *arena, const Candidates sides[2], Round round);

/* Pairs the namesakes of two identities that have been paired. Each group starts at its candidate's index. */
void pair_copies(Records old, Records new, const Candidate *old_first, const Candidate *new_first,
                 Pairing *pairing);

/* A Triton variant without the word that has this prefix, such as " tiles=". NULL stays NULL. */
const char *variant_without(Arena *arena, const char *variant, const char *word);
