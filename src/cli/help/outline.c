#include "cli/help/outline.h"

#include "spec/scalar.h"
#include "train/spec.h"

static void visit_record(Outline *outline, const Record *record, const char *prefix);

static size_t first_with(const Outline *outline, const Record *record)
{
    size_t index = 0;
    while (index < outline->section_count && outline->sections[index].record != record)
        index++;
    return index;
}

static void add_section(Outline *outline, const char *path, const char *help, const Record *record)
{
    OutlineSection section = {
        .path = path, .help = help, .record = record, .first = first_with(outline, record)};
    POOL_PUSH(outline->pool, outline->sections, outline->section_count, section);
}

static void add_family(Outline *outline, const Family *family)
{
    for (size_t i = 0; i < outline->family_count; i++)
        if (outline->families[i] == family)
            return;
    POOL_PUSH(outline->pool, outline->families, outline->family_count, family);
}

static void visit_record(Outline *outline, const Record *record, const char *prefix)
{
    for (const Field *field = record->fields; field && field->name; field++) {
        const Field *leaf = field;
        while (field_has_items(leaf))
            leaf = leaf->item;
        if (leaf->kind == FIELD_COMPONENT)
            add_family(outline, leaf->family);
        if (leaf->kind != FIELD_RECORD)
            continue;
        const char *path =
            prefix ? pool_printf(outline->pool, "%s.%s", prefix, field->name) : field->name;
        add_section(outline, path, field->help ? field->help : "", leaf->record);
        visit_record(outline, leaf->record, path);
    }
}

Outline outline_make(MemoryPool *pool)
{
    Outline outline = {.pool = pool};
    add_section(&outline, "spec", "the top of a spec", &spec_record);
    visit_record(&outline, &spec_record, NULL);
    for (size_t i = 0; i < outline.family_count; i++) { /* which grows meanwhile */
        const Family *family = outline.families[i];
        visit_record(&outline, &family->common, family->noun);
        for (const ComponentType *const *type = family->types; *type; type++)
            visit_record(&outline, &(*type)->options, (*type)->name);
    }
    return outline;
}

const char *outline_path(const Outline *outline, const Record *record)
{
    return outline->sections[first_with(outline, record)].path;
}

const Family *outline_home(const Outline *outline, const ComponentType *type)
{
    for (size_t i = 0; i < outline->family_count; i++)
        for (const ComponentType *const *member = outline->families[i]->types; *member; member++)
            if (*member == type)
                return outline->families[i];
    return NULL;
}

ShortText outline_plural(const Family *family)
{
    return short_printf("%s%s", family->noun, text_ends_with(family->noun, "s") ? "es" : "s");
}

static void add_kind(const Outline *outline, const Field *field, const char *quote, Text *text)
{
    static const char *const phrases[] = {
        [FIELD_BOOL] = "true or false",     [FIELD_TEXT] = "text",
        [FIELD_SHAPE] = "a shape",          [FIELD_PAIR] = "one or two whole numbers",
        [FIELD_SINGLE] = "a whole number",  [FIELD_LIST] = "a list, each item ",
        [FIELD_MAP] = "a map, each value ", [FIELD_TREE] = "any YAML",
    };
    switch (field->kind) {
    case FIELD_INT:
    case FIELD_NUMBER:
        text_add(text, range_describe(field->range, field->kind == FIELD_INT).text);
        break;
    case FIELD_CHOICE:
        for (size_t i = 0; field->choices[i]; i++)
            text_printf(text, "%s%s%s%s", i ? ", " : "one of ", quote, field->choices[i], quote);
        break;
    case FIELD_RECORD:
        text_printf(text, "the keys of %s%s%s", quote, outline_path(outline, field->record), quote);
        break;
    case FIELD_COMPONENT:
        text_printf(text, "%s %s", strchr("aeiou", *field->family->noun) ? "an" : "a",
                    field->family->noun);
        break;
    case FIELD_EACH:
        add_kind(outline, field->item, quote, text);
        text_add(text, ", or a map of such by name");
        break;
    default:
        text_add(text, phrases[field->kind]);
        if (field_has_items(field))
            add_kind(outline, field->item, quote, text);
    }
}

const char *outline_describe_field(const Outline *outline, const Field *field, const char *quote)
{
    Text text = {0};
    add_kind(outline, field, quote, &text);
    if (!field->fallback)
        text_add(&text, "; required");
    else if (text_equal(field->fallback, "null") || text_equal(field->fallback, "{}"))
        text_add(&text, "; optional");
    else
        text_printf(&text, "; default %s%s%s", quote, field->fallback, quote);
    return text_finish(&text, outline->pool);
}
