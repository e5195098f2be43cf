/* A contract in words. They are made from its JSON, so the two cannot disagree. */
#include "predict/contract.h"

enum { MOST_LISTED = 6 };

static double number_at(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static bool has(const json_t *object, const char *key)
{
    return json_object_get(object, key) != NULL;
}

static void add_list(Text *text, const json_t *list)
{
    size_t count = json_array_size(list), shown = count > MOST_LISTED ? MOST_LISTED - 1 : count;
    for (size_t i = 0; i < shown; i++) {
        const json_t *item = json_array_get(list, i);
        text_add(text, i ? ", " : "");
        if (json_is_string(item))
            text_printf(text, "'%s'", json_string_value(item));
        else
            json_write(text, item, 0);
    }
    if (shown < count)
        text_printf(text, " and %zu more", count - shown);
}

static void add_heading(Text *text, const char *side, const char *name, const json_t *port)
{
    const json_t *shape = json_object_get(port, "shape");
    text_printf(text, "%s '%s' is float32 [batch", side, name);
    for (size_t i = 0; i < json_array_size(shape); i++)
        text_printf(text, ", %lld", (long long)json_integer_value(json_array_get(shape, i)));
    text_add(text, "]: ");
}

static void add_columns(Text *text, const json_t *columns)
{
    bool is_named = json_is_string(json_array_get(columns, 0));
    text_printf(text, "the column%s %s", json_array_size(columns) == 1 ? "" : "s",
                is_named ? "" : "at index ");
    add_list(text, columns);
}

static void add_features(Text *text, const json_t *input)
{
    const json_t *features = json_object_get(input, "features"),
                 *first = json_array_get(features, 0);
    if (json_array_size(features) == 1 && has(first, "split")) {
        text_printf(text,
                    "the graph does not take a text. Cut it into tokens, and look them up in the "
                    "metadata's vocabulary (output_mode %s)",
                    json_text_at(first, "output_mode", ""));
        return;
    }
    text_add(text, "the graph does not take a table's cells. Encode ");
    add_columns(text, json_object_get(input, "columns"));
    text_add(text, " as the metadata's features say");
}

static void add_image(Text *text, const json_t *image)
{
    const json_t *resize = json_object_get(image, "resize");
    text_printf(text, "decode the image to values from 0 to %s, with its channels last",
                number_at(image, "bits") > 8 ? "65535" : "255");
    if (json_is_true(json_object_get(image, "apply_exif_orientation")))
        text_add(text, "; turn it as its EXIF tag says");
    if (json_is_array(resize))
        text_printf(text, "; resize it to %.0f high and %.0f wide (bilinear, no antialiasing)",
                    json_number_value(json_array_get(resize, 0)),
                    json_number_value(json_array_get(resize, 1)));
}

static void add_sample(Text *text, const json_t *input)
{
    if (has(input, "features")) {
        add_features(text, input);
    } else if (has(input, "image")) {
        add_image(text, json_object_get(input, "image"));
    } else if (has(input, "columns")) {
        text_add(text, "give the numbers of ");
        add_columns(text, json_object_get(input, "columns"));
        text_add(text,
                 json_array_size(json_object_get(input, "columns")) > 1 ? ", in that order" : "");
    } else {
        text_add(text, "give the numbers as the training files hold them");
    }
}

static void add_input(Text *text, const json_t *input)
{
    const json_t *window = json_object_get(input, "window");
    add_sample(text, input);
    if (has(input, "transpose"))
        text_add(text, "; swap the first two axes of each sample");
    if (has(input, "scale"))
        text_printf(text, "; then multiply by %.9g and add %.9g", number_at(input, "scale"),
                    number_at(input, "offset"));
    if (!window)
        return;
    const char *steps = has(input, "long_text") ? "tokens" : "rows";
    text_printf(text, "; a sample is %.0f %s, the earliest first", number_at(window, "length"),
                steps);
    if (number_at(window, "sampling_rate") > 1)
        text_printf(text, ", %.0f %s apart", number_at(window, "sampling_rate"), steps);
    if (number_at(window, "offset") > 0)
        text_printf(text, ", after an offset of %.0f", number_at(window, "offset"));
}

static void add_values(Text *text, const json_t *output)
{
    text_add(text, "the predicted values");
    if (has(output, "names")) {
        text_add(text, " of ");
        add_list(text, json_object_get(output, "names"));
    }
    if (has(output, "scale"))
        text_printf(text, "; for the units of the training file, subtract %.9g and divide by %.9g",
                    number_at(output, "offset"), number_at(output, "scale"));
    else
        text_add(text, ", in the units of the training file");
}

static void add_output(Text *text, const json_t *output)
{
    const char *kind = json_text_at(output, "kind", "");
    const json_t *classes = json_object_get(output, "classes");
    bool are_classes = text_equal(kind, "classes");
    if (text_equal(kind, "values")) {
        add_values(text, output);
        return;
    }
    if (json_is_true(json_object_get(output, "from_logits")))
        text_printf(text, "logits. Apply a %s to get ", are_classes ? "softmax" : "sigmoid");
    if (are_classes) {
        text_add(text, "the probability of each class, in the order ");
        add_list(text, classes);
    } else if (classes) {
        text_printf(text, "the probability of the class '%s', as against '%s'",
                    json_string_value(json_array_get(classes, 1)),
                    json_string_value(json_array_get(classes, 0)));
    } else {
        text_add(text, "a probability of its own for each label");
        text_add(text, has(output, "names") ? ", in the order " : "");
        add_list(text, json_object_get(output, "names"));
    }
}

void contract_explain(const json_t *contract, Text *text)
{
    const char *name;
    json_t *port;
    json_object_foreach (json_object_get(contract, "inputs"), name, port) {
        add_heading(text, "Input", name, port);
        add_input(text, port);
        text_add(text, ".\n");
    }
    json_object_foreach (json_object_get(contract, "outputs"), name, port) {
        add_heading(text, "Output", name, port);
        add_output(text, port);
        text_add(text, ".\n");
    }
    text_add(text, "The metadata cnet.inputs and cnet.outputs has all of this as JSON; see "
                   "cnet-onnx(7).\n");
}
