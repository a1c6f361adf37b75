#include "ptx/outline.h"

#include "base/byte_vector.h"
#include "ptx/words.h"

typedef struct {
    Arena *arena;
    Text text;
    size_t at;
    Place counted;     /* how far lines have been counted */
    size_t closes_end; /* see block_comment_end() */
    size_t doubted;    /* the end of the last comment that was taken to have lost its own */
    size_t given_back; /* the text before this has been taken from a body once, and is not again */
    ModuleOutline module;
    bool has_version;
    bool in_header;     /* a '{' here opens the body of the last function */
    bool in_data;       /* a section or an initialiser has begun since that function */
    bool has_semicolon; /* one has come since that function, which is then most likely a prototype */
    size_t item_start;  /* what lies before this is no part of the item being read */
    Place
        unnamed_header; /* where that item starts if it has parameters but no .entry or .func; else line 0 */
} Outliner;

/* Offsets are asked for in rising order. */
static uint32_t line_at(Outliner *outliner, size_t offset)
{
    Place *counted = &outliner->counted;
    counted->line += (uint32_t)text_count_newlines(text_slice(outliner->text, counted->offset, offset));
    counted->offset = (uint32_t)offset;
    return counted->line;
}

/* True if the block comment from `at` to `end` holds a function's header and, after that, another opening. */
static bool is_doubtful_comment(const Outliner *outliner, size_t at, size_t end)
{
    Text comment = text_slice(outliner->text, 0, end);
    if (comment.data[at + 1] != '*')
        return false;
    while ((at = text_find(comment, at + 1, '.')) < end)
        if (starts_function(text_slice(comment, at, end)))
            return text_contains(text_slice(comment, at, end), "/*");
    return false;
}

/* The end of the comment or string that starts at `at`; if there is none or it is not closed, the next
   offset. */
static size_t skip_opaque(Outliner *outliner, size_t at)
{
    Text text = outliner->text;
    Text rest = text_from(outliner->text, at);
    if (text_starts_with(rest, "\"")) {
        for (size_t end = at + 1; end < text.length && text.data[end] != '\n'; end++)
            if (text.data[end] == '"')
                return end + 1;
        return at + 1;
    }
    if (text_starts_with(rest, "//") || text_starts_with(rest, "#") || text_starts_with(rest, "@@"))
        return text_find(text, at, '\n');
    size_t comment_end = block_comment_end(text, at, &outliner->closes_end);
    return comment_end ? comment_end : at + 1;
}

/* The next brace, or start of a comment or string. This loop reads every byte of the input. */
static size_t next_stop(Text text, size_t at)
{
    for (; at + sizeof(ByteVector) <= text.length; at += sizeof(ByteVector)) {
        ByteVector bytes = bytes_at(text.data + at);
        size_t first = first_set_byte((bytes == '{') | (bytes == '}') | (bytes == '/') | (bytes == '"'));
        if (first < sizeof bytes)
            return at + first;
    }
    while (at < text.length && !(text.data[at] && strchr("{}/\"", text.data[at])))
        at++;
    return at;
}

/* Given code with no comment or string in it, updates where the statement that is open at its end starts, if
   that is a function's header; otherwise `*header` becomes 0. */
static void track_header(const Outliner *outliner, size_t begin, size_t end, size_t *header)
{
    Text code = text_slice(outliner->text, 0, end);
    const char *semicolon = memrchr(code.data + begin, ';', end - begin);
    if (semicolon) {
        begin = (size_t)(semicolon - code.data) + 1;
        *header = 0;
    }
    for (size_t at = begin; !*header && (at = text_find(code, at, '.')) + 2 < end; at++) {
        if ((code.data[at + 2] == 'n' || code.data[at + 2] == 'u') &&
            starts_function(text_from(outliner->text, at)))
            *header = begin + text_line_start(text_slice(code, begin, end), at - begin);
    }
}

/* A comment in a body that runs into a later function has lost its end, and so is not stepped over. */
static size_t skip_opaque_in_braces(Outliner *outliner, size_t at)
{
    if (at < outliner->doubted && text_starts_with(text_from(outliner->text, at), "/*"))
        return at + 1;
    size_t end = skip_opaque(outliner, at);
    if (end < at + 4 || outliner->text.data[at] != '/' || !is_doubtful_comment(outliner, at, end))
        return end;
    outliner->doubted = end - 2;
    return at + 1;
}

static bool is_instruction_line(Text line)
{
    size_t at = 0;
    while (at < line.length && g_ascii_isspace(line.data[at]))
        at++;
    return at < line.length && (g_ascii_isalpha(line.data[at]) || line.data[at] == '@') &&
           text_contains(line, ";");
}

/* A body with no end gives back the module's items after its last instruction, which others may need. */
static size_t end_unclosed(Outliner *outliner, size_t begin, size_t end)
{
    if (begin < outliner->given_back)
        return end;
    outliner->given_back = end;
    Text body = text_slice(outliner->text, begin, end);
    for (size_t line_end = body.length, start; (start = text_line_start(body, line_end));
         line_end = start - 1) {
        Text line = text_slice(body, start, line_end);
        if (is_instruction_line(line))
            break;
        if (starts_module_directive(line) || starts_dump_banner(line))
            end = begin + start - 1;
    }
    return end;
}

/* The end of the braces that open at `begin`. If they are never closed, they end before the next function. */
static size_t skip_braces(Outliner *outliner, size_t begin)
{
    Text text = outliner->text;
    size_t header = 0;
    size_t depth = 1;
    for (size_t at = begin + 1, stop; (stop = next_stop(text, at)) < text.length;) {
        if (text.data[stop] == '}') {
            if (--depth == 0)
                return stop + 1;
            header = 0;
        } else {
            track_header(outliner, at, stop, &header);
        }
        if (text.data[stop] == '{' && header)
            return end_unclosed(outliner, begin, header);
        depth += text.data[stop] == '{';
        at = skip_opaque_in_braces(outliner, stop);
    }
    return end_unclosed(outliner, begin, text.length);
}

static void end_item(Outliner *outliner)
{
    outliner->item_start = outliner->at;
    outliner->unnamed_header = (Place){0};
}

static void add_function(Outliner *outliner, Place header)
{
    VECTOR_PUSH(outliner->arena, outliner->module.functions, (FunctionOutline){.header = header});
    outliner->in_header = true;
    outliner->in_data = outliner->has_semicolon = false;
}

/* Parameters outside a header, and then a body, are of a function whose keyword is mistyped or lost. */
static void read_parenthesis(Outliner *outliner)
{
    Text text = outliner->text;
    size_t at = outliner->at++;
    if (outliner->unnamed_header.line || (outliner->in_header && !outliner->has_semicolon))
        return;
    size_t next = outliner->at;
    while (next < text.length && g_ascii_isspace(text.data[next]))
        next++;
    Text rest = text_from(outliner->text, next);
    if (!starts_with_word(rest, ".param") && !starts_with_word(rest, ".reg") && !text_starts_with(rest, ")"))
        return;
    Text item = text_slice(text, outliner->item_start, at);
    size_t start = outliner->item_start + text_line_start(item, item.length);
    outliner->unnamed_header = (Place){(uint32_t)start, line_at(outliner, at)};
}

static void read_braces(Outliner *outliner)
{
    size_t begin = outliner->at;
    if (outliner->unnamed_header.line)
        add_function(outliner, outliner->unnamed_header);
    outliner->at = skip_braces(outliner, begin);
    end_item(outliner);
    if (!outliner->in_header)
        return;
    FunctionOutline *function = &VECTOR_LAST(outliner->module.functions);
    function->body = (Extent){(uint32_t)begin, (uint32_t)outliner->at, line_at(outliner, begin)};
    function->end_line = line_at(outliner, outliner->at);
    outliner->in_header = false;
}

/* The function before it has lost a '{', so its text runs to here. */
static void read_stray_brace(Outliner *outliner)
{
    outliner->at++;
    outliner->in_header = false;
    end_item(outliner);
    if (!outliner->module.functions.count || outliner->in_data)
        return;
    FunctionOutline *function = &VECTOR_LAST(outliner->module.functions);
    if (function->body.end) {
        function->body.end = (uint32_t)outliner->at;
        function->end_line = line_at(outliner, outliner->at);
    } else {
        function->lost_opening = true;
    }
}

/* False if the directive starts the next module. */
static bool read_directive(Outliner *outliner)
{
    Text rest = text_from(outliner->text, outliner->at);
    if (starts_with_word(rest, ".version")) {
        if (outliner->has_version || outliner->module.functions.count)
            return false;
        outliner->has_version = true;
    } else if (starts_function(rest)) {
        add_function(outliner, (Place){(uint32_t)outliner->at, line_at(outliner, outliner->at)});
        end_item(outliner);
    } else if (starts_with_word(rest, ".section") || starts_with_word(rest, ".metadata_section") ||
               starts_with_word(rest, SOURCE_SECTION)) {
        if (starts_with_word(rest, SOURCE_SECTION))
            outliner->at += MAX(source_section_length(rest), 1) - 1;
        outliner->in_header = false;
        outliner->in_data = true;
        end_item(outliner);
    }
    outliner->at++;
    return true;
}

static void read_comment(Outliner *outliner)
{
    size_t begin = outliner->at;
    outliner->at = skip_opaque(outliner, begin);
    if (outliner->at >= begin + 4 && is_doubtful_comment(outliner, begin, outliner->at))
        VECTOR_PUSH(outliner->arena, outliner->module.doubtful_comments,
                    (Place){(uint32_t)begin, line_at(outliner, begin)});
}

/* False at the end of the module. */
static bool read_next(Outliner *outliner)
{
    if (outliner->at == outliner->text.length)
        return false;
    switch (outliner->text.data[outliner->at]) {
    case '.':
        return read_directive(outliner);
    case '{':
        read_braces(outliner);
        return true;
    case '}':
        read_stray_brace(outliner);
        return true;
    case '\n':
        return !starts_dump_banner(text_from(outliner->text, ++outliner->at));
    case '=':
        outliner->in_data = !outliner->in_header;
        outliner->in_header = false;
        outliner->at++;
        end_item(outliner);
        return true;
    case ';':
        outliner->has_semicolon = true;
        outliner->at++;
        end_item(outliner);
        return true;
    case '(':
        read_parenthesis(outliner);
        return true;
    case '/':
        read_comment(outliner);
        return true;
    case '"':
    case '#':
    case '@':
        outliner->at = skip_opaque(outliner, outliner->at);
        return true;
    default:
        outliner->at = name_end(outliner->text, outliner->at + 1);
        return true;
    }
}

Outline outline_text(Arena *arena, Text text)
{
    Outline outline = {0};
    Outliner outliner = {.arena = arena, .text = text, .counted = {0, 1}, .closes_end = text.length};
    while ((outliner.at = banner_end(text, outliner.at, &outliner.closes_end)) < text.length) {
        outliner.module =
            (ModuleOutline){.extent = {(uint32_t)outliner.at, 0, line_at(&outliner, outliner.at)}};
        outliner.has_version = outliner.in_header = false;
        end_item(&outliner);
        while (read_next(&outliner))
            continue;
        outliner.module.extent.end = (uint32_t)outliner.at;
        VECTOR_PUSH(arena, outline, outliner.module);
    }
    return outline;
}
