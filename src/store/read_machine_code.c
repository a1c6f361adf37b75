/* Gives a stored function its analysis of machine code. That has no listing, since the code is not kept. */
#include "results/widths.h"
#include "store/rows.h"

typedef struct {
    Database *database;
    SqlValue result;
    Arena *arena;
    FunctionResult *code;
} CodeReader;

enum {
    COLUMN_CODE_HASH,
    COLUMN_OPCODES,
    COLUMN_TRAFFIC = COLUMN_OPCODES + 2,
    COLUMN_HOT_LOOP = COLUMN_TRAFFIC + 2,
    COLUMN_WIDTHS = COLUMN_HOT_LOOP + 2,
    COLUMN_FIRST_LINE,
};

/* `sql` takes the two ends of the range that starts at the column. */
static Rows rows_in_range(const Rows *row, int column, const char *sql)
{
    return DATABASE_ROWS(row->database, sql, sql_integer(row_integer(row, column)),
                         sql_integer(row_integer(row, column + 1)));
}

static MnemonicCounts read_counts(const Rows *code, int column, Arena *arena)
{
    MnemonicCounts counts = {0};
    g_auto(Rows) row = rows_in_range(code, column,
                                     "SELECT mnemonic, count FROM sass_count c CROSS JOIN mnemonic m "
                                     "ON m.id = c.mnemonic_id WHERE c.id >= ? AND c.id < ? ORDER BY c.id");
    while (row_next(&row))
        VECTOR_PUSH(arena, counts, (MnemonicCount){row_copy(&row, 0, arena), (uint32_t)row_integer(&row, 1)});
    return counts;
}

static void read_traffic(const CodeReader *reader, const Rows *code)
{
    g_auto(Rows) row = rows_in_range(
        code, COLUMN_TRAFFIC,
        "SELECT form, bytes, count FROM sass_traffic_count WHERE id >= ? AND id < ? ORDER BY id");
    while (row_next(&row)) {
        uint32_t form = (uint32_t)row_integer(&row, 0);
        VECTOR_PUSH(reader->arena, reader->code->traffic,
                    (Traffic){form >> 2 & 7, form & 3, (uint32_t)row_integer(&row, 1), form >> 5,
                              (uint32_t)row_integer(&row, 2)});
    }
}

static void read_multiplies(const CodeReader *reader)
{
    Arena *arena = reader->arena;
    g_auto(Rows) row = DATABASE_ROWS(reader->database,
                                     "SELECT opcode, family, shape, a, b, accumulator, sparse, count, flops, "
                                     "loop_depth FROM sass_tensor_use WHERE result_id = ? ORDER BY position",
                                     reader->result);
    while (row_next(&row))
        VECTOR_PUSH(arena, reader->code->tensor,
                    (TensorUse){row_copy(&row, 0, arena), row_copy(&row, 1, arena), row_copy(&row, 2, arena),
                                row_copy(&row, 3, arena), row_copy(&row, 4, arena), row_copy(&row, 5, arena),
                                row_figure(&row, 6), (uint32_t)row_integer(&row, 7), row_figure(&row, 8),
                                (uint32_t)row_integer(&row, 9)});
}

static void read_calls(const CodeReader *reader)
{
    g_auto(Rows) row = DATABASE_ROWS(
        reader->database, "SELECT callee, count, weight FROM sass_call WHERE result_id = ? ORDER BY position",
        reader->result);
    while (row_next(&row))
        VECTOR_PUSH(reader->arena, reader->code->calls,
                    (CallSite){row_copy(&row, 0, reader->arena), .count = (uint32_t)row_integer(&row, 1),
                               .weight = (uint32_t)row_integer(&row, 2)});
}

static void read_lines(const CodeReader *reader, BodySummary *summary)
{
    Arena *arena = reader->arena;
    g_auto(Rows) row =
        DATABASE_ROWS(reader->database,
                      "SELECT name, line, mark, path, context, local_accesses, f64_ops, tensor_ops, "
                      "narrow_accesses FROM sass_line WHERE result_id = ? ORDER BY position",
                      reader->result);
    while (row_next(&row)) {
        LineCosts line = {row_copy(&row, 0, arena), (uint32_t)row_integer(&row, 1),
                          (uint32_t)row_integer(&row, 2), .path = row_copy(&row, 3, arena),
                          .context = row_copy(&row, 4, arena)};
        line.tallies[TALLY_LOCAL] = (uint32_t)row_integer(&row, 5);
        line.tallies[TALLY_F64] = (uint32_t)row_integer(&row, 6);
        line.tallies[TALLY_TENSOR] = (uint32_t)row_integer(&row, 7);
        line.tallies[TALLY_NARROW] = (uint32_t)row_integer(&row, 8);
        VECTOR_PUSH(arena, summary->lines, line);
    }
}

static const Widths *read_widths(Arena *arena, const char *list)
{
    Widths *widths = ARENA_ZEROED(arena, Widths, 1);
    for (char *end; list; list = end) {
        uint64_t cell = g_ascii_strtoull(list, &end, 10);
        if (end == list || cell >= (uint64_t)FLOW_COUNT * WIDTH_COUNT)
            break;
        widths->counts[cell / WIDTH_COUNT][cell % WIDTH_COUNT] = (uint32_t)g_ascii_strtoull(end, &end, 10);
    }
    return widths;
}

static void read_summary(const CodeReader *reader, const Rows *code)
{
    BodySummary *summary = ARENA_ZEROED(reader->arena, BodySummary, 1);
    summary->hot_loop.mix = read_counts(code, COLUMN_HOT_LOOP, reader->arena);
    VECTOR_EACH (opcode, summary->hot_loop.mix)
        summary->hot_loop.instructions += opcode->count;
    summary->widths = read_widths(reader->arena, row_string(code, COLUMN_WIDTHS));
    summary->first_line = (uint32_t)row_integer(code, COLUMN_FIRST_LINE);
    if (summary->first_line)
        read_lines(reader, summary);
    reader->code->summary = summary;
}

static Severity severity_named(const char *name)
{
    Severity severity = SEVERITY_ERROR;
    while (severity > SEVERITY_NOTE && g_strcmp0(name, severity_name(severity)) != 0)
        severity--;
    return severity;
}

/* A later release may have stored a rule that this one lacks, and so cannot show. */
static void read_findings(const CodeReader *reader)
{
    g_auto(Rows) row =
        DATABASE_ROWS(reader->database,
                      "SELECT rule, severity, address, position, message, loop_depth, copies "
                      "FROM sass_finding JOIN finding USING (result_id, position) "
                      "JOIN remark ON remark.id = remark_id WHERE result_id = ? ORDER BY position",
                      reader->result);
    while (row_next(&row)) {
        Rule rule = rule_find(row_string(&row, 0));
        if (rule == RULE_COUNT)
            continue;
        Finding finding = {rule_table[rule].name,
                           severity_named(row_string(&row, 1)),
                           .line = (uint32_t)row_integer(&row, 2),
                           .source = rows_read_places(reader->database, PLACES_SQL("sass_finding_place"),
                                                      reader->result, row_integer(&row, 3), reader->arena),
                           .message = row_copy(&row, 4, reader->arena),
                           .loop_depth = (uint32_t)row_integer(&row, 5),
                           .copies = (uint32_t)row_integer(&row, 6)};
        VECTOR_PUSH(reader->arena, reader->code->findings, finding);
    }
}

static FunctionResult *result_for_code(Arena *arena, const FunctionResult *function)
{
    FunctionResult *code = ARENA_ARRAY(arena, FunctionResult, 1);
    *code = function_result_of(function->name, function->demangled, function->is_entry);
    code->is_machine_code = true;
    METRIC_EACH_IN (metric, GROUP_SASS)
        code->metrics[metric_table[metric].own] = function->metrics[metric];
    return code;
}

void rows_read_machine_code(Database *database, int64_t result, ResultParts parts, Arena *arena,
                            FunctionResult *function)
{
    g_auto(Rows) row =
        DATABASE_ROWS(database,
                      "SELECT code_hash, opcode_begin, opcode_end, traffic_begin, traffic_end, "
                      "hot_begin, hot_end, widths, first_line "
                      "FROM machine_code WHERE result_id = ?",
                      sql_integer(result));
    if (!row_next(&row))
        return;
    function->code_hash = (uint64_t)row_integer(&row, COLUMN_CODE_HASH);
    function->machine_code = result_for_code(arena, function);
    CodeReader reader = {database, sql_integer(result), arena, function->machine_code};
    if (parts & PART_MNEMONICS)
        reader.code->mnemonics = read_counts(&row, COLUMN_OPCODES, arena);
    if (parts & PART_TRAFFIC)
        read_traffic(&reader, &row);
    if (parts & PART_TENSOR && function->metrics[METRIC_SASS_TENSOR_OPS] > 0)
        read_multiplies(&reader);
    if (parts & PART_SUMMARY && function->metrics[METRIC_SASS_CALLS] > 0)
        read_calls(&reader);
    if (parts & PART_SUMMARY)
        read_summary(&reader, &row);
    if (parts & PART_FINDINGS)
        read_findings(&reader);
}
