/* Which files a source stands for, whether or not it is ever opened: see base/os/inputs.h. */
#pragma once

#include "data/data.h"

/* Adds the split's sources, whose paths start from `dir`, to the command's inputs. */
void inventory_add_split(const SplitSpec *split, const char *dir);
