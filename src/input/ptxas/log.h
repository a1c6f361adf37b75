/* What ptxas -v and nvlink -v printed, alone or among the other output of a build. */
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
    RECORD_GARBLED,     /* its lines are mixed with another's, and carry no name */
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
    bool has_doubtful_stack;     /* it may have no room for them, and the log does not tell which they are */
    double callee_frame_bytes;   /* the sum for the callees that ptxas copied into a kernel, or UNKNOWN */
    double parameter_bank_bytes; /* cmem[0], or UNKNOWN */
    RecordState state;
    double figures[LOGGED_COUNT]; /* all UNKNOWN unless it is sound */
    PtxasNotes notes;
} LoggedFunction;

typedef VECTOR(LoggedFunction *) LoggedFunctions;

/* In all the figures that both have. */
bool logged_figures_agree(const LoggedFunction *a, const LoggedFunction *b);

/* A zeroed one is empty. */
typedef struct {
    Arena arena;
    const char *version; /* of the toolkit, if the log names it */
    int64_t written_at; /* the caller's: when the newest text was modified, in microseconds; 0 if not known */
    LoggedFunctions records; /* in the order first seen */
    Interner names;
    VECTOR(LoggedFunctions) by_name;
} PtxasLog;

void ptxas_log_free(PtxasLog *log);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PtxasLog, ptxas_log_free)

/* Adds a text to the log, and returns how many functions it tells of. */
size_t ptxas_log_read(PtxasLog *log, Text text);

/* Takes over a record, which is in the log's arena, and merges it with any of the same name and target. */
void ptxas_log_add(PtxasLog *log, LoggedFunction *record);

LoggedFunctions ptxas_log_named(const PtxasLog *log, Text name);

/* The record for this target, else for its SM number, else for no target; or NULL. */
const LoggedFunction *ptxas_log_find(const PtxasLog *log, const char *name, const char *target,
                                     bool from_linker);
