#include "runs/writer.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "base/os/atomic_file.h"
#include "base/os/machine.h"

/* Submitting waits while so many are due, so a slow disk cannot fill the memory. */
enum { QUEUE_LENGTH = 32 };

typedef struct QueuedJob {
    MemoryPool pool; /* of what was copied */
    WriteJob job;
} QueuedJob;

struct Writer {
    pthread_t thread;
    pthread_mutex_t mutex; /* guards all that follows */
    pthread_cond_t changed;
    QueuedJob queue[QUEUE_LENGTH]; /* job n is at n % QUEUE_LENGTH */
    size_t submitted, done;
    bool stopping;
    double seconds;
    Error failure;
};

/* Returns the seconds spent on the disk. */
static double perform(const WriteJob *job, Error *error)
{
    if (job->prepare)
        job->prepare(job->context);
    double start = clock_seconds();
    bool ok = true;
    for (size_t i = 0; ok && i < job->path_count; i++)
        ok = job->appends ? file_append(job->paths[i], job->content, error)
                          : file_replace(job->paths[i], job->content, ATOMIC_DEFAULT, error);
    return clock_seconds() - start;
}

static void *serve(void *argument)
{
    Writer *writer = argument;
    Error failure = {0};
    pthread_mutex_lock(&writer->mutex);
    while (!writer->stopping || writer->done < writer->submitted) {
        if (writer->done == writer->submitted) {
            pthread_cond_wait(&writer->changed, &writer->mutex);
            continue;
        }
        QueuedJob *next = &writer->queue[writer->done % QUEUE_LENGTH];
        pthread_mutex_unlock(&writer->mutex);
        double seconds = failure.status == STATUS_OK ? perform(&next->job, &failure) : 0;
        pthread_mutex_lock(&writer->mutex);
        pool_free(&next->pool);
        writer->seconds += seconds;
        writer->failure = failure;
        writer->done++;
        pthread_cond_broadcast(&writer->changed);
    }
    pthread_mutex_unlock(&writer->mutex);
    return NULL;
}

static void release(Writer *writer)
{
    pthread_cond_destroy(&writer->changed);
    pthread_mutex_destroy(&writer->mutex);
    free(writer);
}

Writer *writer_start(Error *error)
{
    Writer *writer = memory_new(1, sizeof *writer);
    pthread_mutex_init(&writer->mutex, NULL);
    pthread_cond_init(&writer->changed, NULL);
    sigset_t all, before; /* the thread inherits the mask, and so leaves signals to its owner */
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int cause = pthread_create(&writer->thread, NULL, serve, writer);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!cause)
        return writer;
    release(writer);
    error_set(error, STATUS_RESOURCE, "cannot start a thread to write files: %s", strerror(cause));
    return NULL;
}

/* Waits until `jobs` are done. Only the caller's thread changes `submitted`, so it may read that
 * without the mutex. */
static bool wait_for(Writer *writer, size_t jobs, Error *error)
{
    pthread_mutex_lock(&writer->mutex);
    while (writer->done < jobs)
        pthread_cond_wait(&writer->changed, &writer->mutex);
    bool ok = writer->failure.status == STATUS_OK;
    if (!ok)
        *error = writer->failure;
    pthread_mutex_unlock(&writer->mutex);
    return ok;
}

/* The oldest job that the queue still holds after so many were submitted. */
static size_t oldest_after(size_t submitted)
{
    return submitted - size_min(submitted, QUEUE_LENGTH);
}

static bool enqueue(Writer *writer, WriteJob job, bool copy, Error *error)
{
    if (!wait_for(writer, oldest_after(writer->submitted + 1), error))
        return false;
    MemoryPool pool = {0};
    const char **paths = pool_alloc(&pool, job.path_count, sizeof *paths);
    for (size_t i = 0; i < job.path_count; i++)
        paths[i] = pool_text(&pool, job.paths[i]);
    job.paths = paths;
    if (copy)
        job.content.data = pool_copy(&pool, job.content.data, job.content.size);
    pthread_mutex_lock(&writer->mutex);
    writer->queue[writer->submitted % QUEUE_LENGTH] = (QueuedJob){.pool = pool, .job = job};
    writer->submitted++;
    pthread_cond_broadcast(&writer->changed);
    pthread_mutex_unlock(&writer->mutex);
    return true;
}

bool writer_submit(Writer *writer, WriteJob job, Error *error)
{
    return enqueue(writer, job, false, error);
}

bool writer_submit_copy(Writer *writer, const char *path, Bytes content, Error *error)
{
    WriteJob job = {.paths = &path, .path_count = 1, .content = content};
    return enqueue(writer, job, true, error);
}

bool writer_submit_append(Writer *writer, const char *path, Bytes content, Error *error)
{
    WriteJob job = {.paths = &path, .path_count = 1, .content = content, .appends = true};
    return enqueue(writer, job, true, error);
}

bool writer_reclaim(Writer *writer, Bytes content, Error *error)
{
    size_t needed = 0;
    for (size_t n = oldest_after(writer->submitted); n < writer->submitted; n++)
        if (writer->queue[n % QUEUE_LENGTH].job.content.data == content.data)
            needed = n + 1;
    return wait_for(writer, needed, error);
}

bool writer_wait(Writer *writer, Error *error)
{
    return wait_for(writer, writer->submitted, error);
}

double writer_seconds(Writer *writer)
{
    pthread_mutex_lock(&writer->mutex);
    double seconds = writer->seconds;
    pthread_mutex_unlock(&writer->mutex);
    return seconds;
}

void writer_stop(Writer *writer)
{
    if (!writer)
        return;
    pthread_mutex_lock(&writer->mutex);
    writer->stopping = true;
    pthread_cond_broadcast(&writer->changed);
    pthread_mutex_unlock(&writer->mutex);
    pthread_join(writer->thread, NULL);
    release(writer);
}
