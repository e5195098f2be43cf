/* Outputs as they are, in float32 with the samples as their first axis. */
#include "base/text/distinct.h"
#include "formats/safetensors/format.h"
#include "predict/sinks/sink.h"

static bool begin_npy(Sink *sink, Error *error)
{
    (void)error;
    /* The prefix is the magic, the version and the length of the header, which is padded. */
    enum { PREFIX = 10, ALIGNMENT = 64 };
    Shape shape = sink->layers.items[0]->shape;
    Text header = {0};
    text_printf(&header, "{'descr': '<f4', 'fortran_order': False, 'shape': (%zu,", sink->samples);
    for (size_t i = 0; i < shape.rank; i++)
        text_printf(&header, " %zu,", shape.dims[i]);
    text_add(&header, ")}");
    uint16_t length = (uint16_t)(round_up(PREFIX + header.length + 1, ALIGNMENT) - PREFIX);
    text_write(&sink->text, "\x93NUMPY\1\0", PREFIX - sizeof length);
    text_write(&sink->text, &length, sizeof length);
    text_printf(&sink->text, "%-*s\n", length - 1, text_get(&header));
    text_free(&header);
    return true;
}

static bool put_npy(Sink *sink, const SinkSample *sample, Error *error)
{
    size_t size = shape_size(sink->layers.items[0]->shape);
    text_write(&sink->text, sample->values[0], size * sizeof(float));
    return sink_drain(sink, error);
}

const SinkFormat sink_npy = {.begin = begin_npy, .put = put_npy, .only_numbers = true};

static bool begin_safetensors(Sink *sink, Error *error)
{
    Safetensors *content = &sink->tensors;
    const char **names = pool_alloc(sink->pool, sink->layers.count, sizeof *names);
    for (size_t i = 0; i < sink->layers.count; i++)
        names[i] = sink->layers.items[i]->name;
    distinct_names(sink->pool, names, sink->layers.count,
                   (const char *[]){SAFETENSORS_METADATA, NULL});
    for (size_t i = 0; i < sink->layers.count; i++) {
        const Layer *layer = sink->layers.items[i];
        if (layer->shape.rank == MAX_RANK)
            return fail(error, STATUS_USAGE,
                        "%s: '%s' has too many axes for this format; write it to a .npy file",
                        sink->file.path, layer->name);
        Shape shape = {.rank = layer->shape.rank + 1, .dims = {sink->samples}};
        memcpy(shape.dims + 1, layer->shape.dims, layer->shape.rank * sizeof *shape.dims);
        POOL_PUSH(sink->pool, content->tensors, content->tensor_count,
                  (NamedTensor){.name = names[i], .shape = shape});
    }
    if (safetensors_lay_out(&sink->buffer, content, error))
        return true;
    if (error->status == STATUS_RESOURCE)
        error_append(error, "; a .npy file can be of any size");
    return false;
}

static bool put_safetensors(Sink *sink, const SinkSample *sample, Error *error)
{
    (void)error;
    for (size_t i = 0; i < sink->layers.count; i++) {
        size_t size = shape_size(sink->layers.items[i]->shape);
        memcpy(sink->tensors.tensors[i].data + sample->position * size, sample->values[i],
               size * sizeof(float));
    }
    return true;
}

static bool end_safetensors(Sink *sink, Error *error)
{
    safetensors_seal(&sink->buffer);
    return atomic_file_write(&sink->file, sink->buffer.file, error);
}

const SinkFormat sink_safetensors = {
    .begin = begin_safetensors,
    .put = put_safetensors,
    .end = end_safetensors,
    .bytes_a_number = sizeof(float),
    .only_numbers = true,
};
