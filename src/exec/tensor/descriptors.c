/* The shared memory that a matrix descriptor stands for; see "Shared Memory Matrix Layout" in the ISA. */
#include "exec/checks/checks.h"
#include "exec/tensor/tensor.h"

enum {
    PATTERN_ROWS = 8
};

static uint64_t descriptor_field(uint64_t descriptor, unsigned first_bit)
{
    return (descriptor >> first_bit & low_bits(14)) * LINE_BYTES;
}

/* The line at that place across a matrix and along it, where "along" is the direction of adjacent elements.
 */
static uint64_t line_address(const SharedMatrix *matrix, uint32_t across, uint32_t along)
{
    uint64_t leading = descriptor_field(matrix->descriptor, 16),
             stride = descriptor_field(matrix->descriptor, 32);
    uint32_t width = matrix->swizzle_bytes, lines = width / LINE_BYTES;
    bool is_swapped = matrix->is_transposed && lines == 1;
    uint64_t address = descriptor_field(matrix->descriptor, 0) + across % PATTERN_ROWS * width +
                       across / PATTERN_ROWS * (is_swapped ? leading : stride) + along % lines * LINE_BYTES +
                       along / lines * (is_swapped ? stride : leading);
    return address ^ (address >> 7 & (lines - 1)) * LINE_BYTES;
}

void read_shared_matrix(const Toucher *toucher, unsigned lane, uint32_t block, SharedMatrix matrix)
{
    Step *step = toucher->step;
    if (!step->machine->plan.checks || step->machine->is_surveying)
        return;
    uint32_t per_line = 8 * LINE_BYTES / matrix.element_bits;
    uint32_t first_across = matrix.is_transposed ? 0 : matrix.first_row,
             first_along = matrix.is_transposed ? matrix.first_row / per_line : 0;
    uint32_t across_count = matrix.is_transposed ? 8 * matrix.row_bytes / matrix.element_bits : matrix.rows;
    uint32_t along_count = matrix.is_transposed ? matrix.rows / per_line : matrix.row_bytes / LINE_BYTES;
    Location location = shared_location(step, descriptor_field(matrix.descriptor, 0));
    location.owner = block;
    for (uint32_t across = first_across; across < first_across + across_count; across++)
        for (uint32_t along = first_along; along < first_along + along_count; along++) {
            location.address.number = line_address(&matrix, across, along);
            if (!touch_range(toucher, lane_bit(lane), location, LINE_BYTES, 0))
                return;
        }
    step->machine->steps += across_count * along_count / 2;
}
