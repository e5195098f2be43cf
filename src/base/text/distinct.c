#include "base/text/distinct.h"

#include "base/text/json.h"

/* Returns whether the name was free. A JSON object serves as a hash set. */
static bool claim(json_t *taken, const char *name)
{
    if (json_object_get(taken, name))
        return false;
    json_object_set_new_nocheck(taken, name, json_null());
    return true;
}

void distinct_names(MemoryPool *pool, const char **names, size_t count, const char *const *own)
{
    json_t *taken = json_object();
    for (; own && *own; own++)
        claim(taken, *own);
    /* All that can stay are claimed first, so that no new name displaces one of them. */
    bool *stays = pool_alloc(pool, count, sizeof *stays);
    for (size_t i = 0; i < count; i++)
        stays[i] = claim(taken, names[i]);
    for (size_t i = 0; i < count; i++) {
        const char *wanted = names[i];
        for (size_t number = 1; !stays[i]; number++) {
            names[i] = pool_printf(pool, "%s.%zu", wanted, number);
            stays[i] = claim(taken, names[i]);
        }
    }
    json_decref(taken);
}
