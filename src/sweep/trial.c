#include "sweep/trial.h"

#include <errno.h>
#include <stdio.h>

#include "base/hash.h"
#include "base/text/hint.h"
#include "train/callbacks/monitor.h"

ShortText trial_name(const Search *search, size_t trial)
{
    if (search->is_folds)
        return run_fold_name(trial);
    int digits = (int)strlen(short_printf("%zu", search->space.trial_count).text);
    return short_printf("trial-%0*zu", digits, trial + 1);
}

char *trial_folder(MemoryPool *pool, const Search *search, size_t trial)
{
    return path_join(pool, search->folder, trial_name(search, trial).text);
}

/* Never null, so that the CNET_DATA_DIR of a resumed sweep has no say. */
static const char *data_dir_of(MemoryPool *pool, const Search *search, const Tree *spec)
{
    if (search->data_dir && !tree_get(tree_get(search->spec, "sweep"), "data.dir"))
        return search->data_dir;
    const Tree *dir = tree_get(tree_get(spec, "data"), "dir");
    return path_join(pool, path_folder(pool, search->spec_path),
                     dir && dir->kind == TREE_SCALAR ? dir->text : ".");
}

const char *trial_data_dir(MemoryPool *pool, const Search *search)
{
    return data_dir_of(pool, search, search->spec);
}

static bool read_spec(MemoryPool *pool, const Search *search, size_t trial, Spec *spec,
                      Error *error)
{
    const Tree *tree = space_apply(pool, &search->space, trial,
                                   tree_with(pool, search->spec, "sweep", NULL), error);
    if (!tree)
        return false;
    Overrides overrides = NO_OVERRIDES;
    overrides.data_dir = data_dir_of(pool, search, tree);
    if (!spec_read(pool, tree, search->spec_path, overrides, spec, error))
        return false;
    if (search->is_stored)
        spec_mark_stored(spec);
    return true;
}

static void add_trial_to_error(const Search *search, size_t trial, Error *error)
{
    if (search->is_folds) {
        if (trial) /* what fails in the first most likely fails in all */
            error_append(error, "\n  in %s", run_fold_name(trial).text);
        return;
    }
    MemoryPool pool = {0};
    error_append(error, "\n  in trial %zu of the sweep: %s", trial + 1,
                 space_describe(&pool, &search->space, trial, true));
    pool_free(&pool);
}

static bool check_metric(const Spec *spec, const Objective *objective, const char *metric,
                         Error *error)
{
    if (!data_has(&spec->data, SPLIT_VALIDATION))
        return fail_at(error, tree_place(spec->written, "data"),
                       "trials are ranked on validation data, never on the test split, and there "
                       "is none; set data.validation_split or data.validation");
    MemoryPool pool = {0};
    Hint hint = {.given = metric};
    bool found = false;
    for (size_t i = 0; i < objective_results(objective); i++) {
        const char *name =
            pool_printf(&pool, VALIDATION_PREFIX "%s", objective_result_name(objective, i));
        found |= text_equal(name, metric);
        hint_offer(&hint, name);
    }
    if (!found) {
        error_set(error, STATUS_USAGE, "--metric: '%s' is no result on the validation data",
                  metric);
        hint_explain_fully(&hint, error);
    }
    hint_free(&hint);
    pool_free(&pool);
    return found;
}

bool trial_check_spec(const Search *search, size_t trial, TrialFacts *facts, Error *error)
{
    Trainer trainer = {0};
    const Objective *objective = &trainer.network.objective;
    bool ok = read_spec(&trainer.network.pool, search, trial, &trainer.spec, error);
    if (ok)
        ok = trainer_build(&trainer, 1, 0, error);
    if (ok)
        ok = check_metric(&trainer.spec, objective, search->metric, error);
    if (ok) {
        facts->epochs = (size_t)trainer.spec.fit.epochs;
        facts->higher_is_better = objective_maximizes(objective, search->metric);
    } else {
        add_trial_to_error(search, trial, error);
    }
    trainer_close(&trainer);
    return ok;
}

bool trial_check_data(MemoryPool *pool, const Search *search, size_t trial, long threads,
                      Advice *advice, uint64_t *hash, Error *error)
{
    /* What else the first trial has to say speaks for all. */
    Trainer trainer = {
        .notices = trial == 0 ? advice->notices : NULL,
        .advice = advice,
        .dataset_cache = search->dataset_cache,
        .reads_as_version_1 = search->reads_as_version_1,
        .network.budget = search->budget,
    };
    bool ok = read_spec(pool, search, trial, &trainer.spec, error);
    if (ok)
        ok = trainer_prepare(&trainer, search->initial, threads, error);
    if (ok) {
        uint64_t hashes[] = {dataset_hash(trainer.train), dataset_hash(trainer.validation)};
        *hash = hash_bytes(hashes, sizeof hashes, *hash);
    } else {
        add_trial_to_error(search, trial, error);
    }
    trainer_close(&trainer);
    return ok;
}

/* Under a name that follows from its number, by which any later process finds it. */
static bool claim_run(MemoryPool *pool, const Search *search, const char *name, const char *path,
                      Run *run, Error *error)
{
    if (run_has_record(path))
        return run_reopen(pool, path, run, error);
    if (!run_create(pool, search->folder, name, run, error))
        return false;
    if (rename(run->path, path) != 0)
        return fail(error, STATUS_RESOURCE, "%s: cannot make this directory: %s", path,
                    strerror(errno));
    run->path = path;
    return true;
}

static bool open_trainer(MemoryPool *pool, const Search *search, size_t trial, Trainer *trainer,
                         Error *error)
{
    const char *path = trial_folder(pool, search, trial);
    Spec spec;
    if (!read_spec(pool, search, trial, &spec, error))
        return false;
    if (path_exists(path_join(pool, path, RUN_SPEC))) {
        Overrides overrides = {.epochs = -1, .seed = -1, .data_dir = spec.data.dir};
        return trainer_reopen(trainer, path, overrides, (long)search->threads, error);
    }
    trainer->spec = spec;
    trainer->reads_as_version_1 = search->reads_as_version_1;
    if (!trainer_prepare(trainer, search->initial, (long)search->threads, error))
        return false;
    if (!search->is_folds)
        json_object_set_new(trainer->record, "trial", json_integer((json_int_t)trial + 1));
    return claim_run(pool, search, spec.name, path, &trainer->run_writer.run, error);
}

TrialResult trial_run(const Search *search, TrialJob job)
{
    MemoryPool pool = {0};
    TrialResult result = {.trial = job.trial, .score = NAN};
    /* Advice on the spec was given when the trials were checked, and is not repeated. */
    Trainer trainer = {
        .dataset_cache = search->dataset_cache,
        .pause_after = job.epochs,
        .network.budget = search->budget,
    };
    Notices notices = {.quiet = true};
    bool ok = open_trainer(&pool, search, job.trial, &trainer, &result.error);
    trainer.notices = &notices;
    if (ok)
        ok = trainer_fit(&trainer, &result.error);

    const History *history = &trainer.state.history;
    const double *scores = history_find(history, search->metric);
    const double *seconds = history_find(history, "seconds");
    result.epochs = history->epochs;
    for (size_t epoch = 0; seconds && epoch < history->epochs; epoch++)
        result.seconds += seconds[epoch];
    if (ok) {
        result.error.status = STATUS_OK;
        result.kept_epoch = state_kept_epoch(&trainer.state);
        result.score = scores ? scores[result.kept_epoch - 1] : NAN;
    }
    trainer_close(&trainer);
    pool_free(&pool);
    return result;
}
