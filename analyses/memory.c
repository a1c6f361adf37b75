/* Reports each memory access, and the traffic by space and width. */
#include "analyses/memory.h"

#include "analyses/locations.h"
#include "analyses/pointers.h"
#include "analyses/reports.h"
#include "analyses/weights.h"

/* A thread's share of a matrix is whatever its registers hold. */
static uint32_t fragment_bytes(const Instruction *instruction)
{
    const Operand *fragment =
        operands_at(instruction->operands, instruction->operation->effect == EFFECT_STORE);
    uint32_t element = instruction->operation->types[0] == TYPE_F64 ? 8 : 4;
    return fragment ? element * MAX(fragment->nested, fragment->registers) : 0;
}

/* The size follows the addresses. A tensor copy has its size in the tensor map. */
static uint32_t sized_bytes(const Function *function, const Instruction *instruction)
{
    const Operand *size =
        operands_at(instruction->operands, instruction->operation->effect == EFFECT_COPY ? 2 : 1);
    int64_t bytes;
    bool is_known =
        !has_modifier(instruction->operation, MOD_TENSOR) && operand_constant(function, size, &bytes);
    return is_known && bytes > 0 && bytes <= UINT32_MAX ? (uint32_t)bytes : 0;
}

uint32_t access_bytes(const Function *function, const Instruction *instruction)
{
    const Operation *operation = instruction->operation;
    if (function->is_machine_code)
        return operation->vector * operation->repeat * type_bits(operation->types[0]) / 8;
    if (operation->traits & TRAIT_SIZED)
        return sized_bytes(function, instruction);
    if (operation->traits & (TRAIT_MATRIX_LOAD | TRAIT_MATRIX_STORE) || operation->shape.m)
        return fragment_bytes(instruction);
    return operation->vector * type_bits(operation->types[0]) / 8;
}

static AccessKind access_kind(Effect effect)
{
    _Static_assert(EFFECT_COPY - EFFECT_LOAD == ACCESS_COPY, "the kinds are in the order of the effects");
    return (AccessKind)(effect - EFFECT_LOAD);
}

static uint8_t vector_length(const Operation *operation)
{
    return MIN(operation->vector * operation->repeat, UINT8_MAX);
}

static int compare_traffic(const void *left, const void *right)
{
    const Traffic *a = left;
    const Traffic *b = right;
    if (a->space != b->space)
        return COMPARE(a->space, b->space);
    if (a->kind != b->kind)
        return COMPARE(a->kind, b->kind);
    return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : COMPARE(b->vector, a->vector);
}

void report_traffic(Analysis *analysis)
{
    Interner keys = {0};
    VECTOR_EACH (instruction, analysis->function->instructions) {
        const Operation *operation = instruction->operation;
        if (!is_access(instruction))
            continue;
        Traffic kind = {operation->space, access_kind(operation->effect),
                        access_bytes(analysis->function, instruction), vector_length(operation), 0};
        uint64_t key = (uint64_t)kind.bytes << 32 | kind.space << 16 | kind.kind << 8 | kind.vector;
        uint32_t at = interner_add_copy(&keys, analysis->scratch, BYTES_OF(key));
        if (at == analysis->result->traffic.count)
            VECTOR_PUSH(analysis->kept, analysis->result->traffic, kind);
        analysis->result->traffic.items[at].count++;
    }
    VECTOR_SORT(analysis->result->traffic, compare_traffic);
}

static void add_site(Analysis *analysis, const Instruction *instruction, AccessSite site)
{
    const Function *function = analysis->function;
    site.line = instruction->place.line;
    site.source = source_of(analysis, site.instruction);
    site.bytes = access_bytes(function, instruction);
    site.loop_depth = MIN(loop_depth(function, instruction->block), UINT16_MAX);
    site.kind = access_kind(instruction->operation->effect);
    site.space = instruction->operation->space;
    site.resolved_space = resolved_space(analysis, instruction);
    site.vector = vector_length(instruction->operation);
    site.weight = (uint32_t)block_weight(analysis, instruction->block);
    VECTOR_PUSH(analysis->kept, analysis->result->accesses, site);
}

static void add_to_metrics(double *metrics, const AccessSite *cost, double weight)
{
    metrics[METRIC_UNCOALESCED_ACCESSES] += cost->is_uncoalesced;
    metrics[METRIC_CONFLICTING_ACCESSES] += cost->is_conflicting;
    metrics[METRIC_WASTED_SECTORS] += weight * cost->wasted_sectors;
    metrics[METRIC_WASTED_WAVEFRONTS] += weight * cost->wasted_wavefronts;
    metrics[METRIC_GLOBAL_REQUESTS] += cost->global_request_bytes ? weight : 0;
    metrics[METRIC_SHARED_REQUESTS] += cost->shared_request_bytes ? weight : 0;
}

static uint32_t count_accesses(const Function *function)
{
    uint32_t count = 0;
    VECTOR_EACH (tally, function->tallies)
        count += names_access(tally->operation) ? tally->count : 0;
    return count;
}

void report_access_costs(Analysis *analysis)
{
    start_sums(analysis, PART_ACCESS_COSTS);
    const Function *function = analysis->function;
    uint32_t site_count = analysis->parts & PART_ACCESSES ? count_accesses(function) : 0;
    if (site_count)
        VECTOR_RESERVE(analysis->kept, analysis->result->accesses, site_count);
    VECTOR_EACH (instruction, function->instructions) {
        if (!is_access(instruction))
            continue;
        AccessSite cost = function->is_machine_code ? (AccessSite){0} : access_cost(analysis, instruction);
        cost.instruction = instruction - function->instructions.items;
        add_to_metrics(analysis->result->metrics, &cost, block_weight(analysis, instruction->block));
        if (site_count)
            add_site(analysis, instruction, cost);
        if (analysis->parts & PART_FINDINGS &&
            (cost.is_uncoalesced || cost.is_conflicting || cost.pitched_rows))
            VECTOR_PUSH(analysis->scratch, analysis->costly_accesses, cost);
    }
}
