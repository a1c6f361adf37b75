/* Summarises what each body does with the module's device functions, and derives the call facts from the
   summaries alone.

   Needs for synchronisation rise from callees to their callers. The reading of %tid.y or %tid.z rises too,
   and then falls to every callee. A private function's parameters start as uniform, and each call may remove
   some. */
#include "analyses/divergence/divergence.h"
#include "analyses/lint/lint.h"
#include "ir/lists.h"
#include "pipeline/steps.h"

enum {
    /* After this many visits a function loses all its uniform parameters, which keeps time linear. */
    MOST_VISITS = 4
};

/* NONE unless the module declares a device function of this name. */
static uint32_t find_device_function(const Module *module, Text name)
{
    uint32_t function = module_find(module, name).function;
    return function != NONE && !module->functions.items[function].is_entry ? function : NONE;
}

/* The next device function that the text may name, or NONE. Leaves `rest` after the name. */
static uint32_t next_mention(const Module *module, Text *rest)
{
    const char *end = rest->data + rest->length;
    for (const char *at = rest->data; at < end;) {
        const char *start = at;
        if (!is_name_byte(*at++) && *start != '%')
            continue;
        while (at < end && is_name_byte(*at))
            at++;
        uint32_t function = find_device_function(module, (Text){start, at - start});
        if (function != NONE) {
            *rest = (Text){at, end - at};
            return function;
        }
    }
    return NONE;
}

static void add_reference(CallSummary *summary, Arena *arena, uint32_t function, bool takes_address)
{
    if (function != NONE)
        VECTOR_PUSH(arena, summary->references, (Reference){function, .takes_address = takes_address});
}

/* Adds the names in aliases, initialisers and lists of targets. */
static void summarise_directives(CallSummary *summary, Arena *arena, const Module *module,
                                 const SyntaxTree *tree)
{
    VECTOR_EACH (operand, tree->operands)
        if (operand->kind == OPERAND_NAME)
            add_reference(summary, arena,
                          find_device_function(module, interner_text(&tree->names, operand->name)), false);
    VECTOR_EACH (initializer, tree->initializer_names)
        add_reference(summary, arena,
                      find_device_function(module, interner_text(&tree->names, initializer->name)), true);
}

/* Returns true if the instruction calls a function that is defined here. That call is not added. */
static bool summarise_operands(CallSummary *summary, Arena *arena, const Function *function,
                               const Instruction *instruction)
{
    const Module *module = function->module;
    const Operand *callee =
        instruction->operation->effect == EFFECT_CALL ? instruction_callee(instruction) : NULL;
    for (const Operand *part = instruction->operands.begin; part < instruction->operands.end; part++) {
        if (part->kind == OPERAND_SPECIAL && part->id == SPECIAL_TID) {
            summary->reads_tid = true;
            summary->reads_tid_y_z |= part->selector == SELECTOR_Y || part->selector == SELECTOR_Z;
        } else if (part->kind == OPERAND_FUNCTION && part != callee) {
            add_reference(summary, arena, find_device_function(module, operand_name(function, part)),
                          instruction->operation->opcode == OP_MOV);
        }
    }
    return callee && callee->kind == OPERAND_FUNCTION && callee->id != NONE &&
           module->functions.items[callee->id].is_defined;
}

static const Operation *operation_of(Parser *parser, Text text, const Statement *statement)
{
    Token token = {0};
    scanner_start(&parser->scanner, text, (Extent){statement->offset, statement->end, statement->line});
    for (int words = 1 + statement->guarded; words && scanner_next(&token, parser->scanner.flex);)
        words -= text.data[token.offset] != '@' && text.data[token.offset] != '!';
    return &mnemonic_decode(&parser->mnemonics, token_text(text, token))->operation;
}

/* A body with an error has no IR. The instructions that do parse still take addresses and synchronise, and
   every word that spells a function's name counts as an unknown use of it. */
static CallSummary summarise_damaged(CallSummary summary, Arena *arena, const Module *module,
                                     const FunctionHeader *header, Workspace *workspace)
{
    SyntaxTree tree = parse_body(&workspace->parser, &workspace->scratch, module->text, header);
    VECTOR_EACH (statement, tree.statements) {
        if (statement->kind != STATEMENT_INSTRUCTION)
            continue;
        Text rest = text_slice(module->text, statement->offset, statement->end);
        const Operation *operation = operation_of(&workspace->parser, module->text, statement);
        Instruction instruction = {.operation = operation, .operands = statement_operands(&tree, statement)};
        instruction.operands.begin += statement->guarded;
        summary.sync_needs |= own_sync_needs(&instruction);
        for (uint32_t function;
             operation->opcode == OP_MOV && (function = next_mention(module, &rest)) != NONE;)
            add_reference(&summary, arena, function, true);
    }
    Text text = body_text(module->text, header);
    summary.reads_tid_y_z |= text_contains(text, "%tid.y") || text_contains(text, "%tid.z");
    for (uint32_t function; (function = next_mention(module, &text)) != NONE;)
        add_reference(&summary, arena, function, false);
    return summary;
}

CallSummary summarise_calls(const PtxPart *part, uint32_t function, const LoweredBody *body,
                            Analysis *analysis, Workspace *workspace, Arena *arena)
{
    const Module *module = &part->module.ir;
    const FunctionHeader *header = &module->functions.items[function];
    CallSummary summary = {.is_made = true};
    summarise_directives(&summary, arena, module, &body->tree);
    if (!analysis)
        return summarise_damaged(summary, arena, module, header, workspace);
    bool wants_needs = !header->is_entry && part->plan->parts & PART_FINDINGS;
    bool has_calls = false;
    VECTOR_EACH (instruction, body->function->instructions) {
        summary.sync_needs |= wants_needs ? own_sync_needs(instruction) : 0;
        has_calls |=
            instruction->has_symbols && summarise_operands(&summary, arena, body->function, instruction);
    }
    Calls calls = has_calls ? describe_calls(analysis) : (Calls){0};
    VECTOR_EACH (call, calls)
        if (call->callee->id != NONE && !module->functions.items[call->callee->id].is_entry)
            VECTOR_PUSH(arena, summary.references,
                        (Reference){call->callee->id, .is_direct_call = true, .is_apart = call->is_apart,
                                    .uniform_arguments = call->uniform});
    return summary;
}

/* Passes facts from the first function of each pair to the second. A function is visited again only if it has
   gained a fact. */
static void spread(Arena *scratch, CallFacts *facts, uint32_t count, IdPairs pairs, bool with_needs)
{
    IdLists heirs = lists_from_pairs(scratch, count, pairs);
    IdVector work = {0};
    for (uint32_t function = 0; function < count; function++)
        VECTOR_PUSH(scratch, work, function);
    while (work.count) {
        uint32_t from = VECTOR_POP(work);
        VECTOR_EACH (heir, lists_at(heirs, from)) {
            CallFacts *to = &facts[*heir];
            CallFacts before = *to;
            to->sync_needs |= with_needs ? facts[from].sync_needs : 0;
            to->reads_tid_y_z |= facts[from].reads_tid_y_z;
            if (to->sync_needs != before.sync_needs || to->reads_tid_y_z != before.reads_tid_y_z)
                VECTOR_PUSH(scratch, work, *heir);
        }
    }
}

/* A function is taken to call every device function that it names. */
static void spread_along_calls(PtxPart *part, Arena *scratch)
{
    uint32_t count = part->module.ir.functions.count;
    IdPairs down = {0}, up = {0};
    for (uint32_t caller = 0; caller < count; caller++) {
        const CallSummary *summary = &part->summaries[caller];
        part->call_facts[caller].sync_needs = summary->sync_needs;
        part->call_facts[caller].reads_tid_y_z = summary->reads_tid_y_z;
        VECTOR_EACH (reference, summary->references) {
            VECTOR_PUSH(scratch, down, (IdPair){caller, reference->function});
            VECTOR_PUSH(scratch, up, (IdPair){reference->function, caller});
        }
    }
    spread(scratch, part->call_facts, count, up, true);
    spread(scratch, part->call_facts, count, down, false);
}

/* What is known so far of the calls to one function. */
typedef struct {
    bool is_private; /* it is defined, and all its calls are in sight */
    bool is_queued;
    uint8_t visits;
    uint32_t calls;
    uint32_t last_caller;
    bool called_twice_by_one, called_by_function;
    bool is_entered_apart; /* threads of one warp may come to it at different times */
} Callee;

typedef struct {
    PtxPart *part;
    Workspace *workspace;
    Arena *scratch;
    Callee *callees;
    IdVector queue;
} ParameterSearch;

static void enqueue(ParameterSearch *search, uint32_t function)
{
    if (!search->callees[function].is_queued)
        VECTOR_PUSH(search->scratch, search->queue, function);
    search->callees[function].is_queued = true;
}

static void narrow_parameters(ParameterSearch *search, uint32_t function, ParameterSet kept, bool is_apart)
{
    Callee *callee = &search->callees[function];
    ParameterSet *uniform = &search->part->call_facts[function].uniform_parameters;
    if (!(*uniform & ~kept) && callee->is_entered_apart >= is_apart && callee->visits)
        return;
    *uniform &= callee->visits >= MOST_VISITS ? 0 : kept;
    callee->is_entered_apart |= is_apart;
    enqueue(search, function);
}

/* Records that the function may be called from anywhere. */
static void expose(ParameterSearch *search, uint32_t function)
{
    if (function != NONE && search->callees[function].is_private) {
        search->callees[function].is_private = false;
        narrow_parameters(search, function, 0, false);
    }
}

/* Threads that come apart from two calls could meet inside the callee, each with its own call's arguments. */
static void note_call(ParameterSearch *search, uint32_t caller, const Reference *call)
{
    Callee *callee = &search->callees[call->function];
    if (search->callees[caller].visits == 1) {
        callee->called_twice_by_one |= callee->calls && callee->last_caller == caller;
        callee->called_by_function |= !search->part->module.ir.functions.items[caller].is_entry;
        callee->last_caller = caller;
        callee->calls++;
    }
    bool is_apart = call->is_apart || callee->is_entered_apart || search->callees[caller].is_entered_apart;
    bool may_meet = callee->called_twice_by_one || (callee->calls > 1 && callee->called_by_function);
    narrow_parameters(search, call->function, is_apart && may_meet ? 0 : call->uniform_arguments, is_apart);
}

static void note_references(ParameterSearch *search, uint32_t caller, const CallSummary *summary)
{
    VECTOR_EACH (reference, summary->references) {
        if (!reference->is_direct_call)
            expose(search, reference->function);
        else if (search->callees[reference->function].is_private)
            note_call(search, caller, reference);
    }
}

static bool calls_private_function(const ParameterSearch *search, const CallSummary *summary)
{
    VECTOR_EACH (reference, summary->references)
        if (reference->is_direct_call && search->callees[reference->function].is_private)
            return true;
    return false;
}

/* The first summary takes no parameter to be uniform, so a caller that has such parameters needs another. */
static void visit_queued(ParameterSearch *search)
{
    PtxPart *part = search->part;
    for (uint32_t next = 0; next < search->queue.count; next++) {
        uint32_t caller = search->queue.items[next];
        search->callees[caller].is_queued = false;
        search->callees[caller].visits++;
        CallSummary summary = part->summaries[caller];
        if (part->call_facts[caller].uniform_parameters && calls_private_function(search, &summary))
            summary = summarise_alone(part, caller, search->workspace);
        note_references(search, caller, &summary);
    }
    search->queue.count = 0;
}

static void start_function(ParameterSearch *search, uint32_t function)
{
    const Module *module = &search->part->module.ir;
    const FunctionHeader *header = &module->functions.items[function];
    if (header->is_entry || header->is_external || module_find(module, header->name).function != function) {
        enqueue(search, function);
        return;
    }
    search->callees[function].is_private = true;
    search->part->call_facts[function].uniform_parameters =
        header->parameter_count < 64 ? ((ParameterSet)1 << header->parameter_count) - 1 : UINT64_MAX;
}

/* Damage outside the bodies could hide a call. */
static bool has_damage(const SyntaxTree *tree)
{
    VECTOR_EACH (function, tree->functions)
        if (function->damaged)
            return true;
    return diagnostics_have_error(&tree->diagnostics);
}

/* Visits the callers from the kernels down. */
static void find_uniform_parameters(PtxPart *part, Workspace *workspace, Arena *scratch)
{
    const Module *module = &part->module.ir;
    ParameterSearch search = {part, workspace, scratch,
                              .callees = ARENA_ZEROED(scratch, Callee, module->functions.count)};
    for (uint32_t function = 0; function < module->functions.count; function++)
        if (module->functions.items[function].is_defined)
            start_function(&search, function);
    VECTOR_EACH (function, module->functions)
        if (function->is_external)
            expose(&search, module_find(module, function->name).function);
    VECTOR_EACH (reference, part->module_summary.references)
        expose(&search, reference->function);
    visit_queued(&search);
    /* Nothing is known of a function that no kernel reaches. A prototype is never visited, so this also gives
       up on each function that has one. */
    for (uint32_t function = 0; function < module->functions.count; function++)
        if (!search.callees[function].visits)
            expose(&search, module_find(module, module->functions.items[function].name).function);
    visit_queued(&search);
}

/* Summarises the functions that were not analysed, except kernels that name no device function. */
static void complete_summaries(PtxPart *part, Workspace *workspace)
{
    const Module *module = &part->module.ir;
    summarise_directives(&part->module_summary, &part->plan->job->arena, module, &part->module.syntax->tree);
    for (uint32_t at = 0; at < module->functions.count; at++) {
        const FunctionHeader *header = &module->functions.items[at];
        Text text = body_text(module->text, header);
        if (!part->summaries[at].is_made && text.length &&
            (!header->is_entry || next_mention(module, &text) != NONE))
            part->summaries[at] = summarise_alone(part, at, workspace);
    }
}

static bool facts_change_result(const PtxPart *part, uint32_t function)
{
    const CallSummary *summary = &part->summaries[function];
    CallFacts facts = part->call_facts[function];
    VECTOR_EACH (reference, summary->references)
        if (reference->is_direct_call && part->call_facts[reference->function].sync_needs)
            return true;
    bool doubts_guessed_shape = facts.reads_tid_y_z && summary->reads_tid && !summary->reads_tid_y_z;
    return facts.uniform_parameters || (doubts_guessed_shape && part->plan->parts & PART_ACCESS_COSTS);
}

IdVector find_call_facts(PtxPart *part, Workspace *workspace)
{
    IdVector changed = {0};
    Arena *arena = &part->plan->job->arena;
    g_auto(Arena) scratch = {0};
    complete_summaries(part, workspace);
    part->call_facts = ARENA_ZEROED(arena, CallFacts, part->module.ir.functions.count);
    spread_along_calls(part, &scratch);
    if (!has_damage(&part->module.syntax->tree))
        find_uniform_parameters(part, workspace, &scratch);
    VECTOR_EACH (function, part->definitions)
        if (part->results[*function].name && !part->results[*function].damaged &&
            facts_change_result(part, *function))
            VECTOR_PUSH(arena, changed, *function);
    return changed;
}
