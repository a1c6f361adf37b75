/* Puts the members of an archive or a pickle together into modules. A module's PTX, its cubin and Triton's
   JSON and IR lie side by side under one stem. An archive is read only once, so a member waits in a queue for
   the others of its stem. Every later unit waits behind it, which keeps the order. */
#include "input/triton.h"
#include "input/walk.h"

enum {
    MOST_WEIGHT = 64 << 20,
    LEAST_WEIGHT = 16 << 10, /* of anything that waits */
};

typedef struct {
    InputUnit *unit; /* the last unit of this stem, or NULL */
    uint32_t index;  /* of that unit in the queue */
    TritonFiles triton;
} Stem;

typedef struct {
    InputUnit *unit;
    const Stem *stem; /* NULL for a unit from within a member, or with only diagnostics */
} WaitingUnit;

struct MemberQueue {
    Walk *walk;
    InputVisitor *visit; /* the visitor and the context that the walk had before */
    void *context;
    Arena arena;
    const char *folder;
    GHashTable *stems;
    VECTOR(WaitingUnit) units;
    size_t weight;
};

static void flush(MemberQueue *queue)
{
    Walk *walk = queue->walk;
    VECTOR_EACH (waiting, queue->units) {
        InputUnit *unit = waiting->unit;
        if (waiting->stem) {
            unit->position = walk->file_start + walk->archive_position;
            triton_apply(&waiting->stem->triton, unit);
        }
        if (walk->stopped)
            input_unit_free(unit);
        else
            walk->stopped = !queue->visit(unit, queue->context);
    }
    g_clear_pointer(&queue->stems, g_hash_table_unref);
    arena_free(&queue->arena);
    *queue = (MemberQueue){.walk = walk, .visit = queue->visit, .context = queue->context};
}

/* The queue may grow past MOST_WEIGHT to complete a stem, but never past twice that. */
static void enqueue(MemberQueue *queue, InputUnit *unit, const Stem *stem)
{
    VECTOR_PUSH(&queue->arena, queue->units, (WaitingUnit){unit, stem});
    queue->weight += input_unit_weight(unit) + LEAST_WEIGHT;
    if (!queue->stems || queue->weight > 2 * (size_t)MOST_WEIGHT)
        flush(queue);
}

static bool take_other_unit(InputUnit *unit, void *context)
{
    MemberQueue *queue = context;
    enqueue(queue, unit, NULL);
    return !queue->walk->stopped;
}

MemberQueue *member_queue_open(Walk *walk)
{
    MemberQueue *queue = g_new(MemberQueue, 1);
    *queue = (MemberQueue){.walk = walk, .visit = walk->visit, .context = walk->context};
    walk->visit = take_other_unit;
    walk->context = queue;
    return queue;
}

void member_queue_close(MemberQueue *queue)
{
    flush(queue);
    queue->walk->visit = queue->visit;
    queue->walk->context = queue->context;
    g_free(queue);
}

/* Archivers write a folder's files together, so the queue is flushed when the folder changes, or when it has
   grown too large. */
static Stem *stem_of(MemberQueue *queue, const char *source)
{
    g_autofree char *name = with_extension(source, "");
    Stem *stem = queue->stems ? g_hash_table_lookup(queue->stems, name) : NULL;
    if (stem)
        return stem;
    g_autofree char *folder = g_path_get_dirname(source);
    if (g_strcmp0(folder, queue->folder) != 0 || queue->weight > MOST_WEIGHT) {
        flush(queue);
        queue->folder = arena_string(&queue->arena, folder);
        queue->stems = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    }
    queue->weight += LEAST_WEIGHT;
    stem = ARENA_ZEROED(&queue->arena, Stem, 1);
    g_hash_table_insert(queue->stems, g_steal_pointer(&name), stem);
    return stem;
}

static void add_unit(MemberQueue *queue, InputUnit *unit)
{
    Stem *stem = stem_of(queue, unit->source);
    size_t weight = input_unit_weight(unit);
    queue->walk->found++;
    if (stem->unit && input_unit_join(stem->unit, unit)) {
        queue->weight += weight;
        input_unit_free(unit);
    } else if (stem->unit && input_unit_join(unit, stem->unit)) {
        queue->weight += weight;
        input_unit_free(stem->unit);
        stem->unit = queue->units.items[stem->index].unit = unit;
    } else {
        stem->unit = unit;
        stem->index = queue->units.count;
        enqueue(queue, unit, stem);
    }
}

static void add_triton_file(MemberQueue *queue, const char *source, Text content)
{
    Stem *stem = stem_of(queue, source);
    triton_add_file(&stem->triton, source, content, &queue->arena);
}

bool member_queue_wants(MemberQueue *queue, const char *source, Text head)
{
    if (is_host_binary(head) && !input_binary_may_match(queue->walk->options->source, source)) {
        /* It counts as found, so that the archive is not said to have no GPU code. */
        queue->walk->found++;
        return false;
    }
    if (content_may_hold_code(source, head) || is_triton_ir(source))
        return true;
    if (g_str_has_suffix(source, ".json"))
        add_triton_file(queue, source, head);
    return false;
}

void member_queue_add(MemberQueue *queue, const Content *member)
{
    InputUnit *unit = content_as_unit(member);
    if (unit && (input_unit_has_ptx(unit) || input_unit_has_cubin(unit)))
        add_unit(queue, unit);
    else if (unit)
        walk_emit(queue->walk, unit);
    else if (member->named || is_container(member->blob->bytes))
        content_read(queue->walk, member);
    else if (is_triton_ir(member->source))
        add_triton_file(queue, member->source, member->blob->bytes);
}
