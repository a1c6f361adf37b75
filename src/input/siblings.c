#include "input/siblings.h"

#include "base/target.h"
#include "input/ptx_text.h"

enum {
    MOST_WEIGHT = 64 << 20,
    LEAST_WEIGHT = 16 << 10, /* of anything that waits */
};

struct Stem {
    InputUnit *unit; /* the last of this stem, or NULL */
    uint32_t place;  /* of that unit among those that wait */
    TritonFiles triton;
};

char *with_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    size_t stem = dot && !strpbrk(dot, "/!") ? (size_t)(dot - path) : strlen(path);
    return g_strdup_printf("%.*s%s", (int)stem, path, extension);
}

bool siblings_join(InputUnit *ptx, InputUnit *cubin)
{
    if (!input_unit_has_ptx(ptx) || input_unit_has_cubin(ptx) || input_unit_has_ptx(cubin) || !cubin->target)
        return false;
    const char *target = arena_text(&ptx->arena, ptx_text_target(ptx->ptx.stored.bytes));
    if (target_number(target) != target_number(cubin->target))
        return false;
    ptx->ptx_target = target;
    ptx->target = arena_string(&ptx->arena, cubin->target);
    ptx->cubin_source = arena_string(&ptx->arena, cubin->source);
    ptx->cubin = cubin->cubin;
    cubin->cubin = (Payload){0};
    return true;
}

static void flush(Siblings *siblings)
{
    Walk *walk = siblings->walk;
    VECTOR_EACH (waiting, siblings->units) {
        InputUnit *unit = waiting->unit;
        if (waiting->stem) {
            unit->position = walk->file_start + walk->archive_position;
            triton_apply(&waiting->stem->triton, unit);
        }
        if (walk->stopped)
            input_unit_free(unit);
        else
            walk->stopped = !siblings->visit(unit, siblings->context);
    }
    g_clear_pointer(&siblings->stems, g_hash_table_unref);
    arena_free(&siblings->arena);
    *siblings = (Siblings){.walk = walk, .visit = siblings->visit, .context = siblings->context};
}

/* The last files of a stem may go past MOST_WEIGHT, but nothing goes past twice that. */
static void make_wait(Siblings *siblings, InputUnit *unit, const Stem *stem)
{
    VECTOR_PUSH(&siblings->arena, siblings->units, (WaitingUnit){unit, stem});
    siblings->weight += input_unit_weight(unit) + LEAST_WEIGHT;
    if (!siblings->stems || siblings->weight > 2 * (size_t)MOST_WEIGHT)
        flush(siblings);
}

static bool take_other_unit(InputUnit *unit, void *context)
{
    Siblings *siblings = context;
    make_wait(siblings, unit, NULL);
    return !siblings->walk->stopped;
}

void siblings_begin(Siblings *siblings, Walk *walk)
{
    *siblings = (Siblings){.walk = walk, .visit = walk->visit, .context = walk->context};
    walk->visit = take_other_unit;
    walk->context = siblings;
}

void siblings_end(Siblings *siblings)
{
    flush(siblings);
    siblings->walk->visit = siblings->visit;
    siblings->walk->context = siblings->context;
}

/* Archivers write a folder's files together, so the wait ends with the folder, or when too much waits. */
static Stem *stem_of(Siblings *siblings, const char *source)
{
    g_autofree char *name = with_extension(source, "");
    Stem *stem = siblings->stems ? g_hash_table_lookup(siblings->stems, name) : NULL;
    if (stem)
        return stem;
    g_autofree char *folder = g_path_get_dirname(source);
    if (g_strcmp0(folder, siblings->folder) != 0 || siblings->weight > MOST_WEIGHT) {
        flush(siblings);
        siblings->folder = arena_string(&siblings->arena, folder);
        siblings->stems = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    }
    siblings->weight += LEAST_WEIGHT;
    stem = ARENA_ZEROED(&siblings->arena, Stem, 1);
    g_hash_table_insert(siblings->stems, g_steal_pointer(&name), stem);
    return stem;
}

void siblings_add_unit(Siblings *siblings, InputUnit *unit)
{
    Stem *stem = stem_of(siblings, unit->source);
    size_t weight = input_unit_weight(unit);
    siblings->walk->found++;
    if (stem->unit && siblings_join(stem->unit, unit)) {
        siblings->weight += weight;
        input_unit_free(unit);
    } else if (stem->unit && siblings_join(unit, stem->unit)) {
        siblings->weight += weight;
        input_unit_free(stem->unit);
        stem->unit = siblings->units.items[stem->place].unit = unit;
    } else {
        stem->unit = unit;
        stem->place = siblings->units.count;
        make_wait(siblings, unit, stem);
    }
}

void siblings_add_triton_file(Siblings *siblings, const char *source, Text content)
{
    Stem *stem = stem_of(siblings, source);
    triton_add_file(&stem->triton, source, content, &siblings->arena);
}
