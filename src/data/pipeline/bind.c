/* Which source feeds which port. */
#include "base/text/hint.h"
#include "data/pipeline/steps.h"
#include "data/sources/feed_features.h"
#include "data/sources/feed_window.h"
#include "data/sources/inherit.h"
#include "data/sources/inventory.h"
#include "data/sources/locate.h"
#include "data/sources/long_text.h"
#include "data/sources/registry.h"
#include "data/sources/text_files.h"

static size_t count_ports(const DataRequest *data, bool targets)
{
    size_t count = 0;
    for (size_t i = 0; i < data->port_count; i++)
        count += data->ports[i].is_target == targets;
    return count;
}

static const char *side_name(const StoreRequest *request, bool targets)
{
    if (request->from_command_line)
        return targets ? "--y" : "--x";
    return targets ? "y" : "x";
}

static bool check_names(const StoreRequest *request, bool targets, Error *error)
{
    const DataRequest *data = request->data;
    const List *list = targets ? &request->files->y : &request->files->x;
    if (!count_ports(data, targets))
        return true;
    for (size_t i = 0; list->keys && i < list->count; i++) {
        Hint hint = {.given = list->keys[i]};
        bool known = false;
        for (size_t p = 0; p < data->port_count; p++) {
            if (data->ports[p].is_target == targets) {
                known |= text_equal(data->ports[p].name, list->keys[i]);
                hint_offer(&hint, data->ports[p].name);
            }
        }
        if (!known) {
            error_set_at(error, list->places[i], "the model has no %s '%s'",
                         targets ? "output" : "input", list->keys[i]);
            hint_explain(&hint, error);
            return false;
        }
        text_free(&hint.all);
    }
    return true;
}

static bool lacks_source(const StoreRequest *request, const PortFeed *feed, Error *error)
{
    const Port *port = &feed->port;
    const List *list =
        port->is_target && request->files->y.count ? &request->files->y : &request->files->x;
    const char *side = side_name(request, port->is_target);
    error_set_at(error, list->places[0], "%s has no %s; ", feed_port_name(feed).text,
                 port->is_target ? "target" : "data");
    if (count_ports(request->data, port->is_target) == 1)
        error_append(error, request->from_command_line ? "add %s FILE" : "add %s: FILE", side);
    else
        error_append(error,
                     request->from_command_line ? "give each its own, as in %s %s=FILE"
                                                : "give each its own, as in %s: {%s: FILE, ...}",
                     side, port->name);
    return false;
}

/* A run's spec has data.dir as an absolute path, which a move of the project leaves behind. */
static void suggest_data_dir(SampleStore *store, const StoreRequest *request, size_t column,
                             Error *error)
{
    const char *path = store->feeds[column].options.path;
    bool starts_from_dir = !request->from_command_line && *path != '/';
    if (!starts_from_dir || path_exists(path_join(&store->pool, request->dir, path)))
        return;
    const Decoding *decoding = request->data->decoding;
    bool was_trained_on = decoding && decoding->count && request->split == SPLIT_TRAIN;
    bool may_have_moved =
        was_trained_on || request->split != SPLIT_TRAIN || !path_is_folder(request->dir);
    if (may_have_moved && !strstr(error->message, "--data-dir"))
        error_append(error, "; if the data has moved, say where it is with --data-dir");
}

/* A feed that states no `rows` takes those of an earlier one with its path. */
static bool names_same_records(const SourceSpec *earlier, const SourceSpec *own)
{
    bool has_same_rows = earlier->row_range.first == own->row_range.first &&
                         earlier->row_range.last == own->row_range.last;
    return text_equal(earlier->path, own->path) && (has_same_rows || !own->rows);
}

/* What the port inherits from: the record of training, or of the initial weights while it is made.
 */
static const PortDecoding *find_trained(const DataRequest *data, const Port *port)
{
    bool learns = !data->decoding || !data->decoding->count;
    return decoding_find(learns ? data->initial_decoding : data->decoding, port);
}

static bool identify(DataSource *source, const StoreRequest *request, const PortFeed *feed,
                     const PortFeed *first, Error *error)
{
    const PortDecoding *trained = find_trained(request->data, &feed->port);
    if (long_text_is_meant(feed, first, trained)) {
        if (request->texts)
            return fail(error, STATUS_USAGE, "this model continues a text; give it --prompt TEXT");
        source->format = &long_text_format;
        return locate_files(source, error);
    }
    if (request->texts) {
        source->format = &given_texts_format;
        source->path = feed->options.path;
        source->state = pool_copy(source->pool, request->texts, sizeof *request->texts);
        return true;
    }
    bool needs_targets = count_ports(request->data, true) && !request->files->y.count;
    if (!text_files_are_meant(source, &feed->options, trained, needs_targets))
        return source_identify(source, error);
    return source_identify_texts(source, error);
}

/* Reuses a source that has the path if its records have fields. */
static DataSource *find_source(SampleStore *store, const StoreRequest *request, size_t column,
                               Error *error)
{
    SourceSpec *options = &store->feeds[column].options;
    const char *path = options->path;
    for (size_t i = 0; i < column; i++) {
        const PortFeed *other = &store->feeds[i];
        if (!names_same_records(&other->options, options))
            continue;
        if (other->options.rows)
            source_spec_set(&store->pool, options, "rows",
                            tree_get(other->options.in_effect, "rows"));
        if (other->source->format->has_fields && !other->copied && !store->feeds[column].copied)
            return other->source;
    }
    const Decoding *decoding = request->data->decoding;
    DataSource *source = POOL_NEW(&store->pool, DataSource);
    *source = (DataSource){.path = path_join(&store->pool, request->dir, path),
                           .dir = request->dir,
                           .split = request->split,
                           .learns = !decoding || !decoding->count,
                           .pool = &store->pool,
                           .notices = request->data->notices};
    POOL_PUSH(&store->pool, store->sources, store->source_count, source);
    if (identify(source, request, &store->feeds[column], store->feeds, error))
        return source;
    suggest_data_dir(store, request, column, error);
    return NULL;
}

static bool check_options(const PortFeed *feed, Error *error)
{
    const SourceFormat *format = feed->source->format;
    const Tree *written = feed->options.written;
    for (size_t i = 0; i < written->count; i++) {
        const char *option = written->entries[i].key;
        if (source_spec_has(&feed->options, option) && source_option_is_particular(option) &&
            !source_format_takes(format, option))
            return fail_at(error, tree_place(written, option),
                           "%s does not apply to %s, whose format is %s", option,
                           feed->source->path, format->name);
    }
    return true;
}

/* `y: x`, unless there is a file of that name; or no y at all, where training had `y: x`. */
static bool copies_input(SampleStore *store, const StoreRequest *request, const SourceSpec *stated,
                         const PortDecoding *trained)
{
    if (!stated)
        return !request->files->y.count && trained && trained->traits.copies_input;
    return text_equal(stated->path, "x") &&
           !path_exists(path_join(&store->pool, request->dir, stated->path));
}

/* The target has the options of the input, and over those its own. It has training's window. */
static bool bind_to_input(SampleStore *store, const StoreRequest *request, const SourceSpec *stated,
                          const PortDecoding *trained, PortFeed *feed, Error *error)
{
    if (count_ports(request->data, false) > 1)
        return fail_at(error, request->files->x.places[0],
                       "y: x needs a model with one input; name the file of %s instead",
                       feed_port_name(feed).text);
    feed->copied = &store->feeds[0];
    if (feed->copied->options.features.count && !feed_reads_tokens(feed->copied))
        return fail_at(error, request->files->x.places[0],
                       "y: x needs an input of plain numbers, not features; choose the columns of "
                       "both with {path: ..., columns: ...}");
    const Tree *options = feed->copied->options.written;
    if (trained && trained->options.window.length)
        options = tree_with(&store->pool, options, "window", NULL);
    for (size_t i = 0; stated && i < stated->written->count; i++) {
        const char *option = stated->written->entries[i].key;
        if (!text_equal(option, "path") && source_spec_has(stated, option))
            options = tree_with(&store->pool, options, option, tree_get(stated->written, option));
    }
    return source_spec_read(&store->pool, "y", options, &feed->options, error);
}

static bool attach_source(SampleStore *store, const StoreRequest *request, PortFeed *feed,
                          Error *error)
{
    feed->source = find_source(store, request, feed->column, error);
    if (!feed->source)
        return false;
    POOL_PUSH(&store->pool, feed->source->feeds, feed->source->feed_count, feed);
    return check_options(feed, error);
}

static bool bind_port(SampleStore *store, const StoreRequest *request, size_t column, Error *error)
{
    PortFeed *feed = &store->feeds[column];
    *feed = (PortFeed){.port = request->data->ports[column], .column = column};
    const Port *port = &feed->port;
    feed->port.name = pool_text(&store->pool, port->name);
    feed->is_alone = count_ports(request->data, port->is_target) == 1;
    const List *list = port->is_target ? &request->files->y : &request->files->x;
    long found = list_find(list, port->name);
    const SourceSpec *stated = found >= 0 ? &LIST_AT(*list, SourceSpec, found) : NULL;
    const DataRequest *data = request->data;
    const PortDecoding *trained = find_trained(data, port);
    if (port->is_target && copies_input(store, request, stated, trained)) {
        if (!bind_to_input(store, request, stated, trained, feed, error))
            return false;
    } else if (stated) {
        feed->options = *stated;
    } else if (port->is_target && !list->count && store->feeds[0].source->format->has_targets) {
        const SourceSpec *input = &store->feeds[0].options;
        feed->is_implied = true;
        feed->options = source_spec_of_path(&store->pool, input->path, input->written->place);
    } else {
        return lacks_source(request, feed, error);
    }
    if (!attach_source(store, request, feed, error))
        return false;
    /* One source for several ports must have something for each. */
    if (!list->keys && !feed->is_alone &&
        (!feed->source->format->has_targets || feed->options.columns.count ||
         feed->options.features.count || feed->options.key))
        return lacks_source(request, feed, error);
    if (!feed_inherit(feed, trained, data->reads_as_version_1, error))
        return false;
    if (feed_reads_tokens(feed))
        return long_text_bind(feed, store->feeds, error);
    return feed_bind_window(feed, error) && feed_bind_features(feed, error);
}

/* Weights belong to their split, so they are not recorded, and inherit nothing. */
static bool bind_weights(SampleStore *store, const StoreRequest *request, Error *error)
{
    size_t column = store->feed_count - 1;
    store->feeds[column] = (PortFeed){
        .port = {.name = "sample_weight", .is_target = true, .shape = SHAPE(1)},
        .column = column,
        .options = request->files->sample_weight,
        .is_weight = true,
    };
    if (!attach_source(store, request, &store->feeds[column], error))
        return false;
    return feed_bind_window(&store->feeds[column], error);
}

bool store_bind(SampleStore *store, const StoreRequest *request, Error *error)
{
    if (!check_names(request, false, error))
        return false;
    if (!check_names(request, true, error))
        return false;
    if (!request->texts)
        inventory_add_split(request->files, request->dir);
    bool has_weights = request->files->sample_weight.path && count_ports(request->data, true);
    store->has_weights = has_weights;
    store->feed_count = request->data->port_count + has_weights;
    store->feeds = pool_alloc(&store->pool, store->feed_count, sizeof(PortFeed));
    store->file_feeds = store->feeds;
    for (size_t i = 0; i < request->data->port_count; i++)
        if (!bind_port(store, request, i, error))
            return false;
    if (has_weights && !bind_weights(store, request, error))
        return false;
    return feeds_align_windows(store->feeds, store->feed_count, error);
}
