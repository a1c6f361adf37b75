#include "results/names.h"

#include "base/shorten.h"

#include <fnmatch.h>
#include <libiberty/demangle.h>
#include <setjmp.h>

enum {
    /* With its recursion limit lifted, as CUTLASS's names need, the demangler's stack grows with the name. */
    LONGEST_MANGLED = 16 << 10,
    /* Substitutions let a short name stand for an exponentially long one. */
    LONGEST_DEMANGLED = 1 << 20,
    MOST_REMEMBERED_BYTES = 2 << 20,
    WIDEST_IN_MESSAGE = 160,
};

typedef struct {
    GString *text;
    jmp_buf too_long;
} Demangling;

static void append_piece(const char *piece, size_t length, void *context)
{
    Demangling *demangling = context;
    g_string_append_len(demangling->text, piece, (gssize)length);
    /* The callback interface allocates nothing, so it is safe to leave. */
    if (demangling->text->len > LONGEST_DEMANGLED)
        longjmp(demangling->too_long, 1);
}

static bool demangle_into(Demangling *demangling, const char *name)
{
    if (setjmp(demangling->too_long))
        return false;
    /* Rust's older names are also valid C++ ones, so Rust goes first. */
    if (rust_demangle_callback(name, 0, append_piece, demangling))
        return true;
    g_string_truncate(demangling->text, 0);
    return cplus_demangle_v3_callback(name, DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT, append_piece,
                                      demangling);
}

const char *name_demangle(Arena *arena, const char *name)
{
    /* Under -rdc, nvcc puts __nv_static_ and a hash before a static kernel's mangled name. */
    const char *mangled = g_str_has_prefix(name, "__nv_static_") ? strstr(name, "__Z") : NULL;
    mangled = mangled ? mangled + 1 : name;
    if (mangled[0] != '_' || strlen(mangled) > LONGEST_MANGLED)
        return name;
    Demangling demangling = {.text = g_string_sized_new(256)};
    const char *result =
        demangle_into(&demangling, mangled) ? arena_string(arena, demangling.text->str) : name;
    g_string_free(demangling.text, TRUE);
    return result;
}

const char *name_for_message(Arena *arena, const char *name)
{
    return shorten_name(arena, name_demangle(arena, name), WIDEST_IN_MESSAGE);
}

const char *demangler_run(Demangler *demangler, Arena *arena, const char *name)
{
    if (name[0] != '_')
        return name;
    uint32_t id = interner_find(&demangler->names, text_of(name));
    if (id != NONE)
        return arena_string(arena, demangler->demangled.items[id]);
    if (demangler->bytes > MOST_REMEMBERED_BYTES) {
        arena_reset(&demangler->arena);
        *demangler = (Demangler){.arena = demangler->arena};
    }
    const char *demangled = name_demangle(arena, name);
    interner_add(&demangler->names, &demangler->arena, text_of(arena_string(&demangler->arena, name)));
    VECTOR_PUSH(&demangler->arena, demangler->demangled, arena_string(&demangler->arena, demangled));
    demangler->bytes += strlen(name) + strlen(demangled);
    return demangled;
}

static bool matches(const char *pattern, const char *name)
{
    return strstr(name, pattern) || fnmatch(pattern, name, 0) == 0;
}

const char *name_without_void(const char *demangled)
{
    return demangled + (g_str_has_prefix(demangled, "void ") ? strlen("void ") : 0);
}

const char *name_tightened(Arena *arena, const char *demangled)
{
    g_autoptr(GString) tight = g_string_new(demangled);
    g_string_replace(tight, ", ", ",", 0);
    return arena_string(arena, tight->str);
}

static bool matches_demangled(const char *pattern, const char *demangled)
{
    g_auto(Arena) scratch = {0};
    return matches(pattern, demangled) ||
           (strchr(pattern, ',') && matches(pattern, name_tightened(&scratch, demangled)));
}

bool name_matches(const char *pattern, const char *name, const char *demangled)
{
    const char *plain = name_without_void(demangled);
    return matches(pattern, name) || matches_demangled(pattern, demangled) ||
           (plain != demangled && matches_demangled(pattern, plain));
}

bool symbol_matches(const char *pattern, const char *name)
{
    g_auto(Arena) scratch = {0};
    return name_matches(pattern, name, name_demangle(&scratch, name));
}
