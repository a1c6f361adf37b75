/* Decides where each value is kept, and which instructions fold into their users. It is one pass in reverse
   postorder, so that every input but a phi's is placed before its reader. */
#include "analyses/estimate/compilation.h"

/* The kind of the special register that the instruction reads, if it reads one. */
static ValueKind kind_of_symbols(const Instruction *instruction)
{
    for (const Operand *operand = instruction->operands.begin; operand < instruction->operands.end;
         operand++) {
        if (operand->kind != OPERAND_SPECIAL || operand->id == SPECIAL_NTID || operand->id == SPECIAL_NCTAID)
            continue;
        return special_table[operand->id].variance == VARIES_WITH_INPUTS ? KIND_UNIFORM : KIND_INDEX;
    }
    return KIND_CONSTANT;
}

static bool is_integer_work(const Operation *operation)
{
    if (operation->variance != VARIES_WITH_INPUTS || operation->opcode == OP_DIV ||
        operation->opcode == OP_REM)
        return false;
    return operation->traits & TRAIT_MOVES ||
           (!type_is_float(operation->types[0]) && !type_is_float(operation->types[1]));
}

static bool reads_constant_bank(const Function *function, const Instruction *instruction)
{
    return instruction->operation->effect == EFFECT_LOAD &&
           (instruction->operation->space == SPACE_CONST || loads_kernel_parameter(function, instruction));
}

/* The hardest kind among what the instruction reads. Also counts its inputs that are not constant. */
static inline ValueKind kind_of_inputs(const Compilation *compilation, const Instruction *instruction,
                                       uint32_t *variables)
{
    ValueKind hardest = instruction->has_symbols ? kind_of_symbols(instruction) : KIND_CONSTANT;
    IdSpan inputs = instruction_inputs(compilation->function, instruction);
    for (uint32_t at = 0; at < inputs.count; at++) {
        ValueKind kind = compilation->values[inputs.items[at]].kind;
        hardest = MAX(hardest, kind);
        *variables += kind != KIND_CONSTANT;
    }
    return hardest;
}

static inline ValueKind kind_of_results(const Compilation *compilation, const Instruction *instruction)
{
    /* Compilers pass a warp's index through a shuffle so that ptxas will know it to be uniform. */
    if (instruction->operation->opcode == OP_SHFL && has_modifier(instruction->operation, MOD_IDX) &&
        !bitset_has(compilation->divergence->values, instruction->first_value) &&
        kind_of_inputs(compilation, instruction, &(uint32_t){0}) <= KIND_INDEX)
        return KIND_UNIFORM;
    bool is_integer = is_integer_work(instruction->operation);
    if (!is_integer && !reads_constant_bank(compilation->function, instruction))
        return KIND_DATA;
    uint32_t variables = 0;
    ValueKind read = kind_of_inputs(compilation, instruction, &variables);
    if (!is_integer)
        return read <= KIND_SPLIT ? read : KIND_DATA;
    if (read >= KIND_CHEAP)
        return variables == 1 && !instruction->guard ? KIND_CHEAP : KIND_DATA;
    Opcode opcode = instruction->operation->opcode;
    bool computes = instruction->input_count && opcode != OP_MOV && opcode != OP_CVTA && opcode != OP_CVT;
    return MAX(read, computes ? KIND_UNIFORM : KIND_CONSTANT);
}

/* True if it puts together the parts of one value. */
static bool repacks(const Compilation *compilation, const Instruction *instruction)
{
    const ValueId *parts = compilation->function->inputs.items + instruction->first_input;
    Placement low = compilation->values[parts[0]], high = compilation->values[parts[1]];
    return instruction->operation->opcode == OP_MOV && !instruction->guard && parts[0] != parts[1] &&
           low.root == high.root && low.kind != KIND_CONSTANT;
}

/* True if the instruction's users can read its one input instead: it is a copy, a 16-bit half of the input,
   or a step of an address that fits into a wide multiply-add or an offset. */
static inline bool is_folded(const Compilation *compilation, const Instruction *instruction)
{
    const Function *function = compilation->function;
    if (instruction->input_count == 2)
        return repacks(compilation, instruction);
    if (instruction->input_count != 1 || instruction->guard ||
        compilation->values[function->inputs.items[instruction->first_input]].kind == KIND_CONSTANT)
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
        const Instruction *user = uses.count ? input_reader(function, uses.items[0]) : NULL;
        if (!type_is_integer(operation->types[0]) || !user)
            return false;
        return type_bits(operation->types[0]) == 64 || user->operation->space == SPACE_SHARED;
    }
    default:
        return false;
    }
}

static void fold(const Compilation *compilation, const Instruction *instruction)
{
    Placement *values = compilation->values;
    ValueId root = values[compilation->function->inputs.items[instruction->first_input]].root;
    ValueKind kind = kind_of_inputs(compilation, instruction, &(uint32_t){0});
    for (ValueId id = instruction->first_value, end = id + instruction->value_count; id < end; id++)
        values[id] = (Placement){root, values[id].demand, kind, 0, false};
}

static inline void place(const Compilation *compilation, ValueId id, ValueKind kind, bool packs,
                         bool is_offset)
{
    const Register *reg = value_register(compilation->function, id);
    Demand demand = compilation->values[id].demand;
    uint32_t halves = 2 * (demand == DEMAND_ALL ? reg->width : MIN(reg->width, demand == DEMAND_LOW_WORD));
    if (packs && type_bits(reg->type) < 32)
        halves = MIN(halves, 1);
    if (kind == KIND_UNIFORM &&
        bitset_has(compilation->divergence->blocks, compilation->function->values.items[id].block))
        kind = KIND_SPLIT;
    compilation->values[id] = (Placement){id, demand, kind, halves, is_offset};
}

/* A copy of a constant is the same constant, and a small literal fits into the instruction that reads it. */
static void place_constant(const Compilation *compilation, const Instruction *instruction, ValueId id)
{
    const Function *function = compilation->function;
    Placement *values = compilation->values;
    bool is_load = instruction->operation->effect == EFFECT_LOAD;
    uint8_t width = value_register(function, id)->width;
    values[id].root = id;
    if (!is_load && instruction->input_count)
        values[id].root = values[function->inputs.items[instruction->first_input]].root;
    else if (is_load || width > 1 || instruction->has_symbols)
        values[id].halves = values[id].demand == DEMAND_LOW_WORD ? 2 : 2 * width;
}

/* Narrow results share registers if one instruction makes them, or if ptxas can convert two floats at once.
 */
static inline bool is_packed(const Function *function, const Instruction *instruction, ValueId id)
{
    if (instruction->operation->opcode != OP_CVT || instruction->operation->types[1] != TYPE_F32)
        return instruction->value_count > 1;
    IdSpan uses = lists_at(function->uses, id);
    const Instruction *user = uses.count == 1 ? input_reader(function, uses.items[0]) : NULL;
    if (!user)
        return false;
    return user->operation->vector > 1 || (user->operation->opcode == OP_MOV && user->input_count > 1);
}

static inline bool has_one_own_input(const Compilation *compilation, const Instruction *instruction)
{
    const ValueId *inputs = compilation->function->inputs.items + instruction->first_input;
    return instruction->input_count == 1 ||
           (instruction->input_count == 2 &&
            MIN(compilation->values[inputs[0]].kind, compilation->values[inputs[1]].kind) <= KIND_SPLIT);
}

static inline void place_results(const Compilation *compilation, const Instruction *instruction)
{
    ValueKind kind = kind_of_results(compilation, instruction);
    Opcode opcode = instruction->operation->opcode;
    bool is_offset = (kind == KIND_INDEX || kind == KIND_CHEAP) &&
                     (opcode == OP_ADD || opcode == OP_OR || opcode == OP_XOR) &&
                     has_one_own_input(compilation, instruction);
    for (ValueId id = instruction->first_value, end = id + instruction->value_count; id < end; id++) {
        if (kind == KIND_CONSTANT)
            place_constant(compilation, instruction, id);
        else
            place(compilation, id, kind, is_packed(compilation->function, instruction, id), is_offset);
    }
}

/* A uniform counter or pointer can stay in a uniform register. What was loaded or is a float cannot. */
static ValueKind kind_of_phi(const Compilation *compilation, ValueId phi)
{
    const Function *function = compilation->function;
    if (bitset_has(compilation->divergence->values, phi))
        return KIND_DATA;
    VECTOR_EACH (input, phi_inputs(function, phi)) {
        const Instruction *writer = value_writer(function, *input);
        if (compilation->values[*input].kind > KIND_SPLIT ||
            (writer && !is_integer_work(writer->operation) && !reads_constant_bank(function, writer)))
            return KIND_DATA;
    }
    return KIND_UNIFORM;
}

static void place_block(const Compilation *compilation, BlockId id)
{
    const Function *function = compilation->function;
    VECTOR_EACH (phi, lists_at(function->phis, id))
        if (compilation->values[*phi].demand)
            place(compilation, *phi, kind_of_phi(compilation, *phi), false, false);
    Block block = function->blocks.items[id];
    for (InstructionId at = block.begin; at < block.end; at++) {
        const Instruction *instruction = &function->instructions.items[at];
        if (!compilation->demands[at] || !instruction->value_count)
            continue;
        if (is_folded(compilation, instruction)) {
            fold(compilation, instruction);
            compilation->demands[at] = DEMAND_NONE;
        } else {
            place_results(compilation, instruction);
        }
    }
}

void place_values(Compilation *compilation)
{
    const Function *function = compilation->function;
    if (!function->header->is_entry)
        for (ValueId id = UNDEFINED_VALUE + 1; id < function->values.count; id++)
            if (function->values.items[id].block == ENTRY_BLOCK)
                place(compilation, id, KIND_DATA, false, false);
    for (uint32_t rank = 0; rank < function->search.reached; rank++)
        place_block(compilation, function->search.in_rank_order[rank]);
}
