/* Which trial trains next, and for how long. It touches no file and starts no process.
 *
 * Without halving there is one round. With it, each round has 1/factor of the trials of the one
 * before, the best of them, and brings them to factor times the epochs. A round begins when the one
 * before is over, so the result depends neither on how many train at once nor on who ends first. */
#pragma once

#include "base/memory.h"
#include "sweep/trial_job.h"

typedef enum TrialState { TRIAL_IDLE, TRIAL_TRAINING, TRIAL_DIVERGED, TRIAL_FAILED } TrialState;

typedef struct TrialProgress {
    TrialState state;
    size_t rounds; /* how many it has completed */
    size_t epochs;
    double score, seconds;
    const char *error; /* why it diverged or failed */
} TrialProgress;

typedef struct Bracket {
    TrialProgress *trials;
    size_t count;
    bool maximize;
    size_t factor, epochs; /* both 0 without halving; the epochs of the last round */
    size_t round_count;
    size_t round; /* under way; round_count when all is over */
} Bracket;

Bracket bracket_new(MemoryPool *pool, size_t count, bool maximize);

/* Makes as many rounds as leave one trial for the last and `min_epochs` for the first. */
void bracket_halve(Bracket *bracket, size_t factor, size_t epochs, size_t min_epochs);

/* How many trials a round has, and the epochs that it brings them to. */
size_t bracket_round_size(const Bracket *bracket, size_t round);
size_t bracket_epochs(const Bracket *bracket, size_t round);

/* False if nothing can start until another result is in. If no job is running either, then all is
 * over, or a failed trial holds up its round. */
bool bracket_next(Bracket *bracket, TrialJob *job);

/* A trial that diverged yields its place to the next best; an interrupted one is started again. */
void bracket_record(Bracket *bracket, MemoryPool *pool, const TrialResult *result);

/* Every trial's number, best first: those that got furthest, by score. */
size_t *bracket_ranking(const Bracket *bracket, MemoryPool *pool);

/* Whether the trial has a score that counts. */
bool bracket_is_ranked(const Bracket *bracket, size_t trial);

/* finished, pruned, waiting, running, diverged or failed. */
const char *bracket_status(const Bracket *bracket, size_t trial);
