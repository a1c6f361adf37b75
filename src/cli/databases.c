#include "cli/databases.h"

#include "cli/messages.h"
#include "store/load.h"
#include "store/schema.h"

DatabaseInput database_input(Invocation *invocation, const char *operand)
{
    if (g_file_test(operand, G_FILE_TEST_EXISTS) || g_str_equal(operand, "-"))
        return (DatabaseInput){is_sqlite_file(operand) ? operand : NULL, invocation->label};
    for (const char *at = strchr(operand, '@'); at; at = strchr(at + 1, '@')) {
        const char *path = arena_text(&invocation->arena, (Text){operand, (size_t)(at - operand)});
        if (is_sqlite_file(path))
            return (DatabaseInput){path, at + 1};
    }
    return (DatabaseInput){0};
}

void warn_if_incomplete(Database *database, const char *path)
{
    g_autofree char *problem = describe_all_gaps(database, NULL);
    if (problem)
        print_warning("%s: %s", path, problem);
}
