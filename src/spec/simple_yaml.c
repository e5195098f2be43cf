/* Simple YAML is printable ASCII, laid out as libyaml's emitter does it:
 *
 *     key: a plain scalar
 *     map:
 *       flow: {key: ["quoted", 'without escapes']}
 *     list:
 *     - key: 1
 *       other: 2
 *
 * Anything else is declined, mistakes included, so libyaml alone decides what is valid. */
#include "spec/simple_yaml.h"

enum {
    INDENT = 2,
    MAX_KEY_BYTES = 128, /* libyaml has a limit too */
    MAX_KEYS = 64,       /* of a map, which is searched for each new one */
};

typedef struct SimpleYaml {
    MemoryPool *pool;
    const char *file;
    const char *start, *line_start, *at;
    int line;
    char *texts; /* a copy of the YAML, in which a zero is put after each scalar */
} SimpleYaml;

static int column(const SimpleYaml *yaml)
{
    return (int)(yaml->at - yaml->line_start) + 1;
}

static Place here(const SimpleYaml *yaml)
{
    return (Place){.file = yaml->file, .line = yaml->line, .column = column(yaml)};
}

/* Moves past `mark` if it comes next. */
static bool take(SimpleYaml *yaml, const char *mark)
{
    const char *at = yaml->at;
    while (*mark)
        if (*at++ != *mark++)
            return false;
    yaml->at = at;
    return true;
}

/* Moves past a line break and the indentation after it. */
static bool take_line_break(SimpleYaml *yaml)
{
    if (!take(yaml, "\n"))
        return false;
    yaml->line++;
    yaml->line_start = yaml->at;
    while (*yaml->at == ' ')
        yaml->at++;
    return true;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Whether it means nothing special to YAML, even at the start of a scalar. */
static bool is_ordinary(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' || c == '/';
}

static bool is_quote(char c)
{
    return c == '"' || c == '\'';
}

/* The end of the scalar at `at`, or null if none is there. */
static const char *after_scalar(const char *at)
{
    char first = *at++;
    if (is_quote(first)) {
        while (*at >= ' ' && *at <= '~' && *at != '\\' && *at != first)
            at++;
        return *at == first ? at + 1 : NULL;
    }
    if (!is_ordinary(first) && !(first == '-' && is_digit(*at)))
        return NULL;
    while (is_ordinary(*at) || *at == '.' || *at == '-' || *at == '+' || *at == '*' ||
           (*at == ' ' && is_ordinary(at[1])))
        at++;
    return at;
}

/* Moves past a scalar, and returns its text without any quotes; or null. */
static const char *take_text(SimpleYaml *yaml)
{
    const char *end = after_scalar(yaml->at);
    if (!end)
        return NULL;
    int quotes = is_quote(*yaml->at);
    const char *text = yaml->texts + (yaml->at - yaml->start) + quotes;
    yaml->texts[end - yaml->start - quotes] = '\0';
    yaml->at = end;
    return text;
}

bool simple_yaml_is_null(const char *text)
{
    return !*text || text_equal(text, "~") || text_equal(text, "null") ||
           text_equal(text, "Null") || text_equal(text, "NULL");
}

static const Tree *parse_scalar(SimpleYaml *yaml)
{
    Tree *scalar = tree_new(yaml->pool, TREE_SCALAR, here(yaml));
    scalar->is_text = is_quote(*yaml->at);
    scalar->text = take_text(yaml);
    if (!scalar->text)
        return NULL;
    if (!scalar->is_text && simple_yaml_is_null(scalar->text))
        scalar->kind = TREE_NULL;
    return scalar;
}

/* Moves past a key that `map` does not have yet, and its colon. */
static const char *take_key(SimpleYaml *yaml, const Tree *map)
{
    const char *start = yaml->at, *key = take_text(yaml);
    if (!key || yaml->at - start > MAX_KEY_BYTES || !take(yaml, ":"))
        return NULL;
    return map->count < MAX_KEYS && !tree_get(map, key) ? key : NULL;
}

static const Tree *parse_flow(SimpleYaml *yaml, size_t depth)
{
    bool is_map = *yaml->at == '{';
    if (!is_map && *yaml->at != '[')
        return parse_scalar(yaml);
    if (depth == TREE_MAX_DEPTH)
        return NULL;
    Tree *tree = tree_new(yaml->pool, is_map ? TREE_MAP : TREE_LIST, here(yaml));
    yaml->at++;
    while (!take(yaml, is_map ? "}" : "]")) {
        if (tree->count && !take(yaml, ", "))
            return NULL;
        TreeEntry entry = {.place = here(yaml)};
        if (is_map) {
            entry.key = take_key(yaml, tree);
            if (!entry.key || !take(yaml, " "))
                return NULL;
        }
        entry.value = parse_flow(yaml, depth + 1);
        if (!entry.value)
            return NULL;
        POOL_PUSH(yaml->pool, tree->entries, tree->count, entry);
    }
    return tree;
}

static bool is_at_item(const SimpleYaml *yaml)
{
    return yaml->at[0] == '-' && yaml->at[1] == ' ';
}

static bool is_at_key(const SimpleYaml *yaml)
{
    const char *end = after_scalar(yaml->at);
    return end && *end == ':';
}

/* Each of the remaining functions ends at the first mark of the line that follows its node. */
static const Tree *parse_block(SimpleYaml *yaml, size_t depth);

static const Tree *parse_rest_of_line(SimpleYaml *yaml, size_t depth)
{
    const Tree *tree = parse_flow(yaml, depth);
    return tree && take_line_break(yaml) ? tree : NULL;
}

/* From after a dash. */
static const Tree *parse_item(SimpleYaml *yaml, size_t depth)
{
    bool is_block = is_at_item(yaml) || is_at_key(yaml);
    return is_block ? parse_block(yaml, depth) : parse_rest_of_line(yaml, depth);
}

/* From after a colon. A list stands right under its key, and a map further in. */
static const Tree *parse_value(SimpleYaml *yaml, int key_column, size_t depth)
{
    if (take(yaml, " "))
        return parse_rest_of_line(yaml, depth);
    if (!take_line_break(yaml) || column(yaml) != key_column + (is_at_item(yaml) ? 0 : INDENT))
        return NULL;
    return parse_block(yaml, depth);
}

/* A line in another column ends the block. If it suits no block, it ends them all too early. */
static const Tree *parse_block(SimpleYaml *yaml, size_t depth)
{
    if (depth == TREE_MAX_DEPTH)
        return NULL;
    bool is_list = is_at_item(yaml);
    Tree *tree = tree_new(yaml->pool, is_list ? TREE_LIST : TREE_MAP, here(yaml));
    do {
        yaml->at += is_list ? strlen("- ") : 0;
        TreeEntry entry = {.place = here(yaml)};
        if (is_list) {
            entry.value = parse_item(yaml, depth + 1);
        } else {
            entry.key = take_key(yaml, tree);
            entry.value = entry.key ? parse_value(yaml, tree->place.column, depth + 1) : NULL;
        }
        if (!entry.value)
            return NULL;
        POOL_PUSH(yaml->pool, tree->entries, tree->count, entry);
    } while (*yaml->at && column(yaml) == tree->place.column && is_at_item(yaml) == is_list);
    return tree;
}

const Tree *simple_yaml_parse(MemoryPool *pool, const char *yaml, const char *file)
{
    if (strlen(yaml) > TREE_MAX_NODES) /* a shorter text cannot have too many */
        return NULL;
    SimpleYaml reader = {
        .pool = pool,
        .file = file,
        .start = yaml,
        .line_start = yaml,
        .at = yaml,
        .line = 1,
        .texts = pool_text(pool, yaml),
    };
    const Tree *tree = parse_block(&reader, 0);
    return *reader.at ? NULL : tree;
}
