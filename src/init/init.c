#include "init/init.h"

#include "base/text/unicode.h"
#include "data/sources/registry.h"
#include "init/arrays.h"
#include "init/class_folders.h"
#include "init/pretrained.h"
#include "init/recipe.h"
#include "init/table.h"

static bool check_spelling(MemoryPool *pool, const char *path, Error *error)
{
    const char *whole = path ? path_absolute(pool, path) : "";
    if (unicode_is_valid(whole, strlen(whole)))
        return true;
    return fail(error, STATUS_USAGE, "%s: a spec cannot name a path that is not UTF-8; rename it",
                whole);
}

static bool draft_folder(Draft *draft, const char *folder, Error *error)
{
    if (draft->request.target_count)
        return fail(error, STATUS_USAGE,
                    "%s is a folder, which has no columns; leave out --target, or name a table",
                    folder);
    if (arrays_are_in_folder(draft->pool, folder))
        return arrays_draft_folder(draft, folder, error);
    return class_folders_draft(draft, folder, error);
}

static bool draft_data(Draft *draft, Error *error)
{
    DataSource source = {
        .path = draft->request.data, .dir = ".", .pool = draft->pool, .notices = draft->notices};
    if (!source_identify(&source, error))
        return false;
    const char *path = source.files[0], *format = source.format->name;
    if (draft->request.task == INIT_FORECAST && !text_equal(format, "CSV"))
        return fail(error, STATUS_USAGE,
                    "%s: --task forecast needs a table; for an array, write the spec as "
                    "cnet-sequences(7) shows",
                    source.path);
    if (source.file_count == 1 && path_is_folder(path))
        return draft_folder(draft, path, error);
    if (text_equal(format, "npz"))
        return arrays_draft_npz(draft, path, error);
    if (text_equal(format, "CSV"))
        return table_draft(draft, path, error);
    return fail(error, STATUS_USAGE,
                "%s: cnet init cannot start from %s; give it a table, an npz file, or the folder "
                "that holds class folders or IDX files, or write the spec as cnet-data(5) shows",
                source.path, format);
}

bool init_draft(Draft *draft, Error *error)
{
    if (!check_spelling(draft->pool, draft->request.data, error))
        return false;
    if (!check_spelling(draft->pool, draft->request.test, error))
        return false;
    if (!check_spelling(draft->pool, draft->request.weights, error))
        return false;
    draft_line(draft, NULL, "# Written by cnet init. These are guesses: change any that is wrong.");
    if (!draft_data(draft, error))
        return false;
    if (!draft->request.weights)
        pretrained_offer(draft);
    else if (!pretrained_identify(draft, error))
        return false;
    if (draft->request.task != INIT_FORECAST)
        recipe_write(draft);
    return true;
}
