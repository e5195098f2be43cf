/* Finding a file that was renamed on its way here: t10k-images.idx3-ubyte for
 * t10k-images-idx3-ubyte.gz. */
#include <ctype.h>
#include <errno.h>
#include <unistd.h>

#include "base/hint.h"
#include "data/sources/source.h"

/* In lower case, without .gz, and with one mark for dots, dashes and underscores. */
static char *essence(MemoryPool *pool, const char *name)
{
    char *plain = pool_text(pool, name);
    for (char *at = plain; *at; at++)
        *at = strchr("._", *at) ? '-' : (char)tolower((unsigned char)*at);
    while (text_ends_with(plain, "-gz"))
        plain[strlen(plain) - 3] = '\0';
    return plain;
}

static bool same_content(const char *one, const char *other, bool *same, Error *error)
{
    Stream *a = stream_open(one, NULL, error), *b = a ? stream_open(other, NULL, error) : NULL;
    Bytes left, right;
    bool ok = b;
    while (ok && (ok = stream_peek(a, 1, &left, error) && stream_peek(b, 1, &right, error))) {
        size_t size = size_min(left.size, right.size);
        *same = size ? memcmp(left.data, right.data, size) == 0 : left.size == right.size;
        if (!size || !*same)
            break;
        stream_consume(a, size);
        stream_consume(b, size);
    }
    stream_close(a);
    stream_close(b);
    return ok;
}

static void explain_absence(MemoryPool *pool, const char *path, char **names, size_t count,
                            Error *error)
{
    const char *name = essence(pool, path_name(path));
    error_set(error, STATUS_DATA, "%s: no such file", path);
    if (text_ends_with(name, "-ubyte") &&
        (text_starts_with(name, "train-") || text_starts_with(name, "t10k-"))) {
        error_append(error, "; run scripts/fetch-data to download MNIST, or say where it is with "
                            "--data-dir");
    } else if (!path_is_folder(path_folder(pool, path))) {
        error_append(error, ", nor is there a folder %s", path_folder(pool, path));
    } else {
        Hint hint = {.given = path_name(path)};
        for (size_t i = 0; i < count; i++)
            hint_offer(&hint, names[i]);
        if (hint.nearest && hint.distance <= 2)
            hint_explain(&hint, error);
        else
            text_free(&hint.all);
    }
}

const char *source_locate(MemoryPool *pool, const char *path, Notices *notices, Error *error)
{
    /* Some unpackers put a file in a folder of the same name. */
    const char *nested = path_join(pool, path, path_name(path));
    bool is_nested = path_exists(nested) && !path_is_folder(nested);
    if (!is_nested && (access(path, F_OK) == 0 || errno != ENOENT))
        return path;
    const char *folder = is_nested ? path : path_folder(pool, path);
    const char *wanted = essence(pool, path_name(path)), *found = NULL;
    char **names = NULL;
    size_t count = 0;
    if (path_is_folder(folder) && !folder_list(pool, folder, STATUS_DATA, &names, &count, error))
        return NULL;
    for (size_t i = 0; i < count; i++) {
        const char *candidate = path_join(pool, folder, names[i]);
        if (!text_equal(essence(pool, names[i]), wanted) || path_is_folder(candidate))
            continue;
        bool same = true;
        if (found && !same_content(found, candidate, &same, error))
            return NULL;
        if (!same) {
            error_set(
                error, STATUS_DATA,
                "%s: no such file; it could be %s or %s, but they differ, so name one of them",
                path, path_name(found), names[i]);
            return NULL;
        }
        found = found ? found : candidate;
    }
    if (found)
        notice_note(notices, "using %s for %s", found, path_name(path));
    else
        explain_absence(pool, path, names, count, error);
    return found;
}
