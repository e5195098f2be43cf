/* A folder with a PNG for each sample, which is where sink_images puts them. */
#pragma once

#include "data/data.h"
#include "predict/sinks/image_coding.h"
#include "runtime/network.h"

/* The files of one layer, or of one of its channels. */
typedef struct ImageSeries {
    size_t layer, plane;
    const char *folder; /* within the top one; "." if it is the only series */
} ImageSeries;

typedef struct ImageFolder {
    const char *path;
    Layers layers;
    ImageCoding *codings; /* one for each layer */
    ImageSeries *series;
    size_t series_count;
    const char **names; /* by the samples' ids; null if they go by their rows */
    size_t far_out;     /* see image_coding_apply */
} ImageFolder;

/* Whether `-o path` asks for one: it ends in a slash, or is a folder already. */
bool image_folder_is_meant(const char *path);

/* For those of the `layers` that are outputs and images. Fails if none is. */
ImageFolder *image_folder_new(MemoryPool *pool, const char *path, const Network *network,
                              Layers layers, Error *error);

bool image_folder_takes_threshold(const ImageFolder *folder);

/* Names the files of the samples. It writes nothing, and fails if one would replace an input or be
 * reached through a link. */
bool image_folder_plan(MemoryPool *pool, ImageFolder *folder, const Dataset *data, Error *error);

/* Once they are written: says what is not in them, and adds "images" to `result`. */
void image_folder_explain(const ImageFolder *folder, Notices *notices, json_t *result);
