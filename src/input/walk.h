/* What the readers of the kinds of container share. Private to this layer. */
#pragma once

#include "input/input.h"

typedef struct ArchiveReader ArchiveReader;

typedef struct {
    const InputOptions *options;
    InputVisitor *visit;
    void *context;
    bool stopped;
    size_t found;                    /* units with code or an error */
    unsigned depth;                  /* of the archives that are open */
    uint64_t unpack_budget;          /* bytes that the archives of the current file may still yield */
    uint64_t file_start, file_bytes; /* where the current file lies among all that is walked */
    uint64_t archive_position;       /* in the current file, if that is an archive */
    ArchiveReader *archive;          /* the innermost that is open, or NULL */
} Walk;

/* A file or an archive member. */
typedef struct {
    const char *source;
    const Blob *blob;
    bool named; /* the user named it, so it must hold GPU code */
} Content;

InputUnit *walk_new_unit(const char *source);
void walk_emit(Walk *walk, InputUnit *unit);

/* Emits a unit with only this diagnostic. */
void walk_report(Walk *walk, const char *source, Severity severity, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* True if the walk has met or will meet this file, or this member of the archive that it is in. */
bool walk_meets(Walk *walk, const char *source);

typedef enum {
    PROMISE_NONE,
    PROMISE_CONTAINER, /* a library, an object or an archive, which need not hold GPU code */
    PROMISE_CODE,      /* a cubin or a fatbin */
    PROMISE_PTX,
} Promise;

/* What the name's extension says. */
Promise promise_of(const char *source);

/* A fatbin, a host binary, an archive or a pickle. */
bool is_container(Text bytes);

/* Finds the GPU code in any content. */
void content_read(Walk *walk, const Content *content);

/* False if content that starts with these bytes cannot hold GPU code. */
bool content_may_hold_code(const char *source, Text head);

/* The unit of a PTX file or a cubin; a unit with only an error if a search found the content under a name
   that it belies; else NULL. */
InputUnit *content_as_unit(const Content *content);

bool is_archive(Text bytes);
void archive_read_members(Walk *walk, const Content *content);
bool archive_has_member(ArchiveReader *reader, const char *source);

/* What follows the checksum with which CuPy starts a file; the same bytes if there is none. */
Text without_cupy_header(Text bytes);

/* A pickle of Numba's or of TorchInductor's. */
bool is_pickled_cache(const char *source, Text bytes);
void pickle_read_members(Walk *walk, const Content *content);

#define MACH_O_IS_NOT_READ \
    "ptxstat does not read Mach-O, the format of macOS; give it a build for Linux or Windows"
bool is_mach_o(Text bytes);

/* An ELF, PE or COFF file for a CPU. */
bool is_host_binary(Text bytes);
void host_binary_read(Walk *walk, const Content *content);
