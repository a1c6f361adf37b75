/* The printer's lower half: takes a module's tokens in order, and writes each with the comments before it. */
#pragma once

#include "ptx/print.h"

/* What the spaced layout puts before a token. The compact one puts only what keeps tokens apart. */
typedef enum {
    GAP_JOINED, /* nothing, even though the two become one token */
    GAP_NONE,
    GAP_SPACE,
    GAP_OPERANDS,  /* spaces up to the column of operands */
    GAP_BREAK,     /* a new line within a statement */
    GAP_STATEMENT, /* a new line, after an empty one if the input has any */
} Gap;

typedef struct {
    int kind;
    Token token;
} Lexeme;

typedef struct {
    GString *out;
    bool is_compact;
    Text text;
    Scanner scanner;
    Lexeme next;       /* not yet written; may be a comment */
    Lexeme last;       /* the last token written, other than a comment */
    uint32_t end_line; /* where in the input the last thing taken ends */
    size_t line_start; /* in `out` */
    uint32_t indent;   /* of the next line, in levels */
    bool has_written;
    bool wants_empty_line; /* before the next statement or its comments */
    bool after_comment;
    bool after_dropped;
} Writer;

Writer writer_new(const Printing *printing, Text text);
/* Goes on with the next stretch of the text. No token, such as a comment with no end, runs past one. */
void writer_scan(Writer *writer, Extent extent);

/* Writes the comments up to the next token. Between statements, empty lines around them are kept. */
void write_comments(Writer *writer, bool between_statements);
/* Writes the next token, which is no comment. */
void write_token(Writer *writer, Gap gap);
void end_line(Writer *writer);

/* Passes over the tokens before `end`, and over the comments that go with them. */
void drop_until(Writer *writer, uint32_t end);
/* Copies the input from the next token up to `end`, where the stretch ends. */
void copy_until(Writer *writer, uint32_t end);

/* Appends text with LF for its line ends, no blanks before them, and spaces for NULs. */
void append_lines(GString *out, Text text);

static inline size_t writer_column(const Writer *writer)
{
    return writer->out->len - writer->line_start;
}
