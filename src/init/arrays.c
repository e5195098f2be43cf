#include "init/arrays.h"

#include "base/text/hint.h"
#include "formats/array/npy.h"
#include "init/peek.h"
#include "init/target.h"

enum { MIN_IMAGE_SIDE = 8, MAX_IMAGE_CHANNELS = 4 };

/* Where the arrays of one split are. The keys are null where training finds the arrays unaided. */
typedef struct ArrayPair {
    const char *x_path, *y_path, *x_key, *y_key;
    DataSource *x, *y; /* once they are open */
} ArrayPair;

static bool open_pair(Draft *draft, ArrayPair *pair, SplitName split, const char *format,
                      Error *error)
{
    PeekRequest x = {.path = pair->x_path, .key = pair->x_key, .split = split};
    PeekRequest y = {.path = pair->y_path, .key = pair->y_key, .split = split, .is_target = true};
    pair->x = peek_open(draft->pool, x, format, error);
    if (!pair->x)
        return false;
    pair->y = peek_open(draft->pool, y, format, error);
    if (!pair->y)
        return false;
    if (pair->x->rows != pair->y->rows)
        return fail(error, STATUS_DATA, "%s has %zu samples, but %s has %zu; give each a target",
                    pair->x->path, pair->x->rows, pair->y->path, pair->y->rows);
    return true;
}

/* Sets *is_one_hot to whether each row sums to 1. */
static bool read_targets(const DataSource *y, TargetValues *values, bool *is_one_hot, Error *error)
{
    size_t width = shape_size(y->feeds[0]->stored);
    float *row = pool_alloc(y->pool, width, sizeof *row);
    SourceCursor cursor = {0};
    RawRecord record;
    bool ok, wanted = true;
    *is_one_hot = true;
    while ((ok = source_next(y, &cursor, &record, error)) && !cursor.ended) {
        MemoryPool scratch = {0};
        RawValue value;
        ok = y->format->pick(y, &record, &wanted, &scratch, &value, error);
        if (ok)
            elements_to_floats(value.element, value.bytes.data, width, row);
        pool_free(&scratch);
        if (ok && !elements_are_finite(row, width))
            ok = fail(error, STATUS_DATA, "%s: row %zu is not finite; remove that sample", y->path,
                      cursor.row);
        if (!ok)
            break;
        double sum = 0;
        for (size_t i = 0; i < width; i++) {
            target_values_add_number(values, row[i]);
            sum += row[i];
        }
        *is_one_hot &= sum == 1;
    }
    stream_close(cursor.stream);
    return ok;
}

static bool choose_for_rows(const Draft *draft, const DataSource *y, const TargetValues *values,
                            bool is_one_hot, TargetChoice *choice, Error *error)
{
    size_t width = shape_size(y->feeds[0]->stored);
    *choice = (TargetChoice){.head = {.kind = HEAD_NUMBERS, .units = width},
                             .option = ", standardize: true",
                             .comment = "numbers"};
    if (draft->request.task != INIT_REGRESS && target_values_are_flags(values)) {
        choice->head.kind = is_one_hot ? HEAD_ONE_HOT : HEAD_LABELS;
        choice->option = "";
        choice->comment = is_one_hot ? "one-hot classes" : "several labels a sample";
    } else if (draft->request.task == INIT_CLASSIFY) {
        return fail(error, STATUS_DATA,
                    "%s has %zu numbers a sample, which are not all 0 or 1; use --task regress",
                    y->path, width);
    }
    return true;
}

static bool choose_target(const Draft *draft, const DataSource *y, TargetChoice *choice,
                          Error *error)
{
    Shape shape = y->feeds[0]->stored;
    if (shape_size(shape) != shape_last(shape))
        return fail(error, STATUS_DATA,
                    "%s has targets of shape %s, and cnet init knows only labels and rows of "
                    "numbers; write the spec as cnet-spec(5) shows",
                    y->path, format_shape(shape).text);
    TargetValues values = {0};
    bool is_one_hot;
    bool ok = read_targets(y, &values, &is_one_hot, error);
    if (ok && shape_size(shape) == 1)
        ok = target_choose(draft, &values, y->path, true, choice, error);
    else if (ok)
        ok = choose_for_rows(draft, y, &values, is_one_hot, choice, error);
    target_values_free(&values);
    return ok;
}

static void describe_input(Problem *problem, const DataSource *x)
{
    Shape shape = x->feeds[0]->stored;
    Shape image = shape.rank == 2 ? SHAPE(shape.dims[0], shape.dims[1], 1) : shape;
    bool is_image = image.rank == 3 && size_min(image.dims[0], image.dims[1]) >= MIN_IMAGE_SIDE &&
                    image.dims[2] <= MAX_IMAGE_CHANNELS;
    problem->input = is_image ? INPUT_IMAGES : INPUT_NUMBERS;
    problem->shape = is_image ? image : SHAPE(shape_size(shape));
    problem->is_bytes = x->feeds[0]->is_bytes;
    problem->rows = x->rows;
}

static const char *spell_source(Draft *draft, const char *path, const char *key, const char *option)
{
    if (key)
        option = pool_printf(draft->pool, ", key: %s%s", draft_quote(draft, key), option);
    path = draft_path(draft, path);
    return *option ? pool_printf(draft->pool, "{path: %s%s}", path, option) : path;
}

static bool write_train(Draft *draft, const char *folder, const ArrayPair *train, Error *error)
{
    TargetChoice target;
    if (!choose_target(draft, train->y, &target, error))
        return false;
    describe_input(&draft->problem, train->x);
    draft_add_head(draft, target.head);
    draft_begin_data(draft, folder);
    draft_line(draft, NULL, "  train:");
    draft_line(draft, NULL, "    x: %s", spell_source(draft, train->x_path, train->x_key, ""));
    draft_line(draft, target.comment, "    y: %s",
               spell_source(draft, train->y_path, train->y_key, target.option));
    return true;
}

static bool write_later(Draft *draft, const char *split, const ArrayPair *pair, Error *error)
{
    Shape shape = pair->x->feeds[0]->stored;
    if (!shape_fits(shape, draft->problem.shape))
        return fail(error, STATUS_DATA, "%s has samples of shape %s; give it training's, %s",
                    pair->x->path, format_shape(shape).text,
                    format_shape(draft->problem.shape).text);
    const char *x = draft_path(draft, pair->x_path), *y = draft_path(draft, pair->y_path);
    if (text_equal(x, y))
        draft_line(draft, NULL, "  %s: %s", split, x);
    else
        draft_line(draft, NULL, "  %s: {x: %s, y: %s}", split, x, y);
    return true;
}

/* Of two arrays, the input is the one that is not the target. */
static const char *other_array(MemoryPool *pool, const Archive *archive, const char *target)
{
    const ArchiveMember *member = target ? npz_find(archive, target) : NULL;
    if (!member || archive->count != 2)
        return NULL;
    return npz_key(pool, &archive->members[member == archive->members ? 1 : 0]);
}

/* The reader's own advice is for a spec. */
static bool ask_for_arrays(MemoryPool *pool, const char *path, const Archive *archive, Error *error)
{
    if (!strstr(error->message, "say which array"))
        return false;
    error_set(error, STATUS_USAGE,
              "%s: name the target's array with --target; of more than two, the input must be "
              "called x or x_train",
              path);
    Hint hint = {.given = ""};
    for (size_t i = 0; i < archive->count; i++) {
        const char *key = npz_key(pool, &archive->members[i]);
        if (key)
            hint_offer(&hint, key);
    }
    hint_explain_fully(&hint, error);
    return false;
}

/* Whether the training file has arrays for `split`, as Keras's mnist.npz has for the test. */
static bool holds_split(Draft *draft, const ArrayPair *train, SplitName split, ArrayPair *pair)
{
    Error absent;
    *pair = *train;
    if (pair->y_key && strstr(pair->y_key, "train"))
        pair->y_key = NULL; /* later splits do not take it over */
    if (!open_pair(draft, pair, split, "npz", &absent))
        return false;
    return !text_equal(pair->x->path, train->x->path) && !text_equal(pair->y->path, train->y->path);
}

static bool write_npz_test(Draft *draft, const ArrayPair *train, Error *error)
{
    ArrayPair test = *train;
    if (!draft->request.test)
        return !holds_split(draft, train, SPLIT_TEST, &test) ||
               write_later(draft, "test", &test, error);
    test.x_path = test.y_path = draft->request.test;
    if (open_pair(draft, &test, SPLIT_TEST, "npz", error))
        return write_later(draft, "test", &test, error);
    if (!test.x || test.y)
        return false;
    draft_note_unlabelled(draft, test.x_path);
    return true;
}

bool arrays_draft_npz(Draft *draft, const char *path, Error *error)
{
    const InitRequest *request = &draft->request;
    if (request->target_count > 1)
        return fail(error, STATUS_USAGE, "%s: give one --target, the name of an array", path);
    Archive archive;
    if (!archive_list(draft->pool, path, &archive, error))
        return false;
    const char *target = request->target_count ? request->targets[0] : NULL;
    ArrayPair train = {.x_path = path,
                       .y_path = path,
                       .x_key = other_array(draft->pool, &archive, target),
                       .y_key = target};
    if (!open_pair(draft, &train, SPLIT_TRAIN, "npz", error))
        return ask_for_arrays(draft->pool, path, &archive, error);
    if (!write_train(draft, draft_folder_of(draft, path), &train, error))
        return false;
    if (!write_npz_test(draft, &train, error))
        return false;
    ArrayPair validation;
    if (holds_split(draft, &train, SPLIT_VALIDATION, &validation))
        return write_later(draft, "validation", &validation, error);
    return draft_hold_out(draft, error);
}

/* The first file with a name such as train-images-idx3-ubyte.gz, or null. */
static const char *find_idx(MemoryPool *pool, const char *folder, const char *split,
                            const char *content)
{
    char **names;
    size_t count;
    Error ignored; /* it is reported when the folder is searched for images */
    if (!folder_list(pool, folder, STATUS_DATA, &names, &count, &ignored))
        return NULL;
    for (size_t i = 0; i < count; i++) {
        const char *name = names[i];
        if (*name != '.' && strstr(name, split) && strstr(name, content) && strstr(name, "idx"))
            return path_join(pool, folder, name);
    }
    return NULL;
}

bool arrays_are_in_folder(MemoryPool *pool, const char *folder)
{
    return find_idx(pool, folder, "", "images") || find_idx(pool, folder, "", "labels");
}

static bool find_idx_pair(MemoryPool *pool, const char *folder, const char *split, ArrayPair *pair)
{
    *pair = (ArrayPair){.x_path = find_idx(pool, folder, split, "images"),
                        .y_path = find_idx(pool, folder, split, "labels")};
    return pair->x_path && pair->y_path;
}

bool arrays_draft_folder(Draft *draft, const char *folder, Error *error)
{
    MemoryPool *pool = draft->pool;
    ArrayPair train, test;
    if (!find_idx_pair(pool, folder, "train", &train))
        return fail(error, STATUS_DATA, "%s lacks a file with a name like %s; put it there", folder,
                    train.x_path ? "train-labels-idx1-ubyte" : "train-images-idx3-ubyte");
    if (!open_pair(draft, &train, SPLIT_TRAIN, "IDX", error))
        return false;
    if (!write_train(draft, folder, &train, error))
        return false;
    const char *tests = draft->request.test ? draft->request.test : folder;
    if (find_idx_pair(pool, tests, "t10k", &test) || find_idx_pair(pool, tests, "test", &test)) {
        if (!open_pair(draft, &test, SPLIT_TEST, "IDX", error))
            return false;
        if (!write_later(draft, "test", &test, error))
            return false;
    } else if (draft->request.test) {
        return fail(error, STATUS_DATA,
                    "--test %s: give a folder with files like t10k-images-idx3-ubyte and "
                    "t10k-labels-idx1-ubyte",
                    tests);
    }
    return draft_hold_out(draft, error);
}
