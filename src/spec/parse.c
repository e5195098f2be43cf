/* libyaml's events to a tree, within the limits of tree.h. */
#include "base/hint.h"
#include "spec/tree.h"

#include <yaml.h>

#include "base/json.h"

/* A subtree with the size it would have if its aliases were copies. */
typedef struct Parsed {
    const Tree *tree;
    size_t nodes, height;
} Parsed;

typedef struct Parser {
    MemoryPool *pool;
    Error *error;
    const char *file;
    Bytes source;
    yaml_parser_t yaml;
    yaml_event_t event;
    size_t nodes;
    Parsed *anchored;
    size_t anchor_count;
    json_t *anchors; /* name to index; JSON objects serve as hash tables here */
} Parser;

static Place place_of(const Parser *parser, yaml_mark_t mark)
{
    return (Place){parser->file, (int)mark.line + 1, (int)mark.column + 1};
}

static Place here(const Parser *parser)
{
    return place_of(parser, parser->event.start_mark);
}

static Place place_of_byte(const Parser *parser, size_t offset)
{
    const char *bytes = parser->source.data;
    Place place = {parser->file, 1, 1};
    for (size_t i = 0; i < size_min(offset, parser->source.size); i++) {
        place.line += bytes[i] == '\n';
        place.column = bytes[i] == '\n' ? 1 : place.column + 1;
    }
    return place;
}

static bool indented_with_tab(const Parser *parser, size_t line)
{
    const char *at = parser->source.data, *end = at + parser->source.size;
    for (; at < end && line; at++)
        line -= *at == '\n';
    while (at < end && (*at == ' ' || *at == '\0')) /* zeros are halves of UTF-16 characters */
        at++;
    return at < end && *at == '\t';
}

/* What libyaml's complaints usually come from. Some arise only on a later line than the mistake. */
static const struct Advice {
    const char *problem, *fix;
    bool at_context;
} advice[] = {
    {"could not find expected ':'", "write 'key: value' or '- item', each with its space", true},
    {"did not find expected ',' or '}'", "close this { with }, and put commas between its pairs",
     true},
    {"did not find expected ',' or ']'", "close this [ with ], and put commas between its items",
     true},
    {"found unexpected end of stream", "close this quote", true},
    {"did not find expected key", "indent this line as far as the others of its map", false},
    {"did not find expected '-'", "indent this line as far as the others of its list", false},
    {"did not find expected node content", "a value or a closing bracket is missing", false},
    {"mapping values are not allowed", "check the indentation, or quote text that has ': '", false},
    {"block sequence entries are not allowed", "begin the list on a new line, or write [a, b]",
     false},
    {"did not find expected alphabetic", "quote text that begins with * or &", false},
    {"found character that cannot start", "quote text that begins with this character", false},
    {"found unknown escape", "put text that has a backslash in single quotes", false},
    {"did not find expected hexdecimal", "put text that has a backslash in single quotes", false},
};

static bool syntax_error(const Parser *parser)
{
    const yaml_parser_t *yaml = &parser->yaml;
    if (yaml->error == YAML_MEMORY_ERROR || !yaml->problem)
        memory_exhausted();
    if (yaml->error == YAML_READER_ERROR)
        return fail_at(parser->error, place_of_byte(parser, yaml->problem_offset),
                       "this is not text in UTF-8 (%s); a spec is a YAML file, saved as UTF-8",
                       yaml->problem);
    Place place = place_of(parser, yaml->problem_mark);
    if (indented_with_tab(parser, yaml->problem_mark.line))
        return fail_at(parser->error, place, "this line is indented with a tab; use spaces");
    for (const struct Advice *known = advice; known < advice + COUNT_OF(advice); known++)
        if (text_starts_with(yaml->problem, known->problem))
            return fail_at(parser->error,
                           known->at_context ? place_of(parser, yaml->context_mark) : place,
                           "invalid YAML (%s); %s", yaml->problem, known->fix);
    error_set_at(parser->error, place, "invalid YAML: %s", yaml->problem);
    if (yaml->context)
        error_append(parser->error, " (%s, from line %zu)", yaml->context,
                     yaml->context_mark.line + 1);
    return false;
}

static bool advance(Parser *parser)
{
    yaml_event_delete(&parser->event);
    return yaml_parser_parse(&parser->yaml, &parser->event) || syntax_error(parser);
}

static bool within_limits(Parser *parser, size_t more_nodes, size_t depth)
{
    parser->nodes += more_nodes;
    if (depth > TREE_MAX_DEPTH)
        return fail_at(parser->error, here(parser), "nested deeper than the limit of %d levels",
                       TREE_MAX_DEPTH);
    if (parser->nodes > TREE_MAX_NODES)
        return fail_at(parser->error, here(parser),
                       "with its aliases expanded, the spec is past the limit of %s nodes",
                       format_count(TREE_MAX_NODES).text);
    return true;
}

static bool parse_alias(Parser *parser, size_t depth, Parsed *out)
{
    const char *name = (const char *)parser->event.data.alias.anchor, *known;
    json_t *index = json_object_get(parser->anchors, name);
    if (index) {
        *out = parser->anchored[json_integer_value(index)];
        return within_limits(parser, out->nodes, depth + out->height);
    }
    Hint hint = {.given = name};
    json_object_foreach (parser->anchors, known, index)
        hint_offer(&hint, known);
    error_set_at(parser->error, here(parser), "*%s has no complete &%s before it", name, name);
    hint_explain(&hint, parser->error);
    return false;
}

static bool means_null(const char *text)
{
    return !*text || text_equal(text, "~") || text_equal(text, "null") ||
           text_equal(text, "Null") || text_equal(text, "NULL");
}

static bool parse_scalar(Parser *parser, Parsed *out)
{
    const char *text = (const char *)parser->event.data.scalar.value;
    const char *tag = (const char *)parser->event.data.scalar.tag;
    if (strlen(text) != parser->event.data.scalar.length)
        return fail_at(parser->error, here(parser), "this text has a NUL character; remove it");
    Tree *scalar = tree_scalar(parser->pool, text, here(parser));
    scalar->is_text = parser->event.data.scalar.style != YAML_PLAIN_SCALAR_STYLE ||
                      (tag && text_equal(tag, YAML_STR_TAG));
    if (!scalar->is_text && means_null(text))
        scalar->kind = TREE_NULL;
    *out = (Parsed){scalar, 1, 0};
    return true;
}

static bool parse_node(Parser *parser, size_t depth, Parsed *out);

/* Parses the node at the current event as a part of `parent`, and moves past it. */
static const Tree *parse_child(Parser *parser, size_t depth, Parsed *parent)
{
    Parsed child;
    if (!parse_node(parser, depth + 1, &child) || !advance(parser))
        return NULL;
    parent->nodes += child.nodes;
    parent->height = size_max(parent->height, child.height + 1);
    return child.tree;
}

static bool parse_list(Parser *parser, size_t depth, Parsed *out)
{
    Tree *list = tree_new(parser->pool, TREE_LIST, here(parser));
    *out = (Parsed){list, 1, 1};
    if (!advance(parser))
        return false;
    while (parser->event.type != YAML_SEQUENCE_END_EVENT) {
        Place place = here(parser);
        const Tree *item = parse_child(parser, depth, out);
        if (!item)
            return false;
        POOL_PUSH(parser->pool, list->entries, list->count, (TreeEntry){NULL, place, item});
    }
    return true;
}

static void add_entry(Parser *parser, Tree *map, json_t *lines, TreeEntry entry)
{
    json_object_set_new(lines, entry.key, json_integer(entry.place.line));
    POOL_PUSH(parser->pool, map->entries, map->count, entry);
}

/* The map's own keys win over merged ones, and earlier sources over later ones. */
static bool merge(Parser *parser, Tree *map, json_t *lines, const Tree *source)
{
    if (source->kind != TREE_MAP && source->kind != TREE_LIST)
        return fail_at(parser->error, source->place, "'<<' takes a map, as in <<: *name");
    for (size_t i = 0; i < source->count; i++) {
        TreeEntry entry = source->entries[i];
        if (source->kind == TREE_LIST && !merge(parser, map, lines, entry.value))
            return false;
        if (source->kind == TREE_MAP && !json_object_get(lines, entry.key))
            add_entry(parser, map, lines, entry);
    }
    return true;
}

static bool parse_entries(Parser *parser, size_t depth, Tree *map, json_t *lines, Parsed *out)
{
    const Tree *merged = NULL;
    while (parser->event.type != YAML_MAPPING_END_EVENT) {
        Place place = here(parser);
        const Tree *key = parse_child(parser, depth, out);
        const Tree *value = key ? parse_child(parser, depth, out) : NULL;
        if (!value)
            return false;
        if (!key->text)
            return fail_at(parser->error, place, "a key must be a name, not a list or a map");
        const json_t *first = json_object_get(lines, key->text);
        if (first)
            return fail_at(parser->error, place,
                           "'%s' is given twice (first on line %d); remove one", key->text,
                           (int)json_integer_value(first));
        if (!key->is_text && text_equal(key->text, "<<")) {
            json_object_set_new(lines, key->text, json_integer(place.line));
            merged = value;
        } else {
            add_entry(parser, map, lines, (TreeEntry){key->text, place, value});
        }
    }
    return !merged || merge(parser, map, lines, merged);
}

static bool parse_map(Parser *parser, size_t depth, Parsed *out)
{
    Tree *map = tree_new(parser->pool, TREE_MAP, here(parser));
    *out = (Parsed){map, 1, 1};
    json_t *lines = json_object();
    bool ok = advance(parser) && parse_entries(parser, depth, map, lines, out);
    json_decref(lines);
    return ok;
}

/* `depth` counts the lists and maps around the node. Ends on the node's last event. */
static bool parse_node(Parser *parser, size_t depth, Parsed *out)
{
    yaml_event_type_t type = parser->event.type;
    if (type == YAML_ALIAS_EVENT)
        return parse_alias(parser, depth, out);

    /* The other three kinds of event begin with the same two members. */
    const char *anchor = (const char *)parser->event.data.scalar.anchor;
    const char *tag = (const char *)parser->event.data.scalar.tag;
    if (tag && (!text_starts_with(tag, "tag:yaml.org,2002:") || strstr(tag, "python/")))
        return fail_at(parser->error, here(parser), "the tag %s means nothing here; remove it",
                       tag);
    anchor = anchor ? pool_text(parser->pool, anchor) : NULL;

    bool ok = within_limits(parser, 1, depth + (type != YAML_SCALAR_EVENT)) &&
              (type == YAML_SCALAR_EVENT           ? parse_scalar(parser, out)
               : type == YAML_SEQUENCE_START_EVENT ? parse_list(parser, depth, out)
                                                   : parse_map(parser, depth, out));
    if (ok && anchor) {
        json_object_set_new(parser->anchors, anchor, json_integer((long)parser->anchor_count));
        POOL_PUSH(parser->pool, parser->anchored, parser->anchor_count, *out);
    }
    return ok;
}

static const Tree *parse_stream(Parser *parser)
{
    const Tree *root = tree_new(parser->pool, TREE_NULL, (Place){parser->file, 1, 1});
    while (advance(parser)) {
        if (parser->event.type == YAML_STREAM_END_EVENT)
            return root;
        if (parser->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        Parsed document;
        Place start = here(parser);
        if (!advance(parser) || !parse_node(parser, 0, &document))
            return NULL;
        if (document.tree->kind == TREE_NULL)
            continue;
        if (root->kind != TREE_NULL) {
            error_set_at(parser->error, start, "a second document begins here; a spec has one");
            return NULL;
        }
        root = document.tree;
    }
    return NULL;
}

const Tree *tree_parse(MemoryPool *pool, Bytes yaml, const char *file, Error *error)
{
    Parser parser = {.pool = pool, .error = error, .file = pool_text(pool, file), .source = yaml};
    if (!yaml_parser_initialize(&parser.yaml))
        memory_exhausted();
    yaml_parser_set_input_string(&parser.yaml, yaml.data, yaml.size);
    parser.anchors = json_object();
    const Tree *root = parse_stream(&parser);
    json_decref(parser.anchors);
    yaml_event_delete(&parser.event);
    yaml_parser_delete(&parser.yaml);
    return root;
}

const Tree *tree_load(MemoryPool *pool, const char *path, Error *error)
{
    Bytes yaml;
    if (path_is_folder(path)) {
        error_set(error, STATUS_USAGE,
                  "%s: is a directory; name a spec, such as the spec.yaml of a run", path);
        return NULL;
    }
    if (!file_read(pool, path, TREE_MAX_BYTES, STATUS_USAGE, &yaml, error))
        return NULL;
    return tree_parse(pool, yaml, path, error);
}
