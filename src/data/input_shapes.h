/* The shapes that the training files give to inputs, before there is a model. */
#pragma once

#include "data/data.h"

typedef struct FoundShape {
    Shape shape;        /* rank 0 if the files do not tell */
    bool has_features;  /* then the last axis of `shape` is a guess, until they are fitted */
    bool has_open_text; /* one of them is a text, of a length that only the data knows */
    bool has_window;    /* its first axis is then the steps */
} FoundShape;

/* Fills `found` for each of the request's ports that is an input. If it has a shape already, only
 * `has_features` is set. It reads only the start of the files. */
bool data_find_input_shapes(const DataSpec *spec, const DataRequest *request, FoundShape *found,
                            Error *error);
