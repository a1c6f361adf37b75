/* Infers the size of each tensor map's box. An mbarrier expects the bytes of all the copies that complete on
   it, which gives an equation for each. No copy runs into the place of another, which gives each box a bound.
 */
#include "exec/checks/checks.h"
#include "exec/tensor/tensor.h"

static const RecordedAccess *latest_write(const Machine *machine, const Line *line)
{
    return line->writes ? &machine->plan.checks->watch.accesses.items[line->writes] : NULL;
}

/* A copy out of shared memory is taken to read what was written for it: the lines that are as fresh as its
   first. A tile of n lines is written in a few times n stores, and what lies beyond it is older. */
static uint64_t fresh_bytes(Machine *machine, Location location)
{
    enum {
        MOST_STORES_PER_LINE = 16,
        LEAST_AGE = 4096
    };
    const Line *lines = machine->memory.shared[location.owner];
    uint64_t first = location.address.number / LINE_BYTES, end = first,
             last = machine->memory.shared_end / LINE_BYTES;
    const RecordedAccess *start =
        first < last && machine->plan.checks ? latest_write(machine, &lines[first]) : NULL;
    for (const RecordedAccess *write; start && end < last && (write = latest_write(machine, &lines[end]));
         end++) {
        uint64_t age = lines[first].version - MIN(lines[first].version, lines[end].version);
        if ((write->kind ^ start->kind) & TOUCH_ASYNC || lines[end].written != UINT16_MAX ||
            age > LEAST_AGE + MOST_STORES_PER_LINE * (end - first))
            break;
    }
    return (end - first) * LINE_BYTES;
}

void survey_copy(Step *step, uint32_t id, const Location *shared, const Mbarrier *mbarrier)
{
    Machine *machine = step->machine;
    Boxes *boxes = machine->plan.boxes;
    Box *box = &boxes->all.items[id];
    uint64_t address = shared->address.number, room = mbarrier ? 0 : fresh_bytes(machine, *shared);
    box->bound = room ? MIN(box->bound, room) : box->bound;
    if (shared->object)
        box->bound =
            MIN(box->bound, object_end(machine, &machine->program->objects.items[shared->object]) - address);
    SurveyedCopies copies = {id, mbarrier ? mbarrier->id : NONE, address, 0};
    uint32_t *place =
        id_map_at(&boxes->copy_ids, boxes->arena, mix((uint64_t)id << 32 | copies.mbarrier, address));
    if (*place == NONE) {
        *place = boxes->copies.count;
        VECTOR_PUSH(boxes->arena, boxes->copies, copies);
    }
    boxes->copies.items[*place].count++;
}

/* Copies in and copies out may use one buffer in turn, so neither bounds the other. */
static void bound_by_neighbours(const Machine *machine, Boxes *boxes)
{
    VECTOR_EACH (copies, boxes->copies) {
        Box *box = &boxes->all.items[copies->box];
        VECTOR_EACH (other, boxes->copies)
            if (other->address > copies->address && (other->mbarrier == NONE) == (copies->mbarrier == NONE))
                box->bound = MIN(box->bound, other->address - copies->address);
        VECTOR_EACH (mbarrier, machine->mbarriers)
            if ((*mbarrier)->location.address.number > copies->address)
                box->bound = MIN(box->bound, (*mbarrier)->location.address.number - copies->address);
    }
}

/* What is left of an mbarrier's equation. */
typedef struct {
    int64_t bytes, most_bytes;
    uint32_t box;   /* the first that is open, or NONE */
    uint32_t count; /* of its copies */
    bool has_several, rests_on_guess;
} Equation;

static Equation equation_of(const Boxes *boxes, const Mbarrier *mbarrier)
{
    Equation equation = {mbarrier->unexplained_bytes, .box = NONE};
    VECTOR_EACH (copies, boxes->copies) {
        const Box *box = &boxes->all.items[copies->box];
        if (copies->mbarrier != mbarrier->id)
            continue;
        equation.bytes -= (int64_t)(copies->count * box->size.bytes);
        equation.rests_on_guess |= box->size.is_guessed;
        if (box->size.bytes)
            continue;
        equation.most_bytes += (int64_t)(copies->count * MIN(box->bound, UINT32_MAX));
        equation.box = equation.box == NONE ? copies->box : equation.box;
        equation.count += copies->box == equation.box ? copies->count : 0;
        equation.has_several |= copies->box != equation.box;
    }
    return equation;
}

/* False if no equation settles another box. */
static bool solve_one(const Machine *machine, Boxes *boxes)
{
    VECTOR_EACH (mbarrier, machine->mbarriers) {
        Equation equation = equation_of(boxes, *mbarrier);
        if (equation.box == NONE || equation.bytes <= 0)
            continue;
        Box *box = &boxes->all.items[equation.box];
        uint64_t bytes = equation.has_several ? box->bound : (uint64_t)equation.bytes / equation.count;
        if (equation.has_several ? equation.most_bytes != equation.bytes
                                 : equation.bytes % ((int64_t)equation.count * LINE_BYTES) != 0)
            continue;
        box->size = (CopySize){bytes, equation.rests_on_guess};
        box->basis = "the bytes that its mbarrier expects";
        return true;
    }
    return false;
}

/* The tightest bound is the likeliest to be met. False if no box is open. */
static bool guess_one(Boxes *boxes)
{
    Box *chosen = NULL;
    VECTOR_EACH (box, boxes->all)
        if (!box->size.bytes && (!chosen || box->bound < chosen->bound))
            chosen = box;
    if (!chosen)
        return false;
    chosen->size =
        (CopySize){CLAMP(chosen->bound / LINE_BYTES, 1, MOST_SHARED_BYTES / LINE_BYTES) * LINE_BYTES, true};
    chosen->basis = "the room that it has in shared memory";
    return true;
}

void infer_boxes(Machine *machine)
{
    Boxes *boxes = machine->plan.boxes;
    bound_by_neighbours(machine, boxes);
    while (solve_one(machine, boxes) || guess_one(boxes))
        continue;
    boxes->copies.count = 0;
    id_map_clear(&boxes->copy_ids);
}
