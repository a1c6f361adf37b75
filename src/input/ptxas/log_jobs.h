/* The lines of a device function name neither its target nor its kernel, so those follow from its place. */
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

/* Gives device functions their targets and kernels their callees' frames, where the order leaves no doubt. */
void log_jobs_resolve(LogJobs jobs);
