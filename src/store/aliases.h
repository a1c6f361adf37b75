/* Finds the rows that a file has under another path, so that one file is not there twice. */
#pragma once

#include "store/files.h"

/* Zeroed at first. It looks at the database once, when it is first needed. */
typedef struct {
    Arena arena;
    GHashTable *paths; /* by label and inode, and by label, spelling and content */
} Aliases;

void aliases_clear(Aliases *aliases);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Aliases, aliases_clear)

/* For a file that is about to be put. Two paths are one file if links lead from both to it; or if one of them
   is gone, and they were given by the same relative path and held the same. The stored rows then move to the
   file's path or, if that is the one that is gone, the file takes theirs. */
void aliases_join(Aliases *aliases, Store *store, StoredFile *file);
