#include "data/sources/inventory.h"

#include "base/os/inputs.h"
#include "data/sources/registry.h"

/* A source that cannot be read is reported by whoever opens it. Its files are kept all the same. */
static void find_files(const char *path, const char *dir)
{
    MemoryPool pool = {0};
    DataSource source = {.path = path, .dir = dir, .pool = &pool};
    Error ignored;
    bool identified = source_identify(&source, &ignored);
    for (size_t i = 0; i < source.file_count; i++)
        inputs_add(source.files[i]);
    if (identified && source.format->add_inputs)
        source.format->add_inputs(&source);
    pool_free(&pool);
}

static void add_sources(const List *sources, const char *dir)
{
    MemoryPool pool = {0};
    for (size_t i = 0; i < sources->count; i++) {
        const SourceSpec *source = &LIST_AT(*sources, SourceSpec, i);
        inputs_add_source(path_join(&pool, dir, source->path), dir, find_files);
        if (source->folder)
            inputs_add_source(path_join(&pool, dir, source->folder), dir, find_files);
    }
    pool_free(&pool);
}

void inventory_add_split(const SplitSpec *split, const char *dir)
{
    add_sources(&split->x, dir);
    add_sources(&split->y, dir);
}
