/* The rules local-dynamic-index and param-copy: the two usual reasons for data to be in local memory. */
#include <inttypes.h>

#include "analyses/lint/pass.h"
#include "analyses/memory.h"
#include "analyses/pointers.h"

/* How much of one parameter is stored to local memory. */
typedef struct {
    const Instruction *first;
    const Variable *destination;
    uint64_t bytes;
    bool in_loop;
} ParameterCopy;

/* sin, cos and tan reduce a huge argument into a small array, using a table of this name. */
static bool is_trig_scratch(const Function *function, const Variable *array)
{
    enum {
        MOST_BYTES = 40
    };
    const Interner *names = &function->names;
    return variable_size(array) <= MOST_BYTES && (interner_find(names, text_of("__cudart_i2opi_f")) != NONE ||
                                                  interner_find(names, text_of("__cudart_i2opi_d")) != NONE);
}

static void report_index(Lint *lint, const Instruction *access, const Variable *array)
{
    Subject subject = {RULE_LOCAL_DYNAMIC_INDEX, access, array->offset,
                       .is_mild = is_trig_scratch(lint->function, array)};
    LINT_REPORT(
        lint, subject,
        "%s indexes %.*s (%" PRIu64 " bytes) by a run-time value, which keeps it out of registers; %s",
        mnemonic_of(access), TEXT_ARGS(array->name), variable_size(array), indexing_fix(subject.is_mild));
}

/* Unlike a copy, it may pack, unpack or have a guard. */
static bool is_mov(G_GNUC_UNUSED const Function *function, const Instruction *instruction)
{
    return instruction->operation->opcode == OP_MOV;
}

/* The structure or array parameter from which a register was loaded, or NULL. */
static const FunctionVariable *parameter_behind(Lint *lint, const Operand *operand)
{
    const Instruction *writer =
        original_writer(lint->function, operand_value(lint->function, operand), is_mov);
    if (!writer || writer->operation->effect != EFFECT_LOAD)
        return NULL;
    const FunctionVariable *variable = private_variable_of(address_of(lint->analysis, writer));
    return variable && variable->where == DECLARED_AS_PARAMETER && variable->declaration->is_array ? variable
                                                                                                   : NULL;
}

static void note_store(Lint *lint, ParameterCopy *copies, const Instruction *store, Pointer address)
{
    const Operand *stored = operands_at(store->operands, 1);
    for (const Operand *part = stored; stored && part <= stored + stored->nested; part++) {
        const FunctionVariable *parameter = part->nested ? NULL : parameter_behind(lint, part);
        if (!parameter)
            continue;
        ParameterCopy *copy = &copies[parameter - lint->function->variables.items];
        if (!copy->first)
            *copy = (ParameterCopy){store, address.base->declaration, 0, false};
        copy->bytes += type_bits(store->operation->types[0]) / 8;
        copy->in_loop |= !address.has_offset && loop_depth(lint->function, store->block);
    }
}

/* From 0, as --arg counts. The parameter's name repeats the kernel's, which may be too long to show. */
static uint32_t parameter_number(const Function *function, const Variable *parameter)
{
    uint32_t number = 0;
    VECTOR_EACH (variable, function->variables)
        number +=
            variable->where == DECLARED_AS_PARAMETER && variable->declaration->offset < parameter->offset;
    return number;
}

/* A few fields may be stored for another reason, such as being arguments of printf, so those are not
   reported. */
static void report_copy(Lint *lint, const ParameterCopy *copy, const Variable *parameter)
{
    enum {
        MANY_BYTES = 32
    };
    uint64_t size = variable_size(parameter);
    if (2 * copy->bytes < size && copy->bytes < MANY_BYTES && variable_size(copy->destination) != size)
        return;
    Subject subject = {RULE_PARAM_COPY, copy->first, parameter->offset, .is_mild = false};
    LINT_REPORT(lint, subject, "each thread copies %sparameter %u (%" PRIu64 " bytes) to local memory; %s",
                copy->bytes < size && !copy->in_loop ? "part of " : "",
                parameter_number(lint->function, parameter), size,
                lint->function->header->is_entry
                    ? "declare it const __grid_constant__, or neither write to it nor take its address"
                    : "pass it by reference, or inline the function");
}

static bool may_access_local_variable(const Lint *lint, const Operation *operation)
{
    return names_access(operation) &&
           (operation->space == SPACE_LOCAL || operation->space == SPACE_GENERIC) &&
           lint->analysis->result->metrics[METRIC_LOCAL_BYTES] != 0;
}

static void check_local_memory(Lint *lint, IdSpan accesses)
{
    const Function *function = lint->function;
    if (!accesses.count)
        return;
    ParameterCopy *copies = ARENA_ZEROED(lint->arena, ParameterCopy, function->variables.count);
    VECTOR_EACH (id, accesses) {
        const Instruction *instruction = lint_instruction(lint, *id);
        Pointer address = address_of(lint->analysis, instruction);
        if (!private_variable_of(address) || address.base->declaration->space != SPACE_LOCAL)
            continue;
        if (!address.has_offset)
            report_index(lint, instruction, address.base->declaration);
        if (instruction->operation->effect == EFFECT_STORE)
            note_store(lint, copies, instruction, address);
    }
    for (uint32_t at = 0; at < function->variables.count; at++)
        if (copies[at].first)
            report_copy(lint, &copies[at], function->variables.items[at].declaration);
}

const LintPass local_memory_pass = {may_access_local_variable, check_local_memory};
