/* TensorBoard's strips of the outputs that are images, which every run logs. */
#pragma once

#include "formats/events/events.h"
#include "train/observe/output_pass.h"

/* Whether to log them after that epoch, counted from 1, of so many. A long run gets about twenty,
 * and more at its start, where the most changes. */
bool image_summaries_due(size_t epoch, size_t epochs);

/* Runs the first few samples of `data` through a program of its own. It does nothing for a model
 * without such outputs. */
bool image_summaries_log(const Network *network, Dataset *data, Events *events, int64_t step,
                         Error *error);

/* The most memory that that takes. */
size_t image_summaries_bytes(const Network *network);
