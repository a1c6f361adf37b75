/* A cubin that holds a copy of its PTX settles the question. Otherwise content can only refute: ptxas keeps a
   kernel's name, parameters and bounds, and may drop but never adds shared variables and barriers. The
   files' times come last. */
#include "pipeline/provenance.h"

#include "base/target.h"
#include "input/cubin/cubin.h"
#include "input/files.h"
#include "input/ptx_text.h"
#include "pipeline/ptx_digest.h"

enum {
    /* A checkout or a copy writes two files in either order, nearly always within the first of these. */
    SECONDS_FOR_SUSPICION = 2,
    SECONDS_FOR_REFUTATION = 60,
    /* From sm_70 to sm_89, the parameters follow this much of the driver's data in constant bank 0. */
    PARAMETER_BANK_START = 0x160,
    /* In NVIDIA's libraries, the estimate's lower end is at most 1.4 times the true count. */
    IMPLAUSIBLE_FACTOR = 3,
    FEWEST_TELLING_REGISTERS = 9, /* a kernel with fewer may have been dead code */
};

/* What some PTX can make ptxas allocate. */
typedef struct {
    double least_shared; /* the smallest variable */
    double most_shared;
    bool has_barrier;
} Demands;

typedef struct {
    const ModuleSyntax *syntax;
    Parser *parser;
    Arena *arena;
    Demands common;         /* of all that stands outside the kernels */
    bool calls_other_files; /* so the linker adds their kernels and their needs */
    bool names_images;      /* textures or surfaces, whose handles follow the parameters */
} Inquiry;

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

static void add_function(Demands *demands, const Inquiry *inquiry, const FunctionHeader *function)
{
    Text text = inquiry->syntax->tree.text;
    Text body = text_slice(text, function->body.begin, function->body.end);
    demands->has_barrier |= text_contains(body, "bar");
    /* ptxas keeps spills, and the state of tensor memory, in shared memory of its own. */
    if (function->damaged || text_contains(body, "smem_spilling") || text_contains(body, "tcgen05"))
        *demands = (Demands){0, INFINITY, true};
    if (text_contains(body, ".shared")) {
        g_auto(Arena) scratch = {0};
        SyntaxTree tree = parse_body(inquiry->parser, &scratch, text, function);
        add_variables(demands, &tree);
    }
}

static Inquiry inquiry_into(const ModuleSyntax *syntax, Parser *parser, Arena *arena)
{
    Inquiry inquiry = {syntax, parser, arena, .common = {.least_shared = INFINITY}};
    LoweredModule module = lower_module(arena, syntax);
    Text text = text_slice(syntax->tree.text, syntax->extent.begin, syntax->extent.end);
    inquiry.names_images = text_contains(text, ".texref") || text_contains(text, ".surfref");
    add_variables(&inquiry.common, &syntax->tree);
    VECTOR_EACH (function, syntax->tree.functions) {
        if (!syntax->tree.functions.items[module_find(&module.ir, function->name).function].is_defined &&
            !is_system_call(arena_text(arena, function->name)))
            inquiry.calls_other_files = true;
        else if (function->is_defined && !function->is_entry)
            add_function(&inquiry.common, &inquiry, function);
    }
    return inquiry;
}

/* What the kernel cannot have been given, or NULL. */
static const char *refute_allocation(const Inquiry *inquiry, const FunctionHeader *kernel, double shared,
                                     double barriers)
{
    if (inquiry->calls_other_files)
        return NULL;
    Demands demands = inquiry->common;
    if (shared > 0 || barriers > 0)
        add_function(&demands, inquiry, kernel);
    if (shared > 0 && (shared < demands.least_shared || shared > demands.most_shared))
        return arena_format(inquiry->arena,
                            "%.0f bytes of shared memory, which the PTX's variables do not add up to",
                            shared);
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

static bool shapes_differ(BlockShape written, BlockShape measured)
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
    return shapes_differ(written.required, measured->bounds.required) ||
           (!may_gain_maximum && shapes_differ(written.maximum, measured->bounds.maximum));
}

static const char *refute_kernel(const Inquiry *inquiry, const FunctionHeader *kernel,
                                 const CubinFunction *measured, const Cubin *cubin)
{
    Parameters parameters = parameters_of(inquiry->syntax, kernel);
    if (parameters.is_plain && !measured->has_large_parameters &&
        parameters.signature != measured->parameter_signature)
        return "other parameters";
    /* Old writers put the bounds inside the body. */
    Text body = text_slice(inquiry->syntax->tree.text, kernel->body.begin, kernel->body.end);
    if (bounds_differ(kernel->bounds, measured, cubin->toolchain.options) && !kernel->damaged &&
        !text_contains(body, ".maxntid") && !text_contains(body, ".reqntid"))
        return "other launch bounds";
    return refute_allocation(inquiry, kernel, measured->static_shared_bytes, measured->barriers_used);
}

static const char *refute_kernels(const Inquiry *inquiry, const Cubin *cubin)
{
    Arena *arena = inquiry->arena;
    g_autoptr(GHashTable) unmatched = g_hash_table_new(g_str_hash, g_str_equal);
    VECTOR_EACH (measured, cubin->functions)
        if (measured->is_entry)
            g_hash_table_insert(unmatched, (char *)measured->name, measured);
    VECTOR_EACH (kernel, inquiry->syntax->tree.functions) {
        if (!kernel->is_entry || !kernel->is_defined)
            continue;
        const char *name = arena_text(arena, kernel->name);
        const CubinFunction *measured = g_hash_table_lookup(unmatched, name);
        if (!g_hash_table_remove(unmatched, name))
            return arena_format(arena, "it lacks the kernel %s", name);
        const char *difference = refute_kernel(inquiry, kernel, measured, cubin);
        if (difference)
            return arena_format(arena, "its %s has %s", name, difference);
    }
    VECTOR_EACH (measured, cubin->functions)
        if (g_hash_table_contains(unmatched, measured->name) && !inquiry->calls_other_files)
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

/* False if the cubin has no copy that was made for this PTX's target. A linked one has several. */
static bool compare_with_copy(Provenance *provenance, Text cubin, const ModuleSyntax *syntax, Parser *parser)
{
    g_autoptr(GBytes) copy = cubin_embedded_ptx(cubin);
    if (!copy || g_bytes_get_size(copy) > PTX_SIZE_LIMIT)
        return false;
    g_auto(Arena) scratch = {0};
    Modules copies = parse_modules(parser, &scratch, text_of_bytes(copy));
    Digest digest = ptx_digest(syntax);
    bool is_comparable = false;
    VECTOR_EACH (each, copies) {
        provenance->is_proven |= digest_equal(digest, ptx_digest(each));
        is_comparable |= text_equal(each->target, syntax->target);
    }
    if (is_comparable && !provenance->is_proven)
        provenance->refutation = "the copy of the PTX inside it differs";
    return is_comparable || provenance->is_proven;
}

static void judge_by_age(Provenance *provenance, const char *ptx, int64_t counts_written_at, Arena *arena)
{
    int64_t seconds = (file_written_at(ptx) - counts_written_at) / G_USEC_PER_SEC;
    if (provenance->refutation || !counts_written_at || seconds < SECONDS_FOR_SUSPICION)
        return;
    provenance->rests_on_times = true;
    *(seconds < SECONDS_FOR_REFUTATION ? &provenance->suspicion : &provenance->refutation) =
        arena_format(arena, "the PTX was written %" G_GINT64_FORMAT " seconds after it", seconds);
}

Provenance provenance_of_cubin(InputUnit *unit, const Cubin *cubin, Modules modules, Parser *parser,
                               Arena *arena)
{
    Provenance provenance = {0};
    const ModuleSyntax *syntax = modules.count == 1 ? modules.items : NULL;
    if (syntax && compare_with_copy(&provenance, input_unit_load_cubin(unit), syntax, parser))
        return provenance;
    if (syntax) {
        Inquiry inquiry = inquiry_into(syntax, parser, arena);
        provenance.refutation = refute_kernels(&inquiry, cubin);
        if (!provenance.refutation && !inquiry.calls_other_files)
            provenance.refutation = refute_release(syntax, cubin->toolchain.version, arena);
    }
    judge_by_age(&provenance, unit->source, file_written_at(unit->cubin_source), arena);
    return provenance;
}

static bool bank_differs(const Inquiry *inquiry, const FunctionHeader *kernel, const LoggedFunction *record)
{
    Parameters parameters = parameters_of(inquiry->syntax, kernel);
    uint64_t number = target_number(record->target);
    double excess = record->parameter_bank_bytes - PARAMETER_BANK_START - (double)parameters.bytes;
    return parameters.is_plain && number >= 70 && number < 90 &&
           (excess < 0 || (excess >= 4 && !inquiry->names_images));
}

Provenance provenance_of_log(const PtxasLog *log, const ModuleResult *module, const ModuleSyntax *syntax,
                             Parser *parser, Arena *arena)
{
    Provenance provenance = {0};
    Inquiry inquiry = inquiry_into(syntax, parser, arena);
    bool is_in_log = false;
    VECTOR_EACH (kernel, syntax->tree.functions) {
        const LoggedFunction *record =
            kernel->is_entry && kernel->is_defined
                ? ptxas_log_find(log, arena_text(arena, kernel->name), module->target, false)
                : NULL;
        if (!record)
            continue;
        is_in_log = true;
        const char *difference = bank_differs(&inquiry, kernel, record)
                                     ? "other parameters"
                                     : refute_allocation(&inquiry, kernel, record->figures[LOGGED_SHARED],
                                                         record->figures[LOGGED_BARRIERS]);
        if (difference)
            return (Provenance){.refutation = arena_format(arena, "its %s has %s", record->name, difference)};
    }
    if (is_in_log)
        judge_by_age(&provenance, module->source, log->written_at, arena);
    return provenance;
}

const FunctionResult *provenance_find_implausible(const ModuleResult *module)
{
    VECTOR_EACH (function, module->functions) {
        const double *metrics = function->metrics;
        double room = metrics[METRIC_REGISTERS] + metrics[METRIC_STACK_BYTES] / 4;
        if (function->linkage == LINKAGE_DONE && room >= FEWEST_TELLING_REGISTERS &&
            room * IMPLAUSIBLE_FACTOR < metrics[METRIC_REGISTERS_ESTIMATED_LOW])
            return function;
    }
    return NULL;
}
