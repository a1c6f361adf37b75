/* Decides by its bytes what a file or an archive member is, and hands it to that reader. */
#include "input/bytes.h"
#include "input/cubin/cubin.h"
#include "input/fatbin.h"
#include "input/pickle.h"
#include "input/ptx_text.h"

enum {
    BINARY_PROBE = 4096
};

bool is_container(Text bytes)
{
    return is_fatbin(bytes) || is_host_binary(bytes) || is_archive(bytes) || is_pickle(bytes);
}

static bool is_lfs_pointer(Text bytes)
{
    return text_starts_with(bytes, "version https://git-lfs.github.com/spec/");
}

/* macOS writes these as ._NAME beside each file that it archives or copies. */
static bool is_apple_double(Text bytes)
{
    return bytes_u32(bytes, 0) == 0x07160500;
}

/* Whether the name alone makes it an error that the content holds no code. */
static bool is_code_missing(const char *source, Text bytes)
{
    Promise promise = promise_of(source);
    if (promise == PROMISE_PTX && text_contains(bytes, "#define"))
        return false; /* macros for other files to include */
    return promise >= PROMISE_CODE ? !is_apple_double(bytes) : promise && is_lfs_pointer(bytes);
}

bool content_may_hold_code(const char *source, Text head)
{
    if (promise_of(source) == PROMISE_PTX)
        return true;
    if (is_pickle(head))
        return is_pickled_cache(source, head) || is_code_missing(source, head);
    head = without_cupy_header(head);
    if (is_cubin(head) || is_container(head) || is_code_missing(source, head) || ptx_text_is_utf16(head))
        return true;
    g_auto(Blob) blob = blob_take(g_bytes_new_static(head.data, head.length));
    g_auto(Blob) text = ptx_text_decode(&blob);
    return ptx_text_opens_as_ptx(text.bytes);
}

static Payload plain_payload(const Blob *blob)
{
    return (Payload){.stored = blob_part(blob, blob->bytes), .size = blob->bytes.length};
}

/* A .ptx file that is written for the preprocessor may leave every directive to another file. */
static bool is_ptx(const Content *content, Text text)
{
    if (promise_of(content->source) == PROMISE_PTX)
        return ptx_text_has_directive(text) || text_contains(text, "#include");
    return content->named ? ptx_text_has_directive(text) : ptx_text_opens_as_ptx(text);
}

static InputUnit *ptx_unit(const Content *content)
{
    g_auto(Blob) text = ptx_text_decode(content->blob);
    if (!text.owner || !is_ptx(content, text.bytes))
        return NULL;
    InputUnit *unit = walk_new_unit(content->source);
    if (text.bytes.length > PTX_SIZE_LIMIT)
        diagnose(&unit->diagnostics, &unit->arena, SEVERITY_ERROR, PTX_TOO_LARGE);
    else
        unit->ptx = plain_payload(&text);
    return unit;
}

static InputUnit *cubin_unit(const Content *content)
{
    InputUnit *unit = walk_new_unit(content->source);
    unit->cubin = plain_payload(content->blob);
    unit->target = cubin_target(content->blob->bytes, &unit->arena);
    return unit;
}

static const char *why_no_code(const Content *content)
{
    Text bytes = content->blob->bytes;
    if (!bytes.length)
        return "the file is empty";
    if (is_lfs_pointer(bytes))
        return "the file is a Git LFS pointer; run 'git lfs pull' to fetch it";
    if (is_mach_o(bytes))
        return MACH_O_IS_NOT_READ;
    if (text_starts_with(bytes, "!<thin>"))
        return "a thin archive holds only the names of its objects; name those instead";
    if (is_archive(bytes))
        return "nothing in this archive holds PTX or a cubin";
    if (is_container(bytes))
        return "no PTX or cubin was found in this binary";
    if (promise_of(content->source) == PROMISE_CODE)
        return "the file is neither a cubin nor a fatbin, whatever its name says";
    bool binary = !ptx_text_is_utf16(bytes) && memchr(bytes.data, '\0', MIN(bytes.length, BINARY_PROBE));
    return binary ? "a binary file, not PTX" : "the text is not PTX";
}

static InputUnit *complaint_unit(const Content *content, Severity severity)
{
    InputUnit *unit = walk_new_unit(content->source);
    diagnose(&unit->diagnostics, &unit->arena, severity, "%s%s",
             is_mach_o(content->blob->bytes) ? "" : "no GPU code: ", why_no_code(content));
    return unit;
}

InputUnit *content_as_unit(const Content *content)
{
    Text bytes = content->blob->bytes;
    if (is_container(bytes))
        return NULL;
    g_auto(Blob) code = blob_part(content->blob, without_cupy_header(bytes));
    InputUnit *unit =
        (is_cubin(code.bytes) ? cubin_unit : ptx_unit)(&(Content){content->source, &code, content->named});
    if (unit || content->named)
        return unit;
    if (is_code_missing(content->source, bytes))
        return complaint_unit(content, SEVERITY_ERROR);
    /* The segment in which nvcc put fatbins on macOS. */
    return is_mach_o(bytes) && text_contains(bytes, "__NV_CUDA") ? complaint_unit(content, SEVERITY_WARNING)
                                                                 : NULL;
}

void content_read(Walk *walk, const Content *content)
{
    size_t found = walk->found;
    Text bytes = content->blob->bytes;
    InputUnit *unit = content_as_unit(content);
    if (unit)
        walk_emit(walk, unit);
    else if (is_archive(bytes))
        archive_read_members(walk, content);
    else if (is_fatbin(bytes))
        fatbin_read_file(walk, content);
    else if (is_host_binary(bytes))
        host_binary_read(walk, content);
    else if (content->named ? is_pickle(bytes) : is_pickled_cache(content->source, bytes))
        pickle_read_members(walk, content);
    /* nvcc --keep leaves fatbins with no entries, or with only LTO IR. */
    bool must_hold_code = content->named || (!is_fatbin(bytes) && is_code_missing(content->source, bytes));
    if (must_hold_code && walk->found == found)
        walk_emit(walk, complaint_unit(content, SEVERITY_ERROR));
}

void input_walk_bytes(const InputOptions *options, const char *source, GBytes *bytes, InputVisitor *visit,
                      void *context)
{
    Walk walk = {.options = options, .visit = visit, .context = context};
    g_auto(Blob) blob = blob_take(g_bytes_ref(bytes));
    content_read(&walk, &(Content){source, &blob, true});
}
