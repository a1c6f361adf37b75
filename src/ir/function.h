/* One function as a control-flow graph in SSA form. A front end lists its instructions and their operands,
   and function_connect() adds the rest.

   Each write of a register makes a value, and each read is an input that holds one. An instruction's inputs
   are, in order: its guard; the registers that its operands read; the carry flag and, at a ret, the .reg
   results; and, if it is guarded, the old value of each register that it writes, since that may survive. */
#pragma once

#include "base/register_set.h"
#include "ir/graph.h"
#include "ir/module.h"
#include "ir/operand.h"

typedef uint32_t RegisterId, InstructionId, BlockId, ValueId, InputId;

/* A scalar register, one element of a vector register, or the carry flag. */
typedef struct {
    const Variable *declaration; /* NULL for the carry flag */
    Text name;                   /* empty for the carry flag */
    uint8_t type;                /* Type */
    uint8_t width;               /* in 32-bit registers: 0 for a predicate and for the carry flag */
    bool at_module_scope;        /* so any call may change it */
} Register;

typedef enum {
    DECLARED_IN_MODULE,
    DECLARED_AS_PARAMETER,
    DECLARED_AS_RESULT,
    DECLARED_IN_BODY,
} DeclaredWhere;

/* A variable in memory that the function declares or names. */
typedef struct {
    const Variable *declaration;
    DeclaredWhere where;
} FunctionVariable;

typedef struct {
    Text name;
    InstructionId instruction; /* the next one; the function's count if there is none */
    IdVector targets;          /* if it is the label of a .branchtargets, the labels listed there */
} Label;

typedef struct {
    uint32_t file, line, column;
} SourcePoint;

/* Where in the source a run of instructions comes from. */
typedef struct {
    SourcePoint at;
    bool is_inlined;
    SourcePoint inlined_at;
    /* The inlined function's name, for module_debug_string(). The label is empty if it is not given. */
    uint32_t function_offset;
    Text function_label;
} Loc;

typedef struct {
    const Operation *operation;
    const Operand *guard; /* NULL if there is none; else it lies just before the other operands */
    Operands operands;
    InputId first_input;
    uint32_t input_count;
    ValueId first_value;
    uint32_t value_count;
    BlockId block;
    uint32_t loc; /* among the function's, or NONE */
    Place place;
    uint32_t end;              /* the offset after it */
    bool has_symbols;          /* some operand is neither a literal nor one of the function's own registers */
    bool forbids_unrolling;    /* of a loop that starts here */
    bool has_computed_address; /* in machine code, a local access that is not at a fixed place in the frame */
    bool is_spill;             /* in machine code */
    bool is_swap;              /* in machine code, an atomic compare-and-swap */
    bool moves_slot;           /* a spill that reads or writes its place in the frame as a register */
    Control control;           /* in machine code */
} Instruction;

typedef struct {
    const Operation *operation;
    uint32_t count;
} OperationTally;

typedef enum {
    DEFECT_INVALID,
    DEFECT_UNDECLARED,
    DEFECT_UNCHECKED, /* it may be valid in an ISA that is newer than the front end */
} DefectKind;

/* Something that an assembler would refuse, in code that could still be lowered. */
typedef struct {
    DefectKind kind;
    bool is_doubtful;
    uint32_t line, column;
    InstructionId instruction; /* NONE if it is in a declaration */
    const char *message;
} Defect;

/* Blocks are in the order of the text, between an empty entry block and an empty exit block. */
typedef struct {
    InstructionId begin, end;
    uint32_t label; /* one that something branches to, or NONE */
} Block;

enum {
    ENTRY_BLOCK = 0,
    /* What a read gets where no path has written its register. */
    UNDEFINED_VALUE = 0,
};

/* A phi has one input for each predecessor of its block. A .reg parameter is neither a phi nor a write. */
typedef struct {
    RegisterId reg;
    BlockId block;
    InstructionId instruction; /* the one that writes it, or NONE */
    InputId first_input;       /* of a phi, else NONE */
} Value;

typedef struct {
    const Module *module;
    const FunctionHeader *header;
    LaunchBounds bounds; /* its header's, and those that old writers put inside the body */

    /* From the front end. */
    Interner names;
    VECTOR(Register) registers; /* in the order of first use */
    VECTOR(FunctionVariable) variables;
    VECTOR(Label) labels;
    VECTOR(Loc) locs;
    VECTOR(Text) pragmas; /* the strings of each */
    VECTOR(Instruction) instructions;
    VECTOR(OperationTally) tallies; /* in the order of first use */
    bool is_machine_code;           /* so a place's line is an address */
    uint32_t unknown_instructions;  /* of machine code, those that could not be decoded */
    IdVector subroutines;           /* the labels at which calls enter it, other than at its start */
    /* Of machine code that nvdisasm has read, by instruction: the registers that it counts as live, and those
       that make up an address. Else NULL. */
    const RegisterSet *occupied, *addressing;
    /* From the front end too, but only on request. */
    const char **texts; /* by instruction, each on one line */
    VECTOR(Defect) defects;

    VECTOR(Block) blocks;
    Graph graph; /* a taken branch's successor comes first; predecessors are only the reachable ones */
    Search search;
    Dominators dominators;
    Dominators post_dominators; /* an endless loop is taken to exit at its one latch, else at its header */
    Loops loops;

    VECTOR(Value) values;
    IdVector inputs;       /* the value that each holds */
    IdVector input_owners; /* the instruction or, from first_phi_input on, the phi */
    InputId first_phi_input;
    IdLists uses;       /* by value: the inputs that hold it */
    IdLists phis;       /* by block */
    ValueId *originals; /* by value: the one of which it is a copy, through any number of movs, or itself */
} Function;

/* Makes the blocks, the graph and the phis, and turns the register that each input holds into its value.
   Returns NULL or, if the function is past a limit of size and cannot be used, what to tell the user. */
const char *function_connect(Arena *arena, Function *function);

/* Returns NULL, or the first of the IR's invariants that a connected function breaks. */
const char *function_verify(Arena *arena, const Function *function);

/* Reverse postorder, but with each loop's blocks together. One more position follows each loop's last block.
 */
typedef struct {
    uint32_t *positions; /* by block; NONE if it is not reachable */
    uint32_t *loop_ends; /* by loop: that position */
} BlockOrder;

BlockOrder order_by_loops(Arena *arena, const Function *function);

/* False for machine code whose operands are not known. */
static inline bool has_registers(const Function *function)
{
    return !function->is_machine_code || function->occupied;
}

/* Its place among the module's functions. */
static inline uint32_t function_index(const Function *function)
{
    return (uint32_t)(function->header - function->module->functions.items);
}

/* Only for a register or a symbol. */
static inline Text operand_name(const Function *function, const Operand *operand)
{
    return operand->kind == OPERAND_REGISTER ? function->registers.items[operand->reg].name
                                             : interner_text(&function->names, operand->name);
}

static inline Operands operands_with_guard(const Instruction *instruction)
{
    return (Operands){instruction->operands.begin - (instruction->guard != NULL), instruction->operands.end};
}

static inline BlockId exit_block(const Function *function)
{
    return function->blocks.count - 1;
}

static inline bool is_reachable(const Function *function, BlockId block)
{
    return function->search.rank[block] != NONE;
}

/* Both blocks must be reachable. */
static inline bool is_back_edge(const Function *function, BlockId from, BlockId to)
{
    return function->search.rank[to] <= function->search.rank[from];
}

static inline uint32_t loop_depth(const Function *function, BlockId block)
{
    return loop_of(&function->loops, block)->depth;
}

/* The innermost loop around the block that is not a wrapper. A wrapper has no loop inside it. */
static inline LoopId repeating_loop(const Function *function, BlockId block)
{
    const Loop *loop = loop_of(&function->loops, block);
    return loop->is_wrapper ? loop->parent : function->loops.innermost[block];
}

static inline uint32_t repeating_depth(const Function *function, BlockId block)
{
    return function->loops.all.items[repeating_loop(function, block)].depth;
}

/* Not for the entry and exit blocks, which are empty. */
static inline const Instruction *last_instruction(const Function *function, BlockId block)
{
    return &function->instructions.items[function->blocks.items[block].end - 1];
}

/* Not for the undefined value. */
static inline const Register *value_register(const Function *function, ValueId value)
{
    return &function->registers.items[function->values.items[value].reg];
}

/* NULL for a phi, a parameter, the undefined value and NONE. */
static inline const Instruction *value_writer(const Function *function, ValueId value)
{
    InstructionId id = value == NONE ? NONE : function->values.items[value].instruction;
    return id == NONE ? NULL : &function->instructions.items[id];
}

/* True if it chooses among successors. */
static inline bool is_branch(const Instruction *instruction)
{
    Effect effect = instruction->operation->effect;
    /* Before brx.idx, a bra could go through a register. */
    return effect == EFFECT_TABLE_JUMP || (effect == EFFECT_JUMP && instruction->input_count) ||
           (effect >= EFFECT_JUMP && instruction->guard);
}

static inline IdSpan instruction_inputs(const Function *function, const Instruction *instruction)
{
    return (IdSpan){function->inputs.items + instruction->first_input, instruction->input_count};
}

/* How many of its inputs it really reads; those after them are the old values under its guard. */
static inline uint32_t instruction_read_count(const Instruction *instruction)
{
    return instruction->input_count - (instruction->guard ? instruction->value_count : 0);
}

static inline IdSpan instruction_reads(const Function *function, const Instruction *instruction)
{
    return (IdSpan){function->inputs.items + instruction->first_input, instruction_read_count(instruction)};
}

static inline IdSpan phi_inputs(const Function *function, ValueId phi)
{
    const Value *value = &function->values.items[phi];
    return (IdSpan){function->inputs.items + value->first_input,
                    lists_at(function->graph.predecessors, value->block).count};
}

/* The instruction that has the input; NULL for a phi's. */
static inline const Instruction *input_reader(const Function *function, InputId input)
{
    return input < function->first_phi_input
               ? &function->instructions.items[function->input_owners.items[input]]
               : NULL;
}

/* The block in which an input is read; for a phi's, the phi's. */
static inline BlockId input_block(const Function *function, InputId input)
{
    uint32_t owner = function->input_owners.items[input];
    return input < function->first_phi_input ? function->instructions.items[owner].block
                                             : function->values.items[owner].block;
}

/* The value that a scalar register operand reads, braced or not; NONE for any other operand, and for NULL. */
ValueId operand_value(const Function *function, const Operand *operand);

/* The same, but looking through copies; NONE also for a register that is negated or displaced. */
ValueId original_value(const Function *function, const Operand *operand);

/* The operand, such as a literal or a special register, from which a chain of copies starts; else NULL. */
const Operand *value_copied_from(const Function *function, ValueId value);

/* The literal, special register or name of which the operand holds a copy; else some operand of its value. */
const Operand *original_operand(const Function *function, const Operand *operand);

/* The instruction that a value comes from, or NULL. The search looks through copies, and through a few of the
   instructions that `passes_on` accepts, such as conversions, each to the first register that it reads. */
const Instruction *original_writer(const Function *function, ValueId value,
                                   bool (*passes_on)(const Function *, const Instruction *));

/* True if the operand is an integer literal, or a register that copies one. */
bool operand_constant(const Function *function, const Operand *operand, int64_t *constant);

/* The unguarded instruction that wrote the operand's one register and nothing else, or NULL. */
static inline const Instruction *sole_writer(const Function *function, const Operand *operand)
{
    const Instruction *writer = value_writer(function, operand_value(function, operand));
    return writer && !writer->guard && writer->value_count == 1 ? writer : NULL;
}

bool uses_opcode(const Function *function, Opcode opcode);

/* The first operand that is an address, or NULL. */
const Operand *instruction_address(const Instruction *instruction);

/* True for a load from one of the function's own parameters, be its address named or in a register. */
bool loads_own_parameter(const Function *function, const Instruction *instruction);

static inline bool loads_kernel_parameter(const Function *function, const Instruction *instruction)
{
    return function->header->is_entry && loads_own_parameter(function, instruction);
}

/* The operand that names a call's target, or NULL. */
const Operand *instruction_callee(const Instruction *instruction);
