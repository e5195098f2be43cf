/* model.import: blocks from the user's other files, and from those that are part of cnet. */
#include "base/os/path.h"
#include "base/text/hint.h"
#include "base/text/json.h"
#include "model/blocks/blocks.h"

enum { MAX_IMPORTS = 64 };

/* The files of specs/blocks. They are in the program, so that it works wherever it is put. */
static const struct {
    const char *name, *yaml;
} shipped[] = {
#include "model/blocks/shipped.inc"
    {0},
};

typedef struct Importer {
    MemoryPool *pool;
    Error *error;
    Tree *blocks;
    json_t *positions;              /* of each name in `blocks` */
    const char *files[MAX_IMPORTS]; /* those begun; none is read twice */
    size_t file_count;
} Importer;

typedef struct BlockFile {
    const Tree *import, *blocks;
} BlockFile;

static const Record file_record = {
    .size = sizeof(BlockFile),
    .fields = (const Field[]){{FIELD(BlockFile, import, TREE), .fallback = "null"},
                              {FIELD(BlockFile, blocks, TREE), .fallback = "null"},
                              {0}},
};

static bool add_section(Importer *importer, const Tree *section, const char *path);

static const Tree *load_shipped(Importer *importer, const char *name, Place place)
{
    Hint hint = {.given = name};
    for (size_t i = 0; shipped[i].name; i++) {
        if (text_equal(shipped[i].name, name)) {
            hint_free(&hint);
            Bytes yaml = {shipped[i].yaml, strlen(shipped[i].yaml)};
            const char *file = pool_printf(importer->pool, "cnet's specs/blocks/%s.yaml", name);
            return tree_parse(importer->pool, yaml, file, importer->error);
        }
        hint_offer(&hint, shipped[i].name);
    }
    error_set_at(
        importer->error, place,
        "cnet ships no blocks called '%s' (a file of yours has a dot or a slash in its name)",
        name);
    hint_explain(&hint, importer->error);
    return NULL;
}

static const Tree *load_file(Importer *importer, const char *path, Place place)
{
    if (path_is_regular(path))
        return tree_load(importer->pool, path, importer->error);
    error_set_at(importer->error, place,
                 "there is no file %s to import; a path starts at the file that names it", path);
    return NULL;
}

static bool add_file(Importer *importer, const char *name, Place place, const char *named_in)
{
    MemoryPool *pool = importer->pool;
    bool is_shipped = !strpbrk(name, "./");
    const char *path = path_join(pool, path_folder(pool, named_in), name);
    const char *identity = is_shipped ? name : path_absolute(pool, path);
    for (size_t i = 0; i < importer->file_count; i++)
        if (text_equal(importer->files[i], identity))
            return true;
    if (importer->file_count == MAX_IMPORTS)
        return fail_at(importer->error, place, "a spec imports at most %d files", MAX_IMPORTS);
    importer->files[importer->file_count++] = identity;

    const Tree *file =
        is_shipped ? load_shipped(importer, name, place) : load_file(importer, path, place);
    if (!file)
        return false;
    if (tree_get(file, "model")) /* a whole spec lends its blocks too */
        return add_section(importer, tree_get(file, "model"), path);
    BlockFile keys = {0};
    if (!record_read(pool, &file_record, "a file of blocks", file, &keys, importer->error))
        return false;
    return add_section(importer, file, path);
}

static bool add_blocks(Importer *importer, const Tree *blocks)
{
    if (!blocks || blocks->kind == TREE_NULL)
        return true;
    if (blocks->kind != TREE_MAP)
        return fail_at(importer->error, blocks->place,
                       "blocks must be a map from names to blocks; a file goes in 'import'");
    Tree *all = importer->blocks;
    for (size_t i = 0; i < blocks->count; i++) {
        TreeEntry entry = blocks->entries[i];
        const json_t *twin = json_object_get(importer->positions, entry.key);
        if (twin)
            return fail_at(
                importer->error, entry.place,
                "the block '%s' is already defined, at %s; rename one, or change it "
                "where it is used",
                entry.key,
                place_text(importer->pool, all->entries[json_integer_value(twin)].place));
        json_object_set_new(importer->positions, entry.key, json_integer((json_int_t)all->count));
        POOL_PUSH(importer->pool, all->entries, all->count, entry);
    }
    return true;
}

/* `section` is a map with `import` and `blocks`, in the file at `path`. */
static bool add_section(Importer *importer, const Tree *section, const char *path)
{
    static const Field item = {.kind = FIELD_TEXT, .is_path = true};
    static const Field field = {
        .name = "import", .kind = FIELD_LIST, .fallback = "null", .item = &item};
    const Tree *import = tree_get(section, "import");
    List names = {0};
    if (import && !field_read(importer->pool, &field, import, &names, importer->error))
        return false;
    for (size_t i = 0; i < names.count; i++)
        if (!add_file(importer, LIST_AT(names, char *, i), names.places[i], path))
            return false;
    return add_blocks(importer, tree_get(section, "blocks"));
}

const Tree *blocks_import(MemoryPool *pool, const Tree *model, const char *spec_path, Error *error)
{
    if (!tree_get(model, "import") && !tree_get(model, "blocks"))
        return model;
    Importer importer = {
        .pool = pool,
        .error = error,
        .blocks = tree_new(pool, TREE_MAP, model->place),
        .positions = json_object(),
        .files = {path_absolute(pool, spec_path)},
        .file_count = 1,
    };
    bool ok = add_section(&importer, model, spec_path);
    json_decref(importer.positions);
    if (!ok)
        return NULL;
    return tree_with(pool, tree_with(pool, model, "import", NULL), "blocks", importer.blocks);
}
