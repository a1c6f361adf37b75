#include "exec/memory.h"

/* The threads of a warp share pages of local memory, since they mostly use one address at a time. */
static uint64_t line_number(const Location *location)
{
    uint64_t line = location->address.number / LINE_BYTES;
    return location->space == SPACE_LOCAL ? line * WARP_SIZE + location->owner % WARP_SIZE : line;
}

static Line *add_page(MachineMemory *memory, PageTable *table)
{
    if (table->page_count == table->pages.count)
        VECTOR_PUSH(memory->arena, table->pages, ARENA_ARRAY(memory->arena, Line, PAGE_LINES));
    return memset(table->pages.items[table->page_count++], 0, PAGE_LINES * sizeof(Line));
}

Line *paged_line(MachineMemory *memory, const Location *location, bool creates)
{
    PageTable *table = location->space == SPACE_GLOBAL ? &memory->global : &memory->others;
    uint64_t line = line_number(location);
    uint64_t owner = location->space == SPACE_LOCAL ? location->owner / WARP_SIZE : location->owner;
    uint64_t key = mix(line / PAGE_LINES, location->address.unknown + (owner << 8 | location->space));
    if (!table->last_page || key != table->last_key) {
        uint32_t id = id_map_find(&table->page_ids, key);
        if (id == NONE && !creates)
            return NULL;
        if (id == NONE)
            *id_map_at(&table->page_ids, memory->arena, key) = table->page_count;
        table->last_page = id == NONE ? add_page(memory, table) : table->pages.items[id];
        table->last_key = key;
    }
    return &table->last_page[line % PAGE_LINES];
}

void forget_global_memory(MachineMemory *memory)
{
    id_map_clear(&memory->global.page_ids);
    memory->global.page_count = 0;
    memory->global.last_page = NULL;
    memory->global_version = ++memory->store_count;
}

Condition when_written(MachineMemory *memory, const Line *line, ByteSet bytes)
{
    if (bytes & ~line->written)
        return NEVER;
    Condition condition = ALWAYS;
    for (const Piece *piece = line->pieces; piece; piece = piece->next)
        if (piece->bytes & bytes)
            condition = both(memory->unknowns, condition, piece->is_written);
    return condition;
}

static uint64_t known_bytes(const Line *line, ByteSet bytes)
{
    uint64_t number = 0;
    for (unsigned at = __builtin_ctz(bytes) + __builtin_popcount(bytes);
         at-- > (unsigned)__builtin_ctz(bytes);)
        number = number << 8 | line->contents[at];
    return number;
}

/* Bytes that do not match one store are named after the stores that they overlap. */
bool read_line(const Line *line, ByteSet bytes, Datum *datum)
{
    uint64_t name = 0;
    ByteSet named = line->known;
    *datum = (Datum){0};
    for (const Piece *piece = line->pieces; piece; piece = piece->next) {
        if (!(piece->bytes & bytes))
            continue;
        if (piece->bytes == bytes && piece->is_tracked) {
            *datum = (Datum){piece->value, piece->open, piece->object, piece->taint};
            return true;
        }
        datum->taint = datum->taint ? datum->taint : piece->taint;
        unsigned shift = __builtin_ctz(piece->bytes) - __builtin_ctz(bytes);
        name += mix(mix(piece->value.unknown, piece->value.number), shift);
        named |= piece->is_tracked ? piece->bytes : 0;
    }
    if (bytes & ~named)
        return false;
    if (bytes & ~line->known) {
        datum->value = (Scalar){0, unknown_named(name, __builtin_popcount(bytes))};
        datum->open = low_bits(8 * __builtin_popcount(bytes));
    } else {
        datum->value = known_scalar(known_bytes(line, bytes));
    }
    return true;
}

static void add_piece(MachineMemory *memory, Line *line, Piece piece)
{
    Piece *added = memory->free_pieces;
    if (added)
        memory->free_pieces = added->next;
    else
        added = ARENA_ARRAY(memory->arena, Piece, 1);
    *added = piece;
    added->next = line->pieces;
    line->pieces = added;
}

static void remove_pieces(MachineMemory *memory, Line *line, ByteSet bytes)
{
    for (Piece **link = &line->pieces; *link;) {
        Piece *piece = *link;
        piece->is_tracked &= !(piece->bytes & bytes);
        piece->bytes &= ~bytes;
        if (piece->bytes) {
            link = &piece->next;
            continue;
        }
        *link = piece->next;
        piece->next = memory->free_pieces;
        memory->free_pieces = piece;
    }
}

/* A store that may not happen leaves a choice between the new value and the old. */
static void weaken(MachineMemory *memory, const Line *line, Piece *piece, Condition condition)
{
    Condition was_written = when_written(memory, line, piece->bytes);
    piece->is_written = either(memory->unknowns, was_written, condition);
    if (was_written == NEVER || !piece->is_tracked)
        return;
    Datum old;
    unsigned bits = 8 * __builtin_popcount(piece->bytes);
    piece->is_tracked = read_line(line, piece->bytes, &old);
    piece->taint = piece->taint ? piece->taint : old.taint;
    if (!piece->is_tracked || scalars_equal(piece->value, old.value, bits))
        return;
    bool is_narrow = !piece->value.unknown && !old.value.unknown;
    uint64_t difference =
        MAX(piece->value.number, old.value.number) - MIN(piece->value.number, old.value.number);
    piece->value = choose_scalar(memory->unknowns, condition, piece->value, old.value, bits);
    piece->open = is_narrow ? difference : low_bits(bits);
    piece->object = piece->object == old.object ? old.object : NO_OBJECT;
}

void write_line(MachineMemory *memory, Line *line, ByteSet bytes, const Datum *datum, Condition condition)
{
    Piece piece = {.is_written = ALWAYS, .bytes = bytes};
    if (datum) {
        piece = (Piece){NULL, datum->value, datum->open, datum->object, datum->taint, ALWAYS, bytes, true};
        piece.value.number &= low_bits(8 * __builtin_popcount(bytes));
    }
    if (condition != ALWAYS)
        weaken(memory, line, &piece, condition);
    if (line->pieces)
        remove_pieces(memory, line, bytes);
    bool is_known = piece.is_tracked && !piece.value.unknown;
    line->version = ++memory->store_count;
    line->written |= bytes;
    line->known = is_known ? line->known | bytes : line->known & ~bytes;
    for (unsigned at = 0; is_known && at < (unsigned)__builtin_popcount(bytes); at++)
        line->contents[__builtin_ctz(bytes) + at] = (uint8_t)(piece.value.number >> 8 * at);
    if ((piece.is_tracked && !is_known) || piece.object || piece.taint || piece.is_written != ALWAYS)
        add_piece(memory, line, piece);
}

void copy_line(MachineMemory *memory, Line *target, const Line *source)
{
    source = source ? source : &(const Line){0};
    remove_pieces(memory, target, UINT16_MAX);
    memcpy(target->contents, source->contents, LINE_BYTES);
    target->version = ++memory->store_count;
    target->written = source->written;
    target->known = source->known;
    for (const Piece *piece = source->pieces; piece; piece = piece->next)
        add_piece(memory, target, *piece);
}
