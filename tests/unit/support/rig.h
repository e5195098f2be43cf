/* A model built from the text of a spec, with random samples to run it on. */
#pragma once

#include "sandbox.h"
#include "train/spec.h"

typedef struct Setting {
    const char *kernels; /* null for the fastest */
    size_t shards;
    bool fuse;
} Setting;

/* The weights and the samples depend only on the spec. It must not move. */
typedef struct Rig {
    Spec spec;
    Network network;
    size_t rows;
    float **columns; /* one a port, for a test to change */
    Step step;       /* over all rows, with the spec's optimizer */
} Rig;

/* These fail the test rather than return an error. */
void rig_open(Rig *rig, const char *spec, Setting setting, size_t rows);
void rig_close(Rig *rig);

/* `fetch` is the name of a layer, or null. */
Program *rig_program(Rig *rig, ProgramMode mode, const char *fetch);
Program *rig_program_fetching(Rig *rig, ProgramMode mode, Layers fetches);

/* Runs the first `rows` samples, and returns their loss as Keras reports it, if there is one. */
double rig_run(Rig *rig, const Program *program, size_t rows);

/* A row-major copy of a tensor that is laid out as `weight` is. */
float *rig_plain(Rig *rig, const Weight *weight, const float *stored);
