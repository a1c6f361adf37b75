/* The parser's actions for a function's header, and for the directives and body that attach to it. */
#include "ptx/actions/builder.h"

void end_results(Builder *builder)
{
    builder->result_count = builder->tree->variables.count - builder->first_variable;
}

static void open_header(Builder *builder, StatementKind kind)
{
    build_text(builder, kind);
    builder->open_header = builder->tree->statements.count - 1;
}

/* The index for the function whose keyword this is: the outline's or, in a body, a new one. */
static uint32_t place_function(Builder *builder, Token kind)
{
    SyntaxTree *tree = builder->tree;
    uint32_t outlined = builder->outline ? builder->outline->functions.count : 0;
    uint32_t *at = &builder->next_header;
    while (*at < outlined && tree->functions.items[*at].place.offset < kind.offset)
        ++*at;
    if (*at < outlined && tree->functions.items[*at].place.offset == kind.offset)
        return *at;
    VECTOR_PUSH(builder->arena, tree->functions, (FunctionHeader){0});
    return tree->functions.count - 1;
}

void build_function(Builder *builder, Token kind, Token name)
{
    SyntaxTree *tree = builder->tree;
    FunctionHeader function = {
        .name = text_of_token(builder, name),
        .place = {kind.offset, kind.line},
        .is_entry = text_is(word_of_token(builder, kind), "entry"),
        .is_external = builder->is_external,
        .first_variable = builder->first_variable,
        .result_count = builder->result_count,
        .parameter_count = tree->variables.count - builder->first_variable - builder->result_count,
    };
    builder->statement.first = place_function(builder, kind);
    builder->statement.end = MAX(builder->statement.end, token_end(name));
    tree->functions.items[builder->statement.first] = function;
    open_header(builder, STATEMENT_FUNCTION);
}

void build_prototype(Builder *builder, Token directive)
{
    uint32_t end = MAX(builder->statement.end, token_end(directive));
    mark_start(builder, directive);
    builder->statement.end = end;
    builder->statement.first = builder->first_variable;
    builder->statement.count = builder->tree->variables.count - builder->first_variable;
    open_header(builder, STATEMENT_PROTOTYPE);
}

static FunctionHeader *open_function(const Builder *builder)
{
    if (builder->open_header == NONE)
        return NULL;
    const Statement *header = &builder->tree->statements.items[builder->open_header];
    return header->kind == STATEMENT_FUNCTION ? &builder->tree->functions.items[header->first] : NULL;
}

/* After a prototype's semicolon, an unknown directive is the start of something else. */
void end_prototype(Builder *builder)
{
    const FunctionHeader *function = open_function(builder);
    if (builder->open_header == NONE || (function && function->is_entry))
        return;
    if (builder->tree->text.data[builder->tree->statements.items[builder->open_header].end - 1] == ';')
        builder->open_header = NONE;
}

/* The statement being read becomes part of the open header or, if there is none, stands alone. */
void attach_statement(Builder *builder)
{
    if (builder->open_header == NONE)
        build_text(builder, STATEMENT_DIRECTIVE);
    else
        builder->tree->statements.items[builder->open_header].end = builder->statement.end;
}

void build_attached(Builder *builder, Token first, Token last)
{
    const FunctionHeader *function = open_function(builder);
    /* Only an entry's header takes a .pragma; after a prototype, it is the module's. */
    if (!function || !function->is_entry)
        builder->open_header = NONE;
    mark_start(builder, first);
    mark_end(builder, last);
    attach_statement(builder);
}

void build_bare_pragma(Builder *builder, Token first, Token last)
{
    if (!allows_old_syntax(builder))
        report_error(builder, last, "this .pragma has no ';'");
    build_attached(builder, first, last);
}

void begin_tuning(Builder *builder, Token directive)
{
    mark_start(builder, directive);
    builder->tuning_count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(builder->tuning); i++)
        builder->tuning[i] = 1;
}

void add_tuning_value(Builder *builder, Token value)
{
    mark_end(builder, value);
    if (builder->tuning_count == G_N_ELEMENTS(builder->tuning))
        report_error(builder, value, "a tuning directive takes at most three values");
    else
        builder->tuning[builder->tuning_count++] = read_count(builder, value);
}

static void apply_tuning(LaunchBounds *bounds, Text word, const uint32_t *values)
{
    BlockShape shape = {values[0], values[1], values[2]};
    if (text_is(word, "reqntid"))
        bounds->required = shape;
    else if (text_is(word, "maxntid"))
        bounds->maximum = shape;
    else if (text_is(word, "reqnctapercluster"))
        bounds->cluster = shape;
    else if (text_is(word, "maxnreg"))
        bounds->max_registers = values[0];
    else if (text_is(word, "minnctapersm") || text_is(word, "maxnctapersm")) /* its name before ISA 2.0 */
        bounds->min_blocks = values[0];
}

void build_tuning(Builder *builder, Token directive)
{
    FunctionHeader *function = open_function(builder);
    LaunchBounds *bounds = function ? &function->bounds : &builder->tree->bounds;
    if (builder->tuning_count)
        apply_tuning(bounds, word_of_token(builder, directive), builder->tuning);
    attach_statement(builder);
}

/* It leaves the header open, because some writers end each tuning directive with one. */
void build_semicolon(Builder *builder, Token semicolon)
{
    mark_start(builder, semicolon);
    attach_statement(builder);
}

void build_body(Builder *builder, Token body)
{
    FunctionHeader *function = open_function(builder);
    const FunctionOutline *outline = &builder->outline->functions.items[builder->next_outline - 1];
    if (!function || function->place.offset != outline->header.offset) {
        report_error(builder, (Token){body.offset, 1, body.line},
                     "this body does not follow a function's header");
        return;
    }
    function->is_defined = true;
    function->damaged = builder->error_count > builder->errors_before_header;
    function->body = outline->body;
    mark_start(builder, body);
    attach_statement(builder);
    builder->open_header = NONE;
}
