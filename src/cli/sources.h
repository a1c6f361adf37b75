/* The source reader as the commands set it up. */
#pragma once

#include "cli/command.h"
#include "input/sources.h"

/* The row of --source-root, for a `const char **` at this offset in a command's settings. */
#define SOURCE_ROOT_OPTION(offset)                                                             \
    {                                                                                          \
        "source-root", "DIR", option_folders, offset,                                          \
            .help = "Also quote source files under DIR, and look there first; may be repeated" \
    }

/* For the invocation's operands. `roots` are those of --source-root. */
SourceOptions source_options(Invocation *invocation, const char *const *roots);
