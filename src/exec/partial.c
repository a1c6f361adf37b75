/* What can still be known of a result whose sources are partly unknown. An Unknown often has low zeros, as
   `row * 128` has, and the bits below them are then computed as usual. */
#include "exec/formula.h"

typedef struct {
    const Formula *formula;
    const Scalar *sources;
    const uint64_t *opens;
    uint64_t all; /* the bits of the first source */
    uint64_t *open;
} Partial;

Unknown name_result(const Formula *formula, const Scalar sources[], unsigned count)
{
    uint64_t name = formula->key;
    unsigned at = 0;
    if (formula->commutes && count > 1) {
        name += mix(sources[0].unknown, sources[0].number) + mix(sources[1].unknown, sources[1].number);
        at = 2;
    }
    for (; at < count; at++)
        name = mix(name + sources[at].unknown, sources[at].number);
    return unknown_named(name, count);
}

static uint64_t possible_bits(const Partial *partial, unsigned at)
{
    return bits_of_sum(partial->opens[at], partial->sources[at].number) &
           low_bits(partial->formula->widths[at]);
}

static Scalar named(const Partial *partial, uint64_t open)
{
    *partial->open = open & low_bits(partial->formula->bits);
    return (Scalar){0, *partial->open ? name_result(partial->formula, partial->sources,
                                                    partial->formula->computation.source_count)
                                      : 0};
}

static Scalar with_known_mask(const Partial *partial, Opcode opcode, unsigned at)
{
    Scalar value = partial->sources[at];
    uint64_t mask = partial->sources[!at].number, open = partial->opens[at];
    uint64_t low = ~and_above(open), high = possible_bits(partial, at) & ~low;
    uint64_t result = opcode == OP_AND  ? value.number & mask
                      : opcode == OP_OR ? value.number | mask
                                        : value.number ^ mask;
    if (opcode != OP_XOR && (mask & high) == (opcode == OP_AND ? 0 : high))
        return known_scalar(opcode == OP_AND ? result & low : (result & low) | mask);
    *partial->open = open;
    if ((mask & high) == (opcode == OP_AND ? high : 0))
        return (Scalar){(value.number & ~low) + (result & low) + (opcode == OP_AND ? 0 : mask & ~low),
                        value.unknown};
    if (partial->all == 1)
        return (Scalar){value.number + 1, value.unknown};
    const Scalar upper[] = {{value.number & ~low, value.unknown}, known_scalar(mask & ~low)};
    *partial->open = opcode == OP_AND ? high & mask : high | (mask & ~low);
    return (Scalar){result & low, name_result(partial->formula, upper, 2)};
}

static Scalar bitwise(const Partial *partial, Opcode opcode)
{
    Scalar a = partial->sources[0], b = partial->sources[1];
    if (!a.unknown || !b.unknown)
        return with_known_mask(partial, opcode, !a.unknown);
    uint64_t a_bits = possible_bits(partial, 0), b_bits = possible_bits(partial, 1);
    if (opcode != OP_AND && !(a_bits & b_bits) && partial->formula->bits >= 32) {
        *partial->open = bits_of_sum(partial->opens[0], partial->opens[1]);
        return (Scalar){a.number + b.number, a.unknown + b.unknown};
    }
    return named(partial, opcode == OP_AND ? a_bits & b_bits : a_bits | b_bits);
}

static Scalar shifted_right(const Partial *partial, bool is_signed)
{
    Scalar value = partial->sources[0];
    unsigned bits = partial->formula->widths[0];
    uint64_t amount = partial->sources[1].number, possible = possible_bits(partial, 0);
    if (partial->sources[1].unknown || amount >= bits)
        return named(partial, is_signed ? UINT64_MAX : and_below(possible));
    uint64_t sign = is_signed && possible >> (bits - 1) ? ~(partial->all >> amount) : 0;
    if (bits < 32 || !amount || partial->opens[0] & low_bits(amount) || value.number >> (bits - 1) ||
        amount >= bits / 2)
        return named(partial, possible >> amount | sign);
    const Scalar upper[] = {{0, value.unknown}, known_scalar(amount)};
    *partial->open = (partial->opens[0] >> amount | sign) & partial->all;
    return (Scalar){value.number >> amount, name_result(partial->formula, upper, 2)};
}

/* Two offsets from one Unknown compare as the offsets do, since an index is taken not to overflow. */
static Scalar compared(const Partial *partial, bool is_signed)
{
    const Computation *computation = &partial->formula->computation;
    const Scalar *sources = partial->sources;
    unsigned bits = partial->formula->widths[0];
    uint64_t bias = is_signed ? 0 : UINT64_C(1) << (bits - 1), result;
    bool may_wrap = bits < 32 || (!is_signed && bits == 32 && (sources[0].number | sources[1].number) >> 31);
    const uint64_t numbers[MOST_SOURCES] = {(sources[0].number + bias) & partial->all,
                                            (sources[1].number + bias) & partial->all, sources[2].number};
    if (sources[0].unknown == sources[1].unknown && sources[0].unknown && !sources[2].unknown &&
        (tests_equality(computation->operation) || !may_wrap) &&
        compute_number(computation, numbers, &result))
        return known_scalar(result);
    return named(partial, 1);
}

static Scalar converted(const Partial *partial)
{
    const Operation *operation = partial->formula->computation.operation;
    uint64_t possible = possible_bits(partial, 0);
    unsigned narrowest = MIN(partial->formula->widths[0], type_bits(operation->types[0]));
    uint64_t sum = partial->opens[0] + partial->sources[0].number;
    if (!(sum >> (narrowest - 1)) && sum >= partial->opens[0]) {
        *partial->open = partial->opens[0];
        return partial->sources[0];
    }
    Type deciding = operation->types[narrowest == partial->formula->widths[0]];
    bool is_signed = type_is_signed(deciding);
    return named(partial, is_signed ? and_above(possible) : possible & low_bits(narrowest));
}

Scalar compute_partly(const Formula *formula, const Scalar sources[], const uint64_t opens[], uint64_t *open)
{
    const Operation *operation = formula->computation.operation;
    Partial partial = {formula, sources, opens, low_bits(formula->widths[0]), open};
    bool is_signed = type_is_signed(operation->types[0]);
    switch (has_meaning(operation) ? operation->opcode : OP_UNKNOWN) {
    case OP_AND:
    case OP_OR:
    case OP_XOR:
        return bitwise(&partial, operation->opcode);
    case OP_NOT:
        *open = 1;
        return partial.all == 1 ? (Scalar){sources[0].number + 1, sources[0].unknown}
                                : named(&partial, UINT64_MAX);
    case OP_SHR:
        return shifted_right(&partial, is_signed);
    case OP_SETP:
        return compared(&partial, is_signed);
    case OP_CVT:
        return converted(&partial);
    case OP_BFE:
        return named(&partial,
                     is_signed || sources[2].unknown ? UINT64_MAX : low_bits(sources[2].number & 0xFF));
    case OP_REM:
        return named(&partial,
                     is_signed || sources[1].unknown ? UINT64_MAX : and_below(sources[1].number - 1));
    case OP_MIN:
        return named(&partial, is_signed
                                   ? UINT64_MAX
                                   : and_below(MIN(possible_bits(&partial, 0), possible_bits(&partial, 1))));
    case OP_MUL:
        /* Compilers scale an index that is a byte with mul.wide.u16. */
        return named(&partial, operation->types[0] == TYPE_U16 && has_modifier(operation, MOD_WIDE)
                                   ? bits_of_term(possible_bits(&partial, 0), possible_bits(&partial, 1))
                                   : UINT64_MAX);
    case OP_POPC:
    case OP_CLZ:
        return named(&partial, and_below(formula->widths[0]));
    default:
        return named(&partial, UINT64_MAX);
    }
}
