#include "render/explain/margins.h"

#include "base/interner.h"

enum {
    CONTEXT_LINES = 3
};

const MarkInfo mark_table[MARK_COUNT] = {
#define X(id, ...) {__VA_ARGS__},
    MARKS(X)
#undef X
};

typedef struct {
    const SourceFile *file; /* NULL if it is not shown */
    bool is_stale;
    uint32_t *slots; /* by line from 0: an index among the margins, or NONE */
} SourceLines;

typedef struct {
    Arena *arena;
    const ExplainRequest *request;
    Annotation annotation;
    Interner paths;
    VECTOR(SourceLines) files;
    VECTOR(AnnotatedLine) margins;
    IdVector stamps; /* by margin; they make a line count once even if it is twice in a chain of calls */
    uint32_t stamp;
    bool shows_libraries;
} Annotator;

static unsigned access_marks(const AccessSite *access)
{
    return (unsigned)access->is_uncoalesced << MARK_UNCOALESCED |
           (unsigned)access->is_conflicting << MARK_CONFLICT |
           (unsigned)(access->resolved_space == SPACE_LOCAL) << MARK_LOCAL;
}

static AnnotatedLine margin_of(const Listing *listing, const ListedBlock *block, uint32_t id)
{
    const ListedInstruction *listed = &listing->instructions.items[id];
    AnnotatedLine margin = {listed->position,
                            text_of(listed->text),
                            .instructions = 1,
                            .live = listed->live.units,
                            .loop_depth = block->loop_depth,
                            .label = id == block->begin ? block->label : NULL,
                            .source = listed->source,
                            .instruction = listed};
    margin.marks = (unsigned)listed->is_tensor_op << MARK_TENSOR | (unsigned)listed->is_spill << MARK_SPILL |
                   (unsigned)(ends_divergent(block) && id + 1 == block->end) << MARK_DIVERGENT |
                   (listed->access ? access_marks(listed->access) : 0);
    return margin;
}

static void mark_explanation(const Explanation *explanation, AnnotatedLine *lines)
{
    const Peak *peak = &explanation->peak;
    if (peak->instruction != NONE) {
        lines[peak->instruction].marks |= 1U << MARK_PEAK;
        lines[peak->instruction].live = peak->live;
    }
    VECTOR_EACH (group, peak->groups)
        VECTOR_EACH (value, group->values)
            if (value->definition != NONE && role_is_kept(group->role))
                lines[value->definition].held += value->registers;
    VECTOR_EACH (region, explanation->regions)
        if (region->start != NONE)
            lines[region->start].marks |= 1U << MARK_BUDGET;
}

static AnnotatedFile annotate_code(Arena *arena, const ExplainRequest *request,
                                   const FunctionResult *function)
{
    AnnotatedFile annotated = {.path = request->module->source};
    VECTOR_EACH (block, function->listing->blocks)
        for (uint32_t id = block->begin; id < block->end; id++)
            VECTOR_PUSH(arena, annotated.lines, margin_of(function->listing, block, id));
    if (annotated.lines.count && has_live_registers(function))
        mark_explanation(function->explanation, annotated.lines.items);
    return annotated;
}

static void add_finding(Arena *arena, AnnotatedLine *margin, const Finding *finding)
{
    margin->marks |= 1U << MARK_FINDING;
    VECTOR_PUSH(arena, margin->findings, finding);
}

/* The lines are in the order of the PTX. A finding of verify in a callee goes to the nearest end. */
static void add_ptx_findings(Arena *arena, const Findings *findings, AnnotatedFile *annotated)
{
    if (!annotated->lines.count)
        return;
    VECTOR_EACH (finding, *findings) {
        uint32_t low = 0;
        for (uint32_t high = annotated->lines.count - 1; low < high;) {
            uint32_t middle = low + (high - low) / 2;
            if (annotated->lines.items[middle].line < finding->line)
                low = middle + 1;
            else
                high = middle;
        }
        add_finding(arena, &annotated->lines.items[low], finding);
    }
}

/* A finding in the PTX goes to the first instruction that was made from its line, if there is one. */
static void add_machine_findings(Arena *arena, const Findings *findings, AnnotatedFile *annotated)
{
    g_autoptr(GHashTable) by_address = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_ptx_line = g_hash_table_new(NULL, NULL);
    for (uint32_t at = annotated->lines.count; at-- > 0;) {
        AnnotatedLine *line = &annotated->lines.items[at];
        g_hash_table_insert(by_address, GUINT_TO_POINTER(line->line), line);
        if (line->instruction->ptx_line)
            g_hash_table_insert(by_ptx_line, GUINT_TO_POINTER(line->instruction->ptx_line), line);
    }
    VECTOR_EACH (finding, *findings) {
        AnnotatedLine *line = finding->is_in_machine_code
                                  ? g_hash_table_lookup(by_address, GUINT_TO_POINTER(finding->address))
                                  : g_hash_table_lookup(by_ptx_line, GUINT_TO_POINTER(finding->line));
        if (annotated->lines.count)
            add_finding(arena, line ? line : annotated->lines.items, finding);
    }
}

static SourceLines *file_of(Annotator *annotator, const SourceLocation *frame)
{
    uint32_t at = interner_add(&annotator->paths, annotator->arena, text_of(frame->file));
    if (at < annotator->files.count)
        return &annotator->files.items[at];
    bool is_wanted = annotator->shows_libraries || !is_library_path(frame->file);
    const SourceFile *file = is_wanted ? source_finder_find(&annotator->request->sources, frame) : NULL;
    SourceLines fresh = {0};
    if (file && file->status == SOURCE_FOUND)
        fresh = (SourceLines){file, .slots = ARENA_NONES(annotator->arena, file->lines.count + 1)};
    else if (file)
        VECTOR_PUSH(annotator->arena, annotator->annotation.missing, file);
    VECTOR_PUSH(annotator->arena, annotator->files, fresh);
    return &VECTOR_LAST(annotator->files);
}

/* Returns the index of the line's margin, or NONE if the line is not shown. */
static uint32_t slot_of(Annotator *annotator, const SourceLocation *frame)
{
    SourceLines *file = frame && frame->file ? file_of(annotator, frame) : NULL;
    if (!file || !file->file)
        return NONE;
    if (frame->line - 1 >= file->file->lines.count) {
        file->is_stale = true;
        return NONE;
    }
    uint32_t *slot = &file->slots[frame->line - 1];
    if (*slot == NONE) {
        *slot = annotator->margins.count;
        VECTOR_PUSH(annotator->arena, annotator->margins, (AnnotatedLine){0});
        VECTOR_PUSH(annotator->arena, annotator->stamps, 0);
    }
    return *slot;
}

static void charge(Annotator *annotator, const AnnotatedLine *part)
{
    const SourceLocation *frame = part->source;
    annotator->stamp++;
    for (unsigned depth = 0; frame && depth < MOST_CALLS_CHARGED; frame = frame->inlined_at, depth++) {
        uint32_t slot = slot_of(annotator, frame);
        if (slot == NONE || annotator->stamps.items[slot] == annotator->stamp)
            continue;
        annotator->stamps.items[slot] = annotator->stamp;
        AnnotatedLine *margin = &annotator->margins.items[slot];
        margin->instructions += part->instructions;
        margin->live = MAX(margin->live, part->live);
        margin->held += part->held;
        margin->spills += part->spills;
        margin->loop_depth = MAX(margin->loop_depth, part->loop_depth);
        margin->marks |= part->marks;
    }
}

static bool is_near_code(const SourceLines *source, uint32_t line)
{
    uint32_t end = MIN(line + CONTEXT_LINES + 1, source->file->lines.count);
    for (uint32_t at = line - MIN(line, CONTEXT_LINES); at < end; at++)
        if (source->slots[at] != NONE)
            return true;
    return false;
}

static void add_source_file(Annotator *annotator, const SourceLines *file)
{
    AnnotatedFile annotated = {file->file->path, file->file, .is_stale = file->is_stale};
    for (uint32_t at = 0; at < file->file->lines.count; at++) {
        if (!is_near_code(file, at))
            continue;
        AnnotatedLine margin =
            file->slots[at] == NONE ? (AnnotatedLine){0} : annotator->margins.items[file->slots[at]];
        margin.line = at + 1;
        margin.text = file->file->lines.items[at];
        VECTOR_PUSH(annotator->arena, annotated.lines, margin);
    }
    if (annotated.lines.count)
        VECTOR_PUSH(annotator->arena, annotator->annotation.files, annotated);
}

/* Makes the function's own file the first. The headers of libraries are left out, unless that file is one of
   them. */
static void open_own_file(Annotator *annotator, const AnnotatedFile *code)
{
    VECTOR_EACH (line, code->lines) {
        const SourceLocation *outermost = location_outermost(line->source);
        if (outermost && outermost->file) {
            annotator->shows_libraries = is_library_path(outermost->file);
            file_of(annotator, outermost);
            return;
        }
    }
}

/* Only the PTX shows what the lanes of a warp do. */
static void charge_lane_marks(Annotator *annotator)
{
    const unsigned of_lanes = 1U << MARK_DIVERGENT | 1U << MARK_UNCOALESCED | 1U << MARK_CONFLICT;
    AnnotatedFile ptx = annotate_code(annotator->arena, annotator->request, annotator->request->function);
    VECTOR_EACH (line, ptx.lines)
        if (line->marks & of_lanes)
            charge(annotator, &(AnnotatedLine){.marks = line->marks & of_lanes, .source = line->source});
}

static void add_source_files(Annotator *annotator, const AnnotatedFile *code, bool is_machine_code)
{
    const FunctionResult *function = annotator->request->function;
    open_own_file(annotator, code);
    VECTOR_EACH (line, code->lines)
        charge(annotator, line);
    if (is_machine_code && function->listing)
        charge_lane_marks(annotator);
    VECTOR_EACH (site, function->spills)
        charge(annotator,
               &(AnnotatedLine){.spills = site->count, .marks = 1U << MARK_SPILL, .source = site->source});
    VECTOR_EACH (finding, function->findings) {
        uint32_t slot = slot_of(annotator, location_own(finding->source));
        if (slot == NONE)
            slot = slot_of(annotator, location_outermost(finding->source));
        if (slot != NONE)
            add_finding(annotator->arena, &annotator->margins.items[slot], finding);
    }
    VECTOR_EACH (file, annotator->files)
        if (file->file)
            add_source_file(annotator, file);
}

Annotation annotate(Arena *arena, const ExplainRequest *request, const FunctionResult *code)
{
    Annotator annotator = {arena, .request = request};
    AnnotatedFile listed = annotate_code(arena, request, code);
    if (request->annotate == ANNOTATE_SOURCE)
        add_source_files(&annotator, &listed, code->is_machine_code);
    if (annotator.annotation.files.count)
        return annotator.annotation;
    if (code->is_machine_code)
        add_machine_findings(arena, &request->function->findings, &listed);
    else
        add_ptx_findings(arena, &request->function->findings, &listed);
    VECTOR_PUSH(arena, annotator.annotation.files, listed);
    return annotator.annotation;
}
