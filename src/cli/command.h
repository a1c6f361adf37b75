/* What a command is, and what it is given. To add one, define it in its own file and name it in
   commands.def. */
#pragma once

#include <signal.h>
#include <stddef.h>

#include "cli/option.h"
#include "gate/policy.h"
#include "pipeline/pipeline.h"
#include "render/document.h"

/* When there are two statuses, the greater one wins. */
typedef enum {
    STATUS_DONE,
    STATUS_FAILED, /* a regression or a denied finding */
    STATUS_ERROR,
} Status;

/* The groups of shared options; shared_options.c lists their rows. */
typedef enum {
    OPTIONS_KERNEL = 1 << 0,       /* --kernel */
    OPTIONS_MODULES = 1 << 1,      /* --target, --source */
    OPTIONS_DATABASE = 1 << 2,     /* --db and --label, where a database is an input */
    OPTIONS_ANALYSIS = 1 << 3,     /* --block, and whatever else shapes the figures */
    OPTIONS_MEASURED = 1 << 4,     /* --measured-only, for commands that can do without PTX */
    OPTIONS_INPUT = 1 << 5,        /* -j, and whatever else says how to read */
    OPTIONS_PREPROCESSOR = 1 << 6, /* --cpp, -D, -I */
    OPTIONS_OUTPUT = 1 << 7,       /* -o */
    OPTIONS_COMMON = 1 << 8,       /* --color and --help, which every command takes */
    OPTIONS_GPU = 1 << 9,          /* --gpu, --gpus and --trips, for commands that show a time */
    OPTIONS_SOURCE = 1 << 10,      /* -p, and whatever else says how to compile */
    OPTIONS_PIPELINE = OPTIONS_KERNEL | OPTIONS_MODULES | OPTIONS_DATABASE | OPTIONS_ANALYSIS |
                       OPTIONS_INPUT | OPTIONS_PREPROCESSOR | OPTIONS_SOURCE,
} OptionGroups;

typedef struct Command Command;

typedef struct {
    const char *wanted; /* as a build names it; "" for the default */
    const Tool *tool;
} OpenCompiler;

/* How the source files among the inputs are compiled. */
typedef struct {
    const char *build;  /* -p, or NULL */
    Tool compiler;      /* as --compiler and --compile-timeout give it */
    StringVector flags; /* that follow -- */
    BuildCommands commands;
    VECTOR(OpenCompiler) compilers;
    bool lists_files; /* so that they can be compiled again with edits */
} Compiling;

typedef struct {
    Arena arena;
    const Command *command;
    const char **operands; /* NULL ends the list */
    unsigned operand_count;
    void *settings;           /* what the command's own options filled in; zeroed at first */
    PipelineOptions pipeline; /* its paths are the operands */
    Tool ptxas, nvdisasm;
    Compiling compiling;
    const char **log_paths; /* of --ptxas-log, or NULL */
    PtxasLog log;
    const char *database;   /* --db, where it names an input; or NULL */
    const char *label;      /* --label, or NULL */
    const char *output;     /* -o, or NULL */
    const char *config;     /* --config, or NULL */
    Policy policy;          /* what that says */
    const char *trace_path; /* --launches, or NULL */
    Trace trace;
    const char *gpu_name;      /* --gpu, or NULL */
    const char **gpu_paths;    /* of --gpus, or NULL */
    Gpus gpus;                 /* the built-in ones and those, under OPTIONS_GPU */
    const char **source_roots; /* of --source-root, or NULL */
    unsigned format; /* an OutputFormat; while options are parsed, an index among the command's formats */
    unsigned color;  /* a ColorMode */
    bool wants_help;
    bool reports_failed_counts; /* the command itself says which launches could not be counted */
    bool lists_rules;           /* --list-rules */
    bool skips_nvdisasm;        /* --no-nvdisasm */
    bool skips_verify;          /* --no-verify */
    bool checks_config;         /* the command itself reports the sections that match nothing */
    bool takes_every_match; /* the command lets an exact --kernel win by itself, so no module is held back */
} Invocation;

#define ANY_NUMBER UINT_MAX

struct Command {
    const char *name;
    const char *summary;
    const char *usage;           /* what follows the name: "INPUT... --db FILE" */
    const char *description;     /* a paragraph for the help, or NULL */
    const char *const *examples; /* whole command lines; NULL ends the list */
    unsigned least_operands, most_operands;
    const char *const *formats; /* of --format, the default first; NULL if it has none */
    OptionGroups shared;
    const Option *options; /* its own, or NULL; each hides a shared option of the same name */
    size_t settings_size;
    Status (*run)(Invocation *invocation);
};

#define COMMAND(name) extern const Command name##_command;
#include "cli/commands.def"
#undef COMMAND

/* NULL ends the list. */
extern const Command *const command_table[];

/* NULL if there is none of that name. */
const Command *command_find(const char *name);

/* All the options that a command takes, its own first. */
Options command_options(Arena *arena, const Command *command);

/* Parses the arguments, of which the first is skipped, and runs the command. */
Status command_run(const Command *command, int count, char **arguments);

/* Steps of command_run(). Each prints what is wrong if it returns false. */
bool parse_arguments(Invocation *invocation, int count, char **arguments);
bool measuring_prepare(Invocation *invocation);
/* For a tool that was not asked for. NULL if there is none, or if it cannot be run, which is then said. */
const Tool *find_nvdisasm(Invocation *invocation); /* also NULL under --no-nvdisasm */
const Tool *find_ptxas(Invocation *invocation);
bool gpus_prepare(Invocation *invocation);
bool compiling_prepare(Invocation *invocation);

/* True if one of the operands so far is CUDA source. */
bool names_source(Invocation *invocation);

/* Prints the message and where to find help. Returns STATUS_ERROR. */
Status usage_error(const Invocation *invocation, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* For `html` and `serve`. Returns false, and prints why, if this build has no page. */
bool can_make_page(const Invocation *invocation);

/* Lets a command that writes a database save its work. From now on, SIGINT and SIGTERM only set the flag that
   is returned. A second one, or a few seconds with no interruption_end(), ends the program at once. */
const volatile sig_atomic_t *interruption_begin(void);

/* Dies by the signal, if there was one, as a shell expects. */
void interruption_end(void);
