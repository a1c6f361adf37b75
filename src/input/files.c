#include "input/files.h"

#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "input/cubin/cubin.h"
#include "input/ptx_text.h"
#include "input/walk.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static FileSet files_read;

bool file_set_add(FileSet *set, const struct stat *file)
{
    uint64_t identity[] = {file->st_dev, file->st_ino};
    uint32_t count = set->identities.texts.count;
    return interner_add_copy(&set->identities, &set->arena, BYTES_OF(identity)) == count;
}

bool file_set_has(const FileSet *set, const struct stat *file)
{
    uint64_t identity[] = {file->st_dev, file->st_ino};
    return interner_find(&set->identities, BYTES_OF(identity)) != NONE;
}

void files_read_add(const char *path)
{
    struct stat file;
    if ((g_str_equal(path, "-") ? fstat(STDIN_FILENO, &file) : stat(path, &file)) != 0 ||
        !S_ISREG(file.st_mode))
        return;
    pthread_mutex_lock(&lock);
    file_set_add(&files_read, &file);
    pthread_mutex_unlock(&lock);
}

bool files_read_has(const char *path)
{
    struct stat file;
    pthread_mutex_lock(&lock);
    bool is_read = stat(path, &file) == 0 && file_set_has(&files_read, &file);
    pthread_mutex_unlock(&lock);
    return is_read;
}

/* Cuts off the last #NUMBER or !MEMBER. Returns false if there is none. */
static bool cut_last_part(char *path)
{
    for (size_t at = strlen(path); at-- > 0;) {
        if (path[at] == '!' || (path[at] == '#' && g_ascii_isdigit(path[at + 1]))) {
            path[at] = '\0';
            return true;
        }
    }
    return false;
}

const char *real_path(Arena *arena, const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    return arena_string(arena, real);
}

const char *file_of_source(Arena *arena, const char *source)
{
    char *path = arena_string(arena, g_str_equal(source, "-") ? "/dev/stdin" : source);
    while (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        if (!cut_last_part(path))
            return NULL;
    return real_path(arena, path);
}

bool file_is_binary(const char *path)
{
    g_auto(Blob) file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? blob_peek(path) : (Blob){0};
    return file.owner && (is_container(file.bytes) || is_cubin(file.bytes));
}

bool file_is_ptx(const char *path)
{
    g_auto(Blob) file = file_is_binary(path) ? (Blob){0} : blob_peek(path);
    g_auto(Blob) text = file.owner ? ptx_text_decode(&file) : (Blob){0};
    return text.owner && ptx_text_has_directive(text.bytes);
}

int64_t file_written_at(const char *path)
{
    struct stat status;
    if (!path || g_str_equal(path, "-") || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return 0;
    return status.st_mtim.tv_sec * G_USEC_PER_SEC + status.st_mtim.tv_nsec / 1000;
}
