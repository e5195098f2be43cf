#include "train/advice/review.h"

static Finding *find_kind(Review *review, const char *kind)
{
    for (size_t i = 0; i < review->finding_count; i++)
        if (text_equal(review->findings[i].kind, kind))
            return &review->findings[i];
    POOL_PUSH(&review->pool, review->findings, review->finding_count, (Finding){.kind = kind});
    return &review->findings[review->finding_count - 1];
}

static Finding *record(Review *review, const char *subject, Place place, const char *format,
                       va_list arguments)
{
    Finding *finding = find_kind(review, format);
    if (!finding->message) {
        Text message = {0};
        text_printf(&message, "%s: ", place_text(&review->pool, place));
        text_vprintf(&message, format, arguments);
        finding->message = text_finish(&message, &review->pool);
    }
    if (finding->subject_count < SUBJECTS_SHOWN)
        finding->subjects[finding->subject_count] = subject;
    finding->subject_count++;
    return finding;
}

void review_warn(Review *review, const char *subject, Place place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(review, subject, place, format, arguments);
    va_end(arguments);
}

void review_note(Review *review, const char *subject, Place place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(review, subject, place, format, arguments)->is_note = true;
    va_end(arguments);
}

/* Training will meet whatever fails here, and report it. */
static void run_first_batch(Review *review)
{
    const Network *network = review->network;
    ProgramRequest request = {
        .mode = MODE_SCORE,
        .batch_size = review->batch_size,
        .fetches = {review->model->outputs, review->model->output_count},
    };
    Error error;
    const Program *program = program_new(&review->pool, review->model, &network->objective,
                                         &network->engine, request, &error);
    if (!program)
        return;
    if (!dataset_begin(review->train, (DataPass){.batch_size = review->batch_size}, &error))
        return;
    Batch batch;
    if (!dataset_next(review->train, &batch, &error))
        return;
    plan_run(program->plan, &(Step){.batch = batch, .total_rows = batch.rows});
    review->first_batch.program = program;
    review->first_batch.rows = batch.rows;
}

FirstBatch review_first_batch(Review *review)
{
    if (!review->first_batch.tried)
        run_first_batch(review);
    review->first_batch.tried = true;
    return review->first_batch;
}

const char *review_feature_name(Review *review, const Port *input, size_t element)
{
    const PortDecoding *entry = decoding_find(review->network->decoding, input);
    List columns = entry ? entry->options.columns : (List){0};
    const char *name = element < columns.count ? LIST_AT(columns, char *, element) : NULL;
    /* A table without a heading has ranges of numbers there, such as 0..3. */
    if (name && columns.count == shape_size(input->shape) && !strstr(name, ".."))
        return pool_printf(&review->pool, "column '%s'", name);
    return pool_printf(&review->pool, "feature %zu", element);
}

const Layer *review_producer(const Layer *layer)
{
    while (layer->input_count == 1 && !layer_owner(layer)->weight_count &&
           (layer->affine || layer->type->keeps_range))
        layer = layer->inputs[0];
    return layer;
}
