/* Says why ptxas allocated more registers than are ever live at once. */
#include "render/explain/view.h"

static const struct {
    const char *name, *reason;
} causes[CAUSE_COUNT] = {
    [CAUSE_LIVE] = {"live", "at the peak"},
    [CAUSE_SCATTERED] = {"scattered",
                         "free at the peak but used elsewhere: ptxas does not pack values tightly"},
    [CAUSE_ALIGNMENT] = {"alignment", "skipped, or used only by pairs and quads, which must be aligned"},
    [CAUSE_WGMMA] = {"wgmma", "skipped, since ptxas starts the operands of a wgmma at R24"},
    [CAUSE_CALLEES] = {"callees",
                       "for the functions that it calls, or ptxas's own routines, such as a division"},
    [CAUSE_RESERVED] = {"reserved", "ptxas adds them above the highest that the code uses"},
    [CAUSE_SETMAXNREG] = {"setmaxnreg", "the count is what each warp starts with, before it gives or takes"},
    [CAUSE_UNEXPLAINED] = {"unexplained", "the code never names them"},
};

static uint32_t rounded_up(uint32_t registers)
{
    return (registers + REGISTER_UNIT - 1) / REGISTER_UNIT * REGISTER_UNIT;
}

void show_allocation(ExplainView *view)
{
    double registers = view->function->metrics[METRIC_REGISTERS];
    if (!view->function->is_machine_code || !is_known(registers))
        return;
    uint32_t allocated = (uint32_t)registers;
    Allocation allocation = allocation_of(view->explanation, allocated);
    g_auto(Table) table = TABLE_WITH(">", "", "+");
    for (AllocationCause cause = 0; cause < CAUSE_COUNT; cause++) {
        if (!allocation.registers[cause])
            continue;
        table_add_format(&table, STYLE_BOLD, cause == CAUSE_LIVE ? "%d" : "%+d", allocation.registers[cause]);
        table_add(&table, STYLE_PLAIN, causes[cause].name);
        table_add(&table, STYLE_PLAIN, causes[cause].reason);
    }
    document_section(view->document, arena_format(view->arena, "Why ptxas allocated %u", allocated), &table);
    if (rounded_up(allocated) != allocated)
        document_line(view->document, STYLE_DIM, "The GPU rounds that up to %u, a multiple of %d.",
                      rounded_up(allocated), REGISTER_UNIT);
}

void write_json_allocation(JsonWriter *json, const FunctionResult *code)
{
    static const char *const keys[] = {
#define X(id, key) key,
        ALLOCATION_CAUSES(X)
#undef X
    };
    double registers = code->metrics[METRIC_REGISTERS];
    if (!has_live_registers(code) || !is_known(registers)) {
        JSON_ADD(json, json_unknown("allocation"));
        return;
    }
    Allocation allocation = allocation_of(code->explanation, (uint32_t)registers);
    json_begin_object(json, "allocation");
    for (AllocationCause cause = 0; cause < CAUSE_COUNT; cause++)
        JSON_ADD(json, json_number(keys[cause], allocation.registers[cause]));
    JSON_ADD(json, json_number("rounded_up", rounded_up((uint32_t)registers)));
    json_end(json);
}
