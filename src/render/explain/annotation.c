/* Prints each line of the source, of the PTX or of the machine code beside its margin. */
#include "render/explain/margins.h"
#include "render/explain/view.h"

enum {
    BAR_CELLS = 6,
    MARK_CELLS = 4,
    MARGIN_WIDTH = 31, /* all that stands before the rule */
    TAB_WIDTH = 4,
    WIDEST_PTX = 100,
};

static const char *bar_of(Arena *arena, uint32_t live, uint32_t peak)
{
    return draw_bar(arena, BAR_CELLS, peak ? ((uint64_t)live * BAR_CELLS * EIGHTHS + peak - 1) / peak : 0,
                    " ");
}

static const char *number_or_blank(Arena *arena, uint32_t number, bool is_shown)
{
    return is_shown ? arena_format(arena, "%u", number) : "";
}

static const char *code_of(Arena *arena, Text text)
{
    g_autoptr(GString) code = g_string_new(NULL);
    for (size_t at = 0; at < text.length; at++)
        if (text.data[at] == '\t')
            g_string_append_printf(code, "%*s", (int)(TAB_WIDTH - code->len % TAB_WIDTH), "");
        else
            g_string_append_c(code, text.data[at]);
    return printable(arena, code->str);
}

static void print_aside(const Terminal *terminal, Style style, const char *text)
{
    terminal_print(terminal, STYLE_DIM, "%*s │ ", MARGIN_WIDTH, "");
    terminal_print(terminal, style, "%s", text);
    fputc('\n', terminal->stream);
}

static void print_margin(const Terminal *terminal, Arena *arena, const AnnotatedLine *line, uint32_t peak,
                         bool has_address)
{
    char marks[MARK_COUNT + 1] = "";
    for (Mark mark = 0; mark < MARK_COUNT; mark++)
        if (line->marks >> mark & 1)
            marks[strlen(marks)] = mark_table[mark].letter;
    Style heat = line->live == peak ? STYLE_BAD : line->live >= 0.8 * peak ? STYLE_WARNING : STYLE_PLAIN;
    terminal_print(terminal, heat, "%6s %s",
                   number_or_blank(arena, line->live, line->instructions && (peak || !has_address)),
                   bar_of(arena, line->live, peak));
    terminal_print(terminal, STYLE_BOLD, " %4s", number_or_blank(arena, line->held, line->held));
    terminal_print(terminal, STYLE_WARNING, " %-*s", MARK_CELLS + 1, marks);
    terminal_print(terminal, STYLE_DIM, " %6s │",
                   arena_format(arena, has_address ? "0x%04x" : "%u", line->line));
}

static void print_notes(const Terminal *terminal, Arena *arena, const AnnotatedLine *line)
{
    if (line->spills)
        print_aside(terminal, STYLE_WARNING,
                    arena_format(arena, "↳ %s", format_count(arena, line->spills, "spill instruction")));
    VECTOR_EACH (finding, line->findings)
        print_aside(
            terminal, STYLE_WARNING,
            printable(arena, arena_format(arena, "↳ %s [%s]", (*finding)->message, (*finding)->rule)));
}

static void print_lead_in(ExplainView *view, Arena *arena, const AnnotatedLine *line,
                          const AnnotatedLine *before)
{
    const Terminal *terminal = &view->document->terminal;
    if (line->label)
        print_aside(terminal, STYLE_BOLD,
                    arena_format(
                        arena, "%s:%s", printable(arena, line->label),
                        line->loop_depth ? arena_format(arena, "  // loop depth %u", line->loop_depth) : ""));
    if (!line->source || (before && before->source == line->source))
        return;
    const SourceLocation *own = location_own(line->source);
    if (before && location_same_line(own, location_own(before->source)))
        return;
    const char *code = quote_line(view, own);
    print_aside(terminal, STYLE_ACCENT,
                arena_format(arena, "  // %s%s%s", printable(arena, format_frame(arena, own)),
                             code ? "  " : "", code ? code : ""));
}

static void print_ptx_line(const Terminal *terminal, Arena *arena, const AnnotatedLine *line,
                           const AnnotatedLine *before)
{
    const ListedInstruction *listed = line->instruction;
    if (listed->ptx_text && !(before && before->instruction->ptx_line == listed->ptx_line))
        print_aside(terminal, STYLE_DIM,
                    arena_format(arena, "  // PTX %u  %s", listed->ptx_line,
                                 printable(arena, fit_text(arena, listed->ptx_text, WIDEST_PTX, ELIDE_END))));
}

static void show_file(ExplainView *view, const AnnotatedFile *annotated)
{
    const Terminal *terminal = &view->document->terminal;
    bool has_addresses = !annotated->file && view->function->is_machine_code;
    document_heading(view->document, "%s", annotated->path);
    if (annotated->file)
        keep_caveat(view, annotated->file);
    show_caveats(view);
    if (annotated->is_stale)
        document_line(view->document, STYLE_WARNING,
                      "The PTX names lines past its end: it has changed since the build.");
    terminal_print(terminal, STYLE_DIM, "%6s %*s %4s %-*s %6s", "live", BAR_CELLS, "", "held", MARK_CELLS + 1,
                   "marks",
                   has_addresses     ? "at"
                   : annotated->file ? "line"
                                     : "PTX");
    fputc('\n', terminal->stream);
    g_auto(Arena) arena = {0};
    VECTOR_EACH (line, annotated->lines) {
        const AnnotatedLine *before = line == annotated->lines.items ? NULL : line - 1;
        if (!annotated->file)
            print_lead_in(view, &arena, line, before);
        else if (before && before->line + 1 != line->line)
            print_aside(terminal, STYLE_DIM, "⋮");
        if (has_addresses)
            print_ptx_line(terminal, &arena, line, before);
        print_margin(terminal, &arena, line, view->explanation->peak.live, has_addresses);
        terminal_print(terminal, line->instructions ? STYLE_PLAIN : STYLE_DIM, "%s%s",
                       !annotated->file    ? "   "
                       : line->text.length ? " "
                                           : "",
                       code_of(&arena, line->text));
        fputc('\n', terminal->stream);
        print_notes(terminal, &arena, line);
        arena_reset(&arena);
    }
    show_caveats(view);
}

static void show_legend(ExplainView *view, const Annotation *annotation)
{
    unsigned marks = 0;
    VECTOR_EACH (annotated, annotation->files)
        VECTOR_EACH (line, annotated->lines)
            marks |= line->marks;
    g_autoptr(GString) legend = g_string_new(NULL);
    for (Mark mark = 0; mark < MARK_COUNT; mark++)
        if (marks >> mark & 1)
            g_string_append_printf(legend, "%s%c %s",
                                   legend->len ? ", " : " Marks: ", mark_table[mark].letter,
                                   mark_table[mark].legend);
    document_break(view->document);
    document_line(view->document, STYLE_DIM,
                  "live: registers live at the line. held: those at the peak that it made.%s", legend->str);
}

void show_annotation(ExplainView *view)
{
    Annotation annotation = annotate(view->arena, view->request, view->function);
    show_legend(view, &annotation);
    if (view->request->annotate != ANNOTATE_PTX && !has_line_information(view->listing))
        document_line(view->document, STYLE_WARNING,
                      "This is the %s. For the source, build with nvcc -lineinfo or clang "
                      "-gline-tables-only" OR_NAME_THE_SOURCE ".",
                      view->function->is_machine_code ? "machine code" : "PTX");
    if (!has_live_registers(view->function))
        document_line(view->document, STYLE_WARNING, "The operands and the live registers need nvdisasm.");
    VECTOR_EACH (file, annotation.missing)
        keep_caveat(view, *file);
    show_caveats(view);
    VECTOR_EACH (annotated, annotation.files)
        show_file(view, annotated);
}
