/* Getting a Trainer ready to continue a run, and making sure that it is the same run. */
#include "base/os/inputs.h"
#include "train/ranks.h"
#include "train/save/train_checkpoint.h"
#include "train/setup/prepare.h"

/* The spec as text, less what a resume may change. */
static const char *fixed_part(MemoryPool *pool, Spec spec)
{
    spec_record_choice(pool, &spec, "fit.epochs", "");
    spec_record_choice(pool, &spec, "data.dir", "");
    return spec_text(pool, &spec);
}

static bool check_same_spec(const Checkpoint *checkpoint, const Spec *spec, const char *spec_path,
                            Error *error)
{
    MemoryPool pool = {0};
    Spec trained;
    bool ok = spec_from_checkpoint(&pool, checkpoint, NO_OVERRIDES, &trained, error);
    if (ok && !text_equal(fixed_part(&pool, trained), fixed_part(&pool, *spec)))
        ok = fail(error, STATUS_DATA,
                  "%s: is not the spec that %s was trained with; undo the change, or start a new "
                  "run from this one with --init-weights",
                  spec_path, checkpoint->path);
    pool_free(&pool);
    return ok;
}

static bool restore_checkpoint(Trainer *trainer, const Checkpoint *checkpoint,
                               const char *spec_path, Error *error)
{
    Network *network = &trainer->network;
    if (!check_same_spec(checkpoint, &trainer->spec, spec_path, error))
        return false;
    if (!checkpoint_load_decoding(checkpoint, network->decoding, error))
        return false;
    return train_checkpoint_restore(checkpoint, &trainer->spec, network, &trainer->state, error);
}

/* A run that was killed in its first epoch has no checkpoint, and starts again. */
static bool restore(Trainer *trainer, const char *spec_path, Error *error)
{
    const Run *run = &trainer->run_writer.run;
    const char *path = path_join(&trainer->network.pool, run->path, CHECKPOINT_LAST);
    json_int_t epochs = json_integer_value(json_object_get(run->record, "epochs"));
    if (epochs == 0 && !path_exists(path)) {
        InitialWeights initial = {
            .path = json_text_at(run->record, "init_weights", NULL),
            .only_matching = json_is_true(json_object_get(run->record, "skip_mismatch")),
        };
        return prepare_weights(trainer, initial, error);
    }
    Checkpoint checkpoint = {0};
    bool ok = checkpoint_open(&checkpoint, path, error);
    if (ok)
        ok = restore_checkpoint(trainer, &checkpoint, spec_path, error);
    checkpoint_close(&checkpoint);
    inputs_release(path);
    return ok;
}

/* Whether run.json has another value for `key` than this process would record. */
static bool has_changed(const Trainer *trainer, const char *key)
{
    const json_t *before = json_object_get(trainer->run_writer.run.record, key);
    return before && !json_equal(before, json_object_get(trainer->record, key));
}

static bool check_same_conditions(const Trainer *trainer, Error *error)
{
    if (has_changed(trainer, "data"))
        return fail(error, STATUS_DATA,
                    "%s: the data in %s has changed since this run began; point --data-dir at the "
                    "original, or start a new run from this one with --init-weights",
                    trainer->run_writer.run.path, trainer->spec.data.dir);
    static const char *const settings[] = {"version", "kernels", "fuse", "trunk", "ranks"};
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (has_changed(trainer, settings[i]))
            notice_note(trainer->notices,
                        "'%s' is not what run.json says this run began with, so it will round "
                        "differently from an unbroken run",
                        settings[i]);
    return true;
}

bool trainer_reopen(Trainer *trainer, const char *path, Overrides overrides, long threads,
                    Error *error)
{
    MemoryPool *pool = &trainer->network.pool;
    Run *run = &trainer->run_writer.run;
    /* Only the leader takes the run's lock. */
    bool opened =
        ranks_lead(trainer) ? run_reopen(pool, path, run, error) : run_read(pool, path, run, error);
    if (!opened)
        return false;
    const char *spec_path = path_join(pool, run->path, RUN_SPEC);
    if (!path_exists(spec_path))
        return fail(error, STATUS_DATA, "%s: ended before it had written its spec; train it afresh",
                    run->path);
    json_int_t shards = json_integer_value(json_object_get(run->record, "shards"));
    if (shards < 0 || shards > ENGINE_MAX_SHARDS)
        return fail(error, STATUS_DATA, "%s/" RUN_RECORD ": 'shards' is out of range", run->path);

    trainer->reads_as_version_1 = !json_object_get(run->record, "reading_version");
    if (!spec_load(pool, spec_path, overrides, &trainer->spec, error))
        return false;
    spec_mark_stored(&trainer->spec);
    inputs_release(spec_path);
    if (!prepare_model(trainer, threads, (size_t)shards, error))
        return false;
    if (!restore(trainer, spec_path, error))
        return false;
    size_t epochs_begun = trainer->state.epoch + (trainer->state.position > 0);
    if ((size_t)trainer->spec.fit.epochs < epochs_begun)
        return fail(error, STATUS_USAGE,
                    "%s: is already at epoch %zu; --epochs is the total, so give at least that",
                    run->path, epochs_begun);

    if (!trainer_has_work(trainer))
        return true;
    if (!prepare_data_and_programs(trainer, error))
        return false;
    return check_same_conditions(trainer, error);
}
