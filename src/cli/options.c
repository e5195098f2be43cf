#include "cli/options.h"

#include <errno.h>
#include <stdlib.h>

#include "base/os/home.h"
#include "base/os/path.h"
#include "base/text/hint.h"

bool options_read_count(const char *name, const char *text, long least, long *count, Error *error)
{
    char *end;
    errno = 0;
    *count = strtol(text, &end, 10);
    if (end != text && !*end && !errno && *count >= least)
        return true;
    return fail(error, STATUS_USAGE, "%s takes a whole number of at least %ld, not '%s'", name,
                least, text);
}

/* The help's word for the value says so. A shell leaves the ~ of --output=~/a alone. */
static bool takes_path(const Option *option)
{
    static const char *const words[] = {"FILE", "DIR", "RUN", "SWEEP"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (text_equal(option->value, words[i]))
            return true;
    return false;
}

/* `word` is the option as it was spelled, and `value` is null if none was given. */
static bool store(MemoryPool *pool, const Option *option, const char *word, const char *value,
                  void *out, Error *error)
{
    if (option->kind == OPTION_FLAG) {
        if (value)
            return fail(error, STATUS_USAGE, "%s takes no value", word);
        *(bool *)out = true;
        return true;
    }
    if (!value || !*value)
        return fail(error, STATUS_USAGE, "%s needs a value: %s %s", word, word, option->value);
    if (option->kind == OPTION_COUNT)
        return options_read_count(word, value, option->least, out, error);
    if (takes_path(option))
        value = path_expand_home(pool, value);
    if (option->kind == OPTION_TEXTS) {
        Texts *texts = out;
        POOL_PUSH(pool, texts->items, texts->count, value);
    } else {
        *(const char **)out = value;
    }
    return true;
}

static void *address_of(const OptionGroup *group, const Option *option)
{
    return (char *)group->values + option->offset;
}

static bool is_spelled(const Option *option, const char *word)
{
    if (text_starts_with(word, "--") && text_equal(word + 2, option->name))
        return true;
    return option->letter && word[1] == option->letter && !word[2];
}

/* Sets *out to where the option's value goes. */
static const Option *find(const OptionParser *parser, const char *word, void **out, Error *error)
{
    Hint hint = {.given = word};
    for (size_t i = 0; i < parser->group_count; i++) {
        const OptionGroup *group = &parser->groups[i];
        for (const Option *option = group->options; option && option->name; option++) {
            if (is_spelled(option, word)) {
                hint_free(&hint);
                *out = address_of(group, option);
                return option;
            }
            hint_offer(&hint, pool_printf(parser->pool, "--%s", option->name));
        }
    }
    error_set(error, STATUS_USAGE, "cnet %s has no option '%s'", parser->command, word);
    hint_explain(&hint, error);
    return NULL;
}

/* Reads the option at words[*at], and moves *at on if its value is the next word. */
static bool parse_option(const OptionParser *parser, char *const *words, size_t *at, Error *error)
{
    const char *argument = words[*at], *next = words[*at + 1];
    const char *word = pool_printf(parser->pool, "%.*s", (int)strcspn(argument, "="), argument);
    void *out = NULL;
    const Option *option = find(parser, word, &out, error);
    if (!option)
        return false;

    const char *equals = strchr(argument, '='), *value = NULL;
    if (equals) {
        value = equals + 1;
    } else if (option->kind != OPTION_FLAG && next && !text_starts_with(next, "--")) {
        value = next;
        ++*at;
    }
    return store(parser->pool, option, word, value, out, error);
}

static void clear_counts(const OptionGroup *group)
{
    for (const Option *option = group->options; option && option->name; option++)
        if (option->kind == OPTION_COUNT)
            *(long *)address_of(group, option) = OPTION_NO_COUNT;
}

bool options_parse(const OptionParser *parser, char *const *words, const char **operand,
                   Error *error)
{
    for (size_t i = 0; i < parser->group_count; i++)
        clear_counts(&parser->groups[i]);
    *operand = NULL;
    bool only_operands = false;
    for (size_t at = 0; words[at]; at++) {
        const char *word = words[at];
        if (!only_operands && text_equal(word, "--")) {
            only_operands = true;
        } else if (!only_operands && word[0] == '-' && word[1]) {
            if (!parse_option(parser, words, &at, error))
                return false;
        } else if (*operand || !parser->takes_operand) {
            return fail(error, STATUS_USAGE, "unexpected argument '%s'; see cnet %s --help", word,
                        parser->command);
        } else {
            *operand = path_of_input(path_expand_home(parser->pool, word));
        }
    }
    return true;
}

void options_describe(const Option *options, Text *text)
{
    for (const Option *option = options; option && option->name; option++) {
        ShortText letter = option->letter ? short_printf("-%c, ", option->letter) : (ShortText){""};
        ShortText usage = short_printf("%s--%s %s", letter.text, option->name,
                                       option->value ? option->value : "");
        text_printf(text, "  %-21s %s\n", usage.text, option->help);
    }
}
