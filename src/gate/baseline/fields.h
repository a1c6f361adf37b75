/* What reading and writing a baseline must agree on. */
#pragma once

#include "base/hash.h"
#include "gate/snapshot.h"

/* Stands for a target that is not known, and for a part of the toolchain that a function lacks. */
#define ABSENT "-"
#define SUM_FIELD " sum="

/* What it means when a function with PTX lacks a metric. Zeroed, that the metric is not known. */
typedef struct {
    bool implies;
    Metric same_as; /* an earlier one; METRIC_COUNT for the value 0 */
} Absence;

static inline double implied_value(Absence absence, const Record *record)
{
    if (!absence.implies || !has_ptx(record))
        return UNKNOWN;
    return absence.same_as == METRIC_COUNT ? 0 : record->metrics[absence.same_as];
}

static inline const char *tally_key(TallyKind kind)
{
    static const char *const keys[TALLY_COUNT] = {"held",   "copies", "local",   "indexed",    "f64",
                                                  "tensor", "calls",  "sectors", "wavefronts", "narrow"};
    return keys[kind];
}

static inline const char *memory_key(Memory memory)
{
    return memory == MEMORY_GLOBAL ? "global" : "shared";
}

static inline const char *pattern_key(PatternFigure figure)
{
    static const char *const keys[PATTERN_COUNT] = {"places",  "kinds",  "worst",
                                                    "vectors", "narrow", "unknown"};
    return keys[figure];
}

static inline const char *found_key(FoundFigure figure)
{
    static const char *const keys[FOUND_COUNT] = {"findings", "warnings", "errors"};
    return keys[figure];
}

/* Each line names the function before it by this, so a line that is lost shows. Unlike a count of the
   functions, that stays true when git merges two branches. `record` is NULL before the first. */
static inline uint32_t link_to(const Record *record)
{
    if (!record)
        return 0;
    uint64_t hash = hash_text(HASH_START, text_of(record->name));
    hash = hash_text(hash, text_of(record->target ? record->target : ""));
    hash = hash_text(hash, text_of(record->variant ? record->variant : ""));
    return hash_fold(hash_text(hash, text_of(file_of(record) ? file_of(record) : ""))) & 0xFFFF;
}

/* Of all that precedes SUM_FIELD on a line. One for each line, and none for the file, lets git merge changes
   to different kernels. */
static inline uint32_t line_sum(Text line)
{
    return hash_fold(hash_text(HASH_START, line)) & 0xFFFFFF;
}
