#include "report/folder.h"

#include "base/os/atomic_file.h"
#include "base/os/inputs.h"
#include "report/classification/report.h"
#include "report/html/report.h"

#define PAGE_FILE "evaluation.html"
#define STRIPS_FILE "strips.png"
#define WORST_STRIPS_FILE "worst_strips.png"

typedef struct SheetFile {
    const char *name;
    size_t offset; /* of its sheet in an Assessment */
} SheetFile;

static const SheetFile files[] = {
    {.name = "model_and_trivial.csv", .offset = offsetof(Assessment, scores)},
    {.name = "target_scores.csv", .offset = offsetof(Assessment, parts)},
    {.name = "threshold_curve.csv", .offset = offsetof(Assessment, curve)},
    {.name = "permutation_importance.csv", .offset = offsetof(Assessment, importance)},
    {.name = "worst_rows.csv", .offset = offsetof(Assessment, worst)},
};

static bool write_sheet(const Sheet *sheet, const char *path, Error *error)
{
    if (!sheet_rows(sheet))
        return file_remove(path, error);
    Text text = {0};
    sheet_write_csv(sheet, &text);
    bool ok = file_replace(path, (Bytes){text.bytes, text.length}, ATOMIC_NO_FOLDER_SYNC, error);
    text_free(&text);
    return ok;
}

static bool write_strips(const Strips *strips, const char *path, Error *error)
{
    if (!strips->count)
        return file_remove(path, error);
    MemoryPool pool = {0};
    Bytes file = picture_encode(&pool, strips_picture(&pool, strips));
    bool ok = file_replace(path, file, ATOMIC_NO_FOLDER_SYNC, error);
    pool_free(&pool);
    return ok;
}

bool report_folder_write(const Assessment *assessment, const char *title, const char *folder,
                         Error *error)
{
    if (!classification_write(assessment->classification, folder, error))
        return false;
    MemoryPool pool = {0};
    Report page = {.title = title, .assessments = &assessment, .assessment_count = 1};
    bool ok = report_write(&page, path_join(&pool, folder, PAGE_FILE), error);
    for (size_t i = 0; ok && i < COUNT_OF(files); i++) {
        const Sheet *sheet = (const void *)((const char *)assessment + files[i].offset);
        ok = write_sheet(sheet, path_join(&pool, folder, files[i].name), error);
    }
    if (ok)
        ok = write_strips(&assessment->first_strips, path_join(&pool, folder, STRIPS_FILE), error);
    if (ok)
        ok = write_strips(&assessment->worst_strips, path_join(&pool, folder, WORST_STRIPS_FILE),
                          error);
    pool_free(&pool);
    return ok;
}

bool report_folder_check(const char *folder, Error *error)
{
    if (!classification_check_folder(folder, error))
        return false;
    MemoryPool pool = {0};
    static const char *const others[] = {PAGE_FILE, STRIPS_FILE, WORST_STRIPS_FILE};
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(others); i++)
        ok = inputs_check_output(path_join(&pool, folder, others[i]), error);
    for (size_t i = 0; ok && i < COUNT_OF(files); i++)
        ok = inputs_check_output(path_join(&pool, folder, files[i].name), error);
    pool_free(&pool);
    return ok;
}
