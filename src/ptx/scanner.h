/* The one scanner, for the parser and for whatever prints or highlights PTX. */
#pragma once

#include "ptx/syntax.h"

/* A token's kind is its character, for punctuation, or a TOKEN_ constant of the grammar; 0 is the end. */
typedef struct {
    uint32_t offset, length;
    uint32_t line;
} Token;

typedef struct {
    void *flex;
    void *buffer;
    char *copy; /* flex writes into what it scans, and threads share the input */
    size_t capacity;
    uint32_t base; /* the offset of `copy` in the input */
    uint32_t end;  /* of what is scanned, in the input */
    uint32_t line;
    bool keep_comments;
} Scanner;

/* Points a zeroed or used scanner at a stretch of `text`. NUL bytes count as spaces. */
void scanner_start(Scanner *scanner, Text text, Extent extent);
int scanner_next(Token *token, void *flex);
/* Where the last token ended. At least one must have been read. */
Place scanner_place(const Scanner *scanner);
void scanner_skip_to(Scanner *scanner, Place place);
void scanner_free(Scanner *scanner);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scanner, scanner_free)

static inline Text token_text(Text text, Token token)
{
    return (Text){text.data + token.offset, token.length};
}

static inline uint32_t token_end(Token token)
{
    return token.offset + token.length;
}

/* For the shortcuts past the scanner. Returns the end of the number, or NULL if there is no digit. Some other
   byte must follow the digits within the text. A leading zero ends the number, since what follows it is not
   decimal. Like ptxas, this wraps past 64 bits. */
static inline const char *read_decimal(const char *at, uint64_t *value)
{
    if (!g_ascii_isdigit(*at))
        return NULL;
    *value = (uint64_t)(*at++ - '0');
    while (*value && g_ascii_isdigit(*at))
        *value = 10 * *value + (uint64_t)(*at++ - '0');
    return at;
}
