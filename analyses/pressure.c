#include "analyses/pressure.h"

#include "analyses/locations.h"
#include "analyses/reports.h"

Liveness *liveness_of(Analysis *analysis)
{
    if (!analysis->liveness)
        analysis->liveness = liveness_new(analysis->scratch, analysis->function);
    return analysis->liveness;
}

uint32_t *sum_live_widths(Liveness *liveness, Reads reads, const uint8_t *widths)
{
    uint32_t *sums = ARENA_ZEROED(liveness->arena, uint32_t, liveness->layout.point_count + 1);
    for (ValueId id = UNDEFINED_VALUE + 1; id < liveness->layout.function->values.count; id++) {
        if (!widths[id])
            continue;
        Intervals range = live_range(liveness, reads, id);
        VECTOR_EACH (interval, range) {
            sums[interval->first] += widths[id];
            sums[interval->last + 1] -= widths[id];
        }
    }
    for (Point point = 1; point < liveness->layout.point_count; point++)
        sums[point] += sums[point - 1];
    return sums;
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

static RegisterSet *find_live_registers(Liveness *liveness)
{
    const Function *function = liveness->layout.function;
    RegisterSet *live = ARENA_ZEROED(liveness->arena, RegisterSet, liveness->layout.point_count);
    for (ValueId id = UNDEFINED_VALUE + 1; id < function->values.count; id++) {
        if (function->values.items[id].reg >= MACHINE_REGISTERS)
            continue;
        Intervals range = live_range(liveness, liveness->reads, id);
        VECTOR_EACH (interval, range)
            for (Point point = interval->first; point <= interval->last; point++)
                register_set_add(&live[point], function->values.items[id].reg);
    }
    return live;
}

static bool has_call(const Function *function)
{
    VECTOR_EACH (tally, function->tallies)
        if (tally->operation->effect == EFFECT_CALL)
            return true;
    return false;
}

/* The registers that are live from the entry: the stack pointer, what a device function's caller left, and
   any whose first write has a guard, which ptxas keeps free until then. */
static RegisterSet find_unwritten(const Function *function)
{
    RegisterSet wanted = {0};
    VECTOR_EACH (instruction, function->instructions) {
        for (uint32_t at = 0; instruction->guard && at < instruction->value_count; at++)
            register_set_add(&wanted, function->values.items[instruction->first_value + at].reg);
    }
    RegisterSet unwritten = function->instructions.count ? function->occupied[0] : wanted;
    if (function->header->is_entry)
        unwritten = register_set_intersection(unwritten, wanted);
    register_set_add(&unwritten, STACK_POINTER_REGISTER);
    return unwritten;
}

/* As nvdisasm does, this counts at an instruction what is live before it, what it writes, and what is kept
 from the entry. But nvdisasm takes every call to follow the calling convention, which ptxas's own subroutines
 do not. It then counts registers that hold nothing and misses some that are kept, so it is not heeded there.
 */
static const RegisterSet *find_held(Liveness *liveness)
{
    const Function *function = liveness->layout.function;
    const RegisterSet *live = find_live_registers(liveness);
    RegisterSet *held = ARENA_ZEROED(liveness->arena, RegisterSet, function->instructions.count);
    RegisterSet unwritten = find_unwritten(function);
    bool heeds_nvdisasm = !has_call(function);
    for (InstructionId id = 0; id < function->instructions.count; id++) {
        const Instruction *instruction = &function->instructions.items[id];
        if (!is_reachable(function, instruction->block))
            continue;
        held[id] = live[liveness->layout.before[id]];
        for (uint32_t at = 0; instruction->operation->effect != EFFECT_CALL && at < instruction->value_count;
             at++)
            register_set_add(&held[id], function->values.items[instruction->first_value + at].reg);
        held[id] = register_set_union(held[id], register_set_intersection(unwritten, function->occupied[id]));
        if (heeds_nvdisasm)
            held[id] = register_set_intersection(held[id], function->occupied[id]);
    }
    return held;
}

static void count_held(const Layout *layout, Pressure *pressure)
{
    for (InstructionId id = 0; id < layout->function->instructions.count; id++) {
        uint32_t count = register_set_count(&pressure->held[id]);
        LiveCounts *at = &pressure->at[layout->before[id]];
        at[0] = at[1] = (LiveCounts){count, .words = count};
    }
}

static uint32_t *count_spilled(Liveness *liveness)
{
    const Function *function = liveness->layout.function;
    uint8_t *widths = ARENA_ARRAY(liveness->arena, uint8_t, function->values.count);
    for (ValueId id = UNDEFINED_VALUE + 1; id < function->values.count; id++)
        widths[id] = function->values.items[id].reg >= MACHINE_REGISTERS;
    return sum_live_widths(liveness, liveness->reads, widths);
}

static void place_machine_peak(const Layout *layout, Pressure *pressure)
{
    for (InstructionId id = 0; id < layout->function->instructions.count; id++)
        if (!id ||
            machine_demand(pressure, layout->before[id]) > machine_demand(pressure, pressure->peak_point)) {
            pressure->peak_instruction = id;
            pressure->peak_point = layout->before[id];
        }
}

static uint32_t most_occupied(const Function *function)
{
    uint32_t most = 0;
    for (InstructionId id = 0; id < function->instructions.count; id++)
        most = MAX(most, register_set_count(&function->occupied[id]));
    return most;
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
        pressure.held = find_held(liveness_of(analysis));
        pressure.spilled = count_spilled(liveness_of(analysis));
        count_held(layout, &pressure);
    } else {
        record_changes(liveness_of(analysis), pressure.at);
        sum_counts(pressure.at, layout->point_count);
    }
    for (InstructionId id = 0; id < analysis->function->instructions.count; id++) {
        const LiveCounts *live = &pressure.at[layout->before[id]];
        pressure.peak = MAX(pressure.peak, live->units);
        pressure.predicate_peak = MAX(pressure.predicate_peak, live->predicates);
    }
    if (pressure.held)
        place_machine_peak(layout, &pressure);
    else if (!place_peak(layout, &pressure, 1))
        place_peak(layout, &pressure, 0);
    return analysis->pressure = arena_copy(analysis->scratch, &pressure, sizeof pressure);
}

void report_pressure(Analysis *analysis)
{
    const Pressure *pressure = pressure_of(analysis);
    set_metric(analysis, METRIC_LIVE_PEAK,
               pressure->held ? most_occupied(analysis->function) : pressure->peak);
    set_metric(analysis, METRIC_PREDICATE_PEAK, pressure->predicate_peak);
    if (pressure->peak_instruction == NONE)
        return;
    const Instruction *instruction = &analysis->function->instructions.items[pressure->peak_instruction];
    set_metric(analysis, METRIC_LIVE_PEAK_LINE, instruction->place.line);
    analysis->result->peak_source = source_of(analysis, pressure->peak_instruction);
    analysis->result->peak_live = pressure->at[pressure->peak_point];
}
