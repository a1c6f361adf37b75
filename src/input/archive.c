/* Streams through static libraries, zip and tar files and compressed files, with libarchive. Only a member
   whose first bytes could lead to GPU code is unpacked whole. */
#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <inttypes.h>
#include <locale.h>

#include "input/bytes.h"
#include "input/walk.h"

enum {
    DEEPEST_NESTING = 8,
    HEAD_SIZE = 64 << 10,
    BLOCK_SIZE = 1 << 20,
    BYTES_BETWEEN_DROPS = 16 << 20,
    TAR_MAGIC_OFFSET = 257,
    /* These limit what one file may unpack to. Real GPU code shrinks by 30 times at most. */
    BUDGET_RATIO = 200,
    BUDGET_BASE = 512 << 20,
};

struct ArchiveReader {
    Walk *walk;
    const Content *content;
    struct archive *archive;
    locale_t utf8;
    GHashTable *names; /* counts the members of each name so far */
    char *block;
    int64_t dropped_at;
    MemberQueue *members;
    GHashTable *listing; /* every member's source, once one has been asked for */
    size_t mach_o_members;
    GPtrArray *links; /* the source and then the target of each link that is named as code */
};

bool is_archive(Text bytes)
{
    static const char *const magics[] = {
        "!<arch>\n",        "PK\x03\x04", "\x1F\x8B\x08", /* gzip */
        "\x28\xB5\x2F\xFD",                               /* zstd */
        "\x50\x2A\x4D\x18", /* a skippable frame of zstd, with which pzstd starts */
        "\x04\x22\x4D\x18", /* LZ4 */
        "\x02\x21\x4C\x18", /* its legacy form */
        "\xFD\x37zXZ",      NULL,
    };
    if (text_any(bytes, text_starts_with, magics))
        return true;
    Text tar = bytes_range(bytes, TAR_MAGIC_OFFSET, 8);
    return (text_starts_with(bytes, "BZh") && text_starts_with(bytes_from(bytes, 4), "1AY&SY")) ||
           (text_starts_with(tar, "ustar") && memchr(tar.data, '\0', tar.length));
}

/* The filters are named one by one, because some of libarchive's others run outside programs. */
static struct archive *archive_new(void)
{
    struct archive *archive = archive_read_new();
    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_zstd(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_lz4(archive);
    archive_read_support_format_ar(archive);
    archive_read_support_format_tar(archive);
    archive_read_support_format_zip(archive);
    archive_read_support_format_raw(archive);
    archive_read_support_format_empty(archive);
    return archive;
}

static void fail(const ArchiveReader *reader, const char *source)
{
    const char *reason = archive_error_string(reader->archive);
    walk_report(reader->walk, source, SEVERITY_ERROR,
                "the archive is cut or corrupt near offset %" PRId64 ": %s",
                archive_filter_bytes(reader->archive, -1), reason ? reason : "it ends too soon");
}

static void drop_pages_read(ArchiveReader *reader)
{
    int64_t position = archive_filter_bytes(reader->archive, -1);
    if (ABS(position - reader->dropped_at) < BYTES_BETWEEN_DROPS)
        return;
    blob_drop_pages(reader->content->blob, reader->content->blob->bytes);
    reader->dropped_at = position;
}

/* Appends up to `size` bytes of the member, and sets `read` to them. */
static bool unpack_block(ArchiveReader *reader, const char *source, Spool *spool, size_t size, Text *read)
{
    la_ssize_t count = archive_read_data(reader->archive, reader->block, size);
    *read = (Text){reader->block, (size_t)MAX(count, 0)};
    drop_pages_read(reader);
    Walk *walk = reader->walk;
    walk->unpack_budget -= MIN(walk->unpack_budget, spool->size ? read->length : 0);
    if (count < 0)
        fail(reader, source);
    else if (!walk->unpack_budget)
        walk_report(walk, source, SEVERITY_ERROR,
                    "refused: the file unpacks to more than the limit of 512 MiB plus 200 times its size");
    else if (!spool_append(spool, *read))
        walk_report(walk, source, SEVERITY_ERROR, "cannot unpack into %s: %s", g_get_tmp_dir(),
                    g_strerror(errno));
    else
        return true;
    return false;
}

/* Returns false if the member could not be read whole. */
static bool read_member(ArchiveReader *reader, const char *source, bool named)
{
    g_auto(Spool) spool = {0};
    Text read;
    bool whole = unpack_block(reader, source, &spool, HEAD_SIZE, &read);
    if (whole && !named && is_mach_o(read)) {
        reader->mach_o_members++;
        return true;
    }
    if (!whole || !(named || member_queue_wants(reader->members, source, read)))
        return whole;
    reader->walk->unpack_budget -= MIN(reader->walk->unpack_budget - 1, read.length);
    while (whole && read.length)
        whole = unpack_block(reader, source, &spool, BLOCK_SIZE, &read);
    g_auto(Blob) blob = whole ? spool_finish(&spool) : (Blob){0};
    if (blob.owner)
        member_queue_add(reader->members, &(Content){source, &blob, named});
    else if (whole)
        walk_report(reader->walk, source, SEVERITY_ERROR, "cannot read: %s", g_strerror(errno));
    return whole;
}

/* A static library may hold several members of one name, so the later ones are numbered. */
static char *member_source(ArchiveReader *reader, struct archive_entry *entry)
{
    const char *name = archive_entry_pathname(entry);
    char *source = g_strconcat(reader->content->source, "!", name ? name : "?", NULL);
    unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(reader->names, source)) + 1;
    char *distinct = count == 1 ? g_strdup(source) : g_strdup_printf("%s(%u)", source, count);
    g_hash_table_insert(reader->names, source, GUINT_TO_POINTER(count));
    return distinct;
}

/* libarchive converts names to the locale's encoding, and the program runs in the C locale. */
static int next_header(const ArchiveReader *reader, struct archive_entry **entry)
{
    locale_t previous = uselocale(reader->utf8);
    int status = archive_read_next_header(reader->archive, entry);
    uselocale(previous);
    return status;
}

/* The members of a static library have no file type. */
static bool holds_bytes(struct archive_entry *entry)
{
    return (archive_entry_filetype(entry) == AE_IFREG || !archive_entry_filetype(entry)) &&
           !archive_entry_hardlink(entry);
}

/* The member may not have been reached yet, so the archive is read a second time for its names. */
bool archive_has_member(ArchiveReader *reader, const char *source)
{
    if (!reader->listing) {
        reader->listing = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        ArchiveReader lister = {.content = reader->content,
                                .archive = archive_new(),
                                .utf8 = reader->utf8,
                                .names = reader->listing};
        Text bytes = reader->content->blob->bytes;
        struct archive_entry *entry;
        if (archive_read_open_memory2(lister.archive, bytes.data, bytes.length, BLOCK_SIZE) == ARCHIVE_OK)
            while (next_header(&lister, &entry) == ARCHIVE_OK)
                g_free(member_source(&lister, entry));
        archive_read_free(lister.archive);
    }
    return g_hash_table_contains(reader->listing, source);
}

static void report_mach_o(const ArchiveReader *reader, bool is_all_there_is)
{
    size_t count = reader->mach_o_members;
    if (count)
        walk_report(reader->walk, reader->content->source,
                    reader->content->named && is_all_there_is ? SEVERITY_ERROR : SEVERITY_WARNING,
                    "skipped %zu %s: " MACH_O_IS_NOT_READ, count, count == 1 ? "member" : "members");
}

static void note_link(ArchiveReader *reader, struct archive_entry *entry)
{
    const char *name = archive_entry_pathname(entry);
    const char *target = archive_entry_symlink(entry);
    if (!name || !target || name_kind(name) < NAMED_AS_CODE)
        return;
    g_ptr_array_add(reader->links, g_strconcat(reader->content->source, "!", name, NULL));
    g_ptr_array_add(reader->links, g_strdup(target));
}

/* A link's target may be the path that the member had before it was packed, so only base names are
   compared. */
static void report_dangling_links(const ArchiveReader *reader)
{
    g_autoptr(GHashTable) members = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GHashTableIter names;
    g_hash_table_iter_init(&names, reader->names);
    for (void *source; reader->links->len && g_hash_table_iter_next(&names, &source, NULL);)
        g_hash_table_add(members, g_path_get_basename((char *)source + strlen(reader->content->source) + 1));
    for (unsigned at = 0; at < reader->links->len && !reader->walk->stopped; at += 2) {
        const char *target = reader->links->pdata[at + 1];
        g_autofree char *name = g_path_get_basename(target);
        if (!g_hash_table_contains(members, name))
            walk_report(reader->walk, reader->links->pdata[at], SEVERITY_ERROR,
                        "cannot read: it is a link to %s, which is not in the archive", target);
    }
}

static void read_members(ArchiveReader *reader)
{
    const Content *content = reader->content;
    bool whole = true;
    struct archive_entry *entry;
    for (int status; !reader->walk->stopped && reader->walk->unpack_budget &&
                     (status = next_header(reader, &entry)) != ARCHIVE_EOF;) {
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN) {
            if (whole)
                fail(reader, content->source);
            return;
        }
        if (archive_format(reader->archive) == ARCHIVE_FORMAT_RAW) {
            read_member(reader, content->source, content->named);
            return;
        }
        if (reader->walk->archive_depth == 1)
            reader->walk->archive_position = (uint64_t)archive_filter_bytes(reader->archive, -1);
        if (holds_bytes(entry)) {
            g_autofree char *source = member_source(reader, entry);
            whole = read_member(reader, source, false);
        } else {
            note_link(reader, entry);
        }
    }
}

void archive_read_members(Walk *walk, const Content *content)
{
    Text bytes = content->blob->bytes;
    if (walk->archive_depth == DEEPEST_NESTING) {
        walk_report(walk, content->source, SEVERITY_ERROR, "refused: archives are nested more than %d deep",
                    DEEPEST_NESTING);
        return;
    }
    if (walk->archive_depth++ == 0)
        walk->unpack_budget = BUDGET_BASE + (uint64_t)BUDGET_RATIO * bytes.length;
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *block = g_malloc(BLOCK_SIZE);
    g_autoptr(GPtrArray) links = g_ptr_array_new_with_free_func(g_free);
    ArchiveReader reader = {.walk = walk,
                            .content = content,
                            .archive = archive_new(),
                            .utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL),
                            .names = names,
                            .block = block,
                            .links = links};
    size_t found = walk->found;
    ArchiveReader *outer = walk->archive;
    walk->archive = &reader;
    reader.members = member_queue_open(walk);
    if (archive_read_open_memory2(reader.archive, bytes.data, bytes.length, BLOCK_SIZE) == ARCHIVE_OK)
        read_members(&reader);
    else
        fail(&reader, content->source);
    member_queue_close(reader.members);
    report_dangling_links(&reader);
    report_mach_o(&reader, walk->found == found);
    walk->archive = outer;
    g_clear_pointer(&reader.listing, g_hash_table_unref);
    archive_read_free(reader.archive);
    if (reader.utf8)
        freelocale(reader.utf8);
    walk->archive_depth--;
}
