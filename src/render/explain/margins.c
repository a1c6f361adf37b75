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
} FileTally;

typedef struct {
    Arena *arena;
    const Subject *subject;
    Annotation annotation;
    Interner paths;
    VECTOR(FileTally) files;
    VECTOR(MarginLine) margins;
    IdVector stamps; /* by margin, so that a line that is twice in a chain counts once */
    uint32_t stamp;
} Tally;

static unsigned access_marks(const AccessSite *access)
{
    return (unsigned)access->is_uncoalesced << MARK_UNCOALESCED |
           (unsigned)access->is_conflicting << MARK_CONFLICT |
           (unsigned)(access->resolved_space == SPACE_LOCAL) << MARK_LOCAL;
}

static MarginLine margin_of(const FunctionResult *function, const ListedBlock *block, uint32_t id)
{
    const Listing *listing = function->listing;
    const ListedInstruction *listed = &listing->instructions.items[id];
    MarginLine margin = {listed->line,
                         text_of(listed->text),
                         .instructions = 1,
                         .live = listed->live.units,
                         .loop_depth = block->loop == NONE ? 0 : listing->loops.items[block->loop].depth,
                         .label = id == block->begin ? block->label : NULL,
                         .source = listed->source};
    margin.marks = (unsigned)listed->is_tensor_op << MARK_TENSOR |
                   (unsigned)(block->ends_divergent && id + 1 == block->end) << MARK_DIVERGENT |
                   (listed->access == NONE ? 0 : access_marks(&function->accesses.items[listed->access]));
    return margin;
}

static void mark_explanation(const Explanation *explanation, MarginLine *lines)
{
    const Peak *peak = &explanation->peak;
    if (peak->instruction != NONE) {
        lines[peak->instruction].marks |= 1U << MARK_PEAK;
        lines[peak->instruction].live = peak->live;
    }
    VECTOR_EACH (group, peak->groups)
        VECTOR_EACH (value, group->values)
            if (value->maker != NONE && role_is_kept(group->role))
                lines[value->maker].held += value->registers;
    VECTOR_EACH (region, explanation->regions)
        if (region->start != NONE)
            lines[region->start].marks |= 1U << MARK_BUDGET;
}

static Sheet ptx_sheet(Arena *arena, const Subject *subject)
{
    const FunctionResult *function = subject->function;
    Sheet sheet = {.path = subject->module->source};
    VECTOR_EACH (block, function->listing->blocks)
        for (uint32_t id = block->begin; id < block->end; id++)
            VECTOR_PUSH(arena, sheet.lines, margin_of(function, block, id));
    if (sheet.lines.count)
        mark_explanation(function->explanation, sheet.lines.items);
    return sheet;
}

static void add_finding(Arena *arena, MarginLine *margin, const Finding *finding)
{
    margin->marks |= 1U << MARK_FINDING;
    VECTOR_PUSH(arena, margin->findings, finding);
}

/* Both are in the order of their lines. */
static void add_ptx_findings(Arena *arena, const Findings *findings, Sheet *sheet)
{
    uint32_t at = 0;
    VECTOR_EACH (finding, *findings) {
        while (at + 1 < sheet->lines.count && sheet->lines.items[at].line < finding->line)
            at++;
        if (sheet->lines.count)
            add_finding(arena, &sheet->lines.items[at], finding);
    }
}

static FileTally *file_of(Tally *tally, const SourceLocation *frame, bool wants_library)
{
    uint32_t at = interner_add(&tally->paths, tally->arena, text_of(frame->file));
    if (at < tally->files.count)
        return &tally->files.items[at];
    bool is_wanted = wants_library || !is_library_path(frame->file);
    const SourceFile *file = is_wanted ? source_finder_find(&tally->subject->sources, frame) : NULL;
    FileTally fresh = {0};
    if (file && file->status == SOURCE_FOUND)
        fresh = (FileTally){file, .slots = ARENA_NONES(tally->arena, file->lines.count + 1)};
    else if (file)
        VECTOR_PUSH(tally->arena, tally->annotation.missing, file);
    VECTOR_PUSH(tally->arena, tally->files, fresh);
    return &VECTOR_LAST(tally->files);
}

/* NONE if the line is not shown. */
static uint32_t slot_of(Tally *tally, const SourceLocation *frame, bool wants_library)
{
    FileTally *file = frame && frame->file ? file_of(tally, frame, wants_library) : NULL;
    if (!file || !file->file)
        return NONE;
    if (frame->line - 1 >= file->file->lines.count) {
        file->is_stale = true;
        return NONE;
    }
    uint32_t *slot = &file->slots[frame->line - 1];
    if (*slot == NONE) {
        *slot = tally->margins.count;
        VECTOR_PUSH(tally->arena, tally->margins, (MarginLine){0});
        VECTOR_PUSH(tally->arena, tally->stamps, 0);
    }
    return *slot;
}

static void charge(Tally *tally, const MarginLine *part, bool wants_library)
{
    const SourceLocation *frame = part->source;
    tally->stamp++;
    for (unsigned depth = 0; frame && depth < MOST_CALLS_CHARGED; frame = frame->inlined_at, depth++) {
        uint32_t slot = slot_of(tally, frame, wants_library);
        if (slot == NONE || tally->stamps.items[slot] == tally->stamp)
            continue;
        tally->stamps.items[slot] = tally->stamp;
        MarginLine *margin = &tally->margins.items[slot];
        margin->instructions += part->instructions;
        margin->live = MAX(margin->live, part->live);
        margin->held += part->held;
        margin->spills += part->spills;
        margin->loop_depth = MAX(margin->loop_depth, part->loop_depth);
        margin->marks |= part->marks;
    }
}

static bool is_near_code(const FileTally *tally, uint32_t line)
{
    uint32_t end = MIN(line + CONTEXT_LINES + 1, tally->file->lines.count);
    for (uint32_t at = line - MIN(line, CONTEXT_LINES); at < end; at++)
        if (tally->slots[at] != NONE)
            return true;
    return false;
}

static void add_sheet(Tally *tally, const FileTally *file)
{
    Sheet sheet = {file->file->path, file->file, .is_stale = file->is_stale};
    for (uint32_t at = 0; at < file->file->lines.count; at++) {
        if (!is_near_code(file, at))
            continue;
        MarginLine margin = file->slots[at] == NONE ? (MarginLine){0} : tally->margins.items[file->slots[at]];
        margin.line = at + 1;
        margin.text = file->file->lines.items[at];
        VECTOR_PUSH(tally->arena, sheet.lines, margin);
    }
    if (sheet.lines.count)
        VECTOR_PUSH(tally->arena, tally->annotation.sheets, sheet);
}

/* Libraries' headers are left out, unless the function itself is in one. */
static bool open_own_file(Tally *tally, const Sheet *ptx)
{
    VECTOR_EACH (line, ptx->lines) {
        const SourceLocation *outermost = location_outermost(line->source);
        if (outermost && outermost->file) {
            file_of(tally, outermost, true);
            return is_library_path(outermost->file);
        }
    }
    return false;
}

static void add_source_sheets(Tally *tally, const Sheet *ptx)
{
    const FunctionResult *function = tally->subject->function;
    bool wants_library = open_own_file(tally, ptx);
    VECTOR_EACH (line, ptx->lines)
        charge(tally, line, wants_library);
    VECTOR_EACH (site, function->spills)
        charge(tally, &(MarginLine){.spills = site->count, .marks = 1U << MARK_SPILL, .source = site->source},
               wants_library);
    VECTOR_EACH (finding, function->findings) {
        uint32_t slot = slot_of(tally, location_own(finding->source), wants_library);
        if (slot == NONE)
            slot = slot_of(tally, location_outermost(finding->source), wants_library);
        if (slot != NONE)
            add_finding(tally->arena, &tally->margins.items[slot], finding);
    }
    VECTOR_EACH (file, tally->files)
        if (file->file)
            add_sheet(tally, file);
}

Annotation annotate(Arena *arena, const Subject *subject)
{
    Tally tally = {arena, .subject = subject};
    Sheet ptx = ptx_sheet(arena, subject);
    if (subject->annotate == ANNOTATE_SOURCE)
        add_source_sheets(&tally, &ptx);
    if (!tally.annotation.sheets.count) {
        add_ptx_findings(arena, &subject->function->findings, &ptx);
        VECTOR_PUSH(arena, tally.annotation.sheets, ptx);
    }
    return tally.annotation;
}
