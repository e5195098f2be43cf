#include "runtime/session.h"

#include "features/units.h"

/* The memory behind one column of the batch. */
typedef struct SessionInput {
    const Port *port;
    const SourceSpec *options; /* null if training recorded nothing */
    size_t size;
    float *samples;
    size_t *starts; /* these three are its Nonzeros; null unless it is sparse */
    uint32_t *elements;
    float *values;
} SessionInput;

static bool allocate_input(MemoryPool *pool, SessionInput *input, size_t rows, bool is_sparse,
                           Error *error)
{
    static const char what[] = "a batch of inputs";
    size_t bytes = size_mul(size_mul(rows, input->size), sizeof(float));
    input->samples = pool_alloc_large(pool, bytes, what, error);
    if (!input->samples || !is_sparse)
        return input->samples != NULL;
    input->starts = pool_alloc(pool, rows + 1, sizeof *input->starts);
    input->elements = pool_alloc_large(pool, bytes, what, error);
    input->values = pool_alloc_large(pool, bytes, what, error);
    return input->elements && input->values;
}

static bool allocate_batch(MemoryPool *pool, Session *session, Error *error)
{
    const Network *network = session->network;
    size_t input_count = network->model.input_count;
    Column *columns = pool_alloc(pool, input_count, sizeof *columns);
    session->inputs = pool_alloc(pool, input_count, sizeof *session->inputs);
    for (size_t i = 0; i < input_count; i++) {
        const Port *port = &network->objective.ports[i];
        const PortDecoding *entry = decoding_find(network->decoding, port);
        SessionInput *input = &session->inputs[i];
        *input = (SessionInput){.port = port,
                                .options = entry ? &entry->options : NULL,
                                .size = shape_size(port->shape)};
        if (!allocate_input(pool, input, session->capacity, network->model.layers[i]->is_sparse,
                            error))
            return false;
        columns[i] = (Column){
            .data = input->samples,
            .dtype = DTYPE_F32,
            .size = input->size,
            .nonzeros = {.starts = input->starts,
                         .elements = input->elements,
                         .values = input->values},
        };
    }
    uint32_t *index = pool_alloc(pool, session->capacity, sizeof *index);
    for (size_t i = 0; i < session->capacity; i++)
        index[i] = (uint32_t)i;
    session->step.batch = (Batch){.columns = columns, .index = index};
    return true;
}

Session *session_new(MemoryPool *pool, const Network *network, SessionRequest request, Error *error)
{
    const Model *model = &network->model;
    ProgramRequest wanted = {
        .mode = MODE_PREDICT,
        .batch_size = request.capacity,
        .fetches =
            request.fetches.count ? request.fetches : (Layers){model->outputs, model->output_count},
        .fit_machine = true,
    };
    Session *session = POOL_NEW(pool, Session);
    *session = (Session){
        .capacity = request.capacity,
        .network = network,
        .encoder = request.encoder,
        .program = program_new(pool, model, &network->objective, request.engine, wanted, error),
        .step = {.same_weights = true, .samples_apart = request.samples_apart},
    };
    return session->program && allocate_batch(pool, session, error) ? session : NULL;
}

/* The place for the next sample of an input. */
static EncodedSample next_sample(const Session *session, const SessionInput *input)
{
    return (EncodedSample){
        .values = input->samples + session->count * input->size,
        .nonzeros = input->starts ? input->elements + input->starts[session->count] : NULL,
    };
}

/* An index outside its Embedding would be read from beyond the weights. */
static bool check_sample(const SessionInput *input, const float *values, Error *error)
{
    const Port *port = input->port;
    if (port->kind != PORT_INDICES && elements_are_finite(values, input->size))
        return true;
    for (size_t i = 0; i < input->size; i++) {
        if (!isfinite(values[i]))
            return fail(error, STATUS_DATA, "input '%s': value %zu (from 0) is %s", port->name, i,
                        isnan(values[i]) ? "NaN" : "infinite, or too large for float32");
        if (port->kind == PORT_INDICES && !port_has_index(port, values[i]))
            return fail(error, STATUS_DATA,
                        "input '%s': value %zu (from 0) gives the index %.9g, but its Embedding "
                        "takes the whole numbers 0 to %zu",
                        port->name, i, values[i], port->classes - 1);
    }
    return true;
}

static bool finish_sample(const Session *session, const SessionInput *input,
                          const EncodedSample *sample, Error *error)
{
    if (!check_sample(input, sample->values, error))
        return false;
    if (!input->starts)
        return true;
    size_t first = input->starts[session->count];
    for (size_t i = 0; i < sample->nonzero_count; i++)
        input->values[first + i] = sample->values[sample->nonzeros[i]];
    input->starts[session->count + 1] = first + sample->nonzero_count;
    return true;
}

bool session_add_tensors(Session *session, const float *const *tensors, Error *error)
{
    for (size_t i = 0; i < session->network->model.input_count; i++) {
        const SessionInput *input = &session->inputs[i];
        EncodedSample sample = next_sample(session, input);
        memcpy(sample.values, tensors[i], input->size * sizeof(float));
        if (input->options)
            units_apply(input->options, sample.values, input->size);
        encoded_sample_list(&sample, 0, input->size);
        if (!finish_sample(session, input, &sample, error))
            return false;
    }
    session->count++;
    return true;
}

bool session_add_cells(Session *session, const Bytes *cells, const DecimalMark *decimal,
                       Error *error)
{
    for (size_t i = 0; i < session->network->model.input_count; i++) {
        const SessionInput *input = &session->inputs[i];
        EncodedSample sample = next_sample(session, input);
        if (!row_encoder_encode(session->encoder, i, cells, decimal, &sample, error))
            return false;
        if (!finish_sample(session, input, &sample, error))
            return false;
    }
    session->count++;
    return true;
}

void session_run(Session *session)
{
    session->step.batch.rows = session->step.total_rows = session->count;
    plan_run(session->program->plan, &session->step);
}
