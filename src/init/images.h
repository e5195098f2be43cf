/* What a folder's images are like, and how they are to be read. */
#pragma once

#include "data/sources/source.h"
#include "init/draft.h"

/* For an open folder of images: sets the problem's input, and writes what follows `path` in `x`. */
bool images_describe(Draft *draft, const DataSource *source, Error *error);
