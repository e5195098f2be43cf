#include "sweep/space.h"

#include <assert.h>
#include <float.h>

#include "base/hash.h"
#include "base/random.h"
#include "base/text/float_text.h"
#include "base/text/hint.h"
#include "spec/field.h"

#define MAX_BOUND 1e300 /* so that the width of a range is finite too */

enum { DRAW_DIGITS = 4 }; /* of a value that is drawn from a range */

static const char *const distribution_names[] = {
    [DISTRIBUTION_UNIFORM] = "uniform",
    [DISTRIBUTION_LOG_UNIFORM] = "log_uniform",
    [DISTRIBUTION_INT_UNIFORM] = "int_uniform",
};

bool space_is_within(const char *path, const char *outer)
{
    if (!text_starts_with(path, outer))
        return false;
    char next = path[strlen(outer)];
    return next == '.' || next == '\0';
}

static bool read_bound(const Tree *end, Distribution distribution, double *bound, Error *error)
{
    if (end->kind != TREE_SCALAR || !number_parse(end->text, bound) || !(fabs(*bound) <= MAX_BOUND))
        return fail_at(error, end->place, "each end of %s must be a finite number",
                       distribution_names[distribution]);
    if (distribution == DISTRIBUTION_LOG_UNIFORM && *bound <= 0)
        return fail_at(error, end->place,
                       "the ends of log_uniform must be above 0; uniform can reach %s", end->text);
    bool whole = *bound == floor(*bound) && fabs(*bound) <= SPACE_MAX_WHOLE;
    if (distribution == DISTRIBUTION_INT_UNIFORM && !whole)
        return fail_at(error, end->place,
                       "the ends of int_uniform must be whole numbers of up to 15 digits");
    return true;
}

static bool read_bounds(const Tree *bounds, SweepParam *param, Error *error)
{
    const char *name = distribution_names[param->distribution];
    if (bounds->kind != TREE_LIST || bounds->count != 2)
        return fail_at(error, bounds->place, "%s takes two numbers, as in {%s: [LOW, HIGH]}", name,
                       name);
    if (!read_bound(bounds->entries[0].value, param->distribution, &param->low, error))
        return false;
    if (!read_bound(bounds->entries[1].value, param->distribution, &param->high, error))
        return false;
    if (param->distribution == DISTRIBUTION_INT_UNIFORM && param->low <= param->high)
        param->size = (size_t)(param->high - param->low) + 1;
    else if (param->low >= param->high)
        return fail_at(error, bounds->place, "the first end of %s must be below the second", name);
    return true;
}

static bool read_range(const Tree *map, SweepParam *param, Error *error)
{
    if (map->count != 1 || tree_get(map, "type"))
        return fail_at(error, map->place,
                       "'%s' needs a list of values, or one range such as {uniform: [0, 1]}; a "
                       "value that is a map goes in brackets",
                       param->path);
    const TreeEntry *range = &map->entries[0];
    for (size_t i = DISTRIBUTION_UNIFORM; i < COUNT_OF(distribution_names); i++) {
        if (text_equal(range->key, distribution_names[i])) {
            param->distribution = (Distribution)i;
            return read_bounds(range->value, param, error);
        }
    }
    Hint hint = {.given = range->key};
    for (size_t i = DISTRIBUTION_UNIFORM; i < COUNT_OF(distribution_names); i++)
        hint_offer(&hint, distribution_names[i]);
    error_set_at(error, range->place, "'%s' is no kind of range", range->key);
    bool is_typo = hint_is_close(&hint);
    hint_explain(&hint, error);
    if (!is_typo)
        error_append(error, "; if it is a setting, write the path as %s.%s", param->path,
                     range->key);
    return false;
}

static bool read_param(MemoryPool *pool, const TreeEntry *entry, SweepParam *param, Error *error)
{
    const Tree *values = entry->value;
    *param = (SweepParam){.path = entry->key, .distribution = DISTRIBUTION_LIST, .written = values};
    if (space_is_within(param->path, "sweep") || text_equal(param->path, "logs.dir"))
        return fail_at(error, entry->place, "'%s' cannot differ between the trials of one sweep",
                       param->path);
    if (values->kind == TREE_MAP)
        return read_range(values, param, error);
    if (values->kind == TREE_SCALAR) {
        Tree *list = tree_new(pool, TREE_LIST, values->place);
        tree_add(pool, list, NULL, values);
        param->written = list;
    }
    param->size = param->written->count;
    if (!param->size)
        return fail_at(error, entry->place, "'%s' has no values to try; list some", param->path);
    return true;
}

static bool read_params(MemoryPool *pool, const Tree *section, SearchSpace *space, Error *error)
{
    if (section->kind != TREE_MAP || !section->count)
        return fail_at(error, section->place,
                       "sweep must map dotted paths to values, as in {fit.batch_size: [32, 64]}");
    if (section->count > SPACE_MAX_PARAMS)
        return fail_at(error, section->place, "%zu settings are past a sweep's limit of %d",
                       section->count, SPACE_MAX_PARAMS);
    SweepParam *params = pool_alloc(pool, section->count, sizeof *params);
    space->params = params;
    for (; space->param_count < section->count; space->param_count++) {
        SweepParam param;
        if (!read_param(pool, &section->entries[space->param_count], &param, error))
            return false;
        /* It goes before those that lie within it, or else a choice of optimizer would wipe out the
         * learning rate that was drawn for it. */
        size_t at = 0;
        while (at < space->param_count && !space_is_within(params[at].path, param.path))
            at++;
        memmove(params + at + 1, params + at, (space->param_count - at) * sizeof param);
        params[at] = param;
    }
    return true;
}

static const Tree *value_at(MemoryPool *pool, const SweepParam *param, size_t index)
{
    if (param->distribution == DISTRIBUTION_LIST)
        return param->written->entries[index].value;
    return tree_scalar(pool, short_printf("%.0f", param->low + (double)index).text,
                       param->written->place);
}

/* Rounded to what can be typed: four digits, and more only where a narrow range needs them. */
static const Tree *value_between(MemoryPool *pool, const SweepParam *param, double share)
{
    double low = param->low, high = param->high;
    double value = param->distribution == DISTRIBUTION_UNIFORM
                       ? low + share * (high - low)
                       : exp(log(low) + share * (log(high) - log(low)));
    double narrowness = fmax(fmax(fabs(low), fabs(high)) / (high - low), 1);
    int digits = (int)fmin(DRAW_DIGITS + log10(narrowness), DBL_DECIMAL_DIG);
    number_parse(short_printf("%.*g", digits, value).text, &value);
    return tree_scalar(pool, format_number(fmin(fmax(value, low), high)).text,
                       param->written->place);
}

static void fill_grid(MemoryPool *pool, SearchSpace *space)
{
    size_t stride = 1;
    for (size_t i = space->param_count; i-- > 0;) {
        const SweepParam *param = &space->params[i];
        assert(param->size);
        for (size_t trial = 0; trial < space->trial_count; trial++)
            space->values[trial * space->param_count + i] =
                value_at(pool, param, trial / stride % param->size);
        stride *= param->size;
    }
}

/* Each parameter has a stream of its own. Returns a hash that two draws share only if they are one
 * point of a grid. */
static uint64_t draw_point(MemoryPool *pool, const SearchSpace *space, uint64_t seed, uint64_t draw,
                           const Tree **values)
{
    uint64_t point = 0;
    for (size_t i = 0; i < space->param_count; i++) {
        const SweepParam *param = &space->params[i];
        Random random = {.key =
                             random_at(random_key(random_key(seed, "sweep"), param->path), draw)};
        uint64_t index = param->size ? random_below(&random, param->size) : draw;
        values[i] = param->size ? value_at(pool, param, index)
                                : value_between(pool, param, random_uniform(&random));
        point = hash_bytes(&index, sizeof index, point);
    }
    return point;
}

static void fill_draws(MemoryPool *pool, SearchSpace *space, uint64_t seed)
{
    uint64_t *points = pool_alloc(pool, space->trial_count, sizeof *points);
    for (size_t trial = 0, draw = 0; trial < space->trial_count; draw++) {
        points[trial] =
            draw_point(pool, space, seed, draw, space->values + trial * space->param_count);
        size_t first = 0;
        while (points[first] != points[trial])
            first++;
        if (first == trial) /* a point that an earlier trial has is drawn again */
            trial++;
    }
}

bool space_build(MemoryPool *pool, const Tree *section, size_t draws, uint64_t seed,
                 SearchSpace *space, Error *error)
{
    *space = (SearchSpace){0};
    if (!read_params(pool, section, space, error))
        return false;
    size_t grid = 1;
    for (size_t i = 0; i < space->param_count; i++) {
        const SweepParam *param = &space->params[i];
        if (!draws && param->distribution != DISTRIBUTION_LIST)
            return fail_at(error, param->written->place,
                           "a range has no grid; give --trials N to draw from it, or list the "
                           "values of '%s'",
                           param->path);
        grid = size_mul(grid, param->size ? param->size : SIZE_MAX);
    }
    space->trial_count = draws ? size_min(draws, grid) : grid;
    if (draws > SPACE_MAX_TRIALS)
        return fail(error, STATUS_USAGE, "--trials %zu is past the limit of %d", draws,
                    SPACE_MAX_TRIALS);
    if (space->trial_count > SPACE_MAX_TRIALS)
        return fail_at(error, section->place,
                       "this grid has %s%s trials, and the limit is %d; give --trials N to draw "
                       "some of them",
                       grid == SIZE_MAX ? "over " : "", format_count(grid).text, SPACE_MAX_TRIALS);
    space->values = pool_alloc(pool, space->trial_count * space->param_count, sizeof(Tree *));
    if (space->trial_count == grid)
        fill_grid(pool, space);
    else
        fill_draws(pool, space, seed);
    return true;
}

const Tree *space_apply(MemoryPool *pool, const SearchSpace *space, size_t trial, const Tree *spec,
                        Error *error)
{
    for (size_t i = 0; spec && i < space->param_count; i++)
        spec = tree_set(pool, spec, space->params[i].path, space_value(space, trial, i), error);
    return spec;
}

char *space_describe(MemoryPool *pool, const SearchSpace *space, size_t trial, bool with_places)
{
    Text text = {0};
    for (size_t i = 0; i < space->param_count; i++) {
        const Tree *value = space_value(space, trial, i);
        text_printf(&text, "%s%s=%s", i ? " " : "", space->params[i].path, tree_spell(pool, value));
        if (with_places)
            text_printf(&text, " (%s)", place_text(pool, value->place));
    }
    return text_finish(&text, pool);
}
