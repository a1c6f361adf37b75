/* Turns the pipeline's results into records. */
#include "base/interner.h"
#include "gate/known_runs.h"
#include "gate/verdict/verdict.h"
#include "results/figures.h"
#include "results/identity.h"
#include "store/cache_keys.h"

enum {
    /* Ratios are rounded, so that a baseline holds them exactly. */
    RATIO_STEPS = 10000,
    DEEPEST_MULTIPLYING_CALL = 64,
    MOST_EXAMPLES = 3, /* for each rule */
};

/* How many words of the options, from `word` on, have no effect on the generated code. */
static size_t count_ignored_words(char **word)
{
    static const char *const with_value[] = {"-arch", "--gpu-name",    "-m", "--machine",
                                             "-o",    "--output-file", NULL};
    static const char *const alone[] = {"", "-v", "--verbose", "-m64", NULL};
    if (g_strv_contains(with_value, *word))
        return word[1] ? 2 : 1;
    return g_strv_contains(alone, *word) || strpbrk(*word, "/\\") || g_str_has_suffix(*word, ".ptx") ||
           g_str_has_prefix(*word, "-arch=") || g_str_has_prefix(*word, "--gpu-name=");
}

static const char *code_generation_options(Arena *arena, const char *options)
{
    g_auto(GStrv) words = g_strsplit(options ? options : "", " ", 0);
    g_autoptr(GString) kept = g_string_new(NULL);
    for (char **word = words; *word;) {
        size_t ignored = count_ignored_words(word);
        if (!ignored)
            append_listed(kept, " ", "%s", *word);
        word += MAX(1, ignored);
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
                 {"maxnreg", bounds->max_registers < MOST_THREAD_REGISTERS ? bounds->max_registers : 0}};
    const char *text = NULL;
    for (size_t at = 0; at < G_N_ELEMENTS(parts); at++)
        if (parts[at].value)
            text = arena_format(arena, "%s%s.%s %" G_GUINT64_FORMAT, text ? text : "", text ? " " : "",
                                parts[at].directive, parts[at].value);
    return text;
}

static BodySummary copy_summary(Arena *arena, const BodySummary *summary)
{
    BodySummary copy = *summary;
    memset(&copy.lines, 0, sizeof copy.lines);
    copy.hot_loop = (HotLoop){0};
    copy.widths = NULL;
    VECTOR_EACH (line, summary->lines) {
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

/* A finding on a memory access weighs as much as the access wastes. One of verify weighs by its certainty,
 * and any other by its loop depth. */
static double weight_of(const FunctionResult *function, const Finding *finding, Rule rule)
{
    if (finding->certainty)
        return finding->certainty;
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
} RankedFinding;

static int compare_weights(const void *left, const void *right)
{
    const RankedFinding *a = left;
    const RankedFinding *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->finding, b->finding);
}

static FindingPlace place_of(Arena *arena, uint32_t ptx_line, const SourceLocation *source)
{
    const SourceLocation *own = location_own(source);
    return own && own->file ? (FindingPlace){ptx_line, arena_string(arena, own->file), own->line}
                            : (FindingPlace){.ptx_line = ptx_line};
}

static FindingExample example_of(Arena *arena, const FunctionResult *function, const RankedFinding *ranked)
{
    const Finding *finding = ranked->finding;
    const SourceLocation *source = finding_source(function, finding);
    const SourceLocation *other = finding->story ? finding->story->actors[1].source : NULL;
    if (finding->certainty || source)
        return (FindingExample){
            ranked->rule,
            finding->severity,
            arena_string(arena, finding->message),
            finding->certainty,
            finding->other_line ? 2 : 1,
            {place_of(arena, finding->line, source), place_of(arena, finding->other_line, other)}};
    const char *place = finding->is_in_machine_code ? arena_format(arena, "Address 0x%04x", finding->address)
                                                    : format_place(arena, NULL, finding->line);
    return (FindingExample){ranked->rule, finding->severity,
                            .text = arena_format(arena, "%s: %s", place, finding->message)};
}

/* Without line information, the copies of a finding may come from different source lines, so each copy of a
   warning counts. Verify tells its own copies apart. */
static void count_finding(Record *record, const Finding *finding, Rule rule)
{
    uint32_t count = finding->source || finding->certainty ? 1 : MAX(finding->copies, 1);

    record->findings[SEVERITY_NOTE][rule]++;
    record->findings[SEVERITY_ERROR][rule] += finding->severity == SEVERITY_ERROR ? count : 0;
    record->findings[SEVERITY_WARNING][rule] += finding->severity != SEVERITY_NOTE ? count : 0;
}

static void copy_findings(Arena *arena, Record *record, const FunctionResult *function)
{
    g_auto(Arena) scratch = {0};
    VECTOR(RankedFinding) all = {0};
    unsigned shown[RULE_COUNT][2] = {0}; /* notes are counted apart, so they displace no warning */
    VECTOR_EACH (finding, function->findings) {
        Rule rule = rule_find(finding->rule);
        if (finding->is_accepted) {
            record->accepted |= rule_bit(rule) & LINT_RULES;
            continue;
        }
        double weight = weight_of(function, finding, rule);
        count_finding(record, finding, rule);
        VECTOR_PUSH(&scratch, all, (RankedFinding){finding, rule, weight});
    }
    VECTOR_EACH (each, all)
        record->accepted &= ~rule_bit(each->rule);
    VECTOR_SORT(all, compare_weights);
    VECTOR_EACH (each, all)
        if (shown[each->rule][each->finding->severity == SEVERITY_NOTE]++ < MOST_EXAMPLES)
            VECTOR_PUSH(arena, record->examples, example_of(arena, function, each));
    VECTOR_EACH (access, function->accesses)
        record->rests_on_guessed_shape |= access->rests_on_guessed_shape;
}

static void copy_body(Arena *arena, Record *record, const FunctionResult *function)
{
    bool lacks_ptx = !is_known(function->metrics[METRIC_INSTRUCTIONS]);
    const FunctionResult *code = lacks_ptx && function->machine_code ? function->machine_code : function;
    record->uses_setmaxnreg = function->uses_setmaxnreg;
    if (code->summary)
        record->summary = copy_summary(arena, code->summary);
    VECTOR_EACH (call, code->calls) {
        if (code->is_machine_code && (!call->callee || call->is_subroutine))
            continue;
        const char *callee =
            call->callee ? name_stable(arena, arena_string(arena, call->callee)) : INDIRECT_CALLEE;
        VECTOR_PUSH(arena, record->callees, (NamedCount){callee, MAX(call->weight, call->count)});
    }
    VECTOR_EACH (use, code->tensor) {
        const char *kind = arena_format(arena, "%s.%s", or_unknown(use->family), or_unknown(use->shape));
        VECTOR_PUSH(arena, record->tensor, (NamedCount){kind, use->count});
    }
    named_counts_tidy(&record->callees);
    named_counts_tidy(&record->tensor);
}

static MachineSummary summarise_machine_code(Arena *arena, const FunctionResult *code)
{
    g_auto(Arena) scratch = {0};
    MachineSummary summary = {.has_hot_loop = code->summary};
    if (code->summary) {
        memcpy(summary.widths, code->summary->widths->counts, sizeof summary.widths);
        summary.hot_loop = (HotLoop){code->summary->hot_loop.instructions,
                                     copy_mnemonics(arena, code->summary->hot_loop.mix)};
    }
    if (code->mnemonics.count)
        summary.opcodes = copy_mnemonics(arena, count_opcodes(&scratch, code));
    return summary;
}

static NamedCount worst_spill_site(Arena *arena, SpillSites spills)
{
    const SpillSite *worst = NULL;
    VECTOR_EACH (site, spills)
        if (site->source && (!worst || site->count > worst->count))
            worst = site;
    return worst ? (NamedCount){format_location(arena, worst->source), worst->count} : (NamedCount){0};
}

static void copy_run(Snapshot *snapshot, Record *record, const FunctionResult *function)
{
    Arena *arena = &snapshot->arena;
    const Verification *verification = function->verification;
    const Record *known = verification || !function->run_hash || !snapshot->known_runs
                              ? NULL
                              : known_runs_find(snapshot->known_runs, function);
    if (known)
        record_take_run(record, known);
    if (verification)
        record->run = (RunSummary){function->run_hash, describe_launch(arena, &function->launch),
                                   verification->reason, arena_string(arena, verification->reason)};
}

static void copy_function(Arena *arena, Record *record, const FunctionResult *function)
{
    record->id = record->ptx_id = function->id;
    record->is_entry = function->is_entry;
    record->is_ptx_skipped = function->is_ptx_skipped;
    record->linkage = function->linkage;
    record->over_budget = function->over_budget;
    record->block = function->launch.block;
    record->code = function->code_hash;
    if (is_known(function->metrics[METRIC_WARP_INSTRUCTIONS]))
        record->counted_launch = describe_counted_launch(arena, &function->launch);
    if (function->prediction)
        record->why_uncounted = arena_string(arena, function->prediction->failure);
    record->bounds = describe_bounds(arena, &function->bounds);
    copy_body(arena, record, function);
    if (function->machine_code)
        record->machine = summarise_machine_code(arena, function->machine_code);
    copy_findings(arena, record, function);
    record->spill_site = worst_spill_site(arena, function->spills);
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        double value = function->metrics[metric];
        record->metrics[metric] =
            metric_table[metric].type == METRIC_TYPE_RATIO ? round(value * RATIO_STEPS) / RATIO_STEPS : value;
    }
    /* An unlinked kernel with a known stack is taken to be bounded, so that recursion added later is a
       regression. */
    if (record->is_entry && is_known(record->metrics[METRIC_STACK_BYTES]))
        record->metrics[METRIC_STACK_IS_UNBOUNDED] = 0;
}

/* True if the kernels' measured registers cover their callees. A kernel with setmaxnreg has a fixed count,
   which does not. */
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

/* A call through a pointer may reach any function. */
static bool calls_any_of(const FunctionResult *function, const Interner *names)
{
    if (!names->texts.count || !function->machine_code)
        return false;
    VECTOR_EACH (call, function->machine_code->calls)
        if (!call->callee || interner_find(names, text_of(call->callee)) != NONE)
            return true;
    return false;
}

/* Under -rdc a callee has a section of its own. These are the ones that have or reach tensor instructions. */
static Interner find_multiplying_callees(Arena *arena, const ModuleResult *module)
{
    Interner names = {0};
    bool has_grown = true;
    for (unsigned depth = 0; has_grown && depth < DEEPEST_MULTIPLYING_CALL; depth++) {
        has_grown = false;
        VECTOR_EACH (function, module->functions)
            if (!function->is_entry &&
                (function->metrics[METRIC_SASS_TENSOR_OPS] > 0 || calls_any_of(function, &names)))
                has_grown |= interner_insert(&names, arena, text_of(function->name));
    }
    return names;
}

/* The absolute path without the module's number, which changes when other modules come and go. */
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
                        code_generation_options(arena, module->toolchain.options),
                        arena_string(arena, module->ptx_version)};
    Copy copy = {.path = path_of(arena, source), .count = 1};
    bool kernels_hold_callees = kernels_count_callees(module);
    g_auto(Arena) scratch = {0};
    Interner multiplying = find_multiplying_callees(&scratch, module);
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
        record->is_folded = kernels_hold_callees && !is_known(function->metrics[METRIC_REGISTERS]);
        copy_function(arena, record, function);
        copy_run(snapshot, record, function);
        VECTOR_EACH (finding, function->findings)
            snapshot->accepted += finding->is_accepted;
        record->machine.may_call_multiplies = calls_any_of(function, &multiplying);
    }
}

/* No path is listed, since a baseline must not depend on where the build was. */
static const char *describe_flags(Arena *arena, const PipelineOptions *options)
{
    g_autoptr(GString) flags = g_string_new(NULL);
    if (options->launch.block.x)
        g_string_append_printf(flags, " --block %u,%u,%u", options->launch.block.x, options->launch.block.y,
                               options->launch.block.z);
    if (options->launch.dynamic_shared_source)
        g_string_append_printf(flags, " --dynamic-shared %.0f", (double)options->launch.dynamic_shared_bytes);
    for (const char **arch = options->arches; arch && *arch; arch++)
        g_string_append_printf(flags, " --arch %s", *arch);
    if (options->million_steps)
        g_string_append_printf(flags, " --steps %u", options->million_steps);
    g_string_append(flags, options->trace ? " --launches" : "");
    g_string_append(flags, options->ptxas ? " --ptxas" : "");
    g_string_append(flags, options->log ? " --ptxas-log" : "");
    g_string_append(flags, options->nvdisasm ? " --nvdisasm" : "");
    g_string_append(flags, options->measured_only ? " --measured-only" : "");
    g_string_append(flags, options->input.all_sections ? " --all-sections" : "");
    return flags->len ? arena_string(arena, flags->str + 1) : NULL;
}

void snapshot_prepare(Snapshot *snapshot, PipelineOptions *options)
{
    options->parts |= PART_ALL_METRICS | PART_SUMMARY | PART_CODE_HASH;
    options->machine_parts |= PART_SUMMARY;
    /* A check of some kernels must give them the launch that the baseline of all of them gave. */
    options->is_launch_aimed = false;
    options->keeps_callees = true;
    /* Linked code seldom has PTX, so the relocatable copies beside it are read to lend theirs. */
    options->input.wants_linked_copies = !options->measured_only;
    snapshot->analyser = analyser_identity;
    snapshot->flags = describe_flags(&snapshot->arena, options);
    snapshot->rules = (options->parts & PART_FINDINGS ? LINT_RULES : 0) |
                      (options->parts & PART_VERIFICATION && !options->measured_only ? VERIFY_RULES : 0);
    snapshot->is_measured_only = options->measured_only;
    snapshot->is_of_some_kernels = options->kernel;
    snapshot->is_of_some_sources = options->source;
}
