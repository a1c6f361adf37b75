#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/leftover.h"
#include "cli/messages.h"
#include "render/folder.h"
#include "store/schema.h"

/* The temporary file that an interrupt must not leave behind. */
static Leftover unfinished;

static bool cannot_write(const char *path)
{
    print_error("cannot write %s: %s", path, g_strerror(errno ? errno : EIO));
    return false;
}

static bool is_file(const struct stat *file, const char *path)
{
    struct stat other;
    return stat(path, &other) == 0 && file->st_dev == other.st_dev && file->st_ino == other.st_ino;
}

static bool is_open_as(int descriptor, const char *path)
{
    struct stat file;
    return fstat(descriptor, &file) == 0 && is_file(&file, path);
}

bool is_same_file(const char *input, const char *output)
{
    struct stat file;
    int failed = strcmp(input, "-") == 0 ? fstat(STDIN_FILENO, &file) : stat(input, &file);
    return !failed && S_ISREG(file.st_mode) && is_file(&file, output);
}

/* Opens a temporary file beside the destination. If the path is a symbolic link, the link stays and its
   target is replaced. */
static FILE *open_beside(Output *output, const struct stat *existing)
{
    if (existing && access(output->path, W_OK) != 0)
        return NULL;
    output->destination = existing ? realpath(output->path, NULL) : g_strdup(output->path);
    if (!output->destination)
        return NULL;
    g_autofree char *folder = g_path_get_dirname(output->destination);
    g_autofree char *temporary = g_build_filename(folder, UNFINISHED_PREFIX "XXXXXX", NULL);
    int descriptor = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return NULL;
    output->temporary = g_steal_pointer(&temporary);
    leftover_forget(&unfinished);
    unfinished.path = output->temporary;
    leftover_note(&unfinished);
    if (existing)
        fchmod(descriptor, existing->st_mode & ACCESSPERMS);
    return fdopen(descriptor, "w");
}

static FILE *open_stream(Output *output)
{
    struct stat existing;
    if (strcmp(output->path, "-") == 0 || is_open_as(STDOUT_FILENO, output->path))
        return stdout;
    if (stat(output->path, &existing) != 0)
        return errno == ENOENT ? open_beside(output, NULL) : NULL;
    if (!S_ISREG(existing.st_mode) || is_open_as(STDERR_FILENO, output->path))
        return fopen(output->path, "ae");
    return open_beside(output, &existing);
}

static bool may_replace(const char *path)
{
    g_autofree char *refusal = g_str_equal(path, "-") ? NULL : refusal_to_replace(path);
    if (refusal)
        print_error("%s", refusal);
    return !refusal;
}

static bool open_path(Output *output, const char *path)
{
    *output = (Output){.path = path};
    output->stream = open_stream(output);
    output->terminal.stream = output->stream;
    return output->stream || cannot_write(path);
}

bool output_open_path(Output *output, const char *path)
{
    /* For a database, may_replace() is called only to print the refusal. */
    return (g_str_equal(path, "-") || !is_sqlite_file(path) || may_replace(path)) && open_path(output, path);
}

bool output_open(Output *output, const Invocation *invocation)
{
    const char *path = invocation->output ? invocation->output : "-";
    if (!may_replace(path) || !open_path(output, path))
        return false;
    output->spares_inputs = true;
    output->terminal = terminal_of(output->stream, invocation->color);
    return true;
}

static bool is_all_written(FILE *stream)
{
    return fflush(stream) == 0 && !ferror(stream);
}

bool output_flush_stdout(void)
{
    bool written = is_all_written(stdout) || cannot_write("standard output");
    clearerr(stdout);
    return written;
}

static bool close_and_rename(Output *output)
{
    if (!is_all_written(output->stream) || fclose(g_steal_pointer(&output->stream)) != 0)
        return false;
    if (output->temporary && rename(output->temporary, output->destination) != 0)
        return false;
    leftover_forget(&unfinished);
    g_clear_pointer(&output->temporary, g_free);
    return true;
}

bool output_commit(Output *output)
{
    if (output->stream == stdout)
        return output_flush_stdout();
    bool committed = (!output->spares_inputs || may_replace(output->path)) &&
                     (close_and_rename(output) || cannot_write(output->path));
    output_discard(output);
    return committed;
}

void output_discard(Output *output)
{
    if (output->stream && output->stream != stdout)
        fclose(output->stream);
    if (output->temporary) {
        unlink(output->temporary);
        leftover_forget(&unfinished);
    }
    g_free(output->temporary);
    g_free(output->destination);
    *output = (Output){0};
}
