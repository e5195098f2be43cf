#include "spec/scalar.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "base/os/home.h"
#include "base/text/float_text.h"
#include "base/text/hint.h"
#include "spec/keras_names.h"

#define LARGEST_INT 0x1p53 /* whole numbers are read through a double */

static bool parse_decimal(const char *text, size_t length, double *number)
{
    char digits[64] = "";
    size_t count = 0;
    for (size_t i = 0; i < length; i++) {
        bool separator = text[i] == '_' && i && isdigit((unsigned char)text[i - 1]);
        if (count + 1 == sizeof digits)
            return false;
        if (separator)
            continue;
        if (!strchr("0123456789+-.eE ", text[i]))
            return false;
        digits[count++] = text[i];
    }
    char *end;
    *number = strtod(digits, &end);
    return end != digits && !end[strspn(end, " ")];
}

bool number_parse(const char *text, double *number)
{
    const char *magnitude = text + (*text == '-' || *text == '+');
    if (strcasecmp(magnitude + (*magnitude == '.'), "inf") == 0) {
        *number = *text == '-' ? -INFINITY : INFINITY;
        return true;
    }
    size_t length = strcspn(text, "/");
    double divisor = 1;
    if (!parse_decimal(text, length, number))
        return false;
    if (text[length] && !parse_decimal(text + length + 1, strlen(text + length + 1), &divisor))
        return false;
    if (divisor == 0)
        return false;
    *number /= divisor;
    return !isnan(*number);
}

Tree *scalar_wrong_value(const char *name, const char *expected, const Tree *tree, Error *error)
{
    static const char *const kinds[] = {
        [TREE_NULL] = "null", [TREE_LIST] = "a list", [TREE_MAP] = "a map"};
    bool scalar = tree->kind == TREE_SCALAR;
    error_set_at(error, tree->place, "%s must be %s, not %s", name, expected,
                 scalar ? short_printf("'%.80s'", tree->text).text : kinds[tree->kind]);
    if (scalar && text_equal(tree->text, "None"))
        error_append(error, "; Python's None is null in a spec");
    return NULL;
}

static bool in_range(Range range, double number)
{
    if (!range.bounded)
        return isfinite(number);
    return (range.above_min ? number > range.min : number >= range.min) &&
           (range.below_max ? number < range.max : number <= range.max);
}

ShortText range_describe(Range range, bool whole)
{
    const char *noun = whole ? "a whole number" : "a number";
    if (!range.bounded || (isinf(range.min) && isinf(range.max)))
        return short_printf("%s", noun);
    if (isfinite(range.max) && !range.above_min && !range.below_max)
        return short_printf("%s from %s to %s", noun, format_number(range.min).text,
                            format_number(range.max).text);
    ShortText low = short_printf("%s %s %s", noun, range.above_min ? "above" : "of at least",
                                 format_number(range.min).text);
    if (isinf(range.max))
        return low;
    return short_printf("%s and %s %s", low.text, range.below_max ? "below" : "at most",
                        format_number(range.max).text);
}

/* YAML 1.1 readers take 1e-07 for text, so it is written 1.0e-07. */
static ShortText spell(double number)
{
    if (isinf(number))
        return short_printf("%s.inf", number < 0 ? "-" : "");
    ShortText spelled = format_number(number);
    int mantissa = (int)strcspn(spelled.text, "e");
    if (!spelled.text[mantissa] || strchr(spelled.text, '.'))
        return spelled;
    return short_printf("%.*s.0%s", mantissa, spelled.text, spelled.text + mantissa);
}

static const Tree *read_number(MemoryPool *pool, Range range, bool whole, const char *name,
                               const Tree *tree, double *number, Error *error)
{
    bool parsed = tree->kind == TREE_SCALAR && number_parse(tree->text, number);
    if (parsed && in_range(range, *number)) {
        if (!whole)
            return tree_scalar(pool, spell(*number).text, tree->place);
        if (*number == floor(*number) && fabs(*number) < LARGEST_INT)
            return tree_scalar(pool, short_printf("%.0f", *number).text, tree->place);
    }
    scalar_wrong_value(name, range_describe(range, whole).text, tree, error);
    if (parsed && whole && fabs(*number) >= LARGEST_INT)
        error_append(error, ", which is too large");
    bool has_comma = tree->kind == TREE_SCALAR && strchr(tree->text, ',') && *tree->text != '(';
    if (has_comma && whole)
        error_append(error, "; a number has no commas, and a list has brackets, as in [3, 3]");
    else if (has_comma)
        error_append(error, "; write numbers with a decimal point and no commas");
    return NULL;
}

static const Tree *read_int(MemoryPool *pool, Range range, const char *name, const Tree *tree,
                            long *out, Error *error)
{
    double number;
    const Tree *resolved = read_number(pool, range, true, name, tree, &number, error);
    if (resolved)
        *out = (long)number;
    return resolved;
}

static const Tree *read_bool(MemoryPool *pool, const char *name, const Tree *tree, bool *out,
                             Error *error)
{
    /* In pairs, false first. */
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; tree->kind == TREE_SCALAR && i < COUNT_OF(words); i++) {
        if (strcasecmp(tree->text, words[i]) == 0) {
            *out = i % 2;
            return tree_scalar(pool, words[i % 2], tree->place);
        }
    }
    return scalar_wrong_value(name, "true or false", tree, error);
}

static const Tree *read_choice(MemoryPool *pool, const char *const *choices, const char *name,
                               const Tree *tree, int *out, Error *error)
{
    if (tree->kind != TREE_SCALAR)
        return scalar_wrong_value(name, short_printf("a name such as %s", choices[0]).text, tree,
                                  error);
    for (int i = 0; choices[i]; i++) {
        if (strcasecmp(choices[i], tree->text) == 0) {
            *out = i;
            return tree_text(pool, choices[i], tree->place);
        }
    }
    Hint hint = {.given = tree->text};
    for (size_t i = 0; choices[i]; i++)
        hint_offer(&hint, choices[i]);
    error_set_at(error, tree->place, "%s cannot be '%s'", name, tree->text);
    keras_names_explain(name, &hint, error);
    return NULL;
}

/* The resolved tree keeps a path's ~, so that it also serves another user. */
static const Tree *read_text(MemoryPool *pool, bool is_path, const char *name, const Tree *tree,
                             const char **out, Error *error)
{
    bool is_home = is_path && tree->text && text_equal(tree->text, "~"); /* which is YAML's null */
    if (tree->kind != TREE_SCALAR && !is_home)
        return scalar_wrong_value(name, "text", tree, error);
    *out = is_path ? path_expand_home(pool, tree->text) : tree->text;
    return tree_text(pool, tree->text, tree->place);
}

/* A list of up to `most` whole numbers, or a single one. */
static const Tree *read_extents(MemoryPool *pool, Range range, size_t most, const char *name,
                                const Tree *tree, Shape *shape, Error *error)
{
    bool list = tree->kind == TREE_LIST;
    shape->rank = list ? tree->count : 1;
    if (shape->rank < 1 || shape->rank > most) {
        error_set_at(error, tree->place, "%s takes 1 to %zu numbers, not %zu", name, most,
                     shape->rank);
        return NULL;
    }
    Tree *resolved = tree_new(pool, TREE_LIST, tree->place);
    for (size_t i = 0; i < shape->rank; i++) {
        const Tree *written = list ? tree->entries[i].value : tree;
        double extent;
        const Tree *item = read_number(pool, range, true, name, written, &extent, error);
        if (!item) {
            if (written->kind == TREE_SCALAR && strchr(written->text, '('))
                error_append(error, "; a tuple is a list in a spec, as in [28, 28]");
            if (written->kind == TREE_NULL)
                error_append(error, "; give every extent, and leave out the batch axis");
            return NULL;
        }
        shape->dims[i] = (size_t)extent;
        tree_add(pool, resolved, NULL, item);
    }
    return resolved;
}

static const Tree *read_pair(MemoryPool *pool, Range range, const char *name, const Tree *tree,
                             size_t pair[2], Error *error)
{
    Shape shape;
    const Tree *resolved = read_extents(pool, range, 2, name, tree, &shape, error);
    if (resolved) {
        pair[0] = shape.dims[0];
        pair[1] = shape.dims[shape.rank - 1];
    }
    return resolved;
}

/* The number may stand in a list, as it does in the tuple that Keras saves. */
static const Tree *read_single(MemoryPool *pool, Range range, const char *name, const Tree *tree,
                               size_t pair[2], Error *error)
{
    if (tree->kind == TREE_LIST && tree->count == 1)
        tree = tree->entries[0].value;
    long number;
    const Tree *resolved = read_int(pool, range, name, tree, &number, error);
    if (resolved) {
        pair[0] = 1;
        pair[1] = (size_t)number;
    }
    return resolved;
}

const Tree *scalar_read(MemoryPool *pool, const Field *field, const char *name, const Tree *tree,
                        void *out, Error *error)
{
    Range extents = field->range.bounded ? field->range : (Range)BETWEEN(1, INT32_MAX);
    switch (field->kind) {
    case FIELD_BOOL:
        return read_bool(pool, name, tree, out, error);
    case FIELD_NUMBER:
        return read_number(pool, field->range, false, name, tree, out, error);
    case FIELD_INT:
        return read_int(pool, field->range, name, tree, out, error);
    case FIELD_CHOICE:
        return read_choice(pool, field->choices, name, tree, out, error);
    case FIELD_SHAPE:
        return read_extents(pool, extents, MAX_RANK, name, tree, out, error);
    case FIELD_PAIR:
        return read_pair(pool, extents, name, tree, out, error);
    case FIELD_SINGLE:
        return read_single(pool, extents, name, tree, out, error);
    default:
        return read_text(pool, field->is_path, name, tree, out, error);
    }
}
