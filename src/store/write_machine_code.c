/* Turns the analyses of machine code into rows. Its metrics are among those of its function. */
#include "results/widths.h"
#include "store/module_writer.h"

static const RowBuffer no_opcodes = {INSERTS("sass_count (mnemonic_id, count)", "(?,?)"), .columns = 2};
static const RowBuffer no_traffic = {INSERTS("sass_traffic_count (form, bytes, count)", "(?,?,?)"),
                                     .columns = 3};

void machine_code_start(ModuleWriter *module, const ModuleResult *result)
{
    size_t mnemonics = 0, traffic = 0;
    bool has_any = false;
    VECTOR_EACH (function, result->functions) {
        const FunctionResult *code = function->machine_code;
        has_any |= code != NULL;
        mnemonics += code ? code->mnemonics.count + code->summary->hot_loop.mix.count : 0;
        traffic += code ? code->traffic.count : 0;
    }
    if (!has_any)
        return;
    module->sass_counts = no_opcodes;
    module->sass_traffic = no_traffic;
    start_buffer(&module->sass_counts, module->database, &module->arena, "SELECT max(id) FROM sass_count",
                 mnemonics);
    start_buffer(&module->sass_traffic, module->database, &module->arena,
                 "SELECT max(id) FROM sass_traffic_count", traffic);
}

/* Returns its id in the store's interner, which is also its index in the module's totals. */
static uint32_t find_opcode(ModuleWriter *module, const char *mnemonic)
{
    uint32_t index = intern_mnemonic(module->store, (Text){mnemonic, strcspn(mnemonic, ".")});
    while (module->opcode_totals.count <= index)
        VECTOR_PUSH(&module->arena, module->opcode_totals, (OpcodeTotal){0});
    return index;
}

/* Sums the mnemonics by opcode. This is count_opcodes() without its table and its sorting for each function,
   since all rows are written on one thread. */
static IdRange gather_opcodes(ModuleWriter *module, const FunctionResult *function)
{
    IdVector *found = &module->function_opcodes;
    found->count = 0;
    VECTOR_EACH (use, function->machine_code->mnemonics) {
        uint32_t index = find_opcode(module, use->mnemonic);
        OpcodeTotal *total = &module->opcode_totals.items[index];
        if (!total->in_function && use->count)
            VECTOR_PUSH(&module->arena, *found, index);
        total->in_function += use->count;
    }
    VECTOR_EACH (index, *found) {
        OpcodeTotal *total = &module->opcode_totals.items[*index];
        BUFFER_ROW(&module->sass_counts, module->store->mnemonic_ids.items[*index], total->in_function);
        total->count += total->in_function;
        total->count_without_ptx += is_known(function->metrics[METRIC_INSTRUCTIONS]) ? 0 : total->in_function;
        total->in_function = 0;
    }
    return end_list(&module->sass_counts, &module->arena, found->count);
}

static IdRange gather_hot_loop(ModuleWriter *module, const HotLoop *loop)
{
    VECTOR_EACH (use, loop->mix) {
        uint32_t index = intern_mnemonic(module->store, text_of(use->mnemonic));
        BUFFER_ROW(&module->sass_counts, module->store->mnemonic_ids.items[index], use->count);
    }
    return end_list(&module->sass_counts, &module->arena, loop->mix.count);
}

static IdRange gather_traffic(ModuleWriter *module, const FunctionResult *code)
{
    VECTOR_EACH (traffic, code->traffic)
        BUFFER_ROW(&module->sass_traffic, traffic->kind | traffic->space << 2 | traffic->vector << 5,
                   traffic->bytes, traffic->count);
    return end_list(&module->sass_traffic, &module->arena, code->traffic.count);
}

static const char *list_widths(GString *list, const Widths *widths)
{
    for (unsigned cell = 0; cell < FLOW_COUNT * WIDTH_COUNT; cell++) {
        uint32_t count = widths->counts[cell / WIDTH_COUNT][cell % WIDTH_COUNT];
        if (count)
            g_string_append_printf(list, "%u %u ", cell, count);
    }
    return list->str;
}

static void add_multiplies(Database *database, SqlValue id, const FunctionResult *code)
{
    VECTOR_EACH (use, code->tensor)
        DATABASE_RUN(database, "INSERT INTO sass_tensor_use VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", id,
                     sql_integer(use - code->tensor.items), sql_string(use->opcode), sql_string(use->family),
                     sql_string(use->shape), sql_string(use->a), sql_string(use->b),
                     sql_string(use->accumulator), sql_real(use->sparse), sql_integer(use->count),
                     sql_real(use->flops), sql_integer(use->loop_depth));
}

static void add_calls(Database *database, SqlValue id, const FunctionResult *code)
{
    VECTOR_EACH (call, code->calls)
        if (!call->is_subroutine)
            DATABASE_RUN(database, "INSERT INTO sass_call VALUES (?, ?, ?, ?, ?)", id,
                         sql_integer(call - code->calls.items), sql_string(call->callee),
                         sql_integer(call->count), sql_integer(call->weight));
}

static void add_lines(Database *database, SqlValue id, const BodySummary *summary)
{
    VECTOR_EACH (line, summary->lines)
        DATABASE_RUN(database, "INSERT INTO sass_line VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", id,
                     sql_integer(line - summary->lines.items), sql_string(line->name),
                     sql_integer(line->line), sql_integer(line->mark), sql_string(line->path),
                     sql_string(line->context), sql_integer(line->tallies[TALLY_LOCAL]),
                     sql_integer(line->tallies[TALLY_F64]), sql_integer(line->tallies[TALLY_TENSOR]),
                     sql_integer(line->tallies[TALLY_NARROW]));
}

static void add_findings(Database *database, SqlValue id, const FunctionResult *function)
{
    VECTOR_EACH (finding, function->findings) {
        if (!finding->is_in_machine_code)
            continue;
        SqlValue position = sql_integer(finding - function->findings.items);
        DATABASE_RUN(database, "INSERT INTO sass_finding VALUES (?, ?, ?, ?, ?)", id, position,
                     sql_integer(finding->address), sql_integer(finding->loop_depth),
                     sql_integer(finding->copies));
        add_places(database, "INSERT INTO sass_finding_place VALUES (?, ?, ?, ?, ?, ?, ?)", id, position,
                   finding->source);
    }
}

void machine_code_add(ModuleWriter *module, SqlValue id, const FunctionResult *function)
{
    const FunctionResult *code = function->machine_code;
    IdRange opcodes = gather_opcodes(module, function), traffic = gather_traffic(module, code);
    IdRange hot = gather_hot_loop(module, &code->summary->hot_loop);
    g_autoptr(GString) widths = g_string_new(NULL);
    DATABASE_RUN(
        module->database, "INSERT INTO machine_code VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", id,
        sql_nonzero((int64_t)function->code_hash), sql_integer(opcodes.begin), sql_integer(opcodes.end),
        sql_integer(traffic.begin), sql_integer(traffic.end), sql_integer(hot.begin), sql_integer(hot.end),
        sql_string(list_widths(widths, code->summary->widths)), sql_nonzero(code->summary->first_line));
    add_lines(module->database, id, code->summary);
    add_calls(module->database, id, code);
    add_multiplies(module->database, id, code);
    add_findings(module->database, id, function);
}

void machine_code_finish(ModuleWriter *module, int64_t analysis)
{
    insert_rows(module->database, &module->sass_counts);
    insert_rows(module->database, &module->sass_traffic);
    VECTOR_EACH (total, module->opcode_totals)
        if (total->count)
            DATABASE_RUN(module->database, "INSERT INTO sass_total VALUES (?, ?, ?, ?, ?)",
                         sql_integer(analysis), sql_integer(module->id),
                         sql_integer(module->store->mnemonic_ids.items[total - module->opcode_totals.items]),
                         sql_integer(total->count), sql_integer(total->count_without_ptx));
}
