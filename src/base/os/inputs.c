#include "base/os/inputs.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/hash.h"
#include "base/os/path.h"

/* A hash table of hashes, with linear probing: a million files take 16 MB. */
typedef struct KeySet {
    uint64_t *slots;
    size_t capacity, used; /* the capacity is a power of two */
} KeySet;

enum { SLOT_EMPTY, SLOT_RELEASED, FIRST_CAPACITY = 256 };

typedef struct PendingSource {
    const char *path, *base;
    InputFinder *find;
} PendingSource;

static struct {
    bool begun;
    pthread_mutex_t mutex; /* guards the keys */
    KeySet keys;           /* of files, and of the folders and sources that have been seen */
    MemoryPool pool;
    PendingSource *sources;
    size_t source_count, sources_found;
} inputs = {.mutex = PTHREAD_MUTEX_INITIALIZER};

/* The slot that has `key`, or else the empty one where it belongs. */
static uint64_t *find_slot(const KeySet *set, uint64_t key)
{
    size_t at = key & (set->capacity - 1);
    while (set->slots[at] != key && set->slots[at] != SLOT_EMPTY)
        at = (at + 1) & (set->capacity - 1);
    return &set->slots[at];
}

static void grow(KeySet *set)
{
    KeySet larger = {.capacity = size_max(2 * set->capacity, FIRST_CAPACITY), .used = set->used};
    larger.slots = memory_new(larger.capacity, sizeof *larger.slots);
    for (size_t i = 0; i < set->capacity; i++)
        if (set->slots[i] > SLOT_RELEASED)
            *find_slot(&larger, set->slots[i]) = set->slots[i];
    free(set->slots);
    *set = larger;
}

/* Returns whether the key is new. */
static bool insert(uint64_t key)
{
    KeySet *set = &inputs.keys;
    pthread_mutex_lock(&inputs.mutex);
    if (4 * set->used >= 3 * set->capacity)
        grow(set);
    uint64_t *slot = find_slot(set, key);
    bool is_new = *slot == SLOT_EMPTY;
    *slot = key;
    set->used += is_new;
    pthread_mutex_unlock(&inputs.mutex);
    return is_new;
}

/* An inode is used again once its file has been deleted, and the time of the last change tells the
 * two files apart. That time will not do for a folder, which changes with what is in it. */
static uint64_t key_of(const struct stat *file)
{
    struct timespec changed = S_ISDIR(file->st_mode) ? (struct timespec){0} : file->st_mtim;
    uint64_t identity[] = {file->st_dev, file->st_ino, (uint64_t)changed.tv_sec,
                           (uint64_t)changed.tv_nsec};
    return hash_bytes(identity, sizeof identity, 0);
}

static bool contains(const struct stat *file)
{
    uint64_t key = key_of(file);
    pthread_mutex_lock(&inputs.mutex);
    bool found = inputs.keys.used && *find_slot(&inputs.keys, key) == key;
    pthread_mutex_unlock(&inputs.mutex);
    return found;
}

void inputs_begin(void)
{
    inputs.begun = true;
}

void inputs_end(void)
{
    free(inputs.keys.slots);
    pool_free(&inputs.pool);
    inputs.begun = false;
    inputs.keys = (KeySet){0};
    inputs.sources = NULL;
    inputs.source_count = inputs.sources_found = 0;
}

void inputs_add(const char *path)
{
    if (!inputs.begun)
        return;
    MemoryPool pool = {0};
    const char *folder = path_folder(&pool, path);
    if (insert(hash_text(folder, 0)))
        inputs_add(folder);
    struct stat file;
    if (lstat(path, &file) == 0) {
        insert(key_of(&file));
        /* A loop of links does not exist, as far as path_exists can tell. */
        const char *target = S_ISLNK(file.st_mode) ? path_link_target(&pool, path) : NULL;
        if (target && path_exists(path))
            inputs_add(target);
    }
    pool_free(&pool);
}

void inputs_release(const char *path)
{
    struct stat file;
    if (lstat(path, &file) != 0 || !contains(&file))
        return;
    pthread_mutex_lock(&inputs.mutex);
    *find_slot(&inputs.keys, key_of(&file)) = SLOT_RELEASED;
    pthread_mutex_unlock(&inputs.mutex);
}

void inputs_add_source(const char *path, const char *base, InputFinder *find)
{
    if (!inputs.begun || !insert(hash_text(path, hash_text(base, 0))))
        return;
    inputs_add(path);
    MemoryPool *pool = &inputs.pool;
    POOL_PUSH(pool, inputs.sources, inputs.source_count,
              (PendingSource){
                  .path = pool_text(pool, path), .base = pool_text(pool, base), .find = find});
}

static void find_sources(void)
{
    while (inputs.sources_found < inputs.source_count) {
        PendingSource source = inputs.sources[inputs.sources_found++];
        source.find(source.path, source.base);
    }
}

static bool fail_as_input(const char *path, Error *error)
{
    return fail(error, STATUS_USAGE,
                "%s: is read by this command or named in its spec, so it stays as it is; give "
                "the output another name",
                path);
}

bool inputs_check_name(const char *path, Error *error)
{
    struct stat file;
    if (lstat(path, &file) == 0 && !S_ISDIR(file.st_mode) && contains(&file))
        return fail_as_input(path, error);
    return true;
}

static bool is_or_holds_input(const char *path)
{
    struct stat file;
    if (lstat(path, &file) != 0)
        return false;
    if (contains(&file))
        return true;
    if (!S_ISDIR(file.st_mode))
        return false;
    MemoryPool pool = {0};
    char **names;
    size_t count;
    Error ignored; /* what cannot be listed cannot be removed either */
    folder_list(&pool, path, STATUS_DATA, &names, &count, &ignored);
    bool found = false;
    for (size_t i = 0; !found && i < count; i++)
        found = is_or_holds_input(path_join(&pool, path, names[i]));
    pool_free(&pool);
    return found;
}

bool inputs_are_within(const char *folder)
{
    find_sources();
    return inputs.keys.used && is_or_holds_input(folder);
}

bool inputs_check_output(const char *path, Error *error)
{
    /* A terminal or a pipe loses nothing by being both read and written. */
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return true;
    find_sources();
    if (contains(&file))
        return fail_as_input(path, error);
    return true;
}
