/* cnet eval */
#include "base/text/float_text.h"
#include "base/text/hint.h"
#include "cli/assessment_text.h"
#include "cli/locate.h"
#include "cli/table.h"
#include "features/units.h"
#include "report/folder.h"
#include "runs/inspect.h"
#include "sweep/average_scores.h"
#include "train/evaluate.h"
#include "train/observe/assess.h"
#include "train/observe/classify.h"
#include "train/observe/result_names.h"

typedef struct EvalArguments {
    const char *split, *data_dir, *report;
    Texts x, y, min, max;
} EvalArguments;

static const Option options[] = {
    {OPTION("split", EvalArguments, split, TEXT), "NAME",
     .help = "test (the default), validation or train"},
    {OPTION("x", EvalArguments, x, TEXTS), "FILE",
     .help = "inputs in place of a split; NAME=FILE for each of several"},
    {OPTION("y", EvalArguments, y, TEXTS), "FILE", .help = "their targets, likewise"},
    {DATA_DIR_OPTION(EvalArguments)},
    {OPTION("min", EvalArguments, min, TEXTS), "METRIC=V",
     .help = "exit with 1 unless the metric is at least V"},
    {OPTION("max", EvalArguments, max, TEXTS), "METRIC=V",
     .help = "exit with 1 unless the metric is at most V"},
    {OPTION("report", EvalArguments, report, TEXT), "DIR",
     .help = "write a page and tables there: scores, curves, worst rows, important columns"},
    {0},
};

static const AssessLimits report_limits = {.samples = SIZE_MAX, .values = 1 << 23, .runs = 1 << 18};

/* A bound from --min or --max on one of the objective's results. */
typedef struct Gate {
    bool is_max;
    size_t result;
    double bound;
} Gate;

static bool read_gate(MemoryPool *pool, const char *text, const Objective *objective, Gate *gate,
                      Error *error)
{
    const char *option = gate->is_max ? "--max" : "--min";
    const char *equals = strrchr(text, '=');
    if (!equals || !number_parse(equals + 1, &gate->bound))
        return fail(error, STATUS_USAGE, "%s %s: expected METRIC=NUMBER, as in accuracy=0.97",
                    option, text);
    Hint hint = {.given = pool_printf(pool, "%.*s", (int)(equals - text), text)};
    for (size_t i = 0; i < objective_results(objective); i++) {
        if (text_equal(objective_result_name(objective, i), hint.given)) {
            gate->result = i;
            return true;
        }
    }
    for (size_t i = 0; i < objective_results(objective); i++)
        hint_offer(&hint, objective_result_name(objective, i));
    error_set(error, STATUS_USAGE, "%s %s: this model has no metric '%s'", option, text,
              hint.given);
    hint_explain_fully(&hint, error);
    return false;
}

static bool read_gates(MemoryPool *pool, const EvalArguments *given, const Objective *objective,
                       List *gates, Error *error)
{
    size_t mins = given->min.count, count = mins + given->max.count;
    Gate *items = pool_alloc(pool, count, sizeof *items);
    *gates = (List){.items = items, .count = count};
    for (size_t i = 0; i < count; i++) {
        items[i].is_max = i >= mins;
        const char *text = i < mins ? given->min.items[i] : given->max.items[i - mins];
        if (!read_gate(pool, text, objective, &items[i], error))
            return false;
    }
    return true;
}

/* A result that is NaN passes no gate. Nor does any result of outputs that are not finite, which an
 * accuracy would take for the first class. */
static bool pass_gates(const List *gates, const Evaluation *evaluation, Error *error)
{
    if (gates->count && evaluation->non_finite)
        return fail(error, STATUS_GATE, "gate failed: some outputs or losses are not finite");
    const Tally *tally = &evaluation->tally;
    Text missed = {0};
    for (size_t i = 0; i < gates->count; i++) {
        Gate gate = LIST_AT(*gates, Gate, i);
        double value = tally_result(tally, gate.result);
        if (!(gate.is_max ? value <= gate.bound : value >= gate.bound))
            text_printf(&missed, "%s%s is %.8g, but must be at %s %s", missed.length ? "; " : "",
                        objective_result_name(tally->objective, gate.result), value,
                        gate.is_max ? "most" : "least", format_number(gate.bound).text);
    }
    bool ok = missed.length == 0;
    if (!ok)
        error_set(error, STATUS_GATE, "gate failed: %s", text_get(&missed));
    text_free(&missed);
    return ok;
}

static bool choose_split(const EvalArguments *given, SplitName *split, Error *error)
{
    if ((given->split && given->x.count) || (given->y.count && !given->x.count))
        return fail(error, STATUS_USAGE, "give either --split, or --x with --y");
    return locate_split(given->split ? given->split : "test", split, error);
}

static size_t scoring_bytes(const void *network, size_t samples)
{
    return evaluation_bytes(network, samples);
}

static size_t reporting_bytes(const void *network, size_t samples)
{
    return size_add(evaluation_bytes(network, samples),
                    assess_bytes(network, samples, report_limits));
}

static Dataset *open_data(Notices *notices, const EvalArguments *given, SplitName split,
                          const Spec *spec, Network *network, Error *error)
{
    DataRequest request = spec_data_request(spec, network, true, notices);
    request.forecast = (MemoryForecast){
        .bytes = given->report ? reporting_bytes : scoring_bytes,
        .context = network,
    };
    if (given->x.count)
        return data_open_files(given->x.items, given->x.count, given->y.items, given->y.count,
                               &request, error);
    if (data_has(&spec->data, split))
        return data_open(&spec->data, split, &request, error);
    error_set(error, STATUS_USAGE,
              "this model's spec has no %s data; choose another --split, or give --x and --y",
              given->split ? given->split : "test");
    return NULL;
}

static void explain(Invocation *call, const Evaluation *evaluation)
{
    const Network *network = evaluation->network;
    units_explain(&network->objective, network->decoding, "errors", &call->notices);
    if (evaluation->non_finite)
        notice_warn(
            &call->notices,
            "the outputs or losses of %zu of the %.0f samples are not finite, so the scores "
            "cannot be trusted; look for inputs far larger than those of training",
            evaluation->non_finite, evaluation->tally.samples);
}

static void report(Invocation *call, const Tally *tally, bool is_assessed)
{
    const char *const own[] = {"checkpoint", "samples", "report",
                               "status",     "error",   is_assessed ? "assessment" : NULL,
                               NULL};
    const char **keys = result_names(call->pool, tally->objective, own);
    Table table = {.pool = call->pool, .align = "ll"};
    table_add(&table, "samples");
    table_add(&table, "%.0f", tally->samples);
    json_object_set_new(call->result, "samples", json_integer((json_int_t)tally->samples));
    for (size_t i = 0; i < objective_results(tally->objective); i++) {
        const char *name = objective_result_name(tally->objective, i);
        table_add(&table, "%s", name);
        table_add(&table, "%.6g", tally_result(tally, i));
        json_object_set_new(call->result, keys[i], json_float(tally_result(tally, i)));
        if (call->json && !text_equal(keys[i], name))
            notice_warn(&call->notices,
                        "the JSON has the metric '%s' under '%s', since that key is cnet's own; "
                        "give the metric another 'name'",
                        name, keys[i]);
    }
    if (!call->json)
        table_print(&table);
}

/* Each of several outputs gets a folder of its own, unless it is the only one with classes. */
static const char *report_folder(MemoryPool *pool, const char *top, const Network *network,
                                 size_t output)
{
    bool is_the_classifier = classify_applies(network, output) && classify_outputs(network) == 1;
    if (is_the_classifier || assess_outputs(network) == 1)
        return top;
    const char *name = network->model.outputs[output]->name;
    bool plain = *name != '.' && !strchr(name, '/');
    return path_join(pool, top, plain ? name : pool_printf(pool, "output-%zu", output));
}

static bool check_report(MemoryPool *pool, const char *folder, const Network *network, Error *error)
{
    for (size_t i = 0; i < network->model.output_count; i++)
        if (assess_applies(network, i) &&
            !report_folder_check(report_folder(pool, folder, network, i), error))
            return false;
    return true;
}

static bool write_report(Invocation *call, const char *top, const Network *network, Dataset *data,
                         Error *error)
{
    json_t *assessed = json_object();
    json_object_set_new(call->result, "assessment", assessed);
    for (size_t i = 0; i < network->model.output_count; i++) {
        if (!assess_applies(network, i))
            continue;
        Assessment *assessment = assess_dataset(network, i, data, report_limits, error);
        if (!assessment)
            return false;
        json_object_set_new(assessed, assessment->output, assessment_to_json(assessment));
        if (!call->json)
            assessment_print(call->pool, assessment, network->model.output_count > 1);
        const char *title = pool_printf(call->pool, "Evaluation of %s", assessment->output);
        const char *folder = report_folder(call->pool, top, network, i);
        bool ok = report_folder_write(assessment, title, folder, error);
        assessment_free(assessment);
        if (!ok)
            return false;
    }
    json_object_set_new(call->result, "report", json_text(top));
    return true;
}

static bool score(Invocation *call, const EvalArguments *given, const List *gates, Network *network,
                  Dataset *data, Error *error)
{
    if (given->report && !check_report(call->pool, given->report, network, error))
        return false;
    size_t samples = dataset_count(data);
    DataPass pass = {.batch_size = network_chunk(network, samples)};
    dataset_budget_pass(data, pass, &network->budget);
    if (given->report)
        budget_add(&network->budget, MEMORY_LOGS, assess_bytes(network, samples, report_limits));
    Evaluation evaluation;
    if (!evaluation_prepare(&evaluation, network, data, error))
        return false;
    if (!evaluation_run(&evaluation, error))
        return false;
    evaluation_end(&evaluation);
    explain(call, &evaluation);
    report(call, &evaluation.tally, given->report != NULL);
    if (given->report && !write_report(call, given->report, network, data, error))
        return false;
    return pass_gates(gates, &evaluation, error);
}

static bool load(const Invocation *call, const EvalArguments *given, const char *checkpoint,
                 Spec *spec, Network *network, Error *error)
{
    Overrides overrides = NO_OVERRIDES;
    overrides.data_dir = given->data_dir;
    if (!locate_load(call, checkpoint, overrides, spec, network, error))
        return false;
    spec->data = data_free_to_stream(spec->data);
    return true;
}

static bool load_and_score(Invocation *call, const EvalArguments *given, SplitName split,
                           const char *checkpoint, Network *network, Error *error)
{
    Spec spec;
    if (!load(call, given, checkpoint, &spec, network, error))
        return false;
    List gates;
    if (!read_gates(call->pool, given, &network->objective, &gates, error))
        return false;
    if (given->report && !assess_outputs(network))
        return fail(error, STATUS_USAGE,
                    "--report needs an output with no mask that gives each sample one class, an "
                    "image, or at "
                    "most 16,384 numbers or labels, and this model has none");

    Dataset *data = open_data(&call->notices, given, split, &spec, network, error);
    if (!data)
        return false;
    bool ok = score(call, given, &gates, network, data, error);
    dataset_close(data);
    return ok;
}

/* What the first fold's reading of the files has to say speaks for all. */
static bool add_fold(Invocation *call, const EvalArguments *given, const char *checkpoint,
                     Ensemble *folds, Error *error)
{
    Notices *notices = folds->count ? NULL : &call->notices;
    Network *network = POOL_NEW(call->pool, Network);
    Spec *spec = POOL_NEW(call->pool, Spec);
    Prediction *member = &folds->members[folds->count++];
    member->network = network;
    if (!load(call, given, checkpoint, spec, network, error))
        return false;
    if (!ensemble_check_member(folds->members[0].network, network, checkpoint, error))
        return false;
    member->layers = (Layers){network->model.outputs, network->model.output_count};
    member->data = open_data(notices, given, SPLIT_TEST, spec, network, error);
    return member->data && prediction_budget(member, error);
}

/* The rows of the other splits have trained most of the folds, which would flatter their average.
 */
static bool score_folds(Invocation *call, const EvalArguments *given, SplitName split,
                        const ModelFiles *model, Ensemble *folds, Error *error)
{
    if (given->report)
        return run_refuse_folds(model->folds_dir, "--report", error);
    if (split != SPLIT_TEST) {
        run_refuse_folds(model->folds_dir, "a split of the training rows", error);
        error_append(error, "; cnet train --resume %s shows the validation scores of all",
                     model->folds_dir);
        return false;
    }
    folds->members = pool_alloc(call->pool, model->checkpoints.count, sizeof *folds->members);
    do {
        if (!add_fold(call, given, model->checkpoints.items[folds->count], folds, error))
            return false;
    } while (folds->count < model->checkpoints.count);

    const Network *network = folds->members[0].network;
    OutputMeaning *outputs = pool_alloc(call->pool, network->model.output_count, sizeof *outputs);
    for (size_t i = 0; i < network->model.output_count; i++)
        outputs[i] = meaning_of_output(call->pool, network, i);
    folds->outputs = outputs;
    folds->samples = dataset_count(folds->members[0].data);
    List gates;
    if (!read_gates(call->pool, given, &network->objective, &gates, error))
        return false;
    Evaluation evaluation;
    if (!average_evaluate(folds, &evaluation, error))
        return false;
    explain(call, &evaluation);
    report(call, &evaluation.tally, false);
    return pass_gates(&gates, &evaluation, error);
}

static bool eval(Invocation *call, const void *parsed, Error *error)
{
    SplitName split;
    if (!choose_split(parsed, &split, error))
        return false;
    ModelFiles model;
    if (!locate_files_of_model(call, &model, error))
        return false;
    if (model.folds_dir) {
        Ensemble folds = {.pool = call->pool};
        bool ok = score_folds(call, parsed, split, &model, &folds, error);
        ensemble_close(&folds);
        return ok;
    }
    Network network = {0};
    bool ok = load_and_score(call, parsed, split, model.checkpoints.items[0], &network, error);
    network_close(&network);
    return ok;
}

const Command eval_command = {
    .name = "eval",
    .operand = "[MODEL]",
    .summary = "score a trained model, and gate on the result",
    .details = MODEL_HELP,
    .options = options,
    .size = sizeof(EvalArguments),
    .computes = true,
    .run = eval,
};
