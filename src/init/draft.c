#include "init/draft.h"

#include "base/os/path.h"
#include "base/text/json.h"
#include "base/text/unicode.h"
#include "spec/tree.h"

enum {
    COMMENT_COLUMN = 44,
    MIN_ROWS = 5,
    FEW_ROWS = 2000,    /* below which a tenth is too few to stop by */
    MANY_ROWS = 200000, /* above which a twentieth is plenty */
};

void draft_line(Draft *draft, const char *comment, const char *format, ...)
{
    Text *yaml = &draft->yaml;
    size_t start = yaml->length;
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(yaml, format, arguments);
    va_end(arguments);
    if (comment) {
        size_t width = unicode_width(text_get(yaml) + start);
        text_printf(yaml, "%*s # ", (int)(size_max(width, COMMENT_COLUMN) - width), "");
        unicode_add_visible(yaml, comment);
    }
    text_add(yaml, "\n");
}

/* By what the writer of trees does with it in a list, where the rules are strictest. */
static bool can_stand_bare(MemoryPool *pool, const char *text)
{
    Tree *list = tree_new(pool, TREE_LIST, (Place){0});
    tree_add(pool, list, NULL, tree_text(pool, text, (Place){0}));
    const char *bare = pool_printf(pool, "[%s]", unicode_make_visible(pool, text));
    return text_equal(tree_spell(pool, list), bare);
}

/* A JSON string is YAML too, and unlike libyaml's it never takes two lines. */
const char *draft_quote(Draft *draft, const char *text)
{
    if (can_stand_bare(draft->pool, text))
        return text;
    Text json = {0}, visible = {0};
    json_t *string = json_text(text);
    json_write(&json, string, 0);
    json_decref(string);
    unicode_add_visible_json(&visible, text_get(&json));
    text_free(&json);
    return text_finish(&visible, draft->pool);
}

/* The way from one folder to another. Both are from the root, and have no links. */
static const char *way_between(MemoryPool *pool, const char *from, const char *to)
{
    const char *up = ".";
    for (;; from = path_folder(pool, from)) {
        if (text_equal(from, to))
            return up;
        const char *within = text_equal(from, "/") ? from : pool_printf(pool, "%s/", from);
        if (text_starts_with(to, within))
            return path_join(pool, up, to + strlen(within));
        up = path_join(pool, up, "..");
    }
}

/* A path that was given from the root stays so, unless it lies below `base`. */
static const char *folder_from(MemoryPool *pool, const char *base, const char *folder)
{
    const char *absolute = path_absolute(pool, folder);
    const char *way = way_between(pool, base, absolute);
    return *folder == '/' && text_starts_with(way, "..") ? absolute : way;
}

/* In a spec, a tilde at the start would mean a home folder. */
static const char *quote_path(Draft *draft, const char *path)
{
    return draft_quote(draft, *path == '~' ? pool_printf(draft->pool, "./%s", path) : path);
}

void draft_begin_data(Draft *draft, const char *folder)
{
    MemoryPool *pool = draft->pool;
    const char *dir = draft->dir = path_absolute(pool, folder);
    if (draft->request.spec_folder)
        dir = folder_from(pool, path_absolute(pool, draft->request.spec_folder), folder);
    draft_line(draft, NULL, "data:");
    if (!text_equal(dir, "."))
        draft_line(draft, NULL, "  dir: %s", quote_path(draft, dir));
}

const char *draft_folder_of(Draft *draft, const char *file)
{
    return path_is_descriptor(file) ? "." : path_folder(draft->pool, file);
}

const char *draft_path(Draft *draft, const char *path)
{
    MemoryPool *pool = draft->pool;
    if (path_is_descriptor(path)) {
        return "\"-\"";
    }
    if (path_is_folder(path))
        return quote_path(draft, folder_from(pool, draft->dir, path));
    const char *folder = folder_from(pool, draft->dir, path_folder(pool, path));
    return quote_path(draft, path_join(pool, folder, path_name(path)));
}

const char *draft_path_from_spec(Draft *draft, const char *path)
{
    MemoryPool *pool = draft->pool;
    const char *folder = path_folder(pool, path), *spec_folder = draft->request.spec_folder;
    folder = spec_folder ? folder_from(pool, path_absolute(pool, spec_folder), folder)
                         : path_absolute(pool, folder);
    return quote_path(draft, path_join(pool, folder, path_name(path)));
}

void draft_note_unlabelled(Draft *draft, const char *path)
{
    draft_line(draft, NULL,
               "  # %s has no targets, so it is no test split; it is for cnet predict --x.",
               draft_path(draft, path));
    notice_note(draft->notices,
                "%s has no targets to score; after training, run cnet predict --x %s", path, path);
}

bool draft_hold_out(Draft *draft, Error *error)
{
    Problem *problem = &draft->problem;
    if (problem->rows < MIN_ROWS)
        return fail(error, STATUS_DATA,
                    "%s has too few samples to train and to validate on: %zu; give it at least %d",
                    draft->request.data, problem->rows, MIN_ROWS);
    double share = problem->rows < FEW_ROWS ? 0.2 : problem->rows < MANY_ROWS ? 0.1 : 0.05;
    const char *comment =
        pool_printf(draft->pool, "of %s samples", format_count(problem->rows).text);
    draft_line(draft, comment, "  validation_split: %g", share);
    HeadKind kind = problem->heads[0].kind;
    if (problem->head_count == 1 && kind != HEAD_NUMBERS && kind != HEAD_LABELS)
        draft_line(draft, "drawn at random from every class", "  stratify: true");
    else
        draft_line(draft, "false takes the last rows, which suits a series",
                   "  random_split: true");
    problem->rows = (size_t)((double)problem->rows * (1 - share));
    return true;
}

void draft_add_head(Draft *draft, ModelHead head)
{
    POOL_PUSH(draft->pool, draft->problem.heads, draft->problem.head_count, head);
}
