#include "base/suggest.h"

enum {
    LONGEST_WORD = 64,
    SHORTEST_PREFIX = 3,
    /* A word that was cut short counts as this many edits away. */
    PREFIX_DISTANCE = 2,
};

static bool same_letter(char a, char b)
{
    return g_ascii_tolower(a) == g_ascii_tolower(b);
}

/* Levenshtein's distance, with a swap of neighbours as one edit. */
static size_t edit_distance(Text a, Text b)
{
    uint8_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t j = 0; j <= b.length; j++)
        cost[0][j] = (uint8_t)j;
    for (size_t i = 1; i <= a.length; i++) {
        cost[i][0] = (uint8_t)i;
        for (size_t j = 1; j <= b.length; j++) {
            int least = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            least = MIN(least, cost[i - 1][j - 1] + !same_letter(a.data[i - 1], b.data[j - 1]));
            if (i > 1 && j > 1 && a.data[i - 1] == b.data[j - 2] && a.data[i - 2] == b.data[j - 1])
                least = MIN(least, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)least;
        }
    }
    return cost[a.length][b.length];
}

void suggestion_offer(Suggestion *suggestion, const char *word)
{
    Text typed = suggestion->typed;
    Text known = text_of(word);
    if (typed.length > LONGEST_WORD || known.length > LONGEST_WORD)
        return;
    size_t distance = edit_distance(typed, known);
    if (typed.length >= SHORTEST_PREFIX && strncmp(word, typed.data, typed.length) == 0)
        distance = MIN(distance, PREFIX_DISTANCE);
    else if (distance > (MAX(typed.length, known.length) + 1) / 3)
        return;
    if (!suggestion->best || distance < suggestion->distance)
        *suggestion = (Suggestion){typed, word, distance};
}

const char *suggest(Text typed, const char *const *words)
{
    Suggestion suggestion = {.typed = typed};
    for (; *words; words++)
        suggestion_offer(&suggestion, *words);
    return suggestion.best;
}
