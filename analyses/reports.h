/* The steps of analyse_function(). Each writes its own part of the result. */
#pragma once

#include "analyses/analysis.h"

void report_counts(Analysis *analysis);
void report_mnemonics(Analysis *analysis);
void report_control(Analysis *analysis);
void report_repeated_costs(Analysis *analysis);
void report_blocks(Analysis *analysis);
void report_pressure(Analysis *analysis);
void report_register_features(Analysis *analysis);
void report_traffic(Analysis *analysis);
void report_access_costs(Analysis *analysis);
void report_allocations(Analysis *analysis);
void report_tensor(Analysis *analysis);
void report_summary(Analysis *analysis);
void report_body_hash(Analysis *analysis);
void report_lint(Analysis *analysis);
void report_listing(Analysis *analysis);
void report_explanation(Analysis *analysis);
void report_inspection(Analysis *analysis);
