/* Runs the passes over one function. */
#include "analyses/lint/pass.h"

#include "analyses/locations.h"
#include "analyses/operations.h"
#include "analyses/reports.h"

enum {
    MOST_PASSES = 8
};

/* NULL ends each list. */
static const LintPass *const ptx_passes[MOST_PASSES] = {&access_pass, &barrier_pass,      &division_pass,
                                                        &double_pass, &local_memory_pass, &uninitialized_pass,
                                                        &wgmma_pass};
static const LintPass *const machine_passes[MOST_PASSES] = {&machine_access_pass, &machine_division_pass,
                                                            &machine_double_pass, &machine_wgmma_pass};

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

/* A function has far fewer distinct operations than instructions, so the passes are asked about those. The
   instructions are walked only if some pass selects one. */
static void select_instructions(const Lint *lint, const LintPass *const *passes, IdVector *selected)
{
    const Function *function = lint->function;
    uint32_t id_limit = operation_id_limit(function), any = 0;
    uint32_t *selectors =
        ARENA_ARRAY(lint->arena, uint32_t, id_limit); /* by operation: a bit for each pass */
    VECTOR_EACH (tally, function->tallies) {
        uint32_t bits = 0;
        for (size_t pass = 0; passes[pass]; pass++)
            bits |= (uint32_t)passes[pass]->selects(lint, tally->operation) << pass;
        selectors[tally->operation->id] = bits;
        any |= bits;
    }
    for (InstructionId id = 0; any && id < function->instructions.count; id++) {
        const Instruction *instruction = &function->instructions.items[id];
        uint32_t bits = selectors[instruction->operation->id];
        for (; bits && is_reachable(function, instruction->block); bits &= bits - 1)
            VECTOR_PUSH(lint->arena, selected[__builtin_ctz(bits)], id);
    }
}

void report_lint(Analysis *analysis)
{
    const LintPass *const *passes = analysis->function->is_machine_code ? machine_passes : ptx_passes;
    report_defects(analysis);
    Lint lint = {.analysis = analysis, .function = analysis->function, .arena = analysis->scratch};
    IdVector selected[MOST_PASSES] = {0};
    select_instructions(&lint, passes, selected);
    for (size_t pass = 0; passes[pass]; pass++)
        passes[pass]->run(&lint, (IdSpan){selected[pass].items, selected[pass].count});
    lint_keep_findings(&lint);
}
