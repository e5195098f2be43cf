/* libcnet runs the models that cnet trains. libcnet(3) is its manual.
 *
 *     CnetError error;
 *     CnetModel *model = cnet_model_load("best.safetensors", &error);
 *     CnetSession *session = cnet_session_new(model, NULL, &error);
 *     cnet_session_run(session, inputs, samples, outputs, &error);
 *     cnet_session_free(session);
 *     cnet_model_free(model);
 *
 * A model never changes, so any threads may share it and its ports. A session serves one thread at
 * a time. All text is UTF-8. Names and ports belong to their model, and last as long as it does.
 * A function that only describes a model or a port accepts null for it, and returns 0 or null.
 */
#ifndef CNET_H
#define CNET_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

typedef struct CnetModel CnetModel;
typedef struct CnetPort CnetPort; /* one input or output of a model */
typedef struct CnetSession CnetSession;

/* The numbers are those with which the program cnet exits. Later versions may add failures. */
typedef enum CnetStatus {
    CNET_OK = 0,
    CNET_ERROR_USAGE = 2,   /* the call's arguments do not suit the model */
    CNET_ERROR_DATA = 3,    /* a checkpoint, a cell or a value is unreadable or unfit */
    CNET_ERROR_RESOURCE = 5 /* out of memory, or of threads */
} CnetStatus;

/* A function that fails fills in its `error`, unless that is null. Success leaves it as it was. */
typedef struct CnetError {
    CnetStatus status;
    char message[1020]; /* one line, for people */
} CnetError;

/* Of the library that is running, such as "1.2.3". */
const char *cnet_version(void);

/* Models */

/* Each reads a checkpoint, and returns null on failure. Neither needs its source afterwards. */
CnetModel *cnet_model_load(const char *path, CnetError *error);
CnetModel *cnet_model_load_memory(const void *bytes, size_t size, CnetError *error);

/* Free its sessions first. Accepts null. */
void cnet_model_free(CnetModel *model);

/* In the order of the spec, from 0. Null past the last. */
size_t cnet_model_input_count(const CnetModel *model);
size_t cnet_model_output_count(const CnetModel *model);
const CnetPort *cnet_model_input(const CnetModel *model, size_t index);
const CnetPort *cnet_model_output(const CnetModel *model, size_t index);

/* The columns of a table that the model reads: none if it was trained on images or arrays. Where
 * the training table had no header, a column's name is its index there. Null past the last. */
size_t cnet_model_column_count(const CnetModel *model);
const char *cnet_model_column_name(const CnetModel *model, size_t index);

/* How many rows of that table make one sample: 1, unless it was trained with a window. */
size_t cnet_model_window(const CnetModel *model);

/* Ports */

const char *cnet_port_name(const CnetPort *port);

/* The floats in one sample. They are row-major, so an image is [height, width, channels]. */
size_t cnet_port_size(const CnetPort *port);

/* Returns the extents of one sample, and sets `*rank` to their number unless `rank` is null. */
const size_t *cnet_port_shape(const CnetPort *port, size_t *rank);

/* What an output's index'th float was called in training, such as "price"; or else null. */
const char *cnet_port_value_name(const CnetPort *port, size_t index);

/* The classes or labels of an output that classifies whole samples; 0 for any other port. A class
 * that had no name goes by its number. Null past the last. */
size_t cnet_port_class_count(const CnetPort *port);
const char *cnet_port_class_name(const CnetPort *port, size_t index);

#define CNET_NO_CLASS ((size_t)-1)

/* Reads one sample of an output, be it logits or probabilities. Writes cnet_port_class_count
 * `probabilities`, which must not overlap `values`, and returns the likeliest class. Those of
 * labels need not add up to 1. Returns CNET_NO_CLASS if there are no classes, if a pointer is null,
 * or if a value is not finite. */
size_t cnet_port_classify(const CnetPort *port, const float *values, float *probabilities);

/* Sessions */

/* Zero it, and set `size` and whatever else you need. Later versions may add members at the end. */
typedef struct CnetSessionOptions {
    size_t size;       /* sizeof(CnetSessionOptions) */
    size_t batch_size; /* the most samples that are computed together; 0 lets the library choose */
    size_t threads;    /* that share a batch, counting the caller's; 0 means 1 */
} CnetSessionOptions;

/* Compiles the model, and takes all the memory that runs will need. `options` may be null. Returns
 * null on failure. */
CnetSession *cnet_session_new(const CnetModel *model, const CnetSessionOptions *options,
                              CnetError *error);

/* Accepts null. */
void cnet_session_free(CnetSession *session);

/* Each of these runs any number of samples. `outputs` has a pointer for each output of the model,
 * to room for samples * cnet_port_size floats, or null for an output that is not wanted. After a
 * failure that room may be partly written, and the session is still good. With no samples, the
 * pointers to inputs, cells and outputs may be null. */

/* `inputs` likewise has a pointer for each input. Give the values as the training files had them,
 * such as pixels from 0 to 255: the data's `scale` and `offset` are applied here. */
CnetStatus cnet_session_run(CnetSession *session, const float *const *inputs, size_t samples,
                            float *const *outputs, CnetError *error);

/* `cells` is a table, row after row, of `columns` columns and samples * cnet_model_window rows.
 * Cells are spelt as in the training table, and a null one is empty. `names` has the name of each
 * column: they may come in any order, and those that the model does not read are passed over. If
 * `names` is null, the columns must be the model's own, in its order. */
CnetStatus cnet_session_run_cells(CnetSession *session, const char *const *names, size_t columns,
                                  const char *const *cells, size_t samples, float *const *outputs,
                                  CnetError *error);

/* One sample, for a model that reads nothing but one text. */
CnetStatus cnet_session_run_text(CnetSession *session, const char *text, float *const *outputs,
                                 CnetError *error);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif

#ifdef __cplusplus
}
#endif

#endif
