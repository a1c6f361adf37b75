/* Tells PTX from other text, and brings it to the one encoding that the scanner reads. */
#pragma once

#include "input/blob.h"

/* Offsets into PTX are 32 bits wide. */
#define PTX_SIZE_LIMIT ((size_t)2 << 30)
#define PTX_TOO_LARGE "the PTX is larger than the limit of 2 GiB"

/* True if some line starts with a module-level directive. That is enough for a file that the user named. */
bool ptx_text_has_directive(Text text);

/* True if the text opens as PTX does, and is not some other language that embeds PTX. */
bool ptx_text_opens_as_ptx(Text text);

/* The name after the first .target; empty if there is none. */
Text ptx_text_target(Text text);

/* What follows the line's '#'. Its data is NULL if the line is not for the C preprocessor. */
Text preprocessor_directive(Text line);

/* True for a line such as `# 12 "k.cu"` or `#line 12`. */
bool is_line_marker(Text line);

bool ptx_text_is_utf16(Text text);

/* The text without its byte-order mark, converted to UTF-8 if the mark said UTF-16. It has no owner if that
   conversion failed. */
Blob ptx_text_decode(const Blob *blob);

/* The text with LF in place of CR, if its lines end in a lone CR. */
Blob ptx_text_fix_line_ends(const Blob *blob);

/* Opens, decodes and fixes any other text that users save: a log, a baseline, a config or SQL. */
Blob text_file_open(const char *path);
