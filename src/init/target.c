#include "init/target.h"

#include <ctype.h>
#include <math.h>

#include "base/text/float_text.h"
#include "base/text/unicode.h"

enum {
    FEW_CLASSES = 20,
    MANY_CLASSES = 1000,
    MIN_MEAN_CLASS_SIZE = 3,
    MAX_QUOTED = 40, /* bytes of a word in a message */
};

static void count(TargetValues *values, const char *value)
{
    if (!values->counts)
        values->counts = json_object();
    json_t *seen = json_object_get(values->counts, value);
    if (seen)
        json_integer_set(seen, json_integer_value(seen) + 1);
    else
        json_object_set_new_nocheck(values->counts, value, json_integer(1));
}

static bool is_full(const TargetValues *values)
{
    return target_values_distinct(values) > MAX_GUESSED_CLASSES;
}

void target_values_add_number(TargetValues *values, double number)
{
    values->least = values->numbers ? fmin(values->least, number) : number;
    values->greatest = values->numbers ? fmax(values->greatest, number) : number;
    values->has_fractions |= number != floor(number);
    values->numbers++;
    if (!is_full(values))
        count(values, format_number(number + 0.0).text); /* the sum has no negative zero */
}

void target_values_add_word(TargetValues *values, const char *word)
{
    if (!values->words)
        values->first_word = short_printf("%.*s", (int)unicode_cut_bytes(word, MAX_QUOTED), word);
    values->words++;
    if (!is_full(values))
        count(values, word);
}

void target_values_free(TargetValues *values)
{
    json_decref(values->counts);
    *values = (TargetValues){0};
}

size_t target_values_distinct(const TargetValues *values)
{
    return json_object_size(values->counts);
}

/* Whether they are all the whole numbers from `first` to some other. */
static bool count_from(const TargetValues *values, double first)
{
    double last = first + (double)target_values_distinct(values) - 1;
    return !values->words && !values->has_fractions && values->least == first &&
           values->greatest == last;
}

bool target_values_are_flags(const TargetValues *values)
{
    return target_values_distinct(values) == 2 && count_from(values, 0);
}

static bool values_repeat(const TargetValues *values)
{
    return target_values_distinct(values) * MIN_MEAN_CLASS_SIZE <= values->numbers + values->words;
}

static bool look_like_classes(const TargetValues *values, bool is_label)
{
    size_t distinct = target_values_distinct(values);
    if (distinct == 2 || values->words > values->numbers)
        return true;
    if (values->has_fractions || !values_repeat(values))
        return false;
    bool is_numbering = count_from(values, 0) || count_from(values, 1);
    return distinct <= FEW_CLASSES || (is_label && is_numbering && distinct <= MANY_CLASSES);
}

static bool choose_numbers(const Draft *draft, const TargetValues *values, const char *what,
                           TargetChoice *choice, Error *error)
{
    if (values->words)
        return fail(error, STATUS_DATA,
                    "%s has '%s', which is not a number; correct or empty such cells, or use "
                    "--task classify if it has classes",
                    what, values->first_word.text);
    *choice = (TargetChoice){
        .head = {.kind = HEAD_NUMBERS, .units = 1},
        .option = ", standardize: true",
        .comment = pool_printf(draft->pool, "a number from %.10g to %.10g", values->least,
                               values->greatest),
    };
    return true;
}

/* How many labels there are if `separator` divides each value; 0 unless that makes them fewer. */
static size_t count_parts(MemoryPool *pool, const TargetValues *values, const char *separator)
{
    json_t *parts = json_object(), *ignored;
    const char *value;
    json_object_foreach (values->counts, value, ignored) {
        char *rest = pool_text(pool, value);
        for (char *part; (part = strsep(&rest, separator));) {
            part += strspn(part, " ");
            for (size_t length = strlen(part); length && part[length - 1] == ' '; length--)
                part[length - 1] = '\0';
            if (*part)
                json_object_set_new_nocheck(parts, part, json_null());
        }
    }
    size_t count = json_object_size(parts);
    json_decref(parts);
    return count < target_values_distinct(values) ? count : 0;
}

/* Training takes labels that look like numbers for class numbers, unless it is told otherwise. */
static bool may_pass_for_numbers(const TargetValues *values)
{
    return values->numbers || isdigit((unsigned char)values->first_word.text[0]);
}

static bool choose_labels(const Draft *draft, const TargetValues *values, TargetChoice *choice)
{
    static const char *const separators[] = {"|", ";", ","};
    for (size_t i = 0; values->words && !is_full(values) && i < COUNT_OF(separators); i++) {
        size_t labels = count_parts(draft->pool, values, separators[i]);
        if (labels < 2)
            continue;
        *choice = (TargetChoice){
            .head = {.kind = HEAD_LABELS, .units = labels},
            .option = pool_printf(draft->pool, ", separator: \"%s\"%s", separators[i],
                                  may_pass_for_numbers(values) ? ", classes: true" : ""),
            .comment = pool_printf(draft->pool, "%zu labels, several to a cell", labels),
        };
        return true;
    }
    return false;
}

static bool refuse_classes(const TargetValues *values, const char *what, Error *error)
{
    error_set(error, STATUS_DATA, "%s has %s%s different values, too many for classes; ", what,
              is_full(values) ? "at least " : "",
              format_count(target_values_distinct(values)).text);
    if (values->words)
        error_append(
            error,
            "choose another target, or if '%s' is an amount, write such cells as plain numbers",
            values->first_word.text);
    else
        error_append(error, "use --task regress");
    return false;
}

bool target_choose(const Draft *draft, const TargetValues *values, const char *what, bool is_label,
                   TargetChoice *choice, Error *error)
{
    size_t distinct = target_values_distinct(values);
    if (distinct < 2)
        return fail(error, STATUS_DATA, "%s is %s, so there is nothing to learn; choose another",
                    what, distinct ? "the same in every sample" : "empty");
    InitTask task = draft->request.task;
    if (task == INIT_REGRESS || (task == INIT_GUESS && !look_like_classes(values, is_label)))
        return choose_numbers(draft, values, what, choice, error);
    if (choose_labels(draft, values, choice))
        return true;
    if (is_full(values) || (distinct > FEW_CLASSES && !values_repeat(values)))
        return refuse_classes(values, what, error);
    bool has_stray = values->words && !strpbrk(values->first_word.text, "0123456789"); /* not 3+ */
    if (has_stray && values->words < values->numbers)
        notice_warn(draft->notices,
                    "%s has '%s' among its numbers, and that is taken as a class; if it stands for "
                    "a gap, empty those cells",
                    what, values->first_word.text);
    bool could_be_amounts = task == INIT_GUESS && !values->words && distinct > 2;
    *choice = (TargetChoice){
        .head = head_of_classes(distinct),
        .option = may_pass_for_numbers(values) && !count_from(values, 0) ? ", classes: true" : "",
        .comment = pool_printf(draft->pool, "%zu classes%s", distinct,
                               could_be_amounts ? "; --task regress takes them as amounts" : ""),
    };
    return true;
}
