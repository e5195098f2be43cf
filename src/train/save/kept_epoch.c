#include "train/save/kept_epoch.h"

#include <math.h>

#include "base/text/float_text.h"
#include "runtime/checkpoint.h"
#include "train/state.h"

/* The options of the callback that restores the best weights, or null; and its place in the list.
 */
static const Tree *find_restorer(const Tree *spec, size_t *index)
{
    const Tree *callbacks = tree_get(spec, "callbacks");
    for (*index = 0; callbacks && *index < callbacks->count; ++*index)
        if (tree_flag(callbacks->entries[*index].value, "restore_best_weights"))
            return callbacks->entries[*index].value;
    return NULL;
}

static const char *text_of(const Tree *options, const char *key)
{
    const Tree *value = tree_get(options, key);
    return value && value->kind == TREE_SCALAR ? value->text : "";
}

size_t kept_epoch_find(const Tree *spec, const json_t *state, const History *history)
{
    size_t index;
    const Tree *restorer = find_restorer(spec, &index);
    if (!restorer || !json_is_true(json_object_get(state, "restoring")))
        return 0;
    double unwatched;
    if (!number_parse(text_of(restorer, "start_from_epoch"), &unwatched))
        return 0;
    const json_t *callback = json_array_get(json_object_get(state, "callbacks"), index);
    double best = json_to_float(json_object_get(callback, "best"));
    const double *values = history_find(history, text_of(restorer, "monitor"));
    /* The best only ever improves, so it was set by the first watched epoch with that value. If no
     * value was finite, the best is NaN, and the first watched epoch is indeed the one kept. */
    for (size_t epoch = 0; values && epoch < history->epochs; epoch++) {
        bool is_best = isfinite(values[epoch]) ? values[epoch] == best : isnan(best);
        if ((double)epoch >= unwatched && is_best)
            return epoch + 1;
    }
    return 0;
}

static void set_from_state(json_t *record, const Tree *spec, const Checkpoint *checkpoint)
{
    json_t *state = json_loads(checkpoint_metadata(checkpoint, "state"), 0, NULL);
    History history = {0};
    Error ignored;
    if (state_read_history(&history, state, checkpoint->path, &ignored)) {
        size_t kept = kept_epoch_find(spec, state, &history);
        history_record_scores(&history, kept ? kept : history.epochs, record);
    }
    history_free(&history);
    json_decref(state);
}

json_t *kept_epoch_read_record(const RunInfo *run)
{
    json_t *record = run_info_record(run);
    json_t *epochs = json_object_get(record, "epochs");
    if (json_object_get(record, "kept_epoch") || !json_integer_value(epochs))
        return record;
    MemoryPool pool = {0};
    Checkpoint checkpoint = {0};
    Error ignored; /* a listing goes on without it */
    size_t index;
    const Tree *spec = tree_load(&pool, path_join(&pool, run->path, RUN_SPEC), &ignored);
    if (spec && !find_restorer(spec, &index))
        json_object_set(record, "kept_epoch", epochs);
    else if (spec &&
             checkpoint_open(&checkpoint, path_join(&pool, run->path, CHECKPOINT_LAST), &ignored))
        set_from_state(record, spec, &checkpoint);
    checkpoint_close(&checkpoint);
    pool_free(&pool);
    return record;
}
