/* Event files and what goes into them. TensorBoard itself judges them in tests/readers. */
#include "support/sandbox.h"

#include <float.h>
#include <math.h>
#include <signal.h>
#include <sys/resource.h>

#include "base/random.h"
#include "formats/crc32c.h"
#include "formats/events/events.h"
#include "formats/events/histogram.h"
#include "support/event_reader.h"

static void crc_matches_the_standard(void **state)
{
    (void)state;
    assert_int_equal(crc32c_plain("123456789", 9), 0xE3069283);
    assert_int_equal(crc32c_masked("123456789", 9), 0xC78AB0E5);
    uint8_t bytes[100];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)random_at(1, i);
    for (size_t size = 0; size < 90; size++)
        assert_int_equal(crc32c(bytes + size % 9, size), crc32c_plain(bytes + size % 9, size));
}

static void each_resume_sorts_last_and_says_where_it_starts(void **state)
{
    Sandbox *box = *state;
    for (int64_t step = 0; step < 14; step++) {
        if (step == 11)
            sandbox_write(box, "train/events.out.tfevents.9999999999.future", "");
        Events *events = events_open("train", step, &box->error);
        events_scalar(events, "epoch_loss", step, 0);
        assert_true(events_close(events, &box->error));
        assert_string_equal(event_read(box, 0)->file_version, "brain.Event:2");
        assert_int_equal(event_read(box, 1)->session_log->status, 1);
        assert_int_equal(event_read(box, 1)->step, step);
        assert_true(event_read(box, 2)->summary->value->has_simple_value);
    }
}

static void a_failed_write_is_reported(void **state)
{
    Sandbox *box = *state;
    Events *events = events_open("train", 0, &box->error);
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
    signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, before.rlim_max}), 0);
    for (int64_t step = 0; step < 5000; step++)
        events_scalar(events, "loss", step, 1);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &before), 0);
    assert_false(events_close(events, &box->error));
    sandbox_expect_error(box, STATUS_RESOURCE, "cannot write");
}

static void odd_names_keep_one_box_each(void **state)
{
    Sandbox *box = *state;
    const DiagramNode nodes[] = {
        {.name = "a/b", .op = "Input"},
        {.name = "a:b", .op = "Input"},
        {"a_b", "Add", (const char *[]){"a:b", "a/b"}, 2, .shape = SHAPE(7)},
    };
    Diagram diagram = {nodes, COUNT_OF(nodes)};
    Events *events = events_open("train", 0, &box->error);
    events_graph(events, diagram);
    events_profile(events, "p", 0, diagram, (NodeCost[]){{"a_b", 1e-3, 5}, {"a_b", 2e-3, 6}}, 2);
    assert_true(events_close(events, &box->error));
    Board__Node **written = event_read(box, 2)->graph->nodes;
    assert_string_equal(written[0]->name, "a_b~2/Input");
    assert_string_equal(written[2]->name, "a_b/Add");
    assert_string_equal(written[2]->inputs[0], "a_b~3/Input");
    assert_int_equal(written[2]->attributes[0]->value->list->shape->dims[1]->size, 7);
    const Board__DeviceStats *stats = event_read(box, 3)->trace->run_metadata->step_stats->device;
    assert_int_equal(stats->n_nodes, 1);
    assert_string_equal(stats->nodes[0]->name, "a_b/Add");
    assert_int_equal(stats->nodes[0]->all_micros, 3000);
}

static void every_line_of_code_is_indented(void **state)
{
    Sandbox *box = *state;
    Events *events = events_open("train", 0, &box->error);
    events_code(events, "spec", 0, "a\r# b\r\n\n```");
    assert_true(events_close(events, &box->error));
    ProtobufCBinaryData text = event_read(box, 2)->summary->value->tensor->strings[0];
    assert_string_equal(pool_printf(&box->pool, "%.*s", (int)text.len, text.data),
                        "    a\n    # b\n    \n    ```\n");
}

static void histograms_leave_out_what_is_not_finite(void **state)
{
    (void)state;
    Histogram histogram = histogram_of((float[]){NAN, 0, 1, 1.5F, 30, -INFINITY}, 6);
    Histogram expected = {0, 30, {[0] = 1, [1] = 2, [29] = 1}};
    assert_memory_equal(&histogram, &expected, sizeof expected);
    histogram = histogram_of((float[]){2, 2}, 2);
    assert_memory_equal(&histogram, (&(Histogram){2, 2, {[29] = 2}}), sizeof expected);
    histogram = histogram_of((float[]){NAN}, 1);
    assert_memory_equal(&histogram, &(Histogram){0}, sizeof expected);
}

static void fast_histograms_equal_plain_ones(void **state)
{
    (void)state;
    const float outliers[] = {0, NAN, INFINITY, FLT_MAX, -FLT_MAX}, scales[] = {1, 1e-42F, 1e37F};
    float values[1100];
    Random random = {.key = 1};
    for (size_t trial = 0; trial < 300; trial++) {
        size_t count = 1 + random_below(&random, COUNT_OF(values));
        for (size_t i = 0; i < count; i++)
            values[i] = (float)random_normal(&random) * scales[trial % 3];
        values[trial % 2 ? count - 1 : random_below(&random, count)] = outliers[trial % 5];
        Histogram fast = histogram_of(values, count), plain = histogram_plain(values, count);
        assert_true(fast.min == plain.min && fast.max == plain.max);
        assert_memory_equal(fast.counts, plain.counts, sizeof fast.counts);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(crc_matches_the_standard),
        SANDBOX_TEST(each_resume_sorts_last_and_says_where_it_starts),
        SANDBOX_TEST(a_failed_write_is_reported),
        SANDBOX_TEST(odd_names_keep_one_box_each),
        SANDBOX_TEST(every_line_of_code_is_indented),
        cmocka_unit_test(histograms_leave_out_what_is_not_finite),
        cmocka_unit_test(fast_histograms_equal_plain_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
