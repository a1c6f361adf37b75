/* Runs the pipeline for a command, with the behaviour that all commands share. */
#pragma once

#include "cli/command.h"

/* pipeline_run() on the invocation's options; set their `parts`, or other paths, first. A path may be a
   database. It prints each
   module's diagnostics. Under --kernel, an exact mangled name in any module wins over globs and substrings,
   and modules left with neither functions nor diagnostics are dropped. The sink, which owns each module,
   also gets those that only carry diagnostics (is_module is false).

   Returns STATUS_ERROR if an input was not read whole, or --kernel, --target or --source matched nothing. */
Status read_inputs(Invocation *invocation, ModuleSink *sink, void *context);
