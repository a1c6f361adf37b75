/* Tallies a function's costs by source line, and keeps the lines where each is highest. */
#include "analyses/definitions.h"
#include "analyses/lint/origins.h"
#include "analyses/locations.h"
#include "analyses/memory.h"
#include "analyses/pressure.h"
#include "analyses/profile/fingerprint.h"
#include "analyses/profile/origin.h"
#include "analyses/profile/patterns.h"
#include "analyses/provenance.h"
#include "analyses/reports.h"
#include "base/hash.h"

enum {
    MARKS = 10000
};

typedef struct {
    ProfileLine line;
    uint64_t columns, opcodes; /* sets, modulo 64 */
    uint32_t rank;             /* the tally by which rows are being sorted */
    bool is_kept;
} Row;

/* What one .loc stands for. */
typedef struct {
    uint32_t row;   /* NONE if it is no place */
    uint64_t place; /* a hash of its whole chain, never 0 */
} Site;

typedef struct {
    Analysis *analysis;
    Lint lint;   /* only for access_origin() */
    Site *sites; /* by .loc */
    Interner places, row_keys, copy_keys;
    IdVector place_rows, copy_counts;
    VECTOR(Row) rows;
} Profiler;

static uint32_t intern_number(Interner *interner, Arena *arena, uint64_t number)
{
    return interner_add_copy(interner, arena, BYTES_OF(number));
}

/* Locations share their files' names, so the addresses will do. */
static uint64_t hash_place(const SourceLocation *location)
{
    uint64_t hash = HASH_START;
    for (; location; location = location->inlined_at)
        hash = hash_number(hash_number(hash_number(hash, (uintptr_t)location->file), location->line),
                           location->column);
    return MAX(1, hash);
}

static uint32_t find_row(Profiler *profiler, const SourceLocation *location)
{
    Arena *arena = profiler->analysis->scratch;
    ProfileLine line = origin_of(arena, location);
    uint32_t row =
        interner_add(&profiler->row_keys, arena, text_of(arena_format(arena, "%s:%u", line.name, line.line)));
    if (row == profiler->rows.count)
        VECTOR_PUSH(arena, profiler->rows, (Row){.line = line});
    if (line.line && location->line == line.line)
        profiler->rows.items[row].columns |= UINT64_C(1) << location->column % 64;
    return row;
}

static Site site_of(Profiler *profiler, InstructionId id)
{
    Arena *arena = profiler->analysis->scratch;
    uint32_t loc = profiler->analysis->function->instructions.items[id].loc;
    const SourceLocation *location = source_of(profiler->analysis, id);
    if (!location)
        return (Site){.row = NONE};
    Site *site = &profiler->sites[loc];
    if (!site->place) {
        site->place = hash_place(location);
        uint32_t place = intern_number(&profiler->places, arena, site->place);
        if (place == profiler->place_rows.count)
            VECTOR_PUSH(arena, profiler->place_rows, find_row(profiler, location));
        site->row = profiler->place_rows.items[place];
    }
    return *site;
}

static uint32_t count_copy(Profiler *profiler, Site site, const Operation *operation)
{
    Arena *arena = profiler->analysis->scratch;
    uint32_t copy = intern_number(&profiler->copy_keys, arena, hash_text(site.place, operation->mnemonic));
    if (copy == profiler->copy_counts.count)
        VECTOR_PUSH(arena, profiler->copy_counts, 0);
    return ++profiler->copy_counts.items[copy];
}

static void tally_instruction(Profiler *profiler, InstructionId id)
{
    const Instruction *instruction = &profiler->analysis->function->instructions.items[id];
    const Operation *operation = instruction->operation;
    Site site = site_of(profiler, id);
    /* The compiler's own copies stand under whatever .loc came last. */
    if (site.row == NONE || operation->opcode == OP_MOV || operation->space == SPACE_PARAM)
        return;
    uint32_t copies = count_copy(profiler, site, operation);
    Row *row = &profiler->rows.items[site.row];
    uint32_t *tallies = row->line.tallies;
    row->opcodes |=
        UINT64_C(1) << hash_fold(hash_text(HASH_START, opcode_table[operation->opcode].mnemonic)) % 64;
    tallies[TALLY_COPIES] = MAX(tallies[TALLY_COPIES], copies);
    if (is_access(instruction) && resolved_space(profiler->analysis, instruction) == SPACE_LOCAL) {
        Origin origin = access_origin(&profiler->lint, instruction);
        tallies[TALLY_LOCAL]++;
        tallies[TALLY_INDEXED] += origin.variable && origin.is_dynamic;
    }
    tallies[TALLY_F64] += is_f64_op(operation);
    tallies[TALLY_TENSOR] += operation->effect == EFFECT_MULTIPLY;
    tallies[TALLY_CALLS] += operation->effect == EFFECT_CALL;
}

static void add_weighted(uint32_t *tally, const AccessSite *access, unsigned amount)
{
    *tally = (uint32_t)fmin(*tally + amount * (double)access->weight, UINT32_MAX);
}

/* Returns the access's place. */
static uint64_t tally_access(Profiler *profiler, const AccessSite *access)
{
    Site site = site_of(profiler, access->instruction);
    unsigned bytes = MAX(access->global_request_bytes, access->shared_request_bytes);
    if (site.row == NONE)
        return 0;
    uint32_t *tallies = profiler->rows.items[site.row].line.tallies;
    add_weighted(&tallies[TALLY_SECTORS], access, access->wasted_sectors);
    add_weighted(&tallies[TALLY_WAVEFRONTS], access, access->wasted_wavefronts);
    add_weighted(&tallies[TALLY_NARROW], access, bytes && bytes < WIDEST_REQUEST);
    return site.place;
}

static bool is_live_at(Liveness *liveness, ValueId value, Point point)
{
    LiveRange range = live_range(liveness, value);
    VECTOR_EACH (segment, range)
        if (segment->first <= point && point <= segment->last)
            return true;
    return false;
}

static void tally_held(Profiler *profiler)
{
    const Function *function = profiler->analysis->function;
    Point peak = pressure_of(profiler->analysis)->peak_point;
    Liveness liveness = liveness_new(profiler->analysis->scratch, function);
    const InstructionId *makers = find_main_definitions(profiler->analysis->scratch, function);
    for (ValueId value = UNDEFINED_VALUE + 1; value < function->values.count; value++) {
        uint32_t width = value_register(function, value)->width;
        InstructionId maker = width && is_live_at(&liveness, value, peak) ? makers[value] : NONE;
        uint32_t row = maker == NONE ? NONE : site_of(profiler, maker).row;
        if (row != NONE)
            profiler->rows.items[row].line.tallies[TALLY_HELD] += width;
    }
}

static int compare_places(const void *left, const void *right)
{
    const Row *a = left;
    const Row *b = right;
    int order = strcmp(a->line.name, b->line.name);
    return order ? order : COMPARE(a->line.line, b->line.line);
}

static int compare_ranks(const void *left, const void *right)
{
    int order = COMPARE(((const Row *)right)->rank, ((const Row *)left)->rank);
    return order ? order : compare_places(left, right);
}

static void choose_rows(Profiler *profiler, TallyKind kind)
{
    VECTOR_EACH (row, profiler->rows)
        row->rank = row->line.tallies[kind];
    VECTOR_SORT(profiler->rows, compare_ranks);
    for (uint32_t at = 0; at < MIN(profiler->rows.count, profile_kept_lines(kind)); at++)
        profiler->rows.items[at].is_kept |= profiler->rows.items[at].rank > 0;
}

static void keep_row(Arena *arena, Profile *profile, const Row *row)
{
    ProfileLine line = row->line;
    line.name = arena_string(arena, line.name);
    line.context = arena_string(arena, line.context);
    line.mark = hash_fold(hash_number(hash_number(HASH_START, row->columns), row->opcodes)) % MARKS;
    VECTOR_PUSH(arena, profile->lines, line);
}

/* Fills in the place of each access too. */
static void profile_lines(Analysis *analysis, Profile *profile, uint64_t *places)
{
    const Function *function = analysis->function;
    Profiler profiler = {analysis,
                         {analysis, function, .arena = analysis->scratch},
                         .sites = ARENA_ZEROED(analysis->scratch, Site, function->locs.count)};
    VECTOR_RESERVE(analysis->scratch, profiler.rows, 1);
    VECTOR_RESERVE(analysis->scratch, profiler.place_rows, 1);
    VECTOR_RESERVE(analysis->scratch, profiler.copy_counts, 1);
    for (InstructionId id = 0; id < function->instructions.count; id++)
        tally_instruction(&profiler, id);
    VECTOR_EACH (access, analysis->result->accesses)
        *places++ = tally_access(&profiler, access);
    tally_held(&profiler);
    for (TallyKind kind = 0; kind < TALLY_COUNT; kind++)
        choose_rows(&profiler, kind);
    VECTOR_SORT(profiler.rows, compare_places);
    VECTOR_EACH (row, profiler.rows)
        if (row->is_kept)
            keep_row(analysis->kept, profile, row);
    profile->first_line = MAX(1, function->locs.items[0].at.line);
}

static uint32_t largest_inner_loop(Arena *arena, const Function *function)
{
    const Loops *loops = &function->loops;
    uint32_t *sizes = ARENA_ZEROED(arena, uint32_t, loops->all.count);
    uint32_t largest = 0;
    for (BlockId block = 0; block < function->blocks.count; block++) {
        LoopId loop = loops->innermost[block];
        if (loop == NO_LOOP || loops->all.items[loop].size > 1)
            continue;
        sizes[loop] += function->blocks.items[block].end - function->blocks.items[block].begin;
        largest = MAX(largest, sizes[loop]);
    }
    return largest;
}

void report_profile(Analysis *analysis)
{
    Profile *profile = ARENA_ARRAY(analysis->kept, Profile, 1);
    *profile = (Profile){.hash = fingerprint_of(analysis),
                         .loop_body = largest_inner_loop(analysis->scratch, analysis->function)};
    uint64_t *places = ARENA_ZEROED(analysis->scratch, uint64_t, analysis->result->accesses.count);
    if (analysis->function->locs.count)
        profile_lines(analysis, profile, places);
    measure_patterns(analysis->scratch, analysis->result, places, profile);
    analysis->result->profile = profile;
}
