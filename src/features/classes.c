#include "features/classes.h"

#include "ops/loss/score.h"

const char *classes_name(const Decoding *decoding, const char *port, size_t index)
{
    const PortDecoding *entry = decoding_find(decoding, &(Port){.name = port, .is_target = true});
    const Vocabulary *vocabulary = decoding_vocabulary(decoding, entry);
    if (vocabulary && index < vocabulary->size)
        return vocabulary_token(vocabulary, index);
    return entry && index < entry->classes.count ? entry->classes.names[index] : NULL;
}

/* What the labels called class 0, if they were numbers. */
static long first_label(const Decoding *decoding, const Port *port)
{
    const PortDecoding *entry = decoding_find(decoding, port);
    return entry ? entry->options.label_offset : 0;
}

size_t classes_count(const Model *model, const Objective *objective, size_t output)
{
    Shape shape = model->outputs[output]->shape;
    PortKind kind = objective->ports[model->input_count + output].kind;
    if (kind == PORT_BINARY)
        return shape_size(shape) == 1 ? 2 : 0;
    return kind != PORT_VALUES && shape_size(shape) == shape_last(shape) ? shape_last(shape) : 0;
}

Classes classes_of_output(MemoryPool *pool, const Model *model, const Objective *objective,
                          const Decoding *decoding, size_t output)
{
    const Port *port = &objective->ports[model->input_count + output];
    Classes classes = {
        .count = classes_count(model, objective, output),
        .binary = port->kind == PORT_BINARY,
        .from_logits = objective->scores[output].form == FORM_LOGITS,
    };
    if (!classes.count)
        return (Classes){0};
    classes.names = pool_alloc(pool, classes.count, sizeof *classes.names);
    long long first = first_label(decoding, port);
    for (size_t i = 0; i < classes.count; i++) {
        const char *name = classes_name(decoding, port->name, i);
        classes.names[i] = name ? name : pool_printf(pool, "%lld", first + (long long)i);
    }
    return classes;
}

static void probabilities_of_logits(float *probabilities, const float *logits, size_t count)
{
    float max = logits[row_argmax(logits, count)];
    double sum = 0; /* in a float, the likeliest class would swallow thousands of small ones */
    for (size_t i = 0; i < count; i++) {
        probabilities[i] = expf(logits[i] - max);
        sum += probabilities[i];
    }
    for (size_t i = 0; i < count; i++)
        probabilities[i] /= (float)sum;
}

size_t classes_decide(const Classes *classes, const float *output, float *probabilities)
{
    if (!row_is_finite(output, classes->binary ? 1 : classes->count)) {
        for (size_t i = 0; i < classes->count; i++)
            probabilities[i] = NAN;
        return CLASS_NONE;
    }
    if (classes->binary) {
        probabilities[1] = classes->from_logits ? sigmoid(*output) : *output;
        probabilities[0] = 1 - probabilities[1];
        return probabilities[1] > 0.5F;
    }
    if (classes->from_logits)
        probabilities_of_logits(probabilities, output, classes->count);
    else
        memcpy(probabilities, output, classes->count * sizeof *output);
    return row_argmax(output, classes->count);
}
