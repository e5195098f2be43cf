/* A checkpoint in memory, through the library to its predictions. The file is mended as in
 * target_checkpoint.c. */
#include "fuzz.h"
#include "library/cnet.h"

enum { SAMPLES = 3, MOST_VALUES = 1 << 16 }; /* larger models are loaded, but not run */

static const char *const spellings[] = {"1",          "",       "Bern",        "03/04/2023",
                                        "a good one", "-2.5e3", "Zu\u0308rich"};

static void expect_refusal(CnetStatus status, const CnetError *error)
{
    fuzz_expect(status == CNET_OK || (status == error->status && *error->message),
                "a failed run has a status and a message");
}

/* Zeros for each port; null if they are too many. */
static float **new_tensors(MemoryPool *pool, const CnetModel *model,
                           const CnetPort *(*port_at)(const CnetModel *, size_t))
{
    float **tensors = NULL;
    size_t count = 0;
    for (const CnetPort *port; (port = port_at(model, count));) {
        if (cnet_port_size(port) > MOST_VALUES)
            return NULL;
        POOL_PUSH(pool, tensors, count,
                  pool_alloc(pool, SAMPLES * cnet_port_size(port), sizeof(float)));
    }
    return tensors;
}

static void run_cells(MemoryPool *pool, const CnetModel *model, CnetSession *session,
                      float *const *outputs)
{
    size_t columns = cnet_model_column_count(model), count = columns * cnet_model_window(model);
    if (count > MOST_VALUES)
        return;
    const char **cells = pool_alloc(pool, count, sizeof *cells);
    CnetError error;
    /* All cells alike, and then each spelling in each column. */
    for (size_t turn = 0; turn < 2 * COUNT_OF(spellings); turn++) {
        for (size_t i = 0; i < count; i++)
            cells[i] = spellings[(turn / 2 + turn % 2 * i) % COUNT_OF(spellings)];
        expect_refusal(cnet_session_run_cells(session, NULL, columns, cells, 1, outputs, &error),
                       &error);
    }
    expect_refusal(cnet_session_run_text(session, "a good, good one", outputs, &error), &error);
}

static void read_outputs(MemoryPool *pool, const CnetModel *model, float *const *outputs)
{
    const CnetPort *port;
    for (size_t i = 0; (port = cnet_model_output(model, i)); i++) {
        float *probabilities = pool_alloc(pool, cnet_port_class_count(port), sizeof(float));
        size_t likeliest = cnet_port_classify(port, outputs[i], probabilities);
        fuzz_expect(likeliest == CNET_NO_CLASS || cnet_port_class_name(port, likeliest),
                    "the likeliest class has a name");
        cnet_port_value_name(port, cnet_port_size(port) - 1);
    }
}

static void use(MemoryPool *pool, const CnetModel *model)
{
    float **inputs = new_tensors(pool, model, cnet_model_input);
    float **outputs = new_tensors(pool, model, cnet_model_output);
    CnetSessionOptions options = {.size = sizeof options, .batch_size = SAMPLES - 1};
    CnetSession *session = inputs && outputs ? cnet_session_new(model, &options, NULL) : NULL;
    if (!session)
        return;
    CnetError error;
    expect_refusal(
        cnet_session_run(session, (const float *const *)inputs, SAMPLES, outputs, &error), &error);
    run_cells(pool, model, session, outputs);
    read_outputs(pool, model, outputs);
    cnet_session_free(session);
}

bool fuzz_library(MemoryPool *pool, Bytes input, Error *error)
{
    Bytes file = fuzz_mend_checkpoint(pool, input);
    CnetError refusal;
    CnetModel *model = cnet_model_load_memory(file.data, file.size, &refusal);
    fuzz_expect(model || refusal.status != CNET_ERROR_USAGE,
                "a bad file is not the caller's fault");
    if (!model)
        return fail(error, (Status)refusal.status, "%s", refusal.message);
    use(pool, model);
    cnet_model_free(model);
    return true;
}
