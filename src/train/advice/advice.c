#include "train/advice/advice.h"

#include "train/advice/reviews.h"

static bool was_said(const Advice *advice, const Finding *finding)
{
    for (size_t i = 0; i < advice->kind_count; i++)
        if (text_equal(advice->kinds[i], finding->kind))
            return true;
    return false;
}

static void add_other_subjects(Text *text, const Finding *finding)
{
    size_t shown = size_min(finding->subject_count, SUBJECTS_SHOWN);
    if (shown < 2)
        return;
    text_printf(text, " (likewise '%s'", finding->subjects[1]);
    for (size_t i = 2; i < shown; i++)
        text_printf(text, ", '%s'", finding->subjects[i]);
    if (finding->subject_count > shown)
        text_printf(text, " and %zu more", finding->subject_count - shown);
    text_add(text, ")");
}

static void say(Advice *advice, const Finding *finding)
{
    Text text = {0};
    text_add(&text, finding->message);
    add_other_subjects(&text, finding);
    if (finding->is_note)
        notice_note(advice->notices, "%s", text_get(&text));
    else
        notice_warn(advice->notices, "%s", text_get(&text));
    text_free(&text);
    POOL_PUSH(&advice->pool, advice->kinds, advice->kind_count, finding->kind);
}

void advice_give(Advice *advice, const Spec *spec, const Network *network, Dataset *train,
                 Dataset *validation)
{
    if (!advice->notices)
        return;
    Review review = {
        .spec = spec,
        .network = network,
        .model = &network->model,
        .train = train,
        .validation = validation,
        .batch_size = size_min((size_t)spec->fit.batch_size, dataset_count(train)),
    };
    review_linear_chains(&review);
    review_layers(&review);
    review_lost_masks(&review);
    review_look_ahead(&review);
    review_outputs(&review);
    review_training(&review);
    review_validation(&review);
    for (size_t i = 0; i < review.finding_count; i++)
        if (!was_said(advice, &review.findings[i]))
            say(advice, &review.findings[i]);
    pool_free(&review.pool);
}

void advice_free(Advice *advice)
{
    pool_free(&advice->pool);
}
