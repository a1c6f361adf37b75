/* What each Unknown stands for. */
#include "exec/unknowns/unknowns.h"

enum {
    /* A deeper definition is opaque, which bounds every recursion over definitions. */
    MOST_DEPTH = 200,
    /* Large, so that bounds checks pass and loops go round until the executor wants them to stop. */
    FIRST_ARGUMENT_WITNESS = 4096,
    DEFINITION_WORK = 3,
};

void unknowns_start(Unknowns *unknowns, Arena *arena)
{
    *unknowns = (Unknowns){.arena = arena, .example = 1};
    VECTOR_PUSH(arena, unknowns->nodes, (ConditionNode){NONE, NEVER, NEVER, 0, false, 0});
    VECTOR_PUSH(arena, unknowns->nodes, (ConditionNode){NONE, ALWAYS, ALWAYS, 0, false, 0});
}

Unknown fresh_unknown(Unknowns *unknowns)
{
    return unknown_named(DEFINED_AS_OPAQUE, ++unknowns->fresh_count);
}

static Definition root_definition(Unknown name, DefinitionKind kind, unsigned bits)
{
    return (Definition){.name = name,
                        .kind = kind,
                        .bits = bits,
                        .is_opaque = kind == DEFINED_AS_OPAQUE,
                        .origin = NONE,
                        .sources = {NONE, NONE, NONE, NONE},
                        .open = low_bits(bits),
                        .roots = UINT64_C(1) << (name >> 58)};
}

static DefinitionId add(Unknowns *unknowns, Definition definition)
{
    if (definition.depth > MOST_DEPTH && definition.kind < DEFINED_AS_LESS)
        definition = root_definition(definition.name, DEFINED_AS_OPAQUE, definition.bits);
    definition.assumed = definition.truth = NONE;
    DefinitionId id = unknowns->definitions.count;
    VECTOR_PUSH(unknowns->arena, unknowns->definitions, definition);
    unknowns->work += DEFINITION_WORK;
    return *id_map_at(&unknowns->definition_ids, unknowns->arena, definition.name) = id;
}

static bool is_defined(const Unknowns *unknowns, Unknown name)
{
    return id_map_find(&unknowns->definition_ids, name) != NONE;
}

DefinitionId definition_of(Unknowns *unknowns, Scalar value)
{
    if (!value.unknown)
        return NONE;
    DefinitionId id = id_map_find(&unknowns->definition_ids, value.unknown);
    return id != NONE ? id : add(unknowns, root_definition(value.unknown, DEFINED_AS_OPAQUE, 64));
}

Scalar definition_source(const Unknowns *unknowns, const Definition *definition, unsigned index)
{
    DefinitionId id = definition->sources[index];
    return (Scalar){definition->numbers[index], id == NONE ? 0 : unknowns->definitions.items[id].name};
}

void define_root(Unknowns *unknowns, Unknown name, DefinitionKind kind, Type type, uint32_t origin)
{
    if (is_defined(unknowns, name))
        return;
    Definition root = root_definition(name, kind, CLAMP(type_bits(type), 1, 64));
    root.is_signed = type_is_signed(type);
    root.open = root.is_signed ? UINT64_MAX : root.open;
    root.origin = origin;
    add(unknowns, root);
}

void define_argument(Unknowns *unknowns, Unknown name, Type type, uint32_t parameter, uint32_t offset)
{
    if (is_defined(unknowns, name))
        return;
    define_root(unknowns, name, DEFINED_AS_ARGUMENT, type, parameter);
    VECTOR_LAST(unknowns->definitions).numbers[0] = offset;
    VECTOR_LAST(unknowns->definitions).witness = FIRST_ARGUMENT_WITNESS & low_bits(type_bits(type));
}

static Definition derived(Unknowns *unknowns, Unknown name, DefinitionKind kind, const Scalar sources[],
                          unsigned count)
{
    Definition definition = {.name = name, .kind = kind, .sources = {NONE, NONE, NONE, NONE}};
    for (unsigned at = 0; at < count; at++) {
        definition.numbers[at] = sources[at].number;
        definition.sources[at] = definition_of(unknowns, sources[at]);
        if (definition.sources[at] == NONE)
            continue;
        const Definition *source = &unknowns->definitions.items[definition.sources[at]];
        definition.depth = MAX(definition.depth, source->depth + 1);
        definition.is_opaque |= source->is_opaque;
        definition.is_far |= source->is_far;
        definition.roots |= source->roots;
    }
    return definition;
}

void define_result(Unknowns *unknowns, Scalar result, uint64_t open, const Computation *computation,
                   const Scalar sources[])
{
    if (is_defined(unknowns, result.unknown))
        return;
    Definition definition =
        derived(unknowns, result.unknown, DEFINED_AS_RESULT, sources, computation->source_count);
    definition.computation = computation;
    definition.bits = computation->result_bits;
    definition.bias = result.number;
    definition.open = open;
    /* The result may have the name of a source that has only now been defined. */
    if (!is_defined(unknowns, result.unknown))
        add(unknowns, definition);
}

DefinitionId define_comparison(Unknowns *unknowns, DefinitionKind kind, Scalar a, Scalar b, unsigned bits,
                               bool is_signed)
{
    a.number &= low_bits(bits);
    b.number &= low_bits(bits);
    Unknown name = unknown_named(mix(mix(a.unknown, a.number), kind << 8 | bits << 1 | is_signed),
                                 mix(b.number, b.unknown));
    DefinitionId id = id_map_find(&unknowns->definition_ids, name);
    if (id != NONE)
        return id;
    Definition definition = derived(unknowns, name, kind, (Scalar[]){a, b}, 2);
    definition.bits = bits;
    definition.is_signed = is_signed;
    return add(unknowns, definition);
}

/* The smaller known part stays known, so that a choice of two addresses is still near both. */
Scalar choose_scalar(Unknowns *unknowns, Condition condition, Scalar a, Scalar b, unsigned bits)
{
    if (condition <= ALWAYS || scalars_equal(a, b, bits))
        return condition ? a : b;
    uint64_t common = MIN(a.number & low_bits(bits), b.number & low_bits(bits));
    a.number = (a.number - common) & low_bits(bits);
    b.number = (b.number - common) & low_bits(bits);
    Unknown name = unknown_named(mix(mix(a.unknown, a.number), (uint64_t)condition << 8 | bits),
                                 mix(b.number, b.unknown));
    if (!is_defined(unknowns, name)) {
        Definition choice = derived(unknowns, name, DEFINED_AS_CHOICE, (Scalar[]){a, b}, 2);
        const ConditionNode *node = &unknowns->nodes.items[condition];
        choice.bits = bits;
        choice.condition = condition;
        choice.open = a.unknown || b.unknown ? low_bits(bits) : a.number | b.number;
        choice.depth = MAX(choice.depth, node->depth + 1);
        choice.is_opaque |= node->is_opaque;
        choice.is_far |= (a.number | b.number) / FAR_APART == 1;
        choice.roots |= node->roots;
        add(unknowns, choice);
    }
    return (Scalar){common, name};
}

Scalar settle_choices(Unknowns *unknowns, Scalar value, Condition given, DefinitionId oldest)
{
    for (DefinitionId id;
         value.unknown && (id = id_map_find(&unknowns->definition_ids, value.unknown)) != NONE;) {
        if (unknowns->definitions.items[id].kind != DEFINED_AS_CHOICE)
            break;
        if (id < oldest)
            return (Scalar){value.number, fresh_unknown(unknowns)};
        Condition condition = settle(unknowns, unknowns->definitions.items[id].condition);
        bool is_first = implies(unknowns, given, condition);
        if (!is_first && both(unknowns, given, condition) != NEVER)
            break;
        Scalar chosen = definition_source(unknowns, &unknowns->definitions.items[id], !is_first);
        value = (Scalar){value.number + chosen.number, chosen.unknown};
    }
    return value;
}
