/* What a spec, or --x and --y, say about one source. An option that is added to the table of fields
 * is saved in checkpoints and inherited by later files with no further code. */
#pragma once

#include "features/window.h"
#include "formats/element.h"
#include "spec/field.h"

typedef enum ColorMode {
    COLOR_MODE_AUTO,
    COLOR_MODE_GRAYSCALE,
    COLOR_MODE_RGB,
    COLOR_MODE_RGBA
} ColorMode;

typedef enum ExifOrientation {
    EXIF_ORIENTATION_WARN,
    EXIF_ORIENTATION_APPLY,
    EXIF_ORIENTATION_IGNORE
} ExifOrientation;

typedef enum PairedBy { PAIRED_BY_NAME, PAIRED_BY_ORDER } PairedBy;

/* Both ends are included, and count from the end if they are negative. */
typedef struct RowRange {
    long first, last;
} RowRange;

/* What was left out is empty, null, zero or NaN. */
typedef struct SourceSpec {
    const char *path;
    const char *folder;
    PairedBy paired_by;
    List columns;       /* of text */
    List features;      /* of Component, by column */
    List missing;       /* of text */
    bool lists_missing; /* be it an empty list */
    const char *rows;
    RowRange row_range; /* what `rows` spells, or else all */
    WindowSpec window;
    const char *key;
    int dtype;        /* an index into source_dtype_names */
    size_t resize[2]; /* height and width */
    ColorMode color_mode;
    ExifOrientation exif_orientation;
    bool transpose;
    long label_offset;
    double scale, offset;
    bool standardize;
    const char *separator;
    bool header;
    const char *delimiter, *decimal;
    const Tree *classes; /* see class_option_check */

    const Tree *written;
    const Tree *in_effect; /* `written`, with the changes of source_spec_set */
} SourceSpec;

/* Each reads one SourceSpec. */
extern const Record source_record;
extern const Field source_field;

/* Up to a null. */
extern const char *const source_dtype_names[];

/* Whether the spec gives `option` a value. */
bool source_spec_has(const SourceSpec *spec, const char *option);

/* Whether `option` has a value that the spec did not give it. */
bool source_spec_inherits(const SourceSpec *spec, const char *option);

static inline bool source_spec_changes_values(const SourceSpec *spec)
{
    return spec->label_offset || !isnan(spec->scale) || !isnan(spec->offset);
}

/* An option that the spec gives, and that features rule out; or null. */
const char *source_spec_clash_with_features(const SourceSpec *spec);

/* The `dtype` option as a little-endian element; of size 0 if it was left out. */
Element source_spec_dtype(const SourceSpec *spec);

/* `what` names the source in errors. */
bool source_spec_read(MemoryPool *pool, const char *what, const Tree *tree, SourceSpec *spec,
                      Error *error);

/* A source with no options. */
SourceSpec source_spec_of_path(MemoryPool *pool, const char *path, Place place);

/* Gives `option` a valid value that was inherited or found in the file, or with null takes its
 * value away. Only what is set in this way, or written, gets into the record of training. */
void source_spec_set(MemoryPool *pool, SourceSpec *spec, const char *option, const Tree *value);

/* The options in effect, resolved, that hold for other files too. That is every option but those
 * that locate and pair these very files, and `classes`, whose outcome is a ClassSet. */
const Tree *source_spec_portable(MemoryPool *pool, const SourceSpec *spec);
