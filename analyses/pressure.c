#include "analyses/pressure.h"

#include "analyses/locations.h"
#include "analyses/reports.h"

/* Which count a register belongs to; NULL for the carry flag. */
static uint32_t *count_for(LiveCounts *counts, const Register *reg)
{
    if (reg->width == 0)
        return reg->type == TYPE_PRED ? &counts->predicates : NULL;
    if (reg->width == 1)
        return type_bits(reg->type) < 32 ? &counts->narrow : &counts->words;
    return reg->width == 2 ? &counts->pairs : &counts->quads;
}

/* Each point gets the change from the point before, which wraps if it is a fall. */
static void record_changes(Arena *arena, const Function *function, LiveCounts *changes)
{
    Liveness liveness = liveness_new(arena, function);
    for (ValueId value = UNDEFINED_VALUE + 1; value < function->values.count; value++) {
        const Register reg = *value_register(function, value);
        if (!count_for(changes, &reg))
            continue;
        LiveRange range = live_range(&liveness, value);
        VECTOR_EACH (segment, range) {
            ++*count_for(&changes[segment->first], &reg);
            --*count_for(&changes[segment->last + 1], &reg);
        }
    }
}

static void sum_changes(LiveCounts *at, uint32_t count)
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

/* The first instruction that has the peak `shift` points on from the point before it. */
static bool place_peak(const Function *function, Pressure *pressure, uint32_t shift)
{
    for (InstructionId id = 0; id < function->instructions.count; id++) {
        Point point = point_before(function, id) + shift;
        if (pressure->at[point].units == pressure->peak) {
            pressure->peak_instruction = id;
            pressure->peak_point = point;
            return true;
        }
    }
    return false;
}

const Pressure *pressure_of(Analysis *analysis)
{
    if (analysis->pressure)
        return analysis->pressure;
    const Function *function = analysis->function;
    Pressure *pressure = ARENA_ARRAY(analysis->scratch, Pressure, 1);
    *pressure = (Pressure){.at = ARENA_ZEROED(analysis->scratch, LiveCounts, point_count(function) + 1),
                           .peak_instruction = NONE,
                           .peak_point = NONE};
    record_changes(analysis->scratch, function, pressure->at);
    sum_changes(pressure->at, point_count(function));
    for (InstructionId id = 0; id < function->instructions.count; id++) {
        const LiveCounts *live = &pressure->at[point_before(function, id)];
        pressure->peak = MAX(pressure->peak, live->units);
        pressure->predicate_peak = MAX(pressure->predicate_peak, live->predicates);
    }
    if (!place_peak(function, pressure, 1))
        place_peak(function, pressure, 0);
    return analysis->pressure = pressure;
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
