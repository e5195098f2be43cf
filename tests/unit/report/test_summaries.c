#include "support/sandbox.h"

#include "report/summaries.h"
#include "support/event_reader.h"

static void settings_keep_their_types(void **state)
{
    Sandbox *box = *state;
    const char *yaml = "{a: [{b: 1e-3}], c: true, d: '5', e: [1, 2], logs: {dir: x}}";
    Events *events = events_open("train", 0, &box->error);
    events_session_start(events,
                         tree_parse(&box->pool, (Bytes){yaml, strlen(yaml)}, "", &box->error));
    assert_true(events_close(events, &box->error));
    ProtobufCBinaryData content = event_read(box, 2)->summary->value->metadata->plugin->content;
    ProtobufCAllocator allocator = event_allocator(box);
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
    const Board__Value *value = event_read(box, 4)->summary->value;
    assert_string_equal(value->tag, "pr/1");
    const float *rows = (const float *)value->tensor->content.data;
    const float at_half[] = {1, 2, 1, 1, 1.0F / 3, 0.5F};
    for (size_t i = 0; i < COUNT_OF(at_half); i++)
        assert_true(rows[i * SCORE_BUCKETS + 100] == at_half[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(settings_keep_their_types),
        SANDBOX_TEST(pr_curves_count_at_each_threshold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
