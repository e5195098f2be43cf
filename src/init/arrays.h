/* The `data` section for arrays: an npz file, or a folder of IDX files that are named as MNIST's.
 */
#pragma once

#include "init/draft.h"

bool arrays_draft_npz(Draft *draft, const char *path, Error *error);

bool arrays_are_in_folder(MemoryPool *pool, const char *folder);
bool arrays_draft_folder(Draft *draft, const char *folder, Error *error);
