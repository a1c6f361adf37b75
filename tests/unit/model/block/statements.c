/* What threads do within one phase. */
#include "model/block/generator.h"

enum {
    MOST_DEPTH = 4
};

#define ADDRESS_64 register_in(BANK_64, 1)
#define OTHER_ADDRESS_64 register_in(BANK_64, 2)

bool slips(Generator *generator, uint32_t percent)
{
    if (!generator->slips_left || !chance(&generator->builder, percent))
        return false;
    generator->slips_left--;
    generator->program->is_correct = false;
    return true;
}

static bool turns_to_data(Generator *generator)
{
    return chance(&generator->builder, generator->unknown_percent);
}

StepArgument pick_uniform(Generator *generator)
{
    return WORD(FIRST_UNIFORM + below(&generator->builder, FIRST_VARYING - FIRST_UNIFORM));
}

StepArgument pick_varying(Generator *generator)
{
    return WORD(FIRST_VARYING + below(&generator->builder, VARYING_COUNT));
}

static StepArgument pick_counter(Generator *generator)
{
    return WORD(FIRST_LOOP_COUNTER + below(&generator->builder, generator->loop_depth));
}

/* A register on which an index or a branch may rest. */
static StepArgument pick_basis(Generator *generator)
{
    Builder *builder = &generator->builder;
    if (turns_to_data(generator))
        return chance(builder, 60) ? pick_varying(generator) : pick_uniform(generator);
    return generator->loop_depth && chance(builder, 40) ? pick_counter(generator) : THREAD;
}

static StepArgument pick_literal(Generator *generator)
{
    Builder *builder = &generator->builder;
    return literal(chance(builder, 60) ? below(builder, 5)
                                       : ONE_OF(builder, 7, 8, 15, 16, 31, 32, 33, 40, 63, -1));
}

static StepArgument pick_value(Generator *generator)
{
    Builder *builder = &generator->builder;
    return chance(builder, 60)   ? pick_varying(generator)
           : chance(builder, 50) ? pick_basis(generator)
                                 : pick_literal(generator);
}

void guard_by_predicate(Step *step, bool is_negated)
{
    step->guard = PREDICATE;
    step->guard_negated = is_negated;
}

void add_test(Generator *generator, Together together)
{
    Builder *builder = &generator->builder;
    StepArgument subject = together ? pick_uniform(generator) : pick_basis(generator);
    StepArgument bound = pick_literal(generator);
    if (together && generator->uniform_loops && chance(builder, 40))
        subject = WORD(FIRST_LOOP_COUNTER + below(builder, generator->uniform_loops));
    if (together == TOGETHER_WARP && chance(builder, 60)) {
        EMIT(builder, DO_SHR, subject = SCRATCH, THREAD, literal(5));
        bound = literal(below(builder, 2));
    } else if (chance(builder, 30)) {
        EMIT(builder, DO_AND, SCRATCH, subject, literal(ONE_OF(builder, 1, 3, 6)));
        subject = SCRATCH;
        bound = literal(below(builder, 3));
    } else if (chance(builder, 20)) {
        EMIT(builder, ONE_OF(builder, DO_ADD, DO_ADD, DO_SUB, DO_MUL, DO_SHL), SCRATCH, subject,
             literal(1 + below(builder, 5)));
        bound = chance(builder, 30) ? subject : bound;
        subject = SCRATCH;
    } else if (turns_to_data(generator)) {
        bound = pick_uniform(generator);
    }
    EMIT(builder, DO_SETP_LT + below(builder, DO_SETP_OR - DO_SETP_LT), PREDICATE, subject, bound);
}

void add_arithmetic(Generator *generator, StepArgument target, bool is_uniform)
{
    Builder *builder = &generator->builder;
    StepArgument a = is_uniform            ? pick_uniform(generator)
                     : chance(builder, 50) ? pick_varying(generator)
                                           : pick_basis(generator);
    StepArgument b = chance(builder, 50) ? pick_literal(generator)
                     : is_uniform        ? pick_uniform(generator)
                                         : pick_value(generator);
    StepKind operation =
        ONE_OF(builder, DO_ADD, DO_ADD, DO_SUB, DO_MUL, DO_MAD, DO_AND, DO_OR, DO_XOR, DO_SHL, DO_SHR,
               DO_SHR_SIGNED, DO_MIN, DO_MAX_SIGNED, DO_REM, DO_DIV, DO_SELP, DO_SELP);
    if (operation == DO_SELP)
        add_test(generator, is_uniform ? TOGETHER_BLOCK : TOGETHER_NONE);
    if (operation == DO_REM || operation == DO_DIV || (operation >= DO_SHL && operation <= DO_SHR_SIGNED))
        b = literal(1 + below(builder, 6));
    EMIT(builder, operation, target, a, b, operation == DO_SELP ? PREDICATE : pick_literal(generator));
}

StepArgument add_own_index(Generator *generator)
{
    Builder *builder = &generator->builder;
    const Plan *plan = &generator->plan;
    if (plan->ownership == OWNER_SAME)
        return THREAD;
    if (plan->ownership == OWNER_REVERSED) {
        EMIT(builder, DO_SUB, INDEX, literal(generator->threads - !slips(generator, 6)), THREAD);
        return INDEX;
    }
    EMIT(builder, DO_AND, INDEX, plan->amount, literal(7));
    EMIT(builder, plan->ownership == OWNER_ROTATED ? DO_ADD : DO_XOR, INDEX, INDEX, THREAD);
    if (plan->ownership == OWNER_ROTATED && !slips(generator, 6))
        EMIT(builder, DO_REM, INDEX, INDEX, literal(generator->threads));
    return INDEX;
}

StepArgument add_any_index(Generator *generator, uint32_t limit)
{
    Builder *builder = &generator->builder;
    if (chance(builder, 15))
        return literal(below(builder, limit));
    StepArgument basis = pick_basis(generator);
    if (chance(builder, 50)) {
        EMIT(builder, ONE_OF(builder, DO_ADD, DO_ADD, DO_MUL, DO_XOR), INDEX, basis,
             chance(builder, 70) ? pick_literal(generator) : pick_basis(generator));
        basis = INDEX;
    }
    limit += limit < INPUT_WORDS && slips(generator, 8) ? ONE_OF(builder, 1, limit) : 0;
    uint32_t way = below(builder, 4);
    if (way == 0)
        EMIT(builder, DO_REM, INDEX, basis, literal(limit));
    else if (way == 1)
        EMIT(builder, DO_MIN, INDEX, basis, literal(limit - 1));
    else
        EMIT(builder, DO_AND, INDEX, basis,
             literal((uint32_t)(UINT64_C(1) << g_bit_storage(limit) >> (1 + below(builder, 3))) - 1));
    return INDEX;
}

static Address add_wide_address(Generator *generator, ModelSymbol array, StepArgument index, uint32_t scale,
                                StepArgument target, bool is_generic)
{
    Builder *builder = &generator->builder;
    Space space = array == SYMBOL_FRAME ? SPACE_LOCAL : array >= SYMBOL_OUTPUT ? SPACE_GLOBAL : SPACE_SHARED;
    if (array == SYMBOL_INPUT)
        EMIT(builder, DO_MOV_64, target, INPUT);
    else if (space == SPACE_GLOBAL)
        EMIT(builder, DO_READ_PARAMETER, target, symbol(array))->bytes = 8;
    else
        EMIT(builder, DO_MOV_64, target, symbol(array));
    if (is_generic != (space == SPACE_GLOBAL))
        EMIT(builder,
             space == SPACE_GLOBAL   ? DO_TO_GLOBAL
             : space == SPACE_SHARED ? DO_FROM_SHARED
                                     : DO_FROM_LOCAL,
             target, target);
    EMIT(builder, ONE_OF(builder, DO_POINT_ON, DO_POINT_ON_SIGNED), target, index, literal(scale), target);
    return (Address){is_generic ? SPACE_GENERIC : space, target};
}

Address add_address(Generator *generator, ModelSymbol array, StepArgument index, uint32_t scale,
                    bool needs_word)
{
    Builder *builder = &generator->builder;
    if (array >= SYMBOL_OUTPUT || (!needs_word && chance(builder, 40)))
        return add_wide_address(generator, array, index, scale, ADDRESS_64, chance(builder, 50));
    EMIT(builder, DO_MOV, SCRATCH, symbol(array));
    if (chance(builder, 50)) {
        EMIT(builder, DO_MAD, SCRATCH, index, literal(scale), SCRATCH);
    } else {
        EMIT(builder, DO_SHL, INDEX, index, literal(g_bit_nth_msf(scale, -1)));
        EMIT(builder, DO_ADD, SCRATCH, SCRATCH, INDEX);
    }
    return (Address){SPACE_SHARED, SCRATCH};
}

/* Where two arrays have one use, a pointer may be to either. */
static Address add_element_address(Generator *generator, ModelSymbol array, StepArgument index)
{
    Builder *builder = &generator->builder;
    ModelSymbol other = below(builder, ARRAY_COUNT);
    if (other == array || generator->plan.uses[other] != generator->plan.uses[array] || chance(builder, 50))
        return add_address(generator, array, index, generator->element_bytes, false);
    add_wide_address(generator, array, index, generator->element_bytes, ADDRESS_64, true);
    add_wide_address(generator, other, index, generator->element_bytes, OTHER_ADDRESS_64, true);
    add_test(generator, TOGETHER_NONE);
    EMIT(builder, DO_POINT_EITHER, ADDRESS_64, ADDRESS_64, OTHER_ADDRESS_64, PREDICATE);
    return (Address){SPACE_GENERIC, ADDRESS_64};
}

Step *add_access(Generator *generator, StepKind operation, Address address, uint32_t bytes,
                 const StepArgument arguments[MOST_ARGUMENTS])
{
    Step *step = emit(&generator->builder, operation, arguments);
    step->space = address.space;
    step->bytes = bytes;
    return step;
}

static uint32_t pick_size(Generator *generator, bool is_whole)
{
    uint32_t size = generator->element_bytes >> (is_whole ? 0 : ONE_OF(&generator->builder, 0, 0, 0, 1, 2));
    return MAX(size, 1);
}

static StepArgument pick_offset(Generator *generator, uint32_t size)
{
    Builder *builder = &generator->builder;
    uint32_t offset = below(builder, generator->element_bytes / size) * size;
    return literal(slips(generator, 4) ? ONE_OF(builder, size / 2, generator->element_bytes, -size) : offset);
}

void add_read(Generator *generator, Address address, bool is_whole)
{
    Builder *builder = &generator->builder;
    uint32_t size = pick_size(generator, is_whole);
    StepArgument offset = pick_offset(generator, size), target = pick_varying(generator);
    if (size == 16)
        ACCESS(generator, DO_LOAD_4, address, 4, target, INDEX, SPARE, SCRATCH, address.base, offset);
    else if (size == 8)
        ACCESS(generator, DO_LOAD_2, address, 4, INDEX, target, address.base, offset);
    else
        ACCESS(generator, ONE_OF(builder, DO_LOAD, DO_LOAD, DO_LOAD, DO_LOAD_SIGNED, DO_LOAD_VOLATILE),
               address, size, target, address.base, offset);
}

void add_write(Generator *generator, Address address, bool is_whole)
{
    uint32_t size = pick_size(generator, is_whole);
    ACCESS(generator,
           size == 16  ? DO_STORE_4
           : size == 8 ? DO_STORE_2
                       : DO_STORE,
           address, MIN(size, 4), address.base, pick_offset(generator, size), pick_value(generator),
           pick_value(generator), pick_value(generator), pick_value(generator));
}

static void add_atomic(Generator *generator, Address address)
{
    Builder *builder = &generator->builder;
    StepArgument offset = pick_offset(generator, 4), value = pick_value(generator);
    if (chance(builder, 50))
        ACCESS(generator, DO_REDUCE_ADD, address, 4, address.base, offset, value);
    else
        ACCESS(generator, ONE_OF(builder, DO_ATOMIC_ADD, DO_ATOMIC_ADD, DO_ATOMIC_MAX, DO_ATOMIC_EXCHANGE),
               address, 4, pick_varying(generator), address.base, offset, value);
}

/* Jumps to `end` unless it is the thread's turn, and returns the use that the thread may then make. */
static ArrayUse add_turn_test(Generator *generator, ArrayUse use, uint32_t end)
{
    Builder *builder = &generator->builder;
    StepArgument amount = generator->plan.amount;
    bool writes = chance(builder, 50);
    if (use == USE_SINGLE) {
        EMIT(builder, slips(generator, 20) ? DO_SETP_GT_SIGNED : DO_SETP_NE, PREDICATE, THREAD, amount);
    } else {
        EMIT(builder, DO_MOV, SCRATCH, amount);
        EMIT(builder, writes ? DO_SETP_LT : DO_SETP_GE, PREDICATE, SCRATCH,
             literal(3 + (!writes && slips(generator, 60))));
    }
    guard_by_predicate(emit_jump(builder, end), false);
    return use == USE_SINGLE ? use : writes ? USE_OWN : USE_READ;
}

/* An index that only a test keeps within the array. */
static StepArgument add_tested_index(Generator *generator, ModelSymbol array, uint32_t end)
{
    Builder *builder = &generator->builder;
    StepArgument last = literal(generator->threads - 1), limit = literal(generator->threads);
    EMIT(builder, ONE_OF(builder, DO_ADD, DO_ADD, DO_SUB, DO_MUL), INDEX, pick_basis(generator),
         pick_literal(generator));
    bool is_signed = array != SYMBOL_OUTPUT && slips(generator, 16);
    EMIT(builder, is_signed ? DO_SETP_GT_SIGNED : DO_SETP_GE, PREDICATE, INDEX, is_signed ? last : limit);
    guard_by_predicate(emit_jump(builder, end), false);
    return INDEX;
}

static void add_access_for(Generator *generator, ModelSymbol array, ArrayUse use, StepArgument index)
{
    Builder *builder = &generator->builder;
    Address address = add_element_address(generator, array, index);
    if (use == USE_ATOMIC)
        add_atomic(generator, address);
    else if (use == USE_SAME)
        ACCESS(generator, DO_STORE, address, MIN(generator->element_bytes, 4), address.base, literal(0),
               slips(generator, 20) ? pick_value(generator) : generator->plan.amount);
    else
        (use != USE_READ && chance(builder, 60) ? add_write : add_read)(generator, address, false);
    if (address.base.value != SCRATCH.value && chance(builder, 30)) {
        Step access = VECTOR_POP(builder->program.steps);
        add_test(generator, TOGETHER_NONE);
        guard(builder, &access, PREDICATE);
        VECTOR_PUSH(builder->arena, builder->program.steps, access);
    }
}

static void add_array_access(Generator *generator)
{
    Builder *builder = &generator->builder;
    ModelSymbol array = ONE_OF(builder, SYMBOL_TILE, SYMBOL_TILE, SYMBOL_STAGE, SYMBOL_OUTPUT);
    ArrayUse use = generator->plan.uses[array];
    uint32_t end = new_label(builder);
    if (use != USE_NONE && slips(generator, 16))
        use = ONE_OF(builder, USE_READ, USE_OWN, USE_SAME);
    if (use >= USE_SINGLE)
        use = add_turn_test(generator, use, end);
    if (use != USE_NONE)
        add_access_for(generator, array, use,
                       use == USE_OWN && !slips(generator, 12) ? add_own_index(generator)
                       : chance(builder, 20)                   ? add_tested_index(generator, array, end)
                                             : add_any_index(generator, generator->threads));
    place_label(builder, end);
}

void add_input_load(Generator *generator, StepArgument target, bool is_uniform)
{
    StepArgument index =
        is_uniform ? literal(below(&generator->builder, 4)) : add_any_index(generator, INPUT_WORDS);
    Address address = add_address(generator, SYMBOL_INPUT, index, 4, false);
    ACCESS(generator, DO_LOAD, address, ONE_OF(&generator->builder, 4, 4, 4, 1), target, address.base,
           literal(0));
}

static void add_frame_access(Generator *generator)
{
    Address address = add_address(generator, SYMBOL_FRAME, add_any_index(generator, FRAME_WORDS), 4, false);
    if (chance(&generator->builder, 50))
        ACCESS(generator, DO_LOAD, address, 4, pick_varying(generator), address.base, literal(0));
    else
        ACCESS(generator, DO_STORE, address, 4, address.base, literal(0), pick_value(generator));
}

void add_result_store(Generator *generator)
{
    Address address = add_address(generator, SYMBOL_RESULTS, THREAD, 4, false);
    ACCESS(generator, DO_STORE, address, 4, address.base, literal(0), pick_varying(generator));
}

/* A shuffle needs its source lane, but a vote only the lanes that are left. */
static void add_collective(Generator *generator)
{
    Builder *builder = &generator->builder;
    StepArgument mask = literal(slips(generator, 16) ? ONE_OF(builder, 0xFFFF, 0x7FFFFFFF) : UINT32_MAX);
    StepArgument target = pick_varying(generator),
                 source = chance(builder, 70) ? pick_varying(generator) : THREAD;
    bool is_full = !generator->allows_exits && generator->threads % WARP_SIZE == 0;
    uint32_t way = below(builder, 8);
    if (way < 4 && (is_full || slips(generator, 60))) {
        StepArgument lane =
            turns_to_data(generator) ? pick_basis(generator) : literal(below(builder, WARP_SIZE));
        if (way == 0)
            EMIT(builder, DO_SHFL_DOWN, target, PREDICATE, source, lane, literal(31), mask);
        else
            EMIT(builder, ONE_OF(builder, DO_SHFL_IDX, DO_SHFL_XOR), target, source, lane, literal(31), mask);
    } else if (way < 6) {
        add_test(generator, TOGETHER_NONE);
        StepKind vote = ONE_OF(builder, DO_BALLOT, DO_VOTE_ANY, DO_VOTE_ALL);
        EMIT(builder, vote, vote == DO_BALLOT ? target : PREDICATE, PREDICATE, mask);
        if (vote != DO_BALLOT)
            EMIT(builder, DO_SELP, target, pick_value(generator), pick_literal(generator), PREDICATE);
    } else if (way == 6) {
        EMIT(builder, ONE_OF(builder, DO_REDUX, DO_MATCH_ANY), target, source, mask);
    } else {
        EMIT(builder, DO_SYNC_WARP, mask);
    }
}

void add_call(Generator *generator, bool is_uniform)
{
    Builder *builder = &generator->builder;
    StepArgument word = is_uniform ? pick_uniform(generator) : pick_basis(generator);
    if (generator->program->passes_registers) {
        EMIT(builder, DO_CALL_WITH_REGISTERS, pick_varying(generator), word, INPUT);
        return;
    }
    EMIT(builder, DO_PASS_WORD, word);
    EMIT(builder, DO_PASS_POINTER, INPUT);
    EMIT(builder, DO_CALL, ANY);
    EMIT(builder, DO_TAKE_RESULT, pick_varying(generator));
}

static void add_nested(Generator *generator, Together together, Body *body)
{
    generator->depth++;
    body(generator, together);
    generator->depth--;
}

static void add_switch(Generator *generator, Together together, Body *body)
{
    Builder *builder = &generator->builder;
    uint32_t labels[] = {new_label(builder), new_label(builder), new_label(builder)};
    EMIT(builder, DO_REM, SCRATCH, together ? pick_uniform(generator) : pick_basis(generator), literal(3));
    Step *jump = EMIT(builder, DO_BRX, SCRATCH);
    memcpy(jump->targets, labels, sizeof labels);
    jump->target_count = G_N_ELEMENTS(labels);
    for (uint32_t at = 0; at < 2; at++) {
        place_label(builder, labels[at]);
        add_nested(generator, together, body);
        if (chance(builder, 50))
            emit_jump(builder, labels[2]);
    }
    place_label(builder, labels[2]);
}

void add_branch(Generator *generator, Together together, Body *body)
{
    Builder *builder = &generator->builder;
    if (chance(builder, 8)) {
        add_switch(generator, together, body);
        return;
    }
    uint32_t end = new_label(builder);
    for (uint32_t tests = ONE_OF(builder, 1, 1, 1, 2); tests > 0; tests--) {
        add_test(generator, together);
        guard(builder, emit_jump(builder, end), PREDICATE);
    }
    add_nested(generator, together, body);
    if (chance(builder, 30)) {
        uint32_t otherwise = end;
        emit_jump(builder, end = new_label(builder));
        place_label(builder, otherwise);
        add_nested(generator, together, body);
    }
    place_label(builder, end);
}

static void add_loop_bound(Generator *generator, Together together, StepArgument bound)
{
    Builder *builder = &generator->builder;
    if (!turns_to_data(generator) && (together || chance(builder, 50)))
        EMIT(builder, DO_MOV, bound, literal(1 + below(builder, 3)));
    else if (builder->program.is_kernel && !generator->loop_depth && turns_to_data(generator))
        EMIT(builder, DO_READ_PARAMETER, bound, symbol(SYMBOL_TRIPS))->bytes = 4;
    else
        EMIT(builder, DO_AND, bound, together ? pick_uniform(generator) : pick_basis(generator),
             literal(generator->loop_depth ? 1 : ONE_OF(builder, 1, 3, 3, 7, 15)));
}

/* It tests at its top or at its bottom, and may have a second exit. */
void add_loop(Generator *generator, Together together, Body *body)
{
    Builder *builder = &generator->builder;
    StepArgument counter = WORD(FIRST_LOOP_COUNTER + generator->loop_depth);
    StepArgument bound = WORD(FIRST_LOOP_BOUND + generator->loop_depth);
    uint32_t top = new_label(builder), end = new_label(builder);
    bool tests_first = chance(builder, 50);
    add_loop_bound(generator, together, bound);
    EMIT(builder, DO_MOV, counter, literal(0));
    place_label(builder, top);
    if (tests_first) {
        EMIT(builder, DO_SETP_GE, PREDICATE, counter, bound);
        guard_by_predicate(emit_jump(builder, end), false);
    }
    generator->loop_depth++;
    generator->uniform_loops += together == TOGETHER_BLOCK;
    add_nested(generator, together, body);
    if (chance(builder, 20)) {
        add_test(generator, together);
        guard(builder, emit_jump(builder, end), PREDICATE);
    }
    generator->uniform_loops -= together == TOGETHER_BLOCK;
    generator->loop_depth--;
    EMIT(builder, DO_ADD, counter, counter, literal(1));
    if (tests_first) {
        emit_jump(builder, top);
    } else {
        EMIT(builder, DO_SETP_LT, PREDICATE, counter, bound);
        guard_by_predicate(emit_jump(builder, top), false);
    }
    place_label(builder, end);
}

static void add_control(Generator *generator, Together together)
{
    Builder *builder = &generator->builder;
    Together within = chance(builder, 60)   ? TOGETHER_NONE
                      : chance(builder, 50) ? TOGETHER_WARP
                                            : TOGETHER_BLOCK;
    if (generator->depth >= MOST_DEPTH)
        return;
    bool loops = generator->loop_depth < MOST_NESTED_LOOPS && chance(builder, 35);
    (loops ? add_loop : add_branch)(generator, MIN(within, together), add_statements);
}

/* A callee that has no phases may also return early. */
static void add_early_exit(Generator *generator)
{
    Builder *builder = &generator->builder;
    bool returns = !builder->program.is_kernel && !generator->callee_has_phases && chance(builder, 70);
    if (!returns && !generator->allows_exits && !slips(generator, 20))
        return;
    add_test(generator, TOGETHER_NONE);
    if (returns)
        EMIT(builder, generator->program->passes_registers ? DO_MOV : DO_PASS_RESULT,
             generator->program->passes_registers ? SPARE : pick_varying(generator), pick_value(generator));
    guard(
        builder,
        EMIT(builder, returns || (builder->program.is_kernel && chance(builder, 50)) ? DO_RET : DO_EXIT, ANY),
        PREDICATE);
}

static void add_statement(Generator *generator, Together together)
{
    Builder *builder = &generator->builder;
    bool is_kernel = builder->program.is_kernel;
    uint32_t way = below(builder, 100);
    if (way < 38)
        add_array_access(generator);
    else if (way < 58)
        add_control(generator, together);
    else if (way < 68)
        add_arithmetic(generator, pick_varying(generator), false);
    else if (way < 76 && (together || slips(generator, 50)))
        add_collective(generator);
    else if (way < 79 && !together && slips(generator, 30))
        EMIT(builder, ONE_OF(builder, DO_SYNC, DO_SYNC_UNALIGNED), literal(below(builder, 2)));
    else if (way < 82)
        add_input_load(generator, pick_varying(generator), false);
    else if (way < 86)
        add_early_exit(generator);
    else if (is_kernel && generator->plan.suits_callee)
        add_call(generator, false);
    else if (is_kernel)
        (way < 93 ? add_frame_access : add_result_store)(generator);
}

void add_statements(Generator *generator, Together together)
{
    for (uint32_t left = 1 + below(&generator->builder, generator->depth > 1 ? 2 : 4); left > 0; left--)
        add_statement(generator, together);
}
