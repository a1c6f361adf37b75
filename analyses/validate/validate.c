/* The rules invalid-instruction, undeclared-name and unchecked-instruction. A finding is an error only where
   ptxas would refuse the module: if its header is missing, what the table of forms does not know is a
   warning. So is any instruction that is neither known nor a slip for one that is. In an ISA newer than the
   table, what the table does not know is only noted as unchecked. */
#include "analyses/locations.h"
#include "analyses/reports.h"
#include "analyses/validate/fault.h"
#include "analyses/validate/precedent.h"
#include "results/rules.h"

enum {
    MOST_SUGGESTIONS = 20 /* for one function, since each looks at all its names */
};

typedef struct {
    Validator validator;
    bool in_doubt; /* the table may not describe this module's ISA */
    bool is_newer; /* than the table is complete for */
    Analysis *analysis;
    const Statement *statement; /* the one being checked */
    Interner undeclared;
    OpenScopes scopes;
    Precedents precedents;
    Place counted;       /* the last place whose line and column were worked out */
    uint32_t line_start; /* and the start of its line */
} Validation;

/* How near an instruction came to one form. */
typedef struct {
    uint32_t score; /* 0 if the number of operands is wrong */
    uint32_t index; /* of the operand at fault */
    const Pattern *pattern;
    Fault fault;
    const Need *unmet;
} Attempt;

static const uint32_t perfect_score = NONE;

static Attempt try_needs(const Validator *validator, const Candidate *candidate)
{
    VECTOR_EACH (need, candidate->needs)
        if (!requirement_is_met(need->requirement, validator->dialect))
            return (Attempt){.score = perfect_score - 1, .unmet = need};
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
    return try_needs(validator, candidate);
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

static const char *describe_count(Arena *arena, const Mnemonic *mnemonic, uint32_t count)
{
    uint32_t least = NONE, most = 0;
    VECTOR_EACH (candidate, mnemonic_forms(mnemonic)->candidates) {
        least = MIN(least, candidate->least_operands);
        most = MAX(most, candidate->most_operands);
    }
    const char *wanted = least == most
                             ? arena_format(arena, "%u", most)
                             : arena_format(arena, "%u %s %u", least, most == least + 1 ? "or" : "to", most);
    return arena_format(arena, "'%s' takes %s operand%s, not %u", mnemonic->text.data, wanted,
                        most == 1 ? "" : "s", count);
}

static Complaint describe_attempt(const Validator *validator, const Instruction *instruction,
                                  const Attempt *best)
{
    Arena *arena = validator->arena;
    uint32_t offset = instruction->statement->offset;
    if (best->unmet)
        return complaint_at(
            offset, arena_format(arena, "%s %s", best->unmet->subject,
                                 requirement_explain(arena, best->unmet->requirement, validator->dialect)));
    if (!best->score)
        return complaint_at(
            offset, describe_count(arena, instruction->mnemonic, operands_count(instruction->operands)));
    return complaint_at(best->fault.operand->offset,
                        arena_format(arena, "operand %u of '%s' %s", best->index + 1,
                                     instruction->mnemonic->text.data,
                                     describe_fault(validator, best->pattern, best->fault)));
}

/* No later ISA will have an opcode such as %r1, and one that the body also uses as a name is misplaced. */
static bool may_be_opcode(const Validator *validator, Text mnemonic)
{
    Text first = text_slice(mnemonic, 0, text_find(mnemonic, 0, '.'));
    return g_ascii_isalpha(first.data[0]) && interner_find(&validator->function->body->names, first) == NONE;
}

static Complaint check_form(const Validator *validator, const Instruction *instruction)
{
    const FormMatch *match = mnemonic_forms(instruction->mnemonic);
    if (match->problem)
        return (Complaint){match->problem, instruction->statement->offset,
                           match->is_novel && may_be_opcode(validator, instruction->mnemonic->text)};
    uint32_t count = operands_count(instruction->operands);
    Attempt best = {0};
    VECTOR_EACH (candidate, match->candidates) {
        keep_better(&best, try_candidate(validator, candidate, instruction->operands, count));
        if (best.score == perfect_score)
            return (Complaint){candidate->remark, instruction->statement->offset, .is_mild = true};
    }
    return describe_attempt(validator, instruction, &best);
}

static Complaint check_guard(const Validator *validator, const Operand *guard)
{
    if (!guard || guard->kind == OPERAND_NAME || operand_type(validator->function, guard) == TYPE_PRED)
        return (Complaint){0};
    return complaint_at(guard->offset, arena_format(validator->arena, "a guard must be a predicate, not %s",
                                                    describe_operand(validator, guard)));
}

static Complaint check_instruction(const Validator *validator, const Instruction *instruction,
                                   bool *is_misfit)
{
    Complaint complaint = check_guard(validator, instruction->guard);
    if (!complaint.message) {
        complaint = check_form(validator, instruction);
        *is_misfit = complaint.message;
    }
    if (!complaint.message && instruction->mnemonic->opcode == OP_CALL)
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
    const char *text = validation->validator.function->body->text.data;
    for (Place *at = &validation->counted; at->offset < offset; at->offset++)
        if (text[at->offset] == '\n') {
            at->line++;
            validation->line_start = at->offset + 1;
        }
}

static void report(Validation *validation, Rule rule, bool is_doubtful, const Instruction *instruction,
                   Complaint complaint)
{
    const Function *function = validation->validator.function;
    if (!validation->counted.line) {
        validation->counted = function->syntax->place;
        validation->line_start = (uint32_t)text_line_start(function->body->text, validation->counted.offset);
    }
    count_lines_to(validation, complaint.offset);
    uint32_t column =
        complaint.offset < validation->line_start ? 0 : complaint.offset - validation->line_start + 1;
    Analysis *analysis = validation->analysis;
    const SourceLocation *source =
        instruction ? source_of(analysis, (InstructionId)(instruction - function->instructions.items)) : NULL;
    Finding *finding =
        finding_add(&analysis->result->findings, analysis->kept, rule, validation->counted.line, source,
                    arena_string(analysis->kept, complaint.message));
    finding->column = column;
    if (is_doubtful)
        finding->severity = SEVERITY_WARNING;
}

static void report_unchecked(Validation *validation, const Instruction *instruction, uint32_t offset,
                             Text subject)
{
    const Validator *validator = &validation->validator;
    const char *message =
        arena_format(validator->arena, "'%.*s' fits nothing that ptxstat knows, but ISA %.*s may allow it",
                     TEXT_ARGS(subject), TEXT_ARGS(validator->function->module->syntax->version));
    report(validation, RULE_UNCHECKED_INSTRUCTION, false, instruction, complaint_at(offset, message));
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
    bool is_callee = instruction && instruction->mnemonic->info.effect == EFFECT_CALL &&
                     operand == instruction_callee(instruction);
    bool is_doubtful = (validation->in_doubt && may_be_special(name)) ||
                       (instruction && instruction->mnemonic->opcode == OP_UNKNOWN);
    if (is_doubtful && validation->is_newer) {
        report_unchecked(validation, instruction, operand->offset, name);
        return;
    }
    const char *message = describe_undeclared(validator, operand, reported < MOST_SUGGESTIONS);
    report(validation, RULE_UNDECLARED_NAME, is_callee || is_doubtful, instruction,
           complaint_at(operand->offset, message));
}

static void validate_instruction(Validation *validation, const Instruction *instruction)
{
    if (precedents_cover(&validation->precedents, validation->validator.function, instruction))
        return;
    bool is_misfit = false;
    Complaint complaint = check_instruction(&validation->validator, instruction, &is_misfit);
    if (is_misfit && validation->is_newer)
        report_unchecked(validation, instruction, instruction->statement->offset,
                         instruction->mnemonic->text);
    else if (complaint.message)
        report(validation, RULE_INVALID_INSTRUCTION, validation->in_doubt || complaint.is_mild, instruction,
               complaint);
    else
        precedents_add(&validation->precedents, instruction);
    if (!instruction->has_symbols)
        return;
    const Operand *first = instruction->guard ? instruction->guard : instruction->operands.begin;
    for (const Operand *part = first; part < instruction->operands.end; part++)
        if (part->kind == OPERAND_NAME)
            check_name(validation, instruction, part);
}

static void check_targets(Validation *validation)
{
    OPERAND_EACH (target, statement_operands(validation->validator.function->body, validation->statement))
        if (target->kind == OPERAND_NAME && !target->value)
            check_name(validation, NULL, target);
}

static void check_declarations(Validation *validation)
{
    Complaint complaint =
        check_redeclaration(&validation->validator, &validation->scopes, validation->statement);
    if (complaint.message)
        report(validation, RULE_INVALID_INSTRUCTION, validation->in_doubt, NULL, complaint);
}

static void check_definition(Validation *validation)
{
    Complaint complaint = check_redefinition(&validation->validator);
    if (complaint.message)
        report(validation, RULE_INVALID_INSTRUCTION, validation->in_doubt, NULL, complaint);
}

/* The parser passes over an empty statement, and ptxas does not. */
static void check_ending(Validation *validation)
{
    Text text = validation->validator.function->body->text;
    uint32_t next = validation->statement->end;
    while (next < text.length && g_ascii_isspace(text.data[next]))
        next++;
    if (next < text.length && text.data[next] == ';')
        report(validation, RULE_INVALID_INSTRUCTION, validation->in_doubt, NULL,
               complaint_at(next, "this ';' ends no statement"));
}

void report_validation(Analysis *analysis)
{
    const Function *function = analysis->function;
    const ModuleSyntax *module = function->module->syntax;
    Dialect dialect = {100 * module->major + module->minor, {0}};
    if (module->target.length)
        dialect.target = sm_target_parse(module->target);
    bool is_newer = dialect.version > NEWEST_KNOWN_VERSION;
    Validation validation = {.validator = {analysis->scratch, function, dialect},
                             .analysis = analysis,
                             .in_doubt = !dialect.version || !dialect.target.number || is_newer,
                             .is_newer = is_newer};
    check_definition(&validation);
    const Instruction *instruction = function->instructions.items;
    VECTOR_EACH (statement, function->body->statements) {
        validation.statement = statement;
        if (statement->kind == STATEMENT_INSTRUCTION)
            validate_instruction(&validation, instruction++);
        else if (statement->kind == STATEMENT_BRANCH_TARGETS || statement->kind == STATEMENT_CALL_TARGETS)
            check_targets(&validation);
        else
            check_declarations(&validation);
        if (statement->kind == STATEMENT_INSTRUCTION || statement->kind == STATEMENT_DECLARATION)
            check_ending(&validation);
    }
}
