#include "results/location.h"

#include "base/text.h"

/* Where toolkits, package managers and vendored copies keep headers. */
static const char *const library_folders[] = {
    "/usr/include/",
    "/usr/lib/",
    "/lib/clang/",
    "-linux/include/",
    "/bin/../include/",
    "/cuda/include/",
    "/CUDA/v",
    "/include/cuda/",
    "/include/cccl/",
    "/include/crt/",
    "/include/c++/",
    "/include/cub/",
    "/cub/cub/",
    "/include/thrust/",
    "/thrust/thrust/",
    "/include/cutlass/",
    "/include/cute/",
    "/site-packages/",
    "/dist-packages/",
    "/triton/language/",
    "/rustc/",
    "/.cargo/registry/",
    NULL,
};

bool is_library_path(const char *path)
{
    g_autofree char *folders = g_strdelimit(g_strconcat("/", path, NULL), "\\", '/');
    return text_any(text_of(folders), text_contains, library_folders);
}

void location_set_caller(SourceLocation *location, const SourceLocation *caller)
{
    if (caller && caller->depth + 1 == MOST_INLINED_FRAMES)
        caller = caller->inlined_at;
    location->inlined_at = caller;
    location->depth = caller ? caller->depth + 1 : 0;
}

bool location_is_own(const SourceLocation *location)
{
    return location->file && !is_library_path(location->file);
}

/* Neighbours in a chain often share their file's string, which then needs only one test. */
const SourceLocation *location_own(const SourceLocation *location)
{
    const char *tested = NULL;
    for (const SourceLocation *frame = location; frame; tested = frame->file, frame = frame->inlined_at)
        if (frame->file != tested && location_is_own(frame))
            return frame;
    return location;
}

const SourceLocation *location_shown(const SourceLocation *location)
{
    const SourceLocation *outermost = location_outermost(location);
    bool is_in_library = outermost != location && outermost->file && is_library_path(outermost->file);
    return is_in_library ? location_own(location) : outermost;
}

bool location_same_line(const SourceLocation *a, const SourceLocation *b)
{
    return a && b && a->line == b->line && g_strcmp0(a->file, b->file) == 0;
}
