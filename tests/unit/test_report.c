/* The report's order and layout, on results made by hand, which can mix measured and unknown figures. */
#include "testing.h"

#include <jansson.h>

#include "render/report/report.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

static void add_function(ModuleResult *module, const char *name, double registers, double live_peak)
{
    const char *kept = arena_string(&module->arena, name);
    const char *demangled = g_str_equal(name, "_Z5heavyPf") ? "heavy(float*)" : kept;
    FunctionResult function = function_result_of(kept, demangled, true);
    function.metrics[METRIC_REGISTERS] = registers;
    function.metrics[METRIC_LIVE_PEAK] = live_peak;
    function.metrics[METRIC_OCCUPANCY] = 16 / registers;
    function.damaged = !is_known(registers) && !is_known(live_peak);
    VECTOR_PUSH(&module->arena, module->functions, function);
}

static void add_mixed_modules(Report *report)
{
    ModuleResult *ptx = module_result_new("build/a.ptx");
    ptx->target = "sm_80";
    add_function(ptx, "broken", UNKNOWN, UNKNOWN);
    add_function(ptx, "middle", UNKNOWN, 40);
    report_add(report, ptx);
    report_add(report, module_result_new("build/empty.ptx"));
    ModuleResult *cubin = module_result_new("build/b.cubin");
    cubin->target = "sm_90";
    add_function(cubin, "light", 32, 90);
    add_function(cubin, "_Z5heavyPf", 64, UNKNOWN);
    report_add(report, cubin);
}

static char *render(ReportOptions options, unsigned width, void (*add_modules)(Report *))
{
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    Report *report = report_begin(&options, &(Terminal){stream, width, false});
    add_modules(report);
    report_end(report);
    fclose(stream);
    return text;
}

/* Compares the JSON report's outline: "source: function function; ...". */
static void assert_outline(ReportOptions options, void (*add_modules)(Report *), const char *expected)
{
    options.format = OUTPUT_JSON;
    g_autofree char *text = render(options, 0, add_modules);
    g_autoptr(json_t) document = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
    g_autoptr(GString) outline = g_string_new(NULL);
    const json_t *modules = json_object_get(document, "modules");
    for (size_t i = 0; i < json_array_size(modules); i++) {
        const json_t *module = json_array_get(modules, i);
        const json_t *functions = json_object_get(module, "functions");
        g_string_append_printf(outline, "%s%s:", i ? "; " : "",
                               json_string_value(json_object_get(module, "source")));
        for (size_t j = 0; j < json_array_size(functions); j++)
            g_string_append_printf(outline, " %s",
                                   json_string_value(json_object_get(json_array_get(functions, j), "name")));
    }
    assert_string_equal(outline->str, expected);
}

TEST(the_table_is_worst_first_with_only_known_columns)
{
    g_autofree char *text = render((ReportOptions){0}, 100, add_mixed_modules);
    assert_string_equal(text,
                        "function       regs  live  occ  target  source   note\n"
                        "heavy(float*)    64     -  25%  sm_90   b.cubin\n"
                        "middle            -    40    -  sm_80   a.ptx\n"
                        "light            32    90  50%  sm_90   b.cubin\n"
                        "broken            -     -    -  sm_80   a.ptx    damaged\n"
                        "\n"
                        "4 kernels in 3 modules, 1 damaged; worst first by registers, else live_peak.\n");
}

TEST(json_keeps_input_order_unless_told)
{
    assert_outline((ReportOptions){0}, add_mixed_modules,
                   "build/a.ptx: broken middle; build/empty.ptx:; build/b.cubin: light _Z5heavyPf");
    assert_outline((ReportOptions){.top = 2}, add_mixed_modules,
                   "build/b.cubin: _Z5heavyPf; build/a.ptx: middle");
}

TEST(less_occupancy_is_worse_and_unknown_is_last)
{
    assert_outline((ReportOptions){.sort = &metric_table[METRIC_OCCUPANCY]}, add_mixed_modules,
                   "build/b.cubin: _Z5heavyPf light; build/a.ptx: broken middle; build/empty.ptx:");
}

static void add_many_modules(Report *report)
{
    for (unsigned i = 0; i < 5000; i++) {
        g_autofree char *source = g_strdup_printf("%u", i);
        ModuleResult *module = module_result_new(source);
        add_function(module, "k", i == 4990 ? 99 : i % 2000 == 7 ? 50 : 10, UNKNOWN);
        report_add(report, module);
    }
}

TEST(top_finds_the_worst_while_it_lets_modules_go)
{
    assert_outline((ReportOptions){.top = 3}, add_many_modules, "4990: k; 7: k; 2007: k");
}

static void add_full_modules(Report *report)
{
    for (unsigned i = 0; i < 2; i++) {
        ModuleResult *module =
            module_result_new(i ? "first/long/path/to/a/module.ptx" : "second/long/path.ptx");
        module->target = i ? "sm_100a" : "sm_90";
        add_function(module, "a_kernel_whose_name_is_much_longer_than_any_column_of_the_table", 255, 255);
        for (Metric metric = 0; metric < METRIC_COUNT; metric++)
            module->functions.items[0].metrics[metric] =
                metric_table[metric].type == METRIC_TYPE_COUNT ? 12345 : metric != METRIC_OCCUPANCY_BASIS;
        report_add(report, module);
    }
}

TEST(the_table_fits_the_terminal)
{
    for (unsigned width = 60; width < 250; width++) {
        g_autofree char *text = render((ReportOptions){0}, width, add_full_modules);
        g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
        for (char **line = lines; *line; line++)
            assert_in_range(display_width(*line), 0, width);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_table_is_worst_first_with_only_known_columns),
        cmocka_unit_test(json_keeps_input_order_unless_told),
        cmocka_unit_test(less_occupancy_is_worse_and_unknown_is_last),
        cmocka_unit_test(top_finds_the_worst_while_it_lets_modules_go),
        cmocka_unit_test(the_table_fits_the_terminal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
