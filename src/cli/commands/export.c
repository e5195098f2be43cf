/* cnet export */
#include "model/export.h"

#include "base/os/atomic_file.h"
#include "base/os/console.h"
#include "cli/locate.h"
#include "predict/contract.h"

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

static const char *on_one_line(MemoryPool *pool, const json_t *json)
{
    Text text = {0};
    json_write(&text, json, 0);
    return text_finish(&text, pool);
}

/* For the file, and for the result. */
static OnnxMetadata describe_use(Invocation *call, const Network *network)
{
    json_t *contract = contract_of_network(network);
    OnnxProperty properties[] = {
        {"cnet.version", pool_printf(call->pool, "%d", CONTRACT_VERSION)},
        {"cnet.inputs", on_one_line(call->pool, json_object_get(contract, "inputs"))},
        {"cnet.outputs", on_one_line(call->pool, json_object_get(contract, "outputs"))},
    };
    Text words = {0};
    contract_explain(contract, &words);
    json_object_set_new(call->result, "metadata", contract);
    json_object_set_new(call->result, "instructions", json_text(text_get(&words)));
    return (OnnxMetadata){
        .description = text_finish(&words, call->pool),
        .properties = pool_copy(call->pool, properties, sizeof properties),
        .property_count = COUNT_OF(properties),
    };
}

static bool write_onnx(Invocation *call, Network *network, const char *path, Error *error)
{
    OnnxMetadata metadata = describe_use(call, network);
    Bytes file;
    if (!model_to_onnx(&network->pool, &network->model, network->spec.name, metadata, &file, error))
        return false;
    if (!file_replace(path, file, ATOMIC_USER_PATH, error))
        return false;
    report(call, &network->model, path, file.size);
    char *rest = pool_text(call->pool, metadata.description);
    while (!call->json && !call->notices.quiet && *rest)
        console_say("%s", strsep(&rest, "\n"));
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
    .details =
        MODEL_HELP "\n\nIt says what a caller must do before and after the graph. The file's "
                   "metadata\nholds the same: columns, encodings and class names.",
    .options = options,
    .size = sizeof(ExportArguments),
    .run = export,
};
