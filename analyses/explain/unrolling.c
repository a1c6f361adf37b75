/* Finds how often the compiler unrolled each loop of PTX. Repeated work alone does not prove it, since
   `a[i] + b[i]` repeats a load. It counts only with a remainder loop, or with induction variables that step
   as that many copies would. */
#include "analyses/explain/explainer.h"
#include "analyses/locations.h"
#include "base/id_map.h"
#include "values/meaning.h"

enum {
    MOST_COPIES = 128,
    DEEPEST_FORM = 8,
};

/* A value that each iteration adds the same amount to. */
typedef struct {
    double step;    /* UNKNOWN if it is not a constant */
    uint32_t links; /* the additions that make up the step, if they are all alike; else 1 */
} Induction;

/* An address as  base + offset + step * iteration. */
typedef struct {
    uint64_t base; /* a hash */
    double offset, step;
} Progression;

typedef struct {
    const Explainer *explainer;
    const Function *function;
    Arena *arena;
    LoopId loop;
    IdSpan work;
    IdVector repeats; /* of each of those instructions */
    VECTOR(Induction) inductions;
    IdMap by_phi;
    VECTOR(Progression) accesses; /* those with a constant step */
    IdMap slots;                  /* that they touch in a step */
} Body;

/* Compilers rewrite the copies' counting and addressing, and leave the rest alike. */
static bool does_work(const Instruction *instruction)
{
    const Operation *operation = instruction->operation;
    LinearForm form;
    return !ends_block(operation) && operation->opcode != OP_MOV && operation->opcode != OP_SETP &&
           !(type_is_integer(operation->types[0]) && linear_form(instruction, &form));
}

static uint64_t work_key(const Explainer *explainer, InstructionId id, LoopId loop)
{
    return mix_source_place(mix(explainer->function->instructions.items[id].operation->id, loop),
                            explainer->listing->instructions.items[id].source);
}

static LoopId loop_at(const Function *function, InstructionId id)
{
    return function->loops.innermost[function->instructions.items[id].block];
}

static IdMap count_repeats(const Explainer *explainer)
{
    const Function *function = explainer->function;
    uint32_t *repeats = ARENA_ZEROED(explainer->analysis->kept, uint32_t, function->instructions.count);
    IdMap counts = {0};
    for (InstructionId id = 0; id < function->instructions.count; id++)
        if (does_work(&function->instructions.items[id])) {
            uint32_t *count = id_map_at(&counts, explainer->analysis->scratch,
                                        work_key(explainer, id, loop_at(function, id)));
            *count = *count == NONE ? 1 : *count + 1;
            repeats[id] = 1;
        }
    for (InstructionId id = 0; id < function->instructions.count; id++)
        if (repeats[id])
            repeats[id] = id_map_find(&counts, work_key(explainer, id, loop_at(function, id)));
    explainer->explanation->repeats = repeats;
    return counts;
}

static bool is_invariant(const Body *body, ValueId value)
{
    return value == NONE || value == UNDEFINED_VALUE ||
           !loop_contains(&body->function->loops, body->loop, body->function->values.items[value].block);
}

/* Takes one addition off the value, and returns what was added; NULL if it is not a sum with an invariant. */
static const Operand *peel_addition(const Body *body, ValueId *value, double *amount)
{
    const Function *function = body->function;
    const Instruction *writer = is_invariant(body, *value) ? NULL : value_writer(function, *value);
    LinearForm form;
    if (!writer || !linear_form(writer, &form) || form.multiplier || !form.added)
        return NULL;
    bool adds_scaled = is_invariant(body, original_value(function, form.scaled));
    const Operand *added = adds_scaled ? form.scaled : form.added;
    int64_t constant;
    *amount = operand_constant(function, added, &constant) ? (double)constant : UNKNOWN;
    *amount *= form.is_negated ? -1 : 1;
    *value = original_value(function, adds_scaled ? form.added : form.scaled);
    bool is_steady = is_known(*amount) || is_invariant(body, original_value(function, added));
    return is_steady && (adds_scaled || !form.is_negated) ? added : NULL;
}

/* Its links are 0 if `next` is not the phi plus invariants. */
static Induction trace_step(const Body *body, ValueId phi, ValueId next)
{
    Induction induction = {0};
    bool are_alike = true;
    double amount = 0, first_amount = 0;
    for (ValueId first = NONE; next != phi; induction.links++) {
        const Operand *added = induction.links <= MOST_COPIES ? peel_addition(body, &next, &amount) : NULL;
        if (!added)
            return (Induction){0};
        if (!induction.links) {
            first = original_value(body->function, added);
            first_amount = amount;
        }
        are_alike &=
            is_known(amount) ? amount == first_amount : original_value(body->function, added) == first;
        induction.step += amount;
    }
    induction.links = are_alike ? induction.links : 1;
    return induction;
}

static void find_inductions(Body *body)
{
    const Function *function = body->function;
    BlockId header = function->loops.all.items[body->loop].header;
    IdSpan sources = lists_at(function->graph.predecessors, header);
    uint32_t latch = 0;
    for (uint32_t at = 0; at < sources.count; at++)
        latch = loop_contains(&function->loops, body->loop, sources.items[at]) ? at : latch;
    VECTOR_EACH (phi, lists_at(function->phis, header)) {
        Induction induction =
            trace_step(body, *phi, function->originals[phi_inputs(function, *phi).items[latch]]);
        if (!induction.links || induction.step == 0)
            continue;
        *id_map_at(&body->by_phi, body->arena, *phi) = body->inductions.count;
        VECTOR_PUSH(body->arena, body->inductions, induction);
    }
}

static Progression progression_of(const Body *body, const Operand *operand, unsigned depth)
{
    const Function *function = body->function;
    int64_t constant = 0;
    if (!operand || operand_constant(function, operand, &constant))
        return (Progression){.offset = (double)constant};
    ValueId value = original_value(function, operand);
    uint32_t induction = id_map_find(&body->by_phi, value);
    if (induction != NONE || is_invariant(body, value))
        return (Progression){mix(value, value == NONE ? operand->id : 0),
                             .step = induction == NONE ? 0 : body->inductions.items[induction].step};
    const Instruction *writer = value_writer(function, value);
    LinearForm form;
    if (!writer || depth == DEEPEST_FORM || !linear_form(writer, &form) ||
        (form.multiplier && !operand_constant(function, form.multiplier, &constant)))
        return (Progression){.step = UNKNOWN};
    uint64_t factor = linear_factor(&form, (uint64_t)constant);
    Progression scaled = progression_of(body, form.scaled, depth + 1);
    Progression added = progression_of(body, form.added, depth + 1);
    return (Progression){added.base + factor * scaled.base,
                         added.offset + (double)(int64_t)factor * scaled.offset,
                         added.step + (double)(int64_t)factor * scaled.step};
}

/* Names the place that lies `shift` bytes on from an access, within its step. */
static uint64_t slot_of(const Progression *access, double shift)
{
    double place = access->offset + shift;
    return mix(access->base, (uint64_t)(place - access->step * floor(place / access->step)));
}

static void add_access(Body *body, const Instruction *instruction)
{
    const Operand *address = instruction_address(instruction);
    if (!address || address->nested != 1 || address[1].kind != OPERAND_REGISTER)
        return;
    Operand base = address[1];
    base.value = 0;
    base.flags &= ~OPERAND_DISPLACED;
    Progression access = progression_of(body, &base, 0);
    access = (Progression){mix(access.base, instruction->operation->id),
                           access.offset + (double)address[1].value, fabs(access.step)};
    if (!(access.step > 0 && access.step < UINT32_MAX && fabs(access.offset) < UINT32_MAX))
        return;
    VECTOR_PUSH(body->arena, body->accesses, access);
    *id_map_at(&body->slots, body->arena, slot_of(&access, 0)) = 0;
}

static bool accesses_are_spaced(const Body *body, uint32_t copies)
{
    uint32_t spaced = 0;
    VECTOR_EACH (access, body->accesses)
        spaced += fmod(access->step, copies) == 0 &&
                  id_map_find(&body->slots, slot_of(access, access->step / copies)) != NONE;
    return 2 * spaced > body->accesses.count;
}

/* No copy can share another's barrier. */
static bool barriers_fit(const Body *body, uint32_t copies)
{
    VECTOR_EACH (id, body->work)
        if (body->function->instructions.items[*id].operation->effect == EFFECT_BARRIER &&
            body->explainer->explanation->repeats[*id] % copies)
            return false;
    return true;
}

/* True if there are several source lines, all their work repeats so, and some just so often. For a second
   copy of code that is inlined twice over, nvcc does not say which call it belongs to. */
static bool lines_repeat(const Body *body, uint32_t copies)
{
    const Explanation *explanation = body->explainer->explanation;
    uint32_t line = 0;
    bool has_several = false, has_exact = false;
    VECTOR_EACH (id, body->work) {
        const SourceLocation *place = explanation->places[*id];
        if (!place || !place->line || body->explainer->listing->instructions.items[*id].source->depth > 1)
            continue;
        if (explanation->repeats[*id] % copies)
            return false;
        has_exact |= explanation->repeats[*id] == copies;
        has_several |= line && place->line != line;
        line = place->line;
    }
    return has_several && has_exact;
}

/* 1 or 0, or UNKNOWN if nothing speaks for that many copies or against. */
static double has_copies(const Body *body, uint32_t copies)
{
    bool is_chained = false, is_counted = false;
    VECTOR_EACH (induction, body->inductions) {
        if (fabs(fmod(induction->step, copies)) > 0)
            return false;
        is_chained |= induction->links == copies;
        is_counted |= fabs(induction->step) == copies;
    }
    if (!body->work.count)
        return UNKNOWN;
    if (!repeats_fit(body->repeats, copies) || !barriers_fit(body, copies))
        return false;
    /* Triton writes each statement out for every element that a thread has of a block. */
    if (is_chained || body->explainer->explanation->is_triton)
        return is_chained ? true : UNKNOWN;
    if (body->inductions.count && lines_repeat(body, copies))
        return true;
    if (body->accesses.count)
        return accesses_are_spaced(body, copies);
    return is_counted ? true : UNKNOWN;
}

static uint32_t copies_by_induction(const Explainer *explainer, LoopId loop, IdSpan work)
{
    g_auto(Arena) brief = {0};
    Body body = {explainer, explainer->function, &brief, .loop = loop, .work = work};
    find_inductions(&body);
    VECTOR_EACH (id, work) {
        VECTOR_PUSH(&brief, body.repeats, explainer->explanation->repeats[*id]);
        add_access(&body, &explainer->function->instructions.items[*id]);
    }
    bool is_sure = true;
    for (uint32_t copies = CLAMP(work.count, 2, MOST_COPIES); copies > 1; copies--) {
        double fits = has_copies(&body, copies);
        if (fits == true)
            return copies;
        is_sure &= is_known(fits);
    }
    return is_sure;
}

/* How many times `unrolled` does the work of `rest`; 0 unless that is a remainder loop of it. */
static uint32_t copies_by_remainder(const Explainer *explainer, const IdMap *counts, IdLists work,
                                    LoopId unrolled, LoopId rest)
{
    const Function *function = explainer->function;
    const Loop *loops = function->loops.all.items;
    IdSpan single = lists_at(work, rest);
    if (!single.count || loops[unrolled].parent != loops[rest].parent ||
        !function->instructions.items[function->blocks.items[loops[rest].header].begin].forbids_unrolling)
        return 0;
    uint32_t copies = (lists_at(work, unrolled).count + single.count / 2) / single.count, alike = 0;
    VECTOR_EACH (id, single)
        alike += id_map_find(counts, work_key(explainer, *id, unrolled)) ==
                 copies * explainer->explanation->repeats[*id];
    return copies > 1 && 2 * alike > single.count ? copies : 0;
}

static void pair_remainder(const Explainer *explainer, const IdMap *counts, IdLists work, LoopId unrolled,
                           LoopId rest)
{
    LoopCost *costs = explainer->explanation->loops.items;
    uint32_t copies = costs[unrolled - 1].copies || costs[rest - 1].copies
                          ? 0
                          : copies_by_remainder(explainer, counts, work, unrolled, rest);
    if (!copies)
        return;
    costs[unrolled - 1].copies = copies;
    costs[rest - 1].copies = 1;
    costs[rest - 1].remainder_of = unrolled - 1;
}

void explain_unrolling(const Explainer *explainer)
{
    const Function *function = explainer->function;
    Arena *scratch = explainer->analysis->scratch;
    if (function->is_machine_code)
        return;
    IdMap counts = count_repeats(explainer);
    IdPairs owners = {0};
    for (InstructionId id = 0; id < function->instructions.count; id++)
        if (explainer->explanation->repeats[id])
            VECTOR_PUSH(scratch, owners, (IdPair){loop_at(function, id), id});
    IdLists work = lists_from_pairs(scratch, function->loops.all.count, owners);
    /* The remainder is the loop just before the unrolled one in the text, or just after it. */
    LoopId previous = NO_LOOP;
    for (BlockId block = 0; block < function->blocks.count; block++) {
        LoopId loop = function->loops.innermost[block];
        if (!is_loop_header(&function->loops, block))
            continue;
        if (previous != NO_LOOP) {
            pair_remainder(explainer, &counts, work, previous, loop);
            pair_remainder(explainer, &counts, work, loop, previous);
        }
        previous = loop;
    }
    for (LoopId loop = NO_LOOP + 1; loop < function->loops.all.count; loop++) {
        LoopCost *cost = &explainer->explanation->loops.items[loop - 1];
        if (!cost->copies)
            cost->copies = copies_by_induction(explainer, loop, lists_at(work, loop));
    }
}
