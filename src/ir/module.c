#include "ir/module.h"

static uint32_t element_size(const Variable *variable)
{
    return (type_bits(variable->type) + 7) / 8 * variable->vector;
}

uint64_t variable_size(const Variable *variable)
{
    uint64_t size;
    return __builtin_mul_overflow(variable->elements, element_size(variable), &size) ? UINT64_MAX : size;
}

uint32_t variable_alignment(const Variable *variable)
{
    return variable->align ? variable->align : MAX(1, element_size(variable));
}

Symbol module_find(const Module *module, Text name)
{
    uint32_t id = interner_find(&module->names, name);
    return id == NONE ? (Symbol){NONE, NONE, NONE} : module->symbols.items[id];
}

const FileEntry *module_file(const Module *module, uint32_t index)
{
    uint32_t id = interner_find(&module->file_indices, BYTES_OF(index));
    return id == NONE ? NULL : module->files.items[id];
}
