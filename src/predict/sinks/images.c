#include "predict/sinks/images.h"

#include "base/os/inputs.h"
#include "base/text/distinct.h"
#include "predict/sinks/image_names.h"
#include "predict/sinks/sink.h"

bool image_folder_is_meant(const char *path)
{
    return text_ends_with(path, "/") || path_is_folder(path);
}

static ImageForm form_of_layer(const Network *network, const Layer *layer)
{
    const Model *model = &network->model;
    for (size_t i = 0; i < model->output_count; i++)
        if (model->outputs[i] == layer)
            return image_form_of_output(model, &network->objective, network->decoding, i);
    return (ImageForm){0};
}

/* A folder for each layer, by its name if that is fit to be one. */
static const char **name_folders(MemoryPool *pool, Layers layers)
{
    const char **names = pool_alloc(pool, layers.count, sizeof *names);
    for (size_t i = 0; i < layers.count; i++) {
        const char *name = layers.items[i]->name;
        bool is_plain = *name && *name != '.' && !strchr(name, '/');
        names[i] = is_plain ? name : pool_printf(pool, "output-%zu", i);
    }
    distinct_names(pool, names, layers.count, NULL);
    return names;
}

static void add_series(MemoryPool *pool, ImageFolder *folder, size_t layer, const char *name)
{
    size_t planes = image_coding_planes(&folder->codings[layer]);
    for (size_t plane = 0; plane < planes; plane++) {
        ImageSeries series = {.layer = layer, .plane = plane, .folder = name};
        if (planes > 1)
            series.folder = path_join(pool, name, pool_printf(pool, "channel-%zu", plane));
        POOL_PUSH(pool, folder->series, folder->series_count, series);
    }
}

ImageFolder *image_folder_new(MemoryPool *pool, const char *path, const Network *network,
                              Layers layers, Error *error)
{
    ImageFolder *folder = POOL_NEW(pool, ImageFolder);
    *folder = (ImageFolder){
        .path = path,
        .layers = layers,
        .codings = pool_alloc(pool, layers.count, sizeof(ImageCoding)),
    };
    size_t images = 0;
    for (size_t i = 0; i < layers.count; i++) {
        ImageForm form = form_of_layer(network, layers.items[i]);
        folder->codings[i] = image_coding_new(pool, form, network->decoding);
        images += image_form_applies(&form);
    }
    if (!images) {
        /* A name that no file of predictions could have either is a mistake in the command. */
        Status status = sink_format_of(path, error) ? STATUS_RESOURCE : STATUS_USAGE;
        error_set(error, status,
                  "%s: cannot write: a folder is for outputs that are images, and there is none; "
                  "name a .csv, .npy or .safetensors file",
                  path);
        return NULL;
    }
    const char **names = name_folders(pool, layers);
    for (size_t i = 0; i < layers.count; i++)
        if (image_form_applies(&folder->codings[i].form))
            add_series(pool, folder, i, images > 1 ? names[i] : ".");
    return folder;
}

bool image_folder_takes_threshold(const ImageFolder *folder)
{
    for (size_t i = 0; i < folder->layers.count; i++)
        if (folder->codings[i].form.kind == PIXEL_PROBABILITIES)
            return true;
    return false;
}

/* Within the top folder. */
static char *name_of(MemoryPool *pool, const ImageFolder *folder, const ImageSeries *series,
                     uint32_t id, size_t row)
{
    const char *name = folder->names ? folder->names[id] : pool_printf(pool, "%06zu.png", row);
    return path_join(pool, series->folder, name);
}

/* A link in the place of a file is replaced, but one in the place of a folder would lead out. */
static bool check_name(MemoryPool *pool, const char *top, const char *name, Error *error)
{
    for (const char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/')) {
        const char *step = pool_printf(pool, "%.*s", (int)(slash - name), name);
        const char *path = path_join(pool, top, step);
        if (path_is_link(path))
            return fail(error, STATUS_USAGE,
                        "%s: is a link, and no prediction is written through one; remove it, or "
                        "give another folder",
                        path);
    }
    return inputs_check_output(path_join(pool, top, name), error);
}

bool image_folder_plan(MemoryPool *pool, ImageFolder *folder, const Dataset *data, Error *error)
{
    size_t count = dataset_id_limit(data);
    MemoryPool scratch = {0};
    const char **files = dataset_sample_files(&scratch, data, NULL, count);
    if (files)
        folder->names = image_names_of_files(pool, files, count);
    pool_free(&scratch);
    bool ok = true;
    for (uint32_t id = 0; ok && id < count; id++) {
        for (size_t i = 0; ok && i < folder->series_count; i++) {
            const char *name =
                name_of(&scratch, folder, &folder->series[i], id, dataset_source_row(data, id));
            ok = check_name(&scratch, folder->path, name, error);
        }
        pool_free(&scratch);
    }
    return ok;
}

static const float *read_pixels(MemoryPool *pool, const ImageForm *form, const float *output,
                                float threshold)
{
    size_t size = shape_size(form->shape);
    float *pixels = pool_alloc(pool, size, sizeof *pixels);
    image_form_read(form, output, pixels);
    for (size_t i = 0; form->kind == PIXEL_PROBABILITIES && !isnan(threshold) && i < size; i++)
        pixels[i] = pixels[i] > threshold ? 1 : 0;
    return pixels;
}

/* A wait for the disk would take longer than the model does, and a PNG has checksums that reveal
 * what a power cut has torn. */
static bool write_image(MemoryPool *pool, const char *path, Image image, Error *error)
{
    if (!folder_make(path_folder(pool, path), error))
        return false;
    return file_replace(path, image_encode_png(pool, &image), ATOMIC_NO_SYNC, error);
}

static bool put_images(Sink *sink, const SinkSample *sample, Error *error)
{
    ImageFolder *folder = sink->images;
    MemoryPool pool = {0};
    const float *pixels = NULL;
    bool ok = true;
    for (size_t i = 0; ok && i < folder->series_count; i++) {
        const ImageSeries *series = &folder->series[i];
        const ImageCoding *coding = &folder->codings[series->layer];
        if (series->plane == 0)
            pixels =
                read_pixels(&pool, &coding->form, sample->values[series->layer], sink->threshold);
        Image image = image_coding_apply(&pool, coding, pixels, series->plane, &folder->far_out);
        const char *name = name_of(&pool, folder, series, sample->id, sample->row);
        ok = write_image(&pool, path_join(&pool, folder->path, name), image, error);
    }
    pool_free(&pool);
    return ok;
}

const SinkFormat sink_images = {.put = put_images};

static json_t *coding_to_json(const ImageCoding *coding)
{
    json_t *json = json_object();
    json_object_set_new(json, "bits", json_integer((json_int_t)coding->bits));
    json_object_set_new(json, "scale", json_float(coding->units.scale));
    json_object_set_new(json, "offset", json_float(coding->units.offset));
    return json;
}

void image_folder_explain(const ImageFolder *folder, Notices *notices, json_t *result)
{
    json_t *images = json_object();
    json_object_set_new(result, "images", images);
    for (size_t i = 0; i < folder->layers.count; i++) {
        const ImageCoding *coding = &folder->codings[i];
        const char *name = folder->layers.items[i]->name;
        if (!image_form_applies(&coding->form)) {
            notice_note(notices, "'%s' is no output that is an image, so %s does not have it", name,
                        folder->path);
            continue;
        }
        json_object_set_new(images, name, coding_to_json(coding));
        if (coding->is_stretched)
            notice_note(notices,
                        "the targets of '%s' were not pixels, so its %zu-bit images stand for "
                        "values from %.7g (black) to %.7g (white); a .npy or .safetensors file has "
                        "the exact ones",
                        name, coding->bits, coding->units.offset,
                        coding->units.offset + coding->units.scale * ((1 << coding->bits) - 1));
    }
    if (folder->far_out)
        notice_warn(
            notices,
            "%s predicted values lie far outside what the images can hold, and are cut off; "
            "a .npy or .safetensors file has them as they are",
            format_count(folder->far_out).text);
}
