/* Turns the pipeline's results into records. */
#include "gate/verdict/verdict.h"
#include "results/figures.h"
#include "results/identity.h"

enum {
    UNCAPPED_REGISTERS = 255,
    /* Ratios are rounded, so that a baseline holds them exactly. */
    RATIO_STEPS = 10000,
    MOST_EXAMPLES = 3, /* of one rule */
};

/* How many words, from `word` on, say nothing of how the code is made. */
static size_t idle_words(char **word)
{
    static const char *const with_value[] = {"-arch", "--gpu-name",    "-m", "--machine",
                                             "-o",    "--output-file", NULL};
    static const char *const alone[] = {"", "-v", "--verbose", "-m64", NULL};
    if (g_strv_contains(with_value, *word))
        return word[1] ? 2 : 1;
    return g_strv_contains(alone, *word) || strpbrk(*word, "/\\") || g_str_has_suffix(*word, ".ptx") ||
           g_str_has_prefix(*word, "-arch=") || g_str_has_prefix(*word, "--gpu-name=");
}

static const char *telling_options(Arena *arena, const char *options)
{
    g_auto(GStrv) words = g_strsplit(options ? options : "", " ", 0);
    g_autoptr(GString) kept = g_string_new(NULL);
    for (char **word = words; *word;) {
        size_t idle = idle_words(word);
        if (!idle)
            g_string_append_printf(kept, "%s%s", kept->len ? " " : "", *word);
        word += MAX(1, idle);
    }
    return kept->len ? arena_string(arena, kept->str) : NULL;
}

static const char *describe_bounds(Arena *arena, const LaunchBounds *bounds)
{
    const struct {
        const char *directive;
        uint64_t value;
    } parts[] = {{"reqntid", block_threads(bounds->required)},
                 {"maxntid", block_threads(bounds->maximum)},
                 {"minnctapersm", bounds->min_blocks},
                 {"maxnreg", bounds->max_registers < UNCAPPED_REGISTERS ? bounds->max_registers : 0}};
    const char *text = NULL;
    for (size_t at = 0; at < G_N_ELEMENTS(parts); at++)
        if (parts[at].value)
            text = arena_format(arena, "%s%s.%s %" G_GUINT64_FORMAT, text ? text : "", text ? " " : "",
                                parts[at].directive, parts[at].value);
    return text;
}

static Profile copy_profile(Arena *arena, const Profile *profile)
{
    Profile copy = *profile;
    memset(&copy.lines, 0, sizeof copy.lines);
    VECTOR_EACH (line, profile->lines) {
        VECTOR_PUSH(arena, copy.lines, *line);
        VECTOR_LAST(copy.lines).name = arena_string(arena, line->name);
        VECTOR_LAST(copy.lines).path = arena_string(arena, line->path);
        VECTOR_LAST(copy.lines).context = arena_string(arena, line->context);
    }
    return copy;
}

static int compare_to_access(const void *line, const void *access)
{
    return COMPARE(*(const uint32_t *)line, ((const AccessSite *)access)->line);
}

/* A finding on an access weighs what that wastes. */
static double weight_of(const FunctionResult *function, const Finding *finding, Rule rule)
{
    Memory memory = memory_of_rule(rule);
    const AccessSite *access = memory != MEMORY_COUNT && function->accesses.count
                                   ? bsearch(&finding->line, function->accesses.items,
                                             function->accesses.count, sizeof(AccessSite), compare_to_access)
                                   : NULL;
    if (!access)
        return depth_weight(finding->loop_depth);
    return (double)access->weight * finding->copies *
           (memory == MEMORY_GLOBAL ? access->wasted_sectors : access->wasted_wavefronts);
}

typedef struct {
    const Finding *finding;
    Rule rule;
    double weight;
} WeighedFinding;

static int compare_weights(const void *left, const void *right)
{
    const WeighedFinding *a = left;
    const WeighedFinding *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->finding, b->finding);
}

static Example example_of(Arena *arena, const WeighedFinding *weighed)
{
    const Finding *finding = weighed->finding;
    const char *place = finding->source ? format_location(arena, finding->source)
                                        : arena_format(arena, "PTX line %u", finding->line);
    return (Example){weighed->rule, finding->severity, weighed->weight,
                     arena_format(arena, "%s: %s", place, finding->message)};
}

/* Without line information, a finding's copies may each be from a line of their own. */
static void count_finding(Record *record, const Finding *finding, Rule rule)
{
    uint32_t count = finding->source ? 1 : MAX(finding->copies, 1);

    record->found[FOUND_ANY][rule]++;
    record->found[FOUND_ERRORS][rule] += finding->severity == SEVERITY_ERROR ? count : 0;
    record->found[FOUND_WARNINGS][rule] += finding->severity != SEVERITY_NOTE ? count : 0;
}

static void copy_findings(Arena *arena, Record *record, const FunctionResult *function)
{
    g_auto(Arena) scratch = {0};
    VECTOR(WeighedFinding) all = {0};
    unsigned shown[RULE_COUNT][2] = {0}; /* notes apart, so that they crowd out no warning */
    VECTOR_EACH (finding, function->findings) {
        Rule rule = rule_find(finding->rule);
        double weight = weight_of(function, finding, rule);
        count_finding(record, finding, rule);
        VECTOR_PUSH(&scratch, all, (WeighedFinding){finding, rule, weight});
    }
    VECTOR_SORT(all, compare_weights);
    VECTOR_EACH (each, all)
        if (shown[each->rule][each->finding->severity == SEVERITY_NOTE]++ < MOST_EXAMPLES)
            VECTOR_PUSH(arena, record->examples, example_of(arena, each));
    VECTOR_EACH (access, function->accesses)
        record->rests_on_guessed_shape |= access->rests_on_guessed_shape;
}

static Body copy_body(Arena *arena, const FunctionResult *function)
{
    Body body = {.uses_setmaxnreg = function->uses_setmaxnreg};
    if (function->profile)
        body.profile = copy_profile(arena, function->profile);
    VECTOR_EACH (call, function->calls) {
        const char *callee =
            call->callee ? name_stable(arena, arena_string(arena, call->callee)) : INDIRECT_CALLEE;
        VECTOR_PUSH(arena, body.callees, (NamedCount){callee, MAX(call->weight, call->count)});
    }
    VECTOR_EACH (use, function->tensor) {
        const char *kind = arena_format(arena, "%s.%s", or_unknown(use->family), or_unknown(use->shape));
        VECTOR_PUSH(arena, body.tensor, (NamedCount){kind, use->count});
    }
    named_counts_tidy(&body.callees);
    named_counts_tidy(&body.tensor);
    return body;
}

static NamedCount worst_spill_site(Arena *arena, SpillSites spills)
{
    const SpillSite *worst = NULL;
    VECTOR_EACH (site, spills)
        if (site->source && (!worst || site->count > worst->count))
            worst = site;
    return worst ? (NamedCount){format_location(arena, worst->source), worst->count} : (NamedCount){0};
}

static void copy_function(Arena *arena, Record *record, const FunctionResult *function)
{
    record->is_entry = function->is_entry;
    record->is_skimmed = function->is_skimmed;
    record->linkage = function->linkage;
    record->over_budget = function->over_budget;
    record->block = function->block;
    record->code = function->code_hash;
    record->bounds = describe_bounds(arena, &function->bounds);
    record->body = copy_body(arena, function);
    copy_findings(arena, record, function);
    record->spill_site = worst_spill_site(arena, function->spills);
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        double value = function->metrics[metric];
        record->metrics[metric] =
            metric_table[metric].type == METRIC_TYPE_RATIO ? round(value * RATIO_STEPS) / RATIO_STEPS : value;
    }
    /* Before linking, no recursion in sight is as much as can be held to. */
    if (record->is_entry && is_known(record->metrics[METRIC_STACK_BYTES]))
        record->metrics[METRIC_STACK_IS_UNBOUNDED] = 0;
}

/* The count of a kernel with setmaxnreg never moves, so it says nothing of its callees. */
static bool kernels_count_callees(const ModuleResult *module)
{
    bool has_kernel = false;
    VECTOR_EACH (function, module->functions) {
        if (function->uses_setmaxnreg ||
            (function->is_entry && !is_known(function->metrics[METRIC_REGISTERS])))
            return false;
        has_kernel |= function->is_entry;
    }
    return has_kernel;
}

/* The number of a module in its binary changes as others come and go, and so does the working directory. */
static const char *path_of(Arena *arena, const char *source)
{
    g_autofree char *path = g_canonicalize_filename(source ? source : "", NULL);
    char *mark = strrchr(path, '#');
    if (mark && !mark[1 + strspn(mark + 1, "0123456789")])
        *mark = '\0';
    return arena_string(arena, path);
}

void snapshot_add_module(Snapshot *snapshot, const ModuleResult *module)
{
    Arena *arena = &snapshot->arena;
    const char *target = arena_string(arena, module->target);
    const char *variant = arena_string(arena, module->variant);
    const char *source = arena_string(arena, module->source);
    BuildTools build = {arena_string(arena, module->toolchain.version),
                        telling_options(arena, module->toolchain.options),
                        arena_string(arena, module->ptx_version)};
    Copy copy = {.path = path_of(arena, source), .count = 1};
    bool folds = kernels_count_callees(module);
    VECTOR_EACH (function, module->functions) {
        const char *symbol = arena_string(arena, function->name);
        Record *record = snapshot_add(snapshot, name_stable(arena, symbol));
        record->symbol = symbol;
        record->target = target;
        record->variant = variant;
        record->source = source;
        record->copies.items = arena_copy(arena, &copy, sizeof copy);
        record->copies.count = record->copies.capacity = 1;
        record->counts_are_unconfirmed = module->counts_are_unconfirmed;
        record->is_outside_usual_section = module->is_outside_usual_section;
        record->is_linked_copy = module->is_linked_copy;
        record->build = build;
        record->is_folded = folds && !is_known(function->metrics[METRIC_REGISTERS]);
        copy_function(arena, record, function);
    }
}
