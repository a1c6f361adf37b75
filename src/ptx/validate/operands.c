/* Checks one operand against one pattern. The rules are those of the ISA's "Operand Type Information" and
   "Operand Size Exceeding Instruction-Type Size", loosened wherever ptxas is looser. */
#include "ptx/validate/validator.h"

static const Fault fits = {FAULT_NONE, NULL};

static Fault unless(bool condition, FaultKind kind, const Operand *operand)
{
    return condition ? fits : (Fault){kind, operand};
}

Type operand_type(const Function *function, const Operand *operand)
{
    if (operand->kind == OPERAND_REGISTER)
        return function->registers.items[operand->reg].type;
    return operand->kind == OPERAND_SPECIAL ? special_table[operand->id].type : TYPE_NONE;
}

uint32_t operand_length(const Operand *operand)
{
    if (operand->kind == OPERAND_REGISTER)
        return operand->registers > 1 ? operand->registers : 0;
    if (operand->kind == OPERAND_SPECIAL)
        return operand->selector ? 0 : special_table[operand->id].vector;
    return operand->kind == OPERAND_VECTOR ? operands_count(operand_children(operand)) : 0;
}

bool register_fits(Type declared, Type wanted, bool may_be_wider)
{
    if (declared == wanted)
        return true;
    const TypeInfo *has = &type_table[declared], *wants = &type_table[wanted];
    /* ptxas takes an .f16x2 register wherever it takes an integer literal. */
    if (declared == TYPE_PRED || wanted == TYPE_PRED)
        return declared == TYPE_F16X2;
    if (has->bits != wants->bits && !(may_be_wider && has->bits > wants->bits))
        return false;
    return has->class == CLASS_BITS || wants->class == CLASS_BITS ||
           (type_is_integer(wanted) && type_is_integer(declared)) ||
           (declared == TYPE_F16X2 && (type_is_integer(wanted) || wants->class == CLASS_PACKED));
}

static bool literal_fits(const Operand *literal, Type wanted)
{
    if (literal->kind == OPERAND_INTEGER)
        return type_is_integer(wanted) || wanted == TYPE_PRED;
    return wanted == TYPE_F32 || wanted == TYPE_F64 ||
           wanted == (literal->flags & OPERAND_SINGLE ? TYPE_B32 : TYPE_B64);
}

static bool is_in_range(const Pattern *pattern, int64_t value)
{
    for (const Range *range = pattern->ranges; range < pattern->ranges + pattern->range_count; range++)
        if (value >= range->low && value <= range->high && (value - range->low) % range->step == 0)
            return true;
    return !pattern->range_count;
}

/* ISA 1.x had narrower grid registers, and they may still be read that way. */
static bool special_fits(Special special, Type wanted)
{
    bool may_narrow = special == SPECIAL_TID || special == SPECIAL_NTID || special == SPECIAL_CTAID ||
                      special == SPECIAL_NCTAID || special == SPECIAL_GRIDID;
    return register_fits(special_table[special].type, wanted, may_narrow);
}

static bool has_fit_decoration(const Function *function, const Pattern *pattern, const Operand *operand)
{
    if (operand->flags & OPERAND_NEGATED && !(pattern->flags & ALLOWS_MINUS) &&
        (pattern->type != TYPE_PRED || pattern->flags & PATTERN_WRITTEN))
        return false;
    if (operand->value && pattern->flags & PATTERN_WRITTEN)
        return false;
    if (!operand->selector || pattern->flags & ALLOWS_SELECTOR)
        return true;
    bool is_vector = operand->kind == OPERAND_SPECIAL
                         ? special_table[operand->id].vector
                         : function->registers.items[operand->reg].declaration->vector > 1;
    return is_vector && operand->selector != SELECTOR_OTHER;
}

static Fault check_register(const Function *function, const Pattern *pattern, const Operand *operand)
{
    bool may_be_wider = pattern->flags & ALLOWS_WIDER;
    bool type_fits = register_fits(operand_type(function, operand), pattern->type, may_be_wider);
    if (operand->kind == OPERAND_SPECIAL) {
        if (!(pattern->flags & ALLOWS_SPECIAL))
            return (Fault){FAULT_SPECIAL, operand};
        type_fits |= special_fits(operand->id, pattern->type);
    }
    if (!type_fits)
        return (Fault){FAULT_TYPE, operand};
    bool is_plain = !operand->selector && !operand->value && !(operand->flags & OPERAND_NEGATED);
    return unless(is_plain || has_fit_decoration(function, pattern, operand), FAULT_DECORATION, operand);
}

/* A symbol stands for its address. ptxas takes one with an offset anywhere, and a function's as any type.
 */
static Fault check_symbol(const Pattern *pattern, const Operand *operand)
{
    if (operand->kind == OPERAND_FUNCTION)
        return fits;
    if (!(pattern->flags & ALLOWS_SYMBOL) && !operand->value)
        return (Fault){FAULT_SYMBOL, operand};
    return unless(type_is_integer(pattern->type), FAULT_TYPE, operand);
}

static Fault check_scalar(const Function *function, const Pattern *pattern, const Operand *operand)
{
    if (operand->kind == OPERAND_REGISTER)
        return check_register(function, pattern, operand);
    if (operand->kind == OPERAND_NAME)
        return fits;
    if (pattern->flags & PATTERN_WRITTEN)
        return unless(operand->kind == OPERAND_SINK && pattern->flags & ALLOWS_SINK, FAULT_KIND, operand);
    switch (operand->kind) {
    case OPERAND_SPECIAL:
        return check_register(function, pattern, operand);
    case OPERAND_INTEGER:
    case OPERAND_FLOAT:
        if (!literal_fits(operand, pattern->type))
            return (Fault){FAULT_TYPE, operand};
        return unless(is_in_range(pattern, operand->value), FAULT_RANGE, operand);
    case OPERAND_VARIABLE:
    case OPERAND_ELEMENT:
    case OPERAND_FUNCTION:
        return check_symbol(pattern, operand);
    default:
        return (Fault){FAULT_KIND, operand};
    }
}

/* What the elements of a vector have between them. */
typedef struct {
    const Operand *first_register, *first_literal;
    bool has_bits, has_integer, has_float, has_name;
    bool floats_differ;
} Elements;

/* ptxas takes a predicate in a vector for a 32-bit register. */
static uint32_t element_bits(Type type)
{
    return type == TYPE_PRED ? 32 : type_bits(type);
}

/* A scalar variable passes for a register here. */
static Type element_type(const Function *function, const Operand *element)
{
    if (element->kind != OPERAND_VARIABLE)
        return operand_type(function, element);
    const Variable *variable = operand_variable(function, element)->declaration;
    return variable->is_array ? TYPE_NONE : variable->type;
}

static TypeClass element_class(const Operand *element, Type type)
{
    if (element->kind != OPERAND_REGISTER)
        return CLASS_BITS;
    return type == TYPE_F16X2 ? CLASS_PACKED : type_table[type].class;
}

static Fault add_element(const Function *function, const Pattern *pattern, Elements *all,
                         const Operand *element)
{
    bool is_written = pattern->flags & PATTERN_WRITTEN;
    all->has_name |= element->kind == OPERAND_NAME;
    if (element->kind == OPERAND_NAME)
        return fits;
    if (element->flags & OPERAND_NEGATED)
        return (Fault){FAULT_DECORATION, element};
    if (element->kind == OPERAND_SINK)
        return unless(is_written || pattern->flags & ALLOWS_SINK, FAULT_KIND, element);
    if (element->kind <= OPERAND_FLOAT) {
        all->first_literal = all->first_literal ? all->first_literal : element;
        *(element->kind == OPERAND_FLOAT ? &all->has_float : &all->has_integer) = true;
        return unless(!is_written, FAULT_KIND, element);
    }
    Type type = element_type(function, element);
    if (!type || operand_length(element))
        return (Fault){FAULT_KIND, element};
    TypeClass class = element_class(element, type);
    *(class == CLASS_BITS    ? &all->has_bits
      : class == CLASS_FLOAT ? &all->has_float
                             : &all->has_integer) = true;
    all->first_register = all->first_register ? all->first_register : element;
    Type first = element_type(function, all->first_register);
    all->floats_differ |= class == CLASS_FLOAT && type != first;
    return unless(element_bits(type) == element_bits(first), FAULT_MIXED, element);
}

/* ptxas gives a vector one type, which is plain bits if any element's is. Moves, loads and stores take
   integers for plain bits too. */
static Fault check_vector_type(const Function *function, const Pattern *pattern, const Elements *all)
{
    if (!all->first_register) {
        bool is_bits = type_table[pattern->type].class == CLASS_BITS;
        return unless(is_bits || all->has_float != type_is_integer(pattern->type) ||
                          (!all->has_float && (pattern->flags & ALLOWS_WIDER || pattern->type == TYPE_F64)),
                      FAULT_TYPE, all->first_literal);
    }
    bool may_be_wider = pattern->flags & ALLOWS_WIDER;
    Type type = element_type(function, all->first_register);
    bool is_untyped =
        all->has_bits || type == TYPE_PRED || (!all->has_float && pattern->flags & ALLOWS_BRACES);
    if (!is_untyped)
        return unless(register_fits(type, pattern->type, may_be_wider), FAULT_TYPE, all->first_register);
    uint32_t bits = element_bits(type), wanted = element_bits(pattern->type);
    return unless(bits == wanted || (may_be_wider && bits > wanted), FAULT_TYPE, all->first_register);
}

static Fault check_elements(const Function *function, const Pattern *pattern, const Operand *vector)
{
    Elements all = {0};
    OPERAND_EACH (element, operand_children(vector)) {
        Fault fault = add_element(function, pattern, &all, element);
        if (fault.kind)
            return fault;
    }
    if (all.has_name)
        return fits;
    if (all.has_float && (all.has_integer || all.floats_differ) && !all.has_bits)
        return (Fault){FAULT_MIXED, vector};
    if (!all.first_register && !all.first_literal)
        return (Fault){FAULT_KIND, vector};
    return check_vector_type(function, pattern, &all);
}

static Fault check_value(const Function *function, const Pattern *pattern, const Operand *operand)
{
    uint32_t length = operand_length(operand);
    if (length != pattern->length && !(length == 1 && !pattern->length && pattern->flags & ALLOWS_BRACES))
        return unless(operand->kind == OPERAND_NAME, FAULT_LENGTH, operand);
    if (operand->kind == OPERAND_VECTOR)
        return check_elements(function, pattern, operand);
    return check_scalar(function, pattern, operand);
}

static Fault check_pair(const Function *function, const Pattern *pattern, const Operand *pair)
{
    static const Pattern predicate = {.type = TYPE_PRED, .flags = PATTERN_WRITTEN | ALLOWS_SINK};
    const Operand *first = pair + 1, *second = first + 1 + first->nested;
    if (!(pattern->flags & ALLOWS_PAIR) || (first->kind == OPERAND_SINK && second->kind == OPERAND_SINK))
        return (Fault){FAULT_KIND, pair};
    Fault fault = check_value(function, pattern, first);
    return fault.kind ? fault : check_value(function, &predicate, second);
}

static Fault check_pointer(const Function *function, const Operand *operand)
{
    Pattern pattern = {.type = TYPE_U64, .flags = ALLOWS_SYMBOL};
    if (!check_value(function, &pattern, operand).kind)
        return fits;
    pattern.type = TYPE_U32;
    return check_value(function, &pattern, operand);
}

static bool is_visible_from(Space declared, Space named)
{
    return declared == named ||
           (named == SPACE_GENERIC && declared != SPACE_CONST && declared != SPACE_PARAM);
}

static Fault check_base(const Function *function, const Pattern *pattern, const Operand *base)
{
    bool has_space = pattern->kind == PATTERN_ADDRESS;
    Type type = operand_type(function, base);
    if (pattern->kind == PATTERN_IMAGE && type)
        return unless(register_fits(type, TYPE_U64, false), FAULT_BASE, base);
    if (!has_space && (type || base->kind == OPERAND_LABEL))
        return fits;
    if (type)
        return unless(type_is_integer(type) && type_bits(type) <= 64 && !operand_length(base), FAULT_BASE,
                      base);
    if (base->kind == OPERAND_VARIABLE)
        return unless(!has_space || is_visible_from(operand_variable(function, base)->declaration->space,
                                                    pattern->space),
                      FAULT_SPACE, base);
    if (base->kind == OPERAND_INTEGER)
        return unless(!has_space || pattern->space == SPACE_LOCAL, FAULT_ABSOLUTE, base);
    return unless(base->kind == OPERAND_NAME || base->kind == OPERAND_ELEMENT, FAULT_BASE, base);
}

static Fault check_address(const Function *function, const Pattern *pattern, const Operand *operand)
{
    if (operand->kind == OPERAND_ELEMENT && pattern->kind == PATTERN_ADDRESS)
        return check_base(function, pattern, operand + 1);
    if (operand->kind != OPERAND_ADDRESS)
        return (Fault){FAULT_KIND, operand};
    Operands parts = operand_children(operand);
    uint32_t count = operands_count(parts);
    if (pattern->kind == PATTERN_IMAGE ? count < 2 || count > 3
                                       : count != 1U + (pattern->kind == PATTERN_TENSOR))
        return (Fault){FAULT_KIND, operand};
    Fault fault = check_base(function, pattern, parts.begin);
    if (fault.kind || count == 1)
        return fault;
    const Operand *coordinates = operands_at(parts, count - 1);
    if (pattern->kind == PATTERN_TENSOR)
        return check_value(function, pattern, coordinates);
    return check_value(function, &(Pattern){.type = TYPE_B32, .length = operand_length(coordinates)},
                       coordinates);
}

static Fault check_without_alternative(const Function *function, const Pattern *pattern,
                                       const Operand *operand)
{
    switch (pattern->kind) {
    case PATTERN_VALUE:
        return operand->kind == OPERAND_PAIR ? check_pair(function, pattern, operand)
                                             : check_value(function, pattern, operand);
    case PATTERN_CONSTANT:
        if (operand->kind != OPERAND_INTEGER)
            return (Fault){FAULT_KIND, operand};
        return unless(is_in_range(pattern, operand->value), FAULT_RANGE, operand);
    case PATTERN_POINTER:
        return check_pointer(function, operand);
    case PATTERN_LABEL:
        return unless(operand->kind == OPERAND_LABEL, FAULT_KIND, operand);
    case PATTERN_SINK:
        return unless(operand->kind == OPERAND_SINK, FAULT_KIND, operand);
    case PATTERN_ANY:
        return unless(operand->kind != OPERAND_ADDRESS && operand->kind != OPERAND_LABEL, FAULT_KIND,
                      operand);
    case PATTERN_REST:
        return fits;
    default:
        return check_address(function, pattern, operand);
    }
}

Fault check_operand(const Validator *validator, const Pattern *pattern, const Operand *operand)
{
    Fault fault = check_without_alternative(validator->function, pattern, operand);
    if (G_LIKELY(!fault.kind) || operand->kind == OPERAND_NAME)
        return fits;
    if (pattern->alternative &&
        !check_without_alternative(validator->function, pattern->alternative, operand).kind)
        return fits;
    return fault;
}
