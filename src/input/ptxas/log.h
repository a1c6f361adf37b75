/* Reads what ptxas -v and nvlink -v printed, alone or among the other output of a build. */
#pragma once

#include "base/interner.h"
#include "results/results.h"

typedef enum {
    LOGGED_REGISTERS,
    LOGGED_STACK, /* with its callees' */
    LOGGED_SHARED,
    LOGGED_BARRIERS,
    LOGGED_CONSTANT,
    LOGGED_FRAME,
    LOGGED_SPILL_STORES,
    LOGGED_SPILL_LOADS,
    LOGGED_COUNT
} LoggedFigure;

typedef enum {
    RECORD_SOUND,
    RECORD_GARBLED,     /* its nameless lines cannot be told from another function's */
    RECORD_CONFLICTING, /* it was compiled more than once, with different figures */
} RecordState;

/* All that the log says of one function on one target. */
typedef struct {
    const char *name;
    const char *target; /* NULL if the log does not tell */
    bool is_entry;
    bool is_from_linker;
    bool has_separate_callees;   /* its file's device functions were compiled on their own */
    bool has_unbounded_stack;    /* ptxas or nvlink warned of it, or the stack has no room for the callees */
    bool has_doubtful_stack;     /* the stack may lack room for callees that the log does not identify */
    double callee_frame_bytes;   /* the sum for the callees that ptxas copied into a kernel, or UNKNOWN */
    double parameter_bank_bytes; /* cmem[0], or UNKNOWN */
    RecordState state;
    double figures[LOGGED_COUNT]; /* all UNKNOWN unless it is sound */
    PtxasNotes notes;
} LoggedFunction;

typedef VECTOR(LoggedFunction *) LoggedFunctions;

/* A zeroed one is empty. */
typedef struct {
    Arena arena;
    const char *version;     /* of the toolkit, if the log names it */
    int64_t written_at;      /* set by the caller: when the newest text was modified, in microseconds; or 0 */
    LoggedFunctions records; /* in the order first seen */
    Interner names;
    VECTOR(LoggedFunctions) by_name;
} PtxasLog;

void ptxas_log_free(PtxasLog *log);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PtxasLog, ptxas_log_free)

/* Adds a text to the log, and returns the number of functions that the text describes. */
size_t ptxas_log_read(PtxasLog *log, Text text);

LoggedFunctions ptxas_log_named(const PtxasLog *log, Text name);

/* The record for this target, else for its SM number, else for no target; or NULL. */
const LoggedFunction *ptxas_log_find(const PtxasLog *log, const char *name, const char *target,
                                     bool from_linker);
