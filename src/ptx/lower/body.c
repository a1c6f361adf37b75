/* Lowers a body in the pass that parses it. Its instructions never join the syntax tree. */
#include "ptx/lower/lowering.h"

enum {
    MOST_WARNINGS = 5 /* for one function */
};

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

static void declare_parameters(Lowering *lowering)
{
    const FunctionHeader *header = lowering->function->header;
    const Variable *variables = lowering->module->ir.variables.items;
    for (uint32_t at = 0; at < header->result_count + header->parameter_count; at++)
        declare_parameter(lowering, &variables[header->first_variable + at],
                          at < header->result_count ? DECLARED_AS_RESULT : DECLARED_AS_PARAMETER);
}

/* The IR may point into the tree's array: if that grows, the old copy stays in the arena. */
static void declare_variables(Lowering *lowering, const Statement *statement)
{
    for (uint32_t at = statement->first; at < statement->first + statement->count; at++) {
        const Variable *variable = &lowering->body->tree.variables.items[at];
        /* ISA 1.x declares a kernel's parameters in its body. */
        bool is_parameter = variable->space == SPACE_PARAM && lowering->module->syntax->major == 1;
        scopes_declare_variable(&lowering->scopes, variable,
                                is_parameter ? DECLARED_AS_PARAMETER : DECLARED_IN_BODY);
    }
}

static void declare_prototype(Lowering *lowering, const Statement *statement)
{
    Text name = lowering->body->tree.functions.items[statement->first].name;
    scopes_declare(&lowering->scopes, interner_add(lowering->scopes.names, lowering->arena, name),
                   (Referent){OPERAND_FUNCTION, module_find(&lowering->module->ir, name).function});
}

/* A .loc on line 0 keeps the one before it in force. */
static void lower_loc(Lowering *lowering, Loc loc)
{
    if (loc.at.line)
        lowering->loc = lowering->function->locs.count;
    VECTOR_PUSH(lowering->arena, lowering->function->locs, loc);
}

static void lower_directive(Lowering *lowering, Text text)
{
    if (!text_starts_with(text, ".pragma"))
        return;
    VECTOR_PUSH(lowering->arena, lowering->function->pragmas,
                text_slice(text, text_find(text, 0, '"'), text.length));
    lowering->forbids_unrolling |= text_contains(text, "\"nounroll\"");
}

static void lower_statement(Lowering *lowering, const Statement *statement)
{
    const SyntaxTree *tree = &lowering->body->tree;
    switch (statement->kind) {
    case STATEMENT_LABEL:
        declare_label(lowering, tree->operands.items[statement->first].name);
        break;
    case STATEMENT_DECLARATION:
        declare_variables(lowering, statement);
        break;
    case STATEMENT_OPEN:
        scopes_open(&lowering->scopes);
        open_label_scope(lowering, statement->offset);
        break;
    case STATEMENT_CLOSE:
        scopes_close(&lowering->scopes);
        lowering->labels.open_scopes.count--;
        break;
    case STATEMENT_BRANCH_TARGETS:
    case STATEMENT_CALL_TARGETS:
        lower_target_list(lowering, statement);
        break;
    case STATEMENT_FUNCTION:
        declare_prototype(lowering, statement);
        break;
    case STATEMENT_DIRECTIVE:
        lower_directive(lowering, text_slice(tree->text, statement->offset, statement->end));
        break;
    default:
        break;
    }
}

void lower_new_statements(Lowering *lowering)
{
    SyntaxTree *tree = &lowering->body->tree;
    if (tree->statements.count && VECTOR_LAST(tree->statements).kind == STATEMENT_LOC) {
        lower_loc(lowering, VECTOR_POP(tree->locs));
        tree->statements.count--;
    }
    while (lowering->lowered_statements < tree->statements.count)
        lower_statement(lowering, &tree->statements.items[lowering->lowered_statements++]);
}

static void warn_once(Lowering *lowering, Interner *warned, const Instruction *instruction,
                      const Operand *operand)
{
    Text text = lowering->module->ir.text;
    Text subject = operand ? operand_name(lowering->function, operand) : instruction->operation->mnemonic;
    if (warned->texts.count == MOST_WARNINGS || !interner_insert(warned, lowering->arena, subject))
        return;
    Place place = instruction->place;
    if (operand)
        place = (Place){operand->offset,
                        place.line + text_count_newlines(text_slice(text, place.offset, operand->offset))};
    diagnose_at(&lowering->body->unknowns, lowering->arena, SEVERITY_WARNING, text, place,
                operand
                    ? "'%.*s' is not declared"
                    : "unknown instruction '%.*s'; its first operand is taken to be both read and written",
                TEXT_ARGS(subject));
}

/* A callee need not be declared. */
static void warn_of_unknowns(Lowering *lowering)
{
    Interner warned = {0};
    VECTOR_EACH (instruction, lowering->function->instructions) {
        if (instruction->operation->opcode == OP_UNKNOWN)
            warn_once(lowering, &warned, instruction, NULL);
        const Operand *callee =
            instruction->operation->effect == EFFECT_CALL ? instruction_callee(instruction) : NULL;
        for (const Operand *part = operands_with_guard(instruction).begin; part < instruction->operands.end;
             part++)
            if (part->kind == OPERAND_NAME && part != callee)
                warn_once(lowering, &warned, instruction, part);
    }
}

/* From the usual density of compilers' output, so that the arrays seldom move. */
static void reserve_for(Lowering *lowering, uint32_t bytes)
{
    Function *function = lowering->function;
    bytes = MIN(bytes, 16 << 20);
    VECTOR_RESERVE(lowering->arena, function->instructions, bytes / 24);
    VECTOR_RESERVE(lowering->arena, function->registers, bytes / 24);
    VECTOR_RESERVE(lowering->arena, function->values, bytes / 16);
    VECTOR_RESERVE(lowering->arena, function->inputs, bytes / 8);
    reserve_operands(lowering, bytes / 8);
    interner_reserve(lowering->scopes.names, lowering->arena, 16 + bytes / 512);
}

static void run_pass(Lowering *lowering, Parser *parser, const FunctionHeader *header)
{
    LoweredBody *body = lowering->body;
    *body = (LoweredBody){.tree = {.text = lowering->module->ir.text}};
    lowering->function = ARENA_ARRAY(lowering->arena, Function, 1);
    *lowering->function = (Function){.module = &lowering->module->ir, .header = header};
    lowering->carry = lowering->loc = NONE;
    lowering->ordinary_end = parser->takes_no_shortcut ? 0 : ordinary_end(body->tree.text, header->body);
    scopes_start(&lowering->scopes, lowering->arena, lowering->function, &body->tree.names);
    reserve_for(lowering, header->body.end - header->body.begin);
    add_value(lowering, NONE, NONE); /* UNDEFINED_VALUE */
    declare_parameters(lowering);
    parse_body_into(parser, lowering->arena, &body->tree, header, lowering);
}

LoweredBody lower_body(Parser *parser, Arena *arena, const LoweredModule *module,
                       const FunctionHeader *header)
{
    LoweredBody body;
    Lowering lowering = {.arena = arena, .module = module, .body = &body};
    run_pass(&lowering, parser, header);
    if (diagnostics_have_error(&body.tree.diagnostics))
        return body;
    if (lowering.labels.are_misread) {
        IdSpan scopes = {lowering.labels.scopes.items, lowering.labels.scopes.count};
        LabelScopes labels = {.known = lowering.function->labels.items,
                              .known_by_scope = lists_from_keys(arena, lowering.labels.scope_count, scopes)};
        lowering = (Lowering){.arena = arena, .module = module, .body = &body, .labels = labels};
        run_pass(&lowering, parser, header);
    }
    body.function = lowering.function;
    body.function->names = body.tree.names;
    body.function->bounds = body.tree.bounds;
    fill_jump_tables(&lowering);
    if (uses_opcode(body.function, OP_UNKNOWN) || lowering.labels.waiting_count)
        warn_of_unknowns(&lowering);
    return body;
}

/* One space stands wherever the text has white space or a comment. */
static const char *one_line(Arena *arena, Scanner *scanner, Text text, Extent extent)
{
    char *line = arena_allocate(arena, extent.end - extent.begin + 1);
    char *end = line;
    uint32_t previous_end = extent.begin;
    scanner_start(scanner, text, extent);
    for (Token token; scanner_next(&token, scanner->flex); previous_end = token_end(token)) {
        if (token.offset > previous_end)
            *end++ = ' ';
        end = mempcpy(end, text.data + token.offset, token.length);
    }
    *end = '\0';
    return line;
}

void list_instruction_texts(Parser *parser, Arena *arena, Function *function)
{
    const char **text = function->texts = ARENA_ARRAY(arena, const char *, function->instructions.count);
    VECTOR_EACH (instruction, function->instructions)
        *text++ = one_line(arena, &parser->scanner, function->module->text,
                           (Extent){instruction->place.offset, instruction->end, instruction->place.line});
}
