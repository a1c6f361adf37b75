/* The parser's state and its actions, private to this folder. */
#pragma once

#include "ptx/lower/lowering.h"
#include "ptx/outline.h"

enum {
    DEEPEST_NESTING = 10000,
    MOST_RANGED_TARGETS = 1000000, /* that one body names in the form label<N> */
    MOST_ERRORS = 10,              /* in one body, or around the bodies of one module */
};

typedef struct {
    Arena *arena;
    Scanner *scanner;
    MnemonicTable *mnemonics;
    SyntaxTree *tree;
    Lowering *lowering;           /* NULL if only the tree is wanted */
    ModuleSyntax *module;         /* NULL while parsing a body */
    const ModuleOutline *outline; /* likewise */
    uint32_t next_outline;        /* the first function whose body the scanner has not yet stepped over */
    uint32_t next_header;         /* no function before this one is still to be parsed */
    Extent extent;

    Token token;          /* the last one scanned */
    int held_kind;        /* if not 0, `token` is to be read again */
    const int *lookahead; /* bison's */
    uint32_t error_count, errors_before_header;
    uint32_t scope_depth;
    uint64_t ranged_targets;

    /* The statement being read. */
    Statement statement;
    uint32_t first_operand, first_variable;
    Text mnemonic;
    VECTOR(char) joined_mnemonic;
    Variable variable; /* what the names of a declaration have in common */
    bool is_struct, is_external;
    uint32_t result_count;
    uint32_t tuning[3], tuning_count;
    Token symbol;
    bool in_debug_strings;
    uint32_t open_header; /* the statement of the function or prototype that is not yet ended, or NONE */
} Builder;

static inline Text text_of_token(const Builder *builder, Token token)
{
    return token_text(builder->tree->text, token);
}

/* A directive or modifier without its dot. */
static inline Text word_of_token(const Builder *builder, Token token)
{
    return (Text){builder->tree->text.data + token.offset + 1, token.length - 1};
}

/* True around the bodies of a module of ISA 1.x or 2.x, or of one that has given no version. */
static inline bool allows_old_syntax(const Builder *builder)
{
    return builder->module && builder->module->major < 3;
}

static inline void mark_end(Builder *builder, Token last)
{
    builder->statement.end = token_end(last);
}

static inline void mark_start(Builder *builder, Token first)
{
    builder->statement = (Statement){.offset = first.offset, .end = token_end(first), .line = first.line};
}

static inline Operand *operand_at(const Builder *builder, uint32_t index)
{
    return &builder->tree->operands.items[index];
}

static inline uint32_t push_operand(Builder *builder, OperandKind kind, Token token)
{
    VECTOR_PUSH(builder->arena, builder->tree->operands, (Operand){.kind = kind, .offset = token.offset});
    return builder->tree->operands.count - 1;
}

static inline uint32_t push_name(Builder *builder, Token token)
{
    uint32_t name = interner_add(&builder->tree->names, builder->arena, text_of_token(builder, token));
    uint32_t index = push_operand(builder, OPERAND_NAME, token);
    operand_at(builder, index)->name = name;
    return index;
}

static inline void drop_operands(Builder *builder, uint32_t from)
{
    builder->tree->operands.count = from;
}

/* parse.c */
bool resume_at_header(Builder *builder);
int take_token(Builder *builder);

/* recovery.c */
void report_error(Builder *builder, Token token, const char *format, ...) G_GNUC_PRINTF(3, 4);
void report_syntax_error(Builder *builder, int kind, const char *const *expected, int expected_count);
/* The message is the token, quoted, and then the predicate. */
void report_warning(Builder *builder, Token token, const char *predicate);
void report_undocumented(Builder *builder, Token word);
void skip_statement(Builder *builder, int kind);
void skip_module_item(Builder *builder, int kind);
void build_other_directive(Builder *builder, Token word);

/* operand.c */
uint64_t read_integer(const Builder *builder, Token token);
uint32_t read_count(Builder *builder, Token token);
uint32_t push_constant(Builder *builder, Token token, int64_t value);
uint32_t push_integer(Builder *builder, Token token);
uint32_t push_float(Builder *builder, Token token);
uint32_t push_selected_name(Builder *builder, Token token);
uint32_t push_name_and_selector(Builder *builder, Token name, Token selector);
void push_name_range(Builder *builder, Token name, Token count);
uint32_t close_operand(Builder *builder, uint32_t container);
uint32_t close_parenthesis(Builder *builder, uint32_t list);

/* fold.c */
uint32_t fold_cast(Builder *builder, Token type, uint32_t operand);
uint32_t fold_unary(Builder *builder, Token sign, uint32_t operand);
uint32_t fold_binary(Builder *builder, uint32_t left, int kind, Token sign, uint32_t right);
uint32_t fold_conditional(Builder *builder, Token sign, uint32_t test, uint32_t yes, uint32_t no);

/* statement.c */
Statement *build_text(Builder *builder, StatementKind kind);
void build_statement(Builder *builder, StatementKind kind, Token first, Token last);
void build_label(Builder *builder, Token name, Token colon);
void build_open(Builder *builder, Token brace);
void build_close(Builder *builder, Token brace);
void push_guard(Builder *builder, Token at, Token name, bool negated);
void begin_instruction(Builder *builder, Token mnemonic, bool is_guarded);
void extend_mnemonic(Builder *builder, Token modifier);
void build_instruction(Builder *builder, Token semicolon);
/* Lowers the statement that has ended, and the ordinary instructions after it. True if the scanner has moved
   on, so that a token that was read ahead is to be dropped. */
bool end_statement(Builder *builder, bool has_lookahead);

/* lower/ordinary.c. Lowers the ordinary statements that follow `from`, and returns the place after them. */
Place lower_ordinary_statements(Builder *builder, Place from);

/* header.c */
void build_version(Builder *builder, Token directive, Token version);
void build_target_option(Builder *builder, Token option);
void build_address_size(Builder *builder, Token directive, Token size);

/* debug.c */
void begin_file(Builder *builder, Token directive, Token index, Token path);
void build_unnumbered_file(Builder *builder, Token directive, Token path);
void begin_file_in(Builder *builder, Token directive, Token index, Token folder, Token path);
void build_file_details(Builder *builder, Token time, const Token *bytes);
SourcePoint read_source_point(Builder *builder, Token file, Token line, Token column);
void begin_loc(Builder *builder, Token directive, SourcePoint at);
void build_inlined_at(Builder *builder, Token keyword, SourcePoint at);
void build_function_name(Builder *builder, Token keyword, const Token *offset);
void begin_section(Builder *builder, Token directive, Token brace);
void end_section(Builder *builder, Token brace);
void label_debug_string(Builder *builder, Token name);
void build_datum(Builder *builder, Token integer);

/* declaration.c */
void begin_prefixes(Builder *builder);
void set_linkage(Builder *builder, Token linkage);
void set_alignment(Builder *builder, Token bytes);
void begin_variables(Builder *builder, Token space);
void begin_parameter(Builder *builder, Token space, const Token *alignment);
void set_qualifier(Builder *builder, Token word);
void set_pointee(Builder *builder, Token space);
void add_variable(Builder *builder, Token name);
void set_range(Builder *builder, Token count);
void add_dimension(Builder *builder, uint32_t operand);
void take_initializer(Builder *builder, uint32_t operand);
/* The last token is a ',' in an initialiser. True if the scanner has moved on to a later one. */
bool skip_plain_numbers(Builder *builder);
void drop_variables(Builder *builder);
void build_declaration(Builder *builder, Token semicolon);

/* function.c */
void end_results(Builder *builder);
void build_function(Builder *builder, Token kind, Token name);
void build_prototype(Builder *builder, Token directive);
void begin_tuning(Builder *builder, Token directive);
void add_tuning_value(Builder *builder, Token value);
void build_tuning(Builder *builder, Token directive);
void end_prototype(Builder *builder);
void attach_statement(Builder *builder);
void build_attached(Builder *builder, Token first, Token last);
void build_bare_pragma(Builder *builder, Token first, Token last);
void build_semicolon(Builder *builder, Token semicolon);
void build_body(Builder *builder, Token body);
