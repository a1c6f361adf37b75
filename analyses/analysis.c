#include "analyses/reports.h"

void analyse_function(Analysis *analysis)
{
    if (analysis->parts & (PART_EXPLANATION | PART_INSPECTION))
        analysis->parts |= PART_LISTING;
    if (analysis->parts & PART_LISTING)
        analysis->parts |= PART_SITES | PART_BLOCKS;
    if (analysis->parts & (PART_SITES | PART_SUMMARY))
        analysis->parts |= PART_ACCESSES;
    analysis->result->is_debug = analysis->function->module->is_debug;
    report_counts(analysis);
    report_control(analysis);
    report_pressure(analysis);
    report_memory_sizes(analysis);
    report_traffic(analysis);
    report_access_costs(analysis);
    report_allocations(analysis);
    report_tensor(analysis);
    if (analysis->parts & PART_SUMMARY)
        report_summary(analysis);
    if (analysis->parts & PART_BODY_HASH)
        report_body_hash(analysis);
    report_register_features(analysis);
    if (analysis->parts & PART_FINDINGS)
        report_lint(analysis);
    if (analysis->parts & PART_LISTING)
        report_listing(analysis);
    if (analysis->parts & PART_EXPLANATION)
        report_explanation(analysis);
    if (analysis->parts & PART_INSPECTION)
        report_inspection(analysis);
}
