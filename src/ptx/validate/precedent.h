/* Compilers write the same few instructions over and over, with other registers. One that differs from a
   valid one in nothing that the checks look at is valid too. Private to this folder. */
#pragma once

#include "ir/function.h"

enum {
    PRECEDENT_SLOTS = 128
};

typedef struct {
    const Instruction *instruction; /* NULL if there is none yet */
    bool limits_integers;           /* some form of its mnemonic takes only certain numbers */
} Precedent;

/* The latest valid instruction for each slot, which mnemonics share by id. Empty when zeroed. */
typedef struct {
    Precedent slots[PRECEDENT_SLOTS];
} Precedents;

/* The instruction must have drawn no complaint. */
void precedents_add(Precedents *precedents, const Instruction *instruction);
bool precedents_cover(const Precedents *precedents, const Function *function, const Instruction *instruction);
