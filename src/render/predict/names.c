/* Names kernels by what tells them apart: their names, their variants, their targets and their inputs. */
#include "results/names.h"
#include "render/predict/view.h"
#include "results/identity.h"

static bool has_word(const char *words, const char *word)
{
    g_auto(GStrv) list = g_strsplit(words ? words : "", " ", 0);
    return g_strv_contains((const char *const *)list, word);
}

/* The words of the variants that every row has. */
static const char *common_words(Arena *arena, PredictRows rows)
{
    const char *first = rows.items->module->variant;
    g_auto(GStrv) words = g_strsplit(first ? first : "", " ", 0);
    g_autoptr(GString) common = g_string_new(NULL);
    for (char **word = words; *word; word++) {
        bool is_common = true;
        VECTOR_EACH (row, rows)
            is_common = is_common && has_word(row->module->variant, *word);
        if (is_common)
            append_listed(common, " ", "%s", *word);
    }
    return arena_string(arena, common->str);
}

static bool names_differ(PredictRows rows)
{
    VECTOR_EACH (row, rows)
        if (!g_str_equal(row->kernel->demangled, rows.items->kernel->demangled))
            return true;
    return false;
}

static bool targets_differ(PredictRows rows)
{
    VECTOR_EACH (row, rows)
        if (g_strcmp0(row->module->target, rows.items->module->target) != 0)
            return true;
    return false;
}

static bool are_ambiguous(const char **names, size_t count)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t at = 0; at < count; at++)
        if (!*names[at] || !g_hash_table_add(seen, (char *)names[at]))
            return true;
    return false;
}

static const char *join(Arena *arena, const char *first, const char *second)
{
    return arena_format(arena, "%s%s%s", first, *first && *second ? " " : "", second);
}

static const char *with_own_words(Arena *arena, const char *name, const char *variant, const char *common)
{
    g_auto(GStrv) words = g_strsplit(variant ? variant : "", " ", 0);
    for (char **word = words; *word; word++)
        name = has_word(common, *word) ? name : join(arena, name, *word);
    return name;
}

static void add_sources(Arena *arena, PredictRows rows, const char **names, size_t width)
{
    const char **paths = ARENA_ARRAY(arena, const char *, rows.count);
    for (uint32_t at = 0; at < rows.count; at++)
        paths[at] = rows.items[at].module->source;
    shorten_paths(arena, paths, rows.count, width);
    for (uint32_t at = 0; at < rows.count; at++)
        names[at] = join(arena, names[at], paths[at]);
}

/* Returns the names in that form, or NULL if two kernels that differ would then look alike. */
static const char **names_in_form(Arena *arena, PredictRows rows, const char *(*form)(Arena *, const char *))
{
    g_autoptr(GHashTable) whole_names = g_hash_table_new(g_str_hash, g_str_equal);
    const char **names = ARENA_ARRAY(arena, const char *, rows.count);
    for (uint32_t at = 0; at < rows.count; at++) {
        const char *whole = rows.items[at].kernel->demangled;
        names[at] = form ? form(arena, whole) : whole;
        const char *earlier = g_hash_table_lookup(whole_names, names[at]);
        if (earlier && !g_str_equal(earlier, whole))
            return NULL;
        g_hash_table_insert(whole_names, (char *)names[at], (char *)whole);
    }
    return names;
}

static const char *name_with_tiles(Arena *arena, const char *demangled)
{
    return name_tightened(arena, name_without_signature(arena, demangled));
}

/* Template arguments often are the tile sizes, so they stay if they fit. Parameters only tell overloads
 * apart. */
static const char **short_names(Arena *arena, PredictRows rows, size_t width)
{
    const char **names = names_in_form(arena, rows, name_with_tiles);
    const char **bare = names_in_form(arena, rows, name_without_arguments);
    names = names ? names : names_in_form(arena, rows, NULL);
    for (uint32_t at = 0; bare && at < rows.count; at++)
        names[at] = strlen(names[at]) > width ? bare[at] : names[at];
    shorten_names(arena, names, rows.count, width);
    return names;
}

static PredictRows all_rows(const PredictView *view)
{
    return (PredictRows){.items = view->rows.items, .count = view->rows.count + view->left_out};
}

const char **tell_kernels_apart(Arena *arena, const PredictView *view, size_t width)
{
    PredictRows rows = all_rows(view);
    if (!rows.count)
        return NULL;
    const char **names = short_names(arena, rows, width);
    const char *common = rows.count > 1 ? common_words(arena, rows) : "";
    bool shows_names = rows.count == 1 || names_differ(rows);
    for (uint32_t at = 0; at < rows.count; at++)
        names[at] = printable(arena, with_own_words(arena, shows_names ? names[at] : "",
                                                    rows.items[at].module->variant, common));
    if (are_ambiguous(names, rows.count) && targets_differ(rows))
        for (uint32_t at = 0; at < rows.count; at++)
            names[at] = join(arena, names[at], printable(arena, or_unknown(rows.items[at].module->target)));
    if (are_ambiguous(names, rows.count))
        add_sources(arena, rows, names, width);
    return names;
}

const char *describe_what_is_common(Arena *arena, const PredictView *view)
{
    PredictRows rows = all_rows(view);
    if (rows.count < 2)
        return NULL;
    const char *name = names_differ(rows) ? "" : name_for_message(arena, rows.items->kernel->name);
    const char *common = join(arena, name, common_words(arena, rows));
    return *common ? arena_format(arena, "Common to all: %s", common) : NULL;
}
