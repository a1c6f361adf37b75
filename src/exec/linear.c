/* Sums and products, which make most addresses. Known 32-bit results are computed at 64 bits, so that a wrap
   shows when the result is widened. */
#include "exec/formula.h"

enum {
    /* A larger literal is for modular arithmetic, such as a hash or an exact division. */
    LARGEST_INDEX_LITERAL = 1 << 28,
    /* A name with more low zeros has been multiplied too often to tell it from others. */
    MOST_NAME_ZEROS = 40,
};

/* A source at the width of the result, in every lane or only in the first. */
typedef struct {
    uint64_t numbers[WARP_SIZE];
    const WarpValue *value;
} Spread;

static bool is_signed_operation(const Formula *formula, unsigned type)
{
    return type_is_signed(formula->computation.operation->types[type]);
}

static void note_wrap(Evaluation *evaluation, const WarpValue *source, bool is_signed)
{
    Step *step = evaluation->step;
    LaneMask wrapped = 0;
    EACH_LANE_OF (lane, source->wrap_site == NONE || source->has_unclear_sign ? 0 : step->lanes)
        if (!scalar_in(source, lane).unknown &&
            number_in(source, lane) != extended(number_in(source, lane), 32, is_signed))
            wrapped |= lane_bit(lane);
    if (!wrapped || !step->machine->plan.checks)
        return;
    unsigned lane = first_lane(wrapped);
    evaluation->result->tainted |= wrapped;
    evaluation->result->taint =
        add_taint(step, lane,
                  (Taint){TAINT_WRAPPED, source->wrap_site, .number = (int64_t)number_in(source, lane),
                          .is_signed = is_signed});
}

/* The known part of an unknown value is a signed offset. */
static void widen_source(Evaluation *evaluation, Spread *spread, unsigned count, bool is_signed)
{
    const WarpValue *value = spread->value;
    note_wrap(evaluation, value, is_signed);
    for (unsigned lane = 0; lane < count; lane++)
        spread->numbers[lane] =
            extended(number_in(value, lane), 32, is_signed || scalar_in(value, lane).unknown);
}

static void read_word(Evaluation *evaluation, Spread *spread, unsigned count, bool is_literal)
{
    const WarpValue *value = spread->value;
    WarpValue *result = evaluation->result;
    bool holds_true_result = value->wrap_site != NONE && is_known_everywhere(result);
    uint64_t any = 0;
    if (value->numbers_vary)
        for (unsigned lane = 0; lane < count; lane++)
            spread->numbers[lane] =
                holds_true_result ? value->numbers[lane] : extended(value->numbers[lane], 32, true);
    else
        for (unsigned lane = 0; lane < count; lane++)
            spread->numbers[lane] =
                holds_true_result ? value->common.number : extended(value->common.number, 32, true);
    for (unsigned lane = 0; lane < count; lane++)
        any |= count == 1 || has_lane(evaluation->step->lanes, lane) ? spread->numbers[lane] : 0;
    result->has_unclear_sign |=
        value->has_unclear_sign || (is_literal ? any + LARGEST_INDEX_LITERAL > 2 * LARGEST_INDEX_LITERAL
                                               : !holds_true_result && any >> 31);
    result->wrap_site = MIN(result->wrap_site, value->wrap_site);
}

static void spread_source(Evaluation *evaluation, Spread *spread, unsigned place, unsigned count)
{
    const Formula *formula = evaluation->formula;
    const WarpValue *value = spread->value = evaluation->sources[place];
    bool is_literal = place == MOST_SOURCES || formula->computation.sources[place]->kind == OPERAND_INTEGER;
    if (formula->bits == 32)
        read_word(evaluation, spread, count, is_literal);
    else if (place < MOST_SOURCES && formula->widths[place] == 32 && !formula->linear.is_shift)
        widen_source(evaluation, spread, count, is_signed_operation(formula, 0));
    else if (value->numbers_vary)
        memcpy(spread->numbers, value->numbers, sizeof spread->numbers);
    else
        for (unsigned lane = 0; lane < count; lane++)
            spread->numbers[lane] = value->common.number;
}

static void spread_factor(Evaluation *evaluation, Spread *factor, unsigned count)
{
    const Formula *formula = evaluation->formula;
    if (formula->linear.multiplier && !formula->linear.is_shift) {
        spread_source(evaluation, factor, formula->multiplier, count);
        return;
    }
    const WarpValue *amount = evaluation->sources[formula->multiplier];
    factor->value = evaluation->sources[MOST_SOURCES];
    for (unsigned lane = 0; lane < count; lane++)
        factor->numbers[lane] = lane && !amount->numbers_vary
                                    ? factor->numbers[0]
                                    : linear_factor(&formula->linear, (uint32_t)number_in(amount, lane));
}

static uint64_t widened_open(const WarpValue *value, unsigned bits)
{
    return bits == 32 && value->open >> 31 ? value->open | ~low_bits(32) : value->open;
}

static void define_lane(Evaluation *evaluation, unsigned lane, Scalar scalar, uint64_t open)
{
    Scalar sources[MOST_SOURCES];
    for (unsigned at = 0; at < evaluation->formula->computation.source_count; at++)
        sources[at] = scalar_in(evaluation->sources[at], lane);
    define_result(&evaluation->step->machine->unknowns, scalar, open, &evaluation->formula->computation,
                  sources);
}

/* (A + a)(B + b) + C + c has the known part ab + c, and the rest is its Unknown. */
static void add_unknowns(Evaluation *evaluation, const Spread parts[3], unsigned count)
{
    const Formula *formula = evaluation->formula;
    WarpValue *result = evaluation->result;
    unsigned width = formula->widths[formula->scaled];
    bool varies = parts[0].value->unknowns_vary || parts[1].value->unknowns_vary ||
                  parts[2].value->unknowns_vary ||
                  (parts[0].value->open && evaluation->sources[formula->multiplier]->numbers_vary) ||
                  (parts[1].value->open && parts[0].value->numbers_vary);
    if (varies)
        vary_lanes(&evaluation->step->machine->arena, result);
    result->open = 0;
    Unknown last = 0;
    EACH_LANE_OF (lane, varies ? evaluation->step->lanes : lane_bit(first_lane(evaluation->step->lanes))) {
        Unknown a = scalar_in(parts[0].value, lane).unknown, b = scalar_in(parts[1].value, lane).unknown;
        Unknown c = scalar_in(parts[2].value, lane).unknown, product = a * b;
        uint64_t a_number = parts[0].numbers[lane % count], b_number = parts[1].numbers[lane % count];
        uint64_t a_open = a ? widened_open(parts[0].value, width) : 0,
                 b_open = b ? widened_open(parts[1].value, width) : 0;
        if (a && b && !(product & low_bits(MOST_NAME_ZEROS)))
            product = unknown_named(a ^ b, a + b);
        uint64_t open =
            bits_of_sum(bits_of_sum(bits_of_term(a_open, b_number), bits_of_term(b_open, a_number)),
                        bits_of_sum(bits_of_term(a_open, b_open), c ? parts[2].value->open : 0)) &
            low_bits(formula->bits);
        Scalar scalar = {number_in(result, lane), open ? product + a * b_number + b * a_number + c : 0};
        *(varies ? &result->unknowns[lane] : &result->common.unknown) = scalar.unknown;
        result->open |= scalar.unknown ? open : 0;
        if (scalar.unknown && scalar.unknown != last && scalar.unknown != c && scalar.unknown != a &&
            (evaluation->tracking == TRACK_DEFINITION || !varies))
            define_lane(evaluation, lane, scalar, open);
        last = scalar.unknown;
    }
    if (varies)
        gather_lanes(result, evaluation->step->lanes);
}

/* The place to blame is where the result first needed more than 32 bits, or else where it first had its top
   bit. */
static void note_range(Evaluation *evaluation, const Spread parts[3], unsigned count)
{
    const uint64_t half = UINT64_C(1) << 31;
    WarpValue *result = evaluation->result;
    uint64_t any = 0, beyond = 0, sources_beyond = 0;
    for (unsigned lane = 0; lane < count; lane++)
        any |= count == 1 || has_lane(evaluation->step->lanes, lane) ? number_in(result, lane) : 0;
    if (!(any >> 31)) {
        result->wrap_site = NONE;
        result->has_unclear_sign = false;
        return;
    }
    EACH_LANE_OF (lane, count == 1 ? 1 : evaluation->step->lanes) {
        beyond |= (number_in(result, lane) + half) >> 32;
        sources_beyond |= ((parts[0].numbers[lane] + half) | (parts[2].numbers[lane] + half)) >> 32;
    }
    if (result->wrap_site == NONE || (beyond && !sources_beyond))
        result->wrap_site = evaluation->step->site;
}

void compute_linear(Evaluation *evaluation)
{
    const Formula *formula = evaluation->formula;
    WarpValue *result = evaluation->result;
    bool varies = false, is_known = true;
    for (unsigned at = 0; at < formula->computation.source_count; at++) {
        varies |= !is_uniform(evaluation->sources[at]);
        is_known &= is_known_everywhere(evaluation->sources[at]);
    }
    unsigned count = varies ? WARP_SIZE : 1;
    Spread parts[3];
    result->common.unknown = !is_known;
    spread_source(evaluation, &parts[0], formula->scaled, count);
    spread_factor(evaluation, &parts[1], count);
    spread_source(evaluation, &parts[2], formula->added, count);
    uint64_t constant = formula->computation.operation->opcode == OP_NOT ? UINT64_MAX : 0;
    uint64_t *numbers = varies ? result->numbers : &result->common.number;
    for (unsigned lane = 0; lane < count; lane++)
        numbers[lane] = parts[0].numbers[lane] * parts[1].numbers[lane] + parts[2].numbers[lane] + constant;
    result->numbers_vary = varies;
    if (!is_known) {
        result->wrap_site = NONE;
        add_unknowns(evaluation, parts, count);
    } else if (formula->bits == 32) {
        note_range(evaluation, parts, count);
    }
}

/* An Unknown keeps its name at both widths, so an index that is not known is taken not to overflow. */
void compute_resized(Evaluation *evaluation)
{
    const Formula *formula = evaluation->formula;
    const WarpValue *source = evaluation->sources[0];
    WarpValue *result = evaluation->result;
    bool widens = formula->widths[0] < formula->bits;
    copy_lanes(&evaluation->step->machine->arena, result, source, evaluation->step->lanes, 0);
    result->open = widened_open(source, formula->widths[0]) & low_bits(formula->bits);
    if (formula->widths[0] != formula->bits) {
        result->wrap_site = NONE;
        result->has_unclear_sign = false;
    }
    if (!widens)
        return;
    Spread spread = {.value = source};
    widen_source(evaluation, &spread, is_uniform(source) ? 1 : WARP_SIZE, is_signed_operation(formula, 1));
    result->common.number = spread.numbers[0];
    result->numbers_vary = !is_uniform(source);
    memcpy(result->numbers, spread.numbers, sizeof spread.numbers);
    if (source->unknowns_vary)
        gather_lanes(result, evaluation->step->lanes);
}
