/* Parses the arguments of a command with getopt_long, and words the errors in them. */

#include <getopt.h>

#include "base/suggest.h"
#include "cli/command.h"
#include "cli/messages.h"
#include "results/figures.h"

enum {
    CODE_OPERAND = 1, /* what getopt returns for an argument that is not an option */
    CODE_LONG = 256,
};

static struct option *long_options(Arena *arena, Options options)
{
    struct option *table = ARENA_ZEROED(arena, struct option, options.count + 1);
    for (uint32_t i = 0; i < options.count; i++) {
        const Option *option = &options.items[i];
        int argument = option->implied       ? optional_argument
                       : option->placeholder ? required_argument
                                             : no_argument;
        table[i] = (struct option){option->name, argument, NULL, CODE_LONG};
    }
    return table;
}

/* "-" keeps the arguments in their order, and ":" stops getopt from printing messages. */
static const char *short_options(Arena *arena, Options options)
{
    const char *letters = "-:";
    VECTOR_EACH (option, options)
        if (option->letter)
            letters = arena_format(arena, "%s%c%s", letters, option->letter, option->placeholder ? ":" : "");
    return letters;
}

static void name_commands_that_take(Text name)
{
    g_auto(Arena) arena = {0};
    g_autoptr(GString) takers = g_string_new(NULL);
    for (const Command *const *command = command_table; *command; command++) {
        Options options = command_options(&arena, *command);
        VECTOR_EACH (option, options)
            if (text_is(name, option->name))
                append_listed(takers, ", ", "%s", (*command)->name);
    }
    if (takers->len)
        print_note("it is an option of: %s", takers->str);
}

/* If the name is a value of some option, this gives that option: "--format json" for --json. Otherwise
   NULL. */
static char *option_with_choice(Options options, Text choice)
{
    VECTOR_EACH (option, options)
        for (const char *const *each = option->choices; each && *each; each++)
            if (text_is(choice, *each))
                return g_strconcat("--", option->name, option->implied ? "=" : " ", *each, NULL);
    return NULL;
}

/* Unlike getopt_long, this accepts no abbreviation, since a new option could make one ambiguous. */
static const Option *find_by_name(Options options, const char *argument)
{
    Suggestion suggestion = {.typed = {argument + 2, strcspn(argument + 2, "=")}};
    VECTOR_EACH (option, options) {
        if (text_is(suggestion.typed, option->name))
            return option;
        suggestion_offer(&suggestion, option->name);
    }
    if (!text_is(suggestion.typed, "version"))
        suggestion_offer(&suggestion, "version");
    g_autofree char *meant = option_with_choice(options, suggestion.typed);
    if (!meant && suggestion.best)
        meant = g_strconcat("--", suggestion.best, NULL);
    print_mistyped(meant, "unknown option '--%.*s'", TEXT_ARGS(suggestion.typed));
    name_commands_that_take(suggestion.typed);
    return NULL;
}

static const Option *find_by_letter(Options options, int letter, const char *argument)
{
    g_autofree char *meant = NULL;
    VECTOR_EACH (option, options) {
        if (option->letter == letter)
            return option;
        if (!meant && strcmp(option->name, argument + 1) == 0)
            meant = g_strconcat("-", argument, NULL);
    }
    print_mistyped(!meant && g_ascii_strcasecmp(argument, "-v") == 0 ? "--version" : meant,
                   "unknown option '%s'", argument);
    return NULL;
}

/* What follows -- is for the compiler if source is named before it, and is more inputs if not. */
static bool takes_compiler_flags(Invocation *invocation)
{
    return invocation->command->shared & OPTIONS_SOURCE && invocation->operand_count &&
           (invocation->compiling.build || names_source(invocation));
}

static bool apply_option(Invocation *invocation, Options options, int code, const char *argument)
{
    bool refused = code == '?' || code == ':';
    const Option *option = g_str_has_prefix(argument, "--")
                               ? find_by_name(options, argument)
                               : find_by_letter(options, refused ? optopt : code, argument);
    if (!option && takes_compiler_flags(invocation))
        print_note("flags for the compiler go after --, as in 'ptxstat kernel.cu -- -std=c++20'");
    if (!option)
        return false;
    if (refused) {
        print_error("--%s %s", option->name, option->placeholder ? "needs a value" : "takes no value");
        return false;
    }
    OptionValue value = {option, optarg ? optarg : option->implied, &invocation->arena};
    void *field =
        (option->is_in_invocation ? (char *)invocation : (char *)invocation->settings) + option->field;
    const char *earlier = option->is_single ? *(const char **)field : NULL;
    if (earlier && g_strcmp0(earlier, value.text) != 0) {
        print_error("--%s takes one value, and was given both '%s' and '%s'", option->name, earlier,
                    value.text);
        return false;
    }
    return option->parse(&value, field);
}

/* SQL that starts with a comment looks like a long option, except that it holds a newline. */
static bool is_commented_sql(int code, const char *argument)
{
    return code == '?' && g_str_has_prefix(argument, "--") && strchr(argument, '\n');
}

bool parse_arguments(Invocation *invocation, int count, char **arguments)
{
    Options options = command_options(&invocation->arena, invocation->command);
    const struct option *names = long_options(&invocation->arena, options);
    const char *letters = short_options(&invocation->arena, options);
    int code;
    for (int at = optind; (code = getopt_long(count, arguments, letters, names, NULL)) != -1; at = optind) {
        if (code == CODE_OPERAND)
            invocation->operands[invocation->operand_count++] = optarg;
        else if (is_commented_sql(code, arguments[at]))
            invocation->operands[invocation->operand_count++] = arguments[at];
        else if (!apply_option(invocation, options, code, arguments[at]))
            return false;
    }
    bool are_flags = optind < count && takes_compiler_flags(invocation);
    for (; optind < count; optind++)
        if (are_flags)
            VECTOR_PUSH(&invocation->arena, invocation->compiling.flags, arguments[optind]);
        else
            invocation->operands[invocation->operand_count++] = arguments[optind];
    return true;
}
