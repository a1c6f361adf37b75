/* clusterlaunchcontrol, by which a cluster takes over the work of one that has not started. */
#include "exec/checks/checks.h"
#include "exec/tensor/tensor.h"

enum {
    RESPONSE_BYTES = 16,
    /* Enough for a kernel's pipelines to pass from one piece of work to the next, and back to their first
       stage. */
    MOST_CANCELLED = 2,
};

/* The response is opaque to the kernel. Ours is one more than the number of the cluster, or 0 for none. */
static uint64_t next_response(Step *step)
{
    Machine *machine = step->machine;
    BlockShape grid = machine->plan.launch.grid, cluster = machine->plan.launch.cluster;
    const uint32_t *own = machine->plan.cluster_id;
    uint64_t index = own[0] +
                     (uint64_t)grid.x / cluster.x * (own[1] + (uint64_t)grid.y / cluster.y * own[2]) +
                     ++machine->cancel_count;
    if (machine->plan.checks)
        add_assumption(machine, "a cluster takes over the work of at most the %d that follow it",
                       MOST_CANCELLED);
    return machine->cancel_count <= MOST_CANCELLED && index < block_threads(grid) / block_threads(cluster)
               ? index + 1
               : 0;
}

static void try_to_cancel(Step *step, unsigned lane)
{
    Location target = locate_shared(step, operand_at(step, 0), step->operation->space, lane);
    Location barrier = locate_shared(step, operand_at(step, 1), step->operation->space, lane);
    Datum response = {.value = known_scalar(next_response(step))};
    EACH_LANE_OF (block, has_modifier(step->operation, MOD_MULTICAST) ? low_bits(step->machine->blocks.count)
                                                                      : lane_bit(target.owner)) {
        target.owner = barrier.owner = block;
        Mbarrier *mbarrier = find_mbarrier(step, lane, &barrier);
        if (!mbarrier)
            return;
        Toucher toucher = toucher_of_phase(step, mbarrier, TOUCH_WRITES);
        if (touch_range(&toucher, lane_bit(lane), target, RESPONSE_BYTES, 0))
            store_datum(step, lane, &target, sizeof(uint64_t), &response);
        complete_bytes(step, lane, mbarrier, RESPONSE_BYTES);
    }
}

static uint64_t answer(const Step *step, uint64_t response, unsigned element)
{
    BlockShape grid = step->machine->plan.launch.grid, cluster = step->machine->plan.launch.cluster;
    uint64_t index = response - !!response, columns = grid.x / cluster.x, rows = grid.y / cluster.y;
    const uint64_t first_block[] = {index % columns * cluster.x, index / columns % rows * cluster.y,
                                    index / columns / rows * cluster.z, 0};
    if (has_modifier(step->operation, MOD_IS_CANCELED))
        return response != 0;
    return first_block[has_modifier(step->operation, MOD_FIRST_Y)   ? 1
                       : has_modifier(step->operation, MOD_FIRST_Z) ? 2
                                                                    : element];
}

void run_launch_control(Step *step)
{
    if (step->operation->opcode == OP_CLUSTERLAUNCHCONTROL_TRY_CANCEL) {
        EACH_LANE_OF (lane, step->lanes)
            try_to_cancel(step, lane);
        return;
    }
    const WarpValue *response =
        read_operand(step, operand_at(step, 1), TYPE_B64, &step->machine->operands[0]);
    write_fresh_values(step, DEFINED_AS_OPAQUE);
    for (unsigned element = 0; element < 4 && is_uniform(response) && is_known_everywhere(response);
         element++) {
        set_uniform(&step->machine->result, known_scalar(answer(step, response->common.number, element)), 0);
        write_value(step, written_element(step, operand_at(step, 0), element), &step->machine->result);
    }
}
