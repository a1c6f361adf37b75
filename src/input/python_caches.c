/* The kernel caches of CuPy, Numba and TorchInductor. The last two are pickles, and are read as archives
   whose members are the strings that hold code. */
#include "base/target.h"
#include "input/bytes.h"
#include "input/cubin/cubin.h"
#include "input/ptx_text.h"
#include "input/walk.h"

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

/* A pickle is only scanned for its strings and small numbers. Nothing in it is built or run. */
typedef struct {
    Text rest;         /* from the next opcode on */
    Text last;         /* the string just read, for the memo */
    VECTOR(Text) memo; /* an entry that is no string has NULL data */
    Arena *arena;
} Pickle;

typedef enum {
    PICKLE_STRING, /* a str, bytes or bytearray, or a reference to an earlier one */
    PICKLE_BYTE,   /* an integer under 256, as its one byte */
    PICKLE_END,
    PICKLE_CORRUPT,
} PickleItem;

/* The opcodes are those that Python's pickletools module describes. */
#define STRING_OPCODES "CBX\x8C\x8D\x8E\x96"

enum {
    OPCODE_STOP = '.',
    OPCODE_BYTE = 'K',
    OPCODE_GET = 'h',
    OPCODE_LONG_GET = 'j',
    OPCODE_MEMOIZE = 0x94,
    OPCODE_FRAME = 0x95,
};

/* Each opcode is followed by a field of this size, which may give the length of further bytes. */
static const struct {
    const char *opcodes;
    uint8_t size;
    bool is_length;
} layouts[] = {
    {"(.012NQRab}e]ost)u\x81\x85\x86\x87\x88\x89\x8F\x90\x91\x92\x93\x94\x97\x98", 0, false},
    {"Kh\x80\x82", 1, false},
    {"M\x83", 2, false},
    {"Jj\x84", 4, false},
    {"G\x95", 8, false},
    {"C\x8A\x8C", 1, true},
    {"BX\x8B", 4, true},
    {"\x8D\x8E\x96", 8, true},
};

bool is_pickle(Text bytes)
{
    return text_starts_with(bytes, "\x80\x04") || text_starts_with(bytes, "\x80\x05");
}

/* Takes the next opcode and its argument off the front. Returns 0 if it is unknown or cut. */
static uint8_t take_opcode(Text *rest, Text *argument)
{
    uint8_t opcode = (uint8_t)bytes_field(*rest, 0, 1);
    for (size_t i = 0; opcode && i < G_N_ELEMENTS(layouts); i++) {
        if (!strchr(layouts[i].opcodes, opcode))
            continue;
        uint64_t start = 1 + (layouts[i].is_length ? layouts[i].size : 0);
        uint64_t size = layouts[i].is_length ? bytes_field(*rest, 1, layouts[i].size) : layouts[i].size;
        if (!bytes_hold(*rest, start, size))
            return 0;
        *argument = bytes_range(*rest, start, size);
        *rest = bytes_from(*rest, start + size);
        return opcode;
    }
    return 0;
}

static Text string_given(const Pickle *pickle, uint8_t opcode, Text argument)
{
    if (opcode != OPCODE_GET && opcode != OPCODE_LONG_GET)
        return strchr(STRING_OPCODES, opcode) ? argument : (Text){0};
    uint64_t index = bytes_field(argument, 0, argument.length);
    return index < pickle->memo.count ? pickle->memo.items[index] : (Text){0};
}

/* Sets `value` for a string or a byte. */
static PickleItem pickle_next(Pickle *pickle, Text *value)
{
    for (uint8_t opcode; (opcode = take_opcode(&pickle->rest, value));) {
        if (opcode == OPCODE_STOP)
            return PICKLE_END;
        if (opcode == OPCODE_MEMOIZE)
            VECTOR_PUSH(pickle->arena, pickle->memo, pickle->last);
        if (opcode != OPCODE_FRAME)
            pickle->last = string_given(pickle, opcode, *value);
        if (opcode == OPCODE_BYTE)
            return PICKLE_BYTE;
        if (opcode != OPCODE_FRAME && pickle->last.data) {
            *value = pickle->last;
            return PICKLE_STRING;
        }
    }
    return PICKLE_CORRUPT;
}

/* The part of the path that starts at one of Inductor's cache folders, or NULL. */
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
    MemberQueue *members;
    GHashTable *visited; /* where the strings start, since a pickle may refer to one any number of times */
    Interner codes;      /* Inductor may hold a cubin twice */
    Interner names;
    /* The fields of the Triton file that Inductor is bundling. */
    Text hash, filename;
    unsigned device;
} CacheReader;

/* Inductor bundles copies of the files in triton/DEVICE/HASH, which is usually in the same cache. True if the
   walk also reads that file itself. */
static bool is_read_as_file(CacheReader *reader, const char *name)
{
    const char *source = reader->content->source;
    const char *folder = inductor_folder_in(source);
    if (!folder)
        return false;
    const char *copy = arena_format(&reader->arena, "%.*striton/%u/%s", (int)(folder - source), source,
                                    reader->device, name);
    if (reader->walk->archive)
        return archive_has_member(reader->walk->archive, copy);
    for (const char *const *path = reader->walk->options->paths; *path; path++)
        if (g_str_has_prefix(copy, *path))
            return g_file_test(copy, G_FILE_TEST_IS_REGULAR);
    return false;
}

static void add_member(CacheReader *reader, const char *name, Text bytes)
{
    const char *source = arena_format(&reader->arena, "%s!%s", reader->content->source, name);
    if (!member_queue_wants(reader->members, source, bytes))
        return;
    g_auto(Blob) blob = blob_part(reader->content->blob, bytes);
    member_queue_add(reader->members, &(Content){source, &blob, false});
}

static void add_bundled_file(CacheReader *reader, Text bytes)
{
    const char *name = arena_format(&reader->arena, "%.*s%s%.*s", TEXT_ARGS(reader->hash),
                                    reader->hash.length ? "/" : "", TEXT_ARGS(reader->filename));
    interner_add(&reader->codes, &reader->arena, bytes);
    if (!is_read_as_file(reader, name))
        add_member(reader, name, bytes);
}

/* Numba keeps PTX and a cubin for each target. They are given one stem, so that they are joined. */
static void add_unnamed_code(CacheReader *reader, Text bytes)
{
    uint32_t count = reader->codes.texts.count;
    if (interner_add(&reader->codes, &reader->arena, bytes) < count)
        return;
    const char *target = is_cubin(bytes) ? cubin_target(bytes, &reader->arena)
                                         : arena_text(&reader->arena, ptx_text_target(bytes));
    unsigned number = (unsigned)target_number(target);
    const char *extension = is_cubin(bytes) ? "cubin" : "ptx";
    const char *name = arena_format(&reader->arena, "sm_%u.%s", number, extension);
    if (!interner_insert(&reader->names, &reader->arena, text_of(name)))
        name = arena_format(&reader->arena, "sm_%u-%u.%s", number, count + 1, extension);
    add_member(reader, name, bytes);
}

static void note_field(CacheReader *reader, Text key, Text value)
{
    if (text_is(key, "kernel_hash"))
        reader->hash = bytes_range(value, 0, LONGEST_NAME);
    else if (text_is(key, "filename"))
        reader->filename = bytes_range(value, 0, LONGEST_NAME);
}

/* Returns false if the pickle is cut or corrupt. Numba and Inductor both nest pickles as bytes. */
static bool read_pickle(CacheReader *reader, Pickle *pickle, unsigned depth)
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
    CacheReader reader = {walk, content, .visited = visited, .hash = text_of("")};
    Pickle pickle = {.rest = bytes, .arena = &reader.arena};
    reader.members = member_queue_open(walk);
    if (!read_pickle(&reader, &pickle, 0))
        walk_report(walk, content->source, SEVERITY_ERROR, "the pickle is cut or corrupt at offset %zu",
                    bytes.length - pickle.rest.length);
    member_queue_close(reader.members);
    arena_free(&reader.arena);
}
