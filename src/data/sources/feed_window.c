#include "data/sources/feed_window.h"

#include "data/sources/source.h"

static Place window_place(const PortFeed *feed)
{
    return tree_place(feed->options.written, "window");
}

static bool states(const PortFeed *feed, const char *key)
{
    const Tree *value = tree_get(tree_get(feed->options.written, "window"), key);
    return value && value->kind != TREE_NULL;
}

static void set_window(PortFeed *feed, WindowSpec window)
{
    MemoryPool *pool = feed->source->pool;
    Place place = window_place(feed);
    Tree *option = tree_new(pool, TREE_MAP, place);
    for (const Field *field = window_record.fields; field->name; field++) {
        long value = *(const long *)((const char *)&window + field->offset);
        tree_add(pool, option, field->name,
                 tree_scalar(pool, pool_printf(pool, "%ld", value), place));
    }
    source_spec_set(pool, &feed->options, "window", option);
}

static long given_or(long given, long fallback)
{
    return given == FIELD_NO_INT ? fallback : given;
}

/* The first axis, unless it is the only one and holds a row's columns or classes. */
static long steps_of_port(const PortFeed *feed)
{
    const Port *port = &feed->port;
    size_t row_rank = port->kind == PORT_INDICES ? 0 : 1;
    return port->shape.rank > row_rank && !feed_shape_is_open(feed) ? (long)port->shape.dims[0] : 1;
}

/* What the spec leaves out is as in training. */
static WindowSpec fill_in(const PortFeed *feed)
{
    WindowSpec usual = {.length = steps_of_port(feed), .stride = 1, .sampling_rate = 1};
    if (feed->trained && feed->trained->options.window.length)
        usual = feed->trained->options.window;
    const WindowSpec *own = feed->options.window.length ? &feed->options.window : &usual;
    return (WindowSpec){
        .length = given_or(own->length, usual.length),
        .stride = given_or(own->stride, usual.stride),
        .sampling_rate = given_or(own->sampling_rate, usual.sampling_rate),
        .offset = given_or(own->offset, usual.offset),
    };
}

/* A flat port takes the rows one after another. */
static bool narrow_port(PortFeed *feed, Error *error)
{
    Shape *shape = &feed->port.shape;
    size_t steps = window_steps(&feed->options.window);
    bool has_axis_of_classes = feed->port.kind == PORT_ONE_HOT && shape->rank == 1;
    if (shape->rank > 1 && shape->dims[0] == steps) {
        shape->rank--;
        memmove(shape->dims, shape->dims + 1, shape->rank * sizeof *shape->dims);
    } else if (shape->rank == 1 && shape->dims[0] % steps == 0 && !has_axis_of_classes) {
        shape->dims[0] /= steps;
    } else if (steps > 1) {
        return fail_at(error, window_place(feed),
                       "a window has %zu rows, but %s has the shape %s; its first axis must count "
                       "the rows, so change the window's length or the model",
                       steps, feed_port_name(feed).text,
                       format_shape(shape->rank ? *shape : SHAPE(1)).text);
    }
    return true;
}

static bool check_source(const PortFeed *feed, Error *error)
{
    const DataSource *source = feed->source;
    if (source->file_count > 1)
        return fail_at(error, window_place(feed),
                       "a window needs one series of rows, but %s matches %zu files; join them, if "
                       "each goes on where the one before ends",
                       source->path, source->file_count);
    if (source->format->reorder)
        return fail_at(error, window_place(feed),
                       "a window needs one series of rows, but %s is a folder; give a table, an "
                       "array or one text",
                       source->path);
    return true;
}

bool feed_bind_window(PortFeed *feed, Error *error)
{
    if (!feed->options.window.length)
        return true;
    if (!check_source(feed, error))
        return false;
    set_window(feed, fill_in(feed));
    /* Until there is a model, a target is a stand-in that takes no classes. */
    bool is_stand_in = feed->port.kind == PORT_INDICES && !feed->port.classes;
    if (is_stand_in || feed_shape_is_open(feed) || feed->options.features.count)
        return true;
    return narrow_port(feed, error);
}

bool feed_bind_next_window(PortFeed *feed, const PortFeed *input, Error *error)
{
    WindowSpec window = fill_in(feed);
    const WindowSpec *given = &input->options.window;
    bool was_trained_so = feed->trained && !feed->source->learns;
    if (!states(feed, "offset") && !was_trained_so) {
        if (!states(feed, "length"))
            window.length = steps_of_port(feed);
        if (!states(feed, "sampling_rate"))
            window.sampling_rate = given->sampling_rate;
        size_t next = window_row(given, window_steps(given));
        window.offset = (long)size_sub(next, (size_t)((window.length - 1) * window.sampling_rate));
    }
    set_window(feed, window);
    return feed_bind_window(feed, error);
}

static bool refuse_lack(const PortFeed *feed, const PortFeed *windowed, Error *error)
{
    size_t last = window_last_row(&windowed->options.window);
    return fail_at(error, feed->options.written->place,
                   "%s has a window, so %s needs one too; write window: {offset: %zu} to begin at "
                   "the row after that window, or {offset: %zu} at its last row",
                   feed_port_name(windowed).text, feed_port_name(feed).text, last + 1, last);
}

bool feeds_align_windows(PortFeed *feeds, size_t count, Error *error)
{
    const PortFeed *leader =
        NULL; /* the first with a window, or else the first to state a stride */
    for (size_t i = 0; i < count; i++) {
        bool states_first = states(&feeds[i], "stride") && leader && !states(leader, "stride");
        if (states_first || (!leader && feeds[i].options.window.length))
            leader = &feeds[i];
    }
    for (size_t i = 0; leader && i < count; i++) {
        WindowSpec window = feeds[i].options.window;
        long stride = leader->options.window.stride;
        if (!window.length)
            return refuse_lack(&feeds[i], leader, error);
        if (states(&feeds[i], "stride") && window.stride != stride)
            return fail_at(error, window_place(&feeds[i]),
                           "%s has the stride %ld and %s has %ld, so their samples would drift "
                           "apart; give only one a stride",
                           feed_port_name(leader).text, stride, feed_port_name(&feeds[i]).text,
                           window.stride);
        window.stride = stride;
        set_window(&feeds[i], window);
    }
    return true;
}

static bool share_a_column(const PortFeed *a, const PortFeed *b)
{
    const List *left = &a->options.columns, *right = &b->options.columns;
    if (!text_equal(a->source->path, b->source->path) ||
        a->options.row_range.first != b->options.row_range.first)
        return false;
    if (!left->count || !right->count)
        return !a->source->format->has_fields || b->options.features.count;
    for (size_t i = 0; i < left->count; i++)
        for (size_t j = 0; j < right->count; j++)
            if (text_equal(LIST_AT(*left, char *, i), LIST_AT(*right, char *, j)))
                return true;
    return false;
}

static bool lies_within(const WindowSpec *inner, const WindowSpec *outer)
{
    for (size_t step = 0; step < window_steps(inner); step++)
        if (!window_has_row(outer, window_row(inner, step)))
            return false;
    return true;
}

/* An autoencoder says what it is with `y: x`, or with `offset: 0`. */
static bool check_target(const PortFeed *target, const PortFeed *input, Notices *notices,
                         Error *error)
{
    const WindowSpec *own = &target->options.window, *given = &input->options.window;
    if (!share_a_column(target, input) || !lies_within(own, given))
        return true;
    size_t after = window_last_row(given) + 1;
    if (!states(target, "offset") && !target->copied && !target->trained)
        return fail_at(error, window_place(target),
                       "these targets are rows that %s is given; add offset: %zu for the rows "
                       "after those, or offset: 0 for an autoencoder",
                       feed_port_name(input).text, after);
    if (own->length < given->length)
        notice_warn(notices,
                    "%s: the targets of %s are among the rows that %s is given; for those after "
                    "them, give the targets' window offset: %zu",
                    target->source->path, feed_port_name(target).text, feed_port_name(input).text,
                    after);
    return true;
}

bool feeds_check_windows(const PortFeed *feeds, size_t count, Notices *notices, Error *error)
{
    if (!feeds[0].options.window.length || !feeds[0].source->learns)
        return true;
    for (const PortFeed *target = feeds; target < feeds + count; target++) {
        if (!target->port.is_target || target->is_weight)
            continue;
        for (const PortFeed *input = feeds; !input->port.is_target; input++)
            if (!check_target(target, input, notices, error))
                return false;
    }
    return true;
}
