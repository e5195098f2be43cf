#include "predict/sinks/image_names.h"

#include <limits.h>

#include "base/os/path.h"
#include "base/text/json.h"
#include "base/text/unicode.h"

enum { MAX_STEM_BYTES = NAME_MAX - 16 }; /* leaves room for a number and the ending */

/* The length of the folders that all begin with. An empty path is that of a corrupt row. */
static size_t shared_length(const char *const *files, size_t count)
{
    const char *first = NULL;
    size_t length = 0;
    for (size_t i = 0; i < count; i++) {
        if (!*files[i])
            continue;
        if (!first) {
            first = files[i];
            length = strlen(first);
        }
        size_t same = 0;
        while (same < length && files[i][same] == first[same])
            same++;
        length = same;
    }
    while (length && first[length - 1] != '/')
        length--;
    return length;
}

/* The path without its ending, and without the steps that lead anywhere but down. */
static const char *stem_of(MemoryPool *pool, const char *path)
{
    Text stem = {0};
    const char *name = path_name(path);
    for (const char *step = path; step < name; step += strcspn(step, "/") + 1) {
        size_t length = strcspn(step, "/");
        bool leads_down = length > 2 || strspn(step, ".") < length;
        if (leads_down)
            text_write(&stem, step, length + 1);
    }
    const char *dot = strrchr(name, '.');
    size_t length = dot && dot != name ? (size_t)(dot - name) : strlen(name);
    text_write(&stem, name, size_min(length, unicode_cut_bytes(name, MAX_STEM_BYTES)));
    return text_finish(&stem, pool);
}

/* `taken` maps each stem to the last number that was tried after it, so that a file that is listed
 * a million times takes no longer than a million files. */
static const char *free_stem(MemoryPool *pool, json_t *taken, const char *wanted)
{
    json_t *number = json_object_get(taken, wanted);
    const char *stem = wanted;
    while (json_object_get(taken, stem)) {
        json_integer_set(number, json_integer_value(number) + 1);
        stem = pool_printf(pool, "%s.%lld", wanted, (long long)json_integer_value(number));
    }
    json_object_set_new_nocheck(taken, stem, json_integer(0));
    return stem;
}

const char **image_names_of_files(MemoryPool *pool, const char *const *files, size_t count)
{
    MemoryPool scratch = {0};
    json_t *taken = json_object();
    size_t shared = shared_length(files, count);
    const char **names = pool_alloc(pool, count, sizeof *names);
    const char **stems = pool_alloc(&scratch, count, sizeof *stems);
    /* All that can stay are claimed first, so that no numbered name displaces one of them. */
    for (size_t i = 0; i < count; i++) {
        stems[i] = *files[i] ? stem_of(&scratch, files[i] + shared) : "unnamed";
        if (!json_object_get(taken, stems[i]))
            names[i] = pool_printf(pool, "%s.png", free_stem(&scratch, taken, stems[i]));
    }
    for (size_t i = 0; i < count; i++)
        if (!names[i])
            names[i] = pool_printf(pool, "%s.png", free_stem(&scratch, taken, stems[i]));
    json_decref(taken);
    pool_free(&scratch);
    return names;
}
