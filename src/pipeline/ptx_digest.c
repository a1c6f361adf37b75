#include "pipeline/ptx_digest.h"

#include "ptx/scanner.h"

static void add_body(Digest *digest, Scanner *scanner, Text text, Extent body)
{
    g_autoptr(GString) tokens = g_string_sized_new(body.end - body.begin);
    uint32_t line_of_loc = 0;
    scanner_start(scanner, text, body);
    for (Token token; scanner_next(&token, scanner->flex);) {
        Text spelling = token_text(text, token);
        if (text_is(spelling, ".loc") || text_is(spelling, ".file"))
            line_of_loc = token.line;
        if (token.line != line_of_loc)
            g_string_append_len(tokens, spelling.data, (gssize)spelling.length);
    }
    digest_add(digest, (Text){tokens->str, tokens->len});
}

Digest ptx_digest(const ModuleSyntax *syntax)
{
    Digest digest = {0};
    g_auto(Scanner) scanner = {0};
    VECTOR_EACH (variable, syntax->tree.variables) {
        digest_add(&digest, variable->name);
        digest_add_number(&digest, variable_size(variable));
        digest_add_number(&digest, variable_alignment(variable));
    }
    VECTOR_EACH (function, syntax->tree.functions) {
        digest_add(&digest, function->name);
        digest_add(&digest, BYTES_OF(function->bounds));
        if (function->body.end)
            add_body(&digest, &scanner, syntax->tree.text, function->body);
    }
    return digest;
}
