#include "analyses/pressure.h"

#include "analyses/locations.h"
#include "analyses/reports.h"

Liveness *liveness_of(Analysis *analysis)
{
    if (!analysis->liveness)
        analysis->liveness = liveness_new(analysis->scratch, analysis->function);
    return analysis->liveness;
}

/* The count that the register belongs to. The carry flag gets `units`, which sum_counts() discards. */
static uint32_t *count_for(LiveCounts *counts, const Register *reg)
{
    if (reg->width == 0)
        return reg->type == TYPE_PRED ? &counts->predicates : &counts->units;
    if (reg->width == 1)
        return type_bits(reg->type) < 32 ? &counts->narrow : &counts->words;
    return reg->width == 2 ? &counts->pairs : &counts->quads;
}

/* Gives each point the change from the point before, which wraps if it is a fall. */
static void record_changes(Liveness *liveness, LiveCounts *changes)
{
    const Function *function = liveness->layout.function;
    for (ValueId id = UNDEFINED_VALUE + 1; id < function->values.count; id++) {
        const Register reg = *value_register(function, id);
        Intervals range = live_range(liveness, liveness->reads, id);
        VECTOR_EACH (interval, range) {
            ++*count_for(&changes[interval->first], &reg);
            --*count_for(&changes[interval->last + 1], &reg);
        }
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

/* nvdisasm's count at an instruction takes in what it reads and what it writes, and follows the calling
   convention. That count stands at the point before the instruction, in place of ours. */
static void take_occupied(const Layout *layout, LiveCounts *at)
{
    const Function *function = layout->function;
    for (InstructionId id = 0; id < function->instructions.count; id++) {
        uint32_t count = register_set_count(&function->occupied[id]);
        at[layout->before[id]] = at[layout->before[id] + 1] = (LiveCounts){count, .words = count};
    }
}

const Pressure *pressure_of(Analysis *analysis)
{
    if (analysis->pressure)
        return analysis->pressure;
    const Layout *layout = &liveness_of(analysis)->layout;
    Pressure pressure = {.at = ARENA_ZEROED(analysis->scratch, LiveCounts, layout->point_count + 1),
                         .peak_instruction = NONE,
                         .peak_point = NONE};
    if (analysis->function->occupied) {
        take_occupied(layout, pressure.at);
    } else {
        record_changes(liveness_of(analysis), pressure.at);
        sum_counts(pressure.at, layout->point_count);
    }
    for (InstructionId id = 0; id < analysis->function->instructions.count; id++) {
        const LiveCounts *live = &pressure.at[layout->before[id]];
        pressure.peak = MAX(pressure.peak, live->units);
        pressure.predicate_peak = MAX(pressure.predicate_peak, live->predicates);
    }
    if (analysis->function->occupied || !place_peak(layout, &pressure, 1))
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
