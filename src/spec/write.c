/* A tree to YAML, through libyaml's emitter, which can fail here only for lack of memory. */
#include "spec/tree.h"

#include <ctype.h>
#include <strings.h>
#include <yaml.h>

#include "base/text/unicode.h"

enum {
    FLOW_ENTRIES = 4, /* a map of this many plain values goes on one line */
    IMPLICIT = 1,     /* tells libyaml to leave out a tag or a document marker */
    UNLIMITED_WIDTH = -1,
};

static int collect(void *text, unsigned char *bytes, size_t size)
{
    text_write(text, bytes, size);
    return 1;
}

static void emit(yaml_emitter_t *emitter, int initialized, yaml_event_t *event)
{
    if (!initialized || !yaml_emitter_emit(emitter, event))
        memory_exhausted();
}

/* Whether a YAML reader could take `text`, unquoted, for something else. */
static bool needs_quotes(const char *text)
{
    static const char *const words[] = {"null", "true", "false", "yes", "no", "on", "off"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasecmp(text, words[i]) == 0)
            return true;
    if (strstr(text, "\xc2\xa0")) /* a no-break space, which tidy_yaml may take for a space */
        return true;
    return !isalpha((unsigned char)*text) && *text != '/' && *text != '_';
}

static void emit_scalar(yaml_emitter_t *emitter, const char *text, bool is_text)
{
    MemoryPool pool = {0};
    char *valid = unicode_make_valid(&pool, text); /* a file's name need not be UTF-8 */
    yaml_scalar_style_t style =
        is_text && needs_quotes(text) ? YAML_DOUBLE_QUOTED_SCALAR_STYLE : YAML_ANY_SCALAR_STYLE;
    yaml_event_t event;
    emit(emitter,
         yaml_scalar_event_initialize(&event, NULL, NULL, (yaml_char_t *)valid, (int)strlen(valid),
                                      IMPLICIT, IMPLICIT, style),
         &event);
    pool_free(&pool);
}

static bool is_small(const Tree *tree)
{
    for (size_t i = 0; i < tree->count; i++)
        if (tree->entries[i].value->count)
            return false;
    return tree->kind == TREE_LIST || tree->count <= FLOW_ENTRIES;
}

static void emit_tree(yaml_emitter_t *emitter, const Tree *tree, bool flow);

static void emit_list(yaml_emitter_t *emitter, const Tree *list, bool flow)
{
    yaml_sequence_style_t style = flow ? YAML_FLOW_SEQUENCE_STYLE : YAML_ANY_SEQUENCE_STYLE;
    yaml_event_t event;
    emit(emitter, yaml_sequence_start_event_initialize(&event, NULL, NULL, IMPLICIT, style),
         &event);
    for (size_t i = 0; i < list->count; i++)
        emit_tree(emitter, list->entries[i].value, flow);
    emit(emitter, yaml_sequence_end_event_initialize(&event), &event);
}

static void emit_map(yaml_emitter_t *emitter, const Tree *map, bool flow)
{
    yaml_mapping_style_t style = flow ? YAML_FLOW_MAPPING_STYLE : YAML_ANY_MAPPING_STYLE;
    yaml_event_t event;
    emit(emitter, yaml_mapping_start_event_initialize(&event, NULL, NULL, IMPLICIT, style), &event);
    for (size_t i = 0; i < map->count; i++) {
        emit_scalar(emitter, map->entries[i].key, true);
        emit_tree(emitter, map->entries[i].value, flow);
    }
    emit(emitter, yaml_mapping_end_event_initialize(&event), &event);
}

static void emit_tree(yaml_emitter_t *emitter, const Tree *tree, bool flow)
{
    if (tree->kind == TREE_MAP)
        emit_map(emitter, tree, flow || is_small(tree));
    else if (tree->kind == TREE_LIST)
        emit_list(emitter, tree, flow || is_small(tree));
    else
        emit_scalar(emitter, tree->kind == TREE_NULL ? "null" : tree->text, tree->is_text);
}

static void write_document(Text *text, const Tree *tree, bool flow)
{
    yaml_emitter_t emitter;
    yaml_event_t event;
    if (!yaml_emitter_initialize(&emitter))
        memory_exhausted();
    yaml_emitter_set_output(&emitter, collect, text);
    yaml_emitter_set_unicode(&emitter, true);
    yaml_emitter_set_width(&emitter, UNLIMITED_WIDTH);
    emit(&emitter, yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING), &event);
    emit(&emitter, yaml_document_start_event_initialize(&event, NULL, NULL, NULL, IMPLICIT),
         &event);
    emit_tree(&emitter, tree, flow);
    emit(&emitter, yaml_document_end_event_initialize(&event, IMPLICIT), &event);
    yaml_emitter_delete(&emitter);
}

void tree_write(Text *text, const Tree *tree)
{
    write_document(text, tree, false);
}

void tree_write_line(Text *text, const Tree *tree)
{
    write_document(text, tree, true);
    if (text_ends_with(text_get(text), "\n"))
        text->bytes[--text->length] = '\0';
}

const char *tree_spell(MemoryPool *pool, const Tree *tree)
{
    if (tree->kind == TREE_SCALAR)
        return tree->text;
    Text text = {0};
    tree_write_line(&text, tree);
    return text_finish(&text, pool);
}
