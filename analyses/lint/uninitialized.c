/* The rule uninitialized-register, which finds reads that no write can come before. A read that is unwritten
   on only some paths is not reported, since compilers rely on such paths never being taken. */
#include "analyses/lint/pass.h"

/* The operand through which an instruction reads an input. NULL for the carry flag and for results. */
static const Operand *operand_reading(const Instruction *reader, InputId input)
{
    for (const Operand *part = operands_with_guard(reader).begin; part < reader->operands.end; part++)
        if (part->kind == OPERAND_REGISTER && !(part->flags & OPERAND_WRITTEN) &&
            input - part->id < part->registers)
            return part;
    return NULL;
}

static bool is_within(const Operand *part, const Operand *whole)
{
    return whole && part >= whole && part <= whole + whole->nested;
}

/* True if the operand is part of a vector in which some other element has been written. */
static bool is_padding(const Function *function, const Instruction *reader, const Operand *operand)
{
    OPERAND_EACH (whole, reader->operands) {
        if (whole->kind != OPERAND_VECTOR || !is_within(operand, whole))
            continue;
        OPERAND_EACH (element, operand_children(whole))
            if (operand_value(function, element) != UNDEFINED_VALUE)
                return true;
    }
    for (uint32_t at = 0; at < operand->registers; at++)
        if (operand->registers > 1 && function->inputs.items[operand->id + at] != UNDEFINED_VALUE)
            return true;
    return false;
}

/* Compilers express "any value will do" as a register that they never write, and they move it about
   freely. */
static bool is_harmless(const Function *function, const Instruction *reader, const Operand *operand)
{
    const Operation *operation = reader->operation;
    Opcode opcode = operation->opcode;
    if (!operand || operand == reader->guard || is_within(operand, instruction_address(reader)))
        return false;
    if (is_padding(function, reader, operand) ||
        (operation->effect == EFFECT_STORE && operation->space == SPACE_PARAM))
        return true;
    if (operation->writes == WRITES_UPDATED)
        return is_within(operand, reader->operands.begin);
    if (opcode == OP_SELP || opcode == OP_SHFL)
        return operand == operands_at(reader->operands, 1) ||
               (opcode == OP_SELP && operand == operands_at(reader->operands, 2));
    return opcode == OP_MOV || opcode == OP_PRMT || opcode == OP_BFI || opcode == OP_SHF;
}

/* The instruction that really reads an input, or NULL. */
static const Instruction *reader_of(const Function *function, InputId input)
{
    const Instruction *reader = input_reader(function, input);
    if (!reader)
        return NULL;
    bool reads = input - reader->first_input < instruction_read_count(reader);
    return reads && is_reachable(function, reader->block) ? reader : NULL;
}

/* True for a plain mov whose result has a use that is not harmless. */
static bool is_used_copy(const Function *function, const Instruction *copy)
{
    if (copy->operation->opcode != OP_MOV || copy->input_count != 1 || copy->value_count != 1)
        return false;
    VECTOR_EACH (input, lists_at(function->uses, copy->first_value)) {
        const Instruction *reader = reader_of(function, *input);
        if (reader && !is_harmless(function, reader, operand_reading(reader, *input)))
            return true;
    }
    return false;
}

static void report(Lint *lint, const bool *may_be_written, const Instruction *reader, const Operand *operand,
                   const char *when)
{
    Text name = operand                                      ? operand_name(lint->function, operand)
                : reader->operation->effect == EFFECT_RETURN ? text_of("the function's result")
                                                             : text_of("the carry flag");
    Subject subject = {RULE_UNINITIALIZED_REGISTER, reader, !operand, .is_mild = false};
    if (!operand || !may_be_written[operand->reg])
        LINT_REPORT(lint, subject, "%s reads %.*s, which %s; give it a value first", mnemonic_of(reader),
                    TEXT_ARGS(name), when);
}

/* True if `block` runs in every iteration of the loop, and so also in the first. */
static bool runs_in_every_iteration(Lint *lint, BlockId header, BlockId block)
{
    const Function *function = lint->function;
    VECTOR_EACH (latch, lists_at(function->graph.predecessors, header))
        if (!lint_spend(lint, RULE_UNINITIALIZED_REGISTER, 1) ||
            (is_back_edge(function, *latch, header) && !dominates(&function->dominators, block, *latch)))
            return false;
    return true;
}

static bool enters_unwritten(const Function *function, ValueId phi)
{
    BlockId header = function->values.items[phi].block;
    IdSpan predecessors = lists_at(function->graph.predecessors, header);
    for (uint32_t at = 0; at < predecessors.count; at++)
        if (!is_back_edge(function, predecessors.items[at], header) &&
            phi_inputs(function, phi).items[at] != UNDEFINED_VALUE)
            return false;
    return true;
}

/* If the value is unwritten only in a loop's first iteration, `header` is that loop's header. Otherwise it is
   NONE. */
static void check_reads(Lint *lint, const bool *may_be_written, ValueId value, BlockId header)
{
    const Operand *reported = NULL;
    const Instruction *reporter = NULL;
    VECTOR_EACH (input, lists_at(lint->function->uses, value)) {
        const Instruction *reader = reader_of(lint->function, *input);
        if (!reader ||
            (header != NONE && (reader->guard || !runs_in_every_iteration(lint, header, reader->block))))
            continue;
        if (!lint_spend(lint, RULE_UNINITIALIZED_REGISTER, reader->operands.end - reader->operands.begin))
            return;
        const Operand *operand = operand_reading(reader, *input);
        if ((is_harmless(lint->function, reader, operand) && !is_used_copy(lint->function, reader)) ||
            reader == reporter || (operand && reported && reported->reg == operand->reg))
            continue;
        report(lint, may_be_written, reader, operand,
               header == NONE ? "nothing has written"
                              : "nothing has written before the loop's first iteration");
        reported = operand;
        reporter = reader;
    }
}

/* By register, whether it has writes that the IR does not show. Other functions may write a register at
   module scope, and an unknown instruction may write any that it names outside an address. */
static const bool *find_hidden_writes(const Lint *lint, IdSpan unknown_instructions)
{
    const Function *function = lint->function;
    bool *written = ARENA_ARRAY(lint->arena, bool, function->registers.count);
    for (RegisterId reg = 0; reg < function->registers.count; reg++)
        written[reg] = function->registers.items[reg].at_module_scope;
    VECTOR_EACH (id, unknown_instructions)
        OPERAND_EACH (whole, lint_instruction(lint, *id)->operands)
            for (const Operand *part = whole; whole->kind != OPERAND_ADDRESS && part <= whole + whole->nested;
                 part++)
                if (part->kind == OPERAND_REGISTER)
                    memset(written + part->reg, true, part->registers);
    return written;
}

static bool is_unknown(G_GNUC_UNUSED const Lint *lint, const Operation *operation)
{
    return operation->opcode == OP_UNKNOWN;
}

static void check_uninitialized(Lint *lint, IdSpan unknown_instructions)
{
    const Function *function = lint->function;
    if (!lists_at(function->uses, UNDEFINED_VALUE).count)
        return;
    const bool *may_be_written = find_hidden_writes(lint, unknown_instructions);
    check_reads(lint, may_be_written, UNDEFINED_VALUE, NONE);
    VECTOR_EACH (loop, function->loops.all)
        VECTOR_EACH (phi, lists_at(function->phis, loop->header))
            if (!loop->irreducible && enters_unwritten(function, *phi))
                check_reads(lint, may_be_written, *phi, loop->header);
}

const LintPass uninitialized_pass = {is_unknown, check_uninitialized};
