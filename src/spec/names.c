#include "spec/names.h"

#include <ctype.h>

#include "spec/keras_names.h"

bool names_has_field(const Record *record, const char *name)
{
    for (const Field *field = record->fields; field && field->name; field++)
        if (text_equal(field->name, name))
            return true;
    return false;
}

static void offer_fields(Hint *hint, const Record *record)
{
    for (const Field *field = record->fields; field && field->name; field++)
        hint_offer(hint, field->name);
}

/* Finds the dotted path of the first section below `record` that has the key. */
static bool find_section(const Record *record, const char *key, ShortText *path)
{
    for (const Field *field = record->fields; field && field->name; field++) {
        if (field->kind != FIELD_RECORD)
            continue;
        if (names_has_field(field->record, key)) {
            *path = short_printf("%s", field->name);
            return true;
        }
        if (find_section(field->record, key, path)) {
            *path = short_printf("%s.%s", field->name, path->text);
            return true;
        }
    }
    return false;
}

static bool explain_misnomer(const Misnomer *misnomers, const char *name, Error *error)
{
    for (const Misnomer *known = misnomers; known && known->name; known++) {
        if (text_equal(known->name, name)) {
            error_append(error, "; %s", known->fix);
            return true;
        }
    }
    return false;
}

static bool unknown_key(const TreeEntry *entry, const Record *record, const Record *common,
                        const char *what, Error *error)
{
    error_set_at(error, entry->place, "%s has no key '%s'", what, entry->key);
    if (explain_misnomer(record->misnomers, entry->key, error))
        return false;
    bool valueless = entry->value->kind == TREE_NULL;
    ShortText section;
    if (valueless && isdigit((unsigned char)*entry->key)) {
        error_append(error, "; a value needs a key, and a comma ends it, so write numbers with a "
                            "decimal point, and several of them as [a, b]");
    } else if (find_section(record, entry->key, &section)) {
        error_append(error, "; it belongs inside '%s', as %s.%s", section.text, section.text,
                     entry->key);
    } else if (strchr(entry->key, '[') && !entry->place.line) {
        error_append(error, "; a position follows a dot, as in model.layers.2.units");
    } else if (text_equal(entry->key, "lr") && names_has_field(record, "learning_rate")) {
        error_append(error, "; did you mean 'learning_rate'?");
    } else if (valueless && strpbrk(entry->key, ":=")) {
        error_append(error, "; write 'key: value', with a colon and a space");
    } else {
        Hint hint = {.given = entry->key};
        offer_fields(&hint, record);
        if (common)
            offer_fields(&hint, common);
        hint_explain(&hint, error);
    }
    return false;
}

bool names_check_keys(const Tree *map, const Record *record, const Record *common, const char *what,
                      Error *error)
{
    for (size_t i = 0; i < map->count; i++) {
        const char *key = map->entries[i].key;
        bool is_common = common && (text_equal(key, "type") || names_has_field(common, key));
        if (!is_common && !names_has_field(record, key))
            return unknown_key(&map->entries[i], record, common, what, error);
    }
    return true;
}

const char **component_aliases(MemoryPool *pool, const ComponentType *type)
{
    const char **aliases = NULL;
    size_t count = 0;
    for (const char *rest = type->aliases; rest && *rest; rest += strspn(rest, " ")) {
        size_t length = strcspn(rest, " ");
        POOL_PUSH(pool, aliases, count, pool_printf(pool, "%.*s", (int)length, rest));
        rest += length;
    }
    POOL_PUSH(pool, aliases, count, NULL);
    return aliases;
}

static bool has_name(const ComponentType *type, const char *name)
{
    for (const char *rest = type->aliases; rest && *rest; rest += strspn(rest, " ")) {
        size_t length = strcspn(rest, " ");
        if (strncmp(rest, name, length) == 0 && !name[length])
            return true;
        rest += length;
    }
    return text_equal(type->name, name);
}

static void unknown_type(MemoryPool *pool, const Family *family, const Tree *name, Error *error)
{
    Hint hint = {.given = name->text};
    for (const ComponentType *const *type = family->types; *type; type++) {
        hint_offer(&hint, (*type)->name);
        for (const char **alias = component_aliases(pool, *type); *alias; alias++)
            hint_offer(&hint, *alias);
    }
    error_set_at(error, name->place, "there is no %s '%s'", family->noun, name->text);
    if (text_equal(name->text, "None"))
        error_append(error, "; Python's None is null in a spec");
    if (strchr(name->text, '(') || strstr(name->text, "keras.")) {
        error_append(error, "; a spec is not Python: write Name, or {type: Name, option: value}");
        hint_explain_fully(&hint, error);
    } else if (explain_misnomer(family->misnomers, name->text, error)) {
        hint_free(&hint);
    } else {
        keras_names_explain(family->noun, &hint, error);
    }
}

const ComponentType *names_find_type(MemoryPool *pool, const Family *family, const Tree *name,
                                     Error *error)
{
    for (const ComponentType *const *type = family->types; *type; type++)
        if (has_name(*type, name->text))
            return *type;
    unknown_type(pool, family, name, error);
    return NULL;
}
