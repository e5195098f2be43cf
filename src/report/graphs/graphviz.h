/* Pictures of graphs, drawn by Graphviz's `dot`, which is looked for in PATH. */
#pragma once

#include "base/os/file.h"

/* `format` is "svg" or "png". The picture belongs to `pool`, and is followed by a zero. */
bool graphviz_draw(MemoryPool *pool, Bytes dot, const char *format, Bytes *picture, Error *error);
