/* What `check` and `diff` write. */
#pragma once

#include "gate/comparison.h"
#include "render/terminal.h"

/* In the order of the commands' formats. */
typedef enum {
    GATE_TEXT,
    GATE_JSON,
    GATE_MARKDOWN,
    GATE_JUNIT, /* only for a check */
} GateFormat;

typedef struct {
    GateFormat format;
    const char *advice; /* a last sentence, or NULL */
    bool is_accepted;   /* of a check: the baseline now holds the changes */
    uint32_t top;       /* of a diff: the longest list */
} GateView;

void render_check(const Comparison *comparison, const GateView *view, const Terminal *terminal);
void render_diff(const Comparison *comparison, const GateView *view, const Terminal *terminal);
