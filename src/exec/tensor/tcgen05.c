/* tcgen05. Tensor memory is checked in cells of 16 lanes by one column, which no instruction divides. */
#include "exec/checks/checks.h"
#include "exec/tensor/tensor.h"

enum {
    CELL_LANES = 16,
    TENSOR_LANES = 128,
    ALLOCATION_COLUMNS = 32,
    COLUMN_BYTES = 4,
};

/* Some columns, in a set of rows of cells. */
typedef struct {
    uint32_t first_column, columns;
    uint32_t cell_rows; /* a bit for each */
} Cells;

static uint32_t read_tensor_address(Step *step, const Operand *operand, unsigned lane)
{
    Addresses addresses = read_addresses(step, operand, SPACE_TENSOR, &step->machine->operands[0]);
    return (uint32_t)(decide_number(step, addresses.value, lane, 32) + addresses.offset);
}

static Cells cells_at(uint32_t address, uint32_t lanes, uint32_t columns)
{
    return (Cells){address & UINT16_MAX, columns,
                   (uint32_t)low_bits(lanes / CELL_LANES) << (address >> 16) % TENSOR_LANES / CELL_LANES};
}

static void touch_cells(const Toucher *toucher, unsigned lane, uint32_t block, Cells cells)
{
    Step *step = toucher->step;
    if (cells.first_column + cells.columns > TENSOR_MEMORY_COLUMNS) {
        stop_at(step, ALWAYS, "an address lies outside tensor memory");
        return;
    }
    EACH_LANE_OF (row, cells.cell_rows & low_bits(TENSOR_LANES / CELL_LANES))
        touch_range(toucher, lane_bit(lane),
                    (Location){SPACE_TENSOR, block,
                               .address = known_scalar(row * TENSOR_MEMORY_COLUMNS + cells.first_column)},
                    cells.columns, 0);
}

/* With .cta_group::2, one thread works on both blocks of its pair. */
static LaneMask blocks_worked_on(Step *step)
{
    uint32_t rank = step->warp->block->rank;
    if (step->operation->block_group != 2)
        return lane_bit(rank);
    if ((rank | 1) >= step->machine->blocks.count)
        stop_at(step, ALWAYS, "it works on a pair of blocks; give the cluster's shape with --cluster");
    return step->machine->has_stopped ? 0 : 3u << (rank & ~1u);
}

static SharedMatrix matrix_of(Step *step, const Operand *descriptor, unsigned lane, uint32_t rows,
                              bool is_transposed)
{
    static const uint32_t swizzles[] = {LINE_BYTES, 128, 128, 128, 64, 64, 32, 32};
    MultiplyKind kind = step->operation->multiply_kind;
    uint64_t bits = read_number(step, descriptor, lane, 64);
    uint32_t element_bits = kind == MULTIPLY_KIND_F16 ? 16 : kind == MULTIPLY_KIND_TF32 ? 32 : 8;
    if (bits >> 61 == 1 || bits >> 52 & 1)
        stop_at(step, ALWAYS, "this layout of a matrix in shared memory is not followed");
    return (SharedMatrix){bits,         swizzles[bits >> 61], 0, rows, MULTIPLY_ROW_BYTES,
                          element_bits, is_transposed};
}

/* 64 rows take half of each warp's lanes or, in a pair of blocks, all the lanes and half of the columns. */
static Cells cells_of_rows(const Step *step, uint32_t address, uint32_t rows, uint32_t columns)
{
    Cells cells = cells_at(address & UINT16_MAX, TENSOR_LANES, columns);
    if (rows < TENSOR_LANES && (step->operation->block_group == 2 || has_modifier(step->operation, MOD_WS)))
        cells.columns = columns * rows / TENSOR_LANES;
    else if (rows < TENSOR_LANES)
        cells.cell_rows = address >> 16 & CELL_LANES ? 0xAA : 0x55;
    return cells;
}

/* The instruction's descriptor gives the shape; see "Instruction descriptor" in the PTX ISA. */
static void run_multiply(Step *step, unsigned lane)
{
    bool is_sparse = has_modifier(step->operation, MOD_SP);
    const Operand *a = operand_at(step, 1);
    uint32_t shape = read_number(step, operand_at(step, 3 + is_sparse), lane, 32),
             blocks = MAX(step->operation->block_group, 1);
    uint32_t rows = (shape >> 24 & 31) * 16 / blocks, columns = (shape >> 17 & 63) * 8;
    Toucher toucher =
        start_in_queue(step, QUEUE_TCGEN05, lane, TOUCH_READS | TOUCH_ASYNC_PROXY | TOUCH_IN_ORDER,
                       iterations_of(step->path));
    Toucher writer = toucher;
    writer.kind ^= TOUCH_READS | TOUCH_WRITES;
    SharedMatrix b = matrix_of(step, operand_at(step, 2), lane, columns / blocks, shape >> 16 & 1);
    b.row_bytes <<= is_sparse;
    EACH_LANE_OF (block, a ? blocks_worked_on(step) : 0) {
        if (a->kind != OPERAND_ADDRESS)
            read_shared_matrix(&toucher, lane, block, matrix_of(step, a, lane, rows, shape >> 15 & 1));
        read_shared_matrix(&toucher, lane, block, b);
        /* The other addresses are those of A, of its scales or B's, and of the pattern of a sparse A. */
        OPERAND_EACH (operand, step->instruction->operands) {
            bool is_result = operand == step->instruction->operands.begin;
            if (operand->kind == OPERAND_ADDRESS)
                touch_cells(is_result ? &writer : &toucher, lane, block,
                            cells_of_rows(step, read_tensor_address(step, operand, lane), rows,
                                          is_result      ? columns
                                          : operand == a ? MULTIPLY_ROW_BYTES / COLUMN_BYTES
                                                         : 1));
        }
    }
}

static void run_copy(Step *step, unsigned lane)
{
    bool is_shift = step->operation->opcode == OP_TCGEN05_SHIFT;
    Shape shape = is_shift ? (Shape){TENSOR_LANES, .n = 256} : step->operation->shape;
    Toucher toucher =
        start_in_queue(step, QUEUE_TCGEN05, lane, TOUCH_READS | TOUCH_ASYNC_PROXY | TOUCH_IN_ORDER,
                       iterations_of(step->path));
    Toucher writer = toucher;
    writer.kind ^= TOUCH_READS | TOUCH_WRITES;
    EACH_LANE_OF (block, blocks_worked_on(step)) {
        if (!is_shift) {
            SharedMatrix source =
                matrix_of(step, operand_at(step, 1), lane, MIN(shape.m, TENSOR_LANES), false);
            source.row_bytes = MIN(shape.n / 8, MULTIPLY_ROW_BYTES);
            read_shared_matrix(&toucher, lane, block, source);
        }
        touch_cells(&writer, lane, block,
                    cells_at(read_tensor_address(step, operand_at(step, 0), lane) & UINT16_MAX, TENSOR_LANES,
                             shape.n / 8 / COLUMN_BYTES));
    }
}

static void run_commit(Step *step, unsigned lane)
{
    Location barrier = locate_shared(step, operand_at(step, 0), step->operation->space, lane);
    uint64_t blocks = has_modifier(step->operation, MOD_MULTICAST)
                          ? read_number(step, operand_at(step, 1), lane, 16)
                          : UINT64_C(1) << barrier.owner;
    Queue *queue = queue_of(step, QUEUE_TCGEN05, lane);
    queue->groups[queue->group_count++ % KEPT_GROUPS] = queue->started;
    if (blocks >> step->machine->blocks.count)
        stop_at(step, ALWAYS,
                "it signals a block outside the cluster; give the cluster's shape with --cluster");
    EACH_LANE_OF (block, step->machine->has_stopped ? 0 : (LaneMask)blocks) {
        barrier.owner = block;
        Mbarrier *mbarrier = find_mbarrier(step, lane, &barrier);
        if (mbarrier)
            arrive_after_queue(step, lane, mbarrier, queue, true);
    }
}

/* A shape of 16 lanes gives each thread two columns for each register, or one in each of two places. */
static void run_transfer(Step *step)
{
    const Operation *operation = step->operation;
    bool is_load = operation->opcode == OP_TCGEN05_LD;
    const Operand *address = instruction_address(step->instruction);
    unsigned lane = first_lane(step->lanes);
    uint32_t columns = operation->shape.n / 8 / COLUMN_BYTES * operation->repeat
                       << (has_modifier(operation, MOD_PACK_16B) || has_modifier(operation, MOD_UNPACK_16B));
    Cells cells =
        cells_at(read_tensor_address(step, address, lane), MIN(operation->shape.m, WARP_SIZE), columns);
    Toucher toucher = start_for_warp(step, is_load ? QUEUE_TCGEN05_LOADS : QUEUE_TCGEN05_STORES,
                                     TOUCH_IN_ORDER | (is_load ? TOUCH_READS : TOUCH_WRITES));
    /* A warp reaches only its own quarter of the lanes, whichever the address names. */
    cells.cell_rows =
        ((cells.cell_rows | cells.cell_rows >> 2 | cells.cell_rows >> 4 | cells.cell_rows >> 6) & 3)
        << step->warp->index % 4 * 2;
    synchronise_lanes(step->machine, step->warp, step->lanes);
    touch_cells(&toucher, lane, step->warp->block->rank, cells);
    if (address && operation->shape.m == CELL_LANES && operation->shape.n == 32) {
        cells.first_column += (uint32_t)read_number(step, operand_at(step, 1 + is_load), lane, 16);
        touch_cells(&toucher, lane, step->warp->block->rank, cells);
    }
    write_fresh_values(step, DEFINED_AS_DATA);
}

static void run_wait(Step *step)
{
    QueueKind kind = has_modifier(step->operation, MOD_WAIT_LD) ? QUEUE_TCGEN05_LOADS : QUEUE_TCGEN05_STORES;
    commit_group(step, kind);
    wait_for_groups(step, kind, 0);
}

static void run_allocation(Step *step)
{
    ThreadBlock *block = step->warp->block;
    unsigned lane = first_lane(step->lanes);
    uint32_t count = (uint32_t)MIN(read_number(step, operand_at(step, 1), lane, 32), TENSOR_MEMORY_COLUMNS) /
                     ALLOCATION_COLUMNS,
             first = 0;
    while (block->tensor_columns & low_bits(count) << first)
        first++;
    if ((first + count) * ALLOCATION_COLUMNS > TENSOR_MEMORY_COLUMNS)
        stop_at(step, ALWAYS, "tensor memory is full");
    block->tensor_columns |= low_bits(count) << first & UINT16_MAX;
    store_number(step, lane, locate_shared(step, operand_at(step, 0), step->operation->space, lane),
                 sizeof(uint32_t), first * ALLOCATION_COLUMNS);
    synchronise_lanes(step->machine, step->warp, step->lanes);
}

static void run_release(Step *step)
{
    unsigned lane = first_lane(step->lanes);
    uint32_t first =
        read_number(step, operand_at(step, 0), lane, 16) % TENSOR_MEMORY_COLUMNS / ALLOCATION_COLUMNS;
    uint32_t count = (uint32_t)MIN(read_number(step, operand_at(step, 1), lane, 32), TENSOR_MEMORY_COLUMNS) /
                     ALLOCATION_COLUMNS;
    step->warp->block->tensor_columns &= ~(low_bits(count) << first);
}

/* The fences around a barrier are not asked for, since compilers leave them out and the hardware does not
   mind. */
StepResult run_tcgen05(Step *step)
{
    Opcode opcode = step->operation->opcode;
    if (has_modifier(step->operation, MOD_ALIGNED) && !gather_whole_warp(step))
        return STEP_SUSPENDED;
    if (opcode == OP_TCGEN05_LD || opcode == OP_TCGEN05_ST)
        run_transfer(step);
    else if (opcode == OP_TCGEN05_WAIT)
        run_wait(step);
    else if (opcode == OP_TCGEN05_ALLOC)
        run_allocation(step);
    else if (opcode == OP_TCGEN05_DEALLOC)
        run_release(step);
    EACH_LANE_OF (lane, step->lanes) {
        if (opcode == OP_TCGEN05_MMA)
            run_multiply(step, lane);
        else if (opcode == OP_TCGEN05_CP || opcode == OP_TCGEN05_SHIFT)
            run_copy(step, lane);
        else if (opcode == OP_TCGEN05_COMMIT)
            run_commit(step, lane);
    }
    return STEP_DONE;
}
