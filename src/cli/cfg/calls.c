/* cfg --calls: chooses a module, and the functions in it from which to draw the calls. */
#include "render/graph/calls.h"
#include "cli/cfg/modes.h"
#include "cli/inputs.h"
#include "cli/messages.h"
#include "results/figures.h"
#include "results/names.h"

enum {
    MOST_LISTED = 20
};

typedef enum {
    MATCH_NONE,
    MATCH_LOOSE,
    MATCH_EXACT,
} Match;

typedef struct {
    Arena *arena;
    const char *pattern; /* or NULL */
    unsigned position;
    Match best;
    unsigned matches; /* modules with a match that good */
    const char *listed[MOST_LISTED];
    ModuleResult *module;
} Choice;

static Match match_of(const char *pattern, const FunctionResult *function)
{
    if (!function->line || (pattern && !name_matches(pattern, function->name, function->demangled)))
        return MATCH_NONE;
    return g_strcmp0(pattern, function->name) == 0 ? MATCH_EXACT : MATCH_LOOSE;
}

static bool receive(ModuleResult *module, void *context)
{
    Choice *choice = context;
    Match match = MATCH_NONE;
    VECTOR_EACH (function, module->functions)
        match = MAX(match, match_of(choice->pattern, function));
    if (match > choice->best) {
        g_clear_pointer(&choice->module, module_result_free);
        choice->best = match;
        choice->matches = 0;
    }
    bool counts = match && match == choice->best;
    if (counts && choice->matches < MOST_LISTED)
        choice->listed[choice->matches] =
            arena_format(choice->arena, "%s (%s)", module->source, or_unknown(module->target));
    if (counts && ++choice->matches == MAX(choice->position, 1))
        choice->module = module;
    else
        module_result_free(module);
    return true;
}

static bool check_choice(const Choice *choice, Status status)
{
    if (choice->matches > 1 && !choice->position) {
        print_error("--calls draws one module, and %u match; narrow it with --kernel, --target or --source",
                    choice->matches);
        for (unsigned at = 0; at < MIN(choice->matches, MOST_LISTED); at++)
            print_note("--pick %u takes %s", at + 1, choice->listed[at]);
        return false;
    }
    if (!choice->module && choice->matches)
        print_error("--pick %u is past the last match, which is %u", choice->position, choice->matches);
    else if (!choice->module && status != STATUS_ERROR && choice->pattern)
        print_error("no function with PTX matches --kernel '%s'", choice->pattern);
    else if (!choice->module && status != STATUS_ERROR)
        print_error("the input has no function with PTX");
    return choice->module;
}

/* Kernels come first, and of each kind those that call, so that a budget cuts off the least telling. */
static IdSpan roots_of(const Choice *choice)
{
    IdVector roots = {0};
    for (unsigned rank = 4; rank-- > 0;)
        for (uint32_t at = 0; at < choice->module->functions.count; at++) {
            const FunctionResult *function = &choice->module->functions.items[at];
            if (2U * (function->calls.count > 0) + function->is_entry == rank &&
                match_of(choice->pattern, function) == choice->best)
                VECTOR_PUSH(choice->arena, roots, at);
        }
    return (IdSpan){roots.items, roots.count};
}

Status draw_calls(Invocation *invocation, Output *output)
{
    const CfgSettings *settings = invocation->settings;
    /* The pipeline would drop the callees that the pattern does not match. */
    Choice choice = {&invocation->arena, g_steal_pointer(&invocation->pipeline.kernel),
                     .position = settings->pick};
    Status status = read_inputs(invocation, receive, &choice);
    g_autoptr(ModuleResult) module = choice.module;
    if (!check_choice(&choice, status))
        return STATUS_ERROR;
    uint32_t budget = settings->most_nodes ? settings->most_nodes : DEFAULT_CALL_NODES;
    uint32_t left_out = 0;
    g_autofree char *dot =
        calls_dot(&(CallView){module, roots_of(&choice), settings->no_fold ? UINT32_MAX : budget}, &left_out);
    if (left_out)
        print_note("left out %s; see more with --kernel, --max-nodes N or --no-fold",
                   format_count(&invocation->arena, left_out, "function"));
    return write_graph(invocation, dot, output) ? status : STATUS_ERROR;
}
