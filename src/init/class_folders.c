#include "init/class_folders.h"

#include "init/images.h"
#include "init/peek.h"
#include "init/texts.h"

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

/* Texts, if the folder has some and no images. */
static const char *find_format(MemoryPool *pool, const char *folder)
{
    PeekRequest request = {.path = folder};
    Error ignored;
    if (peek_open(pool, request, "images", &ignored))
        return "images";
    return peek_open(pool, request, "texts", &ignored) ? "texts" : "images";
}

static DataSource *open_classes(MemoryPool *pool, const char *folder, const char *format,
                                Error *error)
{
    return peek_open(pool, (PeekRequest){.path = folder, .is_target = true}, format, error);
}

static bool has_classes(MemoryPool *pool, const char *folder, const char *format)
{
    Error ignored;
    return folder && open_classes(pool, folder, format, &ignored);
}

static bool write_train(Draft *draft, const char *folder, const DataSource *source, Error *error)
{
    size_t classes = source->feeds[0]->classes.count;
    draft->problem.rows = source->rows;
    draft_add_head(draft, head_of_classes(classes));
    draft_line(draft, NULL, "  train:");
    draft_line(draft, NULL, "    x:");
    draft_line(draft, pool_printf(draft->pool, "a folder for each of %zu classes", classes),
               "      path: %s", draft_path(draft, folder));
    if (text_equal(source->format->name, "texts"))
        return texts_describe(draft, source, error);
    return images_describe(draft, source, error);
}

static bool write_test(Draft *draft, const char *folder, const char *format, Error *error)
{
    if (has_classes(draft->pool, folder, format)) {
        draft_line(draft, NULL, "  test: %s", draft_path(draft, folder));
        return true;
    }
    if (!peek_open(draft->pool, (PeekRequest){.path = folder}, format, error))
        return false;
    draft_note_unlabelled(draft, folder);
    return true;
}

bool class_folders_draft(Draft *draft, const char *folder, Error *error)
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
    const char *format = find_format(pool, folder);
    bool has_splits = has_classes(pool, train, format);
    if (has_splits) {
        validation = find_split(pool, folder, validations);
        test = test ? test : find_split(pool, folder, tests);
    } else {
        train = folder;
    }
    const DataSource *source = open_classes(pool, train, format, error);
    if (!source) {
        error_append(error, "; if the data is a table or an npz file, name that file");
        return false;
    }
    if (source->feeds[0]->classes.count < 2)
        return fail(error, STATUS_DATA,
                    "%s has one class; name the folder that holds a folder for each class", train);
    draft_begin_data(draft, has_splits ? folder : path_join(pool, folder, ".."));
    if (!write_train(draft, train, source, error))
        return false;
    if (test && !write_test(draft, test, format, error))
        return false;
    if (!has_classes(pool, validation, format))
        return draft_hold_out(draft, error);
    draft_line(draft, NULL, "  validation: %s", draft_path(draft, validation));
    return true;
}
