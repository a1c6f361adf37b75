/* Keeps a window of jobs running, and delivers each when it is the oldest. */
#include "analyses/analysis.h"
#include "pipeline/job.h"
#include "pipeline/logged.h"

/* The window for each thread beyond the caller's. Memory is so bounded by the thread count and the largest
   unit, whatever the number of inputs. */
enum {
    JOBS_PER_THREAD = 32,
    WEIGHT_PER_THREAD = 48 << 20,
};

typedef struct {
    Run run;
    ModuleSink *sink;
    void *context;
    GQueue window;
    size_t weight;
    uint64_t started, delivered; /* counts of jobs, and so their tickets */
} Driver;

static void deliver_oldest(Driver *driver)
{
    Job *job = g_queue_pop_head(&driver->window);
    pool_work_until(driver->run.pool, &job->done);
    VECTOR_EACH (result, job->results) {
        (*result)->ticket = driver->delivered;
        (*result)->input_position = job->position;
        if (driver->run.abandoned)
            module_result_free(*result);
        else if (!driver->sink(*result, driver->context))
            driver->run.abandoned = true;
    }
    Sieve *sieve = driver->run.options->sieve;
    if (sieve && !driver->run.abandoned)
        sieve->delivered(sieve, driver->delivered);
    driver->delivered++;
    driver->weight -= job->weight;
    job_free(job);
}

static bool must_deliver(Driver *driver)
{
    size_t other_threads = MAX(1, driver->run.options->jobs) - 1;
    const Job *oldest = g_queue_peek_head(&driver->window);
    return oldest && (oldest->done || driver->window.length > other_threads * JOBS_PER_THREAD ||
                      driver->weight > other_threads * WEIGHT_PER_THREAD);
}

static bool passes_sieve(Driver *driver, const InputUnit *unit)
{
    Sieve *sieve = driver->run.options->sieve;
    SieveVerdict verdict = SIEVE_ANALYSE;
    while (sieve && !driver->run.abandoned &&
           (verdict = sieve->judge(sieve, unit, driver->started)) == SIEVE_ASK_AGAIN)
        deliver_oldest(driver);
    if (verdict == SIEVE_STOP)
        driver->run.abandoned = true;
    return verdict == SIEVE_ANALYSE;
}

static void start_job(Driver *driver, InputUnit *unit)
{
    Job *job = job_start(&driver->run, unit);
    driver->started++;
    driver->weight += job->weight;
    g_queue_push_tail(&driver->window, job);
}

static bool take_unit(InputUnit *unit, void *context)
{
    Driver *driver = context;
    if (passes_sieve(driver, unit))
        start_job(driver, unit);
    else
        input_unit_free(unit);
    while (must_deliver(driver))
        deliver_oldest(driver);
    return !driver->run.abandoned;
}

/* With no other input, the logs count as one file of one unit. */
static bool deliver_logs(const PipelineOptions *options, ModuleSink *sink, void *context)
{
    const InputOptions *input = &options->input;
    Sieve *sieve = options->sieve;
    if (input->visit_file)
        input->visit_file(&(InputFile){.path = options->log_source}, input->file_context);
    if (!sieve || sieve->judge(sieve, &(InputUnit){.source = options->log_source}, 0) == SIEVE_ANALYSE)
        logged_deliver(options, sink, context);
    return true;
}

bool pipeline_run(const PipelineOptions *asked, ModuleSink *sink, void *context)
{
    PipelineOptions completed = *asked;
    completed.parts = with_prerequisites(asked->parts | PART_MEASURED);
    const PipelineOptions *options = &completed;
    if (options->log && !options->input.paths[0])
        return deliver_logs(options, sink, context);
    unsigned threads = MAX(1, options->jobs);
    Driver driver = {.run = {options, pool_new(threads), g_new0(Workspace, threads), false},
                     .sink = sink,
                     .context = context};
    InputOptions input = options->input;
    input.source = options->source;
    input_walk(&input, take_unit, &driver);
    while (driver.window.length)
        deliver_oldest(&driver);
    pool_free(driver.run.pool);
    for (unsigned at = 0; at < threads; at++)
        workspace_free(&driver.run.workspaces[at]);
    g_free(driver.run.workspaces);
    return !driver.run.abandoned;
}
