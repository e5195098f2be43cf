/* A model needs its inputs' shapes, but the width of features depends on which rows train, which
 * may depend on the targets that the model asks for. So a draft of the model, with a guess at
 * that width, opens the data first. */
#include "train/setup/infer_shapes.h"

#include "data/input_shapes.h"
#include "train/setup/initial_weights.h"

enum { LONGEST_DRAFT_TEXT = 4096 };

typedef struct ShapeSearch {
    MemoryPool pool;
    Spec *spec;
    const Decoding *initial; /* of the initial weights; may be null */
    size_t count;            /* of inputs; the next four have one item for each */
    const char *const *names;
    Shape *shapes; /* those of the spec's model */
    FoundShape *found;
    size_t *index_counts; /* likewise; 1 until the features are fitted, and 0 without any */
    size_t layers_shaped; /* how far the latest draft got */
} ShapeSearch;

static bool lacks_shapes(const ModelSpec *model)
{
    for (size_t i = 0; i < model->inputs.count; i++)
        if (!LIST_AT(model->inputs, Shape, i).rank)
            return true;
    return !model->inputs.count && !model->input_shape.rank;
}

static bool lacks_input_dim(const ModelSpec *model)
{
    for (size_t i = 0; i < model->layers.count; i++) {
        const Tree *rows = tree_get(LIST_AT(model->layers, Component, i).resolved, "input_dim");
        if (rows && rows->kind == TREE_NULL)
            return true;
    }
    return false;
}

/* A model that lists no inputs has those that its training data names. */
static void list_inputs(MemoryPool *pool, ShapeSearch *search)
{
    static const char *const only[] = {MODEL_ONLY_INPUT};
    ModelSpec *model = &search->spec->model;
    const List *named = model->inputs.count ? &model->inputs : &search->spec->data.train.x;
    if (!named->keys || model->input_shape.rank) {
        search->count = 1;
        search->names = only;
        search->shapes = &model->input_shape;
        return;
    }
    search->count = named->count;
    search->names = named->keys;
    search->shapes = pool_alloc(pool, named->count, sizeof(Shape));
    for (size_t i = 0; i < model->inputs.count; i++)
        search->shapes[i] = LIST_AT(model->inputs, Shape, i);
    model->inputs = *named;
    model->inputs.items = search->shapes;
}

static DataRequest request_for(ShapeSearch *search, const Port *ports, size_t port_count)
{
    return (DataRequest){
        .ports = ports,
        .port_count = port_count,
        .seed = (uint64_t)search->spec->seed,
        .decoding = decoding_new(&search->pool),
        .initial_decoding = search->initial,
        .sizes_inputs = true,
    };
}

static const char *last_output_name(const ModelSpec *model)
{
    if (model->outputs.count)
        return LIST_AT(model->outputs, char *, model->outputs.count - 1);
    const LayerCommon *last = LIST_AT(model->layers, Component, model->layers.count - 1).common;
    return last->name ? last->name : "output";
}

/* Targets take their columns out of a table, so each has a stand-in. If they are not to be found,
 * the real model will say so better. */
static bool look_at_files(ShapeSearch *search, Error *error)
{
    const DataSpec *data = &search->spec->data;
    const List *targets = &data->train.y;
    Port *ports = NULL;
    size_t count = 0;
    for (size_t i = 0; i < search->count; i++)
        POOL_PUSH(&search->pool, ports, count,
                  (Port){.name = search->names[i], .shape = search->shapes[i]});
    for (size_t i = 0; i < size_max(targets->count, 1); i++) {
        const char *name =
            targets->keys ? targets->keys[i] : last_output_name(&search->spec->model);
        POOL_PUSH(&search->pool, ports, count,
                  (Port){.name = name, .is_target = true, .kind = PORT_INDICES});
    }
    DataRequest request = request_for(search, ports, count);
    if (data_find_input_shapes(data, &request, search->found, error))
        return true;
    request.port_count = search->count;
    return data_find_input_shapes(data, &request, search->found, error);
}

/* From a reading of its own, since building writes into a spec. */
static bool build_draft(ShapeSearch *search, Objective *objective, Error *error)
{
    NetworkSpec *spec = POOL_NEW(&search->pool, NetworkSpec);
    if (!network_spec_read(&search->pool, search->spec->expanded, spec, error))
        return false;
    spec->model.input_shape = search->spec->model.input_shape;
    spec->model.inputs = search->spec->model.inputs;
    spec->model.index_counts = search->index_counts;
    Model *model = POOL_NEW(&search->pool, Model);
    bool is_built = model_build(&search->pool, &spec->model, false, model, error);
    search->layers_shaped = is_built;
    for (size_t i = 0; i < model->layer_count; i++)
        search->layers_shaped += model->layers[i]->shape.rank > 0;
    return is_built && objective_build(&search->pool, &spec->objective, model, objective, error);
}

/* Arrays of grey images mostly lack the axis of channels that a convolution needs. */
static void add_channel_if_needed(ShapeSearch *search)
{
    Shape *shape = &search->shapes[0], flat = *shape;
    Objective objective;
    Error ignored;
    if (search->count > 1 || flat.rank != 2 || build_draft(search, &objective, &ignored))
        return;
    *shape = SHAPE(flat.dims[0], flat.dims[1], 1);
    if (!build_draft(search, &objective, &ignored))
        *shape = flat;
}

/* A window over one column gives an Embedding an index a step, and anything else a row of one. */
static void drop_axis_if_indices(ShapeSearch *search, size_t input)
{
    Shape *shape = &search->shapes[input], rows = *shape;
    if (rows.rank != 2 || rows.dims[1] != 1 || !search->found[input].has_window)
        return;
    Objective objective;
    Error ignored;
    *shape = shape_without_last(rows);
    if (!build_draft(search, &objective, &ignored) || objective.ports[input].kind != PORT_INDICES)
        *shape = rows;
}

/* Returns false if no text can grow. */
static bool double_open_texts(ShapeSearch *search)
{
    bool is_any = false;
    for (size_t i = 0; i < search->count; i++) {
        FoundShape *found = &search->found[i];
        if (!found->has_open_text || shape_last(found->shape) >= LONGEST_DRAFT_TEXT)
            continue;
        found->shape = shape_with_last(found->shape, 2 * shape_last(found->shape));
        search->shapes[i] = found->shape;
        is_any = true;
    }
    return is_any;
}

/* A convolution needs a long enough text, and a PositionEmbedding a short enough one. If no length
 * will do, the error is that of the draft which got furthest. */
static bool build_draft_of_any_length(ShapeSearch *search, Objective *objective, Error *error)
{
    if (build_draft(search, objective, error))
        return true;
    size_t furthest = search->layers_shaped;
    while (double_open_texts(search)) {
        Error longer;
        if (build_draft(search, objective, &longer))
            return true;
        if (search->layers_shaped > furthest)
            *error = longer;
        furthest = size_max(furthest, search->layers_shaped);
    }
    return false;
}

static bool measure_features(ShapeSearch *search, Error *error)
{
    Objective objective;
    if (!build_draft_of_any_length(search, &objective, error))
        return false;
    DataSpec data = search->spec->data;
    data.pipeline.cache = NULL;
    DataRequest request = request_for(search, objective.ports, objective.port_count);
    Dataset *train, *validation;
    if (!data_open_training(&data, &request, &train, &validation, error))
        return false;
    dataset_close(validation);
    dataset_close(train);
    for (size_t i = 0; i < search->count; i++) {
        const FeatureSet *features = decoding_find(request.decoding, &objective.ports[i])->features;
        search->index_counts[i] = features ? features->index_count : 0;
        bool has_axis_of_features = search->shapes[i].rank > search->found[i].has_window;
        if (features && has_axis_of_features &&
            shape_equal(search->shapes[i], search->found[i].shape))
            search->shapes[i] = shape_with_last(search->shapes[i], features->width);
    }
    return true;
}

static bool find_shapes(ShapeSearch *search, Error *error)
{
    if (!look_at_files(search, error))
        return false;
    bool has_features = false;
    for (size_t i = 0; i < search->count; i++) {
        if (!search->shapes[i].rank)
            search->shapes[i] = search->found[i].shape;
        if (!search->shapes[i].rank)
            return fail_at(error, tree_place(search->spec->written, "model"),
                           "the data does not show the shape of input '%s'; give the model "
                           "'input_shape', the shape of one sample, such as [28, 28]",
                           search->names[i]);
        has_features |= search->found[i].has_features;
        search->index_counts[i] = search->found[i].has_features;
    }
    for (size_t i = 0; i < search->count; i++)
        drop_axis_if_indices(search, i);
    if (search->found[0].shape.rank && !search->found[0].has_window)
        add_channel_if_needed(search);
    return !has_features || measure_features(search, error);
}

static const Tree *shape_to_tree(MemoryPool *pool, Shape shape, Place place)
{
    Tree *list = tree_new(pool, TREE_LIST, place);
    for (size_t axis = 0; axis < shape.rank; axis++)
        tree_add(pool, list, NULL,
                 tree_scalar(pool, pool_printf(pool, "%zu", shape.dims[axis]), place));
    return list;
}

static void record_shapes(MemoryPool *pool, Spec *spec)
{
    const List *inputs = &spec->model.inputs;
    const Tree *model = tree_get(spec->resolved, "model");
    Tree *named = tree_new(pool, TREE_MAP, model->place);
    for (size_t i = 0; i < inputs->count; i++)
        tree_add(pool, named, inputs->keys[i],
                 shape_to_tree(pool, LIST_AT(*inputs, Shape, i), model->place));
    if (inputs->count)
        model = tree_with(pool, model, "inputs", named);
    else
        model = tree_with(pool, model, "input_shape",
                          shape_to_tree(pool, spec->model.input_shape, model->place));
    spec->resolved = tree_with(pool, spec->resolved, "model", model);
}

bool infer_input_shapes(MemoryPool *pool, Spec *spec, Error *error)
{
    bool needs_shapes = lacks_shapes(&spec->model);
    if (!(needs_shapes || lacks_input_dim(&spec->model)) || !data_has(&spec->data, SPLIT_TRAIN))
        return true;
    ShapeSearch search = {.spec = spec};
    list_inputs(pool, &search);
    search.found = pool_alloc(&search.pool, search.count, sizeof *search.found);
    search.index_counts = pool_alloc(pool, search.count, sizeof *search.index_counts);
    spec->model.index_counts = search.index_counts;
    bool ok = initial_weights_peek(&search.pool, spec->init_weights.path, &search.initial, error);
    if (ok)
        ok = find_shapes(&search, error);
    if (ok && needs_shapes)
        record_shapes(pool, spec);
    pool_free(&search.pool);
    return ok;
}
