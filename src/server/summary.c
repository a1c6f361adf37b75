/* The route of the Overview's plots: Summary in web/src/data/source.ts. */
#include "base/interner.h"
#include "base/space.h"
#include "server/routes.h"

enum {
    ACCESS_COUNT = 2 * MEMORY_SPACE_COUNT /* the metrics of GROUP_TRAFFIC */
};

enum {
    COLUMN_REGS,
    COLUMN_OCCUPANCY,
    COLUMN_IS_ESTIMATED,
    COLUMN_TARGET,
    COLUMN_ACCESSES,
};

/* Two keys are equal if their bytes are. */
typedef struct {
    double regs, occupancy, is_estimated;
    uint64_t target; /* an id among the targets, where "" stands for no target */
} GroupKey;

typedef struct {
    GroupKey key;
    const char *target;
    double count, accesses[ACCESS_COUNT];
} PlotGroup;

typedef struct {
    Arena *arena;
    Interner keys, targets;
    VECTOR(PlotGroup) groups;
} Grouping;

static double number_at(const Query *query, unsigned column)
{
    SqlValue value = query_value(query, column);
    return value.type == SQL_INTEGER ? (double)value.integer : value.type == SQL_REAL ? value.real : UNKNOWN;
}

static PlotGroup *group_of(Grouping *grouping, const Query *query)
{
    SqlValue value = query_value(query, COLUMN_TARGET);
    Text target = value.type == SQL_TEXT ? value.text : text_of("");
    GroupKey key = {number_at(query, COLUMN_REGS), number_at(query, COLUMN_OCCUPANCY),
                    number_at(query, COLUMN_IS_ESTIMATED),
                    interner_add_copy(&grouping->targets, grouping->arena, target)};
    uint32_t at = interner_add_copy(&grouping->keys, grouping->arena, BYTES_OF(key));
    if (at == grouping->groups.count) {
        PlotGroup group = {key, .target = target.length ? arena_text(grouping->arena, target) : NULL};
        for (unsigned i = 0; i < ACCESS_COUNT; i++)
            group.accesses[i] = UNKNOWN;
        VECTOR_PUSH(grouping->arena, grouping->groups, group);
    }
    return &grouping->groups.items[at];
}

static void count_row(PlotGroup *group, const Query *query)
{
    group->count++;
    for (unsigned i = 0; i < ACCESS_COUNT; i++) {
        double count = number_at(query, COLUMN_ACCESSES + i);
        if (!is_known(count))
            return; /* It has no PTX, so none of them is known. */
        group->accesses[i] = count + (is_known(group->accesses[i]) ? group->accesses[i] : 0);
    }
}

static void add_group(JsonWriter *json, const PlotGroup *group)
{
    json_begin_array(json, NULL);
    JSON_ADD(json, json_number(NULL, group->key.regs), json_number(NULL, group->key.occupancy),
             json_number(NULL, group->key.is_estimated), json_text(NULL, group->target),
             json_number(NULL, group->count));
    for (unsigned i = 0; i < ACCESS_COUNT; i++)
        JSON_ADD(json, json_number(NULL, group->accesses[i]));
    json_end(json);
}

/* One pass serves every plot except that of the tensor shapes. SQLite's GROUP BY would sort the rows, which
   takes twice as long as this hashing. */
static void add_groups(ApiCall *call, const char *condition)
{
    g_autoptr(GString) sql =
        g_string_new("SELECT " REGS_SQL ", round(f.occupancy * 100), f.registers IS NULL, f.target");
    METRIC_EACH_IN (metric, GROUP_TRAFFIC)
        g_string_append_printf(sql, ", f.%s", metric_table[metric].name);
    g_string_append_printf(sql, " FROM functions f WHERE %s", condition);

    Grouping grouping = {.arena = &call->request->arena};
    g_auto(Query) query = {0};
    if (query_open(&query, &call->database, sql->str))
        while (query_next(&query))
            count_row(group_of(&grouping, &query), &query);
    call_check(call, &query);
    JSON_ARRAY (&call->json, "groups")
        VECTOR_EACH (group, grouping.groups)
            add_group(&call->json, group);
}

Reply route_summary(ApiCall *call)
{
    Reply refusal;
    const char *condition = filters_sql(call->request, &refusal);
    if (!condition)
        return refusal;
    /* CROSS JOIN starts from the multiplies, which are few. */
    const char *shapes =
        arena_format(&call->request->arena,
                     "SELECT t.family, t.shape, count(DISTINCT f.id) FROM " MULTIPLIES_SQL
                     " t CROSS JOIN functions f ON f.id = t.function_id WHERE %s GROUP BY 1, 2",
                     condition);
    json_begin_object(&call->json, NULL);
    add_groups(call, condition);
    call_add_rows(call, "shapes", shapes);
    return reply_json(&call->json);
}
