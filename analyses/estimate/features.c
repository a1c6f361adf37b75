/* Measures each block of the modelled compilation, and sums the blocks up into the function's features. */
#include "analyses/estimate/compilation.h"
#include "analyses/pressure.h"
#include "analyses/reports.h"

enum {
    USUAL_UNROLLING = 4,
    LONGEST_UNROLLED = 48,
};

typedef struct {
    uint32_t operations, blocks, loaded_words, peak;
    bool has_call;
} LoopMeasures;

typedef struct {
    const Compilation *compilation;
    RegisterFeatures *features; /* it counts registers in halves until the end */
    uint64_t level_sum;         /* over the instructions that are left */
    LoopMeasures *loops;
    uint32_t best_scores[CONTENDER_COUNT];
    LoopId contenders_loops[CONTENDER_COUNT];
} FeatureBuilder;

/* ptxas puts a sequence or a subroutine in the place of a division or a root, and that needs registers. */
static void count_expansion(uint32_t *features, uint32_t *block, const Operation *operation, uint32_t level)
{
    Type type = operation->types[0];
    Feature peak = FEATURE_SLOW_FLOAT_PEAK;
    uint32_t temporaries = operation->opcode == OP_DIV ? 7 : 4;
    if (type_is_integer(type)) {
        peak = type_bits(type) == 64 ? FEATURE_LONG_DIVISION_PEAK : FEATURE_DIVISION_PEAK;
        temporaries = type_bits(type) == 64 ? 12 : 3;
    } else if (type == TYPE_F64) {
        peak = FEATURE_SLOW_DOUBLE_PEAK;
        temporaries *= 2;
    } else if (has_modifier(operation, MOD_APPROX) || has_modifier(operation, MOD_FULL)) {
        return;
    }
    features[FEATURE_EXPANSIONS]++;
    raise_to(&features[peak], level + 2);
    raise_to(&block[MEASURE_EXPANDED], level + 2 * temporaries);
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

/* Takes one point into the block's peaks. Returns its level: what a thread's own registers hold there. */
static inline uint32_t raise_peaks(uint32_t *restrict block, const uint32_t *live, const uint32_t *early)
{
    uint32_t level = live[LEVEL_DATA] + live[LEVEL_CHEAP] + live[LEVEL_KEPT_CHEAP];
    block[MEASURE_KEPT_CHEAP] =
        level >= block[MEASURE_PEAK] ? live[LEVEL_KEPT_CHEAP] : block[MEASURE_KEPT_CHEAP];
    raise_to(&block[MEASURE_PEAK], level);
    raise_to(&block[MEASURE_DATA], live[LEVEL_DATA]);
    raise_to(&block[MEASURE_LAZY], level - live[LEVEL_WAITING]);
    raise_to(&block[MEASURE_WITH_SPLIT], level + live[LEVEL_SPLIT]);
    raise_to(&block[MEASURE_WITH_UNIFORM], level + live[LEVEL_SPLIT] + live[LEVEL_UNIFORM]);
    for (Early at = 0; at < EARLY_COUNT; at++)
        raise_to(&block[MEASURE_NEAR + at], level + early[at]);
    return level;
}

/* Looks at the block's two ends, and at the point before each instruction that is left. */
static void measure_points(FeatureBuilder *builder, BlockId id, uint32_t *block)
{
    const Compilation *compilation = builder->compilation;
    const Function *function = compilation->function;
    Interval points = compilation->liveness->layout.blocks[id];
    InstructionId begin = function->blocks.items[id].begin;
    uint32_t(*levels)[LEVEL_COUNT] = compilation->levels + points.first;
    uint32_t(*early)[EARLY_COUNT] = compilation->early + text_point(id, begin);
    block[MEASURE_EDGE] = raise_peaks(block, levels[0], early[0]);
    for (InstructionId at = begin; at < function->blocks.items[id].end; at++) {
        if (!compilation->demands[at])
            continue;
        uint32_t level = raise_peaks(block, levels[at - begin], early[at - begin]);
        block[MEASURE_OPERATIONS]++;
        builder->level_sum += level;
        count_operation(builder->features->of, block, &function->instructions.items[at], level);
    }
    raise_peaks(block, levels[points.last - points.first], early[points.last - points.first]);
    raise_to(&block[MEASURE_EXPANDED], block[MEASURE_PEAK]);
    for (Point point = points.first; point <= points.last; point++)
        raise_to(&block[MEASURE_SCHEDULED], compilation->levels[point][LEVEL_SCHEDULED]);
}

static void add_to_loop(FeatureBuilder *builder, uint32_t *block, LoopId id, bool has_call)
{
    const Compilation *compilation = builder->compilation;
    const Loop *loop = &compilation->function->loops.all.items[id];
    block[MEASURE_DEPTH] = loop->depth;
    block[MEASURE_IS_INNERMOST] = loop->size == 1;
    block[MEASURE_LOOP_CONSTANTS] = compilation->constants.of_loop[id];
    block[MEASURE_LOOP_HELD_CONSTANTS] = compilation->held_constants.of_loop[id];
    block[MEASURE_NEST_CONSTANTS] = compilation->constants.of_loop[loop->outermost];
    block[MEASURE_NEST_HELD_CONSTANTS] = compilation->held_constants.of_loop[loop->outermost];
    LoopMeasures *sums = &builder->loops[id];
    sums->blocks++;
    sums->operations += block[MEASURE_OPERATIONS];
    sums->loaded_words += block[MEASURE_GLOBAL_WORDS] + block[MEASURE_SHARED_WORDS];
    sums->has_call |= has_call;
    raise_to(&sums->peak, block[MEASURE_PEAK]);
    builder->features->of[FEATURE_LOOP_OPERATIONS] += block[MEASURE_OPERATIONS];
    raise_to(&builder->features->of[FEATURE_LOOP_PEAK], block[MEASURE_PEAK]);
}

/* Each contender is the first block that scores highest on one view of what ptxas will do. */
static void contend(FeatureBuilder *builder, const uint32_t *block, LoopId loop)
{
    uint32_t unrolled = block[MEASURE_IS_INNERMOST] ? 4 * MIN(block[MEASURE_GLOBAL_WORDS], 4) : 0;
    const uint32_t scores[CONTENDER_COUNT] = {
        block[MEASURE_LAZY] + block[MEASURE_PEAK],
        block[MEASURE_GLOBAL] + block[MEASURE_SHARED] + unrolled,
        2 * block[MEASURE_SCHEDULED] + block[MEASURE_HELD_CONSTANTS],
        block[MEASURE_NEAR] + block[MEASURE_WITH_UNIFORM] + block[MEASURE_LOOP_CONSTANTS] +
            block[MEASURE_NEST_HELD_CONSTANTS],
        block[MEASURE_EXPANDED] + block[MEASURE_WITH_SPLIT],
    };
    for (int at = 0; at < CONTENDER_COUNT; at++)
        if (scores[at] + 1 > builder->best_scores[at]) {
            builder->best_scores[at] = scores[at] + 1;
            builder->contenders_loops[at] = loop;
            memcpy(builder->features->contenders[at], block, MEASURE_COUNT * sizeof *block);
        }
}

static void add_block(FeatureBuilder *builder, BlockId id)
{
    const Compilation *compilation = builder->compilation;
    RegisterFeatures *features = builder->features;
    LoopId loop = compilation->function->loops.innermost[id];
    uint32_t block[MEASURE_COUNT] = {0};
    uint32_t calls = features->of[FEATURE_CALLS];
    measure_points(builder, id, block);
    features->of[FEATURE_OPERATIONS] += block[MEASURE_OPERATIONS];
    features->of[FEATURE_LONG_OPERATIONS] += block[MEASURE_LONG_OPERATIONS];
    block[MEASURE_CONSTANTS] = compilation->constants.of_block[id];
    block[MEASURE_HELD_CONSTANTS] = compilation->held_constants.of_block[id];
    block[MEASURE_IS_DIVERGENT] = bitset_has(compilation->divergence->blocks, id);
    if (loop != NO_LOOP)
        add_to_loop(builder, block, loop, features->of[FEATURE_CALLS] > calls);
    /* The last measure is only for contenders; see measure_unrolling(). */
    for (Measure at = 0; at < MEASURE_UNROLLED_WORDS; at++)
        raise_to(&features->most[at], block[at]);
    if (block[MEASURE_OPERATIONS])
        contend(builder, block, loop);
}

static bool may_unroll(const FeatureBuilder *builder, LoopId id)
{
    const Function *function = builder->compilation->function;
    const Loop *loop = &function->loops.all.items[id];
    return id != NO_LOOP && loop->size == 1 && !builder->loops[id].has_call &&
           !function->instructions.items[function->blocks.items[loop->header].begin].forbids_unrolling;
}

static void measure_unrolling(const FeatureBuilder *builder)
{
    RegisterFeatures *features = builder->features;
    for (LoopId id = NO_LOOP + 1; id < builder->compilation->function->loops.all.count; id++) {
        const LoopMeasures *loop = &builder->loops[id];
        uint32_t peak = loop->peak / 2 + (USUAL_UNROLLING - 1) * loop->loaded_words;
        if (peak <= features->of[FEATURE_UNROLLED_PEAK] || !may_unroll(builder, id))
            continue;
        features->of[FEATURE_UNROLLED_PEAK] = peak;
        features->of[FEATURE_UNROLLED_SIZE] = loop->operations;
        features->of[FEATURE_UNROLLED_BLOCKS] = loop->blocks;
        features->of[FEATURE_UNROLLED_LOADS] = loop->loaded_words;
    }
    for (int at = 0; at < CONTENDER_COUNT; at++) {
        const LoopMeasures *loop = &builder->loops[builder->contenders_loops[at]];
        if (loop->operations <= LONGEST_UNROLLED && may_unroll(builder, builder->contenders_loops[at]))
            features->contenders[at][MEASURE_UNROLLED_WORDS] = loop->loaded_words;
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
    halve(features->most, MEASURE_OPERATIONS);
    for (int at = 0; at < CONTENDER_COUNT; at++)
        halve(features->contenders[at], MEASURE_OPERATIONS);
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
    Compilation compilation = {analysis->scratch, function, divergence_of(analysis),
                               .liveness = liveness_of(analysis)};
    find_demands(&compilation);
    place_values(&compilation);
    schedule_blocks(&compilation);
    find_levels(&compilation);
    count_constants(&compilation);

    RegisterFeatures *features = ARENA_ZEROED(analysis->kept, RegisterFeatures, 1);
    FeatureBuilder builder = {&compilation, features,
                              .loops =
                                  ARENA_ZEROED(analysis->scratch, LoopMeasures, function->loops.all.count)};
    for (BlockId block = 0; block < function->blocks.count; block++)
        add_block(&builder, block);
    features->of[FEATURE_MEAN_LEVEL] = builder.level_sum / MAX(1, features->of[FEATURE_OPERATIONS]);
    features->of[FEATURE_IS_DEBUG] = function->module->is_debug;
    count_whole_registers(features);
    measure_unrolling(&builder);
    copy_metrics(features, analysis->result->metrics);
    analysis->result->features = features;
}
