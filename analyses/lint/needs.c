#include "analyses/lint/needs.h"

static bool is_for_a_warpgroup(Opcode opcode)
{
    return opcode == OP_WGMMA_MMA_ASYNC || opcode == OP_WGMMA_FENCE || opcode == OP_SETMAXNREG;
}

unsigned own_needs_of(const Operation *operation, uint32_t operand_count)
{
    bool is_aligned = has_modifier(operation, MOD_ALIGNED);
    if (operation->effect != EFFECT_BARRIER)
        return is_aligned ? NEEDS_WARP | NEEDS_NO_EXIT |
                                (is_for_a_warpgroup(operation->opcode) ? NEEDS_WARPGROUP : 0)
                          : 0;
    is_aligned |= operation->opcode == OP_BAR || operation->opcode == OP_BAR_RED;
    /* An id is one operand, and bar.red adds a result and a predicate; any more is a count of threads. */
    bool has_thread_count = operand_count > (operation->writes == WRITES_FIRST ? 3 : 1);
    return IS_BARRIER | (is_aligned ? NEEDS_WARP : 0) | (has_thread_count ? 0 : NEEDS_BLOCK);
}
