/* cnet export */
#include "model/export.h"
#include "base/os/console.h"

#include "base/os/atomic_file.h"
#include "cli/locate.h"

typedef struct ExportArguments {
    const char *onnx;
} ExportArguments;

static const Option options[] = {
    {OPTION("onnx", ExportArguments, onnx, TEXT), "FILE", .help = "the ONNX file to write"},
    {0},
};

static bool check_destination(const char *path, Error *error)
{
    if (!path)
        return fail(error, STATUS_USAGE, "say where to write, as in --onnx model.onnx");
    return locate_check_output("export", "--onnx", path, "model.onnx", error);
}

static json_t *describe(Layer *const *layers, size_t count)
{
    json_t *ports = json_object();
    for (size_t i = 0; i < count; i++) {
        if (!layers[i]->used)
            continue;
        json_t *dims = json_pack("[n]"); /* null stands for the batch's axis */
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
        console_say("wrote %s (%s)", path, format_bytes(bytes).text);
}

static bool write_onnx(Invocation *call, Network *network, const char *path, Error *error)
{
    Bytes file;
    if (!model_to_onnx(&network->pool, &network->model, network->spec.name, &file, error))
        return false;
    if (!file_replace(path, file, ATOMIC_USER_PATH, error))
        return false;
    if (decoding_has_features(network->decoding))
        notice_note(
            &call->notices,
            "the exported model takes features as cnet encodes them, not the cells of a "
            "table; cnet predict --fetch INPUT writes them, and cnet-tables(7) has the rules");
    report(call, &network->model, path, file.size);
    return true;
}

static bool export(Invocation *call, const void *parsed, Error *error)
{
    const ExportArguments *given = parsed;
    if (!check_destination(given->onnx, error))
        return false;
    Network network = {0};
    Spec spec;
    bool ok = locate_trained(call, NO_OVERRIDES, &spec, &network, error);
    if (ok)
        ok = write_onnx(call, &network, given->onnx, error);
    network_close(&network);
    return ok;
}

const Command export_command = {
    .name = "export",
    .operand = "[MODEL]",
    .summary = "write a trained model as ONNX",
    .details = MODEL_HELP,
    .options = options,
    .size = sizeof(ExportArguments),
    .run = export,
};
