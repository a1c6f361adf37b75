#include "cli/progress.h"

#include <unistd.h>

#include "cli/messages.h"
#include "results/figures.h"

enum {
    QUIET_MICROSECONDS = 500000, /* a run as short as this shows nothing */
    REDRAW_MICROSECONDS = 100000,
    BAR_WIDTH = 24,
};

#define ERASE_LINE "\r\033[K"

Progress progress_start(const Invocation *invocation)
{
    bool has_terminal = isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    bool prints_results =
        invocation->command->shared & OPTIONS_OUTPUT && !invocation->output && isatty(STDOUT_FILENO);
    gint64 now = g_get_monotonic_time();
    return (Progress){has_terminal && !prints_results ? &invocation->pipeline.input : NULL, now,
                      .drawn_at = now + QUIET_MICROSECONDS};
}

static const char *bar_of(Arena *arena, double fraction)
{
    char bar[BAR_WIDTH + 1] = {0};
    for (int at = 0; at < BAR_WIDTH; at++)
        bar[at] = at < fraction * BAR_WIDTH ? '#' : '-';
    return arena_format(arena, "[%s] %2.0f%%", bar, floor(100 * fraction));
}

static const char *describe(Arena *arena, const Progress *progress, double seconds, uint64_t done_bytes,
                            size_t functions)
{
    const char *count = format_count(arena, functions, "function");
    if (!done_bytes || done_bytes > progress->total_bytes)
        return arena_format(arena, "%s in %s", count, format_seconds(arena, seconds));
    double fraction = (double)done_bytes / (double)progress->total_bytes;
    g_autofree char *rate = g_format_size((guint64)((double)done_bytes / seconds));
    return arena_format(arena, "%s  %s/s  %s left  %s", bar_of(arena, fraction), rate,
                        format_seconds(arena, seconds / fraction - seconds), count);
}

void progress_update(Progress *progress, uint64_t done_bytes, size_t functions)
{
    gint64 now = g_get_monotonic_time();
    if (!progress->input || now < progress->drawn_at + REDRAW_MICROSECONDS)
        return;
    if (!progress->is_measured)
        progress->total_bytes = progress->input->content ? 0 : input_total_bytes(progress->input);
    progress->is_measured = progress->is_on_screen = true;
    progress->drawn_at = now;
    g_auto(Arena) arena = {0};
    const char *line =
        describe(&arena, progress, (double)(now - progress->began) / G_USEC_PER_SEC, done_bytes, functions);
    /* A line that wrapped could not be erased. */
    size_t width = terminal_of(stderr, COLOR_NEVER).width - 1;
    fprintf(stderr, ERASE_LINE "%s", elide(&arena, line, width, ELIDE_END));
}

void progress_clear(Progress *progress)
{
    if (progress->is_on_screen)
        fputs(ERASE_LINE, stderr);
    progress->is_on_screen = false;
}
