/* The data of the page's Kernel view, which web/src/kernel/data.ts describes. It is private to the page. */
#pragma once

#include "render/json.h"
#include "results/results.h"

/* What the pipeline must have built. */
#define KERNEL_JSON_PARTS ((ResultParts)(PART_EXPLANATION | PART_INSPECTION | PART_FINDINGS))

/* A new reference. Any function will do, also one that is damaged or has only machine code. */
json_t *kernel_json(const ModuleResult *module, const FunctionResult *function);
