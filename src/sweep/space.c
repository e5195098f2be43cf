#include "sweep/space.h"

#include <assert.h>

#include "base/float_text.h"
#include "base/hash.h"
#include "base/hint.h"
#include "base/random.h"
#include "spec/field.h"

#define LARGEST_WHOLE 1e15 /* a double holds every whole number up to here */

static const char *const spread_names[] = {NULL, "uniform", "log_uniform", "int_uniform"};

bool space_is_within(const char *path, const char *outer)
{
    return text_starts_with(path, outer) && strchr(".", path[strlen(outer)]);
}

static bool read_bounds(const Tree *bounds, Knob *knob, Error *error)
{
    const char *name = spread_names[knob->spread];
    if (bounds->kind != TREE_LIST || bounds->count != 2)
        return fail_at(error, bounds->place, "%s takes two numbers, as in {%s: [LOW, HIGH]}", name,
                       name);
    double *ends[] = {&knob->low, &knob->high};
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        const Tree *end = bounds->entries[i].value;
        if (end->kind != TREE_SCALAR || !number_parse(end->text, ends[i]) ||
            !(fabs(*ends[i]) <= 1e300))
            return fail_at(error, end->place, "each end of %s must be a finite number", name);
        if (knob->spread == SPREAD_LOG_UNIFORM && *ends[i] <= 0)
            return fail_at(error, end->place,
                           "the ends of log_uniform must be above 0; uniform can reach %s",
                           end->text);
        if (knob->spread == SPREAD_INT_UNIFORM &&
            (*ends[i] != floor(*ends[i]) || fabs(*ends[i]) > LARGEST_WHOLE))
            return fail_at(error, end->place,
                           "the ends of int_uniform must be whole numbers of up to 15 digits");
    }
    if (knob->spread == SPREAD_INT_UNIFORM && knob->low <= knob->high)
        knob->size = (size_t)(knob->high - knob->low) + 1;
    return knob->size || knob->low < knob->high ||
           fail_at(error, bounds->place, "the first end of %s must be below the second", name);
}

static bool read_range(const Tree *map, Knob *knob, Error *error)
{
    if (map->count != 1 || tree_get(map, "type"))
        return fail_at(error, map->place,
                       "'%s' needs a list of values, or one range such as {uniform: [0, 1]}; a "
                       "value that is a map goes in brackets",
                       knob->path);
    const TreeEntry *range = &map->entries[0];
    for (knob->spread = SPREAD_UNIFORM; knob->spread < COUNT_OF(spread_names); knob->spread++)
        if (text_equal(range->key, spread_names[knob->spread]))
            return read_bounds(range->value, knob, error);
    Hint hint = {.given = range->key};
    for (size_t i = SPREAD_UNIFORM; i < COUNT_OF(spread_names); i++)
        hint_offer(&hint, spread_names[i]);
    error_set_at(error, range->place, "'%s' is no kind of range", range->key);
    bool is_typo = hint_is_close(&hint);
    hint_explain(&hint, error);
    if (!is_typo)
        error_append(error, "; if it is a setting, write the path as %s.%s", knob->path,
                     range->key);
    return false;
}

static bool read_knob(MemoryPool *pool, const TreeEntry *entry, Knob *knob, Error *error)
{
    const Tree *values = entry->value;
    *knob = (Knob){entry->key, SPREAD_LIST, .written = values};
    if (space_is_within(knob->path, "sweep") || text_equal(knob->path, "logs.dir"))
        return fail_at(error, entry->place, "'%s' cannot differ between the trials of one sweep",
                       knob->path);
    if (values->kind == TREE_MAP)
        return read_range(values, knob, error);
    if (values->kind == TREE_SCALAR) {
        Tree *list = tree_new(pool, TREE_LIST, values->place);
        tree_add(pool, list, NULL, values);
        knob->written = list;
    }
    knob->size = knob->written->count;
    return knob->size ||
           fail_at(error, entry->place, "'%s' has no values to try; list some", knob->path);
}

static bool read_knobs(MemoryPool *pool, const Tree *section, Space *space, Error *error)
{
    if (section->kind != TREE_MAP || !section->count)
        return fail_at(error, section->place,
                       "sweep must map dotted paths to values, as in {fit.batch_size: [32, 64]}");
    if (section->count > SPACE_MAX_KNOBS)
        return fail_at(error, section->place, "%zu settings are past a sweep's limit of %d",
                       section->count, SPACE_MAX_KNOBS);
    Knob *knobs = space->knobs = pool_alloc(pool, section->count, sizeof(Knob));
    for (; space->knob_count < section->count; space->knob_count++) {
        Knob knob;
        if (!read_knob(pool, &section->entries[space->knob_count], &knob, error))
            return false;
        /* Or a choice of optimizer would wipe out the learning rate that was drawn for it. */
        size_t at = 0;
        while (at < space->knob_count && !space_is_within(knobs[at].path, knob.path))
            at++;
        memmove(knobs + at + 1, knobs + at, (space->knob_count - at) * sizeof knob);
        knobs[at] = knob;
    }
    return true;
}

static const Tree *value_at(MemoryPool *pool, const Knob *knob, size_t index)
{
    if (knob->spread == SPREAD_LIST)
        return knob->written->entries[index].value;
    return tree_scalar(pool, short_printf("%.0f", knob->low + (double)index).text,
                       knob->written->place);
}

/* Rounded to what can be typed: four digits, and more only where a narrow range needs them. */
static const Tree *value_between(MemoryPool *pool, const Knob *knob, double share)
{
    double low = knob->low, high = knob->high;
    double value = knob->spread == SPREAD_UNIFORM ? low + share * (high - low)
                                                  : exp(log(low) + share * (log(high) - log(low)));
    double narrowness = fmax(fmax(fabs(low), fabs(high)) / (high - low), 1);
    int digits = (int)fmin(4 + log10(narrowness), 17);
    number_parse(short_printf("%.*g", digits, value).text, &value);
    return tree_scalar(pool, format_number(fmin(fmax(value, low), high)).text,
                       knob->written->place);
}

static void fill_grid(MemoryPool *pool, Space *space)
{
    size_t stride = 1;
    for (size_t i = space->knob_count; i-- > 0; stride *= space->knobs[i].size) {
        const Knob *knob = &space->knobs[i];
        assert(knob->size);
        for (size_t trial = 0; trial < space->trial_count; trial++)
            space->values[trial * space->knob_count + i] =
                value_at(pool, knob, trial / stride % knob->size);
    }
}

/* Each knob has a stream of its own. Returns a hash that two draws share only if they are one
 * point of a grid. */
static uint64_t draw_point(MemoryPool *pool, const Space *space, uint64_t seed, uint64_t draw,
                           const Tree **values)
{
    uint64_t point = 0;
    for (size_t i = 0; i < space->knob_count; i++) {
        const Knob *knob = &space->knobs[i];
        Random random = {.key = random_at(random_key(random_key(seed, "sweep"), knob->path), draw)};
        uint64_t index = knob->size ? random_below(&random, knob->size) : draw;
        values[i] = knob->size ? value_at(pool, knob, index)
                               : value_between(pool, knob, random_uniform(&random));
        point = hash_bytes(&index, sizeof index, point);
    }
    return point;
}

static void fill_draws(MemoryPool *pool, Space *space, uint64_t seed)
{
    uint64_t *points = pool_alloc(pool, space->trial_count, sizeof *points);
    for (size_t trial = 0, draw = 0; trial < space->trial_count; draw++) {
        points[trial] =
            draw_point(pool, space, seed, draw, space->values + trial * space->knob_count);
        size_t first = 0;
        while (points[first] != points[trial])
            first++;
        trial += first == trial;
    }
}

bool space_build(MemoryPool *pool, const Tree *section, size_t draws, uint64_t seed, Space *space,
                 Error *error)
{
    *space = (Space){0};
    if (!read_knobs(pool, section, space, error))
        return false;
    size_t grid = 1;
    for (const Knob *knob = space->knobs; knob < space->knobs + space->knob_count; knob++) {
        if (!draws && knob->spread != SPREAD_LIST)
            return fail_at(error, knob->written->place,
                           "a range has no grid; give --trials N to draw from it, or list the "
                           "values of '%s'",
                           knob->path);
        grid = size_mul(grid, knob->size ? knob->size : SIZE_MAX);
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
    space->values = pool_alloc(pool, space->trial_count * space->knob_count, sizeof(Tree *));
    if (space->trial_count == grid)
        fill_grid(pool, space);
    else
        fill_draws(pool, space, seed);
    return true;
}

const Tree *space_apply(MemoryPool *pool, const Space *space, size_t trial, const Tree *spec,
                        Error *error)
{
    for (size_t i = 0; spec && i < space->knob_count; i++)
        spec = tree_set(pool, spec, space->knobs[i].path, space_value(space, trial, i), error);
    return spec;
}

char *space_describe(MemoryPool *pool, const Space *space, size_t trial, bool with_places)
{
    Text text = {0};
    for (size_t i = 0; i < space->knob_count; i++) {
        const Tree *value = space_value(space, trial, i);
        text_printf(&text, "%s%s=%s", i ? " " : "", space->knobs[i].path, tree_spell(pool, value));
        if (with_places)
            text_printf(&text, " (%s)", place_text(pool, value->place));
    }
    return text_finish(&text, pool);
}
