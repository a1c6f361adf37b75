#include "ptx/highlight.h"

#include "parser.tab.h"
#include "ptx/words.h"

typedef enum {
    AT_STATEMENT,
    IN_GUARD,
    IN_LINE_DIRECTIVE, /* such as .loc, which has no semicolon */
    IN_DECLARATION,    /* or a function's header */
    IN_REGISTERS,      /* the names of a .reg */
    IN_INITIALIZER,
    IN_OPERANDS,
    IN_TARGETS, /* operands that are labels */
} Position;

typedef struct {
    Text text;
    HighlightVisitor *visit;
    void *context;
    size_t done;
    Position position;
    uint32_t line; /* of the token before */
    Arena arena;
    Interner registers; /* those declared so far with no % */
} Highlighter;

static void emit(Highlighter *highlighter, Text piece, Highlight highlight)
{
    size_t begin = (size_t)(piece.data - highlighter->text.data);
    if (begin > highlighter->done)
        highlighter->visit(text_slice(highlighter->text, highlighter->done, begin), HIGHLIGHT_PLAIN,
                           highlighter->context);
    if (piece.length)
        highlighter->visit(piece, highlight, highlighter->context);
    highlighter->done = begin + piece.length;
}

static Highlight classify_word(Text word, Highlight otherwise)
{
    return type_find(text_from(word, 1)) ? HIGHLIGHT_TYPE : otherwise;
}

static bool is_register(const Highlighter *highlighter, Text name)
{
    Text stem;
    uint32_t number;
    name_split_number(name, &stem, &number);
    return name.data[0] == '%' || interner_find(&highlighter->registers, name) != NONE ||
           interner_find(&highlighter->registers, stem) != NONE;
}

static Highlight classify_name(Highlighter *highlighter, Text name, bool before_colon)
{
    switch (highlighter->position) {
    case AT_STATEMENT:
        if (before_colon)
            return HIGHLIGHT_LABEL;
        highlighter->position = text_is(name, "bra") ? IN_TARGETS : IN_OPERANDS;
        return HIGHLIGHT_OPCODE;
    case IN_GUARD:
        highlighter->position = AT_STATEMENT;
        return HIGHLIGHT_REGISTER;
    case IN_REGISTERS:
        interner_add(&highlighter->registers, &highlighter->arena, name);
        return HIGHLIGHT_REGISTER;
    case IN_TARGETS:
        return HIGHLIGHT_LABEL;
    case IN_OPERANDS:
        if (special_find(name) != SPECIAL_COUNT)
            return HIGHLIGHT_SPECIAL;
        return is_register(highlighter, name) ? HIGHLIGHT_REGISTER : HIGHLIGHT_PLAIN;
    default:
        return HIGHLIGHT_PLAIN;
    }
}

static void emit_name(Highlighter *highlighter, Text name, bool before_colon)
{
    size_t dot = text_find(name, 0, '.');
    Highlight highlight = classify_name(highlighter, text_slice(name, 0, dot), before_colon);
    if (highlight != HIGHLIGHT_OPCODE)
        dot = name.length;
    emit(highlighter, text_slice(name, 0, dot), highlight);
    for (size_t end; dot < name.length; dot = end) {
        end = text_find(name, dot + 1, '.');
        Text word = text_slice(name, dot, end);
        emit(highlighter, word, classify_word(word, HIGHLIGHT_MODIFIER));
    }
}

static Highlight classify(const Highlighter *highlighter, int kind, Text token)
{
    switch (kind) {
    case TOKEN_INTEGER:
    case TOKEN_FLOAT:
    case TOKEN_WARP_SIZE:
        return HIGHLIGHT_NUMBER;
    case TOKEN_STRING:
    case TOKEN_OPEN_STRING:
        return HIGHLIGHT_STRING;
    case TOKEN_COMMENT:
    case TOKEN_OPEN_COMMENT:
        return HIGHLIGHT_COMMENT;
    case TOKEN_MARKER:
    case TOKEN_PREPROCESSOR:
    case TOKEN_DWARF:
    case TOKEN_SOURCE_SECTION:
        return HIGHLIGHT_DIRECTIVE;
    default:
        if (token.data[0] != '.' || token.length == 1)
            return HIGHLIGHT_PLAIN;
        return classify_word(token,
                             highlighter->position >= IN_OPERANDS ? HIGHLIGHT_MODIFIER : HIGHLIGHT_DIRECTIVE);
    }
}

/* Where a token other than a name leaves the statement. */
static Position position_after(Position position, int kind, Text token)
{
    if (kind == ';' || kind == TOKEN_SOURCE_SECTION)
        return AT_STATEMENT;
    if (position >= IN_INITIALIZER)
        return position;
    if (kind == '{' || kind == '}')
        return AT_STATEMENT;
    if (kind == '@')
        return IN_GUARD;
    if (kind == '=')
        return IN_INITIALIZER;
    if (kind == TOKEN_BRANCH_TARGETS)
        return IN_TARGETS;
    if (kind == TOKEN_SPACE && text_is(token, ".reg"))
        return IN_REGISTERS;
    if (kind == TOKEN_SPACE || kind == TOKEN_ENTRY || kind == TOKEN_FUNC || kind == ')' ||
        kind == TOKEN_CALL_TARGETS)
        return IN_DECLARATION;
    return position == AT_STATEMENT && token.data[0] == '.' ? IN_LINE_DIRECTIVE : position;
}

void highlight_text(Text text, HighlightVisitor *visit, void *context)
{
    Highlighter highlighter = {text, visit, context, .position = AT_STATEMENT};
    g_auto(Scanner) scanner = {.keep_comments = true};
    scanner_start(&scanner, text, (Extent){0, (uint32_t)text.length, 1});
    Token next;
    for (int next_kind = scanner_next(&next, scanner.flex); next_kind;) {
        int kind = next_kind;
        Text token = token_text(text, next);
        if (highlighter.position == IN_LINE_DIRECTIVE && next.line != highlighter.line)
            highlighter.position = AT_STATEMENT;
        highlighter.line = next.line;
        next_kind = scanner_next(&next, scanner.flex);
        if (kind == TOKEN_NAME || kind == TOKEN_DOTTED_NAME) {
            emit_name(&highlighter, token, next_kind == ':');
        } else {
            emit(&highlighter, token, classify(&highlighter, kind, token));
            highlighter.position = position_after(highlighter.position, kind, token);
        }
    }
    emit(&highlighter, text_from(text, text.length), HIGHLIGHT_PLAIN);
    arena_free(&highlighter.arena);
}
