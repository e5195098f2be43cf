/* A folder with a folder of images or of texts for each class, or with such folders for splits. */
#pragma once

#include "init/draft.h"

bool class_folders_draft(Draft *draft, const char *folder, Error *error);
