#include "cli/command.h"

#include <errno.h>
#include <stdlib.h>

#include "base/hint.h"
#include "exec/engine.h"

static const Option everywhere[] = {
    {OPTION("json", Invocation, json, FLAG), .help = "print one JSON object and nothing else"},
    {OPTION("quiet", Invocation, notices.quiet, FLAG), .letter = 'q',
     .help = "show no progress and no notes"},
    {0},
};

static const Option computing[] = {
    {OPTION("threads", Invocation, threads, COUNT), "N", .least = 1,
     .help = "threads to compute on (default: the CPUs that this process may use)"},
    {0},
};

/* A table of options, and the struct that it is read into. */
typedef struct Group {
    const Option *options;
    char *base;
} Group;

enum { GROUPS = 3 };

const Command *command_find(const char *name, Error *error)
{
    for (size_t i = 0; commands[i]; i++)
        if (text_equal(commands[i]->name, name))
            return commands[i];
    Hint hint = {.given = name};
    for (size_t i = 0; commands[i]; i++)
        hint_offer(&hint, commands[i]->name);
    error_set(error, STATUS_USAGE, "there is no command '%s'", name);
    hint_explain(&hint, error);
    return NULL;
}

static bool read_count(const char *name, const char *text, long least, long *count, Error *error)
{
    char *end;
    errno = 0;
    *count = strtol(text, &end, 10);
    if (end != text && !*end && !errno && *count >= least)
        return true;
    return fail(error, STATUS_USAGE, "%s takes a whole number of at least %ld, not '%s'", name,
                least, text);
}

static bool store(MemoryPool *pool, const Option *option, const char *word, const char *value,
                  void *out, Error *error)
{
    if (option->kind == OPTION_FLAG && value)
        return fail(error, STATUS_USAGE, "%s takes no value", word);
    if (option->kind != OPTION_FLAG && (!value || !*value))
        return fail(error, STATUS_USAGE, "%s needs a value: %s %s", word, word, option->value);
    Texts *texts = out;
    if (option->kind == OPTION_FLAG)
        *(bool *)out = true;
    else if (option->kind == OPTION_TEXT)
        *(const char **)out = value;
    else if (option->kind == OPTION_TEXTS)
        POOL_PUSH(pool, texts->items, texts->count, value);
    else
        return read_count(word, value, option->least, out, error);
    return true;
}

/* Reads the option at argv[*at], and its value, as `--name value` or `--name=value`. */
static bool parse_option(Invocation *call, const Group *groups, int *at, Error *error)
{
    const char *argument = call->argv[*at], *equals = strchr(argument, '=');
    const char *word = pool_printf(call->pool, "%.*s", (int)strcspn(argument, "="), argument);
    Hint hint = {.given = word};
    for (const Group *group = groups; group < groups + GROUPS; group++) {
        for (const Option *option = group->options; option && option->name; option++) {
            const char *name = pool_printf(call->pool, "--%s", option->name);
            hint_offer(&hint, name);
            if (!text_equal(word, name) && !(word[1] && word[1] == option->letter && !word[2]))
                continue;
            text_free(&hint.all);
            const char *value = equals ? equals + 1 : NULL, *next = call->argv[*at + 1];
            if (!value && option->kind != OPTION_FLAG && next && !text_starts_with(next, "--"))
                value = call->argv[++*at];
            return store(call->pool, option, word, value, group->base + option->offset, error);
        }
    }
    error_set(error, STATUS_USAGE, "cnet %s has no option '%s'", call->argv[1], word);
    hint_explain(&hint, error);
    return false;
}

static bool parse_words(const Command *command, Invocation *call, const Group *groups, Error *error)
{
    bool only_operands = false;
    for (int at = 2; at < call->argc; at++) {
        const char *word = call->argv[at];
        if (!only_operands && text_equal(word, "--")) {
            only_operands = true;
        } else if (!only_operands && word[0] == '-' && word[1]) {
            if (!parse_option(call, groups, &at, error))
                return false;
        } else if (call->operand || !command->operand) {
            return fail(error, STATUS_USAGE, "unexpected argument '%s'; see cnet %s --help", word,
                        command->name);
        } else {
            call->operand = word;
        }
    }
    if (!call->operand && command->operand && command->operand[0] != '[')
        return fail(error, STATUS_USAGE, "missing %s; see cnet %s --help", command->operand,
                    command->name);
    return true;
}

static bool settle_threads(Invocation *call, Error *error)
{
    const char *variable = getenv("CNET_THREADS");
    if (call->threads < 0 && variable && *variable &&
        !read_count("CNET_THREADS", variable, 1, &call->threads, error))
        return false;
    return call->threads <= ENGINE_MAX_SHARDS ||
           fail(error, STATUS_USAGE, "%ld threads are past the limit of %d", call->threads,
                ENGINE_MAX_SHARDS);
}

void *command_parse(const Command *command, Invocation *call, Error *error)
{
    char *arguments = pool_alloc(call->pool, 1, command->size);
    for (const Option *option = command->options; option && option->name; option++)
        if (option->kind == OPTION_COUNT)
            *(long *)(arguments + option->offset) = -1;
    call->threads = -1;
    const Group groups[GROUPS] = {{command->options, arguments},
                                  {command->computes ? computing : NULL, (char *)call},
                                  {everywhere, (char *)call}};
    bool ok = parse_words(command, call, groups, error) && settle_threads(call, error);
    return ok ? arguments : NULL;
}

static void list_options(const Option *option, Text *text)
{
    for (; option && option->name; option++) {
        ShortText letter = option->letter ? short_printf("-%c, ", option->letter) : (ShortText){""};
        ShortText usage = short_printf("%s--%s %s", letter.text, option->name,
                                       option->value ? option->value : "");
        text_printf(text, "  %-21s %s\n", usage.text, option->help);
    }
}

json_t *command_words(const Invocation *call)
{
    json_t *words = json_array();
    for (int i = 0; i < call->argc; i++)
        json_array_append_new(words, json_text(call->argv[i]));
    return words;
}

void command_help(const Command *command, Text *text)
{
    text_printf(text, "usage: cnet %s %s%s[options]\n\n%s\n\n", command->name,
                command->operand ? command->operand : "", command->operand ? " " : "",
                command->summary);
    if (command->details)
        text_printf(text, "%s\n\n", command->details);
    list_options(command->options, text);
    list_options(command->computes ? computing : NULL, text);
    list_options(everywhere, text);
    text_printf(text, "  %-21s %s\n", "-h, --help", "show this help");
}

void command_overview(Text *text)
{
    text_add(
        text,
        "usage: cnet COMMAND [options]\n\n"
        "Trains the neural network that a YAML spec describes, as Keras would, on the CPU.\n\n");
    for (size_t i = 0; commands[i]; i++)
        text_printf(text, "  %-8s %s\n", commands[i]->name, commands[i]->summary);
    text_add(text,
             "\ncnet help COMMAND lists a command's options, cnet help spec the keys of a spec,\n"
             "and cnet help layers the layers. The manual is cnet(1).\n");
}
