/* Chooses the blocks to run, and runs each again for the other sides of the branches that were decided. */
#include "exec/verify/trial.h"

enum {
    MOST_RUNS = 48, /* of one block */
    /* A condition that differs by thread is made to split a warp here. */
    SPLITTING_LANE = WARP_SIZE / 2,
};

/* A run that follows an earlier one up to a decision, and there takes the other side. */
typedef struct {
    const Decision *earlier;
    uint32_t index;
} Alternative;

typedef struct {
    Trial *trial;
    uint32_t cluster_id[3];
    Arena arena;
    VECTOR(Alternative) alternatives;
    IdMap taken_sides;
    uint32_t runs;
    bool is_partial; /* there are too many alternatives to try all, so only new sides are */
    Doubt guess;     /* the first decision, as the doubt that it leaves unless all sides are tried */
} Exploration;

static uint64_t side_of(const Decision *decision, bool outcome)
{
    return (uint64_t)decision->site << 2 | (decision->splits_warp && decision->lane == SPLITTING_LANE) << 1 |
           outcome;
}

static bool is_new_side(const Exploration *exploration, const Decision *decision)
{
    return (!decision->splits_warp || decision->lane == SPLITTING_LANE) &&
           id_map_find(&exploration->taken_sides, side_of(decision, !decision->outcome)) == NONE;
}

/* The doubt is worded now, while the machine can tell which arguments the branch rests on. */
static void note_guess(Exploration *exploration, Machine *machine)
{
    Checks *checks = &exploration->trial->checks;
    if (exploration->guess.reason || !machine->decisions.count)
        return;
    const Decision *first = machine->decisions.items, *last = &VECTOR_LAST(machine->decisions);
    Doubt earlier = checks->doubt;
    checks->doubt = (Doubt){.site = NONE};
    add_doubt(machine, last->site,
              either(&machine->unknowns, last->condition,
                     first->site == last->site ? NEVER : negation(&machine->unknowns, first->condition)),
              "it depends on values that are not known, and only some of their cases were run");
    exploration->guess = checks->doubt;
    checks->doubt = earlier;
}

static void add_alternatives(Exploration *exploration, const Machine *machine)
{
    Arena *arena = &exploration->arena;
    Decisions decisions = machine->decisions;
    const Decision *kept =
        decisions.count ? arena_copy(arena, decisions.items, decisions.count * sizeof *kept) : NULL;
    /* A lane that went the way of the lane before it has split nothing. */
    VECTOR_EACH (decision, decisions)
        if (!decision->splits_warp || decision->outcome != decision[-1].outcome)
            *id_map_at(&exploration->taken_sides, arena, side_of(decision, decision->outcome)) = 0;
    for (uint32_t at = machine->plan.script.count; at < decisions.count; at++) {
        exploration->is_partial |= kept[at].is_forced;
        if (!kept[at].is_forced)
            VECTOR_PUSH(arena, exploration->alternatives, (Alternative){kept, at});
    }
    exploration->is_partial |= machine->has_left_script || exploration->alternatives.count >= MOST_RUNS;
}

static void note_stop(Trial *trial, Machine *machine)
{
    if (!machine->has_stopped)
        return;
    trial->is_refused |= machine->has_failed_assertion && !machine->decisions.count;
    /* What was never run matters more than what was run with a doubt. */
    Doubt earlier = trial->checks.doubt;
    trial->checks.doubt = (Doubt){.site = NONE};
    add_doubt(machine, machine->stop_site, machine->stop_cause, "%s%s", machine->stop_reason,
              machine->is_out_of_steps ? "; give a smaller problem with --arg, or more steps with --steps"
                                       : "");
    if (earlier.reason && machine->decisions.count)
        trial->checks.doubt = earlier;
}

/* False if the run must be repeated, since it learnt that it has to follow more. */
static bool run_once(Exploration *exploration, Decisions script)
{
    Trial *trial = exploration->trial;
    Checks *checks = &trial->checks;
    uint64_t rest = trial->most_steps - MIN(trial->steps, trial->most_steps);
    RunPlan plan = {trial->launch,
                    .slice = trial->slice,
                    .script = script,
                    .room = trial->room,
                    .boxes = &trial->boxes,
                    .checks = checks,
                    .most_steps = script.count ? MIN(rest, trial->spare_steps) : rest,
                    .most_guessed_steps = trial->spare_steps};
    memcpy(plan.cluster_id, exploration->cluster_id, sizeof plan.cluster_id);
    g_auto(Machine) machine;
    start_machine(&machine, trial->program, &plan);
    run_machine(&machine);
    uint64_t steps = steps_taken(&machine);
    trial->steps += steps;
    uint64_t guessed = script.count ? steps : is_guessing(&machine) ? steps - machine.last_sure_step : 0;
    trial->spare_steps -= must_repeat(&machine) && !script.count ? 0 : MIN(guessed, trial->spare_steps);
    if (machine.is_surveying)
        infer_boxes(&machine);
    bool needs_more = must_repeat(&machine);
    trial->slice = checks->needs_data ? SLICE_DATA : trial->slice;
    checks->needs_reads = false;
    if (needs_more)
        return false;
    note_guess(exploration, &machine);
    if (machine.is_out_of_steps && (is_guessing(&machine) || script.count))
        exploration->is_partial = true;
    else
        note_stop(trial, &machine);
    add_alternatives(exploration, &machine);
    return true;
}

static void run_script(Exploration *exploration, Decisions script)
{
    Checks *checks = &exploration->trial->checks;
    Doubt before = checks->doubt;
    while (!run_once(exploration, script))
        checks->doubt = before;
    exploration->runs++;
    exploration->trial->runs++;
}

static void run_alternative(Exploration *exploration, Alternative alternative)
{
    uint32_t count = alternative.index + 1;
    Decisions script = {arena_copy(&exploration->arena, alternative.earlier, count * sizeof(Decision)),
                        .count = count};
    Decision *last = &VECTOR_LAST(script);
    last->outcome = !last->outcome;
    *id_map_at(&exploration->taken_sides, &exploration->arena, side_of(last, last->outcome)) = 0;
    run_script(exploration, script);
}

static void explore_cluster(Trial *trial, const uint32_t cluster_id[3])
{
    Exploration exploration = {trial, .cluster_id = {cluster_id[0], cluster_id[1], cluster_id[2]}};
    run_script(&exploration, (Decisions){0});
    for (uint32_t at = 0; at < exploration.alternatives.count; at++) {
        Alternative alternative = exploration.alternatives.items[at];
        bool is_spent = !trial->spare_steps || exploration.runs == MOST_RUNS;
        exploration.is_partial |= is_spent;
        if (!is_spent &&
            (!exploration.is_partial || is_new_side(&exploration, &alternative.earlier[alternative.index])))
            run_alternative(&exploration, alternative);
    }
    if (exploration.is_partial && !trial->checks.doubt.reason)
        trial->checks.doubt = exploration.guess;
    trial->blocks += block_threads(trial->launch.cluster);
    arena_free(&exploration.arena);
}

/* The first cluster, one in the middle and the last. An axis that the code never reads tells none apart. */
void run_trial(Trial *trial)
{
    BlockShape grid = trial->launch.grid, cluster = trial->launch.cluster;
    const uint32_t counts[3] = {grid.x / cluster.x, grid.y / cluster.y, grid.z / cluster.z};
    unsigned axes = axes_read(trial->program, SPECIAL_CTAID) | axes_read(trial->program, SPECIAL_CLUSTERID);
    uint32_t ids[3][3] = {0};
    for (unsigned axis = 0; axis < 3; axis++) {
        ids[1][axis] = axes >> axis & 1 ? counts[axis] / 2 : 0;
        ids[2][axis] = axes >> axis & 1 ? counts[axis] - 1 : 0;
    }
    for (unsigned at = 0; at < 3; at++)
        if (!at || (memcmp(ids[at], ids[at - 1], sizeof ids[at]) != 0 &&
                    (trial->spare_steps || !trial->checks.doubt.reason)))
            explore_cluster(trial, ids[at]);
}
