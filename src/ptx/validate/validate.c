/* Finds a body's defects. One is certain only where
   ptxas would refuse the module: if its header is missing, what the table of forms does not know is
   doubtful. So is any instruction that is neither known nor a slip for one that is. In an ISA newer than the
   table, what the table does not know is only noted as unchecked. */
#include "ptx/validate/validator.h"

enum {
    MOST_SUGGESTIONS = 20 /* for one function, since each looks at all its names */
};

typedef struct {
    Validator validator;
    bool in_doubt; /* the table may not describe this module's ISA */
    bool is_newer; /* than the table is complete for */
    const TargetList *next_target_list;
    uint32_t last_end; /* of the last instruction or declaration */
    Interner undeclared;
    OpenScopes scopes;
    Place counted;       /* the last place whose line and column were worked out */
    uint32_t line_start; /* and the start of its line; NONE until that is needed */
} Validation;

/* How near an instruction came to one form. */
typedef struct {
    uint32_t score; /* 0 if the number of operands is wrong */
    uint32_t index; /* of the operand at fault */
    const Pattern *pattern;
    Fault fault;
    const Prerequisite *unmet;
} Attempt;

static const uint32_t perfect_score = NONE;

static Attempt try_prerequisites(const Validator *validator, const Candidate *candidate)
{
    VECTOR_EACH (prerequisite, candidate->prerequisites)
        if (!requirement_is_met(prerequisite->requirement, validator->dialect))
            return (Attempt){.score = perfect_score - 1, .unmet = prerequisite};
    return (Attempt){.score = perfect_score};
}

/* `present` has a bit for each optional operand, in order, that is taken to be there. */
static Attempt try_operands(const Validator *validator, const Candidate *candidate, Operands operands,
                            unsigned present)
{
    const Operand *operand = operands.begin;
    uint32_t index = 0;
    VECTOR_EACH (pattern, candidate->operands) {
        if (pattern->kind == PATTERN_REST)
            break;
        bool is_absent = pattern->optional && !(present & 1);
        present >>= pattern->optional;
        if (is_absent)
            continue;
        Fault fault = check_operand(validator, pattern, operand);
        if (fault.kind)
            return (Attempt){index * (FAULT_ABSOLUTE + 1) + fault.kind, index, pattern, fault, NULL};
        operand += 1 + operand->nested;
        index++;
    }
    return try_prerequisites(validator, candidate);
}

static void keep_better(Attempt *best, Attempt attempt)
{
    if (attempt.score > best->score)
        *best = attempt;
}

static Attempt try_candidate(const Validator *validator, const Candidate *candidate, Operands operands,
                             uint32_t count)
{
    Attempt best = {0};
    if (count < candidate->least_operands || count > candidate->most_operands)
        return best;
    if (count == candidate->least_operands || candidate->most_operands == NONE)
        return try_operands(validator, candidate, operands, 0);
    for (unsigned present = 1; present < 1U << (candidate->most_operands - candidate->least_operands);
         present++)
        if ((uint32_t)__builtin_popcount(present) == count - candidate->least_operands)
            keep_better(&best, try_operands(validator, candidate, operands, present));
    return best;
}

static const char *describe_count(Arena *arena, const Operation *operation, uint32_t count)
{
    uint32_t least = NONE, most = 0;
    VECTOR_EACH (candidate, operation_forms(operation)->candidates) {
        least = MIN(least, candidate->least_operands);
        most = MAX(most, candidate->most_operands);
    }
    const char *wanted = least == most
                             ? arena_format(arena, "%u", most)
                             : arena_format(arena, "%u %s %u", least, most == least + 1 ? "or" : "to", most);
    return arena_format(arena, "'%s' takes %s operand%s, not %u", operation->mnemonic.data, wanted,
                        most == 1 ? "" : "s", count);
}

static Complaint describe_attempt(const Validator *validator, const Instruction *instruction,
                                  const Attempt *best)
{
    Arena *arena = validator->arena;
    uint32_t offset = instruction->place.offset;
    if (best->unmet)
        return COMPLAIN(validator, offset, "%s %s", best->unmet->subject,
                        requirement_explain(arena, best->unmet->requirement, validator->dialect));
    if (!best->score)
        return complaint_at(
            offset, describe_count(arena, instruction->operation, operands_count(instruction->operands)));
    return COMPLAIN(validator, best->fault.operand->offset, "operand %u of '%s' %s", best->index + 1,
                    instruction->operation->mnemonic.data,
                    describe_fault(validator, best->pattern, best->fault));
}

/* No later ISA will have an opcode such as %r1, and one that the body also uses as a name is misplaced. */
static bool may_be_opcode(const Validator *validator, Text operation)
{
    Text first = text_slice(operation, 0, text_find(operation, 0, '.'));
    return g_ascii_isalpha(first.data[0]) && interner_find(&validator->function->names, first) == NONE;
}

static Complaint check_form(const Validator *validator, const Instruction *instruction)
{
    const FormMatch *match = operation_forms(instruction->operation);
    if (match->problem)
        return (Complaint){match->problem, instruction->place.offset,
                           match->is_novel && may_be_opcode(validator, instruction->operation->mnemonic)};
    uint32_t count = operands_count(instruction->operands);
    Attempt best = {0};
    VECTOR_EACH (candidate, match->candidates) {
        keep_better(&best, try_candidate(validator, candidate, instruction->operands, count));
        if (best.score == perfect_score)
            return (Complaint){candidate->remark, instruction->place.offset, .is_mild = true};
    }
    return describe_attempt(validator, instruction, &best);
}

static Complaint check_guard(const Validator *validator, const Operand *guard)
{
    if (!guard || guard->kind == OPERAND_NAME || operand_type(validator->function, guard) == TYPE_PRED)
        return (Complaint){0};
    return COMPLAIN(validator, guard->offset, "a guard must be a predicate, not %s",
                    describe_operand(validator, guard));
}

static Complaint check_instruction(const Validator *validator, const Instruction *instruction,
                                   bool *is_misfit)
{
    Complaint complaint = check_guard(validator, instruction->guard);
    if (!complaint.message) {
        complaint = check_form(validator, instruction);
        *is_misfit = complaint.message;
    }
    if (!complaint.message && instruction->operation->opcode == OP_CALL)
        complaint = check_call(validator, instruction);
    if (!complaint.message)
        complaint = check_address_size(validator, instruction);
    if (instruction->has_symbols)
        for (const Operand *part = instruction->operands.begin; part < instruction->operands.end; part++)
            if (!complaint.message)
                complaint = check_symbol_use(validator, instruction, part);
    return complaint;
}

/* Places come in order, so the text is read once even if it is all one line. */
static void count_lines_to(Validation *validation, uint32_t offset)
{
    const char *text = validation->validator.function->module->text.data;
    for (Place *at = &validation->counted; at->offset < offset; at->offset++)
        if (text[at->offset] == '\n') {
            at->line++;
            validation->line_start = at->offset + 1;
        }
}

static void report(Validation *validation, DefectKind kind, bool is_doubtful, const Instruction *instruction,
                   Complaint complaint)
{
    Function *function = validation->validator.function;
    count_lines_to(validation, complaint.offset);
    if (validation->line_start == NONE)
        validation->line_start =
            (uint32_t)text_line_start(function->module->text, validation->counted.offset);
    uint32_t column =
        complaint.offset < validation->line_start ? 0 : complaint.offset - validation->line_start + 1;
    InstructionId id = instruction ? (InstructionId)(instruction - function->instructions.items) : NONE;
    VECTOR_PUSH(validation->validator.arena, function->defects,
                (Defect){kind, is_doubtful, validation->counted.line, column, id, complaint.message});
}

static void report_unchecked(Validation *validation, const Instruction *instruction, uint32_t offset,
                             Text subject)
{
    const Validator *validator = &validation->validator;
    const char *message =
        arena_format(validator->arena, "'%.*s' fits nothing that ptxstat knows, but ISA %.*s may allow it",
                     TEXT_ARGS(subject), TEXT_ARGS(validator->module->version));
    report(validation, DEFECT_UNCHECKED, false, instruction, complaint_at(offset, message));
}

/* A name such as %foo may be a special register that is newer than we are; %r7 is not. */
static bool may_be_special(Text name)
{
    return text_starts_with(name, "%") && !g_ascii_isdigit(name.data[name.length - 1]);
}

/* Each name is reported at its first use. `instruction` is NULL in a list of targets. */
static void check_name(Validation *validation, const Instruction *instruction, const Operand *operand)
{
    const Validator *validator = &validation->validator;
    Text name = operand_name(validator->function, operand);
    uint32_t reported = validation->undeclared.texts.count;
    if (interner_add(&validation->undeclared, validator->arena, name) < reported)
        return;
    bool is_callee = instruction && instruction->operation->effect == EFFECT_CALL &&
                     operand == instruction_callee(instruction);
    bool is_doubtful = (validation->in_doubt && may_be_special(name)) ||
                       (instruction && instruction->operation->opcode == OP_UNKNOWN);
    if (is_doubtful && validation->is_newer) {
        report_unchecked(validation, instruction, operand->offset, name);
        return;
    }
    const char *message = describe_undeclared(validator, operand, reported < MOST_SUGGESTIONS);
    report(validation, DEFECT_UNDECLARED, is_callee || is_doubtful, instruction,
           complaint_at(operand->offset, message));
}

static void validate_instruction(Validation *validation, const Instruction *instruction)
{
    uint64_t signature = signature_of(&validation->validator, instruction);
    Mnemonic *mnemonic = (Mnemonic *)instruction->operation;
    uint64_t *precedent = &mnemonic->precedents[signature % G_N_ELEMENTS(mnemonic->precedents)];
    if (signature && *precedent == signature)
        return;
    bool is_misfit = false;
    Complaint complaint = check_instruction(&validation->validator, instruction, &is_misfit);
    if (is_misfit && validation->is_newer)
        report_unchecked(validation, instruction, instruction->place.offset,
                         instruction->operation->mnemonic);
    else if (complaint.message)
        report(validation, DEFECT_INVALID, validation->in_doubt || complaint.is_mild, instruction, complaint);
    else if (signature)
        *precedent = signature;
    if (!instruction->has_symbols)
        return;
    for (const Operand *part = operands_with_guard(instruction).begin; part < instruction->operands.end;
         part++)
        if (part->kind == OPERAND_NAME)
            check_name(validation, instruction, part);
}

static void report_in_declaration(Validation *validation, Complaint complaint)
{
    if (complaint.message)
        report(validation, DEFECT_INVALID, validation->in_doubt, NULL, complaint);
}

static void check_targets(Validation *validation, Operands targets)
{
    OPERAND_EACH (target, targets)
        if (target->kind == OPERAND_NAME && !target->value)
            check_name(validation, NULL, target);
}

/* The parser passes over an empty statement, and ptxas does not. */
static void check_semicolon(Validation *validation, uint32_t offset)
{
    const char *text = validation->validator.function->module->text.data;
    uint32_t before = offset;
    while (before > validation->last_end && g_ascii_isspace(text[before - 1]))
        before--;
    if (text[offset] == ';' && before == validation->last_end)
        report_in_declaration(validation, complaint_at(offset, "this ';' ends no statement"));
}

static void validate_statement(Validation *validation, const Statement *statement)
{
    if (statement->kind == STATEMENT_BRANCH_TARGETS || statement->kind == STATEMENT_CALL_TARGETS)
        check_targets(validation, validation->next_target_list++->targets);
    else if (statement->kind == STATEMENT_DIRECTIVE)
        check_semicolon(validation, statement->offset);
    else
        report_in_declaration(validation,
                              check_redeclaration(&validation->validator, &validation->scopes, statement));
    if (statement->kind == STATEMENT_DECLARATION)
        validation->last_end = statement->end;
}

void list_defects(Arena *arena, const LoweredModule *module, const LoweredBody *body)
{
    const ModuleSyntax *syntax = module->syntax;
    Dialect dialect = {100 * syntax->major + syntax->minor, {0}};
    if (syntax->target.length)
        dialect.target = sm_target_parse(syntax->target);
    bool is_newer = dialect.version > NEWEST_KNOWN_VERSION;
    Validation validation = {.validator = {arena, syntax, &body->tree, body->function, dialect,
                                           signature_of_module(dialect, syntax->address_size)},
                             .in_doubt = !dialect.version || !dialect.target.number || is_newer,
                             .is_newer = is_newer,
                             .line_start = NONE,
                             .counted = body->function->header->place,
                             .next_target_list = body->target_lists.items};
    report_in_declaration(&validation, check_redefinition(&validation.validator));
    /* The two lists are merged in the order of the text. The last statement is the closing brace. */
    const Statement *statement = body->tree.statements.items;
    VECTOR_EACH (instruction, body->function->instructions) {
        while (statement->offset < instruction->place.offset)
            validate_statement(&validation, statement++);
        validate_instruction(&validation, instruction);
        validation.last_end = instruction->end;
    }
    while (statement <= &VECTOR_LAST(body->tree.statements))
        validate_statement(&validation, statement++);
}
