/* Computes the results of an instruction that touches no memory and no other lane's registers. */
#include "exec/formula.h"

static bool are_uniform(const Evaluation *evaluation)
{
    bool is_same = true;
    for (unsigned at = 0; at < evaluation->formula->computation.source_count; at++)
        is_same &= is_uniform(evaluation->sources[at]);
    return is_same;
}

static bool are_known(const Evaluation *evaluation)
{
    bool is_known = true;
    for (unsigned at = 0; at < evaluation->formula->computation.source_count; at++)
        is_known &= is_known_everywhere(evaluation->sources[at]);
    return is_known;
}

/* Starts a result that is set lane by lane, and returns the lanes to set. One is enough if all would agree.
 */
static LaneMask start_lanes(Evaluation *evaluation, bool is_same)
{
    evaluation->result->numbers_vary = evaluation->result->unknowns_vary = true;
    return is_same ? lane_bit(first_lane(evaluation->step->lanes)) : evaluation->step->lanes;
}

static Scalar exact_lane(Evaluation *evaluation, unsigned lane, bool defines, uint64_t *open)
{
    const Formula *formula = evaluation->formula;
    Unknowns *unknowns = &evaluation->step->machine->unknowns;
    Scalar sources[MOST_SOURCES] = {0};
    uint64_t numbers[MOST_SOURCES] = {0}, opens[MOST_SOURCES] = {0}, number;
    bool is_known = true;
    for (unsigned at = 0; at < formula->computation.source_count; at++) {
        sources[at] = scalar_in(evaluation->sources[at], lane);
        numbers[at] = sources[at].number &= low_bits(formula->widths[at]);
        opens[at] = sources[at].unknown ? evaluation->sources[at]->open & low_bits(formula->widths[at]) : 0;
        is_known &= !sources[at].unknown;
    }
    if (is_known && compute_number(&formula->computation, numbers, &number))
        return known_scalar(number);
    *open = low_bits(formula->bits);
    if (is_known)
        return (Scalar){0, name_result(formula, sources, formula->computation.source_count)};
    Scalar result = compute_partly(formula, sources, opens, open);
    if (result.unknown && defines && formula->is_floating)
        define_root(unknowns, result.unknown, DEFINED_AS_DATA, formula->type, evaluation->step->site);
    else if (result.unknown && defines)
        define_result(unknowns, result, *open, &formula->computation, sources);
    return result;
}

/* False if some lane's result is undefined. */
static bool compute_known(Evaluation *evaluation)
{
    const Formula *formula = evaluation->formula;
    LaneNumbers sources[MOST_SOURCES], result;
    for (unsigned at = 0; at < formula->computation.source_count; at++) {
        const WarpValue *source = evaluation->sources[at];
        uint64_t mask = low_bits(formula->widths[at]);
        sources[at].known = ALL_LANES;
        if (source->numbers_vary)
            EACH_LANE (lane)
                sources[at].numbers[lane] = source->numbers[lane] & mask;
        else
            EACH_LANE (lane)
                sources[at].numbers[lane] = source->common.number & mask;
    }
    result.known = evaluation->step->lanes;

    compute_numbers(&formula->computation, sources, &result);
    memcpy(evaluation->result->numbers, result.numbers, sizeof result.numbers);
    evaluation->result->numbers_vary = true;
    gather_lanes(evaluation->result, evaluation->step->lanes);
    return result.known == evaluation->step->lanes;
}

static void compute_exact(Evaluation *evaluation)
{
    bool is_same = are_uniform(evaluation);
    if (!is_same && are_known(evaluation) && compute_known(evaluation))
        return;
    LaneMask lanes = start_lanes(evaluation, is_same);
    EACH_LANE_OF (lane, lanes) {
        uint64_t open = 0;
        Scalar scalar =
            exact_lane(evaluation, lane, is_same || evaluation->tracking == TRACK_DEFINITION, &open);
        set_lane(evaluation->result, lane, scalar, open);
    }
    gather_lanes(evaluation->result, lanes);
    evaluation->step->machine->steps += is_same ? 0 : 4;
}

static Scalar select_unknown(Evaluation *evaluation, unsigned lane, bool defines, uint64_t *open)
{
    Unknowns *unknowns = &evaluation->step->machine->unknowns;
    unsigned bits = evaluation->formula->bits;
    Scalar sources[3];
    for (unsigned at = 0; at < 3; at++) {
        sources[at] = scalar_in(evaluation->sources[at], lane);
        sources[at].number &= low_bits(at == 2 ? 1 : bits);
    }
    Scalar chosen = sources[0];
    if (defines)
        chosen = choose_scalar(unknowns, settle(unknowns, when_true(unknowns, sources[2])), sources[0],
                               sources[1], bits);
    else if (!scalars_equal(sources[0], sources[1], bits))
        chosen =
            (Scalar){MIN(sources[0].number, sources[1].number), name_result(evaluation->formula, sources, 3)};
    for (unsigned at = 0; at < 2; at++)
        *open |= bits_of_sum(sources[at].unknown ? evaluation->sources[at]->open : 0,
                             sources[at].number - chosen.number);
    *open &= low_bits(bits);
    return chosen;
}

/* A global address tells its own object, so the other side's is the one to keep. */
static uint32_t chosen_object(const KernelCode *program, uint32_t a, uint32_t b)
{
    if (a == b || program->objects.items[b].space == SPACE_GLOBAL)
        return a;
    return program->objects.items[a].space == SPACE_GLOBAL ? b : NO_OBJECT;
}

static void compute_selection(Evaluation *evaluation)
{
    const WarpValue *const *sources = evaluation->sources;
    WarpValue *result = evaluation->result;
    if (is_uniform(sources[2]) && !sources[2]->common.unknown) {
        copy_lanes(&evaluation->step->machine->arena, result, sources[!(sources[2]->common.number & 1)],
                   evaluation->step->lanes, 0);
        return;
    }
    bool is_same = are_uniform(evaluation);
    LaneMask lanes = start_lanes(evaluation, is_same);
    EACH_LANE_OF (lane, lanes) {
        Scalar test = scalar_in(sources[2], lane);
        const WarpValue *side = sources[!(test.number & 1)];
        uint64_t open = test.unknown ? 0 : side->open;
        bool defines = is_same || evaluation->tracking == TRACK_DEFINITION;
        Scalar chosen =
            test.unknown ? select_unknown(evaluation, lane, defines, &open) : scalar_in(side, lane);
        set_lane(result, lane, chosen, open);
    }
    gather_lanes(result, lanes);
    result->object =
        chosen_object(evaluation->step->machine->program, sources[0]->object, sources[1]->object);
    EACH_LANE_OF (lane, sources[0]->tainted | sources[1]->tainted ? evaluation->step->lanes : 0) {
        Scalar test = scalar_in(sources[2], lane);
        const WarpValue *side =
            sources[test.unknown ? !has_lane(sources[0]->tainted, lane) : !(test.number & 1)];
        if (!has_lane(side->tainted, lane))
            continue;
        taint_lanes(result, lane_bit(lane),
                    test.unknown ? weaken_taint(evaluation->step->machine, side->taint) : side->taint);
    }
}

static Scalar address_lane(const Evaluation *evaluation, unsigned lane)
{
    const KernelCode *program = evaluation->step->machine->program;
    const Operation *operation = evaluation->step->operation;
    Scalar address = scalar_in(evaluation->sources[0], lane);
    address.number =
        extended(address.number, type_bits(operation->types[0]) == 32 ? 32 : program->module->pointer_bits,
                 address.unknown && operation->opcode == OP_CVTA && program->module->pointer_bits == 64);
    uint64_t window = operation->opcode == OP_CVTA || operation->space == SPACE_GENERIC
                          ? window_of(program, operation->opcode == OP_CVTA ? operation->space : SPACE_SHARED)
                          : 0;
    if (operation->opcode == OP_ISSPACEP)
        return known_scalar(space_of_generic(program, address.number) == operation->space);
    if (operation->opcode == OP_GETCTARANK)
        return known_scalar((address.number - window) >> OFFSET_BITS);
    if (operation->opcode == OP_CVTA)
        return (Scalar){has_modifier(operation, MOD_TO) ? address.number - window : address.number + window,
                        address.unknown};
    Scalar rank = scalar_in(evaluation->sources[1], lane);
    uint64_t offset = (address.number - window) & low_bits(OFFSET_BITS);
    return (Scalar){window + offset + ((rank.number & UINT8_MAX) << OFFSET_BITS),
                    address.unknown + (rank.unknown << OFFSET_BITS)};
}

static void compute_address(Evaluation *evaluation)
{
    LaneMask lanes = start_lanes(evaluation, are_uniform(evaluation));
    uint64_t open =
        evaluation->sources[0]->open | (evaluation->sources[1]->open ? ~low_bits(OFFSET_BITS) : 0);
    EACH_LANE_OF (lane, lanes)
        set_lane(evaluation->result, lane, address_lane(evaluation, lane), open);
    gather_lanes(evaluation->result, lanes);
}

/* What an instruction with no meaning reads, in each lane. */
typedef struct {
    uint64_t names[WARP_SIZE];
    bool is_uniform, is_known;
    LaneMask tainted;
    uint32_t taint;
} InputNames;

static void add_input_name(Step *step, InputNames *inputs, const WarpValue *value, unsigned bits,
                           uint64_t salt)
{
    inputs->is_uniform &= is_uniform(value);
    inputs->is_known &= is_known_everywhere(value);
    inputs->taint = value->tainted & step->lanes ? value->taint : inputs->taint;
    inputs->tainted |= value->tainted & step->lanes;
    EACH_LANE_OF (lane, step->lanes) {
        Scalar scalar = scalar_in(value, lane);
        inputs->names[lane] += mix(scalar.unknown + salt, scalar.number & low_bits(bits));
    }
}

/* Each result of a matrix instruction depends on other lanes, and a taint on only some of them is lost. */
static void mix_lanes(Step *step, InputNames *inputs)
{
    uint64_t all = step->warp->index % WARPGROUP_WARPS * (step->operation->traits & TRAIT_WARPGROUP);
    EACH_LANE_OF (lane, step->lanes)
        all = mix(all, inputs->names[lane]);
    EACH_LANE_OF (lane, step->lanes)
        inputs->names[lane] = all + lane;
    inputs->is_uniform = inputs->is_known = false;
    if (inputs->tainted && inputs->tainted != step->lanes)
        inputs->taint = weaken_taint(step->machine, inputs->taint);
    inputs->tainted = inputs->tainted ? step->lanes : 0;
}

static const WarpValue *read_carry(const Step *step)
{
    const CallFrame *frame = step->path->frame;
    return &frame->storage->values[frame->routine->slots[step->instruction->first_input +
                                                         instruction_read_count(step->instruction) - 1]];
}

static void name_inputs(Step *step, bool commutes, InputNames *inputs)
{
    const CallFrame *frame = step->path->frame;
    const Function *function = frame->routine->function;
    const Instruction *instruction = step->instruction;
    *inputs = (InputNames){.is_uniform = true, .is_known = true};
    uint64_t place = 0;
    for (const Operand *operand = instruction->operands.begin; operand < instruction->operands.end;
         operand++) {
        if (operand->nested || operand->flags & OPERAND_WRITTEN)
            continue;
        bool is_register = operand->kind == OPERAND_REGISTER;
        unsigned bits =
            type_bits(is_register ? function->registers.items[operand->reg].type : step->operation->types[0]);
        for (uint32_t element = 0; element < (is_register ? operand->registers : 1); element++, place++)
            add_input_name(
                step, inputs,
                read_element(step, operand, element, step->operation->types[0], &step->machine->operands[0]),
                bits ? bits : 64, (commutes && place < 2 ? 0 : place) + (operand->selector << 16));
    }
    if (step->operation->traits & TRAIT_READS_CARRY)
        add_input_name(step, inputs, read_carry(step), 1, place);
    if (step->operation->variance == VARIES_BY_LANE)
        mix_lanes(step, inputs);
    step->machine->steps += place;
}

static void compute_opaque(Evaluation *evaluation, const InputNames *inputs)
{
    Step *step = evaluation->step;
    const Formula *formula = evaluation->formula;
    LaneMask lanes = start_lanes(evaluation, inputs->is_uniform);
    /* An integer function of other values is not free to take any value. */
    bool is_free =
        !inputs->is_known && (formula->is_floating || step->operation->variance != VARIES_WITH_INPUTS);
    EACH_LANE_OF (lane, lanes) {
        Unknown name = unknown_named(formula->key, inputs->names[lane]);
        set_lane(evaluation->result, lane, (Scalar){0, name}, low_bits(formula->bits));
        if (evaluation->tracking == TRACK_DEFINITION)
            define_root(&step->machine->unknowns, name, is_free ? DEFINED_AS_DATA : DEFINED_AS_OPAQUE,
                        formula->type, step->site);
    }
    gather_lanes(evaluation->result, lanes);
    evaluation->result->tainted = inputs->tainted;
    evaluation->result->taint = inputs->taint;
}

static uint32_t object_of_result(const Evaluation *evaluation)
{
    const WarpValue *const *sources = evaluation->sources;
    uint32_t a = sources[0]->object, b = sources[1]->object;
    PointerRule rule = pointer_rule(evaluation->step->operation->opcode);
    if ((a || b) && (rule == POINTER_MASKED || rule == POINTER_NEVER))
        evaluation->step->machine->program->objects.items[a ? a : b].is_realigned = true;
    switch (evaluation->formula->computation.result_count > 1 ? POINTER_NEVER : rule) {
    case POINTER_COPIED:
    case POINTER_CONVERTED:
        return a;
    case POINTER_ADDED:
    case POINTER_BITS_ADDED:
        return a && b ? NO_OBJECT : a | b;
    case POINTER_SUBTRACTED:
        return b ? NO_OBJECT : a;
    case POINTER_INDEXED:
        return sources[2]->object;
    case POINTER_MASKED:
        /* A mask that keeps the high bits aligns a pointer, and any other takes a part of it. */
        return (a && b) || (~sources[a != NO_OBJECT]->common.number & 0x3F000) ||
                       !is_uniform(sources[a != NO_OBJECT])
                   ? NO_OBJECT
                   : a | b;
    case POINTER_CHOSEN:
        return a == b ? a : NO_OBJECT;
    default:
        return NO_OBJECT;
    }
}

/* A wrapped index that is masked or divided was meant to wrap. A result that is known used no unwritten
   value. */
static void pass_taints(Evaluation *evaluation)
{
    WarpValue *result = evaluation->result;
    const Formula *formula = evaluation->formula;
    for (unsigned at = 0; at < formula->computation.source_count; at++) {
        const WarpValue *source = evaluation->sources[at];
        if (G_LIKELY(!source->tainted) || (formula->kind == FORMULA_SELECT && at < 2))
            continue;
        TaintKind kind = evaluation->step->machine->taints.items[source->taint].kind;
        LaneMask lanes = kind == TAINT_WRAPPED && formula->kind == FORMULA_EXACT
                             ? 0
                             : source->tainted & evaluation->step->lanes;
        EACH_LANE_OF (lane, kind <= TAINT_ABSENT_LANE ? lanes : 0)
            lanes &= scalar_in(result, lane).unknown ? ALL_LANES : ~lane_bit(lane);
        taint_lanes(result, lanes, source->taint);
    }
    if (result->tainted && formula->bits < 64 &&
        evaluation->step->machine->taints.items[result->taint].kind == TAINT_WRAPPED)
        result->tainted = 0;
}

static const WarpValue *read_source(Step *step, const Formula *formula, unsigned at)
{
    const Operand *operand = formula->computation.sources[at];
    return operand ? read_operand(step, operand, formula->source_types[at], &step->machine->operands[at])
                   : read_carry(step);
}

static void evaluate(Evaluation *evaluation)
{
    static const WarpValue zero = {.held = ALL_LANES, .wrap_site = NONE};
    Step *step = evaluation->step;
    const Formula *formula = evaluation->formula;
    evaluation->sources[MOST_SOURCES] = &zero;
    for (unsigned at = 0; at < MOST_SOURCES; at++)
        evaluation->sources[at] =
            at < formula->computation.source_count ? read_source(step, formula, at) : &zero;
    if (formula->kind == FORMULA_COPY) {
        evaluation->result = (WarpValue *)evaluation->sources[0];
        return;
    }
    if (formula->kind == FORMULA_LINEAR &&
        (!formula->linear.is_shift || is_known_everywhere(evaluation->sources[1])))
        compute_linear(evaluation);
    else if (formula->kind == FORMULA_RESIZE)
        compute_resized(evaluation);
    else if (formula->kind == FORMULA_SELECT)
        compute_selection(evaluation);
    else if (formula->kind == FORMULA_ADDRESS)
        compute_address(evaluation);
    else
        compute_exact(evaluation);
    if (formula->kind != FORMULA_SELECT)
        evaluation->result->object = object_of_result(evaluation);
    pass_taints(evaluation);
}

void run_computation(Step *step)
{
    Machine *machine = step->machine;
    const Instruction *instruction = step->instruction;
    InputNames inputs;
    bool has_names = false;
    for (ValueId value = instruction->first_value;
         value < instruction->first_value + instruction->value_count; value++) {
        Tracking tracking = tracking_of(step, value);
        if (!tracking)
            continue;
        Evaluation evaluation = {step, formula_of(machine->program, step->path->frame->routine, value),
                                 tracking, .result = &machine->result};
        bool is_coarse = machine->plan.counter && is_followed_coarsely(&evaluation);
        evaluation.tracking = is_coarse ? TRACK_NAME : tracking;
        if (tracking == TRACK_INTEGERS && !passes_integers(step->operation)) {
            set_fresh_lanes(step, &machine->result);
        } else if (evaluation.formula->kind == FORMULA_OPAQUE) {
            if (!has_names)
                name_inputs(step, evaluation.formula->commutes, &inputs);
            has_names = true;
            set_uniform(&machine->result, known_scalar(0), 0);
            compute_opaque(&evaluation, &inputs);
        } else {
            set_uniform(&machine->result, known_scalar(0), 0);
            evaluate(&evaluation);
        }
        if (is_coarse && evaluation.formula->only_steers)
            merge_lanes_of_test(&evaluation);
        write_value(step, value, evaluation.result);
    }
}
