/* Source files as the page takes them. */
#pragma once

#include "input/sources.h"
#include "render/json.h"

/* A page holds whole files and is shown to others, so it reads only under --source-root. */
SourceReader *page_source_reader_new(SourceOptions options);

/* NULL if the file cannot be quoted, or is too large for a page. */
const SourceFile *page_source_find(SourceReader *reader, const char *input, const SourceLocation *location);

/* {"isNewer", "isGuess"}. Where the file lies on this machine is left out. */
json_t *json_of_source_caveats(const SourceFile *file);
