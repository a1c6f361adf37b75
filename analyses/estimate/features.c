/* Sums up the curves and the instructions, block by block, into a function's features. */
#include "analyses/estimate/features.h"

#include "analyses/divergence/divergence.h"
#include "analyses/estimate/curves.h"
#include "analyses/reports.h"

enum {
    USUAL_UNROLLING = 4,
    LONGEST_UNROLLED = 48,
};

typedef struct {
    uint32_t operations, blocks, loaded_words, peak;
    bool is_fixed; /* it holds something that keeps ptxas from unrolling it */
} LoopSummary;

typedef struct {
    const Function *function;
    Placements placed;
    const Levels *changes;
    ConstantUse constants;
    Bitset divergent_blocks;
    uint64_t level_sum;
    Levels live;
    LoopSummary *loops;
    RegisterFeatures *features; /* its registers are in halves until the end */
    uint32_t best_claims[CONTENDER_COUNT];
    LoopId contenders_loops[CONTENDER_COUNT];
} Summer;

/* The sequence or subroutine that ptxas puts in an instruction's place. */
typedef struct {
    Feature feature;
    uint32_t temporaries; /* 0 if there is none */
} Expansion;

static Expansion expansion_of(const Operation *operation)
{
    Type type = operation->types[0];
    if (type_is_integer(type))
        return type_bits(type) == 64 ? (Expansion){FEATURE_LONG_DIVISION_PEAK, 12}
                                     : (Expansion){FEATURE_DIVISION_PEAK, 3};
    if (type == TYPE_F64)
        return (Expansion){FEATURE_SLOW_DOUBLE_PEAK, operation->opcode == OP_DIV ? 14 : 8};
    bool is_quick = has_modifier(operation, MOD_APPROX) || has_modifier(operation, MOD_FULL);
    return (Expansion){FEATURE_SLOW_FLOAT_PEAK, is_quick ? 0 : operation->opcode == OP_DIV ? 7 : 4};
}

static void count_expansion(uint32_t *features, uint32_t *block, const Operation *operation, uint32_t level)
{
    Expansion expansion = expansion_of(operation);
    if (!expansion.temporaries)
        return;
    features[FEATURE_EXPANSIONS]++;
    raise_to(&features[expansion.feature], level + 2);
    raise_to(&block[MEASURE_EXPANDED], level + 2 * expansion.temporaries);
}

static void count_access(uint32_t *features, uint32_t *block, const Instruction *access)
{
    const Operation *operation = access->operation;
    bool is_store = !access->value_count;
    uint32_t words =
        (is_store ? operation->vector : access->value_count) * (type_bits(operation->types[0]) > 32 ? 2 : 1);
    if (operation->space == SPACE_PARAM || operation->space == SPACE_CONST) {
        features[FEATURE_CONSTANT_WORDS] += words;
        return;
    }
    Measure loaded = operation->space == SPACE_SHARED ? MEASURE_SHARED_WORDS : MEASURE_GLOBAL_WORDS;
    block[is_store ? MEASURE_STORED_WORDS : loaded] += words;
    raise_to(&features[is_store ? FEATURE_WIDEST_STORE : FEATURE_WIDEST_LOAD], words);
    features[FEATURE_GENERIC_ACCESSES] += operation->space == SPACE_GENERIC;
}

static inline void count_arithmetic(uint32_t *features, uint32_t *block, const Operation *operation)
{
    Type type = operation->types[0];
    if (type_table[type].class == CLASS_FLOAT) {
        features[FEATURE_FLOAT_OPERATIONS]++;
        block[MEASURE_DOUBLE_OPERATIONS] += type == TYPE_F64;
    } else if (type_bits(type) == 64) {
        block[MEASURE_LONG_OPERATIONS]++;
        features[FEATURE_LONG_PRODUCTS] += operation->opcode == OP_MUL || operation->opcode == OP_MAD;
    }
}

static inline void count_operation(uint32_t *features, uint32_t *block, const Instruction *instruction,
                                   uint32_t level)
{
    const Operation *operation = instruction->operation;
    block[MEASURE_OPERATIONS]++;
    switch (operation->opcode) {
    case OP_DIV:
    case OP_REM:
    case OP_RCP:
    case OP_SQRT:
    case OP_RSQRT:
        count_expansion(features, block, operation, level);
        break;
    case OP_LD:
    case OP_LDU:
    case OP_LDMATRIX:
    case OP_WMMA_LOAD:
    case OP_TEX:
    case OP_ST:
        count_access(features, block, instruction);
        break;
    case OP_CALL:
        raise_to(&features[FEATURE_CALL_PEAK], level + 2);
        features[FEATURE_CALLS]++;
        break;
    case OP_SHFL:
        features[FEATURE_SHUFFLES]++;
        break;
    default:
        if (!moves_data_or_control(operation))
            count_arithmetic(features, block, operation);
    }
}

static inline uint32_t kept(const Levels *live)
{
    return live->of[CURVE_DATA] + live->of[CURVE_CHEAP] + live->of[CURVE_KEPT_CHEAP];
}

static inline void advance(Levels *live, const Levels *change)
{
    for (int curve = 0; curve < CURVE_COUNT; curve++)
        live->of[curve] += change->of[curve];
}

static inline void raise_peaks(uint32_t *block, const Levels *live, uint32_t level)
{
    if (level >= block[MEASURE_PEAK]) {
        block[MEASURE_PEAK] = level;
        block[MEASURE_KEPT_CHEAP] = live->of[CURVE_KEPT_CHEAP];
    }
    raise_to(&block[MEASURE_DATA], live->of[CURVE_DATA]);
    raise_to(&block[MEASURE_LAZY], level - live->of[CURVE_WAITING]);
    raise_to(&block[MEASURE_WITH_SPLIT], level + live->of[CURVE_SPLIT]);
    raise_to(&block[MEASURE_WITH_UNIFORM], level + live->of[CURVE_SPLIT] + live->of[CURVE_UNIFORM]);
    raise_to(&block[MEASURE_NEAR], level + live->of[CURVE_NEAR]);
    raise_to(&block[MEASURE_GLOBAL], level + live->of[CURVE_GLOBAL]);
    raise_to(&block[MEASURE_SHARED], level + live->of[CURVE_SHARED]);
    raise_to(&block[MEASURE_FAR], level + live->of[CURVE_FAR]);
}

static inline BlockMeasures sweep_block(Summer *summer, BlockId id)
{
    const Function *function = summer->function;
    const Block *block = &function->blocks.items[id];
    Levels live = summer->live;
    BlockMeasures measures = {0};
    for (InstructionId at = block->begin; at <= block->end; at++) {
        advance(&live, &summer->changes[at + id]);
        raise_to(&measures.of[MEASURE_SCHEDULED], live.of[CURVE_SCHEDULED]);
        bool is_work = at < block->end && summer->placed.work[at];
        if (!is_work && at < block->end && at > block->begin)
            continue;
        uint32_t level = kept(&live);
        if (at == block->begin)
            measures.of[MEASURE_EDGE] = level;
        raise_peaks(measures.of, &live, level);
        if (is_work) {
            summer->level_sum += level;
            count_operation(summer->features->of, measures.of, &function->instructions.items[at], level);
        }
    }
    raise_to(&measures.of[MEASURE_EXPANDED], measures.of[MEASURE_PEAK]);
    summer->live = live;
    return measures;
}

static inline void add_loop(Summer *summer, uint32_t *block, LoopId id)
{
    const Loop *loop = &summer->function->loops.all.items[id];
    block[MEASURE_DEPTH] = loop->depth;
    block[MEASURE_IS_INNERMOST] = loop->size == 1;
    block[MEASURE_LOOP_CONSTANTS] = summer->constants.all.of_loop[id];
    block[MEASURE_LOOP_HELD_CONSTANTS] = summer->constants.held.of_loop[id];
    block[MEASURE_NEST_CONSTANTS] = summer->constants.all.of_loop[loop->outermost];
    block[MEASURE_NEST_HELD_CONSTANTS] = summer->constants.held.of_loop[loop->outermost];
    LoopSummary *summary = &summer->loops[id];
    summary->blocks++;
    summary->operations += block[MEASURE_OPERATIONS];
    summary->loaded_words += block[MEASURE_GLOBAL_WORDS] + block[MEASURE_SHARED_WORDS];
    raise_to(&summary->peak, block[MEASURE_PEAK]);
    summer->features->of[FEATURE_LOOP_OPERATIONS] += block[MEASURE_OPERATIONS];
    raise_to(&summer->features->of[FEATURE_LOOP_PEAK], block[MEASURE_PEAK]);
}

/* Each contender is the block that needs most on one view of what ptxas will do. */
static inline void contend(Summer *summer, const BlockMeasures *measures, LoopId loop)
{
    const uint32_t *block = measures->of;
    uint32_t unrolled = block[MEASURE_IS_INNERMOST] ? 4 * MIN(block[MEASURE_GLOBAL_WORDS], 4) : 0;
    const uint32_t claims[CONTENDER_COUNT] = {
        block[MEASURE_LAZY] + block[MEASURE_PEAK],
        block[MEASURE_GLOBAL] + block[MEASURE_SHARED] + unrolled,
        2 * block[MEASURE_SCHEDULED] + block[MEASURE_HELD_CONSTANTS],
        block[MEASURE_NEAR] + block[MEASURE_WITH_UNIFORM] + block[MEASURE_LOOP_CONSTANTS] +
            block[MEASURE_NEST_HELD_CONSTANTS],
        block[MEASURE_EXPANDED] + block[MEASURE_WITH_SPLIT],
    };
    for (int at = 0; at < CONTENDER_COUNT; at++) {
        uint32_t claim = claims[at] + 1;
        if (claim > summer->best_claims[at] && block[MEASURE_OPERATIONS]) {
            summer->best_claims[at] = claim;
            summer->contenders_loops[at] = loop;
            summer->features->contenders[at] = *measures;
        }
    }
}

static void sum_block(Summer *summer, BlockId id)
{
    const Function *function = summer->function;
    RegisterFeatures *features = summer->features;
    LoopId loop = is_reachable(function, id) ? function->loops.innermost[id] : NO_LOOP;
    uint32_t calls = features->of[FEATURE_CALLS];
    BlockMeasures measures = sweep_block(summer, id);
    measures.of[MEASURE_CONSTANTS] = summer->constants.all.of_block[id];
    measures.of[MEASURE_HELD_CONSTANTS] = summer->constants.held.of_block[id];
    measures.of[MEASURE_IS_DIVERGENT] = bitset_has(summer->divergent_blocks, id);
    summer->loops[loop].is_fixed |= features->of[FEATURE_CALLS] > calls;
    if (loop != NO_LOOP)
        add_loop(summer, measures.of, loop);
    features->of[FEATURE_OPERATIONS] += measures.of[MEASURE_OPERATIONS];
    features->of[FEATURE_LONG_OPERATIONS] += measures.of[MEASURE_LONG_OPERATIONS];
    for (Measure at = 0; at < MEASURE_COUNT; at++)
        raise_to(&features->most.of[at], measures.of[at]);
    contend(summer, &measures, loop);
}

static bool may_unroll(const Summer *summer, LoopId id)
{
    const Loop *loop = &summer->function->loops.all.items[id];
    return id != NO_LOOP && loop->size == 1 && !summer->loops[id].is_fixed &&
           !summer->function->instructions.items[summer->function->blocks.items[loop->header].begin]
                .forbids_unrolling;
}

static void find_unrolled(Summer *summer)
{
    const Loops *loops = &summer->function->loops;
    RegisterFeatures *features = summer->features;
    for (LoopId id = NO_LOOP + 1; id < loops->all.count; id++) {
        const LoopSummary *loop = &summer->loops[id];
        uint32_t peak = loop->peak / 2 + (USUAL_UNROLLING - 1) * loop->loaded_words;
        if (peak <= features->of[FEATURE_UNROLLED_PEAK] || !may_unroll(summer, id))
            continue;
        features->of[FEATURE_UNROLLED_PEAK] = peak;
        features->of[FEATURE_UNROLLED_SIZE] = loop->operations;
        features->of[FEATURE_UNROLLED_BLOCKS] = loop->blocks;
        features->of[FEATURE_UNROLLED_LOADS] = loop->loaded_words;
    }
    for (int at = 0; at < CONTENDER_COUNT; at++) {
        const LoopSummary *loop = &summer->loops[summer->contenders_loops[at]];
        if (loop->operations <= LONGEST_UNROLLED && may_unroll(summer, summer->contenders_loops[at]))
            features->contenders[at].of[MEASURE_UNROLLED_WORDS] = loop->loaded_words;
    }
}

static void halve(uint32_t *halves, size_t count)
{
    for (size_t at = 0; at < count; at++)
        halves[at] = (halves[at] + 1) / 2;
}

static void count_whole_registers(RegisterFeatures *features)
{
    halve(features->of, FEATURE_UNROLLED_PEAK);
    halve(features->most.of, MEASURE_OPERATIONS);
    for (int at = 0; at < CONTENDER_COUNT; at++)
        halve(features->contenders[at].of, MEASURE_OPERATIONS);
}

static void copy_metrics(RegisterFeatures *features, const double *metrics)
{
    static const Metric copied[] = {
        METRIC_LIVE_PEAK, METRIC_PREDICATE_PEAK, METRIC_BLOCKS,       METRIC_DIVERGENT_BRANCHES,
        METRIC_BARRIERS,  METRIC_ATOMICS,        METRIC_GLOBAL_LOADS, METRIC_GLOBAL_STORES,
        METRIC_F64_OPS,   METRIC_TENSOR_OPS,     METRIC_SHARED_BYTES, METRIC_LOCAL_BYTES,
    };
    G_STATIC_ASSERT(G_N_ELEMENTS(copied) == FEATURE_CALLEE_PEAK - FEATURE_LIVE_PEAK);
    for (size_t at = 0; at < G_N_ELEMENTS(copied); at++)
        if (is_known(metrics[copied[at]]))
            features->of[FEATURE_LIVE_PEAK + at] = (uint32_t)MIN(metrics[copied[at]], INT32_MAX);
}

void report_register_features(Analysis *analysis)
{
    const Function *function = analysis->function;
    Arena *scratch = analysis->scratch;
    Levels *changes = ARENA_ZEROED(scratch, Levels, point_count(function) + 1);
    Summer summer = {function,
                     place_values(analysis),
                     changes,
                     .divergent_blocks = divergence_of(analysis)->blocks,
                     .loops = ARENA_ZEROED(scratch, LoopSummary, function->loops.all.count),
                     .features = ARENA_ZEROED(analysis->kept, RegisterFeatures, 1)};
    summer.constants = count_constants(scratch, function, summer.placed);
    add_live_values(scratch, function, summer.placed, changes);
    add_hoisted_loads(scratch, function, summer.placed, changes);
    for (BlockId block = 0; block < function->blocks.count; block++)
        sum_block(&summer, block);
    summer.features->of[FEATURE_MEAN_LEVEL] =
        summer.level_sum / MAX(1, summer.features->of[FEATURE_OPERATIONS]);
    summer.features->of[FEATURE_IS_DEBUG] = function->module->is_debug;
    count_whole_registers(summer.features);
    find_unrolled(&summer);
    copy_metrics(summer.features, analysis->result->metrics);
    analysis->result->features = summer.features;
}
