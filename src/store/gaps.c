/* Finds out whether a database lacks something, and words that for the user. */
#include "store/load.h"

#define HAS_LABEL "coalesce(label = ?1, true)"

/* Each query gives the number of paths that are affected, and the first of them. */
static const struct {
    const char *sql, *cause, *remedy;
} gaps[GAP_COUNT] = {
    [GAP_UNFINISHED_RUN] = {"SELECT count(*), min(path) FROM run WHERE NOT is_finished AND " HAS_LABEL,
                            "an index was interrupted, or is still running, on", "run it to its end"},
    /* Two hosts may see one file under different paths, so shards are matched by version and content. */
    [GAP_MISSING_SHARD] = {"SELECT count(DISTINCT path), min(path) FROM (SELECT min(path) AS path FROM file "
                           "LEFT JOIN placement ON file_id = file.id AND ordinal >= 0 WHERE " HAS_LABEL
                           " GROUP BY label, version, content HAVING count(DISTINCT ordinal) < max(units))",
                           "shards are missing for", "see the column 'complete' of the view 'files'"},
    [GAP_STALE_ROWS] = {"SELECT count(*), min(path_text) FROM (SELECT DISTINCT file.label, path, path_text "
                        "FROM module m CROSS JOIN placement p ON p.id = m.placement_id "
                        "CROSS JOIN file ON file.id = p.file_id WHERE is_stale AND units) WHERE " HAS_LABEL,
                        "rows are stale, from before what may be a change to",
                        "index it with no filter, or with --prune if it is gone; see the column 'stale'"},
    [GAP_ERRORS] = {"SELECT count(DISTINCT source), min(source) FROM errors "
                    "WHERE coalesce(coalesce(label, '') = ?1, true)",
                    "some inputs were not read whole:", "the view 'errors' lists them"},
};

char *describe_gap(Database *database, const char *label, Gap gap)
{
    g_auto(Rows) row = DATABASE_ROWS(database, gaps[gap].sql, sql_string(label));
    int64_t count = row_next(&row) ? row_integer(&row, 0) : 0;
    if (!count)
        return NULL;
    g_autofree char *first = text_printable(row_bytes(&row, 1));
    g_autofree char *more =
        count > 1 ? g_strdup_printf(" and %" G_GINT64_FORMAT " more", count - 1) : g_strdup("");
    return g_strdup_printf("%s %s%s (%s)", gaps[gap].cause, first, more, gaps[gap].remedy);
}

char *describe_all_gaps(Database *database, const char *label)
{
    GString *message = g_string_new(NULL);
    for (Gap gap = 0; gap < GAP_COUNT; gap++) {
        g_autofree char *cause = describe_gap(database, label, gap);
        if (cause)
            g_string_append_printf(message, "%s%s",
                                   message->len ? "; " : "the database is incomplete: ", cause);
    }
    return g_string_free(message, !message->len);
}

char *describe_missing_label(Database *database, const char *label)
{
    if (!label || DATABASE_RUN(database, "SELECT 1 FROM file WHERE label = ? AND (units OR version IS NULL)",
                               sql_string(label)))
        return NULL;
    g_auto(Rows) row = database_rows(database,
                                     "SELECT group_concat(quote(label), ', ') FROM (SELECT DISTINCT label "
                                     "FROM file WHERE label > '' AND units ORDER BY 1)",
                                     NULL, 0);
    const char *labels = row_next(&row) ? row_string(&row, 0) : NULL;
    return g_strdup_printf("the database has no label '%s'; it has %s", label, labels ? labels : "none");
}

char *describe_unread_code(Database *database)
{
    int64_t count = database_number(
        database,
        "SELECT count(*) FROM module m CROSS JOIN analysed_module a ON a.id = m.analysed_id "
        "WHERE a.ptx_bytes IS NULL AND EXISTS (SELECT 1 FROM function WHERE module_id = m.id) AND NOT EXISTS "
        "(SELECT 1 FROM sass_total WHERE analysis_id = a.analysis_id AND analysed_id = a.id)");
    return count ? g_strdup_printf("modules whose instructions were not read: %" G_GINT64_FORMAT
                                   " (index them again, without --measured-only; machine code is read for "
                                   "sm_70 to sm_121)",
                                   count)
                 : NULL;
}
