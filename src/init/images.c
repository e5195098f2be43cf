#include "init/images.h"

#include <math.h>

#include "formats/image/image.h"

enum {
    MAX_SIDE = 64, /* at which a network that starts from nothing still trains in minutes */
    /* A pretrained ResNet has seen images of 224, and shrinks them 32 times. */
    MIN_PRETRAINED_SIDE = 128,
    MAX_PRETRAINED_SIDE = 224,
    MAX_DECODED = 200,
};

/* What images from all over the folder have in common. */
typedef struct ImageSurvey {
    size_t count;
    double height, width; /* their means */
    bool has_colour, is_deep;
} ImageSurvey;

static bool survey_image(MemoryPool *pool, const char *path, ImageSurvey *survey, Error *error)
{
    const ImageRequest request = {.channels = 1, .turns_upright = true};
    Bytes encoded;
    Image image;
    if (!image_read(pool, path, &encoded, error))
        return false;
    if (!image_decode(pool, encoded, request, &image, error)) {
        error_prepend(error, "%s: ", path);
        return false;
    }
    survey->count++;
    survey->height += ((double)image.height - survey->height) / (double)survey->count;
    survey->width += ((double)image.width - survey->width) / (double)survey->count;
    survey->has_colour |= (image.changes & IMAGE_LOST_COLOUR) != 0;
    survey->is_deep |= (image.changes & IMAGE_LOST_DEPTH) != 0;
    return true;
}

static bool survey_images(const DataSource *source, ImageSurvey *survey, Error *error)
{
    size_t count = size_min(source->rows, MAX_DECODED);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        MemoryPool scratch = {0};
        ok = survey_image(&scratch, source->names[i * source->rows / count], survey, error);
        pool_free(&scratch);
    }
    return ok;
}

static Shape choose_shape(const ImageSurvey *survey, bool is_pretrained)
{
    double height = survey->height, width = survey->width;
    double side = sqrt(height * width), chosen = fmin(side, MAX_SIDE);
    if (is_pretrained)
        chosen = fmin(fmax(side, MIN_PRETRAINED_SIDE), MAX_PRETRAINED_SIDE);
    double factor = chosen / side;
    return SHAPE((size_t)fmax(1, round(height * factor)), (size_t)fmax(1, round(width * factor)),
                 survey->has_colour ? 3 : 1);
}

/* Every option is stated, since the images that were not decoded may be unlike the others. */
bool images_describe(Draft *draft, const DataSource *source, Error *error)
{
    ImageSurvey survey = {0};
    if (!survey_images(source, &survey, error))
        return false;
    /* Such weights take three channels of bytes, whatever the files have. */
    bool is_pretrained = draft->request.weights != NULL;
    survey.has_colour |= is_pretrained;
    survey.is_deep &= !is_pretrained;
    Shape shape = choose_shape(&survey, is_pretrained);
    draft->problem.is_photos = true;
    draft->problem.input = INPUT_IMAGES;
    draft->problem.shape = shape;
    draft->problem.is_bytes = !survey.is_deep;
    const char *size =
        pool_printf(draft->pool, "from about %.0f by %.0f", survey.height, survey.width);
    draft_line(draft, size, "      resize: [%zu, %zu]", shape.dims[0], shape.dims[1]);
    draft_line(draft, NULL, "      color_mode: %s", survey.has_colour ? "rgb" : "grayscale");
    draft_line(draft, NULL, "      exif_orientation: apply");
    if (survey.is_deep)
        draft_line(draft, "some have 16 bits", "      dtype: uint16");
    return true;
}
