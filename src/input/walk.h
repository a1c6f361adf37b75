/* The walk over the inputs, and the readers that it calls for each kind of container. This header is private
   to src/input. */
#pragma once

#include <sys/stat.h>

#include "base/interner.h"
#include "input/input.h"

/* files.c */

/* A set of files, by device and inode. A zeroed one is empty. */
typedef struct {
    Arena arena;
    Interner identities;
} FileSet;

/* True if the file is new to the set. */
bool file_set_add(FileSet *set, const struct stat *file);
bool file_set_has(const FileSet *set, const struct stat *file);

/* content.c */

typedef struct ArchiveReader ArchiveReader;
typedef struct MemberQueue MemberQueue;

typedef struct {
    const InputOptions *options;
    InputVisitor *visit;
    void *context;
    bool only_measures; /* it adds up the sizes of the files, and opens none */
    bool stopped;
    size_t found;                    /* counts the units that had code or an error */
    FileSet seen;                    /* so that links lead to no file twice */
    uint64_t file_start, file_bytes; /* where the current file lies among all the inputs */
    ArchiveReader *archive;          /* the innermost open archive, or NULL */
    unsigned archive_depth;
    uint64_t archive_position; /* within the current file, if that is an archive */
    uint64_t unpack_budget;    /* how many more bytes the current file may unpack to */
} Walk;

/* A file or an archive member. */
typedef struct {
    const char *source;
    const Blob *blob;
    bool named; /* the user named it, so it must hold GPU code */
} Content;

/* Hands the unit over to the visitor. */
void walk_emit(Walk *walk, InputUnit *unit);

/* Emits a unit that holds only this diagnostic. */
void walk_report(Walk *walk, const char *source, Severity severity, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* What a file's extension says that it holds. Its content still decides how it is read. */
typedef enum {
    NAMED_AS_OTHER,
    NAMED_AS_CONTAINER, /* a library, an object or an archive, which need not hold GPU code */
    NAMED_AS_CODE,      /* a cubin or a fatbin */
    NAMED_AS_PTX,
} NameKind;

NameKind name_kind(const char *source);

/* True for a fatbin, a host binary, an archive or a pickle. */
bool is_container(Text bytes);

/* False if content that starts with these bytes cannot hold GPU code. */
bool content_may_hold_code(const char *source, Text head);

/* The unit of a PTX file or a cubin. If a search finds content that is named as code but is none, the unit
   holds only an error. Any other content gives NULL. */
InputUnit *content_as_unit(const Content *content);

/* Emits the GPU code in content of any kind. */
void content_read(Walk *walk, const Content *content);

/* unit.c */

InputUnit *input_unit_new(const char *source);

/* Moves the cubin into the PTX's unit, if neither has a partner yet and both are for one SM number. */
bool input_unit_join(InputUnit *ptx, InputUnit *cubin);

/* paths.c */

/* The path with another extension, to be freed. */
char *with_extension(const char *path, const char *extension);

/* members.c */

/* From here until it is closed, the queue receives the walk's units. */
MemberQueue *member_queue_open(Walk *walk);
void member_queue_close(MemberQueue *queue);

/* True if a member that starts with these bytes must be unpacked whole. Triton's JSON is taken at once. */
bool member_queue_wants(MemberQueue *queue, const char *source, Text head);
void member_queue_add(MemberQueue *queue, const Content *member);

/* archive.c */

bool is_archive(Text bytes);
void archive_read_members(Walk *walk, const Content *content);
bool archive_has_member(ArchiveReader *reader, const char *source);

/* python_caches.c */

/* Skips the checksum with which CuPy starts a file, if there is one. */
Text without_cupy_header(Text bytes);

/* True for a pickle of protocol 4 or later, which Python has written by default since 3.8. */
bool is_pickle(Text bytes);

/* True for a pickle that Numba or TorchInductor wrote. */
bool is_pickled_cache(const char *source, Text bytes);
void pickle_read_members(Walk *walk, const Content *content);

/* host.c */

#define MACH_O_IS_NOT_READ \
    "ptxstat does not read Mach-O, the format of macOS; give it a build for Linux or Windows"
bool is_mach_o(Text bytes);

/* True for an ELF, PE or COFF file for a CPU. */
bool is_host_binary(Text bytes);

/* Reads a host binary, or a file of bare fatbins as if it were such a binary's one section. */
void binary_read_fatbins(Walk *walk, const Content *content);
