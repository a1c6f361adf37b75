/* Turns the paths that the user named into units of GPU code, in an order that depends on nothing else. */
#pragma once

#include "base/diagnostic.h"
#include "base/digest.h"
#include "input/blob.h"

typedef enum {
    PACKING_NONE,
    PACKING_LZ4,
    PACKING_ZSTD,
    PACKING_ZLIB,
    PACKING_UNKNOWN,
} Packing;

/* PTX or a cubin as its container holds it. Equal stored bytes mean equal code, with no need to unpack. */
typedef struct {
    Blob stored; /* no owner if the unit has no such code */
    Packing packing;
    uint64_t size;   /* unpacked; a guess for zlib, whose entries need not state it */
    uint64_t offset; /* of its fatbin entry in the file or archive member */
    Blob loaded;
    bool is_tried;
} Payload;

/* What Triton's JSON says of a kernel's launch. */
typedef struct {
    const char *variant; /* NULL if there is no such file, and then nothing else is known */
    uint64_t dynamic_shared_bytes;
} TritonLaunch;

/* The code found in one place. A unit with no code carries only diagnostics. */
typedef struct {
    Arena arena;
    const char *source;
    Payload ptx; /* a file's may hold several modules, as a cuobjdump dump does */
    Payload cubin;
    const char *cubin_source; /* the cubin's own file, if it only lies beside the PTX; else NULL */
    /* Known without loading anything, or NULL. */
    const char *target; /* the cubin's if there is one */
    const char *ptx_target;
    const char *ptx_version;
    const char *ptxas_options; /* that nvcc recorded beside the PTX */
    TritonLaunch triton;
    bool is_linked_copy;           /* see InputOptions.wants_linked_copies */
    bool is_outside_usual_section; /* of its host binary: release 0.1 read it only with --all-sections */
    uint64_t position;             /* about how many bytes of the input files lie before it */
    Diagnostics diagnostics;
} InputUnit;

/* Lists end in NULL, or are NULL. */
typedef struct {
    bool enabled;
    const char **definitions, **folders;
} PreprocessorOptions;

/* A file on disk, "-", or a directory that is at fault. */
typedef struct {
    const char *path;
    uint64_t bytes;
    Digest stamp; /* see input/stamp.h */
    bool is_unreadable;
} InputFile;

typedef enum {
    FILE_READ,
    FILE_SKIP,       /* it is known to hold GPU code */
    FILE_SKIP_EMPTY, /* it is known to hold none */
    FILE_STOP,
} FileVerdict;

/* Meets each file before its units. */
typedef FileVerdict FileVisitor(const InputFile *file, void *context);

typedef struct {
    const char *const *paths;   /* files, directories and "-"; NULL ends the list */
    const char *const *skipped; /* files that are never opened, in the same form; or NULL */
    const char *source;         /* --source: binaries in archives that it rules out are not unpacked */
    bool all_sections;          /* also reads relocatable code that the same binary holds linked */
    bool wants_linked_copies;   /* the same, but such code is marked, since only its PTX is wanted */
    PreprocessorOptions preprocessor;
    GBytes *content;         /* stands in for the one path's own; or NULL */
    FileVisitor *visit_file; /* or NULL */
    void *file_context;
} InputOptions;

/* How the name of an output starts until it is complete. A search of a directory passes over such files. */
#define UNFINISHED_PREFIX ".ptxstat-"

/* Takes over the unit. Returns false to end the walk. */
typedef bool InputVisitor(InputUnit *unit, void *context);

void input_walk(const InputOptions *options, InputVisitor *visit, void *context);

/* The size of the files that a walk would meet; pipes count 0. */
uint64_t input_total_bytes(const InputOptions *options);

/* The same as input_walk() for bytes in memory, as if they were a file named `source`. */
void input_walk_bytes(const InputOptions *options, const char *source, GBytes *bytes, InputVisitor *visit,
                      void *context);

static inline bool input_unit_has_ptx(const InputUnit *unit)
{
    return unit->ptx.stored.owner;
}

static inline bool input_unit_has_cubin(const InputUnit *unit)
{
    return unit->cubin.stored.owner;
}

/* About how much memory the unit takes once it is loaded. */
size_t input_unit_weight(const InputUnit *unit);

/* The unit's PTX, or else the copy in its cubin, as UTF-8 with no byte-order mark, valid while the unit is;
   NULL data if there is none. This is where the costly reading happens, so workers call it. Failures join
   the unit's diagnostics. */
Text input_unit_load_ptx(InputUnit *unit);

/* The same for its cubin, valid until it is unloaded. */
Text input_unit_load_cubin(InputUnit *unit);
void input_unit_unload_cubin(InputUnit *unit);

void input_unit_free(InputUnit *unit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(InputUnit, input_unit_free)
