/* Image files: a folder of class folders, a plain folder, a pattern, or one image. The order is
 * that of Keras's image_dataset_from_directory without shuffling. */
#include "base/os/inputs.h"
#include "data/sources/source.h"
#include "formats/image/image.h"
#include "formats/text/cell.h"
#include "formats/text/encoding.h"

typedef struct ImageListing {
    DataSource *source;
    const char **labels; /* of each row: the folder of its class */
    size_t label_count;
    const char **classes;
    size_t class_count;
    const char *first_ignored;
    size_t ignored;
} ImageListing;

/* What systems and tools leave in folders. */
static bool is_hidden(const char *name)
{
    return *name == '.' || text_equal(name, "__MACOSX") || text_equal(name, "Thumbs.db") ||
           text_equal(name, "desktop.ini");
}

static void ignore(ImageListing *listing, const char *path)
{
    if (!listing->ignored)
        listing->first_ignored = path;
    listing->ignored++;
}

static void add_image(ImageListing *listing, const char *path, const char *label)
{
    DataSource *source = listing->source;
    POOL_PUSH(source->pool, source->names, source->rows, path);
    POOL_PUSH(source->pool, listing->labels, listing->label_count, label);
}

/* Files come before folders. `label` is null at the top, where folders are classes and may be
 * links; below it links to folders are not followed, as they may form loops. */
static bool walk(ImageListing *listing, const char *folder, const char *label, bool needs_label,
                 Error *error)
{
    MemoryPool *pool = listing->source->pool;
    char **names, **folders = NULL;
    size_t count, folder_count = 0;
    if (!folder_list(pool, folder, STATUS_DATA, &names, &count, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (is_hidden(names[i]))
            continue;
        char *path = path_join(pool, folder, names[i]);
        bool is_image = image_has_suffix(bytes_of_text(path));
        if (is_image && (label || !needs_label))
            add_image(listing, path, label ? label : "");
        else if (path_is_folder(path) && !(label && path_is_link(path)))
            POOL_PUSH(pool, folders, folder_count, path);
        else if (label || is_image || !needs_label)
            ignore(listing, path);
    }
    for (size_t i = 0; i < folder_count; i++) {
        const char *class = label;
        if (!class) {
            class = encoding_to_utf8(pool, bytes_of_text(path_name(folders[i])));
            POOL_PUSH(pool, listing->classes, listing->class_count, class);
        }
        if (!walk(listing, folders[i], class, needs_label, error))
            return false;
    }
    return true;
}

static bool folder_recognise(Bytes head)
{
    return !head.size || image_recognise(head);
}

static bool wants_label(const PortFeed *feed)
{
    return feed->port.is_target && (feed_takes_label(feed) || shape_size(feed->port.shape) == 1);
}

static bool list_images(ImageListing *listing, bool needs_label, Error *error)
{
    DataSource *source = listing->source;
    for (size_t i = 0; i < source->file_count; i++) {
        const char *path = source->files[i];
        if (path_is_folder(path)) {
            if (!walk(listing, path, NULL, needs_label, error))
                return false;
        } else if (!needs_label) {
            add_image(listing, path, "");
        }
    }
    if (needs_label && (!listing->class_count || source->file_count > 1))
        return fail(error, STATUS_DATA,
                    "%s has no labels; they come from a folder with a folder of images for each "
                    "class, or from a y of their own",
                    source->path);
    if (!source->rows)
        return fail(error, STATUS_DATA, "%s has no .png, .jpg or .jpeg files", source->path);
    if (listing->ignored)
        notice_note(source->notices,
                    "ignoring %zu file%s in %s, such as %s: only PNG and JPEG%s are read",
                    listing->ignored, listing->ignored == 1 ? "" : "s", source->path,
                    listing->first_ignored, needs_label ? " in class folders" : "");
    return true;
}

static bool folder_open(DataSource *source, Error *error)
{
    ImageListing *listing = POOL_NEW(source->pool, ImageListing);
    source->state = listing;
    listing->source = source;
    bool needs_label = false;
    for (size_t i = 0; i < source->feed_count; i++)
        needs_label |= wants_label(source->feeds[i]);
    if (!list_images(listing, needs_label, error))
        return false;
    for (size_t i = 0; i < source->feed_count; i++) {
        PortFeed *feed = source->feeds[i];
        feed->content = wants_label(feed) ? CONTENT_LABEL : CONTENT_IMAGE_PATH;
        /* A folder is a class even if it is empty, and a name even if it spells a number. */
        if (source->learns && feed->content == CONTENT_LABEL && feed_takes_label(feed) &&
            !feed->classes.count) {
            feed->classes.names = listing->classes;
            feed->classes.count = listing->class_count;
        }
    }
    return true;
}

static bool folder_pick(const DataSource *source, const RawRecord *record, const bool *wanted,
                        MemoryPool *scratch, RawValue *values, Error *error)
{
    (void)wanted, (void)scratch, (void)error;
    const ImageListing *listing = source->state;
    for (size_t i = 0; i < source->feed_count; i++) {
        bool is_label = source->feeds[i]->content == CONTENT_LABEL;
        const char *text =
            (is_label ? listing->labels + source->first_row : source->names)[record->row];
        Bytes bytes = bytes_of_text(text);
        values[source->feeds[i]->column] =
            (RawValue){.bytes = bytes, .number = is_label ? cell_to_number(bytes) : NAN};
    }
    return true;
}

static void folder_locate_error(const DataSource *source, const RawRecord *record, Error *error)
{
    if (!text_starts_with(error->message, source->names[record->row]))
        error_prepend(error, "%s: ", source->names[record->row]);
}

static bool folder_name_rows(const DataSource *source, MemoryPool *pool, RowNames **lists,
                             size_t *count, Error *error)
{
    (void)error;
    POOL_PUSH(pool, *lists, *count, (RowNames){.names = source->names, .are_files = true});
    return true;
}

static const char **reordered(const DataSource *source, const char **texts, const size_t *order)
{
    const char **result = pool_alloc(source->pool, source->rows, sizeof *result);
    for (size_t row = 0; row < source->rows; row++)
        result[row] = texts[order[row]];
    return result;
}

static void folder_reorder(DataSource *source, const size_t *order)
{
    ImageListing *listing = source->state;
    source->names = reordered(source, source->names, order);
    listing->labels = reordered(source, listing->labels, order);
}

static void folder_add_inputs(DataSource *source)
{
    ImageListing listing = {.source = source};
    Error ignored;
    list_images(&listing, false, &ignored);
    for (size_t row = 0; row < source->rows; row++)
        inputs_add(source->names[row]);
}

const SourceFormat folder_format = {
    .name = "images",
    .options = "",
    .has_fields = true,
    .has_targets = true,
    .has_shards = true,
    .recognise = folder_recognise,
    .open = folder_open,
    .pick = folder_pick,
    .locate_error = folder_locate_error,
    .name_rows = folder_name_rows,
    .reorder = folder_reorder,
    .add_inputs = folder_add_inputs,
};
