/* A private function's parameters start uniform, and each call that is met may spoil some. Callers are read
   from the kernels down, and only while they name a function that has something left to lose. */
#include "pipeline/callers.h"

#include "analyses/divergence/divergence.h"
#include "pipeline/mentions.h"

enum {
    /* A function that has been read this often loses all that is left, which keeps the time linear. */
    MOST_READINGS = 4
};

typedef struct {
    bool is_private; /* it is defined, and all its calls are in sight */
    bool is_waiting;
    uint8_t readings;
    uint32_t calls;
    uint32_t last_caller;
    bool called_twice_by_one, called_by_function;
    bool is_entered_apart; /* threads of one warp may come to it at different times */
} Callee;

typedef struct {
    const PipelineOptions *options;
    Workspace *workspace;
    Arena *arena;
    const LoweredModule *module;
    const FunctionHeader *functions;
    Callee *callees;
    ParameterSet *uniform;
    uint32_t hopeful_count;   /* of the functions that have a uniform parameter left */
    NameLengths name_lengths; /* of the private functions */
    IdVector queue;
} Callers;

static void enqueue(Callers *callers, uint32_t function)
{
    if (!callers->callees[function].is_waiting)
        VECTOR_PUSH(callers->arena, callers->queue, function);
    callers->callees[function].is_waiting = true;
}

static void lower(Callers *callers, uint32_t function, ParameterSet kept, bool is_apart)
{
    Callee *callee = &callers->callees[function];
    ParameterSet before = callers->uniform[function];
    if (!(before & ~kept) && callee->is_entered_apart >= is_apart && callee->readings)
        return;
    bool gives_up = callee->readings >= MOST_READINGS;
    callers->uniform[function] &= gives_up ? 0 : kept;
    callers->hopeful_count -= before && !callers->uniform[function];
    callee->is_entered_apart |= is_apart;
    enqueue(callers, function);
}

/* The function of this name, if there is one, may be called from anywhere. */
static void expose(Callers *callers, Text name)
{
    uint32_t function = module_find(&callers->module->ir, name).function;
    if (function != NONE && callers->callees[function].is_private) {
        callers->callees[function].is_private = false;
        lower(callers, function, 0, false);
    }
}

/* Names in aliases, initialisers and lists of targets. */
static void expose_names(Callers *callers, const SyntaxTree *tree)
{
    VECTOR_EACH (operand, tree->operands)
        if (operand->kind == OPERAND_NAME)
            expose(callers, interner_text(&tree->names, operand->name));
    VECTOR_EACH (initializer, tree->initializer_names)
        expose(callers, interner_text(&tree->names, initializer->name));
}

/* Every function that an instruction names, but the direct callees, which `calls` lists in order. */
static void expose_addresses(Callers *callers, const Function *function, Calls calls)
{
    uint32_t next = 0;
    VECTOR_EACH (instruction, function->instructions)
        for (const Operand *part = instruction->operands.begin; part < instruction->operands.end; part++)
            if (next < calls.count && part == calls.items[next].callee)
                next++;
            else if (part->kind == OPERAND_FUNCTION)
                expose(callers, operand_name(function, part));
}

/* The next private function that the text may name, or NONE. */
static uint32_t next_mention(const Callers *callers, Text *rest)
{
    for (;;) {
        uint32_t function = next_mentioned_function(callers->module, callers->name_lengths, rest);
        if (function == NONE || callers->callees[function].is_private)
            return function;
    }
}

static bool has_something_to_spoil(const Callers *callers, uint32_t caller)
{
    Text rest = body_text(callers->module, caller);
    for (uint32_t function; (function = next_mention(callers, &rest)) != NONE;)
        if (callers->uniform[function] || !callers->callees[function].is_entered_apart)
            return true;
    return false;
}

/* Threads that come apart from two calls could meet inside, each with its own call's arguments. */
static void note_call(Callers *callers, uint32_t caller, const CallArguments *call)
{
    uint32_t function = call->callee->id;
    if (function == NONE || !callers->callees[function].is_private)
        return;
    Callee *callee = &callers->callees[function];
    if (callers->callees[caller].readings == 1) {
        callee->called_twice_by_one |= callee->calls && callee->last_caller == caller;
        callee->called_by_function |= !callers->functions[caller].is_entry;
        callee->last_caller = caller;
        callee->calls++;
    }
    bool is_apart = call->is_apart || callee->is_entered_apart || callers->callees[caller].is_entered_apart;
    bool may_meet = callee->called_twice_by_one || (callee->calls > 1 && callee->called_by_function);
    lower(callers, function, is_apart && may_meet ? 0 : call->uniform, is_apart);
}

static void read_caller(Callers *callers, uint32_t caller)
{
    const FunctionHeader *syntax = &callers->functions[caller];
    Arena *scratch = &callers->workspace->scratch;
    LoweredBody body = lower_body(&callers->workspace->parser, scratch, callers->module, syntax);
    if (!body.function || function_connect(scratch, body.function)) {
        Text rest = body_text(callers->module, caller);
        for (uint32_t function; (function = next_mention(callers, &rest)) != NONE;)
            expose(callers, callers->functions[function].name);
    } else {
        FunctionResult result = {0};
        Analysis analysis = {.function = body.function,
                             .launch = launch_of_body(callers->options, callers->module, syntax),
                             .result = &result,
                             .scratch = scratch,
                             .kept = scratch};
        Calls calls = describe_calls(&analysis);
        expose_names(callers, &body.tree);
        expose_addresses(callers, body.function, calls);
        VECTOR_EACH (call, calls)
            note_call(callers, caller, call);
    }
    arena_reset(scratch);
}

static void read_waiting(Callers *callers)
{
    for (uint32_t next = 0; next < callers->queue.count && callers->hopeful_count; next++) {
        uint32_t caller = callers->queue.items[next];
        callers->callees[caller].is_waiting = false;
        callers->callees[caller].readings++;
        if (has_something_to_spoil(callers, caller))
            read_caller(callers, caller);
    }
    callers->queue.count = 0;
}

static void start_function(Callers *callers, uint32_t function)
{
    const FunctionHeader *syntax = &callers->functions[function];
    if (!syntax->is_defined)
        return;
    if (syntax->is_entry || syntax->is_external ||
        module_find(&callers->module->ir, syntax->name).function != function) {
        enqueue(callers, function);
        return;
    }
    callers->callees[function].is_private = true;
    callers->uniform[function] =
        syntax->parameter_count < 64 ? ((ParameterSet)1 << syntax->parameter_count) - 1 : UINT64_MAX;
    callers->hopeful_count += syntax->parameter_count > 0;
    callers->name_lengths |= name_length_of(syntax->name);
}

/* Damage outside the bodies could hide a call. */
static bool may_have_any(const SyntaxTree *tree)
{
    bool any = false;
    VECTOR_EACH (function, tree->functions) {
        if (function->damaged)
            return false;
        any |= function->is_defined && !function->is_entry && !function->is_external &&
               function->parameter_count;
    }
    return any && !diagnostics_have_error(&tree->diagnostics);
}

void find_uniform_parameters(const PipelineOptions *options, Workspace *workspace, Arena *arena,
                             LoweredModule *module)
{
    const SyntaxTree *tree = &module->syntax->tree;
    if (!may_have_any(tree))
        return;
    Callers callers = {options,
                       workspace,
                       arena,
                       module,
                       tree->functions.items,
                       ARENA_ZEROED(arena, Callee, tree->functions.count),
                       .uniform = ARENA_ZEROED(arena, ParameterSet, tree->functions.count)};
    module->ir.uniform_parameters = callers.uniform;
    for (uint32_t function = 0; function < tree->functions.count; function++)
        start_function(&callers, function);
    VECTOR_EACH (function, tree->functions)
        if (function->is_external)
            expose(&callers, function->name);
    expose_names(&callers, tree);
    read_waiting(&callers);
    /* Nothing is known of a function that no kernel reaches. */
    for (uint32_t function = 0; function < tree->functions.count; function++)
        if (!callers.callees[function].readings)
            expose(&callers, callers.functions[function].name);
    read_waiting(&callers);
}
