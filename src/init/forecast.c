#include "init/forecast.h"

#include "base/os/path.h"
#include "init/column_guess.h"

enum {
    MIN_ROWS = 24,
    MOST_LENGTH = 96,
    LENGTHS_A_SERIES = 6, /* at least, or there would be too few windows to learn from */
    HORIZONS_A_LENGTH = 4,
};

#define VALIDATION_SHARE 0.2

typedef struct Forecast {
    Draft *draft;
    const TableProfile *table;
    ColumnList targets;
    ColumnList others; /* that the model may read besides */
    ColumnGuess *guesses;
    size_t faults; /* the targets' cells that are no numbers */
    size_t length, horizon;
} Forecast;

static size_t count_faults(const TableProfile *table, size_t column)
{
    return table->rows - table->columns[column].numbers;
}

static bool is_sound_series(const Forecast *forecast, size_t column)
{
    const ColumnGuess *guess = &forecast->guesses[column];
    return guess->use == COLUMN_NUMBER && !guess->flaw &&
           count_faults(forecast->table, column) * MOST_LENGTH <= forecast->table->rows;
}

static const char *number_without_bins(MemoryPool *pool, const ColumnProfile *column)
{
    if (!column->pattern.count)
        return "Number";
    return pool_printf(pool, "{type: Number, unit: \"%s\"}", column->pattern.unit);
}

/* A date's trend would leave the range that training saw with the very first forecast. */
static void sort_column(Forecast *forecast, size_t column)
{
    const TableProfile *table = forecast->table;
    MemoryPool *pool = forecast->draft->pool;
    ColumnGuess *guess = &forecast->guesses[column];
    bool is_target = table->columns[column].is_target;
    if (!is_target)
        *guess = column_guess(pool, table, column);
    if (is_target || (!table->targets.count && is_sound_series(forecast, column))) {
        POOL_PUSH(pool, forecast->targets.indices, forecast->targets.count, column);
        forecast->faults += count_faults(table, column);
        *guess = (ColumnGuess){.feature = "Number"};
    } else if (guess->use == COLUMN_DATE) {
        *guess = (ColumnGuess){.flaw = FLAW_UNUSABLE, .comment = "rows count as even steps"};
    } else if (guess->use == COLUMN_NUMBER && table->columns[column].words) {
        *guess = (ColumnGuess){.flaw = FLAW_UNUSABLE, .comment = "it has words among its numbers"};
    } else if (guess->use != COLUMN_NUMBER && guess->use != COLUMN_CATEGORY) {
        *guess = (ColumnGuess){.flaw = FLAW_UNUSABLE, .comment = "a text"};
    } else if (!guess->flaw) {
        if (guess->use == COLUMN_NUMBER)
            guess->feature = number_without_bins(pool, &table->columns[column]);
        POOL_PUSH(pool, forecast->others.indices, forecast->others.count, column);
    }
}

static bool check_columns(const Forecast *forecast, Error *error)
{
    const TableProfile *table = forecast->table;
    if (table->rows < MIN_ROWS)
        return fail(error, STATUS_DATA,
                    "%s has too few rows for a forecast: %zu; give it at least %d", table->path,
                    table->rows, MIN_ROWS);
    if (!forecast->targets.count)
        return fail(error, STATUS_DATA,
                    "%s has no column of numbers that vary and have few gaps; say which to "
                    "forecast with --target",
                    table->path);
    for (size_t i = 0; i < forecast->targets.count; i++) {
        size_t column = forecast->targets.indices[i];
        if (2 * count_faults(table, column) > table->rows)
            return fail(error, STATUS_DATA,
                        "%s: a forecast needs numbers, and the column %s has only %zu in %zu rows; "
                        "choose another --target",
                        table->path, table_column_key(forecast->draft, table, column),
                        table->columns[column].numbers, table->rows);
    }
    return true;
}

/* A window must fit between gaps, and with its targets in the test file. */
static void choose_windows(Forecast *forecast, const TableProfile *test)
{
    size_t rows = forecast->table->rows;
    size_t length = size_min(rows / LENGTHS_A_SERIES, rows / (forecast->faults + 1) / 2);
    if (test)
        length = size_min(length, test->rows / 2);
    forecast->length = size_min(size_max(length, 2), MOST_LENGTH);
    forecast->horizon = divide_up(forecast->length, HORIZONS_A_LENGTH);
}

static void write_input(const Forecast *forecast, const char *name, const char *comment,
                        ColumnList columns)
{
    Draft *draft = forecast->draft;
    const TableProfile *table = forecast->table;
    draft_line(draft, comment, "      %s:", name);
    draft_line(draft, NULL, "        path: %s", draft_path(draft, table->path));
    table_write_dialect(draft, table, "        ");
    draft_line(draft, "the rows that the model reads", "        window: %zu", forecast->length);
    draft_line(draft, NULL, "        features:");
    for (size_t i = 0; i < columns.count; i++)
        draft_line(draft, NULL, "          %s: %s",
                   table_column_key(draft, table, columns.indices[i]),
                   forecast->guesses[columns.indices[i]].feature);
}

static void write_targets(const Forecast *forecast)
{
    Draft *draft = forecast->draft;
    Text keys = {0};
    for (size_t i = 0; i < forecast->targets.count; i++)
        text_printf(&keys, "%s%s", i ? ", " : "",
                    table_column_key(draft, forecast->table, forecast->targets.indices[i]));
    draft_line(draft, NULL, "    y:");
    draft_line(draft, NULL, "      path: %s", draft_path(draft, forecast->table->path));
    draft_line(draft, NULL, "      columns: [%s]", text_get(&keys));
    draft_line(draft, NULL, "      standardize: true");
    draft_line(draft, "the rows after those", "      window: {length: %zu, offset: %zu}",
               forecast->horizon, forecast->length);
    text_free(&keys);
}

static void write_data(const Forecast *forecast, const TableProfile *test)
{
    Draft *draft = forecast->draft;
    const TableProfile *table = forecast->table;
    draft_begin_data(draft, draft_folder_of(draft, table->path));
    draft_line(draft, NULL, "  train:");
    draft_line(draft, NULL, "    x:");
    write_input(forecast, "history", "the past of what is forecast", forecast->targets);
    if (forecast->others.count)
        write_input(forecast, "others", "the past of the other columns", forecast->others);
    for (size_t i = 0; i < table->layout.width; i++)
        if (forecast->guesses[i].flaw)
            draft_line(draft, forecast->guesses[i].comment, "      # %s is left out",
                       table_column_key(draft, table, i));
    write_targets(forecast);
    draft_line(draft, "the last rows", "  validation_split: %g", VALIDATION_SHARE);
    if (test)
        draft_line(draft, NULL, "  test: %s", draft_path(draft, test->path));
    else
        draft_line(draft, "keeps the very last back for cnet eval", "  # test_split: 0.2");
    if (forecast->faults || (test && test->unlabelled))
        draft_line(draft, "leaves out the windows with a gap", "  pipeline: {skip_corrupt: true}");
}

/* One linear map over time, shared by the columns and blind to their level, is hard to beat (Zeng
 * and others, 2023). It starts from zero, as does what the other columns add. */
static void write_model(const Forecast *forecast)
{
    Draft *draft = forecast->draft;
    bool has_others = forecast->others.count > 0;
    draft_line(draft, NULL, "\nmodel:");
    draft_line(draft, NULL, "  layers:");
    draft_line(draft, NULL,
               "    - {type: GlobalAveragePooling1D, name: level, from: history, keepdims: true}");
    draft_line(draft, NULL, "    - {type: Subtract, from: [history, level]}");
    draft_line(draft, "one map over time for all columns", "    - {type: Permute, dims: [2, 1]}");
    draft_line(draft, "the rows to forecast",
               "    - {type: Dense, units: %zu, kernel_initializer: zeros}", forecast->horizon);
    draft_line(draft, NULL, "    - {type: Permute, name: change, dims: [2, 1]}");
    if (has_others) {
        draft_line(draft, NULL, "    - {type: Flatten, from: others}");
        draft_line(draft, NULL, "    - {type: Dense, units: %zu, kernel_initializer: zeros}",
                   forecast->horizon * forecast->targets.count);
        draft_line(draft, NULL, "    - {type: Reshape, name: influence, target_shape: [%zu, %zu]}",
                   forecast->horizon, forecast->targets.count);
    }
    draft_line(draft, NULL, "    - {type: Add, name: forecast, from: [level, change%s]}\n",
               has_others ? ", influence" : "");
}

static void write_training(const Forecast *forecast)
{
    enum { BATCH_SIZE = 32, MOST_STEPS = 15000, PATIENT_STEPS = 1500, LEAST_PATIENCE = 3 };
    Draft *draft = forecast->draft;
    size_t steps = divide_up(forecast->table->rows, BATCH_SIZE);
    size_t patience = size_max(PATIENT_STEPS / size_max(steps, 30), LEAST_PATIENCE);
    draft_line(draft, NULL, "loss: mse");
    draft_line(draft, NULL, "metrics: [rmse, mae]");
    draft_line(draft, NULL, "optimizer: {type: Adam, learning_rate: %g, use_ema: true}",
               steps < 30 ? 0.01 : 0.002);
    draft_line(draft, "at most", "fit: {batch_size: %d, epochs: %zu}", BATCH_SIZE,
               patience * (MOST_STEPS / PATIENT_STEPS));
    draft_line(draft, NULL, "callbacks:");
    draft_line(draft, "score and keep the averaged weights",
               "  - {type: SwapEMAWeights, swap_on_epoch: true}");
    draft_line(draft, NULL, "  - {type: EarlyStopping, patience: %zu, restore_best_weights: true}",
               patience);
}

bool forecast_draft(Draft *draft, const TableProfile *train, const TableProfile *test, Error *error)
{
    Forecast forecast = {
        .draft = draft,
        .table = train,
        .guesses = pool_alloc(draft->pool, train->layout.width, sizeof(ColumnGuess)),
    };
    for (size_t i = 0; i < train->layout.width; i++)
        sort_column(&forecast, i);
    if (!check_columns(&forecast, error))
        return false;
    choose_windows(&forecast, test);
    write_data(&forecast, test);
    write_model(&forecast);
    write_training(&forecast);
    return true;
}
