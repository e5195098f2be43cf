/* A sweep from its first trial to the files of its best. */
#include "sweep/sweep.h"

#include "base/os/atomic_file.h"
#include "base/os/console.h"
#include "base/os/interrupt.h"
#include "base/os/machine.h"
#include "sweep/folds.h"
#include "train/save/kept_epoch.h"

static void announce(const Sweep *sweep)
{
    const Bracket *bracket = &sweep->bracket;
    SweepWords words = sweep_words(sweep->search.is_folds);
    Text text = {0};
    text_printf(&text, "%zu %s in %s, %zu at a time on %zu thread%s each", bracket->count,
                bracket->count == 1 ? words.part : words.parts, sweep->run.path, sweep->jobs,
                sweep->search.threads, sweep->search.threads == 1 ? "" : "s");
    if (sweep->cluster.size > 1)
        text_printf(&text, ", on each of %zu ranks", sweep->cluster.size);
    console_say("%s", text_get(&text));
    text_free(&text);
    if (bracket->round_count > 1) {
        for (size_t round = 0; round < bracket->round_count; round++)
            text_printf(&text, "%s %zu to epoch %zu", round ? ", the best" : "all",
                        bracket_round_size(bracket, round), bracket_epochs(bracket, round));
        console_say("%s", text_get(&text));
        text_free(&text);
    }
}

static bool begin_directory(Sweep *sweep, json_t *command, Error *error)
{
    Run *run = &sweep->run;
    if (!run->path && !run_create(&sweep->pool, sweep->log_dir, sweep->name, run, error))
        return false;
    run_take_over(run);
    sweep->search.folder = run->path;
    const char *parts = sweep_words(sweep->search.is_folds).parts;
    json_object_update_missing_new(run->record, json_pack("{sO sI}", "command", command, parts,
                                                          (json_int_t)sweep->bracket.count));
    json_object_del(run->record, "error");
    if (!sweep_save(sweep, error))
        return false;
    return run_save(run, RUN_RUNNING, NULL, error);
}

bool sweep_begin(Sweep *sweep, json_t *command, Error *error)
{
    bool ok = begin_directory(sweep, command, error);
    json_decref(command);
    sweep->status = ok ? RUN_RUNNING : RUN_FAILED;
    if (ok && !sweep->notices->quiet)
        announce(sweep);
    return ok;
}

bool sweep_is_interrupted(const Sweep *sweep)
{
    return interrupt_pending() || status_is_signal(sweep->failure.status);
}

static void print_result(const Sweep *sweep, const TrialResult *result, size_t rank)
{
    const Search *search = &sweep->search;
    Status status = result->error.status;
    MemoryPool pool = {0};
    ShortText name = trial_name(search, result->trial);
    if (sweep->cluster.size > 1)
        name = short_printf("%s on rank %zu", name.text, rank);
    const char *values = "";
    if (!search->is_folds)
        values =
            pool_printf(&pool, "  %s", space_describe(&pool, &search->space, result->trial, false));
    ShortText kept = short_printf("  kept_epoch %zu", result->kept_epoch);
    if (status != STATUS_OK && status != STATUS_DIVERGED)
        notice_warn(sweep->notices, "%s failed: %s", name.text, result->error.message);
    else if (status == STATUS_DIVERGED && !sweep->notices->quiet)
        console_say("%s  epoch %zu  diverged%s", name.text, result->epochs + 1, values);
    else if (!sweep->notices->quiet)
        console_say("%s  epoch %zu  %s %#.4g  %s%s%s", name.text, result->epochs, search->metric,
                    result->score, format_duration(result->seconds).text, values,
                    result->kept_epoch < result->epochs ? kept.text : "");
    pool_free(&pool);
}

bool sweep_record(Sweep *sweep, const TrialResult *result, size_t rank, Error *error)
{
    Status status = result->error.status;
    bracket_record(&sweep->bracket, &sweep->pool, result);
    bool failed = status != STATUS_OK && status != STATUS_DIVERGED;
    if (status_is_signal(status) || (failed && sweep->failure.status == STATUS_OK)) {
        sweep->failure = result->error;
        error_prepend(&sweep->failure,
                      "%s failed: ", trial_name(&sweep->search, result->trial).text);
    }
    sweep->saved.results_since++;
    bool saved = sweep_save_if_due(sweep, error);
    if (!status_is_signal(status))
        print_result(sweep, result, rank);
    return saved;
}

static bool copy_file(const char *from, const char *name, const char *to, const char *new_name,
                      Error *error)
{
    MemoryPool pool = {0};
    Bytes content;
    bool ok = file_read_own(&pool, path_join(&pool, from, name), machine_memory(), STATUS_DATA,
                            &content, error);
    if (ok)
        ok = file_replace(path_join(&pool, to, new_name), content, ATOMIC_DEFAULT, error);
    pool_free(&pool);
    return ok;
}

/* Copies, so that the trials can be cleaned away. */
static bool adopt_best(Sweep *sweep, Error *error)
{
    MemoryPool *pool = &sweep->pool;
    size_t best = bracket_ranking(&sweep->bracket, pool)[0];
    if (!bracket_is_ranked(&sweep->bracket, best))
        return fail(error, STATUS_DIVERGED,
                    "every trial diverged; try lower learning rates, set optimizer.clipnorm or "
                    "rescale the inputs");
    const TrialProgress *progress = &sweep->bracket.trials[best];
    const char *from = trial_folder(pool, &sweep->search, best);
    const char *to = sweep->run.path;
    if (progress->rounds < sweep->bracket.round_count)
        notice_warn(sweep->notices, "the trials that got further diverged; %s has only %zu epochs",
                    from, progress->epochs);
    RunInfo info;
    if (!run_inspect(pool, from, &info, error))
        return false;
    if (!copy_file(from, CHECKPOINT_LAST, to, CHECKPOINT_LAST, error))
        return false;
    if (!copy_file(from, RUN_SPEC, to, RUN_SPEC, error))
        return false;
    if (!copy_file(from, RUN_SPEC, to, SWEEP_BEST_SPEC, error))
        return false;
    json_object_update_missing_new(sweep->run.record, kept_epoch_read_record(&info));
    return true;
}

static bool conclude(Sweep *sweep, Error *error)
{
    const char *command = sweep_words(sweep->search.is_folds).command;
    if (sweep->bracket.round == sweep->bracket.round_count)
        return sweep->search.is_folds ? folds_conclude(sweep, error) : adopt_best(sweep, error);
    if (sweep_is_interrupted(sweep))
        return fail(error, interrupt_pending() ? interrupt_pending() : sweep->failure.status,
                    "interrupted; continue with: cnet %s --resume %s", command, sweep->run.path);
    *error = sweep->failure;
    error_append(error, "\n  to try what failed again, and go on: cnet %s --resume %s", command,
                 sweep->run.path);
    return false;
}

bool sweep_end(Sweep *sweep, bool ok, Error *error)
{
    if (ok)
        ok = sweep_save(sweep, error);
    if (ok)
        ok = conclude(sweep, error);
    sweep->status = ok ? RUN_FINISHED : run_status_for(error->status);
    json_t *record = sweep->run.record;
    json_object_set_new(record, "seconds", json_float(clock_seconds() - sweep->began));
    if (!ok) {
        json_object_set_new(record, "error", json_text(error->message));
        Error ignored; /* the first failure stands */
        run_save(&sweep->run, sweep->status, NULL, &ignored);
        return false;
    }
    if (!run_save(&sweep->run, sweep->status, NULL, error)) {
        sweep->status = RUN_FAILED;
        return false;
    }
    return true;
}
