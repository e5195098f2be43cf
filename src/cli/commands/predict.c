/* cnet predict */
#include <ctype.h>
#include <stdlib.h>

#include "base/os/console.h"
#include "base/os/inputs.h"
#include "base/os/interrupt.h"
#include "cli/locate.h"
#include "features/units.h"
#include "predict/predict.h"

#define DEFAULT_CACHE_SIZE "2G"
#define MAX_CACHE_SIZE 1e18 /* fits a size_t */

typedef struct PredictArguments {
    Texts x, fetch;
    const char *output, *cache, *cache_size;
} PredictArguments;

static const Option options[] = {
    {OPTION("x", PredictArguments, x, TEXTS), "FILE",
     .help = "the inputs; NAME=FILE for each of several"},
    {OPTION("fetch", PredictArguments, fetch, TEXTS), "LAYER,...",
     .help = "give these layers' outputs in place of the model's"},
    {OPTION("output", PredictArguments, output, TEXT), "FILE", .letter = 'o',
     .help = "write to a .csv, .npy or .safetensors file"},
    {OPTION("cache", PredictArguments, cache, TEXT), "DIR",
     .help = "keep what is fetched here, and reuse or continue from it"},
    {OPTION("cache-size", PredictArguments, cache_size, TEXT), "SIZE",
     .help = "the most that the cache may hold (default: " DEFAULT_CACHE_SIZE ")"},
    {0},
};

/* Bytes, or a number with K, M, G or T for powers of 1,000. */
static bool read_size(const char *text, size_t *size, Error *error)
{
    static const char units[] = "KMGT";
    char *rest;
    double number = strtod(text, &rest);
    if (*rest == ' ')
        rest++;
    const char *unit = *rest ? strchr(units, toupper((unsigned char)*rest)) : NULL;
    if (unit) {
        number *= pow(1000, (double)(unit - units + 1));
        rest++;
    }
    if (toupper((unsigned char)*rest) == 'B')
        rest++;
    if (!isdigit((unsigned char)*text) || *rest || !(number < MAX_CACHE_SIZE))
        return fail(error, STATUS_USAGE, "--cache-size %s: expected a size such as 500M or 2G",
                    text);
    *size = (size_t)number;
    return true;
}

static bool read_usage(const Invocation *call, const PredictArguments *given, Sink *sink,
                       FetchCache *cache, Error *error)
{
    if (!given->x.count)
        return fail(error, STATUS_USAGE, "the inputs are missing; add --x FILE");
    if (given->cache_size && !given->cache)
        return fail(error, STATUS_USAGE, "--cache-size goes with --cache DIR");
    if (given->output)
        sink->format = sink_format_of(given->output, error);
    else
        sink->format = call->json ? &sink_json : &sink_csv;
    if (!sink->format)
        return false;
    const char *size = given->cache_size ? given->cache_size : DEFAULT_CACHE_SIZE;
    return read_size(size, &cache->limit, error);
}

/* Splits at commas, unless the whole is a layer's name. A layer that is named twice counts once. */
static bool find_fetches(MemoryPool *pool, const Model *model, Texts lists, Layers *fetches,
                         Error *error)
{
    Layer **layers = pool_alloc(pool, model->layer_count, sizeof *layers);
    bool *taken = pool_alloc(pool, model->layer_count, sizeof *taken);
    Place place = {.file = "--fetch"};
    *fetches = (Layers){layers, 0};
    for (size_t i = 0; i < lists.count; i++) {
        char *rest = pool_text(pool, lists.items[i]);
        Error ignored;
        bool is_one_name = model_find(model, rest, place, &ignored) != NULL;
        while (rest) {
            const char *name = strsep(&rest, is_one_name ? "" : ",");
            if (!is_one_name)
                name += strspn(name, " ");
            Layer *layer = model_find(model, name, place, error);
            if (!layer)
                return false;
            if (!taken[layer->index])
                layers[fetches->count++] = layer;
            taken[layer->index] = true;
        }
    }
    return true;
}

static bool choose_layers(const PredictArguments *given, const Network *network, Sink *sink,
                          Error *error)
{
    const Model *model = &network->model;
    sink->layers = (Layers){model->outputs, model->output_count};
    if (given->fetch.count && !find_fetches(sink->pool, model, given->fetch, &sink->layers, error))
        return false;
    Classes *classes = pool_alloc(sink->pool, sink->layers.count, sizeof *classes);
    for (size_t i = 0; !given->fetch.count && i < model->output_count; i++)
        classes[i] =
            classes_of_output(sink->pool, model, &network->objective, network->decoding, i);
    sink->classes = classes;
    if (sink->format == &sink_npy && sink->layers.count != 1)
        return fail(
            error, STATUS_USAGE,
            "%s: a .npy file holds one tensor, and there are %zu; write a .safetensors file, "
            "or choose one with --fetch",
            given->output, sink->layers.count);
    return true;
}

static bool open_output(const Invocation *call, const PredictArguments *given, Sink *sink,
                        Error *error)
{
    if (!given->output && call->json)
        return true;
    return atomic_file_open(&sink->file, given->output, ATOMIC_USER_PATH, error);
}

/* Loads the model, and opens the inputs. */
static bool prepare(Invocation *call, const PredictArguments *given, Prediction *prediction,
                    Error *error)
{
    Network *network = prediction->network;
    Spec spec;
    if (!locate_trained(call, NO_OVERRIDES, &spec, network, error))
        return false;
    if (!choose_layers(given, network, prediction->sink, error))
        return false;
    DataRequest request = spec_data_request(&spec, network, false, &call->notices);
    request.forecast = (MemoryForecast){.bytes = prediction_bytes, .context = prediction};
    prediction->data = data_open_files(given->x.items, given->x.count, NULL, 0, &request, error);
    if (!prediction->data)
        return false;
    prediction->sink->samples = dataset_count(prediction->data);
    return prediction_budget(prediction, error);
}

static bool write_predictions(const Invocation *call, const PredictArguments *given,
                              Prediction *prediction, Error *error)
{
    /* From here on there may be unfinished files to remove. */
    if (given->output || given->cache)
        interrupt_catch();
    if (given->output && !inputs_check_output(given->output, error))
        return false;
    if (given->cache && !folder_make(given->cache, error))
        return false;
    if (!open_output(call, given, prediction->sink, error))
        return false;
    if (!sink_begin(prediction->sink, error))
        return false;
    if (!prediction_run(prediction, error))
        return false;
    return sink_end(prediction->sink, error);
}

static void explain(Invocation *call, const PredictArguments *given, const Prediction *prediction)
{
    const Network *network = prediction->network;
    if (!given->fetch.count)
        units_explain(&network->objective, network->decoding, "predictions", &call->notices);
    if (prediction->non_finite)
        notice_warn(&call->notices,
                    "the outputs for %zu of the %zu samples are not finite, first for sample %zu; "
                    "look for inputs far larger than those of training",
                    prediction->non_finite, prediction->sink->samples,
                    prediction->first_non_finite + 1);
}

static void report(Invocation *call, const PredictArguments *given, const Prediction *prediction)
{
    const Model *model = &prediction->network->model;
    json_t *run = json_array();
    for (size_t i = 0; i < model->layer_count; i++)
        if (prediction->computed[i])
            json_array_append_new(run, json_text(model->layers[i]->name));
    json_object_set_new(call->result, "samples",
                        json_integer((json_int_t)prediction->sink->samples));
    json_object_set_new(call->result, "non_finite",
                        json_integer((json_int_t)prediction->non_finite));
    json_object_set_new(call->result, "layers_run", run);
    json_object_set_new(call->result, "seconds", json_float(prediction->seconds));
    if (given->output)
        json_object_set_new(call->result, "output", json_text(given->output));
}

static bool predict(Invocation *call, const void *parsed, Error *error)
{
    const PredictArguments *given = parsed;
    Network network = {0};
    Sink sink = {
        .pool = call->pool,
        .on_terminal = !given->output && console_width(stdout) > 0,
        .json = call->result,
    };
    FetchCache cache = {.pool = call->pool, .folder = given->cache, .notices = &call->notices};
    Prediction prediction = {
        .network = &network,
        .sink = &sink,
        .cache = given->cache ? &cache : NULL,
    };
    bool ok = read_usage(call, given, &sink, &cache, error);
    if (ok)
        ok = prepare(call, given, &prediction, error);
    if (ok)
        ok = write_predictions(call, given, &prediction, error);
    if (ok) {
        explain(call, given, &prediction);
        report(call, given, &prediction);
    }
    sink_close(&sink);
    dataset_close(prediction.data);
    network_close(&network);
    return ok;
}

const Command predict_command = {
    .name = "predict",
    .operand = "[MODEL]",
    .summary = "give a trained model's outputs, or any layer's, for some inputs",
    .details = MODEL_HELP "\n\nWithout -o, the results go to standard output as CSV.",
    .options = options,
    .size = sizeof(PredictArguments),
    .computes = true,
    .run = predict,
};
