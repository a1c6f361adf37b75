/* Judges what lint finds in a function now, against what it found. */
#pragma once

#include "gate/comparison.h"

/* The rules of which a further warning, or a further finding, would fail this entry. */
RuleSet gated_rules(const Comparison *comparison, const Entry *entry, const Terms *terms);

void judge_findings(Comparison *comparison, Entry *entry, const Terms *terms);
