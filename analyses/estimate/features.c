/* Measures each block of the modelled compilation, and sums the blocks up into the function's features. */
#include "analyses/estimate/compilation.h"
#include "analyses/operations.h"
#include "analyses/pressure.h"
#include "analyses/reports.h"

enum {
    MOST_IN_FLIGHT = 240,
    LONGEST_ALL_ORDERED = 400, /* instructions of a function */
    LEAST_GAIN = 8,            /* halves */
};

typedef struct {
    const Compilation *compilation;
    RegisterFeatures *features; /* it counts registers in halves until the end */
    uint64_t level_sum;         /* over the instructions that are left */
    uint32_t best_scores[OWN_CONTENDERS];
    Orderer *orderer;
    uint32_t least_need; /* a level that no order of instructions can avoid, as far as is yet known */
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
    } else if (is_approximate(operation)) {
        features[FEATURE_APPROXIMATIONS]++;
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
    uint32_t words = (is_store ? operation->vector : access->value_count) * element_words(operation);
    if (operation->space == SPACE_PARAM || operation->space == SPACE_CONST) {
        features[FEATURE_CONSTANT_WORDS] += words;
        return;
    }
    Measure loaded = operation->space == SPACE_SHARED ? MEASURE_SHARED_WORDS : MEASURE_GLOBAL_WORDS;
    block[is_store ? MEASURE_STORED_WORDS : loaded] += words;
    raise_to(&features[is_store ? FEATURE_WIDEST_STORE : FEATURE_WIDEST_LOAD], words);
    block[MEASURE_GLOBAL_ACCESSES] += operation->space <= SPACE_GLOBAL;
    features[FEATURE_GUARDED_LOADS] += !is_store && access->guard;
    features[FEATURE_READ_ONLY_LOADS] += has_modifier(operation, MOD_NC);
    features[FEATURE_GENERIC_ACCESSES] += operation->space == SPACE_GENERIC;
}

static inline void count_arithmetic(uint32_t *features, uint32_t *block, const Operation *operation)
{
    Type type = operation->types[0];
    if (type_is_float(type)) {
        features[FEATURE_FLOAT_OPERATIONS]++;
        block[MEASURE_DOUBLE_OPERATIONS] += type == TYPE_F64;
    } else if (type_bits(type) < 64) {
        features[FEATURE_PRODUCTS] += operation->opcode == OP_MUL || operation->opcode == OP_MAD;
    } else {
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
    case OP_EX2:
    case OP_LG2:
    case OP_SIN:
    case OP_COS:
    case OP_TANH:
        features[FEATURE_APPROXIMATIONS]++;
        break;
    case OP_CVT:
        features[FEATURE_CONVERSIONS]++;
        break;
    case OP_SELP:
        features[FEATURE_SELECTIONS]++;
        break;
    case OP_SETP:
        features[FEATURE_COMPARISONS]++;
        break;
    case OP_CP_ASYNC:
        features[FEATURE_ASYNC_COPIES]++;
        break;
    case OP_WGMMA_MMA_ASYNC:
        raise_to(&features[FEATURE_WARPGROUP_WORDS], instruction->value_count);
        /* fall through */
    case OP_MMA:
    case OP_WMMA_MMA:
        block[MEASURE_MULTIPLIED_WORDS] += instruction->value_count;
        break;
    case OP_BAR:
    case OP_BARRIER:
        block[MEASURE_BARRIERS]++;
        break;
    default:
        if (!moves_data_or_control(operation))
            count_arithmetic(features, block, operation);
    }
}

/* Takes one point into the block's peaks. Returns its level: what a thread's own registers hold there. */
static inline uint32_t raise_peaks(uint32_t *restrict block, const uint32_t *live, const uint32_t *early)
{
    uint32_t level = thread_level(live);
    block[MEASURE_KEPT_CHEAP] =
        level >= block[MEASURE_PEAK] ? live[LEVEL_KEPT_CHEAP] : block[MEASURE_KEPT_CHEAP];
    raise_to(&block[MEASURE_PEAK], level);
    raise_to(&block[MEASURE_DATA], live[LEVEL_DATA]);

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
    block[MEASURE_EDGE_DATA] = levels[0][LEVEL_DATA];
    block[MEASURE_EDGE] = raise_peaks(block, levels[0], early[0]);
    for (InstructionId at = begin; at < function->blocks.items[id].end; at++) {
        if (!compilation->demands[at])
            continue;
        uint32_t level = raise_peaks(block, levels[at - begin], early[at - begin]);
        block[MEASURE_OPERATIONS]++;
        builder->level_sum += level;
        const Instruction *instruction = &function->instructions.items[at];
        ValueKind kind =
            instruction->value_count ? compilation->values[instruction->first_value].kind : KIND_DATA;
        builder->features->of[FEATURE_UNIFORM_OPERATIONS] += kind <= KIND_SPLIT;
        builder->features->of[FEATURE_INDEX_OPERATIONS] += kind == KIND_INDEX;
        count_operation(builder->features->of, block, instruction, level);
    }
    raise_peaks(block, levels[points.last - points.first], early[points.last - points.first]);
    raise_to(&block[MEASURE_EXPANDED], block[MEASURE_PEAK]);
    for (Point point = points.first; point <= points.last; point++)
        raise_to(&block[MEASURE_SCHEDULED], compilation->levels[point][LEVEL_SCHEDULED]);
}

static uint32_t highest_edge(const Compilation *compilation)
{
    uint32_t highest = 0;
    for (BlockId id = 0; id < compilation->function->blocks.count; id++)
        raise_to(&highest, thread_level(compilation->levels[compilation->liveness->layout.blocks[id].first]));
    return highest;
}

/* Ordering is the costliest step, so a long function has it only where it could lower the need. */
static void measure_orders(FeatureBuilder *builder, BlockId id, uint32_t *block)
{
    uint32_t peak = block[MEASURE_PEAK], data = block[MEASURE_DATA];
    uint32_t peaks[ORDER_COUNT] = {peak, peak, data, peak, peak, block[MEASURE_SCHEDULED]};
    if (builder->compilation->function->instructions.count <= LONGEST_ALL_ORDERED ||
        peak > builder->least_need + LEAST_GAIN) {
        reorder_block(builder->orderer, id, peaks);
        raise_to(&builder->least_need, MIN(peaks[ORDER_FRUGAL], peak));
    }
    memcpy(block + MEASURE_FRUGAL, peaks, sizeof peaks);
    /* The order of the text may be better still. */
    block[MEASURE_FRUGAL] = MIN(block[MEASURE_FRUGAL], peak);
    block[MEASURE_FRUGAL_BASES] = MIN(block[MEASURE_FRUGAL_BASES], peak);
    block[MEASURE_FRUGAL_DATA] = MIN(block[MEASURE_FRUGAL_DATA], data);
}

/* A loop that is unrolled away leaves its copies in the loop around it. */
static void measure_unrolling(const FeatureBuilder *builder, uint32_t *block, LoopId id)
{
    const Compilation *compilation = builder->compilation;
    const Unrolling *own = &compilation->unrollings[id], *left = own;
    while (left->vanishes && compilation->function->loops.all.items[id].parent != NO_LOOP) {
        id = compilation->function->loops.all.items[id].parent;
        left = &compilation->unrollings[id];
    }
    uint32_t words = MAX(left->copies * left->loaded_words, own->copies * own->loaded_words);
    block[MEASURE_COPIES] = own->copies;
    block[MEASURE_TRIPS] = own->trips;
    block[MEASURE_LOOP_SIZE] = left->copies * left->operations;
    block[MEASURE_LOOP_BLOCKS] = own->blocks;
    block[MEASURE_LOOP_STORES] = left->stores;
    block[MEASURE_UNROLLED_WORDS] = own->copies > 1 ? words - own->loaded_words : 0;
    block[MEASURE_UNROLLED] += 2 * MIN(block[MEASURE_UNROLLED_WORDS], MOST_IN_FLIGHT);
    if (left->vanishes)
        return;
    uint32_t array_words = MIN(left->array_words, builder->features->of[FEATURE_LOCAL_BYTES] / 4);
    block[MEASURE_HOISTED] = left->hoisted_indices;
    block[MEASURE_HOISTED_DATA] = left->hoisted_data + 2 * array_words;
    /* That data is held all the way round the loop, in any order of its instructions. */
    for (Measure at = 0; at < MEASURE_HOISTED; at++)
        if (at != MEASURE_EDGE_DATA)
            block[at] += block[MEASURE_HOISTED_DATA];
}

static void add_to_loop(FeatureBuilder *builder, uint32_t *block, LoopId id)
{
    const Compilation *compilation = builder->compilation;
    const Loop *loop = &compilation->function->loops.all.items[id];
    block[MEASURE_DEPTH] = loop->depth;
    block[MEASURE_IS_INNERMOST] = loop->size == 1;
    block[MEASURE_LOOP_CONSTANTS] = compilation->constants.of_loop[id];
    block[MEASURE_LOOP_HELD_CONSTANTS] = compilation->held_constants.of_loop[id];
    block[MEASURE_NEST_CONSTANTS] = compilation->constants.of_loop[loop->outermost];
    block[MEASURE_NEST_HELD_CONSTANTS] = compilation->held_constants.of_loop[loop->outermost];
    measure_unrolling(builder, block, id);
    builder->features->of[FEATURE_LOOP_OPERATIONS] += block[MEASURE_OPERATIONS];
    raise_to(&builder->features->of[FEATURE_LOOP_PEAK], block[MEASURE_FRUGAL]);
}

/* Each contender is the first block that scores highest on one view of what ptxas will do. */
static void contend(FeatureBuilder *builder, const uint32_t *block)
{
    const uint32_t scores[OWN_CONTENDERS] = {
        2 * block[MEASURE_FRUGAL] + block[MEASURE_FRUGAL_DATA],
        block[MEASURE_GLOBAL] + block[MEASURE_SHARED] + block[MEASURE_UNROLLED] + block[MEASURE_HOISTED],
        block[MEASURE_SCHEDULED] + block[MEASURE_EAGER] + block[MEASURE_HELD_CONSTANTS],
        block[MEASURE_NEAR] + block[MEASURE_WITH_UNIFORM] + block[MEASURE_LOOP_CONSTANTS] +
            block[MEASURE_NEST_HELD_CONSTANTS],
        block[MEASURE_EXPANDED] + block[MEASURE_WITH_SPLIT],
    };
    for (int at = 0; at < OWN_CONTENDERS; at++)
        if (scores[at] + 1 > builder->best_scores[at]) {
            builder->best_scores[at] = scores[at] + 1;
            memcpy(builder->features->contenders[at], block, MEASURE_COUNT * sizeof *block);
        }
}

static void add_block(FeatureBuilder *builder, BlockId id)
{
    const Compilation *compilation = builder->compilation;
    RegisterFeatures *features = builder->features;
    LoopId loop = compilation->function->loops.innermost[id];
    uint32_t block[MEASURE_COUNT] = {0};
    measure_points(builder, id, block);
    features->of[FEATURE_OPERATIONS] += block[MEASURE_OPERATIONS];
    features->of[FEATURE_LONG_OPERATIONS] += block[MEASURE_LONG_OPERATIONS];
    measure_orders(builder, id, block);
    block[MEASURE_UNROLLED] = block[MEASURE_FRUGAL_LOADS];
    block[MEASURE_CONSTANTS] = compilation->constants.of_block[id];
    block[MEASURE_HELD_CONSTANTS] = compilation->held_constants.of_block[id];
    block[MEASURE_IS_DIVERGENT] = bitset_has(compilation->divergence->blocks, id);
    if (loop != NO_LOOP)
        add_to_loop(builder, block, loop);
    for (Measure at = 0; at < MEASURE_COUNT; at++)
        raise_to(&features->most[at], block[at]);
    if (block[MEASURE_OPERATIONS])
        contend(builder, block);
}

static void halve(uint32_t *halves, size_t count)
{
    for (size_t at = 0; at < count; at++)
        halves[at] = (halves[at] + 1) / 2;
}

static void count_whole_registers(RegisterFeatures *features)
{
    halve(features->of, FEATURE_OPERATIONS);
    halve(features->most, MEASURE_OPERATIONS);
    for (int at = 0; at < OWN_CONTENDERS; at++)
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
    unroll_loops(&compilation);
    count_constants(&compilation);

    RegisterFeatures *features = ARENA_ZEROED(analysis->kept, RegisterFeatures, 1);
    copy_metrics(features, analysis->result->metrics);
    FeatureBuilder builder = {&compilation, .features = features, .orderer = orderer_new(&compilation),
                              .least_need = highest_edge(&compilation)};
    for (BlockId block = 0; block < function->blocks.count; block++)
        add_block(&builder, block);
    features->of[FEATURE_MEAN_LEVEL] = builder.level_sum / MAX(1, features->of[FEATURE_OPERATIONS]);
    features->of[FEATURE_IS_DEBUG] = function->module->is_debug;
    count_whole_registers(features);
    analysis->result->features = features;
}
