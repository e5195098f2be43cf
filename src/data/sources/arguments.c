#include "data/sources/arguments.h"

#include "formats/bytes.h"

/* The length of NAME in NAME=PATH, or 0. A file that exists is a path, whatever its name. */
static size_t name_length(const char *argument)
{
    size_t length = strcspn(argument, "={");
    if (argument[length] != '=' || path_exists(argument))
        return 0;
    bool is_pattern = memchr(argument, '/', length) && strpbrk(argument, "*?[");
    return is_pattern ? 0 : length;
}

/* A path, or a map of options in YAML. */
static bool read_argument(MemoryPool *pool, const char *option, const char *value, SourceSpec *spec,
                          Error *error)
{
    bool is_map = *value == '{' && !path_exists(value);
    const Tree *tree = is_map ? tree_parse(pool, bytes_of_text(value), option, error)
                              : tree_text(pool, value, (Place){.file = option});
    if (!tree)
        return false;
    return source_spec_read(pool, option, tree, spec, error);
}

bool source_specs_from_arguments(MemoryPool *pool, const char *option, const char *const *arguments,
                                 size_t count, List *sources, Error *error)
{
    Place place = {.file = option};
    SourceSpec *items = pool_alloc(pool, count, sizeof *items);
    const char **keys = pool_alloc(pool, count, sizeof *keys);
    Place *places = pool_alloc(pool, count, sizeof *places);
    *sources = (List){.items = items, .places = places};
    for (size_t i = 0; i < count; i++) {
        size_t length = name_length(arguments[i]);
        const char *value = arguments[i] + (length ? length + 1 : 0);
        keys[i] = pool_printf(pool, "%.*s", (int)length, arguments[i]);
        if (count > 1 && (!length || list_find(sources, keys[i]) >= 0))
            return fail_at(error, place, "give it once, or once for each name as NAME=FILE");
        if (!read_argument(pool, option, value, &items[i], error))
            return false;
        places[i] = place;
        sources->keys = length ? keys : NULL;
        sources->count++;
    }
    return true;
}
