#include "analyses/lint/needs.h"

static bool is_for_a_warpgroup(Opcode opcode)
{
    return opcode == OP_WGMMA_MMA_ASYNC || opcode == OP_WGMMA_FENCE || opcode == OP_SETMAXNREG;
}

unsigned own_needs_of(const Mnemonic *mnemonic, uint32_t operand_count)
{
    bool is_aligned = mnemonic_has(mnemonic, MOD_ALIGNED);
    if (mnemonic->info.effect != EFFECT_BARRIER)
        return is_aligned
                   ? NEEDS_WARP | NEEDS_NO_EXIT | (is_for_a_warpgroup(mnemonic->opcode) ? NEEDS_WARPGROUP : 0)
                   : 0;
    is_aligned |= mnemonic->opcode == OP_BAR || mnemonic->opcode == OP_BAR_RED;
    /* An id is one operand, and bar.red adds a result and a predicate; any more is a count of threads. */
    bool has_thread_count = operand_count > (mnemonic->info.writes == WRITES_FIRST ? 3 : 1);
    return IS_BARRIER | (is_aligned ? NEEDS_WARP : 0) | (has_thread_count ? 0 : NEEDS_BLOCK);
}
