#include "analyses/pressure.h"

#include "analyses/locations.h"
#include "analyses/reports.h"

Liveness *liveness_of(Analysis *analysis)
{
    if (!analysis->liveness)
        analysis->liveness = liveness_new(analysis->scratch, analysis->function);
    return analysis->liveness;
}

/* Where in a LiveCounts the register is counted. The carry flag gets `units`, which sum_counts() discards. */
static size_t count_offset(const Register *reg)
{
    static const size_t offsets[][2] = {
        {offsetof(LiveCounts, units), offsetof(LiveCounts, predicates)},
        {offsetof(LiveCounts, words), offsetof(LiveCounts, narrow)},
        {offsetof(LiveCounts, pairs), offsetof(LiveCounts, pairs)},
        {offsetof(LiveCounts, quads), offsetof(LiveCounts, quads)},
    };
    bool is_short = (reg->type == TYPE_PRED) | ((reg->width == 1) & (type_bits(reg->type) < 32));
    return offsets[MIN(reg->width, 3)][is_short];
}

static inline void add_interval(LiveCounts *changes, size_t offset, Interval interval)
{
    G_STRUCT_MEMBER(uint32_t, &changes[interval.first], offset)++;
    G_STRUCT_MEMBER(uint32_t, &changes[interval.last + 1], offset)--;
}

/* Gives each point the change from the point before, which wraps if it is a fall. */
static void record_changes(Liveness *liveness, LiveCounts *changes)
{
    const Function *function = liveness->layout.function;
    Reads reads = liveness->reads;
    for (ValueId id = UNDEFINED_VALUE + 1, end = function->values.count; id < end; id++) {
        size_t offset = count_offset(value_register(function, id));
        if (reads.of[id].latest != NONE && is_local(liveness, reads, id)) {
            add_interval(changes, offset,
                         (Interval){point_of_value(&liveness->layout, id), reads.of[id].extent.last});
            continue;
        }
        Intervals range = live_range(liveness, reads, id);
        VECTOR_EACH (interval, range)
            add_interval(changes, offset, *interval);
    }
}

static void sum_counts(LiveCounts *at, uint32_t count)
{
    LiveCounts live = {0};
    for (Point point = 0; point < count; point++) {
        live.predicates += at[point].predicates;
        live.narrow += at[point].narrow;
        live.words += at[point].words;
        live.pairs += at[point].pairs;
        live.quads += at[point].quads;
        live.units = live.narrow + live.words + 2 * live.pairs + 4 * live.quads;
        at[point] = live;
    }
}

/* Finds the first instruction that has the peak before it or, with a `shift` of 1, after it. */
static bool place_peak(const Layout *layout, Pressure *pressure, uint32_t shift)
{
    for (InstructionId id = 0; id < layout->function->instructions.count; id++)
        if (pressure->at[layout->before[id] + shift].units == pressure->peak) {
            pressure->peak_instruction = id;
            pressure->peak_point = layout->before[id] + shift;
            return true;
        }
    return false;
}

const Pressure *pressure_of(Analysis *analysis)
{
    if (analysis->pressure)
        return analysis->pressure;
    const Layout *layout = &liveness_of(analysis)->layout;
    Pressure pressure = {.at = ARENA_ZEROED(analysis->scratch, LiveCounts, layout->point_count + 1),
                         .peak_instruction = NONE,
                         .peak_point = NONE};
    record_changes(liveness_of(analysis), pressure.at);
    sum_counts(pressure.at, layout->point_count);
    for (InstructionId id = 0; id < analysis->function->instructions.count; id++) {
        const LiveCounts *live = &pressure.at[layout->before[id]];
        pressure.peak = MAX(pressure.peak, live->units);
        pressure.predicate_peak = MAX(pressure.predicate_peak, live->predicates);
    }
    if (!place_peak(layout, &pressure, 1))
        place_peak(layout, &pressure, 0);
    return analysis->pressure = arena_copy(analysis->scratch, &pressure, sizeof pressure);
}

void report_pressure(Analysis *analysis)
{
    const Pressure *pressure = pressure_of(analysis);
    set_metric(analysis, METRIC_LIVE_PEAK, pressure->peak);
    set_metric(analysis, METRIC_PREDICATE_PEAK, pressure->predicate_peak);
    if (pressure->peak_instruction == NONE)
        return;
    const Instruction *instruction = &analysis->function->instructions.items[pressure->peak_instruction];
    set_metric(analysis, METRIC_LIVE_PEAK_LINE, instruction->place.line);
    analysis->result->peak_source = source_of(analysis, pressure->peak_instruction);
    analysis->result->peak_live = pressure->at[pressure->peak_point];
}
