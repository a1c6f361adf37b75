#include "pipeline/mentions.h"

static bool is_name_byte(char byte)
{
    return g_ascii_isalnum(byte) || byte == '_' || byte == '$';
}

uint32_t next_mentioned_function(const LoweredModule *module, NameLengths lengths, Text *rest)
{
    const char *end = rest->data + rest->length;
    for (const char *at = rest->data; at < end;) {
        const char *start = at;
        if (!is_name_byte(*at++) && *start != '%')
            continue;
        while (at < end && is_name_byte(*at))
            at++;
        Text word = {start, at - start};
        uint32_t function = lengths & name_length_of(word) ? module_find(&module->ir, word).function : NONE;
        if (function != NONE) {
            *rest = (Text){at, end - at};
            return function;
        }
    }
    return NONE;
}
