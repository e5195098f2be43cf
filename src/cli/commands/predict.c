/* cnet predict */
#include "cli/commands/predict.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/os/console.h"
#include "base/os/inputs.h"
#include "base/os/interrupt.h"
#include "base/text/float_text.h"
#include "cli/commands/predict_lines.h"
#include "data/pixel_recall.h"
#include "features/units.h"
#include "predict/deliver.h"
#include "predict/sinks/images.h"
#include "runs/inspect.h"

#define DEFAULT_CACHE_SIZE "2G"
#define MAX_CACHE_SIZE 1e18 /* fits a size_t */

static const Option options[] = {
    {OPTION("x", PredictArguments, x, TEXTS), "FILE",
     .help = "the inputs; NAME=FILE for each of several; - answers line by line"},
    {OPTION("text", PredictArguments, text, TEXTS), "TEXT",
     .help = "one sample for a model of texts, in place of --x; - reads one a line"},
    {OPTION("split", PredictArguments, split, TEXT), "NAME",
     .help = "the spec's train, validation or test data, in place of --x"},
    {DATA_DIR_OPTION(PredictArguments)},
    {OPTION("keep", PredictArguments, keep, TEXTS), "COLUMN,...",
     .help = "copy these columns of the input table, as they are"},
    {OPTION("columns", PredictArguments, columns, TEXTS), "NAME=COLUMN,...",
     .help = "write only these columns; NAME= renames one"},
    {OPTION("loss", PredictArguments, loss, FLAG), .help = "add each sample's loss"},
    {OPTION("y", PredictArguments, y, TEXTS), "FILE",
     .help = "the targets for --loss, if --x does not hold them"},
    {OPTION("threshold", PredictArguments, threshold, TEXT), "P",
     .help = "the probability above which class 1, or a label, is chosen"},
    {OPTION("fetch", PredictArguments, fetch, TEXTS), "LAYER,...",
     .help = "give these layers' outputs in place of the model's"},
    {OPTION("output", PredictArguments, output, TEXT), "FILE", .letter = 'o',
     .help = "write a .csv, .jsonl, .npy or .safetensors file, or PNGs to DIR/"},
    {OPTION("batch-size", PredictArguments, batch_size, COUNT), "N", .least = 1,
     .help = "run at most this many samples at a time"},
    {OPTION("cache", PredictArguments, cache, TEXT), "DIR",
     .help = "keep what is fetched here, and reuse or continue from it"},
    {OPTION("cache-size", PredictArguments, cache_size, TEXT), "SIZE",
     .help = "the most that the cache may hold (default: " DEFAULT_CACHE_SIZE ")"},
    {OPTION("prompt", PredictArguments, prompt.text, TEXT), "TEXT",
     .help = "continue this text with a language model, in place of --x"},
    {OPTION("length", PredictArguments, prompt.length, COUNT), "N",
     .help = "by this many characters or words (default: 200)"},
    {OPTION("temperature", PredictArguments, prompt.temperature, TEXT), "T",
     .help = "how boldly they are drawn; 0 takes the likeliest (default: 1)"},
    {OPTION("seed", PredictArguments, prompt.seed, COUNT), "N",
     .help = "decides the draws (default: 0)"},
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

static bool check_usage(const PredictArguments *given, Error *error)
{
    const char *problem = NULL;
    if (given->text.count && (given->x.count || given->split || given->loss || given->keep.count))
        problem = "--text goes with none of --x, --split, --loss and --keep";
    else if (!given->x.count && !given->split && !given->text.count)
        problem = "the inputs are missing; add --x FILE, or --split NAME";
    else if (given->x.count && given->split)
        problem = "give either --x or --split";
    else if (given->y.count && !(given->x.count && given->loss))
        problem = "--y goes with --x and --loss";
    else if (given->data_dir && !given->split)
        problem = "--data-dir goes with --split";
    else if (given->cache_size && !given->cache)
        problem = "--cache-size goes with --cache DIR";
    else if (given->cache && given->loss)
        problem = "--loss runs the whole model, so it cannot go with --cache";
    if (problem)
        return fail(error, STATUS_USAGE, "%s", problem);
    return true;
}

static bool choose_format(PredictJob *job, Error *error)
{
    const PredictArguments *given = job->given;
    const SinkFormat *format = &sink_csv;
    if (job->call->json)
        format = job->stated_input || job->reads_texts ? &sink_json_lines : &sink_json;
    if (given->output)
        format = image_folder_is_meant(given->output) ? &sink_images
                                                      : sink_format_of(given->output, error);
    if (!format)
        return false;
    job->sink.format = format;
    if (given->columns.count && !format->has_lines)
        return fail(error, STATUS_USAGE, "--columns picks the columns of a CSV; give -o FILE.csv");
    if (format == &sink_images && (given->keep.count || given->loss))
        return fail(error, STATUS_USAGE,
                    "%s: a folder holds only images; for --keep and --loss, write a .csv file",
                    given->output);
    if (format->only_numbers && (given->keep.count || given->loss || given->threshold))
        return fail(error, STATUS_USAGE,
                    "%s: holds only the layers' outputs; for --keep, --loss and --threshold, write "
                    "a .csv file",
                    given->output);
    return true;
}

static bool read_threshold(const char *text, float *threshold, Error *error)
{
    double number = NAN;
    if (text && !(number_parse(text, &number) && number >= 0 && number <= 1))
        return fail(error, STATUS_USAGE, "--threshold %s: expected a probability from 0 to 1",
                    text);
    *threshold = (float)number;
    return true;
}

static bool read_usage(PredictJob *job, Error *error)
{
    const PredictArguments *given = job->given;
    if (!check_usage(given, error))
        return false;
    if (!predict_lines_read_usage(job, error))
        return false;
    if (!choose_format(job, error))
        return false;
    if (given->split && !locate_split(given->split, &job->split, error))
        return false;
    if (!read_threshold(given->threshold, &job->sink.threshold, error))
        return false;
    const char *size = given->cache_size ? given->cache_size : DEFAULT_CACHE_SIZE;
    return read_size(size, &job->cache.limit, error);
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

/* From the first network; any others must agree with it. */
static bool describe_outputs(PredictJob *job, Error *error)
{
    const PredictArguments *given = job->given;
    const Prediction *first = &job->ensemble.members[0];
    Sink *sink = &job->sink;
    OutputMeaning *outputs = pool_alloc(sink->pool, first->layers.count, sizeof *outputs);
    sink->layers = first->layers;
    sink->outputs = job->ensemble.outputs = outputs;
    bool takes_threshold = false;
    for (size_t i = 0; !given->fetch.count && i < sink->layers.count; i++) {
        outputs[i] = meaning_of_output(sink->pool, first->network, i);
        takes_threshold |= meaning_takes_threshold(&outputs[i]);
    }
    if (sink->format == &sink_images) {
        sink->images =
            image_folder_new(sink->pool, given->output, first->network, sink->layers, error);
        if (!sink->images)
            return false;
        takes_threshold = image_folder_takes_threshold(sink->images);
    }
    if (given->threshold && !takes_threshold)
        return fail(error, STATUS_USAGE,
                    "--threshold is for an output with two classes or several labels, and there "
                    "is none; leave it out");
    if (sink->format == &sink_npy && sink->layers.count != 1)
        return fail(
            error, STATUS_USAGE,
            "%s: a .npy file holds one tensor, and there are %zu; write a .safetensors file, "
            "or choose one with --fetch",
            given->output, sink->layers.count);
    return true;
}

static Dataset *open_data(const PredictJob *job, size_t index, Error *error)
{
    const Prediction *member = &job->ensemble.members[index];
    Spec *spec = &job->specs[index];
    const PredictArguments *given = job->given;
    /* A split that is cut from the training files may have been drawn by the labels. */
    bool has_own_files = !given->split || (job->split == SPLIT_TEST && spec->data.test.x.count);
    /* What the first reading of the files has to say speaks for all. */
    Notices *notices = index == 0 ? &job->call->notices : NULL;
    DataRequest request =
        spec_data_request(spec, member->network, given->loss || !has_own_files, notices);
    request.forecast = (MemoryForecast){.bytes = prediction_bytes, .context = member};
    request.must_stream = job->model.folds_dir != NULL; /* or each fold would hold a copy */
    if (given->text.count)
        return data_open_texts(given->text.items, given->text.count, &request, error);
    if (!given->split)
        return data_open_files(given->x.items, given->x.count, given->y.items, given->y.count,
                               &request, error);
    spec->data = data_free_to_stream(spec->data);
    if (given->keep.count || request.must_stream)
        spec->data.pipeline.cache = NULL; /* it has no cells, and is one fold's */
    if (data_has(&spec->data, job->split))
        return data_open(&spec->data, job->split, &request, error);
    error_set(error, STATUS_USAGE,
              "this model's spec has no %s data; choose another --split, or give --x",
              given->split);
    return NULL;
}

/* Loads the next checkpoint. */
static bool add_member(PredictJob *job, Error *error)
{
    const PredictArguments *given = job->given;
    MemoryPool *pool = job->call->pool;
    size_t index = job->ensemble.count++;
    const char *checkpoint = job->model.checkpoints.items[index];
    Prediction *member = &job->ensemble.members[index];
    *member = (Prediction){
        .network = POOL_NEW(pool, Network),
        .with_loss = given->loss,
        .most_samples = given->batch_size > 0 ? (size_t)given->batch_size : 0,
        .cache = given->cache ? &job->cache : NULL,
    };
    Spec *spec = &job->specs[index];
    Overrides overrides = NO_OVERRIDES;
    overrides.data_dir = given->data_dir;
    if (!locate_load(job->call, checkpoint, overrides, spec, member->network, error))
        return false;
    const Model *model = &member->network->model;
    member->layers = (Layers){model->outputs, model->output_count};
    if (given->fetch.count && !find_fetches(pool, model, given->fetch, &member->layers, error))
        return false;
    if (index == 0 && job->sink.format == &sink_images) {
        DataRequest training = spec_data_request(spec, member->network, true, NULL);
        data_recall_pixels(&spec->data, &training);
    }
    if (index == 0 && !describe_outputs(job, error))
        return false;
    return ensemble_check_member(job->ensemble.members[0].network, member->network, checkpoint,
                                 error);
}

static bool is_out_of_fold(const PredictJob *job)
{
    return job->model.folds_dir && job->given->split && job->split == SPLIT_VALIDATION;
}

/* A row of the training files validates in one fold, and trains in all the others. */
static size_t count_samples(const PredictJob *job)
{
    const Ensemble *ensemble = &job->ensemble;
    size_t total = 0, holders = ensemble->count;
    for (size_t i = 0; i < ensemble->count; i++)
        total += dataset_count(ensemble->members[i].data);
    if (is_out_of_fold(job))
        holders = 1;
    else if (job->model.folds_dir && job->given->split && job->split == SPLIT_TRAIN)
        holders--;
    return total / size_max(holders, 1);
}

static bool load_members(PredictJob *job, Error *error)
{
    const PredictArguments *given = job->given;
    const char *folds_dir = job->model.folds_dir;
    MemoryPool *pool = job->call->pool;
    Ensemble *ensemble = &job->ensemble;
    if (folds_dir && given->fetch.count)
        return run_refuse_folds(folds_dir, "--fetch", error);
    if (folds_dir && given->loss && !is_out_of_fold(job))
        return run_refuse_folds(folds_dir, "--loss, except with --split validation,", error);
    ensemble->members = pool_alloc(pool, job->model.checkpoints.count, sizeof *ensemble->members);
    job->specs = pool_alloc(pool, job->model.checkpoints.count, sizeof *job->specs);
    do {
        if (!add_member(job, error))
            return false;
    } while (ensemble->count < job->model.checkpoints.count);
    return true;
}

/* Each member reads the data as it was trained to. */
static bool open_samples(PredictJob *job, Error *error)
{
    const PredictArguments *given = job->given;
    const char *folds_dir = job->model.folds_dir;
    MemoryPool *pool = job->call->pool;
    Ensemble *ensemble = &job->ensemble;
    Sink *sink = &job->sink;
    for (size_t i = 0; i < ensemble->count; i++) {
        Prediction *member = &ensemble->members[i];
        member->bytes_a_sample = i == 0 ? sink_bytes_a_sample(sink) : 0;
        member->data = open_data(job, i, error);
        if (!member->data || !prediction_budget(member, error))
            return false;
    }
    const Dataset *data = ensemble->members[0].data;
    if (folds_dir && given->split && job->split == SPLIT_TRAIN && dataset_has_windows(data))
        return run_refuse_folds(folds_dir, "--split train, for windows,", error);
    if (!kept_cells_open(pool, data, given->keep.items, given->keep.count, &job->kept, error))
        return false;
    sink->samples = ensemble->samples = count_samples(job);
    sink->kept = job->kept.names;
    sink->kept_count = job->kept.count;
    sink->with_files = dataset_sample_name(data, 0) != NULL;
    sink->with_folds = is_out_of_fold(job);
    return !sink->images || image_folder_plan(pool, sink->images, data, error);
}

static bool prepare(PredictJob *job, Error *error)
{
    if (!load_members(job, error))
        return false;
    if (!predict_lines_open(job, error))
        return false;
    return job->lines || open_samples(job, error);
}

static bool deliver(PredictJob *job, Error *error)
{
    if (!job->lines)
        return deliver_predictions(&job->ensemble, &job->kept, &job->sink, &job->non_finite, error);
    bool ok = line_answers_run(job->lines, error);
    job->sink.samples = job->lines->count;
    return ok;
}

static bool write_predictions(PredictJob *job, Error *error)
{
    const PredictArguments *given = job->given;
    Sink *sink = &job->sink;
    /* From here on there may be unfinished files to remove. */
    if (given->output || given->cache)
        interrupt_catch();
    if (given->output && !inputs_check_output(given->output, error))
        return false;
    if (given->cache && !folder_make(given->cache, error))
        return false;
    bool has_file = sink->format != &sink_json && !sink->images;
    if (has_file && !atomic_file_open(&sink->file, given->output, job->naming, error))
        return false;
    if (!sink_begin(sink, error))
        return false;
    if (!given->output && sink->format == &sink_json_lines)
        job->call->json = false; /* its lines take the place of the one object */
    if (!deliver(job, error))
        return false;
    return sink_end(sink, error);
}

/* A name with no ending has always been that of a CSV file, but a folder may have been meant. */
static void suggest_folder(const PredictJob *job)
{
    const Network *network = job->ensemble.members[0].network;
    const char *output = job->given->output;
    if (!output || strchr(path_name(output), '.') || job->given->fetch.count)
        return;
    ImageForm form =
        image_form_of_output(&network->model, &network->objective, network->decoding, 0);
    if (image_form_applies(&form) && path_is_regular(output))
        notice_note(&job->call->notices,
                    "%s is a CSV file; for a folder of PNG images, end its name with a slash",
                    output);
}

static void explain(const PredictJob *job)
{
    const Network *network = job->ensemble.members[0].network;
    Notices *notices = &job->call->notices;
    if (job->sink.images)
        image_folder_explain(job->sink.images, notices, job->call->result);
    else if (!job->given->fetch.count)
        units_explain(&network->objective, network->decoding, "predictions", notices);
    suggest_folder(job);
    if (job->non_finite.count)
        notice_warn(notices,
                    "the outputs for %zu of the %zu samples are not finite, first for sample %zu; "
                    "look for inputs far larger than those of training",
                    job->non_finite.count, job->sink.samples, job->non_finite.first + 1);
}

static void report(const PredictJob *job)
{
    const Ensemble *ensemble = &job->ensemble;
    const Prediction *first = &ensemble->members[0];
    const Model *model = &first->network->model;
    json_t *result = job->call->result, *run = json_array();
    for (size_t i = 0; i < model->layer_count; i++)
        if (first->computed[i])
            json_array_append_new(run, json_text(model->layers[i]->name));
    double seconds = 0;
    for (size_t i = 0; i < ensemble->count; i++)
        seconds += ensemble->members[i].seconds;
    json_object_set_new(result, "samples", json_integer((json_int_t)job->sink.samples));
    json_object_set_new(result, "non_finite", json_integer((json_int_t)job->non_finite.count));
    json_object_set_new(result, "layers_run", run);
    json_object_set_new(result, "seconds", json_float(seconds));
    if (job->given->output)
        json_object_set_new(result, "output", json_text(job->given->output));
}

static void job_start(PredictJob *job, Invocation *call, const PredictArguments *given)
{
    *job = (PredictJob){
        .call = call,
        .given = given,
        .naming = ATOMIC_USER_PATH,
        .cache = {.pool = call->pool, .folder = given->cache, .notices = &call->notices},
        .sink = {.pool = call->pool,
                 .with_loss = given->loss,
                 .picks = given->columns.items,
                 .pick_count = given->columns.count,
                 .on_terminal = !given->output && console_width(stdout) > 0,
                 .json = call->result},
        .ensemble.pool = call->pool,
    };
}

static void job_close(PredictJob *job)
{
    predict_lines_close(job);
    sink_close(&job->sink);
    kept_cells_close(&job->kept);
    ensemble_close(&job->ensemble);
}

bool predict_out_of_fold(const Invocation *call, const ModelFiles *folds, const char *path,
                         const char *data_dir, Error *error)
{
    Invocation quiet = *call;
    quiet.notices.quiet = true;
    PredictArguments given = {
        .split = "validation", .data_dir = data_dir, .loss = true, .output = path};
    PredictJob job;
    job_start(&job, &quiet, &given);
    job.model = *folds;
    job.naming = ATOMIC_DEFAULT;
    bool ok = read_usage(&job, error);
    if (ok)
        ok = prepare(&job, error);
    if (ok)
        ok = write_predictions(&job, error);
    job_close(&job);
    return ok;
}

static bool asks_for_samples(const PredictArguments *given)
{
    return given->x.count || given->text.count || given->y.count || given->fetch.count ||
           given->keep.count || given->columns.count || given->split || given->data_dir ||
           given->threshold || given->cache || given->cache_size || given->loss;
}

static bool predict(Invocation *call, const void *parsed, Error *error)
{
    const PredictArguments *given = parsed;
    const PromptArguments *prompt = &given->prompt;
    if (prompt->text && asks_for_samples(given))
        return fail(error, STATUS_USAGE,
                    "--prompt goes only with --length, --temperature, --seed and --output");
    if (prompt->text)
        return predict_from_prompt(call, prompt, given->output, error);
    if (prompt->temperature || prompt->length != OPTION_NO_COUNT || prompt->seed != OPTION_NO_COUNT)
        return fail(error, STATUS_USAGE,
                    "--length, --temperature and --seed go with --prompt TEXT");
    PredictJob job;
    job_start(&job, call, given);
    bool ok = read_usage(&job, error);
    if (ok)
        ok = locate_files_of_model(call, &job.model, error);
    if (ok)
        ok = prepare(&job, error);
    if (ok)
        ok = write_predictions(&job, error);
    if (ok) {
        explain(&job);
        report(&job);
        ok = predict_lines_report(&job, error);
    }
    job_close(&job);
    return ok;
}

const Command predict_command = {
    .name = "predict",
    .operand = "[MODEL]",
    .summary = "give a trained model's outputs, or any layer's, for some inputs",
    .details = MODEL_HELP
    "\n\nWithout -o, the results go to standard output as CSV. With --x -, each line\n"
    "of CSV or JSON on standard input is answered as it comes.",
    .options = options,
    .size = sizeof(PredictArguments),
    .computes = true,
    .run = predict,
};
