#include "init/spellings.h"

#include <ctype.h>

/* Without case, blanks, or what a sentence may end with. Signs such as < and + tell classes apart.
 */
static const char *essence(MemoryPool *pool, const char *label)
{
    char *kept = pool_text(pool, label), *end = kept;
    for (; *label; label++)
        if (!strchr(" \t_'\"", *label))
            *end++ = (char)tolower((unsigned char)*label);
    while (end > kept && strchr(".,;:!", end[-1]))
        end--;
    *end = '\0';
    return kept;
}

/* A new map from each essence to its class, or to null if several classes share it. */
static json_t *index_by_essence(MemoryPool *pool, const TargetValues *train)
{
    json_t *classes = json_object(), *count;
    const char *name;
    json_object_foreach (train->counts, name, count) {
        const char *key = essence(pool, name);
        json_t *class = json_object_get(classes, key) ? json_null() : json_text(name);
        json_object_set_new_nocheck(classes, key, class);
    }
    return classes;
}

const char *spellings_reconcile(Draft *draft, const TargetValues *train, const TargetValues *test)
{
    MemoryPool *pool = draft->pool;
    json_t *classes = index_by_essence(pool, train), *count;
    const char *label, *stranger = NULL;
    Text pairs = {0};
    json_object_foreach (test->counts, label, count) {
        if (json_object_get(train->counts, label))
            continue;
        const char *class = json_text_at(classes, essence(pool, label), NULL);
        if (class)
            text_printf(&pairs, "%s%s: %s", pairs.length ? ", " : "", draft_quote(draft, label),
                        draft_quote(draft, class));
        else if (!stranger)
            stranger = label;
    }
    json_decref(classes);
    if (stranger)
        notice_warn(
            draft->notices,
            "%s has the label '%.80s', which the training data lacks, so it cannot be scored; "
            "if it is another spelling, give y a map such as classes: {SPELLING: CLASS}",
            draft->request.test, stranger);
    if (!pairs.length)
        return NULL;
    const char *map = text_finish(&pairs, pool);
    notice_note(draft->notices, "%s spells its labels differently, so the spec maps them: {%s}",
                draft->request.test, map);
    return pool_printf(pool, ", classes: {%s}", map);
}

void spellings_warn_of_twins(Draft *draft, const TargetValues *values, const char *what)
{
    json_t *seen = json_object(), *count;
    const char *label;
    json_object_foreach (values->counts, label, count) {
        const char *key = essence(draft->pool, label), *twin = json_text_at(seen, key, NULL);
        /* A letter's two cases may well be two classes. */
        if (twin && strlen(key) > 1) {
            notice_warn(draft->notices,
                        "%s has '%.80s' and '%.80s', which are taken as two classes; if they are "
                        "one, spell them alike",
                        what, twin, label);
            break;
        }
        json_object_set_new_nocheck(seen, key, json_text(label));
    }
    json_decref(seen);
}
