#include "analyses/lint/lint.h"

#include "analyses/lanes/warp.h"
#include "analyses/locations.h"
#include "analyses/reports.h"

bool is_compile_time(Lint *lint, const Operand *operand)
{
    int64_t constant;
    return operand && (operand_constant(lint->function, operand, &constant) ||
                       lanes_are_constant(warp_operand(model_warp(lint->analysis), operand, 64)));
}

bool lint_spend(Lint *lint, Rule rule, uint64_t steps)
{
    enum {
        STEPS_FOR_ANY_FUNCTION = 1 << 22,
        STEPS_PER_INSTRUCTION = 64,
    };
    lint->steps[rule] += steps;
    if (lint->steps[rule] <=
        STEPS_FOR_ANY_FUNCTION + (uint64_t)STEPS_PER_INSTRUCTION * lint->function->instructions.count)
        return true;
    give_up_on(lint->analysis, rule);
    return false;
}

static void report_defects(Analysis *analysis)
{
    static const Rule rules[] = {[DEFECT_INVALID] = RULE_INVALID_INSTRUCTION,
                                 [DEFECT_UNDECLARED] = RULE_UNDECLARED_NAME,
                                 [DEFECT_UNCHECKED] = RULE_UNCHECKED_INSTRUCTION};
    VECTOR_EACH (defect, analysis->function->defects) {
        const SourceLocation *source =
            defect->instruction == NONE ? NULL : source_of(analysis, defect->instruction);
        Finding *finding = finding_add(&analysis->result->findings, analysis->kept, rules[defect->kind],
                                       defect->line, source, arena_string(analysis->kept, defect->message));
        finding->column = defect->column;
        if (defect->is_doubtful)
            finding->severity = SEVERITY_WARNING;
    }
}

void report_lint(Analysis *analysis)
{
    report_defects(analysis);
    Lint lint = {.analysis = analysis, .function = analysis->function, .arena = analysis->scratch};
    lint_accesses(&lint);
    lint_divisions(&lint);
    lint_doubles(&lint);
    lint_local_memory(&lint);
    lint_uninitialized(&lint);
    lint_wgmma(&lint);
    lint_barriers(&lint);
    lint_finish(&lint);
}
