/* What the parser does with text that the grammar does not describe: errors, and unknown directives. */
#include "parser.tab.h"

enum {
    LONGEST_QUOTED = 60,
    MOST_DIAGNOSTICS = 3 * MOST_ERRORS,
};

static Text quoted(const Builder *builder, Token token)
{
    return (Text){builder->tree->text.data + token.offset, MIN(token.length, LONGEST_QUOTED)};
}

void report_error(Builder *builder, Token token, const char *format, ...)
{
    if (++builder->error_count > MOST_ERRORS + 1)
        return;
    g_autofree char *message = NULL;
    FORMAT_ARGUMENTS(message, format);
    diagnose_at(&builder->tree->diagnostics, builder->arena, SEVERITY_ERROR, builder->tree->text,
                (Place){token.offset, token.line}, "%s%s", message,
                builder->error_count > MOST_ERRORS ? " (further errors near here are not shown)" : "");
}

/* The scanner's own errors. */
static const char *describe_bad_token(int kind)
{
    switch (kind) {
    case TOKEN_PREPROCESSOR:
        return "this is a preprocessor directive; pass --cpp to run the preprocessor first";
    case TOKEN_OPEN_COMMENT:
        return "this comment has no closing '*/'";
    case TOKEN_OPEN_STRING:
        return "this string has no closing '\"'";
    case TOKEN_OPEN_SOURCE:
        return "this section lacks a '.source_end' or a '}'";
    case TOKEN_BAD_NUMBER:
        return "this is not a valid number";
    default:
        return NULL;
    }
}

static bool starts_line(const Builder *builder, Token token)
{
    const char *text = builder->tree->text.data;
    uint32_t at = token.offset;
    while (at > 0 && (text[at - 1] == ' ' || text[at - 1] == '\t'))
        at--;
    return at == 0 || text[at - 1] == '\n';
}

void report_syntax_error(Builder *builder, int kind, const char *const *expected, int expected_count)
{
    Token token = builder->token;
    if (describe_bad_token(kind)) {
        report_error(builder, token, "%s", describe_bad_token(kind));
        return;
    }
    /* Of a whole body, only the brace is out of place. */
    token.length = kind == TOKEN_BODY ? 1 : token.length;
    g_autoptr(GString) message = g_string_new("unexpected ");
    if (kind == TOKEN_YYEOF)
        g_string_append(message, builder->module ? "end of the module" : "end of the function");
    else
        g_string_append_printf(message, "'%.*s'", TEXT_ARGS(quoted(builder, token)));
    bool wants_semicolon = false;
    for (int i = 0; i < expected_count; i++) {
        g_string_append(message, i == 0 ? ", expected " : i + 1 < expected_count ? ", " : " or ");
        g_string_append(message, expected[i]);
        wants_semicolon |= g_str_equal(expected[i], "';'");
    }
    if (wants_semicolon && starts_line(builder, token))
        g_string_append_printf(message, "; the statement on line %u is not ended", builder->statement.line);
    report_error(builder, token, "%s", message->str);
}

void report_warning(Builder *builder, Token token, const char *predicate)
{
    if (builder->tree->diagnostics.count < MOST_DIAGNOSTICS)
        diagnose_at(&builder->tree->diagnostics, builder->arena, SEVERITY_WARNING, builder->tree->text,
                    (Place){token.offset, token.line}, "'%.*s' %s", TEXT_ARGS(quoted(builder, token)),
                    predicate);
}

void report_undocumented(Builder *builder, Token word)
{
    report_warning(builder, word, "is not a documented directive, and is ignored");
}

/* Forgets the broken statement. If bison holds no token, it failed on one that it has since dropped. */
static int begin_skipping(Builder *builder, int kind)
{
    builder->tree->operands.count = builder->first_operand;
    drop_variables(builder);
    builder->open_header = NONE;
    builder->in_debug_strings = false;
    return kind == TOKEN_PTX_GRAMMAR_EMPTY ? take_token(builder) : kind;
}

/* The grammar takes each of these at a statement's start, so going on there always makes progress. */
static bool starts_statement(const Builder *builder, int kind)
{
    return (kind == TOKEN_DOTTED_NAME || kind == '@' || kind == TOKEN_LOC) &&
           starts_line(builder, builder->token);
}

void skip_statement(Builder *builder, int kind)
{
    kind = begin_skipping(builder, kind);
    for (; kind != TOKEN_YYEOF && kind != ';' && kind != TOKEN_PREPROCESSOR; kind = take_token(builder)) {
        if (starts_statement(builder, kind)) {
            builder->held_kind = kind;
            return;
        }
    }
}

/* Code after a body is the rest of that function, which has a '}' too many. */
static void blame_last_body(Builder *builder, int kind)
{
    bool is_code =
        kind == TOKEN_DOTTED_NAME || kind == '@' || text_is(quoted(builder, builder->token), "ret");
    if (!is_code || !builder->next_outline)
        return;
    const FunctionOutline *next = builder->outline->functions.items + builder->next_outline;
    if (builder->next_outline == builder->outline->functions.count ||
        builder->token.offset < next->header.offset)
        builder->tree->functions.items[builder->next_outline - 1].damaged = true;
}

static bool starts_module_item(int kind)
{
    return kind == TOKEN_LINKAGE || kind == TOKEN_ENTRY || kind == TOKEN_FUNC || kind == TOKEN_FILE ||
           kind == TOKEN_SECTION || kind == TOKEN_SOURCE_SECTION || kind == TOKEN_TARGET ||
           kind == TOKEN_ADDRESS_SIZE;
}

static bool starts_module_variable(const Builder *builder, int kind)
{
    Space space = kind == TOKEN_SPACE ? space_find(word_of_token(builder, builder->token)) : SPACE_GENERIC;
    return (space == SPACE_GLOBAL || space == SPACE_SHARED || space == SPACE_CONST) &&
           starts_line(builder, builder->token);
}

/* Goes on at the next thing that can only start a module's item, so that a function that has lost its braces
   gives one error and not one for each statement. Past the limit on errors it still reads every header. */
void skip_module_item(Builder *builder, int kind)
{
    kind = begin_skipping(builder, kind);
    for (int depth = 0; kind != TOKEN_YYEOF && kind != TOKEN_BODY; kind = take_token(builder)) {
        if (starts_module_item(kind) || starts_module_variable(builder, kind)) {
            builder->held_kind = kind;
            return;
        }
        if (kind == TOKEN_OPEN_COMMENT && resume_at_header(builder))
            return;
        depth += (kind == '{') - (kind == '}');
        if (depth <= 0)
            blame_last_body(builder, kind);
    }
}

static bool takes_braces(Text word)
{
    return text_starts_with(word, "metadata") || text_is(word, "struct") || text_is(word, "union");
}

/* ptxas scans these, so they are no slips for other words. */
static bool is_undocumented(Text word)
{
    return text_starts_with(word, "metadata") ||
           text_any(word, text_is,
                    STRINGS("FORCE_INLINE", "proto", "allocno", "retaddr_allocno", "scratch", "unique",
                            "reserved", "unified", "managed"));
}

static bool is_type(const Builder *builder, int kind)
{
    return kind == TOKEN_WORD && type_find(word_of_token(builder, builder->token));
}

/* A directive whose syntax is not published runs to its semicolon or, outside brackets, its line's end. One
   that holds a type or braces may be a mistyped declaration or function, which would change the figures.
   One that ptxas knows ends where a declaration starts. */
void build_other_directive(Builder *builder, Token word)
{
    bool is_braced = takes_braces(word_of_token(builder, word));
    bool is_known = is_undocumented(word_of_token(builder, word));
    bool may_declare = type_find(word_of_token(builder, word));
    uint32_t line = word.line;
    end_prototype(builder);
    mark_start(builder, word);
    for (int depth = 0, kind = 0; kind != ';' || depth > 0;) {
        kind = take_token(builder);
        bool goes_on = depth > 0 || builder->token.line == line || (is_braced && kind == '{');
        if (!kind || kind == TOKEN_BODY || !goes_on || starts_module_item(kind) ||
            (depth <= 0 && (kind == TOKEN_TUNING || kind == TOKEN_LANGUAGE || kind == '}' ||
                            (is_known && kind == TOKEN_SPACE)))) {
            builder->held_kind = kind;
            may_declare |= depth > 0;
            break;
        }
        depth += (kind == '{' || kind == '(') - (kind == '}' || kind == ')');
        may_declare |= describe_bad_token(kind) || (kind == TOKEN_STRAY && !is_braced);
        may_declare |= !is_braced && builder->open_header == NONE &&
                       (kind == '{' || (!is_known && is_type(builder, kind)));
        line = builder->token.line;
        mark_end(builder, builder->token);
    }
    if (may_declare)
        report_error(builder, word, "unknown directive '%.*s'", TEXT_ARGS(quoted(builder, word)));
    else
        report_undocumented(builder, word);
    attach_statement(builder);
}
