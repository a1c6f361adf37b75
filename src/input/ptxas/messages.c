/* ptxas's messages look like "ptxas FILE, line 12; error   : MESSAGE" or "ptxas fatal   : MESSAGE". */
#include "input/ptxas/steps.h"

enum {
    MOST_MESSAGES = 20
};

/* Where the text of a line starts. The module's first line is line 1. */
static Place place_of(const PtxasInput *input, uint64_t line)
{
    Text module = input->module;
    size_t at = 0;
    uint32_t passed = 0;
    for (; passed + 1 < line && text_find(module, at, '\n') + 1 < module.length; passed++)
        at = text_find(module, at, '\n') + 1;
    while (at < module.length && (module.data[at] == ' ' || module.data[at] == '\t'))
        at++;
    return (Place){(uint32_t)((size_t)(module.data - input->file.data) + at), input->first_line + passed};
}

static void add_message(const char *line, Severity severity, const char *message, const PtxasInput *input,
                        Arena *arena, Diagnostics *diagnostics)
{
    const char *place = strstr(line, PTXAS_INPUT_NAME ", line ");
    if (place)
        diagnose_at(diagnostics, arena, severity, input->file,
                    place_of(input, g_ascii_strtoull(place + strlen(PTXAS_INPUT_NAME ", line "), NULL, 10)),
                    "ptxas: %s", message);
    else
        diagnose(diagnostics, arena, severity, "ptxas: %s", message);
}

/* NULL if the line holds no error or warning. */
static const char *message_of(const char *line, Severity *severity)
{
    static const char *const marks[] = {" warning : ", " error   : ", " fatal   : "};
    for (size_t at = 0; at < G_N_ELEMENTS(marks); at++) {
        const char *mark = strstr(line, marks[at]);
        *severity = at ? SEVERITY_ERROR : SEVERITY_WARNING;
        if (mark)
            return mark + strlen(marks[at]);
    }
    return NULL;
}

const char *read_messages(Text printed, const PtxasInput *input, Arena *arena, Diagnostics *diagnostics)
{
    const char *other = NULL;
    unsigned counts[SEVERITY_ERROR + 1] = {0};
    for (Text rest = printed; rest.length;) {
        g_autofree char *line = g_strchomp(text_copy(text_take_line(&rest)));
        Severity severity;
        const char *message = message_of(line, &severity);
        if (message && !strstr(message, "aborted due to errors") && counts[severity]++ < MOST_MESSAGES)
            add_message(line, severity, message + strspn(message, " "), input, arena, diagnostics);
        else if (!message && !other && *line && *line != ' ' && !g_str_has_prefix(line, "ptxas info"))
            other = arena_string(arena, line);
    }
    return other;
}
