/* Keeps a window of jobs running, and delivers each when it is the oldest. */
#include "input/packed_ptx.h"
#include "pipeline/steps.h"

/* The window for each thread beyond the caller's. It bounds memory by the thread count and the largest unit,
   whatever the number of inputs. */
enum {
    JOBS_PER_THREAD = 32,
    WEIGHT_PER_THREAD = 48 << 20,
    /* Listings take about three times the room of their text, so fewer units are in progress with them. */
    LISTING_WEIGHT = 4,
};

typedef struct {
    Workers workers;
    ModuleSink *sink;
    void *context;
    GQueue window;
    size_t weight;
    uint64_t started, delivered; /* counts of jobs */
} Driver;

Workers workers_start(const PipelineOptions *options)
{
    unsigned threads = MAX(1, options->jobs);
    return (Workers){options, pool_new(threads), g_new0(Workspace, threads), false};
}

void workspace_clear(Workspace *workspace)
{
    parser_free(&workspace->parser);
    arena_free(&workspace->scratch);
    arena_free(&workspace->machine_room);
    arena_free(&workspace->demangler.arena);
    sass_decoder_free(&workspace->decoder);
}

void workers_stop(Workers *workers)
{
    pool_free(workers->pool);
    for (unsigned at = 0; at < MAX(1, workers->options->jobs); at++)
        workspace_clear(&workers->workspaces[at]);
    g_free(workers->workspaces);
}

/* No module waits for this work, so another thread does it while the sink takes them. */
static void close_job(void *argument, G_GNUC_UNUSED unsigned worker)
{
    Job *job = argument;
    if (job->packed)
        packed_ptx_fill(job->packed, job->text);
    packed_ptx_release(job->packed);
    input_unit_free(job->unit);
    job->closed = true;
}

static void finish_job(void *argument, unsigned worker)
{
    Job *job = argument;
    join_unit(job, &job->workers->workspaces[worker]);
    job->done = true;
    pool_submit(job->workers->pool, close_job, job, true);
}

static void run_job(void *argument, unsigned worker)
{
    Job *job = argument;
    Workspace *workspace = &job->workers->workspaces[worker];
    if (!job->unit)
        read_log_alone(job, workspace);
    else if (!job->workers->abandoned)
        read_unit(job, workspace);
    analyse_unit(job, worker);
}

/* Takes over the unit, which is NULL for a log alone. */
static void start_job(Driver *driver, InputUnit *unit)
{
    const PipelineOptions *options = driver->workers.options;
    size_t factor = with_prerequisites(options->parts) & PART_LISTING ? LISTING_WEIGHT : 1;
    Job *job = g_new(Job, 1);
    *job = (Job){&driver->workers,
                 options,
                 unit,
                 .unfinished_tasks = 1,
                 .after_analysis = finish_job,
                 .weight = unit ? factor * input_unit_weight(unit) : 0};
    driver->started++;
    driver->weight += job->weight;
    g_queue_push_tail(&driver->window, job);
    pool_submit(driver->workers.pool, run_job, job, false);
}

static void deliver_oldest(Driver *driver)
{
    Workers *workers = &driver->workers;
    Job *job = g_queue_pop_head(&driver->window);
    pool_work_until(workers->pool, &job->done);
    VECTOR_EACH (plan, job->plans) {
        ModuleResult *result = (*plan)->result;
        result->unit_number = driver->delivered;
        if (workers->abandoned)
            module_result_free(result);
        else if (!driver->sink(result, driver->context))
            workers->abandoned = true;
    }
    pool_work_until(workers->pool, &job->closed);
    ModuleFilter *filter = workers->options->filter;
    if (filter && !workers->abandoned)
        filter->delivered(filter, driver->delivered);
    driver->delivered++;
    driver->weight -= job->weight;
    arena_free(&job->arena);
    g_free(job);
}

static bool must_deliver(Driver *driver)
{
    size_t other_threads = MAX(1, driver->workers.options->jobs) - 1;
    const Job *oldest = g_queue_peek_head(&driver->window);
    return oldest && (oldest->done || driver->window.length > other_threads * JOBS_PER_THREAD ||
                      driver->weight > other_threads * WEIGHT_PER_THREAD);
}

static bool passes_filter(Driver *driver, const InputUnit *unit)
{
    ModuleFilter *filter = driver->workers.options->filter;
    FilterVerdict verdict = FILTER_ANALYSE;
    while (filter && !driver->workers.abandoned &&
           (verdict = filter->decide(filter, unit, driver->started)) == FILTER_ASK_AGAIN)
        deliver_oldest(driver);
    if (verdict == FILTER_STOP)
        driver->workers.abandoned = true;
    return verdict == FILTER_ANALYSE;
}

static bool take_unit(InputUnit *unit, void *context)
{
    Driver *driver = context;
    if (passes_filter(driver, unit))
        start_job(driver, unit);
    else
        input_unit_free(unit);
    while (must_deliver(driver))
        deliver_oldest(driver);
    return !driver->workers.abandoned;
}

/* With no other input, the logs count as one file of one unit. */
static void take_logs(Driver *driver, const PipelineOptions *options)
{
    if (options->input.visit_file)
        options->input.visit_file(&(InputFile){.path = options->log_source}, options->input.file_context);
    if (passes_filter(driver, &(InputUnit){.source = options->log_source}))
        start_job(driver, NULL);
}

bool pipeline_run(const PipelineOptions *options, ModuleSink *sink, void *context)
{
    Driver driver = {workers_start(options), sink, .context = context};
    InputOptions input = options->input;
    input.source = options->source;
    if (options->log && !input.paths[0])
        take_logs(&driver, options);
    else
        input_walk(&input, take_unit, &driver);
    while (driver.window.length)
        deliver_oldest(&driver);
    workers_stop(&driver.workers);
    return !driver.workers.abandoned;
}
