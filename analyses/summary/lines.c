/* Tallies a function's costs by source line, and keeps the lines where each is highest. */
#include "analyses/definitions.h"
#include "analyses/locations.h"
#include "analyses/memory.h"
#include "analyses/operations.h"
#include "analyses/pointers.h"
#include "analyses/pressure.h"
#include "analyses/repeated.h"
#include "analyses/summary/summary.h"
#include "base/hash.h"
#include "results/identity.h"
#include "results/names.h"

enum {
    MARKS = 10000 /* how many different marks there are */
};

typedef struct {
    LineCosts line;
    uint64_t columns, opcodes; /* bit sets of those on the line, modulo 64 */
    uint32_t rank;             /* the tally by which rows are being sorted */
    bool is_kept;
} Row;

typedef struct {
    Analysis *analysis;
    /* A place is a line and column together with the chain of calls that it was inlined through. Places are
       numbered from 1. */
    IdMap places;
    uint32_t *loc_places; /* by .loc: its place, or 0 until that is needed */
    IdVector place_rows;
    Interner row_keys;
    VECTOR(Row) rows;
    IdMap copy_counts; /* by place and mnemonic */
} LineCounter;

static const char *file_name(const SourceLocation *location)
{
    const char *name = location->file ? location->file : "?";
    for (const char *at = name; *at; at++)
        if ((*at == '/' || *at == '\\') && at[1])
            name = at + 1;
    return *name ? name : "?";
}

static const char *file_and_line(Arena *arena, const SourceLocation *location)
{
    return arena_format(arena, "%s:%u", file_name(location), location->line);
}

/* The innermost line of the chain that is in the user's own code or, if none is, the innermost function. */
static LineCosts line_to_charge(Arena *arena, const SourceLocation *location)
{
    const SourceLocation *frame = location_own(location);
    if (frame->function && *frame->function && !location_is_own(frame)) {
        const char *demangled = name_demangle(arena, name_stable(arena, frame->function));
        return (LineCosts){name_without_arguments(arena, demangled), .context = file_and_line(arena, frame)};
    }
    return (LineCosts){file_name(frame), frame->line, .path = frame->file,
                       .context = frame->inlined_at ? file_and_line(arena, location_outermost(frame)) : NULL};
}

static uint32_t find_row(LineCounter *counter, const SourceLocation *location)
{
    Arena *arena = counter->analysis->scratch;
    LineCosts line = line_to_charge(arena, location);
    uint32_t row =
        interner_add(&counter->row_keys, arena, text_of(arena_format(arena, "%s:%u", line.name, line.line)));
    if (row == counter->rows.count)
        VECTOR_PUSH(arena, counter->rows, (Row){.line = line});
    if (line.line && location->line == line.line)
        counter->rows.items[row].columns |= UINT64_C(1) << location->column % 64;
    return row;
}

/* 0 if no .loc covers the instruction. */
static uint32_t place_of(LineCounter *counter, InstructionId id)
{
    Arena *arena = counter->analysis->scratch;
    const SourceLocation *location = source_of(counter->analysis, id);
    if (!location)
        return 0;
    uint32_t *place = &counter->loc_places[counter->analysis->function->instructions.items[id].loc];
    if (!*place) {
        uint32_t *known = id_map_at(&counter->places, arena, mix_source_place(0, location));
        if (*known == NONE) {
            VECTOR_PUSH(arena, counter->place_rows, find_row(counter, location));
            *known = counter->place_rows.count;
        }
        *place = *known;
    }
    return *place;
}

static Row *row_of(const LineCounter *counter, uint32_t place)
{
    return &counter->rows.items[counter->place_rows.items[place - 1]];
}

/* Returns how many instructions with this mnemonic the place now has. */
static uint32_t count_copy(LineCounter *counter, uint32_t place, const Operation *operation)
{
    uint64_t key = (uint64_t)place << 32 | operation->id;
    uint32_t *count = id_map_at(&counter->copy_counts, counter->analysis->scratch, key);
    return *count = *count == NONE ? 1 : *count + 1;
}

static void mark_opcode(Row *row, const Operation *operation)
{
    row->opcodes |=
        UINT64_C(1) << hash_fold(hash_text(HASH_START, opcode_table[operation->opcode].mnemonic)) % 64;
}

static void tally_instruction(LineCounter *counter, InstructionId id)
{
    const Instruction *instruction = &counter->analysis->function->instructions.items[id];
    const Operation *operation = instruction->operation;
    uint32_t place = place_of(counter, id);
    /* The moves that the compiler adds carry whichever .loc came last, so they are not counted. */
    if (!place || operation->opcode == OP_MOV || operation->space == SPACE_PARAM)
        return;
    uint32_t copies = count_copy(counter, place, operation);
    Row *row = row_of(counter, place);
    uint32_t *tallies = row->line.tallies;
    mark_opcode(row, operation);
    tallies[TALLY_COPIES] = MAX(tallies[TALLY_COPIES], copies);
    if (is_access(instruction) && resolved_space(counter->analysis, instruction) == SPACE_LOCAL) {
        Pointer address = address_of(counter->analysis, instruction);
        tallies[TALLY_LOCAL]++;
        tallies[TALLY_INDEXED] += private_variable_of(address) && !address.has_offset;
    }
    tallies[TALLY_F64] += is_f64_op(operation);
    tallies[TALLY_TENSOR] += operation->effect == EFFECT_MULTIPLY;
    tallies[TALLY_CALLS] += operation->effect == EFFECT_CALL;
}

static void add_weighted(uint32_t *tally, const AccessSite *access, unsigned amount)
{
    *tally = (uint32_t)fmin(*tally + amount * (double)access->weight, UINT32_MAX);
}

static void tally_access(uint32_t *tallies, const AccessSite *access)
{
    unsigned bytes = MAX(access->global_request_bytes, access->shared_request_bytes);
    add_weighted(&tallies[TALLY_SECTORS], access, access->wasted_sectors);
    add_weighted(&tallies[TALLY_WAVEFRONTS], access, access->wasted_wavefronts);
    add_weighted(&tallies[TALLY_NARROW], access, bytes && bytes < WIDEST_REQUEST);
}

static void tally_held(LineCounter *counter)
{
    const Function *function = counter->analysis->function;
    IdVector live =
        values_live_at(liveness_of(counter->analysis), pressure_of(counter->analysis)->peak_point);
    const InstructionId *definitions = find_main_definitions(counter->analysis->scratch, function);
    VECTOR_EACH (value, live) {
        uint32_t place = definitions[*value] == NONE ? 0 : place_of(counter, definitions[*value]);
        if (place)
            row_of(counter, place)->line.tallies[TALLY_HELD] += value_register(function, *value)->width;
    }
}

static int compare_lines(const void *left, const void *right)
{
    const Row *a = left;
    const Row *b = right;
    int order = strcmp(a->line.name, b->line.name);
    return order ? order : COMPARE(a->line.line, b->line.line);
}

static int compare_ranks(const void *left, const void *right)
{
    int order = COMPARE(((const Row *)right)->rank, ((const Row *)left)->rank);
    return order ? order : compare_lines(left, right);
}

static void choose_rows(LineCounter *counter, TallyKind kind)
{
    VECTOR_EACH (row, counter->rows)
        row->rank = row->line.tallies[kind];
    VECTOR_SORT(counter->rows, compare_ranks);
    for (uint32_t at = 0; at < MIN(counter->rows.count, summary_kept_lines(kind)); at++)
        counter->rows.items[at].is_kept |= counter->rows.items[at].rank > 0;
}

static void keep_row(Arena *arena, BodySummary *summary, const Row *row)
{
    LineCosts line = row->line;
    line.name = arena_string(arena, line.name);
    line.context = arena_string(arena, line.context);
    line.mark = hash_fold(hash_number(hash_number(HASH_START, row->columns), row->opcodes)) % MARKS;
    VECTOR_PUSH(arena, summary->lines, line);
}

static void keep_costliest_rows(LineCounter *counter, BodySummary *summary)
{
    for (TallyKind kind = 0; kind < TALLY_COUNT; kind++)
        choose_rows(counter, kind);
    VECTOR_SORT(counter->rows, compare_lines);
    VECTOR_EACH (row, counter->rows)
        if (row->is_kept)
            keep_row(counter->analysis->kept, summary, row);
}

const uint32_t *summarise_lines(Analysis *analysis, BodySummary *summary)
{
    const Function *function = analysis->function;
    Arena *arena = analysis->scratch;
    uint32_t *places = ARENA_ZEROED(arena, uint32_t, analysis->result->accesses.count);
    LineCounter counter = {analysis, .loc_places = ARENA_ZEROED(arena, uint32_t, function->locs.count)};
    for (InstructionId id = 0; id < function->instructions.count; id++)
        tally_instruction(&counter, id);
    for (uint32_t at = 0; at < analysis->result->accesses.count; at++) {
        const AccessSite *access = &analysis->result->accesses.items[at];
        if ((places[at] = place_of(&counter, access->instruction)))
            tally_access(row_of(&counter, places[at])->line.tallies, access);
    }
    tally_held(&counter);
    keep_costliest_rows(&counter, summary);
    summary->first_line = MAX(1, function->locs.items[0].at.line);
    return places;
}

static bool is_narrow_access(const Function *function, const Instruction *instruction)
{
    uint32_t bytes = is_access(instruction) ? access_bytes(function, instruction) : 0;
    Space space = instruction->operation->space;
    return bytes && bytes < WIDEST_REQUEST && instruction->operation->effect != EFFECT_ATOMIC &&
           space != SPACE_LOCAL && space != SPACE_CONST;
}

static void tally_machine_instruction(LineCounter *counter, InstructionId id, bool is_repeated)
{
    const Function *function = counter->analysis->function;
    const Instruction *instruction = &function->instructions.items[id];
    const Operation *operation = instruction->operation;
    const uint32_t adds[TALLY_COUNT] = {[TALLY_LOCAL] = is_repeated && is_local_access(operation),
                                        [TALLY_F64] = is_repeated && is_f64_op(operation),
                                        [TALLY_TENSOR] = operation->effect == EFFECT_MULTIPLY,
                                        [TALLY_NARROW] = is_narrow_access(function, instruction)};
    for (TallyKind kind = 0; kind < TALLY_COUNT; kind++) {
        if (!adds[kind])
            continue;
        uint32_t at = find_row(counter, source_of(counter->analysis, id));
        counter->rows.items[at].line.tallies[kind]++;
        mark_opcode(&counter->rows.items[at], operation);
    }
}

void summarise_machine_lines(Analysis *analysis, Bitset repeated, BodySummary *summary)
{
    const Function *function = analysis->function;
    LineCounter counter = {.analysis = analysis};
    for (InstructionId id = 0; id < function->instructions.count; id++) {
        const SourceLocation *location = source_of(analysis, id);
        if (location && !summary->first_line)
            summary->first_line = MAX(1, location_outermost(location)->line);
        if (location)
            tally_machine_instruction(&counter, id, bitset_has(repeated, id));
    }
    keep_costliest_rows(&counter, summary);
}
