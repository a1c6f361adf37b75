/* Follows the folders that have moved since a database was last written, so that their files keep their rows.
 */
#pragma once

#include "store/store.h"

/* Records the working directory, the folders of the database and the inputs, and all above them. Then, for
   each recorded folder that is gone but is known under another path, moves the files that are found there. A
   folder is known by its inode, or by holding the database. NULL ends `inputs`. */
void folders_follow(Store *store, const char *database, const char *const *inputs);

/* Forgets those that no file needs. */
void folders_sweep(Store *store);
