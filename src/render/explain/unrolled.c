/* Puts together what the PTX, the machine code and the source's text say of unrolling. */
#include "render/explain/unrolled.h"

#include "results/hot_loop.h"

enum {
    MOST_PAIRS = 1 << 16, /* of a machine loop and a PTX loop */
};

/* What the PTX has of one loop of the source. */
typedef struct {
    IdVector own, nested; /* for each instruction that does work, the copies that it is one of */
    uint32_t loop;        /* the largest that it became, or NONE */
} Remains;

typedef struct {
    Arena *arena;
    const FunctionResult *function, *code;
    WrittenLoops written;
    VECTOR(Remains) remains; /* as `written` */
    IdVector around;
    uint32_t *copies; /* by loop of the PTX */
    UnrolledLoops found;
} Finder;

/* The whole number of times that a machine loop does a PTX loop's work, or 0. ptxas merges shared accesses
   and adds multiplies of its own, so those decide only where there is nothing better. */
static uint32_t work_ratio(const LoopCost *machine, const LoopCost *ptx)
{
    uint32_t ratio = 0;
    static const LoopTally firm[] = {LOOP_GLOBAL, LOOP_COPIES, LOOP_BARRIERS};
    for (size_t at = 0; at < G_N_ELEMENTS(firm); at++) {
        uint32_t made = machine->tallies[firm[at]], given = ptx->tallies[firm[at]];
        if (!made != !given || (given && (made % given || (ratio && made / given != ratio))))
            return 0;
        ratio = given ? made / given : ratio;
    }
    if (ratio || ptx->tallies[LOOP_TENSOR])
        return ratio;
    uint32_t made = ptx->float_multiplies ? machine->float_multiplies : machine->tallies[LOOP_SHARED];
    uint32_t given = ptx->float_multiplies ? ptx->float_multiplies : ptx->tallies[LOOP_SHARED];
    ratio = given && made % given == 0 ? made / given : 0;
    return 2 * machine->tallies[LOOP_INSTRUCTIONS] >= ratio * ptx->tallies[LOOP_INSTRUCTIONS] ? ratio : 0;
}

typedef struct {
    uint32_t loop;   /* of the PTX, or NONE */
    uint32_t copies; /* of that */
} Origin;

/* Of the PTX loops on its line, or of all if there are no lines, takes the one that needs the fewest copies.
 */
static Origin origin_of(const FunctionResult *function, uint32_t loop)
{
    const FunctionResult *code = function->machine_code;
    Origin origin = {NONE, 0};
    if (!function->explanation ||
        (uint64_t)function->listing->loops.count * code->listing->loops.count > MOST_PAIRS)
        return origin;
    const LoopCost *machine = &code->explanation->loops.items[loop];
    bool is_nest = loop_nest_size(code->listing, loop) > 1;
    for (uint32_t at = 0; at < function->listing->loops.count; at++) {
        const LoopCost *ptx = &function->explanation->loops.items[at];
        bool has_lines = machine->source && ptx->source;
        if (has_lines ? !location_same_line(machine->source, ptx->source)
                      : function->listing->loops.items[at].depth != code->listing->loops.items[loop].depth)
            continue;
        /* ptxas unrolls only innermost loops. */
        bool is_other_nest = loop_nest_size(function->listing, at) > 1;
        uint32_t copies =
            is_nest || is_other_nest ? is_other_nest && (has_lines || is_nest) : work_ratio(machine, ptx);
        if (copies && (!origin.copies || copies < origin.copies))
            origin = (Origin){at, copies};
    }
    return origin;
}

uint32_t copies_in_loop(const Unrolling *unrolling, const FunctionResult *code, uint32_t loop)
{
    Origin origin = code->is_machine_code ? origin_of(unrolling->function, loop) : (Origin){loop, 1};
    return origin.copies ? origin.copies * unrolling->copies[origin.loop] : 0;
}

static IdVector loops_around(Finder *finder, const SourceLocation *place)
{
    find_loops_around(&finder->written, place, &finder->around);
    while (finder->remains.count < finder->written.all.count)
        VECTOR_PUSH(finder->arena, finder->remains, (Remains){.loop = NONE});
    return finder->around;
}

bool unrolled_has_place(const UnrolledLoop *loop, const SourceLocation *place)
{
    for (; place; place = place->inlined_at)
        if (place->line >= loop->place->line && place->line <= loop->last_line &&
            !g_strcmp0(place->file, loop->place->file))
            return true;
    return false;
}

static UnrolledLoop as_written(const Finder *finder, uint32_t written, uint32_t loop, uint32_t copies)
{
    const WrittenLoop *text = &finder->written.all.items[written];
    return (UnrolledLoop){arena_copy(finder->arena, &text->place, sizeof text->place), text->last_line, loop,
                          copies, .has_indexed_registers = loop == NONE && text->has_indexed_registers};
}

/* The innermost frame of the branch that ends a block of the loop's own body; NULL for any other block. */
static const SourceLocation *branch_of(const Listing *listing, const ListedBlock *block, uint32_t loop)
{
    return block->loop == loop && block->edges.count > 1 ? listing->instructions.items[block->end - 1].source
                                                         : NULL;
}

static bool has_branch_on(const Listing *listing, uint32_t loop, const SourceLocation *line)
{
    VECTOR_EACH (block, listing->blocks)
        if (branch_of(listing, block, loop) && location_same_line(branch_of(listing, block, loop), line))
            return true;
    return false;
}

/* The last branch of its own body that is in the user's code, or else in a library's; NULL with no lines. The
   loop's own place would not do, since that is the call's for a library or a function of one line. */
static const SourceLocation *find_branch(const Listing *listing, uint32_t loop)
{
    const SourceLocation *found = NULL;
    VECTOR_EACH (block, listing->blocks) {
        const SourceLocation *branch = branch_of(listing, block, loop);
        if (branch && branch->file && (!found || location_is_own(branch) || !location_is_own(found)))
            found = branch;
    }
    return found;
}

static bool is_of_library(const Listing *listing, uint32_t loop)
{
    const SourceLocation *branch = find_branch(listing, loop);
    return branch && !location_is_own(branch);
}

/* The loop of the source that a PTX loop is, or NONE. The branch back may be on a line of its body, which
   may be in an inner loop that was unrolled whole. */
static uint32_t find_written(Finder *finder, uint32_t loop)
{
    const Listing *listing = finder->function->listing;
    if (is_of_library(listing, loop))
        return NONE;
    IdVector around = loops_around(finder, find_branch(listing, loop));
    VECTOR_EACH (written, around)
        if (has_branch_on(listing, loop, &finder->written.all.items[*written].place))
            return *written;
    return around.count ? around.items[0] : NONE;
}

static bool has_remainder(const Explanation *explanation, uint32_t loop)
{
    VECTOR_EACH (other, explanation->loops)
        if (other->remainder_of == loop)
            return true;
    return false;
}

/* A loop that takes 8 elements at a time, with inner loops over those, looks like one that is unrolled 8
   times. But each inner loop would then have a single trip. */
static bool repeats_are_inner(Finder *finder, uint32_t loop, uint32_t written)
{
    const Explanation *explanation = finder->function->explanation;
    const LoopCost *cost = &explanation->loops.items[loop];
    uint32_t single = 0, all = 0;
    for (uint32_t at = cost->first; at <= cost->last; at++) {
        if (!explanation->repeats[at])
            continue;
        IdVector around = loops_around(finder, finder->function->listing->instructions.items[at].source);
        single += around.count && around.items[0] != written && explanation->repeats[at] <= cost->copies;
        all++;
    }
    return 2 * single > all && !has_remainder(explanation, loop);
}

static uint32_t match_loop(Finder *finder, uint32_t loop)
{
    const LoopCost *costs = finder->function->explanation->loops.items;
    uint32_t written = find_written(finder, loop);
    finder->copies[loop] = costs[loop].copies;
    if (written == NONE)
        return NONE;
    if (finder->written.all.items[written].forbids_unrolling ||
        (costs[loop].copies > 1 && repeats_are_inner(finder, loop, written)))
        finder->copies[loop] = 1;
    uint32_t *largest = &finder->remains.items[written].loop;
    if (*largest == NONE ||
        costs[loop].tallies[LOOP_INSTRUCTIONS] > costs[*largest].tallies[LOOP_INSTRUCTIONS])
        *largest = loop;
    return written;
}

/* One loop of the source may be several in the PTX, as when it is inlined twice. */
static void add_once(Finder *finder, UnrolledLoop loop)
{
    VECTOR_EACH (other, finder->found)
        if (other->place && loop.place && location_same_line(other->place, loop.place))
            return;
    VECTOR_PUSH(finder->arena, finder->found, loop);
}

static void find_kept(Finder *finder)
{
    const FunctionResult *function = finder->function;
    uint32_t count = function->explanation->loops.count;
    uint32_t *by_ptxas = ARENA_ZEROED(finder->arena, uint32_t, count);
    if (has_machine_listing(function) && function->machine_code->explanation)
        for (uint32_t loop = 0; loop < function->machine_code->listing->loops.count; loop++) {
            Origin origin = origin_of(function, loop);
            if (origin.copies)
                by_ptxas[origin.loop] = MAX(by_ptxas[origin.loop], origin.copies);
        }
    uint32_t *written = ARENA_ARRAY(finder->arena, uint32_t, count);
    for (uint32_t loop = 0; loop < count; loop++)
        written[loop] = match_loop(finder, loop);
    for (uint32_t loop = 0; loop < count; loop++) {
        const LoopCost *cost = &function->explanation->loops.items[loop];
        if ((finder->copies[loop] <= 1 && by_ptxas[loop] <= 1) ||
            (written[loop] == NONE ? cost->remainder_of != NONE
                                   : finder->remains.items[written[loop]].loop != loop))
            continue;
        UnrolledLoop found = {cost->source && cost->source->file && cost->source->line ? cost->source : NULL,
                              cost->last_line, loop, .copies = finder->copies[loop]};
        if (written[loop] != NONE)
            found = as_written(finder, written[loop], loop, finder->copies[loop]);
        found.ptxas_copies = by_ptxas[loop];
        found.is_of_library = is_of_library(function->listing, loop);
        add_once(finder, found);
    }
}

static void gather_remains(Finder *finder, const ListedBlock *block)
{
    const Explanation *explanation = finder->function->explanation;
    uint32_t outer_copies = block->loop == NONE ? 1 : MAX(finder->copies[block->loop], 1);
    for (uint32_t at = block->begin; at < block->end; at++) {
        if (!explanation->repeats[at])
            continue;
        uint32_t copies = MAX(explanation->repeats[at] / outer_copies, 1);
        IdVector around = loops_around(finder, finder->function->listing->instructions.items[at].source);
        VECTOR_EACH (written, around) {
            Remains *remains = &finder->remains.items[*written];
            IdVector *list = written == around.items ? &remains->own : &remains->nested;
            VECTOR_PUSH(finder->arena, *list, copies);
            if (remains->loop != NONE)
                break;
        }
    }
}

static uint32_t common_count(IdVector repeats)
{
    uint32_t copies = 1;
    VECTOR_EACH (each, repeats)
        copies = MAX(copies, *each);
    while (copies > 1 && !repeats_fit(repeats, copies))
        copies--;
    return copies;
}

static void find_whole(Finder *finder)
{
    VECTOR_EACH (block, finder->function->listing->blocks)
        gather_remains(finder, block);
    for (uint32_t written = 0; written < finder->remains.count; written++) {
        const Remains *remains = &finder->remains.items[written];
        uint32_t copies =
            remains->loop != NONE ? 1 : common_count(remains->own.count ? remains->own : remains->nested);
        if (copies > 1)
            add_once(finder, as_written(finder, written, NONE, copies));
    }
}

static const SourceLocation *source_at(const Finder *finder, uint32_t instruction)
{
    return instruction == NONE ? NULL : finder->code->listing->instructions.items[instruction].source;
}

/* A sum, a counter or an array that outlives the loop needs its registers however little that is unrolled.
   With no lines, each copy is taken to have its own temporaries and addresses. */
static bool is_held_by(const Finder *finder, const UnrolledLoop *loop, const HeldGroup *group,
                       const HeldValue *value)
{
    bool is_address =
        finder->code->is_machine_code ? value->use == USE_ADDRESS : value->bits == 64 && *value->type != 'f';
    if (group->role > ROLE_CARRIED || (group->role == ROLE_CARRIED && !(is_address && loop->loop != NONE)))
        return false;
    if (loop->place && source_at(finder, value->definition))
        return unrolled_has_place(loop, source_at(finder, value->definition)) &&
               unrolled_has_place(loop, source_at(finder, value->next_use));
    uint32_t hot = finder->code->explanation->peak.hot_loop;
    if (hot == NONE || loop->loop == NONE || !(group->role == ROLE_TEMPORARY || is_address) ||
        group->role == ROLE_THROUGH || group->role == ROLE_OUTSIDE)
        return false;
    return (finder->code->is_machine_code ? origin_of(finder->function, hot).loop : hot) == loop->loop;
}

static void charge_registers(const Finder *finder, UnrolledLoop *loop)
{
    VECTOR_EACH (group, finder->code->explanation->peak.groups)
        VECTOR_EACH (value, group->values)
            if (is_held_by(finder, loop, group, value)) {
                loop->held += value->registers;
                loop->hoisted += group->hoisted_from == NONE ? 0 : value->registers;
            }
}

/* Among equals, one that is still a loop comes first, and then an inner one. */
static int compare_loops(const void *left, const void *right)
{
    const UnrolledLoop *a = left, *b = right;
    int order = COMPARE(b->held, a->held);
    order = order ? order : COMPARE(a->loop, b->loop);
    order = order ? order : COMPARE(b->place->line, a->place->line);
    return order ? order : g_strcmp0(a->place->file, b->place->file);
}

Unrolling find_unrolling(Arena *arena, const SourceFinder *sources, const FunctionResult *function,
                         const FunctionResult *code)
{
    if (!function->explanation)
        return (Unrolling){.function = function};
    g_autoptr(GHashTable) files = g_hash_table_new(NULL, NULL);
    Finder finder = {arena, function, code, .written = {arena, sources, .files = files},
                     .copies = ARENA_ARRAY(arena, uint32_t, function->explanation->loops.count)};
    find_kept(&finder);
    find_whole(&finder);
    VECTOR_EACH (loop, finder.found)
        charge_registers(&finder, loop);
    VECTOR_SORT(finder.found, compare_loops);
    return (Unrolling){function, finder.copies, finder.found};
}
