/* Lowers each body with the grammar alone, and then with its shortcut. The unit tests and the fuzzer share
 * this. */
#pragma once

#include "ptx/lower.h"

#define SAME_ITEMS(a, b) \
    ((a).count == (b).count && (!(a).count || !memcmp((a).items, (b).items, (a).count * sizeof *(a).items)))

static bool are_same_operand(const Function *a, const Operand *x, const Function *b, const Operand *y)
{
    bool is_named = x->kind >= OPERAND_NAME && x->kind <= OPERAND_FUNCTION;
    return x->kind == y->kind && x->flags == y->flags && x->selector == y->selector &&
           x->registers == y->registers && x->offset == y->offset && x->nested == y->nested &&
           x->id == y->id && (x->kind != OPERAND_REGISTER || x->reg == y->reg) && x->value == y->value &&
           (!is_named || text_equal(operand_name(a, x), operand_name(b, y)));
}

static bool are_same_instruction(const Function *a, const Function *b, InstructionId id)
{
    const Instruction *x = &a->instructions.items[id];
    const Instruction *y = &b->instructions.items[id];
    Operands own = operands_with_guard(x);
    Operands other = operands_with_guard(y);
    bool same = x->operation == y->operation && !x->guard == !y->guard && x->first_input == y->first_input &&
                x->first_value == y->first_value && x->loc == y->loc && x->place.offset == y->place.offset &&
                x->place.line == y->place.line && x->end == y->end && x->has_symbols == y->has_symbols &&
                x->forbids_unrolling == y->forbids_unrolling &&
                own.end - own.begin == other.end - other.begin;
    for (; same && own.begin < own.end; own.begin++, other.begin++)
        same = are_same_operand(a, own.begin, b, other.begin);
    return same;
}

static bool are_same_function(const Function *a, const Function *b)
{
    bool same = SAME_ITEMS(a->inputs, b->inputs) && SAME_ITEMS(a->values, b->values) &&
                a->instructions.count == b->instructions.count && a->registers.count == b->registers.count &&
                a->variables.count == b->variables.count && a->labels.count == b->labels.count;
    for (InstructionId id = 0; same && id < a->instructions.count; id++)
        same = are_same_instruction(a, b, id);
    for (uint32_t at = 0; same && at < a->labels.count; at++)
        same = a->labels.items[at].instruction == b->labels.items[at].instruction &&
               SAME_ITEMS(a->labels.items[at].targets, b->labels.items[at].targets);
    return same;
}

static bool are_same_diagnostics(Diagnostics a, Diagnostics b)
{
    bool same = a.count == b.count;
    for (uint32_t at = 0; same && at < a.count; at++)
        same = a.items[at].line == b.items[at].line && a.items[at].column == b.items[at].column &&
               g_str_equal(a.items[at].message, b.items[at].message);
    return same;
}

static const char *check_body(Parser *parser, Arena *arena, const LoweredModule *module,
                              const FunctionHeader *header)
{
    parser->takes_no_shortcut = true;
    LoweredBody slow = lower_body(parser, arena, module, header);
    parser->takes_no_shortcut = false;
    LoweredBody quick = lower_body(parser, arena, module, header);
    if (!are_same_diagnostics(slow.tree.diagnostics, quick.tree.diagnostics) ||
        !are_same_diagnostics(slow.unknowns, quick.unknowns))
        return "the shortcut changes the diagnostics";
    if (!slow.function)
        return NULL;
    if (!are_same_function(slow.function, quick.function))
        return "the shortcut changes the IR";
    return function_connect(arena, quick.function) ? NULL : function_verify(arena, quick.function);
}

/* Returns NULL if both ways give one IR that verifies, or else what went wrong. */
static const char *check_both_lowerings(Parser *parser, Arena *arena, Text text)
{
    const char *fault = NULL;
    Modules modules = parse_modules(parser, arena, text);
    VECTOR_EACH (syntax, modules) {
        LoweredModule module = lower_module(arena, syntax);
        VECTOR_EACH (header, module.ir.functions)
            if (header->body.end && !fault)
                fault = check_body(parser, arena, &module, header);
    }
    return fault;
}
