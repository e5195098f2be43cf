#include "base/text/hint.h"

#include <ctype.h>

enum { LONGEST_NAME = 64 };

/* Edits from `a` to `b`, ignoring case; swapping two neighbours is one edit. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t rows = strnlen(a, LONGEST_NAME), columns = strnlen(b, LONGEST_NAME);
    unsigned char cost[LONGEST_NAME + 1][LONGEST_NAME + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t least = i + j;
            if (i && j) {
                bool same = tolower((unsigned char)a[i - 1]) == tolower((unsigned char)b[j - 1]);
                least = size_min(cost[i - 1][j], cost[i][j - 1]) + 1;
                least = size_min(least, cost[i - 1][j - 1] + !same);
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                least = size_min(least, cost[i - 2][j - 2] + 1);
            cost[i][j] = (unsigned char)least;
        }
    }
    return cost[rows][columns];
}

void hint_offer(Hint *hint, const char *name)
{
    size_t distance = edit_distance(hint->given, name), length = strlen(hint->given);
    if (length >= 3 && text_starts_with(name, hint->given))
        distance = size_min(distance, 1 + length / 4); /* an abbreviation is a near miss */
    if (!hint->nearest || distance < hint->distance) {
        hint->nearest = name;
        hint->distance = distance;
    }
    text_printf(&hint->all, "%s%s", hint->all.length ? ", " : "", name);
}

bool hint_is_close(const Hint *hint)
{
    return hint->nearest && hint->distance <= (strlen(hint->given) + 2) / 3;
}

void hint_free(Hint *hint)
{
    text_free(&hint->all);
}

static void explain(Hint *hint, bool always_list, Error *error)
{
    bool close = hint_is_close(hint);
    if (hint->nearest && (always_list || !close))
        error_append(error, "; choose from %s", text_get(&hint->all));
    if (close)
        error_append(error, "; did you mean '%s'?", hint->nearest);
    hint_free(hint);
}

void hint_explain(Hint *hint, Error *error)
{
    explain(hint, false, error);
}

void hint_explain_fully(Hint *hint, Error *error)
{
    explain(hint, true, error);
}
