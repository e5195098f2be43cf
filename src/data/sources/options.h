/* What a spec, or --x and --y, say about one source. */
#pragma once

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

/* What was left out is empty, null, zero or NaN. */
typedef struct SourceSpec {
    const char *path;
    List columns; /* of text */
    const char *key;
    int dtype;        /* an index into source_dtype_names */
    size_t resize[2]; /* height and width */
    ColorMode color_mode;
    ExifOrientation exif_orientation;
    bool transpose;
    long label_offset;
    double scale, offset;
    bool header;
    const char *delimiter, *decimal;
    const Tree *written;
} SourceSpec;

/* Reads one SourceSpec. */
extern const Field source_field;

/* Up to a null. */
extern const char *const source_dtype_names[];

/* Whether the spec gives `option` a value. */
bool source_spec_has(const SourceSpec *spec, const char *option);

/* The `dtype` option as a little-endian element; of size 0 if it was left out. */
Element source_spec_dtype(const SourceSpec *spec);

/* Reads the values of `option`, which is --x or --y, as a SplitSpec has them. */
bool source_specs_from_arguments(MemoryPool *pool, const char *option, const char *const *arguments,
                                 size_t count, List *sources, Error *error);
