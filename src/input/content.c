/* Decides what a file or an archive member is, hands it to the reader for that kind, and passes the units
   that come of it to the walk's visitor. */
#include "input/bytes.h"
#include "input/cubin/cubin.h"
#include "input/fatbin.h"
#include "input/ptx_text.h"

enum {
    BINARY_PROBE = 4096
};

void walk_emit(Walk *walk, InputUnit *unit)
{
    walk->found +=
        input_unit_has_ptx(unit) || input_unit_has_cubin(unit) || diagnostics_have_error(&unit->diagnostics);
    uint64_t within = walk->archive ? walk->archive_position : MAX(unit->ptx.offset, unit->cubin.offset);
    unit->position = walk->file_start + MIN(within, walk->file_bytes);
    if (walk->stopped)
        input_unit_free(unit);
    else
        walk->stopped = !walk->visit(unit, walk->context);
}

void walk_report(Walk *walk, const char *source, Severity severity, const char *format, ...)
{
    g_autofree char *message = NULL;
    FORMAT_ARGUMENTS(message, format);
    InputUnit *unit = input_unit_new(source);
    diagnose(&unit->diagnostics, &unit->arena, severity, "%s", message);
    walk_emit(walk, unit);
}

/* Removes the first of the endings that the name has, in upper or lower case. */
static bool take_ending(Text *name, const char *const *endings)
{
    for (; *endings; endings++) {
        size_t length = strlen(*endings);
        if (name->length >= length &&
            g_ascii_strncasecmp(name->data + name->length - length, *endings, length) == 0) {
            name->length -= length;
            return true;
        }
    }
    return false;
}

/* The name without a library's version, the number of a repeated archive member, or a compressor's
   extension. */
static Text plain_name(const char *source)
{
    Text name = text_of(source);
    const char *repeat = g_str_has_suffix(source, ")") ? strrchr(source, '(') : NULL;
    if (repeat)
        name.length = (size_t)(repeat - source);
    take_ending(&name, STRINGS(".gz", ".zst", ".xz", ".bz2", ".lz4"));
    const char *library = g_strrstr_len(source, (gssize)name.length, ".so.");
    if (library && library + 4 + strspn(library + 4, G_CSET_DIGITS ".") >= source + name.length)
        name.length = (size_t)(library + strlen(".so") - source);
    return name;
}

/* Emacs locks an open file with a dangling link named .#NAME. */
static bool is_editor_lock(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    return g_str_has_prefix(name, ".#");
}

NameKind name_kind(const char *source)
{
    Text name = plain_name(source);
    if (is_editor_lock(source))
        return NAMED_AS_OTHER;
    if (take_ending(&name, STRINGS(".ptx")))
        return NAMED_AS_PTX;
    if (take_ending(&name, STRINGS(".cubin", ".fatbin")))
        return NAMED_AS_CODE;
    bool is_container = take_ending(&name, STRINGS(".so", ".a", ".o", ".dll", ".pyd", ".exe", ".lib", ".obj",
                                                   ".whl", ".zip", ".tar", ".tgz", ".nbc", ".pt2"));
    return is_container ? NAMED_AS_CONTAINER : NAMED_AS_OTHER;
}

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

/* True if the name makes it an error for this content to hold no code. */
static bool must_hold_code(const char *source, Text bytes)
{
    NameKind kind = name_kind(source);
    if (kind == NAMED_AS_PTX && text_contains(bytes, "#define"))
        return false; /* macros for other files to include */
    if (kind >= NAMED_AS_CODE)
        return !is_apple_double(bytes);
    return kind == NAMED_AS_CONTAINER && is_lfs_pointer(bytes);
}

bool content_may_hold_code(const char *source, Text head)
{
    if (name_kind(source) == NAMED_AS_PTX)
        return true;
    if (is_pickle(head))
        return is_pickled_cache(source, head) || must_hold_code(source, head);
    head = without_cupy_header(head);
    if (is_cubin(head) || is_container(head) || must_hold_code(source, head) || ptx_text_is_utf16(head))
        return true;
    return ptx_text_opens_as_ptx(text_without_mark(head));
}

static Payload plain_payload(const Blob *blob)
{
    return (Payload){.stored = blob_part(blob, blob->bytes), .size = blob->bytes.length};
}

/* A .ptx file that is written for the preprocessor may leave every directive to another file. */
static bool is_ptx(const Content *content, Text text)
{
    if (name_kind(content->source) == NAMED_AS_PTX)
        return ptx_text_has_directive(text) || text_contains(text, "#include");
    return content->named ? ptx_text_has_directive(text) : ptx_text_opens_as_ptx(text);
}

static InputUnit *ptx_unit(const Content *content)
{
    g_auto(Blob) text = ptx_text_decode(content->blob);
    if (!text.owner || !is_ptx(content, text.bytes))
        return NULL;
    InputUnit *unit = input_unit_new(content->source);
    if (text.bytes.length > PTX_SIZE_LIMIT)
        diagnose(&unit->diagnostics, &unit->arena, SEVERITY_ERROR, PTX_TOO_LARGE);
    else
        unit->ptx = plain_payload(&text);
    return unit;
}

static InputUnit *cubin_unit(const Content *content)
{
    InputUnit *unit = input_unit_new(content->source);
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
    if (name_kind(content->source) == NAMED_AS_CODE)
        return "the file is neither a cubin nor a fatbin, whatever its name says";
    bool binary = !ptx_text_is_utf16(bytes) && memchr(bytes.data, '\0', MIN(bytes.length, BINARY_PROBE));
    return binary ? "a binary file, not PTX" : "the text is not PTX";
}

static InputUnit *no_code_unit(const Content *content, Severity severity)
{
    InputUnit *unit = input_unit_new(content->source);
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
    Content bare = {content->source, &code, content->named};
    InputUnit *unit = is_cubin(code.bytes) ? cubin_unit(&bare) : ptx_unit(&bare);
    if (unit || content->named)
        return unit;
    if (must_hold_code(content->source, bytes))
        return no_code_unit(content, SEVERITY_ERROR);
    /* On macOS, nvcc put its fatbins in a segment of this name. */
    return is_mach_o(bytes) && text_contains(bytes, "__NV_CUDA") ? no_code_unit(content, SEVERITY_WARNING)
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
    else if (is_fatbin(bytes) || is_host_binary(bytes))
        binary_read_fatbins(walk, content);
    else if (content->named ? is_pickle(bytes) : is_pickled_cache(content->source, bytes))
        pickle_read_members(walk, content);
    /* nvcc --keep leaves fatbins with no entries, or with only LTO IR. */
    bool expects_code = content->named || (!is_fatbin(bytes) && must_hold_code(content->source, bytes));
    if (expects_code && walk->found == found)
        walk_emit(walk, no_code_unit(content, SEVERITY_ERROR));
}
