/* Builds a function's Explanation, once its listing is there. */
#include "analyses/definitions.h"
#include "analyses/explain/explainer.h"
#include "analyses/reports.h"
#include "results/hot_loop.h"

static Summit summit_of(Explainer *explainer)
{
    const Pressure *pressure = pressure_of(explainer->analysis);
    uint32_t hottest = hottest_loop(explainer->listing);
    return (Summit){pressure->peak_point, pressure->peak_instruction,
                    hottest == NONE ? NO_LOOP : hottest + 1};
}

void report_explanation(Analysis *analysis)
{
    const Function *function = analysis->function;
    Arena *arena = analysis->scratch;
    Explainer explainer = {analysis,
                           function,
                           analysis->result->listing,
                           ARENA_ZEROED(analysis->kept, Explanation, 1),
                           liveness_new(arena, function),
                           find_main_definitions(arena, function),
                           find_mentions(arena, function),
                           .stamps = ARENA_ZEROED(arena, uint32_t, function->blocks.count),
                           .queue = ARENA_ARRAY(arena, BlockId, function->blocks.count)};
    explain_places(&explainer);
    explain_loops(&explainer);
    explainer.explanation->peak = explain_peak(&explainer, summit_of(&explainer));
    explain_regions(&explainer);
    explain_inlined(&explainer);
    analysis->result->explanation = explainer.explanation;
}
