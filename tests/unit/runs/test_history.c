#include "support/sandbox.h"

#include "runs/history.h"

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
    Text csv = {0};
    history_write_csv(&again, &csv);
    assert_string_equal(text_finish(&csv, &box->pool),
                        "epoch,loss,\"'=a,b\"\n0,0.30000000000000004,nan\n1,nan,1e-07\n2,2,nan\n");
    history_free(&again);
    json_array_remove(json_object_get(json, "loss"), 0);
    assert_false(history_from_json(&again, json, "last", &box->error));
    sandbox_expect_error(box, STATUS_DATA, "last: is damaged");
    json_decref(json);
    history_free(&again);
    history_free(&history);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(history_round_trips),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
