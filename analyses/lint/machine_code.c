/* The rules that machine code can answer, for functions that have no PTX. Operands are not followed, so the
   evidence is in the opcodes and their order. */
#include "analyses/lint/pass.h"
#include "analyses/memory.h"
#include "analyses/operations.h"
#include "analyses/repeated.h"

static bool is_generic_or_local(G_GNUC_UNUSED const Lint *lint, const Operation *operation)
{
    return names_access(operation) && (operation->space == SPACE_GENERIC || operation->space == SPACE_LOCAL);
}

static void check_accesses(Lint *lint, IdSpan accesses)
{
    if (!accesses.count)
        return;
    Bitset slow = find_slow_paths(lint->arena, lint->function);
    VECTOR_EACH (id, accesses) {
        const Instruction *access = lint_instruction(lint, *id);
        if (access->operation->space == SPACE_GENERIC) {
            Subject subject = {RULE_GENERIC_ACCESS, access, 0, .is_mild = false};
            LINT_REPORT(lint, subject,
                        "%s goes through a generic pointer; if its space is always the same, say so with "
                        "__builtin_assume(__isGlobal(p))",
                        mnemonic_of(access));
        } else if (access->has_computed_address && !access->is_spill) {
            bool is_trig = bitset_has(slow, *id);
            Subject subject = {RULE_LOCAL_DYNAMIC_INDEX, access, is_trig, .is_mild = is_trig};
            LINT_REPORT(lint, subject,
                        "%s reaches local memory at an address that is computed at run time; %s",
                        mnemonic_of(access), indexing_fix(is_trig));
        }
    }
}

const LintPass machine_access_pass = {is_generic_or_local, check_accesses};

static bool uses_doubles(G_GNUC_UNUSED const Lint *lint, const Operation *operation)
{
    return is_f64_op(operation);
}

/* A float is widened, and a double is narrowed or compared after some arithmetic in the same block. Other
   doubles may take part, so this is a guess, and the finding is only a note. */
static void check_doubles(Lint *lint, IdSpan doubles)
{
    const Instruction *widening = NULL, *arithmetic = NULL;
    VECTOR_EACH (id, doubles) {
        const Instruction *instruction = lint_instruction(lint, *id);
        const Operation *operation = instruction->operation;
        if (widening && widening->block != instruction->block)
            widening = arithmetic = NULL;
        if (converts(operation, TYPE_F64, TYPE_F32))
            widening = instruction;
        else if (widening && !arithmetic && operation->opcode != OP_CVT)
            arithmetic = instruction;
        if (!arithmetic || !(converts(operation, TYPE_F32, TYPE_F64) || operation->opcode == OP_SETP))
            continue;
        Subject subject = {RULE_ACCIDENTAL_F64, arithmetic, 0, .is_mild = true};
        LINT_REPORT(lint, subject,
                    "%s seems to work on floats that are widened only for it; write literals with an f, and "
                    "call the float form of each function",
                    mnemonic_of(arithmetic));
        widening = arithmetic = NULL;
    }
}

const LintPass machine_double_pass = {uses_doubles, check_doubles};

static bool starts_or_awaits_multiply(G_GNUC_UNUSED const Lint *lint, const Operation *operation)
{
    return operation->opcode == OP_WGMMA_MMA_ASYNC ||
           (operation->opcode == OP_WGMMA_WAIT_GROUP && operation->repeat == 0);
}

/* Where ptxas serialises, it puts a wait for all groups after every multiply of the function. */
static void check_multiplies(Lint *lint, IdSpan selected)
{
    const Instruction *deepest = NULL;
    uint32_t count = 0;
    for (uint32_t at = 0; at < selected.count; at++) {
        const Instruction *multiply = lint_instruction(lint, selected.items[at]);
        if (multiply->operation->opcode != OP_WGMMA_MMA_ASYNC)
            continue;
        const Instruction *next =
            at + 1 < selected.count ? lint_instruction(lint, selected.items[at + 1]) : NULL;
        if (!next || next->operation->opcode == OP_WGMMA_MMA_ASYNC || next->block != multiply->block)
            return;
        count++;
        if (!deepest ||
            loop_depth(lint->function, multiply->block) > loop_depth(lint->function, deepest->block))
            deepest = multiply;
    }
    Subject subject = {RULE_WGMMA_SERIALIZED, deepest, 0, .is_mild = false};
    if (count > 1)
        LINT_REPORT(lint, subject,
                    "each of the %u wgmma multiplies is waited for before the next starts; unless the source "
                    "asks for that, ptxas has serialised them, and says why when it compiles the kernel",
                    count);
}

const LintPass machine_wgmma_pass = {starts_or_awaits_multiply, check_multiplies};

static bool is_call(G_GNUC_UNUSED const Lint *lint, const Operation *operation)
{
    return operation->effect == EFFECT_CALL;
}

static bool is_long_division(Text callee)
{
    static const char *const routines[] = {"__cuda_sm20_div_u64", "__cuda_sm20_div_s64",
                                           "__cuda_sm20_rem_u64", "__cuda_sm20_rem_s64"};
    for (size_t at = 0; at < G_N_ELEMENTS(routines); at++)
        if (text_contains(callee, routines[at]))
            return true;
    return false;
}

static void check_divisions(Lint *lint, IdSpan calls)
{
    VECTOR_EACH (id, calls) {
        const Instruction *call = lint_instruction(lint, *id);
        const Operand *callee = instruction_callee(call);
        Subject subject = {RULE_SLOW_DIVISION, call, 0, .cost = WIDE_DIVISION_COST};
        if (callee && is_long_division(operand_name(lint->function, callee)))
            LINT_REPORT(
                lint, subject,
                "%s runs a 64-bit division by a run-time value, which takes about 90 instructions; use "
                "32-bit indices, or multiply by a reciprocal that the host computes",
                mnemonic_of(call));
    }
}

const LintPass machine_division_pass = {is_call, check_divisions};
