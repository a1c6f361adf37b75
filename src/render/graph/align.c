#include "render/graph/align.h"

typedef struct {
    AlignScore *score;
    const void *context;
    uint32_t *partners;
    uint32_t new, new_end, old, old_end; /* the ranges that are not yet paired */
} Aligner;

static void trim_equal_ends(Aligner *left)
{
    while (left->new < left->new_end && left->old < left->old_end &&
           left->score(left->context, left->new, left->old) == SAME_SCORE)
        left->partners[left->new ++] = left->old++;
    while (left->new < left->new_end && left->old < left->old_end &&
           left->score(left->context, left->new_end - 1, left->old_end - 1) == SAME_SCORE)
        left->partners[--left->new_end] = --left->old_end;
}

/* Fills Needleman and Wunsch's table, with no cost for a gap. A cell holds the best score from there to the
   end of the window. */
static uint32_t *fill_table(const Aligner *left, size_t rows, size_t columns)
{
    size_t stride = columns + 1;
    uint32_t *best = g_new0(uint32_t, (rows + 1) * stride);
    for (size_t row = rows; row-- > 0;)
        for (size_t column = columns; column-- > 0;) {
            uint32_t *cell = &best[row * stride + column];
            uint32_t paired =
                cell[stride + 1] + left->score(left->context, left->new + row, left->old + column);
            *cell = MAX(paired, MAX(cell[1], cell[stride]));
        }
    return best;
}

/* Only the first half of a window is trusted, unless it reaches the end. */
static void align_window(Aligner *left)
{
    size_t rows = MIN(left->new_end - left->new, ALIGN_WINDOW);
    size_t columns = MIN(left->old_end - left->old, ALIGN_WINDOW);
    size_t stride = columns + 1;
    g_autofree uint32_t *best = fill_table(left, rows, columns);
    size_t last_row = left->new + rows == left->new_end ? rows : rows / 2;
    size_t last_column = left->old + columns == left->old_end ? columns : columns / 2;
    for (size_t row = 0, column = 0; row < last_row && column < last_column;) {
        const uint32_t *cell = &best[row * stride + column];
        uint32_t score = left->score(left->context, left->new, left->old);
        bool pairs = score && *cell == cell[stride + 1] + score;
        bool takes_new = pairs || *cell == cell[stride];
        bool takes_old = pairs || !takes_new || *cell == cell[stride + 1];
        if (pairs)
            left->partners[left->new] = left->old;
        row += takes_new, left->new += takes_new;
        column += takes_old, left->old += takes_old;
    }
}

uint32_t *align(Arena *arena, uint32_t new_count, uint32_t old_count, AlignScore *score, const void *context)
{
    Aligner left = {score, context, ARENA_NONES(arena, new_count), 0, new_count, 0, old_count};
    for (trim_equal_ends(&left); left.new < left.new_end &&left.old < left.old_end; trim_equal_ends(&left))
        align_window(&left);
    return left.partners;
}
