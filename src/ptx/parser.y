/* The grammar of PTX. It is open: any `name.modifiers operands;` is an instruction. It is also flat: braces,
   and the directives and body after a function's header, are statements that the builder puts together, so
   that an error never costs more than its own statement. Operands go straight into the tree, and their
   semantic value is their index there. When a body is lowered, each statement goes into the IR as it ends. */

%require "3.7"
%define api.pure full
%define api.prefix {ptx_grammar_}
%define api.token.prefix {TOKEN_}
%define parse.error custom
%expect 0
%param {Builder *builder}

%code requires {
#include "ptx/actions/builder.h"
}

%code {
#define YYMAXDEPTH DEEPEST_NESTING
#undef yylex
#define yylex(value, builder) next_token(builder, &(value)->token)

/* With no yyerrok, bison holds errors back for three tokens, and so would hide a short statement's. */
#define RECOVER(skip)                                \
    do {                                             \
        skip(builder, yychar);                       \
        if (!builder->module && builder->error_count > MOST_ERRORS) \
            YYABORT;                                 \
        yyclearin;                                   \
        yyerrok;                                     \
    } while (0)

static inline int next_token(Builder *builder, Token *token)
{
    int kind = take_token(builder);
    *token = builder->token;
    return kind;
}

/* Syntax errors go to yyreport_syntax_error(), so only a full stack comes here. */
static void yyerror(Builder *builder, G_GNUC_UNUSED const char *message)
{
    report_error(builder, builder->token, "expression nested too deeply (the limit is about %d levels)",
                 DEEPEST_NESTING / 2);
}
}

%initial-action { builder->lookahead = &yychar; }

%union {
    Token token;
    uint32_t index;
    SourcePoint point;
}

%token START_MODULE START_BODY
%token <token>
    BODY "function body"
    NAME "name"
    DOTTED_NAME "instruction"
    WORD "modifier"
    QUALIFIER "qualifier"
    INTEGER "integer"
    FLOAT "number"
    STRING "string"
    WARP_SIZE "WARP_SZ"
    DWARF "@@DWARF"
    VERSION ".version"
    TARGET ".target"
    ADDRESS_SIZE ".address_size"
    ENTRY ".entry"
    FUNC ".func"
    LINKAGE "linkage"
    SPACE "state space"
    ALIGN ".align"
    PTR ".ptr"
    ATTRIBUTE ".attribute"
    ALLOCNO ".allocno"
    STRUCT ".struct"
    FILE ".file"
    LOC ".loc"
    LOC_INTERMEDIATE ".loc_intermediate"
    SOURCE_SECTION ".nv_intermediate_source_section"
    LANGUAGE ".language"
    SECTION ".section"
    PRAGMA ".pragma"
    ALIAS ".alias"
    BRANCH_TARGETS ".branchtargets"
    CALL_TARGETS ".calltargets"
    CALL_PROTOTYPE ".callprototype"
    TUNING "tuning directive"
    SHIFT_LEFT "<<" SHIFT_RIGHT ">>" AT_MOST "<=" AT_LEAST ">=" EQUAL "==" UNEQUAL "!=" AND "&&" OR "||"
    '{' '}' '(' ')' '[' ']' ';' ':' '@' '_' '+' '-' '*' '/' '%' '&' '|' '^' '~' '!' '<' '>' '?'
/* The parser never sees the first two, and the rest are errors wherever they stand. */
%token <token> COMMENT MARKER PREPROCESSOR OPEN_COMMENT OPEN_STRING OPEN_SOURCE BAD_NUMBER STRAY

%type <token> count modifier function_kind function_name strings language languages
%type <index> expression vector open_parenthesis open_vector open_address open_element
%type <point> source_point

%precedence NO_SEMICOLON
%precedence ';'
%right '?' ':'
%left "||"
%left "&&"
%left '|'
%left '^'
%left '&'
%left "==" "!="
%left '<' '>' "<=" ">="
%left "<<" ">>"
%left '+' '-'
%left '*' '/' '%'
%precedence UNARY

%%

input
    : START_MODULE module_items
    | START_BODY body_items
    ;

module_items
    : %empty
    | module_items module_item
    | module_items error                { RECOVER(skip_module_item); }
    ;

module_item
    : common_item
    | VERSION FLOAT                     { build_version(builder, $1, $2); }
    | ADDRESS_SIZE INTEGER              { build_address_size(builder, $1, $2); }
    | BODY                              { build_body(builder, $1); }
    | section
    | SOURCE_SECTION                    { build_statement(builder, STATEMENT_SOURCE_SECTION, $1, $1); }
    ;

body_items
    : %empty
    | body_items body_item              { if (end_statement(builder, yychar != TOKEN_PTX_GRAMMAR_EMPTY)) yyclearin; }
    | body_items error                  { RECOVER(skip_statement); }
    ;

body_item
    : mnemonic ';'                      { build_instruction(builder, $2); }
    | mnemonic operands ';'             { build_instruction(builder, $3); }
    | common_item
    | label
    | '{'                               { build_open(builder, $1); }
    | '}'                               { build_close(builder, $1); }
    | BRANCH_TARGETS targets ';'        { build_statement(builder, STATEMENT_BRANCH_TARGETS, $1, $3); }
    | CALL_TARGETS targets ';'          { build_statement(builder, STATEMENT_CALL_TARGETS, $1, $3); }
    | CALL_PROTOTYPE results function_name parameters { build_prototype(builder, $1); }
    ;

common_item
    : declaration
    | function_header
    | debug_directive
    | TARGET                            { mark_start(builder, $1); }
      target_options                    { build_text(builder, STATEMENT_HEADER); }
    | TUNING                            { begin_tuning(builder, $1); }
      tuning_values                     { build_tuning(builder, $1); }
    | LANGUAGE languages                { mark_start(builder, $1); mark_end(builder, $2); attach_statement(builder); }
    | PRAGMA strings ';'                { build_attached(builder, $1, $3); }
    | PRAGMA strings %prec NO_SEMICOLON { build_bare_pragma(builder, $1, $2); }
    | ALIAS targets ';'                 { build_statement(builder, STATEMENT_ALIAS, $1, $3); }
    | WORD                              { build_other_directive(builder, $1); }
    | ALLOCNO                           { build_other_directive(builder, $1); }
    | STRUCT                            { build_other_directive(builder, $1); }
    | ';'                               { build_semicolon(builder, $1); }
    ;

label
    : NAME ':'                          { build_label(builder, $1, $2); }
    ;

target_options
    : symbol                            { build_target_option(builder, builder->symbol); }
    | target_options ',' symbol         { build_target_option(builder, builder->symbol); }
    ;

tuning_values
    : %empty
    | tuning_list
    ;

tuning_list
    : count                             { add_tuning_value(builder, $1); }
    | tuning_list ',' count             { add_tuning_value(builder, $3); }
    ;

count
    : INTEGER
    | WARP_SIZE
    ;

strings
    : STRING
    | strings ',' STRING                { $$ = $3; }
    ;

languages
    : language
    | languages ',' language            { $$ = $3; }
    ;

language
    : STRING
    | INTEGER
    ;

targets
    : target
    | targets ',' target
    ;

target
    : NAME                              { push_name(builder, $1); }
    | NAME '<' INTEGER '>'              { push_name_range(builder, $1, $3); }
    ;

/* Debug information */

debug_directive
    : FILE INTEGER STRING               { begin_file(builder, $1, $2, $3); }
      file_details                      { build_text(builder, STATEMENT_FILE); }
    | FILE INTEGER STRING STRING        { begin_file_in(builder, $1, $2, $3, $4); }
      file_details                      { build_text(builder, STATEMENT_FILE); }
    | FILE STRING                       { build_unnumbered_file(builder, $1, $2); }
    | LOC source_point                  { begin_loc(builder, $1, $2); }
      loc_details                       { build_text(builder, STATEMENT_LOC); }
    | LOC_INTERMEDIATE source_point     { begin_loc(builder, $1, $2); build_text(builder, STATEMENT_DIRECTIVE); }
    | DWARF                             { build_statement(builder, STATEMENT_DIRECTIVE, $1, $1); }
    ;

file_details
    : %empty
    | ',' INTEGER                       { build_file_details(builder, $2, NULL); }
    | ',' INTEGER ',' INTEGER           { build_file_details(builder, $2, &$4); }
    ;

source_point
    : INTEGER INTEGER INTEGER           { $$ = read_source_point(builder, $1, $2, $3); }
    ;

loc_details
    : %empty
    | loc_details ',' NAME source_point { build_inlined_at(builder, $3, $4); }
    | loc_details ',' NAME symbol       { build_function_name(builder, $3, NULL); }
    | loc_details ',' NAME symbol '+' INTEGER { build_function_name(builder, $3, &$6); }
    ;

symbol
    : NAME                              { builder->symbol = $1; }
    | WORD                              { builder->symbol = $1; }
    ;

section
    : SECTION symbol '{'                { begin_section(builder, $1, $3); }
      section_items '}'                 { end_section(builder, $6); }
    | SECTION symbol ',' STRING ',' '@' NAME { build_statement(builder, STATEMENT_DIRECTIVE, $1, $7); }
    ;

section_items
    : %empty
    | section_items label
    | section_items WORD                { mark_start(builder, $2); }
      data                              { build_text(builder, STATEMENT_DATA); }
    ;

data
    : datum
    | data ',' datum
    | data '+' datum
    | data '-' datum
    ;

datum
    : INTEGER                           { build_datum(builder, $1); }
    | '-' INTEGER                       { mark_end(builder, $2); }
    | symbol                            { mark_end(builder, builder->symbol); }
    ;

/* Functions and variables */

function_header
    : prefixes function_kind function_attributes results NAME parameters { build_function(builder, $2, $5); }
    ;

function_kind
    : ENTRY
    | FUNC
    ;

function_attributes
    : %empty
    | function_attributes attribute
    | function_attributes WORD          { report_undocumented(builder, $2); }
    ;

function_name
    : NAME
    | '_'
    ;

results
    : %empty                            { end_results(builder); }
    | parameter_list                    { end_results(builder); }
    ;

parameters
    : %empty
    | parameter_list
    ;

parameter_list
    : '(' ')'                           { mark_end(builder, $2); }
    | '(' parameter_sequence ')'        { mark_end(builder, $3); }
    ;

parameter_sequence
    : parameter
    | parameter_sequence ',' parameter
    ;

parameter
    : parameter_space qualifiers declarator
    ;

parameter_space
    : SPACE                             { begin_parameter(builder, $1, NULL); }
    | ALIGN INTEGER SPACE               { begin_parameter(builder, $3, &$2); }
    | LINKAGE parameter_space           /* .hidden, on one that the compiler added */
    | WORD parameter_space              { report_undocumented(builder, $1); }
    ;

declaration
    : prefixes SPACE                    { begin_variables(builder, $2); }
      qualifiers definitions ';'        { build_declaration(builder, $6); }
    ;

prefixes
    : %empty                            { begin_prefixes(builder); }
    | prefixes LINKAGE                  { set_linkage(builder, $2); }
    | prefixes ALIGN count              { set_alignment(builder, $3); }
    | prefixes attribute
    ;

qualifiers
    : qualifier
    | qualifiers qualifier
    ;

qualifier
    : WORD                              { set_qualifier(builder, $1); }
    | ALIGN count                       { set_alignment(builder, $2); }
    | PTR                               { builder->variable.is_pointer = true; }
    | SPACE                             { set_pointee(builder, $1); }
    | STRUCT NAME                       { builder->is_struct = true; }
    | ALLOCNO INTEGER
    | attribute
    ;

attribute
    : ATTRIBUTE '(' attribute_list ')'
    ;

attribute_list
    : attribute_item
    | attribute_list ',' attribute_item
    ;

attribute_item
    : WORD
    | WORD '(' INTEGER ',' INTEGER ')'
    ;

definitions
    : definition
    | definitions ',' definition
    ;

definition
    : declarator
    | declarator '=' initializer
    ;

declarator
    : function_name                     { add_variable(builder, $1); }
    | declarator '<' count '>'          { set_range(builder, $3); }
    | declarator ALLOCNO INTEGER
    | declarator '[' ']'                { add_dimension(builder, NONE); }
    | declarator '[' expression ']'     { add_dimension(builder, $3); }
    ;

initializer
    : expression                        { take_initializer(builder, $1); }
    | INTEGER '(' initializer ')'       /* a mask that picks one byte of an address */
    | NAME '(' expression ')' addend    { take_initializer(builder, $3); } /* generic(x) */
    | NAME '=' expression               { drop_operands(builder, $3); }    /* a field of an opaque type */
    | '{' '}'
    | '{' initializers '}'
    ;

addend
    : %empty
    | '+' expression
    ;

initializers
    : initializer
    | initializers ',' initializer      { if (yychar == ',' && skip_plain_numbers(builder)) yyclearin; }
    ;

/* Instructions */

mnemonic
    : NAME                              { begin_instruction(builder, $1, false); }
    | DOTTED_NAME                       { begin_instruction(builder, $1, false); }
    | guard NAME                        { begin_instruction(builder, $2, true); }
    | guard DOTTED_NAME                 { begin_instruction(builder, $2, true); }
    | mnemonic modifier                 { extend_mnemonic(builder, $2); }
    ;

/* ptxas allows white space before each modifier. */
modifier
    : WORD
    | SPACE
    | QUALIFIER
    ;

guard
    : '@' NAME                          { push_guard(builder, $1, $2, false); }
    | '@' '!' NAME                      { push_guard(builder, $1, $3, true); }
    ;

operands
    : expression
    | composite
    | operands ',' expression
    | operands ',' composite
    ;

composite
    : vector                            {}
    | vector '|' NAME                   { fold_binary(builder, $1, '|', $2, push_name(builder, $3)); }
    | open_address operands ']'         { close_operand(builder, $1); }
    | open_address operands ']' WORD    { close_operand(builder, $1); } /* .unified */
    ;

vector
    : open_vector operands '}'          { $$ = close_operand(builder, $1); }
    ;

expression
    : NAME                              { $$ = push_name(builder, $1); }
    | DOTTED_NAME                       { $$ = push_selected_name(builder, $1); }
    | NAME WORD                         { $$ = push_name_and_selector(builder, $1, $2); }
    | INTEGER                           { $$ = push_integer(builder, $1); }
    | FLOAT                             { $$ = push_float(builder, $1); }
    | WARP_SIZE                         { $$ = push_constant(builder, $1, WARP_SIZE); }
    | '_'                               { $$ = push_operand(builder, OPERAND_SINK, $1); }
    | open_element expression ']'       { $$ = close_operand(builder, $1); }
    | open_parenthesis ')'              { $$ = $1; }
    | open_parenthesis operands ')'     { $$ = close_parenthesis(builder, $1); }
    | '(' WORD ')' expression %prec UNARY { $$ = fold_cast(builder, $2, $4); }
    | '+' expression %prec UNARY        { $$ = fold_unary(builder, $1, $2); }
    | '-' expression %prec UNARY        { $$ = fold_unary(builder, $1, $2); }
    | '!' expression %prec UNARY        { $$ = fold_unary(builder, $1, $2); }
    | '~' expression %prec UNARY        { $$ = fold_unary(builder, $1, $2); }
    | expression '*' expression         { $$ = fold_binary(builder, $1, '*', $2, $3); }
    | expression '/' expression         { $$ = fold_binary(builder, $1, '/', $2, $3); }
    | expression '%' expression         { $$ = fold_binary(builder, $1, '%', $2, $3); }
    | expression '+' expression         { $$ = fold_binary(builder, $1, '+', $2, $3); }
    | expression '-' expression         { $$ = fold_binary(builder, $1, '-', $2, $3); }
    | expression "<<" expression        { $$ = fold_binary(builder, $1, TOKEN_SHIFT_LEFT, $2, $3); }
    | expression ">>" expression        { $$ = fold_binary(builder, $1, TOKEN_SHIFT_RIGHT, $2, $3); }
    | expression '<' expression         { $$ = fold_binary(builder, $1, '<', $2, $3); }
    | expression '>' expression         { $$ = fold_binary(builder, $1, '>', $2, $3); }
    | expression "<=" expression        { $$ = fold_binary(builder, $1, TOKEN_AT_MOST, $2, $3); }
    | expression ">=" expression        { $$ = fold_binary(builder, $1, TOKEN_AT_LEAST, $2, $3); }
    | expression "==" expression        { $$ = fold_binary(builder, $1, TOKEN_EQUAL, $2, $3); }
    | expression "!=" expression        { $$ = fold_binary(builder, $1, TOKEN_UNEQUAL, $2, $3); }
    | expression '&' expression         { $$ = fold_binary(builder, $1, '&', $2, $3); }
    | expression '^' expression         { $$ = fold_binary(builder, $1, '^', $2, $3); }
    | expression '|' expression         { $$ = fold_binary(builder, $1, '|', $2, $3); }
    | expression "&&" expression        { $$ = fold_binary(builder, $1, TOKEN_AND, $2, $3); }
    | expression "||" expression        { $$ = fold_binary(builder, $1, TOKEN_OR, $2, $3); }
    | expression '?' expression ':' expression { $$ = fold_conditional(builder, $2, $1, $3, $5); }
    ;

open_vector
    : '{'                               { $$ = push_operand(builder, OPERAND_VECTOR, $1); }
    ;

open_address
    : '['                               { $$ = push_operand(builder, OPERAND_ADDRESS, $1); }
    ;

open_element
    : NAME '['                          { $$ = push_operand(builder, OPERAND_ELEMENT, $1); push_name(builder, $1); }
    ;

open_parenthesis
    : '('                               { $$ = push_operand(builder, OPERAND_LIST, $1); }
    ;

%%

static int yyreport_syntax_error(const yypcontext_t *context, Builder *builder)
{
    enum { MOST_LISTED = 4 };
    yysymbol_kind_t kinds[MOST_LISTED];
    const char *expected[MOST_LISTED];
    int count = yypcontext_expected_tokens(context, kinds, MOST_LISTED);
    for (int i = 0; i < count; i++)
        expected[i] = yysymbol_name(kinds[i]);
    report_syntax_error(builder, *builder->lookahead, expected, count);
    return 0;
}
