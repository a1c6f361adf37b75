/* From a body's statements to instructions: resolves each name, and lists what is read and written. */
#include "ir/scopes.h"
#include "ir/stages.h"

enum {
    MOST_WARNINGS = 5 /* for one function */
};

typedef struct {
    Arena *arena;
    Function *function;
    Scopes scopes;
    IdLists labels_by_scope;           /* scopes are numbered as they open */
    uint32_t scope_count, label_count; /* passed so far */
    IdVector results;                  /* the registers that a ret reads */
    RegisterId carry;
    uint32_t loc;
    Instruction *instruction; /* the one being lowered, just past the end of the function's */
    Interner warned;
} Lowering;

/* A label is known throughout its scope, so all are listed before any name is resolved. */
static void list_labels(Lowering *lowering)
{
    Function *function = lowering->function;
    const SyntaxTree *body = function->body;
    IdVector open_scopes = {0};
    IdVector label_scopes = {0};
    uint32_t scope_count = 0;
    InstructionId next = 0;
    VECTOR_EACH (statement, body->statements) {
        next += statement->kind == STATEMENT_INSTRUCTION;
        if (statement->kind == STATEMENT_OPEN) {
            VECTOR_PUSH(lowering->arena, open_scopes, scope_count++);
        } else if (statement->kind == STATEMENT_CLOSE) {
            open_scopes.count--;
        } else if (statement->kind == STATEMENT_LABEL) {
            Label label = {.name = body->operands.items[statement->first].name, .instruction = next};
            VECTOR_PUSH(lowering->arena, function->labels, label);
            VECTOR_PUSH(lowering->arena, label_scopes, VECTOR_LAST(open_scopes));
        }
    }
    lowering->labels_by_scope =
        lists_from_keys(lowering->arena, scope_count, (IdSpan){label_scopes.items, label_scopes.count});
    VECTOR_RESERVE(lowering->arena, function->instructions, next);
    VECTOR_RESERVE(lowering->arena, function->values, next + next / 2);
    VECTOR_RESERVE(lowering->arena, function->inputs, body->operands.count);
}

static void warn_once(Lowering *lowering, const char *before, Text subject, const char *after,
                      uint32_t offset, const Statement *statement)
{
    SyntaxTree *body = lowering->function->body;
    uint32_t given = lowering->warned.texts.count;
    if (given == MOST_WARNINGS || interner_add(&lowering->warned, lowering->arena, subject) < given)
        return;
    uint32_t line = statement->line + text_count_newlines(text_slice(body->text, statement->offset, offset));
    diagnose_at(&body->diagnostics, lowering->arena, SEVERITY_WARNING, body->text, (Place){offset, line},
                "%s'%.*s'%s", before, TEXT_ARGS(subject), after);
}

static void add_input(Lowering *lowering, RegisterId reg)
{
    VECTOR_PUSH(lowering->arena, lowering->function->inputs, reg);
}

static void add_value(Lowering *lowering, RegisterId reg, InstructionId instruction)
{
    VECTOR_PUSH(lowering->arena, lowering->function->values, (Value){reg, ENTRY_BLOCK, instruction, NONE});
}

typedef enum {
    ROLE_READ = 1,
    ROLE_WRITE = 2,
} Role;

static inline void lower_register(Lowering *lowering, Operand *operand, RegisterId first, unsigned role)
{
    Function *function = lowering->function;
    const Register *reg = &function->registers.items[first];
    uint32_t count = reg->declaration->vector;
    if (count > 1 && operand->selector >= SELECTOR_X && operand->selector <= MIN(count, SELECTOR_W)) {
        first += operand->selector - SELECTOR_X;
        count = 1;
    }
    lowering->instruction->has_symbols |= reg->at_module_scope;
    operand->reg = first;
    operand->registers = count;
    operand->id = role & ROLE_READ ? function->inputs.count : function->values.count;
    operand->flags |= role & ROLE_READ ? 0 : OPERAND_WRITTEN;
    do {
        if (role & ROLE_READ)
            add_input(lowering, first);
        if (role & ROLE_WRITE)
            add_value(lowering, first, function->instructions.count);
        first++;
    } while (--count);
}

static void note_symbol(Lowering *lowering, const Operand *operand)
{
    Instruction *instruction = lowering->instruction;
    instruction->has_symbols = true;
    bool is_call = instruction->mnemonic->info.effect == EFFECT_CALL;
    if (operand->kind == OPERAND_NAME && !(is_call && operand == instruction_callee(instruction)))
        warn_once(lowering, "", interner_text(&lowering->function->body->names, operand->name),
                  " is not declared", operand->offset, instruction->statement);
}

static inline void lower_name(Lowering *lowering, Operand *operand, unsigned role)
{
    Meaning meaning = scopes_resolve(&lowering->scopes, operand->name);
    operand->kind = meaning.kind;
    operand->id = meaning.id;
    if (meaning.kind == OPERAND_REGISTER)
        lower_register(lowering, operand, meaning.id, role);
    else
        note_symbol(lowering, operand);
}

/* For an operand that follows none that is only read. */
static unsigned role_of(const Operand *operand, Writes writes, uint32_t index)
{
    if (operand->kind == OPERAND_ADDRESS || operand->kind == OPERAND_ELEMENT || writes == WRITES_NOTHING)
        return ROLE_READ;
    if (index)
        return writes == WRITES_LEADING || (writes == WRITES_FIRST_TWO && index == 1) ? ROLE_WRITE
                                                                                      : ROLE_READ;
    if (writes == WRITES_RESULTS)
        return operand->kind == OPERAND_LIST ? ROLE_WRITE : ROLE_READ;
    return writes == WRITES_UPDATED ? ROLE_READ | ROLE_WRITE : ROLE_WRITE;
}

static void lower_operands(Lowering *lowering, const Instruction *instruction)
{
    const Operand *next_outermost = instruction->operands.begin;
    unsigned role = 0;
    uint32_t index = 0;
    for (Operand *part = instruction->operands.begin, *end = instruction->operands.end; part < end; part++) {
        /* Once an operand is only read, so are all the rest. */
        if (role != ROLE_READ && part == next_outermost) {
            role = role_of(part, instruction->mnemonic->info.writes, index++);
            next_outermost += 1 + part->nested;
        }
        if (part->kind == OPERAND_NAME)
            lower_name(lowering, part, role);
    }
}

static RegisterId carry_flag(Lowering *lowering)
{
    if (lowering->carry == NONE) {
        lowering->carry = lowering->function->registers.count;
        VECTOR_PUSH(lowering->arena, lowering->function->registers, (Register){.name = NONE});
    }
    return lowering->carry;
}

static void lower_implicit_operands(Lowering *lowering, const Instruction *instruction)
{
    const Function *function = lowering->function;
    const Mnemonic *mnemonic = instruction->mnemonic;
    if (mnemonic->info.traits & TRAIT_READS_CARRY)
        add_input(lowering, carry_flag(lowering));
    if (mnemonic_has(mnemonic, MOD_CC))
        add_value(lowering, carry_flag(lowering), function->instructions.count);
    if (mnemonic->info.effect == EFFECT_RETURN)
        VECTOR_EACH (result, lowering->results)
            add_input(lowering, *result);
    if (instruction->guard)
        for (ValueId value = instruction->first_value; value < function->values.count; value++)
            add_input(lowering, function->values.items[value].reg);
}

static void lower_instruction(Lowering *lowering, const Statement *statement)
{
    Function *function = lowering->function;
    Instruction *instruction = lowering->instruction =
        &function->instructions.items[function->instructions.count];
    *instruction = (Instruction){.mnemonic = statement->mnemonic,
                                 .statement = statement,
                                 .operands = statement_operands(function->body, statement),
                                 .first_input = function->inputs.count,
                                 .first_value = function->values.count,
                                 .loc = lowering->loc};
    if (statement->mnemonic->opcode == OP_UNKNOWN)
        warn_once(lowering, "unknown instruction ", statement->mnemonic->text,
                  "; its first operand is taken to be both read and written", statement->offset, statement);
    if (statement->guarded) {
        Operand *guard = instruction->operands.begin++;
        instruction->guard = guard;
        lower_name(lowering, guard, ROLE_READ);
    }
    lower_operands(lowering, instruction);
    lower_implicit_operands(lowering, instruction);
    instruction->input_count = function->inputs.count - instruction->first_input;
    instruction->value_count = function->values.count - instruction->first_value;
    function->instructions.count++;
}

static void declare_parameter(Lowering *lowering, const Variable *variable, DeclaredWhere where)
{
    uint32_t name = scopes_declare_variable(&lowering->scopes, variable, where);
    if (variable->space != SPACE_REGISTER || variable->range != NONE)
        return;
    RegisterId first = scopes_resolve(&lowering->scopes, name).id;
    for (RegisterId reg = first; reg < first + variable->vector; reg++) {
        if (where == DECLARED_AS_RESULT)
            VECTOR_PUSH(lowering->arena, lowering->results, reg);
        else
            add_value(lowering, reg, NONE);
    }
}

static void declare_variables(Lowering *lowering, const Statement *statement)
{
    const Function *function = lowering->function;
    for (uint32_t at = statement->first; at < statement->first + statement->count; at++) {
        const Variable *variable = &function->body->variables.items[at];
        /* ISA 1.x declares a kernel's parameters in its body. */
        bool is_parameter = variable->space == SPACE_PARAM && function->module->syntax->major == 1;
        scopes_declare_variable(&lowering->scopes, variable,
                                is_parameter ? DECLARED_AS_PARAMETER : DECLARED_IN_BODY);
    }
}

static void declare_prototype(Lowering *lowering, const Statement *statement)
{
    const Function *function = lowering->function;
    Text name = function->body->functions.items[statement->first].name;
    scopes_declare(&lowering->scopes, interner_find(&function->body->names, name),
                   (Meaning){OPERAND_FUNCTION, module_find(function->module, name).function});
}

static void open_scope(Lowering *lowering)
{
    IdSpan labels = lists_at(lowering->labels_by_scope, lowering->scope_count++);
    scopes_open(&lowering->scopes);
    VECTOR_EACH (label, labels)
        scopes_declare(&lowering->scopes, lowering->function->labels.items[*label].name,
                       (Meaning){OPERAND_LABEL, *label});
}

static void add_target(Lowering *lowering, IdVector *targets, uint32_t name)
{
    Meaning meaning = name == NONE ? (Meaning){0} : scopes_resolve(&lowering->scopes, name);
    if (meaning.kind == OPERAND_LABEL)
        VECTOR_PUSH(lowering->arena, *targets, meaning.id);
}

/* Adds name0 to name<N-1>. There cannot be more of them than there are labels. */
static void add_target_range(Lowering *lowering, IdVector *targets, const Operand *range)
{
    const Function *function = lowering->function;
    Text stem = interner_text(&function->body->names, range->name);
    for (uint32_t number = 0; number < MIN(range->value, function->labels.count); number++) {
        g_autofree char *name = g_strdup_printf("%.*s%u", TEXT_ARGS(stem), number);
        add_target(lowering, targets, interner_find(&function->body->names, text_of(name)));
    }
}

static void resolve_targets(Lowering *lowering, const Statement *statement)
{
    IdVector targets = {0};
    OPERAND_EACH (target, statement_operands(lowering->function->body, statement)) {
        if (target->value) {
            add_target_range(lowering, &targets, target);
            continue;
        }
        add_target(lowering, &targets, target->name);
        Meaning meaning = scopes_resolve(&lowering->scopes, target->name);
        if (meaning.kind == OPERAND_LABEL || meaning.kind == OPERAND_FUNCTION) {
            target->kind = meaning.kind;
            target->id = meaning.id;
        }
    }
    if (statement->kind == STATEMENT_BRANCH_TARGETS && statement[-1].kind == STATEMENT_LABEL)
        lowering->function->labels.items[lowering->label_count - 1].targets = targets;
}

static void lower_statement(Lowering *lowering, const Statement *statement)
{
    if (statement->kind == STATEMENT_INSTRUCTION)
        lower_instruction(lowering, statement);
    else if (statement->kind == STATEMENT_LOC &&
             lowering->function->body->locs.items[statement->first].at.line)
        lowering->loc = statement->first;
    else if (statement->kind == STATEMENT_LABEL)
        lowering->label_count++;
    else if (statement->kind == STATEMENT_DECLARATION)
        declare_variables(lowering, statement);
    else if (statement->kind == STATEMENT_OPEN)
        open_scope(lowering);
    else if (statement->kind == STATEMENT_CLOSE)
        scopes_close(&lowering->scopes);
    else if (statement->kind == STATEMENT_BRANCH_TARGETS || statement->kind == STATEMENT_CALL_TARGETS)
        resolve_targets(lowering, statement);
    else if (statement->kind == STATEMENT_FUNCTION)
        declare_prototype(lowering, statement);
}

void lower_body(Arena *arena, Function *function)
{
    Lowering lowering = {.arena = arena,
                         .function = function,
                         .scopes = scopes_new(arena, function),
                         .carry = NONE,
                         .loc = NONE};
    list_labels(&lowering);
    add_value(&lowering, NONE, NONE); /* UNDEFINED_VALUE */
    const FunctionSyntax *syntax = function->syntax;
    const Variable *variables = function->module->syntax->tree.variables.items;
    for (uint32_t at = 0; at < syntax->result_count + syntax->parameter_count; at++)
        declare_parameter(&lowering, &variables[syntax->first_variable + at],
                          at < syntax->result_count ? DECLARED_AS_RESULT : DECLARED_AS_PARAMETER);
    VECTOR_EACH (statement, function->body->statements)
        lower_statement(&lowering, statement);
}
