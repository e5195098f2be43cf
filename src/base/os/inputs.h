/* The files that this command reads, which it must neither replace nor remove.
 *
 * A file is known by its device and inode, so no other name for it gets past. file_read and
 * stream_open add to the list, and atomic_file.h consults it, so a command has nothing to remember.
 * There is one list a process. Any thread may use it, and a forked child has what its parent had.
 */
#pragma once

#include "base/error.h"

/* Outside these two calls the list stays empty, as it does in a program that only runs models. */
void inputs_begin(void);
void inputs_end(void);

/* Adds a file or a folder, and every folder and link on the way to it. A path that leads nowhere
 * adds as much as there is of the way. */
void inputs_add(const char *path);

/* Takes out a file that was read in order to be replaced, as a resumed run's checkpoint is. */
void inputs_release(const char *path);

/* Calls inputs_add for each file that `path` stands for. `base` is passed on as it was given. */
typedef void InputFinder(const char *path, const char *base);

/* Adds a path that may stand for a million files, such as a folder of images. Those are looked for
 * only when something of the user's is about to be replaced or removed. For the main thread. */
void inputs_add_source(const char *path, const char *base, InputFinder *find);

/* STATUS_USAGE if the file or link of this name is in the list as it stands. That is enough for the
 * names that cnet chooses in folders of its own. */
bool inputs_check_name(const char *path, Error *error);

/* Whether `folder`, or anything below it, is read or leads to something that is. */
bool inputs_are_within(const char *folder);

/* STATUS_USAGE if `path` is, or leads to, a file that is read. For the main thread, as is the one
 * above, since both look for the files of the sources. */
bool inputs_check_output(const char *path, Error *error);
