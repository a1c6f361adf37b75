/* A function is taken to call every device function that its text names. Traits rise from callees to their
   callers, and the reading of %tid.y or %tid.z then falls to every callee. */
#include "pipeline/call_traits.h"

#include "analyses/lint/lint.h"
#include "ir/lists.h"
#include "pipeline/mentions.h"

static bool is_device_function(const FunctionHeader *function)
{
    return function->is_defined && !function->is_entry;
}

static uint8_t own_needs(Workspace *workspace, const LoweredModule *module, uint32_t function)
{
    Text text = body_text(module, function);
    if (!text_contains(text, "bar") && !text_contains(text, ".aligned"))
        return 0;
    const Function *lowered =
        lower_body(&workspace->parser, &workspace->scratch, module, &module->ir.functions.items[function])
            .function;
    uint8_t needs = 0;
    if (lowered)
        VECTOR_EACH (instruction, lowered->instructions)
            needs |= own_sync_needs(instruction);
    arena_reset(&workspace->scratch);
    return needs;
}

/* Each pair is a caller and its callee. */
static IdPairs find_calls(Arena *scratch, const LoweredModule *module, NameLengths lengths)
{
    const SyntaxTree *tree = &module->syntax->tree;
    IdPairs calls = {0};
    for (uint32_t caller = 0; caller < tree->functions.count; caller++) {
        Text rest = body_text(module, caller);
        for (uint32_t callee; (callee = next_mentioned_function(module, lengths, &rest)) != NONE;)
            if (is_device_function(&tree->functions.items[callee]))
                VECTOR_PUSH(scratch, calls, (IdPair){caller, callee});
    }
    return calls;
}

/* From the first of each pair to the second. A function is visited again only if it has gained a trait. */
static void spread(Arena *scratch, CallTraits *traits, uint32_t count, IdPairs pairs, bool with_needs)
{
    IdLists heirs = lists_from_pairs(scratch, count, pairs);
    IdVector work = {0};
    for (uint32_t function = 0; function < count; function++)
        VECTOR_PUSH(scratch, work, function);
    while (work.count) {
        uint32_t from = VECTOR_POP(work);
        VECTOR_EACH (heir, lists_at(heirs, from)) {
            CallTraits before = traits[*heir];
            traits[*heir].needs |= with_needs ? traits[from].needs : 0;
            traits[*heir].reads_tid_y_z |= traits[from].reads_tid_y_z;
            if (memcmp(&before, &traits[*heir], sizeof before) != 0)
                VECTOR_PUSH(scratch, work, *heir);
        }
    }
}

static void spread_along_calls(const LoweredModule *module, CallTraits *traits, NameLengths lengths)
{
    g_auto(Arena) scratch = {0};
    uint32_t count = module->syntax->tree.functions.count;
    for (uint32_t function = 0; function < count; function++) {
        Text text = body_text(module, function);
        traits[function].reads_tid_y_z = text_contains(text, "%tid.y") || text_contains(text, "%tid.z");
    }
    IdPairs calls = find_calls(&scratch, module, lengths);
    IdPairs returns = {0};
    VECTOR_EACH (call, calls)
        VECTOR_PUSH(&scratch, returns, (IdPair){call->id, call->key});
    spread(&scratch, traits, count, returns, true);
    spread(&scratch, traits, count, calls, false);
}

void find_call_traits(const PipelineOptions *options, Workspace *workspace, Arena *arena,
                      LoweredModule *module)
{
    const SyntaxTree *tree = &module->syntax->tree;
    CallTraits *traits = ARENA_ZEROED(arena, CallTraits, tree->functions.count);
    NameLengths lengths = 0;
    bool matters = false;
    for (uint32_t at = 0; at < tree->functions.count && !options->measured_only; at++) {
        const FunctionHeader *function = &tree->functions.items[at];
        if (!is_device_function(function) || !function->body.end)
            continue;
        lengths |= name_length_of(function->name);
        traits[at].needs = options->parts & PART_FINDINGS ? own_needs(workspace, module, at) : 0;
        matters |= traits[at].needs || text_contains(body_text(module, at), "%tid.");
    }
    if (!matters)
        return;
    spread_along_calls(module, traits, lengths);
    module->ir.call_traits = traits;
}
