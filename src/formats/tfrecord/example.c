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

const TfExample *tf_example_parse(MemoryPool *pool, Bytes message, Error *error)
{
    ProtobufCAllocator allocator = {.alloc = allocate, .free = release, .allocator_data = pool};
    const Example__Example *example =
        example__example__unpack(&allocator, message.size, message.data);
    if (example && example->features)
        return example->features;
    error_set(error, STATUS_DATA, "it is not a tf.train.Example with features");
    return NULL;
}

size_t tf_example_count(const TfExample *example)
{
    return example->n_feature;
}

const char *tf_example_key(const TfExample *example, size_t index)
{
    return example->feature[index]->key;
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

/* As in any protobuf map, the last entry of a key wins. */
TfFeature tf_example_get(const TfExample *example, const char *key)
{
    for (size_t i = example->n_feature; i-- > 0;)
        if (text_equal(example->feature[i]->key, key))
            return read_feature(example->feature[i]->value);
    return (TfFeature){.kind = TF_FEATURE_ABSENT};
}
