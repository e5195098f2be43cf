#include "sweep/folds.h"

Overrides folds_overrides(MemoryPool *pool, Overrides overrides, size_t count)
{
    const char *own[] = {
        "data.validation=null",
        "data.validation_split=0",
        pool_printf(pool, "data.fold={index: 0, of: %zu}", count),
    };
    const char **all = NULL;
    size_t total = 0;
    for (size_t i = 0; i < overrides.assignment_count; i++)
        POOL_PUSH(pool, all, total, overrides.assignments[i]);
    for (size_t i = 0; i < COUNT_OF(own); i++)
        POOL_PUSH(pool, all, total, own[i]);
    overrides.assignments = all;
    overrides.assignment_count = total;
    return overrides;
}

const Tree *folds_section(MemoryPool *pool, size_t count)
{
    Place place = {.file = "--folds"};
    Tree *indices = tree_new(pool, TREE_LIST, place);
    for (size_t i = 0; i < count; i++)
        tree_add(pool, indices, NULL, tree_scalar(pool, pool_printf(pool, "%zu", i), place));
    Tree *section = tree_new(pool, TREE_MAP, place);
    tree_add(pool, section, "data.fold.index", indices);
    return section;
}

bool folds_are_trained(const Sweep *sweep)
{
    for (size_t i = 0; i < sweep->bracket.count; i++) {
        const TrialProgress *progress = &sweep->bracket.trials[i];
        if (progress->state != TRIAL_IDLE || !progress->rounds)
            return false;
    }
    return true;
}

static json_t *fold_to_json(const Sweep *sweep, size_t fold)
{
    MemoryPool pool = {0};
    const TrialProgress *progress = &sweep->bracket.trials[fold];
    const char *folder = trial_folder(&pool, &sweep->search, fold);
    RunInfo run;
    Error ignored; /* a fold that has not begun has no run */
    json_t *record = run_inspect(&pool, folder, &run, &ignored) ? run_info_record(&run) : NULL;
    json_t *kept = json_object_get(record, "kept_epoch");
    json_t *scores = json_object_get(record, "scores");
    json_t *json = json_object();
    json_object_set_new(json, "fold", json_integer((json_int_t)fold));
    json_object_set_new(json, "run_dir", json_text(record ? folder : NULL));
    json_object_set_new(json, "status", json_string(bracket_status(&sweep->bracket, fold)));
    json_object_set_new(json, "epochs", json_integer((json_int_t)progress->epochs));
    json_object_set(json, "kept_epoch", kept ? kept : json_null());
    json_object_set_new(json, "seconds", json_float(progress->seconds));
    json_object_set_new(json, "scores", scores ? json_incref(scores) : json_object());
    json_decref(record);
    pool_free(&pool);
    return json;
}

static double fold_score(const json_t *folds, size_t fold, const char *name)
{
    const json_t *scores = json_object_get(json_array_get(folds, fold), "scores");
    return json_to_float(json_object_get(scores, name));
}

static double mean_score(const json_t *folds, const char *name)
{
    double sum = 0;
    for (size_t i = 0; i < json_array_size(folds); i++)
        sum += fold_score(folds, i, name);
    return sum / (double)json_array_size(folds);
}

/* The deviation divides by the number of folds, as NumPy's does. */
static json_t *spread_to_json(const json_t *folds, const char *name)
{
    double mean = mean_score(folds, name), squares = 0;
    for (size_t i = 0; i < json_array_size(folds); i++)
        squares += pow(fold_score(folds, i, name) - mean, 2);
    double deviation = sqrt(squares / (double)json_array_size(folds));
    return json_pack("{so so}", "mean", json_float(mean), "std", json_float(deviation));
}

static json_t *list_folds(const Sweep *sweep)
{
    json_t *folds = json_array();
    for (size_t i = 0; i < sweep->bracket.count; i++)
        json_array_append_new(folds, fold_to_json(sweep, i));
    return folds;
}

/* Each score goes by the name that cnet eval has for it, and by the one that a history has. */
void folds_to_json(const Sweep *sweep, json_t *object)
{
    json_t *folds = list_folds(sweep), *scores = json_object(), *unused;
    const char *name;
    json_object_foreach (json_object_get(json_array_get(folds, 0), "scores"), name, unused) {
        if (!folds_are_trained(sweep) || !text_starts_with(name, VALIDATION_PREFIX))
            continue;
        json_t *spread = spread_to_json(folds, name);
        json_object_set(scores, name + strlen(VALIDATION_PREFIX), spread);
        json_object_set_new(scores, name, spread);
    }
    json_object_set_new(object, "folds", folds);
    json_object_set_new(object, "scores", scores);
}

bool folds_conclude(Sweep *sweep, Error *error)
{
    size_t epochs = 0;
    for (size_t i = 0; i < sweep->bracket.count; i++) {
        const TrialProgress *progress = &sweep->bracket.trials[i];
        if (progress->state == TRIAL_DIVERGED)
            return fail(error, STATUS_DIVERGED, "%s: %s", run_fold_name(i).text,
                        progress->error ? progress->error : "training diverged");
        epochs = size_max(epochs, progress->epochs);
    }
    json_t *folds = list_folds(sweep), *means = json_object(), *unused;
    const char *name;
    json_object_foreach (json_object_get(json_array_get(folds, 0), "scores"), name, unused)
        if (history_is_score(name))
            json_object_set_new(means, name, json_float(mean_score(folds, name)));
    json_decref(folds);
    json_object_set_new(sweep->run.record, "scores", means);
    json_object_set_new(sweep->run.record, "epochs", json_integer((json_int_t)epochs));
    return true;
}

static bool count_folds(const char *path, size_t *count, Error *error)
{
    Sweep sweep = {.run.path = path, .search.is_folds = true};
    bool ok = sweep_load(&sweep, error);
    *count = sweep.bracket.count;
    pool_free(&sweep.pool);
    return ok;
}

bool folds_find_checkpoints(MemoryPool *pool, const char *path, const char ***checkpoints,
                            size_t *count, Error *error)
{
    if (!count_folds(path, count, error))
        return false;
    *checkpoints = pool_alloc(pool, *count, sizeof **checkpoints);
    for (size_t i = 0; i < *count; i++) {
        const char *folder = path_join(pool, path, run_fold_name(i).text);
        RunInfo run;
        if (!run_inspect(pool, folder, &run, error)) {
            error_append(error, "; the average needs every fold, so train again, or name one");
            return false;
        }
        if (run.status != RUN_FINISHED)
            return fail(error, STATUS_DATA,
                        "%s: this fold has not finished; continue it with cnet train --resume",
                        folder);
        (*checkpoints)[i] = path_join(pool, folder, CHECKPOINT_LAST);
    }
    return true;
}
