/* The assessment of a regression. */
#include "base/random.h"
#include "report/assessment/assessment.h"

enum { MAX_SCATTERS = 4, MAX_POINTS = 2000 };

/* Means over the samples, of one target or of all. */
typedef struct Residuals {
    double squared, absolute;
    double trivial_squared, trivial_absolute;
    double mean; /* of the target */
    double r2;
} Residuals;

static Residuals residuals_of(const Outcomes *outcomes, size_t column)
{
    const float *predicted = outcomes->predicted + column, *actual = outcomes->actual + column;
    size_t width = outcomes->width, end = outcomes->rows * width;
    double rows = (double)outcomes->rows;
    Residuals of = {0};
    for (size_t i = 0; i < end; i += width)
        of.mean += actual[i];
    of.mean /= rows;
    for (size_t i = 0; i < end; i += width) {
        double residual = (double)actual[i] - predicted[i], deviation = actual[i] - of.mean;
        of.squared += residual * residual / rows;
        of.absolute += fabs(residual) / rows;
        of.trivial_squared += deviation * deviation / rows;
        of.trivial_absolute += fabs(deviation) / rows;
    }
    of.r2 = of.trivial_squared > 0 ? 1 - of.squared / of.trivial_squared : NAN;
    return of;
}

static void add_part(Sheet *parts, const char *name, Residuals residuals)
{
    sheet_add_text(parts, name);
    sheet_add_number(parts, sqrt(residuals.squared));
    sheet_add_number(parts, sqrt(residuals.trivial_squared));
    sheet_add_number(parts, residuals.absolute);
    sheet_add_number(parts, residuals.trivial_absolute);
    sheet_add_number(parts, residuals.r2);
}

/* A target that never varies has no R2, and is left out of their mean. */
static void add_scores(Assessment *assessment, const Outcomes *outcomes)
{
    MemoryPool *pool = &assessment->pool;
    assessment->parts = SHEET_NEW(pool, "name", "rmse", "trivial_rmse", "mae", "trivial_mae", "r2");
    double width = (double)outcomes->width, varying = 0;
    Residuals all = {0};
    for (size_t i = 0; i < outcomes->width; i++) {
        Residuals one = residuals_of(outcomes, i);
        all.squared += one.squared / width;
        all.absolute += one.absolute / width;
        all.trivial_squared += one.trivial_squared / width;
        all.trivial_absolute += one.trivial_absolute / width;
        all.mean += one.mean / width;
        if (!isnan(one.r2)) {
            all.r2 += one.r2;
            varying++;
        }
        if (outcomes->width > 1)
            add_part(&assessment->parts, outcomes->names[i], one);
    }
    assessment->guess = outcomes->width > 1
                            ? "the mean of each target"
                            : pool_printf(pool, "the mean, %s", sheet_spell(all.mean).text);
    assessment_add_score(assessment, "rmse", sqrt(all.squared), sqrt(all.trivial_squared));
    assessment_add_score(assessment, "mae", all.absolute, all.trivial_absolute);
    assessment_add_score(assessment, "r2", varying ? all.r2 / varying : NAN, varying ? 0 : NAN);
}

static size_t furthest_off(const float *predicted, const float *actual, size_t width)
{
    size_t furthest = 0;
    for (size_t i = 1; i < width; i++)
        if (fabsf(actual[i] - predicted[i]) > fabsf(actual[furthest] - predicted[furthest]))
            furthest = i;
    return furthest;
}

/* Of several targets, a row shows the one that is furthest off. */
static void add_worst(Assessment *assessment, const Outcomes *outcomes)
{
    size_t width = outcomes->width;
    MemoryPool *pool = &assessment->pool;
    Sheet *sheet = &assessment->worst;
    *sheet = width > 1
                 ? SHEET_NEW(pool, "sample", "rmse", "target", "actual", "predicted", "residual")
                 : SHEET_NEW(pool, "sample", "actual", "predicted", "residual");
    WorstRow worst[ASSESSMENT_WORST];
    size_t count = outcomes_find_worst(outcomes, mean_squared_error, worst, COUNT_OF(worst));
    for (size_t i = 0; i < count; i++) {
        const float *predicted = &outcomes->predicted[worst[i].row * width];
        const float *actual = &outcomes->actual[worst[i].row * width];
        size_t column = furthest_off(predicted, actual, width);
        assessment_add_worst(assessment, outcomes->ids[worst[i].row]);
        if (width > 1) {
            sheet_add_number(sheet, sqrt(worst[i].error));
            sheet_add_text(sheet, outcomes->names[column]);
        }
        sheet_add_number(sheet, actual[column]);
        sheet_add_number(sheet, predicted[column]);
        sheet_add_number(sheet, (double)actual[column] - predicted[column]);
    }
}

/* Draws from the elements first, first + stride, and so on. */
static void add_scatter(Assessment *assessment, const Outcomes *outcomes, const char *name,
                        size_t first, size_t stride)
{
    MemoryPool *pool = &assessment->pool;
    size_t total = outcomes->rows * outcomes->width / stride, wanted = size_min(total, MAX_POINTS);
    Scatter scatter = {
        .name = pool_text(pool, name),
        .predicted = pool_alloc(pool, wanted, sizeof(float)),
        .actual = pool_alloc(pool, wanted, sizeof(float)),
    };
    Random random = {.key = random_key(0, "scatter")};
    for (size_t i = 0; i < total; i++) {
        if (!random_selects(&random, wanted - scatter.count, total - i))
            continue;
        scatter.predicted[scatter.count] = outcomes->predicted[first + i * stride];
        scatter.actual[scatter.count] = outcomes->actual[first + i * stride];
        scatter.count++;
    }
    POOL_PUSH(pool, assessment->scatters, assessment->scatter_count, scatter);
}

void assess_values(Assessment *assessment, const Outcomes *outcomes)
{
    add_scores(assessment, outcomes);
    add_worst(assessment, outcomes);
    if (outcomes->width > MAX_SCATTERS) {
        add_scatter(assessment, outcomes, "all targets", 0, 1);
        return;
    }
    for (size_t i = 0; i < outcomes->width; i++)
        add_scatter(assessment, outcomes, outcomes->names[i], i, outcomes->width);
}
