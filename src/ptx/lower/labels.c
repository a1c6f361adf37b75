/* A name that nothing declares yet waits for a label, which then resolves the uses within its scope. Rarely,
   a label hides something that its name was already taken for. The body is then lowered again, with each
   label declared where its scope opens. */
#include "ptx/lower/lowering.h"

typedef struct EarlyUse {
    Operand *operand;
    uint32_t earlier; /* of the same name */
} EarlyUse;

void note_early_use(Lowering *lowering, Operand *operand)
{
    NameState *state = scopes_state(&lowering->scopes, operand->name);
    VECTOR_PUSH(lowering->arena, lowering->labels.early_uses, (EarlyUse){operand, state->last_early});
    state->last_early = lowering->labels.early_uses.count;
    lowering->labels.waiting_count++;
}

void open_label_scope(Lowering *lowering, uint32_t offset)
{
    LabelScopes *labels = &lowering->labels;
    uint32_t scope = labels->scope_count++;
    VECTOR_PUSH(lowering->arena, labels->open_scopes, (IdPair){scope, offset});
    if (!labels->known)
        return;
    VECTOR_EACH (label, lists_at(labels->known_by_scope, scope))
        scopes_declare(&lowering->scopes,
                       interner_add(lowering->scopes.names, lowering->arena, labels->known[*label].name),
                       (Referent){OPERAND_LABEL, *label});
}

static void resolve_early_uses(LabelScopes *labels, NameState *state, uint32_t label, uint32_t scope_start)
{
    while (state->last_early) {
        EarlyUse use = labels->early_uses.items[state->last_early - 1];
        if (use.operand->offset < scope_start)
            return;
        use.operand->kind = OPERAND_LABEL;
        use.operand->id = label;
        state->last_resolved = MAX(state->last_resolved, use.operand->offset);
        state->last_early = use.earlier;
        labels->waiting_count--;
    }
}

void declare_label(Lowering *lowering, uint32_t name)
{
    Function *function = lowering->function;
    LabelScopes *labels = &lowering->labels;
    IdPair scope = VECTOR_LAST(labels->open_scopes);
    uint32_t label = function->labels.count;
    Text text = interner_text(lowering->scopes.names, name);
    VECTOR_PUSH(lowering->arena, function->labels,
                (Label){.name = text, .instruction = function->instructions.count});
    if (labels->known)
        return;
    VECTOR_PUSH(lowering->arena, labels->scopes, scope.key);
    NameState *state = scopes_state(&lowering->scopes, name);
    /* The uses of a family's registers are not noted. */
    labels->are_misread |= state->last_resolved > scope.id || text.data[0] == '%';
    resolve_early_uses(labels, state, label, scope.id);
    scopes_declare(&lowering->scopes, name, (Referent){OPERAND_LABEL, label});
}

/* A range name<N> stands for name0 to name<N-1>. It cannot name more labels than the body has room for. */
static uint32_t target_count(const Lowering *lowering, const Operand *target)
{
    Extent body = lowering->function->header->body;
    return target->value ? MIN((uint64_t)target->value, (body.end - body.begin) / strlen("a0:")) : 1;
}

static void add_target(Lowering *lowering, const Operand *listed, uint32_t number)
{
    Operand *target = lowering->room.begin++;
    *target = *listed;
    if (listed->value) {
        Text stem = interner_text(lowering->scopes.names, listed->name);
        target->name =
            interner_add(lowering->scopes.names, lowering->arena,
                         text_of(arena_format(lowering->arena, "%.*s%u", TEXT_ARGS(stem), number)));
    }
    resolve_name(lowering, target);
    if (target->kind == OPERAND_NAME)
        note_early_use(lowering, target);
}

void lower_target_list(Lowering *lowering, const Statement *statement)
{
    Operands listed = statement_operands(&lowering->body->tree, statement);
    uint32_t count = 0;
    OPERAND_EACH (target, listed)
        count += target_count(lowering, target);
    reserve_operands(lowering, count);
    const Function *function = lowering->function;
    bool is_table = statement->kind == STATEMENT_BRANCH_TARGETS && statement[-1].kind == STATEMENT_LABEL &&
                    VECTOR_LAST(function->labels).instruction == function->instructions.count;
    TargetList list = {{lowering->room.begin, lowering->room.begin + count},
                       is_table ? function->labels.count - 1 : NONE};
    OPERAND_EACH (target, listed)
        for (uint32_t number = 0; number < target_count(lowering, target); number++)
            add_target(lowering, target, number);
    VECTOR_PUSH(lowering->arena, lowering->body->target_lists, list);
}

void fill_jump_tables(Lowering *lowering)
{
    VECTOR_EACH (list, lowering->body->target_lists)
        OPERAND_EACH (target, list->targets)
            if (list->label != NONE && target->kind == OPERAND_LABEL)
                VECTOR_PUSH(lowering->arena, lowering->function->labels.items[list->label].targets,
                            target->id);
}
