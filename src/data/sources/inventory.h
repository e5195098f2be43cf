/* Which files a source stands for, whether or not it is ever opened: see base/os/inputs.h. */
#pragma once

#include "data/data.h"

/* Adds what a source's `path` stands for. Files that it names may start from `dir`. */
void inventory_add_path(const char *path, const char *dir);

/* Adds the split's sources, whose paths start from `dir`, to the command's inputs. */
void inventory_add_split(const SplitSpec *split, const char *dir);
