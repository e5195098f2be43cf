#include "init/table_inputs.h"

#include "init/column_guess.h"

enum { MOST_LISTED_NUMBERS = 200 }; /* more are written as ranges, if nothing else is among them */

typedef struct TableInputs {
    Draft *draft;
    const TableProfile *train, *test;
    ColumnGuess *guesses; /* of each column; a target's has no feature */
} TableInputs;

static bool is_used(const ColumnGuess *guess)
{
    return guess->feature && !guess->flaw;
}

static size_t count_used(const TableInputs *inputs)
{
    size_t count = 0;
    for (size_t i = 0; i < inputs->train->layout.width; i++)
        count += is_used(&inputs->guesses[i]);
    return count;
}

/* The test table's column of that name, or null. */
static const ColumnProfile *counterpart(const TableInputs *inputs, size_t column)
{
    size_t index =
        inputs->test ? table_find_counterpart(inputs->train, column, inputs->test) : NAME_ABSENT;
    return index == NAME_ABSENT ? NULL : &inputs->test->columns[index];
}

static void guess_columns(TableInputs *inputs)
{
    const TableProfile *train = inputs->train, *test = inputs->test;
    for (size_t i = 0; i < train->layout.width; i++) {
        if (train->columns[i].is_target)
            continue;
        ColumnGuess *guess = &inputs->guesses[i];
        *guess = column_guess(inputs->draft->pool, train, i);
        if (is_used(guess) && test && train->layout.names && test->layout.names &&
            !counterpart(inputs, i)) {
            guess->flaw = FLAW_UNUSABLE;
            guess->comment = "the test file lacks it";
        }
    }
}

/* If nothing else is left, the near copy is the very relation that is to be learnt. */
static void settle_near_copies(TableInputs *inputs)
{
    bool are_needed = !count_used(inputs);
    for (size_t i = 0; i < inputs->train->layout.width; i++) {
        if (inputs->guesses[i].flaw != FLAW_NEAR_COPY)
            continue;
        if (are_needed)
            inputs->guesses[i].flaw = FLAW_NONE;
        else
            notice_note(inputs->draft->notices,
                        "the column %s is left out as a near copy of the target; put it back if it "
                        "is known before the target is",
                        table_column_key(inputs->draft, inputs->train, i));
    }
}

/* A wrong guess here loses an input, and not everybody reads the spec. */
static void note_unusable(const TableInputs *inputs)
{
    enum { MOST_NAMED = 8 };
    Text names = {0};
    size_t count = 0;
    for (size_t i = 0; i < inputs->train->layout.width; i++) {
        if (inputs->guesses[i].flaw != FLAW_UNUSABLE)
            continue;
        if (count < MOST_NAMED)
            text_printf(&names, "%s%s", count ? ", " : "",
                        table_column_key(inputs->draft, inputs->train, i));
        count++;
    }
    if (count > MOST_NAMED)
        text_printf(&names, " and %zu more", count - MOST_NAMED);
    if (count)
        notice_note(inputs->draft->notices, "left out of the inputs: %s; the spec says why",
                    text_get(&names));
    text_free(&names);
}

/* Texts get more tokens where they are all that there is, and then even short ones are used. */
static void settle_texts(TableInputs *inputs)
{
    size_t width = inputs->train->layout.width, used = count_used(inputs);
    for (size_t i = 0; i < width; i++)
        if (is_used(&inputs->guesses[i]) && inputs->guesses[i].use != COLUMN_TEXT)
            return;
    for (size_t i = 0; i < width; i++) {
        ColumnGuess *guess = &inputs->guesses[i];
        if (is_used(guess) || (!used && guess->may_be_text))
            *guess = column_guess_text(inputs->draft->pool, inputs->train, i, true);
    }
}

static void add_strays(json_t *strays, const ColumnProfile *column)
{
    if (!column || column->first_word_count > MAX_STRAY_WORDS)
        return;
    for (size_t i = 0; i < column->first_word_count; i++)
        json_object_set_new_nocheck(strays, column->first_words[i], json_null());
}

/* The marks hold for every column, and a category has only one place for gaps. */
static void warn_of_merged_values(const TableInputs *inputs, const json_t *marks, size_t index)
{
    const ColumnProfile *column = &inputs->train->columns[index];
    const char *first = NULL;
    for (size_t i = 0; i < column->first_word_count; i++) {
        const char *word = column->first_words[i];
        if (!json_object_get(marks, word))
            continue;
        if (first) {
            notice_warn(inputs->draft->notices,
                        "'%.40s' and '%.40s' are gaps in a column of numbers or dates, so the "
                        "column %s cannot tell them apart; empty those cells among the numbers or "
                        "dates, and run this again",
                        first, word, table_column_key(inputs->draft, inputs->train, index));
            return;
        }
        first = word;
    }
}

/* The words among numbers and dates. A list replaces the usual marks, so it repeats them. */
static void write_missing(const TableInputs *inputs)
{
    json_t *marks = json_object(), *ignored;
    for (const char *const *mark = cell_missing_marks; *mark; mark++)
        json_object_set_new(marks, *mark, json_null());
    size_t usual = json_object_size(marks);
    for (size_t i = 0; i < inputs->train->layout.width; i++) {
        ColumnUse use = inputs->guesses[i].use;
        if (!is_used(&inputs->guesses[i]) || use == COLUMN_CATEGORY || use == COLUMN_TEXT)
            continue;
        add_strays(marks, &inputs->train->columns[i]);
        add_strays(marks, counterpart(inputs, i));
    }
    for (size_t i = 0; i < inputs->train->layout.width; i++)
        if (is_used(&inputs->guesses[i]) && inputs->guesses[i].use == COLUMN_CATEGORY)
            warn_of_merged_values(inputs, marks, i);
    Text list = {0};
    const char *mark;
    json_object_foreach (marks, mark, ignored)
        text_printf(&list, "%s%s", list.length ? ", " : "", draft_quote(inputs->draft, mark));
    if (json_object_size(marks) > usual)
        draft_line(inputs->draft, "the usual gaps, then words found among numbers or dates",
                   "      missing: [%s]", text_get(&list));
    text_free(&list);
    json_decref(marks);
}

static void write_feature(const TableInputs *inputs, size_t column)
{
    Draft *draft = inputs->draft;
    const ColumnGuess *guess = &inputs->guesses[column];
    const char *comment = guess->comment;
    if (guess->flaw)
        comment = pool_printf(draft->pool, "left out: %s", comment);
    draft_line(draft, comment, "        %s%s: %s", guess->flaw ? "# " : "",
               table_column_key(draft, inputs->train, column), guess->feature);
}

static void write_features(const TableInputs *inputs)
{
    write_missing(inputs);
    draft_line(inputs->draft, NULL, "      features:");
    bool is_all_text = true;
    for (size_t i = 0; i < inputs->train->layout.width; i++) {
        const ColumnGuess *guess = &inputs->guesses[i];
        if (guess->feature)
            write_feature(inputs, i);
        inputs->draft->problem.has_bins |= is_used(guess) && guess->has_bins;
        is_all_text &= !is_used(guess) || guess->use == COLUMN_TEXT;
    }
    inputs->draft->problem.input = is_all_text ? INPUT_TEXT : INPUT_FEATURES;
}

static bool is_all_numbers(const ColumnProfile *column)
{
    return !column || column->gaps + column->words + column->dates + column->pattern.count == 0;
}

static bool suits_a_range(const TableInputs *inputs, size_t column)
{
    const ColumnGuess *guess = &inputs->guesses[column];
    if (!is_used(guess) && guess->flaw != FLAW_CONSTANT) /* those would cut it to pieces */
        return false;
    return guess->use == COLUMN_NUMBER && is_all_numbers(&inputs->train->columns[column]) &&
           is_all_numbers(counterpart(inputs, column));
}

static bool suit_ranges(const TableInputs *inputs)
{
    size_t count = 0;
    for (size_t i = 0; i < inputs->train->layout.width; i++) {
        if (suits_a_range(inputs, i))
            count++;
        else if (is_used(&inputs->guesses[i]))
            return false;
    }
    return count > MOST_LISTED_NUMBERS;
}

static void write_ranges(const TableInputs *inputs)
{
    Draft *draft = inputs->draft;
    size_t width = inputs->train->layout.width, count = 0;
    draft_line(draft, "by index, from 0", "      columns:");
    for (size_t i = 0; i < width; i++) {
        if (!suits_a_range(inputs, i)) {
            if (inputs->guesses[i].feature)
                write_feature(inputs, i);
            continue;
        }
        size_t first = i;
        while (i + 1 < width && suits_a_range(inputs, i + 1))
            i++;
        draft_line(draft, NULL, "        - %zu..%zu", first, i);
        count += i - first + 1;
    }
    draft->problem.input = INPUT_NUMBERS;
    draft->problem.shape = SHAPE(count);
}

static bool refuse_all_columns(const TableInputs *inputs, Error *error)
{
    enum { MOST_REASONS = 5 };
    const TableProfile *train = inputs->train;
    error_set(error, STATUS_DATA, "%s has no column to learn from", train->path);
    for (size_t i = 0; i < size_min(train->layout.width, MOST_REASONS); i++)
        if (inputs->guesses[i].flaw)
            error_append(error, "; %s is left out (%s)", table_column_key(inputs->draft, train, i),
                         inputs->guesses[i].comment);
    error_append(error, "; give it columns of numbers, categories, dates or texts");
    return false;
}

bool table_inputs_write(Draft *draft, const TableProfile *train, const TableProfile *test,
                        Error *error)
{
    TableInputs inputs = {
        .draft = draft,
        .train = train,
        .test = test,
        .guesses = pool_alloc(draft->pool, train->layout.width, sizeof *inputs.guesses),
    };
    guess_columns(&inputs);
    settle_near_copies(&inputs);
    settle_texts(&inputs);
    if (!count_used(&inputs))
        return refuse_all_columns(&inputs, error);
    draft_line(draft, NULL, "    x:");
    draft_line(draft, NULL, "      path: %s", draft_path(draft, train->path));
    table_write_dialect(draft, train, "      ");
    note_unusable(&inputs);
    if (suit_ranges(&inputs))
        write_ranges(&inputs);
    else
        write_features(&inputs);
    return true;
}
