#include "sandbox.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text/json.h"

int sandbox_enter(void **state)
{
    json_setup();
    Sandbox *box = *state = memory_new(1, sizeof *box);
    const char *parent = getenv("TMPDIR");
    parent = path_absolute(&box->pool, parent ? parent : "/tmp");
    box->folder = mkdtemp(path_join(&box->pool, parent, "cnet-test-XXXXXX"));
    return box->folder ? chdir(box->folder) : -1;
}

static int remove_one(const char *path, const struct stat *info, int kind, struct FTW *place)
{
    (void)info, (void)kind, (void)place;
    return remove(path);
}

int sandbox_leave(void **state)
{
    Sandbox *box = *state;
    bool ok = chdir("/") == 0 && nftw(box->folder, remove_one, 16, FTW_DEPTH | FTW_PHYS) == 0;
    pool_free(&box->pool);
    free(box);
    return ok ? 0 : -1;
}

void sandbox_write(Sandbox *box, const char *path, const char *text)
{
    assert_true(folder_make(path_folder(&box->pool, path), &box->error));
    assert_true(file_replace(path, (Bytes){text, strlen(text)}, ATOMIC_NO_SYNC, &box->error));
}

Bytes sandbox_read(Sandbox *box, const char *path)
{
    Bytes content;
    assert_true(file_read(&box->pool, path, 1 << 28, STATUS_DATA, &content, &box->error));
    return content;
}

void sandbox_expect_text(const char *text, const char *part)
{
    if (!strstr(text, part))
        print_error("'%s' is not in: %s\n", part, text);
    assert_non_null(strstr(text, part));
}

void sandbox_expect_error(const Sandbox *box, Status status, const char *part)
{
    sandbox_expect_text(box->error.message, part);
    assert_int_equal(box->error.status, status);
}
