/* Digests of what an analysis depends on, by which a stored analysis is found and reused. */
#pragma once

#include "pipeline/pipeline.h"

/* The version and a hash of the analyser's sources, such as 0.1.0+3f9a0c51e7d2. */
extern const char analyser_identity[];

/* Digests the options that affect a unit's results. The digest is unset if results also depend on something
   else: on included files, or on whether another module has the exact name that --kernel gives. */
Digest options_digest(const PipelineOptions *options);

/* Digests all the code that the unit holds, but not where it was found. */
Digest unit_content_digest(const InputUnit *unit);

/* Digests only the size and the two ends of the code. It picks the shard, so no release may change it. */
Digest unit_sample_digest(const InputUnit *unit);

/* The key under which the unit's analysis is stored. */
Digest analysis_key(Digest options, Digest content, const InputUnit *unit);
