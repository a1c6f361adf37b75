/* What the file system knows of the inputs. These functions are safe on any thread. */
#pragma once

#include "base/arena.h"

/* The process keeps a set of the regular files that it has read, so that no output overwrites one. A file is
   identified by its device and inode, whatever link leads to it. "-" is standard input. */
void files_read_add(const char *path);
bool files_read_has(const char *path);

/* The path with its links resolved, or NULL. */
const char *real_path(Arena *arena, const char *path);

/* The file on disk that holds a module: lib.so for the source lib.so#12, and pkg.whl for pkg.whl!k.ptx. Links
   are resolved. NULL if there is no such file, as for a pipe or a file that was removed. */
const char *file_of_source(Arena *arena, const char *source);

/* True if the file is itself PTX, so that the PTX's line numbers are the file's. */
bool file_is_ptx(const char *path);

/* True if the file is a cubin, a fatbin, a host binary, an archive or a pickle. */
bool file_is_binary(const char *path);

/* When a regular file was last modified, in microseconds. It is 0 for anything else, and for NULL. */
int64_t file_written_at(const char *path);
