#include "data/sources/feed_labels.h"

#include <stdlib.h>

#include "base/text/float_text.h"
#include "base/text/hint.h"
#include "data/sources/source.h"
#include "formats/text/cell.h"
#include "formats/text/encoding.h"

bool feed_has_labels(const PortFeed *feed)
{
    if (feed->options.separator)
        return feed_takes_several_labels(feed) && feed->content == CONTENT_LABEL;
    bool is_one_number = feed->content == CONTENT_NUMBERS && shape_size(feed->stored) == 1;
    return feed_takes_label(feed) && (feed->content == CONTENT_LABEL || is_one_number);
}

bool feed_reads_names(const PortFeed *feed)
{
    return feed->content == CONTENT_LABEL || feed->classes.by_value;
}

static bool has_number_for_name(const ClassSet *classes)
{
    for (size_t i = 0; i < classes->count; i++)
        if (!isnan(label_of_name(classes->names[i]).number))
            return true;
    for (size_t i = 0; i < classes->spelling_count; i++)
        if (!isnan(label_of_name(classes->spellings[i].text).number))
            return true;
    return false;
}

static bool classes_apply(const PortFeed *feed)
{
    const ClassSet *classes = &feed->classes;
    if (!feed_has_labels(feed))
        return false;
    if (feed->content == CONTENT_LABEL)
        return true;
    /* The numbers of an array are names only where `classes` made them so. */
    return classes->by_value && (!classes->count || has_number_for_name(classes));
}

/* Class numbers may stand in for the names of training. Beware of names that are other numbers. */
static void warn_of_numbers_as_names(const PortFeed *feed)
{
    for (size_t i = 0; i < feed->classes.count; i++) {
        const char *name = feed->classes.names[i];
        if (name[strspn(name, "0123456789")] || strtoul(name, NULL, 10) == i)
            continue;
        notice_warn(feed->source->notices,
                    "the labels of %s are taken as class numbers, but in training class %zu was "
                    "the one named '%s'; renumber them, or give names in a CSV file",
                    feed->source->path, i, name);
        return;
    }
}

bool feed_prepare_labels(PortFeed *feed, Error *error)
{
    const SourceSpec *options = &feed->options;
    if (source_spec_inherits(options, "separator") && feed->content == CONTENT_NUMBERS)
        source_spec_set(feed->source->pool, &feed->options, "separator", NULL);
    if (options->separator && !feed_has_labels(feed))
        return fail_at(error, tree_place(options->written, "separator"),
                       "separator needs one column, and an output with a unit for each label and "
                       "the loss binary_crossentropy, unlike %s and %s",
                       feed->source->path, feed_port_name(feed).text);
    bool is_stated = class_option_is_on(options->classes);
    if (is_stated && !feed_has_labels(feed))
        return fail_at(error, tree_place(options->written, "classes"),
                       "classes needs one label a sample and a loss of classes, unlike %s and %s",
                       feed->source->path, feed_port_name(feed).text);
    if ((is_stated || feed->classes.count) && options->label_offset &&
        source_spec_has(options, "label_offset"))
        return fail_at(error, tree_place(options->written, "label_offset"),
                       "label_offset needs labels that are numbers, unlike %s", feed->source->path);
    if (classes_apply(feed))
        return true;
    warn_of_numbers_as_names(feed);
    bool names_the_numbers = is_stated && options->classes->kind == TREE_LIST;
    if (!names_the_numbers)
        feed->classes = (ClassSet){0};
    feed->classes.by_value = false;
    return true;
}

static Label label_of_number(RawValue value, MemoryPool *scratch)
{
    float number = NAN;
    if (value.bytes.size == value.element.size)
        elements_to_floats(value.element, value.bytes.data, 1, &number);
    char *digits = pool_alloc(scratch, FLOAT_TEXT_MAX + 1, 1);
    float_text_write(digits, number);
    return label_of_name(digits);
}

static Label only_label(const PortFeed *feed, RawValue value, MemoryPool *scratch)
{
    Label label;
    if (feed->content == CONTENT_NUMBERS)
        label = label_of_number(value, scratch);
    else
        label = (Label){.text = encoding_to_utf8(scratch, value.bytes), .number = value.number};
    return class_set_respell(&feed->classes, scratch, label);
}

/* Spaces around a label are no part of it, and nothing between two separators is no label. */
static Labels split_labels(const PortFeed *feed, RawValue value, MemoryPool *scratch)
{
    const char *separator = feed->options.separator;
    Labels labels = {0};
    for (const char *rest = encoding_to_utf8(scratch, value.bytes); *rest;) {
        const char *found = strstr(rest, separator);
        const char *start = rest, *end = found ? found : rest + strlen(rest);
        rest = found ? found + strlen(separator) : end;
        while (start < end && *start == ' ')
            start++;
        while (start < end && end[-1] == ' ')
            end--;
        if (start == end)
            continue;
        Label label = label_of_name(pool_printf(scratch, "%.*s", (int)(end - start), start));
        POOL_PUSH(scratch, labels.items, labels.count,
                  class_set_respell(&feed->classes, scratch, label));
    }
    return labels;
}

Labels feed_labels(const PortFeed *feed, RawValue value, MemoryPool *scratch)
{
    if (feed->options.separator)
        return split_labels(feed, value, scratch);
    Label label = only_label(feed, value, scratch);
    return (Labels){.items = pool_copy(scratch, &label, sizeof label), .count = 1};
}

static bool convert_number(const PortFeed *feed, Label label, float *out, Error *error)
{
    size_t size = shape_size(feed->port.shape);
    if (isnan(label.number))
        return fail(error, STATUS_DATA, "the label '%.80s' is not a number, as those of %s are",
                    label.text, feed_port_name(feed).text);
    if (size > 1)
        return fail(error, STATUS_DATA,
                    "the label is a class number, but %s needs one-hot rows of %zu; use the loss "
                    "sparse_categorical_crossentropy",
                    feed_port_name(feed).text, size);
    *out = (float)label.number;
    return true;
}

static bool no_such_class(const PortFeed *feed, const char *name, Error *error)
{
    bool is_listed = feed->options.classes && feed->options.classes->kind == TREE_LIST;
    error_set(error, STATUS_DATA, "'%.80s' is not %s", name,
              is_listed ? "among the classes that are listed" : "a class of the training data");
    Hint hint = {.given = name};
    for (size_t i = 0; i < feed->classes.count; i++)
        hint_offer(&hint, feed->classes.names[i]);
    hint_explain(&hint, error);
    return false;
}

static bool missing_label(const PortFeed *feed, const char *name, Error *error)
{
    error_set(error, STATUS_DATA, "the label is missing ('%s'); remove the row or fill it in",
              name);
    if (*name && feed->classes.count && feed->source->learns)
        error_append(
            error, ", or if it is a class, list all in {path: ..., classes: [\"%s\", ...]}", name);
    return false;
}

/* Among several labels, a number is that of a unit, unless the classes have names. */
static bool find_unit(const PortFeed *feed, Label label, MemoryPool *scratch, size_t *unit,
                      Error *error)
{
    size_t units = shape_size(feed->port.shape);
    *unit = class_set_find(&feed->classes, scratch, label);
    if (*unit < units)
        return true;
    if (cell_is_missing(bytes_of_text(label.text)))
        return missing_label(feed, label.text, error);
    if (feed->classes.count)
        return no_such_class(feed, label.text, error);
    double number = label.number - (double)feed->options.label_offset;
    bool is_unit = number >= 0 && number < (double)units && number == floor(number);
    if (!is_unit)
        return fail(error, STATUS_DATA, "a label is '%.80s', but %s takes the numbers 0 to %zu",
                    label.text, feed_port_name(feed).text, units - 1);
    *unit = (size_t)number;
    return true;
}

static bool convert_several(const PortFeed *feed, RawValue value, MemoryPool *scratch, float *out,
                            Error *error)
{
    memset(out, 0, shape_size(feed->port.shape) * sizeof *out);
    Labels labels = split_labels(feed, value, scratch);
    for (size_t i = 0; i < labels.count; i++) {
        size_t unit;
        if (!find_unit(feed, labels.items[i], scratch, &unit, error))
            return false;
        out[unit] = 1;
    }
    return true;
}

bool feed_convert_label(const PortFeed *feed, RawValue value, MemoryPool *scratch, float *out,
                        Error *error)
{
    if (feed->options.separator)
        return convert_several(feed, value, scratch, out, error);
    Label label = only_label(feed, value, scratch);
    size_t class = class_set_find(&feed->classes, scratch, label);
    if (class == NAME_ABSENT && cell_is_missing(bytes_of_text(label.text)))
        return missing_label(feed, label.text, error);
    if (!feed->classes.count)
        return convert_number(feed, label, out, error);
    if (class == NAME_ABSENT)
        return no_such_class(feed, label.text, error);
    size_t size = shape_size(feed->port.shape);
    for (size_t i = 0; i < size; i++)
        out[i] = size == 1 ? (float)class : (float)(i == class);
    return true;
}
