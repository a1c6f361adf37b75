/* Function names: demangling, and the patterns of --kernel. */
#pragma once

#include "base/interner.h"

/* The C++ or Rust name, or `name` itself if it is not mangled. */
const char *name_demangle(Arena *arena, const char *name);

/* The demangled name, short enough to stand in a sentence. */
const char *name_for_message(Arena *arena, const char *name);

/* Remembers recent names, since a library repeats each for one target after another. Zeroed at first. */
typedef struct {
    Arena arena;
    Interner names;
    VECTOR(const char *) demangled;
    size_t bytes;
} Demangler;

/* The same as name_demangle(). */
const char *demangler_run(Demangler *demangler, Arena *arena, const char *name);

/* True if the pattern is a substring of either name, or a glob that matches either. */
bool name_matches(const char *pattern, const char *name, const char *demangled);
/* The same, for a name that has not been demangled. */
bool symbol_matches(const char *pattern, const char *name);

/* A template's name starts with its return type, which for a kernel nobody thinks to write. */
const char *name_without_void(const char *demangled);

/* f<1,2> for f<1, 2>, as people and predict's table write it. */
const char *name_tightened(Arena *arena, const char *demangled);
