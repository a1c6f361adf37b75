#include "store/rows.h"

#include "results/identity.h"

#define RESULT_COLUMNS                                                                                   \
    "analysed_id, symbol_id, block_begin, block_end, count_begin, count_end, access_begin, access_end, " \
    "kind, line, linked, ptx_bytes, peak_source_file, peak_source_line, launch_bounds, "                 \
    "is_free_of_dynamic_shared, body_hash"

enum {
    RESULT_COLUMN_COUNT = 17
};

static const char *insert_result_sql(Arena *arena)
{
    g_autoptr(GString) sql = g_string_new("INSERT INTO result (" RESULT_COLUMNS);
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        g_string_append_printf(sql, ", \"%s\"", metric_table[metric].name);
    g_string_append(sql, ") VALUES (?");
    for (unsigned column = 1; column < RESULT_COLUMN_COUNT + METRIC_COUNT; column++)
        g_string_append(sql, ", ?");
    return arena_format(arena, "%s)", sql->str);
}

void rows_init(RowWriter *writer, Database *database)
{
    *writer = (RowWriter){.database = database};
    writer->insert_result = insert_result_sql(&writer->arena);
    appender_init(&writer->blocks, database, "block",
                  "line_offset, instructions, loop_depth, live_peak, divergent, reachable");
    appender_init(&writer->mnemonic_counts, database, "mnemonic_count", "mnemonic_id, count");
    appender_init(&writer->accesses, database, "access",
                  "line_offset, bytes, loop_depth, form, figures, file, source_line");
}

void rows_clear(RowWriter *writer)
{
    appender_clear(&writer->blocks);
    appender_clear(&writer->mnemonic_counts);
    appender_clear(&writer->accesses);
    arena_free(&writer->arena);
}

void rows_resume(RowWriter *writer)
{
    appender_resume(&writer->blocks);
    appender_resume(&writer->mnemonic_counts);
    appender_resume(&writer->accesses);
}

void rows_flush(RowWriter *writer)
{
    appender_flush(&writer->blocks);
    appender_flush(&writer->mnemonic_counts);
    appender_flush(&writer->accesses);
}

static int64_t symbol_id(const RowWriter *writer, Arena *scratch, const FunctionResult *function)
{
    Database *database = writer->database;
    int64_t id = DATABASE_RUN(database, "SELECT id FROM symbol WHERE name = ?", sql_string(function->name));
    if (id && !writer->renews_symbols)
        return id;
    DATABASE_RUN(database,
                 "INSERT INTO symbol (template, name, demangled) VALUES (?, ?, ?) " RENEW_SYMBOL_SQL,
                 sql_string(name_without_arguments(scratch, function->demangled)), sql_string(function->name),
                 sql_string(function->demangled));
    return id ? id : database_last_id(database);
}

static int64_t remark_id(Database *database, const Finding *finding)
{
    SqlValue remark[] = {sql_string(finding->rule), sql_string(severity_name(finding->severity)),
                         sql_string(finding->message)};
    int64_t id = database_run(database, "SELECT id FROM remark WHERE (rule, severity, message) = (?, ?, ?)",
                              remark, G_N_ELEMENTS(remark));
    return id ? id
              : database_run(database, "INSERT INTO remark VALUES (NULL, ?, ?, ?) RETURNING id", remark,
                             G_N_ELEMENTS(remark));
}

static uint32_t mnemonic_id(RowWriter *writer, const char *mnemonic)
{
    Text text = text_of(mnemonic);
    uint32_t known = interner_find(&writer->mnemonics, text);
    if (known != NONE)
        return writer->mnemonic_ids.items[known];
    SqlValue opcode = {SQL_TEXT, .text = text_slice(text, 0, text_find(text, 0, '.'))};
    DATABASE_RUN(writer->database, "INSERT OR IGNORE INTO mnemonic (mnemonic, opcode) VALUES (?, ?)",
                 sql_string(mnemonic), opcode);
    uint32_t id =
        DATABASE_RUN(writer->database, "SELECT id FROM mnemonic WHERE mnemonic = ?", sql_string(mnemonic));
    interner_add(&writer->mnemonics, &writer->arena, text_of(arena_text(&writer->arena, text)));
    VECTOR_PUSH(&writer->arena, writer->mnemonic_ids, id);
    return id;
}

static SqlValue source_file(const SourceLocation *source)
{
    return sql_string(source ? source->file : NULL);
}

static SqlValue source_line(const SourceLocation *source)
{
    return sql_nonzero(source ? source->line : 0);
}

static const char *bounds_text(Arena *arena, LaunchBounds bounds)
{
    if (!bounds.required.x && !bounds.maximum.x && !bounds.min_blocks && !bounds.max_registers)
        return NULL;
    return arena_format(arena, "%u %u %u %u %u %u %u %u", bounds.required.x, bounds.required.y,
                        bounds.required.z, bounds.maximum.x, bounds.maximum.y, bounds.maximum.z,
                        bounds.min_blocks, bounds.max_registers);
}

/* Its runs of blocks, mnemonic counts and accesses must come next. */
static int64_t add_result(RowWriter *writer, Arena *scratch, int64_t module_id,
                          const FunctionResult *function)
{
    SqlValue values[RESULT_COLUMN_COUNT + METRIC_COUNT] = {
        sql_integer(module_id),
        sql_integer(symbol_id(writer, scratch, function)),
        sql_integer(writer->blocks.next_id),
        sql_integer(writer->blocks.next_id + function->blocks.count),
        sql_integer(writer->mnemonic_counts.next_id),
        sql_integer(writer->mnemonic_counts.next_id + function->mnemonics.count),
        sql_integer(writer->accesses.next_id),
        sql_integer(writer->accesses.next_id + function->accesses.count),
        sql_string(function_kind_name(function)),
        sql_nonzero(function->line),
        sql_real(function_linked(function)),
        sql_nonzero(function->ptx_bytes),
        source_file(function->peak_source),
        source_line(function->peak_source),
        sql_string(bounds_text(scratch, function->bounds)),
        sql_integer(function->is_free_of_dynamic_shared),
        sql_nonzero(function->damaged ? 0 : (int64_t)function->body_hash),
    };
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        const char *choice = metric_choice_name(metric, function->metrics[metric]);
        values[RESULT_COLUMN_COUNT + metric] =
            choice ? sql_string(choice) : sql_real(function->metrics[metric]);
    }
    database_run(writer->database, writer->insert_result, values, G_N_ELEMENTS(values));
    return database_last_id(writer->database);
}

static void add_blocks_and_mnemonics(RowWriter *writer, const FunctionResult *function)
{
    VECTOR_EACH (block, function->blocks)
        appender_add(&writer->blocks,
                     (uint32_t[]){block->line - function->line, block->instructions, block->loop_depth,
                                  block->live_peak, block->divergent, block->reachable});
    VECTOR_EACH (use, function->mnemonics)
        appender_add(&writer->mnemonic_counts, (uint32_t[]){mnemonic_id(writer, use->mnemonic), use->count});
}

/* The schema says how the columns are packed. */
static void add_accesses(RowWriter *writer, Arena *scratch, SqlValue id, const FunctionResult *function)
{
    Interner files = {0};
    VECTOR_EACH (site, function->accesses) {
        const SourceLocation *source = location_outermost(site->source);
        uint32_t form = site->kind | site->space << 2 | site->resolved_space << 5 |
                        site->is_uncoalesced << 8 | site->is_conflicting << 9 | site->vector << 10;
        uint32_t figures =
            site->sectors | site->needed_sectors << 8 | site->conflict_ways << 16 | site->pitched_rows << 24;
        uint32_t file = source && source->file ? 1 + interner_add(&files, scratch, text_of(source->file)) : 0;
        appender_add(&writer->accesses,
                     (uint32_t[]){site->line - function->line, site->bytes, site->loop_depth, form, figures,
                                  file, source ? source->line : 0});
    }
    VECTOR_EACH (path, files.texts)
        DATABASE_RUN(writer->database, "INSERT INTO access_file VALUES (?, ?, ?)", id,
                     sql_integer(1 + (path - files.texts.items)), sql_string(path->data));
}

static void add_lists(Database *database, SqlValue id, const FunctionResult *function)
{
    VECTOR_EACH (use, function->tensor)
        DATABASE_RUN(database, "INSERT INTO tensor_use VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", id,
                     sql_integer(use - function->tensor.items), sql_string(use->family),
                     sql_string(use->shape), sql_string(use->a), sql_string(use->b),
                     sql_string(use->accumulator), sql_integer(use->sparse), sql_integer(use->count),
                     sql_real(use->flops), sql_integer(use->loop_depth));
    VECTOR_EACH (traffic, function->traffic)
        DATABASE_RUN(database, "INSERT INTO traffic_count VALUES (?, ?, ?, ?, ?, ?, ?)", id,
                     sql_integer(traffic - function->traffic.items), sql_string(space_name(traffic->space)),
                     sql_string(access_kind_name(traffic->kind)), sql_nonzero(traffic->bytes),
                     sql_integer(traffic->vector), sql_integer(traffic->count));
    VECTOR_EACH (call, function->calls)
        DATABASE_RUN(database, "INSERT INTO call_count VALUES (?, ?, ?, ?, ?)", id,
                     sql_integer(call - function->calls.items), sql_string(call->callee),
                     sql_integer(call->line), sql_integer(call->count));
    VECTOR_EACH (note, function->ptxas_notes)
        DATABASE_RUN(database, "INSERT INTO ptxas_note VALUES (?, ?, ?, ?, ?)", id,
                     sql_integer(note - function->ptxas_notes.items), sql_string(note->code),
                     sql_string(note->message), sql_nonzero(note->line));
    VECTOR_EACH (finding, function->findings)
        DATABASE_RUN(database, "INSERT INTO finding VALUES (?, ?, ?, ?, ?, ?)", id,
                     sql_integer(finding - function->findings.items),
                     sql_integer(remark_id(database, finding)), sql_nonzero(finding->line),
                     source_file(finding->source), source_line(finding->source));
}

static void add_spill_places(Database *database, SqlValue id, SqlValue position, const SourceLocation *place)
{
    for (int depth = 0; place; place = place->inlined_at, depth++)
        DATABASE_RUN(database, "INSERT INTO spill_place VALUES (?, ?, ?, ?, ?, ?, ?)", id, position,
                     sql_integer(depth), sql_string(place->file), sql_integer(place->line),
                     sql_integer(place->column), sql_string(place->function));
}

static void add_spills(Database *database, SqlValue id, const FunctionResult *function)
{
    VECTOR_EACH (site, function->spills) {
        const SourceLocation *own = location_outermost(site->source);
        const SourceLocation *inlined = own == site->source ? NULL : site->source;
        DATABASE_RUN(database, "INSERT INTO spill_count VALUES (?, ?, ?, ?, ?, ?, ?)", id,
                     sql_integer(site - function->spills.items), source_file(own), source_line(own),
                     source_file(inlined), source_line(inlined), sql_integer(site->count));
        add_spill_places(database, id, sql_integer(site - function->spills.items), site->source);
    }
}

static void add_diagnostics(Database *database, int64_t analysis, const ModuleResult *module)
{
    VECTOR_EACH (diagnostic, module->diagnostics)
        if (diagnostic->severity != SEVERITY_NOTE)
            DATABASE_RUN(database, "INSERT INTO diagnostic VALUES (?, ?, ?, ?, ?)", sql_integer(analysis),
                         sql_string(severity_name(diagnostic->severity)), sql_nonzero(diagnostic->line),
                         sql_nonzero(diagnostic->column), sql_string(diagnostic->message));
}

static void add_ptx(Database *database, int64_t analysis, const PackedPtx *ptx)
{
    int64_t id = DATABASE_RUN(database, "SELECT id FROM ptx WHERE digest = ?", sql_digest(&ptx->digest));
    if (!id)
        id = DATABASE_INSERT(database, "INSERT INTO ptx (digest, frame) VALUES (?, ?)",
                             sql_digest(&ptx->digest), (SqlValue){SQL_BLOB, .text = ptx->frame});
    DATABASE_RUN(database, "UPDATE analysis SET ptx_id = ? WHERE id = ?", sql_integer(id),
                 sql_integer(analysis));
}

static void add_mnemonic_totals(RowWriter *writer, Arena *scratch, int64_t analysis, int64_t module_id,
                                const ModuleResult *module)
{
    int64_t *totals = ARENA_ZEROED(scratch, int64_t, writer->mnemonic_ids.count);
    VECTOR_EACH (function, module->functions)
        VECTOR_EACH (use, function->mnemonics)
            totals[interner_find(&writer->mnemonics, text_of(use->mnemonic))] += use->count;
    for (uint32_t i = 0; i < writer->mnemonic_ids.count; i++)
        if (totals[i])
            DATABASE_RUN(writer->database, "INSERT INTO mnemonic_total VALUES (?, ?, ?, ?)",
                         sql_integer(analysis), sql_integer(module_id),
                         sql_integer(writer->mnemonic_ids.items[i]), sql_integer(totals[i]));
}

void rows_add(RowWriter *writer, int64_t analysis, const ModuleResult *module)
{
    add_diagnostics(writer->database, analysis, module);
    if (!module->is_module)
        return;
    if (module->ptx.frame.data)
        add_ptx(writer->database, analysis, &module->ptx);
    int64_t module_id = DATABASE_INSERT(
        writer->database,
        "INSERT INTO analysed_module (analysis_id, target, ptx_version, ptx_bytes, variant, ptxas_version,"
        " ptxas_options, counts_are_unconfirmed, is_outside_usual_section) VALUES (?, ?, ?, ?, ?, ?, ?, ?, "
        "?)",
        sql_integer(analysis), sql_string(module->target), sql_string(module->ptx_version),
        sql_nonzero((int64_t)module->ptx_bytes), sql_string(module->variant),
        sql_string(module->toolchain.version), sql_string(module->toolchain.options),
        sql_integer(module->counts_are_unconfirmed), sql_integer(module->is_outside_usual_section));
    g_auto(Arena) scratch = {0};
    VECTOR_EACH (function, module->functions) {
        SqlValue id = sql_integer(add_result(writer, &scratch, module_id, function));
        add_blocks_and_mnemonics(writer, function);
        add_accesses(writer, &scratch, id, function);
        add_lists(writer->database, id, function);
        add_spills(writer->database, id, function);
        arena_reset(&scratch);
    }
    add_mnemonic_totals(writer, &scratch, analysis, module_id, module);
}
