/* Decides whether a cubin or a log that lies beside some PTX is of an earlier build.

   A cubin that holds a copy of its PTX settles the question. Otherwise the content can only prove a
   difference: ptxas keeps a kernel's name, parameters and bounds, and may drop but never adds shared
   variables and barriers. The files' times are the last resort. */
#include "base/target.h"
#include "input/files.h"
#include "input/ptx_text.h"
#include "pipeline/steps.h"

enum {
    /* A checkout or a copy writes two files in either order, nearly always within the first of these. */
    SECONDS_FOR_SUSPICION = 2,
    SECONDS_FOR_REFUTATION = 60,
    /* From sm_70 to sm_89, the parameters follow this much of the driver's data in constant bank 0. */
    PARAMETER_BANK_START = 0x160,
    /* In NVIDIA's libraries, the estimate's lower end is at most 2.7 times the true count. */
    IMPLAUSIBLE_FACTOR = 3,
    FEWEST_TELLING_REGISTERS = 9, /* a kernel with fewer may have been dead code */
};

/* What some PTX can make ptxas allocate. */
typedef struct {
    double least_shared; /* the smallest variable */
    double most_shared;
    bool has_barrier;
} Demands;

/* What is known of a module of PTX before any of its kernels is compared. */
typedef struct {
    const ModuleSyntax *syntax;
    Parser *parser;
    Arena *arena;
    Demands common;         /* of all that stands outside the kernels */
    bool calls_other_files; /* so the linker adds their kernels and their needs */
    bool names_images;      /* textures or surfaces, whose handles follow the parameters */
} PtxSurvey;

static void add_variables(Demands *demands, const SyntaxTree *tree)
{
    VECTOR_EACH (variable, tree->variables) {
        double size = (double)variable_size(variable);
        if (variable->space != SPACE_SHARED)
            continue;
        demands->most_shared +=
            (size + variable_alignment(variable)) * (variable->range == NONE ? 1 : variable->range);
        demands->least_shared = fmin(demands->least_shared, size);
    }
}

static void add_function(Demands *demands, const PtxSurvey *survey, const FunctionHeader *function)
{
    Text text = survey->syntax->tree.text;
    Text body = body_text(text, function);
    demands->has_barrier |= text_contains(body, "bar");
    /* ptxas keeps spills, and the state of tensor memory, in shared memory of its own. */
    if (function->damaged || text_contains(body, "smem_spilling") || text_contains(body, "tcgen05"))
        *demands = (Demands){0, INFINITY, true};
    if (text_contains(body, ".shared")) {
        g_auto(Arena) scratch = {0};
        SyntaxTree tree = parse_body(survey->parser, &scratch, text, function);
        add_variables(demands, &tree);
    }
}

bool needs_other_files(const LoweredModule *module)
{
    const Module *ir = &module->ir;
    VECTOR_EACH (function, ir->functions) {
        if (ir->functions.items[module_find(ir, function->name).function].is_defined)
            continue;
        g_autofree char *name = text_copy(function->name);
        if (!is_system_call(name))
            return true;
    }
    return false;
}

static PtxSurvey survey_ptx(const LoweredModule *module, Parser *parser, Arena *arena)
{
    const ModuleSyntax *syntax = module->syntax;
    Text text = text_slice(syntax->tree.text, syntax->extent.begin, syntax->extent.end);
    PtxSurvey survey = {syntax,
                        parser,
                        arena,
                        .common = {.least_shared = INFINITY},
                        .calls_other_files = needs_other_files(module),
                        .names_images = text_contains(text, ".texref") || text_contains(text, ".surfref")};
    add_variables(&survey.common, &syntax->tree);
    VECTOR_EACH (function, syntax->tree.functions)
        if (function->is_defined && !function->is_entry)
            add_function(&survey.common, &survey, function);
    return survey;
}

/* Describes an allocation that ptxas cannot have made for the kernel, or returns NULL. */
static const char *refute_allocation(const PtxSurvey *survey, const FunctionHeader *kernel, double shared,
                                     double barriers)
{
    if (survey->calls_other_files)
        return NULL;
    Demands demands = survey->common;
    if (shared > 0 || barriers > 0)
        add_function(&demands, survey, kernel);
    if (shared > 0 && (shared < demands.least_shared || shared > demands.most_shared))
        return arena_format(
            survey->arena, "%.0f bytes of shared memory, which the PTX's variables do not add up to", shared);
    return barriers > 0 && !demands.has_barrier ? "a barrier, and the PTX has none" : NULL;
}

typedef struct {
    uint64_t signature; /* see CubinFunction */
    uint64_t bytes;
    bool is_plain; /* no size is unknown, and no alignment depends on where the parameters start */
} Parameters;

static Parameters parameters_of(const ModuleSyntax *syntax, const FunctionHeader *kernel)
{
    Parameters parameters = {.is_plain = !kernel->damaged};
    for (uint32_t at = 0; at < kernel->parameter_count; at++) {
        const Variable *parameter =
            &syntax->tree.variables.items[kernel->first_variable + kernel->result_count + at];
        uint64_t size = variable_size(parameter);
        uint64_t alignment = MAX(1, variable_alignment(parameter));
        parameters.signature += parameter_signature(at, size);
        parameters.bytes = (parameters.bytes + alignment - 1) / alignment * alignment + size;
        parameters.is_plain &= size && alignment <= 16;
    }
    return parameters;
}

static bool bound_differs(BlockShape written, BlockShape measured)
{
    return written.x != measured.x || MAX(1, written.y) != MAX(1, measured.y) ||
           MAX(1, written.z) != MAX(1, measured.z);
}

/* ptxas's options can add .maxntid, or override the directives, and not every cubin records them. */
static bool bounds_differ(LaunchBounds written, const CubinFunction *measured, const char *options)
{
    if (options && strstr(options, "override-directive-values"))
        return false;
    bool may_gain_maximum = !written.maximum.x && (!options || strstr(options, "maxntid"));
    return bound_differs(written.required, measured->bounds.required) ||
           (!may_gain_maximum && bound_differs(written.maximum, measured->bounds.maximum));
}

static const char *refute_kernel(const PtxSurvey *survey, const FunctionHeader *kernel,
                                 const CubinFunction *measured, const Cubin *cubin)
{
    Parameters parameters = parameters_of(survey->syntax, kernel);
    if (parameters.is_plain && !measured->has_large_parameters &&
        parameters.signature != measured->parameter_signature)
        return "other parameters";
    /* Old writers put the bounds inside the body. */
    Text body = body_text(survey->syntax->tree.text, kernel);
    if (bounds_differ(kernel->bounds, measured, cubin->toolchain.options) && !kernel->damaged &&
        !text_contains(body, ".maxntid") && !text_contains(body, ".reqntid"))
        return "other launch bounds";
    return refute_allocation(survey, kernel, measured->static_shared_bytes, measured->barriers_used);
}

static const char *refute_kernels(const PtxSurvey *survey, const Cubin *cubin)
{
    Arena *arena = survey->arena;
    g_autoptr(GHashTable) unmatched = g_hash_table_new(g_str_hash, g_str_equal);
    VECTOR_EACH (measured, cubin->functions)
        if (measured->is_entry)
            g_hash_table_insert(unmatched, (char *)measured->name, measured);
    VECTOR_EACH (kernel, survey->syntax->tree.functions) {
        if (!kernel->is_entry || !kernel->is_defined)
            continue;
        const char *name = arena_text(arena, kernel->name);
        const CubinFunction *measured = g_hash_table_lookup(unmatched, name);
        if (!g_hash_table_remove(unmatched, name))
            return arena_format(arena, "it lacks the kernel %s", name);
        const char *difference = refute_kernel(survey, kernel, measured, cubin);
        if (difference)
            return arena_format(arena, "its %s has %s", name, difference);
    }
    VECTOR_EACH (measured, cubin->functions)
        if (g_hash_table_contains(unmatched, measured->name) && !survey->calls_other_files)
            return arena_format(arena, "it has a kernel %s, which the PTX lacks", measured->name);
    return NULL;
}

/* CUDA 11.x to 13.x read no ISA later than 7.x to 9.x. */
static const char *refute_release(const ModuleSyntax *syntax, const char *version, Arena *arena)
{
    char *dot;
    uint64_t major = g_ascii_strtoull(version ? version : "", &dot, 10);
    if (major < 11 || major > 13 || *dot != '.')
        return NULL;
    bool is_too_new = syntax->major != major - 4 ? syntax->major > major - 4
                                                 : syntax->minor > g_ascii_strtoull(dot + 1, NULL, 10);
    return is_too_new ? arena_format(arena, "it is from ptxas %s, which cannot read ISA %.*s", version,
                                     TEXT_ARGS(syntax->version))
                      : NULL;
}

static void add_body(Digest *digest, Scanner *scanner, Text text, Extent body)
{
    g_autoptr(GString) tokens = g_string_sized_new(body.end - body.begin);
    uint32_t line_of_loc = 0;
    scanner_start(scanner, text, body);
    for (Token token; scanner_next(&token, scanner->flex);) {
        Text spelling = token_text(text, token);
        if (text_is(spelling, ".loc") || text_is(spelling, ".file"))
            line_of_loc = token.line;
        if (token.line != line_of_loc)
            g_string_append_len(tokens, spelling.data, (gssize)spelling.length);
    }
    digest_add(digest, (Text){tokens->str, tokens->len});
}

/* Covers the module's variables, bounds and bodies. Comments, layout and debug information do not count,
   since ptxas blanks them in a cubin's copy. */
static Digest ptx_digest(const ModuleSyntax *syntax)
{
    Digest digest = {0};
    g_auto(Scanner) scanner = {0};
    VECTOR_EACH (variable, syntax->tree.variables) {
        digest_add(&digest, variable->name);
        digest_add_number(&digest, variable_size(variable));
        digest_add_number(&digest, variable_alignment(variable));
    }
    VECTOR_EACH (function, syntax->tree.functions) {
        digest_add(&digest, function->name);
        digest_add(&digest, BYTES_OF(function->bounds));
        if (function->body.end)
            add_body(&digest, &scanner, syntax->tree.text, function->body);
    }
    return digest;
}

/* False if the cubin has no copy that was made for this PTX's target. A linked one has several. */
static bool compare_with_copy(Staleness *staleness, Text cubin, const ModuleSyntax *syntax, Parser *parser)
{
    g_autoptr(GBytes) copy = cubin_embedded_ptx(cubin);
    if (!copy || g_bytes_get_size(copy) > PTX_SIZE_LIMIT)
        return false;
    g_auto(Arena) scratch = {0};
    Modules copies = parse_modules(parser, &scratch, text_of_bytes(copy));
    Digest digest = ptx_digest(syntax);
    bool is_comparable = false;
    VECTOR_EACH (each, copies) {
        staleness->is_proven_current |= digest_equal(digest, ptx_digest(each));
        is_comparable |= text_equal(each->target, syntax->target);
    }
    if (is_comparable && !staleness->is_proven_current)
        staleness->refutation = "the copy of the PTX inside it differs";
    return is_comparable || staleness->is_proven_current;
}

static void judge_by_age(Staleness *staleness, const char *ptx, int64_t counts_written_at, Arena *arena)
{
    int64_t seconds = (file_written_at(ptx) - counts_written_at) / G_USEC_PER_SEC;
    if (staleness->refutation || !counts_written_at || seconds < SECONDS_FOR_SUSPICION)
        return;
    staleness->rests_on_times = true;
    *(seconds < SECONDS_FOR_REFUTATION ? &staleness->suspicion : &staleness->refutation) =
        arena_format(arena, "the PTX was written %" G_GINT64_FORMAT " seconds after it", seconds);
}

Staleness staleness_of_cubin(InputUnit *unit, const Cubin *cubin, Modules modules, Parser *parser,
                             Arena *arena)
{
    Staleness staleness = {0};
    const ModuleSyntax *syntax = modules.count == 1 ? modules.items : NULL;
    if (syntax && compare_with_copy(&staleness, input_unit_load_cubin(unit), syntax, parser))
        return staleness;
    if (syntax) {
        LoweredModule module = lower_module(arena, syntax);
        PtxSurvey survey = survey_ptx(&module, parser, arena);
        staleness.refutation = refute_kernels(&survey, cubin);
        if (!staleness.refutation && !survey.calls_other_files)
            staleness.refutation = refute_release(syntax, cubin->toolchain.version, arena);
    }
    judge_by_age(&staleness, unit->source, file_written_at(unit->cubin_source), arena);
    return staleness;
}

static bool bank_differs(const PtxSurvey *survey, const FunctionHeader *kernel, const LoggedFunction *record)
{
    Parameters parameters = parameters_of(survey->syntax, kernel);
    uint64_t number = target_number(record->target);
    double excess = record->parameter_bank_bytes - PARAMETER_BANK_START - (double)parameters.bytes;
    return parameters.is_plain && number >= 70 && number < 90 &&
           (excess < 0 || (excess >= 4 && !survey->names_images));
}

Staleness staleness_of_log(const PtxasLog *log, const ModuleResult *module, const LoweredModule *ptx,
                           Parser *parser, Arena *arena)
{
    Staleness staleness = {0};
    PtxSurvey survey = survey_ptx(ptx, parser, arena);
    bool is_in_log = false;
    VECTOR_EACH (kernel, ptx->ir.functions) {
        const LoggedFunction *record =
            kernel->is_entry && kernel->is_defined
                ? ptxas_log_find(log, arena_text(arena, kernel->name), module->target, false)
                : NULL;
        if (!record)
            continue;
        is_in_log = true;
        const char *difference = bank_differs(&survey, kernel, record)
                                     ? "other parameters"
                                     : refute_allocation(&survey, kernel, record->figures[LOGGED_SHARED],
                                                         record->figures[LOGGED_BARRIERS]);
        if (difference)
            return (Staleness){.refutation = arena_format(arena, "its %s has %s", record->name, difference)};
    }
    if (is_in_log)
        judge_by_age(&staleness, module->source, log->written_at, arena);
    return staleness;
}

Staleness staleness_by_estimate(ModuleResult *module)
{
    VECTOR_EACH (function, module->functions) {
        const double *metrics = function->metrics;
        double room = metrics[METRIC_REGISTERS] + metrics[METRIC_STACK_BYTES] / 4;
        if (function->linkage == LINKAGE_DONE && room >= FEWEST_TELLING_REGISTERS &&
            room * IMPLAUSIBLE_FACTOR < metrics[METRIC_REGISTERS_ESTIMATED_LOW])
            return (Staleness){.suspicion = arena_format(
                                   &module->arena, "its %s has %.0f registers, where about %.0f are expected",
                                   function->name, metrics[METRIC_REGISTERS],
                                   metrics[METRIC_REGISTERS_ESTIMATED])};
    }
    return (Staleness){0};
}

void diagnose_staleness(Diagnostics *diagnostics, Arena *arena, Staleness staleness, const char *file)
{
    const char *advice =
        staleness.rests_on_times
            ? "build it again, measure with --ptxas, or touch it if you know it to be current"
            : "build it again, or measure with --ptxas";
    if (staleness.refutation)
        diagnose(diagnostics, arena, SEVERITY_ERROR, "%s %s, so its counts are not used for it: %s; %s", file,
                 staleness.rests_on_times ? "is older than this PTX and may be of an earlier build"
                                          : "is not from this PTX",
                 staleness.refutation, advice);
    else if (staleness.suspicion)
        diagnose(diagnostics, arena, SEVERITY_WARNING, "%s may not be from this PTX: %s; %s", file,
                 staleness.suspicion, advice);
}
