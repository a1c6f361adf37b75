/* One pass in reverse postorder, so that every input but a phi's is placed before its reader. */
#include "analyses/estimate/placement.h"

#include "analyses/divergence/divergence.h"

typedef struct {
    const Function *function;
    const Divergence *divergence;
    Placements placed;
} Placer;

/* What an instruction reads. */
typedef struct {
    Home home;       /* the hardest of them */
    uint32_t count;  /* of those that are not constant */
    ValueId only;    /* the last of those */
    bool has_offset; /* some are constant registers, and so perhaps not literals */
} Sources;

static Home home_of_symbols(const Instruction *instruction)
{
    for (const Operand *operand = instruction->operands.begin; operand < instruction->operands.end;
         operand++) {
        if (operand->kind != OPERAND_SPECIAL || operand->id == SPECIAL_NTID || operand->id == SPECIAL_NCTAID)
            continue;
        return special_table[operand->id].variance == VARIES_WITH_INPUTS ? HOME_UNIFORM : HOME_INDEX;
    }
    return HOME_CONSTANT;
}

static inline Sources sources_of(const Placer *placer, const Instruction *instruction)
{
    Sources sources = {.home = instruction->has_symbols ? home_of_symbols(instruction) : HOME_CONSTANT};
    IdSpan inputs = instruction_inputs(placer->function, instruction);
    VECTOR_EACH (input, inputs) {
        Home home = placer->placed.values[*input].home;
        sources.home = MAX(sources.home, home);
        if (home == HOME_CONSTANT) {
            sources.has_offset = true;
        } else {
            sources.count++;
            sources.only = *input;
        }
    }
    return sources;
}

static bool is_integer_work(const Operation *operation)
{
    if (operation->variance != VARIES_WITH_INPUTS || operation->opcode == OP_DIV ||
        operation->opcode == OP_REM)
        return false;
    return operation->traits & TRAIT_MOVES || (type_table[operation->types[0]].class != CLASS_FLOAT &&
                                               type_table[operation->types[1]].class != CLASS_FLOAT);
}

static bool reads_constant_bank(const Function *function, const Instruction *instruction)
{
    if (instruction->operation->effect != EFFECT_LOAD)
        return false;
    if (instruction->operation->space != SPACE_PARAM)
        return instruction->operation->space == SPACE_CONST;
    const Operand *address = instruction_address(instruction);
    bool is_result_of_call = address && address->nested && address[1].kind == OPERAND_VARIABLE &&
                             function->variables.items[address[1].id].where == DECLARED_IN_BODY;
    return function->header->is_entry && !is_result_of_call;
}

static inline Home home_of_results(const Placer *placer, const Instruction *instruction, Sources sources)
{
    const Operation *operation = instruction->operation;
    if (reads_constant_bank(placer->function, instruction))
        return sources.home <= HOME_SPLIT ? sources.home : HOME_DATA;
    if (!is_integer_work(operation))
        return HOME_DATA;
    if (sources.home >= HOME_CHEAP)
        return sources.count == 1 && !instruction->guard ? HOME_CHEAP : HOME_DATA;
    bool computes = sources.has_offset && operation->opcode != OP_MOV && operation->opcode != OP_CVTA &&
                    operation->opcode != OP_CVT;
    return MAX(sources.home, computes ? HOME_UNIFORM : HOME_CONSTANT);
}

/* True if the instruction's users can read its one source instead: it is a copy, a 16-bit half of the source,
   or a step of an address that fits into a wide multiply-add or an offset. */
static inline bool is_folded(const Instruction *instruction, Sources sources, const Function *function)
{
    if (instruction->input_count != 1 || sources.count != 1 || instruction->guard)
        return false;
    const Operation *operation = instruction->operation;
    switch (operation->opcode) {
    case OP_MOV:
        return instruction->value_count == 1 || type_bits(operation->types[0]) == 32;
    case OP_CVTA:
        return true;
    case OP_CVT:
        return type_is_integer(operation->types[0]) && type_is_integer(operation->types[1]) &&
               type_bits(operation->types[0]) >= type_bits(operation->types[1]);
    case OP_MUL:
        return has_modifier(operation, MOD_WIDE) ||
               (has_modifier(operation, MOD_LO) && type_bits(operation->types[0]) == 64);
    case OP_SHL:
        return type_bits(operation->types[0]) == 64;
    case OP_ADD: {
        IdSpan uses = lists_at(function->uses, instruction->first_value);
        if (!type_is_integer(operation->types[0]) || !uses.count ||
            uses.items[0] >= function->first_phi_input)
            return false;
        const Instruction *user = &function->instructions.items[function->input_owners.items[uses.items[0]]];
        return type_bits(operation->types[0]) == 64 || user->operation->space == SPACE_SHARED;
    }
    default:
        return false;
    }
}

static inline void place(Placer *placer, ValueId id, Home home, bool is_packed)
{
    const Function *function = placer->function;
    const Value *value = &function->values.items[id];
    const Register *reg = &function->registers.items[value->reg];
    Placement *placement = &placer->placed.values[id];
    if (home == HOME_UNIFORM && bitset_has(placer->divergence->blocks, value->block))
        home = HOME_SPLIT;
    placement->root = id;
    placement->home = home;
    if (home == HOME_CONSTANT || !reg->width || placement->demand == DEMAND_NONE)
        placement->halves = 0;
    else if (is_packed && type_bits(reg->type) < 32)
        placement->halves = 1;
    else
        placement->halves = placement->demand == DEMAND_LOW_WORD ? 2 : 2 * reg->width;
}

/* A copy of a constant is the same constant, and a literal fits into the instruction that reads it. */
static void place_constants(Placer *placer, const Instruction *instruction)
{
    const Function *function = placer->function;
    Placement *values = placer->placed.values;
    bool is_load = instruction->operation->effect == EFFECT_LOAD;
    for (ValueId id = instruction->first_value; id < instruction->first_value + instruction->value_count;
         id++) {
        uint8_t width = function->registers.items[function->values.items[id].reg].width;
        if (!is_load && instruction->input_count)
            values[id].root = values[function->inputs.items[instruction->first_input]].root;
        else if (is_load || width > 1 || instruction->has_symbols)
            values[id].loaded = values[id].demand == DEMAND_LOW_WORD ? 2 : 2 * width;
    }
}

static void place_results(Placer *placer, InstructionId id)
{
    const Instruction *instruction = &placer->function->instructions.items[id];
    Placement *values = placer->placed.values;
    Sources sources = sources_of(placer, instruction);
    ValueId end = instruction->first_value + instruction->value_count;
    if (is_folded(instruction, sources, placer->function)) {
        placer->placed.work[id] = DEMAND_NONE;
        for (ValueId value = instruction->first_value; value < end; value++)
            values[value] = (Placement){values[sources.only].root, values[value].demand, sources.home, 0, 0};
        return;
    }
    Home home = home_of_results(placer, instruction, sources);
    for (ValueId value = instruction->first_value; value < end; value++)
        place(placer, value, home, instruction->value_count > 1);
    if (home == HOME_CONSTANT)
        place_constants(placer, instruction);
}

/* A uniform counter or pointer can stay in a uniform register; what was loaded or is real cannot. */
static Home home_of_phi(const Placer *placer, ValueId phi)
{
    const Function *function = placer->function;
    if (bitset_has(placer->divergence->values, phi))
        return HOME_DATA;
    IdSpan merged = phi_inputs(function, phi);
    VECTOR_EACH (input, merged) {
        InstructionId writer = function->values.items[*input].instruction;
        if (placer->placed.values[*input].home > HOME_SPLIT ||
            (writer != NONE && !is_integer_work(function->instructions.items[writer].operation) &&
             !reads_constant_bank(function, &function->instructions.items[writer])))
            return HOME_DATA;
    }
    return HOME_UNIFORM;
}

static void place_block(Placer *placer, BlockId id)
{
    const Function *function = placer->function;
    IdSpan phis = lists_at(function->phis, id);
    VECTOR_EACH (phi, phis)
        if (placer->placed.values[*phi].demand)
            place(placer, *phi, home_of_phi(placer, *phi), false);
    const Block *block = &function->blocks.items[id];
    for (InstructionId at = block->begin; at < block->end; at++)
        if (placer->placed.work[at] && function->instructions.items[at].value_count)
            place_results(placer, at);
}

Placements place_values(Analysis *analysis)
{
    const Function *function = analysis->function;
    Placer placer = {function, divergence_of(analysis), find_demands(analysis->scratch, function)};
    if (!function->header->is_entry)
        for (ValueId id = UNDEFINED_VALUE + 1; id < function->values.count; id++)
            if (function->values.items[id].block == ENTRY_BLOCK)
                place(&placer, id, HOME_DATA, false);
    for (uint32_t rank = 0; rank < function->search.reached; rank++)
        place_block(&placer, function->search.in_rank_order[rank]);
    return placer.placed;
}
