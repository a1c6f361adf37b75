/* The files that this process has read, so that no output replaces one. A file is known by its device and
   inode, whatever link leads to it. Safe on any thread. */
#pragma once

#include <stdbool.h>

/* "-" is stdin. Only regular files count. */
void files_read_add(const char *path);

bool files_read_has(const char *path);
