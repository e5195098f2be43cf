#include <math.h>

#include "base/os/atomic_file.h"
#include "base/os/inputs.h"
#include "base/text/float_text.h"
#include "report/classification/report.h"

enum { MAX_MATRIX_CLASSES = 1024 };

/* An undefined ratio is an empty cell. */
static void add_ratio(Text *text, double ratio)
{
    text_printf(text, ",%s", isnan(ratio) ? "" : format_number(ratio).text);
}

static void add_class(Text *text, const Classification *all, size_t index)
{
    text_printf(text, "%zu,", index);
    text_add_csv(text, all->names[index]);
}

static void classes_table(const Classification *all, Text *text)
{
    text_add(text, "class,name,samples,predicted,correct,precision,recall,f1\n");
    for (size_t i = 0; i < all->classes; i++) {
        ClassCounts counts = all->counts[i];
        add_class(text, all, i);
        text_printf(text, ",%zu,%zu,%zu", counts.samples, counts.predicted, counts.correct);
        add_ratio(text, class_precision(counts));
        add_ratio(text, class_recall(counts));
        add_ratio(text, class_f1(counts));
        text_add(text, "\n");
    }
}

static void matrix_table(const Classification *all, Text *text)
{
    if (all->classes > MAX_MATRIX_CLASSES)
        return;
    text_add(text, "true\\predicted");
    for (size_t i = 0; i < all->classes; i++) {
        text_add(text, ",");
        text_add_csv(text, all->names[i]);
    }
    text_add(text, "\n");
    for (size_t truth = 0; truth < all->classes; truth++) {
        text_add_csv(text, all->names[truth]);
        for (size_t predicted = 0; predicted < all->classes; predicted++)
            text_printf(text, ",%zu", classification_count(all, truth, predicted));
        text_add(text, "\n");
    }
}

static void confusions_table(const Classification *all, Text *text)
{
    MemoryPool pool = {0};
    const Confusion *pairs = classification_confusions(&pool, all);
    text_add(text, "true,true_name,predicted,predicted_name,samples\n");
    for (size_t i = 0; i < all->pair_count; i++) {
        add_class(text, all, pairs[i].truth);
        text_add(text, ",");
        add_class(text, all, pairs[i].predicted);
        text_printf(text, ",%zu\n", pairs[i].count);
    }
    if (all->unlisted)
        text_printf(text, ",(others),,(others),%zu\n", all->unlisted);
    pool_free(&pool);
}

static void mistakes_table(const Classification *all, Text *text)
{
    text_add(text, "sample,true,true_name,true_probability,predicted,predicted_name,"
                   "predicted_probability");
    text_add(text, all->worst_count && all->worst[0].file ? ",file\n" : "\n");
    for (const Mistake *mistake = all->worst; mistake < all->worst + all->worst_count; mistake++) {
        text_printf(text, "%zu,", mistake->index);
        add_class(text, all, mistake->truth);
        text_printf(text, ",%.9g,", mistake->truth_probability);
        add_class(text, all, mistake->predicted);
        text_printf(text, ",%.9g", mistake->predicted_probability);
        if (mistake->file) {
            text_add(text, ",");
            text_add_csv(text, mistake->file);
        }
        text_add(text, "\n");
    }
}

typedef struct ReportFile {
    const char *name;
    void (*tabulate)(const Classification *all, Text *text);
    Picture (*draw)(MemoryPool *pool, const Classification *all);
} ReportFile;

static const ReportFile files[] = {
    {.name = "classes.csv", .tabulate = classes_table},
    {.name = "classes.png", .draw = classes_picture},
    {.name = "confusion_matrix.csv", .tabulate = matrix_table},
    {.name = "confusion_matrix.png", .draw = confusion_picture},
    {.name = "confusions.csv", .tabulate = confusions_table},
    {.name = "worst_mistakes.csv", .tabulate = mistakes_table},
    {.name = "worst_mistakes.png", .draw = mistakes_picture},
};

static bool write_file(const ReportFile *file, const Classification *all, const char *folder,
                       Error *error)
{
    MemoryPool pool = {0};
    Text text = {0};
    if (all && file->tabulate)
        file->tabulate(all, &text);
    Picture picture = all && file->draw ? file->draw(&pool, all) : (Picture){0};
    Bytes content =
        picture.width ? picture_encode(&pool, picture) : (Bytes){text.bytes, text.length};
    const char *path = path_join(&pool, folder, file->name);
    bool ok;
    if (content.size)
        ok = file_replace(path, content, ATOMIC_NO_FOLDER_SYNC, error);
    else
        ok = file_remove(path, error);
    text_free(&text);
    pool_free(&pool);
    return ok;
}

bool classification_check_folder(const char *folder, Error *error)
{
    MemoryPool pool = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(files); i++)
        ok = inputs_check_output(path_join(&pool, folder, files[i].name), error);
    pool_free(&pool);
    return ok;
}

bool classification_write(const Classification *classification, const char *folder, Error *error)
{
    if (!folder_make(folder, error))
        return false;
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (!write_file(&files[i], classification, folder, error))
            return false;
    return true;
}
