#include "input/blob.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "input/files.h"

enum {
    LARGEST_IN_MEMORY = 16 << 20,
    /* A small file is cheaper to copy, and a process may have only so many mappings. */
    SMALLEST_MAPPED = 16 << 10,
    /* The kernel maps the neighbours of a page that is touched. */
    PAGE_NEIGHBOURHOOD = 64 << 10,
};

Blob blob_take(GBytes *buffer)
{
    return (Blob){buffer, text_of_bytes(buffer), false};
}

static Blob map_file(int file)
{
    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(file, false, NULL);
    if (!mapped)
        return (Blob){0};
    Blob blob = blob_take(g_mapped_file_get_bytes(mapped));
    blob.is_mapped = true;
    return blob;
}

static Blob read_stream(int file)
{
    g_auto(Spool) spool = {0};
    char buffer[1 << 16];
    for (ssize_t count; (count = read(file, buffer, sizeof buffer));)
        if (count < 0 ? errno != EINTR : !spool_append(&spool, (Text){buffer, (size_t)count}))
            return (Blob){0};
    return spool_finish(&spool);
}

Blob blob_peek(const char *path)
{
    if (strcmp(path, "-") == 0)
        return read_stream(STDIN_FILENO);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return (Blob){0};
    struct stat status;
    bool maps = fstat(file, &status) == 0 && S_ISREG(status.st_mode) && status.st_size >= SMALLEST_MAPPED;
    Blob blob = maps ? map_file(file) : read_stream(file);
    int reason = errno;
    close(file);
    errno = reason;
    return blob;
}

Blob blob_open(const char *path)
{
    files_read_add(path);
    return blob_peek(path);
}

Blob blob_part(const Blob *blob, Text part)
{
    return (Blob){g_bytes_ref(blob->owner), part, blob->is_mapped};
}

void blob_drop_pages(const Blob *blob, Text part)
{
    if (!blob->is_mapped)
        return;
    size_t size;
    const char *start = g_bytes_get_data(blob->owner, &size);
    size_t offset = (size_t)(part.data - start);
    size_t begin = (offset - MIN(offset, PAGE_NEIGHBOURHOOD)) / PAGE_NEIGHBOURHOOD * PAGE_NEIGHBOURHOOD;
    size_t end = MIN(size, offset + part.length + PAGE_NEIGHBOURHOOD);
    madvise((char *)start + begin, end - begin, MADV_DONTNEED);
}

void blob_clear(Blob *blob)
{
    g_bytes_unref(blob->owner);
    *blob = (Blob){0};
}

static FILE *nameless_file(void)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "ptxstat-XXXXXX", NULL);
    int file = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    return file >= 0 && unlink(path) == 0 ? fdopen(file, "w") : NULL;
}

bool spool_append(Spool *spool, Text more)
{
    spool->size += more.length;
    if (spool->size > SPOOL_SIZE_LIMIT) {
        errno = EFBIG;
        return false;
    }
    if (!spool->memory)
        spool->memory = g_string_new(NULL);
    GString *memory = g_string_append_len(spool->memory, more.data, (gssize)more.length);
    if (spool->size <= LARGEST_IN_MEMORY)
        return true;
    spool->file = spool->file ? spool->file : nameless_file();
    bool is_written = spool->file && fwrite(memory->str, 1, memory->len, spool->file) == memory->len &&
                      fflush(spool->file) == 0;
    g_string_truncate(memory, 0);
    return is_written;
}

Blob spool_finish(Spool *spool)
{
    if (spool->file)
        return map_file(fileno(spool->file));
    return blob_take(spool->memory ? g_string_free_to_bytes(g_steal_pointer(&spool->memory))
                                   : g_bytes_new(NULL, 0));
}

void spool_clear(Spool *spool)
{
    if (spool->memory)
        g_string_free(spool->memory, true);
    if (spool->file)
        fclose(spool->file);
    *spool = (Spool){0};
}
