#include "model/export.h"

#include "layers/onnx.h"

static OnnxValue *add_layer(MemoryPool *pool, Onnx *onnx, const Layer *layer,
                            OnnxValue *const *results)
{
    if (!layer->type)
        return onnx_add_input(onnx, layer->name, layer->shape);
    OnnxValue **inputs = pool_alloc(pool, layer->input_count, sizeof *inputs);
    for (size_t i = 0; i < layer->input_count; i++)
        inputs[i] = results[layer->inputs[i]->index];
    onnx_set_scope(onnx, layer->name);
    OnnxValue *result = layer->type->onnx(onnx, layer, inputs);
    if (layer->original)
        onnx_reuse_constants(onnx);
    result->rank = layer->shape.rank;
    result->channels_first &= result->rank > 1;
    OnnxValue *mask = result->mask ? result->mask : inputs[0]->mask;
    return onnx_with_mask(layer, result, layer->masked ? mask : NULL);
}

/* An output in the units of its targets. */
static OnnxValue *add_way_back(Onnx *onnx, const Layer *output, OnnxValue *x)
{
    const Standardization *by = output->standardization;
    if (!by)
        return x;
    onnx_set_scope(onnx, output->name);
    float *means, *deviations;
    OnnxValue *mean = onnx_tensor(onnx, "target_mean", SHAPE(by->units), &means);
    OnnxValue *deviation = onnx_tensor(onnx, "target_deviation", SHAPE(by->units), &deviations);
    memcpy(means, by->mean, by->units * sizeof *means);
    memcpy(deviations, by->deviation, by->units * sizeof *deviations);
    OnnxValue *scaled = ONNX_OP(onnx, "Mul", onnx_channels_last(onnx, x), deviation);
    return ONNX_OP(onnx, "Add", scaled, mean);
}

bool model_to_onnx(MemoryPool *pool, const Model *model, const char *name, OnnxMetadata metadata,
                   Bytes *file, Error *error)
{
    /* The weights are copied into the graph, and again into the file. */
    if (!memory_check(size_mul(model_bytes(model, 0), 2), "the ONNX file", error))
        return false;
    const char **names = pool_alloc(pool, model->layer_count, sizeof *names);
    for (size_t i = 0; i < model->layer_count; i++)
        names[i] = model->layers[i]->name;
    Onnx *onnx = onnx_new(pool, name, names, model->layer_count);

    OnnxValue **results = pool_alloc(pool, model->layer_count, sizeof *results);
    for (size_t i = 0; i < model->layer_count; i++) {
        const Layer *layer = model->layers[i];
        if (!layer->used)
            continue;
        if (layer->type && !layer->type->onnx)
            return fail_layer(error, layer, NULL, "%s has no form in ONNX", layer_type_name(layer));
        if (layer->not_in_onnx)
            return fail_layer(error, layer, NULL, "ONNX has no form for %s", layer->not_in_onnx);
        results[i] = add_layer(pool, onnx, layer, results);
    }
    for (size_t i = 0; i < model->output_count; i++) {
        const Layer *output = model->outputs[i];
        OnnxValue *result = add_way_back(onnx, output, results[output->index]);
        onnx_add_output(onnx, output->name, output->shape, result);
    }
    return onnx_finish(onnx, metadata, file, error);
}
