/* One breadth-first search, from every source of divergence at once, gives each value its shortest chain. */
#include "analyses/divergence/reasons.h"

#include "analyses/divergence/divergence.h"
#include "analyses/locations.h"

typedef struct {
    DivergenceCause cause;
    const char *name;
    InstructionId instruction;
} Origin;

typedef struct {
    ValueId previous; /* NONE at an origin */
    uint32_t origin;  /* NONE until the search has come */
    uint32_t steps;
} Link;

struct Reasons {
    Analysis *analysis;
    const Function *function;
    const Divergence *divergence;
    Link *links; /* by value */
    VECTOR(Origin) origins;
    IdVector queue;
};

static const char *special_name(const Operand *special)
{
    static const char *const thread_ids[] = {"%tid", "%tid.x", "%tid.y", "%tid.z"};
    return special->id == SPECIAL_TID && special->selector <= SELECTOR_Z ? thread_ids[special->selector]
                                                                         : special_table[special->id].name;
}

static bool find_special(const Instruction *instruction, Origin *origin)
{
    for (const Operand *part = instruction->operands.begin;
         instruction->has_symbols && part < instruction->operands.end; part++) {
        if (part->kind == OPERAND_SPECIAL && special_table[part->id].variance == VARIES_BY_LANE) {
            bool is_id =
                part->id == SPECIAL_TID || (part->id >= SPECIAL_LANEID && part->id <= SPECIAL_LANEMASK_GT);
            origin->cause = is_id ? CAUSE_THREAD_ID : CAUSE_INSTRUCTION;
            origin->name = special_name(part);
            return true;
        }
    }
    return false;
}

static DivergenceCause cause_in(const Function *function, const Instruction *instruction)
{
    const Operation *operation = instruction->operation;
    if (operation->effect == EFFECT_LOAD && operation->space == SPACE_PARAM)
        return loads_own_parameter(function, instruction) ? CAUSE_PARAMETER : CAUSE_CALL;
    if (operation->variance == VARIES_WITH_MEMORY)
        return CAUSE_LOAD;
    return operation->effect == EFFECT_ATOMIC ? CAUSE_ATOMIC
           : operation->effect == EFFECT_CALL ? CAUSE_CALL
                                              : CAUSE_INSTRUCTION;
}

/* False if the input only passes on what a value has. Else the origin's instruction is left as it is, or
   moved to the loop. */
static bool starts_at_input(const Reasons *reasons, InputId input, Origin *origin)
{
    const Function *function = reasons->function;
    ValueId value = function->inputs.items[input];
    if (value == UNDEFINED_VALUE) {
        *origin = (Origin){CAUSE_UNDEFINED, NULL, origin->instruction};
        return true;
    }
    if (bitset_has(reasons->divergence->values, value) ||
        !bitset_has(reasons->divergence->late_inputs, input))
        return false;
    BlockId header = loop_of(&function->loops, function->values.items[value].block)->header;
    *origin = (Origin){CAUSE_LOOP_EXIT, NULL, function->blocks.items[header].begin};
    return true;
}

/* True if none of the inputs holds a divergent value that the search could come by. */
static bool starts_at_inputs(const Reasons *reasons, InputId first, uint32_t count, Origin *origin)
{
    for (InputId input = first; input < first + count; input++) {
        ValueId value = reasons->function->inputs.items[input];
        if (value != UNDEFINED_VALUE && bitset_has(reasons->divergence->values, value))
            return false;
    }
    for (InputId input = first; input < first + count && !starts_at_input(reasons, input, origin);)
        input++;
    return true;
}

static bool starts_at_instruction(const Reasons *reasons, InstructionId id, Origin *origin)
{
    const Instruction *instruction = &reasons->function->instructions.items[id];
    Variance variance = instruction->operation->variance;
    *origin = (Origin){cause_in(reasons->function, instruction),
                       opcode_table[instruction->operation->opcode].mnemonic.data, id};
    if (find_special(instruction, origin) || variance == VARIES_BY_LANE || variance == VARIES_AS_ELECTION ||
        (variance == VARIES_WITH_MEMORY && loads_private_memory(reasons->analysis, instruction)))
        return true;
    if (is_unsettled(reasons->divergence, instruction->block))
        *origin = (Origin){CAUSE_JOIN, NULL, id};
    return starts_at_inputs(reasons, instruction->first_input, instruction->input_count, origin);
}

static bool starts_at(const Reasons *reasons, ValueId id, Origin *origin)
{
    const Function *function = reasons->function;
    const Value *value = &function->values.items[id];
    if (value->instruction != NONE)
        return starts_at_instruction(reasons, value->instruction, origin);
    if (value->first_input == NONE) {
        *origin = (Origin){CAUSE_PARAMETER, NULL, NONE};
        return true;
    }
    *origin = (Origin){CAUSE_JOIN, NULL, function->blocks.items[value->block].begin};
    return phi_is_split(function, reasons->divergence, id) ||
           starts_at_inputs(reasons, value->first_input, phi_inputs(function, id).count, origin);
}

static void start_chain(Reasons *reasons, ValueId value, Origin origin)
{
    reasons->links[value] = (Link){NONE, reasons->origins.count, 0};
    VECTOR_PUSH(reasons->analysis->scratch, reasons->origins, origin);
    VECTOR_PUSH(reasons->analysis->scratch, reasons->queue, value);
}

static bool is_unexplained(const Reasons *reasons, ValueId value)
{
    return bitset_has(reasons->divergence->values, value) && reasons->links[value].origin == NONE;
}

static void extend_chain(Reasons *reasons, ValueId from, ValueId to)
{
    if (!is_unexplained(reasons, to))
        return;
    bool is_step = reasons->function->values.items[to].instruction != NONE;
    reasons->links[to] = (Link){from, reasons->links[from].origin, reasons->links[from].steps + is_step};
    VECTOR_PUSH(reasons->analysis->scratch, reasons->queue, to);
}

static void search(Reasons *reasons)
{
    const Function *function = reasons->function;
    for (uint32_t next = 0; next < reasons->queue.count; next++) {
        ValueId value = reasons->queue.items[next];
        VECTOR_EACH (input, lists_at(function->uses, value)) {
            uint32_t owner = function->input_owners.items[*input];
            if (*input >= function->first_phi_input) {
                extend_chain(reasons, value, owner);
                continue;
            }
            const Instruction *reader = &function->instructions.items[owner];
            for (uint32_t at = 0; at < reader->value_count; at++)
                extend_chain(reasons, value, reader->first_value + at);
        }
    }
    reasons->queue.count = 0;
}

/* A cycle may have taken its divergence from an undefined or a late input alone, and so have no chain yet. */
static void explain_cycles(Reasons *reasons)
{
    const Function *function = reasons->function;
    for (InputId input = 0; input < function->inputs.count; input++) {
        uint32_t owner = function->input_owners.items[input];
        bool is_phi = input >= function->first_phi_input;
        Origin origin = {.instruction =
                             is_phi ? function->blocks.items[input_block(function, input)].begin : owner};
        if (!starts_at_input(reasons, input, &origin))
            continue;
        ValueId first = is_phi ? owner : function->instructions.items[owner].first_value;
        for (uint32_t at = 0; at < (is_phi ? 1 : function->instructions.items[owner].value_count); at++)
            if (is_unexplained(reasons, first + at))
                start_chain(reasons, first + at, origin);
    }
    search(reasons);
}

static const Reasons *reasons_of(Analysis *analysis)
{
    if (analysis->reasons)
        return analysis->reasons;
    const Function *function = analysis->function;
    Reasons *reasons = ARENA_ARRAY(analysis->scratch, Reasons, 1);
    *reasons = (Reasons){analysis, function, divergence_of(analysis),
                         .links = arena_fill(analysis->scratch, sizeof(Link) * function->values.count, 0xFF)};
    for (ValueId value = UNDEFINED_VALUE + 1; value < function->values.count; value++) {
        Origin origin;
        if (is_unexplained(reasons, value) && starts_at(reasons, value, &origin))
            start_chain(reasons, value, origin);
    }
    search(reasons);
    explain_cycles(reasons);
    return analysis->reasons = reasons;
}

static DivergenceReason *reason_at(Analysis *analysis, Origin origin)
{
    const Function *function = analysis->function;
    bool is_placed = origin.instruction < function->instructions.count;
    DivergenceReason reason = {.cause = origin.cause,
                               .name = origin.name && *origin.name ? origin.name : NULL,
                               .line = is_placed ? function->instructions.items[origin.instruction].place.line
                                                 : function->header->place.line,
                               .source = is_placed ? source_of(analysis, origin.instruction) : NULL};
    return arena_copy(analysis->kept, &reason, sizeof reason);
}

static const DivergenceReason *chain_from(const Reasons *reasons, ValueId value)
{
    enum {
        MOST_VISITS = 8 * MOST_LISTED_STEPS /* phis are passed over, and there may be any number in a row */
    };
    const Function *function = reasons->function;
    const Link *links = reasons->links;
    DivergenceReason *reason = reason_at(reasons->analysis, reasons->origins.items[links[value].origin]);
    reason->steps = links[value].steps;
    for (unsigned visits = 0; links[value].previous != NONE && visits < MOST_VISITS; visits++) {
        InstructionId id = function->values.items[value].instruction;
        if (id != NONE && reason->listed < MOST_LISTED_STEPS)
            reason->through[reason->listed++] = function->instructions.items[id].place.line;
        value = links[value].previous;
    }
    return reason;
}

const DivergenceReason *divergence_reason(Analysis *analysis, const Instruction *instruction)
{
    const Function *function = analysis->function;
    const Divergence *divergence = divergence_of(analysis);
    bool jumps = is_branch(instruction) && instruction->operation->effect != EFFECT_RETURN;
    uint32_t count =
        jumps ? instruction->input_count : instruction->guard && instruction->guard->kind == OPERAND_REGISTER;
    if (is_branch(instruction) && !bitset_has(divergence->branches, instruction->block))
        return NULL;
    Origin origin = {CAUSE_INSTRUCTION, NULL, instruction - function->instructions.items};
    for (InputId input = instruction->first_input; input < instruction->first_input + count; input++) {
        ValueId value = function->inputs.items[input];
        if (!input_is_divergent(function, divergence, input))
            continue;
        const Reasons *reasons = reasons_of(analysis);
        if (starts_at_input(reasons, input, &origin) || reasons->links[value].origin == NONE)
            return reason_at(analysis, origin);
        return chain_from(reasons, value);
    }
    return is_branch(instruction) ? reason_at(analysis, origin) : NULL;
}
