/* PTX's tokens. A name with its dotted suffixes is one token, be it a mnemonic or %tid.x. Patterns take more
   than is valid, and leave the checking to the parser. */

%option reentrant full ecs 8bit batch never-interactive nodefault warn
%option noyywrap noinput nounput
%option prefix="ptx_" extra-type="Scanner *"

%top{
#include "parser.tab.h"
#include "ptx/scanner.h"
#include "ptx/outline.h"
#include "ptx/words.h"
}

%{
#define YY_DECL int scanner_next(Token *token, void *yyscanner)

#define SUFFIX_BYTES G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.:"

#define EMIT(kind)                                                                                              \
    do {                                                                                                        \
        *token = (Token){yyextra->base + (uint32_t)(yytext - yyextra->copy), (uint32_t)yyleng, yyextra->line}; \
        return kind;                                                                                            \
    } while (0)

/* The text from the start of the token on. All of it is in one buffer, so yyless() can also take more. */
#define REST() \
    (yytext[yyleng] = yyg->yy_hold_char, (Text){yytext, yyextra->end - yyextra->base - (size_t)(yytext - yyextra->copy)})

static int emit_lines(Scanner *scanner, Token *token, Text text, int kind)
{
    *token = (Token){scanner->base + (uint32_t)(text.data - scanner->copy), (uint32_t)text.length, scanner->line};
    scanner->line += (uint32_t)text_count_newlines(text);
    return kind;
}
%}

blank       [ \t\r\f\v\x1a]
follow      [a-zA-Z0-9_$]
name        [a-zA-Z$]{follow}*|_([a-zA-Y0-9_$]{follow}*)?|%{follow}+
suffixes    \.[a-zA-Z0-9_.:]*
exponent    [eE][-+]?[0-9]+
bank        ".const["[0-9]+"]"
hex         [0-9a-fA-F]
commented   ([^*]|\*+[^*/])*

%%

{blank}+                        ;
\n{blank}*                      yyextra->line++;

"//"[^\n]*                      if (yyextra->keep_comments) EMIT(TOKEN_COMMENT);
"/*"{commented}\*+"/"           {
                                    emit_lines(yyextra, token, (Text){yytext, yyleng}, TOKEN_COMMENT);
                                    if (yyextra->keep_comments)
                                        return TOKEN_COMMENT;
                                }
"/*"{commented}\**              return emit_lines(yyextra, token, (Text){yytext, yyleng}, TOKEN_OPEN_COMMENT);

 /* What a preprocessor leaves behind changes nothing: lines are physical lines. */
#{blank}*(line|pragma|[0-9]+)({blank}[^\n]*)? if (yyextra->keep_comments) EMIT(TOKEN_MARKER);
#[^\n]*                         EMIT(TOKEN_PREPROCESSOR);
"@@DWARF"[^\n]*                 EMIT(TOKEN_DWARF);

\"[^"\n]*\"                     EMIT(TOKEN_STRING);
\"[^"\n]*                       EMIT(TOKEN_OPEN_STRING);

(0[xX]{hex}+|0[bB][01]+|0[0-7]*|[1-9][0-9]*)U?          EMIT(TOKEN_INTEGER);
0[fF]{hex}{8}|0[dD]{hex}{16}                            EMIT(TOKEN_FLOAT);
([0-9]+\.[0-9]*|\.[0-9]+){exponent}?|[0-9]+{exponent}   EMIT(TOKEN_FLOAT);
[0-9]{follow}*                                          EMIT(TOKEN_BAD_NUMBER);

".version"                      EMIT(TOKEN_VERSION);
".target"                       EMIT(TOKEN_TARGET);
".address_size"                 EMIT(TOKEN_ADDRESS_SIZE);
".entry"                        EMIT(TOKEN_ENTRY);
".func"                         EMIT(TOKEN_FUNC);
".extern"|".visible"|".weak"|".common"|".hidden"        EMIT(TOKEN_LINKAGE);
".reg"|".sreg"|".global"|".local"|".tex"|".const"("["[0-9]+"]")? EMIT(TOKEN_SPACE);
".shared"("::cta"|"::cluster")?|".param"("::entry"|"::func")? EMIT(TOKEN_SPACE);
".align"                        EMIT(TOKEN_ALIGN);
".ptr"                          EMIT(TOKEN_PTR);
".attribute"                    EMIT(TOKEN_ATTRIBUTE);
".allocno"                      EMIT(TOKEN_ALLOCNO);
".struct"|".union"              EMIT(TOKEN_STRUCT);
".file"                         EMIT(TOKEN_FILE);
".loc"                          EMIT(TOKEN_LOC);
".loc_intermediate"             EMIT(TOKEN_LOC_INTERMEDIATE);
".language"                     EMIT(TOKEN_LANGUAGE);
".nv_intermediate_source_section" {
                                    int length = (int)source_section_length(REST());
                                    if (!length)
                                        EMIT(TOKEN_OPEN_SOURCE);
                                    yyless(length);
                                    return emit_lines(yyextra, token, (Text){yytext, yyleng}, TOKEN_SOURCE_SECTION);
                                }
".section"                      EMIT(TOKEN_SECTION);
".pragma"                       EMIT(TOKEN_PRAGMA);
".alias"                        EMIT(TOKEN_ALIAS);
".branchtargets"                EMIT(TOKEN_BRANCH_TARGETS);
".calltargets"                  EMIT(TOKEN_CALL_TARGETS);
".callprototype"                EMIT(TOKEN_CALL_PROTOTYPE);
".maxnreg"|".maxntid"|".reqntid"|".minnctapersm"|".maxnctapersm"|".local_maxnreg"    |
".reqnctapercluster"|".explicitcluster"|".maxclusterrank"|".blocksareclusters"       |
".minperctamemory"                                                                   |
".noreturn"|".abi_preserve"|".abi_preserve_control"|".abi_preserve_after"            EMIT(TOKEN_TUNING);
\.[a-zA-Z0-9_]+("::"[a-zA-Z0-9_]+)*                     EMIT(TOKEN_WORD);
"::"[a-z_]+                                             EMIT(TOKEN_QUALIFIER); /* of tcgen05.wait ::ld */

"_"                             EMIT('_');
"WARP_SZ"                       EMIT(TOKEN_WARP_SIZE);
"_Z"                            {
                                    /* {name} leaves out mangled names, which are too long to take byte by byte. */
                                    size_t end = name_end(REST(), 0);
                                    size_t suffixes = yytext[end] == '.' ? strspn(yytext + end, SUFFIX_BYTES) : 0;
                                    yyless((int)(end + suffixes));
                                    EMIT(suffixes ? TOKEN_DOTTED_NAME : TOKEN_NAME);
                                }
{name}                          EMIT(TOKEN_NAME);
{name}{suffixes}                EMIT(TOKEN_DOTTED_NAME);
("ld"|"st"|"cvta"|"atom"|"red"|"prefetch")[a-z0-9.]*{bank}{suffixes}|"isspacep"{bank} EMIT(TOKEN_DOTTED_NAME);

"<<"                            EMIT(TOKEN_SHIFT_LEFT);
">>"                            EMIT(TOKEN_SHIFT_RIGHT);
"<="                            EMIT(TOKEN_AT_MOST);
">="                            EMIT(TOKEN_AT_LEAST);
"=="                            EMIT(TOKEN_EQUAL);
"!="                            EMIT(TOKEN_UNEQUAL);
"&&"                            EMIT(TOKEN_AND);
"||"                            EMIT(TOKEN_OR);
[-+*/%&|^~!<>=?@,:;(){}\[\]]    EMIT(yytext[0]);

 /* A byte-order mark, as where two files were joined. */
\xEF\xBB\xBF                    ;
[\xC0-\xFF][\x80-\xBF]{0,3}|.   EMIT(TOKEN_STRAY);

%%

void scanner_start(Scanner *scanner, Text text, Extent extent)
{
    if (!scanner->flex && yylex_init_extra(scanner, &scanner->flex) != 0)
        g_error("out of memory");
    yy_delete_buffer(scanner->buffer, scanner->flex);

    /* flex wants two NULs at the end, and is slow on any before them. */
    size_t length = extent.end - extent.begin;
    if (scanner->capacity < length + 2) {
        g_free(scanner->copy);
        scanner->capacity = length + 2;
        scanner->copy = g_malloc(scanner->capacity);
    }
    char *end = mempcpy(scanner->copy, text.data + extent.begin, length);
    end[0] = end[1] = '\0';
    scanner->end = extent.end;
    for (char *nul = scanner->copy; (nul += strlen(nul)) < end;)
        *nul = ' ';

    scanner->base = extent.begin;
    scanner->line = extent.line;
    scanner->buffer = yy_scan_buffer(scanner->copy, length + 2, scanner->flex);
}

/* flex keeps a NUL after the last token, and the byte that it replaces apart. */
Place scanner_place(const Scanner *scanner)
{
    const struct yyguts_t *yyg = scanner->flex;
    return (Place){scanner->base + (uint32_t)(yyg->yy_c_buf_p - scanner->copy), scanner->line};
}

void scanner_skip_to(Scanner *scanner, Place place)
{
    struct yyguts_t *yyg = scanner->flex;
    *yyg->yy_c_buf_p = yyg->yy_hold_char;
    yyg->yy_c_buf_p = scanner->copy + (place.offset - scanner->base);
    yyg->yy_hold_char = *yyg->yy_c_buf_p;
    scanner->line = place.line;
}

void scanner_free(Scanner *scanner)
{
    if (scanner->flex)
        yylex_destroy(scanner->flex);
    g_free(scanner->copy);
    *scanner = (Scanner){0};
}
