/* PTX's tokens. A name with its dotted suffixes is one token, be it a mnemonic or %tid.x. Patterns take more
   than is valid, and leave the checking to the parser. */

%option reentrant fast 8bit batch never-interactive nodefault warn
%option noyywrap noinput nounput noyyalloc noyyrealloc noyyfree
%option prefix="ptx_" extra-type="Scanner *"

%top{
#include "parser.tab.h"
#include "ptx/scanner.h"
#include "ptx/source_section.h"
}

%{
#define YY_DECL int scanner_next(Token *token, void *yyscanner)

#define EMIT_FIRST(kind, count)                                                                      \
    do {                                                                                             \
        *token = (Token){yyextra->base + (uint32_t)(yytext - yyextra->copy), count, yyextra->line}; \
        return kind;                                                                                 \
    } while (0)
#define EMIT(kind)                            \
    do {                                      \
        BEGIN(INITIAL);                       \
        EMIT_FIRST(kind, (uint32_t)yyleng);   \
    } while (0)
#define EMIT_AT_LINE_END(kind, count)                                                                  \
    do {                                                                                               \
        BEGIN(INITIAL);                                                                                \
        *token = (Token){yyextra->base + (uint32_t)(yytext - yyextra->copy), count, yyextra->line++}; \
        return kind;                                                                                   \
    } while (0)
#define EMIT_MNEMONIC(kind)                                                                 \
    do {                                                                                    \
        BEGIN(yyextra->joins_operands && YY_START == INITIAL ? OPERANDS : INITIAL);         \
        EMIT_FIRST(kind, length_unpadded(yytext, (uint32_t)yyleng));                        \
    } while (0)
/* The length of what was matched before `stop`, which only white space follows. */
#define BEFORE(stop) length_before(yytext, (uint32_t)yyleng, stop)

static inline uint32_t length_before(const char *text, uint32_t length, char stop)
{
    while (text[--length] != stop)
        continue;
    return length;
}

static inline uint32_t length_unpadded(const char *text, uint32_t length)
{
    while (text[length - 1] <= ' ')
        length--;
    return length;
}

static int emit_lines(Scanner *scanner, Token *token, Text text, int kind)
{
    *token = (Token){scanner->base + (uint32_t)(text.data - scanner->copy), (uint32_t)text.length, scanner->line};
    scanner->line += (uint32_t)text_count_newlines(text);
    return kind;
}
%}

/* After a mnemonic, and after punctuation that no mnemonic follows. */
%s OPERANDS WITHIN

blank       [ \t\r\f\v\x1a]
follow      [a-zA-Z0-9_$]
name        [a-zA-Z_$]{follow}*|%{follow}+
suffixes    \.[a-zA-Z0-9_.:]*
exponent    [eE][-+]?[0-9]+
bank        ".const["[0-9]+"]"
hex         [0-9a-fA-F]
decimal     0|[1-9][0-9]*
symbol      [a-z]{follow}*|[%$_]{follow}+
scalar      {symbol}|-?{decimal}|0f{hex}{8}|0d{hex}{16}
comma       ,{blank}*
address     "["" "?{symbol}(" "?"+"" "?-?{decimal})?" "?"]"
vector      "{"" "?{symbol}({comma}{symbol})*" "?"}"
plain       {scalar}|{address}|{vector}
commented   ([^*]|\*+[^*/])*

%%

{blank}+                        ;
\n{blank}*                      yyextra->line++;

 /* These take the white space after them, which saves a fifth of all matches. */
{comma}                         BEGIN(WITHIN); EMIT_FIRST(',', 1);
;\r?\n{blank}*                  EMIT_AT_LINE_END(';', 1);

 /* Most instructions are a mnemonic and plain operands. For the parser, the whole list of those is one token
    with its ';', so that such an instruction costs two matches and two reductions. */
{name}{suffixes}[ \t]+          EMIT_MNEMONIC(TOKEN_DOTTED_NAME);
"bra"[ \t]+                     EMIT_MNEMONIC(TOKEN_NAME);
<OPERANDS>{plain}({comma}{plain})*;                 BEGIN(INITIAL); EMIT_FIRST(TOKEN_PLAIN_OPERANDS, yyleng - 1);
<OPERANDS>{plain}({comma}{plain})*;\r?\n{blank}*    EMIT_AT_LINE_END(TOKEN_PLAIN_OPERANDS, BEFORE(';'));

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
                                    /* All the text is in one buffer, so yyless() can also take more. */
                                    yytext[yyleng] = yyg->yy_hold_char;
                                    Text rest = {yytext, (size_t)(yyextra->end - yytext)};
                                    int length = (int)source_section_length(rest);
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
[-+*/%&|^~!<>=?@(\[]            BEGIN(WITHIN); EMIT_FIRST(yytext[0], 1);
[:;){}\]]                       EMIT(yytext[0]);

 /* A byte-order mark, as where two files were joined. */
\xEF\xBB\xBF                    ;
[\xC0-\xFF][\x80-\xBF]{0,3}|.   EMIT(TOKEN_STRAY);

%%

void *yyalloc(yy_size_t size, yyscan_t scanner)
{
    return g_malloc(size);
}

void *yyrealloc(void *memory, yy_size_t size, yyscan_t scanner)
{
    return g_realloc(memory, size);
}

void yyfree(void *memory, yyscan_t scanner)
{
    g_free(memory);
}

void scanner_start(Scanner *scanner, Text text, Extent extent)
{
    if (!scanner->flex)
        yylex_init_extra(scanner, &scanner->flex);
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
    scanner->end = end;
    for (char *nul = scanner->copy; (nul += strlen(nul)) < end;)
        *nul = ' ';

    struct yyguts_t *yyg = scanner->flex; /* for BEGIN */
    BEGIN(INITIAL);
    scanner->joins_operands = false;
    scanner->base = extent.begin;
    scanner->line = extent.line;
    scanner->buffer = yy_scan_buffer(scanner->copy, length + 2, scanner->flex);
}

void scanner_free(Scanner *scanner)
{
    if (scanner->flex)
        yylex_destroy(scanner->flex);
    g_free(scanner->copy);
    *scanner = (Scanner){0};
}
