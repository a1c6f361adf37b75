/* ISA 9.4's section for a compiler's own IR, which is raw text that may hold anything. Nothing in it bears on
   a figure, so the outline and the scanner both take it whole. */
#pragma once

#include "base/text.h"

#define SOURCE_SECTION ".nv_intermediate_source_section"

/* From its keyword, with which the text starts, to its last brace; 0 if it is not closed. */
size_t source_section_length(Text text);
