/* libyaml's events to a tree, within the limits of tree.h. */
#include "spec/tree.h"

#include <yaml.h>

#include "base/text/hint.h"
#include "base/text/name_table.h"
#include "spec/syntax_error.h"
#include "spec/tidy.h"

/* A subtree with the size it would have if its aliases were copies. */
typedef struct ParsedNode {
    const Tree *tree;
    size_t nodes, height;
    const char *anchor; /* its name, if it is among the anchored */
} ParsedNode;

typedef struct TreeParser {
    MemoryPool *pool;
    Error *error;
    const char *file;
    Bytes source;
    yaml_parser_t yaml;
    yaml_event_t event;
    size_t nodes;
    ParsedNode *anchored;
    size_t anchor_count;
    NameTable anchors;   /* where each name is in `anchored` */
    MemoryPool *scratch; /* owns this struct, and what the tree does not need */
} TreeParser;

static Place here(const TreeParser *parser)
{
    return place_of_mark(parser->file, parser->event.start_mark);
}

static bool advance(TreeParser *parser)
{
    yaml_event_delete(&parser->event);
    if (yaml_parser_parse(&parser->yaml, &parser->event))
        return true;
    syntax_error_explain(&parser->yaml, parser->source, parser->file, parser->error);
    return false;
}

/* Fails if they take the tree past a limit. */
static bool count_nodes(TreeParser *parser, size_t more_nodes, size_t depth)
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

static bool parse_alias(TreeParser *parser, size_t depth, ParsedNode *out)
{
    const char *name = (const char *)parser->event.data.alias.anchor;
    size_t index = name_table_find(&parser->anchors, name);
    if (index != NAME_ABSENT) {
        *out = parser->anchored[index];
        return count_nodes(parser, out->nodes, depth + out->height);
    }
    Hint hint = {.given = name};
    for (size_t i = 0; i < parser->anchor_count; i++)
        hint_offer(&hint, parser->anchored[i].anchor);
    error_set_at(parser->error, here(parser), "*%s has no complete &%s before it", name, name);
    hint_explain(&hint, parser->error);
    return false;
}

static bool means_null(const char *text)
{
    return !*text || text_equal(text, "~") || text_equal(text, "null") ||
           text_equal(text, "Null") || text_equal(text, "NULL");
}

static bool parse_scalar(TreeParser *parser, ParsedNode *out)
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
    *out = (ParsedNode){.tree = scalar, .nodes = 1};
    return true;
}

static bool parse_node(TreeParser *parser, size_t depth, ParsedNode *out);

/* Parses the node at the current event as a part of `parent`, and moves past it. */
static const Tree *parse_child(TreeParser *parser, size_t depth, ParsedNode *parent)
{
    ParsedNode child;
    if (!parse_node(parser, depth + 1, &child))
        return NULL;
    if (!advance(parser))
        return NULL;
    parent->nodes += child.nodes;
    parent->height = size_max(parent->height, child.height + 1);
    return child.tree;
}

static bool parse_list(TreeParser *parser, size_t depth, ParsedNode *out)
{
    Tree *list = tree_new(parser->pool, TREE_LIST, here(parser));
    *out = (ParsedNode){.tree = list, .nodes = 1, .height = 1};
    if (!advance(parser))
        return false;
    while (parser->event.type != YAML_SEQUENCE_END_EVENT) {
        Place place = here(parser);
        const Tree *item = parse_child(parser, depth, out);
        if (!item)
            return false;
        POOL_PUSH(parser->pool, list->entries, list->count,
                  (TreeEntry){.place = place, .value = item});
    }
    return true;
}

static void add_entry(TreeParser *parser, Tree *map, NameTable *lines, TreeEntry entry)
{
    name_table_add(parser->scratch, lines, entry.key, (size_t)entry.place.line);
    POOL_PUSH(parser->pool, map->entries, map->count, entry);
}

/* The map's own keys win over merged ones, and earlier sources over later ones. */
static bool merge(TreeParser *parser, Tree *map, NameTable *lines, const Tree *source)
{
    if (source->kind != TREE_MAP && source->kind != TREE_LIST)
        return fail_at(parser->error, source->place, "'<<' takes a map, as in <<: *name");
    for (size_t i = 0; i < source->count; i++) {
        TreeEntry entry = source->entries[i];
        if (source->kind == TREE_LIST && !merge(parser, map, lines, entry.value))
            return false;
        if (source->kind == TREE_MAP && name_table_find(lines, entry.key) == NAME_ABSENT)
            add_entry(parser, map, lines, entry);
    }
    return true;
}

static bool parse_entries(TreeParser *parser, size_t depth, Tree *map, NameTable *lines,
                          ParsedNode *out)
{
    const Tree *merged = NULL;
    while (parser->event.type != YAML_MAPPING_END_EVENT) {
        Place place = here(parser);
        const Tree *key = parse_child(parser, depth, out);
        if (!key)
            return false;
        const Tree *value = parse_child(parser, depth, out);
        if (!value)
            return false;
        if (!key->text)
            return fail_at(parser->error, place, "a key must be a name, not a list or a map");
        size_t first = name_table_find(lines, key->text);
        if (first != NAME_ABSENT)
            return fail_at(parser->error, place,
                           "'%s' is given twice (first on line %d); remove one", key->text,
                           (int)first);
        if (!key->is_text && text_equal(key->text, "<<")) {
            name_table_add(parser->scratch, lines, key->text, (size_t)place.line);
            merged = value;
        } else {
            add_entry(parser, map, lines,
                      (TreeEntry){.key = key->text, .place = place, .value = value});
        }
    }
    return !merged || merge(parser, map, lines, merged);
}

static bool parse_map(TreeParser *parser, size_t depth, ParsedNode *out)
{
    Tree *map = tree_new(parser->pool, TREE_MAP, here(parser));
    *out = (ParsedNode){.tree = map, .nodes = 1, .height = 1};
    if (!advance(parser))
        return false;
    NameTable lines = {0}; /* the line of each key so far */
    return parse_entries(parser, depth, map, &lines, out);
}

/* A name that is used again stands for the later node. */
static void add_anchor(TreeParser *parser, const char *name, ParsedNode node)
{
    size_t index = name_table_add(parser->scratch, &parser->anchors, name, parser->anchor_count);
    node.anchor = name;
    if (index < parser->anchor_count)
        parser->anchored[index] = node;
    else
        POOL_PUSH(parser->scratch, parser->anchored, parser->anchor_count, node);
}

/* `depth` counts the lists and maps around the node. Ends on the node's last event. */
static bool parse_node(TreeParser *parser, size_t depth, ParsedNode *out)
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
    anchor = anchor ? pool_text(parser->scratch, anchor) : NULL;

    if (!count_nodes(parser, 1, type == YAML_SCALAR_EVENT ? depth : depth + 1))
        return false;
    bool ok;
    if (type == YAML_SCALAR_EVENT)
        ok = parse_scalar(parser, out);
    else if (type == YAML_SEQUENCE_START_EVENT)
        ok = parse_list(parser, depth, out);
    else
        ok = parse_map(parser, depth, out);
    if (ok && anchor)
        add_anchor(parser, anchor, *out);
    return ok;
}

static const Tree *parse_stream(TreeParser *parser)
{
    Place top = {.file = parser->file, .line = 1, .column = 1};
    const Tree *root = tree_new(parser->pool, TREE_NULL, top);
    while (advance(parser)) {
        if (parser->event.type == YAML_STREAM_END_EVENT)
            return root;
        if (parser->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        ParsedNode document;
        Place start = here(parser);
        if (!advance(parser))
            return NULL;
        if (!parse_node(parser, 0, &document))
            return NULL;
        /* A lone ~ is kept, since a field for a path takes it for the home folder. */
        if (document.tree->kind == TREE_NULL && !text_equal(document.tree->text, "~"))
            continue;
        if (root->kind != TREE_NULL) {
            error_set_at(parser->error, start, "a second document begins here; a spec has one");
            return NULL;
        }
        root = document.tree;
    }
    return NULL;
}

static void release_parser(void *owned)
{
    TreeParser *parser = owned;
    yaml_event_delete(&parser->event);
    yaml_parser_delete(&parser->yaml);
}

const Tree *tree_parse(MemoryPool *pool, Bytes yaml, const char *file, Error *error)
{
    yaml = tidy_yaml(pool, yaml);
    MemoryPool scratch = {0};
    TreeParser *parser = pool_own(&scratch, sizeof *parser, release_parser);
    *parser = (TreeParser){.pool = pool,
                           .error = error,
                           .file = pool_text(pool, file),
                           .source = yaml,
                           .scratch = &scratch};
    if (!yaml_parser_initialize(&parser->yaml))
        memory_exhausted();
    yaml_parser_set_input_string(&parser->yaml, yaml.data, yaml.size);
    const Tree *root = parse_stream(parser);
    pool_free(&scratch);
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
