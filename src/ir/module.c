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

Text module_debug_string(const Module *module, Text label, uint32_t offset)
{
    const DebugStrings *strings = module->debug_strings;
    uint32_t id = label.length ? interner_find(&strings->labels, label) : NONE;
    if (id == NONE)
        return (Text){0};
    Text all = {strings->bytes.items, strings->bytes.count};
    size_t begin = (size_t)strings->label_offsets.items[id] + offset;
    return begin < all.length ? text_slice(all, begin, text_find(all, begin, '\0')) : (Text){0};
}
