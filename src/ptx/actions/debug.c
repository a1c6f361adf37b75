/* The parser's actions for .file, .loc and .section. */
#include "ptx/actions/builder.h"

static Text unquoted(const Builder *builder, Token string)
{
    Text path = text_slice(text_of_token(builder, string), 1, string.length - 1);
    g_autofree char *plain = text_unescaped_path(path);
    return plain ? text_of(arena_string(builder->arena, plain)) : path;
}

void begin_file(Builder *builder, Token directive, Token index, Token path)
{
    mark_start(builder, directive);
    mark_end(builder, path);
    builder->statement.first = builder->tree->files.count;
    FileEntry file = {read_count(builder, index), .path = unquoted(builder, path)};
    VECTOR_PUSH(builder->arena, builder->tree->files, file);
}

/* No .loc can name it. */
void build_unnumbered_file(Builder *builder, Token directive, Token path)
{
    if (!allows_old_syntax(builder))
        report_error(builder, path, "a .file needs a number before its name");
    build_statement(builder, STATEMENT_DIRECTIVE, directive, path);
}

/* LLVM may give the folder apart. */
void begin_file_in(Builder *builder, Token directive, Token index, Token folder, Token path)
{
    begin_file(builder, directive, index, path);
    Text *whole = &VECTOR_LAST(builder->tree->files).path;
    Text above = unquoted(builder, folder);
    bool is_absolute = text_starts_with(*whole, "/") || text_starts_with(*whole, "\\") ||
                       (whole->length > 1 && whole->data[1] == ':');
    if (above.length && !is_absolute)
        *whole = text_of(arena_format(builder->arena, "%.*s/%.*s", TEXT_ARGS(above), TEXT_ARGS(*whole)));
}

void build_file_details(Builder *builder, Token time, const Token *bytes)
{
    FileEntry *file = &VECTOR_LAST(builder->tree->files);
    file->time = read_integer(builder, time);
    file->bytes = bytes ? read_integer(builder, *bytes) : 0;
    mark_end(builder, bytes ? *bytes : time);
}

SourcePoint read_source_point(Builder *builder, Token file, Token line, Token column)
{
    builder->symbol = column;
    return (SourcePoint){read_count(builder, file), read_count(builder, line), read_count(builder, column)};
}

void begin_loc(Builder *builder, Token directive, SourcePoint at)
{
    mark_start(builder, directive);
    mark_end(builder, builder->symbol);
    builder->statement.first = builder->tree->locs.count;
    VECTOR_PUSH(builder->arena, builder->tree->locs, (Loc){.at = at});
}

static Loc *continue_loc(Builder *builder, Token keyword, const char *wanted, Token last)
{
    if (!text_is(text_of_token(builder, keyword), wanted))
        report_error(builder, keyword, "expected '%s' here", wanted);
    mark_end(builder, last);
    return &VECTOR_LAST(builder->tree->locs);
}

void build_inlined_at(Builder *builder, Token keyword, SourcePoint at)
{
    Loc *loc = continue_loc(builder, keyword, "inlined_at", builder->symbol);
    loc->is_inlined = true;
    loc->inlined_at = at;
}

void build_function_name(Builder *builder, Token keyword, const Token *offset)
{
    Loc *loc = continue_loc(builder, keyword, "function_name", offset ? *offset : builder->symbol);
    loc->function_label = text_of_token(builder, builder->symbol);
    loc->function_offset = offset ? read_count(builder, *offset) : 0;
}

void label_debug_string(Builder *builder, Token name)
{
    DebugStrings *strings = &builder->module->debug_strings;
    uint32_t label = interner_add(&strings->labels, builder->arena, text_of_token(builder, name));
    if (label == strings->label_offsets.count)
        VECTOR_PUSH(builder->arena, strings->label_offsets, strings->bytes.count);
}

void begin_section(Builder *builder, Token directive, Token brace)
{
    builder->in_debug_strings = text_is(text_of_token(builder, builder->symbol), ".debug_str");
    if (builder->in_debug_strings)
        label_debug_string(builder, builder->symbol);
    build_statement(builder, STATEMENT_SECTION, directive, brace);
}

void end_section(Builder *builder, Token brace)
{
    builder->in_debug_strings = false;
    build_statement(builder, STATEMENT_CLOSE, brace, brace);
}

void build_datum(Builder *builder, Token integer)
{
    mark_end(builder, integer);
    if (builder->in_debug_strings)
        VECTOR_PUSH(builder->arena, builder->module->debug_strings.bytes,
                    (char)read_integer(builder, integer));
}
