#include "exec/engine.h"

#include <stdlib.h>

#include "base/text/text.h"

#ifdef CNET_SANITIZED
#define VERIFIES true
#else
#define VERIFIES false
#endif

/* Leaves `value` as it is if the variable is unset or empty. */
static bool read_switch(const char *variable, bool *value, Error *error)
{
    const char *text = getenv(variable);
    if (!text || !*text)
        return true;
    if (!text_equal(text, "0") && !text_equal(text, "1"))
        return fail(error, STATUS_USAGE, "%s must be 0 or 1, not '%s'", variable, text);
    *value = text_equal(text, "1");
    return true;
}

bool engine_start(Engine *engine, long threads, size_t shards, Error *error)
{
    engine->fuse = true;
    if (!read_switch("CNET_FUSE", &engine->fuse, error))
        return false;
    engine->verify = VERIFIES;
    if (!engine->cluster.size)
        engine->cluster = cluster_alone();
    engine->threads =
        threads > 0 ? (size_t)threads : size_min(engine->cluster.cpus, ENGINE_MAX_SHARDS);
    engine->shards = shards ? shards : engine->threads;
    engine->kernels = kernels_choose(getenv("CNET_KERNELS"), error);
    if (!engine->kernels)
        return false;
    engine->team = team_new(engine->threads, engine->shards, error);
    return engine->team != NULL;
}

bool engine_limit_shards(Engine *engine, size_t most, Error *error)
{
    bool all_threads = false;
    if (!read_switch("CNET_ALL_THREADS", &all_threads, error))
        return false;
    if (all_threads || engine->shards <= most)
        return true;
    team_free(engine->team);
    engine->shards = most;
    engine->team = team_new(engine->threads, engine->shards, error);
    return engine->team != NULL;
}

Engine engine_standalone(void)
{
    return (Engine){.kernels = kernels_standalone(),
                    .fuse = true,
                    .verify = VERIFIES,
                    .threads = 1,
                    .shards = 1,
                    .cluster = {.size = 1, .neighbours = 1, .cpus = 1}};
}

void engine_stop(Engine *engine)
{
    team_free(engine->team);
    engine->team = NULL;
}
