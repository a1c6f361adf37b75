/* The phases of a block program, and the ways in which their threads hand data to each other. */
#include "model/block/generator.h"
#include "model/generate.h"

enum {
    MOST_PHASE_DEPTH = 2,
    /* Within SYMBOL_SIGNALS. */
    FULL_MBARRIER = 0,
    EMPTY_MBARRIER = 8,
    FLAG = 16,
    SIGNAL_BYTES = 32,
};

static void add_phases(Generator *generator, Together together);

static bool has_full_warps(const Generator *generator)
{
    return !generator->allows_exits && generator->threads % WARP_SIZE == 0;
}

static Plan pick_plan(Generator *generator, bool is_for_callee)
{
    Builder *builder = &generator->builder;
    Plan plan = {
        .ownership = ONE_OF(builder, OWNER_SAME, OWNER_SAME, OWNER_REVERSED, OWNER_ROTATED, OWNER_FLIPPED),
        .amount = !is_for_callee && chance(builder, generator->unknown_percent) ? pick_uniform(generator)
                                                                                : literal(below(builder, 8)),
        .suits_callee = is_for_callee};
    for (uint32_t array = 0; array < ARRAY_COUNT; array++)
        plan.uses[array] =
            ONE_OF(builder, USE_READ, USE_READ, USE_OWN, USE_OWN, USE_OWN, USE_SAME, USE_SINGLE, USE_EITHER,
                   generator->element_bytes < 4 ? USE_READ : USE_ATOMIC);
    if (is_for_callee || !builder->program.is_kernel)
        plan.uses[SYMBOL_OUTPUT] = USE_NONE;
    return plan;
}

static void add_barrier(Generator *generator)
{
    Builder *builder = &generator->builder;
    StepArgument number = literal(ONE_OF(builder, 0, 0, 0, 15));
    uint32_t way = below(builder, 10);
    if (slips(generator, 24)) {
        add_test(generator, below(builder, TOGETHER_BLOCK + 1));
        if (way < 3)
            guard(builder, EMIT(builder, DO_SYNC, number), PREDICATE);
        else if (way < 5)
            EMIT(builder, DO_SYNC_WARP, literal(UINT32_MAX));
    } else if (way == 0) {
        add_test(generator, TOGETHER_NONE);
        EMIT(builder, DO_SYNC_AND_COUNT, pick_uniform(generator), number, PREDICATE);
    } else if (way == 1 && !generator->allows_exits) {
        EMIT(builder, DO_SYNC_SOME, number,
             literal((generator->threads + WARP_SIZE - 1) / WARP_SIZE * WARP_SIZE));
    } else {
        EMIT(builder, way == 2 ? DO_SYNC_UNALIGNED : DO_SYNC, number);
    }
}

static Address add_element(Generator *generator, ModelSymbol array, StepArgument index)
{
    return add_address(generator, array, index, generator->element_bytes, false);
}

static void add_own_write(Generator *generator, ModelSymbol array)
{
    add_write(generator, add_element(generator, array, THREAD), true);
}

static void add_any_read(Generator *generator, ModelSymbol array)
{
    add_read(generator, add_element(generator, array, add_any_index(generator, generator->threads)), false);
}

static void add_partner_read(Generator *generator, ModelSymbol array, uint32_t flipped_bits)
{
    EMIT(&generator->builder, DO_XOR, INDEX, THREAD, literal(flipped_bits));
    add_read(generator, add_element(generator, array, INDEX), false);
}

/* The threads for which the comparison holds jump to the label that it returns. */
static uint32_t skip_if(Generator *generator, StepKind comparison, StepArgument subject, uint32_t bound)
{
    Builder *builder = &generator->builder;
    uint32_t label = new_label(builder);
    EMIT(builder, comparison, PREDICATE, subject, literal(bound));
    guard_by_predicate(emit_jump(builder, label), false);
    return label;
}

static void add_plain_phase(Generator *generator)
{
    bool may_call = generator->builder.program.is_kernel && generator->callee_plan.suits_callee;
    generator->plan =
        may_call && chance(&generator->builder, 60) ? generator->callee_plan : pick_plan(generator, false);
    add_statements(generator, TOGETHER_BLOCK);
    add_barrier(generator);
}

static void add_warp_round(Generator *generator, ModelSymbol array, uint32_t mask, uint32_t width)
{
    Builder *builder = &generator->builder;
    add_own_write(generator, array);
    if (!slips(generator, 30))
        EMIT(builder, DO_SYNC_WARP, literal(mask));
    add_partner_read(generator, array, slips(generator, 20) ? width : below(builder, width));
}

/* It makes its lanes fall behind the others, and orders nothing. */
static void add_lone_sync(Generator *generator, G_GNUC_UNUSED Together together)
{
    Builder *builder = &generator->builder;
    EMIT(builder, DO_READ_SPECIAL, SCRATCH, special(SREG_LANEMASK_LT));
    EMIT(builder, DO_ADD, SCRATCH, SCRATCH, literal(1));
    EMIT(builder, DO_SYNC_WARP, SCRATCH);
}

/* The second quarter of each warp meets its two neighbours in turn, under masks that overlap. */
static void add_overlapping_masks(Generator *generator)
{
    Builder *builder = &generator->builder;
    bool starts_low = chance(builder, 50);
    for (uint32_t round = 0; round < 2; round++) {
        uint32_t first = (round == starts_low) * WARP_SIZE / 4;
        EMIT(builder, DO_AND, SCRATCH, THREAD, literal(WARP_SIZE - 1));
        EMIT(builder, DO_SUB, SCRATCH, SCRATCH, literal(first));
        uint32_t others = skip_if(generator, DO_SETP_GE, SCRATCH, WARP_SIZE / 2);
        if (chance(builder, 50))
            add_branch(generator, TOGETHER_NONE, add_lone_sync);
        EMIT(builder, DO_SYNC_WARP, literal(0xFFFFU << first));
        place_label(builder, others);
    }
}

/* Whole warps exchange through shared memory, or each half does on its own side of a branch. */
static void add_warp_phase(Generator *generator)
{
    Builder *builder = &generator->builder;
    ModelSymbol array = below(builder, 2);
    if (chance(builder, 50)) {
        EMIT(builder, DO_AND, SCRATCH, THREAD, literal(WARP_SIZE / 2));
        uint32_t upper = skip_if(generator, DO_SETP_NE, SCRATCH, 0), end = new_label(builder);
        add_warp_round(generator, array, slips(generator, 20) ? UINT32_MAX : 0xFFFF, WARP_SIZE / 2);
        emit_jump(builder, end);
        place_label(builder, upper);
        if (chance(builder, 60))
            add_warp_round(generator, array, 0xFFFF0000, WARP_SIZE / 2);
        place_label(builder, end);
        if (!slips(generator, 20))
            EMIT(builder, DO_SYNC_WARP, literal(UINT32_MAX));
    }
    if (chance(builder, 30))
        add_overlapping_masks(generator);
    add_warp_round(generator, array, UINT32_MAX, WARP_SIZE);
    add_barrier(generator);
}

/* Each warp hands data to its neighbour at a barrier of their own. Only the reader need wait. */
static void add_pair_phase(Generator *generator)
{
    Builder *builder = &generator->builder;
    ModelSymbol array = below(builder, 2);
    StepArgument count = literal(slips(generator, 30) ? ONE_OF(builder, 32, 48, 96) : 64);
    uint32_t end =
        skip_if(generator, DO_SETP_GE, THREAD, generator->threads / 64 * 64 + 32 * slips(generator, 16));
    add_own_write(generator, array);
    if (generator->allows_exits) {
        EMIT(builder, DO_AND, SCRATCH, THREAD, literal(WARP_SIZE - 1));
        EMIT(builder, DO_SETP_EQ, PREDICATE, SCRATCH, literal(1 + below(builder, WARP_SIZE - 1)));
        guard_by_predicate(EMIT(builder, DO_EXIT, ANY), false);
    }
    EMIT(builder, DO_SHR, SPARE, THREAD, literal(slips(generator, 20) ? ONE_OF(builder, 5, 7) : 6));
    EMIT(builder, DO_ADD, SPARE, SPARE, literal(1));
    if (chance(builder, 60)) {
        EMIT(builder, DO_AND, SCRATCH, THREAD, literal(WARP_SIZE));
        uint32_t reader = skip_if(generator, ONE_OF(builder, DO_SETP_EQ, DO_SETP_NE), SCRATCH, 0);
        EMIT(builder, DO_ARRIVE, SPARE, slips(generator, 16) ? literal(96) : count);
        if (slips(generator, 20))
            add_own_write(generator, array);
        emit_jump(builder, end);
        place_label(builder, reader);
    }
    EMIT(builder, DO_SYNC_SOME, SPARE, count);
    add_partner_read(generator, array, WARP_SIZE + below(builder, 4));
    place_label(builder, end);
    add_barrier(generator);
}

static void add_copy(Generator *generator, ModelSymbol array)
{
    Builder *builder = &generator->builder;
    StepArgument source = register_in(BANK_64, 3), size = literal(generator->element_bytes);
    EMIT(builder, DO_TO_GLOBAL, source, INPUT);
    EMIT(builder, DO_POINT_ON, source, THREAD, size, source);
    StepArgument index = slips(generator, 8) ? add_any_index(generator, generator->threads) : THREAD;
    EMIT(builder, DO_COPY, add_address(generator, array, index, size.value, true).base, source, size);
}

static void add_copy_phase(Generator *generator)
{
    Builder *builder = &generator->builder;
    uint32_t groups = 1 + below(builder, 2);
    for (ModelSymbol array = 0; array < groups; array++) {
        add_copy(generator, array);
        if (!slips(generator, 20))
            EMIT(builder, DO_COMMIT_COPIES, ANY);
    }
    for (ModelSymbol array = 0; array < groups; array++) {
        if (chance(builder, 20))
            EMIT(builder, DO_WAIT_FOR_COPIES, ANY);
        else
            EMIT(builder, DO_WAIT_FOR_GROUPS, literal(groups - 1 - array + slips(generator, 30)));
        add_read(generator, add_element(generator, array, THREAD), false);
        add_barrier(generator);
        add_any_read(generator, array);
    }
    add_barrier(generator);
}

static void add_mbarrier_round(Generator *generator, uint32_t mbarrier, StepKind arrival)
{
    Builder *builder = &generator->builder;
    StepArgument signals = symbol(SYMBOL_SIGNALS);
    bool is_guarded = slips(generator, 10);
    add_test(generator, TOGETHER_NONE);
    Step *arrive = EMIT(builder, arrival, signals, literal(mbarrier));
    if (is_guarded)
        guard(builder, arrive, PREDICATE);
    if (slips(generator, 16))
        return;
    uint32_t top = new_label(builder);
    place_label(builder, top);
    EMIT(builder, DO_MBARRIER_TEST, PREDICATE, signals, literal(mbarrier),
         slips(generator, 16) ? literal(below(builder, 2)) : PARITY);
    if (!slips(generator, 8))
        guard_by_predicate(emit_jump(builder, top), true);
}

static void add_mbarrier_phase(Generator *generator)
{
    Builder *builder = &generator->builder;
    ModelSymbol array = below(builder, 2);
    bool copies = generator->element_bytes >= 4 && chance(builder, 40);
    (copies ? add_copy : add_own_write)(generator, array);
    add_mbarrier_round(generator, FULL_MBARRIER,
                       copies && !slips(generator, 30) ? DO_MBARRIER_AFTER_COPIES : DO_MBARRIER_ARRIVE);
    add_any_read(generator, array);
    add_mbarrier_round(generator, EMPTY_MBARRIER, DO_MBARRIER_ARRIVE);
    if (!slips(generator, 16))
        EMIT(builder, DO_XOR, PARITY, PARITY, literal(1));
}

/* One thread writes its element and raises a flag, for which the others spin. */
static void add_flag_phase(Generator *generator)
{
    Builder *builder = &generator->builder;
    Address flag = {SPACE_SHARED, symbol(SYMBOL_SIGNALS)};
    uint32_t writer = below(builder, generator->threads),
             others = skip_if(generator, DO_SETP_NE, THREAD, writer);
    ACCESS(generator, DO_STORE, flag, 4, flag.base, literal(FLAG), literal(0));
    place_label(builder, others);
    EMIT(builder, DO_SYNC, literal(0));
    others = skip_if(generator, DO_SETP_NE, THREAD, writer);
    add_own_write(generator, SYMBOL_TILE);
    ACCESS(generator, slips(generator, 40) ? ONE_OF(builder, DO_STORE, DO_STORE_RELAXED) : DO_STORE_RELEASE,
           flag, 4, flag.base, literal(FLAG), literal(1));
    place_label(builder, others);
    ACCESS(generator,
           slips(generator, 40) ? ONE_OF(builder, DO_LOAD_VOLATILE, DO_LOAD_RELAXED) : DO_LOAD_ACQUIRE, flag,
           4, SCRATCH, flag.base, literal(FLAG));
    EMIT(builder, DO_SETP_EQ, PREDICATE, SCRATCH, literal(0));
    if (!slips(generator, 30))
        guard_by_predicate(emit_jump(builder, others), false);
    add_read(generator, add_element(generator, SYMBOL_TILE, literal(writer)), false);
    add_barrier(generator);
}

static Address add_buffer_element(Generator *generator, StepArgument index)
{
    Builder *builder = &generator->builder;
    EMIT(builder, DO_AND, SCRATCH, WORD(FIRST_LOOP_COUNTER + generator->loop_depth - 1),
         literal(slips(generator, 30) ? 2 : 1));
    EMIT(builder, DO_SETP_EQ, PREDICATE, SCRATCH, literal(0));
    EMIT(builder, DO_MOV, SCRATCH, symbol(SYMBOL_TILE));
    EMIT(builder, DO_MOV, SPARE, symbol(SYMBOL_STAGE));
    EMIT(builder, DO_SELP, SCRATCH, SCRATCH, SPARE, PREDICATE);
    EMIT(builder, DO_MAD, SCRATCH, index, literal(generator->element_bytes), SCRATCH);
    return (Address){SPACE_SHARED, SCRATCH};
}

/* Two buffers that take turns need only one barrier in each iteration. */
static void add_buffered_iteration(Generator *generator, G_GNUC_UNUSED Together together)
{
    add_write(generator, add_buffer_element(generator, THREAD), false);
    add_barrier(generator);
    add_read(generator, add_buffer_element(generator, add_any_index(generator, generator->threads)), false);
}

static void add_uniform_value(Generator *generator, StepArgument target)
{
    Builder *builder = &generator->builder;
    uint32_t way = below(builder, 10);
    if (way < 2 && chance(builder, 2 * generator->unknown_percent))
        add_input_load(generator, target, true);
    else if (way < 8 && builder->program.is_kernel)
        EMIT(builder, DO_READ_PARAMETER, target, symbol(SYMBOL_FIRST + below(builder, 2)))->bytes = 4;
    else
        EMIT(builder, DO_MOV, target,
             chance(builder, 50) ? special(SREG_CTAID_X) : literal(below(builder, 40)));
}

/* False if this program cannot have the phase that it picked. */
static bool add_special_phase(Generator *generator)
{
    Builder *builder = &generator->builder;
    uint32_t way = below(builder, 10);
    if (way < 5 && generator->has_mbarriers && builder->program.is_kernel) {
        add_mbarrier_phase(generator);
    } else if (way < 2 && has_full_warps(generator)) {
        add_warp_phase(generator);
    } else if (way < 5 && generator->threads >= 64 && (!generator->allows_exits || slips(generator, 100))) {
        add_pair_phase(generator);
    } else if (way >= 5 && way < 8 && generator->element_bytes >= 4) {
        add_copy_phase(generator);
    } else if (way == 8 && !generator->allows_exits) {
        add_flag_phase(generator);
    } else if (way == 9) {
        add_loop(generator, TOGETHER_BLOCK, add_buffered_iteration);
        add_barrier(generator);
    } else {
        return false;
    }
    return true;
}

static void add_phase(Generator *generator)
{
    Builder *builder = &generator->builder;
    uint32_t way = below(builder, 100);
    if (chance(builder, 20))
        add_arithmetic(generator, pick_uniform(generator), true);
    if (way < 22 && generator->depth < MOST_PHASE_DEPTH)
        (way < 12 ? add_loop : add_branch)(
            generator, slips(generator, 16) ? below(builder, 2) : TOGETHER_BLOCK, add_phases);
    else if (way < 45 && builder->program.is_kernel && generator->callee_has_phases)
        add_call(generator, true);
    else if (way >= 60 || !add_special_phase(generator))
        add_plain_phase(generator);
}

static void add_phases(Generator *generator, G_GNUC_UNUSED Together together)
{
    for (uint32_t left = 1 + below(&generator->builder, generator->depth ? 2 : 4); left > 0; left--)
        add_phase(generator);
}

static void add_first_values(Generator *generator)
{
    Builder *builder = &generator->builder;
    EMIT(builder, DO_READ_SPECIAL, THREAD, special(SREG_TID_X));
    EMIT(builder, DO_READ_SPECIAL, SCRATCH, special(SREG_TID_Y));
    EMIT(builder, DO_MAD, THREAD, SCRATCH, literal(builder->program.block.x), THREAD);
    for (uint32_t word = FIRST_UNIFORM; word < FIRST_VARYING; word++)
        add_uniform_value(generator, WORD(word));
    for (uint32_t word = FIRST_VARYING; word < FIRST_VARYING + VARYING_COUNT; word++)
        EMIT(builder, DO_ADD, WORD(word), THREAD, literal(word - FIRST_VARYING));
    for (uint32_t left = below(builder, 3); left > 0; left--)
        add_input_load(generator, pick_varying(generator), false);
}

static void add_fill(Generator *generator, ModelSymbol array)
{
    uint32_t end = generator->threads;
    if (slips(generator, 8))
        end = ONE_OF(&generator->builder, 0, end / 2, end - 1);
    uint32_t label = skip_if(generator, DO_SETP_GE, THREAD, end);
    bool is_guarded = slips(generator, 6);
    if (is_guarded) {
        add_test(generator, TOGETHER_NONE);
        guard(&generator->builder, emit_jump(&generator->builder, label), PREDICATE);
    }
    add_own_write(generator, array);
    place_label(&generator->builder, label);
}

static void add_mbarrier_setup(Generator *generator)
{
    Builder *builder = &generator->builder;
    uint32_t threads = generator->threads,
             label = skip_if(generator, DO_SETP_NE, THREAD, below(builder, threads));
    for (uint32_t mbarrier = FULL_MBARRIER; mbarrier <= EMPTY_MBARRIER; mbarrier += EMPTY_MBARRIER)
        EMIT(
            builder, DO_MBARRIER_INIT, symbol(SYMBOL_SIGNALS), literal(mbarrier),
            literal(slips(generator, 12) ? ONE_OF(builder, threads - 1, threads + 1, threads / 2) : threads));
    place_label(builder, label);
    EMIT(builder, DO_MOV, PARITY, literal(0));
}

static void write_kernel(Generator *generator)
{
    Builder *builder = &generator->builder;
    EMIT(builder, DO_READ_PARAMETER, INPUT, symbol(SYMBOL_INPUT))->bytes = 8;
    add_first_values(generator);
    Address frame = {SPACE_LOCAL, symbol(SYMBOL_FRAME)};
    for (uint32_t word = 0; word < FRAME_WORDS; word++)
        ACCESS(generator, DO_STORE, frame, 4, frame.base, literal(4 * word), pick_varying(generator));
    add_fill(generator, SYMBOL_TILE);
    add_fill(generator, SYMBOL_STAGE);
    if (generator->has_mbarriers)
        add_mbarrier_setup(generator);
    add_barrier(generator);
    add_phases(generator, TOGETHER_BLOCK);
    EMIT(builder, DO_XOR, WORD(FIRST_VARYING), WORD(FIRST_VARYING), WORD(FIRST_VARYING + 1));
    add_result_store(generator);
    EMIT(builder, DO_RET, ANY);
}

static void write_callee(Generator *generator)
{
    Builder *builder = &generator->builder;
    bool has_registers = generator->program->passes_registers;
    if (has_registers) {
        EMIT(builder, DO_MOV_64, INPUT, register_in(BANK_64, 0));
    } else {
        EMIT(builder, DO_TAKE_WORD, WORD(0));
        EMIT(builder, DO_TAKE_POINTER, INPUT);
    }
    add_first_values(generator);
    generator->callee_has_phases = chance(builder, 40);
    EMIT(builder, DO_MOV, generator->callee_has_phases ? pick_uniform(generator) : pick_varying(generator),
         WORD(0));
    if (generator->callee_has_phases) {
        add_phase(generator);
    } else {
        generator->plan = generator->callee_plan = pick_plan(generator, true);
        add_statements(generator, TOGETHER_NONE);
    }
    EMIT(builder, has_registers ? DO_MOV : DO_PASS_RESULT, has_registers ? SPARE : pick_varying(generator),
         pick_varying(generator));
    EMIT(builder, DO_RET, ANY);
}

static void pick_launch(Generator *generator)
{
    static const BlockShape shapes[] = {{32, 1, 1}, {40, 1, 1}, {64, 1, 1}, {64, 1, 1},
                                        {16, 4, 1}, {8, 1, 1},  {96, 1, 1}, {32, 4, 1}};
    Builder *builder = &generator->builder;
    BlockProgram *program = generator->program;
    builder->program.block = shapes[below(builder, G_N_ELEMENTS(shapes))];
    generator->threads = block_threads(builder->program.block);
    program->blocks = ONE_OF(builder, 1, 1, 1, 1, 1, 2);
    for (uint32_t at = 0; at < NUMBER_COUNT; at++) {
        program->is_given[at] = !chance(builder, 2 * generator->unknown_percent);
        program->numbers[at] =
            below(builder, SYMBOL_FIRST + at == SYMBOL_TRIPS || chance(builder, 50) ? 5 : 70);
    }
}

BlockProgram generate_block(Arena *arena, GRand *random)
{
    BlockProgram program = {.is_correct = true};
    Generator generator = {{arena, random, .pool = 1}, .program = &program};
    Builder *builder = &generator.builder;
    generator.unknown_percent = ONE_OF(builder, 0, 20, 40, 50, 70);
    generator.element_bytes = ONE_OF(builder, 1, 2, 4, 4, 4, 4, 8, 16);
    generator.slips_left = ONE_OF(builder, 0, 0, 0, 0, 1, 1, 1, 2, 2, 4);
    generator.allows_exits = chance(builder, 25);
    generator.has_mbarriers = !generator.allows_exits && chance(builder, 25);
    program.passes_registers = chance(builder, 30);
    pick_launch(&generator);
    for (uint32_t array = 0; array < ARRAY_COUNT; array++)
        program.variable_bytes[array] = generator.threads * generator.element_bytes;
    program.variable_bytes[SYMBOL_INPUT] = INPUT_WORDS * 4;
    program.variable_bytes[SYMBOL_RESULTS] = generator.threads * 4;
    program.variable_bytes[SYMBOL_SIGNALS] = SIGNAL_BYTES;
    program.variable_bytes[SYMBOL_FRAME] = FRAME_WORDS * 4;
    if (chance(builder, 30))
        write_callee(&generator);
    program.callee = builder->program;
    builder->program = (ModelProgram){.is_kernel = true, .block = program.callee.block};
    write_kernel(&generator);
    program.kernel = builder->program;
    return program;
}
