/* Feeds the grammar: a body whole, or a module with one token in place of each body. */
#include "ptx/parse.h"

#include "base/suggest.h"
#include "parser.tab.h"

void parser_free(Parser *parser)
{
    scanner_free(&parser->scanner);
    arena_free(&parser->mnemonics.arena);
    *parser = (Parser){0};
}

/* The next function that has a body, or NULL. */
static const FunctionOutline *upcoming_body(const Builder *builder)
{
    for (uint32_t at = builder->next_outline; builder->outline && at < builder->outline->functions.count;
         at++)
        if (builder->outline->functions.items[at].body.end)
            return &builder->outline->functions.items[at];
    return NULL;
}

static void scan_up_to_body(Builder *builder, uint32_t begin, uint32_t line)
{
    const FunctionOutline *next = upcoming_body(builder);
    Extent extent = {begin, next ? next->body.begin : builder->extent.end, line};
    scanner_start(builder->scanner, builder->tree->text, extent);
}

/* The token that is held, or the scanner's next, or else a body or the end. */
int take_token(Builder *builder)
{
    int kind =
        builder->held_kind ? builder->held_kind : scanner_next(&builder->token, builder->scanner->flex);
    builder->held_kind = 0;
    if (kind)
        return kind;
    const FunctionOutline *function = upcoming_body(builder);
    if (!function) {
        builder->token.length = 0;
        scanner_start(builder->scanner, builder->tree->text, (Extent){0});
        return TOKEN_YYEOF;
    }
    builder->next_outline = (uint32_t)(function - builder->outline->functions.items) + 1;
    builder->token =
        (Token){function->body.begin, function->body.end - function->body.begin, function->body.line};
    scan_up_to_body(builder, function->body.end, function->end_line);
    return TOKEN_BODY;
}

/* A comment with no end takes all up to the next body. That body's header is read all the same. */
bool resume_at_header(Builder *builder)
{
    const FunctionOutline *next = upcoming_body(builder);
    Token comment = builder->token;
    /* Reading must go on past the comment's start, or it would meet the comment again. */
    if (!next || next->header.offset <= comment.offset)
        return false;
    size_t line_start = text_line_start(builder->tree->text, next->header.offset);
    scan_up_to_body(builder, line_start > comment.offset ? (uint32_t)line_start : next->header.offset,
                    next->header.line);
    return true;
}

static void run_grammar(Builder *builder, Parser *parser, int start_token)
{
    builder->scanner = &parser->scanner;
    builder->mnemonics = &parser->mnemonics;
    builder->held_kind = start_token;
    builder->token = (Token){builder->extent.begin, 0, builder->extent.line};
    builder->open_header = NONE;
    /* Statements with no operands still point into the array. */
    VECTOR_RESERVE(builder->arena, builder->tree->operands, 1);
    scan_up_to_body(builder, builder->extent.begin, builder->extent.line);
    ptx_grammar_parse(builder);
}

/* "entry" or "func" if the token is that keyword or a slip for it; else NULL. */
static const char *keyword_meant(Text token)
{
    static const char *const keywords[] = {"entry", "func", NULL};
    return suggest(text_slice(token, text_starts_with(token, "."), token.length), keywords);
}

/* What can still be told of a function whose header did not parse: the first name that follows no type. */
static FunctionHeader salvage_header(Scanner *scanner, Text text, const FunctionOutline *outline,
                                     uint32_t end)
{
    FunctionHeader function = {.name = text_of("(unnamed)"), .place = outline->header, .is_entry = true};
    scanner_start(scanner, text, (Extent){outline->header.offset, end, outline->header.line});
    Token token;
    bool after_type = false;
    const char *keyword = NULL;
    for (int quotes = 0, kind; (kind = scanner_next(&token, scanner->flex));) {
        if (!keyword && (keyword = keyword_meant(token_text(text, token)))) {
            function.is_entry = g_str_equal(keyword, "entry");
            continue;
        }
        /* A stray quote hides only itself. */
        if (kind == TOKEN_OPEN_STRING && ++quotes < MOST_ERRORS)
            scanner_start(scanner, text, (Extent){token.offset + 1, end, token.line});
        bool is_name = kind == TOKEN_NAME || kind == TOKEN_DOTTED_NAME;
        if (is_name && !after_type) {
            function.name = token_text(text, token);
            break;
        }
        if (kind == TOKEN_WORD)
            after_type = type_find(text_slice(text, token.offset + 1, token_end(token)));
        after_type &= !is_name;
    }
    return function;
}

/* Starts the tree with each header that the outline saw, for the grammar to fill in, so that none is lost. */
static void list_functions(Builder *builder)
{
    VECTOR_EACH (outline, builder->outline->functions)
        VECTOR_PUSH(builder->arena, builder->tree->functions, (FunctionHeader){.place = outline->header});
}

static void mark_damaged_functions(Builder *builder)
{
    uint32_t count = builder->outline->functions.count;
    for (uint32_t at = 0; at < count; at++) {
        const FunctionOutline *outline = &builder->outline->functions.items[at];
        FunctionHeader *function = &builder->tree->functions.items[at];
        bool was_parsed = function->name.length;
        uint32_t next = at + 1 < count ? outline[1].header.offset : builder->extent.end;
        if (!was_parsed)
            *function = salvage_header(builder->scanner, builder->tree->text, outline, next);
        bool is_cut = at + 1 == count &&
                      !text_contains(text_slice(builder->tree->text, outline->header.offset, next), ";");
        bool had_body =
            outline->body.end || outline->lost_opening || (!was_parsed && (function->is_entry || is_cut));
        if (!had_body || function->is_defined)
            continue;
        function->is_defined = function->damaged = true;
        if (!builder->error_count)
            report_error(builder, (Token){outline->header.offset, 1, outline->header.line},
                         "the header of '%.*s' cannot be read", TEXT_ARGS(function->name));
    }
}

static bool is_defined_in(const SyntaxTree *tree, Text name)
{
    VECTOR_EACH (function, tree->functions)
        if (function->is_defined && text_equal(function->name, name))
            return true;
    return false;
}

/* A text cut just before a body ends in what looks like a prototype. A .func may well be one. */
static void check_last_header(Builder *builder)
{
    SyntaxTree *tree = builder->tree;
    const Statement *last = tree->statements.count ? &VECTOR_LAST(tree->statements) : NULL;
    if (!last || last->kind != STATEMENT_FUNCTION)
        return;
    FunctionHeader *function = &tree->functions.items[last->first];
    Text header = text_slice(tree->text, last->offset, last->end);
    if (text_starts_with(header, ".extern") || header.data[header.length - 1] == ';' ||
        is_defined_in(tree, function->name))
        return;
    function->is_defined = function->damaged = function->is_entry || builder->error_count;
    diagnose_at(&tree->diagnostics, builder->arena, function->damaged ? SEVERITY_ERROR : SEVERITY_WARNING,
                tree->text, function->place, "the module ends before the body of '%.*s'",
                TEXT_ARGS(function->name));
}

Modules parse_modules(Parser *parser, Arena *arena, Text text)
{
    Outline outline = outline_text(arena, text);
    Modules modules = {0};
    VECTOR_EACH (module_outline, outline) {
        ModuleSyntax module = {.extent = module_outline->extent, .tree = {.text = text}};
        Builder builder = {.arena = arena,
                           .tree = &module.tree,
                           .module = &module,
                           .outline = module_outline,
                           .extent = module.extent};
        list_functions(&builder);
        run_grammar(&builder, parser, TOKEN_START_MODULE);
        mark_damaged_functions(&builder);
        check_last_header(&builder);
        VECTOR_EACH (comment, module_outline->doubtful_comments)
            diagnose_at(&module.tree.diagnostics, arena, SEVERITY_WARNING, text, *comment,
                        "this comment hides a function and holds another '/*'; has it lost its '*/'?");
        VECTOR_PUSH(arena, modules, module);
    }
    return modules;
}

void parse_body_into(Parser *parser, Arena *arena, SyntaxTree *tree, const FunctionHeader *header,
                     Lowering *lowering)
{
    Builder builder = {.arena = arena, .tree = tree, .lowering = lowering, .extent = header->body};
    tree->bounds = header->bounds;
    run_grammar(&builder, parser, TOKEN_START_BODY);
    if (builder.scope_depth && !builder.error_count)
        report_error(&builder, (Token){header->body.begin, 1, header->body.line},
                     "the body of '%.*s' has no closing '}'", TEXT_ARGS(header->name));
}

SyntaxTree parse_body(Parser *parser, Arena *arena, Text text, const FunctionHeader *header)
{
    SyntaxTree tree = {.text = text};
    parse_body_into(parser, arena, &tree, header, NULL);
    return tree;
}
