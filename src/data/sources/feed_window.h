/* A feed with a `window`. It delivers single rows, which a dataset gathers as it makes each batch:
 * see data/pipeline/windows.h. */
#pragma once

#include "data/sources/feed.h"

/* Follows feed_inherit: settles the window, if there is one, and gives the feed a port that holds
 * one row. */
bool feed_bind_window(PortFeed *feed, Error *error);

/* The same for a target that by default ends one step after the input does. */
bool feed_bind_next_window(PortFeed *feed, const PortFeed *input, Error *error);

/* Once all are bound: refuses feeds whose samples would not line up, and gives them one stride. */
bool feeds_align_windows(PortFeed *feeds, size_t count, Error *error);

/* Once their sources are open: looks for targets that the model is given as inputs. */
bool feeds_check_windows(const PortFeed *feeds, size_t count, Notices *notices, Error *error);
