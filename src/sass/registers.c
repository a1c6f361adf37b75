/* nvdisasm marks the general registers that each instruction reads and writes, and those become its inputs
   and values. Predicates and uniform registers are not followed. An instruction gets operands only where an
   analysis looks at them, and they then stand as in PTX. Each word of the frame that is spilled to is a
   register too, after the real ones, so that a value can be followed through its spills. */
#include "sass/registers.h"

#include <stdlib.h>

enum {
    MOST_MATRIX_OPERANDS = 4 /* D, A, B and C */
};

typedef struct {
    Arena *arena;
    Function *function;
    const DisassembledInstruction *disassembly;
    RegisterId guard;     /* stands for every predicate, and is never written */
    RegisterSet *changed; /* by instruction: what it and the rest of its subroutine write */
    GHashTable *slots;    /* from an offset in the frame to its register */
} RegisterLowering;

static const DisassembledInstruction *row_of(const RegisterLowering *lowering, const Instruction *instruction)
{
    return &lowering->disassembly[instruction->place.offset / SASS_INSTRUCTION_BYTES];
}

/* The text names an address's first register. A global or generic one is a pair, unless it is an offset. */
static RegisterSet addressing_of(const DisassembledInstruction *row)
{
    RegisterSet set = {0};
    for (const char *at = row->text; at && (at = strstr(at, "[R")); at++) {
        char *rest;
        uint32_t reg = (uint32_t)MIN(strtoul(at + 2, &rest, 10), MACHINE_REGISTERS);
        if (rest == at + 2 || reg + 1 >= MACHINE_REGISTERS)
            continue;
        register_set_add(&set, reg);
        bool is_implied_pair = strstr(row->text, ".E") && *rest != '.' && !strstr(rest, "[R");
        if (g_str_has_prefix(rest, ".64") || is_implied_pair)
            register_set_add(&set, reg + 1);
    }
    return set;
}

static RegisterId declare(const RegisterLowering *lowering, const char *name, Type type)
{
    static const Variable scalar = {.vector = 1};
    VECTOR_PUSH(lowering->arena, lowering->function->registers,
                (Register){&scalar, text_of(name), type, .width = type != TYPE_PRED});
    return lowering->function->registers.count - 1;
}

static void declare_registers(RegisterLowering *lowering)
{
    Function *function = lowering->function;
    RegisterSet *occupied = ARENA_ARRAY(lowering->arena, RegisterSet, function->instructions.count);
    RegisterSet *addressing = ARENA_ARRAY(lowering->arena, RegisterSet, function->instructions.count);
    for (InstructionId id = 0; id < function->instructions.count; id++) {
        const DisassembledInstruction *row = row_of(lowering, &function->instructions.items[id]);
        occupied[id] = row->occupied;
        addressing[id] = addressing_of(row);
    }
    function->occupied = occupied;
    function->addressing = addressing;
    for (uint32_t reg = 0; reg < MACHINE_REGISTERS; reg++)
        declare(lowering, arena_format(lowering->arena, "R%u", reg), TYPE_B32);
    lowering->guard = declare(lowering, "P", TYPE_PRED);
}

static void find_changes(RegisterLowering *lowering)
{
    const Function *function = lowering->function;
    uint32_t count = function->instructions.count;
    Bitset starts = bitset_new(lowering->arena, count + 1);
    VECTOR_EACH (label, function->subroutines)
        bitset_add(starts, function->labels.items[*label].instruction);
    RegisterSet *changed = lowering->changed = ARENA_ZEROED(lowering->arena, RegisterSet, count + 1);
    for (InstructionId id = count; id-- > 0;)
        changed[id] = register_set_union(row_of(lowering, &function->instructions.items[id])->writes,
                                         bitset_has(starts, id + 1) ? (RegisterSet){0} : changed[id + 1]);
}

/* nvdisasm takes a call to overwrite all that the calling convention allows. But ptxas keeps values in those
   registers that a subroutine leaves alone, and they should not be put down to the call. */
static RegisterSet writes_of(const RegisterLowering *lowering, const Instruction *instruction)
{
    RegisterSet writes = row_of(lowering, instruction)->writes;
    const Operand *callee = operands_at(instruction->operands, 0);
    if (instruction->operation->effect != EFFECT_CALL || !callee || callee->kind != OPERAND_LABEL)
        return writes;
    InstructionId start = lowering->function->labels.items[callee->id].instruction;
    return register_set_intersection(writes, lowering->changed[start]);
}

/* Makes room for operands after the guard. They are sinks at first. */
static Operand *make_operands(const RegisterLowering *lowering, Instruction *instruction, uint32_t count)
{
    Operand *operands = ARENA_ARRAY(lowering->arena, Operand, count + 1);
    for (uint32_t at = 0; at <= count; at++)
        operands[at] = (Operand){OPERAND_SINK, .offset = instruction->place.offset};
    instruction->guard = instruction->guard ? operands : NULL;
    instruction->operands = (Operands){operands + 1, operands + 1 + count};
    return operands + 1;
}

/* The text after the guard. */
static const char *skip_guard(const char *text)
{
    return *text == '@' && strchr(text, ' ') ? strchr(text, ' ') + 1 : text;
}

/* True for a copy of a register, a literal or a constant. ptxas also makes those with a multiply by zero. */
static bool is_move(const char *text)
{
    return g_str_has_prefix(text, "MOV ") || g_str_has_prefix(text, "MOV.") ||
           (g_str_has_prefix(text, "IMAD.MOV") && !strstr(text, "-R")) ||
           (g_str_has_prefix(text, "CS2R") && strstr(text, "SRZ")) ||
           (g_str_has_prefix(text, "HFMA2") && strstr(text, ", -RZ, RZ, "));
}

static void lower_move(const RegisterLowering *lowering, Instruction *instruction)
{
    Operation *move = arena_copy(lowering->arena, instruction->operation, sizeof *move);
    move->opcode = OP_MOV;
    instruction->operation = move;
    make_operands(lowering, instruction, 2);
}

static void lower_budget(const RegisterLowering *lowering, Instruction *instruction, const char *text)
{
    const char *number = strstr(text, " 0x");
    if (number)
        *make_operands(lowering, instruction, 1) = (Operand){
            OPERAND_INTEGER, .offset = instruction->place.offset, .value = strtol(number, NULL, 16)};
}

/* By operand of the text: the register that it starts at, or MACHINE_REGISTERS. Returns those that are read.
 */
static RegisterSet find_first_registers(const char *text, uint32_t *firsts)
{
    RegisterSet sources = {0};
    const char *gap = strchr(text, ' ');
    for (uint32_t at = 0; gap; at++, gap = strchr(gap + 1, ' ')) {
        const char *name = gap + strspn(gap, " -~|");
        bool is_register = name[0] == 'R' && g_ascii_isdigit(name[1]);
        uint32_t first =
            is_register ? (uint32_t)MIN(strtoul(name + 1, NULL, 10), MACHINE_REGISTERS) : MACHINE_REGISTERS;
        if (at < MOST_MATRIX_OPERANDS)
            firsts[at] = first;
        if (at && first < MACHINE_REGISTERS)
            register_set_add(&sources, first);
    }
    return sources;
}

/* The text names only a matrix's first register. The rest follow it, up to the start of another operand. */
static void lower_matrix(const RegisterLowering *lowering, const Instruction *instruction, Operand *operand,
                         uint32_t first, const RegisterSet *sources)
{
    const RegisterSet *reads = &row_of(lowering, instruction)->reads;
    if (first == MACHINE_REGISTERS || !register_set_has(reads, first))
        return;
    uint32_t end = first + 1;
    while (end < MIN(register_set_next(sources, first + 1), first + UINT8_MAX) &&
           register_set_has(reads, end))
        end++;
    InputId input = instruction->first_input;
    while (lowering->function->inputs.items[input] != first)
        input++;
    *operand = (Operand){OPERAND_REGISTER, .registers = (uint8_t)(end - first), .offset = operand->offset,
                         .id = input, .reg = first};
}

/* A wgmma reads its accumulator where it writes it. Its text has "D, A, descriptor" or "D, descriptor". */
static void lower_multiply(const RegisterLowering *lowering, Instruction *instruction, const char *text)
{
    uint32_t firsts[] = {MACHINE_REGISTERS, MACHINE_REGISTERS, MACHINE_REGISTERS, MACHINE_REGISTERS};
    RegisterSet sources = find_first_registers(text, firsts);
    bool updates = instruction->operation->writes == WRITES_UPDATED;
    uint32_t count = updates ? 2 : MOST_MATRIX_OPERANDS;
    Operand *operands = make_operands(lowering, instruction, count);
    for (uint32_t at = !updates; at < count; at++)
        lower_matrix(lowering, instruction, &operands[at], firsts[at], &sources);
}

static RegisterId slot_at(const RegisterLowering *lowering, uint32_t offset)
{
    RegisterId slot = GPOINTER_TO_UINT(g_hash_table_lookup(lowering->slots, GUINT_TO_POINTER(offset)));
    if (!slot) {
        slot = declare(lowering, arena_format(lowering->arena, "[R1+0x%x]", offset), TYPE_B32);
        g_hash_table_insert(lowering->slots, GUINT_TO_POINTER(offset), GUINT_TO_POINTER(slot));
    }
    return slot;
}

/* NONE unless it is a spill at a fixed place in the frame. */
static uint32_t spill_offset(const Instruction *instruction, const char *text)
{
    const char *address = instruction->is_spill && text ? strstr(text, "[R1") : NULL;
    if (!address)
        return NONE;
    char *end;
    unsigned long offset = strtoul(address + strlen("[R1"), &end, 0);
    return *end == ']' && offset < INT32_MAX && (address[3] == '+' || address[3] == ']') ? (uint32_t)offset
                                                                                         : NONE;
}

static IdVector list_registers(const RegisterLowering *lowering, const RegisterSet *set, uint32_t but)
{
    IdVector list = {0};
    REGISTER_EACH (reg, set)
        if (reg != but)
            VECTOR_PUSH(lowering->arena, list, reg);
    return list;
}

static IdVector list_slots(const RegisterLowering *lowering, uint32_t offset, uint32_t count)
{
    IdVector list = {0};
    for (uint32_t at = 0; at < count; at++)
        VECTOR_PUSH(lowering->arena, list, slot_at(lowering, offset + 4 * at));
    return list;
}

static void add_inputs_and_values(const RegisterLowering *lowering, InstructionId id, IdVector reads,
                                  IdVector writes)
{
    Function *function = lowering->function;
    Instruction *instruction = &function->instructions.items[id];
    instruction->first_input = function->inputs.count;
    instruction->first_value = function->values.count;
    if (instruction->guard)
        VECTOR_PUSH(lowering->arena, function->inputs, lowering->guard);
    VECTOR_EACH (reg, reads)
        VECTOR_PUSH(lowering->arena, function->inputs, *reg);
    VECTOR_EACH (reg, writes) {
        if (instruction->guard)
            VECTOR_PUSH(lowering->arena, function->inputs, *reg);
        VECTOR_PUSH(lowering->arena, function->values, (Value){*reg, NONE, id, NONE});
    }
    instruction->input_count = function->inputs.count - instruction->first_input;
    instruction->value_count = function->values.count - instruction->first_value;
}

/* nvdisasm marks a far jump as the call that it is encoded as, so the marks of jumps are left out. */
static void lower_inputs_and_values(const RegisterLowering *lowering, InstructionId id)
{
    Instruction *instruction = &lowering->function->instructions.items[id];
    const DisassembledInstruction *row = row_of(lowering, instruction);
    const Operation *operation = instruction->operation;
    uint32_t offset = spill_offset(instruction, row->text);
    instruction->moves_slot = offset != NONE;
    RegisterSet written = writes_of(lowering, instruction);
    IdVector reads =
        list_registers(lowering, &row->reads, instruction->moves_slot ? STACK_POINTER_REGISTER : NONE);
    IdVector writes = list_registers(lowering, &written, NONE);
    if (operation->effect == EFFECT_JUMP)
        reads.count = writes.count = 0;
    else if (instruction->moves_slot && operation->effect == EFFECT_LOAD)
        reads = list_slots(lowering, offset, writes.count);
    else if (instruction->moves_slot) /* a store of RZ reads no register */
        writes = list_slots(lowering, offset, type_bits(operation->types[0]) * operation->vector / 32);
    add_inputs_and_values(lowering, id, reads, writes);
}

static void lower_operands(const RegisterLowering *lowering, Instruction *instruction)
{
    const char *text = row_of(lowering, instruction)->text;
    const Operation *operation = instruction->operation;
    if (!text)
        return;
    if (operation->effect == EFFECT_MULTIPLY)
        lower_multiply(lowering, instruction, skip_guard(text));
    else if (operation->opcode == OP_SETMAXNREG)
        lower_budget(lowering, instruction, text);
    else if (instruction->moves_slot)
        make_operands(lowering, instruction, 2);
    else if (operation->effect == EFFECT_NONE && is_move(skip_guard(text)))
        lower_move(lowering, instruction);
}

void lower_registers(Arena *arena, Function *function, const MachineCode *code)
{
    g_autoptr(GHashTable) slots = g_hash_table_new(NULL, NULL);
    RegisterLowering lowering = {arena, function, .disassembly = code->disassembly, .slots = slots};
    declare_registers(&lowering);
    find_changes(&lowering);
    for (InstructionId id = 0; id < function->instructions.count; id++) {
        lower_inputs_and_values(&lowering, id);
        lower_operands(&lowering, &function->instructions.items[id]);
    }
}
