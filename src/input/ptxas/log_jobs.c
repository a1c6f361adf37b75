/* A run of ptxas marks its start but not its end, so in a parallel build a late line of one run looks like a
   line of the next. The order is trusted unless the log holds something that runs in sequence would not
   print. */
#include "input/ptxas/log_reader.h"

static GHashTable *new_table(void)
{
    return g_hash_table_new(g_str_hash, g_str_equal);
}

/* One run names a kernel once, and a device function once for each kernel or else once in all. */
static void find_signs_of_mixing(LogJob *job)
{
    g_autoptr(GHashTable) kernels = new_table();
    g_autoptr(GHashTable) callees = new_table();
    job->is_separate |= job->records.count && !job->records.items[0]->is_entry;
    VECTOR_EACH (each, job->records) {
        LoggedFunction *record = *each;
        if (record->is_entry && !job->is_separate)
            g_hash_table_remove_all(callees);
        job->is_mixed |= !g_hash_table_add(record->is_entry ? kernels : callees, (char *)record->name) ||
                         record->state == RECORD_GARBLED ||
                         (record->is_entry && g_strcmp0(record->target, job->target) != 0);
        if (!record->is_entry) {
            record->target = job->target;
            record->has_separate_callees = job->is_separate;
        }
    }
}

/* Where the device functions that follow a kernel end. */
static uint32_t end_of_callees(const LogJob *job, uint32_t kernel)
{
    uint32_t end = kernel + 1;
    while (end < job->records.count && !job->records.items[end]->is_entry)
        end++;
    return end;
}

/* True if some job ends with fewer callees than its last kernel has in another job. */
static bool has_unfinished_job(LogJobs jobs)
{
    g_autoptr(GHashTable) most = new_table();
    for (int pass = 0; pass < 2; pass++) {
        VECTOR_EACH (job, jobs) {
            for (uint32_t at = 0, end; at < job->records.count; at = end) {
                end = end_of_callees(job, at);
                char *name = (char *)job->records.items[at]->name;
                uint32_t known = GPOINTER_TO_UINT(g_hash_table_lookup(most, name));
                if (end == job->records.count && end - at < known && !job->is_separate)
                    return true;
                g_hash_table_insert(most, name, GUINT_TO_POINTER(MAX(known, end - at)));
            }
        }
    }
    return false;
}

static bool are_alike(const LoggedFunction *a, const LoggedFunction *b)
{
    return a->state == RECORD_SOUND && b->state == RECORD_SOUND && logged_figures_agree(a, b);
}

/* The names of the device functions whose records differ: anywhere, or for one target. */
static GHashTable *find_differing(LogJobs jobs, bool by_target)
{
    GHashTable *differing = new_table();
    g_autoptr(GHashTable) firsts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    VECTOR_EACH (job, jobs) {
        VECTOR_EACH (each, job->records) {
            if ((*each)->is_entry)
                continue;
            g_autofree char *key = g_strconcat((*each)->name, " ", by_target ? job->target : NULL, NULL);
            const LoggedFunction *first = g_hash_table_lookup(firsts, key);
            if (!first)
                g_hash_table_insert(firsts, g_steal_pointer(&key), *each);
            else if (!are_alike(first, *each))
                g_hash_table_add(differing, (char *)first->name);
        }
    }
    return differing;
}

static bool is_interleaved(LogJobs jobs)
{
    VECTOR_EACH (job, jobs)
        if (job->is_mixed)
            return true;
    g_autoptr(GHashTable) differing = find_differing(jobs, true);
    return g_hash_table_size(differing) && has_unfinished_job(jobs);
}

static bool has_several_targets(LogJobs jobs)
{
    const char *first = NULL;
    VECTOR_EACH (job, jobs) {
        VECTOR_EACH (record, job->records) {
            first = first ? first : (*record)->target;
            if ((*record)->target && !g_str_equal((*record)->target, first))
                return true;
        }
    }
    return false;
}

/* If a function has the same figures everywhere, it does not matter which run printed them. */
static void distrust_device_functions(LogJobs jobs)
{
    g_autoptr(GHashTable) doubtful = find_differing(jobs, false);
    VECTOR_EACH (job, jobs)
        VECTOR_EACH (record, job->records)
            if (!(*record)->is_entry && (job->is_mixed || g_hash_table_contains(doubtful, (*record)->name)))
                (*record)->state = RECORD_GARBLED;
}

typedef struct {
    double largest, sum;
} Frames;

static Frames frames_of(const LogJob *job, uint32_t begin, uint32_t end)
{
    Frames frames = {0};
    for (uint32_t at = begin; at < end; at++) {
        const LoggedFunction *record = job->records.items[at];
        double frame = record->state == RECORD_SOUND ? fmax(0, record->figures[LOGGED_FRAME]) : INFINITY;
        if (!record->is_entry)
            frames = (Frames){fmax(frames.largest, frame), frames.sum + frame};
    }
    return frames;
}

static bool lacks_room(const LoggedFunction *kernel, double callee_frame)
{
    return kernel->figures[LOGGED_STACK] < kernel->figures[LOGGED_FRAME] + callee_frame;
}

/* Under recursion, ptxas prints the kernel's own frame as its cumulative stack, with no warning. `stray` is
   the largest frame that may belong to a callee although it was printed among another run's lines. */
static void judge_stacks(const LogJob *job, double stray)
{
    double largest = frames_of(job, 0, job->records.count).largest;
    for (uint32_t at = 0, end; at < job->records.count; at = end) {
        end = end_of_callees(job, at);
        LoggedFunction *kernel = job->records.items[at];
        if (!kernel->is_entry)
            continue;
        if (job->is_separate) {
            kernel->has_doubtful_stack = largest > 0 && lacks_room(kernel, 1);
            kernel->has_separate_callees |= kernel->has_doubtful_stack && !job->is_mixed;
        } else if (stray > 0) {
            kernel->has_doubtful_stack = lacks_room(kernel, fmax(stray, largest));
        } else {
            Frames callees = frames_of(job, at + 1, end);
            kernel->callee_frame_bytes = callees.sum;
            kernel->has_unbounded_stack |= lacks_room(kernel, callees.largest);
        }
    }
}

void log_jobs_resolve(LogJobs jobs)
{
    VECTOR_EACH (job, jobs)
        find_signs_of_mixing(job);
    bool is_out_of_order = is_interleaved(jobs);
    double stray = 0;
    for (uint32_t at = jobs.count; at-- > 0;) {
        const LogJob *job = &jobs.items[at];
        if (is_out_of_order)
            stray = fmax(stray, frames_of(job, 0, job->records.count).largest);
        judge_stacks(job, stray);
    }
    if (is_out_of_order && has_several_targets(jobs))
        distrust_device_functions(jobs);
}
