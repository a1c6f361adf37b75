#include "input/bytes.h"
#include "input/cubin/reader.h"

enum {
    RECORD_HEADER_SIZE = 4,
    FORMAT_BYTE = 2,
    FORMAT_SIZED = 4,
    COMPAT_ACCELERATED = 0x09,
    OLD_FLAG_ACCELERATED = 0x800,
    NEW_FLAG_ACCELERATED = 0x8,
    /* A toolkit note holds a version, the offsets of five strings, and then the strings. */
    NOTE_TOOL = 8,
    NOTE_RELEASE = 12,
    NOTE_OPTIONS = 20,
    NOTE_STRINGS = 24,
};

bool record_next(Text *rest, CubinRecord *record)
{
    if (rest->length < RECORD_HEADER_SIZE)
        return false;
    uint8_t format = (uint8_t)rest->data[0];
    uint16_t value = format == FORMAT_BYTE ? (uint8_t)rest->data[2] : bytes_u16(*rest, 2);
    size_t size = format == FORMAT_SIZED ? value : 0;
    if (!bytes_hold(*rest, RECORD_HEADER_SIZE, size))
        return false;
    *record = (CubinRecord){(uint8_t)rest->data[1], value, bytes_range(*rest, RECORD_HEADER_SIZE, size)};
    *rest = bytes_from(*rest, RECORD_HEADER_SIZE + size);
    return true;
}

uint32_t cubin_sm_number(const ElfFile *file)
{
    return file->header.e_flags >> (cubin_has_new_abi(file) ? 8 : 0) & 0xFF;
}

static char *note_string(Text note, size_t field, Arena *arena)
{
    return g_strstrip(arena_text(arena, bytes_string(note, NOTE_STRINGS + (uint64_t)bytes_u32(note, field))));
}

/* Takes the next ELF note off `rest`, and returns its description. */
static Text note_next(Text *rest)
{
    uint64_t start = 12 + (((uint64_t)bytes_u32(*rest, 0) + 3) & ~UINT64_C(3));
    uint64_t size = bytes_u32(*rest, 4);
    Text note = bytes_range(*rest, start, size);
    *rest = bytes_from(*rest, start + ((size + 3) & ~UINT64_C(3)));
    return note;
}

/* A linked cubin has nvlink's note and then a note of ptxas for each file. The first of ptxas's is used. */
Toolchain cubin_toolchain(const ElfFile *file, Arena *arena)
{
    for (Text rest = elf_file_bytes(file, ".note.nv.tkinfo"); rest.length;) {
        Text note = note_next(&rest);
        if (!g_str_has_prefix(note_string(note, NOTE_TOOL, arena), "ptxas"))
            continue;
        const char *release = note_string(note, NOTE_RELEASE, arena);
        const char *number = strstr(release, ", V");
        return (Toolchain){number ? number + 3 : release, note_string(note, NOTE_OPTIONS, arena)};
    }
    /* Older cubins keep only the release, such as 124, as their ELF version. */
    uint32_t release = file->header.e_version;
    bool known = !cubin_has_new_abi(file) && release >= 10 && release < 1000;
    return (Toolchain){.version = known ? arena_format(arena, "%u.%u", release / 10, release % 10) : NULL};
}

static bool is_accelerated(const ElfFile *file)
{
    Text rest = elf_file_bytes(file, ".nv.compat");
    for (CubinRecord record; record_next(&rest, &record);)
        if (record.attribute == COMPAT_ACCELERATED)
            return record.value;
    return file->header.e_flags & (cubin_has_new_abi(file) ? NEW_FLAG_ACCELERATED : OLD_FLAG_ACCELERATED);
}

const char *cubin_target_name(const ElfFile *file, const Toolchain *toolchain, Arena *arena)
{
    uint32_t number = cubin_sm_number(file);
    /* Only the recorded options tell a family target from a plain one. */
    const char *family = arena_format(arena, "sm_%uf", number);
    if (toolchain->options && strstr(toolchain->options, family))
        return family;
    return arena_format(arena, "sm_%u%s", number, is_accelerated(file) ? "a" : "");
}
