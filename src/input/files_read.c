#include "input/files_read.h"

#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/interner.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Arena arena;
static Interner identities;

void files_read_add(const char *path)
{
    struct stat file;
    if ((g_str_equal(path, "-") ? fstat(STDIN_FILENO, &file) : stat(path, &file)) != 0 ||
        !S_ISREG(file.st_mode))
        return;
    uint64_t identity[] = {file.st_dev, file.st_ino};
    pthread_mutex_lock(&lock);
    interner_add_copy(&identities, &arena, BYTES_OF(identity));
    pthread_mutex_unlock(&lock);
}

bool files_read_has(const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0)
        return false;
    uint64_t identity[] = {file.st_dev, file.st_ino};
    pthread_mutex_lock(&lock);
    bool is_read = interner_find(&identities, BYTES_OF(identity)) != NONE;
    pthread_mutex_unlock(&lock);
    return is_read;
}
