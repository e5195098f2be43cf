#include "train/save/run_summary.h"

#include "base/os/interrupt.h"
#include "report/graphs/describe.h"
#include "report/html/report.h"
#include "train/observe/classify.h"
#include "train/trainer.h"

static DataStats stats_of(const Dataset *dataset)
{
    return dataset ? dataset_stats(dataset) : (DataStats){0};
}

void run_summary_data(Trainer *trainer, double seconds)
{
    DataStats train = stats_of(trainer->train), validation = stats_of(trainer->validation);
    double waited = train.seconds_waited + validation.seconds_waited;
    json_t *record = trainer->run_writer.run.record;
    size_t skipped = train.skipped + validation.skipped;
    json_object_set_new(record, "skipped_samples", json_integer((json_int_t)skipped));
    json_object_set_new(record, "data_wait_seconds", json_float(waited));
    Dataset *slowest =
        train.seconds_waited >= validation.seconds_waited ? trainer->train : trainer->validation;
    if (stats_of(slowest).streams && waited > seconds / 10)
        notice_note(trainer->notices, "training waited for data %.0f%% of the time; %s",
                    100 * waited / seconds, dataset_advice(slowest));
}

static void add_facts(MemoryPool *pool, const Trainer *trainer, Report *report)
{
    const json_t *record = trainer->run_writer.run.record;
    const Model *model = &trainer->network.model;
    size_t parameters = 0;
    for (size_t i = 0; i < model->layer_count; i++)
        parameters += layer_parameters(model->layers[i]);
    const char *started = json_text_at(record, "started", ""); /* 2024-05-17T09:30:00Z */
    const char *time = strchr(started, 'T');
    double seconds = json_number_value(json_object_get(record, "seconds"));
    size_t kept = trainer->state.snapshot_epoch;
    const ReportFact facts[] = {
        {"run", path_name(path_absolute(pool, trainer->run_writer.run.path))},
        {"started", time ? pool_printf(pool, "%.10s %.5s UTC", started, time + 1) : NULL},
        {"epochs", pool_printf(pool, "%zu of %ld%s", trainer->state.epoch, trainer->spec.fit.epochs,
                               trainer->state.stopped ? ", stopped early" : "")},
        {"training time", pool_text(pool, format_duration(seconds).text)},
        {"parameters", pool_text(pool, format_count(parameters).text)},
        {"weights", kept ? pool_printf(pool, "those of epoch %zu, the best", kept) : NULL},
        {"processor", json_text_at(record, "cpu", NULL)},
        {"cnet", json_text_at(record, "version", NULL)},
        {"error", trainer->status == RUN_INTERRUPTED ? NULL : json_text_at(record, "error", NULL)},
    };
    ReportFact *known = NULL;
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (facts[i].value)
            POOL_PUSH(pool, known, report->fact_count, facts[i]);
    report->facts = known;
}

static void take_final_weights(const Trainer *trainer)
{
    const Model *model = &trainer->network.model;
    for (size_t i = 0; i < model->weight_count; i++) {
        const Weight *weight = model->weights[i];
        const float *values = state_final_values(&trainer->state, weight);
        if (values != weight->data)
            memcpy(weight->data, values, weight->layout.size * sizeof(float));
    }
}

/* Of the first output that has classes; null if there is none. Never of the test split. */
static Classification *add_classes(MemoryPool *pool, const Trainer *trainer, Report *report)
{
    const Network *network = &trainer->network;
    Dataset *data = trainer->validation ? trainer->validation : trainer->train;
    if (!data || !classify_outputs(network))
        return NULL;
    size_t output = 0;
    while (!classify_applies(network, output))
        output++;
    Error error;
    Classification *all = classify_dataset(network, output, data, REPORT_SAMPLES, &error);
    if (!all)
        notice_warn(trainer->notices, REPORT_FILE " has no confusion matrix: %s", error.message);
    report->classification = all;
    report->classified =
        pool_printf(pool, "%s%s", dataset_count(data) > REPORT_SAMPLES ? "randomly drawn " : "",
                    trainer->validation ? "validation" : "training");
    return all;
}

static void write_report(MemoryPool *pool, const Trainer *trainer, const char *path)
{
    Report report = {
        .title = trainer->spec.name,
        .status = run_status_name(trainer->status),
        .history = &trainer->state.history,
        .kept_epoch = trainer->state.snapshot_epoch,
        .diagram = model_diagram(pool, &trainer->network.model),
        .spec = spec_text(pool, &trainer->spec),
    };
    add_facts(pool, trainer, &report);
    /* The confusion matrix takes a pass over the data, which a run that must end cannot spare. */
    Classification *classification = NULL;
    if (trainer->status == RUN_FINISHED && !interrupt_pending())
        classification = add_classes(pool, trainer, &report);
    Error error;
    bool written = report_write(&report, path, &error);
    if (!written && trainer->status != RUN_FAILED)
        notice_warn(trainer->notices, "the run is saved, but has no report: %s", error.message);
    classification_free(classification);
}

void run_summary_report(Trainer *trainer)
{
    MemoryPool pool = {0};
    const char *path = path_join(&pool, trainer->run_writer.run.path, REPORT_FILE);
    take_final_weights(trainer);
    /* With no data open, nothing was left to train, and the report that is there knows more. */
    if (trainer->train || !path_exists(path))
        write_report(&pool, trainer, path);
    pool_free(&pool);
}
