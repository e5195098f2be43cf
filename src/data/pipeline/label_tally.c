#include "data/pipeline/label_tally.h"

#include <stdlib.h>

#include "base/text/float_text.h"
#include "data/sources/feed_labels.h"
#include "formats/text/cell.h"

enum { MAX_CLASSES = 1 << 20, SHOWN_CLASSES = 12 };

LabelTally label_tally_new(void)
{
    return (LabelTally){.names = json_object()};
}

void label_tally_free(LabelTally *tally)
{
    json_decref(tally->names);
}

/* A class is named as it is first spelt, but for 3.0, which is 3. */
static void add_name(json_t *names, const ClassSet *classes, Label label, MemoryPool *scratch)
{
    const char *key = class_set_key(classes, scratch, label);
    if (json_object_size(names) > MAX_CLASSES || json_object_get(names, key))
        return;
    bool is_decimal = classes->by_value && !isnan(label.number) && strpbrk(label.text, ".,");
    json_object_set_new_nocheck(names, key, json_string_nocheck(is_decimal ? key : label.text));
}

static void add_label(LabelTally *tally, const PortFeed *feed, Label label, MemoryPool *scratch)
{
    bool was_class =
        feed->trained && class_set_find(&feed->trained->classes, scratch, label) != NAME_ABSENT;
    if (cell_is_missing(bytes_of_text(label.text)) && !was_class)
        return;
    if (isnan(label.number))
        tally->words++;
    else
        tally->numbers++;
    add_name(tally->names, &feed->classes, label, scratch);
}

void label_tally_add(LabelTally *tally, const PortFeed *feed, RawValue value, MemoryPool *scratch)
{
    Labels labels = feed_labels(feed, value, scratch);
    for (size_t i = 0; i < labels.count; i++)
        add_label(tally, feed, labels.items[i], scratch);
}

static size_t classes_taken(const PortFeed *feed)
{
    const Port *port = &feed->port;
    if (port->kind == PORT_BINARY)
        return feed->options.separator ? shape_size(port->shape) : 2;
    return port->kind == PORT_ONE_HOT ? shape_last(port->shape) : port->classes;
}

/* Numbers by their values, and then words by their bytes. */
static int by_value(const void *left, const void *right)
{
    Label a = label_of_name(*(const char *const *)left);
    Label b = label_of_name(*(const char *const *)right);
    if (isnan(a.number) != isnan(b.number))
        return isnan(a.number) ? 1 : -1;
    int order = (a.number > b.number) - (a.number < b.number);
    return order ? order : strcmp(a.text, b.text);
}

static void sort_classes(ClassSet *classes)
{
    if (!classes->count)
        return;
    if (classes->by_value)
        qsort(classes->names, classes->count, sizeof *classes->names, by_value);
    else
        text_sort(classes->names, classes->count);
}

static void take_names(MemoryPool *pool, json_t *names, ClassSet *classes)
{
    classes->names = NULL;
    classes->count = 0;
    const char *key;
    json_t *name;
    json_object_foreach (names, key, name)
        POOL_PUSH(pool, classes->names, classes->count, pool_text(pool, json_string_value(name)));
    sort_classes(classes);
}

/* A few words among numbers are bad cells, which are named when they are decoded. */
static bool has_names(const LabelTally *tally)
{
    enum { MIN_WORDS = 3, MAX_NUMBERS_PER_WORD = 10 };
    if (!tally->numbers)
        return tally->words > 0;
    return tally->words >= MIN_WORDS && MAX_NUMBERS_PER_WORD * tally->words >= tally->numbers;
}

/* Whether every label is a class of the checkpoint that training starts from. */
static bool has_known_names(const LabelTally *tally, const PortFeed *feed)
{
    if (!feed->trained)
        return false;
    const char *key;
    json_t *name;
    json_object_foreach (tally->names, key, name) {
        Label label = label_of_name(json_string_value(name));
        if (class_set_find(&feed->trained->classes, feed->source->pool, label) == NAME_ABSENT)
            return false;
    }
    return true;
}

/* Classes that the initial weights know keep their numbers. A new class takes a unit that had no
 * class, or else that of a class which the data lacks. */
static void keep_known_numbers(MemoryPool *pool, const ClassSet *known, size_t units,
                               ClassSet *classes)
{
    if (known->count > units || classes->count > units)
        return;
    const char **names = pool_alloc(pool, units, sizeof *names);
    const char **added = NULL;
    size_t added_count = 0, count = known->count, vacant = 0;
    for (size_t i = 0; i < classes->count; i++) {
        size_t number = class_set_find(known, pool, label_of_name(classes->names[i]));
        if (number != NAME_ABSENT && !names[number])
            names[number] = classes->names[i];
        else
            POOL_PUSH(pool, added, added_count, classes->names[i]);
    }
    if (added_count == classes->count)
        return;
    for (size_t i = 0; i < added_count; i++) {
        while (count == units && names[vacant])
            vacant++;
        names[count < units ? count++ : vacant] = added[i];
    }
    for (size_t i = 0; i < known->count; i++)
        if (!names[i])
            names[i] = known->names[i];
    classes->names = names;
    classes->count = count;
}

/* A format that knows its classes, as a folder does, has put their names in the feed. */
static void learn_classes(const LabelTally *tally, PortFeed *feed)
{
    MemoryPool *pool = feed->source->pool;
    ClassSet *classes = &feed->classes;
    if (!tally->names) {
        LabelTally listed = label_tally_new();
        for (size_t i = 0; i < classes->count; i++) {
            Label label = class_set_respell(classes, pool, label_of_name(classes->names[i]));
            add_name(listed.names, classes, label, pool);
        }
        take_names(pool, listed.names, classes);
        label_tally_free(&listed);
    } else if (classes->by_value || has_names(tally) || has_known_names(tally, feed)) {
        take_names(pool, tally->names, classes);
    }
    if (feed->trained)
        keep_known_numbers(pool, &feed->trained->classes, classes_taken(feed), classes);
    class_set_index(pool, classes);
}

static void append_names(const ClassSet *classes, const char *quote, Error *error)
{
    for (size_t i = 0; i < size_min(classes->count, SHOWN_CLASSES); i++)
        error_append(error, "%s%s%.60s%s", i ? ", " : "", quote, classes->names[i], quote);
    if (classes->count > SHOWN_CLASSES)
        error_append(error, ", ...");
}

/* Too many classes fail. Too few earn a warning, if they are the training targets'. */
static bool check_classes(const PortFeed *feed, Error *error)
{
    const Port *port = &feed->port;
    size_t expected = classes_taken(feed), count = feed->classes.count;
    if (count == expected || (count < expected && !(port->is_target && feed->source->learns)))
        return true;
    error_set(error, STATUS_DATA, "%s has %zu classes (", feed->source->path, count);
    append_names(&feed->classes, "'", error);
    error_append(error, "), but %s has %zu; correct the labels, or give it %zu units",
                 feed_port_name(feed).text, expected, count);
    if (count > expected)
        return false;
    notice_warn(feed->source->notices, "%s", error->message);
    return true;
}

bool label_tally_settle_classes(const LabelTally *tally, PortFeed *feed, Error *error)
{
    const Tree *option = feed->options.classes;
    bool is_listed = class_option_is_on(option) && option->kind == TREE_LIST;
    if (feed->source->learns && !is_listed)
        learn_classes(tally, feed);
    return !feed->classes.count || check_classes(feed, error);
}

static void advise(const ClassSet *found, const PortFeed *feed, Error *error)
{
    size_t units = classes_taken(feed);
    double first = label_of_name(found->names[0]).number;
    double last = label_of_name(found->names[found->count - 1]).number;
    double offset = (double)feed->options.label_offset;
    bool are_whole = true;
    for (size_t i = 0; i < found->count; i++) {
        double number = label_of_name(found->names[i]).number;
        are_whole &= number == floor(number);
    }
    if (first >= offset && last - offset <= (double)units - 1 && are_whole)
        return;
    error_append(error, "; the %zu labels found are ", found->count);
    append_names(found, "", error);
    error_append(error, "; ");
    if (are_whole && found->count <= units && last - first + 1 == (double)found->count)
        error_append(error, "set label_offset: %.0f, or ", first);
    error_append(error, "make them the names of classes with {path: ..., classes: true}");
    if (found->count > units)
        error_append(error, ", and give the output %zu units", found->count);
    else if (are_whole && first >= 0 && feed->port.kind == PORT_INDICES)
        error_append(error, ", or else give the output more units");
}

void label_tally_advise(const LabelTally *tally, const PortFeed *feed, Error *error)
{
    if (tally->words)
        return;
    MemoryPool pool = {0};
    ClassSet found = {.by_value = true};
    take_names(&pool, tally->names, &found);
    if (found.count)
        advise(&found, feed, error);
    pool_free(&pool);
}
