#include "model/export.h"

#include "formats/onnx/builder.h"

bool model_to_onnx(MemoryPool *pool, const Model *model, const char *name, Bytes *file,
                   Error *error)
{
    if (!memory_check(size_mul(model_bytes(model, 0), 2), "the ONNX file", error))
        return false;
    Onnx *onnx = onnx_new(pool, name, model->layers, model->layer_count);
    OnnxValue **results = pool_alloc(pool, model->layer_count, sizeof *results);
    for (size_t i = 0; i < model->layer_count; i++) {
        const Layer *layer = model->layers[i];
        if (!layer->used)
            continue;
        if (layer->type && !layer->type->onnx)
            return fail_layer(error, layer, NULL, "%s has no form in ONNX", layer_type_name(layer));
        OnnxValue **inputs = pool_alloc(pool, layer->input_count, sizeof *inputs);
        for (size_t j = 0; j < layer->input_count; j++)
            inputs[j] = results[layer->inputs[j]->index];
        results[i] = onnx_add_layer(onnx, layer, inputs);
    }
    for (size_t i = 0; i < model->output_count; i++)
        onnx_add_output(onnx, model->outputs[i], results[model->outputs[i]->index]);
    return onnx_finish(onnx, file, error);
}
