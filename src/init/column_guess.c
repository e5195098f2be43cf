#include "init/column_guess.h"

#include <ctype.h>
#include <strings.h>

#include "init/likeness.h"
#include "init/recipe.h"

#define SET_DECIMAL "set decimal to say what a number like 1,234 means"

enum {
    FEW_VALUES = 20,    /* so many are categories if some are words, as in 0, 1, 2, 3+ */
    LEAST_ID_ROWS = 20, /* fewer may well all differ */
    WORDS_OF_PROSE = 5, /* in the mean cell */
    OUTLIER_BINS = 8,   /* where the table is too small for bins otherwise */
    RARE_COUNT = 5,     /* a weight that fewer rows train only learns them by heart */
};

/* As in id, user_id and PassengerId, but not in acid or PAID. */
static bool is_named_as_id(const char *name)
{
    size_t length = strlen(name);
    if (length < 2 || strcasecmp(name + length - 2, "id") != 0)
        return false;
    if (length == 2)
        return true;
    unsigned char before = (unsigned char)name[length - 3];
    return strchr("_-. ", before) || (islower(before) && name[length - 2] == 'I');
}

/* pandas writes its index first and with no heading, and reads that back as "Unnamed: 0". */
static bool is_index_of_frame(const TableProfile *table, size_t index)
{
    const char *name = table_column_name(table, index);
    return (table->layout.names && index == 0 && !*name) || text_starts_with(name, "Unnamed: 0");
}

static bool mostly_differ(const ColumnProfile *column)
{
    return column->present >= LEAST_ID_ROWS && 2 * column->distinct > column->present;
}

/* Whole numbers that all differ and leave few out. Prices and counts are not so dense. */
static bool numbers_the_rows(const TableProfile *table, const ColumnProfile *column)
{
    bool all_differ = column->distinct == table->sampled && table->rows >= LEAST_ID_ROWS;
    return all_differ && column->greatest - column->least < 1.5 * (double)table->rows;
}

static ColumnGuess left_out(ColumnGuess guess, ColumnFlaw flaw, const char *reason)
{
    guess.flaw = flaw;
    guess.comment = reason;
    return guess;
}

/* Of one category. Each costs a row of the first kernel, which a large table can afford. */
static size_t most_places(const TableProfile *table)
{
    enum { ROWS_A_PLACE = 100, LEAST = 500, MOST = 2000 };
    return size_min(size_max(table->rows / ROWS_A_PLACE, LEAST), MOST);
}

ColumnGuess column_guess_text(MemoryPool *pool, const TableProfile *table, size_t index,
                              bool is_alone)
{
    return (ColumnGuess){
        .use = COLUMN_TEXT,
        .feature = texts_feature(pool, &table->columns[index].text, table->rows, is_alone),
        .comment = "free text",
    };
}

static ColumnGuess guess_category(MemoryPool *pool, const TableProfile *table, size_t index)
{
    const ColumnProfile *column = &table->columns[index];
    bool may_be_more = table->sampled < table->rows && column->distinct > FEW_VALUES;
    ColumnGuess guess = {
        .use = COLUMN_CATEGORY,
        .feature = "Category",
        .comment = pool_printf(pool, "%s%s values", may_be_more ? "at least " : "",
                               format_count(column->distinct).text),
    };
    if (column->distinct > most_places(table) / 2)
        guess.feature = pool_printf(pool, "{type: Category, min_count: %d, max_tokens: %zu}",
                                    RARE_COUNT, most_places(table));
    else if (column->distinct > FEW_VALUES)
        guess.feature = pool_printf(pool, "{type: Category, min_count: %d}", RARE_COUNT);
    if (!mostly_differ(column))
        return guess;
    bool is_words = table->layout.kinds[index] != CSV_IMAGE && column->words > column->dates;
    if (is_words && text_survey_has_words(&column->text, WORDS_OF_PROSE))
        return column_guess_text(pool, table, index, false);
    if (2 * column->gaps > table->rows) {
        guess.comment = "few values repeat, but a gap may tell something";
        return guess;
    }
    guess.feature = "Category";
    if (table->layout.kinds[index] == CSV_IMAGE)
        return left_out(guess, FLAW_UNUSABLE, "names of images, which need an input of their own");
    size_t amounts = (column->has_fractions ? column->numbers : 0) + column->pattern.count;
    if (column->words && amounts > column->words)
        return left_out(guess, FLAW_UNUSABLE,
                        pool_printf(pool, "many cells, such as '%.40s', are unlike its numbers",
                                    column->first_words[0]));
    guess.may_be_text = is_words && text_survey_has_words(&column->text, 2);
    return left_out(guess, FLAW_UNUSABLE, "an id or a name, since few values repeat");
}

static const char *describe_strays(MemoryPool *pool, const ColumnProfile *column)
{
    if (!column->words)
        return NULL;
    return pool_printf(pool, "'%.40s'%s taken for a gap", column->first_words[0],
                       column->first_word_count > 1 ? " and the like are" : " is");
}

/* Gives a Number its bins and its unit. */
static ColumnGuess with_options(MemoryPool *pool, const TableProfile *table,
                                const ColumnProfile *column, ColumnGuess guess)
{
    size_t bins = column->distinct > 2 ? recipe_bins(table->rows, table->layout.width) : 0;
    guess.has_bins = bins > 0;
    if (!bins && column->has_outliers && column->distinct > FEW_VALUES) {
        bins = OUTLIER_BINS;
        guess.comment = guess.comment ? guess.comment : "bins, since a few values lie far out";
    }
    Text options = {0};
    if (bins)
        text_printf(&options, ", bins: %zu", bins);
    if (column->pattern.count)
        text_printf(&options, ", unit: \"%s\"", column->pattern.unit);
    if (options.length)
        guess.feature = pool_printf(pool, "{type: Number%s}", text_get(&options));
    text_free(&options);
    return guess;
}

static ColumnGuess guess_number(MemoryPool *pool, const TableProfile *table, size_t index)
{
    const ColumnProfile *column = &table->columns[index];
    ColumnGuess guess = {
        .use = COLUMN_NUMBER, .feature = "Number", .comment = describe_strays(pool, column)};
    if (!column->has_fractions) {
        bool is_id = is_named_as_id(table_column_name(table, index));
        if (numbers_the_rows(table, column) || is_index_of_frame(table, index) ||
            (is_id && mostly_differ(column)))
            return left_out(guess, FLAW_UNUSABLE, "an id");
        if (is_id || (column->has_padding && !mostly_differ(column)))
            return guess_category(pool, table, index);
    }
    return with_options(pool, table, column, guess);
}

static ColumnGuess guess_date(MemoryPool *pool, const ColumnProfile *column)
{
    ColumnGuess guess = {
        .use = COLUMN_DATE, .feature = "Date", .comment = describe_strays(pool, column)};
    if (column->has_day_first && column->has_month_first)
        return left_out(guess, FLAW_UNUSABLE, "some dates have the day first, and some the month");
    if (column->has_month_first)
        guess.feature = "{type: Date, order: month_first}";
    else if (column->has_day_first || column->has_unclear_date)
        guess.feature = "{type: Date, order: day_first}";
    if (column->has_unclear_date && !column->has_day_first && !column->has_month_first)
        return left_out(guess, FLAW_UNUSABLE, "no date shows if it is day_first or month_first");
    return guess;
}

static ColumnGuess guess_by_pattern(MemoryPool *pool, const TableProfile *table, size_t index)
{
    const ColumnProfile *column = &table->columns[index];
    const CellPattern *pattern = &column->pattern;
    bool has_others = pattern->is_broken || column->numbers || column->dates;
    bool has_few_strays =
        column->first_word_count <= MAX_STRAY_WORDS && column->distinct > FEW_VALUES;
    if (has_others || (column->words && !has_few_strays))
        return guess_category(pool, table, index);
    ColumnGuess guess = {
        .use = COLUMN_NUMBER, .feature = "Number", .comment = describe_strays(pool, column)};
    if (pattern->unit) {
        guess = with_options(pool, table, column, guess);
        return pattern->unclear ? left_out(guess, FLAW_UNUSABLE, SET_DECIMAL) : guess;
    }
    guess.use = COLUMN_DATE;
    guess.feature = pool_printf(pool, "{type: Date, format: \"%s\"}", cell_pattern_format(pattern));
    if (!guess.comment && strstr(cell_pattern_format(pattern), "%y"))
        guess.comment = "its years are read as 1969 to 2068";
    if (cell_pattern_has_rival_formats(pattern))
        return left_out(guess, FLAW_UNUSABLE, "no date shows the order of its parts");
    return guess;
}

static ColumnGuess guess_by_cells(MemoryPool *pool, const TableProfile *table, size_t index)
{
    const ColumnProfile *column = &table->columns[index];
    const ColumnGuess number = {.use = COLUMN_NUMBER, .feature = "Number"};
    if (column->gaps == table->rows)
        return left_out(number, FLAW_CONSTANT, "empty");
    if (column->numbers == table->rows && column->least == column->greatest)
        return left_out(number, FLAW_CONSTANT, "a constant");
    bool is_one_word = column->words == table->rows && column->first_word_count == 1;
    if (is_one_word || (column->pattern.count == table->rows && column->distinct == 1))
        return left_out(guess_category(pool, table, index), FLAW_CONSTANT, "a constant");
    if (column->pattern.count)
        return guess_by_pattern(pool, table, index);
    if (column->unclear && column->unclear == column->words)
        return left_out(number, FLAW_UNUSABLE, SET_DECIMAL);
    bool words_are_strays = !column->words || (column->first_word_count <= MAX_STRAY_WORDS &&
                                               column->distinct > FEW_VALUES);
    if (words_are_strays && column->packed_dates == column->numbers &&
        column->numbers + column->dates)
        return guess_date(pool, column);
    if (words_are_strays && column->numbers && !column->dates)
        return guess_number(pool, table, index);
    return guess_category(pool, table, index);
}

ColumnGuess column_guess(MemoryPool *pool, const TableProfile *table, size_t index)
{
    ColumnGuess guess = guess_by_cells(pool, table, index);
    for (size_t i = 0; !guess.flaw && i < table->targets.count; i++) {
        const ColumnProfile *target = &table->columns[table->targets.indices[i]];
        if (likeness_is_near_copy(table, &table->columns[index], target))
            guess = left_out(guess, FLAW_NEAR_COPY, "a near copy of the target");
    }
    return guess;
}
