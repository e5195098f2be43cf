/* cnet help */
#include "base/os/console.h"
#include "base/text/hint.h"
#include "base/text/unicode.h"
#include "cli/command.h"
#include "cli/help/outline.h"

enum { PAGE_WIDTH = 80, NAME_WIDTH = 24 };

typedef struct HelpArguments {
    bool list, markdown;
} HelpArguments;

static const Option options[] = {
    {OPTION("list", HelpArguments, list, FLAG), .help = "name every topic, one on each line"},
    {OPTION("markdown", HelpArguments, markdown, FLAG),
     .help = "print the whole reference, cnet-components(5)"},
    {0},
};

/* One name under which help can be asked for. One of the last four members is set, or both `family`
 * and `type`. */
typedef struct HelpTopic {
    const char *name;
    bool listed; /* false for a second name of the same thing */
    const Command *command;
    const OutlineSection *section;
    const Family *family;
    const ComponentType *type;
} HelpTopic;

typedef struct HelpTopics {
    MemoryPool *pool;
    HelpTopic *items;
    size_t count;
} HelpTopics;

static void add_topic(HelpTopics *topics, HelpTopic topic)
{
    topic.name = pool_text(topics->pool, topic.name);
    POOL_PUSH(topics->pool, topics->items, topics->count, topic);
}

static const char *after_last(const char *text, char mark)
{
    const char *found = strrchr(text, mark);
    return found ? found + 1 : text;
}

static void add_family_topics(HelpTopics *topics, const Outline *outline, const Family *family)
{
    if (outline_home(outline, family->types[0]) != family) /* it only picks from another */
        return;
    add_topic(topics, (HelpTopic){.name = after_last(outline_plural(family).text, ' '),
                                  .listed = true,
                                  .family = family});
    add_topic(topics, (HelpTopic){.name = after_last(family->noun, ' '), .family = family});
    for (const ComponentType *const *type = family->types; *type; type++) {
        add_topic(
            topics,
            (HelpTopic){.name = (*type)->name, .listed = true, .family = family, .type = *type});
        for (const char **alias = component_aliases(topics->pool, *type); *alias; alias++)
            if (unicode_compare_caseless(*alias, (*type)->name) != 0)
                add_topic(topics, (HelpTopic){.name = *alias, .family = family, .type = *type});
    }
}

static HelpTopics list_topics(const Outline *outline, const Command *const *commands)
{
    HelpTopics topics = {.pool = outline->pool};
    for (size_t i = 0; commands[i]; i++)
        add_topic(&topics,
                  (HelpTopic){.name = commands[i]->name, .listed = true, .command = commands[i]});
    for (size_t i = 0; i < outline->section_count; i++) {
        const OutlineSection *section = &outline->sections[i];
        add_topic(
            &topics,
            (HelpTopic){.name = section->path, .listed = section->first == i, .section = section});
    }
    for (size_t i = 0; i < outline->family_count; i++)
        add_family_topics(&topics, outline, outline->families[i]);
    return topics;
}

typedef struct HelpPage {
    Text text;
    bool unbroken; /* see command_help */
} HelpPage;

/* `name`, and beside it `words`, folded to the page. */
static void add_row(HelpPage *page, const char *name, const char *words)
{
    if (page->unbroken) {
        text_printf(&page->text, "  %-*s  %s\n", NAME_WIDTH - 3, name, words);
        return;
    }
    size_t column = strlen(name) + 2;
    text_printf(&page->text, "  %s", name);
    for (bool first = true; *words; first = false) {
        size_t length = strcspn(words, " ");
        bool overflows = first ? column > NAME_WIDTH : column + 1 + length > PAGE_WIDTH;
        if (overflows) {
            text_add(&page->text, "\n");
            column = 0;
        }
        size_t gap = size_max(column, NAME_WIDTH) - column + 1;
        text_printf(&page->text, "%*s%.*s", (int)gap, "", (int)length, words);
        column += gap + length;
        words += length + (words[length] == ' ');
    }
    text_add(&page->text, "\n");
}

static void add_fields(const Outline *outline, const Record *record, HelpPage *page)
{
    for (const Field *field = record->fields; field && field->name; field++)
        add_row(page, field->name,
                pool_printf(outline->pool, "%s (%s)", field->help ? field->help : field->name,
                            outline_describe_field(outline, field, "")));
}

static void explain_section(const Outline *outline, const OutlineSection *section, HelpPage *page)
{
    text_printf(&page->text, "%s: %s\n", section->path, section->help);
    if (section->record->shorthand)
        text_printf(&page->text, "A value alone stands for %s.\n", section->record->shorthand);
    text_add(&page->text, "\n");
    add_fields(outline, section->record, page);
}

static void explain_family(const Outline *outline, const HelpTopic *topic, HelpPage *page)
{
    const Family *family = topic->family;
    const ComponentType *only = topic->type;
    if (only) {
        text_printf(&page->text, "%s (%s%s%s)\n%s\n%s", only->name, family->noun,
                    only->aliases ? "; also: " : "", only->aliases ? only->aliases : "", only->help,
                    only->options.fields ? "\n" : "");
        add_fields(outline, &only->options, page);
    } else {
        text_printf(&page->text, "The %s; cnet help NAME has the options of each.\n\n",
                    outline_plural(family).text);
        for (const ComponentType *const *type = family->types; *type; type++)
            add_row(page, (*type)->name, (*type)->help);
    }
    if (family->common.fields) {
        text_printf(&page->text, "\nEvery %s also takes:\n", family->noun);
        add_fields(outline, &family->common, page);
    }
}

/* Explains all that have the name: Constant is both an initializer and a schedule. */
static bool explain(const Outline *outline, HelpTopics topics, const char *name, HelpPage *page,
                    Error *error)
{
    for (const HelpTopic *topic = topics.items; topic < topics.items + topics.count; topic++) {
        if (unicode_compare_caseless(topic->name, name) != 0)
            continue;
        text_add(&page->text, page->text.length ? "\n" : "");
        if (topic->command)
            command_help(topic->command, page->unbroken, &page->text);
        else if (topic->section)
            explain_section(outline, topic->section, page);
        else if (topic->family)
            explain_family(outline, topic, page);
    }
    if (page->text.length)
        return true;
    Hint hint = {.given = name};
    for (size_t i = 0; i < topics.count; i++)
        hint_offer(&hint, topics.items[i].name);
    error_set(error, STATUS_USAGE, "there is no help on '%s'", name);
    if (hint_is_close(&hint))
        error_append(error, "; did you mean '%s'?", hint.nearest);
    else
        error_append(error, "; cnet help --list names the topics");
    hint_free(&hint);
    return false;
}

static void add_names(HelpTopics topics, Text *text)
{
    for (size_t i = 0; i < topics.count; i++)
        if (topics.items[i].listed)
            text_printf(text, "%s\n", topics.items[i].name);
}

static bool help(Invocation *call, const void *parsed, Error *error)
{
    const HelpArguments *given = parsed;
    if (given->list + given->markdown + (call->operand != NULL) > 1)
        return fail(error, STATUS_USAGE, "give only one of a TOPIC, --list and --markdown");
    Outline outline = outline_make(call->pool);
    HelpTopics topics = list_topics(&outline, call->commands);
    HelpPage page = {.unbroken = !call->json && console_width(stdout) > 0};
    if (given->list)
        add_names(topics, &page.text);
    else if (given->markdown)
        outline_write_reference(&outline, &page.text);
    else if (!call->operand)
        command_overview(call->commands, page.unbroken, &page.text);
    else if (!explain(&outline, topics, call->operand, &page, error))
        return false;
    json_object_set_new(call->result, "help", json_text(text_get(&page.text)));
    if (!call->json)
        console_print(stdout, text_get(&page.text));
    text_free(&page.text);
    return true;
}

const Command help_command = {
    .name = "help",
    .operand = "[TOPIC]",
    .summary = "explain a command, a section of a spec or a component",
    .details = "TOPIC is a command (train), a section (spec, data.pipeline), a kind of component\n"
               "(layers, optimizers) or a component (Dense, adam).",
    .options = options,
    .size = sizeof(HelpArguments),
    .ignores_launcher = true,
    .run = help,
};
