#include "sweep/bracket.h"

#include <math.h>

Bracket bracket_new(MemoryPool *pool, size_t count, bool maximize)
{
    TrialProgress *trials = pool_alloc(pool, count, sizeof *trials);
    for (size_t i = 0; i < count; i++)
        trials[i].score = NAN;
    return (Bracket){.trials = trials, .count = count, .maximize = maximize, .round_count = 1};
}

void bracket_halve(Bracket *bracket, size_t factor, size_t epochs, size_t min_epochs)
{
    bracket->factor = factor;
    bracket->epochs = epochs;
    for (size_t share = factor; share <= bracket->count && epochs / share >= min_epochs;
         share = size_mul(share, factor))
        bracket->round_count++;
}

static size_t shrink(size_t number, size_t factor, size_t times)
{
    while (times--)
        number = divide_up(number, factor);
    return number;
}

size_t bracket_round_size(const Bracket *bracket, size_t round)
{
    return shrink(bracket->count, bracket->factor, round);
}

size_t bracket_epochs(const Bracket *bracket, size_t round)
{
    return shrink(bracket->epochs, bracket->factor, bracket->round_count - 1 - round);
}

bool bracket_is_ranked(const Bracket *bracket, size_t trial)
{
    const TrialProgress *progress = &bracket->trials[trial];
    return progress->state == TRIAL_IDLE && isfinite(progress->score);
}

static bool beats(const Bracket *bracket, size_t first, size_t second)
{
    const TrialProgress *a = &bracket->trials[first], *b = &bracket->trials[second];
    if (!bracket_is_ranked(bracket, first) || !bracket_is_ranked(bracket, second))
        return bracket_is_ranked(bracket, first);
    if (a->rounds != b->rounds)
        return a->rounds > b->rounds;
    return bracket->maximize ? a->score > b->score : a->score < b->score;
}

bool bracket_next(Bracket *bracket, TrialJob *job)
{
    for (; bracket->round < bracket->round_count; bracket->round++) {
        size_t completed = 0;   /* the trials that are through this round */
        size_t unsettled = 0;   /* those that hold a place in it, but have no result */
        size_t best = SIZE_MAX; /* of those that could enter it */
        for (size_t i = 0; i < bracket->count; i++) {
            const TrialProgress *trial = &bracket->trials[i];
            completed += trial->rounds > bracket->round;
            unsettled += trial->state == TRIAL_TRAINING || trial->state == TRIAL_FAILED;
            bool eligible = trial->state == TRIAL_IDLE && trial->rounds == bracket->round;
            if (eligible && (best == SIZE_MAX || beats(bracket, i, best)))
                best = i;
        }
        if (best != SIZE_MAX &&
            completed + unsettled < bracket_round_size(bracket, bracket->round)) {
            bracket->trials[best].state = TRIAL_TRAINING;
            *job = (TrialJob){.trial = best, .epochs = bracket_epochs(bracket, bracket->round)};
            return true;
        }
        if (unsettled)
            break;
    }
    return false;
}

void bracket_record(Bracket *bracket, MemoryPool *pool, const TrialResult *result)
{
    TrialProgress *trial = &bracket->trials[result->trial];
    Status status = result->error.status;
    trial->state = TRIAL_IDLE;
    trial->epochs = size_max(trial->epochs, result->epochs);
    trial->seconds = fmax(trial->seconds, result->seconds);
    if (status == STATUS_OK) {
        trial->rounds++;
        trial->score = result->score;
    } else if (!status_is_signal(status)) {
        trial->state = status == STATUS_DIVERGED ? TRIAL_DIVERGED : TRIAL_FAILED;
        trial->error = pool_text(pool, result->error.message);
    }
}

/* By insertion, which keeps equals in the order of their numbers. */
size_t *bracket_ranking(const Bracket *bracket, MemoryPool *pool)
{
    size_t *order = pool_alloc(pool, bracket->count, sizeof *order);
    for (size_t trial = 0; trial < bracket->count; trial++) {
        size_t at = trial;
        for (; at && beats(bracket, trial, order[at - 1]); at--)
            order[at] = order[at - 1];
        order[at] = trial;
    }
    return order;
}

const char *bracket_status(const Bracket *bracket, size_t trial)
{
    static const char *const names[] = {
        [TRIAL_IDLE] = "waiting",
        [TRIAL_TRAINING] = "running",
        [TRIAL_DIVERGED] = "diverged",
        [TRIAL_FAILED] = "failed",
    };
    const TrialProgress *progress = &bracket->trials[trial];
    if (progress->state == TRIAL_IDLE && progress->rounds == bracket->round_count)
        return "finished";
    if (progress->state == TRIAL_IDLE && progress->rounds < bracket->round)
        return "pruned";
    return names[progress->state];
}
