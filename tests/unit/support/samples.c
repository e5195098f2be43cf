#include "samples.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

int samples_enter(void **state)
{
    static char fixtures[PATH_MAX]; /* found once, before any test leaves the top of the tree */
    if (!*fixtures && !realpath("tests/data", fixtures))
        return 1;
    return sandbox_enter(state) || symlink(fixtures, "fixtures");
}

Ports ports_of_input(Shape input)
{
    return (Ports){
        .ports = {{.name = "in", .shape = input}}, .port_count = 1, .notices.quiet = true};
}

Ports ports_of_values(Shape input, Shape target)
{
    Ports model = ports_of_input(input);
    model.ports[model.port_count++] =
        (Port){.name = "out", .is_target = true, .shape = target, .kind = PORT_VALUES};
    return model;
}

Ports ports_of_labels(Shape input, size_t classes)
{
    Ports model = ports_of_input(input);
    model.ports[model.port_count++] =
        (Port){.name = "out", .is_target = true, .kind = PORT_INDICES, .classes = classes};
    return model;
}

DataRequest ports_request(Ports *model)
{
    return (DataRequest){.ports = model->ports,
                         .port_count = model->port_count,
                         .seed = model->seed,
                         .threads = 2,
                         .decoding = model->decoding,
                         .notices = &model->notices};
}

Dataset *samples_open(Sandbox *box, Ports *model, const char *yaml, Dataset **validation)
{
    const Tree *tree = tree_parse(&box->pool, (Bytes){yaml, strlen(yaml)}, "spec", &box->error);
    DataSpec *spec = POOL_NEW(&box->pool, DataSpec);
    DataRequest request = ports_request(model);
    Dataset *train, *held;
    if (!tree || !record_read(&box->pool, &data_record, "data", tree, spec, &box->error) ||
        !data_open_training(spec, &request, &train, &held, &box->error))
        return NULL;
    if (validation)
        *validation = held;
    else
        dataset_close(held);
    return train;
}

static bool try_pass(Sandbox *box, const Ports *model, Dataset *dataset, DataPass pass,
                     Samples *samples)
{
    size_t count = dataset_count(dataset);
    *samples = (Samples){.ids = pool_alloc(&box->pool, count, sizeof(uint32_t)),
                         .positions = pool_alloc(&box->pool, count, sizeof(size_t))};
    for (size_t port = 0; port < model->port_count; port++) {
        samples->sizes[port] = shape_size(model->ports[port].shape);
        samples->values[port] = pool_alloc(&box->pool, count * samples->sizes[port], sizeof(float));
    }
    Batch batch;
    if (!dataset_begin(dataset, pass, &box->error))
        return false;
    while (dataset_next(dataset, &batch, &box->error)) {
        if (!dataset_batch_rows(dataset))
            return true;
        for (size_t i = 0; i < batch.rows; i++, samples->rows++) {
            samples->ids[samples->rows] = dataset_batch_ids(dataset)[i];
            samples->positions[samples->rows] = batch.position + i;
            for (size_t port = 0; port < model->port_count; port++)
                for (size_t k = 0, size = samples->sizes[port]; k < size; k++)
                    samples->values[port][samples->rows * size + k] =
                        batch_element(&batch, port, i, k);
        }
    }
    return false;
}

Samples samples_pass(Sandbox *box, const Ports *model, Dataset *dataset, DataPass pass)
{
    Samples samples = {0};
    if (!dataset || !try_pass(box, model, dataset, pass, &samples))
        assert_string_equal(box->error.message, "no error");
    return samples;
}

Samples samples_read(Sandbox *box, Ports *model, const char *yaml)
{
    Dataset *dataset = samples_open(box, model, yaml, NULL);
    Samples samples = samples_pass(box, model, dataset, (DataPass){.batch_size = 5});
    dataset_close(dataset);
    return samples;
}

void samples_refuse(Sandbox *box, Ports *model, const char *yaml, Status status, const char *part)
{
    Dataset *dataset = samples_open(box, model, yaml, NULL);
    Samples samples;
    if (dataset && try_pass(box, model, dataset, (DataPass){.batch_size = 5}, &samples))
        assert_string_equal(yaml, "refused");
    dataset_close(dataset);
    sandbox_expect_error(box, status, part);
}

void samples_expect_equal(const Samples *a, const Samples *b)
{
    assert_int_equal(a->rows, b->rows);
    for (size_t port = 0; port < 2 && a->sizes[port]; port++)
        assert_memory_equal(a->values[port], b->values[port],
                            a->rows * a->sizes[port] * sizeof(float));
}
