/* Which files a source's path means. */
#pragma once

#include "data/sources/source.h"

/* Sets source->files to the path itself, the matches of a pattern, or a file that differs from the
 * path only in the ways that browsers and unpackers rename files: t10k-images.idx3-ubyte for
 * t10k-images-idx3-ubyte.gz. That file then becomes source->path. */
bool locate_files(DataSource *source, Error *error);
