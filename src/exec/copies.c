/* cp.async and the bulk copies. Only their shared side is checked. */
#include "exec/checks/checks.h"
#include "exec/tensor/tensor.h"

enum {
    BULK_ALIGNMENT = 16,
    TENSOR_ALIGNMENT = 128,
};

CopyReaders find_copy_readers(Step *step)
{
    const Operand *limit = operand_at(step, 3);
    const Function *function = step->path->frame->routine->function;
    Type type =
        limit && limit->kind == OPERAND_REGISTER ? function->registers.items[limit->reg].type : TYPE_U32;
    if (!limit || type_bits(type) >= 64)
        return (CopyReaders){.sure = step->lanes};
    const WarpValue *read = read_operand(step, limit, TYPE_U32, &step->machine->operands[1]);
    CopyReaders readers = {0};
    EACH_LANE_OF (lane, step->lanes)
        if (scalar_in(read, lane).unknown)
            readers.unsure |= lane_bit(lane);
        else if (type == TYPE_PRED ? !(number_in(read, lane) & 1) : (uint32_t)number_in(read, lane))
            readers.sure |= lane_bit(lane);
    return readers;
}

/* Two copies of one source write one value. */
void run_async_copy(Step *step)
{
    Machine *machine = step->machine;
    Addresses targets =
        read_addresses(step, operand_at(step, 0), SPACE_SHARED, &machine->operands[MOST_SOURCES]);
    decide_addresses(step, &targets, &machine->operands[MOST_SOURCES]);
    uint32_t size = MIN(read_number(step, operand_at(step, 2), first_lane(step->lanes), 32), LINE_BYTES);
    CopyReaders readers = find_copy_readers(step);
    Step reading = *step;
    reading.lanes = readers.sure;
    Addresses sources = read_addresses(&reading, operand_at(step, 1), SPACE_GLOBAL, &machine->operands[0]);
    Toucher reader = toucher_of(step, TOUCH_READS);
    EACH_LANE_OF (lane, size ? step->lanes : 0) {
        Toucher toucher = start_in_queue(step, QUEUE_COPIES, lane, TOUCH_WRITES, reader.iterations);
        Location target = locate(step, &targets, lane), source = locate(step, &sources, lane);
        bool is_empty = !has_lane(readers.sure | readers.unsure, lane);
        if (has_lane(reading.lanes, lane))
            check_location(&reader, lane, &source, size, size, sources.value->open);
        if (touch_aligned(&toucher, lane_bit(lane), &target, size, targets.value->open,
                          is_empty ? 1 : unknown_named(source.address.unknown, source.address.number), false))
            store_datum(step, lane, &target, size, NULL);
    }
    machine->steps += 2 * (uint64_t)LANE_BY_LANE_STEPS;
}

BulkCopy decode_bulk_copy(const Step *step)
{
    const Operation *operation = step->operation;
    bool is_tensor = has_modifier(operation, MOD_TENSOR),
         has_mbarrier = has_modifier(operation, MOD_MBARRIER);
    BulkCopy copy = {operand_at(step, 0), operand_at(step, 1), is_tensor ? NULL : operand_at(step, 2),
                     .is_load = operation->space == SPACE_SHARED};
    copy.mbarrier = has_mbarrier ? operand_at(step, 3 - is_tensor) : NULL;
    copy.block_mask = has_modifier(operation, MOD_MULTICAST) ? operand_at(step, 4 - is_tensor) : NULL;
    /* The offsets of im2col come before the mask. */
    if (copy.block_mask && copy.block_mask->kind == OPERAND_VECTOR)
        copy.block_mask = operand_at(step, 5 - is_tensor);
    return copy;
}

/* Whatever a box's size, the copy touches its first line. */
static void touch_in_bulk(Toucher toucher, unsigned lane, Location location, CopySize size, bool is_tensor)
{
    uint64_t sure = size.is_guessed ? MIN(size.bytes, LINE_BYTES) : size.bytes;
    if (toucher.step->machine->plan.checks && sure)
        check_location(&toucher, lane, &location, sure, is_tensor ? TENSOR_ALIGNMENT : BULK_ALIGNMENT, 0);
    touch_range(&toucher, lane_bit(lane), location, sure, 0);
    toucher.kind |= TOUCH_GUESSED;
    location.address.number += sure;
    touch_range(&toucher, lane_bit(lane), location, size.bytes - sure, 0);
}

/* With .cta_group::2, the mbarrier may be in the other block of each pair. */
static void load_into_block(Step *step, unsigned lane, const BulkCopy *copy, Location target,
                            Location barrier, uint32_t rank)
{
    bool is_paired = step->operation->block_group == 2;
    barrier.owner = !copy->block_mask ? barrier.owner : is_paired ? (rank & ~1u) | (barrier.owner & 1) : rank;
    target.owner = rank;
    Mbarrier *mbarrier =
        barrier.owner < step->machine->blocks.count ? find_mbarrier(step, lane, &barrier) : NULL;
    if (!mbarrier)
        return;
    CopySize size = copy->size ? (CopySize){.bytes = read_number(step, copy->size, lane, 32)}
                               : box_size(step, copy->source, lane, &target, mbarrier);
    bool is_reduction = step->operation->opcode == OP_CP_REDUCE_ASYNC_BULK;
    Toucher toucher = toucher_of_phase(step, mbarrier,
                                       TOUCH_WRITES | TOUCH_ASYNC_PROXY | (is_reduction ? TOUCH_ATOMIC : 0));
    touch_in_bulk(toucher, lane, target, size, !copy->size);
    if (step->operation->second_space == SPACE_SHARED) {
        toucher.kind = (toucher.kind & ~(TOUCH_WRITES | TOUCH_ATOMIC)) | TOUCH_READS;
        touch_in_bulk(toucher, lane, locate_shared(step, copy->source, SPACE_SHARED, lane), size, false);
    }
    complete_bytes(step, lane, mbarrier, (int64_t)size.bytes);
}

static void run_bulk_load(Step *step, unsigned lane, const BulkCopy *copy)
{
    Location target = locate_shared(step, copy->target, SPACE_SHARED, lane);
    Location barrier = locate_shared(step, copy->mbarrier, SPACE_SHARED, lane);
    uint64_t blocks =
        copy->block_mask ? read_number(step, copy->block_mask, lane, 16) : UINT64_C(1) << target.owner;
    if (blocks >> step->machine->blocks.count)
        stop_at(step, ALWAYS,
                "it copies to a block outside the cluster; give the cluster's shape with --cluster");
    EACH_LANE_OF (rank, step->machine->has_stopped ? 0 : (LaneMask)blocks)
        load_into_block(step, lane, copy, target, barrier, rank);
}

static void run_bulk_store(Step *step, unsigned lane, const BulkCopy *copy)
{
    Location source = locate_shared(step, copy->source, SPACE_SHARED, lane);
    CopySize size = copy->size ? (CopySize){.bytes = read_number(step, copy->size, lane, 32)}
                               : box_size(step, copy->target, lane, &source, NULL);
    Toucher toucher = start_in_queue(step, QUEUE_BULK_COPIES, lane, TOUCH_READS | TOUCH_ASYNC_PROXY,
                                     iterations_of(step->path));
    touch_in_bulk(toucher, lane, source, size, !copy->size);
}

/* For a copy that has no tensor map. */
static void check_bulk_alignment(Step *step, const BulkCopy *copy)
{
    Machine *machine = step->machine;
    Addresses global = read_addresses(step, copy->is_load ? copy->source : copy->target, SPACE_GLOBAL,
                                      &machine->operands[0]);
    const WarpValue *size = read_operand(step, copy->size, TYPE_U32, &machine->operands[1]);
    Toucher toucher = toucher_of(step, copy->is_load ? TOUCH_READS : TOUCH_WRITES);
    EACH_LANE_OF (lane, step->lanes) {
        Location location = locate(step, &global, lane);
        uint32_t bytes = scalar_in(size, lane).unknown ? 0 : (uint32_t)number_in(size, lane);
        if (!copy->is_load || step->operation->second_space != SPACE_SHARED)
            check_location(&toucher, lane, &location, bytes, BULK_ALIGNMENT, global.value->open);
        if (bytes % BULK_ALIGNMENT && !is_settled(machine, FAULT_ODD_SIZE, step->site, NONE))
            report_detailed(machine,
                            (Fault){FAULT_ODD_SIZE, party_of(step, lane, 0), NO_PARTY,
                                    .condition = condition_in(step, lane),
                                    .remedy = "round the size up, or copy the rest another way"},
                            "copies %u bytes in bulk, which is not a multiple of %d", bytes, BULK_ALIGNMENT);
    }
}

void run_bulk_copy(Step *step)
{
    BulkCopy copy = decode_bulk_copy(step);
    if (copy.size && step->machine->plan.checks)
        check_bulk_alignment(step, &copy);
    EACH_LANE_OF (lane, step->lanes)
        if (!step->machine->has_stopped)
            (copy.is_load ? run_bulk_load : run_bulk_store)(step, lane, &copy);
}
