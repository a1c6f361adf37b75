/* Finds the functions that a kernel reaches, and what each of their instructions does. */
#include "exec/program.h"

#include "base/target.h"
#include "results/figures.h"

enum {
    /* Beyond this many blocks, a region is taken to hold all that its routine does. */
    MOST_REGION_BLOCKS = 4096,
    REGION_IS_KNOWN = 1 << 15,
};

static bool may_touch_shared(const Operation *operation)
{
    return operation->space == SPACE_SHARED || operation->second_space == SPACE_SHARED ||
           operation->space == SPACE_GENERIC;
}

static bool orders_memory(const Operation *operation)
{
    return has_modifier(operation, MOD_ACQUIRE) || has_modifier(operation, MOD_RELEASE) ||
           has_modifier(operation, MOD_ACQ_REL);
}

static unsigned access_behaviour(const Operation *operation)
{
    if (operation->space == SPACE_PARAM)
        return operation->effect == EFFECT_LOAD ? 0 : BEHAVIOUR_ACCESSES;
    bool is_strong = operation->effect == EFFECT_ATOMIC || has_modifier(operation, MOD_VOLATILE) ||
                     has_modifier(operation, MOD_RELAXED) || orders_memory(operation);
    bool is_matrix = operation->traits & (TRAIT_MATRIX_LOAD | TRAIT_MATRIX_STORE);
    return BEHAVIOUR_ACCESSES | (may_touch_shared(operation) ? BEHAVIOUR_SHARES : 0) |
           (is_strong && operation->effect != EFFECT_STORE ? BEHAVIOUR_POLLS : 0) |
           (is_matrix ? BEHAVIOUR_COLLECTIVE : 0) |
           (has_modifier(operation, MOD_MBARRIER) ? BEHAVIOUR_SYNCS | BEHAVIOUR_USES_CLUSTER : 0);
}

static unsigned operation_behaviour(const Operation *operation)
{
    const unsigned asynchronous =
        BEHAVIOUR_ACCESSES | BEHAVIOUR_SHARES | BEHAVIOUR_SYNCS | BEHAVIOUR_ASYNC_PROXY;
    unsigned cluster = has_modifier(operation, MOD_CLUSTER) ? BEHAVIOUR_USES_CLUSTER : 0;
    switch (operation->opcode) {
    case OP_UNKNOWN:
    case OP_MBARRIER_INIT:
    case OP_MBARRIER_INVAL:
    case OP_TENSORMAP_REPLACE:
    case OP_TENSORMAP_CP_FENCEPROXY:
    case OP_TCGEN05_ALLOC:
    case OP_TCGEN05_DEALLOC:
    case OP_TCGEN05_LD:
    case OP_TCGEN05_ST:
    case OP_TCGEN05_SHIFT:
    case OP_CLUSTERLAUNCHCONTROL_TRY_CANCEL:
        return BEHAVIOUR_SHARES | BEHAVIOUR_SYNCS;
    case OP_CP_ASYNC_BULK:
    case OP_CP_REDUCE_ASYNC_BULK:
    case OP_WGMMA_MMA_ASYNC:
    case OP_TCGEN05_MMA:
    case OP_TCGEN05_CP:
        return asynchronous | (has_modifier(operation, MOD_MULTICAST) ? BEHAVIOUR_USES_CLUSTER : 0);
    case OP_MAPA:
        return BEHAVIOUR_USES_CLUSTER;
    case OP_BAR_WARP:
        return BEHAVIOUR_COLLECTIVE | BEHAVIOUR_SYNCS_WARP;
    case OP_ACTIVEMASK:
    case OP_VOTE:
    case OP_SHFL:
    case OP_VOTE_SYNC:
    case OP_REDUX:
    case OP_MATCH_ALL:
    case OP_MATCH_ANY:
    case OP_ELECT:
        return BEHAVIOUR_COLLECTIVE;
    case OP_FENCE:
    case OP_MEMBAR:
        return has_modifier(operation, MOD_PROXY) ? BEHAVIOUR_SYNCS : BEHAVIOUR_ACCESSES;
    default:
        break;
    }
    if (names_access(operation))
        return access_behaviour(operation);
    return orders_accesses(operation) ? BEHAVIOUR_SYNCS | cluster : 0;
}

static Routine *add_routine(KernelCode *program, const Function *function)
{
    Arena *arena = program->arena;
    Routine *routine = ARENA_ZEROED(arena, Routine, 1);
    routine->function = function;
    routine->index = program->routines.count;
    routine->first_site = program->site_count;
    routine->behaviours = ARENA_ARRAY(arena, uint8_t, function->instructions.count);
    routine->sources = ARENA_ZEROED(arena, uint8_t, function->instructions.count);
    routine->regions = ARENA_ZEROED(arena, uint16_t, function->blocks.count);
    routine->formulas = ARENA_ZEROED(arena, const Formula *, function->values.count);
    for (InstructionId id = 0; id < function->instructions.count; id++) {
        const Operation *operation = function->instructions.items[id].operation;
        /* The callers of a function may go on to wait for a thread that exits in it. */
        bool leaves_callers = operation->opcode == OP_EXIT && routine->index;
        routine->behaviours[id] = leaves_callers ? BEHAVIOUR_SYNCS : operation_behaviour(operation);
        routine->behaviour |= routine->behaviours[id];
    }
    program->site_count += function->instructions.count;
    *id_map_at(&program->routine_ids, arena, function_index(function)) = routine->index;
    VECTOR_PUSH(arena, program->routines, routine);
    return routine;
}

/* A function that is only named may be called through a pointer. */
static void add_named_functions(KernelCode *program, const Function *function, IdMap *tried)
{
    VECTOR_EACH (instruction, function->instructions)
        for (const Operand *operand = instruction->operands.begin;
             instruction->has_symbols && operand < instruction->operands.end; operand++) {
            if (operand->kind != OPERAND_FUNCTION || operand->id == NONE ||
                program->module->functions.items[operand->id].is_entry ||
                id_map_find(tried, operand->id) != NONE)
                continue;
            *id_map_at(tried, program->arena, operand->id) = operand->id;
            const Function *callee = program->source->load(program->source, operand->id);
            if (callee)
                add_routine(program, callee);
        }
}

static unsigned call_behaviour(const KernelCode *program, const Instruction *call)
{
    const Operand *callee = instruction_callee(call);
    if (!callee || callee->kind == OPERAND_REGISTER)
        return BEHAVIOUR_ACCESSES | BEHAVIOUR_SHARES | BEHAVIOUR_SYNCS;
    const Routine *routine =
        callee->kind == OPERAND_FUNCTION ? routine_of_function(program, callee->id) : NULL;
    return BEHAVIOUR_ACCESSES | (routine ? routine->behaviour : 0);
}

/* Callees mostly come after their callers, so few rounds are needed. */
static void add_callees_behaviour(KernelCode *program)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t at = program->routines.count; at-- > 0;) {
            Routine *routine = program->routines.items[at];
            unsigned before = routine->behaviour;
            for (InstructionId id = 0; id < routine->function->instructions.count; id++) {
                const Instruction *instruction = &routine->function->instructions.items[id];
                if (instruction->operation->effect == EFFECT_CALL)
                    routine->behaviour |= routine->behaviours[id] = call_behaviour(program, instruction);
            }
            changed |= routine->behaviour != before;
        }
    }
    for (uint32_t at = 1; at < program->routines.count; at++) {
        unsigned behaviour = program->routines.items[at]->behaviour;
        program->routines.items[0]->behaviour |= behaviour;
        program->callees_cooperate |= behaviour & (BEHAVIOUR_SHARES | BEHAVIOUR_SYNCS | BEHAVIOUR_COLLECTIVE);
    }
}

KernelCode *program_load(Arena *arena, FunctionSource *source, const Function *kernel)
{
    KernelCode *program = ARENA_ZEROED(arena, KernelCode, 1);
    *program =
        (KernelCode){arena, source, kernel->module, .sm_number = target_number(kernel->module->target)};
    add_routine(program, kernel);
    IdMap tried = {0};
    for (uint32_t at = 0; at < program->routines.count; at++)
        add_named_functions(program, program->routines.items[at]->function, &tried);
    add_callees_behaviour(program);
    VECTOR_EACH (routine, program->routines)
        arrange_routine(arena, *routine);
    lay_out_objects(program);
    return program;
}

Routine *routine_of_function(const KernelCode *program, uint32_t function)
{
    uint32_t index = id_map_find(&program->routine_ids, function);
    return index == NONE ? NULL : program->routines.items[index];
}

Routine *routine_at(const KernelCode *program, Site site)
{
    uint32_t low = 0;
    for (uint32_t high = program->routines.count; high - low > 1;)
        *(program->routines.items[(low + high) / 2]->first_site <= site ? &low : &high) = (low + high) / 2;
    return program->routines.items[low];
}

const Instruction *instruction_at(const KernelCode *program, Site site)
{
    const Routine *routine = routine_at(program, site);
    return &routine->function->instructions.items[site - routine->first_site];
}

const SourceLocation *source_at(const KernelCode *program, Site site)
{
    const Routine *routine = routine_at(program, site);
    return program->source->locate(program->source, routine->function, site - routine->first_site);
}

const char *name_site(Arena *arena, const KernelCode *program, Site site)
{
    return format_place(arena, source_at(program, site), instruction_at(program, site)->place.line);
}

static unsigned search_region(Arena *arena, const Routine *routine, BlockId branch)
{
    const Function *function = routine->function;
    IdMap seen = {0};
    IdVector pending = {0};
    unsigned behaviour = 0;
    *id_map_at(&seen, arena, function->post_dominators.parent[branch]) = 0;
    VECTOR_PUSH(arena, pending, branch);
    while (pending.count && !(behaviour & BEHAVIOUR_SYNCS)) {
        if (seen.count > MOST_REGION_BLOCKS)
            return routine->behaviour;
        BlockId block = VECTOR_POP(pending);
        VECTOR_EACH (next, lists_at(function->graph.successors, block)) {
            uint32_t *mark = id_map_at(&seen, arena, *next);
            if (*mark != NONE)
                continue;
            *mark = *next;
            VECTOR_PUSH(arena, pending, *next);
            for (InstructionId id = function->blocks.items[*next].begin;
                 id < function->blocks.items[*next].end; id++)
                behaviour |= routine->behaviours[id];
        }
    }
    return behaviour;
}

unsigned region_behaviour(Routine *routine, BlockId block)
{
    if (!routine->regions[block]) {
        g_auto(Arena) scratch = {0};
        routine->regions[block] = REGION_IS_KNOWN | search_region(&scratch, routine, block);
    }
    return routine->regions[block];
}

bool is_failed_assertion(const Function *function, const Instruction *instruction)
{
    const Operand *callee =
        instruction->operation->effect == EFFECT_CALL ? instruction_callee(instruction) : NULL;
    return instruction->operation->opcode == OP_TRAP ||
           (callee && callee->kind == OPERAND_FUNCTION &&
            (text_is(operand_name(function, callee), "__assertfail") ||
             text_is(operand_name(function, callee), "__assert_fail")));
}
