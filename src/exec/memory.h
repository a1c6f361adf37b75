/* The contents of memory, in lines of 16 bytes. No aligned access of a thread spans two. */
#pragma once

#include "exec/warp_value.h"

enum {
    LINE_BYTES = 16,
    PAGE_LINES = 8,
};

/* A bit for each byte of a line. */
typedef uint16_t ByteSet;

/* What one store left, where that is more than known bytes. */
typedef struct Piece {
    struct Piece *next;
    Scalar value;
    uint64_t open;
    uint32_t object, taint;
    Condition is_written; /* ALWAYS, unless only one side of an unknown branch has written it */
    ByteSet bytes;
    bool is_tracked; /* else `value` means nothing */
} Piece;

typedef struct {
    uint8_t contents[LINE_BYTES];
    Piece *pieces;
    uint32_t version; /* changes with each store */
    ByteSet written, known;
    /* The checks keep the recent accesses here. */
    uint32_t reads, writes;
    uint32_t epoch;
    uint32_t log; /* the log of reads that may hold some of this line */
} Line;

/* Where one thread's access goes. */
typedef struct {
    Space space;
    uint32_t owner;  /* the block of a shared address, and the thread of a local one */
    Scalar address;  /* within the space */
    uint32_t object; /* NO_OBJECT if it is not known */
} Location;

typedef struct {
    IdMap page_ids;
    VECTOR(Line *) pages;
    uint32_t page_count; /* those past it are free */
    uint64_t last_key;
    Line *last_page;
} PageTable;

typedef struct {
    Arena *arena;
    Unknowns *unknowns;
    Line **shared; /* by block, at known addresses */
    uint64_t shared_end;
    PageTable global, others;
    uint32_t global_version; /* of the global lines that hold nothing */
    uint32_t store_count, shared_version;
    uint32_t *last_blurred_stores; /* by object: the version of the last global store at an unknown address */
    uint32_t stored_taints[SPACE_TENSOR + 1]; /* by space: what a load that is not followed may get */
    uint32_t first_strong_write_epoch; /* the last in which one was the first to write some shared bytes */
    Piece *free_pieces;
} MachineMemory;

/* A scalar with what a register keeps beside it. */
typedef struct {
    Scalar value;
    uint64_t open;
    uint32_t object, taint;
} Datum;

static inline Datum datum_in(const WarpValue *value, unsigned lane)
{
    return (Datum){scalar_in(value, lane), value->open, value->object,
                   has_lane(value->tainted, lane) ? value->taint : NO_TAINT};
}

/* Stands for the byte that lies so far past the location. */
static inline uint64_t location_key(const Location *location, uint32_t offset)
{
    return mix(location->address.number + offset,
               location->address.unknown + (location->owner << 8 | location->space));
}

static inline ByteSet bytes_in_line(uint64_t address, uint64_t size)
{
    return (ByteSet)(low_bits(MIN(size, LINE_BYTES)) << address % LINE_BYTES);
}

Line *paged_line(MachineMemory *memory, const Location *location, bool creates);

/* NULL if nothing has touched the line and `creates` is false. */
static inline Line *line_at(MachineMemory *memory, const Location *location, bool creates)
{
    uint64_t address = location->address.number;
    if (location->space == SPACE_SHARED && !location->address.unknown && address < memory->shared_end)
        return &memory->shared[location->owner][address / LINE_BYTES];
    return paged_line(memory, location, creates);
}

/* Forgets all that is known of global memory. */
void forget_global_memory(MachineMemory *memory);

/* The condition under which all those bytes have been written. */
Condition when_written(MachineMemory *memory, const Line *line, ByteSet bytes);

/* Reads at most 8 bytes. False if they hold no value that is tracked; the datum then has only its taint. */
bool read_line(const Line *line, ByteSet bytes, Datum *datum);

/* `datum` is NULL for a value that is not tracked, and else of at most 8 bytes. */
void write_line(MachineMemory *memory, Line *line, ByteSet bytes, const Datum *datum, Condition condition);

/* Copies the contents, and not the record of accesses. `source` may be NULL. */
void copy_line(MachineMemory *memory, Line *target, const Line *source);
