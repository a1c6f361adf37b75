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

/* A round is a set of these. It pairs the candidates that agree in every part of its key, and skips those
   that lack a part. The kind of function and the target are parts of every key. */
typedef enum {
    KEY_NAME = 1 << 0,
    KEY_INSTANCE = 1 << 1, /* the demangled name without its signature */
    KEY_TEMPLATE = 1 << 2, /* the same without its template arguments */
    KEY_LAMBDA_FAMILY = 1 << 3,
    KEY_ANCHOR = 1 << 4,
    KEY_VARIANT = 1 << 5,       /* or that there is none */
    KEY_CONFIGURATION = 1 << 6, /* Triton's variant without its shared size and its tiles */
    KEY_SHARED_SIZE = 1 << 7,   /* that it gives, or that it gives none */
    KEY_TILES = 1 << 8,         /* likewise */
    KEY_BODY = 1 << 9,          /* the hash of the PTX or, without PTX, the size of the code */
    KEY_CODE = 1 << 10,
    KEY_FILE = 1 << 11,
    KEY_SOURCE_FILE = 1 << 12, /* the first among those of its costliest lines */
    KEY_LINKAGE = 1 << 13,
    /* These only leave candidates out. */
    IF_TILED = 1 << 14,
    IF_SUMMARISED = 1 << 15,
    IF_SKIMMED_OR_OLD = 1 << 16,
    IF_IN_USUAL_SECTION = 1 << 17,
    /* These two say how to pair. */
    PAIR_IN_ORDER = 1 << 18, /* without it, a key pairs only when each side has it exactly once */
    IGNORE_TARGET_SUFFIX = 1 << 19,
} Round;

/* The unpaired candidates with one key, as a list through `next` for each side. */
typedef struct {
    uint32_t first[2], count[2];
} Bucket;

typedef VECTOR(Bucket) Buckets;

Buckets fill_buckets(Arena *arena, const Candidates sides[2], Round round);
void pair_round(Arena *arena, const Candidates sides[2], Round round);
void pair_candidates(const Candidates sides[2], uint32_t old, uint32_t new);

const char *demangled_name(Arena *arena, Candidate *candidate);

/* Pairs the instances of a template that gained or lost arguments. */
void pair_templates(Arena *arena, const Candidates sides[2], Round round);

/* Pairs the namesakes of two identities that have been paired. Each group starts at its candidate's index. */
void pair_copies(Records old, Records new, const Candidate *old_first, const Candidate *new_first,
                 Pairing *pairing);

/* A Triton variant without the word that has this prefix, such as " tiles=". NULL stays NULL. */
const char *variant_without(Arena *arena, const char *variant, const char *word);
