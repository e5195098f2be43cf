#include "model/model.h"

#include "base/text/hint.h"

Layer *model_layer(const Model *model, const char *name)
{
    for (size_t i = 0; i < model->layer_count; i++)
        if (text_equal(model->layers[i]->name, name))
            return model->layers[i];
    return NULL;
}

Layer *model_find(const Model *model, const char *name, Place place, Error *error)
{
    Layer *layer = model_layer(model, name);
    if (layer)
        return layer;
    Hint hint = {.given = name};
    for (size_t i = 0; i < model->layer_count; i++)
        hint_offer(&hint, model->layers[i]->name);
    error_set_at(error, place, "there is no layer '%s'", name);
    hint_explain(&hint, error);
    return NULL;
}

bool model_name_is_within(const char *name, const char *outer)
{
    return text_starts_with(name, outer) && name[strlen(outer)] == '.';
}

bool model_check_output(const Model *model, const char *name, const char *section, Place place,
                        Error *error)
{
    for (size_t i = 0; i < model->output_count; i++)
        if (text_equal(model->outputs[i]->name, name))
            return true;
    Hint hint = {.given = name};
    for (size_t i = 0; i < model->output_count; i++)
        hint_offer(&hint, model->outputs[i]->name);
    error_set_at(error, place, "%s: the model has no output '%s'", section, name);
    hint_explain(&hint, error);
    return false;
}
