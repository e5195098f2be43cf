#include "data/sources/locate.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <unistd.h>

#include "base/text/hint.h"
#include "base/text/unicode.h"

enum { MAX_TYPOS = 2 }; /* in the name of a file that is suggested */

/* Without .gz, and with one mark for dots, dashes and underscores. ASCII is in lower case, so that
 * fixed prefixes and suffixes can be looked for. */
static char *canonical_name(MemoryPool *pool, const char *name)
{
    char *plain = pool_text(pool, name);
    for (char *at = plain; *at; at++)
        *at = strchr("._", *at) ? '-' : (char)tolower((unsigned char)*at);
    while (text_ends_with(plain, "-gz"))
        plain[strlen(plain) - strlen("-gz")] = '\0';
    return plain;
}

static bool compare_streams(Stream *a, Stream *b, bool *same, Error *error)
{
    for (;;) {
        Bytes left, right;
        if (!stream_peek(a, 1, &left, error))
            return false;
        if (!stream_peek(b, 1, &right, error))
            return false;
        size_t size = size_min(left.size, right.size);
        *same = size ? memcmp(left.data, right.data, size) == 0 : left.size == right.size;
        if (!size || !*same)
            return true;
        stream_consume(a, size);
        stream_consume(b, size);
    }
}

static bool same_content(const char *one, const char *other, bool *same, Error *error)
{
    Stream *a = stream_open(one, NULL, error);
    if (!a)
        return false;
    Stream *b = stream_open(other, NULL, error);
    bool ok = b && compare_streams(a, b, same, error);
    stream_close(a);
    stream_close(b);
    return ok;
}

static void explain_absence(MemoryPool *pool, const char *path, char **names, size_t count,
                            Error *error)
{
    const char *name = canonical_name(pool, path_name(path));
    error_set(error, STATUS_DATA, "%s: no such file", path);
    if (path_is_descriptor(path)) {
        error_append(error, "; a shell's <(...) lasts for one command, so give the data in that "
                            "way again, or as a file");
    } else if (text_ends_with(name, "-ubyte") &&
               (text_starts_with(name, "train-") || text_starts_with(name, "t10k-"))) {
        error_append(error, "; run scripts/fetch-data to download MNIST, or say where it is with "
                            "--data-dir");
    } else if (!path_is_folder(path_folder(pool, path))) {
        error_append(error, ", nor is there a folder %s", path_folder(pool, path));
    } else {
        Hint hint = {.given = path_name(path)};
        for (size_t i = 0; i < count; i++)
            hint_offer(&hint, names[i]);
        if (hint.nearest && hint.distance <= MAX_TYPOS)
            hint_explain(&hint, error);
        else
            text_free(&hint.all);
    }
}

/* The path itself, or the file to which it was renamed. Null on failure. */
static const char *find_file(MemoryPool *pool, const char *path, Notices *notices, Error *error)
{
    /* Some unpackers put a file in a folder of the same name. */
    const char *nested = path_join(pool, path, path_name(path));
    bool is_nested = path_exists(nested) && !path_is_folder(nested);
    if (!is_nested && (access(path, F_OK) == 0 || errno != ENOENT))
        return path;
    const char *folder = is_nested ? path : path_folder(pool, path);
    const char *wanted = canonical_name(pool, path_name(path)), *found = NULL;
    char **names = NULL;
    size_t count = 0;
    if (path_is_folder(folder) && !folder_list(pool, folder, STATUS_DATA, &names, &count, error))
        return NULL;
    for (size_t i = 0; i < count; i++) {
        const char *candidate = path_join(pool, folder, names[i]);
        bool is_alike = unicode_compare_caseless(canonical_name(pool, names[i]), wanted) == 0;
        if (!is_alike || path_is_folder(candidate))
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
        if (!found)
            found = candidate;
    }
    if (found)
        notice_note(notices, "using %s for %s", found, path_name(path));
    else
        explain_absence(pool, path, names, count, error);
    return found;
}

typedef struct PathList {
    const char **paths;
    size_t count;
} PathList;

/* As glob does, which in glibc frees twice if an allocation fails. A folder is taken literally if
 * it exists, whatever characters its name has, and passed over if it cannot be listed. */
static PathList match_pattern(MemoryPool *pool, const char *pattern)
{
    const char *parent = path_folder(pool, pattern);
    PathList folders = {.paths = &parent, .count = 1}, found = {0};
    if (!path_is_folder(parent) && !text_equal(parent, pattern))
        folders = match_pattern(pool, parent);
    for (size_t f = 0; f < folders.count; f++) {
        if (!path_is_folder(folders.paths[f]))
            continue;
        if (!*path_name(pattern)) { /* a final slash asks for folders */
            POOL_PUSH(pool, found.paths, found.count, folders.paths[f]);
            continue;
        }
        char **names;
        size_t count;
        Error error;
        bool listed = folder_list(pool, folders.paths[f], STATUS_DATA, &names, &count, &error);
        if (!listed && error.status == STATUS_RESOURCE)
            memory_exhausted();
        for (size_t i = 0; i < count; i++)
            if (fnmatch(path_name(pattern), names[i], FNM_PERIOD) == 0)
                POOL_PUSH(pool, found.paths, found.count,
                          path_join(pool, folders.paths[f], names[i]));
    }
    return found;
}

/* What exists is taken literally, whatever characters its name has. */
static bool is_pattern(MemoryPool *pool, const char *path)
{
    if (!strpbrk(path, "*?[") || path_exists(path))
        return false;
    return strpbrk(path_name(path), "*?[") || is_pattern(pool, path_folder(pool, path));
}

bool locate_files(DataSource *source, Error *error)
{
    const char *path = source->path;
    if (!is_pattern(source->pool, path)) {
        source->path = find_file(source->pool, path, source->notices, error);
        if (!source->path)
            return false;
        POOL_PUSH(source->pool, source->files, source->file_count, source->path);
        return true;
    }
    PathList found = match_pattern(source->pool, path);
    if (!found.count)
        return fail(error, STATUS_DATA, "%s matches no file", path);
    source->files = found.paths;
    source->file_count = found.count;
    return true;
}
