#include "cli/sources.h"

#include "cli/databases.h"

SourceOptions source_options(Invocation *invocation, const char *const *roots)
{
    const char **inputs = ARENA_ZEROED(&invocation->arena, const char *, invocation->operand_count + 1);
    SourceOptions options = {roots, .inputs = inputs};
    for (unsigned i = 0; i < invocation->operand_count; i++) {
        const char *database = database_input(invocation, invocation->operands[i]).path;
        inputs[i] = database ? database : invocation->operands[i];
        if (invocation->operand_count == 1)
            options.database = database;
    }
    return options;
}
