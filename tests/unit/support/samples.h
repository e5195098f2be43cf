/* Datasets opened from a line of YAML, and read to the end. In the sandbox, `fixtures` is
 * tests/data. */
#pragma once

#include "data/data.h"
#include "sandbox.h"

int samples_enter(void **state);

#define SAMPLES_TEST(test) cmocka_unit_test_setup_teardown(test, samples_enter, sandbox_leave)

/* An input "in", and a target "out" if `port_count` is 2. */
typedef struct Ports {
    Port ports[2];
    size_t port_count;
    uint64_t seed;
    Decoding *decoding; /* optional */
    Notices notices;
} Ports;

Ports ports_of_input(Shape input);
Ports ports_of_labels(Shape input, size_t classes);
Ports ports_of_values(Shape input, Shape target);
DataRequest ports_request(Ports *model);

/* The training split of a `data` section; null on failure. `validation` may be null. */
Dataset *samples_open(Sandbox *box, Ports *model, const char *yaml, Dataset **validation);

typedef struct Samples {
    size_t rows, sizes[2];
    float *values[2]; /* of each port */
    uint32_t *ids;
    size_t *positions;
} Samples;

/* Fails the test if the pass fails. */
Samples samples_pass(Sandbox *box, const Ports *model, Dataset *dataset, DataPass pass);

/* Opens, reads in order, and closes. */
Samples samples_read(Sandbox *box, Ports *model, const char *yaml);

/* Expects that to fail, on opening or later. */
void samples_refuse(Sandbox *box, Ports *model, const char *yaml, Status status, const char *part);

void samples_expect_equal(const Samples *a, const Samples *b);
