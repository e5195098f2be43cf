/* Getting a Sweep ready, and taking it apart. Running it is in sweep.c. */
#include "sweep/sweep.h"

#include <time.h>

#include "base/hash.h"
#include "base/os/machine.h"
#include "sweep/folds.h"

#define SECTION_PREFIX "sweep."
#define DEFAULT_METRIC "val_loss"

/* The command line wins over the sweep section: a setting that trials would overwrite becomes a
 * parameter with that one value. */
static const Tree *pin(Sweep *sweep, const Tree *spec, const char *path, const Tree *value)
{
    MemoryPool *pool = &sweep->pool;
    const Tree *section = tree_get(spec, "sweep");
    for (size_t i = 0; section && section->kind == TREE_MAP && i < section->count; i++) {
        if (space_is_within(path, section->entries[i].key)) {
            Tree *only = tree_new(pool, TREE_LIST, value->place);
            tree_add(pool, only, NULL, value);
            notice_note(sweep->notices, "%s is %s in every trial, as the command line says", path,
                        tree_spell(pool, value));
            return tree_with(pool, spec, "sweep", tree_with(pool, section, path, only));
        }
    }
    return spec;
}

static const Tree *pin_count(Sweep *sweep, const Tree *spec, const char *path, long count,
                             const char *option)
{
    if (count < 0)
        return spec;
    const Tree *value =
        tree_scalar(&sweep->pool, short_printf("%ld", count).text, (Place){.file = option});
    return pin(sweep, spec, path, value);
}

/* What `assignment` gives to `path`. */
static const Tree *assigned_value(MemoryPool *pool, const char *assignment, const char *path,
                                  Error *error)
{
    const Tree *value = tree_assign(pool, tree_new(pool, TREE_MAP, (Place){0}), assignment, error);
    for (const char *dot = path; value && dot; dot = strchr(dot + 1, '.'))
        value = value->entries[0].value;
    return value;
}

/* Applies each --set to the sweep section, and leaves in `overrides` those for the spec itself. The
 * dots of sweep.PATH belong to one key, and null takes that key out. */
static const Tree *assign_to_section(Sweep *sweep, const Tree *spec, Overrides *overrides,
                                     Error *error)
{
    MemoryPool *pool = &sweep->pool;
    const char **others = NULL;
    size_t other_count = 0;
    for (size_t i = 0; i < overrides->assignment_count; i++) {
        const char *assignment = overrides->assignments[i];
        const char *path = pool_printf(pool, "%.*s", (int)strcspn(assignment, "="), assignment);
        const Tree *value = assigned_value(pool, assignment, path, error);
        const Tree *section = tree_get(spec, "sweep");
        if (!value)
            return NULL;
        if (text_starts_with(path, SECTION_PREFIX)) {
            if (!section || section->kind != TREE_MAP)
                section = tree_new(pool, TREE_MAP, value->place);
            section = tree_with(pool, section, path + strlen(SECTION_PREFIX),
                                value->kind == TREE_NULL ? NULL : value);
            spec = tree_with(pool, spec, "sweep", section);
        } else if (text_equal(path, "sweep")) {
            spec = tree_with(pool, spec, "sweep", value);
        } else {
            spec = pin(sweep, spec, path, value);
            POOL_PUSH(pool, others, other_count, assignment);
        }
    }
    overrides->assignments = others;
    overrides->assignment_count = other_count;
    spec = pin_count(sweep, spec, "fit.epochs", overrides->epochs, "--epochs");
    return pin_count(sweep, spec, "seed", overrides->seed, "--seed");
}

static bool check_data_dir(const Search *search, const SweepRequest *request, Error *error)
{
    const Tree *swept = tree_get(tree_get(search->spec, "sweep"), "data.dir");
    if (swept && request->overrides.data_dir)
        return fail_at(error, swept->place, "data.dir is swept, so --data-dir cannot replace it");
    return true;
}

static void note_what_folds_ignore(const Sweep *sweep, const Tree *spec)
{
    const Tree *validation = tree_get(tree_get(spec, "data"), "validation");
    if (validation && validation->kind != TREE_NULL)
        notice_note(sweep->notices,
                    "ignoring data.validation; each fold validates on its share of data.train");
    if (tree_get(spec, "sweep"))
        notice_note(sweep->notices, "ignoring the sweep section; cnet sweep tries its values");
}

static bool read_search(Sweep *sweep, const char *path, const SweepRequest *request, Error *error)
{
    MemoryPool *pool = &sweep->pool;
    Overrides overrides = request->overrides;
    const Tree *tree = tree_load(pool, path, error);
    if (tree && tree->kind == TREE_MAP && request->is_folds) {
        note_what_folds_ignore(sweep, tree);
        tree = tree_with(pool, tree, "sweep", folds_section(pool, (size_t)request->folds));
        overrides = folds_overrides(pool, overrides, (size_t)request->folds);
    } else if (tree && tree->kind == TREE_MAP) {
        tree = assign_to_section(sweep, tree, &overrides, error);
    }
    if (!tree)
        return false;
    path = spec_home(path);
    Spec spec;
    if (!spec_read(pool, tree, path, overrides, &spec, error))
        return false;
    if (!spec_settle_log_dir(pool, &spec, error))
        return false;
    if (!spec.sweep)
        return fail(error, STATUS_USAGE,
                    "%s: has no sweep section; add one, as in sweep: {fit.batch_size: [32, 64]}",
                    path);
    const Tree *dir = tree_get(tree_get(spec.written, "data"), "dir");
    bool dir_is_imposed = dir && text_equal(dir->place.file, "--data-dir");
    const char *weights = request->initial.path;
    sweep->name = spec.name;
    sweep->log_dir = spec.logs.dir;
    sweep->search = (Search){
        .spec = spec.written,
        .spec_path = path_join(pool, path_absolute(pool, path_folder(pool, path)), path_name(path)),
        .data_dir = dir_is_imposed ? spec.data.dir : NULL,
        .initial.path = weights ? path_absolute(pool, weights) : NULL,
        .initial.only_matching = request->initial.only_matching,
        .draws = request->draws > 0 ? (size_t)request->draws : 0,
        .seed = (uint64_t)spec.seed,
        .metric = request->metric ? request->metric : DEFAULT_METRIC,
        .is_folds = request->is_folds,
    };
    Search *search = &sweep->search;
    if (!check_data_dir(search, request, error))
        return false;
    return space_build(pool, spec.sweep, search->draws, search->seed, &search->space, error);
}

static void advise(const Sweep *sweep, const SweepRequest *request)
{
    const SearchSpace *space = &sweep->search.space;
    if (space->trial_count < sweep->search.draws)
        notice_note(sweep->notices, "there are only %zu combinations, and each is tried once",
                    space->trial_count);
    if (request->halving > 0 && sweep->bracket.round_count == 1)
        notice_warn(sweep->notices,
                    "--halving %ld stops no trial early: that takes at least %ld trials, and %ld "
                    "times the epochs of --min-epochs",
                    request->halving, request->halving, request->halving);
    for (size_t i = 0; !request->metric && i < space->param_count; i++) {
        const SweepParam *param = &space->params[i];
        if (param->size != 1 &&
            (text_starts_with(param->path, "loss") || strstr(param->path, "regularizer"))) {
            notice_warn(sweep->notices,
                        "%s changes what " DEFAULT_METRIC " measures, so the trials' losses do not "
                        "compare; rank them on a metric, as with --metric val_accuracy",
                        param->path);
            return;
        }
    }
}

static bool check_specs(Sweep *sweep, const SweepRequest *request, Error *error)
{
    const Search *search = &sweep->search;
    TrialFacts first = {0}, facts;
    for (size_t trial = 0; trial < search->space.trial_count; trial++) {
        if (!trial_check_spec(search, trial, &facts, error))
            return false;
        if (trial == 0)
            first = facts;
        if (request->halving > 0 && facts.epochs != first.epochs)
            return fail_at(error, tree_place(search->spec, "sweep"),
                           "--halving decides the epochs, so fit.epochs cannot be swept too");
    }
    bool maximize =
        request->mode == DIRECTION_AUTO ? first.higher_is_better : request->mode == DIRECTION_MAX;
    if (maximize != first.higher_is_better)
        notice_warn(sweep->notices,
                    "a %s %s is better, so with this --mode the worst trial wins; leave --mode out",
                    first.higher_is_better ? "higher" : "lower", search->metric);
    sweep->bracket = bracket_new(&sweep->pool, search->space.trial_count, maximize);
    if (request->halving > 0)
        bracket_halve(&sweep->bracket, (size_t)request->halving, first.epochs,
                      request->min_epochs > 0 ? (size_t)request->min_epochs : 1);
    return true;
}

static size_t all_threads(const Sweep *sweep, const SweepRequest *request)
{
    return request->threads > 0 ? (size_t)request->threads
                                : size_min(sweep->cluster.cpus, ENGINE_MAX_SHARDS);
}

/* Leaves the data in the cache, and returns its hash; null on failure. */
static const char *check_data(Sweep *sweep, const SweepRequest *request, Error *error)
{
    long threads = (long)all_threads(sweep, request);
    MemoryLimits limits = cluster_memory_limits(&sweep->cluster);
    limits.ranks = 1; /* every rank's trials write their own checkpoints */
    sweep->search.budget = budget_open(limits, sweep->jobs, (size_t)threads);
    DatasetCache *dataset_cache = dataset_cache_new(sweep->notices);
    sweep->search.dataset_cache = dataset_cache;
    Advice advice = {.notices = sweep->notices};
    uint64_t hash = 0;
    bool ok = true;
    for (size_t trial = 0; ok && trial < sweep->search.space.trial_count; trial++) {
        MemoryPool pool = {0};
        size_t cached = dataset_cache_count(dataset_cache);
        ok = trial_check_data(&pool, &sweep->search, trial, threads, &advice, &hash, error);
        if (dataset_cache_count(dataset_cache) > cached)
            POOL_PUSH(&sweep->pool, sweep->spec_pools, sweep->spec_pool_count, pool);
        else
            pool_free(&pool);
    }
    advice_free(&advice);
    return ok ? pool_text(&sweep->pool, hash_digits(hash).text) : NULL;
}

/* A trial's threads decide its rounding, so a resumed sweep keeps them if it can. */
static void share_threads(Sweep *sweep, const SweepRequest *request)
{
    Search *search = &sweep->search;
    size_t all = all_threads(sweep, request);
    /* The trials that fit at once. A new sweep has not chosen their threads yet. */
    size_t room = all / size_min(size_max(search->threads, 1), all);
    size_t wanted = request->jobs > 0 ? (size_t)request->jobs : room;
    if (wanted > room)
        notice_note(sweep->notices,
                    "--jobs %zu would crowd the %zu thread%s; running %zu at a time", wanted, all,
                    all == 1 ? "" : "s", room);
    sweep->jobs =
        size_min(size_min(wanted, room), divide_up(search->space.trial_count, sweep->cluster.size));
    search->threads = search->threads ? size_min(search->threads, all) : all / sweep->jobs;
}

bool sweep_prepare(Sweep *sweep, const char *spec_path, const SweepRequest *request, Error *error)
{
    sweep->began = clock_seconds();
    if (!read_search(sweep, spec_path, request, error))
        return false;
    if (!check_specs(sweep, request, error))
        return false;
    advise(sweep, request);
    share_threads(sweep, request);
    sweep->data_hash = check_data(sweep, request, error);
    return sweep->data_hash != NULL;
}

/* The trials of a sweep that was just killed hold its lock a little longer. */
static void wait_for_lock(MemoryPool *pool, const char *path)
{
    enum { TRIES = 20, PAUSE_NANOSECONDS = 50 * 1000 * 1000 };
    for (int i = 0; i < TRIES; i++) {
        RunInfo info;
        Error ignored;
        if (!run_inspect(pool, path, &info, &ignored) || info.status != RUN_RUNNING)
            return;
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NANOSECONDS}, NULL);
    }
}

/* The best trial's files are needed at the end. */
static void forget_removed_trials(Sweep *sweep)
{
    Bracket *bracket = &sweep->bracket;
    bracket->round = size_min(bracket->round, bracket->round_count - 1);
    for (size_t i = 0; i < bracket->count; i++) {
        const char *folder = trial_folder(&sweep->pool, &sweep->search, i);
        if (bracket->trials[i].rounds == bracket->round_count && !run_has_record(folder)) {
            notice_note(sweep->notices, "%s is gone, and will be trained again", folder);
            bracket->trials[i].rounds--;
        }
    }
}

static bool check_no_trial_is_a_link(Sweep *sweep, Error *error)
{
    for (size_t i = 0; i < sweep->bracket.count; i++) {
        const char *folder = trial_folder(&sweep->pool, &sweep->search, i);
        if (path_is_link(folder))
            return fail(error, STATUS_DATA,
                        "%s: is a link, and none inside a sweep is followed; put the trial itself "
                        "there, or remove the link",
                        folder);
    }
    return true;
}

bool sweep_reopen(Sweep *sweep, const char *path, const SweepRequest *request, Error *error)
{
    MemoryPool *pool = &sweep->pool;
    sweep->search.is_folds = request->is_folds;
    if (!request->is_folds && run_has_record(path) && !run_is_sweep(path))
        return fail(error, STATUS_DATA,
                    "%s: is a run but no sweep, as it has no " RUN_SWEEP
                    "; continue it with cnet train --resume",
                    path);
    wait_for_lock(pool, path);
    if (!run_reopen(pool, path, &sweep->run, error))
        return false;
    if (!sweep_load(sweep, error))
        return false;
    sweep->search.folder = sweep->run.path;
    sweep->search.is_stored = true;
    sweep->began =
        clock_seconds() - json_number_value(json_object_get(sweep->run.record, "seconds"));
    if (text_equal(json_text_at(sweep->run.record, "status", ""), run_status_name(RUN_FINISHED))) {
        sweep->status = RUN_FINISHED;
        return true;
    }
    if (request->overrides.data_dir)
        sweep->search.data_dir = path_absolute(pool, request->overrides.data_dir);
    if (!check_data_dir(&sweep->search, request, error))
        return false;
    if (!check_no_trial_is_a_link(sweep, error))
        return false;
    forget_removed_trials(sweep);
    share_threads(sweep, request);
    const char *hash = check_data(sweep, request, error);
    if (!hash)
        return false;
    SweepWords words = sweep_words(request->is_folds);
    if (!text_equal(hash, sweep->data_hash))
        return fail(error, STATUS_DATA,
                    "%s: the data has changed since this %s began, so its %s would not "
                    "compare; point --data-dir at the original, or start a new %s",
                    path, words.whole, words.parts, words.whole);
    return true;
}

bool sweep_copy(Sweep *sweep, const char *record, const SweepRequest *request, Error *error)
{
    sweep->search.is_folds = request->is_folds;
    if (!sweep_from_text(sweep, (Bytes){record, strlen(record)}, "rank 0's " RUN_SWEEP, error))
        return false;
    sweep->search.is_stored = request->resumes;
    share_threads(sweep, request);
    const char *hash = check_data(sweep, request, error);
    if (!hash)
        return false;
    if (!text_equal(hash, sweep->data_hash))
        return fail(error, STATUS_DATA,
                    "the data is not what rank 0 has, so the trials would not compare; give "
                    "every machine the same files");
    return true;
}

void sweep_close(Sweep *sweep)
{
    run_close(&sweep->run);
    dataset_cache_free(sweep->search.dataset_cache);
    for (size_t i = 0; i < sweep->spec_pool_count; i++)
        pool_free(&sweep->spec_pools[i]);
    pool_free(&sweep->pool);
}
