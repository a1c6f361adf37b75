/* Says why a mnemonic fits no form, and what may have been meant. */
#include "base/suggest.h"
#include "ptx/forms/fit.h"

enum {
    MOST_LISTED = 12,
    LONGEST_QUOTE = 200,
};

#define QUOTED(text) (int)MIN((text).length, LONGEST_QUOTE), (text).data

static const char *word_text(uint32_t word)
{
    return interner_text(&form_table()->words, word).data;
}

static Text name_text(uint32_t name)
{
    return interner_text(&form_table()->names, name);
}

static const char *list_choices(Arena *arena, const Group *group)
{
    uint32_t count = group->choices.count;
    const char *list = "";
    for (uint32_t i = 0; i < count; i++) {
        if (count > MOST_LISTED && i == MOST_LISTED / 2) {
            list = arena_format(arena, "%s, ...", list);
            i = count - 1;
        }
        const char *separator = i == 0 ? "" : i + 1 == count ? " or " : ", ";
        list = arena_format(arena, "%s%s.%s", list, separator, word_text(group->choices.items[i].word));
    }
    return list;
}

static const char *with_suggestion(Arena *arena, const char *message, const char *dot, const char *meant)
{
    return meant ? arena_format(arena, "%s; did you mean '%s%s'?", message, dot, meant) : message;
}

/* The start of the text, with as many words as the name has. */
static Text words_like(Text text, Text name)
{
    size_t end = 0;
    for (Text word; mnemonic_next_word(&name, &word) && end < text.length;)
        end = text_find(text, end + 1, '.');
    return text_slice(text, 0, end);
}

/* The fit with the fewest faults; of those, one that has a place for every word. */
static Fit nearest_fit(uint32_t name, const Words *words)
{
    Fit best = {.faults = NONE};
    VECTOR_EACH (form, form_table()->by_name.items[name].forms) {
        Fit fit = fit_form(*form, words);
        if (fit.faults < best.faults || (fit.faults == best.faults && best.extra && !fit.extra))
            best = fit;
    }
    return best;
}

/* True if the rest of a mnemonic is right for this name. */
static bool fits_after(Arena *arena, Text name, Text rest)
{
    Spelling spelling =
        spelling_of(arena, text_of(arena_format(arena, "%s%.*s", name.data, TEXT_ARGS(rest))));
    return spelling.name != NONE && !nearest_fit(spelling.name, &spelling.words).faults;
}

/* The name of at least `least` bytes that starts the mnemonic with the fewest slips for its length.
   With `must_fit`, only one that is very near, and that the modifiers fit. */
static const char *nearest_name(Arena *arena, Text text, size_t least, bool must_fit)
{
    Suggestion best = {0};
    VECTOR_EACH (name, form_table()->names.texts) {
        Suggestion one = {.typed = words_like(text, *name)};
        if (name->length >= least && one.typed.length >= least)
            suggestion_offer(&one, name->data);
        if (!one.best || (best.best && one.distance * best.typed.length >= best.distance * one.typed.length))
            continue;
        bool is_close = one.distance <= MAX(1, one.typed.length / 3);
        if (!must_fit || (is_close && fits_after(arena, *name, text_from(text, one.typed.length))))
            best = one;
    }
    return best.best;
}

/* The names that start with these words and a dot, or NULL if there are none. */
static const char *list_names(Arena *arena, Text words)
{
    const char *start = arena_format(arena, "%.*s.", QUOTED(words));
    const char *list = NULL;
    VECTOR_EACH (name, form_table()->names.texts)
        if (text_starts_with(*name, start))
            list = list ? arena_format(arena, "%s, %s", list, name->data) : name->data;
    return list;
}

FormMatch explain_unknown_name(Arena *arena, const Spelling *spelling)
{
    const char *names = NULL;
    size_t known = 0; /* how much of the mnemonic starts some name */
    while (known < spelling->text.length) {
        size_t end = text_find(spelling->text, known + 1, '.');
        const char *fewer = list_names(arena, text_slice(spelling->text, 0, end));
        if (!fewer)
            break;
        names = fewer;
        known = end;
    }
    size_t least = names ? known + 2 : 0;
    const char *fitting = nearest_name(arena, spelling->text, least, true);
    const char *meant = fitting ? fitting : nearest_name(arena, spelling->text, least, false);
    if (names && !meant)
        return (FormMatch){.problem = arena_format(arena, "'%.*s' must start with one of %s",
                                                   QUOTED(spelling->text), names)};
    const char *message = arena_format(arena, "unknown instruction '%.*s'", QUOTED(spelling->text));
    return (FormMatch){.problem = with_suggestion(arena, message, "", meant), .is_novel = !names && !fitting};
}

static void offer_modifiers(Suggestion *meant, const Form *form)
{
    VECTOR_EACH (group, form->groups)
        VECTOR_EACH (choice, group->choices)
            suggestion_offer(meant, word_text(choice->word));
}

static const char *explain_unknown_word(Arena *arena, const Spelling *spelling, const Word *word)
{
    Suggestion meant = {.typed = word->text};
    const NamedForms *named = &form_table()->by_name.items[spelling->name];
    for (uint32_t i = 0; i < named->forms.count; i++)
        offer_modifiers(&meant, named->forms.items[i]);
    const char *message =
        arena_format(arena, "unknown modifier '.%.*s' in '%.*s'", QUOTED(word->text), QUOTED(spelling->text));
    if (meant.best || word != spelling->words.items)
        return with_suggestion(arena, message, ".", meant.best);
    return with_suggestion(arena, message, "",
                           nearest_name(arena, spelling->text, name_text(spelling->name).length + 2, false));
}

/* The mnemonic with a longer name that its modifiers fit, as mul.lo.s32 is to mul.s32; or NULL. */
static const char *completed(Arena *arena, const Spelling *spelling)
{
    const char *start = arena_format(arena, "%s.", name_text(spelling->name).data);
    Text modifiers = text_slice(spelling->text, strlen(start) - 1, spelling->text.length);
    for (uint32_t name = 0; name < form_table()->by_name.count; name++)
        if (text_starts_with(name_text(name), start) && !nearest_fit(name, &spelling->words).faults)
            return arena_format(arena, "%s%.*s", name_text(name).data, TEXT_ARGS(modifiers));
    return NULL;
}

static bool is_part_of_a_name(Text wanted)
{
    VECTOR_EACH (name, form_table()->names.texts)
        for (Text rest = *name, word; mnemonic_next_word(&rest, &word);)
            if (text_equal(word, wanted) && word.data != name->data)
                return true;
    return false;
}

const char *explain_misfit(Arena *arena, const Spelling *spelling)
{
    VECTOR_EACH (word, spelling->words)
        if (word->id == NONE && !type_find(word->text) && !is_part_of_a_name(word->text))
            return explain_unknown_word(arena, spelling, word);
    const char *meant = completed(arena, spelling);
    if (meant)
        return with_suggestion(arena, arena_format(arena, "'%.*s' is incomplete", QUOTED(spelling->text)), "",
                               meant);
    Fit fit = nearest_fit(spelling->name, &spelling->words);
    const char *expected = fit.missing ? list_choices(arena, fit.missing) : NULL;
    if (!fit.extra)
        return arena_format(arena, "'%.*s' lacks %s", QUOTED(spelling->text), expected);
    return arena_format(arena, "'.%.*s' does not fit in '%.*s'%s%s", QUOTED(fit.extra->text),
                        QUOTED(spelling->text), expected ? "; the nearest form has " : "",
                        expected ? expected : "");
}

const char *describe_conditions(Arena *arena, const Spelling *spelling, const Constraint *constraint)
{
    const char *subject = arena_format(arena, "'%s'", name_text(spelling->name).data);
    VECTOR_EACH (condition, constraint->conditions) {
        const Word *word = words_find(&spelling->words, condition);
        bool is_first = condition == constraint->conditions.items;
        if (word)
            subject =
                arena_format(arena, "%s %s .%s", subject, is_first ? "with" : "and", word_text(word->id));
        else
            subject = arena_format(arena, "%s without %s", subject, list_choices(arena, condition));
    }
    return subject;
}

const char *explain_constraint(Arena *arena, const Spelling *spelling, const Constraint *constraint)
{
    const char *subject = describe_conditions(arena, spelling, constraint);
    const Word *word = words_find(&spelling->words, &constraint->group);
    return word ? arena_format(arena, "%s cannot have .%s", subject, word_text(word->id))
                : arena_format(arena, "%s needs %s", subject, list_choices(arena, &constraint->group));
}
