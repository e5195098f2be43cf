/* Event files and what goes into them. TensorBoard itself judges them in tests/readers. */
#include "support/sandbox.h"

#include <float.h>
#include <math.h>
#include <signal.h>
#include <sys/resource.h>

#include "base/random.h"
#include "formats/crc32c.h"
#include "formats/events/board.pb-c.h"
#include "formats/events/histogram.h"
#include "report/summaries.h"

static void *from_pool(void *pool, size_t size)
{
    return pool_alloc(pool, size, 1);
}

static void leave_to_pool(void *pool, void *memory)
{
    (void)pool, (void)memory;
}

static const uint8_t *skip_checked(const uint8_t *bytes, size_t size)
{
    uint32_t checksum = crc32c_masked(bytes, size);
    assert_memory_equal(bytes + size, &checksum, sizeof checksum);
    return bytes + size + sizeof checksum;
}

/* Event `index` of the last file in the folder "train". */
static const Board__Event *read_event(Sandbox *box, size_t index)
{
    char **names;
    size_t count;
    assert_true(folder_list(&box->pool, "train", STATUS_DATA, &names, &count, &box->error));
    Bytes file = sandbox_read(box, path_join(&box->pool, "train", names[count - 1]));
    ProtobufCAllocator allocator = {from_pool, leave_to_pool, &box->pool};
    for (const uint8_t *at = file.data;;) {
        assert_true(at < (const uint8_t *)file.data + file.size);
        uint64_t size;
        memcpy(&size, at, sizeof size);
        const uint8_t *payload = skip_checked(at, sizeof size);
        at = skip_checked(payload, size);
        if (index-- == 0)
            return board__event__unpack(&allocator, size, payload);
    }
}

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
        assert_string_equal(read_event(box, 0)->file_version, "brain.Event:2");
        assert_int_equal(read_event(box, 1)->session_log->status, 1);
        assert_int_equal(read_event(box, 1)->step, step);
        assert_true(read_event(box, 2)->summary->value->has_simple_value);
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
    Board__Node **written = read_event(box, 2)->graph->nodes;
    assert_string_equal(written[0]->name, "a_b~2/Input");
    assert_string_equal(written[2]->name, "a_b/Add");
    assert_string_equal(written[2]->inputs[0], "a_b~3/Input");
    assert_int_equal(written[2]->attributes[0]->value->list->shape->dims[1]->size, 7);
    const Board__DeviceStats *stats = read_event(box, 3)->trace->run_metadata->step_stats->device;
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
    ProtobufCBinaryData text = read_event(box, 2)->summary->value->tensor->strings[0];
    assert_string_equal(pool_printf(&box->pool, "%.*s", (int)text.len, text.data),
                        "    a\n    # b\n    \n    ```\n");
}

static void settings_keep_their_types(void **state)
{
    Sandbox *box = *state;
    const char *yaml = "{a: [{b: 1e-3}], c: true, d: '5', e: [1, 2], logs: {dir: x}}";
    Events *events = events_open("train", 0, &box->error);
    events_session_start(events,
                         tree_parse(&box->pool, (Bytes){yaml, strlen(yaml)}, "", &box->error));
    assert_true(events_close(events, &box->error));
    ProtobufCBinaryData content = read_event(box, 2)->summary->value->metadata->plugin->content;
    ProtobufCAllocator allocator = {from_pool, leave_to_pool, &box->pool};
    const Board__SessionStart *start =
        board__session_content__unpack(&allocator, content.len, content.data)->start;
    assert_int_equal(start->n_settings, 4);
    assert_string_equal(start->settings[0]->key, "a.0.b");
    assert_true(start->settings[0]->value->number == 1e-3);
    assert_true(start->settings[1]->value->flag);
    assert_string_equal(start->settings[2]->value->text, "5");
    assert_string_equal(start->settings[3]->value->text, "[1, 2]");
}

static void pr_curves_count_at_each_threshold(void **state)
{
    Sandbox *box = *state;
    Classification *all = classification_new(1, NULL, 0, (Shape){0}, &box->error);
    const float scores[] = {1, 0.25F, 0.5F, 0.75F, 0};
    for (size_t i = 0; i < COUNT_OF(scores); i++)
        classification_add(all, i, i < 2, &scores[i], NULL, DTYPE_F32);
    Events *events = events_open("train", 0, &box->error);
    events_pr_curves(events, "pr", 0, all);
    classification_free(all);
    assert_true(events_close(events, &box->error));
    const Board__Value *value = read_event(box, 4)->summary->value;
    assert_string_equal(value->tag, "pr/1");
    const float *rows = (const float *)value->tensor->content.data;
    const float at_half[] = {1, 2, 1, 1, 1.0F / 3, 0.5F};
    for (size_t i = 0; i < COUNT_OF(at_half); i++)
        assert_true(rows[i * SCORE_BUCKETS + 100] == at_half[i]);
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
        SANDBOX_TEST(settings_keep_their_types),
        SANDBOX_TEST(pr_curves_count_at_each_threshold),
        cmocka_unit_test(histograms_leave_out_what_is_not_finite),
        cmocka_unit_test(fast_histograms_equal_plain_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
