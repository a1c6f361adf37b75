/* Decides which rows show of a file that has several readings.

   The latest reading says what the file now holds, and one of other content is stale. The readings are
   ranked: current before stale, and then later before earlier. A row shows unless a higher reading has the
   same module or function, or the row is stale and a later reading would have had it, were it still in the
   file. So the result does not depend on the order in which the readings came. */
#pragma once

#include "store/database.h"

/* Deletes the readings that others have replaced in full, and fills `module` and `function` for the rest.
   Unless `was_overlaid`, the rows of each reading are as the schema's trigger made them. */
void overlay_readings(Database *database, const char *label, const char *path, bool was_overlaid);
