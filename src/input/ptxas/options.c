/* The options of a build that are worth repeating when its PTX is assembled again. */
#include "input/ptxas/steps.h"

typedef struct {
    const char *name, *short_name;
    bool takes_value;
} KnownOption;

static const KnownOption known_options[] = {
    {"allow-expensive-optimizations", "allow-expensive-optimizations", true},
    {"compile-only", "c", false},
    {"def-load-cache", "dlcm", true},
    {"def-store-cache", "dscm", true},
    {"device-debug", "g", false},
    {"device-function-maxrregcount", "func-maxrregcount", true},
    {"device-stack-protector", "device-stack-protector", true},
    {"disable-optimizer-constants", "disable-optimizer-consts", false},
    {"dont-merge-basicblocks", "no-bb-merge", false},
    {"extensible-whole-program", "ewp", false},
    {"fmad", "fmad", true},
    {"force-load-cache", "flcm", true},
    {"force-store-cache", "fscm", true},
    {"generate-line-info", "lineinfo", false},
    {"legacy-bar-warp-wide-behavior", "legacy-bar-warp-wide-behavior", false},
    {"make-errors-visible-at-exit", "make-errors-visible-at-exit", false},
    {"maxntid", "maxntid", true},
    {"maxrregcount", "maxrregcount", true},
    {"minnctapersm", "minnctapersm", true},
    {"Ofast-compile", "Ofc", true},
    {"opt-level", "O", true},
    {"optimize-float-atomics", "opt-fp-atomics", false},
    {"override-directive-values", "override-directive-values", false},
    {"position-independent-code", "pic", true},
    {"register-usage-level", "regUsageLevel", true},
    {"return-at-end", "ret-end", false},
    {"sanitize", "sanitize", true},
    {"sp-bounds-check", "sp-bounds-check", false},
};

/* NULL if the option is not known. `*value` is set to a value that is part of the same word, as in -O2 or
   -fmad=false, or else to NULL. */
static const KnownOption *recognise(const char *word, const char **value)
{
    Text name = text_of(word + strspn(word, "-"));
    bool is_level = g_str_has_prefix(word, "-O") && g_ascii_isdigit(word[2]);
    name.length = is_level ? 1 : strcspn(name.data, "=");
    *value = name.data[name.length] ? name.data + name.length + !is_level : NULL;
    for (size_t at = 0; word[0] == '-' && at < G_N_ELEMENTS(known_options); at++)
        if (text_is(name, known_options[at].name) || text_is(name, known_options[at].short_name))
            return &known_options[at];
    return NULL;
}

static bool is_plain(const char *value)
{
    return value && *value && !value[strspn(value, G_CSET_a_2_z G_CSET_DIGITS ",")];
}

void reuse_options(StringVector *arguments, Arena *arena, const char *recorded, const char *const *given)
{
    const char *spelled[G_N_ELEMENTS(known_options)] = {0};
    g_auto(GStrv) words = g_strsplit_set(recorded ? recorded : "", " \t", 0);
    const char *value;
    for (char **word = words; *word; word++) {
        const KnownOption *option = recognise(*word, &value);
        if (option && !option->takes_value)
            spelled[option - known_options] = arena_format(arena, "--%s", option->name);
        else if (option && is_plain(value ? value : word[1]))
            spelled[option - known_options] =
                arena_format(arena, "--%s=%s", option->name, value ? value : word[1]);
    }
    for (; given && *given; given++) {
        const KnownOption *option = recognise(*given, &value);
        if (option)
            spelled[option - known_options] = NULL;
    }
    for (size_t at = 0; at < G_N_ELEMENTS(known_options); at++)
        if (spelled[at])
            VECTOR_PUSH(arena, *arguments, spelled[at]);
}
