/* sweep.json: what the trials follow from, and how far each has come. */
#include "base/atomic_file.h"
#include "sweep/sweep.h"

enum { MAX_RECORD_BYTES = 256 << 20, MAX_ROUNDS = 64 };

/* YAML's plain scalars as what they look like, so that scripts get numbers. */
static json_t *value_to_json(const Tree *tree)
{
    if (tree->kind == TREE_NULL)
        return json_null();
    if (tree->kind == TREE_SCALAR) {
        double number;
        bool is_true = text_equal(tree->text, "true");
        if (!tree->is_text && (is_true || text_equal(tree->text, "false")))
            return json_boolean(is_true);
        if (tree->is_text || !number_parse(tree->text, &number) || !isfinite(number))
            return json_text(tree->text);
        return number == floor(number) && fabs(number) <= 1e15 ? json_integer((json_int_t)number)
                                                               : json_float(number);
    }
    json_t *all = tree->kind == TREE_MAP ? json_object() : json_array();
    for (const TreeEntry *entry = tree->entries; entry < tree->entries + tree->count; entry++) {
        if (entry->key)
            json_object_set_new(all, entry->key, value_to_json(entry->value));
        else
            json_array_append_new(all, value_to_json(entry->value));
    }
    return all;
}

static json_t *values_to_json(const Space *space, size_t trial)
{
    json_t *values = json_object();
    for (size_t i = 0; i < space->knob_count; i++)
        json_object_set_new(values, space->knobs[i].path,
                            value_to_json(space_value(space, trial, i)));
    return values;
}

json_t *sweep_trial_to_json(const Sweep *sweep, size_t trial)
{
    const Standing *standing = &sweep->bracket.trials[trial];
    json_t *values = values_to_json(&sweep->search.space, trial);
    return json_pack("{sI ss sI sI so so so so}", "trial", (json_int_t)trial + 1, "status",
                     bracket_status(&sweep->bracket, trial), "rounds", (json_int_t)standing->rounds,
                     "epochs", (json_int_t)standing->epochs, "score",
                     json_float(standing->state == TRIAL_DIVERGED ? NAN : standing->score),
                     "seconds", json_float(standing->seconds), "values", values, "error",
                     json_text(standing->error));
}

static json_t *search_to_json(const Search *search)
{
    Text spec = {0};
    tree_write(&spec, search->spec);
    json_t *json = json_pack(
        "{so so so so sb sI sI so sI}", "spec", json_text(text_get(&spec)), "spec_path",
        json_text(search->spec_path), "data_dir", json_text(search->data_dir), "init_weights",
        json_text(search->initial.path), "skip_mismatch", search->initial.only_matching, "draws",
        (json_int_t)search->draws, "seed", (json_int_t)search->seed, "metric",
        json_text(search->metric), "threads", (json_int_t)search->threads);
    text_free(&spec);
    return json;
}

char *sweep_to_text(MemoryPool *pool, const Sweep *sweep)
{
    const Bracket *bracket = &sweep->bracket;
    json_t *trials = json_array();
    for (size_t i = 0; i < bracket->count; i++)
        json_array_append_new(trials, sweep_trial_to_json(sweep, i));
    json_t *record = json_pack(
        "{si so ss sb sI sI sI sI so}", "format_version", SWEEP_FORMAT_VERSION, "search",
        search_to_json(&sweep->search), "data", sweep->data_hash, "maximize", bracket->maximize,
        "halving", (json_int_t)bracket->factor, "epochs", (json_int_t)bracket->epochs, "rounds",
        (json_int_t)bracket->round_count, "round", (json_int_t)bracket->round, "trials", trials);
    Text text = {0};
    json_write(&text, record, 2);
    text_add(&text, "\n");
    json_decref(record);
    return text_finish(&text, pool);
}

bool sweep_save(const Sweep *sweep, Error *error)
{
    MemoryPool pool = {0};
    const char *text = sweep_to_text(&pool, sweep);
    bool ok = file_replace(path_join(&pool, sweep->run.path, RUN_SWEEP),
                           (Bytes){text, strlen(text)}, ATOMIC_DEFAULT, error);
    pool_free(&pool);
    return ok;
}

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
    search->spec = tree_parse(pool, (Bytes){yaml, strlen(yaml)}, RUN_SWEEP "'s spec", &ignored);
    search->spec_path = text_at(pool, json, "spec_path");
    search->data_dir = text_at(pool, json, "data_dir");
    search->initial = (InitialWeights){text_at(pool, json, "init_weights"),
                                       json_is_true(json_object_get(json, "skip_mismatch"))};
    search->metric = text_at(pool, json, "metric");
    search->seed = (uint64_t)json_integer_value(json_object_get(json, "seed"));
    const Tree *section = tree_get(search->spec, "sweep");
    return section && search->spec_path && search->metric &&
           count_at(json, "draws", 0, SPACE_MAX_TRIALS, &search->draws) &&
           count_at(json, "threads", 1, ENGINE_MAX_SHARDS, &search->threads) &&
           space_build(pool, section, search->draws, search->seed, &search->space, &ignored);
}

/* A trial that was running or had failed gets another go. */
static bool read_standing(MemoryPool *pool, const json_t *json, size_t most_rounds,
                          Standing *standing)
{
    if (text_equal(json_text_at(json, "status", ""), "diverged")) {
        standing->state = TRIAL_DIVERGED;
        standing->error = text_at(pool, json, "error");
    }
    standing->score = json_to_float(json_object_get(json, "score"));
    standing->seconds = json_number_value(json_object_get(json, "seconds"));
    return count_at(json, "rounds", 0, most_rounds, &standing->rounds) &&
           count_at(json, "epochs", 0, INT32_MAX, &standing->epochs);
}

static bool read_bracket(MemoryPool *pool, const json_t *json, size_t count, Bracket *bracket)
{
    const json_t *trials = json_object_get(json, "trials");
    *bracket = bracket_new(pool, count, json_is_true(json_object_get(json, "maximize")));
    bool ok =
        json_array_size(trials) == count &&
        count_at(json, "rounds", 1, MAX_ROUNDS, &bracket->round_count) &&
        count_at(json, "round", 0, bracket->round_count, &bracket->round) &&
        count_at(json, "epochs", 0, INT32_MAX, &bracket->epochs) &&
        count_at(json, "halving", bracket->round_count > 1 ? 2 : 0, INT64_MAX, &bracket->factor);
    for (size_t i = 0; ok && i < count; i++)
        ok = read_standing(pool, json_array_get(trials, i),
                           size_min(bracket->round + 1, bracket->round_count), &bracket->trials[i]);
    return ok;
}

/* The values are drawn again from the seed, and must be those that the trials were trained with. */
static bool draws_agree(const Space *space, const json_t *trials)
{
    bool same = true;
    for (size_t i = 0; same && i < space->trial_count; i++) {
        json_t *values = values_to_json(space, i);
        same = json_equal(values, json_object_get(json_array_get(trials, i), "values"));
        json_decref(values);
    }
    return same;
}

static bool interpret(Sweep *sweep, const json_t *record, const char *path, Error *error)
{
    MemoryPool *pool = &sweep->pool;
    json_int_t version = json_integer_value(json_object_get(record, "format_version"));
    if (version > SWEEP_FORMAT_VERSION)
        return fail(error, STATUS_DATA,
                    "%s: has format version %lld, but this cnet knows only up to %d; use a newer "
                    "cnet",
                    path, (long long)version, SWEEP_FORMAT_VERSION);
    sweep->data_hash = text_at(pool, record, "data");
    return (version > 0 && sweep->data_hash &&
            read_search(pool, json_object_get(record, "search"), &sweep->search) &&
            draws_agree(&sweep->search.space, json_object_get(record, "trials")) &&
            read_bracket(pool, record, sweep->search.space.trial_count, &sweep->bracket)) ||
           fail(error, STATUS_DATA,
                "%s: is damaged, so the sweep cannot go on; cnet runs %s still lists its trials",
                path, path_folder(pool, path));
}

bool sweep_from_text(Sweep *sweep, Bytes text, const char *origin, Error *error)
{
    json_t *record = json_loadb(text.data, text.size, 0, NULL);
    bool ok = interpret(sweep, record, origin, error);
    json_decref(record);
    return ok;
}

bool sweep_load(Sweep *sweep, Error *error)
{
    const char *path = path_join(&sweep->pool, sweep->run.path, RUN_SWEEP);
    Bytes content;
    return file_read(&sweep->pool, path, MAX_RECORD_BYTES, STATUS_DATA, &content, error) &&
           sweep_from_text(sweep, content, path, error);
}
