#include "data/pipeline/name_match.h"

#include <ctype.h>

#include "base/text/unicode.h"
#include "formats/image/image.h"

/* What of a name is compared, from the strictest rule to the loosest. */
typedef enum NameRule {
    RULE_STEM,   /* the file's name without its ending */
    RULE_CORE,   /* that, without what all of its list begin and end with */
    RULE_NESTED, /* that, after the part of its folder's path that varies */
    RULE_DIGITS, /* the numbers in the stem, without leading zeros */
    RULE_COUNT,
} NameRule;

typedef struct NameParts {
    const char **folders, **stems;
    size_t count;
} NameParts;

static NameParts split_names(MemoryPool *pool, NameList list)
{
    NameParts parts = {.folders = pool_alloc(pool, list.count, sizeof(char *)),
                       .stems = pool_alloc(pool, list.count, sizeof(char *)),
                       .count = list.count};
    for (size_t i = 0; i < list.count; i++) {
        char *path = pool_text(pool, unicode_compose(pool, list.names[i]));
        if (image_has_suffix(bytes_of_text(path)))
            *strrchr(path, '.') = '\0';
        for (char *at = strchr(path, '\\'); at; at = strchr(at, '\\'))
            *at = '/';
        char *slash = strrchr(path, '/');
        parts.folders[i] = slash ? path : "";
        parts.stems[i] = slash ? slash + 1 : path;
        if (slash)
            *slash = '\0';
    }
    return parts;
}

static bool is_digit(char character)
{
    return isdigit((unsigned char)character);
}

/* An affix never takes part of a number, or 11 and 12 would match 21 and 22. */
static size_t common_prefix(const char **texts, size_t count)
{
    size_t length = strlen(texts[0]);
    bool are_equal = true;
    for (size_t i = 1; i < count; i++) {
        are_equal &= text_equal(texts[i], texts[0]);
        size_t same = 0;
        while (same < length && texts[i][same] == texts[0][same])
            same++;
        length = same;
    }
    while (!are_equal && length && is_digit(texts[0][length - 1]))
        length--;
    return length;
}

static size_t common_suffix(const char **texts, size_t count, size_t prefix)
{
    const char *first_end = strchr(texts[0], '\0');
    size_t length = strlen(texts[0]) - prefix;
    for (size_t i = 1; i < count; i++) {
        const char *end = strchr(texts[i], '\0');
        size_t same = 0, limit = size_min(length, strlen(texts[i]) - prefix);
        while (same < limit && *(end - same - 1) == *(first_end - same - 1))
            same++;
        length = same;
    }
    while (length && is_digit(*(first_end - length)))
        length--;
    return length;
}

static const char **without_affixes(MemoryPool *pool, const char **texts, size_t count)
{
    size_t prefix = common_prefix(texts, count), suffix = common_suffix(texts, count, prefix);
    const char **cores = pool_alloc(pool, count, sizeof *cores);
    for (size_t i = 0; i < count; i++) {
        size_t length = strlen(texts[i]) - prefix - suffix;
        cores[i] = pool_printf(pool, "%.*s", (int)length, texts[i] + prefix);
    }
    return cores;
}

/* "3 20 " for "s03_f020". A stem without digits stays as it is. */
static const char *numbers_in(MemoryPool *pool, const char *stem)
{
    static const char digits[] = "0123456789";
    Text numbers = {0};
    for (const char *at = strpbrk(stem, digits); at; at = strpbrk(at, digits)) {
        while (*at == '0' && is_digit(at[1]))
            at++;
        size_t length = strspn(at, digits);
        text_write(&numbers, at, length);
        text_add(&numbers, " ");
        at += length;
    }
    return numbers.length ? text_finish(&numbers, pool) : stem;
}

static const char **keys_by_rule(MemoryPool *pool, const NameParts *parts, NameRule rule)
{
    if (rule == RULE_STEM)
        return parts->stems;
    const char **keys = without_affixes(pool, parts->stems, parts->count);
    if (rule == RULE_NESTED) {
        const char **folders = without_affixes(pool, parts->folders, parts->count);
        for (size_t i = 0; i < parts->count; i++)
            keys[i] = pool_printf(pool, "%s/%s", folders[i], keys[i]);
    }
    for (size_t i = 0; rule == RULE_DIGITS && i < parts->count; i++)
        keys[i] = numbers_in(pool, keys[i]);
    return keys;
}

/* Fills `partners`, and returns how many pairs there are. */
static size_t pair_up(const NameParts *left, const NameParts *right, NameRule rule,
                      size_t *partners)
{
    MemoryPool pool = {0};
    const char **left_keys = keys_by_rule(&pool, left, rule);
    const char **right_keys = keys_by_rule(&pool, right, rule);
    NameTable index = {0};
    for (size_t i = 0; i < right->count; i++)
        name_table_add(&pool, &index, right_keys[i], i);
    bool *is_taken = pool_alloc(&pool, right->count, sizeof *is_taken);
    size_t pairs = 0;
    for (size_t i = 0; i < left->count; i++) {
        /* Of several equal keys, the one in the same row is the partner. */
        bool is_level = i < right->count && text_equal(left_keys[i], right_keys[i]);
        size_t partner = is_level ? i : name_table_find(&index, left_keys[i]);
        partners[i] = NAME_ABSENT;
        if (partner == NAME_ABSENT || is_taken[partner])
            continue;
        partners[i] = partner;
        is_taken[partner] = true;
        pairs++;
    }
    pool_free(&pool);
    return pairs;
}

static bool has_repeats(MemoryPool *pool, const NameParts *parts)
{
    const char **sorted = pool_copy(pool, parts->stems, parts->count * sizeof *sorted);
    text_sort(sorted, parts->count);
    for (size_t i = 1; i < parts->count; i++)
        if (text_equal(sorted[i - 1], sorted[i]))
            return true;
    return false;
}

static bool has_several_folders(const NameParts *parts)
{
    for (size_t i = 1; i < parts->count; i++)
        if (!text_equal(parts->folders[0], parts->folders[i]))
            return true;
    return false;
}

NameMatch names_match(MemoryPool *pool, NameList left, NameList right)
{
    MemoryPool scratch = {0};
    NameParts left_parts = split_names(&scratch, left), right_parts = split_names(&scratch, right);
    /* Where cat/1.png and dog/1.png both exist, only the folder tells them apart. */
    bool needs_folders = has_several_folders(&left_parts) && has_several_folders(&right_parts) &&
                         has_repeats(&scratch, &left_parts);
    NameMatch best = {.partners = pool_alloc(pool, left.count, sizeof(size_t))};
    size_t *partners = pool_alloc(&scratch, left.count, sizeof *partners);
    for (NameRule rule = RULE_STEM; rule < RULE_COUNT && best.count < left.count; rule++) {
        if (needs_folders && rule != RULE_NESTED)
            continue;
        size_t pairs = pair_up(&left_parts, &right_parts, rule, partners);
        if (pairs <= best.count && best.count)
            continue;
        memcpy(best.partners, partners, left.count * sizeof *partners);
        best.count = pairs;
        best.by_digits = rule == RULE_DIGITS;
    }
    pool_free(&scratch);
    return best;
}
