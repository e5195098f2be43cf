#include "train/observe/result_names.h"

#include "base/text/distinct.h"

const char **result_names(MemoryPool *pool, const Objective *objective, const char *const *own)
{
    size_t count = objective_results(objective);
    const char **names = pool_alloc(pool, count, sizeof *names);
    for (size_t i = 0; i < count; i++)
        names[i] = objective_result_name(objective, i);
    distinct_names(pool, names, count, own);
    return names;
}

const char **result_names_in_tags(MemoryPool *pool, const Objective *objective)
{
    static const char *const own[] = {"learning_rate", "gradient_norm", "clipped", "penalty", NULL};
    return result_names(pool, objective, own);
}

const char **result_names_beside_validation(MemoryPool *pool, const Objective *objective)
{
    size_t count = objective_results(objective);
    const char **own = pool_alloc(pool, count + 1, sizeof *own);
    for (size_t i = 0; i < count; i++)
        own[i] = pool_printf(pool, "val_%s", objective_result_name(objective, i));
    return result_names(pool, objective, own);
}
