/* Builds a function's Explanation from its listing. */
#include "analyses/explain/explainer.h"
#include "analyses/reports.h"
#include "results/hot_loop.h"

void report_explanation(Analysis *analysis)
{
    const InstructionId *definitions = find_main_definitions(analysis->scratch, analysis->function);
    Explainer explainer = {analysis,
                           analysis->function,
                           analysis->result->listing,
                           ARENA_ZEROED(analysis->kept, Explanation, 1),
                           definitions,
                           .uses = find_uses(analysis->scratch, analysis->function, definitions)};
    const Pressure *pressure = pressure_of(analysis);
    uint32_t hottest = hottest_loop(explainer.listing);
    explain_places(&explainer);
    explain_loops(&explainer);
    explainer.explanation->peak = explain_peak(&explainer, pressure->peak_point, pressure->peak_instruction,
                                               hottest == NONE ? NO_LOOP : hottest + 1);
    explain_regions(&explainer);
    explain_inlined(&explainer);
    explain_allocation(&explainer);
    analysis->result->explanation = explainer.explanation;
}
