#include "model/blocks/substitute.h"

#include "base/text/hint.h"
#include "spec/field.h"

#define OPERATORS "*/"

static Place inside(const Substitution *substitution, Place place)
{
    place.within = substitution->within;
    return place;
}

/* Values are copied though they could be shared, since that counts them: an option that is passed
 * on as [$x, $x] doubles at each level. */
static Tree *copy_node(const Substitution *substitution, const Tree *tree, size_t depth)
{
    if (depth > TREE_MAX_DEPTH) {
        error_set_at(substitution->error, tree->place, "nested deeper than the limit of %d levels",
                     TREE_MAX_DEPTH);
        return NULL;
    }
    if (++*substitution->nodes > TREE_MAX_NODES) {
        error_set_at(substitution->error, tree->place,
                     "with its blocks expanded, the spec is past the limit of %s nodes",
                     format_count(TREE_MAX_NODES).text);
        return NULL;
    }
    Tree *copy = pool_copy(substitution->pool, tree, sizeof *tree);
    if (tree->count)
        copy->entries =
            pool_copy(substitution->pool, tree->entries, tree->count * sizeof *tree->entries);
    return copy;
}

static const Tree *copy_value(const Substitution *substitution, const Tree *value, size_t depth)
{
    Tree *copy = copy_node(substitution, value, depth);
    for (size_t i = 0; copy && i < copy->count; i++) {
        copy->entries[i].value = copy_value(substitution, value->entries[i].value, depth + 1);
        if (!copy->entries[i].value)
            return NULL;
    }
    return copy;
}

/* `word` is "$name". */
static const Tree *option_value(const Substitution *substitution, const char *word, Place place)
{
    const Tree *options = substitution->options;
    const Tree *value = tree_get(options, word + 1);
    if (value)
        return value;
    error_set_at(substitution->error, place, "the block has no option '%s'", word + 1);
    if (strpbrk(word, " +")) {
        error_append(substitution->error, "; options can be multiplied and divided, no more");
    } else if (!options->count) {
        error_append(substitution->error, "; list it with a default under 'options'");
    } else {
        Hint hint = {.given = word + 1};
        for (size_t i = 0; i < options->count; i++)
            hint_offer(&hint, options->entries[i].key);
        hint_explain(&hint, substitution->error);
    }
    return NULL;
}

/* Reads a number or an option's number, and moves `text` to the next operator or the end. */
static bool read_factor(const Substitution *substitution, const char **text, Place place,
                        double *factor)
{
    const char *start = *text + strspn(*text, " ");
    size_t length = strcspn(start, OPERATORS);
    *text = start + length;
    while (length && start[length - 1] == ' ')
        length--;
    ShortText word = short_printf("%.*s", (int)length, start);
    const char *number = word.text;
    if (*number == '$') {
        const Tree *value = option_value(substitution, word.text, place);
        if (!value)
            return false;
        number = value->kind == TREE_SCALAR ? value->text : "";
    }
    if (!number_parse(number, factor))
        return fail_at(substitution->error, place,
                       "'%s' is no number, so it cannot be multiplied or divided", word.text);
    return true;
}

static const Tree *evaluate_product(const Substitution *substitution, const char *text, Place place)
{
    enum { MAX_BYTES = 100 };
    if (strlen(text) > MAX_BYTES) {
        error_set_at(substitution->error, place, "a product has at most %d bytes", MAX_BYTES);
        return NULL;
    }
    double product;
    if (!read_factor(substitution, &text, place, &product))
        return NULL;
    while (*text) {
        bool divides = *text++ == '/';
        double factor;
        if (!read_factor(substitution, &text, place, &factor))
            return NULL;
        product = divides ? product / factor : product * factor;
    }
    /* Fifteen digits drop the error of rounding, so that 0.1 * 30 is a whole number. */
    return tree_scalar(substitution->pool, short_printf("%.15g", product).text, place);
}

static const Tree *substitute_at(const Substitution *substitution, const Tree *tree, size_t depth)
{
    Tree *copy = copy_node(substitution, tree, depth);
    if (!copy)
        return NULL;
    copy->place = inside(substitution, tree->place);
    const char *text = tree->kind == TREE_SCALAR ? tree->text : "";
    if (strchr(text, '$') && strpbrk(text, OPERATORS))
        return evaluate_product(substitution, text, copy->place);
    if (*text == '$') {
        const Tree *value = option_value(substitution, text, copy->place);
        return value ? copy_value(substitution, value, depth) : NULL;
    }
    for (size_t i = 0; i < copy->count; i++) {
        TreeEntry *entry = &copy->entries[i];
        entry->place = inside(substitution, entry->place);
        entry->value = substitute_at(substitution, entry->value, depth + 1);
        if (!entry->value)
            return NULL;
    }
    return copy;
}

const Tree *substitute(const Substitution *substitution, const Tree *tree)
{
    return substitute_at(substitution, tree, 0);
}
