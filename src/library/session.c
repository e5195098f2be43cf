#include "runtime/session.h"

#include <pthread.h>

#include "base/text/unicode.h"
#include "formats/csv/lex.h"
#include "library/call.h"
#include "library/model.h"

enum {
    USUAL_BATCH_SIZE = 64, /* for each thread */
    MAX_BATCH_SIZE = 1 << 20,
    MAX_OPTIONS_BYTES = 1 << 12,
};

struct CnetSession {
    MemoryPool pool; /* owns this struct */
    const CnetModel *model;
    Engine engine;
    Session *session;

    const float **tensors; /* one sample of each input */
    size_t *positions;     /* of the model's columns among the caller's */
    Bytes *cells;          /* of one sample, in the model's order */
};

typedef struct NewCall {
    const CnetModel *model;
    const CnetSessionOptions *options;
    CnetSession *session;
} NewCall;

/* A newer caller's struct is longer. That does no harm while it leaves the rest at zero. */
static bool check_options(const CnetSessionOptions *options, Error *error)
{
    if (options->size < sizeof *options || options->size > MAX_OPTIONS_BYTES)
        return fail(error, STATUS_USAGE,
                    "the options' size is %zu; set it to sizeof(CnetSessionOptions)",
                    options->size);
    for (size_t i = sizeof *options; i < options->size; i++)
        if (((const char *)options)[i])
            return fail(error, STATUS_USAGE,
                        "an option is set that libcnet %s does not have; upgrade it",
                        cnet_version());
    if (options->threads > ENGINE_MAX_SHARDS)
        return fail(error, STATUS_USAGE, "threads must be at most %d, not %zu", ENGINE_MAX_SHARDS,
                    options->threads);
    if (options->batch_size > MAX_BATCH_SIZE)
        return fail(error, STATUS_USAGE, "batch_size must be at most %d, not %zu", MAX_BATCH_SIZE,
                    options->batch_size);
    return true;
}

static size_t usual_batch_size(const Network *network, size_t threads)
{
    return size_min(size_max(network_chunk_limit(network), threads), USUAL_BATCH_SIZE * threads);
}

/* In place of the program's advice, which is about a spec. */
static bool fail_for_batch(size_t samples, Error *error)
{
    if (samples == 1)
        return fail(error, STATUS_RESOURCE, "out of memory, even for one sample at a time");
    return fail(error, STATUS_RESOURCE,
                "out of memory for a batch of %zu samples; lower the session's batch_size",
                samples);
}

/* After a failure, library_call frees everything. The threads start last, so there are none. */
static bool create(void *context, Error *error)
{
    static const CnetSessionOptions defaults = {.size = sizeof defaults};
    NewCall *call = context;
    const CnetModel *model = call->model;
    const CnetSessionOptions *options = call->options ? call->options : &defaults;
    if (!model)
        return fail(error, STATUS_USAGE, "a session needs a model, and this one is null");
    if (!check_options(options, error))
        return false;

    const Network *network = &model->network;
    size_t threads = size_max(options->threads, 1), columns = cnet_model_column_count(model);
    MemoryPool pool = {0};
    CnetSession *own = POOL_NEW(&pool, CnetSession);
    own->pool = pool;
    own->model = model;
    own->engine = network->engine;
    own->engine.threads = own->engine.shards = threads;
    own->tensors = pool_alloc(&own->pool, network->model.input_count, sizeof *own->tensors);
    own->positions = pool_alloc(&own->pool, columns, sizeof *own->positions);
    own->cells = pool_alloc(&own->pool, columns * cnet_model_window(model), sizeof *own->cells);
    SessionRequest request = {
        .engine = &own->engine,
        .capacity = options->batch_size ? options->batch_size : usual_batch_size(network, threads),
        .encoder = model->encoder,
    };
    own->session = session_new(&own->pool, network, request, error);
    if (!own->session)
        return fail_for_batch(request.capacity, error);
    own->engine.team = team_new(threads, threads, error);
    if (!own->engine.team)
        return fail(error, STATUS_RESOURCE, "out of memory or of threads for a session");
    call->session = own;
    return true;
}

CnetSession *cnet_session_new(const CnetModel *model, const CnetSessionOptions *options,
                              CnetError *error)
{
    NewCall call = {.model = model, .options = options};
    return library_call(create, &call, error) == CNET_OK ? call.session : NULL;
}

void cnet_session_free(CnetSession *session)
{
    if (!session)
        return;
    int host_cancels; /* it waits for its threads, and a wait can be cancelled */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &host_cancels);
    engine_stop(&session->engine);
    pthread_setcancelstate(host_cancels, NULL);
    MemoryPool pool = session->pool;
    pool_free(&pool);
}

typedef struct RunCall RunCall;
typedef bool SampleAdder(const RunCall *call, size_t sample, Error *error);

struct RunCall {
    CnetSession *own;
    size_t samples;
    float *const *outputs;

    const float *const *inputs; /* or else the rest */
    const char *const *names, *const *cells;
    size_t columns;
    bool is_text;
};

/* `first` is the caller's number for the first sample of the batch. */
static void copy_outputs(const RunCall *call, size_t first, size_t count)
{
    const Model *model = &call->own->model->network.model;
    for (size_t output = 0; output < model->output_count; output++) {
        size_t size = shape_size(model->outputs[output]->shape);
        for (size_t i = 0; call->outputs[output] && i < count; i++)
            memcpy(call->outputs[output] + (first + i) * size,
                   session_result(call->own->session, output, i), size * sizeof(float));
    }
}

static bool run_samples(const RunCall *call, SampleAdder *add, Error *error)
{
    Session *session = call->own->session;
    for (size_t first = 0; first < call->samples; first += session->capacity) {
        size_t count = size_min(call->samples - first, session->capacity);
        session_clear(session);
        for (size_t sample = first; sample < first + count; sample++) {
            if (add(call, sample, error))
                continue;
            if (call->samples > 1)
                error_prepend(error, "sample %zu (from 0): ", sample);
            return false;
        }
        session_run(session);
        copy_outputs(call, first, count);
    }
    return true;
}

static bool check_pointers(const RunCall *call, const void *data, Error *error)
{
    if (call->own && (!call->samples || (call->outputs && data)))
        return true;
    return fail(error, STATUS_USAGE, "a run needs a session, inputs and outputs, but one is null");
}

static bool add_tensors(const RunCall *call, size_t sample, Error *error)
{
    CnetSession *own = call->own;
    const Model *model = &own->model->network.model;
    for (size_t i = 0; i < model->input_count; i++) {
        if (!call->inputs[i])
            return fail(error, STATUS_USAGE, "the values of input '%s' are null",
                        model->layers[i]->name);
        own->tensors[i] = call->inputs[i] + sample * shape_size(model->layers[i]->shape);
    }
    return session_add_tensors(own->session, own->tensors, error);
}

static bool run_tensors(void *context, Error *error)
{
    const RunCall *call = context;
    return check_pointers(call, call->inputs, error) && run_samples(call, add_tensors, error);
}

CnetStatus cnet_session_run(CnetSession *session, const float *const *inputs, size_t samples,
                            float *const *outputs, CnetError *error)
{
    RunCall call = {.own = session, .samples = samples, .outputs = outputs, .inputs = inputs};
    return library_call(run_tensors, &call, error);
}

/* A table's reader drops the blanks around a cell. A text by itself keeps them, as with --text. */
static bool add_cells(const RunCall *call, size_t sample, Error *error)
{
    CnetSession *own = call->own;
    const RowEncoder *encoder = own->model->encoder;
    const char *const *row = call->cells + sample * encoder->rows * call->columns;
    Bytes *cell = own->cells;
    for (size_t r = 0; r < encoder->rows; r++, row += call->columns) {
        for (size_t i = 0; i < encoder->column_count; i++, cell++) {
            const char *text = row[own->positions[i]];
            *cell = bytes_of_text(text ? text : "");
            if (!unicode_is_valid(cell->data, cell->size))
                return fail(error, STATUS_DATA, "column '%s': the cell is not UTF-8; convert it",
                            encoder->columns[i]);
            if (!call->is_text)
                *cell = csv_trim(*cell);
        }
    }
    return session_add_cells(own->session, own->cells, NULL, error);
}

static bool find_columns(const RunCall *call, Error *error)
{
    const RowEncoder *encoder = call->own->model->encoder;
    for (size_t i = 0; call->names && i < call->columns; i++)
        if (!call->names[i])
            return fail(error, STATUS_USAGE, "the name of column %zu (from 0) is null", i);
    if (call->names)
        return row_encoder_find(encoder, call->names, call->columns, call->own->positions, error);
    if (call->columns != encoder->column_count)
        return fail(error, STATUS_USAGE,
                    "the model reads %zu columns, but %zu are given; give its own, or name them",
                    encoder->column_count, call->columns);
    for (size_t i = 0; i < call->columns; i++)
        call->own->positions[i] = i;
    return true;
}

static bool run_cells(void *context, Error *error)
{
    const RunCall *call = context;
    if (!check_pointers(call, call->cells, error))
        return false;
    const CnetModel *model = call->own->model;
    if (!model->encoder)
        return fail(error, STATUS_USAGE, "%s; give the model tensors, with cnet_session_run",
                    model->why_no_cells);
    if (call->is_text && !model->encoder->is_one_text)
        return fail(error, STATUS_USAGE,
                    "the model takes something other than one text; use cnet_session_run_cells");
    if (call->is_text && !*call->cells)
        return fail(error, STATUS_USAGE, "the text is null; for no text, give an empty one");
    return find_columns(call, error) && run_samples(call, add_cells, error);
}

CnetStatus cnet_session_run_cells(CnetSession *session, const char *const *names, size_t columns,
                                  const char *const *cells, size_t samples, float *const *outputs,
                                  CnetError *error)
{
    RunCall call = {.own = session,
                    .samples = samples,
                    .outputs = outputs,
                    .names = names,
                    .cells = cells,
                    .columns = columns};
    return library_call(run_cells, &call, error);
}

CnetStatus cnet_session_run_text(CnetSession *session, const char *text, float *const *outputs,
                                 CnetError *error)
{
    RunCall call = {.own = session,
                    .samples = 1,
                    .outputs = outputs,
                    .cells = &text,
                    .columns = 1,
                    .is_text = true};
    return library_call(run_cells, &call, error);
}
