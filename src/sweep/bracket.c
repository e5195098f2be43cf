#include "sweep/bracket.h"

#include <math.h>

Bracket bracket_new(MemoryPool *pool, size_t count, bool maximize)
{
    Standing *trials = pool_alloc(pool, count, sizeof *trials);
    for (size_t i = 0; i < count; i++)
        trials[i].score = NAN;
    return (Bracket){trials, count, maximize, .round_count = 1};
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

size_t bracket_places(const Bracket *bracket, size_t round)
{
    return shrink(bracket->count, bracket->factor, round);
}

size_t bracket_epochs(const Bracket *bracket, size_t round)
{
    return shrink(bracket->epochs, bracket->factor, bracket->round_count - 1 - round);
}

bool bracket_is_ranked(const Bracket *bracket, size_t trial)
{
    const Standing *standing = &bracket->trials[trial];
    return standing->state == TRIAL_IDLE && isfinite(standing->score);
}

static bool beats(const Bracket *bracket, size_t first, size_t second)
{
    const Standing *a = &bracket->trials[first], *b = &bracket->trials[second];
    if (!bracket_is_ranked(bracket, first) || !bracket_is_ranked(bracket, second))
        return bracket_is_ranked(bracket, first);
    if (a->rounds != b->rounds)
        return a->rounds > b->rounds;
    return bracket->maximize ? a->score > b->score : a->score < b->score;
}

bool bracket_next(Bracket *bracket, TrialJob *job)
{
    for (; bracket->round < bracket->round_count; bracket->round++) {
        size_t through = 0, unsettled = 0, best = SIZE_MAX;
        for (size_t i = 0; i < bracket->count; i++) {
            const Standing *trial = &bracket->trials[i];
            through += trial->rounds > bracket->round;
            unsettled += trial->state == TRIAL_TRAINING || trial->state == TRIAL_FAILED;
            if (trial->state == TRIAL_IDLE && trial->rounds == bracket->round &&
                (best == SIZE_MAX || beats(bracket, i, best)))
                best = i;
        }
        if (best != SIZE_MAX && through + unsettled < bracket_places(bracket, bracket->round)) {
            bracket->trials[best].state = TRIAL_TRAINING;
            *job = (TrialJob){best, bracket_epochs(bracket, bracket->round)};
            return true;
        }
        if (unsettled)
            break;
    }
    return false;
}

void bracket_record(Bracket *bracket, MemoryPool *pool, const Outcome *outcome)
{
    Standing *trial = &bracket->trials[outcome->trial];
    Status status = outcome->error.status;
    trial->state = TRIAL_IDLE;
    trial->epochs = size_max(trial->epochs, outcome->epochs);
    trial->seconds = fmax(trial->seconds, outcome->seconds);
    if (status == STATUS_OK) {
        trial->rounds++;
        trial->score = outcome->score;
    } else if (!status_is_signal(status)) {
        trial->state = status == STATUS_DIVERGED ? TRIAL_DIVERGED : TRIAL_FAILED;
        trial->error = pool_text(pool, outcome->error.message);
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
    static const char *const names[] = {"waiting", "running", "diverged", "failed"};
    const Standing *standing = &bracket->trials[trial];
    if (standing->state == TRIAL_IDLE && standing->rounds == bracket->round_count)
        return "finished";
    if (standing->state == TRIAL_IDLE && standing->rounds < bracket->round)
        return "pruned";
    return names[standing->state];
}
