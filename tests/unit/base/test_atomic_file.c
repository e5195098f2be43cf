#include "support/sandbox.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text/text.h"

static const Bytes new_content = {"new", 3};

static size_t count_files(Sandbox *box)
{
    char **names;
    size_t count;
    assert_true(folder_list(&box->pool, ".", STATUS_DATA, &names, &count, &box->error));
    return count;
}

static mode_t mode_of(const char *path)
{
    struct stat info;
    assert_int_equal(lstat(path, &info), 0);
    return info.st_mode;
}

static void a_replaced_file_is_whole_and_alone(void **state)
{
    Sandbox *box = *state;
    sandbox_write(box, "file", "old");
    mode_t before = umask(027);
    assert_true(file_replace("file", new_content, ATOMIC_DEFAULT, &box->error));
    umask(before);
    assert_string_equal(sandbox_read(box, "file").data, "new");
    assert_int_equal(mode_of("file"), S_IFREG | 0640);
    assert_int_equal(count_files(box), 1);
    assert_false(file_replace("absent/file", new_content, ATOMIC_DEFAULT, &box->error));
    sandbox_expect_error(box, STATUS_RESOURCE, "absent/file");
}

static void two_writers_do_not_meet_and_only_a_commit_shows(void **state)
{
    Sandbox *box = *state;
    sandbox_write(box, "file", "old");
    AtomicFile kept, dropped;
    assert_true(atomic_file_open(&kept, "file", ATOMIC_READ_BACK, &box->error));
    assert_true(atomic_file_open(&dropped, "file", ATOMIC_DEFAULT, &box->error));
    assert_true(atomic_file_write(&kept, (Bytes){"ne", 2}, &box->error));
    assert_true(atomic_file_write(&dropped, (Bytes){"other", 5}, &box->error));
    assert_true(atomic_file_write(&kept, (Bytes){"w", 1}, &box->error));
    assert_string_equal(sandbox_read(box, "file").data, "old");
    assert_true(atomic_file_commit(&kept, &box->error));
    char back[8] = {0};
    assert_int_equal(pread(kept.descriptor, back, sizeof back, 0), 3);
    assert_string_equal(back, "new");
    atomic_file_close(&kept);
    atomic_file_close(&dropped);
    assert_string_equal(sandbox_read(box, "file").data, "new");
    assert_int_equal(count_files(box), 1);
}

static void only_a_link_that_the_user_named_is_followed(void **state)
{
    Sandbox *box = *state;
    sandbox_write(box, "folder/file", "old");
    assert_int_equal(symlink("folder/file", "ours"), 0);
    assert_true(file_replace("ours", new_content, ATOMIC_DEFAULT, &box->error));
    assert_true(S_ISREG(mode_of("ours")));
    assert_string_equal(sandbox_read(box, "folder/file").data, "old");

    assert_int_equal(symlink("file", "folder/link"), 0);
    assert_int_equal(symlink("folder/link", "theirs"), 0);
    assert_true(file_replace("theirs", new_content, ATOMIC_USER_PATH, &box->error));
    assert_true(S_ISLNK(mode_of("theirs")) && S_ISLNK(mode_of("folder/link")));
    assert_string_equal(sandbox_read(box, "folder/file").data, "new");

    assert_int_equal(symlink("absent", "dangling"), 0);
    assert_true(file_replace("dangling", new_content, ATOMIC_USER_PATH, &box->error));
    assert_string_equal(sandbox_read(box, "absent").data, "new");

    assert_int_equal(symlink("loop", "loop"), 0);
    assert_false(file_replace("loop", new_content, ATOMIC_USER_PATH, &box->error));
    sandbox_expect_error(box, STATUS_RESOURCE, "loop: cannot write");
}

static void a_pipe_that_the_user_named_is_written_in_place(void **state)
{
    Sandbox *box = *state;
    assert_int_equal(mkfifo("pipe", 0600), 0);
    int reader = open("pipe", O_RDONLY | O_NONBLOCK);
    assert_true(file_replace("pipe", new_content, ATOMIC_USER_PATH, &box->error));
    char got[8] = {0};
    assert_int_equal(file_get(reader, got, sizeof got), 3);
    assert_string_equal(got, "new");
    assert_true(S_ISFIFO(mode_of("pipe")));
    close(reader);
}

static void the_longest_name_can_be_replaced(void **state)
{
    Sandbox *box = *state;
    const char *name = pool_printf(&box->pool, "%0*d", NAME_MAX, 0);
    assert_true(file_replace(name, new_content, ATOMIC_USER_PATH, &box->error));
    assert_string_equal(sandbox_read(box, name).data, "new");
}

static void a_file_is_abandoned_when_its_writer_is_dead(void **state)
{
    (void)state;
    assert_true(atomic_file_is_abandoned(short_printf("a.%d.partial", INT_MAX).text));
    assert_false(atomic_file_is_abandoned(short_printf("a.%d.partial", getppid()).text));
    assert_false(atomic_file_is_abandoned("notes.partial"));
    assert_false(atomic_file_is_abandoned("notes.txt.partial"));
    assert_false(atomic_file_is_abandoned("a.2147483647"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(a_replaced_file_is_whole_and_alone),
        SANDBOX_TEST(two_writers_do_not_meet_and_only_a_commit_shows),
        SANDBOX_TEST(only_a_link_that_the_user_named_is_followed),
        SANDBOX_TEST(a_pipe_that_the_user_named_is_written_in_place),
        SANDBOX_TEST(the_longest_name_can_be_replaced),
        cmocka_unit_test(a_file_is_abandoned_when_its_writer_is_dead),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
