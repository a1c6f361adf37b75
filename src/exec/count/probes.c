/* Finds the phis, the comparisons and the addresses of a loop that a leap must watch. */
#include "exec/count/counter.h"

enum {
    MOST_ADDRESS_PROBES = 8
};

typedef enum {
    FOLLOWS_PHIS = 1 << 0,
    IS_CURVED = 1 << 1,
    READS_MEMORY = 1 << 2,
    DECIDES_EXIT = 1 << 3,
} Mark;

typedef struct {
    Arena arena;
    const Function *function;
    const Slice *slice;
    LoopId loop;
    IdVector blocks;
    IdMap marks; /* by value */
    IdVector pending;
} Marker;

static unsigned marks_of(const Marker *marker, ValueId value)
{
    uint32_t marks = id_map_find(&marker->marks, value);
    return marks == NONE ? 0 : marks;
}

static void add_marks(Marker *marker, ValueId value, unsigned marks)
{
    const Function *function = marker->function;
    unsigned old = marks_of(marker, value);
    if (!(marks & ~old) || !marker->slice->tracking[value] ||
        !loop_contains(&function->loops, marker->loop, function->values.items[value].block))
        return;
    *id_map_at(&marker->marks, &marker->arena, value) = old | marks;
    VECTOR_PUSH(&marker->arena, marker->pending, value);
}

static bool is_straight(const Instruction *instruction)
{
    const Operation *operation = instruction->operation;
    LinearForm form;
    bool is_resizing = operation->opcode == OP_CVT && type_is_integer(operation->types[0]) &&
                       type_is_integer(operation->types[1]) &&
                       MIN(type_bits(operation->types[0]), type_bits(operation->types[1])) >= 32;
    return is_resizing || operation->opcode == OP_MOV || operation->opcode == OP_SETP ||
           operation->types[0] == TYPE_PRED || linear_form(instruction, &form);
}

static void spread_forwards(Marker *marker)
{
    const Function *function = marker->function;
    while (marker->pending.count) {
        ValueId value = VECTOR_POP(marker->pending);
        unsigned marks = marks_of(marker, value);
        VECTOR_EACH (use, lists_at(function->uses, value)) {
            uint32_t owner = function->input_owners.items[*use];
            if (*use >= function->first_phi_input) {
                add_marks(marker, owner, marks);
                continue;
            }
            const Instruction *user = &function->instructions.items[owner];
            unsigned bent = marks & FOLLOWS_PHIS && !is_straight(user) ? IS_CURVED : 0;
            for (uint32_t at = 0; at < user->value_count; at++)
                add_marks(marker, user->first_value + at, marks | bent);
        }
    }
}

static void spread_backwards(Marker *marker)
{
    const Function *function = marker->function;
    while (marker->pending.count) {
        ValueId value = VECTOR_POP(marker->pending);
        const Instruction *writer = value_writer(function, value);
        IdSpan inputs = writer ? instruction_inputs(function, writer) : phi_inputs(function, value);
        VECTOR_EACH (input, inputs)
            add_marks(marker, *input, DECIDES_EXIT);
    }
}

/* The blocks of a loop are those from which its header can be reached without leaving it. */
static void list_blocks(Marker *marker)
{
    const Function *function = marker->function;
    IdMap seen = {0};
    BlockId header = function->loops.all.items[marker->loop].header;
    *id_map_at(&seen, &marker->arena, header) = header;
    VECTOR_PUSH(&marker->arena, marker->blocks, header);
    for (uint32_t at = 0; at < marker->blocks.count; at++)
        VECTOR_EACH (next, lists_at(function->graph.successors, marker->blocks.items[at]))
            if (loop_contains(&function->loops, marker->loop, *next) && id_map_find(&seen, *next) == NONE) {
                *id_map_at(&seen, &marker->arena, *next) = *next;
                VECTOR_PUSH(&marker->arena, marker->blocks, *next);
            }
}

static void mark_values(Marker *marker)
{
    const Function *function = marker->function;
    VECTOR_EACH (phi, lists_at(marker->slice->phis, marker->blocks.items[0]))
        add_marks(marker, *phi, FOLLOWS_PHIS);
    VECTOR_EACH (block, marker->blocks)
        VECTOR_EACH (id, lists_at(marker->slice->instructions, *block)) {
            const Instruction *instruction = &function->instructions.items[*id];
            bool is_read = instruction->operation->effect >= EFFECT_LOAD &&
                           !loads_kernel_parameter(function, instruction);
            for (uint32_t at = 0; is_read && at < instruction->value_count; at++)
                add_marks(marker, instruction->first_value + at, READS_MEMORY);
        }
    spread_forwards(marker);
    VECTOR_EACH (block, marker->blocks)
        VECTOR_EACH (next, lists_at(function->graph.successors, *block))
            if (!loop_contains(&function->loops, marker->loop, *next))
                VECTOR_EACH (input, instruction_reads(function, last_instruction(function, *block)))
                    add_marks(marker, *input, DECIDES_EXIT);
    spread_backwards(marker);
}

static Probe probe_of(const Marker *marker, ProbeKind kind, uint32_t id, ValueId value)
{
    unsigned marks = marks_of(marker, value);
    return (Probe){kind, id, marks & DECIDES_EXIT, marks & IS_CURVED, marks & READS_MEMORY, false};
}

static bool is_changing_comparison(const Marker *marker, const Instruction *instruction, unsigned changes)
{
    const Operation *operation = instruction->operation;
    return operation->opcode == OP_SETP && type_is_integer(operation->types[0]) && instruction->value_count &&
           marks_of(marker, instruction->first_value) & changes;
}

static bool passes_phis_to_callee(const Marker *marker, const Instruction *instruction)
{
    const Operation *operation = instruction->operation;
    if (operation->effect == EFFECT_CALL ||
        (operation->effect == EFFECT_STORE && operation->space == SPACE_PARAM))
        VECTOR_EACH (input, instruction_reads(marker->function, instruction))
            if (marks_of(marker, *input) & FOLLOWS_PHIS)
                return true;
    return false;
}

/* Such a test moves a pipeline on to its next stage, or clamps a bound that another test then reads. */
static bool only_selects(const Function *function, const Instruction *comparison)
{
    VECTOR_EACH (use, lists_at(function->uses, comparison->first_value)) {
        const Instruction *user = input_reader(function, *use);
        if (!user || user->operation->opcode != OP_SELP)
            return false;
    }
    return comparison->value_count == 1;
}

static void add_inner_probes(Arena *arena, const Marker *marker, BlockId block, LoopProbes *probes)
{
    VECTOR_EACH (id, lists_at(marker->slice->instructions, block)) {
        const Instruction *instruction = &marker->function->instructions.items[*id];
        probes->hides_changes |= passes_phis_to_callee(marker, instruction);
        if (!is_changing_comparison(marker, instruction, FOLLOWS_PHIS) ||
            marks_of(marker, instruction->first_value) & READS_MEMORY ||
            only_selects(marker->function, instruction))
            continue;
        if (marks_of(marker, instruction->first_value) & IS_CURVED)
            probes->hides_changes = true;
        else
            VECTOR_PUSH(arena, probes->all, (Probe){PROBE_COMPARISON, *id, .is_inner = true});
    }
}

/* Unrolled code makes many accesses from one base, so the first stands for those that follow it. */
static void add_instruction_probes(Arena *arena, const Marker *marker, BlockId block, LoopProbes *probes)
{
    const Function *function = marker->function;
    ValueId last_base = NONE;
    uint32_t addresses = 0;
    VECTOR_EACH (id, lists_at(marker->slice->instructions, block)) {
        const Instruction *instruction = &function->instructions.items[*id];
        const Operation *operation = instruction->operation;
        probes->hides_changes |= passes_phis_to_callee(marker, instruction);
        if (is_changing_comparison(marker, instruction, FOLLOWS_PHIS | READS_MEMORY))
            VECTOR_PUSH(arena, probes->all,
                        probe_of(marker, PROBE_COMPARISON, *id, instruction->first_value));
        const Operand *address = operation->space <= SPACE_SHARED && operation->effect <= EFFECT_COPY
                                     ? instruction_address(instruction)
                                     : NULL;
        ValueId base = address && address->nested ? operand_value(function, address + 1) : NONE;
        if (base != NONE && base != last_base && marks_of(marker, base) && addresses++ < MOST_ADDRESS_PROBES)
            VECTOR_PUSH(arena, probes->all, (Probe){PROBE_ADDRESS, .id = *id});
        last_base = base == NONE ? last_base : base;
    }
}

const LoopProbes *probes_of(Counter *counter, const CallFrame *frame, LoopId loop)
{
    const Function *function = frame->routine->function;
    BlockId header = function->loops.all.items[loop].header;
    LoopProbes **kept = &counter->probes[counter->first_blocks[frame->routine->index] + header];
    if (*kept)
        return *kept;
    Arena *arena = counter->program->arena;
    LoopProbes *probes = *kept = ARENA_ZEROED(arena, LoopProbes, 1);
    Marker marker = {.function = function, frame->slice, .loop = loop};
    list_blocks(&marker);
    mark_values(&marker);
    VECTOR_EACH (phi, lists_at(frame->slice->phis, header))
        VECTOR_PUSH(arena, probes->all, probe_of(&marker, PROBE_PHI, *phi, *phi));
    VECTOR_EACH (block, marker.blocks)
        (function->loops.innermost[*block] == loop ? add_instruction_probes
                                                   : add_inner_probes)(arena, &marker, *block, probes);
    VECTOR_EACH (probe, probes->all)
        probes->awaits_memory |= probe->decides_exit && probe->reads_memory &&
                                 frame->routine->loop_behaviours[loop] & BEHAVIOUR_POLLS;
    arena_free(&marker.arena);
    return probes;
}
