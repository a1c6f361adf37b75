/* The columns of the overview, which both deliveries give in the same order. */
#pragma once

#include "render/json.h"
#include "results/results.h"

/* Those that come before the metrics. */
#define IDENTITY_COLUMNS "id", "name", "demangled", "kind", "source", "target", "label"

#define MOST_ERRORS 200

/* What every page starts from: Info in web/src/data/source.ts. Takes over `errors`, the first
   MOST_ERRORS of them as [source, line, message]. */
json_t *json_of_info(const char *title, json_t *errors, json_int_t error_count);

/* A function as a row, with the values that the view `functions` would hold. */
json_t *json_of_row(uint32_t id, const ModuleResult *module, const FunctionResult *function);
