/* sweep.json, or folds.json: what the trials follow from, and how far each has come. */
#include "base/os/atomic_file.h"
#include "base/os/machine.h"
#include "sweep/sweep.h"

enum { MAX_RECORD_BYTES = 256 << 20, MAX_ROUNDS = 64 };

/* YAML's plain scalars as what they look like, so that scripts get numbers. */
static json_t *scalar_to_json(const Tree *scalar)
{
    const char *text = scalar->text;
    if (scalar->is_text)
        return json_text(text);
    if (text_equal(text, "true") || text_equal(text, "false"))
        return json_boolean(text_equal(text, "true"));
    double number;
    if (!number_parse(text, &number) || !isfinite(number))
        return json_text(text);
    if (number == floor(number) && fabs(number) <= SPACE_MAX_WHOLE)
        return json_integer((json_int_t)number);
    return json_float(number);
}

static json_t *value_to_json(const Tree *tree)
{
    if (tree->kind == TREE_NULL)
        return json_null();
    if (tree->kind == TREE_SCALAR)
        return scalar_to_json(tree);
    json_t *all = tree->kind == TREE_MAP ? json_object() : json_array();
    for (const TreeEntry *entry = tree->entries; entry < tree->entries + tree->count; entry++) {
        if (entry->key)
            json_object_set_new(all, entry->key, value_to_json(entry->value));
        else
            json_array_append_new(all, value_to_json(entry->value));
    }
    return all;
}

static json_t *values_to_json(const SearchSpace *space, size_t trial)
{
    json_t *values = json_object();
    for (size_t i = 0; i < space->param_count; i++)
        json_object_set_new(values, space->params[i].path,
                            value_to_json(space_value(space, trial, i)));
    return values;
}

json_t *sweep_trial_to_json(const Sweep *sweep, size_t trial)
{
    const TrialProgress *progress = &sweep->bracket.trials[trial];
    double score = progress->state == TRIAL_DIVERGED ? NAN : progress->score;
    json_t *json = json_object();
    json_object_set_new(json, "trial", json_integer((json_int_t)trial + 1));
    json_object_set_new(json, "status", json_string(bracket_status(&sweep->bracket, trial)));
    json_object_set_new(json, "rounds", json_integer((json_int_t)progress->rounds));
    json_object_set_new(json, "epochs", json_integer((json_int_t)progress->epochs));
    json_object_set_new(json, "score", json_float(score));
    json_object_set_new(json, "seconds", json_float(progress->seconds));
    json_object_set_new(json, "values", values_to_json(&sweep->search.space, trial));
    json_object_set_new(json, "error", json_text(progress->error));
    return json;
}

static json_t *search_to_json(const Search *search)
{
    Text spec = {0};
    tree_write(&spec, search->spec);
    json_t *json = json_object();
    json_object_set_new(json, "spec", json_text(text_get(&spec)));
    json_object_set_new(json, "spec_path", json_text(search->spec_path));
    json_object_set_new(json, "data_dir", json_text(search->data_dir));
    json_object_set_new(json, "init_weights", json_text(search->initial.path));
    json_object_set_new(json, "skip_mismatch", json_boolean(search->initial.only_matching));
    if (!search->reads_as_version_1)
        json_object_set_new(json, "reading_version", json_integer(DATA_READING_VERSION));
    json_object_set_new(json, "draws", json_integer((json_int_t)search->draws));
    json_object_set_new(json, "seed", json_integer((json_int_t)search->seed));
    json_object_set_new(json, "metric", json_text(search->metric));
    json_object_set_new(json, "threads", json_integer((json_int_t)search->threads));
    text_free(&spec);
    return json;
}

char *sweep_to_text(MemoryPool *pool, const Sweep *sweep)
{
    const Bracket *bracket = &sweep->bracket;
    json_t *trials = json_array();
    for (size_t i = 0; i < bracket->count; i++)
        json_array_append_new(trials, sweep_trial_to_json(sweep, i));
    json_t *record = json_object();
    json_object_set_new(record, "format_version", json_integer(SWEEP_FORMAT_VERSION));
    json_object_set_new(record, "search", search_to_json(&sweep->search));
    json_object_set_new(record, "data", json_text(sweep->data_hash));
    json_object_set_new(record, "maximize", json_boolean(bracket->maximize));
    json_object_set_new(record, "halving", json_integer((json_int_t)bracket->factor));
    json_object_set_new(record, "epochs", json_integer((json_int_t)bracket->epochs));
    json_object_set_new(record, "rounds", json_integer((json_int_t)bracket->round_count));
    json_object_set_new(record, "round", json_integer((json_int_t)bracket->round));
    json_object_set_new(record, "trials", trials);
    Text text = {0};
    json_write(&text, record, 2);
    text_add(&text, "\n");
    json_decref(record);
    return text_finish(&text, pool);
}

bool sweep_save(Sweep *sweep, Error *error)
{
    double start = clock_seconds();
    MemoryPool pool = {0};
    const char *text = sweep_to_text(&pool, sweep);
    const char *name = sweep_words(sweep->search.is_folds).record;
    bool ok = file_replace(path_join(&pool, sweep->run.path, name), (Bytes){text, strlen(text)},
                           ATOMIC_DEFAULT, error);
    pool_free(&pool);
    double end = clock_seconds();
    sweep->saved = (SweepSave){.round = sweep->bracket.round, .time = end, .seconds = end - start};
    return ok;
}

/* The record lists every trial, so saving it for every result would take time that grows with the
 * square of their number. A result that a kill keeps out of it is not lost: the trial's own run
 * gives it again. But only until that trial trains further, so each round begins with a save. */
bool sweep_save_if_due(Sweep *sweep, Error *error)
{
    enum { SAVES_A_ROUND = 16, WORK_PER_SAVE = 1000 };
    const SweepSave *saved = &sweep->saved;
    bool is_new_round = saved->round != sweep->bracket.round;
    bool has_many = saved->results_since * SAVES_A_ROUND >= sweep->bracket.count;
    bool is_cheap = clock_seconds() - saved->time > WORK_PER_SAVE * saved->seconds;
    if (is_new_round || has_many || (saved->results_since && is_cheap))
        return sweep_save(sweep, error);
    return true;
}

/* Reads a whole number, and returns whether it is there and within the bounds. */
static bool count_at(const json_t *object, const char *key, size_t least, size_t most,
                     size_t *count)
{
    const json_t *value = json_object_get(object, key);
    *count = (size_t)json_integer_value(value);
    return json_is_integer(value) && *count >= least && *count <= most;
}

static const char *text_at(MemoryPool *pool, const json_t *object, const char *key)
{
    const char *text = json_text_at(object, key, NULL);
    return text ? pool_text(pool, text) : NULL;
}

static bool read_search(MemoryPool *pool, const json_t *json, Search *search)
{
    const char *yaml = json_text_at(json, "spec", "");
    Error ignored;
    const char *origin = pool_printf(pool, "%s's spec", sweep_words(search->is_folds).record);
    search->spec = tree_parse(pool, (Bytes){yaml, strlen(yaml)}, origin, &ignored);
    search->spec_path = text_at(pool, json, "spec_path");
    search->data_dir = text_at(pool, json, "data_dir");
    search->initial.path = text_at(pool, json, "init_weights");
    search->initial.only_matching = json_is_true(json_object_get(json, "skip_mismatch"));
    search->reads_as_version_1 = !json_object_get(json, "reading_version");
    search->metric = text_at(pool, json, "metric");
    search->seed = (uint64_t)json_integer_value(json_object_get(json, "seed"));
    const Tree *section = tree_get(search->spec, "sweep");
    if (!section || !search->spec_path || !search->metric)
        return false;
    if (!count_at(json, "draws", 0, SPACE_MAX_TRIALS, &search->draws))
        return false;
    if (!count_at(json, "threads", 1, ENGINE_MAX_SHARDS, &search->threads))
        return false;
    return space_build(pool, section, search->draws, search->seed, &search->space, &ignored);
}

/* A trial that was running or had failed gets another go. */
static bool read_progress(MemoryPool *pool, const json_t *json, size_t most_rounds,
                          TrialProgress *progress)
{
    if (text_equal(json_text_at(json, "status", ""), "diverged")) {
        progress->state = TRIAL_DIVERGED;
        progress->error = text_at(pool, json, "error");
    }
    progress->score = json_to_float(json_object_get(json, "score"));
    progress->seconds = json_number_value(json_object_get(json, "seconds"));
    if (!count_at(json, "rounds", 0, most_rounds, &progress->rounds))
        return false;
    return count_at(json, "epochs", 0, INT32_MAX, &progress->epochs);
}

static bool read_bracket(MemoryPool *pool, const json_t *json, size_t count, Bracket *bracket)
{
    const json_t *trials = json_object_get(json, "trials");
    *bracket = bracket_new(pool, count, json_is_true(json_object_get(json, "maximize")));
    if (json_array_size(trials) != count)
        return false;
    if (!count_at(json, "rounds", 1, MAX_ROUNDS, &bracket->round_count))
        return false;
    if (!count_at(json, "round", 0, bracket->round_count, &bracket->round))
        return false;
    if (!count_at(json, "epochs", 0, INT32_MAX, &bracket->epochs))
        return false;
    size_t least_factor = bracket->round_count > 1 ? 2 : 0;
    if (!count_at(json, "halving", least_factor, INT64_MAX, &bracket->factor))
        return false;
    size_t most_rounds = size_min(bracket->round + 1, bracket->round_count);
    for (size_t i = 0; i < count; i++)
        if (!read_progress(pool, json_array_get(trials, i), most_rounds, &bracket->trials[i]))
            return false;
    return true;
}

/* The values are drawn again from the seed, and must be those that the trials were trained with. */
static bool draws_agree(const SearchSpace *space, const json_t *trials)
{
    bool same = true;
    for (size_t i = 0; same && i < space->trial_count; i++) {
        json_t *values = values_to_json(space, i);
        same = json_equal(values, json_object_get(json_array_get(trials, i), "values"));
        json_decref(values);
    }
    return same;
}

/* False if it is damaged. */
static bool read_record(Sweep *sweep, const json_t *record)
{
    MemoryPool *pool = &sweep->pool;
    sweep->data_hash = text_at(pool, record, "data");
    if (!sweep->data_hash)
        return false;
    if (!read_search(pool, json_object_get(record, "search"), &sweep->search))
        return false;
    if (!draws_agree(&sweep->search.space, json_object_get(record, "trials")))
        return false;
    return read_bracket(pool, record, sweep->search.space.trial_count, &sweep->bracket);
}

static bool sweep_from_json(Sweep *sweep, const json_t *record, const char *path, Error *error)
{
    json_int_t version = json_integer_value(json_object_get(record, "format_version"));
    if (version > SWEEP_FORMAT_VERSION)
        return fail(error, STATUS_DATA,
                    "%s: has format version %lld, but this cnet knows only up to %d; use a newer "
                    "cnet",
                    path, (long long)version, SWEEP_FORMAT_VERSION);
    SweepWords words = sweep_words(sweep->search.is_folds);
    if (version <= 0 || !read_record(sweep, record))
        return fail(error, STATUS_DATA,
                    "%s: is damaged, so the %s cannot go on; cnet runs %s still lists its %s", path,
                    words.whole, path_folder(&sweep->pool, path), words.parts);
    return true;
}

bool sweep_from_text(Sweep *sweep, Bytes text, const char *origin, Error *error)
{
    json_t *record = json_loadb(text.data, text.size, 0, NULL);
    bool ok = sweep_from_json(sweep, record, origin, error);
    json_decref(record);
    return ok;
}

bool sweep_load(Sweep *sweep, Error *error)
{
    const char *name = sweep_words(sweep->search.is_folds).record;
    const char *path = path_join(&sweep->pool, sweep->run.path, name);
    Bytes content;
    if (!file_read_own(&sweep->pool, path, MAX_RECORD_BYTES, STATUS_DATA, &content, error))
        return false;
    return sweep_from_text(sweep, content, path, error);
}
