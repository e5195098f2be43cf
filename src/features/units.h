/* How the numbers that a model sees relate to those in its data's files. */
#pragma once

#include "features/decoding.h"
#include "model/objective.h"

/* The model sees a file's x as x * scale + offset. */
typedef struct Units {
    double scale, offset;
} Units;

/* As training read this input or target, by the record `decoding`. */
Units units_of_port(const Decoding *decoding, const Port *port);

/* Takes a file's values to the model's, by a source's label_offset, scale and offset. */
void units_apply(const SourceSpec *options, float *values, size_t count);

/* If training scaled some output's targets, one note says that `results` ("predictions") are in the
 * scaled units, and how to undo that. */
void units_explain(const Objective *objective, const Decoding *decoding, const char *results,
                   Notices *notices);
