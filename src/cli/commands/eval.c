/* cnet eval */
#include "base/float_text.h"
#include "base/hint.h"
#include "cli/locate.h"
#include "cli/table.h"
#include "report/classification/report.h"
#include "train/evaluate.h"
#include "train/observe/classify.h"

typedef struct Arguments {
    const char *split, *data_dir, *report;
    Texts x, y, min, max;
} Arguments;

static const Option options[] = {
    {OPTION("split", Arguments, split, TEXT), "NAME",
     .help = "test (the default), validation or train"},
    {OPTION("x", Arguments, x, TEXTS), "FILE",
     .help = "inputs in place of a split; NAME=FILE for each of several"},
    {OPTION("y", Arguments, y, TEXTS), "FILE", .help = "their targets, likewise"},
    {DATA_DIR_OPTION(Arguments)},
    {OPTION("min", Arguments, min, TEXTS), "METRIC=V",
     .help = "exit with 1 unless the metric is at least V"},
    {OPTION("max", Arguments, max, TEXTS), "METRIC=V",
     .help = "exit with 1 unless the metric is at most V"},
    {OPTION("report", Arguments, report, TEXT), "DIR",
     .help = "write precision and recall, the confusion matrix and the worst mistakes there"},
    {0},
};

typedef struct Gate {
    bool is_max;
    size_t result;
    double bound;
} Gate;

static bool read_gate(MemoryPool *pool, const char *text, const Objective *objective, Gate *gate,
                      Error *error)
{
    const char *option = gate->is_max ? "--max" : "--min", *equals = strrchr(text, '=');
    if (!equals || !number_parse(equals + 1, &gate->bound))
        return fail(error, STATUS_USAGE, "%s %s: expected METRIC=NUMBER, as in accuracy=0.97",
                    option, text);
    Hint hint = {.given = pool_printf(pool, "%.*s", (int)(equals - text), text)};
    for (gate->result = 0; gate->result < objective_results(objective); gate->result++)
        if (text_equal(objective_result_name(objective, gate->result), hint.given))
            return true;
    for (size_t i = 0; i < objective_results(objective); i++)
        hint_offer(&hint, objective_result_name(objective, i));
    error_set(error, STATUS_USAGE, "%s %s: this model has no metric '%s'", option, text,
              hint.given);
    hint_explain_fully(&hint, error);
    return false;
}

static bool read_gates(MemoryPool *pool, const Arguments *given, const Objective *objective,
                       List *gates, Error *error)
{
    size_t mins = given->min.count, count = mins + given->max.count;
    Gate *items = pool_alloc(pool, count, sizeof *items);
    *gates = (List){items, .count = count};
    for (size_t i = 0; i < count; i++) {
        items[i].is_max = i >= mins;
        const char *text = i < mins ? given->min.items[i] : given->max.items[i - mins];
        if (!read_gate(pool, text, objective, &items[i], error))
            return false;
    }
    return true;
}

/* A result that is NaN passes no gate. */
static bool pass_gates(const List *gates, const Tally *tally, Error *error)
{
    Text missed = {0};
    for (size_t i = 0; i < gates->count; i++) {
        Gate gate = LIST_AT(*gates, Gate, i);
        double value = tally_result(tally, gate.result);
        if (!(gate.is_max ? value <= gate.bound : value >= gate.bound))
            text_printf(&missed, "%s%s is %.8g, but must be at %s %s", missed.length ? "; " : "",
                        objective_result_name(tally->objective, gate.result), value,
                        gate.is_max ? "most" : "least", format_number(gate.bound).text);
    }
    bool ok = !missed.length || fail(error, STATUS_GATE, "gate failed: %s", text_get(&missed));
    text_free(&missed);
    return ok;
}

static bool choose_split(const Arguments *given, SplitName *split, Error *error)
{
    static const char *const names[] = {
        [SPLIT_TRAIN] = "train", [SPLIT_VALIDATION] = "validation", [SPLIT_TEST] = "test"};
    if ((given->split && given->x.count) || (given->y.count && !given->x.count))
        return fail(error, STATUS_USAGE, "give either --split, or --x with --y");
    Hint hint = {.given = given->split ? given->split : "test"};
    for (*split = 0; *split < COUNT_OF(names); ++*split)
        if (text_equal(names[*split], hint.given))
            return true;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        hint_offer(&hint, names[i]);
    error_set(error, STATUS_USAGE, "--split: there is no split '%s'", hint.given);
    hint_explain_fully(&hint, error);
    return false;
}

static Dataset *open_data(Invocation *call, const Arguments *given, SplitName split,
                          const Network *network, Error *error)
{
    DataRequest request = network_data_request(network, true, &call->notices);
    if (given->x.count)
        return data_open_files(given->x.items, given->x.count, given->y.items, given->y.count,
                               &request, error);
    if (data_has(&network->spec.data, split))
        return data_open(&network->spec.data, split, &request, error);
    error_set(error, STATUS_USAGE,
              "this model's spec has no %s data; choose another --split, or give --x and --y",
              given->split ? given->split : "test");
    return NULL;
}

static void report(Invocation *call, const Tally *tally)
{
    Table table = {call->pool, .align = "ll"};
    table_add(&table, "samples");
    table_add(&table, "%.0f", tally->samples);
    json_object_set_new(call->result, "samples", json_integer((json_int_t)tally->samples));
    for (size_t i = 0; i < objective_results(tally->objective); i++) {
        const char *name = objective_result_name(tally->objective, i);
        table_add(&table, "%s", name);
        table_add(&table, "%.6g", tally_result(tally, i));
        json_object_set_new(call->result, name, json_float(tally_result(tally, i)));
    }
    if (!call->json)
        table_print(&table);
}

static bool can_report(const Arguments *given, const Network *network, Error *error)
{
    return !given->report || classify_outputs(network) ||
           fail(error, STATUS_USAGE,
                "--report is about classes, and no output of this model gives each sample one");
}

/* Each of several outputs gets a folder of its own. */
static const char *report_folder(MemoryPool *pool, const char *top, const Network *network,
                                 size_t output)
{
    if (classify_outputs(network) == 1)
        return top;
    const char *name = network->model.outputs[output]->name;
    bool plain = *name != '.' && !strchr(name, '/');
    return path_join(pool, top, plain ? name : pool_printf(pool, "output-%zu", output));
}

static bool write_report(Invocation *call, const char *folder, const Network *network,
                         Dataset *data, Error *error)
{
    for (size_t i = 0; i < network->model.output_count; i++) {
        if (!classify_applies(network, i))
            continue;
        Classification *all = classify(network, i, data, SIZE_MAX, error);
        bool ok =
            all && classification_write(all, report_folder(call->pool, folder, network, i), error);
        classification_free(all);
        if (!ok)
            return false;
    }
    json_object_set_new(call->result, "report", json_text(folder));
    return true;
}

static bool eval(Invocation *call, const void *parsed, Error *error)
{
    const Arguments *given = parsed;
    Overrides overrides = NO_OVERRIDES;
    overrides.data_dir = given->data_dir;
    Network network = {0};
    Dataset *data = NULL;
    Evaluation evaluation;
    SplitName split;
    List gates;
    bool ok = choose_split(given, &split, error) &&
              locate_trained(call, overrides, &network, error) &&
              read_gates(call->pool, given, &network.objective, &gates, error) &&
              can_report(given, &network, error) &&
              (data = open_data(call, given, split, &network, error)) &&
              evaluation_prepare(&evaluation, &network, data, (Layers){0}, error) &&
              evaluation_run(&evaluation, error);
    if (ok)
        report(call, &evaluation.tally);
    ok = ok && (!given->report || write_report(call, given->report, &network, data, error)) &&
         pass_gates(&gates, &evaluation.tally, error);
    dataset_close(data);
    network_close(&network);
    return ok;
}

const Command eval_command = {
    .name = "eval",
    .operand = "[MODEL]",
    .summary = "score a trained model, and gate on the result",
    .details = MODEL_HELP,
    .options = options,
    .size = sizeof(Arguments),
    .computes = true,
    .run = eval,
};
