/* What decoding did to a feed's images, and the warnings that follow from it.
 *
 * A stream's images are first decoded when they are used, by any thread, in any order and again in
 * each epoch. So each row has a mark, and the marks are counted after a pass. */
#pragma once

#include "data/sources/feed.h"

typedef struct ImageLog ImageLog;

/* For a feed whose source has counted its rows. Null if it has no images or nobody listens.
 * `notices` must outlive the log. */
ImageLog *image_log_new(MemoryPool *pool, const PortFeed *feed, Notices *notices);

/* `changes` is a set of ImageChange. Any thread may call it. */
void image_log_add(ImageLog *log, size_t row, unsigned changes);

/* Warns of each kind of loss that has been seen and not yet told. Accepts null. */
void image_log_report(ImageLog *log);
