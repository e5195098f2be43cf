#include "train/save/run_summary.h"

#include "base/os/interrupt.h"
#include "report/graphs/describe.h"
#include "report/html/report.h"
#include "train/trainer.h"

enum { MAX_ASSESSED = 8 }; /* outputs */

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

static size_t count_parameters(const Model *model)
{
    size_t parameters = 0;
    for (size_t i = 0; i < model->layer_count; i++)
        parameters += layer_parameters(model->layers[i]);
    return parameters;
}

static void add_facts(MemoryPool *pool, const Trainer *trainer, Report *report)
{
    const json_t *record = trainer->run_writer.run.record;
    const Model *model = &trainer->network.model;
    size_t parameters = count_parameters(model);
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

/* On how many samples the model may be run for the importance of columns: one for every eight that
 * it trained on. A training step costs about three runs, so that adds a few percent. A model of
 * flat inputs costs about one product a parameter, so a small one can always have some more. */
static size_t spare_runs(const Trainer *trainer)
{
    enum { TRAINED_A_RUN = 8, FREE_RUNS = 30000, FREE_PRODUCTS = 1 << 30 };
    const Network *network = &trainer->network;
    size_t earned = size_mul(trainer->state.epoch, dataset_count(trainer->train)) / TRAINED_A_RUN;
    for (size_t i = 0; i < network->model.input_count; i++)
        if (network->objective.ports[i].shape.rank > 1)
            return earned;
    size_t affordable = FREE_PRODUCTS / size_max(count_parameters(&network->model), 1);
    return size_max(earned, size_min(affordable, FREE_RUNS));
}

/* Never of the test split. Returns how many of `assessments` it filled. */
static size_t assess_run(const Trainer *trainer, Assessment *assessments[MAX_ASSESSED])
{
    const Network *network = &trainer->network;
    Dataset *data = trainer->validation ? trainer->validation : trainer->train;
    size_t outputs = size_min(assess_outputs(network), MAX_ASSESSED), count = 0;
    if (!trainer->train || !outputs)
        return 0;
    AssessLimits limits = REPORT_LIMITS;
    limits.runs = spare_runs(trainer) / outputs;
    for (size_t output = 0; count < outputs && !interrupt_pending(); output++) {
        if (!assess_applies(network, output))
            continue;
        Error error;
        assessments[count] = assess_dataset(network, output, data, limits, &error);
        if (!assessments[count]) {
            notice_warn(trainer->notices, REPORT_FILE " says nothing of the predictions: %s",
                        error.message);
            break;
        }
        count++;
    }
    return count;
}

static void write_report(MemoryPool *pool, const Trainer *trainer, const char *path)
{
    Report report = {
        .title = trainer->spec.name,
        .status = run_status_name(trainer->status),
        .history = &trainer->state.history,
        .kept_epoch = trainer->state.snapshot_epoch,
        .diagram = model_diagram(pool, &trainer->network.model),
        .split = trainer->validation ? "validation" : "training",
        .has_several_outputs = trainer->network.model.output_count > 1,
        .spec = spec_text(pool, &trainer->spec),
    };
    add_facts(pool, trainer, &report);
    /* An assessment takes a pass over the data, which a run that must end cannot spare. */
    Assessment *assessments[MAX_ASSESSED];
    if (trainer->status == RUN_FINISHED)
        report.assessment_count = assess_run(trainer, assessments);
    report.assessments = (const Assessment *const *)assessments;
    Error error;
    bool written = report_write(&report, path, &error);
    if (!written && trainer->status != RUN_FAILED)
        notice_warn(trainer->notices, "the run is saved, but has no report: %s", error.message);
    for (size_t i = 0; i < report.assessment_count; i++)
        assessment_free(assessments[i]);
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
