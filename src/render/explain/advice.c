/* Advises which registers to free, so that the kernel stops spilling or has more resident warps. */
#include "render/explain/view.h"

enum {
    MOST_CHOICES = 4,
    FEW_REGISTERS = 24,
};

static const char *const remedies[ROLE_COUNT] = {
    [ROLE_THROUGH] = "The loop never touches them: make them after it, or park them in shared memory",
    [ROLE_INVARIANT] = "The loop only reads them: compute or load them where they are used",
    [ROLE_TEMPORARY] = "They last part of an iteration: unroll less, or work on fewer at a time",
    [ROLE_OUTSIDE] = "Make each nearer to its use, or work on fewer at a time",
    [ROLE_CARRIED] = "Every iteration updates them: give each thread fewer, as with a smaller tile",
};

/* The registers that ptxas allocated, or else the most that it may allocate. */
static double register_limit(const FunctionResult *function)
{
    return function
        ->metrics[is_known(function->metrics[METRIC_REGISTERS]) ? METRIC_REGISTERS : METRIC_REGISTER_CAP];
}

double region_budget(const FunctionResult *function, const BudgetRegion *region)
{
    if (region->start != NONE)
        return region->budget ? region->budget : UNKNOWN;
    return register_limit(function);
}

double region_headroom(const FunctionResult *function, const BudgetRegion *region)
{
    return region_budget(function, region) - peak_kept(&region->peak);
}

bool has_spills(const FunctionResult *function)
{
    const double *metrics = function->metrics;
    return metrics[METRIC_SPILL_STORE_BYTES] > 0 || metrics[METRIC_SPILL_LOAD_BYTES] > 0 ||
           metrics[METRIC_SPILL_INSTRUCTIONS] > 0;
}

static void show_choice(ExplainView *view, const Peak *peak, double wanted)
{
    IdVector chosen = peak_choose_groups(view->arena, peak, (uint32_t)wanted);
    uint32_t shown = rows_to_show(view, chosen.count, MOST_CHOICES);
    view->document->indent += 2;
    for (HeldRole role = 0; role < ROLE_COUNT; role++) {
        g_autoptr(GString) list = g_string_new(NULL);
        for (uint32_t at = 0; at < shown; at++) {
            const HeldGroup *group = &peak->groups.items[chosen.items[at]];
            if (group->role == role)
                append_listed(list, ", ", "%u %s%sfrom %s", group->registers,
                              is_matrix_use(group->use) ? use_noun(group->use) : "",
                              is_matrix_use(group->use) ? " " : "", place_of_group(view, group));
        }
        if (list->len)
            document_line(view->document, STYLE_PLAIN, "%s. %s.", list->str, remedies[role]);
    }
    if (!chosen.count)
        document_line(view->document, STYLE_DIM,
                      "None would do: the %s holds fewer, and the rest are ptxas's own.",
                      view->function->is_machine_code ? "code" : "PTX");
    document_more(view->document, chosen.count - shown, "--detail");
    view->document->indent -= 2;
}

static bool is_known_not_to_spill(const FunctionResult *function)
{
    return !has_spills(function) && (is_known(function->metrics[METRIC_SPILL_STORE_BYTES]) ||
                                     is_known(function->metrics[METRIC_SPILL_INSTRUCTIONS]));
}

static void advise_on_regions(ExplainView *view)
{
    bool is_over = false;
    VECTOR_EACH (region, view->explanation->regions) {
        double excess = -region_headroom(view->function, region);
        if (!(excess > 0))
            continue;
        is_over = true;
        if (is_known_not_to_spill(view->request->function)) {
            document_line(view->document, STYLE_PLAIN,
                          "The code at %s seems %.0f over its budget, but ptxas fitted it with no spill.",
                          place_of(view, region->peak.instruction), excess);
            continue;
        }
        document_line(view->document, STYLE_WARNING,
                      "To fit its budget, the code at %s must free about %.0f of these:",
                      place_of(view, region->peak.instruction), excess);
        show_choice(view, &region->peak, excess);
    }
    if (!is_over && view->function->is_machine_code && has_spills(view->function))
        document_line(
            view->document, STYLE_WARNING,
            "It spills, so give the region with the least headroom a larger budget or fewer values.");
    else if (!is_over)
        document_line(
            view->document, STYLE_PLAIN,
            "setmaxnreg shares the registers out, so watch each region's headroom and not the total.");
}

/* Counts the words of the stack frame that no local array accounts for. */
static double registers_spilled(const FunctionResult *function)
{
    return ceil((function->metrics[METRIC_FRAME_BYTES] - function->metrics[METRIC_LOCAL_BYTES]) / 4);
}

static void advise_on_spills(ExplainView *view)
{
    const Peak *peak = &view->explanation->peak;
    double limit = register_limit(view->function);
    double excess = view->function->is_machine_code ? peak->spilled
                    : peak_kept(peak) > limit       ? peak_kept(peak) - limit
                                                    : registers_spilled(view->function);
    if (excess > 0)
        document_line(view->document, STYLE_WARNING, "To avoid spills, %sfree about %.0f of these:",
                      limit < MOST_THREAD_REGISTERS - 1
                          ? arena_format(view->arena, "raise the limit of %.0f registers, or ", limit)
                          : "",
                      excess);
    else if (view->function->is_machine_code)
        document_line(view->document, STYLE_WARNING, "To spill less, free some of these:");
    else
        document_line(view->document, STYLE_WARNING,
                      "The live values would fit, but ptxas needs registers of its own too. "
                      "The easiest to free:");
    show_choice(view, peak, fmin(fmax(excess, 1), peak_kept(peak)));
}

static void advise_on_occupancy(ExplainView *view)
{
    const double *metrics = view->function->metrics;
    double shared = metrics[METRIC_SHARED_BYTES_TO_FREE];
    document_line(view->document, STYLE_PLAIN, "To go from %s to %s occupancy, free %s%s%s, from these:",
                  format_function_metric(view->arena, view->function, METRIC_OCCUPANCY),
                  format_metric(view->arena, METRIC_NEXT_OCCUPANCY, metrics[METRIC_NEXT_OCCUPANCY]),
                  shared > 0 ? arena_format(view->arena, "%.0f shared bytes and ", shared) : "",
                  metrics[METRIC_OCCUPANCY_BASIS] == BASIS_ESTIMATED ? "an estimated " : "",
                  format_count(view->arena, (size_t)metrics[METRIC_REGISTERS_TO_FREE], "register"));
    show_choice(view, &view->explanation->peak, metrics[METRIC_REGISTERS_TO_FREE]);
}

static void advise_in_general(ExplainView *view)
{
    const double *metrics = view->function->metrics;
    if (is_known(metrics[METRIC_OCCUPANCY]) && metrics[METRIC_OCCUPANCY_IS_PARTIAL] != 1) {
        document_line(view->document, STYLE_GOOD, "Fewer registers would not raise its occupancy of %s.",
                      format_function_metric(view->arena, view->function, METRIC_OCCUPANCY));
        return;
    }
    if (peak_kept(&view->explanation->peak) <= FEW_REGISTERS) {
        document_line(view->document, STYLE_GOOD, "So few are live that there is little to gain.");
        return;
    }
    document_line(view->document, STYLE_PLAIN, "The easiest way to free a quarter of the registers:");
    show_choice(view, &view->explanation->peak, ceil(peak_kept(&view->explanation->peak) / 4.0));
}

void show_advice(ExplainView *view)
{
    if (!view->explanation || !peak_kept(&view->explanation->peak) ||
        is_debug_build(view->request->module, view->request->function))
        return;
    document_heading(view->document, "What to change");
    if (view->explanation->regions.count)
        advise_on_regions(view);
    else if (has_spills(view->function) || warns_of_spills(view->function))
        advise_on_spills(view);
    else if (view->function->metrics[METRIC_REGISTERS_TO_FREE] > 0)
        advise_on_occupancy(view);
    else
        advise_in_general(view);
}
