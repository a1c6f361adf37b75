/* Reads what a machine instruction does from its mnemonic, such as LDG.128 or HMMA.16816.F32.BF16. */
#pragma once

#include "ir/operation.h"

/* The operation keeps `mnemonic`, which must end in NUL. Its id is 0. */
Operation sass_operation(Text mnemonic);
