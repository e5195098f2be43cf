#include "formats/tfrecord/example.h"

#include "base/text/text.h"
#include "formats/tfrecord/example.pb-c.h"

static void *allocate(void *pool, size_t size)
{
    return pool_alloc(pool, size, 1);
}

/* The pool frees everything at once. */
static void release(void *pool, void *memory)
{
    (void)pool, (void)memory;
}

static TfFeature read_feature(const Example__Feature *feature)
{
    if (!feature)
        return (TfFeature){.kind = TF_FEATURE_ABSENT};
    if (feature->kind_case == EXAMPLE__FEATURE__KIND_FLOAT_LIST) {
        const Example__FloatList *list = feature->float_list;
        return (TfFeature){.kind = TF_FEATURE_NUMBERS,
                           .bytes = {list->value, list->n_value * sizeof *list->value},
                           .element = ELEMENT_F32};
    }
    if (feature->kind_case == EXAMPLE__FEATURE__KIND_INT64_LIST) {
        const Example__Int64List *list = feature->int64_list;
        return (TfFeature){.kind = TF_FEATURE_NUMBERS,
                           .bytes = {list->value, list->n_value * sizeof *list->value},
                           .element = {.kind = ELEMENT_SIGNED, .size = sizeof *list->value}};
    }
    if (feature->kind_case == EXAMPLE__FEATURE__KIND_BYTES_LIST &&
        feature->bytes_list->n_value == 1) {
        const ProtobufCBinaryData *string = feature->bytes_list->value;
        return (TfFeature){.kind = TF_FEATURE_STRING,
                           .bytes = {string->len ? (const void *)string->data : "", string->len}};
    }
    return (TfFeature){.kind = TF_FEATURE_OTHER};
}

/* The steps of a sequence, one after another. They must be numbers of one type and count. */
static TfFeature read_sequence(MemoryPool *pool, const Example__FeatureList *list)
{
    const TfFeature unfit = {.kind = TF_FEATURE_OTHER};
    if (!list || !list->n_feature)
        return unfit;
    TfFeature first = read_feature(list->feature[0]);
    for (size_t i = 0; i < list->n_feature; i++) {
        TfFeature step = read_feature(list->feature[i]);
        if (step.kind != TF_FEATURE_NUMBERS || step.element.kind != first.element.kind)
            return unfit;
        if (!step.bytes.size || step.bytes.size != first.bytes.size)
            return unfit;
    }
    char *joined = pool_alloc(pool, list->n_feature, first.bytes.size), *end = joined;
    for (size_t i = 0; i < list->n_feature; i++)
        end = mempcpy(end, read_feature(list->feature[i]).bytes.data, first.bytes.size);
    first.bytes = (Bytes){joined, (size_t)(end - joined)};
    return first;
}

static void add_entry(MemoryPool *pool, TfExample *example, const char *key, TfFeature feature)
{
    POOL_PUSH(pool, example->entries, example->count, (TfEntry){.key = key, .feature = feature});
}

const TfExample *tf_example_parse(MemoryPool *pool, Bytes message, Error *error)
{
    ProtobufCAllocator allocator = {.alloc = allocate, .free = release, .allocator_data = pool};
    const Example__Example *parsed =
        example__example__unpack(&allocator, message.size, message.data);
    if (!parsed || (!parsed->features && !parsed->feature_lists)) {
        error_set(error, STATUS_DATA, "it is not a tf.train.Example with features");
        return NULL;
    }
    TfExample *example = POOL_NEW(pool, TfExample);
    for (size_t i = 0; parsed->feature_lists && i < parsed->feature_lists->n_feature_list; i++) {
        const Example__ListEntry *entry = parsed->feature_lists->feature_list[i];
        add_entry(pool, example, entry->key, read_sequence(pool, entry->value));
    }
    for (size_t i = 0; parsed->features && i < parsed->features->n_feature; i++) {
        const Example__Entry *entry = parsed->features->feature[i];
        add_entry(pool, example, entry->key, read_feature(entry->value));
    }
    return example;
}

/* As in any protobuf map, the last entry of a key wins. */
TfFeature tf_example_get(const TfExample *example, const char *key)
{
    for (size_t i = example->count; i-- > 0;)
        if (text_equal(example->entries[i].key, key))
            return example->entries[i].feature;
    return (TfFeature){.kind = TF_FEATURE_ABSENT};
}

/* Of size 0 for a type that is not read. The numbers are those of TensorFlow's DataType. */
static Element element_of_type(int32_t dtype)
{
    static const Element elements[] = {
        [1] = {.kind = ELEMENT_FLOAT, .size = 4},     [2] = {.kind = ELEMENT_FLOAT, .size = 8},
        [3] = {.kind = ELEMENT_SIGNED, .size = 4},    [4] = {.kind = ELEMENT_UNSIGNED, .size = 1},
        [5] = {.kind = ELEMENT_SIGNED, .size = 2},    [6] = {.kind = ELEMENT_SIGNED, .size = 1},
        [9] = {.kind = ELEMENT_SIGNED, .size = 8},    [10] = {.kind = ELEMENT_UNSIGNED, .size = 1},
        [17] = {.kind = ELEMENT_UNSIGNED, .size = 2}, [19] = {.kind = ELEMENT_FLOAT, .size = 2},
        [22] = {.kind = ELEMENT_UNSIGNED, .size = 4}, [23] = {.kind = ELEMENT_UNSIGNED, .size = 8},
    };
    if ((size_t)dtype >= COUNT_OF(elements))
        return (Element){0};
    return element_little_endian(elements[dtype].kind, elements[dtype].size);
}

bool tf_tensor_parse(MemoryPool *pool, Bytes string, TfTensor *tensor)
{
    ProtobufCAllocator allocator = {.alloc = allocate, .free = release, .allocator_data = pool};
    const Example__Tensor *parsed = example__tensor__unpack(&allocator, string.size, string.data);
    if (!parsed || !parsed->tensor_shape || parsed->tensor_shape->n_dim > MAX_RANK)
        return false;
    *tensor = (TfTensor){
        .bytes = {parsed->tensor_content.data, parsed->tensor_content.len},
        .element = element_of_type(parsed->dtype),
        .shape.rank = parsed->tensor_shape->n_dim,
    };
    for (size_t i = 0; i < tensor->shape.rank; i++)
        tensor->shape.dims[i] = (size_t)parsed->tensor_shape->dim[i]->size;
    return tensor->bytes.size &&
           tensor->bytes.size == size_mul(shape_size(tensor->shape), tensor->element.size);
}
