#include "base/shorten.h"

#include "base/interner.h"

enum {
    DEEPEST_ARGUMENTS = 4,
    SHORTEST_STEM = 16,
    LONGEST_WORD = 16,
    MOST_DIFFERENCES = 5,
};

/* One of the distinct strings that are shortened together. */
typedef struct {
    const char *full;
    const char *stem;        /* the short form that it would have if it were alone */
    const char *differences; /* the words that tell it from the strings that it would look like */
    const char *shown;
    uint32_t id;
} Label;

typedef SPAN(Label) Labels;

char *printable(Arena *arena, const char *string)
{
    const char *at = string;
    for (;; at += strlen(ELLIPSIS)) {
        while (*at >= ' ' && *at <= '~')
            at++;
        if (!*at)
            return arena_text(arena, (Text){string, (size_t)(at - string)});
        if (strncmp(at, ELLIPSIS, strlen(ELLIPSIS)) != 0)
            break;
    }
    g_autofree char *repaired = text_printable(text_of(string));
    return arena_string(arena, repaired);
}

static size_t character_width(const char *at)
{
    if ((unsigned char)*at < 0x80)
        return 1;
    gunichar character = g_utf8_get_char(at);
    return g_unichar_iszerowidth(character) ? 0 : 1 + (size_t)g_unichar_iswide(character);
}

size_t display_width(const char *string)
{
    size_t width = 0;
    for (const char *at = string;; at = g_utf8_next_char(at)) {
        const char *start = at;
        while ((signed char)*at > 0)
            at++;
        width += (size_t)(at - start);
        if (!*at)
            return width;
        width += character_width(at);
    }
}

static const char *end_of_head(const char *at, size_t width)
{
    for (; width && (signed char)*at > 0; at++)
        width--;
    for (; *at && character_width(at) <= width; at = g_utf8_next_char(at))
        width -= character_width(at);
    return at;
}

static const char *start_of_tail(const char *string, size_t width)
{
    const char *at = string + strlen(string);
    while (at > string && character_width(g_utf8_prev_char(at)) <= width) {
        at = g_utf8_prev_char(at);
        width -= character_width(at);
    }
    return at;
}

/* Takes time proportional to the width, however long the string is. */
static bool fits(const char *string, size_t width)
{
    return strnlen(string, width + 1) <= width || !*end_of_head(string, width);
}

const char *elide(Arena *arena, const char *string, size_t width, Elision where)
{
    if (where == ELIDE_NEVER || fits(string, width))
        return string;
    size_t kept = MAX(width, 1) - 1;
    size_t head = where == ELIDE_END ? kept : where == ELIDE_MIDDLE ? (kept + 1) / 2 : 0;
    return arena_format(arena, "%.*s" ELLIPSIS "%s", (int)(end_of_head(string, head) - string), string,
                        start_of_tail(string, kept - head));
}

const char *fit_text(Arena *arena, const char *string, size_t width, Elision where)
{
    return elide(arena, printable(arena, string), width, where);
}

static bool is_name_byte(char byte)
{
    return g_ascii_isalnum(byte) || byte == '_' || (unsigned char)byte >= 0x80;
}

static void drop_anonymous_namespaces(char *name)
{
    static const char anonymous[] = "(anonymous namespace)::";
    char *end = strstr(name, anonymous);
    for (const char *rest = end; rest;) {
        rest += strlen(anonymous);
        const char *next = strstr(rest, anonymous);
        size_t length = next ? (size_t)(next - rest) : strlen(rest) + 1;
        end = (char *)memmove(end, rest, length) + length;
        rest = next;
    }
}

static void drop_parameters(char *name)
{
    if (!g_str_has_suffix(name, ")"))
        return;
    size_t depth = 0;
    for (size_t at = strlen(name); at-- > 1;) {
        depth += name[at] == ')';
        if (name[at] == '(' && --depth == 0) {
            name[at] = '\0';
            return;
        }
    }
}

/* Also drops the spaces between template arguments, and the types of casts such as (Layout)1. */
static void drop_namespaces(char *name)
{
    char *end = name;
    char *word = name; /* the start of the identifier that was last kept */
    for (const char *at = name; *at; at++) {
        bool follows_word = word < end;
        if (is_name_byte(*at)) {
            *end++ = *at;
        } else if (follows_word && at[0] == ':' && at[1] == ':') {
            end = word;
            at++;
        } else if (follows_word && word > name && word[-1] == '(' && at[0] == ')' && g_ascii_isdigit(at[1])) {
            end = --word;
        } else if (*at != ' ' || (follows_word && at[1] != '>')) {
            *end++ = *at;
            word = end;
        }
    }
    *end = '\0';
}

/* Returns a copy in which an ellipsis stands for the template arguments that are nested deeper than
   `deepest`. */
static char *fold_arguments(Arena *arena, const char *name, unsigned deepest)
{
    char *folded = arena_allocate(arena, (1 + strlen(ELLIPSIS)) * strlen(name) + 1);
    char *end = folded;
    unsigned depth = 0;
    for (const char *at = name; *at; at++) {
        depth -= *at == '>' && depth;
        if (depth <= deepest)
            *end++ = *at;
        if (*at == '<' && depth++ == deepest)
            end = stpcpy(end, ELLIPSIS);
    }
    *end = '\0';
    return folded;
}

static const char *cut(Arena *arena, const char *name, size_t width)
{
    return elide(arena, name, width, strchr(name, ',') ? ELIDE_END : ELIDE_MIDDLE);
}

const char *shorten_name(Arena *arena, const char *demangled, size_t width)
{
    g_auto(Arena) scratch = {0};
    char *name = printable(&scratch, demangled);
    name += g_str_has_prefix(name, "void ") ? strlen("void ") : 0;
    drop_anonymous_namespaces(name);
    if (!fits(name, width))
        drop_parameters(name);
    if (!fits(name, width))
        drop_namespaces(name);
    for (unsigned deepest = DEEPEST_ARGUMENTS; deepest && !fits(name, width); deepest--) {
        char *folded = fold_arguments(&scratch, name, deepest);
        /* A lone argument, as in CUTLASS's Kernel<Gemm<...>>, would say nothing once it was folded. */
        name = strchr(folded, ',') ? folded : name;
    }
    /* The name of a member says more than the arguments of its class. */
    char *bare = fits(name, width) ? name : fold_arguments(&scratch, name, 0);
    return arena_string(arena, cut(&scratch, strstr(bare, ">::") ? bare : name, width));
}

static int compare_shown(const void *left, const void *right)
{
    const Label *a = left, *b = right;
    int order = strcmp(a->shown, b->shown);
    return order ? order : COMPARE(a->id, b->id);
}

/* Returns the end of the run of labels that look like the first. They must be sorted by compare_shown(). */
static Label *end_of_alike(Label *first, Labels labels)
{
    Label *end = first + 1;
    while (end < labels.items + labels.count && strcmp(end->shown, first->shown) == 0)
        end++;
    return end;
}

static size_t common_length(const Label *first, const Label *end)
{
    size_t common = strlen(first->full);
    for (const Label *other = first + 1; other < end; other++) {
        size_t same = 0;
        while (same < common && first->full[same] == other->full[same])
            same++;
        common = same;
    }
    return common;
}

static const char *word_around(Arena *arena, const char *name, size_t offset)
{
    offset += name[offset] == '(';
    size_t begin = offset;
    while (begin && offset - begin < LONGEST_WORD / 2 && g_ascii_isalnum(name[begin - 1]))
        begin--;
    size_t end = offset + strspn(name + offset, "_");
    end += name[end] && !strchr(",<>() ", name[end]);
    while (end - begin < LONGEST_WORD && g_ascii_isalnum(name[end]))
        end++;
    return printable(arena, arena_text(arena, (Text){name + begin, end - begin}));
}

static void show_difference(Arena *arena, Label *label, size_t offset, size_t width)
{
    const char *word = word_around(arena, label->full, offset);
    const char *differences = arena_format(arena, "%s%s" ELLIPSIS, label->differences, word);
    size_t taken = display_width(differences);
    if (!label->full[offset] || !*word || taken + SHORTEST_STEM > width)
        return;
    const char *stem = label->stem;
    if (!g_str_has_suffix(stem, ELLIPSIS))
        stem = arena_format(arena, "%s" ELLIPSIS, stem);
    label->differences = differences;
    label->shown = arena_format(arena, "%s%s", elide(arena, stem, width - taken, ELIDE_END), differences);
}

/* Among names that look alike, shows the first word in which they differ. Returns false if none looked
   alike. */
static bool show_differences(Arena *arena, Labels labels, size_t width)
{
    bool any_alike = false;
    VECTOR_SORT(labels, compare_shown);
    for (Label *first = labels.items, *end; first < labels.items + labels.count; first = end) {
        end = end_of_alike(first, labels);
        if (end - first == 1)
            continue;
        any_alike = true;
        size_t common = common_length(first, end);
        for (Label *label = first; label < end; label++)
            show_difference(arena, label, common, width);
    }
    return any_alike;
}

static uint32_t count_alike(Labels labels)
{
    uint32_t alike = 0;
    VECTOR_SORT(labels, compare_shown);
    for (uint32_t i = 1; i < labels.count; i++)
        alike += strcmp(labels.items[i - 1].shown, labels.items[i].shown) == 0;
    return alike;
}

/* Making room for the numbers can make more labels look alike, so they are counted by the stem after its
   cut. */
static void number_alike(Arena *arena, Labels labels, size_t width)
{
    size_t room = width - MIN(width, strlen(arena_format(arena, " [%u]", labels.count)));
    Interner stems = {0};
    uint32_t *counts = ARENA_ZEROED(arena, uint32_t, labels.count);
    VECTOR_SORT(labels, compare_shown);
    for (Label *first = labels.items, *end; first < labels.items + labels.count; first = end) {
        end = end_of_alike(first, labels);
        for (Label *label = first; end - first > 1 && label < end; label++) {
            const char *stem = cut(arena, label->stem, room);
            label->shown =
                arena_format(arena, "%s [%u]", stem, ++counts[interner_add(&stems, arena, text_of(stem))]);
        }
    }
}

static Labels distinct_labels(Arena *arena, Interner *distinct, const char **strings, size_t count)
{
    for (size_t i = 0; i < count; i++)
        interner_add(distinct, arena, text_of(strings[i]));
    Labels labels = {ARENA_ARRAY(arena, Label, distinct->texts.count), distinct->texts.count};
    for (uint32_t id = 0; id < labels.count; id++)
        labels.items[id] = (Label){.full = interner_text(distinct, id).data, .differences = "", .id = id};
    return labels;
}

static void replace_by_labels(Arena *arena, const Interner *distinct, Labels labels, const char **strings,
                              size_t count)
{
    g_autofree const char **shown = g_new0(const char *, labels.count + 1);
    VECTOR_EACH (label, labels)
        shown[label->id] = arena_string(arena, label->shown);
    for (size_t i = 0; i < count; i++)
        strings[i] = shown[interner_find(distinct, text_of(strings[i]))];
}

void shorten_names(Arena *arena, const char **names, size_t count, size_t width)
{
    g_auto(Arena) scratch = {0};
    Interner distinct = {0};
    Labels labels = distinct_labels(&scratch, &distinct, names, count);
    VECTOR_EACH (label, labels)
        label->shown = label->stem = shorten_name(&scratch, label->full, width);
    for (unsigned round = 0; round < MOST_DIFFERENCES; round++)
        if (!show_differences(&scratch, labels, width))
            break;
    number_alike(&scratch, labels, width);
    replace_by_labels(arena, &distinct, labels, names, count);
}

static size_t common_folder_length(Labels labels)
{
    size_t common = common_length(labels.items, labels.items + labels.count);
    while (common && labels.items[0].full[common - 1] != '/')
        common--;
    return common;
}

typedef enum {
    PATH_FILE_NAME,
    PATH_FILE_STEM, /* with no extension, nor the .sm_90 that nvcc and cuobjdump put before it */
    PATH_BELOW_FOLDER,
} PathPart;

static char *part_of_path(const char *path, PathPart part, size_t folder)
{
    if (part == PATH_BELOW_FOLDER)
        return g_strdup(path + folder);
    char *name = g_path_get_basename(path);
    char *suffix = g_strrstr(name, ".sm_");
    suffix = suffix ? suffix : strrchr(name, '.');
    if (part == PATH_FILE_STEM && suffix)
        *suffix = '\0';
    return name;
}

/* These are in order of preference. A file's name says most, but in a Triton cache only the folders
   differ. */
static const struct {
    PathPart part;
    Elision where;
} path_forms[] = {
    {PATH_FILE_NAME, ELIDE_MIDDLE},
    {PATH_FILE_STEM, ELIDE_MIDDLE},
    {PATH_BELOW_FOLDER, ELIDE_START},
    {PATH_BELOW_FOLDER, ELIDE_MIDDLE},
};

/* Returns how many paths look like another in that form. */
static uint32_t show_paths(Arena *arena, Labels labels, size_t form, size_t width)
{
    size_t folder = common_folder_length(labels);
    VECTOR_EACH (label, labels) {
        g_autofree char *path = part_of_path(label->full, path_forms[form].part, folder);
        label->stem = printable(arena, path);
        label->shown = elide(arena, label->stem, width, path_forms[form].where);
    }
    return count_alike(labels);
}

void shorten_paths(Arena *arena, const char **paths, size_t count, size_t width)
{
    if (!count)
        return;
    g_auto(Arena) scratch = {0};
    Interner distinct = {0};
    Labels labels = distinct_labels(&scratch, &distinct, paths, count);
    size_t best = 0;
    uint32_t fewest = UINT32_MAX;
    for (size_t form = 0; fewest && form < G_N_ELEMENTS(path_forms); form++) {
        uint32_t alike = show_paths(&scratch, labels, form, width);
        best = alike < fewest ? form : best;
        fewest = MIN(alike, fewest);
    }
    show_paths(&scratch, labels, best, width);
    number_alike(&scratch, labels, width);
    replace_by_labels(arena, &distinct, labels, paths, count);
}
