/* One function explained, as text or JSON. It needs PART_EXPLANATION and PART_FINDINGS. */
#pragma once

#include "render/explain/builds.h"
#include "results/source_file.h"

typedef enum {
    ANNOTATE_NOTHING,
    ANNOTATE_SOURCE, /* or the PTX, if no source is found */
    ANNOTATE_PTX,
} AnnotateMode;

typedef struct {
    const ModuleResult *module;
    const FunctionResult *function;
    Builds builds;
    SourceFinder sources;
    AnnotateMode annotate;
    bool detail; /* lists are whole, and name each value */
} Subject;

void explain_text(const Subject *subject, const Terminal *terminal);
void explain_json(const Subject *subject, FILE *stream);
