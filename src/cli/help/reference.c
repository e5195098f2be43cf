/* The outline as the manual page cnet-components(5). What a family's members share is said once. */
#include <ctype.h>

#include "cli/help/outline.h"

static const char preamble[] =
    "# NAME\n\n"
    "cnet-components - every key and component of a cnet spec\n\n"
    "# DESCRIPTION\n\n"
    "A component is written `Name` or `{type: Name, option: value}`; the short names in\n"
    "parentheses mean the same. A key that is optional may also be `null`, which is Keras's\n"
    "`None`. cnet-spec(5) has the syntax, and `cnet help NAME` prints any one entry.\n\n"
    "`make reference` writes this page from the tables that cnet reads specs with.\n";

/* Adds prose, with its first letter in upper case if it begins a sentence. */
static void add_prose(Text *text, const char *words, bool capital)
{
    for (const char *at = words; *at; at++) {
        bool inside_word = at > words && isalnum((unsigned char)at[-1]);
        if (strchr("\\*<[`^~", *at) || (*at == '_' && !inside_word))
            text_add(text, "\\");
        text_printf(text, "%c", capital && at == words ? toupper((unsigned char)*at) : *at);
    }
}

static bool same_field(const Outline *outline, const Field *a, const Field *b)
{
    return text_equal(a->name, b->name) &&
           text_equal(a->help ? a->help : "", b->help ? b->help : "") &&
           text_equal(outline_describe_field(outline, a, ""),
                      outline_describe_field(outline, b, ""));
}

/* The first of `types` that has just such a field; null if there are no types. */
static const ComponentType *first_owner(const Outline *outline, const ComponentType *const *types,
                                        const Field *field)
{
    for (; types && *types; types++)
        for (const Field *other = (*types)->options.fields; other && other->name; other++)
            if (same_field(outline, field, other))
                return *types;
    return NULL;
}

static void add_field(const Outline *outline, const Field *field, Text *text)
{
    text_printf(text, "\n`%s`\n: ", field->name);
    add_prose(text, field->help ? field->help : field->name, true);
    text_printf(text, " (%s).\n", outline_describe_field(outline, field, "`"));
}

static void add_fields(const Outline *outline, const Record *record, Text *text)
{
    for (const Field *field = record->fields; field && field->name; field++)
        add_field(outline, field, text);
}

/* Names the options of `type` that an earlier member of its family has explained. */
static void add_shared_options(const Outline *outline, const Family *family,
                               const ComponentType *type, Text *text)
{
    for (const ComponentType *const *owner = family->types; *owner != type; owner++) {
        size_t count = 0;
        for (const Field *field = type->options.fields; field && field->name; field++)
            if (first_owner(outline, family->types, field) == *owner)
                text_printf(text, "%s`%s`", count++ ? ", " : "Takes ", field->name);
        if (count)
            text_printf(text, " as %s does.\n", (*owner)->name);
    }
}

static void add_type(const Outline *outline, const Family *family, const ComponentType *type,
                     Text *text)
{
    text_printf(text, "\n## %s", type->name);
    const char **aliases = component_aliases(outline->pool, type);
    for (size_t i = 0; aliases[i]; i++)
        text_printf(text, "%s%s", i ? ", " : " (", aliases[i]);
    text_add(text, aliases[0] ? ")\n\n" : "\n\n");
    add_prose(text, type->help, false);
    text_add(text, "\n");
    add_shared_options(outline, family, type, text);
    for (const Field *field = type->options.fields; field && field->name; field++)
        if (first_owner(outline, family->types, field) == type)
            add_field(outline, field, text);
}

static void add_family(const Outline *outline, const Family *family, Text *text)
{
    ShortText title = outline_plural(family);
    for (char *at = title.text; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    text_printf(text, "\n# %s\n", title.text);
    if (family->common.fields) {
        text_printf(text, "\nEvery %s takes these besides its own options.\n", family->noun);
        add_fields(outline, &family->common, text);
    }
    for (const ComponentType *const *type = family->types; *type; type++) {
        if (outline_home(outline, *type) == family)
            add_type(outline, family, *type, text);
        else
            text_printf(text, "%s- `%s`, as above\n", type == family->types ? "\n" : "",
                        (*type)->name);
    }
}

void outline_write_reference(const Outline *outline, Text *text)
{
    text_printf(text, "%s\n# SECTIONS\n", preamble);
    for (size_t i = 0; i < outline->section_count; i++) {
        const OutlineSection *section = &outline->sections[i];
        if (section->first != i)
            continue;
        text_printf(text, "\n## %s\n\n", section->path);
        add_prose(text, section->help, true);
        text_add(text, ".\n");
        if (section->record->shorthand)
            text_printf(text, "A value alone stands for `%s`.\n", section->record->shorthand);
        add_fields(outline, section->record, text);
    }
    for (size_t i = 0; i < outline->family_count; i++)
        add_family(outline, outline->families[i], text);
    text_add(text, "\n# SEE ALSO\n\ncnet(1), cnet-spec(5), cnet-data(5)\n");
}
