/* Verdicts and their findings as text. A finding leads with a place that an editor can open. */
#include "input/source_place.h"
#include "render/lint/lint.h"
#include "results/figures.h"

enum {
    LONGEST_NAME = 100,
    INDENT = 4,
};

static const Style verdict_styles[VERDICT_COUNT] = {STYLE_GOOD, STYLE_ACCENT, STYLE_WARNING, STYLE_BAD};

static void print_labelled(const Terminal *terminal, Arena *arena, const char *label, const char *text)
{
    terminal_print(terminal, STYLE_DIM, "%*s%s: ", INDENT, "", label);
    terminal_wrap(terminal, STYLE_PLAIN, INDENT + strlen(label) + 2, printable(arena, text));
}

/* Returns a doubt about the file that it found, or NULL. */
static const char *quote_actor(const Terminal *terminal, Arena *arena, const SourceFinder *sources,
                               const Actor *actor)
{
    const SourceLocation *source = location_own(actor->source);
    const SourceFile *file = source && source->file ? source_finder_find(sources, source) : NULL;
    if (!file || file->status != SOURCE_FOUND)
        return NULL;
    const char *text = file->is_newer ? NULL : source_file_line(arena, file, source->line);
    if (text) {
        terminal_print(terminal, STYLE_DIM, "%*s%5u | ", INDENT, "", source->line);
        terminal_print(terminal, STYLE_PLAIN, "%s\n",
                       printable(arena, fit_text(arena, text, 2 * LONGEST_NAME, ELIDE_MIDDLE)));
    }
    return source_file_caveat(arena, file);
}

static void quote_story(const Terminal *terminal, Arena *arena, const SourceFinder *sources,
                        const Story *story)
{
    const Actor *actors = story->actors;
    bool has_two_lines = story->actor_count > 1 &&
                         !location_same_line(location_own(actors[0].source), location_own(actors[1].source));
    const char *first_doubt = has_two_lines ? quote_actor(terminal, arena, sources, &actors[1]) : NULL;
    const char *second_doubt = quote_actor(terminal, arena, sources, &actors[0]);
    if (first_doubt)
        print_labelled(terminal, arena, "note", first_doubt);
    if (second_doubt && g_strcmp0(first_doubt, second_doubt) != 0)
        print_labelled(terminal, arena, "note", second_doubt);
}

void print_story(const Terminal *terminal, const SourceFinder *sources, const LintItem *item)
{
    g_auto(Arena) arena = {0};
    const Finding *finding = item->finding;
    const Story *story = finding->story;
    const char *hedge = finding->certainty == CERTAINTY_POSSIBLE ? "possibly, " : "";
    print_headline(terminal, &arena, sources, item,
                   arena_format(&arena, "%s%s", hedge, story ? story->event : finding->message));
    if (finding->is_accepted)
        print_labelled(terminal, &arena, "note", "the config accepts this");
    if (!story)
        return;
    quote_story(terminal, &arena, sources, story);
    if (story->guess)
        print_labelled(terminal, &arena, "if", story->guess);
    print_labelled(terminal, &arena, "fix", story->remedy);
}

void print_reservations(const Terminal *terminal, const Verification *verification)
{
    g_auto(Arena) arena = {0};
    if (verification->reason)
        print_labelled(terminal, &arena,
                       verification->verdict == VERDICT_INCOMPLETE ? "why" : "also incomplete",
                       verification->reason);
    VECTOR_EACH (assumption, verification->assumptions)
        print_labelled(terminal, &arena, "note", *assumption);
}

static void add_verdict(LintWriter *writer, const LintItem *kernel)
{
    const Terminal *terminal = writer->terminal;
    g_auto(Arena) arena = {0};
    Verification verification = verification_of(kernel->function);
    terminal_print(terminal, verdict_styles[verification.verdict], "%-10s ",
                   verdict_name(verification.verdict));
    terminal_print(terminal, STYLE_BOLD, "%s",
                   fit_text(&arena, kernel->function->demangled, LONGEST_NAME, ELIDE_MIDDLE));
    terminal_print(terminal, STYLE_DIM, " in %s", printable(&arena, kernel->module->source));
    if (kernel->module->target)
        terminal_print(terminal, STYLE_DIM, " (%s)", printable(&arena, kernel->module->target));
    fputc('\n', terminal->stream);
    print_reservations(terminal, &verification);
    size_t accepted = 0;
    VECTOR_EACH (finding, kernel->function->findings)
        accepted += finding->is_accepted;
    if (accepted)
        print_labelled(
            terminal, &arena, "note",
            arena_format(&arena, "the config accepts %s here", format_count(&arena, accepted, "finding")));
}

static void add(LintWriter *writer, const LintItem *item)
{
    if (!item->finding->is_accepted)
        print_story(writer->terminal, &(SourceFinder){writer->sources, item->module->source}, item);
}

static void end(LintWriter *writer)
{
    g_autoptr(GString) counts = g_string_new(NULL);
    for (int verdict = VERDICT_COUNT - 1; verdict >= 0; verdict--)
        if (writer->by_verdict[verdict])
            append_listed(counts, ", ", "%zu %s", writer->by_verdict[verdict], verdict_name(verdict));
    fprintf(writer->terminal->stream, "%s%s%s%s\n",
            format_count(&writer->arena, writer->verdicts.count, "kernel"), counts->len ? ": " : "",
            counts->str, describe_accepted(writer));
}

const LintFormat verify_text = {NULL, add, end, print_rules, add_verdict};
