/* Words a bug: who does what where, what is missing, and where that goes. */
#include <inttypes.h>

#include "exec/verify/trial.h"
#include "results/figures.h"

typedef struct {
    Arena *arena;
    const Trial *trial;
    const Bug *bug;
    Story *story;
} Teller;

static const char *format_index(Arena *arena, const uint32_t index[3], BlockShape shape)
{
    return shape.z > 1   ? arena_format(arena, "(%u,%u,%u)", index[0], index[1], index[2])
           : shape.y > 1 ? arena_format(arena, "(%u,%u)", index[0], index[1])
                         : arena_format(arena, "%u", index[0]);
}

static const char *action_of(unsigned touch)
{
    if (touch & TOUCH_ATOMIC && touch & TOUCH_WRITES)
        return "updates";
    return touch & TOUCH_WRITES ? "writes" : touch & TOUCH_READS ? "reads" : NULL;
}

static void name_thread(const Teller *teller, Agent thread, const uint32_t block[3], Actor *actor)
{
    const Launch *launch = &teller->trial->launch;
    BlockShape shape = launch->block;
    actor->has_thread = true;
    split_index(thread % threads_in_whole_warps(shape), shape, actor->thread);
    memcpy(actor->block, block, sizeof actor->block);
    actor->who = arena_format(teller->arena, "thread %s", format_index(teller->arena, actor->thread, shape));
    if (block[0] || block[1] || block[2] || block_threads(launch->cluster) > 1)
        actor->who = arena_format(teller->arena, "%s of block %s", actor->who,
                                  format_index(teller->arena, block, launch->grid));
}

static Iterations list_iterations(const Teller *teller, Site site, uint64_t packed)
{
    uint32_t count = packed == UINT64_MAX ? 0 : named_loop_count(teller->trial->program, site);
    uint32_t *iterations = ARENA_ARRAY(teller->arena, uint32_t, NAMED_LOOPS);
    for (uint32_t depth = 0; depth < count; depth++)
        iterations[depth] = iteration_at(packed, depth);
    return (Iterations){.items = iterations, .count = count};
}

static void add_history(const Teller *teller, const History *history, Actor *actor)
{
    const KernelCode *program = teller->trial->program;
    actor->has_history = history;
    for (uint32_t at = 0; history && at < history->count; at++) {
        SyncEvent event = history->events[at];
        const Instruction *instruction = instruction_at(program, event.site);
        VECTOR_PUSH(teller->arena, actor->history,
                    (Synchronisation){instruction->place.line, source_at(program, event.site),
                                      arena_text(teller->arena, instruction->operation->mnemonic),
                                      list_iterations(teller, event.site, event.iterations),
                                      at < history->before});
    }
}

static Actor actor_of(const Teller *teller, Party party, const uint32_t block[3])
{
    const KernelCode *program = teller->trial->program;
    const Instruction *instruction = instruction_at(program, party.site);
    Actor actor = {instruction->place.line, source_at(program, party.site),
                   arena_text(teller->arena, instruction->operation->mnemonic),
                   .action = action_of(party.touch)};
    if (party.thread == NONE)
        return actor;
    name_thread(teller, party.thread, block, &actor);
    actor.iterations = list_iterations(teller, party.site, party.iterations);
    actor.is_asynchronous = party.touch & TOUCH_ASYNC;
    return actor;
}

static const char *place(const Teller *teller, Site site)
{
    return name_site(teller->arena, teller->trial->program, site);
}

/* "at gemm.cu:40 in iteration 2". */
static const char *when(const Teller *teller, unsigned index)
{
    const Actor *actor = &teller->story->actors[index];
    g_autoptr(GString) iterations = g_string_new(NULL);
    VECTOR_EACH (iteration, actor->iterations)
        append_listed(iterations, ", inner iteration ", "%u", *iteration);
    return arena_format(teller->arena, "at %s%s%s",
                        place(teller, index ? teller->bug->fault.other.site : teller->bug->fault.party.site),
                        iterations->len ? " in iteration " : "", iterations->str);
}

/* "thread 3", or "the cp.async of thread 3". */
static const char *subject(const Teller *teller, unsigned index)
{
    const Party *party = index ? &teller->bug->fault.other : &teller->bug->fault.party;
    const char *who = teller->story->actors[index].who;
    if (!(party->touch & TOUCH_ASYNC))
        return who;
    Opcode opcode = instruction_at(teller->trial->program, party->site)->operation->opcode;
    return arena_format(teller->arena, "the %s of %s", opcode_table[opcode].mnemonic.data, who);
}

static const char *list_other_objects(const Teller *teller)
{
    g_autoptr(GString) names = g_string_new(NULL);
    VECTOR_EACH (object, teller->bug->other_objects)
        append_listed(names, " and ", "%s", name_object(teller->arena, teller->trial->program, *object));
    return names->len ? arena_format(teller->arena, " (likewise for %s)", names->str) : "";
}

/* In an unrolled loop, the next iteration of the source is further on in the code. The lines of two functions
   say nothing of their order. */
static bool wraps_round(const Teller *teller)
{
    const Bug *bug = teller->bug;
    if (routine_at(teller->trial->program, bug->gap_begin) !=
        routine_at(teller->trial->program, bug->gap_end))
        return false;
    const SourceLocation *after = location_outermost(source_at(teller->trial->program, bug->gap_begin));
    const SourceLocation *before = location_outermost(source_at(teller->trial->program, bug->gap_end));
    return (after && before && before->line < after->line) ||
           (bug->gap_end <= bug->gap_begin && teller->story->actors[0].iterations.count);
}

static const char *advise_on_race(const Teller *teller)
{
    const Bug *bug = teller->bug;
    const Fault *fault = &bug->fault;
    if (fault->party.site == fault->other.site && fault->party.iterations == fault->other.iterations)
        return "give each thread its own element, let one thread write, or use an atomic";
    const char *barrier = fault->kind == FAULT_UNFENCED
                              ? "fence.proxy.async in the thread that writes, and then a barrier,"
                          : memcmp(fault->block_ids[0], fault->block_ids[1], sizeof fault->block_ids[0]) != 0
                              ? "a barrier of the cluster"
                          : fault->is_within_warp ? "__syncwarp()"
                                                  : "__syncthreads()";
    const char *after = place(teller, bug->gap_begin), *before = place(teller, bug->gap_end);
    bool has_atomic = fault->kind == FAULT_RACE && (fault->party.touch | fault->other.touch) & TOUCH_ATOMIC;
    if (g_str_equal(after, before) && bug->gap_begin < bug->gap_end)
        return arena_format(teller->arena, "split %s and put %s between its accesses, or use an atomic",
                            after, barrier);
    return arena_format(teller->arena, "put %s after %s and before %s%s%s", barrier, after,
                        wraps_round(teller) ? "the next iteration reaches " : "", before,
                        has_atomic ? ", or make both accesses atomic" : "");
}

static void tell_conflict(const Teller *teller)
{
    Story *story = teller->story;
    for (unsigned at = 0; at < 2; at++)
        add_history(teller, teller->bug->fault.histories[at], &story->actors[at]);
    const char *lack = teller->bug->fault.kind == FAULT_UNFENCED ? "with no proxy fence between"
                                                                 : "and nothing orders the two";
    story->event = arena_format(teller->arena, "%s %s %s %s, which %s %s %s, %s%s", subject(teller, 0),
                                story->actors[0].action, story->element, when(teller, 0), subject(teller, 1),
                                story->actors[1].action, when(teller, 1), lack, list_other_objects(teller));
    story->remedy = teller->bug->fault.remedy ? arena_string(teller->arena, teller->bug->fault.remedy)
                                              : advise_on_race(teller);
}

static const char *describe_extent(const Teller *teller)
{
    const Fault *fault = &teller->bug->fault;
    const MemoryObject *object = &teller->trial->program->objects.items[fault->location.object];
    if (!fault->location.object)
        return "outside every variable";
    if (teller->story->offset < 0)
        return arena_format(teller->arena, "before the start of %s", teller->story->variable);
    if (!object->is_dynamic)
        return arena_format(teller->arena, "but %s has %" PRIu64 " bytes, and the access ends at byte %.0f",
                            teller->story->variable, object->size, teller->story->offset + fault->size);
    if (!teller->trial->launch.dynamic_shared_source)
        return "beyond the most shared memory that a block can have";
    return arena_format(teller->arena,
                        "but the launch gives %" PRIu64
                        " bytes of dynamic shared memory, and the access ends at byte %.0f",
                        teller->trial->launch.dynamic_shared_bytes, teller->story->offset + fault->size);
}

static void tell_bad_address(const Teller *teller)
{
    Arena *arena = teller->arena;
    Story *story = teller->story;
    const Fault *fault = &teller->bug->fault;
    const char *problem;
    if (fault->kind == FAULT_BOUNDS) {
        problem = describe_extent(teller);
        story->remedy = exceeds_launch(teller->trial->program, fault)
                            ? "launch it with more dynamic shared memory, or guard the index"
                            : "guard the index, or make the array larger";
    } else if (fault->kind == FAULT_MISALIGNED) {
        problem = arena_format(
            arena, "with %s, whose address must be a multiple of %u and is %" PRIu64 " more than one",
            story->actors[0].mnemonic, fault->size, fault->location.address.number % fault->size);
        story->remedy = arena_format(
            arena,
            "make the offset and the length of each row multiples of %u bytes, or use a narrower access",
            fault->size);
    } else {
        const Variable *variable = teller->trial->program->objects.items[fault->location.object].variable;
        problem = arena_format(arena, "with %s, which needs an alignment of %u, but %s is declared with %u",
                               story->actors[0].mnemonic, fault->size, story->variable,
                               variable_alignment(variable));
        story->remedy = arena_format(arena, "declare it with __align__(%u)", fault->size);
    }
    story->event = arena_format(arena, "%s %s %s %s, %s", subject(teller, 0), story->actors[0].action,
                                story->element ? story->element : "memory", when(teller, 0), problem);
}

static void tell_unwritten(const Teller *teller)
{
    Story *story = teller->story;
    story->event = arena_format(
        teller->arena, "%s reads %s %s, which nothing has written, and the value is used at %s",
        subject(teller, 0), story->element, when(teller, 0), place(teller, teller->bug->fault.other.site));
    story->remedy = "write it first, with a barrier before the read";
}

static void tell_detail(const Teller *teller)
{
    Story *story = teller->story;
    const Fault *fault = &teller->bug->fault;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s, %s, %s", subject(teller, 0), when(teller, 0), fault->detail);
    if (story->element)
        g_string_append_printf(text, " (%s)", story->element);
    if (fault->kind == FAULT_WRAPPED)
        g_string_append_printf(text, ", and goes into the address at %s", place(teller, fault->other.site));
    else if (fault->other.site != NONE && fault->other.thread != NONE)
        g_string_append_printf(text, "; %s is at %s", subject(teller, 1), place(teller, fault->other.site));
    else if (fault->other.site != NONE)
        g_string_append_printf(text, "; see also %s", place(teller, fault->other.site));
    story->event = arena_string(teller->arena, text->str);
    story->remedy = fault->remedy ? arena_string(teller->arena, fault->remedy)
                                  : "widen one operand to 64 bits before the arithmetic";
}

Finding tell_story(Arena *arena, const Trial *trial, const Bug *bug)
{
    const Fault *fault = &bug->fault;
    Story *story = ARENA_ZEROED(arena, Story, 1);
    Teller teller = {arena, trial, bug, story};
    story->actors[story->actor_count++] = actor_of(&teller, fault->party, fault->block_ids[0]);
    if (fault->other.site != NONE)
        story->actors[story->actor_count++] = actor_of(&teller, fault->other, fault->block_ids[1]);
    story->guess = fault->guess ? arena_string(arena, fault->guess) : NULL;
    describe_location(arena, trial->program, fault, story);
    if (is_conflict(fault))
        tell_conflict(&teller);
    else if (fault->kind <= FAULT_UNDERALIGNED)
        tell_bad_address(&teller);
    else if (fault->kind == FAULT_UNWRITTEN)
        tell_unwritten(&teller);
    else
        tell_detail(&teller);
    const char *message =
        story->guess ? arena_format(arena, "if %s, %s; %s", story->guess, story->event, story->remedy)
                     : arena_format(arena, "%s; %s", story->event, story->remedy);
    const Function *function = routine_at(trial->program, fault->party.site)->function;
    return (Finding){rule_table[bug->rule].name,
                     story->guess ? SEVERITY_WARNING : SEVERITY_ERROR,
                     story->actors[0].line,
                     .source = story->actors[0].source,
                     .message = message,
                     .copies = bug->copies,
                     .loop_depth =
                         loop_depth(function, instruction_at(trial->program, fault->party.site)->block),
                     .certainty = story->guess ? CERTAINTY_POSSIBLE : CERTAINTY_DEFINITE,
                     .other_line = story->actors[1].line,
                     .story = story};
}
