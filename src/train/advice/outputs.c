/* The rules that follow from layers/expectations.h. Each returns whether it found a mistake, and a
 * score is warned of for its first only, since the others mostly follow from that. */
#include "data/summary.h"
#include "layers/metrics/metric.h"
#include "layers/options.h"
#include "train/advice/reviews.h"

enum {
    LARGE_TARGETS = 3000, /* a root mean square that weights near 1 take very long to reach */
    NEAR_FACTOR = 3,      /* outputs within this factor of their targets' size have reached it */
    LEAST_SAMPLES = 8,    /* before equal targets are more than chance */
};

#define RANGE_SLACK 0.1  /* of their deviation, by which noise may carry targets out of reach */
#define ROUNDING 1e-6    /* by which a scale may */
#define STRAY_SHARE 0.01 /* of the targets, such as a resized mask's edges, that may be amiss */
#define PROBABILITIES ((Interval){0, 1})

/* One output, with its targets. */
typedef struct Head {
    Review *review;
    size_t index; /* among the model's outputs */
    const Layer *layer, *producer;
    size_t width;
    const Port *port;
    const TargetSummary *targets;
    const Score *loss;
} Head;

static const Expectation *expectation_of(const Head *head, const Score *score)
{
    const ComponentType *type = score->spec->type;
    const Expectation *expects =
        score->is_loss ? &((const LossType *)type)->expects : &((const MetricType *)type)->expects;
    return head->width == 1 && expects->of_one_unit ? expects->of_one_unit : expects;
}

static const char *subject_of(const Head *head, const Score *score)
{
    return score->is_loss ? head->layer->name : score->name;
}

static Place place_of(const Score *score)
{
    return score->spec->written->place;
}

/* `fallback` if the score has no such option. */
static double option_of(const Score *score, const char *key, double fallback)
{
    const Tree *option = tree_get(score->spec->resolved, key);
    double number;
    return option && option->text && number_parse(option->text, &number) ? number : fallback;
}

static bool has_option(const Score *score, const char *key)
{
    const Tree *option = key ? tree_get(score->spec->resolved, key) : NULL;
    return option && option->kind != TREE_NULL;
}

static bool says_yes_above_half(const Score *score, const Expectation *expects)
{
    for (size_t i = 0; i < COUNT_OF(expects->thresholds); i++) {
        const char *key = expects->thresholds[i];
        if (has_option(score, key) && option_of(score, key, NAN) != 0.5)
            return false;
    }
    return true;
}

/* "numbers from 0 to 1 (sigmoid)" */
static ShortText describe_output(const Head *head)
{
    Interval range = head->layer->range;
    const char *cause = head->producer->activation != ACTIVATION_LINEAR
                            ? activation_names[head->producer->activation]
                            : layer_type_name(head->producer);
    if (interval_is_finite(range))
        return short_printf("numbers from %g to %g (%s)", range.low, range.high, cause);
    if (isfinite(range.low))
        return short_printf("numbers from %g up (%s)", range.low, cause);
    if (isfinite(range.high))
        return short_printf("numbers up to %g (%s)", range.high, cause);
    return short_printf("any numbers");
}

static bool is_many(size_t count, size_t total)
{
    return (double)count > STRAY_SHARE * (double)total;
}

static bool targets_are_shares(const TargetSummary *targets)
{
    return !is_many(targets->rows - targets->rows_of_shares, targets->rows);
}

static bool targets_are_yes_or_no(const TargetSummary *targets)
{
    return !is_many(targets->values - targets->zeros - targets->ones, targets->values);
}

/* Under a loss over classes, a row of zeros is the usual way to leave a position out. */
static bool targets_name_one_class(const Head *head)
{
    const TargetSummary *targets = head->targets;
    if (head->port->kind == PORT_INDICES || targets_are_shares(targets))
        return true;
    return !targets->rows_several_set &&
           (!targets->rows_none_set || head->port->kind == PORT_ONE_HOT);
}

static bool sums_to_one(const Head *head)
{
    return activation_traits[head->producer->activation].sums_to_one &&
           shape_last(head->producer->shape) == head->width && head->layer->range.low == 0 &&
           head->layer->range.high == 1;
}

/* The bounds of a merge are loose: gates that sum to 1 mix probabilities into probabilities. */
static bool may_be_probabilities(const Head *head)
{
    Interval range = head->layer->range;
    bool is_mixture =
        head->producer->input_count > 1 && interval_is_finite(range) && range.low >= 0;
    return is_mixture || interval_contains(PROBABILITIES, range);
}

static bool review_logits_asked_twice(const Head *head, const Score *score)
{
    Activation activation = head->producer->activation;
    if (!activation_traits[activation].takes_logits ||
        !interval_contains(PROBABILITIES, head->layer->range))
        return false;
    review_warn(head->review, subject_of(head, score),
                tree_place(score->spec->written, "from_logits"),
                "%s is asked for twice, by '%s' and by from_logits; remove from_logits, or the "
                "layer's activation",
                activation_names[activation], head->producer->name);
    return true;
}

static bool review_logits(const Head *head, const Score *score)
{
    if (review_logits_asked_twice(head, score))
        return true;
    if (head->producer->activation == ACTIVATION_LINEAR || head->layer->range.low < -1)
        return false;
    review_warn(
        head->review, subject_of(head, score), head->producer->place,
        "%s takes logits, which may be any numbers, but '%s' gives %s; remove the activation",
        score->spec->spelling, head->layer->name, describe_output(head).text);
    return true;
}

static bool review_probabilities(const Head *head, const Score *score, bool over_classes)
{
    if (tree_flag(score->spec->resolved, "from_logits"))
        return review_logits(head, score);
    if (!may_be_probabilities(head)) {
        review_warn(head->review, subject_of(head, score), place_of(score),
                    "%s needs probabilities, but '%s' gives %s; end it with activation: %s%s",
                    score->spec->spelling, head->layer->name, describe_output(head).text,
                    over_classes ? "softmax" : "sigmoid",
                    has_option(score, "from_logits")
                        ? ", or leave it linear and set from_logits: true"
                        : "");
        return true;
    }
    ActivationTraits traits = activation_traits[head->producer->activation];
    if (!over_classes || !traits.takes_logits || traits.sums_to_one)
        return false;
    review_warn(head->review, subject_of(head, score), place_of(score),
                "%s needs probabilities that sum to 1, but the %s of '%s' treats each unit by "
                "itself; use softmax, or for several labels a sample binary_crossentropy",
                score->spec->spelling, activation_names[head->producer->activation],
                head->producer->name);
    return true;
}

static bool review_output_need(const Head *head, const Score *score, const Expectation *expects)
{
    OutputNeed need = expects->output;
    if (need == NEEDS_PROBABILITIES || need == NEEDS_DISTRIBUTION)
        return review_probabilities(head, score, need == NEEDS_DISTRIBUTION);
    if (score->form != FORM_LOGITS || may_be_probabilities(head))
        return false;
    if (need == NEEDS_TARGET_UNITS) {
        review_warn(head->review, score->name, place_of(score),
                    "%s compares the logits of '%s' with targets that are probabilities; remove "
                    "it, or give the layer an activation in place of from_logits",
                    score->spec->spelling, head->layer->name);
        return true;
    }
    if (need == NEEDS_HALF_AS_EVEN && says_yes_above_half(score, expects)) {
        const char *key = expects->thresholds[0];
        review_warn(head->review, score->name, place_of(score),
                    "%s says yes above 0.5, but '%s' gives logits, which say yes above 0; use "
                    "{type: %s, %s: 0}, or a sigmoid in place of from_logits",
                    score->spec->spelling, head->layer->name,
                    key ? score->spec->type->name : "BinaryAccuracy", key ? key : "threshold");
        return true;
    }
    return false;
}

static bool review_width(const Head *head, const Score *score, const Expectation *expects)
{
    const char *threshold = expects->thresholds[0];
    if (expects->compares_units && head->width == 1 && !has_option(score, threshold)) {
        const char *other = targets_are_yes_or_no(head->targets) ? "binary_accuracy" : "mae";
        review_warn(head->review, subject_of(head, score), place_of(score),
                    "%s looks for the largest of several units, but '%s' has only one; use %s",
                    score->spec->spelling, head->layer->name,
                    threshold ? short_printf("%s: 0.5", threshold).text : other);
        return true;
    }
    if (expects->guesses && option_of(score, expects->guesses, 1) >= (double)head->width) {
        review_warn(
            head->review, subject_of(head, score), place_of(score),
            "%s has a guess for each of the %zu classes of '%s', so it is always 1; lower %s",
            score->spec->spelling, head->width, head->layer->name, expects->guesses);
        return true;
    }
    return false;
}

static void warn_of_no_classes(const Head *head, const Score *score)
{
    review_warn(head->review, subject_of(head, score), place_of(score),
                "%s is for classes, but the targets of '%s' are numbers from %g to %g, so it means "
                "nothing; use mae or rmse",
                score->spec->spelling, head->layer->name, head->targets->range.low,
                head->targets->range.high);
}

static bool review_classes(const Head *head, const Score *score, const Expectation *expects)
{
    bool numbered = head->port->kind == PORT_INDICES;
    if (targets_name_one_class(head)) {
        if (!expects->otherwise || numbered == (expects->targets == NEEDS_CLASS_NUMBERS))
            return false;
        review_warn(head->review, subject_of(head, score), place_of(score),
                    "%s is for %s, but the targets of '%s' are %s; use %s", score->spec->spelling,
                    numbered ? "one-hot rows" : "class numbers", head->layer->name,
                    numbered ? "class numbers" : "one-hot rows", expects->otherwise);
    } else if (score->is_loss || targets_are_yes_or_no(head->targets)) {
        review_warn(head->review, subject_of(head, score), place_of(score),
                    "%s takes one class a sample, but some targets of '%s' have %s; use %s",
                    score->spec->spelling, head->layer->name,
                    head->targets->rows_several_set ? "several labels" : "no label",
                    score->is_loss ? "binary_crossentropy after a sigmoid" : "binary_accuracy");
    } else {
        warn_of_no_classes(head, score);
    }
    return true;
}

static bool review_target_need(const Head *head, const Score *score, const Expectation *expects)
{
    switch (expects->targets) {
    case NEEDS_ANY_TARGETS:
        return false;
    case NEEDS_ONE_CLASS:
    case NEEDS_CLASS_NUMBERS:
    case NEEDS_ONE_HOT:
        return review_classes(head, score, expects);
    case NEEDS_YES_OR_NO:
        if (head->port->kind == PORT_INDICES || targets_are_yes_or_no(head->targets))
            return false; /* class numbers count as their one-hot rows */
        warn_of_no_classes(head, score);
        return true;
    case NEEDS_NO_ZEROS:
        if (!head->targets->zeros || head->layer->masked)
            return false;
        review_warn(head->review, subject_of(head, score), place_of(score),
                    "%s divides by the targets, and some of those of '%s' are 0; use mae",
                    score->spec->spelling, head->layer->name);
        return true;
    }
    return false;
}

static bool review_score(const Head *head, const Score *score)
{
    const Expectation *expects = expectation_of(head, score);
    if (review_width(head, score, expects))
        return true;
    if (review_target_need(head, score, expects))
        return true;
    return review_output_need(head, score, expects);
}

static bool review_standardized_reach(const Head *head)
{
    if (isinf(head->layer->range.low) && isinf(head->layer->range.high))
        return false;
    review_warn(head->review, head->layer->name, head->producer->place,
                "'%s' gives %s, but standardized targets lie on both sides of 0, with no bound; "
                "remove the activation",
                head->layer->name, describe_output(head).text);
    return true;
}

static bool review_reach(const Head *head)
{
    const TargetSummary *targets = head->targets;
    if (head->port->kind == PORT_INDICES || head->loss->form == FORM_LOGITS)
        return false;
    if (head->layer->standardization)
        return review_standardized_reach(head);
    double slack = RANGE_SLACK * targets->deviation + ROUNDING * fabs(targets->mean);
    Interval reach = interval_add(head->layer->range, (Interval){-slack, slack});
    if (!interval_contains(reach, targets->range)) {
        bool are_bytes = targets->range.low >= 0 && targets->range.high == UINT8_MAX;
        review_warn(head->review, head->layer->name, head->producer->place,
                    "'%s' gives %s, so it cannot reach its targets, which run from %g to %g; %s",
                    head->layer->name, describe_output(head).text, targets->range.low,
                    targets->range.high,
                    are_bytes ? "give y scale: 1/255, or remove the activation"
                              : "remove the activation, or give y a scale and an offset");
        return true;
    }
    if (!sums_to_one(head) || head->width == 1 || head->port->kind == PORT_ONE_HOT ||
        targets_are_shares(targets))
        return false;
    review_warn(head->review, head->layer->name, head->producer->place,
                "the units of '%s' always sum to 1 (%s), but those of its targets do not; use "
                "sigmoid, which treats each unit by itself",
                head->layer->name, activation_names[head->producer->activation]);
    return true;
}

/* Whether a layer such as Rescaling stands between the producer and the output. */
static bool is_rescaled(const Head *head)
{
    for (const Layer *layer = head->layer; layer != head->producer; layer = layer->inputs[0])
        if (!layer->type->keeps_range && !layer->is_identity)
            return true;
    return false;
}

/* The root mean square of what the untrained model gives; 0 if that is not known. */
static double initial_size(const Head *head)
{
    FirstBatch batch = review_first_batch(head->review);
    if (!batch.program)
        return 0;
    size_t size = shape_size(head->layer->shape);
    double squares = 0;
    for (size_t row = 0; row < batch.rows; row++) {
        const float *output = value_sample(batch.program->fetched[head->index], row);
        for (size_t i = 0; i < size; i++)
            squares += (double)output[i] * output[i];
    }
    return sqrt(squares / (double)(batch.rows * size));
}

/* A bias, loaded weights or a residual connection may have brought the outputs near already. */
static void review_size(const Head *head)
{
    double size = hypot(head->targets->mean, head->targets->deviation);
    if (head->port->kind != PORT_VALUES || size < LARGE_TARGETS || is_rescaled(head))
        return;
    if (head->layer->standardization || initial_size(head) * NEAR_FACTOR > size)
        return;
    review_warn(head->review, head->layer->name, head->layer->place,
                "the targets of '%s' are large (mean %g, deviation %g), so training will spend its "
                "steps on reaching them, or diverge; give y standardize: true",
                head->layer->name, head->targets->mean, head->targets->deviation);
}

/* What is wrong with the targets, whatever the model. */
static void review_targets(const Head *head)
{
    Review *review = head->review;
    const TargetSummary *targets = head->targets;
    Place place = tree_place(tree_get(review->spec->written, "data"), "train");
    if (targets->is_complete && targets->samples >= LEAST_SAMPLES && !targets->varies)
        review_warn(review, head->layer->name, place,
                    "every training sample has the same target for '%s', so there is nothing to "
                    "learn; check which column or file y names",
                    head->layer->name);
    if (targets->copy.input)
        review_warn(review, head->layer->name, place,
                    "the target of '%s' is also an input, as %s, so the model need only copy it; "
                    "leave it out of x",
                    head->layer->name,
                    review_feature_name(review, targets->copy.input, targets->copy.element));
    const Tree *class_weight = review->spec->fit.class_weight;
    if (review->network->objective.class_weights && head->width > 1 &&
        !targets_name_one_class(head))
        review_warn(review, head->layer->name, class_weight->place,
                    "class_weight weighs a whole sample by one class, but the targets of '%s' have "
                    "several labels or none, and only the first counts; remove class_weight",
                    head->layer->name);
}

static void review_head(const Head *head)
{
    const Objective *objective = &head->review->network->objective;
    review_targets(head);
    bool is_wrong = review_score(head, head->loss);
    bool knows_range = !head->layer->masked; /* the summary takes in the targets at padding */
    if (!is_wrong && knows_range)
        is_wrong = review_reach(head);
    if (!is_wrong && knows_range)
        review_size(head);
    for (size_t i = head->review->model->output_count; i < objective->score_count; i++)
        if (objective->scores[i].output == head->index && objective->scores[i].part == 0)
            review_score(head, &objective->scores[i]);
}

void review_outputs(Review *review)
{
    const Model *model = review->model;
    const Objective *objective = &review->network->objective;
    const TargetSummary *summaries =
        dataset_summarize(&review->pool, review->train, objective->ports, objective->port_count,
                          review->network->decoding);
    for (size_t i = 0; i < model->output_count; i++) {
        const Layer *layer = model->outputs[i];
        Head head = {
            .review = review,
            .index = i,
            .layer = layer,
            .producer = review_producer(layer),
            .width = shape_last(layer->shape),
            .port = &objective->ports[model->input_count + i],
            .targets = &summaries[model->input_count + i],
            .loss = &objective->scores[i],
        };
        if (head.targets->samples)
            review_head(&head);
    }
}
