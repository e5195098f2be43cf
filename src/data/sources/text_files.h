/* Files that hold one text each. */
#pragma once

#include "data/sources/source.h"

bool text_file_has_suffix(Bytes path);

/* As UTF-8 if it was UTF-16, and without a byte-order mark. Any thread may call it. */
bool text_file_read(MemoryPool *pool, const char *path, Bytes *text, Error *error);

/* Whether the source's path stands for such files, to an input with these options. `trained` may
 * be null. The source need not be located yet. */
bool text_files_are_meant(const DataSource *source, const SourceSpec *options,
                          const PortDecoding *trained, bool needs_targets);
