/* Demanglers disagree on spelling. GNU's, which PyTorch uses, writes
       void (anonymous namespace)::k<float const, 4u, true, f()::{lambda(int)#1}>(float const*)
   and NVIDIA's, which Nsight Systems uses, writes
       void <unnamed>::k<const float, (unsigned int)4, (bool)1, f()::[lambda(int) (instance 1)]>(T1 *) */
#include "input/trace/readers.h"

typedef struct {
    Text rest;
    GString *form;
    GString *open_consts; /* for each open bracket, whether a `const` in it awaits the end of its type */
} Speller;

static bool take(Speller *speller, const char *prefix)
{
    bool is_there = text_starts_with(speller->rest, prefix);
    if (is_there)
        speller->rest = text_from(speller->rest, strlen(prefix));
    return is_there;
}

static bool is_word_character(char character)
{
    return g_ascii_isalnum(character) || character == '_' || character == '$';
}

static void add_word(Speller *speller)
{
    size_t length = 0;
    while (is_word_character(speller->rest.data[length]))
        length++;
    Text word = text_slice(speller->rest, 0, length);
    speller->rest = text_from(speller->rest, length);
    if (g_ascii_isdigit(*word.data))
        word.length = strspn(word.data, G_CSET_DIGITS);
    else if (text_is(word, "true") || text_is(word, "false"))
        word = text_of(*word.data == 't' ? "1" : "0");
    if (text_is(word, "const"))
        speller->open_consts->str[speller->open_consts->len - 1] = true;
    else
        g_string_append_len(speller->form, word.data, (gssize)word.length);
}

/* Drops the "(type)" that the form ends in. */
static void drop_cast(GString *form)
{
    size_t depth = 0;
    for (size_t at = form->len; at-- > 0;) {
        depth += form->str[at] == ')';
        if (form->str[at] == '(' && --depth == 0) {
            g_string_truncate(form, at);
            return;
        }
    }
}

static void add_punctuation(Speller *speller)
{
    GString *open = speller->open_consts;
    char character = *speller->rest.data;
    speller->rest = text_from(speller->rest, 1);
    if (open->str[open->len - 1] && strchr(",*&>)]}", character)) {
        g_string_append(speller->form, " const");
        open->str[open->len - 1] = false;
    }
    if (strchr("<([{", character))
        g_string_append_c(open, false);
    else if (strchr(">)]}", character) && open->len > 1)
        g_string_truncate(open, open->len - 1);
    if (character != ' ')
        g_string_append_c(speller->form, (char)(character == '{' ? '[' : character == '}' ? ']' : character));
    if (character == ')' && (g_ascii_isdigit(*speller->rest.data) || *speller->rest.data == '-'))
        drop_cast(speller->form);
}

static void add_instance_number(Speller *speller)
{
    g_string_append_c(speller->form, '#');
    add_word(speller);
    take(speller, ")");
}

const char *name_in_common_form(Arena *arena, const char *demangled)
{
    g_autoptr(GString) form = g_string_new(NULL);
    g_autoptr(GString) open_consts = g_string_new_len("", 1);
    Speller speller = {text_of(demangled), form, open_consts};
    take(&speller, "void ");
    while (speller.rest.length) {
        if (take(&speller, "(anonymous namespace)::") || take(&speller, "<unnamed>::"))
            g_string_append(form, "?::");
        else if (take(&speller, "decltype(nullptr)") || take(&speller, "std::nullptr_t"))
            g_string_append(form, "nullptr_t");
        else if (take(&speller, "(instance "))
            add_instance_number(&speller);
        else if (is_word_character(*speller.rest.data))
            add_word(&speller);
        else
            add_punctuation(&speller);
    }
    return arena_string(arena, form->str);
}
