/* cnet export */
#include "model/export.h"

#include <stdio.h>

#include "base/atomic_file.h"
#include "cli/locate.h"

typedef struct Arguments {
    const char *onnx;
} Arguments;

static const Option options[] = {
    {OPTION("onnx", Arguments, onnx, TEXT), "FILE", .help = "the ONNX file to write"},
    {0},
};

static bool check_destination(const char *path, Error *error)
{
    if (!path)
        return fail(error, STATUS_USAGE, "say where to write, as in --onnx model.onnx");
    return locate_spare("export", "--onnx", path, "model.onnx", error);
}

static json_t *describe(Layer *const *layers, size_t count)
{
    json_t *ports = json_object();
    for (size_t i = 0; i < count; i++) {
        if (!layers[i]->used)
            continue;
        json_t *dims = json_pack("[n]");
        for (size_t axis = 0; axis < layers[i]->shape.rank; axis++)
            json_array_append_new(dims, json_integer((json_int_t)layers[i]->shape.dims[axis]));
        json_object_set_new(ports, layers[i]->name, dims);
    }
    return ports;
}

static void report(Invocation *call, const Model *model, const char *path, size_t bytes)
{
    json_object_set_new(call->result, "onnx", json_text(path));
    json_object_set_new(call->result, "inputs", describe(model->layers, model->input_count));
    json_object_set_new(call->result, "outputs", describe(model->outputs, model->output_count));
    if (!call->json && !call->notices.quiet)
        fprintf(stderr, "wrote %s (%s)\n", path, format_bytes(bytes).text);
}

static bool export(Invocation *call, const void *parsed, Error *error)
{
    const Arguments *given = parsed;
    Network network = {0};
    Bytes file;
    bool ok = check_destination(given->onnx, error) &&
              locate_trained(call, NO_OVERRIDES, &network, error) &&
              model_to_onnx(&network.pool, &network.model, network.spec.name, &file, error) &&
              file_replace(given->onnx, file, ATOMIC_USER_PATH, error);
    if (ok)
        report(call, &network.model, given->onnx, file.size);
    network_close(&network);
    return ok;
}

const Command export_command = {
    .name = "export",
    .operand = "[MODEL]",
    .summary = "write a trained model as ONNX",
    .details = MODEL_HELP,
    .options = options,
    .size = sizeof(Arguments),
    .run = export,
};
