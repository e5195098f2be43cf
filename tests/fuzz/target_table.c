/* A table's cells as features, and the spec that cnet init guesses for it. */
#include <math.h>

#include "formats/text/date.h"
#include "fuzz.h"
#include "init/init.h"
#include "train/trainer.h"

#define SPEC_PATH "spec.yaml"
#define TABLE_PATH "table.csv"

static bool read_inputs(Dataset *dataset, Error *error)
{
    if (!dataset_begin(dataset, (DataPass){.batch_size = 64}, error))
        return false;
    Batch batch;
    do {
        if (!dataset_next(dataset, &batch, error))
            return false;
        for (size_t row = 0; row < batch.rows && batch.columns[0].dtype == DTYPE_F32; row++) {
            const float *sample = batch_sample(&batch, 0, row);
            for (size_t i = 0; i < batch.columns[0].size; i++)
                fuzz_expect(!isnan(sample[i]), "no gap reaches the model");
        }
    } while (batch.rows);
    return true;
}

/* All that training does with the data. The spec itself must be sound. */
static bool prepare(const char *yaml, Error *error)
{
    Trainer trainer = {0};
    MemoryPool *pool = &trainer.network.pool;
    const Tree *tree = tree_parse(pool, bytes_of_text(yaml), SPEC_PATH, error);
    fuzz_expect(tree && spec_read(pool, tree, SPEC_PATH, NO_OVERRIDES, &trainer.spec, error),
                error->message);
    bool ok = trainer_prepare(&trainer, (InitialWeights){0}, 1, error);
    if (ok)
        ok = read_inputs(trainer.train, error);
    if (ok)
        ok = read_inputs(trainer.validation, error);
    trainer_close(&trainer);
    return ok;
}

/* An input is three characters and then the table. They choose, from `a` on, the features of its
 * first three columns. The last column is the target. */
bool fuzz_features(MemoryPool *pool, Bytes input, Error *error)
{
    enum { CHOICES = 3 };
    static const char *const features[] = {
        "Number",
        "{type: Number, bins: 3}",
        "{type: Number, unit: $}",
        "Category",
        "{type: Category, min_count: 2, max_tokens: 4}",
        "Date",
        "{type: Date, order: month_first}",
        "{type: Date, format: '%s'}",
    };
    if (input.size < CHOICES)
        return fail(error, STATUS_DATA, "there is no table after the choices");
    const char *chosen[CHOICES];
    for (size_t i = 0; i < CHOICES; i++)
        chosen[i] = features[(uint8_t)(((const char *)input.data)[i] - 'a') % COUNT_OF(features)];
    fuzz_write(TABLE_PATH, bytes_after(input, CHOICES));
    const char *yaml =
        pool_printf(pool,
                    "data:\n"
                    "  train:\n"
                    "    x: {path: " TABLE_PATH ", features: {0: %s, 1: %s, 2: %s}}\n"
                    "    y: {path: " TABLE_PATH ", columns: -1, standardize: true}\n"
                    "  validation_split: 0.3\n"
                    "model: {layers: [{type: Dense, units: 1}]}\n"
                    "loss: mse\n",
                    chosen[0], chosen[1], chosen[2]);
    return prepare(yaml, error);
}

/* An input is a table whose last column is the target. */
bool fuzz_init(MemoryPool *pool, Bytes input, Error *error)
{
    static const char *const targets[] = {"-1"};
    fuzz_write(TABLE_PATH, input);
    Draft draft = {
        .pool = pool,
        .request = {.data = TABLE_PATH, .targets = targets, .target_count = 1, .spec_folder = "."},
    };
    bool ok = init_draft(&draft, error);
    if (ok)
        fuzz_expect(prepare(text_get(&draft.yaml), error) || error->status == STATUS_RESOURCE,
                    error->message);
    text_free(&draft.yaml);
    return ok;
}

/* An input is a date, and after a zero perhaps its format. */
bool fuzz_date(MemoryPool *pool, Bytes input, Error *error)
{
    const char *text = fuzz_take_text(pool, &input), *format = fuzz_take_text(pool, &input);
    ParsedDate date =
        *format ? date_parse_format(text, format) : date_parse(text, DATE_ORDER_UNKNOWN);
    if (date.spelling == DATE_NONE || date.spelling == DATE_AMBIGUOUS)
        return fail(error, STATUS_DATA, "it is no certain date");
    fuzz_expect(isfinite(date.seconds), "a date has a time");
    if (*format)
        return true;
    DateOrder order = date.proven_order ? date.proven_order : DATE_MONTH_FIRST;
    fuzz_expect(date_parse(text, order).seconds == date.seconds,
                "stating the order changes nothing");
    return true;
}
