#include "formats/onnx/builder.h"

#include "base/version.h"
#include "formats/onnx/onnx.pb-c.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "tensors are written as they lie");

enum { IR_VERSION = 8, OPERATOR_SET = 17 };

struct Onnx {
    MemoryPool *pool;
    Onnx__Graph graph;
    const char *const *reserved;
    size_t reserved_count;
    const char *scope;
    size_t scope_nodes, scope_constants; /* how many there were when it began */
    size_t names;                        /* made up so far */
};

/* A copy in the pool of a message with these members. */
#define MESSAGE(onnx, Type, descriptor, ...)                                                       \
    ((Type *)pool_copy((onnx)->pool, &(Type){PROTOBUF_C_MESSAGE_INIT(&(descriptor)), __VA_ARGS__}, \
                       sizeof(Type)))

Onnx *onnx_new(MemoryPool *pool, const char *name, const char *const *reserved,
               size_t reserved_count)
{
    Onnx *onnx = POOL_NEW(pool, Onnx);
    *onnx = (Onnx){.pool = pool,
                   .graph = ONNX__GRAPH__INIT,
                   .reserved = reserved,
                   .reserved_count = reserved_count};
    onnx->graph.name = pool_text(pool, *name ? name : "model");
    return onnx;
}

void onnx_set_scope(Onnx *onnx, const char *scope)
{
    onnx->scope = scope;
    onnx->scope_nodes = onnx->graph.n_nodes;
    onnx->scope_constants = onnx->graph.n_initializers;
}

static bool is_reserved(const Onnx *onnx, const char *name)
{
    for (size_t i = 0; i < onnx->reserved_count; i++)
        if (text_equal(onnx->reserved[i], name))
            return true;
    return false;
}

/* The number at its end keeps it apart from the other made-up names. */
static char *new_name(Onnx *onnx, const char *what)
{
    char *name;
    do
        name = pool_printf(onnx->pool, "%s/%s:%zu", onnx->scope, what, onnx->names++);
    while (is_reserved(onnx, name));
    return name;
}

static OnnxValue *new_value(Onnx *onnx, OnnxValue value)
{
    return pool_copy(onnx->pool, &value, sizeof value);
}

static Onnx__Node *latest_node(const Onnx *onnx)
{
    return onnx->graph.nodes[onnx->graph.n_nodes - 1];
}

OnnxValue *onnx_node(Onnx *onnx, const char *op_type, OnnxValues inputs)
{
    MemoryPool *pool = onnx->pool;
    Onnx__Node *node =
        MESSAGE(onnx, Onnx__Node, onnx__node__descriptor, .name = new_name(onnx, op_type),
                .op_type = pool_text(pool, op_type));
    while (inputs.count > 1 && !inputs.items[inputs.count - 1])
        inputs.count--;
    for (size_t i = 0; i < inputs.count; i++)
        POOL_PUSH(pool, node->inputs, node->n_inputs,
                  pool_text(pool, inputs.items[i] ? inputs.items[i]->name : ""));
    POOL_PUSH(pool, node->outputs, node->n_outputs, node->name);
    POOL_PUSH(pool, onnx->graph.nodes, onnx->graph.n_nodes, node);
    const OnnxValue *first = inputs.items[0];
    return new_value(onnx, (OnnxValue){.name = node->name,
                                       .rank = first->rank,
                                       .channels_first = first->channels_first});
}

static Onnx__Attribute *add_attribute(Onnx *onnx, const char *name, Onnx__Attribute__Kind kind)
{
    Onnx__Node *node = latest_node(onnx);
    Onnx__Attribute *attribute = MESSAGE(onnx, Onnx__Attribute, onnx__attribute__descriptor,
                                         .name = pool_text(onnx->pool, name), .kind = kind);
    POOL_PUSH(onnx->pool, node->attributes, node->n_attributes, attribute);
    return attribute;
}

void onnx_set_float(Onnx *onnx, const char *name, double number)
{
    Onnx__Attribute *attribute = add_attribute(onnx, name, ONNX__ATTRIBUTE__KIND__FLOAT);
    attribute->has_number = true;
    attribute->number = (float)number;
}

void onnx_set_int(Onnx *onnx, const char *name, int64_t integer)
{
    Onnx__Attribute *attribute = add_attribute(onnx, name, ONNX__ATTRIBUTE__KIND__INT);
    attribute->has_integer = true;
    attribute->integer = integer;
}

void onnx_set_ints(Onnx *onnx, const char *name, OnnxIntegers integers)
{
    Onnx__Attribute *attribute = add_attribute(onnx, name, ONNX__ATTRIBUTE__KIND__INTS);
    attribute->n_integers = integers.count;
    attribute->integers = pool_copy(onnx->pool, integers.items, integers.count * sizeof(int64_t));
}

void onnx_set_text(Onnx *onnx, const char *name, const char *text)
{
    add_attribute(onnx, name, ONNX__ATTRIBUTE__KIND__STRING)->text = pool_text(onnx->pool, text);
}

void onnx_set_floats(Onnx *onnx, const char *name, const float *numbers, size_t count)
{
    Onnx__Attribute *attribute = add_attribute(onnx, name, ONNX__ATTRIBUTE__KIND__FLOATS);
    attribute->n_numbers = count;
    attribute->numbers = pool_copy(onnx->pool, numbers, count * sizeof *numbers);
}

void onnx_set_texts(Onnx *onnx, const char *name, const char *const *texts, size_t count)
{
    Onnx__Attribute *attribute = add_attribute(onnx, name, ONNX__ATTRIBUTE__KIND__STRINGS);
    for (size_t i = 0; i < count; i++)
        POOL_PUSH(onnx->pool, attribute->texts, attribute->n_texts,
                  pool_text(onnx->pool, texts[i]));
}

/* `data` is in the pool already. */
static OnnxValue *add_constant(Onnx *onnx, const char *what, int element, Shape shape, void *data)
{
    size_t bytes = shape_size(shape) * (element == ONNX_FLOAT ? sizeof(float) : sizeof(int64_t));
    Onnx__Tensor *tensor = MESSAGE(onnx, Onnx__Tensor, onnx__tensor__descriptor, .element = element,
                                   .name = new_name(onnx, what), .little_endian = {bytes, data});
    for (size_t i = 0; i < shape.rank; i++)
        POOL_PUSH(onnx->pool, tensor->dims, tensor->n_dims, (int64_t)shape.dims[i]);
    POOL_PUSH(onnx->pool, onnx->graph.initializers, onnx->graph.n_initializers, tensor);
    return new_value(onnx, (OnnxValue){.name = tensor->name});
}

OnnxValue *onnx_tensor(Onnx *onnx, const char *what, Shape shape, float **numbers)
{
    *numbers = pool_alloc(onnx->pool, shape_size(shape), sizeof **numbers);
    return add_constant(onnx, what, ONNX_FLOAT, shape, *numbers);
}

OnnxValue *onnx_scalar(Onnx *onnx, double number)
{
    float *element;
    OnnxValue *scalar = onnx_tensor(onnx, "constant", (Shape){0}, &element);
    *element = (float)number;
    return scalar;
}

OnnxValue *onnx_integers(Onnx *onnx, OnnxIntegers integers)
{
    return add_constant(onnx, "constant", ONNX_INT64, SHAPE(integers.count),
                        pool_copy(onnx->pool, integers.items, integers.count * sizeof(int64_t)));
}

static bool are_equal(const Onnx__Tensor *a, const Onnx__Tensor *b)
{
    if (a->element != b->element || a->n_dims != b->n_dims)
        return false;
    for (size_t i = 0; i < a->n_dims; i++)
        if (a->dims[i] != b->dims[i])
            return false;
    return memcmp(a->little_endian.data, b->little_endian.data, a->little_endian.len) == 0;
}

static void rename_inputs(Onnx *onnx, const char *from, char *to)
{
    for (size_t n = onnx->scope_nodes; n < onnx->graph.n_nodes; n++) {
        Onnx__Node *node = onnx->graph.nodes[n];
        for (size_t i = 0; i < node->n_inputs; i++)
            if (text_equal(node->inputs[i], from))
                node->inputs[i] = to;
    }
}

void onnx_reuse_constants(Onnx *onnx)
{
    Onnx__Tensor **constants = onnx->graph.initializers;
    size_t kept = onnx->scope_constants;
    for (size_t i = onnx->scope_constants; i < onnx->graph.n_initializers; i++) {
        size_t twin = 0;
        while (twin < onnx->scope_constants && !are_equal(constants[twin], constants[i]))
            twin++;
        if (twin < onnx->scope_constants)
            rename_inputs(onnx, constants[i]->name, constants[twin]->name);
        else
            constants[kept++] = constants[i];
    }
    onnx->graph.n_initializers = kept;
}

int64_t onnx_axis(const OnnxValue *x, size_t axis)
{
    return (int64_t)(1 + (x->channels_first ? (axis + 1) % x->rank : axis));
}

static OnnxValue *in_order(Onnx *onnx, OnnxValue *x, bool channels_first)
{
    if (x->channels_first == channels_first || x->rank < 2)
        return x;
    if (x->twin)
        return x->twin;
    OnnxValue *twin = ONNX_OP(onnx, "Transpose", x);
    twin->channels_first = channels_first;
    int64_t sources[1 + MAX_RANK] = {0};
    for (size_t axis = 0; axis < x->rank; axis++)
        sources[onnx_axis(twin, axis)] = onnx_axis(x, axis);
    onnx_set_ints(onnx, "perm", (OnnxIntegers){sources, 1 + x->rank});
    twin->twin = x;
    x->twin = twin;
    return twin;
}

OnnxValue *onnx_channels_first(Onnx *onnx, OnnxValue *x)
{
    return in_order(onnx, x, true);
}

OnnxValue *onnx_channels_last(Onnx *onnx, OnnxValue *x)
{
    return in_order(onnx, x, false);
}

OnnxValue *onnx_like(Onnx *onnx, OnnxValue *x, const OnnxValue *other)
{
    return in_order(onnx, x, other->channels_first);
}

OnnxValue *onnx_reshape(Onnx *onnx, OnnxValue *x, Shape shape)
{
    int64_t dims[1 + MAX_RANK] = {0}; /* 0 keeps the batch's extent */
    for (size_t i = 0; i < shape.rank; i++)
        dims[1 + i] = (int64_t)shape.dims[i];
    x = onnx_channels_last(onnx, x);
    x = ONNX_OP(onnx, "Reshape", x, onnx_integers(onnx, (OnnxIntegers){dims, 1 + shape.rank}));
    x->rank = shape.rank;
    return x;
}

static Onnx__Port *new_port(Onnx *onnx, const char *name, Shape sample)
{
    Onnx__Shape *shape = MESSAGE(onnx, Onnx__Shape, onnx__shape__descriptor, .n_dims = 0);
    POOL_PUSH(onnx->pool, shape->dims, shape->n_dims,
              MESSAGE(onnx, Onnx__Dimension, onnx__dimension__descriptor, .symbol = "batch"));
    for (size_t i = 0; i < sample.rank; i++)
        POOL_PUSH(onnx->pool, shape->dims, shape->n_dims,
                  MESSAGE(onnx, Onnx__Dimension, onnx__dimension__descriptor, .has_size = true,
                          .size = (int64_t)sample.dims[i]));
    Onnx__TensorType *tensor = MESSAGE(onnx, Onnx__TensorType, onnx__tensor_type__descriptor,
                                       .element = ONNX_FLOAT, .shape = shape);
    Onnx__Type *type = MESSAGE(onnx, Onnx__Type, onnx__type__descriptor, .tensor = tensor);
    return MESSAGE(onnx, Onnx__Port, onnx__port__descriptor, .name = pool_text(onnx->pool, name),
                   .type = type);
}

OnnxValue *onnx_add_input(Onnx *onnx, const char *name, Shape shape)
{
    POOL_PUSH(onnx->pool, onnx->graph.inputs, onnx->graph.n_inputs, new_port(onnx, name, shape));
    return new_value(onnx, (OnnxValue){.name = name, .rank = shape.rank});
}

void onnx_add_output(Onnx *onnx, const char *name, Shape shape, OnnxValue *result)
{
    onnx_set_scope(onnx, name);
    result = onnx_channels_last(onnx, result);
    ONNX_OP(onnx, "Identity", result);
    latest_node(onnx)->outputs[0] = pool_text(onnx->pool, name);
    POOL_PUSH(onnx->pool, onnx->graph.outputs, onnx->graph.n_outputs, new_port(onnx, name, shape));
}

bool onnx_finish(Onnx *onnx, OnnxMetadata metadata, Bytes *file, Error *error)
{
    Onnx__OperatorSet *operators = MESSAGE(onnx, Onnx__OperatorSet, onnx__operator_set__descriptor,
                                           .domain = "", .version = OPERATOR_SET);
    Onnx__Model *model = MESSAGE(
        onnx, Onnx__Model, onnx__model__descriptor, .ir_version = IR_VERSION, .graph = &onnx->graph,
        .producer_name = "cnet", .producer_version = CNET_VERSION, .operator_set = operators);
    model->description = pool_text(onnx->pool, metadata.description);
    for (size_t i = 0; i < metadata.property_count; i++)
        POOL_PUSH(onnx->pool, model->properties, model->n_properties,
                  MESSAGE(onnx, Onnx__Property, onnx__property__descriptor,
                          .key = pool_text(onnx->pool, metadata.properties[i].key),
                          .value = pool_text(onnx->pool, metadata.properties[i].value)));
    size_t size = onnx__model__get_packed_size(model);
    if (size > INT32_MAX)
        return fail(error, STATUS_RESOURCE,
                    "the model would take %s, but an ONNX file holds at most %s; make it smaller",
                    format_bytes(size).text, format_bytes(INT32_MAX).text);
    uint8_t *data = pool_alloc_large(onnx->pool, size, "the ONNX file", error);
    if (!data)
        return false;
    *file = (Bytes){data, onnx__model__pack(model, data)};
    return true;
}
