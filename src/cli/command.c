#include "cli/command.h"

#include <stdlib.h>

#include "exec/engine.h"

static const Option common_options[] = {
    {OPTION("json", Invocation, json, FLAG), .help = "print one JSON object and nothing else"},
    {OPTION("quiet", Invocation, notices.quiet, FLAG), .letter = 'q',
     .help = "show no progress and no notes"},
    {0},
};

static const Option compute_options[] = {
    {OPTION("threads", Invocation, threads, COUNT), .value = "N", .least = 1,
     .help = "threads to compute on (default: the CPUs that this process may use)"},
    {0},
};

/* Described with the others, but found by main before anything is parsed. */
static const Option help_options[] = {
    {.name = "help", .kind = OPTION_FLAG, .letter = 'h', .help = "show this help"},
    {0},
};

static bool resolve_threads(Invocation *call, Error *error)
{
    const char *variable = getenv("CNET_THREADS");
    if (call->threads == OPTION_NO_COUNT && variable && *variable) {
        if (!options_read_count("CNET_THREADS", variable, 1, &call->threads, error))
            return false;
    }
    if (call->threads > ENGINE_MAX_SHARDS)
        return fail(error, STATUS_USAGE, "%ld threads are past the limit of %d", call->threads,
                    ENGINE_MAX_SHARDS);
    return true;
}

void *command_parse(const Command *command, Invocation *call, Error *error)
{
    void *arguments = pool_alloc(call->pool, 1, command->size);
    const OptionGroup groups[] = {
        {.options = command->options, .values = arguments},
        {.options = command->computes ? compute_options : NULL, .values = call},
        {.options = common_options, .values = call},
    };
    OptionParser parser = {
        .pool = call->pool,
        .command = command->name,
        .groups = groups,
        .group_count = COUNT_OF(groups),
        .takes_operand = command->operand != NULL,
    };
    call->threads = OPTION_NO_COUNT;
    if (!options_parse(&parser, call->argv + 2, &call->operand, error))
        return NULL;
    bool needs_operand = command->operand && command->operand[0] != '[';
    if (needs_operand && !call->operand) {
        error_set(error, STATUS_USAGE, "missing %s; see cnet %s --help", command->operand,
                  command->name);
        return NULL;
    }
    return resolve_threads(call, error) ? arguments : NULL;
}

json_t *command_words(const Invocation *call)
{
    json_t *words = json_array();
    for (int i = 0; i < call->argc; i++)
        json_array_append_new(words, json_text(call->argv[i]));
    return words;
}

static void add_paragraphs(Text *text, const char *lines, bool unbroken)
{
    for (const char *at = lines; *at; at++) {
        bool within = *at == '\n' && at > lines && at[-1] != '\n' && at[1] != '\n';
        text_write(text, unbroken && within ? " " : at, 1);
    }
    text_add(text, "\n");
}

void command_help(const Command *command, bool unbroken, Text *text)
{
    text_printf(text, "usage: cnet %s %s%s[options]\n\n%s\n\n", command->name,
                command->operand ? command->operand : "", command->operand ? " " : "",
                command->summary);
    if (command->details) {
        add_paragraphs(text, command->details, unbroken);
        text_add(text, "\n");
    }
    options_describe(command->options, text);
    options_describe(command->computes ? compute_options : NULL, text);
    options_describe(common_options, text);
    options_describe(help_options, text);
}

void command_overview(const Command *const *commands, bool unbroken, Text *text)
{
    text_add(
        text,
        "usage: cnet COMMAND [options]\n\n"
        "Trains the neural network that a YAML spec describes, as Keras would, on the CPU.\n\n");
    for (size_t i = 0; commands[i]; i++)
        text_printf(text, "  %-8s %s\n", commands[i]->name, commands[i]->summary);
    add_paragraphs(
        text,
        "\ncnet help COMMAND lists a command's options, cnet help spec the keys of a spec,\n"
        "and cnet help layers the layers. The manual is cnet(1).",
        unbroken);
}
