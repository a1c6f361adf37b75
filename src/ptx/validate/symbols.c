/* The checks that need a name's declaration: calls against prototypes, what may be done with parameters and
   special registers, and what an undeclared name may have meant. */
#include "base/suggest.h"
#include "ptx/validate/validator.h"

static const Complaint no_complaint = {0};

static bool argument_fits(const Function *function, const Operand *argument, const Variable *formal)
{
    if (argument->kind == OPERAND_VARIABLE) {
        const Variable *actual = operand_variable(function, argument)->declaration;
        uint64_t size = variable_size(formal);
        return actual->space != SPACE_PARAM || !size || variable_size(actual) == size;
    }
    if (argument->kind != OPERAND_REGISTER || formal->is_array || formal->vector > 1)
        return true;
    return register_fits(operand_type(function, argument), formal->type, false);
}

/* The parser takes the parentheses around a lone constant for grouping. */
static bool is_argument_list(const Operand *operand)
{
    return operand->kind == OPERAND_LIST || operand->kind <= OPERAND_FLOAT;
}

static Operands arguments_in(const Operand *list)
{
    return list->kind == OPERAND_LIST ? operand_children(list)
                                      : (Operands){(Operand *)list, (Operand *)list + 1};
}

/* `list` is NULL if the call leaves it out. An unsized last parameter is optional. */
static Complaint check_arguments(const Validator *validator, const Operand *callee, const Operand *list,
                                 uint32_t first, uint32_t count, const char *noun)
{
    const Variable *formals = validator->function->module->variables.items;
    Operands arguments = list ? arguments_in(list) : (Operands){0};
    Text name = operand_name(validator->function, callee);
    uint32_t given = operands_count(arguments);
    if (given != count && !(given + 1 == count && !formals[first + given].elements))
        return COMPLAIN(validator, callee->offset, "'%.*s' has %u %s%s, but the call has %u", TEXT_ARGS(name),
                        count, noun, count == 1 ? "" : "s", given);
    OPERAND_EACH (argument, arguments) {
        const Variable *formal = &formals[first++];
        if (!argument_fits(validator->function, argument, formal))
            return COMPLAIN(validator, argument->offset, "%s does not match the %s '%.*s' of '%.*s'",
                            describe_operand(validator, argument), noun, TEXT_ARGS(formal->name),
                            TEXT_ARGS(name));
    }
    return no_complaint;
}

static Complaint check_direct_call(const Validator *validator, const Operand *results, const Operand *callee,
                                   const Operand *arguments)
{
    const FunctionHeader *target = &validator->function->module->functions.items[callee->id];
    if (target->is_entry)
        return COMPLAIN(validator, callee->offset, "'%.*s' is a kernel, which cannot be called",
                        TEXT_ARGS(target->name));
    if (target->damaged)
        return no_complaint;
    Complaint complaint =
        check_arguments(validator, callee, results, target->first_variable, target->result_count, "result");
    if (complaint.message)
        return complaint;
    return check_arguments(validator, callee, arguments, target->first_variable + target->result_count,
                           target->parameter_count, "parameter");
}

/* call (results), callee, (arguments), prototype; all but the callee may be left out. */
Complaint check_call(const Validator *validator, const Instruction *instruction)
{
    const Operand *callee = instruction_callee(instruction);
    if (!callee)
        return complaint_at(instruction->place.offset, "the call names no function");
    const Operand *results = callee == instruction->operands.begin ? NULL : instruction->operands.begin;
    Operands after = {(Operand *)callee + 1 + callee->nested, instruction->operands.end};
    const Operand *arguments = after.begin < after.end && is_argument_list(after.begin) ? after.begin : NULL;
    const Operand *prototype = operands_at(after, arguments != NULL);
    if (callee->kind == OPERAND_REGISTER)
        return prototype ? no_complaint
                         : COMPLAIN(validator, callee->offset,
                                    "a call through a register needs a prototype or a list of targets");
    if (callee->kind != OPERAND_FUNCTION && callee->kind != OPERAND_NAME)
        return COMPLAIN(validator, callee->offset, "%s cannot be called",
                        describe_operand(validator, callee));
    if (callee->kind == OPERAND_NAME || callee->id == NONE)
        return no_complaint;
    return check_direct_call(validator, results, callee, arguments);
}

/* The type with which the instruction names a global or generic address. */
static Type pointer_type(const Function *function, const Instruction *instruction)
{
    const Operation *operation = instruction->operation;
    switch (operation->opcode) {
    case OP_CVTA:
        return operation->types[0];
    case OP_LD:
    case OP_LDU:
    case OP_ST:
    case OP_ATOM:
    case OP_RED:
        if (operation->space > SPACE_GLOBAL || has_modifier(operation, MOD_ASYNC))
            return TYPE_NONE;
        const Operand *address = instruction_address(instruction);
        return address && address[1].kind == OPERAND_REGISTER ? operand_type(function, address + 1)
                                                              : TYPE_NONE;
    default:
        return TYPE_NONE;
    }
}

Complaint check_address_size(const Validator *validator, const Instruction *instruction)
{
    Type type = pointer_type(validator->function, instruction);
    if (type_bits(type) != 32 || validator->module->address_size != 64)
        return no_complaint;
    return COMPLAIN(validator, instruction->place.offset,
                    "'%s' has a 32-bit address, but .address_size is 64",
                    instruction->operation->mnemonic.data);
}

static const char *special_requirement(Special special)
{
    switch (special) {
    case SPECIAL_CLUSTERID:
    case SPECIAL_NCLUSTERID:
    case SPECIAL_CLUSTER_CTAID:
    case SPECIAL_CLUSTER_NCTAID:
    case SPECIAL_CLUSTER_CTARANK:
    case SPECIAL_CLUSTER_NCTARANK:
    case SPECIAL_IS_EXPLICIT_CLUSTER:
        return "7.8/90";
    case SPECIAL_AGGR_SMEM_SIZE:
        return "8.1/90";
    case SPECIAL_CURRENT_GRAPH_EXEC:
        return "8.0/50";
    default:
        return NULL;
    }
}

static Complaint check_special(const Validator *validator, const Operand *operand)
{
    const char *text = special_requirement(operand->id);
    Requirement requirement = text ? requirement_parse(text_of(text)) : (Requirement){0};
    if (requirement_is_met(&requirement, validator->dialect))
        return no_complaint;
    return COMPLAIN(validator, operand->offset, "'%s' %s", special_table[operand->id].name,
                    requirement_explain(validator->arena, &requirement, validator->dialect));
}

Complaint check_symbol_use(const Validator *validator, const Instruction *instruction, const Operand *operand)
{
    if (operand->kind == OPERAND_SPECIAL)
        return check_special(validator, operand);
    if (operand->kind == OPERAND_LABEL && instruction->operation->opcode == OP_BRX &&
        !validator->function->labels.items[operand->id].targets.count)
        return COMPLAIN(validator, operand->offset, "'%.*s' is not the label of a .branchtargets list",
                        TEXT_ARGS(operand_name(validator->function, operand)));
    if (operand->kind != OPERAND_VARIABLE)
        return no_complaint;
    const FunctionVariable *variable = operand_variable(validator->function, operand);
    const Operation *operation = instruction->operation;
    Text name = variable->declaration->name;
    Space space = variable->declaration->space;
    if (operation->opcode == OP_ST && operation->space == SPACE_PARAM &&
        variable->where == DECLARED_AS_PARAMETER)
        return COMPLAIN(validator, operand->offset, "the parameter '%.*s' cannot be written",
                        TEXT_ARGS(name));
    if (operation->opcode == OP_LD && variable->where == DECLARED_AS_RESULT)
        return COMPLAIN(validator, operand->offset, "the result '%.*s' cannot be read", TEXT_ARGS(name));
    if (operation->opcode == OP_CVTA && space != operation->space)
        return COMPLAIN(validator, operand->offset, "'%s' converts a %s address, but '%.*s' is in .%s",
                        operation->mnemonic.data, space_name(operation->space), TEXT_ARGS(name),
                        space_name(space));
    return no_complaint;
}

static void offer(Arena *arena, Suggestion *meant, Text name)
{
    enum {
        LONGEST_OFFER = 64
    };
    if (name.length <= LONGEST_OFFER && !text_equal(name, meant->typed))
        suggestion_offer(meant, arena_text(arena, name));
}

/* A range such as %r<9> is offered as the member with the name's own number. */
static void offer_variable(Arena *arena, Suggestion *meant, const Variable *variable)
{
    Text stem;
    uint32_t number;
    if (variable->range == NONE)
        offer(arena, meant, variable->name);
    else if (name_split_number(meant->typed, &stem, &number) && number < variable->range)
        offer(arena, meant, text_of(arena_format(arena, "%.*s%u", TEXT_ARGS(variable->name), number)));
}

static const char *nearest_name(const Validator *validator, Text name)
{
    enum {
        MOST_MODULE_VARIABLES = 1000 /* or the search would cost functions times variables */
    };
    const Function *function = validator->function;
    const Module *module = function->module;
    const FunctionHeader *header = function->header;
    Suggestion meant = {.typed = name};
    VECTOR_EACH (variable, validator->body->variables)
        offer_variable(validator->arena, &meant, variable);
    for (uint32_t i = 0; i < header->result_count + header->parameter_count; i++)
        offer_variable(validator->arena, &meant, &module->variables.items[header->first_variable + i]);
    VECTOR_EACH (label, function->labels)
        offer(validator->arena, &meant, label->name);
    for (Special special = 0; special < SPECIAL_COUNT; special++)
        offer(validator->arena, &meant, text_of(special_table[special].name));
    for (uint32_t i = 0; i < MIN(module->variables.count, MOST_MODULE_VARIABLES); i++)
        if (module->variables.items[i].space != SPACE_PARAM)
            offer_variable(validator->arena, &meant, &module->variables.items[i]);
    return meant.best;
}

/* What the body's own declarations say of a name that is not in scope, or NULL. */
static const char *explain_near_miss(const Validator *validator, Text name)
{
    Text stem = {0};
    uint32_t number = 0;
    bool is_numbered = name_split_number(name, &stem, &number);
    const Variable *too_short = NULL;
    VECTOR_EACH (variable, validator->body->variables) {
        bool is_range = variable->range != NONE;
        if (is_range ? !is_numbered || !text_equal(variable->name, stem) : !text_equal(variable->name, name))
            continue;
        if (!is_range || number < variable->range)
            return " here; its declaration comes later, or is in another scope";
        too_short = variable;
    }
    if (!too_short || !too_short->range)
        return NULL;
    return arena_format(validator->arena, "; %.*s<%u> ends at %.*s%u", TEXT_ARGS(stem), too_short->range,
                        TEXT_ARGS(stem), too_short->range - 1);
}

const char *describe_undeclared(const Validator *validator, const Operand *operand, bool with_suggestion)
{
    Text name = operand_name(validator->function, operand);
    const char *advice = with_suggestion ? explain_near_miss(validator, name) : NULL;
    const char *meant = with_suggestion && !advice ? nearest_name(validator, name) : NULL;
    if (meant)
        advice = arena_format(validator->arena, "; did you mean '%s'?", meant);
    return arena_format(validator->arena, "'%.*s' is not declared%s", TEXT_ARGS(name), advice ? advice : "");
}
