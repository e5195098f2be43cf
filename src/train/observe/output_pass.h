/* Running a model over a dataset, and reading one of its outputs beside its target. */
#pragma once

#include "data/data.h"
#include "features/classes.h"
#include "features/image_form.h"
#include "features/units.h"
#include "report/assessment/assessment.h"
#include "runtime/network.h"

OutputKind output_kind(const Network *network, size_t output);

/* An image of few enough numbers is of the kind OUTPUT_VALUES. */
ImageForm output_image_form(const Network *network, size_t output);
bool output_is_image(const Network *network, size_t output);

typedef struct OutputReader {
    const Network *network;
    size_t output;
    OutputKind kind;
    const Port *target;
    const Program *program; /* fetches the output, and of an image also its target */
    Classes classes;
    Units units;
    size_t width; /* the numbers, labels or classes; 0 for pixels, which it does not read */
    /* Of the latest sample that was read. */
    float *predicted; /* [width]: numbers in the file's units, or probabilities */
    float *actual;    /* [width]: likewise, or 0 and 1; not for classes */
    size_t truth;     /* its class */
} OutputReader;

/* For a dataset of so many samples. All of it lives in `pool`. */
bool output_reader_open(OutputReader *reader, MemoryPool *pool, const Network *network,
                        size_t output, size_t samples, Error *error);

/* What its program takes. */
size_t output_reader_bytes(const Network *network, size_t output, size_t samples);

void output_reader_run(const OutputReader *reader, const Batch *batch);

/* Reads a sample of the batch that ran last. False if its output is not finite. */
bool output_reader_read(OutputReader *reader, const Batch *batch, size_t sample);

/* Of the latest sample: its mean squared error, or its log loss. */
double output_reader_error(const OutputReader *reader);

/* A sample that the reader has just read. */
typedef struct PassedSample {
    const Batch *batch;
    size_t index; /* in the batch */
    uint32_t id;
    size_t remaining; /* in the pass, with this one */
} PassedSample;

typedef void OutputVisitor(void *context, const OutputReader *reader, PassedSample sample);

/* Visits the samples whose output is finite. Of more than `limit` it takes so many, shuffled. */
bool output_pass(OutputReader *reader, Dataset *data, size_t limit, OutputVisitor *visit,
                 void *context, Error *error);

/* The same for the first `count` samples. */
bool output_pass_first(OutputReader *reader, Dataset *data, size_t count, OutputVisitor *visit,
                       void *context, Error *error);
