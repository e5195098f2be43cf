/* Run directories and the background writer. */
#include "support/sandbox.h"

#include <limits.h>
#include <pthread.h>
#include <unistd.h>

#include "base/os/inputs.h"
#include "runs/clean.h"
#include "runs/run.h"

static Run start(Sandbox *box, const char *name)
{
    Run run;
    assert_true(run_create(&box->pool, "logs", name, &run, &box->error));
    return run;
}

static const char *finished(Sandbox *box, const char *name)
{
    Run run = start(box, name);
    const char *path = run.path;
    assert_true(run_save(&run, RUN_FINISHED, NULL, &box->error));
    run_close(&run);
    return path;
}

static RunInfo inspect(Sandbox *box, const char *path)
{
    RunInfo info;
    assert_true(run_inspect(&box->pool, path, &info, &box->error));
    return info;
}

static void names_stay_in_the_log_directory(void **state)
{
    Sandbox *box = *state;
    const char *names[] = {"../../up", "/a b\n<'$x'>", "", pool_printf(&box->pool, "%0999d", 0)};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *path = finished(box, names[i]);
        assert_string_equal(path_folder(&box->pool, path), "logs");
        assert_null(strpbrk(path, " \n<'$"));
        assert_string_equal(inspect(box, path).name, names[i]);
    }
}

static void the_lock_tells_live_from_killed(void **state)
{
    Sandbox *box = *state;
    Run run = start(box, "a"), again;
    const char *path = run.path;
    json_object_set_new(run.record, "epochs", json_integer(3));
    assert_true(run_save(&run, RUN_RUNNING, NULL, &box->error));
    assert_int_equal(inspect(box, path).status, RUN_RUNNING);
    assert_false(run_reopen(&box->pool, path, &again, &box->error));
    sandbox_expect_error(box, STATUS_DATA, "still running");
    run_close(&run);
    assert_int_equal(inspect(box, path).status, RUN_FAILED);
    assert_true(inspect(box, path).killed);
    assert_true(run_reopen(&box->pool, path, &again, &box->error));
    assert_int_equal(json_integer_value(json_object_get(again.record, "epochs")), 3);
    assert_int_equal(inspect(box, path).status, RUN_RUNNING);
    run_close(&again);
}

static void finds_the_newest_and_never_an_older_one(void **state)
{
    Sandbox *box = *state;
    RunInfo info;
    assert_false(run_newest(&box->pool, "logs", NULL, &info, &box->error));
    sandbox_expect_error(box, STATUS_DATA, "holds no runs");
    finished(box, "z");
    const char *named = finished(box, "z"), *last = finished(box, "a");
    assert_true(run_newest(&box->pool, "logs", NULL, &info, &box->error));
    assert_string_equal(info.path, last);

    const char *record = path_join(&box->pool, last, RUN_RECORD);
    sandbox_write(box, record,
                  "{\"generator\": \"cnet\", \"format_version\": 2, \"started\": \"3\"}");
    assert_false(run_newest(&box->pool, "logs", NULL, &info, &box->error));
    sandbox_expect_error(box, STATUS_DATA, "format version 2");
    assert_false(run_reopen(&box->pool, last, &(Run){0}, &box->error));
    sandbox_write(box, record, "{\"gener");
    assert_false(run_newest(&box->pool, "logs", NULL, &info, &box->error));
    sandbox_expect_error(box, STATUS_DATA, "is damaged");
    assert_true(run_newest(&box->pool, "logs", "z", &info, &box->error));
    assert_string_equal(info.path, named);
}

static void cleaning_spares_what_is_in_use(void **state)
{
    Sandbox *box = *state;
    MemoryPool *pool = &box->pool;
    const char *old = finished(box, "a"), *read = finished(box, "a"), *linked = finished(box, "a");
    Run live = start(box, "a");
    const char *weights = path_join(pool, linked, "last.safetensors");
    sandbox_write(box, weights, "");
    assert_int_equal(symlink(weights, "shortcut"), 0);
    assert_true(folder_make("logs/20260101-000000-starting", &box->error));
    inputs_begin();
    inputs_add(pool_printf(pool, "./%s/", read));
    inputs_add("shortcut");
    CleanRequest request = {.log_dir = "logs"};
    CleanResult result;
    assert_true(run_clean(pool, request, &result, &box->error));
    inputs_end();
    assert_int_equal(result.count, 4);
    assert_string_equal(result.runs[0].spared, "still running");
    assert_false(path_exists(old));
    assert_true(run_has_record(read) && run_has_record(linked) && run_has_record(live.path));
    assert_true(path_exists("logs/20260101-000000-starting"));
    run_close(&live);
}

/* Does what `cnet train --clean-logs` does, again and again; stops at the first failure. */
static void taking_over_removes_what_a_kill_left(void **state)
{
    Sandbox *box = *state;
    MemoryPool *pool = &box->pool;
    const char *path = finished(box, "a");
    const char *dead = pool_printf(pool, "%s/checkpoints/1.safetensors.%d.partial", path, INT_MAX);
    const char *live = pool_printf(pool, "%s/scores.csv.%d.partial", path, getppid());
    const char *foreign = path_join(pool, path, "notes.partial");
    sandbox_write(box, dead, "");
    sandbox_write(box, live, "");
    sandbox_write(box, foreign, "");
    Run run;
    assert_true(run_reopen(pool, path, &run, &box->error));
    assert_true(path_exists(dead));
    run_take_over(&run);
    run_close(&run);
    assert_false(path_exists(dead));
    assert_true(path_exists(live) && path_exists(foreign));
    assert_true(run_clean(pool, (CleanRequest){.log_dir = "logs"}, &(CleanResult){0}, &box->error));
    assert_false(path_exists(path));
}

static void *clean_and_train(void *argument)
{
    Error *error = argument;
    for (int i = 0; i < 12 && error->status == STATUS_OK; i++) {
        MemoryPool pool = {0};
        Run run = {0};
        if (run_clean(&pool, (CleanRequest){.log_dir = "logs"}, &(CleanResult){0}, error) &&
            run_create(&pool, "logs", "same", &run, error) &&
            file_replace(path_join(&pool, run.path, "weights"), (Bytes){"1", 1}, ATOMIC_NO_SYNC,
                         error))
            run_save(&run, RUN_FINISHED, NULL, error);
        run_close(&run);
        pool_free(&pool);
    }
    return NULL;
}

static void cleaning_and_starting_do_not_collide(void **state)
{
    Sandbox *box = *state;
    pthread_t threads[8];
    Error errors[COUNT_OF(threads)] = {{0}};
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, clean_and_train, &errors[i]), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_string_equal(errors[i].message, "");
    assert_true(
        run_clean(&box->pool, (CleanRequest){.log_dir = "logs"}, &(CleanResult){0}, &box->error));
    assert_int_equal(rmdir("logs"), 0);
}

static void capitalize(void *text)
{
    *(char *)text = 'A';
}

static void the_writer_keeps_order(void **state)
{
    Sandbox *box = *state;
    Writer *writer = writer_start(&box->error);
    for (int i = 10; i < 60; i++)
        assert_true(writer_submit_copy(writer, "count", (Bytes){short_printf("%d", i).text, 2},
                                       &box->error));
    char text[] = "abc";
    WriteJob job = {.paths = (const char *[]){"last", "best"},
                    .path_count = 2,
                    .content = {text, 3},
                    .prepare = capitalize,
                    .context = text};
    assert_true(writer_submit(writer, job, &box->error));
    assert_true(writer_reclaim(writer, job.content, &box->error));
    assert_string_equal(sandbox_read(box, "count").data, "59");
    assert_string_equal(sandbox_read(box, "last").data, "Abc");
    assert_string_equal(sandbox_read(box, "best").data, "Abc");
    assert_true(writer_seconds(writer) > 0);
    assert_true(writer_submit_copy(writer, "final", job.content, &box->error));
    writer_stop(writer);
    assert_string_equal(sandbox_read(box, "final").data, "Abc");
}

static void nothing_is_written_after_a_failure(void **state)
{
    Sandbox *box = *state;
    Writer *writer = writer_start(&box->error);
    Bytes content = {"x", 1};
    assert_true(writer_submit_copy(writer, "missing/last", content, &box->error));
    writer_submit_copy(writer, "later", content, &(Error){0});
    assert_false(writer_wait(writer, &box->error));
    sandbox_expect_error(box, STATUS_RESOURCE, "missing/last: cannot write");
    assert_false(writer_submit_copy(writer, "later", content, &box->error));
    writer_stop(writer);
    assert_false(path_exists("later"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(names_stay_in_the_log_directory),
        SANDBOX_TEST(the_lock_tells_live_from_killed),
        SANDBOX_TEST(finds_the_newest_and_never_an_older_one),
        SANDBOX_TEST(cleaning_spares_what_is_in_use),
        SANDBOX_TEST(taking_over_removes_what_a_kill_left),
        SANDBOX_TEST(cleaning_and_starting_do_not_collide),
        SANDBOX_TEST(the_writer_keeps_order),
        SANDBOX_TEST(nothing_is_written_after_a_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
