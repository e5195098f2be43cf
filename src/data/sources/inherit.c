#include "data/sources/inherit.h"

#include "data/sources/registry.h"

static const char *const value_changes[] = {"transpose", "label_offset", "scale", "offset"};

static bool is_value_change(const char *option)
{
    for (size_t i = 0; i < COUNT_OF(value_changes); i++)
        if (text_equal(option, value_changes[i]))
            return true;
    return false;
}

/* An option that only some formats take says where in a file the values are, which another format
 * would misunderstand. Arrays are the exception: they check inherited columns by their width. */
static bool carries_over(const PortFeed *feed, const char *option)
{
    const SourceFormat *format = feed->source->format;
    if (!source_option_is_particular(option))
        return true;
    if (text_equal(option, "key") && strcasestr(feed->trained->options.key, "train"))
        return false; /* x_train must never stand in for x_test */
    if (text_equal(option, "columns") && !format->has_fields)
        return true;
    bool names_features = text_equal(option, "features") || text_equal(option, "columns");
    if (names_features && feed->trained->options.features.count)
        return source_format_takes(format, "features");
    return text_equal(feed->trained->format, format->name);
}

static void inherit_options(PortFeed *feed, bool keeps_values)
{
    MemoryPool *pool = feed->source->pool;
    const Tree *saved = source_spec_portable(pool, &feed->trained->options);
    for (size_t i = 0; i < saved->count; i++) {
        const char *option = saved->entries[i].key;
        if (source_spec_has(&feed->options, option) || !carries_over(feed, option))
            continue;
        if (!keeps_values || !is_value_change(option))
            source_spec_set(pool, &feed->options, option, saved->entries[i].value);
        else
            notice_warn(feed->source->notices,
                        "%s is read without the training data's %s, as it was when this run "
                        "began; cnet eval and new runs apply it",
                        feed->source->path, option);
    }
}

/* A later file may spell the classes in its own way, but cannot number them anew. */
static bool check_same_classes(const PortFeed *feed, Error *error)
{
    const ClassSet *trained = &feed->trained->classes, *own = &feed->classes;
    Place place = tree_place(feed->options.written, "classes");
    if (!trained->count && feed->options.classes->kind == TREE_SCALAR)
        return fail_at(error, place,
                       "in training the labels of %s were class numbers, not names; list the "
                       "names in the order of their numbers",
                       feed_port_name(feed).text);
    for (size_t i = 0; trained->count && i < own->count; i++)
        if (class_set_find(trained, feed->source->pool, label_of_name(own->names[i])) != i)
            return fail_at(error, place,
                           "'%s' was not class %zu in training; leave classes out, or map this "
                           "file's spellings to the names, as in {SPELLING: %s}",
                           own->names[i], i, trained->names[0]);
    return true;
}

static bool inherit_classes(PortFeed *feed, Error *error)
{
    /* Training data finds its own classes, and only then looks for their earlier numbers. */
    bool is_bound = feed->trained && !feed->source->learns;
    if (feed->trained)
        feed->classes = feed->trained->classes;
    if (!is_bound) {
        feed->classes.names = NULL;
        feed->classes.count = 0;
    }
    if (!class_option_is_on(feed->options.classes)) {
        class_set_index(feed->source->pool, &feed->classes);
        return true;
    }
    class_set_apply(feed->source->pool, &feed->classes, feed->options.classes);
    return !is_bound || check_same_classes(feed, error);
}

bool feed_inherit(PortFeed *feed, const PortDecoding *trained, bool keeps_values, Error *error)
{
    if (trained) {
        /* A store that a sweep keeps outlives the record that it was opened with. */
        feed->trained = decoding_add(decoding_new(feed->source->pool), trained);
        inherit_options(feed, keeps_values);
    }
    return inherit_classes(feed, error);
}

PortDecoding feed_decoding(const PortFeed *feed)
{
    PortDecoding entry = {
        .port = feed->port.name,
        .is_target = feed->port.is_target,
        .format = feed->source->format->name,
        .options = feed->options,
        .traits = feed->traits,
        .classes = feed->classes,
    };
    entry.traits.images = feed_has_images(feed);
    entry.traits.copies_input = feed->copied != NULL;
    return entry;
}

const char *feed_inherited_changes(MemoryPool *pool, const PortFeed *feed)
{
    Text text = {0};
    for (size_t i = 0; i < COUNT_OF(value_changes); i++) {
        const char *option = value_changes[i];
        if (source_spec_inherits(&feed->options, option))
            text_printf(&text, "%s%s: %s", text.length ? ", " : "", option,
                        tree_spell(pool, tree_get(feed->options.in_effect, option)));
    }
    return text_finish(&text, pool);
}

void inherit_stated_dialect(Decoding *decoding, const SplitSpec *train)
{
    static const char *const dialect[] = {"delimiter", "decimal", "header"};
    for (size_t i = 0; i < decoding->count; i++) {
        PortDecoding *entry = &decoding->ports[i];
        const List *sources = entry->is_target ? &train->y : &train->x;
        long found = list_find(sources, entry->port);
        if (found < 0 || entry->traits.width)
            continue;
        const SourceSpec *stated = &LIST_AT(*sources, SourceSpec, found);
        for (size_t j = 0; j < COUNT_OF(dialect); j++)
            if (source_spec_has(stated, dialect[j]))
                source_spec_set(decoding->pool, &entry->options, dialect[j],
                                tree_get(stated->written, dialect[j]));
        entry->traits.grouped = source_spec_has(stated, "decimal");
        entry->traits.header_stated = source_spec_has(stated, "header");
    }
}
