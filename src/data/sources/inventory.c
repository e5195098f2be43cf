#include "data/sources/inventory.h"

#include "base/os/inputs.h"
#include "base/os/pipe.h"
#include "data/sources/registry.h"

/* A source that cannot be read is reported by whoever opens it. Its files are kept all the same. */
static void find_files(const char *path, const char *dir)
{
    if (path_is_descriptor(path) || path_is_pipe(path)) /* it may be meant for another reader */
        return;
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

void inventory_add_path(const char *path, const char *dir)
{
    inputs_add_source(path, dir, find_files);
}

static void add_source(const SourceSpec *source, const char *dir)
{
    MemoryPool pool = {0};
    inputs_add_source(path_join(&pool, dir, source->path), dir, find_files);
    if (source->folder)
        inputs_add_source(path_join(&pool, dir, source->folder), dir, find_files);
    pool_free(&pool);
}

void inventory_add_split(const SplitSpec *split, const char *dir)
{
    for (size_t i = 0; i < split->x.count; i++)
        add_source(&LIST_AT(split->x, SourceSpec, i), dir);
    for (size_t i = 0; i < split->y.count; i++)
        add_source(&LIST_AT(split->y, SourceSpec, i), dir);
    if (split->sample_weight.path)
        add_source(&split->sample_weight, dir);
}
