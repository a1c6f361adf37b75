/* Headings, paragraphs and lists of terms that come out as help text, Markdown or a man page. */
#pragma once

#include "render/terminal.h"

/* In the order of the formats of `help`. */
typedef enum {
    DOCUMENT_TEXT,
    DOCUMENT_MARKDOWN,
    DOCUMENT_MAN,
} DocumentFormat;

typedef struct {
    DocumentFormat format;
    Terminal terminal;
    Arena arena;
    bool has_content;
} Document;

/* `level` is 1 for a section and 2 for a part of one. */
void document_heading(Document *document, unsigned level, const char *heading);
void document_paragraph(Document *document, const char *text);
/* Lines to be typed as they stand. NULL ends the list. */
void document_code(Document *document, const char *const *lines);

/* Starts a list of entries. `kind` is what the terms are, for the formats that title them. */
void document_list(Document *document, const char *kind);
/* In text, the meaning starts at column `indent`. */
void document_entry(Document *document, int indent, const char *term, const char *meaning);

void document_free(Document *document);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Document, document_free)
