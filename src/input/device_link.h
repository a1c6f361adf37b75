/* Which of a host binary's relocatable fatbins the device linker has linked into its other code. */
#pragma once

#include "base/interner.h"

/* Zeroed, it stands for a binary that keeps no record, and all of whose objects are taken to be linked. */
typedef struct {
    VECTOR(Text) objects; /* their ids, in the order of their fatbins */
    Interner linked;
} DeviceLink;

/* Adds the strings of a `__nv_module_id` section, which must last. */
void device_link_read(DeviceLink *link, Arena *arena, Text section);

/* Objects count from 0. */
bool device_link_has(const DeviceLink *link, size_t object);
