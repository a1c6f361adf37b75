/* Each object of `nvcc -dc` adds a fatbin to `__nv_relfatbin` and its id to `__nv_module_id`, and the host
   linker keeps one order in both. The device linker's object adds "def ID" for each object that it took (the
   toolkit's crt/link.stub), and an ordinary object adds a placeholder. Stripping removes none of these. */
#include "input/device_link.h"

#include "input/bytes.h"

#define LINKED_PREFIX "def "

void device_link_read(DeviceLink *link, Arena *arena, Text section)
{
    for (size_t at = 0; at < section.length; at++) {
        Text string = bytes_string(section, at);
        if (text_starts_with(string, LINKED_PREFIX))
            interner_add(&link->linked, arena, bytes_from(string, strlen(LINKED_PREFIX)));
        else if (string.length && !text_is(string, "__NV_MODULE_ID"))
            VECTOR_PUSH(arena, link->objects, string);
        at += string.length;
    }
}

bool device_link_has(const DeviceLink *link, size_t object)
{
    return object >= link->objects.count || interner_find(&link->linked, link->objects.items[object]) != NONE;
}
