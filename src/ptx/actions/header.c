/* The parser's actions for .version, .target and .address_size. */
#include "ptx/actions/builder.h"
#include "ptx/forms/requirement.h"

/* From here on, an unknown number or suffix may be that of a newer GPU. */
enum {
    FIRST_OPEN_NUMBER = 100
};

/* Each with the first ISA in which ptxas takes it. */
static const struct {
    const char *name;
    uint32_t version;
} known_targets[] = {
    {"10", 100},   {"11", 100},   {"12", 102},   {"13", 102},   {"20", 200},   {"21", 200},   {"30", 300},
    {"32", 400},   {"35", 301},   {"37", 401},   {"50", 400},   {"52", 401},   {"53", 402},   {"60", 500},
    {"61", 500},   {"62", 500},   {"70", 501},   {"72", 601},   {"75", 603},   {"80", 700},   {"82", 602},
    {"86", 701},   {"87", 704},   {"88", 703},   {"89", 708},   {"90", 708},   {"90a", 800},  {"100", 806},
    {"100a", 806}, {"100f", 808}, {"101", 806},  {"101a", 806}, {"101f", 808}, {"103", 808},  {"103a", 808},
    {"103f", 808}, {"110", 900},  {"110a", 900}, {"110f", 900}, {"120", 807},  {"120a", 807}, {"120f", 808},
    {"121", 808},  {"121a", 808}, {"121f", 808},
};

void build_version(Builder *builder, Token directive, Token version)
{
    ModuleSyntax *module = builder->module;
    module->version = text_of_token(builder, version);
    char *rest;
    module->major = (uint32_t)strtoul(arena_text(builder->arena, module->version), &rest, 10);
    module->minor = *rest == '.' ? (uint32_t)strtoul(rest + 1, NULL, 10) : 0;
    build_statement(builder, STATEMENT_HEADER, directive, version);
}

/* 90a for sm_90a and compute_90a; NULL for any other kind of word. */
static const char *architecture_in(const char *option)
{
    bool has_prefix = g_str_has_prefix(option, "sm_") || g_str_has_prefix(option, "compute_");
    return has_prefix ? strchr(option, '_') + 1 : NULL;
}

static bool may_be_newer(const char *architecture)
{
    char *suffix;
    return g_ascii_strtoull(architecture, &suffix, 10) >= FIRST_OPEN_NUMBER &&
           (!*suffix || (g_ascii_islower(*suffix) && !suffix[1]));
}

/* What is wrong with one of a .target's words, to follow it; or NULL. */
static const char *target_problem(Arena *arena, const char *option, uint32_t version)
{
    static const char *const modes[] = {"texmode_unified", "texmode_independent", "debug", "map_f64_to_f32",
                                        NULL};
    const char *architecture = architecture_in(option);
    /* Some old writers put a dot before a mode. */
    if (version > NEWEST_KNOWN_VERSION || g_strv_contains(modes, option + (option[0] == '.')))
        return NULL;
    for (size_t at = 0; architecture && at < G_N_ELEMENTS(known_targets); at++) {
        if (!g_str_equal(architecture, known_targets[at].name))
            continue;
        Requirement needed = {.version = known_targets[at].version};
        Dialect given = {.version = version};
        return requirement_is_met(&needed, given) ? NULL : requirement_explain(arena, &needed, given);
    }
    return architecture && may_be_newer(architecture) ? NULL : "is not a known target";
}

void build_target_option(Builder *builder, Token option)
{
    ModuleSyntax *module = builder->module;
    mark_end(builder, option);
    if (!module)
        return;
    const char *word = arena_text(builder->arena, text_of_token(builder, option));
    const char *problem = target_problem(builder->arena, word, 100 * module->major + module->minor);
    if (problem)
        report_warning(builder, option, problem);
    module->is_debug |= g_str_equal(word, "debug");
    if (!module->target.length && architecture_in(word))
        module->target = text_of(arena_format(builder->arena, "sm_%s", architecture_in(word)));
}

void build_address_size(Builder *builder, Token directive, Token size)
{
    builder->module->address_size = read_count(builder, size);
    if (builder->module->address_size != 32 && builder->module->address_size != 64)
        report_warning(builder, size, "is not an address size, which is 32 or 64");
    build_statement(builder, STATEMENT_HEADER, directive, size);
}
