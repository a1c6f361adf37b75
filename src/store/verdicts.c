/* Writes and reads the rows of what verify found. */
#include "results/figures.h"
#include "store/rows.h"

static void add_findings(Database *database, SqlValue id, const FunctionResult *kernel)
{
    VECTOR_EACH (finding, kernel->findings) {
        if (!finding->certainty)
            continue;
        const SourceLocation *other = location_own(finding->story->actors[1].source);
        DATABASE_RUN(database, "INSERT INTO verify_finding VALUES (?, ?, ?, ?, ?, ?, ?)", id,
                     sql_integer(finding - kernel->findings.items),
                     sql_string(certainty_name(finding->certainty)), sql_nonzero(finding->other_line),
                     sql_string(other ? other->file : NULL), sql_nonzero(other ? other->line : 0),
                     sql_string(finding->story->element));
    }
}

void rows_add_verification(Database *database, int64_t result, const FunctionResult *kernel)
{
    Verification verification = verification_of(kernel);
    BlockShape shape = verification.block;
    g_autofree char *block = shape.x ? g_strdup_printf("%u,%u,%u", shape.x, shape.y, shape.z) : NULL;
    g_autoptr(GString) assumptions = g_string_new(NULL);
    VECTOR_EACH (assumption, verification.assumptions)
        append_listed(assumptions, "\n", "%s", *assumption);
    DATABASE_RUN(database, "INSERT INTO verification VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                 sql_integer(result), sql_string(verdict_name(verification.verdict)),
                 sql_string(verification.reason), sql_nonzero(verification.reason_line), sql_string(block),
                 sql_real(block ? verification.is_block_guessed : UNKNOWN), sql_integer(verification.blocks),
                 sql_integer((int64_t)verification.steps),
                 sql_string(assumptions->len ? assumptions->str : NULL),
                 sql_nonzero((int64_t)kernel->run_hash));
    add_findings(database, sql_integer(result), kernel);
}

/* A rule that only a later ptxstat knows is passed over. */
static void read_findings(Database *database, int64_t result, Arena *arena, FunctionResult *kernel)
{
    g_auto(Rows) row = DATABASE_ROWS(
        database,
        "SELECT rule, line, message, source_file, source_line, certainty = 'definite', other_line "
        "FROM verify_finding v JOIN finding USING (result_id, position) JOIN remark ON remark.id = remark_id "
        "WHERE v.result_id = ? ORDER BY v.position",
        sql_integer(result));
    while (row_next(&row)) {
        Rule rule = rule_find(row_string(&row, 0));
        if (rule == RULE_COUNT)
            continue;
        SourceLocation source = {row_copy(&row, 3, arena), .line = (uint32_t)row_integer(&row, 4)};
        Finding *finding = finding_add(&kernel->findings, arena, rule, (uint32_t)row_integer(&row, 1),
                                       source.line ? arena_copy(arena, &source, sizeof source) : NULL,
                                       row_copy(&row, 2, arena));
        finding->certainty = row_integer(&row, 5) ? CERTAINTY_DEFINITE : CERTAINTY_POSSIBLE;
        finding->severity = row_integer(&row, 5) ? SEVERITY_ERROR : SEVERITY_WARNING;
        finding->other_line = (uint32_t)row_integer(&row, 6);
    }
}

void rows_read_verification(Database *database, int64_t result, Arena *arena, FunctionResult *kernel)
{
    g_auto(Rows) row = DATABASE_ROWS(
        database,
        "SELECT run_hash, verdict, reason FROM verification WHERE result_id = ? AND run_hash IS NOT NULL",
        sql_integer(result));
    if (!row_next(&row))
        return;
    Verification verification = {VERDICT_FAULTY, .reason = row_copy(&row, 2, arena)};
    while (verification.verdict != VERDICT_CLEAN &&
           g_strcmp0(verdict_name(verification.verdict), row_string(&row, 1)) != 0)
        verification.verdict--;
    kernel->run_hash = (uint64_t)row_integer(&row, 0);
    kernel->verification = arena_copy(arena, &verification, sizeof verification);
    read_findings(database, result, arena, kernel);
}
