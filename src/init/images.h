/* The `data` section for a folder with a folder of images for each class, or for a folder that has
 * such a one for each split. */
#pragma once

#include "init/draft.h"

bool images_draft(Draft *draft, const char *folder, Error *error);
