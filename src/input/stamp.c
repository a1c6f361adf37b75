#include "input/stamp.h"

#include <sys/stat.h>
#include <time.h>

#include "input/siblings.h"

/* File times are as coarse as this, so a second change that soon might not move them. */
enum {
    SETTLING_SECONDS = 2
};

/* Unlike the modification time, the status-change time cannot be set back. */
static bool add_status(Digest *stamp, const struct stat *status)
{
    digest_add_number(stamp, (uint64_t)status->st_size);
    digest_add_number(stamp, status->st_ino);
    digest_add_number(stamp, (uint64_t)status->st_mtim.tv_sec);
    digest_add_number(stamp, (uint64_t)status->st_mtim.tv_nsec);
    digest_add_number(stamp, (uint64_t)status->st_ctim.tv_sec);
    digest_add_number(stamp, (uint64_t)status->st_ctim.tv_nsec);
    return S_ISREG(status->st_mode) && time(NULL) - status->st_ctim.tv_sec > SETTLING_SECONDS;
}

static bool has_sibling(const char *path, const char *extension)
{
    g_autofree char *sibling = with_extension(path, extension);
    return !g_str_equal(sibling, path) && g_file_test(sibling, G_FILE_TEST_EXISTS);
}

static bool add_triton_files(Digest *stamp, const char *path)
{
    for (const char *const *extension = triton_extensions; *extension; extension++) {
        g_autofree char *sibling = with_extension(path, *extension);
        struct stat status;
        if (lstat(sibling, &status) == 0 && !(stat(sibling, &status) == 0 && add_status(stamp, &status)))
            return false;
    }
    return true;
}

Digest stamp_of(const char *path, bool named)
{
    Digest stamp = digest_of(text_of(path));
    digest_add_number(&stamp, named);
    struct stat status;
    bool vouches = !g_str_equal(path, "-") && stat(path, &status) == 0 && add_status(&stamp, &status) &&
                   (named || !(has_sibling(path, ".ptx") || has_sibling(path, ".cubin"))) &&
                   add_triton_files(&stamp, path);
    return vouches ? stamp : (Digest){0};
}

int64_t file_written_at(const char *path)
{
    struct stat status;
    if (g_str_equal(path, "-") || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return 0;
    return status.st_mtim.tv_sec * G_USEC_PER_SEC + status.st_mtim.tv_nsec / 1000;
}
