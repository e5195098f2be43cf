#include "init/peek.h"

#include "data/sources/registry.h"

DataSource *peek_open(MemoryPool *pool, PeekRequest request, const char *format, Error *error)
{
    const Place place = {.file = "cnet init"};
    DataSource *source = POOL_NEW(pool, DataSource);
    *source = (DataSource){
        .path = request.path, .dir = ".", .split = request.split, .learns = true, .pool = pool};
    bool is_text = text_equal(format, texts_format.name) && path_is_folder(request.path);
    if (!(is_text ? source_identify_texts : source_identify)(source, error))
        return NULL;
    if (!text_equal(source->format->name, format)) {
        error_set(error, STATUS_DATA, "%s is %s, where the rest of the data is %s; give one kind",
                  source->path, source->format->name, format);
        return NULL;
    }
    PortFeed *feed = POOL_NEW(pool, PortFeed);
    *feed = (PortFeed){
        .port = {.name = request.is_target ? "y" : "x",
                 .kind = request.is_target ? PORT_INDICES : PORT_VALUES,
                 .shape = SHAPE(1),
                 .is_target = request.is_target},
        .options = source_spec_of_path(pool, request.path, place),
        .is_alone = true,
        .is_implied = request.is_target,
        .source = source,
    };
    if (request.key)
        source_spec_set(pool, &feed->options, "key", tree_text(pool, request.key, place));
    if (is_text && !request.is_target) {
        Tree *features = tree_new(pool, TREE_MAP, place);
        tree_add(pool, features, "text", tree_text(pool, "TextVectorization", place));
        source_spec_set(pool, &feed->options, "features", features);
    }
    POOL_PUSH(pool, source->feeds, source->feed_count, feed);
    return source->format->open(source, error) ? source : NULL;
}
