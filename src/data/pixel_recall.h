/* Completes the record of a checkpoint from before it said how targets stored their pixels. */
#pragma once

#include "data/data.h"

/* Surveys the training files of each target for which request->decoding has no PixelTraits. If the
 * files are no longer there, the record stays as it is. */
void data_recall_pixels(const DataSpec *spec, const DataRequest *request);
