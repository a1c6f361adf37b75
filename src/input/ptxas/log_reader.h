/* What the parts of the log reader share. This header is private to src/input/ptxas. */
#pragma once

#include "input/ptxas/log.h"

/* What a log holds from the first line of one run of ptxas to the first line of the next. */
typedef struct {
    LoggedFunctions records;
    const char *target; /* of its first kernel, or NULL */
    bool is_separate;   /* its device functions have code of their own, as under -dc or -G */
    bool is_mixed;      /* with the lines of another run */
} LogJob;

typedef VECTOR(LogJob) LogJobs;

/* The lines of a device function name neither its target nor its kernel. Where the order of the log leaves no
   doubt, this gives device functions their targets, and kernels their callees' frames. */
void log_jobs_resolve(LogJobs jobs);

/* True if they are equal in all the figures that both have. */
bool logged_figures_agree(const LoggedFunction *a, const LoggedFunction *b);

/* Takes over a record, which is in the log's arena, and merges it with any of the same name and target. */
void ptxas_log_add(PtxasLog *log, LoggedFunction *record);
