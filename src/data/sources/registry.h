/* Every format that data may be in. */
#pragma once

#include "data/sources/source.h"

/* Finds the files that source->path means, and by their content their format. */
bool source_identify(DataSource *source, Error *error);
