#include "features/classes.h"

#include "ops/elementwise/activation.h"
#include "ops/loss/score.h"

/* As in Keras, from_logits means nothing after a softmax or a sigmoid. */
static bool gives_logits(const Network *network, size_t output)
{
    Activation last = network->model.outputs[output]->activation;
    return tree_flag(network->objective.scores[output].spec->resolved, "from_logits") &&
           last != ACTIVATION_SOFTMAX && last != ACTIVATION_SIGMOID;
}

/* What the labels called class 0, if they were numbers. */
static json_int_t first_label(const json_t *decoding, const char *port)
{
    const json_t *saved = json_object_get(json_object_get(decoding, "targets"), port);
    return json_integer_value(json_object_get(saved, "label_offset"));
}

Classes classes_of_output(MemoryPool *pool, const Network *network, size_t output)
{
    const Port *port = &network->objective.ports[network->model.input_count + output];
    Shape shape = network->model.outputs[output]->shape;
    bool binary = port->kind == PORT_BINARY;
    if (port->kind == PORT_VALUES || shape_size(shape) != (binary ? 1 : shape_last(shape)))
        return (Classes){0};
    Classes classes = {binary ? 2 : shape_last(shape), NULL, binary, gives_logits(network, output)};
    classes.names = pool_alloc(pool, classes.count, sizeof *classes.names);
    long long first = first_label(network->decoding, port->name);
    for (size_t i = 0; i < classes.count; i++) {
        const char *name = data_class_name(network->decoding, port->name, i);
        classes.names[i] = name ? name : pool_printf(pool, "%lld", first + (long long)i);
    }
    return classes;
}

size_t classes_decide(const Classes *classes, const float *output, float *probabilities)
{
    if (classes->binary) {
        probabilities[1] = classes->from_logits ? 1 / (1 + expf(-*output)) : *output;
        probabilities[0] = 1 - probabilities[1];
        return probabilities[1] > 0.5F;
    }
    if (classes->from_logits)
        softmax_row(probabilities, output, classes->count);
    else
        memcpy(probabilities, output, classes->count * sizeof *output);
    return row_argmax(output, classes->count);
}
