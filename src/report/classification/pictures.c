#include <math.h>

#include "base/text/unicode.h"
#include "report/classification/report.h"

enum { MARGIN = 12, TILE_SIDE = 140, BAR_LENGTH = 240 }; /* in pixels */
enum { MAX_LABEL = 14, MAX_PATH = 24, LABEL_TAIL = 4 };  /* in letters */
enum { TILE_COLUMNS = 6 };

/* The class's name cut to length, or its number if the font cannot spell it. */
static ShortText label(const Classification *all, size_t index)
{
    const char *name = all->names[index];
    if (!unicode_is_ascii(name, strlen(name)))
        return short_printf("#%zu", index);
    if (strlen(name) <= MAX_LABEL)
        return short_printf("%s", name);
    /* Long names often differ only at the end. */
    return short_printf("%.*s~%s", MAX_LABEL - LABEL_TAIL - 1, name,
                        name + strlen(name) - LABEL_TAIL);
}

static size_t width_of(const char *text)
{
    return strlen(text) * LETTER_WIDTH;
}

static size_t widest_label(const Classification *all, const size_t *classes, size_t count)
{
    size_t widest = 0;
    for (size_t i = 0; i < count; i++)
        widest = size_max(widest, width_of(label(all, classes[i]).text));
    return widest;
}

static void write_centered(Picture picture, size_t x, size_t y, size_t width, const char *text,
                           Color color)
{
    picture_write(picture, x + (width - size_min(width_of(text), width)) / 2, y, text, color);
}

/* The root lets a few mistakes among many samples show. */
double confusion_tint(const Classification *classification, size_t truth, size_t predicted)
{
    double share = (double)classification_count(classification, truth, predicted) /
                   (double)size_max(classification->counts[truth].samples, 1);
    return truth == predicted ? share : sqrt(share);
}

typedef struct ConfusionGrid {
    const Classification *all;
    size_t classes[CONFUSION_MAX_SHOWN];
    size_t count;
    size_t left, top, cell_width, cell_height;
    bool upward; /* the columns' labels are too wide to lie flat */
} ConfusionGrid;

static void draw_cell(Picture picture, const ConfusionGrid *matrix, size_t row, size_t column)
{
    size_t truth = matrix->classes[row], predicted = matrix->classes[column];
    size_t count = classification_count(matrix->all, truth, predicted);
    size_t x = matrix->left + column * matrix->cell_width;
    size_t y = matrix->top + row * matrix->cell_height;
    double tint = confusion_tint(matrix->all, truth, predicted);
    picture_fill(picture, x - 1, y - 1, matrix->cell_width + 1, matrix->cell_height + 1,
                 COLOR_FAINT);
    picture_fill(picture, x, y, matrix->cell_width - 1, matrix->cell_height - 1,
                 color_blend(COLOR_PAPER, row == column ? COLOR_BLUE : COLOR_RED, tint));
    if (count)
        write_centered(picture, x, y + (matrix->cell_height - LETTER_HEIGHT) / 2,
                       matrix->cell_width, short_printf("%zu", count).text,
                       tint > CONFUSION_DARK_TINT ? COLOR_PAPER : COLOR_INK);
}

/* Chooses the classes, and sizes the cells and the room for their labels. */
static ConfusionGrid lay_out_grid(const Classification *all)
{
    enum { SHARED_WIDTH = 240, MIN_CELL = 16, NUMBER_PADDING = 10, LABEL_PADDING = 6 };
    ConfusionGrid matrix = {.all = all};
    matrix.count = classification_choose(all, matrix.classes, CONFUSION_MAX_SHOWN);
    size_t labels = widest_label(all, matrix.classes, matrix.count), largest = 0;
    for (size_t i = 0; i < matrix.count; i++)
        largest = size_max(largest, all->counts[matrix.classes[i]].samples);
    size_t roomy = MIN_CELL + SHARED_WIDTH / size_max(matrix.count, 1); /* large for few classes */
    matrix.cell_width =
        size_max(width_of(short_printf("%zu", largest).text) + NUMBER_PADDING, roomy);
    matrix.cell_height = size_min(matrix.cell_width, roomy + 4);
    matrix.upward = labels > matrix.cell_width - LABEL_PADDING;
    matrix.left = 3 * MARGIN + LETTER_HEIGHT + labels;
    matrix.top = 3 * MARGIN + LETTER_HEIGHT + (matrix.upward ? labels : LETTER_HEIGHT);
    return matrix;
}

Picture confusion_picture(MemoryPool *pool, const Classification *classification)
{
    const Classification *all = classification;
    ConfusionGrid matrix = lay_out_grid(all);
    size_t count = matrix.count;
    size_t width = count * matrix.cell_width, height = count * matrix.cell_height;
    Picture picture = picture_new(pool, matrix.left + width + MARGIN, matrix.top + height + MARGIN);

    ShortText title = count < all->classes
                          ? short_printf("predicted (the %zu most confused of %s classes)", count,
                                         format_count(all->classes).text)
                          : short_printf("predicted");
    write_centered(picture, matrix.left, MARGIN, width, title.text, COLOR_INK);
    picture_write_upward(picture, MARGIN, matrix.top + (height + width_of("true")) / 2, "true",
                         COLOR_INK);
    for (size_t i = 0; i < count; i++) {
        ShortText name = label(all, matrix.classes[i]);
        size_t x = matrix.left + i * matrix.cell_width, y = matrix.top + i * matrix.cell_height;
        picture_write(picture, matrix.left - MARGIN - width_of(name.text),
                      y + (matrix.cell_height - LETTER_HEIGHT) / 2, name.text, COLOR_INK);
        if (matrix.upward)
            picture_write_upward(picture, x + (matrix.cell_width - LETTER_HEIGHT) / 2,
                                 matrix.top - MARGIN, name.text, COLOR_INK);
        else
            write_centered(picture, x, matrix.top - MARGIN - LETTER_HEIGHT, matrix.cell_width,
                           name.text, COLOR_INK);
        for (size_t column = 0; column < count; column++)
            draw_cell(picture, &matrix, i, column);
    }
    return picture;
}

static void draw_bar(Picture picture, size_t x, size_t y, double share)
{
    picture_fill(picture, x, y + 2, BAR_LENGTH, LETTER_HEIGHT - 4, COLOR_FAINT);
    if (!isnan(share))
        picture_fill(picture, x, y + 2, lround(share * BAR_LENGTH), LETTER_HEIGHT - 4, COLOR_BLUE);
    picture_write(picture, x + BAR_LENGTH + MARGIN, y,
                  isnan(share) ? "-" : short_printf("%.3f", share).text, COLOR_INK);
}

Picture classes_picture(MemoryPool *pool, const Classification *classification)
{
    const Classification *all = classification;
    size_t classes[CONFUSION_MAX_SHOWN];
    size_t count = classification_choose(all, classes, CONFUSION_MAX_SHOWN);
    size_t left = 2 * MARGIN + widest_label(all, classes, count), line = LETTER_HEIGHT + 8;
    size_t column = BAR_LENGTH + 3 * MARGIN + width_of("0.000");
    Picture picture = picture_new(pool, left + 2 * column, 2 * MARGIN + (count + 1) * line);
    picture_write(picture, left, MARGIN, "precision", COLOR_INK);
    picture_write(picture, left + column, MARGIN, "recall", COLOR_INK);
    for (size_t i = 0; i < count; i++) {
        ShortText name = label(all, classes[i]);
        size_t y = MARGIN + (i + 1) * line;
        picture_write(picture, left - MARGIN - width_of(name.text), y, name.text, COLOR_INK);
        draw_bar(picture, left, y, class_precision(all->counts[classes[i]]));
        draw_bar(picture, left + column, y, class_recall(all->counts[classes[i]]));
    }
    return picture;
}

ValueRange mistakes_range(const Classification *classification)
{
    float ends[2 * CLASSIFICATION_WORST] = {0};
    size_t count = 0;
    for (size_t i = 0; i < classification->worst_count; i++) {
        const float *pixels = classification->worst[i].pixels;
        if (!pixels)
            continue;
        ValueRange range = gallery_range(pixels, shape_size(classification->image));
        ends[count++] = range.low;
        ends[count++] = range.high;
    }
    return gallery_range(ends, count);
}

typedef struct Caption {
    ShortText truth, predicted;
    const char *file; /* "" if there is none */
} Caption;

static Caption caption_of(MemoryPool *pool, const Classification *all, const Mistake *mistake)
{
    return (Caption){.truth = short_printf("true %s", label(all, mistake->truth).text),
                     .predicted =
                         short_printf("said %s %.0f%%", label(all, mistake->predicted).text,
                                      100 * mistake->predicted_probability),
                     .file = mistake->file ? picture_fit_path(pool, mistake->file, MAX_PATH) : ""};
}

Picture mistakes_picture(MemoryPool *pool, const Classification *classification)
{
    const Classification *all = classification;
    Picture tiles[CLASSIFICATION_WORST];
    Caption captions[CLASSIFICATION_WORST];
    ValueRange range = mistakes_range(all);
    size_t count = 0, across = 0;
    for (const Mistake *mistake = all->worst; mistake < all->worst + all->worst_count; mistake++) {
        if (!mistake->pixels)
            continue;
        tiles[count] = gallery_sample(pool, mistake->pixels, all->image, range, TILE_SIDE);
        captions[count] = caption_of(pool, all, mistake);
        across = size_max(across, tiles[count].width);
        across = size_max(across, width_of(captions[count].truth.text));
        across = size_max(across, width_of(captions[count].predicted.text));
        across = size_max(across, width_of(captions[count].file));
        count++;
    }
    if (!count)
        return (Picture){0};
    across += MARGIN;
    size_t line = LETTER_HEIGHT + 2, lines = all->worst[0].file ? 3 : 2;
    size_t down = tiles[0].height + lines * line + MARGIN;
    size_t columns = size_min(count, TILE_COLUMNS);
    Picture picture =
        picture_new(pool, MARGIN + columns * across, MARGIN + divide_up(count, columns) * down);
    for (size_t i = 0; i < count; i++) {
        size_t x = MARGIN + i % columns * across, y = MARGIN + i / columns * down;
        picture_paste(picture, x, y, tiles[i]);
        y += tiles[i].height + 2;
        picture_write(picture, x, y, captions[i].truth.text, COLOR_INK);
        picture_write(picture, x, y + line, captions[i].predicted.text, COLOR_RED);
        picture_write(picture, x, y + 2 * line, captions[i].file, COLOR_BLUE);
    }
    return picture;
}
