/* Counts a launch in each scenario that differs, and words what was guessed. */
#include "exec/count/counter.h"
#include "results/figures.h"
#include "results/sites.h"

enum {
    MOST_GUESSED_TRIPS = 1024
};

static void number_sites(Counter *counter)
{
    const KernelCode *program = counter->program;
    uint32_t *first_blocks = ARENA_ARRAY(program->arena, uint32_t, program->routines.count);
    uint32_t *tally_ids = ARENA_NONES(program->arena, program->site_count);
    VECTOR_EACH (each, program->routines) {
        const Routine *routine = *each;
        first_blocks[routine->index] = counter->block_count;
        counter->block_count += routine->function->blocks.count;
        for (InstructionId id = 0; id < routine->function->instructions.count; id++) {
            const Instruction *instruction = &routine->function->instructions.items[id];
            if (instruction->guard || instruction->operation->effect == EFFECT_TABLE_JUMP ||
                names_access(instruction->operation))
                tally_ids[routine->first_site + id] = counter->tally_count++;
        }
    }
    counter->first_blocks = first_blocks;
    counter->tally_ids = tally_ids;
}

static Counter start_counter(KernelCode *program, Trips trips)
{
    Arena *arena = program->arena;
    const Trips usual = {
        {[SCENARIO_USUAL] = USUAL_TRIPS, [SCENARIO_LEAST] = 1, [SCENARIO_MOST] = MOST_GUESSED_TRIPS}};
    Counter counter = {program, .trips = trips.of[SCENARIO_USUAL] ? trips : usual, .needing_site = NONE};
    number_sites(&counter);
    for (GuessKind kind = 0; kind < GUESS_KIND_COUNT; kind++)
        counter.guesses[kind] = NONE;
    counter.causes = ARENA_ZEROED(arena, uint8_t, program->site_count);
    counter.dominated_sizes = ARENA_ZEROED(arena, const double *, program->routines.count);
    counter.probes = ARENA_ZEROED(arena, LoopProbes *, counter.block_count);
    return counter;
}

/* "parameter 2", or "parameters 0 and 2". */
static const char *name_parameters(Arena *arena, StringVector names)
{
    g_autoptr(GString) text = g_string_new(names.count > 1 ? "parameters " : "parameter ");
    for (uint32_t at = 0; at < names.count; at++)
        g_string_append_printf(text, "%s%s",
                               !at                    ? ""
                               : at + 1 < names.count ? ", "
                                                      : " and ",
                               names.items[at]);
    return arena_string(arena, text->str);
}

static const char *list_flags(Arena *arena, StringVector names)
{
    g_autoptr(GString) text = g_string_new(NULL);
    VECTOR_EACH (name, names)
        append_listed(text, " ", "--arg %s=VALUE", *name);
    return arena_string(arena, text->str);
}

static const char *describe_trips(Arena *arena, const Counter *counter, const char *place)
{
    const uint32_t *trips = counter->trips.of;
    const char *unrolling = "If the PTX has it unrolled, one trip is several iterations of the source.";
    if (trips[SCENARIO_LEAST] == trips[SCENARIO_MOST])
        return arena_format(
            arena, "The trips of the loop at %s depend on data. Each such loop is taken to run %u times. %s",
            place, trips[SCENARIO_USUAL], unrolling);
    return arena_format(
        arena,
        "The trips of the loop at %s depend on data. Each such loop is taken to run %u times, and "
        "the range is for %u to %u times or to the loop's own bound. Set them with --trips. %s",
        place, trips[SCENARIO_USUAL], trips[SCENARIO_LEAST], trips[SCENARIO_MOST], unrolling);
}

static const char *describe_guess(Arena *arena, const Counter *counter, GuessKind kind)
{
    /* Each is two parts, between which the place goes. */
    static const char *const notes[GUESS_KIND_COUNT][2] = {
        [GUESSED_BRANCH] = {"The test at ",
                            " depends on data. Each such test is taken to lead to the most work, and "
                            "the range goes down to the least."},
        [GUESSED_ADDRESS] = {"The addresses at ",
                             " are not known. Such lanes are taken to lie at random, and the range "
                             "goes from side by side to the worst case."},
        [GUESSED_DEPTH] = {"The depth of the recursion at ",
                           " depends on data. It is taken to go 4 calls deep, and the range is for 1 to 6."},
        [GUESSED_ARGUMENT] =
            {"The test at ",
             " depends on a parameter that was not given. It is taken to lead to the most work."},
        [GUESSED_ORDINARY] =
            {"The data are taken to be ordinary numbers, which pass assertions and take no slow path, as at ",
             "."},
        [GUESSED_POLL] = {"The loop at ", " waits for another thread, and is taken to run once."},
        [GUESSED_SPINS] =
            {"The loop at ",
             " waits for other threads of its block, so its trips depend on the order in which they run."},
        [GUESSED_TARGET] = {"The target of the call at ", " is not known, so its work is left out."},
        [GUESSED_CHOICE] = {"An operand at ", " is not known, and only one value of it was tried."},
        [GUESSED_CALLEE] = {"The function that is called at ", " has no body here, so its work is left out."},
        [GUESSED_BOX_SIZE] =
            {"The box of the tensor map at ",
             " is taken to hold what was stored in shared memory. Give its bytes with --box."},
        [GUESSED_ORDER] = {"The value that is read at ",
                           " may pass between warps through an mbarrier, whose order is not followed."},
    };
    const char *place = name_site(arena, counter->program, counter->guesses[kind]);
    if (kind == GUESSED_TRIPS)
        return describe_trips(arena, counter, place);
    return arena_format(arena, "%s%s%s", notes[kind][0], place, notes[kind][1]);
}

static void add_notes(const Counter *counter, Prediction *prediction, Arena *kept)
{
    for (GuessKind kind = 0; kind < GUESS_KIND_COUNT; kind++)
        if (counter->guesses[kind] != NONE)
            VECTOR_PUSH(kept, prediction->notes, describe_guess(kept, counter, kind));
    if (prediction->notes.count && counter->absent_arguments.count)
        VECTOR_PUSH(kept, prediction->notes,
                    arena_format(kept, "Addresses or branches depend on %s. Give %s.",
                                 name_parameters(kept, counter->absent_arguments),
                                 list_flags(kept, counter->absent_arguments)));
}

static const char *describe_failure(const Counting *counting, Arena *kept)
{
    const Counter *counter = &counting->counter;
    if (!counter->needed_arguments.count)
        return arena_string(kept, counting->failure);
    return arena_format(kept, "the trips of the loop at %s depend on %s; give %s",
                        name_site(kept, counter->program, counter->needing_site),
                        name_parameters(kept, counter->needed_arguments),
                        list_flags(kept, counter->absent_arguments));
}

static const char *refuse_launch(const KernelCode *program, Launch launch, Arena *kept)
{
    BlockShape grid = launch.grid, cluster = launch.cluster;
    if (launch.grid_fault)
        return launch.grid_fault;
    if (!launch.block.x || !grid.x)
        return arena_format(kept, "its launch is not known; give %s",
                            launch.block.x ? "--grid"
                            : grid.x       ? "--block"
                                           : "--block and --grid");
    if (!launch_is_possible(&launch))
        return "no GPU allows the shape of its block, its grid or its cluster";
    if (cluster.x && (grid.x % cluster.x || grid.y % cluster.y || grid.z % cluster.z))
        return "its cluster does not divide its grid";
    return kernel_of(program)->instructions.count ? NULL : "it has no instructions";
}

static void counter_free(Counter *counter)
{
    arena_free(&counter->lines.arena);
    arena_free(&counter->reference.arena);
}

/* Starts again if the run finds pointers among the parameters. */
static RunCounts count_usual(Counting *counting, KernelCode *program)
{
    const Counting start = *counting;
    Counter *counter = &counting->counter;
    for (;;) {
        *counter = start_counter(program, start.options->trips);
        RunCounts counts = count_scenario(counting, SCENARIO_USUAL);
        uint32_t objects = program->objects.count;
        VECTOR_EACH (pointer, counter->found_pointers)
            add_buffer(program, pointer->key, pointer->id);
        if (program->objects.count == objects)
            return counts;
        counter_free(counter);
        *counting = start;
    }
}

LaunchCounts count_launch(KernelCode *program, Launch launch, const CountOptions *options,
                          Prediction *prediction, Arena *kept)
{
    prediction->failure = refuse_launch(program, launch, kept);
    prediction->needs_launch = !launch.block.x || !launch.grid.x;
    if (prediction->failure)
        return (LaunchCounts){0};
    launch.cluster = launch_cluster(&launch);
    Counting counting = {.launch = launch, .options = options};
    Counter *counter = &counting.counter;
    RunCounts usual = count_usual(&counting, program);
    LaunchCounts counts = {counter->first_blocks, counter->tally_ids, {usual}};
    bool is_whole = counting.is_whole;
    prediction->blocks = block_threads(launch.grid);
    prediction->blocks_run = MIN(counting.clusters_run * block_threads(launch.cluster), prediction->blocks);
    for (GuessKind kind = 0; !options->is_quick && kind < GUESSED_ARGUMENT; kind++)
        prediction->has_range |= counter->guesses[kind] != NONE;
    for (Scenario scenario = SCENARIO_LEAST; prediction->has_range && scenario < SCENARIO_COUNT; scenario++)
        counts.runs[scenario] = count_scenario(&counting, scenario);
    prediction->needs_launch = counter->needed_arguments.count;
    prediction->failure = describe_failure(&counting, kept);
    if (!prediction->failure)
        add_notes(counter, prediction, kept);
    prediction->is_exact = is_whole && !prediction->notes.count;
    counter_free(counter);
    return counts;
}
