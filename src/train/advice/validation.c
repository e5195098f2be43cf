#include "train/advice/reviews.h"

typedef struct YesOrNo {
    size_t yes, no;
} YesOrNo;

static void count_answers(void *context, const float *values, size_t count)
{
    YesOrNo *answers = context;
    for (size_t i = 0; i < count; i++) {
        answers->yes += values[i] > 0.5F;
        answers->no += values[i] <= 0.5F;
    }
}

/* The first of the output's metrics that count hits and misses, as AUC does; or null. */
static const Score *counting_metric(const Objective *objective, size_t output)
{
    for (size_t i = 0; i < objective->score_count; i++)
        if (objective->scores[i].output == output && objective->scores[i].counters.count)
            return &objective->scores[i];
    return NULL;
}

/* Keras gives such a metric as 0, which a mean over folds would hide. */
static void review_classes(Review *review, size_t output)
{
    const Objective *objective = &review->network->objective;
    size_t port = review->model->input_count + output;
    const Score *metric = counting_metric(objective, output);
    if (!metric || objective->ports[port].kind != PORT_BINARY)
        return;
    YesOrNo answers = {0};
    Error ignored; /* validation reports it */
    if (!dataset_visit_target(review->validation, port, count_answers, &answers, &ignored))
        return;
    if (answers.yes && answers.no)
        return;
    const char *name = review->model->outputs[output]->name;
    bool is_fold = review->spec->data.fold.of;
    review_warn(review, name, tree_place(review->spec->written, "data"),
                "%s has no sample of class %d for '%s', so its %s means nothing; %s",
                is_fold ? "a fold" : "the validation data", answers.yes ? 0 : 1, name, metric->name,
                is_fold ? "use no more folds than that class has samples"
                        : "validate on more samples, or set stratify: true");
}

void review_validation(Review *review)
{
    for (size_t i = 0; review->validation && i < review->model->output_count; i++)
        review_classes(review, i);
}
