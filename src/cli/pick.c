#include "cli/pick.h"

#include "base/shorten.h"
#include "base/target.h"
#include "cli/inputs.h"
#include "cli/messages.h"
#include "render/table.h"

enum {
    MOST_LISTED = 20,
    WIDEST_NAME = 60,
};

typedef struct {
    const char *pattern; /* or NULL */
    unsigned position;
    bool has_exact;      /* a mangled name equals the pattern, so no other counts */
    Arena *builds_arena; /* NULL unless it is to choose among builds */
    unsigned matches, without_ptx;
    bool kernels_differ, names_differ;
    Builds builds;
    Table listed;
    PickedFunction picked;
} Picking;

static void forget_matches(Picking *picking)
{
    module_result_free(picking->picked.module);
    table_free(&picking->listed);
    *picking = (Picking){picking->pattern, picking->position, picking->has_exact, picking->builds_arena,
                         .listed.indent = 2};
    static const char *const titles[] = {"--pick", "target", "source", "line", "name"};
    for (size_t i = 0; i < G_N_ELEMENTS(titles); i++)
        table_add_column(&picking->listed, titles[i], i == 0 || i == 3 ? ALIGN_RIGHT : ALIGN_LEFT,
                         ELIDE_NEVER);
}

/* The mangled name is the one to copy into --kernel, so it is shown whole. */
static void list_match(Picking *picking, const ModuleResult *module, const FunctionResult *function)
{
    Table *table = &picking->listed;
    table_add_format(table, STYLE_DIM, "%u", picking->matches);
    table_add(table, STYLE_PLAIN, module->target ? module->target : "-");
    if (module->variant)
        table_add_format(table, STYLE_PLAIN, "%s (%s)", module->source, module->variant);
    else
        table_add(table, STYLE_PLAIN, module->source);
    table_add(table, STYLE_PLAIN, function->line ? arena_format(&table->arena, "%u", function->line) : "-");
    const char *demangled = shorten_name(&table->arena, function->demangled, WIDEST_NAME);
    if (g_str_equal(function->name, function->demangled))
        table_add(table, STYLE_PLAIN, function->name);
    else
        table_add_format(table, STYLE_PLAIN, "%s  [%s]", demangled, function->name);
}

static bool is_exact(const Picking *picking, const FunctionResult *function)
{
    return g_strcmp0(picking->pattern, function->name) == 0;
}

static unsigned merit_of(PickedFunction build)
{
    const FunctionResult *function = build.function;
    unsigned known = 4 * function->is_entry + 2 * (function->line && !function->damaged) +
                     is_known(function->metrics[METRIC_REGISTERS]);
    return known << 16 | MIN(build.module->target ? target_number(build.module->target) : 0, UINT16_MAX);
}

static void take(Picking *picking, PickedFunction candidate)
{
    if (picking->picked.module != candidate.module)
        module_result_free(picking->picked.module);
    picking->picked = candidate;
    picking->builds.shown = picking->matches;
}

static void weigh_build(Picking *picking, PickedFunction candidate)
{
    const FunctionResult *best = picking->picked.function;
    bool is_other = best && !g_str_equal(best->name, candidate.function->name);
    picking->names_differ |= is_other;
    picking->kernels_differ |= is_other && best->is_entry && candidate.function->is_entry;
    if (picking->position ? picking->matches == picking->position
                          : !best || merit_of(candidate) > merit_of(picking->picked))
        take(picking, candidate);
    builds_add(&picking->builds, picking->builds_arena, picking->matches, candidate.module,
               candidate.function);
}

static bool is_ambiguous(const Picking *picking)
{
    if (picking->position || picking->matches <= 1)
        return false;
    return !picking->builds_arena || picking->kernels_differ ||
           (picking->names_differ && !picking->picked.function->is_entry);
}

/* With no pattern, nothing further on could settle the matter. */
static bool is_hopeless(const Picking *picking)
{
    return !picking->pattern && picking->matches > MOST_LISTED && is_ambiguous(picking) &&
           (!picking->builds_arena || picking->kernels_differ);
}

static void consider(Picking *picking, ModuleResult *module, const FunctionResult *function)
{
    if (picking->has_exact && !is_exact(picking, function))
        return;
    if (!function->line && !picking->builds_arena) {
        picking->without_ptx++;
        return;
    }
    if (++picking->matches <= MOST_LISTED)
        list_match(picking, module, function);
    if (picking->builds_arena)
        weigh_build(picking, (PickedFunction){module, function});
    else if (picking->matches == MAX(picking->position, 1))
        take(picking, (PickedFunction){module, function});
}

static bool receive(ModuleResult *module, void *context)
{
    Picking *picking = context;
    VECTOR_EACH (function, module->functions)
        if (!picking->has_exact && is_exact(picking, function)) {
            picking->has_exact = true;
            forget_matches(picking);
        }
    VECTOR_EACH (function, module->functions)
        consider(picking, module, function);
    if (picking->picked.module != module)
        module_result_free(module);
    return !is_hopeless(picking);
}

static void print_matches(const Picking *picking, const Invocation *invocation)
{
    bool stopped_early = is_hopeless(picking);
    if (picking->pattern)
        print_error("--kernel '%s' is ambiguous: it matches %u functions", picking->pattern,
                    picking->matches);
    else
        print_error("--kernel is needed: there are %s%u functions", stopped_early ? "at least " : "",
                    picking->matches);
    Terminal terminal = terminal_of(stderr, invocation->color);
    table_print(&picking->listed, &terminal);
    if (picking->matches > MOST_LISTED)
        fprintf(stderr, "  and %u more\n", picking->matches - MOST_LISTED);
    print_note("narrow it with %s--target or --source, or take one with --pick N",
               picking->has_exact ? "" : "a fuller --kernel (a whole mangled name wins), ");
}

/* `explained` is true if reading has failed, which says enough about finding nothing. */
static bool check_pick(const Picking *picking, const Invocation *invocation, bool explained)
{
    const FunctionResult *function = picking->picked.function;
    if (is_ambiguous(picking))
        print_matches(picking, invocation);
    else if (function && function->damaged)
        print_error("%s cannot be shown, since its PTX has an error", function->name);
    else if (function)
        return true;
    else if (picking->matches)
        print_error("--pick %u is past the last match, which is %u", picking->position, picking->matches);
    else if (picking->without_ptx)
        print_error("the functions that match have machine code only, and no PTX to show");
    else if (!explained)
        print_error("the input has no function");
    return false;
}

Status pick_build(Invocation *invocation, unsigned position, PickedFunction *picked, Builds *builds)
{
    Picking picking = {invocation->pipeline.kernel, position,
                       .builds_arena = builds ? &invocation->arena : NULL};
    forget_matches(&picking);
    invocation->takes_every_match = true;
    Status status = read_inputs(invocation, receive, &picking);
    if (!check_pick(&picking, invocation, status == STATUS_ERROR)) {
        picking.picked.function = NULL;
        status = STATUS_ERROR;
    } else if (builds) {
        *builds = picking.builds;
        builds_keep_named(builds, picking.picked.function->name);
    }
    *picked = picking.picked;
    table_free(&picking.listed);
    return status;
}

Status pick_function(Invocation *invocation, unsigned position, PickedFunction *picked)
{
    return pick_build(invocation, position, picked, NULL);
}
