#include "fuzz.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/os/atomic_file.h"
#include "base/text/json.h"

static const struct {
    const char *name;
    FuzzTarget *target;
} targets[] = {
    {"spec", fuzz_spec},         {"set", fuzz_set},
    {"idx", fuzz_idx},           {"npy", fuzz_npy},
    {"csv", fuzz_csv},           {"tfrecord", fuzz_tfrecord},
    {"features", fuzz_features}, {"date", fuzz_date},
    {"init", fuzz_init},         {"checkpoint", fuzz_checkpoint},
    {"library", fuzz_library},   {"run", fuzz_run},
    {"text", fuzz_text},         {"lines", fuzz_lines},
};

/* Where the targets work. atexit passes no context. */
static struct {
    MemoryPool pool;
    const char *folder;
    int home; /* the directory that the command line's paths start from */
} workplace;

void fuzz_expect(bool kept, const char *promise)
{
    if (kept)
        return;
    fprintf(stderr, "broken promise: %s\n", promise);
    abort();
}

void fuzz_write(const char *path, Bytes content)
{
    Error error;
    unlink(path); /* some file systems flush a file that is truncated and written again */
    fuzz_expect(file_replace(path, content, ATOMIC_NO_SYNC, &error), error.message);
}

char *fuzz_take_text(MemoryPool *pool, Bytes *input)
{
    size_t length = strnlen(input->data, input->size), taken = size_min(length + 1, input->size);
    char *text = memcpy(pool_alloc(pool, length + 1, 1), input->data, length);
    *input = (Bytes){(const char *)input->data + taken, input->size - taken};
    return text;
}

static int remove_one(const char *path, const struct stat *info, int kind, struct FTW *place)
{
    (void)info, (void)kind, (void)place;
    return remove(path);
}

static void remove_folder(void)
{
    nftw(workplace.folder, remove_one, 16, FTW_DEPTH | FTW_PHYS);
}

const char *fuzz_target_name(size_t index)
{
    return index < COUNT_OF(targets) ? targets[index].name : NULL;
}

static FuzzTarget *find_target(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        if (text_equal(name, targets[i].name))
            return targets[i].target;
    fprintf(stderr, "there is no target '%s'\n", name);
    exit(STATUS_USAGE);
}

static void make_folder(void)
{
    json_setup();
    const char *parent = getenv("TMPDIR");
    workplace.folder =
        mkdtemp(pool_printf(&workplace.pool, "%s/fuzz-XXXXXX", parent ? parent : "/tmp"));
    workplace.home = open(".", O_PATH | O_CLOEXEC);
    fuzz_expect(workplace.folder && atexit(remove_folder) == 0, "there is a temporary folder");
}

bool fuzz_try(const char *target, Bytes input, Error *error)
{
    if (!workplace.folder)
        make_folder();
    MemoryPool pool = {0};
    *error = (Error){0};
    fuzz_expect(chdir(workplace.folder) == 0, "the temporary folder can be entered");
    bool accepted = find_target(target)(&pool, input, error);
    fuzz_expect(fchdir(workplace.home) == 0, "the temporary folder can be left");
    fuzz_expect(accepted || error->status == STATUS_USAGE || error->status == STATUS_DATA ||
                    error->status == STATUS_RESOURCE,
                "a refusal has the status of bad input");
    fuzz_expect(accepted || *error->message, "a refusal has a message");
    pool_free(&pool);
    return accepted;
}
