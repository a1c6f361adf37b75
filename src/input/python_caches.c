/* The kernel caches of CuPy, Numba and TorchInductor. The last two are pickles, and are read as archives
   whose members are the strings that hold code. */
#include "base/interner.h"
#include "base/target.h"
#include "input/bytes.h"
#include "input/cubin/cubin.h"
#include "input/members.h"
#include "input/pickle.h"
#include "input/ptx_text.h"

#define CUPY_NAMES_MAGIC \
    "\x93"               \
    "CUPYNE"

enum {
    MD5_DIGITS = 32,
    SHA1_DIGITS = 40,
    PICKLE_PROBE = 4096,
    DEEPEST_PICKLE = 4,
    LONGEST_NAME = 255,
};

/* After the magic and a NUL come a count, and a length before each of that many names. */
static Text skip_cupy_names(Text bytes)
{
    Text rest = bytes_from(bytes, sizeof CUPY_NAMES_MAGIC + 4);
    for (uint32_t count = bytes_u32(bytes, sizeof CUPY_NAMES_MAGIC); count && rest.length; count--)
        rest = bytes_from(rest, UINT64_C(4) + bytes_u32(rest, 0));
    return rest;
}

Text without_cupy_header(Text bytes)
{
    size_t digits = 0;
    while (digits < MIN(bytes.length, SHA1_DIGITS) && g_ascii_isxdigit(bytes.data[digits]))
        digits++;
    if (digits != MD5_DIGITS && digits != SHA1_DIGITS)
        return bytes;
    Text rest = bytes_from(bytes, digits);
    return text_starts_with(rest, CUPY_NAMES_MAGIC) ? skip_cupy_names(rest) : rest;
}

/* Where in Inductor's cache folder the entry lies, or NULL. */
static const char *inductor_folder_in(const char *source)
{
    const char *folder = g_strrstr(source, "fxgraph/");
    return folder ? folder : g_strrstr(source, "aotautograd/");
}

bool is_pickled_cache(const char *source, Text bytes)
{
    Text head = bytes_range(bytes, 0, PICKLE_PROBE);
    return is_pickle(bytes) && (g_str_has_suffix(source, ".nbc") || inductor_folder_in(source) ||
                                text_contains(head, "numba.cuda") || text_contains(head, "torch._inductor"));
}

typedef struct {
    Walk *walk;
    const Content *content;
    Arena arena;
    Siblings siblings;
    GHashTable *visited; /* where the strings start, since a pickle may refer to one any number of times */
    Interner codes;      /* Inductor may hold a cubin twice */
    Interner names;
    /* The fields of the Triton file that Inductor is bundling. */
    Text hash, filename;
    unsigned device;
} Reader;

/* Inductor bundles copies of the files in triton/DEVICE/HASH, which is usually in the same cache. */
static bool is_read_as_file(Reader *reader, const char *name)
{
    const char *source = reader->content->source;
    const char *folder = inductor_folder_in(source);
    return folder &&
           walk_meets(reader->walk, arena_format(&reader->arena, "%.*striton/%u/%s", (int)(folder - source),
                                                 source, reader->device, name));
}

static void add_member(Reader *reader, const char *name, Text bytes)
{
    const char *source = arena_format(&reader->arena, "%s!%s", reader->content->source, name);
    if (!archive_member_is_wanted(reader->walk, &reader->siblings, source, bytes))
        return;
    g_auto(Blob) blob = blob_part(reader->content->blob, bytes);
    archive_take_member(reader->walk, &reader->siblings, &(Content){source, &blob, false});
}

static void add_bundled_file(Reader *reader, Text bytes)
{
    const char *name = arena_format(&reader->arena, "%.*s%s%.*s", TEXT_ARGS(reader->hash),
                                    reader->hash.length ? "/" : "", TEXT_ARGS(reader->filename));
    interner_add(&reader->codes, &reader->arena, bytes);
    if (!is_read_as_file(reader, name))
        add_member(reader, name, bytes);
}

/* Numba keeps PTX and a cubin for each target, and one stem pairs them. */
static void add_unnamed_code(Reader *reader, Text bytes)
{
    uint32_t count = reader->codes.texts.count;
    if (interner_add(&reader->codes, &reader->arena, bytes) < count)
        return;
    const char *target = is_cubin(bytes) ? cubin_target(bytes, &reader->arena)
                                         : arena_text(&reader->arena, ptx_text_target(bytes));
    unsigned number = (unsigned)target_number(target);
    const char *extension = is_cubin(bytes) ? "cubin" : "ptx";
    const char *name = arena_format(&reader->arena, "sm_%u.%s", number, extension);
    uint32_t named = reader->names.texts.count;
    if (interner_add(&reader->names, &reader->arena, text_of(name)) < named)
        name = arena_format(&reader->arena, "sm_%u-%u.%s", number, count + 1, extension);
    add_member(reader, name, bytes);
}

static void note_field(Reader *reader, Text key, Text value)
{
    if (text_is(key, "kernel_hash"))
        reader->hash = bytes_range(value, 0, LONGEST_NAME);
    else if (text_is(key, "filename"))
        reader->filename = bytes_range(value, 0, LONGEST_NAME);
}

/* False if it is cut or corrupt. Numba and Inductor both nest pickles as bytes. */
static bool read_pickle(Reader *reader, Pickle *pickle, unsigned depth)
{
    Text key = text_of(""), value;
    PickleItem item;
    for (; (item = pickle_next(pickle, &value)) < PICKLE_END; key = value) {
        if (item == PICKLE_BYTE) {
            reader->device = text_is(key, "device") ? (uint8_t)value.data[0] : reader->device;
            continue;
        }
        note_field(reader, key, value);
        if (!g_hash_table_add(reader->visited, (char *)value.data))
            continue;
        if (text_is(key, "payload") && reader->filename.length)
            add_bundled_file(reader, value);
        else if (is_cubin(value) || ptx_text_opens_as_ptx(value))
            add_unnamed_code(reader, value);
        else if (is_pickle(value) && depth < DEEPEST_PICKLE)
            read_pickle(reader, &(Pickle){.rest = value, .arena = &reader->arena}, depth + 1);
    }
    return item == PICKLE_END;
}

void pickle_read_members(Walk *walk, const Content *content)
{
    Text bytes = content->blob->bytes;
    g_autoptr(GHashTable) visited = g_hash_table_new(NULL, NULL);
    Reader reader = {walk, content, .visited = visited, .hash = text_of("")};
    Pickle pickle = {.rest = bytes, .arena = &reader.arena};
    siblings_begin(&reader.siblings, walk);
    if (!read_pickle(&reader, &pickle, 0))
        walk_report(walk, content->source, SEVERITY_ERROR, "the pickle is cut or corrupt at offset %zu",
                    bytes.length - pickle.rest.length);
    siblings_end(&reader.siblings);
    arena_free(&reader.arena);
}
