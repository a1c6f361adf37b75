#include "ptx/lower/scopes.h"

#include "ptx/words.h"

NameState *scopes_state(Scopes *scopes, uint32_t name)
{
    while (scopes->states.count <= name)
        VECTOR_PUSH(scopes->arena, scopes->states, (NameState){0});
    return &scopes->states.items[name];
}

void scopes_start(Scopes *scopes, Arena *arena, Function *function, Interner *names)
{
    enum {
        ROOM_FOR_ANY_BODY = 1024
    };
    Extent body = function->header->body;
    *scopes = (Scopes){arena, function, names, .array_room = body.end - body.begin + ROOM_FOR_ANY_BODY};
    VECTOR_PUSH(arena, scopes->bindings, (Binding){0});
    scopes_open(scopes);
}

void scopes_open(Scopes *scopes)
{
    VECTOR_PUSH(scopes->arena, scopes->active, NONE);
}

static void update_family(Scopes *scopes, uint32_t stem)
{
    Text text = interner_text(scopes->names, stem);
    if (text.length < 2 || text.length > 3 || text.data[0] != '%' || !g_ascii_islower(text.data[1]) ||
        !g_ascii_islower(text.data[text.length - 1]))
        return;
    const NameState *state = scopes_state(scopes, stem);
    const Binding *range = &scopes->bindings.items[state->range];
    bool is_family = range->members && range->reg.declaration->vector == 1 && !state->has_single_member;
    scopes->families[family_index(text.data[1], text.length == 3 ? text.data[2] : 0)] =
        is_family ? state->range : 0;
}

static void put_in_force(Scopes *scopes, const Binding *like, uint32_t id)
{
    if (like->size == NONE) {
        scopes_state(scopes, like->name)->binding = id;
    } else {
        scopes_state(scopes, like->name)->range = id;
        update_family(scopes, like->name);
    }
}

void scopes_close(Scopes *scopes)
{
    for (uint32_t id; (id = VECTOR_POP(scopes->active)) != NONE;)
        put_in_force(scopes, &scopes->bindings.items[id], scopes->bindings.items[id].shadowed);
}

static bool range_holds(const Scopes *scopes, uint32_t range, uint32_t number)
{
    return !range || number < scopes->bindings.items[range].size;
}

/* The first range from this one outwards that holds the number, or 0, in logarithmic time. */
static uint32_t range_holding(const Scopes *scopes, uint32_t range, uint32_t number)
{
    while (!range_holds(scopes, range, number)) {
        const Binding *binding = &scopes->bindings.items[range];
        range = range_holds(scopes, binding->leap, number) ? binding->wider : binding->leap;
    }
    return range;
}

static void link_range(const Scopes *scopes, Binding *binding)
{
    binding->wider = range_holding(scopes, binding->shadowed, binding->size);
    const Binding *wider = &scopes->bindings.items[binding->wider];
    const Binding *leap = &scopes->bindings.items[wider->leap];
    bool is_even = wider->rank - leap->rank == leap->rank - scopes->bindings.items[leap->leap].rank;
    binding->leap = is_even ? leap->leap : binding->wider;
    binding->rank = wider->rank + 1;
}

/* A name such as %r1 hides a member of its family. */
static void note_single_member(Scopes *scopes, Text name)
{
    Text stem;
    uint32_t number;
    if (name.data[0] != '%' || !name_split_number(name, &stem, &number))
        return;
    uint32_t id = interner_add(scopes->names, scopes->arena, stem);
    scopes_state(scopes, id)->has_single_member = true;
    update_family(scopes, id);
}

static void bind(Scopes *scopes, Binding binding)
{
    Text name = interner_text(scopes->names, binding.name);
    if (binding.size == NONE) {
        binding.shadowed = scopes_state(scopes, binding.name)->binding;
        note_single_member(scopes, name);
    } else {
        binding.shadowed = scopes_state(scopes, binding.name)->range;
        link_range(scopes, &binding);
        scopes->has_bare_ranges |= name.data[0] != '%';
    }
    uint32_t id = scopes->bindings.count;
    VECTOR_PUSH(scopes->arena, scopes->bindings, binding);
    VECTOR_PUSH(scopes->arena, scopes->active, id);
    put_in_force(scopes, &binding, id);
}

void scopes_declare(Scopes *scopes, uint32_t name, Referent referent)
{
    bind(scopes, (Binding){.name = name, .referent = referent, .size = NONE});
}

static Referent add_variable(Scopes *scopes, const Variable *variable, DeclaredWhere where)
{
    VECTOR_PUSH(scopes->arena, scopes->function->variables, (FunctionVariable){variable, where});
    return (Referent){OPERAND_VARIABLE, scopes->function->variables.count - 1};
}

static Register register_like(const Variable *variable)
{
    uint32_t width = variable->type == TYPE_PRED ? 0 : MAX(1, type_bits(variable->type) / 32);
    return (Register){variable, .type = variable->type, .width = width};
}

/* Returns the first element. */
static RegisterId add_register(Scopes *scopes, const Binding *binding, Text name)
{
    RegisterId first = scopes->function->registers.count;
    for (uint32_t element = 0; element < binding->reg.declaration->vector; element++)
        scopes_add_scalar(scopes, binding, name);
    return first;
}

uint32_t scopes_declare_variable(Scopes *scopes, const Variable *variable, DeclaredWhere where)
{
    Binding binding = {.name = interner_add(scopes->names, scopes->arena, variable->name),
                       .referent = {OPERAND_REGISTER, NONE},
                       .reg = register_like(variable),
                       .size = variable->range};
    if (variable->space != SPACE_REGISTER) {
        binding.referent = add_variable(scopes, variable, where);
    } else if (variable->range <= scopes->array_room) {
        scopes->array_room -= variable->range;
        binding.members = ARENA_NONES(scopes->arena, variable->range);
    }
    bind(scopes, binding);
    return binding.name;
}

/* Where the register is kept that a number stands for within a range. ptxas takes %r01 for %r1. */
static RegisterId *member_of(Scopes *scopes, uint32_t range, uint32_t number)
{
    if (scopes->bindings.items[range].members)
        return &scopes->bindings.items[range].members[number];
    return id_map_at(&scopes->large_range_members, scopes->arena, (uint64_t)range << 32 | number);
}

static const Variable *find_module_range(const Module *module, Text name)
{
    Text stem;
    uint32_t number;
    uint32_t range = name_split_number(name, &stem, &number) ? module_find(module, stem).range : NONE;
    return range != NONE && number < module->variables.items[range].range ? &module->variables.items[range]
                                                                          : NULL;
}

static Referent resolve_outside(Scopes *scopes, Text name)
{
    const Module *module = scopes->function->module;
    Special special = special_find(name);
    if (special != SPECIAL_COUNT)
        return (Referent){OPERAND_SPECIAL, special};
    Symbol symbol = module_find(module, name);
    const Variable *variable =
        symbol.variable == NONE ? find_module_range(module, name) : &module->variables.items[symbol.variable];
    if (!variable)
        return (Referent){symbol.function == NONE ? OPERAND_NAME : OPERAND_FUNCTION, symbol.function};
    if (variable->space != SPACE_REGISTER)
        return add_variable(scopes, variable, DECLARED_IN_MODULE);
    Binding binding = {.reg = register_like(variable)};
    binding.reg.at_module_scope = true;
    return (Referent){OPERAND_REGISTER, add_register(scopes, &binding, name)};
}

/* The innermost range that holds the name, or 0. */
static uint32_t find_range(Scopes *scopes, Text name, uint32_t *number)
{
    Text stem;
    if ((name.data[0] != '%' && !scopes->has_bare_ranges) || !name_split_number(name, &stem, number))
        return 0;
    uint32_t id = interner_find(scopes->names, stem);
    return id == NONE ? 0 : range_holding(scopes, scopes_state(scopes, id)->range, *number);
}

Referent scopes_resolve(Scopes *scopes, uint32_t name)
{
    Text text = interner_text(scopes->names, name);
    uint32_t number = 0;
    uint32_t range = find_range(scopes, text, &number);
    NameState *state = scopes_state(scopes, name);
    if (!range && !state->binding) {
        if (state->outside.kind == OPERAND_INTEGER)
            state->outside = resolve_outside(scopes, text);
        return state->outside;
    }
    Binding *binding = &scopes->bindings.items[MAX(range, state->binding)];
    if (binding->referent.kind != OPERAND_REGISTER)
        return binding->referent;
    RegisterId *reg = range > state->binding ? member_of(scopes, range, number) : &binding->referent.id;
    if (*reg == NONE)
        *reg = add_register(scopes, binding, text);
    return (Referent){OPERAND_REGISTER, *reg};
}
