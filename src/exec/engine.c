#include "exec/engine.h"

#include <stdlib.h>

#include "base/text/text.h"

#ifdef CNET_SANITIZED
#define VERIFIES true
#else
#define VERIFIES false
#endif

bool engine_start(Engine *engine, long threads, size_t shards, Error *error)
{
    const char *fuse = getenv("CNET_FUSE");
    if (fuse && *fuse && !text_equal(fuse, "0") && !text_equal(fuse, "1"))
        return fail(error, STATUS_USAGE, "CNET_FUSE must be 0 or 1, not '%s'", fuse);
    engine->fuse = !fuse || !text_equal(fuse, "0");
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
