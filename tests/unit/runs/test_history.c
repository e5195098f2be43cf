#include "support/sandbox.h"

#include <math.h>

#include "runs/history_file.h"

static const char *save(Sandbox *box, HistoryFile *file, const History *history)
{
    Writer *writer = writer_start(&box->error);
    assert_true(history_file_save(file, history, "history.csv", writer, &box->error));
    writer_stop(writer);
    Bytes content;
    assert_true(file_read(&box->pool, "history.csv", 1000, STATUS_DATA, &content, &box->error));
    return content.data;
}

static void history_round_trips(void **state)
{
    Sandbox *box = *state;
    History history = {0}, again = {0};
    history_add_epoch(&history);
    history_set(&history, "loss", 0.1 + 0.2);
    history_add_epoch(&history);
    history_set(&history, "=a,b", 1e-7);
    json_t *json = history_to_json(&history);
    assert_true(json_is_null(json_array_get(json_object_get(json, "loss"), 1)));
    assert_true(history_from_json(&again, json, "last", &box->error));
    history_add_epoch(&again);
    history_set(&again, "loss", 2);
    assert_string_equal(save(box, &(HistoryFile){0}, &again),
                        "epoch,loss,\"'=a,b\"\n0,0.30000000000000004,nan\n1,nan,1e-07\n2,2,nan\n");
    history_free(&again);
    json_array_remove(json_object_get(json, "loss"), 0);
    assert_false(history_from_json(&again, json, "last", &box->error));
    sandbox_expect_error(box, STATUS_DATA, "last: is damaged");
    json_decref(json);
    history_free(&again);
    history_free(&history);
}

static void a_mark_brings_back_the_rows_that_it_covers(void **state)
{
    Sandbox *box = *state;
    const char *name = "two\n\"lines\"";
    const double values[] = {0.1 + 0.2, -INFINITY, 5e-324, 7};
    History history = {0}, again = {0};
    HistoryFile file = {0};
    json_t *mark = NULL;
    for (size_t epoch = 0; epoch < COUNT_OF(values); epoch++) {
        history_add_epoch(&history);
        history_set(&history, name, values[epoch]);
        save(box, &file, &history);
        if (epoch == 2)
            mark = history_file_mark(&file, &history);
    }
    assert_true(history_file_load(&again, mark, "history.csv", &box->error));
    assert_int_equal(again.epochs, 3);
    assert_memory_equal(history_find(&again, name), values, 3 * sizeof *values);
    history_free(&again);

    history.series[0].values[1] = 1;
    save(box, &(HistoryFile){0}, &history);
    assert_false(history_file_load(&again, mark, "history.csv", &box->error));
    sandbox_expect_error(box, STATUS_DATA, "history.csv: is not as the run wrote it");
    json_decref(mark);
    history_free(&again);
    history_free(&history);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(history_round_trips),
        SANDBOX_TEST(a_mark_brings_back_the_rows_that_it_covers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
