/* usage: one_row cnet LIBRARY CHECKPOINT
 *        one_row onnxruntime LIBRARY MODEL INPUT OUTPUT
 *
 * Times a library's own C interface on one thread, with no Python around it, and prints JSON. The
 * model has INPUTS inputs and OUTPUTS outputs. Both write to memory that the caller has allocated.
 */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "library/cnet.h"

enum { INPUTS = 16, OUTPUTS = 3, RELOADS = 51, BURSTS = 201, BURST_ROWS = 500 };

typedef struct Runtime {
    void (*start)(void); /* whatever a process does once */
    void (*load)(void);  /* from the file to a session that is ready to run */
    void (*unload)(void);
    void (*run)(void);
} Runtime;

static void *library;
static char **arguments; /* from the model on */
static float x[INPUTS], y[OUTPUTS];

static void expect(int holds, const char *otherwise)
{
    if (holds)
        return;
    fprintf(stderr, "one_row: %s\n", otherwise);
    exit(1);
}

#define FIND(name) ((__typeof__(&(name)))dlsym(library, #name))

static struct {
    __typeof__(&cnet_session_run) run;
    CnetModel *model;
    CnetSession *session;
    CnetError error;
} cnet;

static void start_cnet(void)
{
    cnet.run = FIND(cnet_session_run);
}

static void load_cnet(void)
{
    cnet.model = FIND(cnet_model_load)(arguments[0], &cnet.error);
    cnet.session = cnet.model ? FIND(cnet_session_new)(cnet.model, NULL, &cnet.error) : NULL;
    expect(cnet.session != NULL, cnet.error.message);
}

static void unload_cnet(void)
{
    FIND(cnet_session_free)(cnet.session);
    FIND(cnet_model_free)(cnet.model);
}

static void run_cnet(void)
{
    expect(!cnet.run(cnet.session, (const float *[]){x}, 1, (float *[]){y}, &cnet.error),
           cnet.error.message);
}

/* ONNX Runtime's wheel has its library but not its header. These are the places of functions in its
 * OrtApi, which only ever grows at the end. */
enum {
    ORT_GET_ERROR_MESSAGE = 2,
    ORT_CREATE_ENV = 3,
    ORT_DISABLE_TELEMETRY = 6,
    ORT_CREATE_SESSION = 7,
    ORT_RUN = 9,
    ORT_CREATE_OPTIONS = 10,
    ORT_SET_THREADS = 24,
    ORT_CREATE_TENSOR = 49,
    ORT_CREATE_MEMORY_INFO = 69,
    ORT_RELEASE_SESSION = 95,
};
enum { ORT_VERSION = 11, ORT_LOG_ERRORS = 3, ORT_FLOAT = 1 };

typedef struct OrtApiBase {
    void *const *(*get_api)(uint32_t version);
} OrtApiBase;

const OrtApiBase *OrtGetApiBase(void);

static struct {
    void *const *api;
    void *environment, *options, *session, *x, *y;
} ort;

/* The function at `place`, which takes the types that follow and returns a status. */
#define ORT(place, ...) ((void *(*)(__VA_ARGS__))ort.api[place])

static void check(void *status)
{
    if (status)
        expect(0, ORT(ORT_GET_ERROR_MESSAGE, void *)(status));
}

static void *ort_tensor(float *values, size_t count)
{
    void *memory, *tensor;
    check(ORT(ORT_CREATE_MEMORY_INFO, int, int, void **)(0, 0, &memory));
    check(ORT(ORT_CREATE_TENSOR, void *, void *, size_t, int64_t *, size_t, int,
              void **)(memory, values, count * sizeof *values, (int64_t[]){1, (int64_t)count}, 2,
                       ORT_FLOAT, &tensor));
    return tensor;
}

static void start_ort(void)
{
    ort.api = FIND(OrtGetApiBase)()->get_api(ORT_VERSION);
    check(ORT(ORT_CREATE_ENV, int, const char *, void **)(ORT_LOG_ERRORS, "", &ort.environment));
    check(ORT(ORT_DISABLE_TELEMETRY, void *)(ort.environment));
    check(ORT(ORT_CREATE_OPTIONS, void **)(&ort.options));
    check(ORT(ORT_SET_THREADS, void *, int)(ort.options, 1));
    ort.x = ort_tensor(x, INPUTS);
    ort.y = ort_tensor(y, OUTPUTS);
}

static void load_ort(void)
{
    check(ORT(ORT_CREATE_SESSION, void *, char *, void *, void **)(ort.environment, arguments[0],
                                                                   ort.options, &ort.session));
}

static void unload_ort(void)
{
    ((void (*)(void *))ort.api[ORT_RELEASE_SESSION])(ort.session);
}

static void run_ort(void)
{
    check(ORT(ORT_RUN, void *, void *, char **, void **, size_t, char **, size_t,
              void **)(ort.session, NULL, &arguments[1], &ort.x, 1, &arguments[2], 1, &ort.y));
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static double seconds_for(void (*action)(void), int times)
{
    double start = now();
    for (int i = 0; i < times; i++)
        action();
    return (now() - start) / times;
}

static int by_size(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, by_size);
    return values[count / 2];
}

int main(int argc, char **argv)
{
    int is_cnet = argc == 4 && strcmp(argv[1], "cnet") == 0;
    expect(is_cnet || argc == 6, "see the top of one_row.c for its arguments");
    Runtime runtime = is_cnet ? (Runtime){start_cnet, load_cnet, unload_cnet, run_cnet}
                              : (Runtime){start_ort, load_ort, unload_ort, run_ort};
    arguments = argv + 3;
    for (int i = 0; i < INPUTS; i++)
        x[i] = (float)(i % 5) - 1.5F;

    double begun = now();
    library = dlopen(argv[2], RTLD_LAZY);
    expect(library != NULL, dlerror());
    runtime.start();
    double load = seconds_for(runtime.load, 1);
    runtime.run();
    double first_answer = now() - begun, reloads[RELOADS], rows[BURSTS];
    for (int i = 0; i < RELOADS; i++) {
        runtime.unload();
        reloads[i] = seconds_for(runtime.load, 1);
    }
    for (int i = 0; i < BURSTS; i++)
        rows[i] = seconds_for(runtime.run, BURST_ROWS);
    printf("{\"start\": %g, \"load\": %g, \"reload\": %g, \"row\": %g, \"y\": [%g, %g, %g]}\n",
           first_answer, load, median(reloads, RELOADS), median(rows, BURSTS), y[0], y[1], y[2]);
    return 0;
}
