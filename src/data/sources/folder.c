/* Images or texts, a file each: a folder of class folders, a plain folder, a pattern, or one file.
 * The order is that of Keras's image_dataset_from_directory without shuffling. */
#include "base/os/inputs.h"
#include "data/sources/registry.h"
#include "data/sources/text_files.h"
#include "formats/image/image.h"
#include "formats/text/cell.h"
#include "formats/text/encoding.h"

typedef struct FileKind {
    bool (*has_suffix)(Bytes path);
    const char *suffixes, *formats; /* for messages */
    FeedContent content;
} FileKind;

static const FileKind image_files = {.has_suffix = image_has_suffix,
                                     .suffixes = ".png, .jpg or .jpeg",
                                     .formats = "PNG and JPEG",
                                     .content = CONTENT_IMAGE_PATH};

static const FileKind text_files = {.has_suffix = text_file_has_suffix,
                                    .suffixes = ".txt",
                                    .formats = ".txt files",
                                    .content = CONTENT_CELLS};

typedef struct FileListing {
    DataSource *source;
    const FileKind *kind;
    const char **labels; /* of each row: the folder of its class */
    size_t label_count;
    const char **classes;
    size_t class_count;
    const char *first_ignored;
    size_t ignored;
} FileListing;

/* What systems and tools leave in folders. */
static bool is_hidden(const char *name)
{
    return *name == '.' || text_equal(name, "__MACOSX") || text_equal(name, "Thumbs.db") ||
           text_equal(name, "desktop.ini");
}

static void ignore(FileListing *listing, const char *path)
{
    if (!listing->ignored)
        listing->first_ignored = path;
    listing->ignored++;
}

static void add_sample(FileListing *listing, const char *path, const char *label)
{
    DataSource *source = listing->source;
    POOL_PUSH(source->pool, source->names, source->rows, path);
    POOL_PUSH(source->pool, listing->labels, listing->label_count, label);
}

/* Files come before folders. `label` is null at the top, where folders are classes and may be
 * links; below it links to folders are not followed, as they may form loops. */
static bool walk(FileListing *listing, const char *folder, const char *label, bool needs_label,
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
        bool is_sample = listing->kind->has_suffix(bytes_of_text(path));
        if (is_sample && (label || !needs_label))
            add_sample(listing, path, label ? label : "");
        else if (path_is_folder(path) && !(label && path_is_link(path)))
            POOL_PUSH(pool, folders, folder_count, path);
        else if (label || is_sample || !needs_label)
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

static bool refuse_empty(const FileListing *listing, Error *error)
{
    error_set(error, STATUS_DATA, "%s has no %s files", listing->source->path,
              listing->kind->suffixes);
    if (listing->ignored && text_file_has_suffix(bytes_of_text(listing->first_ignored)) &&
        listing->kind == &image_files)
        error_append(error, "; for its texts, train with x: {path: ..., features: {text: "
                            "TextVectorization}}");
    return false;
}

static bool list_samples(FileListing *listing, bool needs_label, Error *error)
{
    DataSource *source = listing->source;
    for (size_t i = 0; i < source->file_count; i++) {
        const char *path = source->files[i];
        if (path_is_folder(path)) {
            if (!walk(listing, path, NULL, needs_label, error))
                return false;
        } else if (!needs_label) {
            add_sample(listing, path, "");
        }
    }
    if (needs_label && (!listing->class_count || source->file_count > 1))
        return fail(error, STATUS_DATA,
                    "%s has no labels; they come from a folder with a folder of %s for each "
                    "class, or from a y of their own",
                    source->path, source->format->name);
    if (!source->rows)
        return refuse_empty(listing, error);
    if (listing->ignored)
        notice_note(source->notices, "ignoring %zu file%s in %s, such as %s: only %s%s are read",
                    listing->ignored, listing->ignored == 1 ? "" : "s", source->path,
                    listing->first_ignored, listing->kind->formats,
                    needs_label ? " in class folders" : "");
    return true;
}

static bool describe_text(PortFeed *feed, Error *error)
{
    feed->stored = SHAPE(1);
    if (feed->port.is_target || !features_are_one_text(&feed->options.features))
        return fail(error, STATUS_DATA,
                    "%s holds texts, but %s takes neither one text nor one class; give it a file "
                    "of its own",
                    feed->source->path, feed_port_name(feed).text);
    return true;
}

static bool folder_open(DataSource *source, Error *error)
{
    FileListing *listing = POOL_NEW(source->pool, FileListing);
    source->state = listing;
    listing->source = source;
    listing->kind = source->format == &texts_format ? &text_files : &image_files;
    bool needs_label = false;
    for (size_t i = 0; i < source->feed_count; i++)
        needs_label |= wants_label(source->feeds[i]);
    if (!list_samples(listing, needs_label, error))
        return false;
    for (size_t i = 0; i < source->feed_count; i++) {
        PortFeed *feed = source->feeds[i];
        feed->content = wants_label(feed) ? CONTENT_LABEL : listing->kind->content;
        if (feed->content == CONTENT_CELLS && !describe_text(feed, error))
            return false;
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
    const FileListing *listing = source->state;
    for (size_t i = 0; i < source->feed_count; i++) {
        const PortFeed *feed = source->feeds[i];
        if (feed->content == CONTENT_CELLS) {
            Bytes *cell = POOL_NEW(scratch, Bytes);
            values[feed->column] = (RawValue){.bytes = {cell, sizeof *cell}};
            if (wanted[feed->column] &&
                !text_file_read(scratch, source->names[record->row], cell, error))
                return false;
            continue;
        }
        bool is_label = feed->content == CONTENT_LABEL;
        const char *text =
            (is_label ? listing->labels + source->first_row : source->names)[record->row];
        Bytes bytes = bytes_of_text(text);
        values[feed->column] =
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
    FileListing *listing = source->state;
    source->names = reordered(source, source->names, order);
    listing->labels = reordered(source, listing->labels, order);
}

static bool is_image_or_text(Bytes path)
{
    return image_has_suffix(path) || text_file_has_suffix(path);
}

static void folder_add_inputs(DataSource *source)
{
    static const FileKind either = {.has_suffix = is_image_or_text, .suffixes = "", .formats = ""};
    FileListing listing = {.source = source, .kind = &either};
    Error ignored;
    list_samples(&listing, false, &ignored);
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

const SourceFormat texts_format = {
    .name = "texts",
    .options = "features",
    .has_fields = true,
    .has_targets = true,
    .has_shards = true,
    .open = folder_open,
    .pick = folder_pick,
    .locate_error = folder_locate_error,
    .name_rows = folder_name_rows,
    .reorder = folder_reorder,
};
