#include "init/images.h"

#include <math.h>

#include "formats/image/image.h"
#include "init/peek.h"

enum {
    MAX_SIDE = 64, /* at which a network that starts from nothing still trains in minutes */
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

static Shape choose_shape(const ImageSurvey *survey)
{
    double height = survey->height, width = survey->width;
    double factor = fmin(1, MAX_SIDE / sqrt(height * width));
    return SHAPE((size_t)fmax(1, round(height * factor)), (size_t)fmax(1, round(width * factor)),
                 survey->has_colour ? 3 : 1);
}

/* The first of the `names`, up to a null, that is a folder in `folder`; or null. */
static const char *find_split(MemoryPool *pool, const char *folder, const char *const *names)
{
    for (; *names; names++) {
        const char *path = path_join(pool, folder, *names);
        if (path_is_folder(path))
            return path;
    }
    return NULL;
}

static DataSource *open_classes(MemoryPool *pool, const char *folder, Error *error)
{
    return peek_open(pool, (PeekRequest){.path = folder, .is_target = true}, "images", error);
}

static bool has_classes(MemoryPool *pool, const char *folder)
{
    Error ignored;
    return folder && open_classes(pool, folder, &ignored);
}

/* Every option is stated, since the images that were not decoded may be unlike the others. */
static void write_train(Draft *draft, const char *folder, const ImageSurvey *survey, size_t classes)
{
    MemoryPool *pool = draft->pool;
    Shape shape = draft->problem.shape;
    const char *size = pool_printf(pool, "from about %.0f by %.0f", survey->height, survey->width);
    draft_line(draft, NULL, "  train:");
    draft_line(draft, NULL, "    x:");
    draft_line(draft, pool_printf(pool, "a folder for each of %zu classes", classes),
               "      path: %s", draft_path(draft, folder));
    draft_line(draft, size, "      resize: [%zu, %zu]", shape.dims[0], shape.dims[1]);
    draft_line(draft, NULL, "      color_mode: %s", survey->has_colour ? "rgb" : "grayscale");
    draft_line(draft, NULL, "      exif_orientation: apply");
    if (survey->is_deep)
        draft_line(draft, "some have 16 bits", "      dtype: uint16");
}

static bool write_test(Draft *draft, const char *folder, Error *error)
{
    if (has_classes(draft->pool, folder)) {
        draft_line(draft, NULL, "  test: %s", draft_path(draft, folder));
        return true;
    }
    if (!peek_open(draft->pool, (PeekRequest){.path = folder}, "images", error))
        return false;
    draft_note_unlabelled(draft, folder);
    return true;
}

bool images_draft(Draft *draft, const char *folder, Error *error)
{
    static const char *const trains[] = {"train", "training", "Train", "Training", NULL};
    static const char *const validations[] = {"val", "valid", "validation", "Validation", NULL};
    static const char *const tests[] = {"test", "testing", "Test", "Testing", NULL};
    MemoryPool *pool = draft->pool;
    if (draft->request.task == INIT_REGRESS)
        return fail(error, STATUS_USAGE, "the folders in %s are classes; leave out --task", folder);
    /* `train` may also be a class, beside `bus` and `car`. Then it has no folders of its own. */
    const char *train = find_split(pool, folder, trains), *validation = NULL;
    const char *test = draft->request.test;
    bool has_splits = has_classes(pool, train);
    if (has_splits) {
        validation = find_split(pool, folder, validations);
        test = test ? test : find_split(pool, folder, tests);
    } else {
        train = folder;
    }
    const DataSource *source = open_classes(pool, train, error);
    if (!source) {
        error_append(error, "; if the data is a table or an npz file, name that file");
        return false;
    }
    size_t classes = source->feeds[0]->classes.count;
    if (classes < 2)
        return fail(error, STATUS_DATA,
                    "%s has one class; name the folder that holds a folder for each class", train);
    ImageSurvey survey = {0};
    if (!survey_images(source, &survey, error))
        return false;
    draft->problem = (Problem){.input = INPUT_IMAGES,
                               .shape = choose_shape(&survey),
                               .is_bytes = !survey.is_deep,
                               .rows = source->rows};
    draft_add_head(draft, head_of_classes(classes));
    draft_begin_data(draft, has_splits ? folder : path_join(pool, folder, ".."));
    write_train(draft, train, &survey, classes);
    if (test && !write_test(draft, test, error))
        return false;
    if (!has_classes(pool, validation))
        return draft_hold_out(draft, error);
    draft_line(draft, NULL, "  validation: %s", draft_path(draft, validation));
    return true;
}
