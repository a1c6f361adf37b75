/* Puts each value down to one instruction, its main definition, looking through phis and copies. */
#pragma once

#include "ir/function.h"

/* By value; NONE for a .reg parameter. Where several definitions reach a value, the one in the deepest loop
   wins, and then the latest, since an accumulator's update says more than its first value. For the same
   reason, a literal that only initialises an accumulator is put down to the update. */
const InstructionId *find_main_definitions(Arena *arena, const Function *function);

/* True for a mov or cvta of registers, which may have a guard, and may pack or unpack them. */
bool moves_registers(const Instruction *instruction);

/* True for a literal, an address, a kernel parameter at a fixed place, and a move of one of these. */
bool is_fixed_value(const Function *function, ValueId id);
