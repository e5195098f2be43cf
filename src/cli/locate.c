#include "cli/locate.h"

#include "base/os/inputs.h"
#include "base/os/pipe.h"
#include "base/text/hint.h"
#include "data/sources/inherit.h"
#include "runs/run.h"
#include "sweep/folds.h"

static const char *operand_of(const Invocation *call)
{
    return call->operand ? call->operand : RUN_DEFAULT_LOG_DIR;
}

static bool has_spec_ending(const char *path)
{
    return text_ends_with(path, ".yaml") || text_ends_with(path, ".yml");
}

static bool names_spec(const char *path)
{
    if (!path_exists(path))
        return has_spec_ending(path);
    return !path_is_folder(path) && !checkpoint_recognize(path);
}

static bool names_checkpoint(const char *path)
{
    return !path_is_folder(path) && checkpoint_recognize(path);
}

static bool find_run(Invocation *call, RunInfo *run, Error *error)
{
    const char *path = operand_of(call);
    if (call->operand && !path_exists(path) && !names_spec(path))
        return fail(error, STATUS_DATA,
                    "%s: there is no such checkpoint, run, log directory or spec", path);
    if (run_has_record(path))
        return run_inspect(call->pool, path, run, error);
    if (!names_spec(path))
        return run_newest(call->pool, path, NULL, run, error);
    Spec spec;
    if (!spec_load(call->pool, path, NO_OVERRIDES, &spec, error)) {
        if (text_ends_with(path, ".keras") || text_ends_with(path, ".h5"))
            error_set(error, STATUS_USAGE,
                      "%s: if this is a model that Keras saved, convert it with cnet-from-keras; "
                      "see cnet-keras(7)",
                      path);
        else if (!has_spec_ending(path) && !text_ends_with(path, ".json"))
            error_append(error, "; if this is data and not a MODEL, give it as --x %s", path);
        return false;
    }
    if (!spec_settle_log_dir(call->pool, &spec, error))
        return false;
    return run_newest(call->pool, spec.logs.dir, spec.name, run, error);
}

static bool find_run_with_model(Invocation *call, RunInfo *run, Error *error)
{
    if (!find_run(call, run, error))
        return false;
    /* Not all of these are read, but none can be had again. */
    static const char *const own[] = {RUN_RECORD, RUN_SPEC, RUN_HISTORY, CHECKPOINT_BEST};
    for (size_t i = 0; i < COUNT_OF(own); i++)
        inputs_add(path_join(call->pool, run->path, own[i]));
    if (run->status != RUN_FINISHED && run_is_sweep(run->path))
        return fail(
            error, STATUS_DATA,
            "%s: this sweep has not finished, so it has no best trial; continue it with cnet "
            "sweep --resume, or name one of its trials",
            run->path);
    if (run->status != RUN_FINISHED && run_is_folds(run->path))
        return fail(error, STATUS_DATA,
                    "%s: this cross-validation has not finished; continue it with cnet train "
                    "--resume, or name the run of one of its folds",
                    run->path);
    return true;
}

static const char *checkpoint_of_run(Invocation *call, RunInfo run, Error *error)
{
    const char *path = path_join(call->pool, run.path, CHECKPOINT_LAST);
    const char *status = run.killed ? "killed" : run_status_name(run.status);
    if (run.status == RUN_FINISHED)
        return path;
    if (!run_has_record(operand_of(call))) {
        error_set(error, STATUS_DATA,
                  "%s: the newest run did not finish (%s); resume it, train again, or name the run "
                  "or checkpoint that you mean",
                  run.path, status);
        return NULL;
    }
    notice_warn(&call->notices, "%s did not finish (%s); using its last checkpoint", run.path,
                status);
    return path;
}

bool locate_files_of_model(Invocation *call, ModelFiles *files, Error *error)
{
    *files = (ModelFiles){0};
    const char *path = call->operand;
    const char *file = pipe_as_file(operand_of(call), error);
    if (!file)
        return false;
    if (!names_checkpoint(file)) {
        RunInfo run;
        if (!find_run_with_model(call, &run, error))
            return false;
        if (run_is_folds(run.path))
            files->folds_dir = run.path;
        path = files->folds_dir ? run.path : checkpoint_of_run(call, run, error);
        if (!path)
            return false;
        if (!run_has_record(operand_of(call)))
            notice_note(&call->notices, "using %s", path);
        file = path;
    }
    json_object_set_new(call->result, "checkpoint", json_text(path));
    Texts *checkpoints = &files->checkpoints;
    if (files->folds_dir)
        return folds_find_checkpoints(call->pool, path, &checkpoints->items, &checkpoints->count,
                                      error);
    POOL_PUSH(call->pool, checkpoints->items, checkpoints->count, file);
    return true;
}

bool locate_load(const Invocation *call, const char *path, Overrides overrides, Spec *spec,
                 Network *network, Error *error)
{
    Checkpoint checkpoint = {0};
    bool ok = checkpoint_open(&checkpoint, path, error);
    if (ok)
        ok = spec_from_checkpoint(&network->pool, &checkpoint, overrides, spec, error);
    if (ok)
        ok = network_load(network, &checkpoint, call->threads, error);
    if (ok)
        inherit_stated_dialect(network->decoding, &spec->data.train);
    checkpoint_close(&checkpoint);
    return ok;
}

bool locate_trained(Invocation *call, Overrides overrides, Spec *spec, Network *network,
                    Error *error)
{
    ModelFiles files;
    if (!locate_files_of_model(call, &files, error))
        return false;
    if (files.folds_dir)
        return run_refuse_folds(files.folds_dir, "this command", error);
    return locate_load(call, files.checkpoints.items[0], overrides, spec, network, error);
}

bool locate_split(const char *name, SplitName *split, Error *error)
{
    static const char *const names[] = {
        [SPLIT_TRAIN] = "train", [SPLIT_VALIDATION] = "validation", [SPLIT_TEST] = "test"};
    Hint hint = {.given = name};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (text_equal(names[i], name)) {
            *split = (SplitName)i;
            return true;
        }
    }
    for (size_t i = 0; i < COUNT_OF(names); i++)
        hint_offer(&hint, names[i]);
    error_set(error, STATUS_USAGE, "--split: there is no split '%s'", name);
    hint_explain_fully(&hint, error);
    return false;
}

bool locate_spec(Invocation *call, Overrides overrides, MemoryPool *pool, Spec *spec, Error *error)
{
    const char *path = operand_of(call);
    if (names_checkpoint(path)) {
        Checkpoint checkpoint = {0};
        bool ok = checkpoint_open(&checkpoint, path, error);
        if (ok)
            ok = spec_from_checkpoint(pool, &checkpoint, overrides, spec, error);
        checkpoint_close(&checkpoint);
        return ok;
    }
    if (names_spec(path))
        return spec_load(pool, path, overrides, spec, error);
    RunInfo run;
    if (!find_run_with_model(call, &run, error))
        return false;
    if (run_is_folds(run.path))
        return run_refuse_folds(run.path, "this command", error);
    if (!spec_load(pool, path_join(call->pool, run.path, RUN_SPEC), overrides, spec, error))
        return false;
    spec_mark_stored(spec);
    return true;
}

const char *locate_weights(MemoryPool *pool, const char *path)
{
    return path && run_has_record(path) && !run_is_folds(path)
               ? path_join(pool, path, CHECKPOINT_LAST)
               : path;
}

bool locate_check_output(const char *command, const char *option, const char *path,
                         const char *example, Error *error)
{
    bool is_spec = has_spec_ending(path);
    if (!is_spec && !text_ends_with(path, ".safetensors"))
        return true;
    return fail(error, STATUS_USAGE,
                "%s %s: that is a %s's name; give the file to write, as in cnet %s %s %s %s",
                option, path, is_spec ? "spec" : "checkpoint", command, path, option, example);
}
