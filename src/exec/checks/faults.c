/* Collects the faults and the doubts of a kernel's runs, and says on what guess each fault rests. */
#include <inttypes.h>
#include <stdarg.h>

#include "base/launch_names.h"
#include "exec/checks/checks.h"
#include "results/figures.h"

enum {
    /* For each pair of instructions, in each run. */
    MOST_SEARCHES = 6,
    MOST_FAULTS = 4096,
    MOST_NAMED_ROOTS = 3,
    MOST_LISTED_ROOTS = 24,
};

void checks_start(Checks *checks, Machine *machine)
{
    uint32_t objects = machine->program->objects.count;
    checks->watch = (Watch){.log = 1,
                            .global_reads = ARENA_ZEROED(&machine->arena, uint32_t, objects),
                            .unrecorded_epochs = ARENA_ZEROED(&machine->arena, uint32_t, objects)};
    VECTOR_PUSH(&machine->arena, checks->watch.accesses, (RecordedAccess){0});
}

Party party_of(const Step *step, unsigned lane, unsigned touch)
{
    return (Party){step->site, thread_of(step, lane), iterations_of(step->path), touch, step->warp->syncs};
}

const char *name_argument(const Machine *machine, Arena *arena, const Definition *root)
{
    const char *name = parameter_name(arena, machine->plan.launch.names, root->origin);
    return root->numbers[0] ? arena_format(arena, "%s+%" PRIu64, name, root->numbers[0]) : name;
}

static const char *describe_root(Machine *machine, const Definition *root)
{
    Arena *arena = &machine->arena;
    int64_t value = (int64_t)extended(root->witness, root->bits, root->bits >= 32);
    if (root->kind == DEFINED_AS_ARGUMENT)
        return arena_format(arena, "parameter %s is %" PRId64, name_argument(machine, arena, root), value);
    if (root->kind == DEFINED_AS_OPAQUE || root->origin == NONE)
        return "a value that was not followed allows it";
    const char *place = name_site(arena, machine->program, root->origin);
    if (root->bits == 1)
        return arena_format(arena, "the test at %s is %s", place, value ? "true" : "false");
    return arena_format(arena, "a value from %s is %" PRId64, place, value);
}

/* The fault's own condition comes first, and then the latest decisions. */
static const char *describe_example(Machine *machine, Condition condition)
{
    Unknowns *unknowns = &machine->unknowns;
    IdVector roots = {0};
    list_roots(unknowns, condition, &roots, MOST_LISTED_ROOTS);
    for (uint32_t at = machine->decisions.count;
         at-- > 0 && machine->decisions.count - at < MOST_LISTED_ROOTS;)
        list_roots(unknowns, machine->decisions.items[at].condition, &roots, MOST_LISTED_ROOTS);
    g_autoptr(GString) text = g_string_new(NULL);
    uint32_t count = 0;
    VECTOR_EACH (root, roots) {
        const char *clause = describe_root(machine, &unknowns->definitions.items[*root]);
        if (!strstr(text->str, clause) && count++ < MOST_NAMED_ROOTS)
            append_listed(text, " and ", "%s", clause);
    }
    if (count > MOST_NAMED_ROOTS)
        g_string_append(text, ", among other values");
    return count ? arena_string(&machine->arena, text->str) : "a branch goes the way that was guessed";
}

static const char *describe_guesses(Machine *machine, const Fault *fault)
{
    Checks *checks = machine->plan.checks;
    bool has_example = fault->condition != ALWAYS || machine->decisions.count;
    const char *const guesses[] = {fault->guess, checks->shape_guess,
                                   has_example ? describe_example(machine, fault->condition) : NULL};
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t at = 0; at < G_N_ELEMENTS(guesses); at++)
        if (guesses[at])
            append_listed(text, ", and ", "%s", guesses[at]);
    return text->len ? arena_string(checks->arena, text->str) : NULL;
}

static uint64_t key_of(FaultKind kind, Site site, Site other)
{
    return mix((uint64_t)MIN(site, other) << 32 | MAX(site, other), kind);
}

static bool rests_on_guess(const Machine *machine)
{
    const Checks *checks = machine->plan.checks;
    return machine->decisions.count || checks->shape_guess;
}

bool is_settled(Machine *machine, FaultKind kind, Site site, Site other)
{
    Checks *checks = machine->plan.checks;
    uint64_t key = key_of(kind, site, other);
    uint32_t searches = id_map_find(&checks->watch.attempts, key);
    return id_map_find(&checks->fault_ids, key) != NONE ||
           (searches != NONE && searches + 1 >= MOST_SEARCHES);
}

/* A verdict of clean promises nothing about global memory, or about the indices of private arrays. */
static void doubt_fault(Machine *machine, const Fault *fault)
{
    static const char *const names[] = {
        [FAULT_RACE] = "a race",
        [FAULT_ASYNC] = "a conflict with an asynchronous operation",
        [FAULT_UNFENCED] = "a missing proxy fence",
        [FAULT_BOUNDS] = "an access out of bounds",
        [FAULT_MISALIGNED] = "a misaligned access",
        [FAULT_UNDERALIGNED] = "a misaligned access",
        [FAULT_ODD_SIZE] = "a misaligned access",
        [FAULT_UNWRITTEN] = "a read of shared memory that nothing wrote",
        [FAULT_WARP_MASK] = "a wrong mask",
        [FAULT_DEADLOCK] = "a deadlock",
        [FAULT_OUTLIVED] = "an access to a block that has ended",
    };
    bool is_of_synchronisation =
        fault->kind == FAULT_WARP_MASK || fault->kind == FAULT_DEADLOCK || fault->kind == FAULT_OUTLIVED;
    if (is_of_synchronisation ||
        ((fault->location.space == SPACE_SHARED || fault->location.space == SPACE_TENSOR) &&
         fault->kind != FAULT_WRAPPED))
        add_doubt(machine, fault->party.site, fault->condition, "%s could be neither shown nor ruled out",
                  names[fault->kind]);
}

static bool find_fault_example(Machine *machine, Fault *fault)
{
    Unknowns *unknowns = &machine->unknowns;
    uint64_t key = key_of(fault->kind, fault->party.site, fault->other.site);
    uint32_t *searches = id_map_at(&machine->plan.checks->watch.attempts, &machine->arena, key);
    if (*searches + 1 < MOST_SEARCHES) {
        ++*searches;
        Condition certain = without_opaque(unknowns, fault->condition);
        if (certain != NEVER && find_example(unknowns, certain))
            return true;
        /* Code is there to be run, whereas two conditions may well exclude each other. */
        if (certain == NEVER && fault->has_one_condition && !fault->guess) {
            fault->guess = "the branch around the access is taken";
            fault->condition = ALWAYS;
            return true;
        }
    }
    doubt_fault(machine, fault);
    return false;
}

static void note_blocks(const Machine *machine, Fault *fault)
{
    const Party *parties[] = {&fault->party, &fault->other};
    for (unsigned at = 0; at < 2; at++)
        if (parties[at]->site != NONE && parties[at]->thread != NONE)
            memcpy(fault->block_ids[at], warp_of_thread(machine, parties[at]->thread)->block->id,
                   sizeof fault->block_ids[at]);
}

/* True if the fault rests on something that the machine does not model, and so is only a doubt. */
static bool is_unproven(Machine *machine, const Fault *fault)
{
    const Location *location = &fault->location;
    if (fault->may_be_locked)
        add_doubt(machine, fault->party.site, ALWAYS,
                  "only a lock or a flag in global memory can order two accesses, and it is not followed");
    else if (location->space == SPACE_SHARED && location->address.unknown && !location->object)
        doubt_fault(machine, fault);
    else
        return false;
    return true;
}

/* A definite story is best, and then one between warps, which shows that __syncwarp() is not enough. */
static bool tells_more(const Machine *machine, const Fault *fault, const Fault *known)
{
    bool is_definite = !fault->guess && !rests_on_guess(machine);
    return is_definite == !known->guess ? known->is_within_warp && !fault->is_within_warp : is_definite;
}

/* An index that has wrapped often makes its loop endless. */
static void shorten_run(Machine *machine)
{
    machine->plan.most_steps =
        MIN(machine->plan.most_steps, steps_taken(machine) + machine->plan.most_guessed_steps);
}

static void keep_fault(Machine *machine, Fault fault, uint32_t *id)
{
    Checks *checks = machine->plan.checks;
    fault.guess = describe_guesses(machine, &fault);
    if (fault.location.address.unknown && fault.location.space == SPACE_SHARED)
        fault.location.address =
            known_scalar(extended(witness_of(&machine->unknowns, fault.location.address), 32, true));
    note_blocks(machine, &fault);
    if (is_conflict(&fault)) {
        fault.histories[0] = start_history(machine, fault.party);
        fault.histories[1] = start_history(machine, fault.other);
    }
    if (fault.kind == FAULT_WRAPPED)
        shorten_run(machine);
    if (*id == NONE) {
        *id = checks->faults.count;
        VECTOR_PUSH(checks->arena, checks->faults, fault);
    }
    fault.is_within_warp &= checks->faults.items[*id].is_within_warp;
    checks->faults.items[*id] = fault;
}

void report_fault(Machine *machine, Fault fault)
{
    Checks *checks = machine->plan.checks;
    uint64_t key = key_of(fault.kind, fault.party.site, fault.other.site);
    uint32_t id = id_map_find(&checks->fault_ids, key);
    Fault *known = id == NONE ? NULL : &checks->faults.items[id];
    bool is_wider = known && known->is_within_warp && !fault.is_within_warp;
    if (machine->is_surveying || (known && !is_wider && !tells_more(machine, &fault, known)))
        return;
    fault.condition = settle(&machine->unknowns, fault.condition);
    if (fault.condition == NEVER || is_unproven(machine, &fault))
        return;
    if (known && (fault.condition != ALWAYS || !tells_more(machine, &fault, known)))
        known->is_within_warp &= !is_wider;
    else if (!known && checks->faults.count == MOST_FAULTS)
        add_doubt(machine, fault.party.site, ALWAYS, "there are too many faults to keep them all");
    else if (fault.condition == ALWAYS || find_fault_example(machine, &fault))
        keep_fault(machine, fault, id_map_at(&checks->fault_ids, checks->arena, key));
}

void report_detailed(Machine *machine, Fault fault, const char *format, ...)
{
    if (!machine->plan.checks)
        return;
    g_autofree char *detail = NULL;
    FORMAT_ARGUMENTS(detail, format);
    fault.detail = arena_string(machine->plan.checks->arena, detail);
    report_fault(machine, fault);
}

static void suggest_arguments(Machine *machine, Condition cause, GString *text)
{
    Unknowns *unknowns = &machine->unknowns;
    IdVector roots = {0};
    list_roots(unknowns, cause, &roots, MOST_LISTED_ROOTS);
    uint32_t count = 0;
    VECTOR_EACH (id, roots) {
        const Definition *root = &unknowns->definitions.items[*id];
        if (root->kind == DEFINED_AS_ARGUMENT && count < MOST_NAMED_ROOTS)
            g_string_append_printf(text, "%s --arg %s=VALUE", count++ ? "" : "; give",
                                   name_argument(machine, &machine->arena, root));
    }
}

void add_doubt(Machine *machine, Site site, Condition cause, const char *format, ...)
{
    Checks *checks = machine->plan.checks;
    if (checks->doubt.reason)
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(text, format, arguments);
    va_end(arguments);
    suggest_arguments(machine, cause, text);
    checks->doubt = (Doubt){site, arena_string(checks->arena, text->str)};
}

void add_assumption(Machine *machine, const char *format, ...)
{
    Checks *checks = machine->plan.checks;
    g_autofree char *text = NULL;
    FORMAT_ARGUMENTS(text, format);
    VECTOR_EACH (known, checks->assumptions)
        if (g_str_equal(*known, text))
            return;
    VECTOR_PUSH(checks->arena, checks->assumptions, arena_string(checks->arena, text));
}
